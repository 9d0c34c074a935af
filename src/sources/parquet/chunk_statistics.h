// Statistics of a top-level field, from what the footer says about its chunks.
#pragma once

#include "sources/parquet/footer.h"
#include "sources/statistics.h"

// In all of these, `field` is NULL if the file lacks it, and `type` is what the table reads it as.

// For a page or a chunk, and for a row group. They do not estimate distinct values.
PartStatistics part_statistics(Arena *arena, const Footer *footer, const ValueSummary *values,
                               int64_t row_count, const ParquetField *field, const Type *type);
PartStatistics row_group_statistics(Arena *arena, const Footer *footer, const RowGroup *group,
                                    const ParquetField *field, const Type *type);
// For the whole file. It reads a few page headers the first time.
Status footer_statistics(Ctx *ctx, Footer *footer, const ParquetField *field, const Type *type,
                         ColumnStatistics *out);
