// The functions from a column's values to those of a hidden partition.
#pragma once

#include "sources/source.h"

typedef enum {
    TRANSFORM_UNKNOWN, // it says nothing about the rows, and cannot be written
    TRANSFORM_IDENTITY,
    TRANSFORM_BUCKET,
    TRANSFORM_TRUNCATE,
    TRANSFORM_YEAR,
    TRANSFORM_MONTH,
    TRANSFORM_DAY,
    TRANSFORM_HOUR,
    TRANSFORM_VOID,
} IcebergTransformKind;

typedef struct {
    IcebergTransformKind kind;
    int32_t width;    // of a truncation, or the number of buckets
    const char *text; // as the metadata spells it: day, bucket[16]
} IcebergTransform;

IcebergTransform iceberg_transform_parse(const char *text);
// The type of its results; NULL if it does not take that one.
const Type *iceberg_transform_type(IcebergTransform transform, const Type *source);
// From a flat vector to another.
const Vector *iceberg_transform_apply(Arena *arena, IcebergTransform transform,
                                      const Vector *values);
// The same as an expression.
Expr *iceberg_transform_call(Ctx *ctx, IcebergTransform transform, Expr *value);
// Bounds the source values whose results lie between the literals `low` and `high`. It leaves alone
// a bound that it cannot tell.
void iceberg_transform_invert(Arena *arena, IcebergTransform transform, const Type *source,
                              const Vector *low, const Vector *high, ColumnStatistics *out);
// A result as it reads in the name of a folder: 2024-05 for a month.
Status iceberg_transform_label(Ctx *ctx, IcebergTransform transform, const Vector *value,
                               const char **out);
