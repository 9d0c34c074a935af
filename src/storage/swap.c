#include "storage/swap.h"

#include "base/hash.h"
#include "storage/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

typedef struct {
    Ctx *ctx;
    Map removed;
    bool is_after_swap;
} Carrier;

// Each of these gives an obstacle, or NULL.

static const char *copy_folder_itself(const char *from, const char *to, const struct stat *status) {
    if (getxattr(from, "system.posix_acl_access", NULL, 0) > 0 ||
        getxattr(from, "system.posix_acl_default", NULL, 0) > 0)
        return "a folder there has an access control list";
    if ((mkdir(to, status->st_mode) != 0 && errno != EEXIST) ||
        chown(to, status->st_uid, status->st_gid) != 0 || chmod(to, status->st_mode) != 0)
        return "a folder there cannot be made again with the same owner";
    return NULL;
}

// Links what is under `from` into `to`.
static const char *carry_over(Carrier *carrier, const char *from, const char *to, bool is_hidden) {
    Ctx *ctx = carrier->ctx;
    struct stat status;
    if (map_get(&carrier->removed, str_of(carrier->is_after_swap ? to : from)) ||
        lstat(from, &status) != 0)
        return NULL;
    if (!S_ISDIR(status.st_mode)) {
        if (link(from, to) == 0 ||
            (errno == EEXIST && lstat(to, &status) == 0 && !S_ISDIR(status.st_mode)))
            return NULL;
        return "a file there cannot be given a second name";
    }
    const char *obstacle = copy_folder_itself(from, to, &status);
    DIR *entries = opendir(from);
    if (!entries)
        return "a folder there cannot be listed";
    for (struct dirent *entry; !obstacle && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        bool hides = is_hidden || name_is_hidden(name);
        if (entry->d_type == DT_DIR && !hides && !strchr(name, '=') && !carrier->is_after_swap)
            obstacle = "it holds folders that are no partitions";
        else
            obstacle =
                carry_over(carrier, path_join(ctx, from, name), path_join(ctx, to, name), hides);
    }
    closedir(entries);
    return obstacle;
}

static Status sync_folders(Ctx *ctx, const char *folder) {
    DIR *entries = opendir(folder);
    Status status = storage_sync_folder(ctx, folder);
    for (struct dirent *entry; entries && status == OK && (entry = readdir(entries));)
        if (entry->d_type != DT_REG && entry->d_type != DT_LNK && strchr(entry->d_name, '='))
            status = sync_folders(ctx, path_join(ctx, folder, entry->d_name));
    if (entries)
        closedir(entries);
    return status;
}

static bool holds_working_folder(const char *folder) {
    char current[PATH_MAX];
    return getcwd(current, sizeof current) && path_within(current, folder);
}

Status swap_folders(Ctx *ctx, const Swap *swap, const char **obstacle) {
    Carrier carrier = {ctx, {ctx->arena}};
    FOR_EACH (folder, swap->removed)
        *map_slot(&carrier.removed, str_of(*folder)) = folder;
    TRY(storage_make_folder(ctx, swap->staged));
    *obstacle = holds_working_folder(swap->live)
                    ? "the working folder lies in it"
                    : carry_over(&carrier, swap->live, swap->staged, false);
    if (*obstacle)
        return OK;
    if (!swap->skips_sync)
        TRY(sync_folders(ctx, swap->staged));
    TRY(storage_make_folder(ctx, path_parent(ctx, swap->live)));
    if (renameat2(AT_FDCWD, swap->staged, AT_FDCWD, swap->live, RENAME_EXCHANGE) != 0) {
        if (rename(swap->staged, swap->live) != 0) // which is enough where it is missing or empty
            *obstacle = "its file system cannot swap two folders";
        return OK;
    }
    carrier.is_after_swap = true; // for files that another program has added meanwhile
    carry_over(&carrier, swap->staged, swap->live, false);
    return OK;
}
