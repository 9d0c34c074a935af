// The exchange that users ask for: gives each row a Spark partition, and emits them in that order.
#include "eval/bind.h"
#include "exec/sort/sort.h"
#include "functions/math/generators.h"

// Adaptive execution aims at a partition for each worker, within these sizes.
enum { SMALLEST_PARTITION_BYTES = 4 << 20, LARGEST_PARTITION_BYTES = 256 << 20 };

static Status partition_of_keys(Ctx *ctx, const Operator *self, Expr **out) {
    RepartitionInfo info = self->plan->repartition;
    ExprList keys = list_clone(ctx->arena, self->exprs);
    Expr *number, *count = expr_integer(ctx, &type_int, (int64_t)info.partitions);
    if (info.spread == SPREAD_HASH)
        TRY(bind_call(ctx, "hash", keys, &number));
    else
        number = expr_coalesce(ctx, LIST_OF(ctx->arena, ExprList,
                                            bind_implicit_cast(ctx, keys.items[0], &type_int),
                                            expr_integer(ctx, &type_int, 0)));
    return bind_call(ctx, "pmod", LIST_OF(ctx->arena, ExprList, number, count), out);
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

// As in Spark, the number of an input partition decides where its dealing starts.
static void deal_rows(BatchList batches, uint32_t count, uint32_t *partitions) {
    uint32_t next = 0;
    FOR_EACH (batch, batches) {
        if (batch == batches.items || batch->partition != batch[-1].partition) {
            XorShift random = xorshift_new(batch->partition);
            next = xorshift_below(&random, count);
        }
        for (size_t i = 0; i < batch->count; i++)
            *partitions++ = next = next + 1 == count ? 0 : next + 1;
    }
}

// Renumbers the partitions along `rows`, starting a new one only once the last is large enough.
static void join_small_partitions(const uint32_t *rows, size_t count, size_t enough_rows,
                                  uint32_t *partitions) {
    uint32_t previous = 0, joined = 0;
    for (size_t i = 0, start = 0; i < count; i++) {
        if (partitions[rows[i]] != previous && i - start >= enough_rows &&
            count - i >= enough_rows / 2) {
            joined++;
            start = i;
        }
        previous = partitions[rows[i]];
        partitions[rows[i]] = joined;
    }
}

static size_t rows_per_partition(const Job *job, ColumnList columns, size_t row_count) {
    enum { NESTED_BYTES = 64 };
    size_t width = 1;
    FOR_EACH (column, columns)
        width += type_is_nested(column->type) ? NESTED_BYTES : layout_width(column->type->layout);
    size_t bytes = MAX(row_count * width / job_workers(job), SMALLEST_PARTITION_BYTES);
    return MIN(bytes, LARGEST_PARTITION_BYTES) / width + 1;
}

static Status shuffle(Job *job, Operator *self, Stage *into) {
    Task task = job_task(job, NULL);
    Arena *arena = task.ctx->arena;
    RepartitionInfo info = self->plan->repartition;
    ExprList exprs = self->exprs;
    bool is_computed = info.spread == SPREAD_HASH || info.spread == SPREAD_BY_ID;
    if (is_computed) {
        exprs = LIST_OF(arena, ExprList, NULL);
        TRY(partition_of_keys(task.ctx, self, &exprs.items[0]));
    }
    SortKeys keys = sort_keys_locate(arena, exprs, self->output);
    AUTO(Store) store = store_new(job);
    AUTO(Table) table = {0};
    AUTO(Buffer) numbers = {0};
    AUTO(Buffer) rows = {0};
    TRY(store_fill(job, self, operator_input(self), keys.extras, &store));
    TRY(buffer_reserve(task.ctx, &numbers, (store.row_count + 1) * sizeof(uint32_t), 0));
    if (info.spread == SPREAD_ROUND_ROBIN)
        deal_rows(store.batches, (uint32_t)info.partitions, numbers.data);
    TRY(table_from_store(job, &store, stored_types(arena, self->output, keys.extras), false,
                         &table));
    if (is_computed)
        copy_bytes(numbers.data, table.columns[keys.positions[0]]->data,
                   table.count * sizeof(uint32_t));
    else if (info.spread == SPREAD_RANGE)
        TRY(assign_ranges(&task, &table, keys, info.partitions, numbers.data));

    const Vector *partitions = vector_wrap(arena, &type_int, numbers.data, table.count);
    TRY(sort_rows(&task, &partitions, &(SortOrder){0}, 1, table.count, &rows));
    if (info.adapts)
        join_small_partitions(rows.data, table.count,
                              rows_per_partition(job, self->output, table.count), numbers.data);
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
                                                 [SPREAD_COALESCE] = PARTITIONS_UNKNOWN,
                                                 [SPREAD_BY_ID] = PARTITIONS_UNKNOWN};
    RepartitionInfo info = self->plan->repartition;
    size_t before = self->properties.partition_count;
    self->properties = (Properties){.partitioning = partitionings[info.spread],
                                    .partition_count = info.spread == SPREAD_COALESCE
                                                           ? MIN(before, info.partitions)
                                                       : info.adapts ? 0
                                                                     : info.partitions,
                                    .emits_at_end = true};
}

const OperatorKind operator_repartition = {"Exchange", repartition_run, repartition_derive};
