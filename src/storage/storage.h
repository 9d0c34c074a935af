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
    uint64_t version; // tells changes apart where that time is coarse; else 0
} FileInfo;

// The `version` of a file that a table's log lists. Only its size is checked when it is opened.
enum { FILE_NEVER_CHANGES = 2 };

static inline bool file_is_unchanged(const FileInfo *a, const FileInfo *b) {
    return a->size == b->size && a->modified == b->modified && a->version == b->version;
}

typedef LIST(FileInfo) FileInfoList;

typedef struct {
    int64_t offset, size;
} FileRange;

typedef LIST(FileRange) FileRangeList;

// A zeroed File is closed. Any number of threads may read one at once.
typedef struct {
    const FileSystem *system;
    FileInfo info; // as it was when opened; the path is borrowed
    intptr_t handle;
} File;

// ---- Paths. Results are in ctx->arena.

// The form that every other function here takes: absolute, and without `file:`, `.`, `..` or
// spare slashes. An HTTP address stays as it is. Fails for a scheme that has no file system, or a
// place that is not allowed.
Status path_resolve(Ctx *ctx, const char *path, const char **out);
const char *path_join(Ctx *ctx, const char *folder, const char *name);
const char *path_parent(Ctx *ctx, const char *path); // the root is its own
const char *path_name(const char *path);             // the last part
// What follows `folder` and a slash in `path`: "" for the folder itself, NULL if it is outside.
const char *path_within(const char *path, const char *folder);
const char *path_uri(Ctx *ctx, const char *path); // as Spark prints it: file:/data/t
static inline bool path_is_local(const char *path) { return *path == '/'; }
bool path_is_web(const char *path);
size_t path_root_length(const char *path); // of s3://bucket; 0 for a local path
bool path_is_root(const char *path);

// ---- Folders

// That nothing is there is no error, but ENTRY_MISSING.
Status storage_inspect(Ctx *ctx, const char *path, FileInfo *out);
// Adds a folder's own entries, in order of name.
Status storage_list(Ctx *ctx, const char *folder, FileInfoList *out);
Status storage_list_if_any(Ctx *ctx, const char *folder, FileInfoList *out); // it may be no folder
// Whether storage_list_files works there, which is far quicker than a walk.
bool storage_lists_files(const char *path);
// Adds the files at any depth, in the order of a walk.
Status storage_list_files(Ctx *ctx, const char *folder, FileInfoList *out);
Status storage_make_folder(Ctx *ctx, const char *path); // with its parents; it may exist
// In one step. `to` is missing, or a file if `from` is one.
Status storage_rename(Ctx *ctx, const char *from, const char *to);
Status storage_remove(Ctx *ctx, const char *path);          // with all inside it; it may be missing
Status storage_remove_files(Ctx *ctx, FileInfoList files);  // of one disk or bucket
void storage_remove_with_arena(Ctx *ctx, const char *path); // when ctx->arena goes
Status storage_sync_folder(Ctx *ctx, const char *folder);   // makes changes to its entries last

// For tidying up after a failure: it cannot be canceled, and leaves ctx->error alone.
void storage_discard(const Ctx *ctx, const char *path);

// ---- Files

Status file_open(Ctx *ctx, const char *path, File *out);
// This, or a later read, fails unless the file is still as it was when it was listed.
Status file_open_listed(Ctx *ctx, const FileInfo *listed, File *out);
// Says which ranges will be read next, or only may be, so that remote storage can fetch them in few
// requests and ahead of time. It takes the place of what was said before.
void file_expect(const File *file, FileRangeList ranges, bool is_certain);
// Reads exactly `size` bytes.
Status file_read(Ctx *ctx, const File *file, int64_t offset, size_t size, void *into);
Status file_create(Ctx *ctx, const char *path, File *out); // it must not exist
Status file_append(Ctx *ctx, File *file, Str bytes);       // adds to info.size
// For a file that others see only once it is finished: sends what was written, and frees memory.
Status file_flush(Ctx *ctx, File *file);
Status file_finish(Ctx *ctx, File *file); // makes what was written last, and closes
void file_close(File *file);
static inline void File_cleanup(File *file) { file_close(file); }

static inline Status raise_unreadable(Ctx *ctx, const char *path, const char *problem) {
    return raise_error(ctx, E_FAILED_READ_FILE__NO_HINT, "Cannot read the file %s: %s.", path,
                       problem);
}

// Makes the error that was just raised about some bytes one about their file, unless it has a
// condition of its own.
Status blame_file(Ctx *ctx, const char *path);

static inline Status raise_changed(Ctx *ctx, const char *path) {
    return raise_unreadable(
        ctx, path, "it has changed since it was listed, so make the DataFrame or view again");
}
