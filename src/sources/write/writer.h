// Writes the rows of a query to a folder of files, laid out and named as Spark does it.
//
// The files are staged, and put in place only once the whole query has succeeded. So a failed write
// leaves the old data, and a query may overwrite what it reads.
#pragma once

#include "sources/source.h"
#include "storage/storage.h"

typedef enum {
    WRITE_ERROR_IF_EXISTS, // PATH_ALREADY_EXISTS
    WRITE_IGNORE,          // does nothing if the path exists
    WRITE_APPEND,
    WRITE_OVERWRITE,         // replaces everything, or whatever matches `static_partition`
    WRITE_OVERWRITE_DYNAMIC, // replaces only the partitions that get rows
} WriteMode;

// The folders that got files, relative to the path. Nothing else may use the arena meanwhile.
typedef struct WriteReport {
    Arena *arena;
    NameList folders;
    // Optional: runs when they are known, and before anyone can see their files.
    Status (*before_commit)(Ctx *ctx, const struct WriteReport *report);
} WriteReport;

typedef struct {
    const char *format; // in any letter case
    const char *path;
    SettingList options; // keys in any letter case
    WriteMode mode;
    NameList partition_columns; // among the input's columns, outermost first
    // For WRITE_OVERWRITE: the partitions to replace. Each key is a partition column, and each
    // value is its text as cast to STRING, or NULL. The input still has these columns.
    SettingList static_partition;
    bool skips_sync;     // for files that do not outlive the process
    WriteReport *report; // optional
} WriteOptions;

// Gives WRITE_OVERWRITE or WRITE_OVERWRITE_DYNAMIC, as the `partitionOverwriteMode` option or
// setting says.
WriteMode write_overwrite_mode(const Ctx *ctx, SettingList options);

// Makes a PLAN_WRITE over `input`, whose columns' names, types and metadata become the files'
// schema. Running the plan once does the write. `out` is NULL when WRITE_IGNORE finds the path.
Status write_plan(Ctx *ctx, const WriteOptions *options, Plan *input, Plan **out);
// For a folder whose log says which files count. They are made in place, whatever the mode, and
// running the plan lists them. With `keeps_schema` there is one even for no rows. The path is
// resolved.
Status write_plan_in_place(Ctx *ctx, const WriteOptions *options, bool keeps_schema, Plan *input,
                           FileInfoList *files, Plan **out);

// Removes at once what a PLAN_WRITE that failed had written, which would otherwise go with
// ctx->arena. Its workers have stopped. Any other kind of sink is left alone.
void write_discard(const Ctx *ctx, Sink sink);

// The folder of a partition beneath its table's, such as year=2024/city=Oslo.
const char *partition_folder(Ctx *ctx, SettingList partition);
