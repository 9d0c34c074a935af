// Reads a file over HTTP in few, large and parallel requests, for any file system that is remote.
#pragma once

#include "storage/file_system.h"
#include "storage/http.h"

// Sends a GET whose range is filled in. It succeeds only if the status says so.
typedef Status RemoteFetch(Ctx *ctx, const void *origin, HttpRequest *request, HttpResponse *out);

// Sends nothing yet. The file takes over `arena`, which holds `origin`.
File remote_open(Ctx *ctx, Arena *arena, const FileSystem *system, const FileInfo *listed,
                 RemoteFetch *fetch, const void *origin);
Status remote_read(Ctx *ctx, const File *file, int64_t offset, size_t size, void *into);
void remote_expect(const File *file, FileRangeList ranges, bool is_certain);
void remote_close(File *file);

// FileInfo.version, from an ETag that may be NULL.
uint64_t remote_version(const char *tag);
Status raise_remote_missing(Ctx *ctx, const char *path);
