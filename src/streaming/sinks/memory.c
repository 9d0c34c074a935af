// The sinks that store nothing that lasts: memory and noop.
#include "streaming/sinks/sink.h"

#include "base/thread.h"
#include "exec/operator.h"

// ---- noop, which computes every column all the same

static Status ignore_rows(UNUSED Task *task, UNUSED const Batch *in) { return OK; }

static Status write_nowhere(UNUSED StreamSink *sink, const MicroBatch *batch, Plan *rows) {
    static const SinkOps ops = {.consume = ignore_rows};
    Arena *arena = batch->ctx->arena;
    return batch_collect(batch,
                         NEW(arena, Plan, .kind = PLAN_WRITE,
                             .inputs = LIST_OF(arena, PlanList, rows), .write = {"noop", {&ops}}),
                         &(Batch){0});
}

StreamSink *noop_sink_new(Ctx *ctx) {
    return NEW(ctx->arena, StreamSink, "noop-table", write_nowhere, .counts_rows = true);
}

// ---- memory

typedef struct {
    StreamSink sink;
    TableSource table;
    bool replaces;
    pthread_mutex_t mutex;
    // A scan retains the arena, and batches in it never change.
    Arena *arena;
    BatchList batches;
} MemorySink;

static Status scan_memory(Ctx *ctx, TableSource *table, const ScanRequest *request, Source *out) {
    MemorySink *self = (MemorySink *)((char *)table - offsetof(MemorySink, table));
    const size_t *wanted = columns_locate(ctx->arena, request->plan->scan.columns, request->output);
    BatchList batches = {0};
    LOCKED(&self->mutex);
    arena_depend_on(ctx->arena, self->arena);
    FOR_EACH (batch, self->batches)
        list_push(ctx->arena, &batches,
                  batch_pick(ctx->arena, batch, wanted, request->output.count));
    *out = batches_source(ctx->arena, batches);
    return OK;
}

static Status write_to_memory(StreamSink *sink, const MicroBatch *batch, Plan *plan) {
    MemorySink *self = (MemorySink *)sink;
    Batch rows;
    TRY(batch_collect(batch, plan, &rows));
    for (size_t i = 0; i < rows.width; i++) // their own types may go with the batch
        rows.columns[i] =
            vector_retype(batch->ctx->arena, rows.columns[i], type_child(self->table.schema, i));
    LOCKED(&self->mutex);
    if (self->replaces) {
        arena_release(self->arena);
        self->arena = arena_create(batch->ctx->pool);
        self->batches = (BatchList){0};
    }
    if (rows.count > 0)
        list_push(self->arena, &self->batches, batch_copy(self->arena, &rows));
    return check_limits(batch->ctx);
}

static Status check_is_fresh(StreamSink *sink, Ctx *ctx, int64_t batch, bool was_planned) {
    if (((MemorySink *)sink)->replaces || (batch == 0 && !was_planned))
        return OK;
    return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                    "This query does not support recovering from checkpoint location, since the "
                    "memory sink has lost its rows. Delete the checkpoint to start over.");
}

static void free_rows(void *self) { arena_release(((MemorySink *)self)->arena); }

StreamSink *memory_sink_new(Ctx *ctx, const Type *schema, OutputMode mode, TableSource **table) {
    static const TableSourceOps ops = {"memory", .scan = scan_memory};
    MemorySink *self =
        NEW(ctx->arena, MemorySink, {"MemorySink", write_to_memory, check_is_fresh, true},
            {&ops, schema}, mode == OUTPUT_COMPLETE, PTHREAD_MUTEX_INITIALIZER,
            arena_create(ctx->pool));
    arena_defer(ctx->arena, free_rows, self);
    *table = &self->table;
    return &self->sink;
}
