// Kept batches as the source of a pipeline.
#include "exec/store.h"

enum { MORSEL_ROWS = 64 * 1024 };

typedef struct {
    size_t batch, row;
} Place;

typedef struct {
    const Store *store;
    BatchList batches;
    const IndexList *positions; // NULL for all columns
    LIST(Place) morsels;        // where each starts, and then the end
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
    Batch batch;
    TRY(store_batch(task, replay->store, next->batch, &batch));
    if (replay->positions)
        batch =
            batch_pick(task->scratch, &batch, replay->positions->items, replay->positions->count);
    size_t end = next->batch == reader->end.batch ? reader->end.row : batch.count;
    *out = batch_slice(task->scratch, &batch, next->row,
                       MIN(end - next->row, job_batch_rows(task->job)));
    next->row += out->count;
    return OK;
}

Source store_source(Arena *arena, const Store *store, const IndexList *positions) {
    static const SourceOps ops = {
        .start = replay_start, .begin_morsel = replay_begin, .next = replay_next};
    return (Source){&ops, NEW(arena, Replay, store, store->batches, positions)};
}

Status store_run(Job *job, const Store *store, Metrics *metrics, Stage *into) {
    return job_run_pipeline(job, store_source(job_context(job)->arena, store, NULL), metrics, into);
}

Source batches_source(Arena *arena, BatchList batches) {
    return store_source(arena, NEW(arena, Store, .batches = batches), NULL);
}

Status batches_run(Job *job, BatchList batches, Metrics *metrics, Stage *into) {
    return job_run_pipeline(job, batches_source(job_context(job)->arena, batches), metrics, into);
}
