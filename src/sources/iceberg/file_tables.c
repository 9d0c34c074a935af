// The metadata tables about files, partitions and manifests.
#include "base/hash.h"
#include "sources/iceberg/metadata_tables.h"
#include "sources/iceberg/values.h"

#include <stdlib.h>

static bool is_wanted(const Sheet *sheet, const IcebergSnapshot *snapshot) {
    return (sheet->variant & OF_ALL_SNAPSHOTS) || snapshot == sheet->view->snapshot;
}

// Each manifest counts once, however many snapshots have it.
static Status gather_entries(const Sheet *sheet, IcebergFileList *out) {
    Ctx *ctx = sheet->ctx;
    const IcebergTable *table = sheet->view->table;
    Map seen = {ctx->arena};
    FOR_EACH (snapshot, sheet->view->metadata->snapshots) {
        IcebergManifestList manifests;
        TRY(iceberg_manifests_read(ctx, table, is_wanted(sheet, snapshot) ? snapshot : NULL,
                                   &manifests));
        FOR_EACH (manifest, manifests) {
            void **slot = map_slot(&seen, str_of(manifest->path));
            if (!*slot && (sheet->variant & (manifest->has_deletes ? OF_DELETES : OF_DATA)))
                TRY(iceberg_manifest_read(ctx, table, manifest, out));
            *slot = manifest;
        }
    }
    return OK;
}

// ---- The fields of all the table's specs, as one struct

static int compare_ids(const void *a, const void *b) {
    return COMPARE(((const IcebergPartitionField *)a)->id, ((const IcebergPartitionField *)b)->id);
}

// A field has the name that it had last.
static IcebergPartitionFieldList all_partition_fields(const Sheet *sheet) {
    const IcebergMetadata *metadata = sheet->view->metadata;
    IcebergPartitionFieldList fields = {0};
    FOR_EACH (spec, metadata->specs) {
        FOR_EACH (field, spec->fields) {
            IcebergPartitionField *known = NULL;
            FOR_EACH (other, fields)
                known = other->id == field->id ? other : known;
            if (known)
                known->name = field->name;
            else if (field->type && iceberg_field_of_id(&metadata->schema->root, field->source_id))
                list_push(sheet->ctx->arena, &fields, *field);
        }
    }
    if (fields.count > 1)
        qsort(fields.items, fields.count, sizeof *fields.items, compare_ids);
    return fields;
}

static const Type *partition_type(Arena *arena, IcebergPartitionFieldList all) {
    FieldList fields = {0};
    FOR_EACH (field, all)
        list_push(arena, &fields, (Field){field->name, field->type, true});
    return fields.count > 0 ? type_struct(arena, fields) : NULL;
}

static void spread_partition(const Sheet *sheet, IcebergPartitionFieldList all, IcebergFile *file) {
    Arena *arena = sheet->ctx->arena;
    IcebergPartitionFieldList own = iceberg_find_spec(sheet->view->metadata, file->spec_id)->fields;
    VectorList values = {0};
    FOR_EACH (field, all) {
        const Vector *value = literal_null(arena, field->type);
        for (size_t i = 0; i < own.count; i++)
            if (own.items[i].id == field->id &&
                type_equal(file->partition.items[i]->type, field->type))
                value = file->partition.items[i];
        list_push(arena, &values, value);
    }
    file->partition = values;
}

// ---- Files and entries

typedef struct {
    const char *name; // with those of the fields around it
    const IcebergField *field;
    const Type *type;
} Leaf;

typedef LIST(Leaf) LeafList;

static void gather_leaves(Arena *arena, const IcebergField *parent, const char *prefix,
                          LeafList *out) {
    FOR_EACH (field, parent->children) {
        const char *name = arena_printf(arena, "%s%s", prefix, field->name);
        const Type *type = iceberg_primitive_type(arena, field->kind);
        if (type)
            list_push(arena, out, (Leaf){name, field, type});
        gather_leaves(arena, field, arena_printf(arena, "%s.", name), out);
    }
}

static int compare_leaves(const void *a, const void *b) {
    return strcmp(((const Leaf *)a)->name, ((const Leaf *)b)->name);
}

static LeafList add_metrics_column(Sheet *sheet) {
    Arena *arena = sheet->ctx->arena;
    LeafList leaves = {0};
    FieldList fields = {0};
    gather_leaves(arena, &sheet->view->metadata->schema->root, "", &leaves);
    if (leaves.count > 1)
        qsort(leaves.items, leaves.count, sizeof *leaves.items, compare_leaves);
    FOR_EACH (leaf, leaves) {
        Sheet metrics = {sheet->ctx};
        sheet_add_columns(&metrics, "column_size long?, value_count long?, null_value_count long?, "
                                    "nan_value_count long?");
        list_push(arena, &metrics.fields, (Field){"lower_bound", leaf->type, true});
        list_push(arena, &metrics.fields, (Field){"upper_bound", leaf->type, true});
        list_push(arena, &fields, (Field){leaf->name, type_struct(arena, metrics.fields), true});
    }
    list_push(arena, &sheet->fields, (Field){"readable_metrics", type_struct(arena, fields), true});
    return leaves;
}

static void put_metrics(Ctx *ctx, const Leaf *leaf, const IcebergFile *file, Vector *column) {
    Sheet metrics = {ctx, .fields = column->type->fields, column};
    IcebergItems counts[] = {file->column_sizes, file->value_counts, file->null_counts,
                             file->nan_counts};
    IcebergItems bounds[] = {file->lower_bounds, file->upper_bounds};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        int64_t count = iceberg_count_of(counts[i], leaf->field->id);
        sheet_put_number(&metrics, count < 0 ? ABSENT : count);
    }
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        Str bytes = iceberg_field_is(leaf->field, "uuid")
                        ? (Str){0}
                        : iceberg_bound_of(bounds[i], leaf->field->id);
        iceberg_append_literal(ctx->arena, sheet_next_column(&metrics),
                               iceberg_value_decode(ctx->arena, leaf->type, bytes));
    }
    vector_grow(ctx->arena, column, 1);
}

Status sheet_of_files(Sheet *sheet) {
    Ctx *ctx = sheet->ctx;
    const IcebergRecord *record =
        sheet->variant & AS_ENTRIES ? &iceberg_entry_record : &iceberg_file_record;
    IcebergPartitionFieldList partitions = all_partition_fields(sheet);
    IcebergFileList files = {0};
    TRY(gather_entries(sheet, &files));
    sheet->fields =
        iceberg_record_fields(ctx->arena, record, partition_type(ctx->arena, partitions));
    LeafList leaves = add_metrics_column(sheet);
    sheet_begin_rows(sheet);
    Vector *metrics = sheet->rows->children[sheet->fields.count - 1];
    FOR_EACH (file, files) {
        if (file->status == STATUS_DELETED && !(sheet->variant & AS_ENTRIES))
            continue;
        TRY(check_limits(ctx));
        spread_partition(sheet, partitions, file);
        iceberg_record_append(ctx->arena, record, file, sheet->rows);
        for (size_t i = 0; i < leaves.count; i++)
            put_metrics(ctx, &leaves.items[i], file, metrics->children[i]);
        vector_grow(ctx->arena, metrics, 1);
    }
    return OK;
}

// ---- Partitions

typedef struct {
    VectorList values;
    int64_t spec_id, data_bytes;
    int64_t files[CONTENT_COUNT], rows[CONTENT_COUNT];
    const IcebergSnapshot *updated; // or NULL
} PartitionSums;

static void add_to_sums(const Sheet *sheet, const IcebergFile *file, PartitionSums *sums) {
    const IcebergSnapshot *added = iceberg_find_snapshot(sheet->view->metadata, file->snapshot_id);
    sums->files[file->content]++;
    sums->rows[file->content] += file->record_count;
    sums->data_bytes += file->content == CONTENT_DATA ? file->size : 0;
    if (added && (!sums->updated || added->timestamp_ms > sums->updated->timestamp_ms)) {
        sums->updated = added;
        sums->spec_id = file->spec_id;
    }
}

static void put_partition(Sheet *sheet, const PartitionSums *sums) {
    if (sums->values.count > 0) {
        Vector *column = sheet_next_column(sheet);
        for (size_t i = 0; i < sums->values.count; i++)
            iceberg_append_literal(sheet->ctx->arena, column->children[i], sums->values.items[i]);
        vector_grow(sheet->ctx->arena, column, 1);
        sheet_put_number(sheet, sums->spec_id);
    }
    for (size_t content = 0; content < CONTENT_COUNT; content++) {
        sheet_put_number(sheet, sums->rows[content]);
        sheet_put_number(sheet, sums->files[content]);
        if (content == CONTENT_DATA)
            sheet_put_number(sheet, sums->data_bytes);
    }
    sheet_put_time(sheet, sums->updated ? sums->updated->timestamp_ms : ABSENT);
    sheet_put_number(sheet, sums->updated ? sums->updated->id : ABSENT);
}

Status sheet_of_partitions(Sheet *sheet) {
    Arena *arena = sheet->ctx->arena;
    IcebergPartitionFieldList fields = all_partition_fields(sheet);
    IcebergFileList files = {0};
    LIST(PartitionSums *) partitions = {0};
    Map by_values = {arena};
    TRY(gather_entries(sheet, &files));
    FOR_EACH (file, files) {
        if (file->status == STATUS_DELETED)
            continue;
        spread_partition(sheet, fields, file);
        Str key = iceberg_partition_key(arena, &(IcebergFile){.partition = file->partition});
        void **slot = map_slot(&by_values, key);
        if (!*slot)
            list_push(arena, &partitions,
                      *slot = NEW(arena, PartitionSums, file->partition, file->spec_id));
        add_to_sums(sheet, file, *slot);
    }
    if (fields.count > 0) {
        list_push(arena, &sheet->fields, (Field){"partition", partition_type(arena, fields)});
        sheet_add_columns(sheet, "spec_id int");
    }
    sheet_add_columns(sheet,
                      "record_count long, file_count int, total_data_file_size_in_bytes long, "
                      "position_delete_record_count long, position_delete_file_count int, "
                      "equality_delete_record_count long, equality_delete_file_count int, "
                      "last_updated_at timestamptz?, last_updated_snapshot_id long?");
    sheet_begin_rows(sheet);
    FOR_EACH (sums, partitions)
        put_partition(sheet, *sums);
    return OK;
}

// ---- Manifests

static Status put_bound(Sheet *sheet, const IcebergPartitionField *field, Str bytes) {
    const Vector *value =
        field->type ? iceberg_value_decode(sheet->ctx->arena, field->type, bytes) : NULL;
    const char *label = "null";
    if (value)
        TRY(iceberg_transform_label(sheet->ctx, field->transform, value, &label));
    sheet_put_text(sheet, label);
    return OK;
}

static Status put_summaries(Sheet *sheet, const IcebergManifest *manifest) {
    const IcebergSpec *spec = iceberg_find_spec(sheet->view->metadata, manifest->spec_id);
    Vector *column = sheet_next_column(sheet), *items = column->children[0];
    Sheet inner = {sheet->ctx, .fields = items->type->fields, items};
    size_t count = MIN(manifest->summaries.count, spec->fields.count);
    for (size_t i = 0; i < count; i++) {
        const IcebergSummary *summary = &manifest->summaries.items[i];
        sheet_put_number(&inner, summary->contains_null);
        sheet_put_number(&inner, summary->contains_nan);
        TRY(put_bound(&inner, &spec->fields.items[i], summary->lower));
        TRY(put_bound(&inner, &spec->fields.items[i], summary->upper));
    }
    uint32_t first = (uint32_t)vector_grow(sheet->ctx->arena, items, count);
    vector_append_span(sheet->ctx->arena, column, (Span){first, (uint32_t)count});
    return OK;
}

static Status put_manifest(Sheet *sheet, const IcebergManifest *manifest) {
    static const int statuses[] = {STATUS_ADDED, STATUS_EXISTING, STATUS_DELETED};
    sheet_put_number(sheet, manifest->has_deletes);
    sheet_put_text(sheet, manifest->path);
    sheet_put_number(sheet, manifest->length);
    sheet_put_number(sheet, manifest->spec_id);
    sheet_put_number(sheet, manifest->snapshot_id == ABSENT ? 0 : manifest->snapshot_id);
    for (int deletes = false; deletes <= true; deletes++)
        for (size_t i = 0; i < COUNT_OF(statuses); i++)
            sheet_put_number(sheet, manifest->has_deletes == deletes
                                        ? MAX(manifest->file_counts[statuses[i]], 0)
                                        : 0);
    return put_summaries(sheet, manifest);
}

Status sheet_of_manifests(Sheet *sheet) {
    Arena *arena = sheet->ctx->arena;
    Sheet summary = {sheet->ctx};
    sheet_add_columns(&summary, "contains_null boolean, contains_nan boolean?, "
                                "lower_bound string?, upper_bound string?");
    sheet_add_columns(sheet, "content int, path string, length long, partition_spec_id int, "
                             "added_snapshot_id long, added_data_files_count int, "
                             "existing_data_files_count int, deleted_data_files_count int, "
                             "added_delete_files_count int, existing_delete_files_count int, "
                             "deleted_delete_files_count int");
    list_push(arena, &sheet->fields,
              (Field){"partition_summaries",
                      type_array(arena, type_struct(arena, summary.fields), false)});
    if (sheet->variant & OF_ALL_SNAPSHOTS)
        sheet_add_columns(sheet, "reference_snapshot_id long, key_metadata binary?");
    sheet_begin_rows(sheet);
    FOR_EACH (snapshot, sheet->view->metadata->snapshots) {
        IcebergManifestList manifests;
        TRY(iceberg_manifests_read(sheet->ctx, sheet->view->table,
                                   is_wanted(sheet, snapshot) ? snapshot : NULL, &manifests));
        FOR_EACH (manifest, manifests) {
            TRY(put_manifest(sheet, manifest));
            if (sheet->variant & OF_ALL_SNAPSHOTS) {
                sheet_put_number(sheet, snapshot->id);
                sheet_put_text(sheet, NULL); // no table here is encrypted
            }
        }
    }
    return OK;
}
