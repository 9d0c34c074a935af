// Filters the rows of a row group while they are read, so that each column is decoded only for the
// rows that the tests before it kept. It learns which order of the tests is cheapest.
#pragma once

#include "sources/files/table.h"
#include "sources/lake/row_set.h"
#include "sources/parquet/field_reader.h"
#include "sources/parquet/skipping.h"

typedef struct RowFilter RowFilter;

// For one worker. Batches are made in `arena`, which the caller rewinds between reads.
Status row_filter_new(Ctx *ctx, Arena *arena, const FileScan *scan, RowFilter **out);
// Makes readers, in `file_arena`, for the columns of another file.
Status row_filter_open_file(RowFilter *filter, Arena *file_arena, PageSource *source);
// False if the statistics show that no row of the group can pass.
bool row_filter_start_group(RowFilter *filter, const RowGroup *group);
// Then adds the rows of the group that its indexes rule out.
Status row_filter_skip_rows(RowFilter *filter, RowRangeList *skipped);
// The scan's output for those of `count` rows from `first` that pass.
Status row_filter_read(RowFilter *filter, int64_t first, size_t count, const RowSet *skipped,
                       Batch *out);
// The places in the file of `count` rows of that batch, from `start`.
void row_filter_locate(const RowFilter *filter, size_t start, size_t count, int64_t *out);
