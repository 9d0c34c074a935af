// Where a stream's rows go. After a failure, a sink may be given its last batch again.
#pragma once

#include "sources/write/writer.h"
#include "streaming/batch.h"

typedef struct StreamSink StreamSink;

struct StreamSink {
    const char *description;
    // `rows` is bounded, and the sink's own.
    Status (*write)(StreamSink *self, const MicroBatch *batch, Plan *rows);
    // Optional: whether it can go on from this batch, which it may or may not have been given.
    Status (*check_resume)(StreamSink *self, Ctx *ctx, int64_t batch, bool was_planned);
    bool counts_rows; // for progress
};

// These live in ctx->arena, and what `options` points to must last as long.
Status file_sink_open(Ctx *ctx, const WriteOptions *options, const Plan *rows, StreamSink **out);
Status kafka_sink_open(Ctx *ctx, const WriteOptions *options, const Plan *rows, StreamSink **out);
StreamSink *python_sink_new(Ctx *ctx, const PythonFunction *source, const WriteOptions *options);
StreamSink *foreach_sink_new(Ctx *ctx, const PythonFunction *function);
StreamSink *noop_sink_new(Ctx *ctx);
// `table` has the rows so far, and any thread may scan it.
StreamSink *memory_sink_new(Ctx *ctx, const Type *schema, OutputMode mode, TableSource **table);
