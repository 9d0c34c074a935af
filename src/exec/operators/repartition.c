// The exchange that users ask for: gives each row a Spark partition, and emits them in that order.
#include "eval/bind.h"
#include "exec/sort/sort.h"

static Status hash_partition(Ctx *ctx, const Operator *self, Expr **out) {
    Expr *hash, *count = expr_integer(ctx, &type_int, (int64_t)self->plan->repartition.partitions);
    TRY(bind_call(ctx, "hash", list_clone(ctx->arena, self->exprs), &hash));
    return bind_call(ctx, "pmod", LIST_OF(ctx->arena, ExprList, hash, count), out);
}

static bool keys_tie(const Vector *const *keys, size_t width, size_t a, size_t b) {
    for (size_t i = 0; i < width; i++)
        if (vector_compare(keys[i], a, keys[i], b) != 0)
            return false;
    return true;
}

// Equal shares of the sorted rows, except that equal keys stay together.
static Status assign_ranges(Task *task, const Table *table, SortKeys keys, size_t count,
                            uint32_t *partitions) {
    const Vector **columns = NEW_ARRAY(task->ctx->arena, const Vector *, keys.width);
    for (size_t i = 0; i < keys.width; i++)
        columns[i] = table->columns[keys.positions[i]];
    AUTO(Buffer) order = {0};
    TRY(sort_rows(task, columns, keys.orders, keys.width, table->count, &order));
    const uint32_t *rows = order.data;
    for (size_t i = 0, partition = 0; i < table->count; i++) {
        if (i * count / table->count > partition &&
            !keys_tie(columns, keys.width, rows[i - 1], rows[i]))
            partition++;
        partitions[rows[i]] = (uint32_t)partition;
    }
    return OK;
}

static Status assign_partitions(Task *task, const Operator *self, const Table *table, SortKeys keys,
                                const Vector **out) {
    RepartitionInfo info = self->plan->repartition;
    if (info.spread == SPREAD_HASH) {
        *out = table->columns[keys.positions[0]];
        return OK;
    }
    uint32_t *partitions =
        arena_reserve(task->ctx, table->arena, table->count * sizeof *partitions);
    if (!partitions)
        return FAILED;
    *out = vector_wrap(table->arena, &type_int, partitions, table->count);
    if (info.spread == SPREAD_RANGE)
        return assign_ranges(task, table, keys, info.partitions, partitions);
    for (size_t i = 0; i < table->count; i++)
        partitions[i] = (uint32_t)(i % info.partitions);
    return OK;
}

static Status shuffle(Job *job, Operator *self, Stage *into) {
    Task task = job_task(job, NULL);
    Arena *arena = task.ctx->arena;
    ExprList exprs = self->exprs;
    if (self->plan->repartition.spread == SPREAD_HASH) {
        exprs = LIST_OF(arena, ExprList, NULL);
        TRY(hash_partition(task.ctx, self, &exprs.items[0]));
    }
    SortKeys keys = sort_keys_locate(arena, exprs, self->output);
    AUTO(Store) store = store_new(job);
    AUTO(Table) table = {0};
    AUTO(Buffer) rows = {0};
    const Vector *partitions;
    TRY(store_fill(job, self, operator_input(self), keys.extras, &store));
    TRY(table_from_store(job, &store, stored_types(arena, self->output, keys.extras), false,
                         &table));
    TRY(assign_partitions(&task, self, &table, keys, &partitions));
    TRY(sort_rows(&task, &partitions, &(SortOrder){0}, 1, table.count, &rows));
    SortedRows sorted = {&table,
                         columns_locate(arena, self->output, self->output),
                         self->output.count,
                         rows.data,
                         table.count,
                         partitions};
    return sorted_rows_run(job, sorted, &self->metrics, into);
}

// Neighbouring partitions are joined, and no row changes its place.
static Status merge_partitions(Job *job, Operator *self, Stage *into) {
    AUTO(Store) store = store_new(job);
    TRY(store_fill(job, self, operator_input(self), (ExprList){0}, &store));
    size_t before = operator_input(self)->properties.partition_count;
    size_t after = self->plan->repartition.partitions;
    FOR_EACH (batch, store.batches)
        before = MAX(before, batch->partition + 1);
    if (after < before)
        FOR_EACH (batch, store.batches)
            batch->partition = (uint32_t)(((batch->partition + 1) * after - 1) / before);
    return batches_run(job, store.batches, &self->metrics, into);
}

static Status repartition_run(Job *job, Operator *self, Stage *into) {
    return self->plan->repartition.spread == SPREAD_COALESCE ? merge_partitions(job, self, into)
                                                             : shuffle(job, self, into);
}

static void repartition_derive(Operator *self) {
    static const Partitioning partitionings[] = {[SPREAD_HASH] = PARTITIONS_HASHED,
                                                 [SPREAD_RANGE] = PARTITIONS_RANGED,
                                                 [SPREAD_ROUND_ROBIN] = PARTITIONS_DEALT,
                                                 [SPREAD_COALESCE] = PARTITIONS_UNKNOWN};
    RepartitionInfo info = self->plan->repartition;
    size_t before = self->properties.partition_count;
    self->properties = (Properties){.partitioning = partitionings[info.spread],
                                    .partition_count = info.spread == SPREAD_COALESCE
                                                           ? MIN(before, info.partitions)
                                                           : info.partitions,
                                    .emits_at_end = true};
}

const OperatorKind operator_repartition = {"Exchange", repartition_run, repartition_derive};
