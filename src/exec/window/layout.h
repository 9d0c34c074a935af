// The sorted input of a window operator: where its partitions, peers and frames are.
#pragma once

#include "exec/sort/sort.h"
#include "functions/window.h"

// Where each run of rows starts, and then the number of rows.
typedef struct {
    Buffer memory;
    const uint32_t *starts;
    size_t count;
} Runs;

typedef struct {
    WindowInfo info;
    SortKeys keys; // partition, order and range keys, and then each call's arguments
    Table table;
    bool is_sorted; // the table, already
    Buffer order;
    const uint32_t *rows;   // the table's row at each position
    Runs partitions, peers; // there are peers only if they are needed
} WindowLayout;

// Sorts the table, and finds its runs.
Status window_layout_build(Task *task, WindowLayout *layout, bool needs_peers);
void WindowLayout_cleanup(WindowLayout *layout);

// Everything but the frames, for `count` rows from `first`.
WindowRows window_layout_rows(const WindowLayout *layout, Arena *arena, size_t first, size_t count);
// Both ends of a frame only ever move forward. An empty frame has `end` equal to `start`.
const Extent *window_layout_frames(const WindowLayout *layout, Arena *arena, WindowFrame frame,
                                   const WindowRows *rows, size_t count);

static inline const Vector *window_layout_column(const WindowLayout *layout, size_t key) {
    return layout->table.columns[layout->keys.positions[key]];
}

// The run that holds a position.
static inline size_t runs_find(const Runs *runs, size_t position) {
    return positions_before(runs->starts, runs->count, position + 1) - 1;
}
