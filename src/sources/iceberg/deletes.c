// Works out which rows of a data file are deleted: by a vector, by position, or by their values.
#include "base/hash.h"
#include "sources/iceberg/values.h"
#include "sources/iceberg/view.h"
#include "sources/lake/lake_files.h"
#include "sources/lake/stored_fields.h"
#include "sources/parquet/whole_file.h"
#include "sources/source_cache.h"

#include <libdeflate.h>

// A delete file is often about many data files, so what it says is kept in the cache, as a Map.
typedef struct {
    FileInfo key;
    SourceCache *cache;
    FileInfo file;
    FieldList fields;
    BatchVisitor *add;
} Request;

static Status load_map(Ctx *ctx, Arena *arena, const FileInfo *key, void **out) {
    const Request *request = (const Request *)key;
    *out = NEW(arena, Map, arena);
    return parquet_read_file(ctx, request->cache, &request->file, request->fields, request->add,
                             *out);
}

static Status locate(Ctx *ctx, const IcebergFile *file, FileInfo *out) {
    *out = (FileInfo){NULL, ENTRY_FILE, file->size, .version = FILE_NEVER_CHANGES};
    return path_resolve(ctx, file->path, &out->path);
}

static Status get_map(Ctx *ctx, SourceCache *cache, const IcebergFile *deletes, FieldList fields,
                      BatchVisitor *add, const Map **out) {
    Request request = {.cache = cache, .fields = fields, .add = add};
    TRY(locate(ctx, deletes, &request.file));
    request.key = request.file;
    request.key.version =
        hash_bytes(str_of(type_name(ctx->arena, type_struct(ctx->arena, fields))));
    return source_cache_get(ctx, cache, &request.key, load_map, (void **)out);
}

// ---- Deletion vectors

// A length, these four bytes and the bitmap, and a checksum of those two.
static bool decode_vector(Str blob, RowSet rows) {
    enum { WORD = sizeof(uint32_t) };
    if (blob.length < 3 * WORD)
        return false;
    Str body = str_slice(blob, WORD, blob.length - WORD);
    return load_big_32(blob.data) == body.length &&
           str_starts_with(body, STR("\xD1\xD3\x39\x64")) &&
           load_big_32(body.data + body.length) == libdeflate_crc32(0, body.data, body.length) &&
           row_set_decode(str_slice(body, WORD, body.length), rows);
}

static Status add_vector(Ctx *ctx, const IcebergFile *deletes, RowSet rows) {
    AUTO(File) file = {0};
    AUTO(Buffer) blob = {0};
    const char *path;
    int64_t offset = deletes->content_offset, size = deletes->content_size;
    TRY(path_resolve(ctx, deletes->path, &path));
    TRY(file_open(ctx, path, &file));
    if (offset < 0 || size <= 0 || size > file.info.size - offset)
        return raise_unreadable(ctx, path, "a deletion vector lies outside it");
    TRY(buffer_reserve(ctx, &blob, (size_t)size, 0));
    TRY(file_read(ctx, &file, offset, (size_t)size, blob.data));
    if (!decode_vector((Str){blob.data, (size_t)size}, rows))
        return raise_unreadable(ctx, path, "a deletion vector is damaged");
    return OK;
}

// ---- Position deletes

typedef LIST(int64_t) PositionList;

static Status map_positions(Ctx *ctx, UNUSED Arena *scratch, const Batch *batch, void *argument) {
    Map *by_path = argument;
    const Vector *paths = batch->columns[0], *positions = batch->columns[1];
    const View *views = paths->data;
    PositionList *list = NULL;
    for (size_t row = 0; row < batch->count; row++) {
        if (!vector_is_valid(paths, row) || !vector_is_valid(positions, row))
            return raise_error(ctx, E_FAILED_READ_FILE__NO_HINT,
                               "A position delete file has a row without a path or a position.");
        if (!list || !view_equal(views[row], views[row - 1])) {
            void **slot = map_slot(by_path, view_str(&views[row]));
            list = *slot = *slot ? *slot : NEW_ARRAY(by_path->arena, PositionList, 1);
        }
        list_push(by_path->arena, list, ((const int64_t *)positions->data)[row]);
    }
    return OK;
}

static Field reserved_field(Arena *arena, const char *name, const Type *type, int32_t id) {
    return field_stored_as(arena, (Field){name, type, true},
                           (FieldStorage){true, id, LIST_OF(arena, NameList, name)});
}

static Status add_positions(Ctx *ctx, SourceCache *cache, const IcebergFile *data,
                            const IcebergFile *deletes, RowSet rows) {
    FieldList fields =
        LIST_OF(ctx->arena, FieldList,
                reserved_field(ctx->arena, "file_path", &type_string, DELETED_PATH_ID),
                reserved_field(ctx->arena, "pos", &type_bigint, DELETED_ROW_ID));
    const Map *by_path;
    TRY(get_map(ctx, cache, deletes, fields, map_positions, &by_path));
    const PositionList *positions = map_get(by_path, str_of(data->path));
    for (size_t i = 0; positions && i < positions->count; i++)
        if ((uint64_t)positions->items[i] < rows.size)
            bitmap_set(rows.bits, (size_t)positions->items[i]);
    return OK;
}

// ---- Equality deletes

// A nested key is read as structs that have one field each.
static const View *encode_keys(Arena *scratch, const Batch *batch) {
    const Vector **leaves = RAW_ARRAY(scratch, const Vector *, batch->width);
    for (size_t i = 0; i < batch->width; i++)
        for (leaves[i] = batch->columns[i];
             leaves[i]->type->kind == TYPE_STRUCT && leaves[i]->type->fields.count == 1;)
            leaves[i] = leaves[i]->children[0];
    return vector_encode_keys(scratch, leaves, NULL, batch->width, batch->count);
}

static Status map_keys(UNUSED Ctx *ctx, Arena *scratch, const Batch *batch, void *argument) {
    const View *keys = encode_keys(scratch, batch);
    for (size_t row = 0; row < batch->count; row++)
        *map_slot(argument, view_str(&keys[row])) = argument;
    return OK;
}

// The delete files of one data file that have the same key fields.
typedef struct {
    IcebergItems ids;
    FieldList fields;
    VectorList fills;
    LIST(const Map *) sets;
    RowSet rows;
    size_t next_row;
} Matching;

typedef LIST(Matching) MatchingList;

static Status mark_matches(UNUSED Ctx *ctx, Arena *scratch, const Batch *batch, void *argument) {
    Matching *matching = argument;
    const View *keys = encode_keys(scratch, batch);
    size_t count = MIN(batch->count, matching->rows.size - matching->next_row);
    FOR_EACH (set, matching->sets)
        for (size_t row = 0; row < count; row++)
            if (map_get(*set, view_str(&keys[row])))
                bitmap_set(matching->rows.bits, matching->next_row + row);
    matching->next_row += count;
    return OK;
}

// It counts even if it has been dropped from the table since.
static Status add_key_field(Ctx *ctx, const IcebergMetadata *metadata, const IcebergFile *data,
                            int32_t id, Matching *matching) {
    IcebergFieldPath path = iceberg_path_of_id(ctx->arena, &metadata->schema->root, id);
    for (size_t i = metadata->schemas.count; path.count == 0 && i-- > 0;)
        path = iceberg_path_of_id(ctx->arena, &metadata->schemas.items[i].root, id);
    if (path.count == 0)
        return raise_unreadable(ctx, data->path, "its rows are deleted by a field that is unknown");
    IcebergField nest = *path.items[path.count - 1];
    for (size_t i = path.count - 1; i-- > 0;) {
        IcebergFieldList only = LIST_OF(ctx->arena, IcebergFieldList, nest);
        nest = *path.items[i];
        nest.children = only;
    }
    Field field;
    const Vector *fill = iceberg_identity_value(metadata, data, &nest);
    TRY(iceberg_stored_field(ctx, metadata, &nest, &field));
    if (!fill && nest.initial_default)
        TRY(iceberg_value_of_json(ctx, &nest, nest.initial_default, &fill));
    list_push(ctx->arena, &matching->fields, field);
    list_push(ctx->arena, &matching->fills, fill);
    return OK;
}

static int32_t id_at(IcebergItems ids, size_t index) {
    return (int32_t)vector_integer(ids.values, ids.span.start + index);
}

static bool same_ids(IcebergItems a, IcebergItems b) {
    bool same = a.span.length == b.span.length;
    for (size_t i = 0; same && i < a.span.length; i++)
        same = id_at(a, i) == id_at(b, i);
    return same;
}

static Status add_keys(Ctx *ctx, const LakeTable *lake, const IcebergFile *data,
                       const IcebergFile *deletes, MatchingList *matchings) {
    IcebergItems ids = deletes->equality_ids;
    if (ids.span.length == 0)
        return raise_unreadable(ctx, deletes->path, "its manifest names no field to delete by");
    size_t at = 0;
    while (at < matchings->count && !same_ids(matchings->items[at].ids, ids))
        at++;
    if (at == matchings->count)
        list_push(ctx->arena, matchings, (Matching){ids});
    Matching *matching = &matchings->items[at];
    for (size_t i = matching->fields.count; i < ids.span.length; i++)
        TRY(add_key_field(ctx, iceberg_view(lake)->metadata, data, id_at(ids, i), matching));
    const Map *set;
    TRY(get_map(ctx, lake->cache, deletes, matching->fields, map_keys, &set));
    list_push(ctx->arena, &matching->sets, set);
    return OK;
}

static Status find_deleted(Ctx *ctx, const LakeTable *lake, const LakeFile *file, RowSet rows) {
    const IcebergEntry *entry = iceberg_entry(file);
    MatchingList matchings = {0};
    FOR_EACH (deletes, entry->deletes) {
        if ((*deletes)->content == CONTENT_EQUALITIES)
            TRY(add_keys(ctx, lake, entry->file, *deletes, &matchings));
        else if (iceberg_file_is(*deletes, "puffin"))
            TRY(add_vector(ctx, *deletes, rows));
        else
            TRY(add_positions(ctx, lake->cache, entry->file, *deletes, rows));
    }
    FileInfo info = lake_file_info(file);
    FOR_EACH (matching, matchings) {
        matching->rows = rows;
        TRY(parquet_read_filled_file(ctx, lake->cache, &info, matching->fields, matching->fills,
                                     mark_matches, matching));
    }
    return OK;
}

// In an arena of its own, so that what the cache has no room for goes at once.
Status iceberg_find_deleted(Ctx *ctx, const LakeTable *lake, const LakeFile *file, RowSet *rows) {
    Arena *lasting = ctx->arena;
    ctx->arena = arena_create(ctx->pool);
    Status status = find_deleted(ctx, lake, file, *rows);
    arena_release(ctx->arena);
    ctx->arena = lasting;
    return status;
}
