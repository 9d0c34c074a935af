// The folder that a write goes to, and the hidden one in which its files wait until it succeeds.
#pragma once

#include "sources/writer.h"

typedef struct {
    const char *path, *staging;
    const char *id; // the write's, which is part of every file's name
    WriteMode mode;
    bool replaces_all, skips_sync;
    WriteReport *report;
    NameList partition_columns;
    // For WRITE_OVERWRITE: the folder name that each partition column must have, or NULL for any.
    NameList replaced_names;
} WriteTarget;

// Touches nothing yet. The staging folder is removed with ctx->arena. `out` is NULL when there is
// nothing to do.
Status write_target_new(Ctx *ctx, const WriteOptions *options, NameList partition_columns,
                        WriteTarget **out);
// Moves the staged files into place. `folders` are those that hold them, relative to the staging
// folder; "" is that folder itself.
Status write_target_commit(Ctx *ctx, const WriteTarget *target, NameList folders);
