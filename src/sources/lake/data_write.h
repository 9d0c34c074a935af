// Writes the data files of a lake table. They are made in place, under names of their own, and mean
// nothing until a commit lists them.
#pragma once

#include "sources/codec.h"

// A field that is no array, map, struct or variant, and is inside none but structs.
typedef struct {
    NameList path; // as in the file
    const Field *field;
    const Vector *minimum, *maximum; // exact; NULL if unknown, or if some value is NaN
    int64_t null_count, size;
} WrittenColumn;

typedef struct {
    const char *path;
    int64_t size, row_count;
    Batch keys; // one row
    LIST(WrittenColumn) columns;
} WrittenFile;

typedef LIST(WrittenFile) WrittenFileList;

// A STRING column of the input. A value that is not NULL fails the write, and is the message.
typedef struct {
    size_t input;
    Condition condition;
} RowCheck;

typedef struct {
    const char *folder;
    SettingList options; // Parquet's, and maxRecordsPerFile

    const Type *stored;      // a STRUCT of stored fields: see stored_fields.h
    IndexList stored_inputs; // among the input's columns
    // Rows with other values here go to other files, in folders that are named as Hive does.
    IndexList key_inputs;
    NameList key_names;

    const Type *required; // a STRUCT that says where the first columns may not be NULL; or NULL
    Condition null_violation;
    LIST(RowCheck) checks;

    bool joins_partitions; // a file does not end with each of Spark's partitions
    size_t most_file_rows; // or 0
} DataWrite;

// Makes a PLAN_WRITE over `input`. Running it once fills in `files`, which last as long as
// ctx->arena. No file is empty.
Status data_write_plan(Ctx *ctx, const DataWrite *write, Plan *input, WrittenFileList *files,
                       Plan **out);
// One task's part of that, on a worker of a cluster.
Status data_write_decode(Wire *wire, Text *report, Sink *out);
// Tidies up after a commit that is known not to have happened. It leaves ctx->error alone.
void data_files_discard(const Ctx *ctx, WrittenFileList files);
