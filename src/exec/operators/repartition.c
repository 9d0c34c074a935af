// The exchange that users ask for: gives each row a Spark partition, and emits them in that order.
#include "eval/bind.h"
#include "exec/spill/ranges.h"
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

// It goes through the rows a piece at a time, in the order of their partitions.
typedef struct {
    Operator *self;
    Stage *into;
    SortKeys keys; // for ranges; otherwise the column that has the numbers, if there is one
    TypeList types;
    size_t row_count, rows_done;
    uint32_t dealt, dealt_from; // the last partition that got a row, and the one that it came from
    uint32_t range;
    View last_key;
    size_t enough_rows, joined_start;
    uint32_t previous, joined;
} Shuffle;

static View encode_row(Arena *arena, const Vector *const *columns, size_t width, size_t row) {
    Batch one = batch_slice(arena, &(Batch){row + 1, width, (const Vector **)columns}, row, 1);
    return *vector_encode_keys(arena, one.columns, NULL, width, 1);
}

// Equal shares of the sorted rows, except that equal keys stay together.
static Status assign_ranges(Task *task, Shuffle *shuffle, const Table *table,
                            uint32_t *partitions) {
    Arena *arena = task->ctx->arena;
    SortKeys keys = shuffle->keys;
    const Vector **columns = NEW_ARRAY(arena, const Vector *, keys.width);
    for (size_t i = 0; i < keys.width; i++)
        columns[i] = table->columns[keys.positions[i]];
    AUTO(Buffer) order = {0};
    TRY(sort_rows(task, columns, keys.orders, keys.width, table->count, &order));
    const uint32_t *rows = order.data;
    bool continues = view_equal(shuffle->last_key, encode_row(arena, columns, keys.width, rows[0]));
    size_t count = shuffle->self->plan->repartition.partitions;
    for (size_t i = 0; i < table->count; i++) {
        if ((shuffle->rows_done + i) * count / shuffle->row_count > shuffle->range &&
            !(i == 0 ? continues : keys_tie(columns, keys.width, rows[i - 1], rows[i])))
            shuffle->range++;
        partitions[rows[i]] = shuffle->range;
    }
    shuffle->last_key = encode_row(arena, columns, keys.width, rows[table->count - 1]);
    return OK;
}

// As in Spark, the number of an input partition decides where its dealing starts.
static void deal_rows(Shuffle *shuffle, const Batch *batch, uint32_t *partitions) {
    uint32_t count = (uint32_t)shuffle->self->plan->repartition.partitions, next = shuffle->dealt;
    if (batch->partition != shuffle->dealt_from) {
        XorShift random = xorshift_new(batch->partition);
        next = xorshift_below(&random, count);
    }
    for (size_t i = 0; i < batch->count; i++)
        partitions[i] = next = next + 1 == count ? 0 : next + 1;
    shuffle->dealt = next;
    shuffle->dealt_from = batch->partition;
}

// Rows that have to be divided need their numbers as a column first.
static Status deal_into_column(Job *job, Shuffle *shuffle, Store *store) {
    Task task = job_task(job, NULL);
    AUTO(Store) undealt = *store;
    *store = store_new_spilling(job, &shuffle->self->metrics);
    for (size_t i = 0; i < undealt.batches.count; i++) {
        Batch batch;
        arena_reset(task.scratch);
        TRY(check_limits(task.ctx));
        TRY(store_batch(&task, &undealt, i, &batch));
        Batch wider = batch_new(task.scratch, batch.width + 1, batch.count, NULL);
        copy_bytes(wider.columns, batch.columns, batch.width * sizeof *batch.columns);
        wider.columns[batch.width] = vector_new(task.scratch, &type_int, batch.count);
        deal_rows(shuffle, &batch, wider.columns[batch.width]->data);
        TRY(store_spill(&task, store, &wider));
    }
    store_seal(store);
    ExprList number = LIST_OF(task.ctx->arena, ExprList, expr_integer(task.ctx, &type_int, 0));
    shuffle->keys = sort_keys_locate(task.ctx->arena, number, shuffle->self->output);
    list_push(task.ctx->arena, &shuffle->types, &type_int);
    return OK;
}

// Renumbers the partitions along `rows`, starting a new one only once the last is large enough.
static void join_small_partitions(Shuffle *shuffle, const uint32_t *rows, size_t count,
                                  uint32_t *partitions) {
    for (size_t i = 0, place = shuffle->rows_done; i < count; i++, place++) {
        if (partitions[rows[i]] != shuffle->previous &&
            place - shuffle->joined_start >= shuffle->enough_rows &&
            shuffle->row_count - place >= shuffle->enough_rows / 2) {
            shuffle->joined++;
            shuffle->joined_start = place;
        }
        shuffle->previous = partitions[rows[i]];
        partitions[rows[i]] = shuffle->joined;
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

static Status shuffle_piece(Job *job, void *state, Store *piece) {
    Task task = job_task(job, NULL);
    Arena *arena = task.ctx->arena;
    Shuffle *shuffle = state;
    Operator *self = shuffle->self;
    AUTO(Table) table = {0};
    AUTO(Buffer) numbers = {0}, rows = {0};
    TRY(buffer_reserve(task.ctx, &numbers, piece->row_count * sizeof(uint32_t), 0));
    uint32_t *next = numbers.data;
    for (size_t i = 0; shuffle->keys.width == 0 && i < piece->batches.count; i++) {
        deal_rows(shuffle, &piece->batches.items[i], next);
        next += piece->batches.items[i].count;
    }
    TRY(table_from_store(job, piece, shuffle->types, false, &table));
    if (self->plan->repartition.spread == SPREAD_RANGE)
        TRY(assign_ranges(&task, shuffle, &table, numbers.data));
    else if (shuffle->keys.width > 0)
        memcpy(numbers.data, table.columns[*shuffle->keys.positions]->data,
               table.count * sizeof(uint32_t));

    const Vector *partitions = vector_wrap(arena, &type_int, numbers.data, table.count);
    TRY(sort_rows(&task, &partitions, &(SortOrder){0}, 1, table.count, &rows));
    if (self->plan->repartition.adapts)
        join_small_partitions(shuffle, rows.data, table.count, numbers.data);
    shuffle->rows_done += table.count;
    size_t width = self->output.count;
    SortedRows sorted = {&table,    positions_up_to(arena, width), width, rows.data, table.count,
                         partitions};
    return sorted_rows_run(job, sorted, &self->metrics, shuffle->into);
}

static Status shuffle_run(Job *job, Operator *self, Stage *into) {
    Ctx *ctx = job_context(job);
    Spread spread = self->plan->repartition.spread;
    ExprList exprs = self->exprs;
    if (spread == SPREAD_HASH || spread == SPREAD_BY_ID) {
        exprs = LIST_OF(ctx->arena, ExprList, NULL);
        TRY(partition_of_keys(ctx, self, &exprs.items[0]));
    }
    SortKeys keys = sort_keys_locate(ctx->arena, exprs, self->output);
    AUTO(Store) store = store_new_spilling(job, &self->metrics);
    TRY(store_fill(job, self, operator_input(self), keys.extras, &store));
    Shuffle shuffle = {self,
                       into,
                       keys,
                       stored_types(ctx->arena, self->output, keys.extras),
                       store.row_count,
                       .dealt_from = UINT32_MAX,
                       .enough_rows = rows_per_partition(job, self->output, store.row_count)};
    if (spread == SPREAD_ROUND_ROBIN && !store_claim_memory(&store))
        TRY(deal_into_column(job, &shuffle, &store));
    RangeVisitor visitor = {shuffle.keys, false,          shuffle_piece, NULL,
                            &shuffle,     &self->metrics, into};
    return store_visit_ranges(job, &store, &visitor);
}

// Neighbouring partitions are joined, and no row changes its place.
static Status merge_partitions(Job *job, Operator *self, Stage *into) {
    AUTO(Store) store = store_new_spilling(job, &self->metrics);
    TRY(store_fill(job, self, operator_input(self), (ExprList){0}, &store));
    size_t before = operator_input(self)->properties.partition_count;
    size_t after = self->plan->repartition.partitions;
    FOR_EACH (batch, store.batches)
        before = MAX(before, batch->partition + 1);
    if (after < before)
        FOR_EACH (batch, store.batches)
            batch->partition = (uint32_t)(((batch->partition + 1) * after - 1) / before);
    return store_run(job, &store, &self->metrics, into);
}

static Status repartition_run(Job *job, Operator *self, Stage *into) {
    return self->plan->repartition.spread == SPREAD_COALESCE ? merge_partitions(job, self, into)
                                                             : shuffle_run(job, self, into);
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
