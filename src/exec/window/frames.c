#include "exec/window/frames.h"

enum { SHORT_FRAME_ROWS = 48 };

// Additions to states, of rows or of other states, that are made a batch at a time and in order.
typedef struct {
    FrameAggregator *aggregator;
    char *into;
    char *from; // NULL when `sources` are rows
    uint32_t *targets, *sources;
    size_t count;
} Additions;

FrameAggregator frame_aggregator_new(Call *call, const Vector *const *arguments,
                                     const uint32_t *rows, WindowFrame frame) {
    size_t stride = call->function->aggregate->state_size;
    return (FrameAggregator){call,
                             arguments,
                             rows,
                             frame.start.kind == BOUND_UNBOUNDED,
                             round_up(stride, 8),
                             .last_state = arena_allocate(call->ctx->arena, round_up(stride, 8)),
                             .batch_heap = arena_create(call->ctx->pool)};
}

void FrameAggregator_cleanup(FrameAggregator *aggregator) { arena_release(aggregator->batch_heap); }

void frame_aggregator_begin(FrameAggregator *aggregator, Extent morsel) {
    aggregator->morsel = morsel;
    aggregator->last = (Extent){UINT32_MAX, UINT32_MAX};
    aggregator->last_result = NULL;
    aggregator->tree = NULL;
}

static Additions additions_new(FrameAggregator *aggregator, char *into, char *from) {
    Arena *scratch = aggregator->call->scratch;
    return (Additions){aggregator, into, from, selection_buffer(scratch, BATCH_ROWS),
                       selection_buffer(scratch, BATCH_ROWS)};
}

static Status additions_flush(Additions *additions) {
    const FrameAggregator *aggregator = additions->aggregator;
    Call *call = aggregator->call;
    States into = {additions->into, aggregator->stride, additions->targets};
    size_t count = additions->count;
    ArenaMark mark = arena_mark(call->scratch);
    additions->count = 0;
    if (count > 0 && additions->from) {
        TRY(aggregate_merge(call, count, into,
                            (States){additions->from, aggregator->stride, additions->sources}));
    } else if (count > 0) {
        Batch all = {.width = call->argument_count,
                     .columns = (const Vector **)aggregator->arguments};
        TRY(aggregate_update(
            call, batch_take(call->scratch, &all, additions->sources, count).columns, count, into));
    }
    arena_rewind(call->scratch, mark);
    return check_limits(call->ctx);
}

INLINE Status add(Additions *additions, size_t target, size_t source) {
    additions->targets[additions->count] = (uint32_t)target;
    additions->sources[additions->count] = (uint32_t)source;
    return ++additions->count == BATCH_ROWS ? additions_flush(additions) : OK;
}

static Status add_rows(Additions *additions, size_t target, size_t start, size_t end) {
    for (size_t position = start; position < end; position++)
        TRY(add(additions, target, additions->aggregator->rows[position]));
    return OK;
}

static Status finish_frames(const FrameAggregator *aggregator, char *states, size_t count,
                            const Vector **out) {
    Call *call = aggregator->call;
    return aggregate_finish(
        call, count, (States){states, aggregator->stride, selection_range(call->scratch, 0, count)},
        out);
}

// ---- Growing frames

// State i is frame i's. The new rows of one that continues another wait in state `count` + i.
static Status aggregate_growing(FrameAggregator *aggregator, const Extent *frames, size_t count,
                                const Vector **out) {
    size_t stride = aggregator->stride;
    char *states = arena_zeroed(aggregator->call->scratch, 2 * count * stride);
    if (frames[0].start == aggregator->last.start)
        memcpy(states, aggregator->last_state, stride);
    Additions rows = additions_new(aggregator, states, NULL),
              merges = additions_new(aggregator, states, states);
    for (size_t i = 0; i < count; i++) {
        Extent before = i > 0 ? frames[i - 1] : aggregator->last;
        bool continues = frames[i].start == before.start;
        TRY(add_rows(&rows, continues && i > 0 ? count + i : i,
                     continues ? before.end : frames[i].start, frames[i].end));
    }
    TRY(additions_flush(&rows));
    for (size_t i = 1; i < count; i++)
        if (frames[i].start == frames[i - 1].start) {
            TRY(add(&merges, i, i - 1));
            TRY(add(&merges, i, count + i));
        }
    TRY(additions_flush(&merges));
    aggregator->last = frames[count - 1];
    memcpy(aggregator->last_state, states + (count - 1) * stride, stride);
    return finish_frames(aggregator, states, count, out);
}

// A copy of a large state for each row would take too much memory, so those grow in place.
static Status aggregate_growing_in_place(FrameAggregator *aggregator, const Extent *frames,
                                         size_t count, const Vector **out) {
    Call *call = aggregator->call;
    VectorList parts = {0};
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && frames[end].start != frames[end - 1].start;)
            end++;
        const Vector *part;
        TRY(aggregate_growing(aggregator, frames + start, end - start, &part));
        list_push(call->scratch, &parts, vector_copy(call->scratch, part));
    }
    *out = vector_concatenate(call->scratch, call->type, parts);
    return OK;
}

// ---- Sliding frames

static Status plant_leaves(FrameAggregator *aggregator, size_t leaves) {
    Call *call = aggregator->call;
    size_t size = 2 * leaves * aggregator->stride;
    char *tree = aggregator->tree = arena_reserve(call->ctx, call->heap, size);
    if (!tree)
        return FAILED;
    memset(tree, 0, size);
    aggregator->first_node = leaves;
    Additions rows = additions_new(aggregator, tree, NULL);
    for (size_t i = 0; i < leaves; i++)
        TRY(add(&rows, leaves + i, aggregator->rows[aggregator->morsel.start + i]));
    return additions_flush(&rows);
}

// Nodes that are wider than any frame are left out, since a state may hold a copy of all its rows.
static Status grow_tree(FrameAggregator *aggregator, size_t longest_frame) {
    size_t leaves = aggregator->morsel.end - aggregator->morsel.start;
    if (!aggregator->tree)
        TRY(plant_leaves(aggregator, leaves));
    Additions merges = additions_new(aggregator, aggregator->tree, aggregator->tree);
    while (aggregator->first_node > leaves / longest_frame) {
        size_t node = --aggregator->first_node;
        TRY(add(&merges, node, 2 * node));
        TRY(add(&merges, node, 2 * node + 1));
    }
    return additions_flush(&merges);
}

// From left to right, since some aggregates depend on the order.
static Status add_nodes(Additions *merges, size_t target, Extent frame) {
    Extent morsel = merges->aggregator->morsel;
    size_t shift = (size_t)morsel.end - 2 * (size_t)morsel.start, later[64], later_count = 0;
    for (size_t left = frame.start + shift, right = frame.end + shift; left < right;
         left /= 2, right /= 2) {
        if (left % 2 == 1)
            TRY(add(merges, target, left++));
        if (right % 2 == 1)
            later[later_count++] = --right;
    }
    while (later_count > 0)
        TRY(add(merges, target, later[--later_count]));
    return OK;
}

static Status aggregate_each_frame(FrameAggregator *aggregator, const Extent *frames, size_t count,
                                   const Vector **out) {
    char *states = arena_zeroed(aggregator->call->scratch, count * aggregator->stride);
    Additions rows = additions_new(aggregator, states, NULL),
              merges = additions_new(aggregator, states, aggregator->tree);
    for (size_t i = 0; i < count; i++)
        TRY(frames[i].end - frames[i].start > SHORT_FRAME_ROWS
                ? add_nodes(&merges, i, frames[i])
                : add_rows(&rows, i, frames[i].start, frames[i].end));
    TRY(additions_flush(&rows));
    TRY(additions_flush(&merges));
    aggregator->last = frames[count - 1];
    return finish_frames(aggregator, states, count, out);
}

// The tree lasts for the morsel, but the frames' states only until the next batch.
static Status aggregate_sliding(FrameAggregator *aggregator, const Extent *frames, size_t count,
                                const Vector **out) {
    Call *call = aggregator->call;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = MAX(longest, frames[i].end - frames[i].start);
    if (longest > SHORT_FRAME_ROWS)
        TRY(grow_tree(aggregator, longest));
    Arena *lasting = call->heap;
    arena_reset(call->heap = aggregator->batch_heap);
    Status status = aggregate_each_frame(aggregator, frames, count, out);
    call->heap = lasting;
    return status;
}

static bool same_extent(Extent a, Extent b) { return a.start == b.start && a.end == b.end; }

Status frame_aggregator_run(FrameAggregator *aggregator, const Extent *frames, size_t count,
                            const Vector **out) {
    Call *call = aggregator->call;
    if (aggregator->last_result && same_extent(frames[count - 1], aggregator->last)) {
        *out = vector_repeat(call->scratch, aggregator->last_result, 0, count);
        return OK;
    }
    Extent *distinct = RAW_ARRAY(call->scratch, Extent, count);
    uint32_t *codes = selection_buffer(call->scratch, count), last = 0;
    for (size_t i = 0; i < count; i++) {
        last += i > 0 && !same_extent(frames[i], frames[i - 1]);
        distinct[last] = frames[i];
        codes[i] = last;
    }
    const Vector *results;
    if (!aggregator->grows)
        TRY(aggregate_sliding(aggregator, distinct, last + 1, &results));
    else if (call->function->aggregate->is_large)
        TRY(aggregate_growing_in_place(aggregator, distinct, last + 1, &results));
    else
        TRY(aggregate_growing(aggregator, distinct, last + 1, &results));
    results = vector_flatten(call->scratch, results);
    aggregator->last_result = last == 0 ? vector_copy(call->heap, results) : NULL;
    *out = last + 1 == count ? results : vector_dictionary(call->scratch, results, codes, count);
    return OK;
}
