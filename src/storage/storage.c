// Paths, and the choice of a file system for each.
#include "storage/file_system.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

// path_resolve lets no other kind of path through.
static const FileSystem *system_of(UNUSED const char *path) { return &local_file_system; }

// The letters before ":/", or nothing.
static Str path_scheme(const char *path) {
    size_t length = 0;
    while (ascii_is_letter(path[length]) || (length > 0 && ascii_is_digit(path[length])))
        length++;
    return (Str){path, path[length] == ':' && path[length + 1] == '/' ? length : 0};
}

static void add_parts(Text *text, const char *path) {
    while (*path) {
        Str part = {path, strcspn(path, "/")};
        if (str_equal(part, STR(".."))) {
            while (text->length > 0 && text->data[--text->length] != '/')
                continue;
        } else if (part.length > 0 && !str_equal(part, STR("."))) {
            text_push(text, '/');
            text_append(text, part);
        }
        path += part.length + (path[part.length] == '/');
    }
}

Status path_resolve(Ctx *ctx, const char *path, const char **out) {
    if (!*path)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED, "A path cannot be empty.");
    Str scheme = path_scheme(path);
    if (str_equal_ignoring_case(scheme, STR("file")))
        path += strlen(str_starts_with(str_of(path), STR("file://localhost/")) ? "file://localhost"
                                                                               : "file:");
    else if (scheme.length > 0)
        return raise_not_built(ctx, "Storage with the scheme `%.*s`", STR_ARGUMENTS(scheme));
    Text text = {ctx->arena};
    if (*path != '/') {
        char current[PATH_MAX];
        if (!getcwd(current, sizeof current))
            return raise_error(ctx, E_PATH_NOT_FOUND, "The working folder no longer exists.");
        add_parts(&text, current);
    }
    add_parts(&text, path);
    *out = text.length > 0 ? text_finish(&text) : "/";
    return OK;
}

const char *path_join(Ctx *ctx, const char *folder, const char *name) {
    if (!*name)
        return folder;
    return arena_printf(ctx->arena, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_parent(Ctx *ctx, const char *path) {
    size_t length = (size_t)(path_name(path) - path);
    return length > 1 ? str_copy(ctx->arena, (Str){path, length - 1}) : "/";
}

const char *path_within(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] != '/' && path[length] != '\0'))
        return NULL;
    return path + length + (path[length] == '/');
}

const char *path_uri(Ctx *ctx, const char *path) {
    return *path == '/' ? arena_printf(ctx->arena, "file:%s", path) : path;
}

Status storage_inspect(Ctx *ctx, const char *path, FileInfo *out) {
    return system_of(path)->inspect(ctx, path, out);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const FileInfo *)a)->path, ((const FileInfo *)b)->path);
}

Status storage_list(Ctx *ctx, const char *folder, FileInfoList *out) {
    size_t first = out->count;
    TRY(system_of(folder)->list(ctx, folder, out));
    if (out->count > first)
        qsort(out->items + first, out->count - first, sizeof(FileInfo), compare_paths);
    return OK;
}

Status storage_make_folder(Ctx *ctx, const char *path) {
    return system_of(path)->make_folder(ctx, path);
}

Status storage_rename(Ctx *ctx, const char *from, const char *to) {
    return system_of(from)->rename(ctx, from, to);
}

Status storage_exchange(Ctx *ctx, const char *from, const char *to) {
    return system_of(from)->exchange(ctx, from, to);
}

Status storage_remove(Ctx *ctx, const char *path) { return system_of(path)->remove(ctx, path); }

typedef struct {
    MemoryPool *pool;
    const char *path;
} Leftovers;

// Nobody is left to hear of a failure, and readers pass over what stays behind.
static void remove_leftovers(void *object) {
    const Leftovers *leftovers = object;
    Ctx ctx = {.arena = arena_create(leftovers->pool), .pool = leftovers->pool};
    Status removed UNUSED = storage_remove(&ctx, leftovers->path);
    arena_release(ctx.arena);
}

void storage_remove_with_arena(Ctx *ctx, const char *path) {
    arena_defer(ctx->arena, remove_leftovers, NEW(ctx->arena, Leftovers, ctx->pool, path));
}

Status storage_sync_folder(Ctx *ctx, const char *folder) {
    return system_of(folder)->sync_folder(ctx, folder);
}

Status file_open(Ctx *ctx, const char *path, File *out) {
    return system_of(path)->open(ctx, path, out);
}

Status file_read(Ctx *ctx, const File *file, int64_t offset, size_t size, void *into) {
    return file->system->read(ctx, file, offset, size, into);
}

Status file_create(Ctx *ctx, const char *path, File *out) {
    return system_of(path)->create(ctx, path, out);
}

Status file_append(Ctx *ctx, File *file, Str bytes) {
    TRY(file->system->append(ctx, file, bytes));
    file->info.size += (int64_t)bytes.length;
    return OK;
}

Status file_finish(Ctx *ctx, File *file) {
    Status status = file->system->sync(ctx, file);
    file_close(file);
    return status;
}

void file_close(File *file) {
    if (file->system)
        file->system->close(file);
    file->system = NULL;
}
