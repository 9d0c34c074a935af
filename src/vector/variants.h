// Single rows of a flat VARIANT vector.
#pragma once

#include "types/variant/variant.h"
#include "vector/vector.h"

INLINE Variant vector_variant(const Vector *vector, size_t row) {
    return (Variant){vector_string(vector->children[0], row),
                     vector_string(vector->children[1], row)};
}

// No copy: the vector borrows the bytes.
INLINE void vector_set_variant(Vector *vector, size_t row, Variant variant) {
    ((View *)vector->children[0]->data)[row] = view_of(variant.value);
    ((View *)vector->children[1]->data)[row] = view_of(variant.metadata);
}

// Likewise.
static inline void vector_append_variant(Arena *arena, Vector *vector, Variant variant) {
    vector_grow(arena, vector->children[0], 1);
    vector_grow(arena, vector->children[1], 1);
    vector_set_variant(vector, vector_grow(arena, vector, 1), variant);
}
