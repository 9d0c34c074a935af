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

// Moves a cursor far ahead without reading the headers between. It starts as zeros.
typedef struct {
    const RowGroup *group;
    const ColumnChunk *chunk;
    PageLocationList places; // empty until it first leaps
    Arena *arena;
} PageFinder;

void page_finder_start(PageFinder *finder, const RowGroup *group, const ColumnChunk *chunk);
// If `row` is far beyond `*next_row` and the chunk has an index, puts the cursor before the page
// that holds it, and sets `*next_row` to that page's first. A cursor that has not started stays, so
// that the dictionary is found.
Status page_finder_leap(PageFinder *finder, PageCursor *cursor, int64_t row, int64_t *next_row);
bool page_finder_is_past_end(const PageFinder *finder, const PageCursor *cursor); // if it knows
void page_finder_free(PageFinder *finder);
