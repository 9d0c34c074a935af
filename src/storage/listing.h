// Finds the data files that a path stands for, by Hadoop's and Spark's rules.
#pragma once

#include "storage/storage.h"

// Hadoop's patterns: * ? [a-c] [^a] {one,two}, and a backslash before a plain character.
bool glob_is_pattern(const char *path);
const char *glob_escape(Arena *arena, const char *path); // the pattern that matches only `path`
Status glob_match(Ctx *ctx, const char *pattern, const char *name, bool *out);
// Adds the files and folders that a resolved pattern matches.
Status glob_expand(Ctx *ctx, const char *pattern, FileInfoList *out);

// Whether Spark passes over a file or folder of this name, such as _SUCCESS or .part-0.crc.
bool name_is_hidden(const char *name);
// Adds the files in a folder that are not hidden: at any depth, or only its own.
Status storage_list_data(Ctx *ctx, const char *folder, bool descend, FileInfoList *out);
