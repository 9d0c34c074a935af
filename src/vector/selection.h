// Selections: the rows of a batch that are still of interest.
#pragma once

#include "vector/vector.h"

typedef struct {
    const uint32_t *rows; // NULL stands for 0, 1, ... count - 1
    size_t count;
} Selection;

INLINE uint32_t selection_row(Selection selection, size_t index) {
    return selection.rows ? selection.rows[index] : (uint32_t)index;
}

// Room for the rows of a selection, and for the few that SIMD code writes past its end.
static inline uint32_t *selection_buffer(Arena *arena, size_t count) {
    return RAW_ARRAY(arena, uint32_t, count + 8);
}

// start, start + 1, ...
uint32_t *selection_range(Arena *arena, size_t start, size_t count);
// Keeps the i-th row of `from` where flags[i] is 1; each flag is 0 or 1.
Selection selection_of_flags(Arena *arena, Selection from, const uint8_t *flags);
// One byte for each row of a boolean vector in any encoding: 1 where it is TRUE, else 0.
const uint8_t *vector_true_flags(Arena *arena, const Vector *condition);
// Keeps the i-th row of `from` where row i of `condition` is TRUE.
Selection selection_of_true(Arena *arena, Selection from, const Vector *condition);

static inline const Vector *vector_select(Arena *arena, const Vector *vector, Selection selection) {
    return selection.rows ? vector_take(arena, vector, selection.rows, selection.count) : vector;
}
