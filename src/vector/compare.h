// Spark's order and equality for values of any type. NaN equals itself and is the greatest number,
// -0.0 equals 0.0, strings follow their collation, and a nested NULL comes first.
#pragma once

#include "vector/vector.h"

#include <math.h>

typedef struct {
    bool descending;
    bool nulls_last;
} SortOrder;

INLINE int double_compare(double a, double b) {
    return a < b ? -1 : a > b ? 1 : (isnan(a) != 0) - (isnan(b) != 0);
}

// Compares two rows, neither NULL, of flat vectors of one type. Choose it once, outside the loop.
typedef int RowComparator(const Vector *a, size_t a_row, const Vector *b, size_t b_row);
RowComparator *comparator_for(const Type *type);

// The same for rows that may be NULL, which comes first.
int vector_compare(const Vector *a, size_t a_row, const Vector *b, size_t b_row);
// Whether two literals cannot be told apart: unlike equality, this sees -0.0 and letter case.
bool literal_identical(const Vector *a, const Vector *b);
// The same for every row of two flat vectors.
bool vectors_identical(const Vector *a, const Vector *b);

// One key for each of `count` rows: bytes that compare as the rows do. It is how sorting, grouping
// and set functions handle any mix of types. Columns may have any encoding. Without `orders`, each
// is ascending with NULLs first.
const View *vector_encode_keys(Arena *arena, const Vector *const *columns, const SortOrder *orders,
                               size_t width, size_t count);
