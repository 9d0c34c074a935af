// Finding equal elements in lists, by Spark's equality: see vector/compare.h.
#pragma once

#include "functions/collections/lists.h"

// The first row within `span` of `elements` that equals row `row` of `wanted`, which is not NULL;
// else NO_ELEMENT. Choose it once, outside the loop.
typedef uint32_t ElementFinder(const Vector *elements, Span span, const Vector *wanted, size_t row);
ElementFinder *finder_for(const Type *type);

// For each element of packed lists (each key, of maps), the first one in the same list that equals
// it, which may be itself. It takes linear time. As in Spark's sets, NULL equals NULL, and -0.0
// differs from 0.0 unless it is nested.
const uint32_t *packed_first_equals(Arena *arena, const Vector *packed);
