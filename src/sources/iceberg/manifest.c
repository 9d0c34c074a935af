#include "sources/iceberg/manifest.h"

#include "formats/avro/container.h"
#include "sources/iceberg/values.h"
#include "sources/source_cache.h"
#include "storage/whole_files.h"
#include "task/job.h"
#include "types/number_text.h"

#include <inttypes.h>

#define RECORD(members, Struct)                                                                    \
    { members, COUNT_OF(members), sizeof(Struct) }

#define AT(member) offsetof(IcebergFile, member)
static const IcebergMember file_members[] = {
    {134, "content", "-RO", HOLDS_INT, AT(content)},
    {100, "file_path", "RRR", HOLDS_TEXT, AT(path)},
    {101, "file_format", "RRR", HOLDS_TEXT, AT(format)},
    {141, "spec_id", "--O", HOLDS_INT, AT(spec_id)},
    {102, "partition", "RRR", HOLDS_PARTITION, AT(partition)},
    {103, "record_count", "RRR", HOLDS_LONG, AT(record_count)},
    {104, "file_size_in_bytes", "RRR", HOLDS_LONG, AT(size)},
    {105, "block_size_in_bytes", "R--", HOLDS_LONG, AT(block_size)},
    {108, "column_sizes", "OOO", HOLDS_COUNTS, AT(column_sizes), 117},
    {109, "value_counts", "OOO", HOLDS_COUNTS, AT(value_counts), 119},
    {110, "null_value_counts", "OOO", HOLDS_COUNTS, AT(null_counts), 121},
    {137, "nan_value_counts", "OOO", HOLDS_COUNTS, AT(nan_counts), 138},
    {125, "lower_bounds", "OOO", HOLDS_BOUNDS, AT(lower_bounds), 126},
    {128, "upper_bounds", "OOO", HOLDS_BOUNDS, AT(upper_bounds), 129},
    {131, "key_metadata", "OOO", HOLDS_BYTES, AT(key_metadata)},
    {132, "split_offsets", "OOO", HOLDS_LONGS, AT(split_offsets), 133},
    {135, "equality_ids", "-OO", HOLDS_INTS, AT(equality_ids), 136},
    {140, "sort_order_id", "OOO", HOLDS_INT, AT(sort_order_id)},
    {142, "first_row_id", "--O", HOLDS_LONG, AT(first_row_id)},
    {143, "referenced_data_file", "-OO", HOLDS_TEXT, AT(referenced_path)},
    {144, "content_offset", "--O", HOLDS_LONG, AT(content_offset)},
    {145, "content_size_in_bytes", "--O", HOLDS_LONG, AT(content_size)},
};
const IcebergRecord iceberg_file_record = RECORD(file_members, IcebergFile);

static const IcebergMember entry_members[] = {
    {0, "status", "RRR", HOLDS_INT, AT(status)},
    {1, "snapshot_id", "ROO", HOLDS_LONG, AT(snapshot_id)},
    {3, "sequence_number", "-OO", HOLDS_LONG, AT(sequence)},
    {4, "file_sequence_number", "-OO", HOLDS_LONG, AT(file_sequence)},
    {2, "data_file", "RRR", HOLDS_RECORD, .inner = &iceberg_file_record},
};
const IcebergRecord iceberg_entry_record = RECORD(entry_members, IcebergFile);
#undef AT

#define AT(member) offsetof(IcebergSummary, member)
static const IcebergMember summary_members[] = {
    {509, "contains_null", "RR-", HOLDS_FLAG, AT(contains_null)},
    {518, "contains_nan", "OO-", HOLDS_FLAG, AT(contains_nan)},
    {510, "lower_bound", "OO-", HOLDS_BYTES, AT(lower)},
    {511, "upper_bound", "OO-", HOLDS_BYTES, AT(upper)},
};
static const IcebergRecord summary_record = RECORD(summary_members, IcebergSummary);
#undef AT

#define AT(member) offsetof(IcebergManifest, member)
static const IcebergMember manifest_members[] = {
    {500, "manifest_path", "RR-", HOLDS_TEXT, AT(path)},
    {501, "manifest_length", "RR-", HOLDS_LONG, AT(length)},
    {502, "partition_spec_id", "RR-", HOLDS_INT, AT(spec_id)},
    {517, "content", "-R-", HOLDS_INT, AT(has_deletes)},
    {515, "sequence_number", "-R-", HOLDS_LONG, AT(sequence)},
    {516, "min_sequence_number", "-R-", HOLDS_LONG, AT(least_sequence)},
    {503, "added_snapshot_id", "OR-", HOLDS_LONG, AT(snapshot_id)},
    {504, "added_files_count", "OR-", HOLDS_INT, AT(file_counts[STATUS_ADDED])},
    {505, "existing_files_count", "OR-", HOLDS_INT, AT(file_counts[STATUS_EXISTING])},
    {506, "deleted_files_count", "OR-", HOLDS_INT, AT(file_counts[STATUS_DELETED])},
    {512, "added_rows_count", "OR-", HOLDS_LONG, AT(row_counts[STATUS_ADDED])},
    {513, "existing_rows_count", "OR-", HOLDS_LONG, AT(row_counts[STATUS_EXISTING])},
    {514, "deleted_rows_count", "OR-", HOLDS_LONG, AT(row_counts[STATUS_DELETED])},
    {507, "partitions", "OO-", HOLDS_RECORDS, AT(summaries), 508, &summary_record},
    {519, "key_metadata", "OO-", HOLDS_BYTES, AT(key_metadata)},
};
static const IcebergRecord manifest_record = RECORD(manifest_members, IcebergManifest);
#undef AT

// ---- What an entry says

static ptrdiff_t find_item(IcebergItems items, int32_t id) {
    for (size_t row = items.span.start; row < (size_t)items.span.start + items.span.length; row++)
        if (((const int32_t *)items.keys->data)[row] == id)
            return vector_is_valid(items.values, row) ? (ptrdiff_t)row : -1;
    return -1;
}

int64_t iceberg_count_of(IcebergItems counts, int32_t id) {
    ptrdiff_t row = find_item(counts, id);
    return row < 0 ? -1 : MAX(((const int64_t *)counts.values->data)[row], -1);
}

Str iceberg_bound_of(IcebergItems bounds, int32_t id) {
    ptrdiff_t row = find_item(bounds, id);
    return row < 0 ? (Str){0} : vector_string(bounds.values, (size_t)row);
}

static bool is_nan(const Vector *value) {
    return type_is_floating(value->type) && isnan(vector_double(value, 0));
}

Str iceberg_partition_key(Arena *arena, const IcebergFile *file) {
    Text key = {arena};
    text_add_integer(&key, file->spec_id);
    FOR_EACH (value, file->partition) {
        bool is_null = !vector_is_valid(*value, 0);
        Str bytes = is_null || is_nan(*value) ? STR("") : iceberg_value_encode(arena, *value, 0);
        text_printf(&key, "%c%zu ", is_null ? '-' : '+', bytes.length);
        text_append(&key, bytes);
    }
    return text_str(&key);
}

// ---- Reading

typedef struct {
    SettingList metadata;
    Vector rows;
} Loaded;

static Status load_avro(Ctx *ctx, Arena *arena, const FileInfo *file, void **out) {
    Ctx own = *ctx;
    own.arena = arena;
    Str bytes;
    AvroFile avro;
    FileInfo found;
    TRY(storage_inspect(ctx, file->path, &found));
    if (found.kind != ENTRY_FILE)
        return raise_error(ctx, E_FAILED_READ_FILE__FILE_NOT_EXIST,
                           "The table's metadata names %s, which does not exist.", file->path);
    if (storage_read_whole(&own, &found, &bytes) != OK ||
        avro_file_read(&own, bytes, &avro) != OK) {
        ctx->error = own.error;
        return own.error.condition == E_UNNAMED
                   ? raise_unreadable(ctx, file->path, own.error.message)
                   : FAILED;
    }
    *out =
        NEW(arena, Loaded, avro.metadata,
            {avro.type, ENCODING_FLAT, avro.rows.count, .children = (Vector **)avro.rows.columns});
    return OK;
}

// These files never change, and their names are not used again, so nothing is asked of storage.
static Status load(Ctx *ctx, const IcebergTable *table, const char *path, const Loaded **out) {
    TRY(path_resolve(ctx, path, &path));
    return source_cache_get(ctx, table->catalog->cache, &(FileInfo){path}, load_avro, (void **)out);
}

static Status fetch_one(Task *task, void *manifests, size_t index) {
    return load(task->ctx, task->shared, ((const IcebergManifest *)manifests)[index].path,
                &(const Loaded *){0});
}

Status iceberg_manifests_fetch(Ctx *ctx, const IcebergTable *table, IcebergManifestList manifests) {
    if (manifests.count < 2)
        return OK;
    Job *job = job_new(ctx, source_cache_threads(table->catalog->cache), false);
    Task task = job_task(job, (void *)table);
    Status status = job_parallel(&task, manifests.count, fetch_one, manifests.items);
    if (status != OK)
        ctx->error = job_context(job)->error;
    job_free(job);
    return status;
}

static Status read_records(Ctx *ctx, const char *path, const Loaded *loaded,
                           const IcebergRecord *record, const IcebergSpec *spec, void **out) {
    size_t size = loaded->rows.count * record->size;
    if (!(*out = arena_reserve(ctx, ctx->arena, size)))
        return FAILED;
    memset(*out, 0, size);
    if (!iceberg_records_read(ctx->arena, record, spec, &loaded->rows, *out))
        return raise_unreadable(ctx, path, "it lacks a field that Iceberg needs, or one is wrong");
    return check_limits(ctx);
}

// With no manifest list, all that is known of a manifest is in its own header.
static Status describe_alone(Ctx *ctx, const IcebergTable *table, const char *path,
                             IcebergManifest *out) {
    const Loaded *loaded;
    FileInfo file;
    *out = (IcebergManifest){name_copy(ctx->arena, path), .snapshot_id = ABSENT,
                             .file_counts = {ABSENT, ABSENT, ABSENT},
                             .row_counts = {ABSENT, ABSENT, ABSENT}};
    TRY(load(ctx, table, path, &loaded));
    TRY(path_resolve(ctx, path, &path));
    TRY(storage_inspect(ctx, path, &file));
    const char *spec_id = avro_metadata(loaded->metadata, "partition-spec-id");
    out->length = file.size;
    return !spec_id || integer_parse(str_of(spec_id), &out->spec_id)
               ? OK
               : raise_unreadable(ctx, path, "its partition-spec-id is no number");
}

static int64_t or_else(int64_t value, int64_t otherwise) {
    return value == ABSENT ? otherwise : value;
}

Status iceberg_manifests_read(Ctx *ctx, const IcebergTable *table, const IcebergSnapshot *snapshot,
                              IcebergManifestList *out) {
    *out = (IcebergManifestList){0};
    if (!snapshot)
        return OK;
    if (snapshot->manifest_list) {
        const Loaded *loaded;
        TRY(load(ctx, table, snapshot->manifest_list, &loaded));
        TRY(read_records(ctx, snapshot->manifest_list, loaded, &manifest_record, NULL,
                         (void **)&out->items));
        out->count = out->capacity = loaded->rows.count;
    } else {
        FOR_EACH (path, snapshot->manifests) {
            list_push(ctx->arena, out, (IcebergManifest){0});
            TRY(describe_alone(ctx, table, *path, &out->items[out->count - 1]));
        }
    }
    FOR_EACH (manifest, *out) {
        manifest->has_deletes = or_else(manifest->has_deletes, false);
        manifest->sequence = or_else(manifest->sequence, 0);
        manifest->least_sequence = or_else(manifest->least_sequence, 0);
        if (!iceberg_find_spec(table->metadata, manifest->spec_id))
            return raise_unreadable(ctx, manifest->path, "the table lacks its partition spec");
    }
    return OK;
}

static bool is_sound(const IcebergFile *file, const IcebergManifest *manifest) {
    return file->status >= 0 && file->status < STATUS_COUNT && file->content >= 0 &&
           file->content < CONTENT_COUNT &&
           (file->content != CONTENT_DATA) == (manifest->has_deletes != 0) && file->size >= 0 &&
           file->record_count >= 0 && (file->size | file->record_count) < (int64_t)BIT(48);
}

Status iceberg_manifest_read(Ctx *ctx, const IcebergTable *table, const IcebergManifest *manifest,
                             IcebergFileList *out) {
    const Loaded *loaded;
    IcebergFileList files = {0};
    TRY(load(ctx, table, manifest->path, &loaded));
    TRY(read_records(ctx, manifest->path, loaded, &iceberg_entry_record,
                     iceberg_find_spec(table->metadata, manifest->spec_id), (void **)&files.items));
    files.count = files.capacity = loaded->rows.count;
    FOR_EACH (file, files) {
        file->spec_id = manifest->spec_id;
        file->content = or_else(file->content, CONTENT_DATA);
        file->snapshot_id = or_else(file->snapshot_id, manifest->snapshot_id);
        file->sequence = or_else(file->sequence, manifest->sequence);
        if (file->status == STATUS_ADDED || manifest->sequence == 0)
            file->file_sequence = or_else(file->file_sequence, manifest->sequence);
        if (!is_sound(file, manifest))
            return raise_unreadable(ctx, manifest->path, "an entry of this manifest is damaged");
    }
    if (out->count == 0)
        *out = files;
    else
        list_extend(ctx->arena, out, files);
    return OK;
}

// ---- Writing

static void add_pair(Arena *arena, SettingList *pairs, const char *key, int64_t value) {
    list_push(arena, pairs, (Setting){key, arena_printf(arena, "%" PRId64, value)});
}

typedef struct {
    const char *path;
    const IcebergRecord *record;
    const char *name;
    const IcebergSpec *spec;
    SettingList header;
    const void *objects;
    size_t count;
} Writing;

static Status write_records(Ctx *ctx, const IcebergMetadata *metadata, Writing writing,
                            int64_t *length) {
    Arena *arena = ctx->arena;
    Str json = str_of(iceberg_record_avro_schema(arena, writing.record, writing.name,
                                                 metadata->version == 1 ? FORM_FIRST : FORM_SECOND,
                                                 writing.spec)),
        bytes;
    const AvroSchema *schema;
    Field whole;
    TRY(avro_schema_parse(ctx, json, &schema));
    TRY(avro_schema_to_type(ctx, schema, &(AvroOptions){0}, &whole));
    Vector *rows = vector_new(arena, whole.type, 0);
    for (size_t i = 0; i < writing.count; i++)
        iceberg_record_append(arena, writing.record,
                              (const char *)writing.objects + i * writing.record->size, rows);
    Batch batch = {writing.count, whole.type->fields.count, (const Vector **)rows->children};
    add_pair(arena, &writing.header, "format-version", metadata->version);
    TRY(avro_file_write(ctx, json, writing.header, CODEC_DEFLATE, whole.type, &batch, &bytes));
    *length = (int64_t)bytes.length;
    TRY(path_resolve(ctx, writing.path, &writing.path));
    return storage_put(ctx, writing.path, bytes);
}

// Java's, in which -0.0 comes before 0.0.
static int compare_values(const Vector *a, const Vector *b) {
    int order = vector_compare(a, 0, b, 0);
    if (order != 0 || !type_is_floating(a->type))
        return order;
    return COMPARE(!signbit(vector_double(a, 0)), !signbit(vector_double(b, 0)));
}

static IcebergSummary summarize(Arena *arena, IcebergFileList files, size_t field) {
    IcebergSummary summary = {0};
    const Vector *low = NULL, *high = NULL;
    FOR_EACH (file, files) {
        const Vector *value = file->partition.items[field];
        if (!vector_is_valid(value, 0)) {
            summary.contains_null = true;
        } else if (is_nan(value)) {
            summary.contains_nan = true;
        } else {
            low = low && compare_values(low, value) <= 0 ? low : value;
            high = high && compare_values(high, value) >= 0 ? high : value;
        }
    }
    if (low && high) {
        summary.lower = iceberg_value_encode(arena, low, 0);
        summary.upper = iceberg_value_encode(arena, high, 0);
    }
    return summary;
}

Status iceberg_manifest_write(Ctx *ctx, const IcebergMetadata *metadata, const char *path,
                              int64_t snapshot_id, IcebergFileList files, IcebergManifest *out) {
    enum { USUAL_BLOCK_SIZE = 64 << 20 };
    Arena *arena = ctx->arena;
    const IcebergSpec *spec = iceberg_find_spec(metadata, files.items[0].spec_id);
    *out = (IcebergManifest){path,   0,      spec->id,   files.items[0].content != CONTENT_DATA,
                             ABSENT, ABSENT, snapshot_id};
    FOR_EACH (field, spec->fields) {
        if (!field->type)
            return raise_not_built(ctx, "Writing to partitions by %s", field->transform.text);
        list_push(arena, &out->summaries,
                  summarize(arena, files, (size_t)(field - spec->fields.items)));
    }
    FOR_EACH (file, files) {
        file->block_size = USUAL_BLOCK_SIZE;
        out->file_counts[file->status]++;
        out->row_counts[file->status] += file->record_count;
        if (file->status == STATUS_EXISTING)
            out->least_sequence = MIN(or_else(out->least_sequence, INT64_MAX), file->sequence);
    }
    SettingList header =
        LIST_OF(arena, SettingList, {"schema", iceberg_schema_json(arena, metadata->schema)},
                {"partition-spec", iceberg_spec_fields_json(arena, spec->fields)},
                {"content", out->has_deletes ? "deletes" : "data"});
    add_pair(arena, &header, "schema-id", metadata->schema->id);
    add_pair(arena, &header, "partition-spec-id", spec->id);
    Writing writing = {path,   &iceberg_entry_record, "manifest_entry", spec,
                       header, files.items,           files.count};
    return write_records(ctx, metadata, writing, &out->length);
}

Status iceberg_manifests_write(Ctx *ctx, const IcebergMetadata *metadata,
                               const IcebergSnapshot *snapshot, IcebergManifestList manifests) {
    manifests = list_clone(ctx->arena, manifests);
    FOR_EACH (manifest, manifests) {
        manifest->sequence = or_else(manifest->sequence, snapshot->sequence);
        manifest->least_sequence = or_else(manifest->least_sequence, snapshot->sequence);
    }
    Writing writing = {snapshot->manifest_list, &manifest_record, "manifest_file",
                       .objects = manifests.items, manifests.count};
    add_pair(ctx->arena, &writing.header, "snapshot-id", snapshot->id);
    if (snapshot->parent_id != NO_SNAPSHOT)
        add_pair(ctx->arena, &writing.header, "parent-snapshot-id", snapshot->parent_id);
    if (metadata->version > 1)
        add_pair(ctx->arena, &writing.header, "sequence-number", snapshot->sequence);
    return write_records(ctx, metadata, writing, &(int64_t){0});
}
