// What the writers of columnar files find out about a column's values, none of which is NULL.
#pragma once

#include "vector/vector.h"

// Flat values with ENCODING_DICTIONARY, or as they are if that does not pay.
const Vector *try_dictionary(Arena *arena, const Vector *values, size_t most_bytes);

typedef struct {
    int64_t minimum, maximum;
} IntegerBounds;

typedef struct {
    const Vector *minimum, *maximum; // literals; NULL when there are no values
} Bounds;

// Whether the next function takes it, which is faster than going by a dictionary's codes.
static inline bool has_integer_bounds(const Type *type) {
    return type->layout == LAYOUT_INT32 || type->layout == LAYOUT_INT64;
}

IntegerBounds integer_bounds(const Vector *values, size_t start, size_t end);
Bounds bounds_find(Arena *arena, const Vector *values, size_t start, size_t end);
Bounds bounds_merge(Bounds a, Bounds b);
