// Sinks that are written in Python: a data source's stream writer, and foreach.
#include "streaming/sinks/sink.h"

#include "analyzer/python.h"
#include "analyzer/python_source.h"

#include <inttypes.h>

typedef struct {
    StreamSink sink;
    const PythonFunction *function;
    WriteOptions options;
} PythonSink;

static Status write_to_source(StreamSink *sink, const MicroBatch *batch, Plan *rows) {
    const PythonSink *self = (PythonSink *)sink;
    return write_python_batch(batch->ctx, batch->environment, self->function, &self->options,
                              batch->id, rows);
}

StreamSink *python_sink_new(Ctx *ctx, const PythonFunction *source, const WriteOptions *options) {
    const char *description = arena_printf(ctx->arena, "PythonTable[%s]", source->name);
    return &NEW(ctx->arena, PythonSink, {description, write_to_source, .counts_rows = true}, source,
                *options)
                ->sink;
}

static Status call_for_each(StreamSink *sink, const MicroBatch *batch, Plan *rows) {
    Ctx *ctx = batch->ctx;
    PythonTask *task =
        python_task_new(ctx->arena, "foreach", ((PythonSink *)sink)->function, (NameList){0});
    task->unit = PYTHON_PARTITION;
    task->result =
        type_struct(ctx->arena, LIST_OF(ctx->arena, FieldList, {"none", &type_int, true}));
    task->options = arena_printf(ctx->arena, "{\"batch\":%" PRId64 "}", batch->id);
    Expr *row;
    TRY(build_whole_row(ctx, resolved_new(ctx, rows), &row));
    return batch_collect(
        batch, plan_python_only(ctx, rows, task, LIST_OF(ctx->arena, ExprList, row)), &(Batch){0});
}

StreamSink *foreach_sink_new(Ctx *ctx, const PythonFunction *function) {
    return &NEW(ctx->arena, PythonSink, {"ForeachWriterTable", call_for_each, .counts_rows = true},
                function)
                ->sink;
}
