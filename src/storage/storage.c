// Paths, and the choice of a file system for each.
#include "storage/file_system.h"

#include "base/settings.h"
#include "storage/allowed.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

bool path_is_web(const char *path) { return name_starts_with(path, "http"); }

// path_resolve lets no other kind of path through.
static const FileSystem *system_of(const char *path) {
    return path_is_local(path) ? &local_file_system
           : path_is_web(path) ? &web_file_system
                               : &s3_file_system;
}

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

static Status resolve_remote(Ctx *ctx, Str scheme, const char *path, const char **out) {
    const char *name = name_lower(ctx->arena, str_copy(ctx->arena, scheme));
    const char *rest = path + scheme.length + strlen(":/");
    bool is_web = strcmp(name, "http") == 0 || strcmp(name, "https") == 0;
    if (!is_web && strcmp(name, "s3") != 0 && strcmp(name, "s3a") != 0)
        return raise_not_built(ctx, "Storage with the scheme `%s`", name);
    if (rest[0] != '/' || rest[1] == '/' || !rest[1])
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "%s:// must be followed by a %s.", name, is_web ? "host" : "bucket");
    size_t length = strcspn(++rest, is_web ? "" : "/");
    if (!is_web && (memchr(rest, ':', length) || memchr(rest, '@', length)))
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "An S3 path cannot hold credentials or a port. Use the fs.s3a settings.");
    Text key = {ctx->arena};
    add_parts(&key, rest + length);
    *out = arena_printf(ctx->arena, "%s://%.*s%s", name, (int)length, rest, text_finish(&key));
    return OK;
}

static Status normalize(Ctx *ctx, const char *path, const char **out) {
    if (!*path)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED, "A path cannot be empty.");
    Str scheme = path_scheme(path);
    if (str_equal_ignoring_case(scheme, STR("file")))
        path += strlen(name_starts_with(path, "file://localhost/") ? "file://localhost" : "file:");
    else if (scheme.length > 0)
        return resolve_remote(ctx, scheme, path, out);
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

Status path_resolve(Ctx *ctx, const char *path, const char **out) {
    TRY(normalize(ctx, path, out));
    return allowed_check(ctx, *out);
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

size_t path_root_length(const char *path) {
    size_t scheme = path_scheme(path).length, start = scheme + strlen("://");
    return scheme > 0 && path[start - 1] == '/' ? start + strcspn(path + start, "/") : 0;
}

bool path_is_root(const char *path) {
    return strcmp(path, "/") == 0 || !path[path_root_length(path)];
}

const char *path_parent(Ctx *ctx, const char *path) {
    if (path_is_root(path))
        return path;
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

// A folder's files come before those of one whose name goes on from it.
static int compare_paths(const void *first, const void *second) {
    const char *a = ((const FileInfo *)first)->path, *b = ((const FileInfo *)second)->path;
    for (; *a && *a == *b; a++)
        b++;
    return COMPARE(*a == '/' ? 1 : (uint8_t)*a, *b == '/' ? 1 : (uint8_t)*b);
}

static void sort_from(size_t first, FileInfoList *entries) {
    if (entries->count > first)
        qsort(entries->items + first, entries->count - first, sizeof(FileInfo), compare_paths);
}

Status storage_list(Ctx *ctx, const char *folder, FileInfoList *out) {
    size_t first = out->count;
    TRY(system_of(folder)->list(ctx, folder, out));
    sort_from(first, out);
    return OK;
}

Status storage_list_if_any(Ctx *ctx, const char *folder, FileInfoList *out) {
    FileInfo found;
    TRY(storage_inspect(ctx, folder, &found));
    return found.kind == ENTRY_FOLDER ? storage_list(ctx, folder, out) : OK;
}

bool storage_lists_files(const char *path) { return system_of(path)->list_files != NULL; }

Status storage_list_files(Ctx *ctx, const char *folder, FileInfoList *out) {
    size_t first = out->count;
    TRY(system_of(folder)->list_files(ctx, folder, out));
    sort_from(first, out);
    return OK;
}

Status storage_make_folder(Ctx *ctx, const char *path) {
    return system_of(path)->make_folder(ctx, path);
}

Status storage_rename(Ctx *ctx, const char *from, const char *to) {
    if (!system_of(from)->rename || system_of(from) != system_of(to))
        return raise_not_built(ctx, "Moving %s to %s", from, to);
    return system_of(from)->rename(ctx, from, to);
}

Status storage_remove_files(Ctx *ctx, FileInfoList files) {
    if (files.count > 0 && system_of(files.items[0].path)->remove_files)
        return system_of(files.items[0].path)->remove_files(ctx, files);
    FOR_EACH (file, files)
        TRY(storage_remove(ctx, file->path));
    return OK;
}

Status storage_remove(Ctx *ctx, const char *path) { return system_of(path)->remove(ctx, path); }

// Nobody is left to hear of a failure, and readers pass over what stays behind.
void storage_discard(const Ctx *ctx, const char *path) {
    Ctx tidying = {.arena = arena_create(ctx->pool), .pool = ctx->pool, .settings = ctx->settings};
    Status removed UNUSED = storage_remove(&tidying, path);
    arena_release(tidying.arena);
}

typedef struct {
    MemoryPool *pool;
    const Settings *settings;
    const char *path;
} Leftovers;

static void remove_leftovers(void *object) {
    const Leftovers *leftovers = object;
    storage_discard(&(Ctx){.pool = leftovers->pool, .settings = leftovers->settings},
                    leftovers->path);
}

void storage_remove_with_arena(Ctx *ctx, const char *path) {
    const Settings *settings =
        path_is_local(path) ? NULL : settings_copy(ctx->arena, ctx->settings);
    arena_defer(ctx->arena, remove_leftovers,
                NEW(ctx->arena, Leftovers, ctx->pool, settings, path));
}

Status storage_sync_folder(Ctx *ctx, const char *folder) {
    return system_of(folder)->sync_folder ? system_of(folder)->sync_folder(ctx, folder) : OK;
}

Status file_open(Ctx *ctx, const char *path, File *out) {
    FileInfo found;
    TRY(allowed_check(ctx, path)); // a folder that is allowed may hold a link that is not
    if (system_of(path)->open)
        return system_of(path)->open(ctx, path, out);
    TRY(storage_inspect(ctx, path, &found));
    if (found.kind != ENTRY_FILE)
        return raise_error(ctx, E_FAILED_READ_FILE__FILE_NOT_EXIST, "There is no file %s.", path);
    return file_open_listed(ctx, &found, out);
}

Status file_open_listed(Ctx *ctx, const FileInfo *listed, File *out) {
    if (system_of(listed->path)->open_listed)
        return system_of(listed->path)->open_listed(ctx, listed, out);
    TRY(file_open(ctx, listed->path, out));
    if (listed->version == FILE_NEVER_CHANGES ? out->info.size == listed->size
                                              : file_is_unchanged(&out->info, listed))
        return OK;
    file_close(out);
    return raise_changed(ctx, listed->path);
}

void file_expect(const File *file, FileRangeList ranges, bool is_certain) {
    if (file->system->expect)
        file->system->expect(file, ranges, is_certain);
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

Status file_flush(Ctx *ctx, File *file) {
    return file->system->flush ? file->system->flush(ctx, file) : OK;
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

Status blame_file(Ctx *ctx, const char *path) {
    if (ctx->error.condition != E_UNNAMED)
        return FAILED;
    return raise_error(ctx, E_FAILED_READ_FILE__NO_HINT, "Cannot read the file %s. %s", path,
                       name_copy(ctx->arena, ctx->error.message));
}
