// Keeps what was worked out about a file for as long as its size and time stay the same.
#pragma once

#include "sources/source.h"
#include "storage/storage.h"

// For reading files while a query is still being analysed.
ThreadPool *source_cache_threads(const SourceCache *cache);

// Builds the thing to keep, in `arena`.
typedef Status CacheLoader(Ctx *ctx, Arena *arena, const FileInfo *file, void **out);

// The result is shared with other threads, and lasts as long as ctx->arena.
Status source_cache_get(Ctx *ctx, SourceCache *cache, const FileInfo *file, CacheLoader *load,
                        void **out);
