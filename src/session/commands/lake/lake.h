// Changing the rows of a lake table, whatever its format.
#pragma once

#include "session/commands/json_text.h"
#include "session/commands/targets.h"
#include "session/tables/lake.h"

typedef struct {
    LakeOperation operation; // LAKE_APPEND, or one of the two that overwrite
    SpecExpr *replace_where; // for LAKE_OVERWRITE; NULL for all the rows
    SettingList options;
    bool refuses_casts; // as Delta's save() does
    // For a commit that replaces the table's definition too: the table as it was.
    const LakeTable *replaced;
    const char *label; // with `parameters`, as in LakeChange; NULL for a plain write
    SettingList parameters;
} LakeWrite;

// Matches the columns by name, writes the rows and commits.
Status lake_write(Command *command, const LakeTable *table, Plan *rows, const LakeWrite *write);
Status lake_merges_schema(Ctx *ctx, const LakeTable *table, SettingList options, bool *out);
// The end of an INSERT. `static_partition` is as in WriteOptions.
Status lake_insert(Command *command, const Table *table, Plan *rows, SettingList static_partition);
// By the writer's mode and options, or else the session's.
LakeOperation lake_write_operation(const Ctx *ctx, bool overwrites, SettingList options);

Status command_change_rows(Command *command);
Status command_truncate_lake(Command *command, const LakeTable *table);
Status command_show_lake_partitions(Command *command, const LakeTable *table);

// ---- Their parts

typedef struct {
    SettingList options;
    bool is_change_data;
    SpecExpr *must_match; // the rows of a write that replaces some; or NULL
    bool joins_partitions;
    size_t most_file_rows;
} FileWrite;

// The rows have the table's columns. Checks them, and adds the files that they go to.
Status lake_write_files(Command *command, const LakeTable *table, Plan *rows, FileWrite write,
                        WrittenFileList *files);
Status lake_scan(Ctx *ctx, const LakeTable *table, LakeFileList files, Plan **out);
Status count_scans_of(Ctx *ctx, Plan **plan, const LakeTable *table, size_t *out);
// Fills in the change's files, for `rows` to take the place of those that meet the condition.
Status lake_replace_rows(Command *command, const LakeTable *table, SpecExpr *condition, Plan *rows,
                         LakeChange *change);
// Then what was cached of the table is computed again.
Status lake_commit(Command *command, const LakeTable *table, const LakeChange *change);

typedef struct {
    int64_t files, rows, bytes;
} FileTotals;

FileTotals totals_of_written(WrittenFileList files);
FileTotals totals_of_listed(LakeFileList files);
void add_metric(Ctx *ctx, LakeChange *change, const char *name, int64_t value);
