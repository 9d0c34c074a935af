// Groups that do not fit in memory. They go to disk as rows: the keys, the block of states, and the
// saved form of each state that holds pointers. At the end those rows are divided by a hash of the
// keys, and each piece is merged and emitted alone.
#include "exec/aggregate/aggregation.h"
#include "exec/spill/buckets.h"
#include "exec/spill/budget.h"

static const AggregateOps *ops_of(const Aggregation *aggregation, size_t aggregate) {
    return aggregation->aggregates.items[aggregate]->call.function->aggregate;
}

// ---- Writing

static Status save_states(Call *call, States states, size_t count, const Vector **out) {
    Vector *saved = vector_new(call->scratch, &type_binary, count);
    for (size_t i = 0; i < count; i++) {
        Text bytes = {call->scratch};
        TRY(call->function->aggregate->save(call, states.base + i * states.stride, &bytes));
        if (bytes.length > VIEW_MAX_LENGTH)
            return raise_out_of_memory(call->ctx, bytes.length);
        ((View *)saved->data)[i] = view_of(text_str(&bytes));
    }
    *out = saved;
    return OK;
}

static Status spill_groups(Task *task, Aggregation *aggregation, Call *calls, const Chunk *chunk,
                           size_t start, size_t count) {
    size_t key_count = aggregation->layout.key_types.count, size = aggregation->layout.state_size;
    Batch rows =
        batch_new(task->scratch, key_count + 1 + aggregation->aggregates.count, count, NULL);
    for (rows.width = 0; rows.width < key_count; rows.width++)
        rows.columns[rows.width] =
            vector_slice(task->scratch, chunk->keys[rows.width], start, count);
    char *states = chunk->states + start * size;
    Vector *blocks = vector_new(task->scratch, &type_binary, count);
    for (size_t i = 0; i < count; i++)
        ((View *)blocks->data)[i] = view_of((Str){states + i * size, size});
    rows.columns[rows.width++] = blocks;
    for (size_t i = 0; i < aggregation->aggregates.count; i++)
        if (ops_of(aggregation, i)->save)
            TRY(save_states(&calls[i], (States){states + aggregation->offsets[i], size}, count,
                            &rows.columns[rows.width++]));
    return store_spill(task, &aggregation->overflow, &rows);
}

static Status spill_chunk(Task *task, Aggregation *aggregation, Call *calls, const Chunk *chunk) {
    ArenaMark mark = arena_mark(task->scratch);
    for (size_t start = 0; start < chunk->count; start += BATCH_ROWS) {
        TRY(spill_groups(task, aggregation, calls, chunk, start,
                         MIN(chunk->count - start, BATCH_ROWS)));
        TRY(check_limits(task->ctx));
        arena_rewind(task->scratch, mark);
    }
    return OK;
}

// What has to be copied whenever it outgrows its room.
static size_t growing_size(const Partial *partial) {
    const GroupTable *table = &partial->table;
    return arena_size(table->arena) + table->states.capacity + table->hashes.capacity +
           table->slots.capacity + arena_size(partial->heap);
}

static Status spill_partial(Task *task, Aggregation *aggregation, Partial *partial) {
    if (!partial->table.layout)
        return OK;
    Chunk last = chunk_of_table(&partial->table);
    Call *calls;
    TRY(aggregation_calls(task, aggregation, partial->heap, &calls));
    FOR_EACH (chunk, partial->chunks)
        TRY(spill_chunk(task, aggregation, calls, *chunk));
    TRY(spill_chunk(task, aggregation, calls, &last));
    aggregation->size_spilled += growing_size(partial) + partial->chunks_size;
    Partial_cleanup(partial);
    return OK;
}

Status partial_relieve(Task *task, Aggregation *aggregation, Partial *partial) {
    if (!aggregation->overflow.file || !partial->table.layout)
        return OK;
    size_t growing = growing_size(partial);
    bool is_short = aggregation->overflow.never_fits ||
                    budget_is_short(task, growing + partial->chunks_size, growing);
    return is_short ? spill_partial(task, aggregation, partial) : OK;
}

// ---- Merging

static Status load_states(Call *call, const Vector *saved, States states) {
    const AggregateOps *ops = call->function->aggregate;
    for (size_t i = 0; i < saved->count; i++)
        TRY(ops->load(call, vector_string(saved, i),
                      memset(state_at(states, i), 0, ops->state_size)));
    return OK;
}

static Status merge_rows(Task *task, const Batch *in) {
    Aggregation *aggregation = task->shared;
    size_t size = aggregation->layout.state_size;
    const Vector **next = in->columns + aggregation->layout.key_types.count, *blocks = *next++;
    char *states = arena_allocate(task->scratch, in->count * size);
    for (size_t i = 0; i < in->count; i++)
        copy_bytes(states + i * size, vector_string(blocks, i).data, size);
    const uint32_t *rows = selection_range(task->scratch, 0, in->count);
    States found;
    TRY(aggregation_find(task, aggregation, in->columns, in->count, &found));
    for (size_t i = 0; i < aggregation->aggregates.count; i++) {
        Call *call = &aggregation->partials[task->worker].calls[i];
        States from = {states + aggregation->offsets[i], size, rows};
        States into = {found.base + aggregation->offsets[i], size, found.groups};
        if (ops_of(aggregation, i)->save)
            TRY(load_states(call, *next++, from));
        if (aggregate_merge(call, in->count, into, from) != OK)
            return error_locate(task->ctx, aggregation->aggregates.items[i]->origin);
    }
    return OK;
}

static Status end_rows(Task *task, uint64_t morsel) {
    return aggregation_end_morsel(task, task->shared, morsel);
}

// A piece may overflow in turn, unless it could not be divided, and so has few groups.
static Status emit_piece(Job *job, const Aggregation *whole, Store *piece, bool may_spill,
                         Metrics *metrics, Stage *into) {
    static const SinkOps ops = {.consume = merge_rows, .end_morsel = end_rows};
    AUTO(Aggregation)
    merged = aggregation_new(job, whole->layout.key_types, whole->aggregates,
                             may_spill ? whole->metrics : NULL);
    merged.round = whole->round + 1;
    merged.overflow.never_fits = false;
    AUTO(Stage) stage = stage_of_sink(job, (Sink){&ops, &merged}, whole->metrics);
    FOR_EACH (aggregate, whole->aggregates)
        stage.in_order |= expr_has_flag(*aggregate, ORDER_SENSITIVE);
    TRY(store_run(job, piece, NULL, &stage));
    Store_cleanup(piece);
    return aggregation_emit(job, &merged, metrics, into);
}

Status aggregation_emit(Job *job, Aggregation *aggregation, Metrics *metrics, Stage *into) {
    Store *overflow = &aggregation->overflow;
    if (!overflow->never_fits && aggregation->size_spilled == 0)
        return emit_from_memory(job, aggregation, metrics, into);
    Task task = job_task(job, NULL);
    for (size_t i = 0; i < aggregation->worker_count; i++)
        TRY(spill_partial(&task, aggregation, &aggregation->partials[i]));
    store_seal(overflow);
    size_t width = aggregation->layout.key_types.count, row_count = overflow->row_count;
    size_t count = budget_piece_count(task.ctx->pool, aggregation->size_spilled * 3 / 2);
    HashCriterion keys = {positions_up_to(task.ctx->arena, width), width, aggregation->round};
    AUTO(Buckets) buckets = buckets_new(job, count, choose_by_hash, &keys, aggregation->metrics);
    TRY(buckets_fill(job, &buckets, overflow));
    for (Store *piece = buckets.stores; piece < buckets.stores + count; piece++)
        TRY(emit_piece(job, aggregation, piece, !bucket_is_indivisible(piece, row_count), metrics,
                       into));
    return OK;
}
