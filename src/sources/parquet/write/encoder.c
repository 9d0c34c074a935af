// Lays a Spark schema out as Spark's own writer does, and encodes row groups.
#include "sources/parquet/write/encoder.h"

#include "sources/source.h"
#include "types/type_json.h"

#include <math.h>

// ---- The schema

static SchemaElement decimal_element(const Type *type, bool is_legacy) {
    bool is_bytes = is_legacy || type->precision > DECIMAL_64_PRECISION;
    return (SchemaElement){.physical = is_bytes               ? PHYSICAL_FIXED_BYTES
                                       : type->precision <= 9 ? PHYSICAL_INT32
                                                              : PHYSICAL_INT64,
                           .length = (int32_t)ceil((type->precision * log2(10) + 1) / 8),
                           .logical = {LOGICAL_DECIMAL, type->precision, type->scale}};
}

static SchemaElement time_element(LogicalKind kind, TimeResolution resolution, bool is_utc) {
    return (SchemaElement){.physical = PHYSICAL_INT64,
                           .logical = {kind, .resolution = resolution, .is_utc = is_utc}};
}

static SchemaElement timestamp_element(const Ctx *ctx) {
    const char *form = setting_text(ctx, "spark.sql.parquet.outputTimestampType");
    if (name_equal_ignoring_case(form, "INT96"))
        return (SchemaElement){.physical = PHYSICAL_INT96};
    bool is_coarse = name_equal_ignoring_case(form, "TIMESTAMP_MILLIS");
    return time_element(LOGICAL_TIMESTAMP, is_coarse ? TIME_MILLISECONDS : TIME_MICROSECONDS, true);
}

static SchemaElement element_of(const Ctx *ctx, const Type *type, bool is_legacy) {
    static const SchemaElement plain[TYPE_VARIANT + 1] = {
        [TYPE_VOID] = {.physical = PHYSICAL_BOOLEAN, .logical = {LOGICAL_UNKNOWN}},
        [TYPE_BOOLEAN] = {.physical = PHYSICAL_BOOLEAN},
        [TYPE_TINYINT] = {.physical = PHYSICAL_INT32, .logical = {LOGICAL_INTEGER, .bits = 8}},
        [TYPE_SMALLINT] = {.physical = PHYSICAL_INT32, .logical = {LOGICAL_INTEGER, .bits = 16}},
        [TYPE_INT] = {.physical = PHYSICAL_INT32},
        [TYPE_BIGINT] = {.physical = PHYSICAL_INT64},
        [TYPE_FLOAT] = {.physical = PHYSICAL_FLOAT},
        [TYPE_DOUBLE] = {.physical = PHYSICAL_DOUBLE},
        [TYPE_STRING] = {.physical = PHYSICAL_BYTES, .logical = {LOGICAL_STRING}},
        [TYPE_BINARY] = {.physical = PHYSICAL_BYTES},
        [TYPE_DATE] = {.physical = PHYSICAL_INT32, .logical = {LOGICAL_DATE}},
        [TYPE_YEAR_MONTH] = {.physical = PHYSICAL_INT32},
        [TYPE_DAY_TIME] = {.physical = PHYSICAL_INT64},
        [TYPE_ARRAY] = {.logical = {LOGICAL_LIST}},
        [TYPE_MAP] = {.logical = {LOGICAL_MAP}},
        [TYPE_VARIANT] = {.logical = {LOGICAL_VARIANT}},
    };
    switch (type->kind) {
    case TYPE_DECIMAL: return decimal_element(type, is_legacy);
    case TYPE_TIME: return time_element(LOGICAL_TIME, TIME_MICROSECONDS, false);
    case TYPE_TIMESTAMP: return timestamp_element(ctx);
    case TYPE_TIMESTAMP_NTZ: return time_element(LOGICAL_TIMESTAMP, TIME_MICROSECONDS, false);
    default: return plain[type->kind];
    }
}

static Status add_field(Ctx *ctx, ParquetLayout *layout, OutputLeaf place, PathStep step,
                        const Type *type);

// In the legacy layout, elements that cannot be NULL have no repeated group around them.
static bool repeats_bare_element(const ParquetLayout *layout, const Type *type) {
    return layout->options.has_legacy_layout && type->kind == TYPE_ARRAY &&
           !type->fields.items[0].nullable && type_child(type, 0)->kind != TYPE_VOID;
}

static Status add_children(Ctx *ctx, ParquetLayout *layout, OutputLeaf place, const Type *type) {
    TRY(check_limits(ctx));
    if (type->fields.count == 0)
        return raise_error(ctx, E_EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE,
                           "Parquet cannot hold a schema or a struct that has no fields.");
    for (size_t i = 0; i < type->fields.count; i++) {
        size_t child = type->kind == TYPE_VARIANT ? 1 - i : i; // the metadata goes first
        const Field *field = &type->fields.items[child];
        PathStep step = {field->name, field->nullable || field->type->kind == TYPE_VOID, child};
        if (layout->options.has_field_ids)
            step.id = field_id_of(ctx, field);
        if (type->kind == TYPE_ARRAY)
            step.name = layout->options.has_legacy_layout ? "array" : "element";
        if (type->kind == TYPE_MAP)
            step.name = i == 0 ? "key" : "value";
        step.is_optional &= type->kind != TYPE_VARIANT && (type->kind != TYPE_MAP || i > 0);
        step.is_repeated = repeats_bare_element(layout, type);
        TRY(add_field(ctx, layout, place, step, field->type));
    }
    return OK;
}

// `place` has the steps, path and levels of the group that the field is in.
static Status add_field(Ctx *ctx, ParquetLayout *layout, OutputLeaf place, PathStep step,
                        const Type *type) {
    Arena *arena = ctx->arena;
    place.steps = list_clone(arena, place.steps);
    place.path = list_clone(arena, place.path);
    list_push(arena, &place.steps, step);
    list_push(arena, &place.path, step.name);
    if (type->kind == TYPE_INTERVAL)
        return raise_error(ctx, E_UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE,
                           "Parquet cannot hold the INTERVAL in the column `%s`.",
                           place.path.items[0]);
    place.definition += step.is_optional;
    place.type = type;
    place.element = element_of(ctx, type, layout->options.has_legacy_layout);
    place.element.id = step.id;
    place.element.name = step.name;
    place.element.repetition = step.is_repeated   ? REPETITION_REPEATED
                               : step.is_optional ? REPETITION_OPTIONAL
                                                  : REPETITION_REQUIRED;
    place.element.is_leaf = type->layout < LAYOUT_LIST;
    place.element.child_count = type->layout == LAYOUT_LIST ? 1 : type->fields.count;
    list_push(arena, &layout->elements, place.element);
    if (place.element.is_leaf) {
        TRY(column_options_parse(ctx, &layout->options, place.path, &place.options));
        list_push(arena, &layout->leaves, place);
        return OK;
    }
    place.definition += type->layout == LAYOUT_LIST;
    place.repetition += type->layout == LAYOUT_LIST;
    if (type->layout == LAYOUT_LIST && !repeats_bare_element(layout, type)) {
        const char *name = type->kind == TYPE_MAP              ? "key_value"
                           : layout->options.has_legacy_layout ? "bag"
                                                               : "list";
        list_push(arena, &layout->elements,
                  (SchemaElement){name, REPETITION_REPEATED, .child_count = type->fields.count});
        list_push(arena, &place.path, name);
    }
    return add_children(ctx, layout, place, type);
}

static Status prepare(Ctx *ctx, SettingList options, FileLayout *file) {
    ParquetLayout *layout = NEW_ARRAY(ctx->arena, ParquetLayout, 1);
    TRY(write_options_parse(ctx, options, &layout->options));
    file->extension = layout->options.extension;
    list_push(ctx->arena, &layout->elements,
              (SchemaElement){"spark_schema", .child_count = file->schema->fields.count});
    TRY(add_children(ctx, layout, (OutputLeaf){0}, file->schema));
    Text json = {ctx->arena};
    TRY(type_to_json(ctx, &json, file->schema));
    layout->spark_schema = text_str(&json);
    file->header = PARQUET_MAGIC;
    file->prepared = layout;
    return OK;
}

// ---- Row groups

static Status encode(Ctx *ctx, Arena *arena, const FileLayout *file, BatchList rows,
                     EncodedBlock *out) {
    const ParquetLayout *layout = file->prepared;
    GroupSummary *group = NEW(ctx->arena, GroupSummary,
                              .chunks = NEW_ARRAY(ctx->arena, ChunkSummary, layout->leaves.count));
    FOR_EACH (batch, rows)
        group->row_count += (int64_t)batch->count;
    AUTO(ChunkEncoder) encoder = {ctx, layout->options, {arena}, {arena}};
    for (size_t i = 0; i < layout->leaves.count; i++)
        TRY(chunk_encode(&encoder, &layout->leaves.items[i], rows, &group->chunks[i]));
    group->stored_size = (int64_t)encoder.out.length;
    text_append(&encoder.out, text_str(&encoder.bloom_filters));
    *out = (EncodedBlock){text_str(&encoder.out), group};
    return OK;
}

const FileEncoder parquet_encoder = {
    .prepare = prepare, .encode = encode, .add_footer = parquet_add_footer};
