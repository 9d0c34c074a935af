#include "exec/window/layout.h"

#include "exec/keys.h"

typedef struct {
    const WindowLayout *layout;
    const Vector **keys;
    size_t first_key, end_key;
    uint8_t *continues; // for each position: whether it has the keys of the one before
    size_t *places;     // for each stretch: how many runs start in it, and then before it
    uint32_t *starts;
} Comparison;

static Status compare_neighbours(UNUSED Task *task, void *argument, size_t start, size_t end) {
    const Comparison *comparison = argument;
    const uint32_t *rows = comparison->layout->rows;
    uint8_t *continues = comparison->continues;
    if (comparison->first_key == 0)
        memset(continues + start, 1, end - start);
    if (start == 0)
        continues[0] = 0;
    for (size_t i = comparison->first_key, first = MAX(start, 1); i < comparison->end_key; i++)
        key_match(comparison->keys[i], rows + first - 1, comparison->keys[i], rows + first,
                  end - first, continues + first);
    size_t run_count = 0;
    for (size_t i = start; i < end; i++)
        run_count += !continues[i];
    comparison->places[start / STRETCH_ROWS] = run_count;
    return OK;
}

static Status list_starts(UNUSED Task *task, void *argument, size_t start, size_t end) {
    const Comparison *comparison = argument;
    size_t place = comparison->places[start / STRETCH_ROWS];
    while (end > start && comparison->continues[end - 1]) // or it would write past its share
        end--;
    for (size_t i = start; i < end; place += !comparison->continues[i++])
        comparison->starts[place] = (uint32_t)i;
    return OK;
}

static Status find_runs(Task *task, Comparison *comparison, size_t key_count, Runs *runs) {
    const Table *table = &comparison->layout->table;
    comparison->first_key = comparison->end_key;
    comparison->end_key += key_count;
    for (size_t i = comparison->first_key; i < comparison->end_key; i++)
        comparison->keys[i] = key_normalize(table->arena, comparison->keys[i]);
    comparison->places = RAW_ARRAY(table->arena, size_t, stretch_count(table->count));
    TRY(job_parallel_rows(task, table->count, compare_neighbours, comparison));
    for (size_t i = 0; i < stretch_count(table->count); i++) {
        size_t run_count = comparison->places[i];
        comparison->places[i] = runs->count;
        runs->count += run_count;
    }
    TRY(buffer_reserve(task->ctx, &runs->memory, (runs->count + 1) * sizeof(uint32_t), 0));
    runs->starts = comparison->starts = runs->memory.data;
    comparison->starts[runs->count] = (uint32_t)table->count;
    return job_parallel_rows(task, table->count, list_starts, comparison);
}

Status window_layout_build(Task *task, WindowLayout *layout, bool needs_peers) {
    size_t width = layout->info.partition_count + layout->info.order_count,
           count = layout->table.count;
    const Vector **keys = NEW_ARRAY(task->ctx->arena, const Vector *, width);
    for (size_t i = 0; i < width; i++)
        keys[i] = window_layout_column(layout, i);
    TRY(sort_rows(task, keys, layout->keys.orders, layout->is_sorted ? 0 : width, count,
                  &layout->order));
    layout->rows = layout->order.data;
    AUTO(Buffer) continues = {0};
    TRY(buffer_reserve(task->ctx, &continues, count, 0));
    Comparison comparison = {layout, keys, .continues = continues.data};
    TRY(find_runs(task, &comparison, layout->info.partition_count, &layout->partitions));
    return needs_peers ? find_runs(task, &comparison, layout->info.order_count, &layout->peers)
                       : OK;
}

void WindowLayout_cleanup(WindowLayout *layout) {
    Table_cleanup(&layout->table);
    buffer_free(&layout->order);
    buffer_free(&layout->partitions.memory);
    buffer_free(&layout->peers.memory);
}

static const Extent *runs_extents(const Runs *runs, Arena *arena, size_t first, size_t count) {
    Extent *extents = RAW_ARRAY(arena, Extent, count);
    const uint32_t *run = runs->starts + runs_find(runs, first);
    for (size_t i = 0; i < count; i++) {
        run += first + i == run[1];
        extents[i] = (Extent){run[0], run[1]};
    }
    return extents;
}

WindowRows window_layout_rows(const WindowLayout *layout, Arena *arena, size_t first,
                              size_t count) {
    WindowRows rows = {(uint32_t)first, runs_extents(&layout->partitions, arena, first, count),
                       .rows = layout->rows};
    if (!layout->peers.starts)
        return rows;
    rows.peers = runs_extents(&layout->peers, arena, first, count);
    uint32_t *numbers = RAW_ARRAY(arena, uint32_t, count);
    numbers[0] = (uint32_t)(runs_find(&layout->peers, first) -
                            runs_find(&layout->peers, rows.partitions[0].start));
    for (size_t i = 1; i < count; i++)
        numbers[i] = rows.partitions[i].start == first + i
                         ? 0
                         : numbers[i - 1] + (rows.peers[i].start == first + i);
    rows.peer_numbers = numbers;
    return rows;
}

typedef struct {
    const Vector *key, *bound;
    RowComparator *compare;
    SortOrder order;
    bool is_end;
} RangeSearch;

// Whether the row `candidate` lies before the edge of the frame of the row `own`.
static bool is_before_edge(const RangeSearch *search, size_t candidate, size_t own) {
    bool has_key = vector_is_valid(search->key, candidate),
         has_bound = vector_is_valid(search->bound, own);
    int order = has_key && has_bound ? search->compare(search->key, candidate, search->bound, own) *
                                           (search->order.descending ? -1 : 1)
                                     : (has_key - has_bound) * (search->order.nulls_last ? -1 : 1);
    return order < search->is_end;
}

// Gallops on from the edge of the row before, so that the whole partition costs a linear time.
static void find_range_edges(const RangeSearch *search, const WindowRows *rows, size_t count,
                             uint32_t *edges) {
    for (size_t i = 0, edge = 0; i < count; i++) {
        Extent partition = rows->partitions[i];
        size_t own = rows->rows[rows->first + i];
        edge = MAX(edge, partition.start);
        for (size_t step = 1; step > 0;) {
            bool fits = edge + step <= partition.end &&
                        is_before_edge(search, rows->rows[edge + step - 1], own);
            edge += fits ? step : 0;
            step = fits ? 2 * step : step / 4 + (step == 2);
        }
        edges[i] = (uint32_t)edge;
    }
}

static const uint32_t *find_edges(const WindowLayout *layout, Arena *arena, WindowFrame frame,
                                  bool is_end, const WindowRows *rows, size_t count) {
    FrameBound bound = is_end ? frame.end : frame.start;
    uint32_t *edges = RAW_ARRAY(arena, uint32_t, count);
    if (bound.kind == BOUND_UNBOUNDED || (frame.is_range && bound.kind == BOUND_CURRENT_ROW)) {
        const Extent *extents = bound.kind == BOUND_UNBOUNDED ? rows->partitions : rows->peers;
        for (size_t i = 0; i < count; i++)
            edges[i] = is_end ? extents[i].end : extents[i].start;
    } else if (frame.is_range) {
        size_t at = layout->info.partition_count;
        const Vector *key = window_layout_column(layout, at);
        RangeSearch search = {key, window_layout_column(layout, at + 1 + bound.range_key),
                              comparator_for(key->type), layout->keys.orders[at], is_end};
        find_range_edges(&search, rows, count, edges);
    } else {
        int64_t edge = (int64_t)rows->first + bound.rows + is_end;
        for (size_t i = 0; i < count; i++, edge++)
            edges[i] = (uint32_t)MIN(MAX(edge, rows->partitions[i].start), rows->partitions[i].end);
    }
    return edges;
}

const Extent *window_layout_frames(const WindowLayout *layout, Arena *arena, WindowFrame frame,
                                   const WindowRows *rows, size_t count) {
    const uint32_t *starts = find_edges(layout, arena, frame, false, rows, count);
    const uint32_t *ends = find_edges(layout, arena, frame, true, rows, count);
    Extent *frames = RAW_ARRAY(arena, Extent, count);
    for (size_t i = 0; i < count; i++)
        frames[i] = (Extent){starts[i], MAX(starts[i], ends[i])};
    return frames;
}
