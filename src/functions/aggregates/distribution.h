// What percentiles and histograms share. As in Spark, they see every value as a double.
#pragma once

#include "functions/aggregates/rows.h"

// Numbers, dates, timestamps and intervals, from a flat vector and back to one.
const double *distribution_values(Arena *arena, const Vector *values);
void distribution_append(Arena *arena, Vector *values, double value);
void distribution_sort(double *values, size_t count);

typedef struct {
    const double *items; // each from 0 to 1
    size_t count;
    bool as_array;
} Fractions;

// Reads the argument that says which percentiles are wanted, and sets the result's type.
Status fractions_bind(Binding *binding, size_t at, const Type *result, Fractions *out);
// Appends one group's result to call->result: a value for each fraction, or NULL without `values`.
void fractions_append(Call *call, Fractions fractions, const double *values);
