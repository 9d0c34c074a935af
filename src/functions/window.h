// Window functions. One is given a stretch of the sorted input, and where each row's partition,
// peers and frame begin and end. All of those are positions in the whole sorted input.
#pragma once

#include "functions/row.h"

// From `start` to just before `end`.
typedef struct {
    uint32_t start, end;
} Extent;

typedef struct {
    uint32_t first; // the position of the call's row 0
    const Extent *partitions, *frames;
    // Only for a function that `needs_peers`: the rows that tie with each, and how many such sets
    // come before its own in the partition.
    const Extent *peers;
    const uint32_t *peer_numbers;
    // call->arguments hold all of the input, unsorted. This is the row at each position.
    const uint32_t *rows;
    // Under IGNORE NULLS, the positions at which the first argument is not NULL; else NULL.
    const uint32_t *present;
    size_t present_count;
} WindowRows;

struct WindowOps {
    bool needs_peers;
    Status (*evaluate)(Call *call, const WindowRows *rows); // fills in call->result
};

// How many of the rising `positions` are less than `position`.
static inline size_t positions_before(const uint32_t *positions, size_t count, size_t position) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (positions[middle] < position)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
