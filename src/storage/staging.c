#include "storage/staging.h"

#include "base/thread.h"
#include "base/uuid.h"
#include "base/warning.h"
#include "storage/s3/upload.h"
#include "storage/swap.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOLDER_PREFIX ".firesteel-staging-"

// ---- Locks on folders, which the system frees when a process dies

typedef int Lock; // a descriptor, or -1

static void Lock_cleanup(const Lock *lock) {
    if (*lock >= 0)
        close(*lock);
}

static Lock lock_open(const char *folder) {
    return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

// Goes on without the lock where the file system has none.
static Status lock_folder(Ctx *ctx, const char *folder, Lock *out) {
    enum { PAUSE_MICROSECONDS = 1000 };
    *out = lock_open(folder);
    while (flock(*out, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        TRY(check_limits(ctx));
        usleep(PAUSE_MICROSECONDS);
    }
    return OK;
}

// ---- The hidden folder

// Those that nobody has locked were left by writers that were killed.
static void remove_abandoned(Ctx *ctx, const char *parent) {
    DIR *entries = opendir(parent);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (!name_starts_with(entry->d_name, HOLDER_PREFIX))
            continue;
        const char *path = path_join(ctx, parent, entry->d_name);
        AUTO(Lock) lock = lock_open(path);
        Status removed UNUSED =
            flock(lock, LOCK_EX | LOCK_NB) == 0 ? storage_remove(ctx, path) : OK;
    }
    if (entries)
        closedir(entries);
}

static Status make_holder(Ctx *ctx, Staging *staging) {
    LOCKED(&staging->mutex);
    if (!staging->holder || staging->holder_lock >= 0 || staging->is_attempt)
        return OK;
    const char *parent = path_parent(ctx, staging->holder);
    AUTO(Lock) lock = -1;
    TRY(storage_make_folder(ctx, parent));
    TRY(lock_folder(ctx, parent, &lock));
    remove_abandoned(ctx, parent);
    TRY(storage_make_folder(ctx, staging->folder));
    return lock_folder(ctx, staging->holder, &staging->holder_lock);
}

static void unlock_holder(void *staging) { Lock_cleanup(&((Staging *)staging)->holder_lock); }

// A rename needs both of its ends under one mount.
static bool can_stage_beside(Ctx *ctx, const char *target) {
    struct statx status;
    if (statx(AT_FDCWD, target, 0, STATX_TYPE, &status) != 0)
        return true;
    return !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
           access(path_parent(ctx, target), W_OK) == 0;
}

Status staging_new(Ctx *ctx, const char *target, const char *id, bool skips_sync, Staging **out) {
    Staging *staging = *out = NEW(ctx->arena, Staging, target, target, skips_sync,
                                  .holder_lock = -1, .mutex = PTHREAD_MUTEX_INITIALIZER);
    if (!path_is_local(target))
        return storage_make_folder(ctx, target); // fails where nothing can be written
    char *real = realpath(target, NULL);         // so that a link stays one
    staging->target = target = name_copy(ctx->arena, real ? real : target);
    free(real);
    staging->holder =
        path_join(ctx, can_stage_beside(ctx, target) ? path_parent(ctx, target) : target,
                  arena_printf(ctx->arena, HOLDER_PREFIX "%s", id));
    staging->folder = path_join(ctx, staging->holder, "files");
    arena_defer(ctx->arena, unlock_holder, staging);
    storage_remove_with_arena(ctx, staging->holder);
    return OK;
}

Status staging_create(Ctx *ctx, Staging *staging, const char *path, File *out) {
    TRY(make_holder(ctx, staging));
    TRY(storage_make_folder(ctx, path_parent(ctx, path)));
    return file_create(ctx, path, out);
}

Status staging_finish(Ctx *ctx, const Staging *staging, File *file) {
    if (!staging->holder)
        return file_flush(ctx, file);
    if (!staging->skips_sync)
        return file_finish(ctx, file);
    file_close(file);
    return OK;
}

// ---- On a cluster

Status staging_encode(Ctx *ctx, Staging *staging, Text *out) {
    wire_put_name(out, staging->target);
    wire_put_name(out, staging->holder);
    wire_put(out, staging->skips_sync);
    return make_holder(ctx, staging);
}

Staging *staging_decode(Wire *wire) {
    Ctx *ctx = wire->ctx;
    const char *target = wire_take_text(wire), *holder = wire_take_name(wire);
    return NEW(ctx->arena, Staging, target,
               holder ? path_join(ctx, holder, uuid_new(ctx->arena)) : target, wire_take_flag(wire),
               holder, -1, PTHREAD_MUTEX_INITIALIZER, .is_attempt = true);
}

void staging_hand_over(const Staging *attempt, File *file, Text *out) {
    wire_put_name(out, path_within(file->info.path, attempt->folder));
    if (attempt->holder)
        wire_put_name(out, file->info.path);
    else
        s3_hand_over(file, out);
}

Status staging_take_over(Wire *wire, Staging *staging, File *out) {
    Ctx *ctx = wire->ctx;
    const char *path = path_join(ctx, staging->folder, wire_take_text(wire));
    if (!staging->holder)
        return s3_take_over(wire, path, out);
    const char *staged = wire_take_text(wire);
    wire_require(wire, path_within(staged, staging->holder));
    TRY(wire_check(wire));
    FileInfo found;
    TRY(storage_inspect(ctx, staged, &found));
    if (found.kind == ENTRY_MISSING)
        return raise_error(
            ctx, E_TASK_WRITE_FAILED,
            "The driver cannot see what a worker wrote for %s. On a cluster, write to "
            "a folder that all nodes share, or to S3.",
            staging->target);
    *out = (File){.info = {path, ENTRY_FILE}};
    TRY(storage_make_folder(ctx, path_parent(ctx, path)));
    return storage_rename(ctx, staged, path);
}

// ---- Committing in steps

static const char *final_path(Ctx *ctx, const Staging *staging, const File *file) {
    return path_join(ctx, staging->target, path_within(file->info.path, staging->folder));
}

// Syncs a folder and those above it, as far as the one that holds the target.
static Status sync_upward(Ctx *ctx, const Staging *staging, const char *folder) {
    if (!staging->holder || staging->skips_sync)
        return OK;
    TRY(storage_sync_folder(ctx, folder));
    const char *parent = path_parent(ctx, folder);
    return path_within(folder, staging->target) && !path_is_root(folder) &&
                   access(parent, R_OK) == 0
               ? sync_upward(ctx, staging, parent)
               : OK;
}

static Status publish(Ctx *ctx, const Staging *staging, File *file, FileInfoList *published) {
    const char *path = final_path(ctx, staging, file), *folder = path_parent(ctx, path);
    TRY(storage_make_folder(ctx, folder));
    list_push(ctx->arena, published, (FileInfo){path});
    TRY(staging->holder ? storage_rename(ctx, file->info.path, path) : file_finish(ctx, file));
    return sync_upward(ctx, staging, folder);
}

// A link is listed as a file, so that what it points to stays.
static Status list_old_files(Ctx *ctx, const Staging *staging, FileInfo place, FileInfoList *out) {
    struct stat status;
    FileInfoList entries = {0};
    if (place.kind == ENTRY_MISSING || strstr(path_name(place.path), HOLDER_PREFIX))
        return OK;
    if (place.kind == ENTRY_FILE ||
        (staging->holder && lstat(place.path, &status) == 0 && S_ISLNK(status.st_mode))) {
        list_push(ctx->arena, out, place);
        return OK;
    }
    if (!staging->holder)
        return storage_list_files(ctx, place.path, out);
    TRY(check_limits(ctx));
    TRY(storage_list(ctx, place.path, &entries));
    FOR_EACH (entry, entries)
        TRY(list_old_files(ctx, staging, *entry, out));
    return OK;
}

static void remove_emptied_folders(Ctx *ctx, const Staging *staging, FileInfoList removed) {
    FOR_EACH (file, removed)
        for (const char *folder = path_parent(ctx, file->path);
             strlen(folder) > strlen(staging->target) && rmdir(folder) == 0;)
            folder = path_parent(ctx, folder);
}

static Status commit_in_steps(Ctx *ctx, const Staging *staging, const FolderChange *change) {
    FileInfoList old = {0}, published = {0};
    FOR_EACH (folder, change->removed) {
        FileInfo place;
        TRY(storage_inspect(ctx, path_join(ctx, staging->target, *folder), &place));
        TRY(list_old_files(ctx, staging, place, &old));
    }
    TRY(storage_make_folder(ctx, staging->target));
    if (change->marker && old.count + change->added.count > 1)
        TRY(storage_remove_files(ctx, LIST_OF(ctx->arena, FileInfoList,
                                              {path_join(ctx, staging->target, change->marker)})));
    Ctx finishing = *ctx; // once begun, this is not to be canceled
    finishing.canceled = NULL;
    FOR_EACH (file, change->added) {
        if (publish(&finishing, staging, *file, &published) != OK) {
            ctx->error = finishing.error;
            Status undone UNUSED = storage_remove_files(&finishing, published);
            return FAILED;
        }
    }
    Status status = storage_remove_files(&finishing, old);
    ctx->error = finishing.error;
    if (staging->holder)
        remove_emptied_folders(ctx, staging, old);
    return status;
}

// ---- Committing at once

static void narrow_to_hold(Ctx *ctx, const char **scope, const char *folder) {
    for (*scope = *scope ? *scope : folder; !path_within(folder, *scope);)
        *scope = path_parent(ctx, *scope);
}

static Status add_marker(Ctx *ctx, const char *folder, const char *marker) {
    AUTO(File) file = {0};
    FileInfo found;
    if (!marker)
        return OK;
    TRY(storage_inspect(ctx, path_join(ctx, folder, marker), &found));
    if (found.kind != ENTRY_MISSING)
        return OK;
    TRY(file_create(ctx, found.path, &file));
    return path_is_local(folder) ? OK : file_finish(ctx, &file);
}

// Swaps the deepest folder that holds the whole change. `obstacle` says why it could not.
static Status commit_by_swap(Ctx *ctx, const Staging *staging, const FolderChange *change,
                             const char **obstacle) {
    const char *scope = NULL;
    NameList removed = {0};
    FileInfo found;
    TRY(storage_inspect(ctx, staging->target, &found));
    if (found.kind == ENTRY_MISSING)
        scope = staging->target;
    FOR_EACH (file, change->added) {
        TRY(storage_inspect(ctx, (*file)->info.path, &found));
        if (found.kind == ENTRY_MISSING)
            return raise_error(ctx, E_TASK_WRITE_FAILED, "Something removed %s during the write.",
                               found.path);
        narrow_to_hold(ctx, &scope, path_parent(ctx, final_path(ctx, staging, *file)));
    }
    FOR_EACH (folder, change->removed) {
        list_push(ctx->arena, &removed, path_join(ctx, staging->target, *folder));
        narrow_to_hold(ctx, &scope, removed.items[removed.count - 1]);
    }
    if (!scope)
        return OK;
    if (path_within(staging->holder, scope)) {
        *obstacle = "it is a mount point, or the folder above it cannot be written";
        return OK;
    }
    const char *staged = path_join(ctx, staging->folder, path_within(scope, staging->target));
    TRY(add_marker(ctx, staging->folder, change->marker));
    TRY(swap_folders(ctx, &(Swap){staged, scope, removed, staging->skips_sync}, obstacle));
    if (!*obstacle && strcmp(scope, staging->target) != 0)
        rmdir(scope); // a partition that was emptied
    return *obstacle ? OK : sync_upward(ctx, staging, path_parent(ctx, scope));
}

Status staging_commit(Ctx *ctx, Staging *staging, const FolderChange *change) {
    AUTO(Lock) lock = -1;
    const char *obstacle = NULL;
    TRY(make_holder(ctx, staging));
    if (staging->holder)
        TRY(lock_folder(ctx, path_parent(ctx, staging->target), &lock));
    TRY(check_limits(ctx)); // the last moment at which the write can be canceled
    bool takes_steps =
        !staging->holder || (change->added.count == 1 && change->removed.count == 0 &&
                             access(staging->target, F_OK) == 0);
    if (!takes_steps)
        TRY(commit_by_swap(ctx, staging, change, &obstacle));
    if (obstacle)
        TRY(warn(
            ctx,
            "The files in %s are changed one by one, because %s. A crash meanwhile could leave "
            "new files beside old ones. Write to a folder of its own to avoid that.",
            staging->target, obstacle));
    if (takes_steps || obstacle)
        TRY(commit_in_steps(ctx, staging, change));
    TRY(add_marker(ctx, staging->target, change->marker));
    Lock_cleanup(&lock);
    lock = -1;
    return staging->holder ? storage_remove(ctx, staging->holder) : OK;
}
