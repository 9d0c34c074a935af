#include "exec/store.h"

#include "eval/evaluator.h"

#include <stdlib.h>

enum { MORSEL_ROWS = 64 * 1024 };

typedef struct Shelf {
    BatchList batches;
    Arena *plain;    // what a table no longer needs once it has copied the values
    Arena *borrowed; // strings and nested values, which a table goes on pointing into
} Shelf;

Store store_new(Job *job) {
    MemoryPool *pool = job_context(job)->pool;
    Store store = {.worker_count = job_workers(job), .arena = arena_create(pool)};
    store.shelves = NEW_ARRAY(store.arena, Shelf, store.worker_count);
    for (size_t i = 0; i < store.worker_count; i++)
        store.shelves[i] = (Shelf){.plain = arena_create(pool), .borrowed = arena_create(pool)};
    return store;
}

void Store_cleanup(Store *store) {
    for (size_t i = 0; i < store->worker_count; i++) {
        arena_release(store->shelves[i].plain);
        arena_release(store->shelves[i].borrowed);
    }
    arena_release(store->arena);
    *store = (Store){0};
}

void store_add(Store *store, size_t worker, const Batch *batch) {
    Shelf *shelf = &store->shelves[worker];
    Batch copy = batch_new(shelf->plain, batch->width, batch->count, batch);
    for (size_t i = 0; i < batch->width; i++) {
        bool is_plain = batch->columns[i]->type->layout < LAYOUT_STRING;
        copy.columns[i] = vector_copy(is_plain ? shelf->plain : shelf->borrowed, batch->columns[i]);
    }
    list_push(shelf->plain, &shelf->batches, copy);
}

// Each worker's batches are in order already, and a morsel is all one worker's.
void store_seal(Store *store) {
    size_t *taken = NEW_ARRAY(store->arena, size_t, store->worker_count);
    for (;;) {
        const Batch *first = NULL;
        size_t owner = 0;
        for (size_t i = 0; i < store->worker_count; i++) {
            BatchList batches = store->shelves[i].batches;
            if (taken[i] < batches.count &&
                (!first || batches.items[taken[i]].morsel < first->morsel)) {
                first = &batches.items[taken[i]];
                owner = i;
            }
        }
        if (!first)
            return;
        taken[owner]++;
        store->row_count += first->count;
        list_push(store->arena, &store->batches, *first);
    }
}

typedef struct {
    Store *store;
    ColumnList input;
    ExprList extras;
} Filling;

static Status filling_open(Task *task) {
    const Filling *filling = task->shared;
    return evaluator_new(task->ctx, task->scratch, filling->extras, filling->input,
                         (Evaluator **)&task->local);
}

static Status filling_consume(Task *task, const Batch *in) {
    const Filling *filling = task->shared;
    Batch whole = batch_new(task->scratch, in->width + filling->extras.count, in->count, in);
    copy_bytes(whole.columns, in->columns, in->width * sizeof *in->columns);
    TRY(evaluator_run(task->local, in, whole.columns + in->width));
    store_add(filling->store, task->worker, &whole);
    return OK;
}

Status store_fill(Job *job, Operator *self, Operator *input, ExprList extras, Store *store) {
    static const SinkOps ops = {.open = filling_open, .consume = filling_consume};
    Filling filling = {store, input->output, extras};
    TRY(operator_run_sink(job, self, input, (Sink){&ops, &filling}));
    store_seal(store);
    return OK;
}

// ---- Replaying batches

typedef struct {
    size_t batch, row;
} Place;

typedef struct {
    BatchList batches;
    LIST(Place) morsels; // where each starts, and then the end
} Replay;

typedef struct {
    Place next, end;
} Reader;

static Status replay_start(Task *task, size_t *morsel_count) {
    Replay *replay = task->shared;
    Arena *arena = task->ctx->arena;
    size_t rows = MORSEL_ROWS;
    for (size_t i = 0; i < replay->batches.count; i++) {
        const Batch *batch = &replay->batches.items[i];
        if (i > 0 && batch->partition != batch[-1].partition)
            rows = MORSEL_ROWS;
        for (size_t row = 0; row < batch->count; row += MORSEL_ROWS) {
            if (rows >= MORSEL_ROWS) {
                list_push(arena, &replay->morsels, (Place){i, row});
                rows = 0;
            }
            rows += MIN(batch->count - row, MORSEL_ROWS);
        }
    }
    *morsel_count = replay->morsels.count;
    list_push(arena, &replay->morsels, (Place){replay->batches.count, 0});
    return OK;
}

static Status replay_begin(Task *task, size_t morsel) {
    const Replay *replay = task->shared;
    if (!task->local)
        task->local = NEW_ARRAY(task->ctx->arena, Reader, 1);
    *(Reader *)task->local =
        (Reader){replay->morsels.items[morsel], replay->morsels.items[morsel + 1]};
    return OK;
}

static Status replay_next(Task *task, Batch *out) {
    const Replay *replay = task->shared;
    Reader *reader = task->local;
    Place *next = &reader->next;
    while (next->batch < reader->end.batch && next->row == replay->batches.items[next->batch].count)
        *next = (Place){next->batch + 1, 0};
    if (next->batch == reader->end.batch && next->row == reader->end.row)
        return OK;
    const Batch *batch = &replay->batches.items[next->batch];
    size_t end = next->batch == reader->end.batch ? reader->end.row : batch->count;
    *out = batch_slice(task->scratch, batch, next->row,
                       MIN(end - next->row, job_batch_rows(task->job)));
    next->row += out->count;
    return OK;
}

Status batches_run(Job *job, BatchList batches, Metrics *metrics, Stage *into) {
    static const SourceOps ops = {
        .start = replay_start, .begin_morsel = replay_begin, .next = replay_next};
    Replay replay = {batches};
    return job_run_pipeline(job, (Source){&ops, &replay}, metrics, into);
}

// ---- Tables

typedef struct {
    const Store *store;
    TypeList types;
    bool null_row;
    Table *table;
    Arena **arenas; // one for each column
} Assembly;

static Status assemble_column(Task *task, void *argument, size_t index) {
    const Assembly *assembly = argument;
    const Type *type = assembly->types.items[index];
    size_t size = assembly->store->row_count * layout_width(type->layout);
    if (pool_used(task->ctx->pool) + size > pool_limit(task->ctx->pool))
        return raise_out_of_memory(task->ctx, size);
    VectorList parts = {0};
    FOR_EACH (batch, assembly->store->batches)
        list_push(task->scratch, &parts, batch->columns[index]);
    list_push(task->scratch, &parts, vector_nulls(task->scratch, type, assembly->null_row));
    if (parts.count == 1) // a lone part would be returned as it is
        list_push(task->scratch, &parts, vector_new(task->scratch, type, 0));
    assembly->table->columns[index] =
        (Vector *)vector_concatenate(assembly->arenas[index], type, parts);
    return OK;
}

Status table_from_store(Job *job, Store *store, TypeList types, bool null_row, Table *table) {
    Task task = job_task(job, NULL);
    if (store->row_count >= TABLE_MAX_ROWS)
        return raise_not_built(task.ctx, "Sorting or hashing over %d rows at once", TABLE_MAX_ROWS);
    Arena *arena = arena_create(task.ctx->pool);
    *table = (Table){arena, store->row_count, types.count, NEW_ARRAY(arena, Vector *, types.count)};
    Assembly assembly = {store, types, null_row, table, NEW_ARRAY(arena, Arena *, types.count)};
    for (size_t i = 0; i < types.count; i++) {
        assembly.arenas[i] = arena_create(task.ctx->pool);
        arena_depend_on(arena, assembly.arenas[i]);
        arena_release(assembly.arenas[i]);
    }
    for (size_t i = 0; i < store->worker_count; i++)
        arena_depend_on(arena, store->shelves[i].borrowed);
    if (store->row_count > MORSEL_ROWS)
        TRY(job_parallel(&task, types.count, assemble_column, &assembly));
    else
        for (size_t i = 0; i < types.count; i++)
            TRY(assemble_column(&task, &assembly, i));
    Store_cleanup(store);
    return OK;
}

void Table_cleanup(Table *table) {
    arena_release(table->arena);
    *table = (Table){0};
}

TypeList stored_types(Arena *arena, ColumnList columns, ExprList extras) {
    TypeList types = {0};
    FOR_EACH (column, columns)
        list_push(arena, &types, column->type);
    FOR_EACH (extra, extras)
        list_push(arena, &types, (*extra)->type);
    return types;
}
