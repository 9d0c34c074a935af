// A streaming DataFrame is an ordinary plan with marks in it. Each mark is a PLAN_TAG, which only
// src/streaming acts on.
#pragma once

#include "analyzer/analyzer.h"

// Each comment says what the tag's `exprs` are.
typedef enum {
    STREAM_SOURCE,      // none; the input is a PLAN_SCAN, which only gives the columns
    STREAM_WATERMARK,   // the column of event times
    STREAM_DEDUPLICATE, // the key columns
    STREAM_SESSIONS,    // the column with each row's own session, which an aggregate is to merge
    STREAM_GROUPS,      // none; the input is that of plan_groups, and sees one batch at a time
} StreamMarkKind;

typedef enum { TIMEOUT_NONE, TIMEOUT_PROCESSING_TIME, TIMEOUT_EVENT_TIME } GroupTimeout;

typedef struct StreamMark {
    StreamMarkKind kind;
    // STREAM_SOURCE
    uint64_t identity; // the same for each use of one DataFrame
    SourceOptions source;
    // STREAM_SOURCE, if it is written in Python; STREAM_GROUPS, if they have a state
    const PythonFunction *python;
    int64_t delay;         // STREAM_WATERMARK, in milliseconds
    bool within_watermark; // STREAM_DEDUPLICATE
    // STREAM_GROUPS with a state
    const Type *state;
    GroupTimeout timeout;
    bool updates; // rather than appends
} StreamMark;

// NULL for any other node.
static inline const StreamMark *plan_mark(const Plan *plan) {
    return plan->kind == PLAN_TAG ? plan->tag->mark : NULL;
}

Plan *plan_with_mark(Ctx *ctx, Plan *input, StreamMark mark, ExprList exprs);
// Whether any of its leaves is a stream. It does not look inside subqueries.
bool plan_is_streaming(const Plan *plan);
// For running one in any other way than as a stream.
Status raise_stream_in_batch(Ctx *ctx);
// Text such as "10 minutes", in milliseconds. A month has 31 days.
Status interval_milliseconds(Ctx *ctx, const char *what, const char *text, int64_t *out);
