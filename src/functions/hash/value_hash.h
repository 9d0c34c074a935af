#pragma once

#include "vector/vector.h"

// What xxhash64 gives for each row of a flat vector.
const uint64_t *vector_xxhash64(Arena *scratch, const Vector *vector);
