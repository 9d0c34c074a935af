// Reads one leaf column, a chunk at a time. It does nothing until rows are asked for, and then
// touches only the pages that hold them.
#pragma once

#include "sources/parquet/page.h"

typedef struct ColumnReader ColumnReader;

// The reader keeps a copy of `leaf`. Its buffers are freed with `arena`.
ColumnReader *column_reader_new(Arena *arena, PageSource *source, const ParquetField *leaf);
void column_start(ColumnReader *reader, const RowGroup *group);

// Each read must lie after the one before, and its result is valid until the next. Values that the
// pages hold as codes come as ENCODING_DICTIONARY, where only the last entry may be NULL.

// For a column that is not repeated: the selected rows, which count from `first`. There are some.
Status column_read(ColumnReader *reader, Arena *arena, int64_t first, Selection rows,
                   const Vector **out);

// A leaf's entries: one for each value, and for each NULL or empty list above it.
typedef struct {
    Text definitions, repetitions; // a byte for each entry
    const Vector *values;          // a row for each entry
} Entries;

// For a column inside a nested one: the entries of `count` rows.
Status column_read_entries(ColumnReader *reader, Arena *arena, int64_t first, size_t count,
                           Entries *out);
