// The machine's own file system.
#include "storage/file_system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REMOVE_OPEN_FOLDERS = 16, LARGE_WRITE = 1 << 20 };

static Status raise_system_error(Ctx *ctx, Condition condition, const char *verb,
                                 const char *path) {
    return raise_as(ctx, EXCEPTION_SPARK, condition, "Cannot %s %s: %s.", verb, path,
                    strerror(errno));
}

static FileInfo info_of(const char *path, const struct stat *status) {
    return (FileInfo){
        .path = path,
        .kind = S_ISDIR(status->st_mode) ? ENTRY_FOLDER : ENTRY_FILE,
        .size = status->st_size,
        .modified = (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000 +
                              (uint64_t)status->st_mtim.tv_nsec),
    };
}

static Status local_inspect(Ctx *ctx, const char *path, FileInfo *out) {
    struct stat status;
    *out = (FileInfo){.path = path, .kind = ENTRY_MISSING};
    if (stat(path, &status) == 0)
        *out = info_of(path, &status);
    else if (errno != ENOENT && errno != ENOTDIR)
        return raise_system_error(ctx, E_FAILED_READ_FILE__NO_HINT, "look at", path);
    return OK;
}

static Status local_list(Ctx *ctx, const char *folder, FileInfoList *out) {
    DIR *entries = opendir(folder);
    if (!entries)
        return raise_system_error(ctx, E_FAILED_READ_FILE__NO_HINT, "list", folder);
    Status status = OK;
    for (struct dirent *entry; status == OK && (entry = readdir(entries));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        FileInfo info;
        status = local_inspect(ctx, path_join(ctx, folder, entry->d_name), &info);
        if (info.kind != ENTRY_MISSING)
            list_push(ctx->arena, out, info);
    }
    closedir(entries);
    return status;
}

static Status local_make_folder(Ctx *ctx, const char *path) {
    FileInfo info;
    TRY(local_inspect(ctx, path, &info));
    if (info.kind == ENTRY_FOLDER)
        return OK;
    TRY(local_make_folder(ctx, path_parent(ctx, path)));
    if (mkdir(path, 0777) != 0 && (errno != EEXIST || info.kind == ENTRY_FILE))
        return raise_system_error(ctx, E_TASK_WRITE_FAILED, "make the folder", path);
    return OK;
}

static Status local_rename(Ctx *ctx, const char *from, const char *to) {
    if (rename(from, to) != 0)
        return raise_system_error(ctx, E_FAILED_RENAME_TEMP_FILE, "move data to", to);
    return OK;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *place) {
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

static Status local_remove(Ctx *ctx, const char *path) {
    if (nftw(path, remove_entry, REMOVE_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        return raise_system_error(ctx, E_TASK_WRITE_FAILED, "remove", path);
    return OK;
}

static Status local_sync(Ctx *ctx, File *file) {
    if (fsync((int)file->handle) != 0 && errno != EINVAL)
        return raise_system_error(ctx, E_TASK_WRITE_FAILED, "write", file->info.path);
    return OK;
}

static Status local_open(Ctx *ctx, const char *path, File *out) {
    // Without O_NONBLOCK, a named pipe among a table's files would hang the query.
    int handle = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (handle < 0)
        return raise_system_error(
            ctx, errno == ENOENT ? E_FAILED_READ_FILE__FILE_NOT_EXIST : E_FAILED_READ_FILE__NO_HINT,
            "open the file", path);
    struct stat status;
    if (fstat(handle, &status) != 0) {
        close(handle);
        return raise_system_error(ctx, E_FAILED_READ_FILE__NO_HINT, "look at", path);
    }
    *out = (File){&local_file_system, info_of(path, &status), handle};
    return OK;
}

static Status local_sync_folder(Ctx *ctx, const char *folder) {
    AUTO(File) file = {0};
    TRY(local_open(ctx, folder, &file));
    return local_sync(ctx, &file);
}

static Status local_read(Ctx *ctx, const File *file, int64_t offset, size_t size, void *into) {
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread((int)file->handle, (char *)into + done, size - done, offset + (int64_t)done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return raise_unreadable(ctx, file->info.path,
                                    count == 0 ? "it ends too soon" : strerror(errno));
    }
    return OK;
}

static Status local_create(Ctx *ctx, const char *path, File *out) {
    int handle = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (handle < 0)
        return raise_system_error(ctx, E_TASK_WRITE_FAILED, "create", path);
    *out = (File){&local_file_system, {.path = path, .kind = ENTRY_FILE}, handle};
    return OK;
}

static Status local_append(Ctx *ctx, File *file, Str bytes) {
    for (size_t done = 0; done < bytes.length;) {
        ssize_t count = write((int)file->handle, bytes.data + done, bytes.length - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return raise_system_error(ctx, E_TASK_WRITE_FAILED, "write", file->info.path);
    }
    // The disk works while the next block is encoded, which leaves little for the final sync.
    if (bytes.length >= LARGE_WRITE)
        sync_file_range((int)file->handle, file->info.size, (off_t)bytes.length,
                        SYNC_FILE_RANGE_WRITE);
    return OK;
}

static void local_close(File *file) { close((int)file->handle); }

const FileSystem local_file_system = {
    .inspect = local_inspect,
    .list = local_list,
    .make_folder = local_make_folder,
    .rename = local_rename,
    .remove = local_remove,
    .sync_folder = local_sync_folder,
    .open = local_open,
    .read = local_read,
    .create = local_create,
    .append = local_append,
    .sync = local_sync,
    .close = local_close,
};
