// ORDER BY with a small LIMIT. Each worker keeps its best rows so far, and the last of them is a
// threshold that drops most later rows unseen, in the scan where it can.
#include "eval/evaluator.h"
#include "exec/sort/sort.h"
#include "plan/print.h"

#include <inttypes.h>

enum { LARGEST_LIMIT = 100 * 1000, SPARE_ROWS = 1024 };

typedef struct {
    Operator *self;
    SortKeys keys; // the last is the morsel, so that ties keep their order across workers
    TypeList types;
    size_t limit;
    KeyFilter *threshold;
    Table result;
} Top;

typedef struct {
    Evaluator *evaluator;
    Table rows;
    bool is_full; // the first `limit` rows are in order
} Best;

bool sort_suits_top(const Plan *plan) {
    return plan->sort.limit > 0 && plan->sort.limit <= LARGEST_LIMIT &&
           !plan->sort.within_partitions && plan->exprs.count > 0;
}

static Table empty_table(MemoryPool *pool, TypeList types) {
    Arena *arena = arena_create(pool);
    Table table = {arena, 0, types.count, RAW_ARRAY(arena, Vector *, types.count)};
    for (size_t i = 0; i < types.count; i++)
        table.columns[i] = vector_new(arena, types.items[i], 0);
    return table;
}

static void append_rows(Table *table, const Vector *const *columns, Selection rows) {
    for (size_t i = 0; i < table->width; i++)
        if (rows.rows)
            vector_append_rows(table->arena, table->columns[i], columns[i], rows.rows, rows.count);
        else
            vector_append_range(table->arena, table->columns[i], columns[i], 0, rows.count);
    table->count += rows.count;
}

// Leaves only the first rows, in order.
static Status keep_best(Task *task, Table *table) {
    const Top *top = task->shared;
    const Vector **keys = RAW_ARRAY(task->scratch, const Vector *, top->keys.width);
    for (size_t i = 0; i < top->keys.width; i++)
        keys[i] = table->columns[top->keys.positions[i]];
    AUTO(Buffer) order = {0};
    TRY(sort_rows(task, keys, top->keys.orders, top->keys.width, table->count, &order));
    AUTO(Table) all = *table;
    *table = empty_table(task->ctx->pool, top->types);
    append_rows(table, (const Vector **)all.columns,
                (Selection){order.data, MIN(all.count, top->limit)});
    return OK;
}

static void narrow_threshold(const Top *top, const Vector *key) {
    size_t last = top->limit - 1;
    if (!layout_is_integer(key->type->layout) || !vector_is_valid(key, last))
        return;
    bool descending = top->keys.orders[0].descending;
    _Atomic int64_t *bound = descending ? &top->threshold->minimum : &top->threshold->maximum;
    int64_t value = (int64_t)vector_integer(key, last), known = *bound;
    while ((descending ? value > known : value < known) &&
           !atomic_compare_exchange_weak(bound, &known, value))
        ;
}

// The rows whose first key is not past the threshold.
static Selection contenders(Task *task, const Best *best, const Vector *key) {
    const Top *top = task->shared;
    Selection all = {NULL, key->count};
    if (layout_is_integer(key->type->layout))
        return key_filter_select(task->scratch, top->threshold, all, key);
    const Vector *kept = best->rows.columns[top->keys.positions[0]];
    if (!best->is_full || !vector_is_valid(kept, top->limit - 1))
        return all;
    key = vector_flatten(task->scratch, key);
    RowComparator *compare = comparator_for(key->type);
    int direction = top->keys.orders[0].descending ? -1 : 1;
    uint8_t *flags = RAW_ARRAY(task->scratch, uint8_t, all.count);
    for (size_t i = 0; i < all.count; i++)
        flags[i] = vector_is_valid(key, i) ? direction * compare(key, i, kept, top->limit - 1) <= 0
                                           : !top->keys.orders[0].nulls_last;
    return selection_of_flags(task->scratch, all, flags);
}

static Status top_open(Task *task) {
    const Top *top = task->shared;
    Best *best = task->local =
        NEW(task->ctx->arena, Best, .rows = empty_table(task->ctx->pool, top->types));
    return evaluator_new(task->ctx, task->scratch, top->keys.extras,
                         operator_input(top->self)->output, &best->evaluator);
}

static Status top_consume(Task *task, const Batch *in) {
    const Top *top = task->shared;
    Best *best = task->local;
    Arena *scratch = task->scratch;
    const Vector **columns = RAW_ARRAY(scratch, const Vector *, top->types.count);
    copy_bytes(columns, in->columns, in->width * sizeof *columns);
    TRY(evaluator_run(best->evaluator, in, columns + in->width));
    columns[top->types.count - 1] =
        vector_repeat(scratch, literal_integer(scratch, &type_bigint, in->morsel), 0, in->count);
    append_rows(&best->rows, columns, contenders(task, best, columns[top->keys.positions[0]]));
    if (best->rows.count < top->limit + MAX(top->limit, MIN(SPARE_ROWS, job_batch_rows(task->job))))
        return OK;
    TRY(keep_best(task, &best->rows));
    best->is_full = true;
    narrow_threshold(top, best->rows.columns[top->keys.positions[0]]);
    return OK;
}

static Status top_finish(Task *task, void *const *locals, size_t local_count) {
    Top *top = task->shared;
    for (size_t i = 0; i < local_count; i++) {
        const Table *rows = &((const Best *)locals[i])->rows;
        append_rows(&top->result, (const Vector **)rows->columns, (Selection){NULL, rows->count});
    }
    return keep_best(task, &top->result);
}

static void top_close(Task *task) { Table_cleanup(&((Best *)task->local)->rows); }
static void Top_cleanup(Top *top) { Table_cleanup(&top->result); }

static Top top_new(Ctx *ctx, Operator *self) {
    ColumnList input = operator_input(self)->output;
    ExprList exprs = list_clone(ctx->arena, self->exprs);
    list_push(ctx->arena, &exprs, expr_integer(ctx, &type_bigint, 0)); // stands for the morsel
    Top top = {self, sort_keys_locate(ctx->arena, exprs, input),
               .limit = (size_t)self->plan->sort.limit,
               .threshold = &((FilterSlot *)self->details)->filter};
    top.types = stored_types(ctx->arena, input, top.keys.extras);
    top.keys.extras.count--;
    top.result = empty_table(ctx->pool, top.types);
    *top.threshold = (KeyFilter){INT64_MIN, INT64_MAX, .keeps_nulls = true, .active = true};
    return top;
}

static Status top_run(Job *job, Operator *self, Stage *into) {
    static const SinkOps ops = {top_open, top_consume, .finish = top_finish, .close = top_close};
    Arena *arena = job_context(job)->arena;
    AUTO(Top) top = top_new(job_context(job), self);
    TRY(operator_run_sink(job, self, operator_input(self), (Sink){&ops, &top}));
    Batch rows = {top.result.count, top.result.width, (const Vector **)top.result.columns};
    rows =
        batch_pick(arena, &rows, columns_locate(arena, operator_input(self)->output, self->output),
                   self->output.count);
    return batches_run(job, (BatchList){&rows, 1}, &self->metrics, into);
}

static void top_derive(Operator *self) {
    derive_single_partition(self);
    self->properties.ordering = self->exprs;
}

static void top_describe(Ctx *ctx, Text *out, const Operator *self) {
    text_printf(out, "%" PRId64 " [", self->plan->sort.limit);
    expr_print_list(ctx, out, self->exprs);
    text_push(out, ']');
}

const OperatorKind operator_top = {"TopN", top_run, top_derive, top_describe};
