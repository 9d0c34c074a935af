// Arrow's values as ours, whether they come from IPC or through the C data interface. Each function
// takes a flat vector that has its validity and room for its values, and fails on one out of range.
#pragma once

#include "vector/arrow/schema.h"

// From the bit `first` on.
void arrow_convert_booleans(const uint8_t *bits, size_t first, Vector *vector);
Status arrow_convert_integers(Ctx *ctx, ArrowIntegers stored, const char *values, Vector *vector);
// Each of `size` bytes: 4, 8, 16 or 32.
Status arrow_convert_decimals(Ctx *ctx, size_t size, const char *values, Vector *vector);
// Of a type that Arrow lays out as we do, but for the unit of an interval.
void arrow_copy_values(const char *values, Vector *vector);
// Does nothing unless the values are of the type TIME.
Status arrow_check_times(Ctx *ctx, const Vector *vector);
