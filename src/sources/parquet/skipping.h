// Finds the rows of a row group that a test of one column cannot pass, without reading its pages.
#pragma once

#include "sources/parquet/page.h"

typedef struct {
    int64_t start, end;
} RowRange;

typedef LIST(RowRange) RowRangeList;

typedef struct {
    Column column;
    const ParquetField *field; // may be NULL
    ExprList conjuncts;
    const KeyFilter *keys; // in place of them
} ColumnTest;

// Adds to `skipped`, which is in ctx->arena, what statistics, Bloom filters and the page index rule
// out.
Status skip_rows(PageSource *source, Arena *scratch, const RowGroup *group, ColumnTest test,
                 RowRangeList *skipped);
// The first stretch of `rows` that none of `skipped` covers. It is empty if there is none.
RowRange next_unskipped(RowRangeList skipped, RowRange rows);
