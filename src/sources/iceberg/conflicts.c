// Whether a change can still be committed, now that others have been. It compares the files that
// the change saw with those that there are, so it needs none of the snapshots between.
#include "base/hash.h"
#include "sources/iceberg/view.h"

static Map index_files(Arena *arena, LakeFileList files) {
    Map by_path = {arena};
    FOR_EACH (file, files)
        *map_slot(&by_path, str_of(file->path)) = file;
    return by_path;
}

static bool has_deletes(IcebergDeleteList list, const IcebergFile *wanted) {
    FOR_EACH (deletes, list)
        if (strcmp((*deletes)->path, wanted->path) == 0 &&
            (*deletes)->content_offset == wanted->content_offset)
            return true;
    return false;
}

// Whether the other version has the file, with the same rows deleted.
static bool is_alike_in(const Map *others, const LakeFile *file) {
    const LakeFile *other = map_get(others, str_of(file->path));
    IcebergDeleteList own = iceberg_entry(file)->deletes;
    if (!other || iceberg_entry(other)->deletes.count != own.count)
        return false;
    FOR_EACH (deletes, own)
        if (!has_deletes(iceberg_entry(other)->deletes, *deletes))
            return false;
    return true;
}

static void add_differing(Arena *arena, LakeFileList files, const Map *others, LakeFileList *out) {
    FOR_EACH (file, files)
        if (!is_alike_in(others, file))
            list_push(arena, out, *file);
}

static bool is_serializable(const IcebergMetadata *metadata, const LakeChange *change) {
    static const char *const keys[LAKE_REARRANGE + 1] = {
        [LAKE_DELETE] = "write.delete.isolation-level",
        [LAKE_UPDATE] = "write.update.isolation-level",
        [LAKE_MERGE] = "write.merge.isolation-level"};
    const char *key = keys[change->operation];
    return !key || !name_equal_ignoring_case(iceberg_property(metadata, key, ""), "snapshot");
}

Status iceberg_check_conflicts(Ctx *ctx, const LakeTable *lake, const LakeChange *change,
                               const IcebergMetadata *metadata, const IcebergListing *latest) {
    Arena *arena = ctx->arena;
    IcebergView view = *iceberg_view(lake);
    if (latest == view.listing || change->operation == LAKE_APPEND ||
        (change->removed.count == 0 && !change->read))
        return OK;
    Map before = index_files(arena, view.listing->files), now = index_files(arena, latest->files);
    FOR_EACH (file, change->removed)
        if (!is_alike_in(&now, file))
            return raise_iceberg_conflict(ctx, view.table, "changed rows in the same files");
    if (!change->read || !is_serializable(metadata, change))
        return OK;
    LakeTable changed = *lake;
    view.metadata = metadata; // which has the new files' specs
    changed.state = &view;
    changed.files = (LakeFileList){0};
    add_differing(arena, view.listing->files, &now, &changed.files);
    add_differing(arena, latest->files, &before, &changed.files);
    bool *may_match =
        memset(RAW_ARRAY(arena, bool, changed.files.count), true, changed.files.count);
    TRY(lake_prune(ctx, &changed, change->read, may_match));
    if (memchr(may_match, true, changed.files.count))
        return raise_iceberg_conflict(ctx, view.table, "changed rows that this one may have read");
    return OK;
}
