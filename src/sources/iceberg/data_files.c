// How a table's data files are written, and what its manifests say of them.
#include "eval/bind.h"
#include "sources/iceberg/values.h"
#include "sources/iceberg/view.h"
#include "sources/lake/stored_fields.h"
#include "storage/storage.h"
#include "types/number_text.h"
#include "types/utf8.h"

enum { MOST_PARTITION_FILE_ROWS = 8 << 20 };

const char *iceberg_folder(Ctx *ctx, const IcebergMetadata *metadata, const char *kind) {
    const char *own =
        iceberg_property(metadata, arena_printf(ctx->arena, "write.%s.path", kind), NULL);
    Str folder = str_of(own ? own : metadata->location);
    while (str_ends_with(folder, STR("/")))
        folder.length--;
    return path_join(ctx, str_copy(ctx->arena, folder), own ? "" : kind);
}

// ---- Preparing

static Status check_fields_writable(Ctx *ctx, const IcebergField *parent) {
    FOR_EACH (field, parent->children) {
        if (iceberg_field_is(field, "uuid") || name_starts_with(field->kind, "fixed"))
            return raise_not_built(ctx, "Writing the Iceberg type %s, which `%s` has,", field->kind,
                                   field->name);
        TRY(check_fields_writable(ctx, field));
    }
    return OK;
}

Status iceberg_check_writable(Ctx *ctx, const LakeTable *lake) {
    const IcebergView *view = iceberg_view(lake);
    const IcebergMetadata *metadata = view->metadata;
    if (!view->branch || options_get(lake->options, OPTION_METADATA_TABLE))
        return raise_bad_option(ctx, "Only a table or one of its branches can be written, and not "
                                     "a tag, a past snapshot or a metadata table.");
    if (metadata->version > 2)
        return raise_not_built(ctx, "Writing version 3 of the Iceberg format");
    if (options_get(ctx->settings->entries, "spark.wap.id") ||
        options_get(ctx->settings->entries, "spark.wap.branch"))
        TRY(options_refuse(ctx, metadata->properties, "write.wap.enabled", "false"));
    FOR_EACH (field, metadata->spec->fields)
        if (!field->type)
            return raise_not_built(ctx, "Writing to partitions by %s", field->transform.text);
    return check_fields_writable(ctx, &metadata->schema->root);
}

static Expr *partition_key(Ctx *ctx, const IcebergSchema *schema, const Plan *rows,
                           const IcebergPartitionField *partition) {
    IcebergFieldPath path = iceberg_path_of_id(ctx->arena, &schema->root, partition->source_id);
    if (path.count == 0) // a field that was dropped from the first version of the format
        return expr_null(ctx, partition->type);
    Expr *value = expr_column(ctx, rows->output.items[path.items[0] - schema->root.children.items]);
    for (size_t i = 1; i < path.count; i++)
        value =
            bind_get_field(ctx, value, (size_t)(path.items[i] - path.items[i - 1]->children.items));
    return iceberg_transform_call(ctx, partition->transform, value);
}

static void add_keys(Ctx *ctx, const IcebergMetadata *metadata, Plan **rows, DataWrite *write) {
    ExprList values = exprs_of_columns(ctx, (*rows)->output);
    ColumnList output = list_clone(ctx->arena, (*rows)->output);
    FOR_EACH (field, metadata->spec->fields) {
        list_push(ctx->arena, &write->key_inputs, output.count);
        list_push(ctx->arena, &write->key_names, field->name);
        list_push(ctx->arena, &values, partition_key(ctx, metadata->schema, *rows, field));
        list_push(ctx->arena, &output, column_new(field->name, field->type, true));
    }
    *rows = plan_project(ctx, *rows, values, output);
    write->joins_partitions = true;
    write->most_file_rows = MOST_PARTITION_FILE_ROWS;
}

// A writer's option, or else the table's property.
static const char *choice(SettingList options, const char *option, const IcebergMetadata *metadata,
                          const char *property, const char *otherwise) {
    const char *given = options_get(options, option);
    return given ? given : iceberg_property(metadata, property, otherwise);
}

Status iceberg_prepare_write(Ctx *ctx, const LakeTable *lake, UNUSED bool is_change_data,
                             Plan **rows, DataWrite *write) {
    Arena *arena = ctx->arena;
    const IcebergMetadata *metadata = iceberg_view(lake)->metadata;
    SettingList options = write->options;
    const char *format =
        choice(options, "write-format", metadata, "write.format.default", "parquet");
    Field stored;
    TRY(iceberg_check_writable(ctx, lake));
    if (!name_equal_ignoring_case(format, "parquet"))
        return raise_not_built(ctx, "Writing an Iceberg table in the %s format", format);
    TRY(options_refuse(ctx, options, "output-spec-id", ""));
    TRY(path_resolve(ctx, iceberg_folder(ctx, metadata, "data"), &write->folder));
    TRY(iceberg_stored_field(ctx, NULL, &metadata->schema->root, &stored));
    const char *codec = setting_text(ctx, "spark.sql.iceberg.compression-codec");
    codec = codec ? codec : iceberg_property(metadata, "write.parquet.compression-codec", "gzip");
    write->options = list_clone(arena, options);
    list_push(arena, &write->options,
              (Setting){"compression", options_get_text(options, "compression-codec", codec).data});
    write->stored = stored.type;
    write->stored_inputs = write->key_inputs = (IndexList){0};
    write->key_names = (NameList){0};
    for (size_t i = 0; i < stored.type->fields.count; i++)
        list_push(arena, &write->stored_inputs, i);
    if (metadata->spec->fields.count > 0)
        add_keys(ctx, metadata, rows, write);
    return OK;
}

// ---- Describing

static void add_item(Arena *arena, IcebergItems *items, int32_t id, const Vector *value) {
    if (!items->values)
        *items = (IcebergItems){vector_new(arena, &type_int, 0), vector_new(arena, value->type, 0)};
    vector_append_integer(arena, (Vector *)items->keys, id);
    vector_append_range(arena, (Vector *)items->values, value, 0, 1);
    items->span.length++;
}

static void add_count(Arena *arena, IcebergItems *items, int32_t id, int64_t count) {
    add_item(arena, items, id, literal_integer(arena, &type_bigint, count));
}

// The least that is no longer than `width` and not below the value; no data if there is none.
static Str shorten_upper(Arena *arena, Str value, bool is_text, size_t width) {
    enum { LAST_POINT = 0x10ffff, FIRST_SURROGATE = 0xd800, AFTER_SURROGATES = 0xe000 };
    size_t end = is_text ? utf8_offset(value, width) : MIN(value.length, width);
    if (end == value.length)
        return value;
    for (size_t start; end > 0; end = start) {
        size_t at = start = is_text ? utf8_step_back(value, end) : end - 1;
        uint32_t next = 1 + (is_text ? utf8_decode(value, &at) : (uint8_t)value.data[start]);
        if (next > (is_text ? LAST_POINT : UINT8_MAX))
            continue;
        Text bound = {arena};
        text_append(&bound, str_slice(value, 0, start));
        if (is_text)
            utf8_append(&bound, next == FIRST_SURROGATE ? AFTER_SURROGATES : next);
        else
            text_push(&bound, (char)next);
        return text_str(&bound);
    }
    return (Str){0};
}

static void add_bounds(Arena *arena, const WrittenColumn *column, int32_t id, size_t width,
                       IcebergFile *file) {
    Str lower = iceberg_value_encode(arena, column->minimum, 0);
    Str upper = iceberg_value_encode(arena, column->maximum, 0);
    bool is_text = column->minimum->type->kind == TYPE_STRING;
    if (is_text && (!utf8_is_valid(lower) || !utf8_is_valid(upper)))
        return;
    if (column->minimum->type->layout == LAYOUT_STRING) {
        lower.length = is_text ? utf8_offset(lower, width) : MIN(lower.length, width);
        upper = shorten_upper(arena, upper, is_text, width);
    }
    add_item(arena, &file->lower_bounds, id, literal_string(arena, &type_binary, lower));
    if (upper.data)
        add_item(arena, &file->upper_bounds, id, literal_string(arena, &type_binary, upper));
}

// The modes are none, counts, truncate(N) and full.
static const char *metrics_mode(Ctx *ctx, const IcebergMetadata *metadata, NameList path) {
    Text key = {ctx->arena};
    text_add(&key, "write.metadata.metrics.column");
    FOR_EACH (name, path)
        text_printf(&key, ".%s", *name);
    const char *usual =
        iceberg_property(metadata, "write.metadata.metrics.default", "truncate(16)");
    return name_lower(ctx->arena, iceberg_property(metadata, text_finish(&key), usual));
}

static void add_metrics(Ctx *ctx, const IcebergMetadata *metadata, const WrittenColumn *column,
                        IcebergFile *file) {
    Arena *arena = ctx->arena;
    const IcebergField *field = &metadata->schema->root;
    FOR_EACH (name, column->path)
        field = iceberg_child_named(ctx, field, *name);
    Str mode = str_of(metrics_mode(ctx, metadata, column->path)), prefix = STR("truncate(");
    int64_t width = str_equal(mode, STR("full")) ? INT32_MAX : 0;
    if (str_equal(mode, STR("none")))
        return;
    if (str_starts_with(mode, prefix) && str_ends_with(mode, STR(")")) &&
        !integer_parse(str_slice(mode, prefix.length, mode.length - 1), &width))
        width = 0;
    add_count(arena, &file->column_sizes, field->id, column->size);
    add_count(arena, &file->value_counts, field->id, file->record_count);
    add_count(arena, &file->null_counts, field->id, column->null_count);
    if (column->minimum && type_is_floating(column->minimum->type))
        add_count(arena, &file->nan_counts, field->id, 0);
    if (column->minimum && width > 0)
        add_bounds(arena, column, field->id, (size_t)width, file);
}

Status iceberg_describe_written(Ctx *ctx, const IcebergMetadata *metadata,
                                const WrittenFile *written, IcebergFile *out) {
    const char *spelled = iceberg_folder(ctx, metadata, "data"), *folder;
    TRY(path_resolve(ctx, spelled, &folder));
    *out = (IcebergFile){.status = STATUS_ADDED,
                         .sequence = ABSENT,
                         .file_sequence = ABSENT,
                         .content = CONTENT_DATA,
                         .spec_id = metadata->spec->id,
                         .path = path_join(ctx, spelled, path_within(written->path, folder)),
                         .format = "PARQUET",
                         .partition = {written->keys.columns, written->keys.width},
                         .record_count = written->row_count,
                         .size = written->size};
    FOR_EACH (column, written->columns)
        add_metrics(ctx, metadata, column, out);
    return OK;
}
