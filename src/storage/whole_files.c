#include "storage/whole_files.h"

#include "base/uuid.h"
#include "storage/s3/request.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

Status storage_read_whole(Ctx *ctx, const FileInfo *info, Str *out) {
    AUTO(File) file = {0};
    TRY(file_open_listed(ctx, info, &file));
    size_t size = (size_t)info->size;
    char *bytes = arena_reserve(ctx, ctx->arena, size + 1);
    if (!bytes)
        return FAILED;
    *out = (Str){bytes, size};
    return size > 0 ? file_read(ctx, &file, 0, size, bytes) : OK;
}

static Status write_whole(Ctx *ctx, const char *path, Str bytes) {
    AUTO(File) file = {0};
    TRY(file_create(ctx, path, &file));
    TRY(file_append(ctx, &file, bytes));
    return file_finish(ctx, &file);
}

// Some file systems have only one of the two ways to refuse a name that is taken.
static bool give_name(const char *draft, const char *path, bool replaces) {
    return renameat2(AT_FDCWD, draft, AT_FDCWD, path, replaces ? 0 : RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && link(draft, path) == 0);
}

static Status put_locally(Ctx *ctx, const char *path, Str bytes, bool replaces, bool *was_made) {
    const char *folder = path_parent(ctx, path);
    const char *draft = arena_printf(ctx->arena, "%s/.%s.tmp", folder, uuid_new(ctx->arena));
    TRY(storage_make_folder(ctx, folder));
    Status status = write_whole(ctx, draft, bytes);
    *was_made = status == OK && give_name(draft, path, replaces);
    if (status == OK && !*was_made && errno != EEXIST)
        status = raise_as(ctx, EXCEPTION_SPARK, E_TASK_WRITE_FAILED, "Cannot create %s: %s.", path,
                          strerror(errno));
    unlink(draft);
    return *was_made ? storage_sync_folder(ctx, folder) : status;
}

static Status put_new_object(Ctx *ctx, const char *path, Str bytes, bool *was_made) {
    enum { HTTP_CONFLICT = 409, HTTP_PRECONDITION_FAILED = 412, MOST_CONFLICTS = 20 };
    Object object;
    HttpResponse response;
    HttpRequest request = {"PUT", .body = bytes,
                           .headers = LIST_OF(ctx->arena, SettingList, {"if-none-match", "*"})};
    TRY(object_find(ctx, path, &object));
    int conflicts = 0;
    do { // a conflict says that another's request was under way, and not how that ended
        response = (HttpResponse){0};
        *was_made = s3_send(ctx, &object, (SettingList){0}, &request, &response) == OK;
    } while (response.status == HTTP_CONFLICT && ++conflicts < MOST_CONFLICTS);
    if (*was_made || response.status != HTTP_PRECONDITION_FAILED)
        return *was_made ? OK : FAILED;
    // A request whose answer was lost is sent again, and then meets its own object.
    FileInfo found;
    Str held;
    TRY(storage_inspect(ctx, path, &found));
    if (found.kind != ENTRY_FILE || found.size != (int64_t)bytes.length)
        return OK;
    TRY(storage_read_whole(ctx, &found, &held));
    *was_made = str_equal(held, bytes);
    return OK;
}

Status storage_put_new(Ctx *ctx, const char *path, Str bytes, bool *was_made) {
    if (path_is_web(path))
        return raise_not_built(ctx, "Writing to %s", path);
    return path_is_local(path) ? put_locally(ctx, path, bytes, false, was_made)
                               : put_new_object(ctx, path, bytes, was_made);
}

Status storage_put(Ctx *ctx, const char *path, Str bytes) {
    return path_is_local(path) ? put_locally(ctx, path, bytes, true, &(bool){0})
                               : write_whole(ctx, path, bytes);
}
