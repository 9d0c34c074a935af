// What RESTORE commits, and what VACUUM may remove.
#include "base/hash.h"
#include "base/thread.h"
#include "sources/delta/internal.h"

#include <inttypes.h>
#include <sys/stat.h>

// ---- RESTORE

static DeltaFileList files_not_among(Arena *arena, DeltaFileList files, DeltaFileList others) {
    Map keys = {arena};
    DeltaFileList rest = {0};
    FOR_EACH (other, others)
        *map_slot(&keys, delta_file_key(arena, *other)) = &keys;
    FOR_EACH (file, files)
        if (!map_get(&keys, delta_file_key(arena, *file)))
            list_push(arena, &rest, *file);
    return rest;
}

static Status check_still_there(Ctx *ctx, const LakeTable *past, const DeltaFile *file) {
    const char *paths[] = {file->path, NULL};
    if (file->deleted)
        TRY(deletion_vector_path(ctx, past->location, file->deleted, &paths[1]));
    for (size_t i = 0; i < COUNT_OF(paths) && paths[i]; i++) {
        FileInfo found;
        TRY(storage_inspect(ctx, paths[i], &found));
        if (found.kind != ENTRY_FILE)
            return raise_error(ctx, E_DELTA_CANNOT_RESTORE_TABLE_VERSION,
                               "Version %" PRId64 " cannot be restored, since its file %s is gone.",
                               past->version, paths[i]);
    }
    return OK;
}

static void add_totals(Ctx *ctx, SettingList *metrics, DeltaFileList files, const char *count_key,
                       const char *size_key) {
    uint64_t size = 0;
    FOR_EACH (file, files)
        size += (uint64_t)(*file)->size;
    list_push(ctx->arena, metrics,
              (Setting){count_key, arena_printf(ctx->arena, "%zu", files.count)});
    list_push(ctx->arena, metrics, (Setting){size_key, arena_printf(ctx->arena, "%" PRIu64, size)});
}

// The protocol never goes back, no id is given twice, and commits keep their times if they did.
static LakeTable *with_past_definition(Ctx *ctx, const LakeTable *table, const LakeTable *past) {
    static const char *const kept[] = {PROPERTY_LAST_ID, PROPERTY_COMMIT_TIMES,
                                       PROPERTY_COMMIT_TIMES_SINCE, PROPERTY_COMMIT_TIMES_FROM};
    DeltaTable *state = arena_copy(ctx->arena, table->state, sizeof *state);
    DeltaMetadata *metadata = arena_copy(ctx->arena, delta_of(past)->metadata, sizeof *metadata);
    for (size_t i = delta_of(past)->mapping ? 0 : 1; i < COUNT_OF(kept); i++)
        property_put(ctx->arena, &metadata->configuration, kept[i],
                     options_get(table->properties, kept[i]));
    state->metadata = metadata;
    state->clustering = delta_of(past)->clustering;
    LakeTable *restored = lake_with_files(ctx->arena, table, table->files);
    restored->state = state;
    return restored;
}

Status delta_restore(Ctx *ctx, const LakeTable *table, const LakeTable *past, LakeChange change,
                     SettingList *metrics) {
    DeltaFileList now = delta_of(table)->snapshot->state.added,
                  then = delta_of(past)->snapshot->state.added;
    DeltaActions actions = {.added = files_not_among(ctx->arena, then, now),
                            .removed =
                                delta_removals(ctx, files_not_among(ctx->arena, now, then), true)};
    FOR_EACH (file, actions.added) {
        TRY(check_still_there(ctx, past, *file));
        DeltaFile *again = arena_copy(ctx->arena, *file, sizeof **file);
        again->changes_data = true;
        *file = again;
    }
    add_totals(ctx, &change.metrics, then, "numOfFilesAfterRestore", "tableSizeAfterRestore");
    add_totals(ctx, &change.metrics, actions.removed, "numRemovedFiles", "removedFilesSize");
    add_totals(ctx, &change.metrics, actions.added, "numRestoredFiles", "restoredFilesSize");
    *metrics = change.metrics;
    change.operation = LAKE_OVERWRITE;
    change.read = &(LakeFilter){0};
    return delta_commit_actions(ctx, with_past_definition(ctx, table, past), &change, actions);
}

// ---- VACUUM

typedef struct {
    const char *root;
    int64_t cutoff; // what is older and not needed goes
    // By their paths. A link can give the root another name, so those outside it go by their names.
    Map needed;
    FileInfoList *garbage;
} Sweep;

static void keep_path(Sweep *sweep, const char *path) {
    if (path)
        *map_slot(&sweep->needed, str_of(path_within(path, sweep->root) ? path : path_name(path))) =
            sweep;
}

static Status keep_files(Ctx *ctx, Sweep *sweep, DeltaFileList files, int64_t since) {
    FOR_EACH (file, files) {
        const char *vector = NULL;
        if ((*file)->time < since)
            continue;
        if ((*file)->deleted)
            TRY(deletion_vector_path(ctx, sweep->root, (*file)->deleted, &vector));
        keep_path(sweep, (*file)->path);
        keep_path(sweep, vector);
    }
    return OK;
}

// A checkpoint forgets removals after the table's own retention, which may be the shorter.
static Status keep_recent_commits(Ctx *ctx, Sweep *sweep, const DeltaLog *log) {
    FOR_EACH (commit, log->commits) {
        const DeltaActions *actions;
        if (commit->time < sweep->cutoff)
            continue;
        TRY(delta_read_commit(ctx, log, commit->version, &actions));
        TRY(keep_files(ctx, sweep, actions->removed, INT64_MIN));
        TRY(keep_files(ctx, sweep, actions->change_data, INT64_MIN));
    }
    return OK;
}

static bool is_passed_over(const FileInfo *entry) {
    const char *name = path_name(entry->path);
    struct stat status;
    if (path_is_local(entry->path) && (lstat(entry->path, &status) != 0 || S_ISLNK(status.st_mode)))
        return true;
    bool holds_data =
        entry->kind == ENTRY_FOLDER && (strcmp(name, "_change_data") == 0 || strchr(name, '='));
    return (*name == '_' || *name == '.') && !holds_data;
}

static Status sweep_folder(Ctx *ctx, Sweep *sweep, const char *folder) {
    FileInfoList entries = {0};
    TRY(check_limits(ctx));
    TRY(storage_list(ctx, folder, &entries));
    FOR_EACH (entry, entries)
        if (folder != sweep->root && strcmp(path_name(entry->path), DELTA_LOG_FOLDER) == 0)
            return OK; // it is another table
    FOR_EACH (entry, entries) {
        if (is_passed_over(entry))
            continue;
        if (entry->kind == ENTRY_FOLDER)
            TRY(sweep_folder(ctx, sweep, entry->path));
        else if (entry->modified / 1000000 < sweep->cutoff &&
                 !map_get(&sweep->needed, str_of(entry->path)) &&
                 !map_get(&sweep->needed, str_of(path_name(entry->path))))
            list_push(ctx->arena, sweep->garbage, *entry);
    }
    return OK;
}

// The time is the query's, which is before the log was read: a file that is committed since is safe
// if it is younger than that by less than the retention.
Status delta_find_garbage(Ctx *ctx, const LakeTable *table, int64_t retention, FileInfoList *out) {
    const DeltaActions *state = &delta_of(table)->snapshot->state;
    Sweep sweep = {table->location, ctx->started_at / 1000 - retention, {ctx->arena}, out};
    DeltaLog log;
    TRY(protocol_check_writable(ctx, table->location, state->protocol));
    TRY(delta_timed_log(ctx, table, &log));
    TRY(keep_files(ctx, &sweep, state->added, INT64_MIN));
    TRY(keep_files(ctx, &sweep, state->removed, sweep.cutoff));
    TRY(keep_recent_commits(ctx, &sweep, &log));
    return sweep_folder(ctx, &sweep, sweep.root);
}
