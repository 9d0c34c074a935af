// The statistics and Bloom filters of ORC's files, stripes and row groups.
#pragma once

#include "sources/orc/footer.h"
#include "sources/statistics.h"
#include "sources/write/column_summary.h"

// What a column's encoded statistics say of `row_count` rows, read as `type`. The message may be
// empty. A NULL node is a column that the file lacks.
PartStatistics orc_statistics_read(Arena *arena, const OrcFooter *footer,
                                   const OrcReadOptions *options, const OrcNode *node,
                                   const Type *type, Str message, int64_t row_count);

// What a writer has seen of a column.
typedef struct {
    int64_t value_count;
    bool has_null;
    Bounds bounds; // of timestamps, on the wall clock
    double sum;    // of floating-point numbers, whose NaNs it shows; or how many booleans are true
} OrcSummary;

OrcSummary orc_summary_merge(OrcSummary a, OrcSummary b);
void orc_statistics_write(Text *out, OrcKind kind, OrcSummary summary);

// Filters are written and used for integers, dates and strings.
bool orc_kind_has_filter(OrcKind kind);
// Adds a filter's fields. The values are flat, and none is NULL.
void orc_filter_write(Text *out, Arena *scratch, const Vector *values, double false_share);
// The values are literals of the column's own type.
bool orc_filter_may_hold(Arena *arena, Str filter, VectorList values);
