#include "sources/iceberg/listing.h"

#include "base/hash.h"
#include "sources/iceberg/values.h"
#include "sources/source_cache.h"

typedef struct {
    FileInfo key;
    const IcebergTable *table;
    const IcebergSnapshot *snapshot;
} Request;

// The delete files, by what they are about.
typedef struct {
    Map by_path, by_partition;
    IcebergDeleteList global;
} DeleteIndex;

// ---- Deletes

// The one data file that it is about; no data if there may be several.
static Str referenced_path(const IcebergFile *deletes) {
    if (deletes->content != CONTENT_POSITIONS)
        return (Str){0};
    if (deletes->referenced_path)
        return str_of(deletes->referenced_path);
    Str lower = iceberg_bound_of(deletes->lower_bounds, DELETED_PATH_ID);
    return str_equal(lower, iceberg_bound_of(deletes->upper_bounds, DELETED_PATH_ID)) ? lower
                                                                                      : (Str){0};
}

static void index_deletes(Arena *arena, const IcebergMetadata *metadata, const IcebergFile *file,
                          DeleteIndex *index) {
    Str path = referenced_path(file);
    IcebergDeleteList *list = &index->global;
    if (file->content == CONTENT_POSITIONS ||
        !iceberg_spec_is_unpartitioned(iceberg_find_spec(metadata, file->spec_id))) {
        void **slot = path.data
                          ? map_slot(&index->by_path, path)
                          : map_slot(&index->by_partition, iceberg_partition_key(arena, file));
        list = *slot = *slot ? *slot : NEW_ARRAY(arena, IcebergDeleteList, 1);
    }
    list_push(arena, list, file);
}

static bool lies_below(Arena *scratch, const Type *type, Str upper, Str lower) {
    const Vector *high = iceberg_value_decode(scratch, type, upper);
    const Vector *low = iceberg_value_decode(scratch, type, lower);
    return high && low && vector_compare(high, 0, low, 0) < 0;
}

static bool keys_may_meet(Arena *scratch, const IcebergMetadata *metadata, const IcebergFile *data,
                          const IcebergFile *deletes) {
    IcebergItems ids = deletes->equality_ids;
    arena_reset(scratch);
    for (size_t i = 0; i < ids.span.length; i++) {
        int32_t id = (int32_t)vector_integer(ids.values, ids.span.start + i);
        const IcebergField *field = iceberg_find_field(metadata, id);
        const Type *type = field ? iceberg_primitive_type(scratch, field->kind) : NULL;
        if (!type || type_is_floating(type) || iceberg_field_is(field, "uuid") ||
            (iceberg_count_of(data->null_counts, id) != 0 &&
             iceberg_count_of(deletes->null_counts, id) != 0))
            continue;
        if (lies_below(scratch, type, iceberg_bound_of(data->upper_bounds, id),
                       iceberg_bound_of(deletes->lower_bounds, id)) ||
            lies_below(scratch, type, iceberg_bound_of(deletes->upper_bounds, id),
                       iceberg_bound_of(data->lower_bounds, id)))
            return false;
    }
    return true;
}

static bool applies(Arena *scratch, const IcebergMetadata *metadata, const IcebergFile *data,
                    const IcebergFile *deletes) {
    if (deletes->content == CONTENT_POSITIONS)
        return data->sequence <= deletes->sequence;
    return data->sequence < deletes->sequence && keys_may_meet(scratch, metadata, data, deletes);
}

// A deletion vector stands for all the older position deletes of its file.
static IcebergDeleteList find_deletes(Ctx *ctx, Arena *scratch, const IcebergMetadata *metadata,
                                      const DeleteIndex *index, const IcebergFile *data) {
    const IcebergDeleteList *lists[] = {
        map_get(&index->by_path, str_of(data->path)),
        index->by_partition.count > 0
            ? map_get(&index->by_partition, iceberg_partition_key(scratch, data))
            : NULL,
        &index->global};
    IcebergDeleteList found = {0};
    bool has_vector = false;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t j = 0; lists[i] && j < lists[i]->count; j++) {
            const IcebergFile *deletes = lists[i]->items[j];
            if (!applies(scratch, metadata, data, deletes))
                continue;
            list_push(ctx->arena, &found, deletes);
            has_vector |= iceberg_file_is(deletes, "puffin");
        }
    }
    size_t kept = 0;
    FOR_EACH (deletes, found)
        if (!has_vector || (*deletes)->content != CONTENT_POSITIONS ||
            iceberg_file_is(*deletes, "puffin"))
            found.items[kept++] = *deletes;
    found.count = kept;
    return found;
}

// ---- Data files

static Status add_data_file(Ctx *ctx, IcebergEntry entry, IcebergListing *listing) {
    IcebergDeleteList deletes = entry.deletes;
    bool is_counted = deletes.count == 1 && iceberg_file_is(deletes.items[0], "puffin");
    LakeFile file = {.size = entry.file->size,
                     .row_count = entry.file->record_count,
                     .deleted_count = deletes.count == 0 ? 0
                                      : is_counted       ? deletes.items[0]->record_count
                                                         : -1,
                     .entry = arena_copy(ctx->arena, &entry, sizeof entry)};
    TRY(path_resolve(ctx, entry.file->path, &file.path));
    list_push(ctx->arena, &listing->files, file);
    return OK;
}

// Those of one kind of manifest.
static Status add_manifests(Ctx *ctx, Arena *scratch, const IcebergTable *table, bool has_deletes,
                            DeleteIndex *index, IcebergListing *listing) {
    FOR_EACH (manifest, listing->manifests) {
        IcebergFileList *files = &listing->contents[manifest - listing->manifests.items];
        if ((manifest->has_deletes != 0) != has_deletes)
            continue;
        TRY(iceberg_manifest_read(ctx, table, manifest, files));
        FOR_EACH (file, *files) {
            if (file->status == STATUS_DELETED)
                continue;
            if (!iceberg_file_is(file, "parquet") &&
                !(file->content == CONTENT_POSITIONS && iceberg_file_is(file, "puffin")))
                listing->other_format = file->format;
            if (has_deletes) {
                index_deletes(ctx->arena, table->metadata, file, index);
                continue;
            }
            IcebergDeleteList deletes = find_deletes(ctx, scratch, table->metadata, index, file);
            TRY(add_data_file(ctx, (IcebergEntry){file, manifest, deletes}, listing));
        }
    }
    return OK;
}

static Status list_files(Ctx *ctx, Arena *scratch, const Request *request,
                         IcebergListing *listing) {
    DeleteIndex index = {{ctx->arena}, {ctx->arena}};
    TRY(iceberg_manifests_read(ctx, request->table, request->snapshot, &listing->manifests));
    TRY(iceberg_manifests_fetch(ctx, request->table, listing->manifests));
    listing->contents = NEW_ARRAY(ctx->arena, IcebergFileList, listing->manifests.count);
    TRY(add_manifests(ctx, scratch, request->table, true, &index, listing));
    return add_manifests(ctx, scratch, request->table, false, &index, listing);
}

static Status load_listing(Ctx *ctx, Arena *arena, const FileInfo *key, void **out) {
    Ctx own = *ctx;
    Arena *scratch = arena_create(ctx->pool);
    own.arena = arena;
    *out = NEW_ARRAY(arena, IcebergListing, 1);
    Status status = list_files(&own, scratch, (const Request *)key, *out);
    arena_release(scratch);
    ctx->error = own.error;
    return status;
}

// Of all that a listing takes from the table's metadata.
static uint64_t partition_types_digest(Arena *arena, const IcebergMetadata *metadata) {
    uint64_t digest = 0;
    FOR_EACH (spec, metadata->specs)
        FOR_EACH (field, spec->fields)
            if (field->type)
                digest = hash_mix(digest, hash_bytes(str_of(type_name(arena, field->type))));
    return digest;
}

Status iceberg_listing_get(Ctx *ctx, const IcebergTable *table, const IcebergSnapshot *snapshot,
                           const IcebergListing **out) {
    static const IcebergListing empty = {0};
    *out = &empty;
    if (!snapshot)
        return OK;
    // Each version takes the place of the one before.
    Request request = {{table->metadata->location, .modified = snapshot->id,
                        .version = partition_types_digest(ctx->arena, table->metadata)},
                       table,
                       snapshot};
    if (snapshot->manifest_list)
        request.key.size = (int64_t)hash_bytes(str_of(snapshot->manifest_list));
    return source_cache_get(ctx, table->catalog->cache, &request.key, load_listing, (void **)out);
}
