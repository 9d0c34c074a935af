// One micro-batch, as sources, stateful operators and sinks see it.
#pragma once

#include "analyzer/streams.h"

typedef enum { OUTPUT_APPEND, OUTPUT_UPDATE, OUTPUT_COMPLETE } OutputMode;

// Times are in milliseconds since 1970.
typedef struct {
    Ctx *ctx; // its arena goes with the batch
    const Environment *environment;
    const char *query_id;
    int64_t id, time;
    int64_t watermark;         // what state is evicted by
    int64_t earlier_watermark; // that of the batch before, which says what rows are late
} MicroBatch;

// Runs a bounded plan. Its rows come as one batch of flat vectors.
static inline Status batch_collect(const MicroBatch *batch, Plan *plan, Batch *out) {
    return batch->environment->collect(batch->environment, NULL, plan, out);
}

static inline bool expr_calls(const Expr *expr, const char *name) {
    return expr->kind == EXPR_CALL && expr->call.name && strcmp(expr->call.name, name) == 0;
}

// For what Spark does not allow in a stream, and has no condition for.
#define raise_not_streamable(ctx, ...) raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED, __VA_ARGS__)
