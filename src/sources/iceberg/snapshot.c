// Commits a change of rows: writes its manifests, and adds a snapshot to a branch.
#include "base/hash.h"
#include "base/thread.h"
#include "base/uuid.h"
#include "base/version.h"
#include "sources/iceberg/document.h"
#include "sources/iceberg/view.h"
#include "storage/storage.h"
#include "types/datetime/calendar.h"
#include "types/number_text.h"

#include <inttypes.h>

// So many small manifests of one spec are made into one.
enum { MERGED_MANIFEST_COUNT = 100, SMALL_MANIFEST_BYTES = 256 << 10 };

#define STREAM_KEY "spark.sql.streaming.queryId"
#define BATCH_KEY "spark.sql.streaming.epochId"

typedef struct {
    int64_t files, rows, bytes;
} Tally;

typedef struct {
    Ctx *ctx;
    const LakeTable *lake;
    const IcebergView *view;
    const LakeChange *asked;
    int64_t id;
    IcebergFileList added;
    // The rest is for one attempt.
    const IcebergMetadata *metadata;
    const IcebergListing *listing;
    Map removed; // the addresses of entries
    IcebergManifestList manifests;
    Tally tallies[STATUS_COUNT][CONTENT_COUNT];
    WrittenFileList written; // manifests, and their list
} Commit;

// ---- Choosing the entries to remove

static void set_removed(Commit *commit, const IcebergFile *file, bool is_removed) {
    *map_slot_id(&commit->removed, (uintptr_t)file) = is_removed ? commit : NULL;
}

static bool is_removed(const Commit *commit, const IcebergFile *file) {
    return map_get_id(&commit->removed, (uintptr_t)file) != NULL;
}

static void remove_data_files(Commit *commit) {
    Arena *arena = commit->ctx->arena;
    bool by_partition = commit->asked->operation == LAKE_OVERWRITE_PARTITIONS;
    bool is_whole = by_partition && iceberg_spec_is_unpartitioned(commit->view->metadata->spec);
    Map wanted = {arena};
    FOR_EACH (file, commit->asked->removed)
        *map_slot(&wanted, str_of(file->path)) = commit;
    for (size_t i = 0; by_partition && i < commit->added.count; i++)
        *map_slot(&wanted, iceberg_partition_key(arena, &commit->added.items[i])) = commit;
    for (size_t i = 0; wanted.count > 0 && i < commit->listing->files.count; i++) {
        const LakeFile *file = &commit->listing->files.items[i];
        const IcebergFile *entry = iceberg_entry(file)->file;
        if (is_whole || map_get(&wanted, by_partition ? iceberg_partition_key(arena, entry)
                                                      : str_of(file->path)))
            set_removed(commit, entry, true);
    }
}

// Those that applied only to data files that go.
static void remove_delete_files(Commit *commit) {
    for (int goes = true; goes >= false; goes--)
        FOR_EACH (file, commit->listing->files)
            if (is_removed(commit, iceberg_entry(file)->file) == goes)
                FOR_EACH (deletes, iceberg_entry(file)->deletes)
                    set_removed(commit, *deletes, goes);
}

// ---- Manifests

static Status new_path(Commit *commit, const char *prefix, const char **out) {
    Ctx *ctx = commit->ctx;
    WrittenFile file = {0};
    *out =
        arena_printf(ctx->arena, "%s/%s%s.avro", iceberg_folder(ctx, commit->metadata, "metadata"),
                     prefix, uuid_new(ctx->arena));
    TRY(path_resolve(ctx, *out, &file.path));
    list_push(ctx->arena, &commit->written, file);
    return OK;
}

static Status add_manifest(Commit *commit, const IcebergMetadata *metadata, IcebergFileList files) {
    IcebergManifest manifest;
    const char *path;
    if (files.count == 0)
        return OK;
    TRY(new_path(commit, "m-", &path));
    TRY(iceberg_manifest_write(commit->ctx, metadata, path, commit->id, files, &manifest));
    list_push(commit->ctx->arena, &commit->manifests, manifest);
    return OK;
}

static void tally(Commit *commit, int64_t status, const IcebergFile *file) {
    Tally *sum = &commit->tallies[status][file->content];
    *sum = (Tally){sum->files + 1, sum->rows + file->record_count, sum->bytes + file->size};
}

static void carry_entries(Commit *commit, IcebergFileList files, IcebergFileList *out) {
    FOR_EACH (file, files) {
        IcebergFile entry = *file;
        entry.status = is_removed(commit, file) ? STATUS_DELETED : STATUS_EXISTING;
        entry.snapshot_id = entry.status == STATUS_DELETED || entry.snapshot_id == ABSENT
                                ? commit->id
                                : entry.snapshot_id;
        if (file->status != STATUS_DELETED)
            list_push(commit->ctx->arena, out, entry);
    }
}

static bool is_mergeable(const Commit *commit, const IcebergManifest *manifest) {
    return !manifest->has_deletes && manifest->spec_id == commit->metadata->spec->id &&
           manifest->length < SMALL_MANIFEST_BYTES;
}

static bool merges_manifests(const Commit *commit) {
    const char *wish = iceberg_property(commit->metadata, "commit.manifest-merge.enabled", "true");
    int64_t least = iceberg_integer_property(commit->metadata, "commit.manifest.min-count-to-merge",
                                             MERGED_MANIFEST_COUNT);
    int64_t count = 0;
    FOR_EACH (manifest, commit->listing->manifests)
        count += is_mergeable(commit, manifest);
    return count >= least && name_equal_ignoring_case(wish, "true");
}

// Early lists lack what later ones must say.
static bool is_described(const IcebergManifest *manifest) {
    bool is_whole = manifest->snapshot_id != ABSENT;
    for (size_t status = 0; status < STATUS_COUNT; status++)
        is_whole &=
            manifest->file_counts[status] != ABSENT && manifest->row_counts[status] != ABSENT;
    return is_whole;
}

static Status carry_manifests(Commit *commit) {
    IcebergManifestList manifests = commit->listing->manifests;
    IcebergFileList merged = {0};
    bool merges = merges_manifests(commit);
    FOR_EACH (manifest, manifests) {
        IcebergFileList files = commit->listing->contents[manifest - manifests.items], own = {0};
        bool is_live = false, is_changed = !is_described(manifest);
        FOR_EACH (file, files) {
            is_live |= file->status != STATUS_DELETED;
            is_changed |= is_removed(commit, file);
            if (file->status != STATUS_DELETED)
                tally(commit, is_removed(commit, file) ? STATUS_DELETED : STATUS_EXISTING, file);
        }
        if (merges && is_mergeable(commit, manifest))
            carry_entries(commit, files, &merged);
        else if (is_changed)
            carry_entries(commit, files, &own);
        else if (is_live)
            list_push(commit->ctx->arena, &commit->manifests, *manifest);
        TRY(add_manifest(commit, commit->metadata, own));
    }
    return add_manifest(commit, commit->metadata, merged);
}

// ---- The snapshot

static const char *operation_name(const Commit *commit) {
    LakeOperation operation = commit->asked->operation;
    if (operation == LAKE_REARRANGE)
        return "replace";
    if (operation == LAKE_APPEND)
        return "append";
    if (commit->added.count == 0 && (operation == LAKE_DELETE || commit->removed.count > 0))
        return "delete";
    return operation != LAKE_OVERWRITE_PARTITIONS && commit->removed.count == 0 &&
                   commit->added.count > 0
               ? "append"
               : "overwrite";
}

static void add_counts(const Commit *commit, SettingList *summary) {
    Arena *arena = commit->ctx->arena;
    const Tally *kept = commit->tallies[STATUS_EXISTING], *gone = commit->tallies[STATUS_DELETED];
    Tally added = commit->tallies[STATUS_ADDED][CONTENT_DATA];
    const struct {
        const char *key;
        int64_t count;
    } counts[] = {
        {"added-data-files", added.files},
        {"added-records", added.rows},
        {"added-files-size", added.bytes},
        {"deleted-data-files", gone[CONTENT_DATA].files},
        {"deleted-records", gone[CONTENT_DATA].rows},
        {"removed-delete-files", gone[CONTENT_POSITIONS].files + gone[CONTENT_EQUALITIES].files},
        {"removed-position-deletes", gone[CONTENT_POSITIONS].rows},
        {"removed-equality-deletes", gone[CONTENT_EQUALITIES].rows},
        {"removed-files-size", gone[0].bytes + gone[1].bytes + gone[2].bytes},
        {"total-records", kept[CONTENT_DATA].rows + added.rows},
        {"total-files-size", kept[0].bytes + kept[1].bytes + kept[2].bytes + added.bytes},
        {"total-data-files", kept[CONTENT_DATA].files + added.files},
        {"total-delete-files", kept[CONTENT_POSITIONS].files + kept[CONTENT_EQUALITIES].files},
        {"total-position-deletes", kept[CONTENT_POSITIONS].rows},
        {"total-equality-deletes", kept[CONTENT_EQUALITIES].rows},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].count > 0 || str_starts_with(str_of(counts[i].key), STR("total")))
            list_push(arena, summary,
                      (Setting){counts[i].key, arena_printf(arena, "%" PRId64, counts[i].count)});
}

// Those with this prefix, unless the summary has them already.
static void add_own_properties(Arena *arena, SettingList given, Str prefix, SettingList *summary) {
    FOR_EACH (pair, given)
        if (str_starts_with(str_of(pair->key), prefix) &&
            !options_get(*summary, pair->key + prefix.length))
            list_push(arena, summary, (Setting){pair->key + prefix.length, pair->value});
}

static SettingList summarize(const Commit *commit) {
    Arena *arena = commit->ctx->arena;
    SettingList options = commit->asked->options;
    SettingList summary =
        LIST_OF(arena, SettingList, {"operation", operation_name(commit)},
                {"engine-name", "firesteel"}, {"engine-version", FIRESTEEL_VERSION});
    add_counts(commit, &summary);
    if (commit->asked->operation == LAKE_OVERWRITE_PARTITIONS)
        list_push(arena, &summary, (Setting){"replace-partitions", "true"});
    if (options_get(options, "txnAppId") && options_get(options, "txnVersion")) {
        list_push(arena, &summary, (Setting){STREAM_KEY, options_get(options, "txnAppId")});
        list_push(arena, &summary, (Setting){BATCH_KEY, options_get(options, "txnVersion")});
    }
    add_own_properties(arena, options, STR("snapshot-property."), &summary);
    add_own_properties(arena, commit->ctx->settings->entries,
                       STR("spark.sql.iceberg.snapshot-property."), &summary);
    return summary;
}

static const char *snapshot_json(const Commit *commit, const IcebergSnapshot *snapshot) {
    Arena *arena = commit->ctx->arena;
    Text out = {arena};
    text_printf(&out, "{\"snapshot-id\":%" PRId64 ",\"timestamp-ms\":%" PRId64, snapshot->id,
                snapshot->timestamp_ms);
    if (snapshot->parent_id != NO_SNAPSHOT)
        text_printf(&out, ",\"parent-snapshot-id\":%" PRId64, snapshot->parent_id);
    if (commit->metadata->version > 1)
        text_printf(&out, ",\"sequence-number\":%" PRId64, snapshot->sequence);
    text_printf(&out, ",\"summary\":%s,\"manifest-list\":%s,\"schema-id\":%d}",
                document_pairs(arena, summarize(commit)),
                document_string(arena, snapshot->manifest_list), commit->metadata->schema->id);
    return text_finish(&out);
}

static Status add_snapshot(Commit *commit, const IcebergSnapshot *parent, IcebergChange *change) {
    Ctx *ctx = commit->ctx;
    const IcebergMetadata *base = change->base;
    // Times must rise, or a snapshot could not be found by its own.
    int64_t earliest =
        MIN(json_member_integer(base->document, "last-updated-ms", 0), INT64_MAX - 1) + 1;
    IcebergSnapshot snapshot = {commit->id, parent ? parent->id : NO_SNAPSHOT,
                                MIN(base->last_sequence, INT64_MAX - 1) + 1,
                                MAX(clock_epoch_microseconds() / MICROS_PER_MILLI, earliest)};
    TRY(new_path(commit, arena_printf(ctx->arena, "snap-%" PRId64 "-", commit->id),
                 &snapshot.manifest_list));
    TRY(iceberg_manifests_write(ctx, commit->metadata, &snapshot, commit->manifests));
    change_add_snapshot(change, commit->id, snapshot_json(commit, &snapshot));
    change_set_reference(change, commit->view->branch, true, commit->id);
    return OK;
}

// ---- Committing

static bool defines_alike(const IcebergMetadata *a, const IcebergMetadata *b) {
    return a->schema->id == b->schema->id && a->schemas.count == b->schemas.count &&
           a->spec->id == b->spec->id && a->specs.count == b->specs.count;
}

static Status begin_attempt(Commit *commit, IcebergChange *change) {
    Ctx *ctx = commit->ctx;
    const IcebergView *view = commit->view;
    const IcebergMetadata *base = change->base, *seen = view->table->metadata;
    const IcebergReference *reference = iceberg_find_reference(base, commit->view->branch);
    if (reference && !reference->is_branch)
        return raise_bad_option(ctx, "`%s` is a tag, which cannot be written.",
                                commit->view->branch);
    // Rows that are rewritten would lose the values of a column that was added meanwhile.
    if (base->version != seen->version || (view->pending && !defines_alike(base, seen)) ||
        (commit->asked->removed.count > 0 && base->last_column_id != seen->last_column_id))
        return raise_iceberg_conflict(ctx, view->table, "changed the table's definition");
    data_files_discard(ctx, commit->written);
    *commit = (Commit){ctx,
                       commit->lake,
                       view,
                       commit->asked,
                       commit->id,
                       commit->added,
                       view->pending ? view->metadata : base,
                       .removed = {ctx->arena}};
    if (view->pending) {
        list_extend(ctx->arena, &change->requirements, view->pending->requirements);
        list_extend(ctx->arena, &change->updates, view->pending->updates);
    }
    return OK;
}

static bool has_batch(const IcebergMetadata *metadata, const char *branch, SettingList options) {
    const char *stream = options_get(options, "txnAppId");
    const IcebergSnapshot *snapshot = iceberg_branch_head(metadata, branch);
    int64_t wanted, latest;
    if (!stream || !integer_parse(options_get_text(options, "txnVersion", ""), &wanted))
        return false;
    for (size_t left = metadata->snapshots.count; snapshot && left > 0; left--) {
        const Json *summary = json_member(snapshot->json, "summary");
        const Json *id = json_member(summary, STREAM_KEY), *batch = json_member(summary, BATCH_KEY);
        if (id && batch && str_equal(id->text, str_of(stream)))
            return integer_parse(batch->text, &latest) && latest >= wanted;
        snapshot = iceberg_find_snapshot(metadata, snapshot->parent_id);
    }
    return false;
}

Status iceberg_has_applied(UNUSED Ctx *ctx, const LakeTable *lake, SettingList options, bool *out) {
    const IcebergView *view = iceberg_view(lake);
    *out = view->branch && has_batch(view->metadata, view->branch, options);
    return OK;
}

static Status make_change(IcebergChange *change, void *argument) {
    Commit *commit = argument;
    Ctx *ctx = commit->ctx;
    const IcebergView *view = commit->view;
    IcebergTable latest = {view->table->catalog, view->table->name, change->base};
    const IcebergSnapshot *parent =
        view->is_replaced ? NULL : iceberg_branch_head(change->base, commit->view->branch);
    if (parent && has_batch(change->base, commit->view->branch, commit->asked->options))
        return raise_iceberg_conflict(ctx, view->table, "wrote the same batch of the stream");
    TRY(begin_attempt(commit, change));
    TRY(iceberg_listing_get(ctx, &latest, parent, &commit->listing));
    TRY(iceberg_check_conflicts(ctx, commit->lake, commit->asked, commit->metadata,
                                commit->listing));
    remove_data_files(commit);
    if (commit->removed.count > 0)
        remove_delete_files(commit);
    FOR_EACH (file, commit->added)
        tally(commit, STATUS_ADDED, file);
    TRY(add_manifest(commit, view->metadata, commit->added));
    TRY(carry_manifests(commit));
    return add_snapshot(commit, parent, change);
}

static Status commit_rows(Commit *commit, bool *may_be_done) {
    Ctx *ctx = commit->ctx;
    const IcebergView *view = commit->view;
    TRY(iceberg_check_writable(ctx, commit->lake));
    FOR_EACH (written, commit->asked->added) {
        IcebergFile file;
        TRY(iceberg_describe_written(ctx, view->metadata, written, &file));
        file.snapshot_id = commit->id;
        list_push(ctx->arena, &commit->added, file);
    }
    if (commit->asked->operation == LAKE_OVERWRITE_PARTITIONS && commit->added.count == 0 &&
        !view->pending && !view->table->is_staged)
        return OK;
    return iceberg_commit(ctx, view->table, make_change, commit, may_be_done);
}

Status iceberg_commit_rows(Ctx *ctx, const LakeTable *lake, const LakeChange *change) {
    int64_t id = (int64_t)(hash_bytes(str_of(uuid_new(ctx->arena))) >> 1) | 1;
    Commit commit = {ctx, lake, iceberg_view(lake), change, .id = id};
    bool may_be_done = false;
    Status status = commit_rows(&commit, &may_be_done);
    if (status != OK && !may_be_done) {
        data_files_discard(ctx, commit.written);
        data_files_discard(ctx, change->added);
    }
    return status;
}
