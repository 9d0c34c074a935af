#include "sources/delta/log.h"

#include "base/hash.h"
#include "sources/delta/properties.h"
#include "sources/lake/lake.h"
#include "types/metadata.h"
#include "types/number_text.h"

#include <fnmatch.h>
#include <inttypes.h>

enum { VERSION_DIGITS = 20, PART_DIGITS = 10 };

// ---- Listing

int64_t delta_version_of_name(const char *name) {
    int64_t version;
    bool is_numbered = strspn(name, "0123456789") == VERSION_DIGITS &&
                       name[VERSION_DIGITS] == '.' &&
                       integer_parse((Str){name, VERSION_DIGITS}, &version);
    return is_numbered && version < INT64_MAX ? version : -1;
}

const char *delta_log_path(Ctx *ctx, const char *root, int64_t version, const char *suffix) {
    return arena_printf(ctx->arena, "%s/" DELTA_LOG_FOLDER "/%020" PRId64 "%s", root, version,
                        suffix);
}

static void add_commit(Arena *arena, DeltaLog *log, int64_t version, const FileInfo *file) {
    int64_t time = file->modified / 1000000;
    if (log->commits.count > 0)
        time = MAX(time, log->commits.items[log->commits.count - 1].time + 1);
    list_push(arena, &log->commits, (LogCommit){version, *file, time});
    log->latest = version;
}

// `sets` has the parts so far, by their version and their number in all. They come in order.
static void add_checkpoint_part(Arena *arena, DeltaLog *log, Map *sets, int64_t version,
                                const FileInfo *file) {
    const char *rest = path_name(file->path) + VERSION_DIGITS + strlen(".checkpoint.");
    int64_t count = 1;
    FileInfoList alone = {0}, *parts = &alone;
    if (fnmatch("??????????.??????????.parquet", rest, 0) == 0) {
        if (!integer_parse((Str){rest + PART_DIGITS + 1, PART_DIGITS}, &count))
            return;
        void **slot =
            map_slot(sets, (Str){(const char *)(int64_t[]){version, count}, 2 * sizeof count});
        parts = *slot = *slot ? *slot : NEW_ARRAY(arena, FileInfoList, 1);
    }
    list_push(arena, parts, *file);
    if ((int64_t)parts->count != count)
        return;
    list_push(arena, &log->checkpoints, (LogCheckpoint){version, *parts});
    log->latest = version;
}

Status delta_list_log(Ctx *ctx, SourceCache *cache, const char *root, DeltaLog *out) {
    *out = (DeltaLog){root, cache, .latest = -1};
    TRY(storage_list_if_any(ctx, path_join(ctx, root, DELTA_LOG_FOLDER), &out->entries));
    Map sets = {ctx->arena};
    FOR_EACH (entry, out->entries) {
        const char *name = path_name(entry->path);
        int64_t version = delta_version_of_name(name);
        if (version < 0 || entry->kind != ENTRY_FILE)
            continue;
        const char *suffix = name + VERSION_DIGITS;
        if (strcmp(suffix, ".json") == 0)
            add_commit(ctx->arena, out, version, entry);
        else if (entry->size > 0 && (fnmatch(".checkpoint.*parquet", suffix, 0) == 0 ||
                                     fnmatch(".checkpoint.*.json", suffix, 0) == 0))
            add_checkpoint_part(ctx->arena, out, &sets, version, entry);
    }
    return OK;
}

const LogCommit *delta_listed_commit(const DeltaLog *log, int64_t version) {
    size_t low = 0, high = log->commits.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (log->commits.items[middle].version < version)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_listed = low < log->commits.count && log->commits.items[low].version == version;
    return is_listed ? &log->commits.items[low] : NULL;
}

int64_t delta_earliest_version(const DeltaLog *log) {
    if (delta_listed_commit(log, 0))
        return 0;
    return log->checkpoints.count > 0 ? log->checkpoints.items[0].version : -1;
}

// ---- Reading through the cache, whose loaders are told only of a file

typedef struct {
    FileInfo file;
    const DeltaLog *log;
    const LogCheckpoint *checkpoint; // or NULL
    int64_t version;
} Request;

typedef Status Loader(Ctx *ctx, const Request *request, void **out);

static Status load_in(Ctx *ctx, Arena *arena, Loader *load, const FileInfo *file, void **out) {
    Arena *own = ctx->arena;
    ctx->arena = arena;
    Status status = load(ctx, (const Request *)file, out);
    ctx->arena = own;
    return status;
}

static Status parse_file(Ctx *ctx, const Request *request, void **out) {
    *out = NEW_ARRAY(ctx->arena, DeltaActions, 1);
    return delta_read_log_file(ctx, request->log->cache, request->log->root, &request->file, *out);
}

static Status load_actions(Ctx *ctx, Arena *arena, const FileInfo *file, void **out) {
    return load_in(ctx, arena, parse_file, file, out);
}

static Status read_actions(Ctx *ctx, const DeltaLog *log, FileInfo file, const DeltaActions **out) {
    void *actions;
    TRY(source_cache_get(ctx, log->cache, &(&(Request){file, log})->file, load_actions, &actions));
    *out = actions;
    return OK;
}

// A listing can miss a file that is made meanwhile, and yet have the next one.
static Status find_commit(Ctx *ctx, const DeltaLog *log, int64_t version, FileInfo *out) {
    const LogCommit *listed = delta_listed_commit(log, version);
    if (listed) {
        *out = listed->file;
        return OK;
    }
    TRY(storage_inspect(ctx, delta_log_path(ctx, log->root, version, ".json"), out));
    if (out->kind == ENTRY_FILE)
        return OK;
    bool is_inside = log->commits.count > 0 && version > log->commits.items[0].version;
    return raise_error(
        ctx, is_inside ? E_DELTA_VERSIONS_NOT_CONTIGUOUS : E_DELTA_TRUNCATED_TRANSACTION_LOG,
        "The log of %s lacks version %" PRId64 ".", log->root, version);
}

Status delta_read_commit(Ctx *ctx, const DeltaLog *log, int64_t version, const DeltaActions **out) {
    FileInfo file;
    TRY(find_commit(ctx, log, version, &file));
    return read_actions(ctx, log, file, out);
}

// ---- Replaying

typedef struct {
    const DeltaFile *file;
    bool is_live;
} Fate;

typedef struct {
    Arena *scratch;
    DeltaActions state; // but for its files, progress and domains, which are here:
    LIST(Fate *) fates;
    Map fate_by_key, progress_places, domain_places; // a place counts from 1
} Replay;

Str delta_file_key(Arena *arena, const DeltaFile *file) {
    const DeletionVector *deleted = file->deleted;
    return str_of(!deleted ? file->path
                           : arena_printf(arena, "%s\n%s%s@%" PRId64, file->path, deleted->storage,
                                          deleted->location, deleted->offset));
}

static void replay_files(Replay *replay, DeltaFileList files, bool is_live) {
    FOR_EACH (file, files) {
        Fate **slot =
            (Fate **)map_slot(&replay->fate_by_key, delta_file_key(replay->scratch, *file));
        if (!*slot) {
            *slot = NEW_ARRAY(replay->scratch, Fate, 1);
            list_push(replay->scratch, &replay->fates, *slot);
        }
        **slot = (Fate){*file, is_live};
    }
}

// The place of a key in a list of `count`, which is `count` if it is new.
static size_t place_of(Map *places, const char *key, size_t count) {
    void **slot = map_slot(places, str_of(key));
    *slot = *slot ? *slot : (void *)(count + 1);
    return (size_t)*slot - 1;
}

static void replay_actions(Arena *arena, Replay *replay, const DeltaActions *actions) {
    DeltaActions *state = &replay->state;
    state->protocol = actions->protocol ? actions->protocol : state->protocol;
    state->metadata = actions->metadata ? actions->metadata : state->metadata;
    replay_files(replay, actions->removed, false);
    replay_files(replay, actions->added, true);
    FOR_EACH (progress, actions->progress) {
        size_t place =
            place_of(&replay->progress_places, progress->application, state->progress.count);
        if (place == state->progress.count)
            list_push(arena, &state->progress, *progress);
        state->progress.items[place] = *progress;
    }
    FOR_EACH (domain, actions->domains) {
        size_t place = place_of(&replay->domain_places, domain->key, state->domains.count);
        if (place == state->domains.count)
            list_push(arena, &state->domains, *domain);
        state->domains.items[place] = *domain;
    }
}

static Status replay_checkpoint_part(Ctx *ctx, const DeltaLog *log, FileInfo part, Replay *replay) {
    const DeltaActions *actions, *more;
    TRY(read_actions(ctx, log, part, &actions));
    replay_actions(ctx->arena, replay, actions);
    FOR_EACH (sidecar, actions->sidecars) {
        const char *folder = path_join(ctx, log->root, DELTA_LOG_FOLDER "/_sidecars"), *path;
        TRY(delta_resolve_uri(ctx, folder, *sidecar, &path));
        TRY(storage_inspect(ctx, path, &part));
        if (part.kind != ENTRY_FILE)
            return raise_error(ctx, E_DELTA_STATE_RECOVER_ERROR,
                               "A checkpoint lacks its sidecar %s.", path);
        TRY(read_actions(ctx, log, part, &more));
        replay_actions(ctx->arena, replay, more);
    }
    return OK;
}

static Status replay_log(Ctx *ctx, const Request *request, Replay *replay) {
    const LogCheckpoint *checkpoint = request->checkpoint;
    for (size_t i = 0; checkpoint && i < checkpoint->parts.count; i++)
        TRY(replay_checkpoint_part(ctx, request->log, checkpoint->parts.items[i], replay));
    for (int64_t next = checkpoint ? checkpoint->version + 1 : 0; next <= request->version;
         next++) {
        const DeltaActions *actions;
        TRY(delta_read_commit(ctx, request->log, next, &actions));
        replay_actions(ctx->arena, replay, actions);
    }
    DeltaActions *state = &replay->state;
    FOR_EACH (fate, replay->fates)
        list_push(ctx->arena, (*fate)->is_live ? &state->added : &state->removed, (*fate)->file);
    if (!state->protocol || !state->metadata)
        return raise_error(ctx, E_DELTA_STATE_RECOVER_ERROR,
                           "The log of %s has no %s at version %" PRId64 ".", request->log->root,
                           state->protocol ? "metadata" : "protocol", request->version);
    return check_limits(ctx);
}

static Status build_snapshot(Ctx *ctx, const Request *request, void **out) {
    Arena *scratch = arena_create(ctx->pool);
    Replay replay = {scratch, .fate_by_key = {scratch}, .progress_places = {scratch},
                     .domain_places = {scratch}};
    Status status = replay_log(ctx, request, &replay);
    arena_release(scratch);
    *out = NEW(ctx->arena, DeltaSnapshot, request->version, replay.state);
    return status;
}

static Status load_snapshot(Ctx *ctx, Arena *arena, const FileInfo *file, void **out) {
    return load_in(ctx, arena, build_snapshot, file, out);
}

// It is kept under its last file, which is another once the table is made anew.
Status delta_snapshot(Ctx *ctx, const DeltaLog *log, int64_t version, const DeltaSnapshot **out) {
    Request request = {.log = log, .version = version};
    FOR_EACH (checkpoint, log->checkpoints)
        if (checkpoint->version <= version)
            request.checkpoint = checkpoint;
    if (request.checkpoint && request.checkpoint->version == version)
        request.file = request.checkpoint->parts.items[0];
    else
        TRY(find_commit(ctx, log, version, &request.file));
    void *snapshot;
    TRY(source_cache_get(ctx, log->cache, &request.file, load_snapshot, &snapshot));
    *out = snapshot;
    return OK;
}

// ---- Time

const Json *delta_commit_info(Ctx *ctx, const DeltaActions *commit) {
    return metadata_parse(ctx, commit->info);
}

Status delta_settle_times(Ctx *ctx, DeltaLog *log, const DeltaMetadata *latest) {
    if (!property_is_on(latest->configuration, PROPERTY_COMMIT_TIMES))
        return OK;
    int64_t first = property_integer(latest->configuration, PROPERTY_COMMIT_TIMES_SINCE, 0);
    FOR_EACH (commit, log->commits) {
        const DeltaActions *actions;
        if (commit->version < first)
            continue;
        TRY(delta_read_commit(ctx, log, commit->version, &actions));
        int64_t time =
            json_member_integer(delta_commit_info(ctx, actions), "inCommitTimestamp", commit->time);
        commit->time = MIN(MAX(time, 0), INT64_MAX / 1000);
    }
    return OK;
}

const LogCommit *delta_commit_at(const DeltaLog *log, int64_t micros) {
    const LogCommit *found = NULL;
    FOR_EACH (commit, log->commits)
        if (commit->time * 1000 <= micros)
            found = commit;
    return found;
}

Status delta_version_since(Ctx *ctx, const DeltaLog *log, const char *time, int64_t latest,
                           int64_t *out) {
    int64_t micros;
    TRY(lake_parse_time(ctx, time, &micros));
    const LogCommit *commit = delta_commit_at(log, micros);
    *out = commit ? commit->version + (commit->time * 1000 < micros) : delta_earliest_version(log);
    return *out <= latest ? OK
                          : raise_error(ctx, E_DELTA_TIMESTAMP_GREATER_THAN_COMMIT,
                                        "%s is after the latest version.", time);
}
