// Moving fixed-width values and validity bits by row number: the loops under every reshaping.
#pragma once

#include "vector/vector.h"

// to[i] = from[rows[i]], for values of `width` bytes: 0, 1, 2, 4, 8 or 16.
void gather_values(void *to, const void *from, size_t width, const uint32_t *rows, size_t count);
// to[rows[i]] = from[i]
void scatter_values(void *to, const void *from, size_t width, const uint32_t *rows, size_t count);
// Fills whole words of `to`, and says whether any gathered bit is clear.
bool gather_bits(uint64_t *to, const uint64_t *from, const uint32_t *rows, size_t count);
void repeat_value(void *to, const void *value, size_t width, size_t count);
// Clears bit `to_start` + i of `to` wherever bit `from_start` + i of `from` is clear.
void clear_bits_as(uint64_t *to, size_t to_start, const uint64_t *from, size_t from_start,
                   size_t count);

// Whether both are dictionary vectors over the very same codes.
bool vectors_share_codes(const Vector *a, const Vector *b);
