// Hashing and matching the keys of joins and groups, a column at a time. NULL matches NULL.
#pragma once

#include "vector/vector.h"

// Whether key_normalize gives values of another type, from which the key cannot be read back.
bool key_needs_encoding(const Type *type);
// The type that key_normalize gives.
const Type *key_type(const Type *type);
// A flat vector whose values have the same bytes exactly when Spark calls them equal.
const Vector *key_normalize(Arena *arena, const Vector *vector);

// Hashes rows `start` to `start + count` of normalized keys.
void keys_hash(const Vector *const *keys, size_t width, size_t start, size_t count,
               uint64_t *hashes);
// Clears matches[i] where row a_rows[i] of `a` differs from row b_rows[i] of `b`.
void key_match(const Vector *a, const uint32_t *a_rows, const Vector *b, const uint32_t *b_rows,
               size_t count, uint8_t *matches);
