// The sort operator. Only row numbers are sorted; the payload moves once, as it is emitted.
#include "exec/sort/sort.h"

#include "exec/spill/ranges.h"
#include "vector/gather.h"

enum { MORSEL_ROWS = 32 * 1024 };

SortKeys sort_keys_locate(Arena *arena, ExprList keys, ColumnList input) {
    SortKeys located = {.width = keys.count,
                        .positions = NEW_ARRAY(arena, size_t, keys.count),
                        .orders = NEW_ARRAY(arena, SortOrder, keys.count)};
    for (size_t i = 0; i < keys.count; i++) {
        Expr *value = keys.items[i];
        if (value->kind == EXPR_SORT_KEY) {
            located.orders[i] = value->order;
            value = expr_input(value, 0);
        }
        located.positions[i] = value->kind == EXPR_COLUMN
                                   ? (size_t)column_find(input, value->column)
                                   : input.count + located.extras.count;
        if (value->kind != EXPR_COLUMN)
            list_push(arena, &located.extras, value);
    }
    return located;
}

typedef struct {
    SortedRows sorted;
    IndexList starts; // of each morsel, and then the end
} Emission;

typedef struct {
    size_t next, end;
} Reader;

static uint32_t partition_at(const SortedRows *sorted, size_t index) {
    return sorted->partitions ? ((const uint32_t *)sorted->partitions->data)[sorted->rows[index]]
                              : 0;
}

// The first index up to `end` that is in a later partition than `start`.
static size_t partition_end(const SortedRows *sorted, size_t start, size_t end) {
    for (size_t low = start; low < end;) {
        size_t middle = (low + end) / 2;
        if (partition_at(sorted, middle) == partition_at(sorted, start))
            low = middle + 1;
        else
            end = middle;
    }
    return end;
}

static Status emission_start(Task *task, size_t *morsel_count) {
    Emission *emission = task->shared;
    size_t count = emission->sorted.count;
    for (size_t start = 0; start < count;
         start = partition_end(&emission->sorted, start, MIN(start + MORSEL_ROWS, count)))
        list_push(task->ctx->arena, &emission->starts, start);
    *morsel_count = emission->starts.count;
    list_push(task->ctx->arena, &emission->starts, count);
    return OK;
}

static Status emission_begin(Task *task, size_t morsel) {
    const size_t *starts = ((const Emission *)task->shared)->starts.items;
    if (!task->local)
        task->local = NEW_ARRAY(task->ctx->arena, Reader, 1);
    *(Reader *)task->local = (Reader){starts[morsel], starts[morsel + 1]};
    return OK;
}

static Status emission_next(Task *task, Batch *out) {
    const SortedRows *sorted = &((const Emission *)task->shared)->sorted;
    Reader *reader = task->local;
    size_t count = MIN(reader->end - reader->next, job_batch_rows(task->job));
    if (count == 0)
        return OK;
    *out = batch_new(task->scratch, sorted->width, count, NULL);
    out->partition = partition_at(sorted, reader->next);
    for (size_t i = 0; i < sorted->width; i++)
        out->columns[i] = vector_take(task->scratch, sorted->table->columns[sorted->positions[i]],
                                      sorted->rows + reader->next, count);
    reader->next += count;
    return OK;
}

Status sorted_rows_run(Job *job, SortedRows sorted, Metrics *metrics, Stage *into) {
    static const SourceOps ops = {
        .start = emission_start, .begin_morsel = emission_begin, .next = emission_next};
    Emission emission = {sorted};
    return job_run_pipeline(job, (Source){&ops, &emission}, metrics, into);
}

// Each stored row's partition number.
static const Vector *partitions_of(Arena *arena, const Store *store) {
    Vector *partitions = vector_new(arena, &type_int, store->row_count);
    uint32_t *next = partitions->data;
    FOR_EACH (batch, store->batches) {
        repeat_value(next, &batch->partition, sizeof *next, batch->count);
        next += batch->count;
    }
    return partitions;
}

// With `partitions`, that is the first key.
static Status sort_table(Job *job, Metrics *metrics, const Table *table, SortKeys keys,
                         const Vector *partitions, Buffer *rows) {
    Task task = job_task(job, NULL);
    size_t first = partitions != NULL, width = first + keys.width;
    const Vector **columns = NEW_ARRAY(task.ctx->arena, const Vector *, width + 1);
    SortOrder *orders = NEW_ARRAY(task.ctx->arena, SortOrder, width);
    columns[0] = partitions;
    for (size_t i = 0; i < keys.width; i++) {
        columns[first + i] = table->columns[keys.positions[i]];
        orders[first + i] = keys.orders[i];
    }
    TIMED(metrics);
    return sort_rows(&task, columns, orders, width, table->count, rows);
}

static Status sort_piece(Job *job, void *state, Store *piece) {
    Sorting *sorting = state;
    size_t count = MIN(piece->row_count, sorting->limit);
    if (count == 0)
        return OK;
    sorting->limit -= count;
    AUTO(Table) table = {0}, numbers = {arena_create(job_context(job)->pool)};
    AUTO(Buffer) rows = {0};
    const Vector *partitions =
        sorting->within_partitions ? partitions_of(numbers.arena, piece) : NULL;
    TRY(table_from_store(job, piece, sorting->types, false, &table));
    TRY(sort_table(job, sorting->metrics, &table, sorting->keys, partitions, &rows));
    SortedRows sorted = {&table, sorting->positions, sorting->width, rows.data, count, partitions};
    return sorted_rows_run(job, sorted, sorting->metrics, sorting->into);
}

Status sort_store(Job *job, Store *store, Sorting *sorting) {
    RangeVisitor visitor = {sorting->keys,    sorting->within_partitions, sort_piece,
                            .state = sorting, sorting->metrics,           sorting->into};
    return store_visit_ranges(job, store, &visitor);
}

static Status sort_operator_run(Job *job, Operator *self, Stage *into) {
    Arena *arena = job_context(job)->arena;
    SortInfo info = self->plan->sort;
    ColumnList input = operator_input(self)->output;
    SortKeys keys = sort_keys_locate(arena, self->exprs, input);
    AUTO(Store) store = store_new_spilling(job, &self->metrics);
    TRY(store_fill(job, self, operator_input(self), keys.extras, &store));
    Sorting sorting = {keys,
                       stored_types(arena, input, keys.extras),
                       columns_locate(arena, input, self->output),
                       self->output.count,
                       info.within_partitions,
                       (size_t)info.limit,
                       &self->metrics,
                       into};
    return sort_store(job, &store, &sorting);
}

static void sort_derive(Operator *self) {
    if (!self->plan->sort.within_partitions)
        derive_single_partition(self);
    self->properties.ordering = self->exprs;
    self->properties.serial = false;
    self->properties.emits_at_end = true;
}

const OperatorKind operator_sort = {"Sort", sort_operator_run, sort_derive};
