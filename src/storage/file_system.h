// What a kind of storage implements. Each member has the contract of its namesake in storage.h.
#pragma once

#include "storage/storage.h"

struct FileSystem {
    Status (*inspect)(Ctx *ctx, const char *path, FileInfo *out);
    Status (*list)(Ctx *ctx, const char *folder, FileInfoList *out); // in any order
    Status (*make_folder)(Ctx *ctx, const char *path);
    Status (*remove)(Ctx *ctx, const char *path);
    // It has one of these two.
    Status (*open)(Ctx *ctx, const char *path, File *out);
    Status (*open_listed)(Ctx *ctx, const FileInfo *listed, File *out);
    Status (*read)(Ctx *ctx, const File *file, int64_t offset, size_t size, void *into);
    Status (*create)(Ctx *ctx, const char *path, File *out);
    Status (*append)(Ctx *ctx, File *file, Str bytes);
    Status (*sync)(Ctx *ctx, File *file);
    void (*close)(File *file);
    // The rest are optional.
    Status (*list_files)(Ctx *ctx, const char *folder, FileInfoList *out); // in any order
    Status (*remove_files)(Ctx *ctx, FileInfoList files);                  // at least one
    Status (*rename)(Ctx *ctx, const char *from, const char *to);
    Status (*sync_folder)(Ctx *ctx, const char *folder);
    void (*expect)(const File *file, FileRangeList ranges, bool is_certain);
    Status (*flush)(Ctx *ctx, File *file);
};

extern const FileSystem local_file_system, s3_file_system, web_file_system;
