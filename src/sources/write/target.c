#include "sources/write/target.h"

#include "base/uuid.h"
#include "sources/files/partition_path.h"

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

static Status read_options(Ctx *ctx, SettingList options, WriteTarget *target) {
    static const char key[] = "mapreduce.fileoutputcommitter.marksuccessfuljobs";
    const char *mode = options_get(options, "partitionOverwriteMode");
    if (mode && !name_equal_ignoring_case(mode, "static") &&
        !name_equal_ignoring_case(mode, "dynamic"))
        return raise_bad_option(
            ctx, "The option `partitionOverwriteMode` must be static or dynamic, not '%s'.", mode);
    SettingList hadoop = options_with_settings(ctx, options, "mapreduce.");
    bool marks = true;
    TRY(options_refuse(ctx, hadoop, "mapreduce.output.basename", "part"));
    TRY(options_get_flag(ctx, hadoop, key, &marks));
    target->marks_success =
        marks && (target->mode != WRITE_OVERWRITE_DYNAMIC || target->partition_columns.count == 0);
    return refuse_storage_options(ctx, target->path, options);
}

Status write_target_new(Ctx *ctx, const WriteOptions *options, NameList partition_columns,
                        WriteTarget **out) {
    WriteTarget *target =
        NEW(ctx->arena, WriteTarget, .id = uuid_new(ctx->arena), .mode = options->mode,
            .report = options->report, .partition_columns = partition_columns);
    FileInfo found;
    *out = NULL;
    TRY(path_resolve(ctx, options->path, &target->path));
    TRY(read_options(ctx, options->options, target));
    TRY(staging_new(ctx, target->path, target->id, options->skips_sync, &target->staging));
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
    *out = target;
    return OK;
}

WriteTarget *write_target_in_place(Ctx *ctx, const char *folder, NameList partition_columns) {
    return NEW(ctx->arena, WriteTarget, .path = folder, .id = uuid_new(ctx->arena),
               .staging =
                   NEW(ctx->arena, Staging, folder, folder, .mutex = PTHREAD_MUTEX_INITIALIZER),
               .partition_columns = partition_columns);
}

// Adds the partitions at or under `folder`, which is relative, that have the static values.
static Status find_replaced(Ctx *ctx, const WriteTarget *target, const char *folder, size_t depth,
                            NameList *out) {
    if (depth == target->partition_columns.count) {
        list_push(ctx->arena, out, folder);
        return OK;
    }
    FileInfoList entries = {0};
    TRY(storage_list_if_any(ctx, path_join(ctx, target->path, folder), &entries));
    const char *wanted = target->replaced_names.items[depth], *column, *value;
    FOR_EACH (entry, entries) {
        const char *name = path_name(entry->path);
        if (entry->kind == ENTRY_FOLDER && (!wanted || strcmp(name, wanted) == 0) &&
            partition_name_parse(ctx->arena, name, &column, &value) &&
            name_equal_ignoring_case(column, target->partition_columns.items[depth]))
            TRY(find_replaced(ctx, target, path_within(entry->path, target->path), depth + 1, out));
    }
    return OK;
}

Status write_target_commit(Ctx *ctx, const WriteTarget *target, NameList folders, FileList files) {
    FolderChange change = {files, .marker = target->marks_success ? "_SUCCESS" : NULL};
    if (target->replaces_all)
        list_push(ctx->arena, &change.removed, "");
    else if (target->mode == WRITE_OVERWRITE_DYNAMIC)
        change.removed = folders;
    else if (target->mode == WRITE_OVERWRITE)
        TRY(find_replaced(ctx, target, "", 0, &change.removed));
    WriteReport *report = target->report;
    for (size_t i = 0; report && i < folders.count; i++)
        list_push(report->arena, &report->folders, name_copy(report->arena, folders.items[i]));
    if (report && report->before_commit)
        TRY(report->before_commit(ctx, report));
    return staging_commit(ctx, target->staging, &change);
}
