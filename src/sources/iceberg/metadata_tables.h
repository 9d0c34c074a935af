// What the metadata tables share: their rows are put together a value at a time.
#pragma once

#include "sources/iceberg/view.h"

typedef struct {
    Ctx *ctx;
    const IcebergView *view;
    unsigned variant; // tells apart tables that share a function
    FieldList fields;
    Vector *rows; // a STRUCT
    size_t next;  // the column of the row that is being made
} Sheet;

enum { OF_DATA = 1, OF_DELETES = 2, OF_ALL_SNAPSHOTS = 4, AS_ENTRIES = 8 }; // variants

// Adds columns from a list such as "name string, size long?", in which ? makes one nullable.
void sheet_add_columns(Sheet *sheet, const char *columns);
void sheet_begin_rows(Sheet *sheet);
Vector *sheet_next_column(Sheet *sheet);            // to append one value to
void sheet_put_number(Sheet *sheet, int64_t value); // ABSENT is NULL
void sheet_put_time(Sheet *sheet, int64_t milliseconds);
void sheet_put_text(Sheet *sheet, const char *text);

Status sheet_of_files(Sheet *sheet);
Status sheet_of_partitions(Sheet *sheet);
Status sheet_of_manifests(Sheet *sheet);
