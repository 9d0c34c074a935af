// Reasoning from the statistics of a part of a table, such as a file or a row group.
#pragma once

#include "sources/source.h"

typedef struct {
    int64_t row_count;
    ColumnStatistics column;
} PartStatistics;

typedef LIST(PartStatistics) PartStatisticsList;

// The statistics of the parts together, which share their literals. Only some parts need have an
// estimate of their distinct values.
ColumnStatistics statistics_merge(PartStatisticsList parts);

typedef enum { PASSES_NONE, PASSES_SOME, PASSES_ALL } Verdict; // SOME when it cannot be told

// Which of a part's rows a condition is TRUE for. `statistics` has an entry for each of `columns`.
Verdict statistics_judge(const Expr *condition, ColumnList columns,
                         const PartStatistics *statistics);
// Whether some row of the part may pass.
bool statistics_overlap_keys(const PartStatistics *statistics, const KeyFilter *filter);

// False unless `condition` can hold only where its one column equals one of some literals.
bool condition_lists_values(Arena *arena, const Expr *condition, VectorList *values);
// A copy that reads the column where `expr` reads `path`, which is a struct's field in it at any
// depth. `path` starts as NULL. The result is NULL if it reads several paths.
Expr *condition_without_path(Arena *arena, const Expr *expr, ColumnId column, const Expr **path);
