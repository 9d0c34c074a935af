// Reads a chunk's page index: the bounds of its pages, and where they lie.
#pragma once

#include "sources/parquet/page.h"

typedef struct {
    ValueSummary values;
    bool has_only_nulls;
} PageSummary;

typedef struct {
    int64_t offset, size; // with its header
    int64_t first_row;
} PageLocation;

typedef LIST(PageSummary) PageSummaryList;
typedef LIST(PageLocation) PageLocationList;

// The chunk must have the index in question. There is an entry for each data page.
Status page_summaries_read(PageSource *source, Arena *arena, const ColumnChunk *chunk,
                           PageSummaryList *out);
// Their rows rise from 0, within the group.
Status page_locations_read(PageSource *source, Arena *arena, const RowGroup *group,
                           const ColumnChunk *chunk, PageLocationList *out);
