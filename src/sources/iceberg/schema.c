#include "sources/iceberg/schema.h"

#include "functions/cast.h"
#include "sources/iceberg/document.h"
#include "sources/iceberg/values.h"

#include <stdlib.h>

// ---- JSON

static bool parse_kind(Arena *arena, const Json *type, IcebergField *field);

static bool parse_id(const Json *object, const char *key, int32_t *out) {
    int64_t id = json_member_integer(object, key, -1);
    *out = (int32_t)id;
    return id >= 0 && id <= INT32_MAX;
}

static const Json *unless_null(const Json *value) {
    return json_is(value, JSON_NULL) ? NULL : value;
}

static bool add_member(Arena *arena, const Json *json, IcebergField *parent) {
    IcebergField field = {.name = json_member_text(arena, json, "name"),
                          .doc = json_member_text(arena, json, "doc"),
                          .required = json_is(json_member(json, "required"), JSON_TRUE),
                          .initial_default = unless_null(json_member(json, "initial-default")),
                          .write_default = unless_null(json_member(json, "write-default"))};
    if (!field.name || !parse_id(json, "id", &field.id) ||
        !parse_kind(arena, json_member(json, "type"), &field))
        return false;
    list_push(arena, &parent->children, field);
    return true;
}

// An element, a key or a value.
static bool add_part(Arena *arena, const Json *json, const char *name, IcebergField *parent) {
    const Json *required = json_member(json, arena_printf(arena, "%s-required", name));
    IcebergField part = {.name = name,
                         .required = json_is(required, JSON_TRUE) || strcmp(name, "key") == 0};
    if (!parse_id(json, arena_printf(arena, "%s-id", name), &part.id) ||
        !parse_kind(arena, json_member(json, name), &part))
        return false;
    list_push(arena, &parent->children, part);
    return true;
}

static bool parse_kind(Arena *arena, const Json *type, IcebergField *field) {
    field->kind = json_is(type, JSON_STRING) ? str_copy(arena, type->text)
                                             : json_member_text(arena, type, "type");
    if (!field->kind)
        return false;
    if (iceberg_field_is(field, "list"))
        return add_part(arena, type, "element", field);
    if (iceberg_field_is(field, "map"))
        return add_part(arena, type, "key", field) && add_part(arena, type, "value", field);
    if (!iceberg_field_is(field, "struct"))
        return type->kind == JSON_STRING;
    JsonList members = member_items(type, "fields");
    FOR_EACH (member, members)
        if (!add_member(arena, *member, field))
            return false;
    return true;
}

bool iceberg_schema_parse(Arena *arena, const Json *json, IcebergSchema *out) {
    *out = (IcebergSchema){.id = (int32_t)json_member_integer(json, "schema-id", 0),
                           .root = {.id = -1, .name = ""},
                           .identifiers = member_items(json, "identifier-field-ids")};
    return parse_kind(arena, json, &out->root) && iceberg_field_is(&out->root, "struct");
}

static void write_kind(Text *out, const IcebergField *field);

static void write_default(Text *out, const char *key, const Json *value) {
    if (value)
        text_printf(out, ",\"%s\":%s", key, document_text(out->arena, value));
}

static void write_members(Text *out, const IcebergField *parent) {
    text_add(out, "\"type\":\"struct\",\"fields\":[");
    FOR_EACH (field, parent->children) {
        text_printf(out, "%s{\"id\":%d,\"name\":%s,\"required\":%s,\"type\":",
                    field > parent->children.items ? "," : "", field->id,
                    document_string(out->arena, field->name), field->required ? "true" : "false");
        write_kind(out, field);
        if (field->doc)
            text_printf(out, ",\"doc\":%s", document_string(out->arena, field->doc));
        write_default(out, "initial-default", field->initial_default);
        write_default(out, "write-default", field->write_default);
        text_push(out, '}');
    }
    text_push(out, ']');
}

static void write_parts(Text *out, const IcebergField *parent) {
    text_printf(out, "\"type\":\"%s\"", parent->kind);
    FOR_EACH (part, parent->children) {
        text_printf(out, ",\"%s-id\":%d,\"%s\":", part->name, part->id, part->name);
        write_kind(out, part);
        if (strcmp(part->name, "key") != 0)
            text_printf(out, ",\"%s-required\":%s", part->name, part->required ? "true" : "false");
    }
}

static void write_kind(Text *out, const IcebergField *field) {
    bool is_struct = iceberg_field_is(field, "struct");
    if (!is_struct && field->children.count == 0) {
        json_write_string(out, str_of(field->kind));
        return;
    }
    text_push(out, '{');
    (is_struct ? write_members : write_parts)(out, field);
    text_push(out, '}');
}

const char *iceberg_schema_json(Arena *arena, const IcebergSchema *schema) {
    Text out = {arena};
    text_printf(&out, "{\"schema-id\":%d,\"identifier-field-ids\":%s,", schema->id,
                document_text(arena, &(Json){JSON_ARRAY, .items = schema->identifiers}));
    write_members(&out, &schema->root);
    text_push(&out, '}');
    return text_finish(&out);
}

// ---- Finding fields

static bool descend_to(Arena *arena, const IcebergField *parent, int32_t id,
                       IcebergFieldPath *path) {
    FOR_EACH (field, parent->children) {
        list_push(arena, path, field);
        if (field->id == id ||
            (iceberg_field_is(field, "struct") && descend_to(arena, field, id, path)))
            return true;
        path->count--;
    }
    return false;
}

IcebergFieldPath iceberg_path_of_id(Arena *arena, const IcebergField *root, int32_t id) {
    IcebergFieldPath path = {0};
    descend_to(arena, root, id, &path);
    return path;
}

NameList iceberg_path_names(Arena *arena, IcebergFieldPath path) {
    NameList names = {0};
    FOR_EACH (field, path)
        list_push(arena, &names, (*field)->name);
    return names;
}

IcebergField *iceberg_child_named(const Ctx *ctx, const IcebergField *parent, const char *name) {
    FOR_EACH (field, parent->children)
        if (strcmp(field->name, name) == 0)
            return field;
    FOR_EACH (field, parent->children)
        if (!ctx->settings->case_sensitive && name_equal_ignoring_case(field->name, name))
            return field;
    return NULL;
}

const IcebergField *iceberg_field_of_id(const IcebergField *root, int32_t id) {
    FOR_EACH (field, root->children) {
        const IcebergField *found = field->id == id ? field : iceberg_field_of_id(field, id);
        if (found)
            return found;
    }
    return NULL;
}

// ---- Spark's types

// Where two have one type, or one name, the first is the one that is meant.
static const struct {
    const char *kind;
    const Type *type;
} primitives[] = {
    {"boolean", &type_boolean},       {"int", &type_int},       {"int", &type_smallint},
    {"int", &type_tinyint},           {"long", &type_bigint},   {"float", &type_float},
    {"double", &type_double},         {"date", &type_date},     {"time", &type_time},
    {"timestamptz", &type_timestamp}, {"string", &type_string}, {"timestamp", &type_timestamp_ntz},
    {"uuid", &type_string},           {"binary", &type_binary}, {"variant", &type_variant},
    {"unknown", &type_void},
};

static const Type *parse_decimal(Arena *arena, const char *parameters) {
    char *end;
    long precision = strtol(parameters, &end, 10);
    end += strspn(end, " ");
    long scale = *end == ',' ? strtol(end + 1, &end, 10) : -1;
    if (precision < 1 || precision > DECIMAL_MAX_PRECISION || scale < 0 || scale > precision)
        return NULL;
    return type_decimal(arena, (int)precision, (int)scale);
}

const Type *iceberg_primitive_type(Arena *arena, const char *kind) {
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (strcmp(kind, primitives[i].kind) == 0)
            return primitives[i].type;
    if (name_starts_with(kind, "decimal("))
        return parse_decimal(arena, kind + strlen("decimal("));
    return name_starts_with(kind, "fixed[") ? &type_binary : NULL;
}

bool iceberg_kind_widens(Arena *arena, const char *narrow, const char *wide) {
    const Type *from = iceberg_primitive_type(arena, narrow);
    const Type *to = iceberg_primitive_type(arena, wide);
    return from && to &&
           ((from->kind == TYPE_INT && to->kind == TYPE_BIGINT) ||
            (from->kind == TYPE_FLOAT && to->kind == TYPE_DOUBLE) ||
            (from->kind == TYPE_DECIMAL && to->kind == TYPE_DECIMAL && from->scale == to->scale &&
             from->precision <= to->precision));
}

static Status describe_field(Ctx *ctx, const IcebergField *field, Field *out) {
    SettingList facts = {0};
    *out = (Field){field->name, .nullable = !field->required};
    TRY(iceberg_field_type(ctx, field, &out->type));
    if (field->doc)
        list_push(ctx->arena, &facts, (Setting){"comment", field->doc});
    if (field->write_default && !type_is_nested(out->type)) {
        const Vector *value;
        TRY(iceberg_value_of_json(ctx, field, field->write_default, &value));
        list_push(ctx->arena, &facts, (Setting){"CURRENT_DEFAULT", literal_sql(ctx, value)});
    }
    out->metadata = facts.count > 0 ? document_pairs(ctx->arena, facts) : NULL;
    return OK;
}

Status iceberg_field_type(Ctx *ctx, const IcebergField *field, const Type **out) {
    FieldList fields = {NEW_ARRAY(ctx->arena, Field, field->children.count), field->children.count};
    TRY(check_limits(ctx));
    for (size_t i = 0; i < fields.count; i++)
        TRY(describe_field(ctx, &field->children.items[i], &fields.items[i]));
    const Field *parts = fields.items;
    if (iceberg_field_is(field, "struct"))
        *out = type_struct(ctx->arena, fields);
    else if (iceberg_field_is(field, "list"))
        *out = type_array(ctx->arena, parts[0].type, parts[0].nullable);
    else if (iceberg_field_is(field, "map"))
        *out = type_map(ctx->arena, parts[0].type, parts[1].type, parts[1].nullable);
    else if (!(*out = iceberg_primitive_type(ctx->arena, field->kind)))
        return raise_not_built(ctx, "The Iceberg type %s, which `%s` has,", field->kind,
                               field->name);
    return OK;
}

static const char *kind_of_type(Arena *arena, const Type *type) {
    switch (type->kind) {
    case TYPE_STRUCT: return "struct";
    case TYPE_ARRAY: return "list";
    case TYPE_MAP: return "map";
    case TYPE_DECIMAL: return arena_printf(arena, "decimal(%d, %d)", type->precision, type->scale);
    case TYPE_VOID:
    case TYPE_VARIANT: return NULL; // these two need version 3 of the format
    default:
        for (size_t i = 0; i < COUNT_OF(primitives) && !type->collation; i++)
            if (primitives[i].type->kind == type->kind)
                return primitives[i].kind;
        return NULL;
    }
}

Status iceberg_field_define(Ctx *ctx, const Field *field, int32_t *last_id, IcebergField *out) {
    const Json *metadata = NULL;
    TRY(check_limits(ctx));
    if (field->metadata)
        TRY(json_parse(ctx, ctx->arena, str_of(field->metadata), &metadata));
    *out = (IcebergField){out->id, field->name, json_member_text(ctx->arena, metadata, "comment"),
                          !field->nullable, kind_of_type(ctx->arena, field->type)};
    if (!out->kind)
        return raise_error(ctx, E_UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE,
                           "An Iceberg table cannot hold `%s`, which is of type \"%s\".",
                           field->name, type_sql(ctx->arena, field->type));
    FieldList children = field->type->fields;
    if (children.count == 0 && field->type->kind == TYPE_STRUCT)
        return raise_error(ctx, E_UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE,
                           "An Iceberg table cannot hold a struct with no fields.");
    for (size_t i = 0; i < children.count; i++)
        list_push(ctx->arena, &out->children, (IcebergField){.id = ++*last_id});
    for (size_t i = 0; i < children.count; i++) {
        TRY(iceberg_field_define(ctx, &children.items[i], last_id, &out->children.items[i]));
        if (iceberg_child_named(ctx, &(IcebergField){.children = {out->children.items, i}},
                                children.items[i].name))
            return raise_error(ctx, E_COLUMN_ALREADY_EXISTS, "Two columns are named `%s`.",
                               children.items[i].name);
    }
    return OK;
}
