#include "sources/parquet/schema.h"

#include "base/settings.h"
#include "encoding/json.h"
#include "sources/lake/stored_fields.h"
#include "types/number_text.h"

enum { MAX_DEPTH = 250 }; // levels are kept in bytes

typedef struct {
    Arena *arena;
    const SchemaElement *next, *end;
    size_t column_count;
    bool failed;
} SchemaBuilder;

typedef struct {
    const Type *type; // NULL if there is none
    Conversion conversion;
} LeafType;

// ---- Leaves

static LeafType decimal_type(Arena *arena, const SchemaElement *leaf, int most_digits,
                             Conversion conversion) {
    LogicalType logical = leaf->logical;
    if (logical.precision < 1 || logical.precision > most_digits ||
        logical.scale > logical.precision)
        return (LeafType){0};
    return (LeafType){type_decimal(arena, logical.precision, logical.scale), conversion};
}

static LeafType int32_type(Arena *arena, const SchemaElement *leaf) {
    switch (leaf->logical.kind) {
    case LOGICAL_NONE:
    case LOGICAL_UNKNOWN: return (LeafType){&type_int};
    case LOGICAL_INTEGER:
        switch (leaf->logical.bits << leaf->logical.is_unsigned) {
        case 8: return (LeafType){&type_tinyint, CONVERT_INT32};
        case 16: return (LeafType){&type_smallint, CONVERT_INT32};
        case 32: return (LeafType){&type_int};
        case 64: return (LeafType){&type_bigint, CONVERT_UNSIGNED};
        default: return (LeafType){0};
        }
    case LOGICAL_DATE: return (LeafType){&type_date};
    case LOGICAL_DECIMAL: return decimal_type(arena, leaf, 9, CONVERT_INT32);
    case LOGICAL_TIME: return (LeafType){&type_time, CONVERT_INT32_MILLIONFOLD};
    default: return (LeafType){0};
    }
}

static LeafType int64_type(Arena *arena, const SchemaElement *leaf) {
    TimeResolution resolution = leaf->logical.resolution;
    switch (leaf->logical.kind) {
    case LOGICAL_NONE:
    case LOGICAL_UNKNOWN: return (LeafType){&type_bigint};
    case LOGICAL_INTEGER:
        return leaf->logical.is_unsigned ? (LeafType){type_decimal(arena, 20, 0), CONVERT_UNSIGNED}
                                         : (LeafType){&type_bigint};
    case LOGICAL_DECIMAL: return decimal_type(arena, leaf, DECIMAL_64_PRECISION, CONVERT_NOTHING);
    case LOGICAL_TIME:
        return (LeafType){resolution == TIME_MICROSECONDS ? &type_time : NULL,
                          CONVERT_THOUSANDFOLD};
    case LOGICAL_TIMESTAMP:
        return (LeafType){leaf->logical.is_utc ? &type_timestamp : &type_timestamp_ntz,
                          resolution == TIME_MILLISECONDS  ? CONVERT_THOUSANDFOLD
                          : resolution == TIME_NANOSECONDS ? CONVERT_THOUSANDTH
                                                           : CONVERT_NOTHING};
    default: return (LeafType){0};
    }
}

static LeafType bytes_type(Arena *arena, const SchemaElement *leaf) {
    switch (leaf->logical.kind) {
    case LOGICAL_STRING:
    case LOGICAL_ENUM:
    case LOGICAL_JSON: return (LeafType){&type_string, CONVERT_VIEW};
    case LOGICAL_DECIMAL:
        return decimal_type(arena, leaf, DECIMAL_MAX_PRECISION, CONVERT_BIG_ENDIAN);
    case LOGICAL_FLOAT16:
        return (LeafType){parquet_value_width(leaf) == 2 ? &type_float : NULL, CONVERT_FLOAT16};
    case LOGICAL_INTERVAL: return (LeafType){0};
    default: return (LeafType){&type_binary, CONVERT_VIEW};
    }
}

static LeafType leaf_type(Arena *arena, const SchemaElement *leaf) {
    switch (leaf->physical) {
    case PHYSICAL_BOOLEAN: return (LeafType){&type_boolean};
    case PHYSICAL_INT32: return int32_type(arena, leaf);
    case PHYSICAL_INT64: return int64_type(arena, leaf);
    case PHYSICAL_INT96: return (LeafType){&type_timestamp, CONVERT_INT96};
    case PHYSICAL_FLOAT: return (LeafType){&type_float};
    case PHYSICAL_DOUBLE: return (LeafType){&type_double};
    case PHYSICAL_BYTES: return bytes_type(arena, leaf);
    case PHYSICAL_FIXED_BYTES: return leaf->length > 0 ? bytes_type(arena, leaf) : (LeafType){0};
    }
    return (LeafType){0};
}

// ---- Groups

static bool is_repeated(const ParquetField *field) {
    return field->element->repetition == REPETITION_REPEATED;
}

// Older writers made the repeated node the element itself, where the standard puts it inside.
static bool is_legacy_element(const ParquetField *repeated, const char *list_name) {
    if (repeated->shape != SHAPE_STRUCT || repeated->children.count != 1 ||
        is_repeated(&repeated->children.items[0]))
        return true;
    const char *name = repeated->element->name;
    return strcmp(name, "array") == 0 ||
           (name_starts_with(name, list_name) && strcmp(name + strlen(list_name), "_tuple") == 0);
}

// The group's one child is repeated, and so has been built as a list already.
static void adopt_entries(ParquetField *group, FieldShape shape) {
    group->shape = shape;
    if (group->children.count != 1 || !is_repeated(&group->children.items[0])) {
        group->problem = "a list or map must hold one repeated field";
        return;
    }
    const ParquetField *list = &group->children.items[0], *repeated = &list->children.items[0];
    group->repetition = list->repetition;
    bool is_element = shape == SHAPE_LIST && is_legacy_element(repeated, group->element->name);
    group->children = is_element ? list->children : repeated->children;
    if (shape == SHAPE_MAP && group->children.count != 2)
        group->problem = "a map must have a key and a value";
}

static ParquetField build_field(SchemaBuilder *builder, const ParquetField *parent, int depth);

static void build_children(SchemaBuilder *builder, ParquetField *group, int depth) {
    for (size_t i = 0; i < group->element->child_count && !builder->failed; i++) {
        builder->failed = builder->next == builder->end || depth > MAX_DEPTH;
        if (!builder->failed)
            list_push(builder->arena, &group->children, build_field(builder, group, depth + 1));
    }
}

static void build_group(SchemaBuilder *builder, ParquetField *group, const ParquetField *parent,
                        int depth) {
    group->shape = SHAPE_STRUCT;
    build_children(builder, group, depth);
    LogicalKind kind = group->element->logical.kind;
    bool holds_entries = is_repeated(group) && parent->element->logical.kind == LOGICAL_MAP;
    if (group->children.count == 0)
        group->problem = "a group must have fields";
    else if (kind == LOGICAL_LIST)
        adopt_entries(group, SHAPE_LIST);
    else if (kind == LOGICAL_MAP && !holds_entries)
        adopt_entries(group, SHAPE_MAP);
    else if (kind == LOGICAL_VARIANT)
        group->shape = SHAPE_VARIANT;
}

static ParquetField build_field(SchemaBuilder *builder, const ParquetField *parent, int depth) {
    const SchemaElement *element = builder->next++;
    ParquetField field = {
        .element = element,
        .definition = parent->definition + (element->repetition != REPETITION_REQUIRED),
        .repetition = parent->repetition + (element->repetition == REPETITION_REPEATED),
    };
    if (element->is_leaf) {
        LeafType leaf = leaf_type(builder->arena, element);
        field.column = builder->column_count++;
        field.type = leaf.type;
        field.conversion = leaf.conversion;
        field.problem = leaf.type ? NULL : "Spark has no type for it";
    } else {
        build_group(builder, &field, parent, depth);
    }
    if (!is_repeated(&field))
        return field;
    return (ParquetField){.element = element,
                          .shape = SHAPE_LIST,
                          .definition = parent->definition,
                          .repetition = parent->repetition + 1,
                          .children = LIST_OF(builder->arena, ParquetFieldList, field)};
}

bool parquet_schema_build(Arena *arena, SchemaElementList elements, ParquetField *root,
                          size_t *column_count) {
    if (elements.count == 0)
        return false;
    SchemaBuilder builder = {arena, elements.items + 1, elements.items + elements.count};
    *root = (ParquetField){.element = elements.items, .shape = SHAPE_STRUCT};
    build_children(&builder, root, 0);
    *column_count = builder.column_count;
    return !builder.failed;
}

// ---- Inference

Status raise_illegal_field(Ctx *ctx, const ParquetField *field) {
    return raise_error(ctx, E_PARQUET_TYPE_ILLEGAL, "The Parquet field `%s` cannot be read: %s.",
                       field->element->name, field->problem);
}

static const Type *infer_leaf_type(const Ctx *ctx, const ParquetField *leaf) {
    const SchemaElement *element = leaf->element;
    if (element->physical == PHYSICAL_BYTES && element->logical.kind == LOGICAL_NONE &&
        setting_flag(ctx, "spark.sql.parquet.binaryAsString"))
        return &type_string;
    if (leaf->conversion == CONVERT_THOUSANDTH &&
        setting_flag(ctx, "spark.sql.legacy.parquet.nanosAsLong"))
        return &type_bigint;
    if (leaf->type->kind == TYPE_TIMESTAMP_NTZ &&
        !setting_flag(ctx, "spark.sql.parquet.inferTimestampNTZ.enabled"))
        return &type_timestamp;
    return type_copy(ctx->arena, leaf->type);
}

Status parquet_infer_type(Ctx *ctx, const ParquetField *field, const Type **out) {
    if (field->problem)
        return raise_illegal_field(ctx, field);
    if (field->shape == SHAPE_LEAF || field->shape == SHAPE_VARIANT) {
        *out = field->shape == SHAPE_LEAF ? infer_leaf_type(ctx, field) : &type_variant;
        return OK;
    }
    FieldList fields = {0};
    FOR_EACH (child, field->children) {
        Field inferred = {.name = name_copy(ctx->arena, child->element->name), .nullable = true};
        TRY(parquet_infer_type(ctx, child, &inferred.type));
        list_push(ctx->arena, &fields, inferred);
    }
    if (field->shape == SHAPE_LIST)
        *out = type_array(ctx->arena, fields.items[0].type, true);
    else if (field->shape == SHAPE_MAP)
        *out = type_map(ctx->arena, fields.items[0].type, fields.items[1].type, true);
    else
        *out = type_struct(ctx->arena, fields);
    return OK;
}

// ---- Matching a table's fields

FieldId field_id_of(Ctx *ctx, const Field *field) {
    static const char key[] = "parquet.field.id";
    const Json *metadata;
    if (!field->metadata || !strstr(field->metadata, key) ||
        json_parse(ctx, ctx->arena, str_of(field->metadata), &metadata) != OK)
        return (FieldId){0};
    const Json *id = json_member(metadata, key);
    int64_t number = 0;
    bool is_integer = json_is(id, JSON_NUMBER) && integer_parse(id->text, &number);
    return (FieldId){is_integer && number == (int32_t)number, (int32_t)number};
}

FieldId field_id_to_read(Ctx *ctx, const Field *field) {
    return field->metadata && setting_flag(ctx, "spark.sql.parquet.fieldId.read.enabled") &&
                   !field_storage(ctx, field, &(FieldStorage){0})
               ? field_id_of(ctx, field)
               : (FieldId){0};
}

static const ParquetField *child_with_id(Arena *arena, ParquetFieldList children, int32_t id) {
    const ParquetField *found = NULL;
    FOR_EACH (child, children) {
        if (!child->element->id.is_set || child->element->id.number != id)
            continue;
        if (found)
            return NEW(arena, ParquetField, found->element, SHAPE_STRUCT,
                       .problem = "another field has the same id");
        found = child;
    }
    return found;
}

static const ParquetField *child_named(const Ctx *ctx, ParquetFieldList children, const char *name,
                                       size_t likely_index) {
    if (likely_index < children.count &&
        strcmp(children.items[likely_index].element->name, name) == 0)
        return &children.items[likely_index];
    const ParquetField *similar = NULL;
    FOR_EACH (child, children) {
        if (strcmp(child->element->name, name) == 0)
            return child;
        if (!similar && name_equal_ignoring_case(child->element->name, name))
            similar = child;
    }
    return ctx->settings->case_sensitive ? NULL : similar;
}

static const ParquetField *stored_child(Ctx *ctx, ParquetFieldList children, FieldStorage storage,
                                        size_t likely_index) {
    FOR_EACH (child, children)
        if (storage.has_id && child->element->id.is_set)
            return child_with_id(ctx->arena, children, storage.id);
    FOR_EACH (name, storage.names) {
        const ParquetField *child = child_named(ctx, children, *name, likely_index);
        if (child)
            return child;
    }
    return NULL;
}

const ParquetField *parquet_find_child(Ctx *ctx, const ParquetField *group, const Field *wanted,
                                       size_t likely_index) {
    FieldStorage storage;
    if (field_storage(ctx, wanted, &storage))
        return stored_child(ctx, group->children, storage, likely_index);
    FieldId id = field_id_to_read(ctx, wanted);
    return id.is_set ? child_with_id(ctx->arena, group->children, id.number)
                     : child_named(ctx, group->children, wanted->name, likely_index);
}
