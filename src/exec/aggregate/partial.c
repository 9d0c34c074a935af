// The first half of an aggregation: each worker's own table.
#include "eval/evaluator.h"
#include "exec/aggregate/aggregation.h"
#include "exec/keys.h"

enum {
    FEW_GROUPS = 8,
    FIRST_REVIEW_GROUPS = 1 << 17,
    MOST_GROUPS = 1 << 22, // a table that would pass this is slower than partitioning
};

Aggregation aggregation_new(Job *job, TypeList key_types, ExprList aggregates, Metrics *metrics) {
    Arena *arena = job_context(job)->arena;
    Aggregation aggregation = {{key_types},
                               aggregates,
                               NEW_ARRAY(arena, size_t, aggregates.count),
                               job_workers(job),
                               NEW_ARRAY(arena, Partial, job_workers(job)),
                               .metrics = metrics};
    if (metrics && key_types.count > 0)
        aggregation.overflow = store_new_spilling(job, metrics);
    size_t block_size = 0;
    bool has_wide_state = false;
    for (size_t i = 0; i < aggregates.count; i++) {
        size_t size = aggregates.items[i]->call.function->aggregate->state_size;
        aggregation.offsets[i] = aggregate_place_state(size, &block_size);
        has_wide_state |= size % 16 == 0;
    }
    aggregation.layout.state_size = aggregate_block_stride(block_size, has_wide_state);
    return aggregation;
}

void Partial_cleanup(Partial *partial) {
    GroupTable_cleanup(&partial->table);
    FOR_EACH (chunk, partial->chunks)
        arena_release((*chunk)->arena);
    arena_release(partial->heap);
    *partial = (Partial){0};
}

void Aggregation_cleanup(Aggregation *aggregation) {
    for (size_t i = 0; i < aggregation->worker_count; i++)
        Partial_cleanup(&aggregation->partials[i]);
    Store_cleanup(&aggregation->overflow);
    *aggregation = (Aggregation){0};
}

Status aggregation_calls(Task *task, const Aggregation *aggregation, Arena *heap, Call **out) {
    *out = NEW_ARRAY(task->ctx->arena, Call, aggregation->aggregates.count);
    for (size_t i = 0; i < aggregation->aggregates.count; i++) {
        TRY(call_init(task->ctx, task->scratch, aggregation->aggregates.items[i], &(*out)[i]));
        (*out)[i].heap = heap;
    }
    return OK;
}

// Replaces the chunk's groups with copies, in a new arena, in the given order or else as they are.
static void chunk_copy(Ctx *ctx, const GroupLayout *layout, Chunk *chunk, const uint32_t *order) {
    Chunk from = *chunk;
    Arena *arena = chunk->arena = arena_create(ctx->pool);
    size_t size = layout->state_size;
    chunk->keys = RAW_ARRAY(arena, const Vector *, layout->key_types.count);
    for (size_t i = 0; i < layout->key_types.count; i++) {
        Vector *key = vector_new(arena, from.keys[i]->type, 0);
        if (order)
            vector_append_rows(arena, key, from.keys[i], order, from.count);
        else
            vector_append_range(arena, key, from.keys[i], 0, from.count);
        chunk->keys[i] = key;
    }
    chunk->states = arena_allocate(arena, from.count * size);
    if (!order)
        copy_bytes(chunk->states, from.states, from.count * size);
    for (size_t i = 0; order && i < from.count; i++)
        for (size_t at = 0; at < size; at += sizeof(uint64_t))
            memcpy(chunk->states + i * size + at, from.states + order[i] * size + at,
                   sizeof(uint64_t));
    arena_release(from.arena);
}

// Tables index by the high bits of a hash, so partitions go by the low ones.
static void sort_into_partitions(Task *task, const GroupLayout *layout, Chunk *chunk,
                                 const uint32_t *hashes) {
    uint32_t starts[PARTITION_COUNT + 2] = {0};
    for (size_t i = 0; i < chunk->count; i++)
        starts[hashes[i] % PARTITION_COUNT + 2]++;
    for (size_t i = 2; i < COUNT_OF(starts); i++)
        starts[i] += starts[i - 1];
    uint32_t *order = selection_buffer(task->scratch, chunk->count);
    for (uint32_t i = 0; i < chunk->count; i++)
        order[starts[hashes[i] % PARTITION_COUNT + 1]++] = i;
    chunk_copy(task->ctx, layout, chunk, order);
    chunk->starts = arena_copy(chunk->arena, starts, sizeof starts);
}

void chunk_partition(Task *task, const GroupLayout *layout, Chunk *chunk) {
    uint64_t *hashes = RAW_ARRAY(task->scratch, uint64_t, chunk->count);
    uint32_t *high_halves = RAW_ARRAY(task->scratch, uint32_t, chunk->count);
    keys_hash(chunk->keys, 1, 0, chunk->count, hashes);
    for (size_t i = 0; i < chunk->count; i++)
        high_halves[i] = (uint32_t)(hashes[i] >> 32);
    sort_into_partitions(task, layout, chunk, high_halves);
}

Status partial_set_aside(Task *task, const Aggregation *aggregation, Partial *partial) {
    GroupTable *table = &partial->table;
    if (table->count == 0)
        return OK;
    Chunk *chunk = NEW(task->ctx->arena, Chunk, .morsel = partial->morsel, .count = table->count,
                       .keys = (const Vector **)table->values, .states = table->states.data);
    if (table->is_rising) {
        chunk_copy(task->ctx, &aggregation->layout, chunk, NULL);
    } else {
        TRY(group_table_hash_all(table, task->scratch));
        sort_into_partitions(task, &aggregation->layout, chunk, table->hashes.data);
    }
    list_push(task->ctx->arena, &partial->chunks, chunk);
    partial->chunks_size += arena_size(chunk->arena);
    group_table_clear(table);
    partial->rows_seen = 0;
    partial->next_review = FIRST_REVIEW_GROUPS;
    return OK;
}

// If n groups have been drawn from D in all, about n / 2D of the rows so far were repeats.
static bool is_worth_growing(const Partial *partial) {
    const GroupTable *table = &partial->table;
    double groups = (double)table->count, repeats = (double)partial->rows_seen / groups - 1;
    return table->codes.is_ready ||
           (!table->is_rising && groups < MOST_GROUPS && repeats > groups / (2.0 * MOST_GROUPS));
}

static Status partial_of(Task *task, Aggregation *aggregation, Partial **out) {
    Partial *partial = *out = &aggregation->partials[task->worker];
    if (partial->table.layout)
        return OK;
    *partial = (Partial){.table = group_table_new(task->ctx, &aggregation->layout),
                         .heap = arena_create(task->ctx->pool),
                         .next_review = FIRST_REVIEW_GROUPS};
    return aggregation_calls(task, aggregation, partial->heap, &partial->calls);
}

// Lists the rows group by group. With so few, one vectorized pass for each is the quickest way.
static void list_runs(Arena *scratch, size_t group_count, size_t count, States *states) {
    uint32_t *rows = selection_buffer(scratch, count),
             *ends = selection_buffer(scratch, group_count);
    uint8_t *restrict flags = RAW_ARRAY(scratch, uint8_t, count);
    uint8_t *restrict groups = RAW_ARRAY(scratch, uint8_t, count);
    for (size_t i = 0; i < count; i++)
        groups[i] = (uint8_t)states->groups[i];
    size_t listed = 0;
    for (uint8_t group = 0; listed < count; group++) {
        for (size_t i = 0; i < count; i++)
            flags[i] = groups[i] == group;
        Selection run = selection_of_flags(scratch, (Selection){NULL, count}, flags);
        if (!run.rows) {
            *states = (States){state_at(*states, 0), states->stride};
            return;
        }
        copy_bytes(rows + listed, run.rows, run.count * sizeof *rows);
        listed += run.count;
        if (run.count > 0)
            ends[states->run_count++] = (uint32_t)listed;
    }
    states->rows = rows;
    states->run_ends = ends;
}

Status aggregation_find(Task *task, Aggregation *aggregation, const Vector *const *keys,
                        size_t count, States *states) {
    Partial *partial;
    TRY(partial_relieve(task, aggregation, &aggregation->partials[task->worker]));
    TRY(partial_of(task, aggregation, &partial));
    GroupTable *table = &partial->table;
    size_t size = aggregation->layout.state_size;
    if (aggregation->layout.key_types.count == 0) {
        if (table->count == 0) {
            TRY(buffer_reserve(task->ctx, &table->states, size, 0));
            memset(table->states.data, 0, size);
            table->count = 1;
        }
        *states = (States){table->states.data, size};
        return OK;
    }
    if (table->count >= partial->next_review) {
        partial->next_review *= 2;
        if (!is_worth_growing(partial))
            TRY(partial_set_aside(task, aggregation, partial));
    }
    const uint32_t *groups;
    TRY(group_table_find(table, task->scratch, keys, count, &groups));
    partial->rows_seen += count;
    *states = (States){table->states.data, size, groups};
    if (table->count <= FEW_GROUPS && aggregation->aggregates.count > 0)
        list_runs(task->scratch, table->count, count, states);
    return OK;
}

Status aggregation_update(Task *task, Aggregation *aggregation, size_t aggregate,
                          const Vector *const *arguments, size_t count, States states) {
    states.base += aggregation->offsets[aggregate];
    Call *call = &aggregation->partials[task->worker].calls[aggregate];
    if (aggregate_update(call, arguments, count, states) != OK)
        return error_locate(task->ctx, aggregation->aggregates.items[aggregate]->origin);
    return OK;
}

// A worker's next morsel need not follow this one, so a rising run ends here.
Status aggregation_end_morsel(Task *task, Aggregation *aggregation, uint64_t morsel) {
    Partial *partial = &aggregation->partials[task->worker];
    partial->morsel = morsel;
    return partial->table.is_rising ? partial_set_aside(task, aggregation, partial) : OK;
}
