// Tells from a manifest or a file's entry which of its rows a condition holds for.
//
// A partition value bounds its source column, whatever the transform, and those bounds join the
// file's own. So a condition is never rewritten to be about partitions.
#pragma once

#include "sources/iceberg/manifest.h"
#include "sources/statistics.h"

typedef struct {
    Expr *condition;    // in which each field of a struct is a column of its own
    ColumnList columns; // those that it reads
    LIST(const IcebergField *) fields;
} IcebergFilter;

// The first of `columns` are those of the schema.
IcebergFilter iceberg_filter_new(Ctx *ctx, const IcebergSchema *schema, ColumnList columns,
                                 ExprList conjuncts);
// These two rewind `scratch`.
bool iceberg_manifest_may_match(Arena *scratch, const IcebergFilter *filter,
                                const IcebergSpec *spec, const IcebergManifest *manifest);
Verdict iceberg_judge_file(Arena *scratch, const IcebergFilter *filter, const IcebergSpec *spec,
                           const IcebergFile *file);
// Of a primitive field that has this type. They count the rows that were deleted since.
PartStatistics iceberg_field_statistics(Arena *arena, const IcebergField *field, const Type *type,
                                        const IcebergSpec *spec, const IcebergFile *file);
