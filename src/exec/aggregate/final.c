// The second half of an aggregation: merges what the workers made, and emits the results.
#include "exec/aggregate/aggregation.h"

enum { MORSEL_GROUPS = 16 * 1024 };

typedef struct {
    const Chunk *chunk;
    size_t start, end;
} Stretch;

typedef struct {
    Aggregation *aggregation;
    ChunkList chunks;
    bool merges; // a morsel is some partitions, rather than a stretch of one chunk
    size_t partition_step;
    LIST(Stretch) stretches;
} Final;

typedef struct {
    GroupTable table;
    Arena *heap;
    Call *calls;
    Chunk groups;
    size_t next, end;
} Emitter;

static States states_of(const Aggregation *aggregation, const Chunk *chunk, size_t aggregate,
                        const uint32_t *groups) {
    return (States){chunk->states + aggregation->offsets[aggregate], aggregation->layout.state_size,
                    groups};
}

Chunk chunk_of_table(const GroupTable *table) {
    return (Chunk){.count = table->count,
                   .keys = (const Vector **)table->values,
                   .states = table->states.data};
}

static Status merge_groups(const Aggregation *aggregation, Call *calls, const Chunk *into,
                           const uint32_t *into_groups, const Chunk *from,
                           const uint32_t *from_groups, size_t count) {
    for (size_t i = 0; i < aggregation->aggregates.count; i++)
        if (aggregate_merge(&calls[i], count, states_of(aggregation, into, i, into_groups),
                            states_of(aggregation, from, i, from_groups)) != OK)
            return error_locate(calls[i].ctx, aggregation->aggregates.items[i]->origin);
    return OK;
}

// ---- Getting ready

// Without keys there is one group, even of no rows.
static Status merge_ungrouped(Task *task, Final *final) {
    Aggregation *aggregation = final->aggregation;
    States states;
    TRY(aggregation_find(task, aggregation, NULL, 0, &states));
    Chunk *whole = NEW(task->ctx->arena, Chunk, .count = 1, .states = states.base);
    list_push(task->ctx->arena, &final->chunks, whole);
    for (size_t i = 1; i < aggregation->worker_count; i++) {
        Chunk part = chunk_of_table(&aggregation->partials[i].table);
        if (part.count > 0)
            TRY(merge_groups(aggregation, aggregation->partials[0].calls, whole, NULL, &part, NULL,
                             1));
    }
    return OK;
}

static Status set_aside_table(Task *task, UNUSED void *argument, size_t worker) {
    Aggregation *aggregation = ((Final *)task->shared)->aggregation;
    Partial *partial = &aggregation->partials[worker];
    if (!partial->table.layout)
        return OK;
    partial->table.ctx = task->ctx;
    TRY(partial_set_aside(task, aggregation, partial));
    GroupTable_cleanup(&partial->table);
    return OK;
}

static Status gather_chunks(Task *task, Final *final) {
    Aggregation *aggregation = final->aggregation;
    const Partial *busy = NULL;
    size_t part_count = 0;
    for (const Partial *at = aggregation->partials;
         at < aggregation->partials + aggregation->worker_count; at++) {
        part_count += at->chunks.count + (at->table.count > 0);
        busy = at->table.count > 0 ? at : busy;
    }
    if (part_count == 1 && busy) {
        Chunk only = chunk_of_table(&busy->table);
        list_push(task->ctx->arena, &final->chunks,
                  arena_copy(task->ctx->arena, &only, sizeof only));
        return OK;
    }
    TRY(job_parallel(task, aggregation->worker_count, set_aside_table, NULL));
    // Each worker's chunks are in order, and have to stay so.
    size_t *taken = NEW_ARRAY(task->ctx->arena, size_t, aggregation->worker_count);
    while (final->chunks.count < part_count) {
        Chunk *first = NULL;
        size_t owner = 0;
        for (size_t i = 0; i < aggregation->worker_count; i++) {
            ChunkList own = aggregation->partials[i].chunks;
            if (taken[i] < own.count && (!first || own.items[taken[i]]->morsel < first->morsel)) {
                first = own.items[taken[i]];
                owner = i;
            }
        }
        taken[owner]++;
        list_push(task->ctx->arena, &final->chunks, first);
    }
    return OK;
}

static int compare_ends(const Chunk *before, const Chunk *after) {
    return vector_compare(before->keys[0], before->count - 1, after->keys[0], 0);
}

static bool chunks_rise(ChunkList chunks) {
    for (size_t i = 0; i < chunks.count; i++)
        if (chunks.items[i]->starts ||
            (i > 0 && compare_ends(chunks.items[i - 1], chunks.items[i]) > 0))
            return false;
    return true;
}

// A group that spans chunks is merged into the one that it starts in.
static Status list_stretches(Task *task, Final *final) {
    const Aggregation *aggregation = final->aggregation;
    const Chunk *home = NULL;
    Call *calls = NULL;
    FOR_EACH (at, final->chunks) {
        const Chunk *chunk = *at;
        size_t start = home && compare_ends(home, chunk) == 0;
        if (start > 0 && !calls)
            TRY(aggregation_calls(task, aggregation, task->ctx->arena, &calls));
        if (start > 0)
            TRY(merge_groups(aggregation, calls, home, &(uint32_t){(uint32_t)home->count - 1},
                             chunk, NULL, 1));
        home = start < chunk->count ? chunk : home;
        for (; start < chunk->count; start += MORSEL_GROUPS)
            list_push(task->ctx->arena, &final->stretches,
                      (Stretch){chunk, start, MIN(start + MORSEL_GROUPS, chunk->count)});
    }
    return OK;
}

static Status partition_chunk(Task *task, UNUSED void *argument, size_t index) {
    const Final *final = task->shared;
    if (!final->chunks.items[index]->starts)
        chunk_partition(task, &final->aggregation->layout, final->chunks.items[index]);
    return OK;
}

static Status final_start(Task *task, size_t *morsel_count) {
    Final *final = task->shared;
    TRY(final->aggregation->layout.key_types.count == 0 ? merge_ungrouped(task, final)
                                                        : gather_chunks(task, final));
    final->merges = final->chunks.count > 1 && !chunks_rise(final->chunks);
    if (!final->merges) {
        TRY(list_stretches(task, final));
        *morsel_count = final->stretches.count;
        return OK;
    }
    size_t group_count = 0;
    FOR_EACH (chunk, final->chunks)
        group_count += (*chunk)->count;
    *morsel_count = 1;
    while (*morsel_count < PARTITION_COUNT && *morsel_count * MORSEL_GROUPS < group_count)
        *morsel_count *= 2;
    final->partition_step = PARTITION_COUNT / *morsel_count;
    return job_parallel(task, final->chunks.count, partition_chunk, NULL);
}

// ---- Emitting

static Status final_open(Task *task) {
    const Aggregation *aggregation = ((const Final *)task->shared)->aggregation;
    Emitter *emitter = task->local =
        NEW(task->ctx->arena, Emitter, .table = group_table_new(task->ctx, &aggregation->layout),
            .heap = arena_create(task->ctx->pool));
    // The keys of a partition are scattered over their whole range.
    emitter->table.codes.is_hopeless = true;
    return aggregation_calls(task, aggregation, emitter->heap, &emitter->calls);
}

static void final_close(Task *task) {
    Emitter *emitter = task->local;
    GroupTable_cleanup(&emitter->table);
    arena_release(emitter->heap);
}

static Status merge_stretch(Task *task, const Chunk *chunk, size_t start, size_t end) {
    const Aggregation *aggregation = ((const Final *)task->shared)->aggregation;
    Emitter *emitter = task->local;
    Batch keys = {chunk->count, aggregation->layout.key_types.count, chunk->keys};
    for (; start < end; start += BATCH_ROWS) {
        arena_reset(task->scratch);
        Batch slice = batch_slice(task->scratch, &keys, start, MIN(end - start, BATCH_ROWS));
        const uint32_t *groups;
        TRY(group_table_find(&emitter->table, task->scratch, slice.columns, slice.count, &groups));
        emitter->groups = chunk_of_table(&emitter->table);
        TRY(merge_groups(aggregation, emitter->calls, &emitter->groups, groups, chunk,
                         selection_range(task->scratch, start, slice.count), slice.count));
    }
    return check_limits(task->ctx);
}

static Status final_begin(Task *task, size_t morsel) {
    const Final *final = task->shared;
    Emitter *emitter = task->local;
    arena_reset(emitter->heap);
    if (!final->merges) {
        Stretch stretch = final->stretches.items[morsel];
        emitter->groups = *stretch.chunk;
        emitter->next = stretch.start;
        emitter->end = stretch.end;
        return OK;
    }
    group_table_clear(&emitter->table);
    FOR_EACH (chunk, final->chunks)
        TRY(merge_stretch(task, *chunk, (*chunk)->starts[morsel * final->partition_step],
                          (*chunk)->starts[(morsel + 1) * final->partition_step]));
    emitter->next = 0;
    emitter->end = emitter->table.count;
    return OK;
}

static Status final_next(Task *task, Batch *out) {
    const Aggregation *aggregation = ((const Final *)task->shared)->aggregation;
    Emitter *emitter = task->local;
    size_t count = MIN(emitter->end - emitter->next, job_batch_rows(task->job));
    size_t width = aggregation->layout.key_types.count;
    if (count == 0)
        return OK;
    *out = batch_new(task->scratch, width + aggregation->aggregates.count, count, NULL);
    for (size_t i = 0; i < width; i++)
        out->columns[i] =
            vector_slice(task->scratch, emitter->groups.keys[i], emitter->next, count);
    const uint32_t *groups = selection_range(task->scratch, emitter->next, count);
    for (size_t i = 0; i < aggregation->aggregates.count; i++)
        if (aggregate_finish(&emitter->calls[i], count,
                             states_of(aggregation, &emitter->groups, i, groups),
                             &out->columns[width + i]) != OK)
            return error_locate(task->ctx, aggregation->aggregates.items[i]->origin);
    emitter->next += count;
    return OK;
}

Status emit_from_memory(Job *job, Aggregation *aggregation, Metrics *metrics, Stage *into) {
    static const SourceOps ops = {final_start, final_open, final_begin, final_next, final_close};
    Final final = {aggregation};
    return job_run_pipeline(job, (Source){&ops, &final}, metrics, into);
}
