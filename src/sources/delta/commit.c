// Optimistic commits. A writer tries to make the next file of the log. If another has made it, and
// did nothing that this one depends on, it tries the one after.
#include "base/hash.h"
#include "base/thread.h"
#include "base/uuid.h"
#include "base/warning.h"
#include "sources/delta/internal.h"
#include "storage/whole_files.h"
#include "types/number_text.h"

#include <inttypes.h>

enum { USUAL_CHECKPOINT_INTERVAL = 10 };

typedef struct {
    const LakeTable *table;
    const LakeChange *change;
    DeltaActions actions;
    int64_t version;       // that it is about to try
    int64_t previous_time; // of the commit before that, if the table keeps times in its commits
} Attempt;

// ---- Writes that are made only once

// Its application is NULL if the writer names none.
static Status progress_to_record(Ctx *ctx, SettingList options, DeltaProgress *out) {
    const char *version = options_get(options, "txnVersion");
    *out = (DeltaProgress){options_get(options, "txnAppId"), .time = ctx->started_at / 1000};
    if (!version && !out->application) {
        out->application = setting_text(ctx, "spark.databricks.delta.write.txnAppId");
        version = setting_text(ctx, "spark.databricks.delta.write.txnVersion");
    }
    if ((version || out->application) &&
        (!version || !out->application || !integer_parse(str_of(version), &out->version) ||
         out->version < 0))
        return raise_error(
            ctx, E_DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS,
            "txnAppId and txnVersion go together, and the version is a whole number.");
    return OK;
}

Status delta_has_applied(Ctx *ctx, const LakeTable *table, SettingList options, bool *out) {
    DeltaProgress progress;
    TRY(progress_to_record(ctx, options, &progress));
    *out =
        progress.application && delta_progress_of(table, progress.application) >= progress.version;
    return OK;
}

// ---- Conflicts

bool error_is_refusal(const Error *error) {
    switch (error->condition) {
    case E_DELTA_CANNOT_MODIFY_APPEND_ONLY:
    case E_DELTA_CONCURRENT_APPEND__WITHOUT_HINT:
    case E_DELTA_CONCURRENT_DELETE_DELETE__WITHOUT_HINT:
    case E_DELTA_CONCURRENT_DELETE_READ__WITHOUT_HINT:
    case E_DELTA_CONCURRENT_TRANSACTION:
    case E_DELTA_METADATA_CHANGED:
    case E_DELTA_PROTOCOL_CHANGED: return true;
    default: return false;
    }
}

static Status raise_conflict(Ctx *ctx, const Attempt *attempt, Condition condition,
                             const char *deed) {
    return raise_error(ctx, condition,
                       "Version %" PRId64 " of %s was committed meanwhile, and %s. Try again.",
                       attempt->version, attempt->table->location, deed);
}

static const char *isolation_level(const Attempt *attempt) {
    const char *level = options_get(attempt->table->properties, "delta.isolationLevel");
    return attempt->change->operation == LAKE_REARRANGE ? "SnapshotIsolation"
           : level                                      ? level
                                                        : "Serializable";
}

// Whether these files may have rows that the change depends on.
static Status would_read(Ctx *ctx, const Attempt *attempt, DeltaFileList files, bool *out) {
    const LakeFilter *read = attempt->change->read;
    *out = read && files.count > 0;
    if (!read && attempt->change->operation == LAKE_OVERWRITE_PARTITIONS) {
        TRY(delta_files_sharing_partitions(ctx, attempt->table, files, attempt->actions.added,
                                           &files));
        *out = files.count > 0;
    } else if (*out && read->conjuncts.count > 0) {
        LakeTable *part;
        LakeFileList matching;
        TRY(delta_with_files(ctx, attempt->table, files, &part));
        TRY(lake_files_matching(ctx, part, read, &matching));
        *out = matching.count > 0;
    }
    return OK;
}

static DeltaFileList files_among(Arena *arena, DeltaFileList files, DeltaFileList others) {
    Map paths = {arena};
    DeltaFileList shared = {0};
    FOR_EACH (other, others)
        *map_slot(&paths, str_of((*other)->path)) = &paths;
    for (size_t i = 0; others.count > 0 && i < files.count; i++)
        if (map_get(&paths, str_of(files.items[i]->path)))
            list_push(arena, &shared, files.items[i]);
    return shared;
}

static Status check_files(Ctx *ctx, const Attempt *attempt, const DeltaActions *winner) {
    bool is_forgiven =
        strcmp(isolation_level(attempt), "WriteSerializable") == 0 &&
        json_is(json_member(delta_commit_info(ctx, winner), "isBlindAppend"), JSON_TRUE);
    DeltaFileList appended = {0}, had = delta_of(attempt->table)->snapshot->state.added;
    FOR_EACH (file, winner->added)
        if ((*file)->changes_data && !is_forgiven)
            list_push(ctx->arena, &appended, *file);
    bool conflicts;
    TRY(would_read(ctx, attempt, appended, &conflicts));
    if (conflicts)
        return raise_conflict(ctx, attempt, E_DELTA_CONCURRENT_APPEND__WITHOUT_HINT,
                              "added rows that this command would have read");
    TRY(would_read(ctx, attempt, files_among(ctx->arena, had, winner->removed), &conflicts));
    if (conflicts)
        return raise_conflict(ctx, attempt, E_DELTA_CONCURRENT_DELETE_READ__WITHOUT_HINT,
                              "removed a file that this command read");
    if (files_among(ctx->arena, attempt->actions.removed, winner->removed).count > 0)
        return raise_conflict(ctx, attempt, E_DELTA_CONCURRENT_DELETE_DELETE__WITHOUT_HINT,
                              "removed a file that this command removes");
    return OK;
}

static Status check_winner(Ctx *ctx, const Attempt *attempt, const DeltaActions *winner) {
    if (winner->protocol || attempt->table->version < 0)
        return raise_conflict(ctx, attempt, E_DELTA_PROTOCOL_CHANGED,
                              attempt->version == 0 ? "created the table" : "changed its protocol");
    if (winner->metadata || (winner->domains.count > 0 && attempt->actions.domains.count > 0))
        return raise_conflict(ctx, attempt, E_DELTA_METADATA_CHANGED, "changed its definition");
    FOR_EACH (theirs, winner->progress)
        FOR_EACH (ours, attempt->actions.progress)
            if (strcmp(theirs->application, ours->application) == 0)
                return raise_conflict(ctx, attempt, E_DELTA_CONCURRENT_TRANSACTION,
                                      "has the same txnAppId");
    return check_files(ctx, attempt, winner);
}

// ---- Committing

static bool keeps_times(const DeltaMetadata *metadata) {
    return metadata && property_is_on(metadata->configuration, PROPERTY_COMMIT_TIMES);
}

static Status note_time(Ctx *ctx, Attempt *attempt, int64_t version, const DeltaActions **out) {
    TRY(delta_read_commit(ctx, &delta_of(attempt->table)->log, version, out));
    int64_t time = json_member_integer(delta_commit_info(ctx, *out), "inCommitTimestamp", 0);
    attempt->previous_time = MIN(time, INT64_MAX - 1);
    return OK;
}

// The commit that turns stated times on says so, for readers to know the ones before by their
// files.
static const DeltaMetadata *mark_first_time(Ctx *ctx, const Attempt *attempt, int64_t time) {
    const DeltaMetadata *old = delta_of(attempt->table)->snapshot->state.metadata,
                        *next = attempt->actions.metadata;
    if (!old || keeps_times(old) || !keeps_times(next))
        return next;
    DeltaMetadata *marked = arena_copy(ctx->arena, next, sizeof *next);
    property_put(ctx->arena, &marked->configuration, PROPERTY_COMMIT_TIMES_SINCE,
                 arena_printf(ctx->arena, "%" PRId64, attempt->version));
    property_put(ctx->arena, &marked->configuration, PROPERTY_COMMIT_TIMES_FROM,
                 arena_printf(ctx->arena, "%" PRId64, time));
    return marked;
}

static Str print_commit(Ctx *ctx, const Attempt *attempt) {
    const LakeChange *change = attempt->change;
    const char *note = options_get(change->options, "userMetadata");
    int64_t time = MAX(clock_epoch_microseconds() / 1000, attempt->previous_time + 1);
    Text info = {ctx->arena}, lines = {ctx->arena};
    text_push(&info, '{');
    if (keeps_times(delta_of(attempt->table)->metadata))
        json_put_integer(&info, "inCommitTimestamp", time);
    json_put_integer(&info, "timestamp", time);
    json_put_name(&info, "operation", change->label);
    json_put_pairs(&info, "operationParameters", change->parameters);
    if (attempt->table->version >= 0)
        json_put_integer(&info, "readVersion", attempt->table->version);
    json_put_name(&info, "isolationLevel", isolation_level(attempt));
    json_put_flag(&info, "isBlindAppend", !change->read && change->operation == LAKE_APPEND);
    json_put_pairs(&info, "operationMetrics", change->metrics);
    json_put_name(&info, "userMetadata",
                  note ? note
                       : setting_text(ctx, "spark.databricks.delta.commitInfo.userMetadata"));
    json_put_name(&info, "engineInfo", "Firesteel/" FIRESTEEL_VERSION);
    json_put_name(&info, "txnId", uuid_new(ctx->arena));
    text_push(&info, '}');
    DeltaActions actions = attempt->actions;
    actions.info = text_finish(&info);
    actions.metadata = mark_first_time(ctx, attempt, time);
    delta_print_actions(&lines, &actions);
    return text_str(&lines);
}

static Status complete_actions(Ctx *ctx, const LakeTable *table, const LakeChange *change,
                               DeltaActions *actions) {
    const DeltaTable *state = delta_of(table);
    const DeltaActions *before = &state->snapshot->state;
    TRY(protocol_check_writable(ctx, table->location, state->protocol));
    FOR_EACH (file, actions->removed)
        if ((*file)->changes_data &&
            property_is_on(before->metadata->configuration, PROPERTY_APPEND_ONLY))
            return raise_error(ctx, E_DELTA_CANNOT_MODIFY_APPEND_ONLY,
                               "%s only takes appends, as its property " PROPERTY_APPEND_ONLY
                               " says.",
                               table->location);
    actions->protocol = state->protocol == before->protocol ? NULL : state->protocol;
    actions->metadata = state->metadata == before->metadata ? NULL : state->metadata;
    if (state->clustering != options_get(before->domains, CLUSTERING_DOMAIN))
        list_push(ctx->arena, &actions->domains, (Setting){CLUSTERING_DOMAIN, state->clustering});
    DeltaProgress progress = {0};
    if (change->records_progress)
        TRY(progress_to_record(ctx, change->options, &progress));
    if (progress.application)
        list_push(ctx->arena, &actions->progress, progress);
    return OK;
}

// The commit stands whatever happens here, so nothing here may be taken for its failure.
static void checkpoint_if_due(const Ctx *ctx, const LakeTable *table, int64_t version) {
    int64_t interval =
        property_integer(table->properties, "delta.checkpointInterval", USUAL_CHECKPOINT_INTERVAL);
    if (version == 0 || version % MAX(interval, 1) != 0)
        return;
    Ctx own = *ctx;
    own.arena = arena_create(ctx->pool);
    Status status = delta_write_checkpoint(&own, table->cache, table->location, version);
    Status warned UNUSED = status == OK ? OK
                                        : warn(&own, "%s got no checkpoint. %s", table->location,
                                               name_copy(own.arena, own.error.message));
    arena_release(own.arena);
}

Status delta_commit_actions(Ctx *ctx, const LakeTable *table, const LakeChange *change,
                            DeltaActions actions) {
    TRY(complete_actions(ctx, table, change, &actions));
    bool is_empty = !actions.protocol && !actions.metadata &&
                    actions.added.count + actions.removed.count + actions.progress.count +
                            actions.domains.count ==
                        0;
    if (is_empty && !change->is_recorded_if_empty)
        return OK;
    Attempt attempt = {table, change, actions, table->version + 1};
    const DeltaActions *winner;
    if (keeps_times(delta_of(table)->snapshot->state.metadata))
        TRY(note_time(ctx, &attempt, table->version, &winner));
    for (;; attempt.version++) {
        bool was_made;
        TRY(check_limits(ctx));
        TRY(storage_put_new(ctx, delta_log_path(ctx, table->location, attempt.version, ".json"),
                            print_commit(ctx, &attempt), &was_made));
        if (was_made)
            break;
        TRY(note_time(ctx, &attempt, attempt.version, &winner));
        TRY(check_winner(ctx, &attempt, winner));
    }
    checkpoint_if_due(ctx, table, attempt.version);
    return OK;
}
