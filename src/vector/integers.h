// Columns of integers of any width, as keys.
#pragma once

#include "vector/vector.h"

typedef struct {
    int64_t minimum, maximum; // minimum > maximum when there is no value
} IntegerRange;

#define EMPTY_RANGE ((IntegerRange){INT64_MAX, INT64_MIN})

// The values of a vector in an integer layout and any encoding, in 64 bits.
const int64_t *vector_widen_integers(Arena *arena, const Vector *vector);
// Widens `range` to take in the values of a flat vector, its NULLs aside.
IntegerRange vector_integer_range(const Vector *vector, IntegerRange range);

// maximum - minimum, which always fits.
static inline uint64_t range_span(IntegerRange range) {
    return (uint64_t)range.maximum - (uint64_t)range.minimum;
}

INLINE int64_t integer_at(const void *data, size_t index, Layout layout) {
    switch (layout) {
    case LAYOUT_INT8: return ((const int8_t *)data)[index];
    case LAYOUT_INT16: return ((const int16_t *)data)[index];
    case LAYOUT_INT32: return ((const int32_t *)data)[index];
    default: return ((const int64_t *)data)[index];
    }
}

// Calls an INLINE function with the layout as a constant last argument.
#define FOR_INTEGER_LAYOUT(layout, function, ...)                                                  \
    ((layout) == LAYOUT_INT64   ? function(__VA_ARGS__, LAYOUT_INT64)                              \
     : (layout) == LAYOUT_INT32 ? function(__VA_ARGS__, LAYOUT_INT32)                              \
     : (layout) == LAYOUT_INT16 ? function(__VA_ARGS__, LAYOUT_INT16)                              \
                                : function(__VA_ARGS__, LAYOUT_INT8))
