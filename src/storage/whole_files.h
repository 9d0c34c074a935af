// Small files that others see whole or not at all, as the records of a log are.
#pragma once

#include "storage/storage.h"

// The bytes are in ctx->arena.
Status storage_read_whole(Ctx *ctx, const FileInfo *file, Str *out);
// Of all who try to make one path, exactly one does. After a failure it may exist or not.
Status storage_put_new(Ctx *ctx, const char *path, Str bytes, bool *was_made);
// In place of any file that is there.
Status storage_put(Ctx *ctx, const char *path, Str bytes);
