#include "exec/kept_rows.h"

#include "exec/store.h"

struct KeptRows {
    TableSource source;
    Arena *arena;
    bool on_disk;
    pthread_mutex_t mutex; // over the making of the store
    Store store;
};

// ---- Reading

static Status count_rows(UNUSED Ctx *ctx, TableSource *source, TableStatistics *out) {
    *out = (TableStatistics){.row_count = (double)((KeptRows *)source)->store.row_count,
                             .row_count_is_exact = true};
    return OK;
}

static Status scan_rows(Ctx *ctx, TableSource *source, const ScanRequest *request, Source *out) {
    size_t *positions = columns_locate(ctx->arena, request->plan->scan.columns, request->output);
    *out = store_source(ctx->arena, &((KeptRows *)source)->store,
                        NEW(ctx->arena, IndexList, positions, request->output.count));
    return OK;
}

static const TableSourceOps source_ops = {
    .format = "InMemory", .table_statistics = count_rows, .scan = scan_rows};

Arena *kept_rows_arena(const KeptRows *rows) { return rows->arena; }

Plan *kept_rows_plan(Ctx *ctx, KeptRows *rows, const char *name) {
    return source_plan(ctx, &rows->source, name);
}

// ---- Filling

static Status keeping_open(Task *task) {
    KeptRows *rows = task->shared;
    LOCKED(&rows->mutex);
    if (!rows->store.arena)
        rows->store = store_new_spilling(task->job, NULL);
    return OK;
}

// The batch's own types go with the query.
static Status keeping_consume(Task *task, const Batch *in) {
    KeptRows *rows = task->shared;
    Batch own = batch_new(task->scratch, in->width, in->count, in);
    for (size_t i = 0; i < in->width; i++)
        own.columns[i] = vector_retype(task->scratch, vector_flatten(task->scratch, in->columns[i]),
                                       type_child(rows->source.schema, i));
    bool is_crowded = pool_used(task->ctx->pool) > pool_limit(task->ctx->pool) / 3;
    return (rows->on_disk || is_crowded ? store_spill : store_keep)(task, &rows->store, &own);
}

static void kept_rows_free(void *argument) { Store_cleanup(&((KeptRows *)argument)->store); }

KeptRows *kept_rows_new(Ctx *ctx, bool on_disk, Plan **plan) {
    static const SinkOps ops = {.open = keeping_open, .consume = keeping_consume};
    Arena *arena = arena_create_owned(ctx->pool, ctx->arena);
    TableSource source = {.ops = &source_ops, .schema = type_copy(arena, plan_schema(ctx, *plan))};
    KeptRows *rows = NEW(arena, KeptRows, source, arena, on_disk, PTHREAD_MUTEX_INITIALIZER);
    arena_defer(arena, kept_rows_free, rows);
    *plan =
        NEW(ctx->arena, Plan, .kind = PLAN_WRITE, .inputs = LIST_OF(ctx->arena, PlanList, *plan),
            .write = {"kept rows", {&ops, rows}});
    return rows;
}

void kept_rows_seal(KeptRows *rows) {
    if (rows->store.arena)
        store_seal(&rows->store);
}
