// What table formats share. A lake table is one version of a table whose Parquet files are listed
// in a log, and change only by atomic commits. A format reads and writes its log. Scans, data
// files, INSERT, DELETE, UPDATE and MERGE are the same for all.
#pragma once

#include "sources/lake/data_write.h"
#include "sources/lake/row_set.h"
#include "sources/statistics.h"

typedef struct LakeFormat LakeFormat;

// The options that travel in time. SQL's AS OF arrives as one of them.
#define OPTION_VERSION "versionAsOf"
#define OPTION_TIMESTAMP "timestampAsOf"

typedef struct {
    const char *path; // resolved
    int64_t size;
    int64_t modified;      // milliseconds since 1970; only for showing
    int64_t row_count;     // deleted ones too; -1 if the log does not say
    int64_t deleted_count; // -1 if some may be
    size_t partition;      // its row of the table's `partitions`
    const RowSet *skipped; // if set, the rows to leave out, in place of the deleted ones
    const void *entry;     // the format's own
} LakeFile;

typedef LIST(LakeFile) LakeFileList;

// It never changes, and lasts as long as the arena of the query that opened it.
typedef struct LakeTable {
    const LakeFormat *format;
    SourceCache *cache;
    const char *location;
    int64_t version;
    SettingList options; // that it was opened with
    // Optional: for a table that its location and options do not find again. See lake_latest.
    Status (*reopen)(Ctx *ctx, const struct LakeTable *table, struct LakeTable **out);

    const Type *schema; // a STRUCT, as queries see it
    const Type *stored; // the same, with each field's id and names in files: see stored_fields.h
    VectorList fills;   // none, or for each column its literal in a file that lacks it, or NULL
    NameList generated; // none, or for each column the SQL that computes it, or NULL
    SettingList checks; // names, and SQL that must be TRUE for each row
    SettingList properties;
    const char *comment;
    bool is_view;         // it is made of a table's files, but is not that table
    bool is_narrowed;     // it lacks the last of the table's columns
    bool records_changes; // commits that change single rows take `change_data`
    bool marks_deletions; // commits take `trimmed` files, so that none need be rewritten

    NameList partition_columns; // those that the files do not hold, and `partitions` does
    Batch partitions;           // flat; one row of no columns if there is none
    LakeFileList files;
    const void *state; // the format's own
} LakeTable;

// Some of a table's rows. Without conjuncts it is all of them.
typedef struct {
    ColumnList columns; // the first stand for the fields of the table's schema
    ExprList conjuncts;
    RuntimeFilterList keys;
} LakeFilter;

typedef enum {
    LAKE_APPEND,
    LAKE_OVERWRITE,
    LAKE_OVERWRITE_PARTITIONS, // the format finds the files to remove, by the keys of those added
    LAKE_DELETE,
    LAKE_UPDATE,
    LAKE_MERGE,
    LAKE_REARRANGE, // the rows stay the same
} LakeOperation;

typedef struct {
    LakeOperation operation;
    WrittenFileList added;
    LakeFileList removed;
    LakeFileList trimmed; // each one's `skipped` has all its deleted rows, old and new
    // Rows of the table and a last column, CHANGE_TYPE_COLUMN. If there are any, they are complete.
    WrittenFileList change_data;
    const LakeFilter *read; // the rows that it depends on; NULL for none
    SettingList options;    // the writer's
    // For the table's history, as Delta words it. Parameters are JSON texts or plain ones.
    const char *label;
    SettingList parameters, metrics;
    bool is_recorded_if_empty;
    bool records_progress; // the writer has asked `has_applied`, which is to say yes from now on
} LakeChange;

#define CHANGE_TYPE_COLUMN "_change_type"

struct LakeFormat {
    const char *name;
    // Its errors for a NULL in a required field, for a row that MERGE matches twice, and for
    // columns that the table lacks.
    Condition null_violation, many_matches, extra_columns;
    bool counts_rows;  // DELETE, UPDATE and MERGE give a row of counts
    bool casts_freely; // a value that is stored gets any cast that it needs

    // Whether new rows must meet the condition of those that they replace. NULL if they never must.
    bool (*checks_replacements)(const Ctx *ctx);
    // Whether the session's settings let a write, or a MERGE, add columns without being asked to.
    bool (*grows_unasked)(const Ctx *ctx, const LakeTable *table, bool is_merge);
    // `location` is as the user wrote it. Fails if there is no table.
    Status (*open)(Ctx *ctx, SourceCache *cache, const char *location, SettingList options,
                   LakeTable **out);
    // Optional: what to read in place of the rows, if the table's options ask for something else.
    Status (*view)(Ctx *ctx, const LakeTable *table, Plan **out);

    // Any thread may call these two.
    // Improves on out[field], which begins as unknown, for each of these fields of the schema.
    void (*describe_file)(Ctx *ctx, Arena *arena, const LakeTable *table, const LakeFile *file,
                          IndexList fields, PartStatistics *out);
    // Adds to an empty set of the file's size.
    Status (*find_deleted)(Ctx *ctx, const LakeTable *table, const LakeFile *file, RowSet *rows);
    // Optional: clears the flags of files that cannot match, for reasons that statistics miss.
    Status (*prune)(Ctx *ctx, const LakeTable *table, const LakeFilter *filter, bool *is_wanted);

    // Completes a write of `rows`, whose first columns are the table's, and to which it may add
    // keys. The folder, `stored` and `stored_inputs` begin as the location and all but the
    // partition columns, which are the keys. Fails if the table cannot be written.
    Status (*prepare_write)(Ctx *ctx, const LakeTable *table, bool is_change_data, Plan **rows,
                            DataWrite *write);
    // The table as it will be once a commit to it has added fields, at any depth.
    Status (*evolve)(Ctx *ctx, const LakeTable *table, const Type *schema, LakeTable **out);
    // Optional: whether a write with these options was committed before.
    Status (*has_applied)(Ctx *ctx, const LakeTable *table, SettingList options, bool *out);
    // Makes the next version, unless one that was made since `table` conflicts with the change.
    Status (*commit)(Ctx *ctx, const LakeTable *table, const LakeChange *change);
};

// NULL for any other name, or for none.
const LakeFormat *lake_format_named(const char *name);
// The one path among the options, opened.
Status lake_open(Ctx *ctx, SourceCache *cache, const SourceOptions *options, LakeTable **out);
// The table as it is now, unless it was opened at some version or time.
Status lake_latest(Ctx *ctx, const LakeTable *table, LakeTable **out);
Status lake_parse_time(Ctx *ctx, const char *text, int64_t *micros);
// Both are NULL when the options do not travel. The timestamp is in microseconds.
Status lake_travel_options(Ctx *ctx, SettingList options, const char **version,
                           const int64_t **timestamp);

// ---- Files

LakeTable *lake_with_files(Arena *arena, const LakeTable *table, LakeFileList files);
Status lake_count_rows(Ctx *ctx, const LakeTable *table, const LakeFile *file, int64_t *out);
// A new set of the rows that a scan leaves out.
Status lake_skipped_rows(Ctx *ctx, const LakeTable *table, const LakeFile *file, RowSet *out);
// Clears the flag of each file whose statistics rule the filter out. Conjuncts are deterministic.
Status lake_prune(Ctx *ctx, const LakeTable *table, const LakeFilter *filter, bool *is_wanted);
// The files that may have such rows. It also evaluates conjuncts on partition columns.
Status lake_files_matching(Ctx *ctx, const LakeTable *table, const LakeFilter *filter,
                           LakeFileList *out);

// ---- Scanning

// A file table, whose files are the table's, in order.
Status lake_source(Ctx *ctx, const LakeTable *table, TableSource **out);
// A scan of it, or the format's view.
Status lake_plan(Ctx *ctx, const LakeTable *table, const char *name, Plan **out);
const LakeTable *source_lake(const TableSource *source); // or NULL
