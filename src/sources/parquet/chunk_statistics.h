// Statistics of a top-level field, from what the footer says about its chunks.
#pragma once

#include "sources/parquet/footer.h"
#include "sources/statistics.h"

// In both, `field` is NULL if the file lacks it, and `type` is what the table reads it as.

// For one row group, without an estimate of distinct values.
PartStatistics row_group_statistics(Arena *arena, const RowGroup *group, const ParquetField *field,
                                    const Type *type);
// For the whole file. It reads a few page headers the first time.
Status footer_statistics(Ctx *ctx, Footer *footer, const ParquetField *field, const Type *type,
                         ColumnStatistics *out);
