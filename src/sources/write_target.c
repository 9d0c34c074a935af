#include "sources/write_target.h"

#include "base/hash.h"
#include "base/uuid.h"
#include "sources/partition_path.h"
#include "storage/storage.h"

static Status name_replaced_folders(Ctx *ctx, SettingList static_partition, WriteTarget *target) {
    NameList columns = target->partition_columns;
    target->replaced_names =
        (NameList){NEW_ARRAY(ctx->arena, const char *, columns.count), columns.count};
    FOR_EACH (value, static_partition) {
        size_t i = 0;
        while (i < columns.count && !name_equal_ignoring_case(columns.items[i], value->key))
            i++;
        if (i == columns.count)
            return raise_error(ctx, E_NON_PARTITION_COLUMN, "`%s` is not a partition column.",
                               value->key);
        target->replaced_names.items[i] = partition_folder(
            ctx, LIST_OF(ctx->arena, SettingList, (Setting){columns.items[i], value->value}));
    }
    return OK;
}

Status write_target_new(Ctx *ctx, const WriteOptions *options, NameList partition_columns,
                        WriteTarget **out) {
    WriteTarget *target = NEW(ctx->arena, WriteTarget, .id = uuid_new(ctx->arena),
                              .mode = options->mode, .skips_sync = options->skips_sync,
                              .report = options->report, .partition_columns = partition_columns);
    FileInfo found;
    *out = NULL;
    TRY(path_resolve(ctx, options->path, &target->path));
    TRY(storage_inspect(ctx, target->path, &found));
    if (found.kind != ENTRY_MISSING && options->mode == WRITE_IGNORE)
        return OK;
    if (found.kind != ENTRY_MISSING && options->mode == WRITE_ERROR_IF_EXISTS)
        return raise_error(ctx, E_PATH_ALREADY_EXISTS,
                           "The path %s already exists. Use the mode \"overwrite\" to replace it.",
                           path_uri(ctx, target->path));
    if (options->mode == WRITE_OVERWRITE)
        TRY(name_replaced_folders(ctx, options->static_partition, target));
    target->replaces_all =
        options->mode == WRITE_OVERWRITE
            ? options->static_partition.count == 0
            : options->mode == WRITE_OVERWRITE_DYNAMIC && partition_columns.count == 0;
    // A rename needs both ends on one file system, and a folder cannot be swapped with its parent.
    bool is_inside = found.kind != ENTRY_MISSING && !target->replaces_all;
    target->staging = path_join(ctx, is_inside ? target->path : path_parent(ctx, target->path),
                                arena_printf(ctx->arena, ".staging-%s", target->id));
    storage_remove_with_arena(ctx, target->staging);
    *out = target;
    return OK;
}

// Syncs a folder and those above it, up to and including `top`.
static Status sync_up_to(Ctx *ctx, const WriteTarget *target, const char *folder, const char *top) {
    if (target->skips_sync)
        return OK;
    for (; strlen(folder) > strlen(top); folder = path_parent(ctx, folder))
        TRY(storage_sync_folder(ctx, folder));
    return storage_sync_folder(ctx, top);
}

static Status replace_folder(Ctx *ctx, const char *staged, const char *final) {
    FileInfo old;
    TRY(storage_inspect(ctx, final, &old));
    TRY(storage_make_folder(ctx, path_parent(ctx, final)));
    return (old.kind == ENTRY_MISSING ? storage_rename : storage_exchange)(ctx, staged, final);
}

static Status add_files(Ctx *ctx, const char *staged, const char *final, NameList *added) {
    FileInfoList files = {0};
    TRY(storage_list(ctx, staged, &files));
    TRY(storage_make_folder(ctx, final));
    FOR_EACH (file, files) {
        const char *path = path_join(ctx, final, path_name(file->path));
        TRY(storage_rename(ctx, file->path, path));
        list_push(ctx->arena, added, path);
    }
    return OK;
}

// Removes the partitions under `folder` that were to be replaced but got no rows.
static Status remove_stale(Ctx *ctx, const WriteTarget *target, const Map *written,
                           const char *folder, size_t depth) {
    if (depth == target->partition_columns.count)
        return map_get(written, str_of(folder)) ? OK : storage_remove(ctx, folder);
    FileInfoList entries = {0};
    TRY(storage_list(ctx, folder, &entries));
    const char *wanted = target->replaced_names.items[depth], *column, *value;
    FOR_EACH (entry, entries) {
        const char *name = path_name(entry->path);
        if (entry->kind == ENTRY_FOLDER && (!wanted || strcmp(name, wanted) == 0) &&
            partition_name_parse(ctx->arena, name, &column, &value) &&
            name_equal_ignoring_case(column, target->partition_columns.items[depth]))
            TRY(remove_stale(ctx, target, written, entry->path, depth + 1));
    }
    return OK;
}

static Status merge_folders(Ctx *ctx, const WriteTarget *target, NameList folders,
                            NameList *added) {
    bool replaces = target->mode == WRITE_OVERWRITE || target->mode == WRITE_OVERWRITE_DYNAMIC;
    Map written = {ctx->arena};
    FOR_EACH (folder, folders) {
        const char *staged = path_join(ctx, target->staging, *folder);
        const char *final = path_join(ctx, target->path, *folder);
        TRY(replaces ? replace_folder(ctx, staged, final) : add_files(ctx, staged, final, added));
        TRY(sync_up_to(ctx, target, final, target->path));
        *map_slot(&written, str_of(final)) = folder;
    }
    return target->mode == WRITE_OVERWRITE ? remove_stale(ctx, target, &written, target->path, 0)
                                           : OK;
}

static Status mark_success(Ctx *ctx, const char *folder) {
    const char *path = path_join(ctx, folder, "_SUCCESS");
    AUTO(File) file = {0};
    FileInfo found;
    TRY(storage_inspect(ctx, path, &found));
    return found.kind == ENTRY_MISSING ? file_create(ctx, path, &file) : OK;
}

static Status commit_whole(Ctx *ctx, const WriteTarget *target, NameList folders) {
    TRY(storage_make_folder(ctx, target->staging));
    TRY(mark_success(ctx, target->staging));
    FOR_EACH (folder, folders)
        TRY(sync_up_to(ctx, target, path_join(ctx, target->staging, *folder), target->staging));
    TRY(replace_folder(ctx, target->staging, target->path));
    const char *parent = path_parent(ctx, target->path);
    return sync_up_to(ctx, target, parent, parent);
}

static Status commit_into(Ctx *ctx, const WriteTarget *target, NameList folders) {
    NameList added = {0};
    if (merge_folders(ctx, target, folders, &added) == OK && mark_success(ctx, target->path) == OK)
        return OK;
    Ctx undoing = *ctx; // keeps the first error
    FOR_EACH (path, added)
        if (storage_remove(&undoing, *path) != OK)
            break;
    return FAILED;
}

Status write_target_commit(Ctx *ctx, const WriteTarget *target, NameList folders) {
    FileInfo found;
    TRY(check_limits(ctx)); // the last moment at which the write can be canceled
    TRY(storage_inspect(ctx, target->path, &found));
    bool is_whole = target->replaces_all || found.kind == ENTRY_MISSING;
    TRY((is_whole ? commit_whole : commit_into)(ctx, target, folders));
    WriteReport *report = target->report;
    for (size_t i = 0; report && i < folders.count; i++)
        list_push(report->arena, &report->folders, name_copy(report->arena, folders.items[i]));
    return storage_remove(ctx, target->staging);
}
