// Bytes by path. A path is a local one, or a URI whose scheme picks the file system.
#pragma once

#include "base/context.h"

typedef struct FileSystem FileSystem;

typedef enum { ENTRY_MISSING, ENTRY_FILE, ENTRY_FOLDER } EntryKind;

typedef struct {
    const char *path;
    EntryKind kind;
    int64_t size;
    int64_t modified; // nanoseconds since 1970
} FileInfo;

typedef LIST(FileInfo) FileInfoList;

// A zeroed File is closed. Any number of threads may read one at once.
typedef struct {
    const FileSystem *system;
    FileInfo info; // as it was when opened; the path is borrowed
    intptr_t handle;
} File;

// ---- Paths. Results are in ctx->arena.

// The form that every other function here takes: absolute, and without `file:`, `.`, `..` or
// spare slashes. Fails for a scheme that has no file system.
Status path_resolve(Ctx *ctx, const char *path, const char **out);
const char *path_join(Ctx *ctx, const char *folder, const char *name);
const char *path_parent(Ctx *ctx, const char *path); // the root is its own
const char *path_name(const char *path);             // the last part
// What follows `folder` and a slash in `path`: "" for the folder itself, NULL if it is outside.
const char *path_within(const char *path, const char *folder);
const char *path_uri(Ctx *ctx, const char *path); // as Spark prints it: file:/data/t

// ---- Folders

// That nothing is there is no error, but ENTRY_MISSING.
Status storage_inspect(Ctx *ctx, const char *path, FileInfo *out);
// Adds a folder's own entries, in order of name.
Status storage_list(Ctx *ctx, const char *folder, FileInfoList *out);
Status storage_make_folder(Ctx *ctx, const char *path); // with its parents; it may exist
// In one step. `to` is missing, or a file if `from` is one.
Status storage_rename(Ctx *ctx, const char *from, const char *to);
// Puts the folder `from` in the place of the folder `to`, whose contents are left at `from`.
Status storage_exchange(Ctx *ctx, const char *from, const char *to);
Status storage_remove(Ctx *ctx, const char *path);          // with all inside it; it may be missing
void storage_remove_with_arena(Ctx *ctx, const char *path); // when ctx->arena goes
Status storage_sync_folder(Ctx *ctx, const char *folder);   // makes changes to its entries last

// ---- Files

Status file_open(Ctx *ctx, const char *path, File *out);
// Reads exactly `size` bytes.
Status file_read(Ctx *ctx, const File *file, int64_t offset, size_t size, void *into);
Status file_create(Ctx *ctx, const char *path, File *out); // it must not exist
Status file_append(Ctx *ctx, File *file, Str bytes);       // adds to info.size
Status file_finish(Ctx *ctx, File *file); // makes what was written last, and closes
void file_close(File *file);
static inline void File_cleanup(File *file) { file_close(file); }

static inline Status raise_unreadable(Ctx *ctx, const char *path, const char *problem) {
    return raise_error(ctx, E_FAILED_READ_FILE__NO_HINT, "Cannot read the file %s: %s.", path,
                       problem);
}
