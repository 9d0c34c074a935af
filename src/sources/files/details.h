// Columns that say where a row came from, for `_metadata` and input_file_name. A file table has
// them only once a query asks.
#pragma once

#include "sources/files/table.h"

// In the order of `_metadata`'s fields, which ends at the row index.
typedef enum {
    DETAIL_PATH,
    DETAIL_NAME,
    DETAIL_SIZE,
    DETAIL_BLOCK_START,
    DETAIL_BLOCK_LENGTH,
    DETAIL_MODIFIED,
    DETAIL_ROW_INDEX,
    DETAIL_INPUT_NAME,  // the path with an empty authority: file:///data/t
    DETAIL_FILE_NUMBER, // its place among the table's files
    DETAIL_COUNT,
} FileDetail;

const char *detail_name(FileDetail detail);

// A copy of the table that has them, as its last fields.
TableSource *source_with_details(Arena *arena, const TableSource *source);

// These two are for a PLAN_SCAN of files.

// How many fields its `_metadata` has.
size_t scan_metadata_width(const Plan *scan);
// Adds the column to the scan's output, unless it is there.
Column scan_add_detail(Ctx *ctx, Plan *scan, FileDetail detail);
