// The folder that a write goes to, and what its mode does to the files that are there.
#pragma once

#include "sources/write/writer.h"
#include "storage/staging.h"

typedef struct {
    const char *path;
    Staging *staging;
    const char *id; // the write's, which is part of every file's name
    WriteMode mode;
    bool replaces_all, marks_success;
    WriteReport *report;
    NameList partition_columns;
    // For WRITE_OVERWRITE: the folder name that each partition column must have, or NULL for any.
    NameList replaced_names;
} WriteTarget;

// Touches nothing yet. `out` is NULL when there is nothing to do.
Status write_target_new(Ctx *ctx, const WriteOptions *options, NameList partition_columns,
                        WriteTarget **out);
// For files that are not staged, and so have nothing to commit.
WriteTarget *write_target_in_place(Ctx *ctx, const char *folder, NameList partition_columns);
// Puts the staged files in place. `folders` are those that hold them, relative to the staging
// folder; "" is that folder itself.
Status write_target_commit(Ctx *ctx, const WriteTarget *target, NameList folders, FileList files);
