#include "types/type_json.h"

#include "encoding/json.h"
#include "types/collation.h"

// A string's collation is kept out of its type, so that older readers see a plain string. It is in
// the metadata of the nearest struct field, as {"__COLLATIONS": {"path.element": "icu.UNICODE"}}.
static const char collations_key[] = "__COLLATIONS";

static const struct {
    const char *name;
    const Type *type;
} plain_types[] = {
    {"void", &type_void},
    {"boolean", &type_boolean},
    {"byte", &type_tinyint},
    {"short", &type_smallint},
    {"integer", &type_int},
    {"long", &type_bigint},
    {"float", &type_float},
    {"double", &type_double},
    {"string", &type_string},
    {"binary", &type_binary},
    {"date", &type_date},
    {"timestamp", &type_timestamp},
    {"interval", &type_interval},
    {"timestamp_ntz", &type_timestamp_ntz},
    {"variant", &type_variant},
    {"null", &type_void},
    {"timestamp_ltz", &type_timestamp},
};

// ---- Reading

typedef struct {
    Ctx *ctx;
    Arena *arena;
    const Json *collations; // of the field that is being read
} TypeReader;

static Status raise_not_a_type(Ctx *ctx, const Json *json) {
    Str text = json ? json->text : STR("nothing");
    return raise_error(ctx, E_INVALID_JSON_DATA_TYPE, "%.*s does not describe a data type.",
                       STR_ARGUMENTS(text));
}

static const Type *interval_named(Arena *arena, const char *name) {
    for (IntervalUnit first = UNIT_YEAR; first <= UNIT_SECOND; first++) {
        IntervalUnit finest = first <= UNIT_MONTH ? UNIT_MONTH : UNIT_SECOND;
        for (IntervalUnit last = first; last <= finest; last++) {
            const Type *type = type_interval_of(arena, first, last);
            if (strcmp(name, type_name(arena, type)) == 0)
                return type;
        }
    }
    return NULL;
}

// Matches "prefix(1)" or "prefix(1, 2)" and returns how many numbers there were, or else zero.
static int read_parameters(const char *name, const char *prefix, int parameters[2]) {
    if (!name_starts_with(name, prefix))
        return 0;
    const char *next = name + strlen(prefix);
    int count = 0;
    for (char separator = '('; count < 2 && *next == separator; separator = ',') {
        next += 1 + strspn(next + 1, " ");
        int64_t value = 0;
        if (!ascii_is_digit(*next))
            return 0;
        while (ascii_is_digit(*next))
            if ((value = value * 10 + (*next++ - '0')) > INT32_MAX)
                return 0;
        parameters[count++] = (int)value;
        next += strspn(next, " ");
    }
    return strcmp(next, ")") == 0 ? count : 0;
}

static const Type *type_named(Arena *arena, const char *name) {
    for (size_t i = 0; i < COUNT_OF(plain_types); i++)
        if (strcmp(name, plain_types[i].name) == 0)
            return plain_types[i].type;
    int numbers[2];
    if (strcmp(name, "decimal") == 0)
        return type_decimal(arena, 10, 0);
    if (read_parameters(name, "decimal", numbers) == 2 && numbers[1] <= numbers[0] &&
        numbers[0] <= DECIMAL_MAX_PRECISION)
        return type_decimal(arena, numbers[0], numbers[1]);
    if (read_parameters(name, "time", numbers) == 1 && numbers[0] <= 6)
        return type_time_of(arena, numbers[0]);
    if (read_parameters(name, "char", numbers) == 1)
        return type_string_of(arena, STRING_CHAR, numbers[0], NULL);
    if (read_parameters(name, "varchar", numbers) == 1)
        return type_string_of(arena, STRING_VARCHAR, numbers[0], NULL);
    return interval_named(arena, name);
}

static Status read_named(TypeReader *reader, const Json *json, const char *path, const Type **out) {
    const char *name = str_copy(reader->arena, json->text), *collation = NULL;
    const Json *annotation = json_member(reader->collations, path);
    Str collated = STR("string collate ");
    if (str_starts_with(json->text, collated)) {
        collation = name + collated.length;
        name = "string";
    } else if (json_is(annotation, JSON_STRING)) {
        collation = str_copy(reader->arena, annotation->text);
        collation = strchr(collation, '.') ? strchr(collation, '.') + 1 : collation;
    }
    if (!(*out = type_named(reader->arena, name)))
        return raise_not_a_type(reader->ctx, json);
    if (!collation)
        return OK;
    if ((*out)->kind != TYPE_STRING)
        return raise_error(reader->ctx, E_INVALID_JSON_DATA_TYPE_FOR_COLLATIONS,
                           "Only a string can have a collation, and %s is %s.", path, name);
    TRY(collation_resolve(reader->ctx, collation, &collation));
    *out = type_string_of(reader->arena, (*out)->string_kind, (*out)->length,
                          name_copy(reader->arena, collation));
    return OK;
}

static Status read_type(TypeReader *reader, const Json *json, const char *path, const Type **out);

static Status read_part(TypeReader *reader, const Json *json, const char *path, const char *part,
                        const Type **out) {
    return read_type(reader, json_member(json, arena_printf(reader->arena, "%sType", part)),
                     *path ? arena_printf(reader->arena, "%s.%s", path, part) : part, out);
}

static const char *own_metadata(Arena *arena, const Json *metadata) {
    if (!json_is(metadata, JSON_OBJECT))
        return NULL;
    Json kept = {JSON_OBJECT};
    FOR_EACH (member, metadata->items)
        if (!str_equal((*member)->key, str_of(collations_key)))
            list_push(arena, &kept.items, *member);
    Text text = {arena};
    json_write(&text, &kept);
    return kept.items.count > 0 ? text_finish(&text) : NULL;
}

static Status read_struct(TypeReader *reader, const Json *json, const Type **out) {
    const Json *members = json_member(json, "fields");
    if (!json_is(members, JSON_ARRAY))
        return raise_not_a_type(reader->ctx, json);
    FieldList fields = {0};
    FOR_EACH (member, members->items) {
        const Json *name = json_member(*member, "name");
        const Json *metadata = json_member(*member, "metadata");
        if (!json_is(name, JSON_STRING))
            return raise_not_a_type(reader->ctx, *member);
        Field field = {.name = str_copy(reader->arena, name->text),
                       .nullable = !json_is(json_member(*member, "nullable"), JSON_FALSE),
                       .metadata = own_metadata(reader->arena, metadata)};
        TypeReader inner = {reader->ctx, reader->arena, json_member(metadata, collations_key)};
        TRY(read_type(&inner, json_member(*member, "type"), field.name, &field.type));
        list_push(reader->arena, &fields, field);
    }
    *out = type_struct(reader->arena, fields);
    return OK;
}

static Status read_type(TypeReader *reader, const Json *json, const char *path, const Type **out) {
    TRY(check_limits(reader->ctx));
    if (json_is(json, JSON_STRING))
        return read_named(reader, json, path, out);
    const Json *kind = json_member(json, "type");
    Str name = json_is(kind, JSON_STRING) ? kind->text : STR("");
    const Type *key, *value;
    if (str_equal(name, STR("struct")))
        return read_struct(reader, json, out);
    if (str_equal(name, STR("array"))) {
        TRY(read_part(reader, json, path, "element", &value));
        *out = type_array(reader->arena, value,
                          !json_is(json_member(json, "containsNull"), JSON_FALSE));
        return OK;
    }
    if (str_equal(name, STR("map"))) {
        TRY(read_part(reader, json, path, "key", &key));
        TRY(read_part(reader, json, path, "value", &value));
        *out = type_map(reader->arena, key, value,
                        !json_is(json_member(json, "valueContainsNull"), JSON_FALSE));
        return OK;
    }
    if (str_equal(name, STR("udt")))
        return raise_not_built(reader->ctx, "A user-defined type");
    return raise_not_a_type(reader->ctx, json);
}

Status type_from_json(Ctx *ctx, Arena *arena, Str json, const Type **out) {
    const Json *tree;
    TRY(json_parse(ctx, arena, json, &tree));
    return read_type(&(TypeReader){ctx, arena}, tree, "", out);
}

// ---- Writing

const char *type_json_name(Arena *arena, const Type *type) {
    for (size_t i = 0; type->kind != TYPE_STRING && i < COUNT_OF(plain_types); i++)
        if (type->kind == plain_types[i].type->kind)
            return plain_types[i].name;
    return type_name(arena, type);
}

// `collations` gathers those of the enclosing field, and is NULL outside any.
static Status write_type(Ctx *ctx, Text *out, const Type *type, const char *path,
                         JsonList *collations);

static Status write_field(Ctx *ctx, Text *out, const Field *field) {
    Json collations = {JSON_OBJECT, .key = str_of(collations_key)};
    text_add(out, "{\"name\":");
    json_write_string(out, str_of(field->name));
    text_add(out, ",\"type\":");
    TRY(write_type(ctx, out, field->type, field->name, &collations.items));
    text_printf(out, ",\"nullable\":%s,\"metadata\":", field->nullable ? "true" : "false");
    const Json *own;
    TRY(json_parse(ctx, ctx->arena, str_of(field->metadata ? field->metadata : "{}"), &own));
    Json metadata = *own;
    if (collations.items.count > 0)
        list_push(ctx->arena, &metadata.items, &collations);
    json_write(out, &metadata);
    text_push(out, '}');
    return OK;
}

static Status write_part(Ctx *ctx, Text *out, const Type *type, const char *path, const char *part,
                         JsonList *collations) {
    text_printf(out, ",\"%sType\":", part);
    return write_type(ctx, out, type, arena_printf(ctx->arena, "%s.%s", path, part), collations);
}

static const Json *collation_annotation(Arena *arena, const char *path, const char *collation) {
    const char *provider = name_starts_with(collation, "UTF8_") ? "spark" : "icu";
    return NEW(arena, Json, JSON_STRING, .key = str_of(path),
               .text = str_of(arena_printf(arena, "%s.%s", provider, collation)));
}

static Status write_type(Ctx *ctx, Text *out, const Type *type, const char *path,
                         JsonList *collations) {
    TRY(check_limits(ctx));
    const Field *fields = type->fields.items;
    switch (type->kind) {
    case TYPE_ARRAY:
        text_add(out, "{\"type\":\"array\"");
        TRY(write_part(ctx, out, fields[0].type, path, "element", collations));
        text_printf(out, ",\"containsNull\":%s}", fields[0].nullable ? "true" : "false");
        return OK;
    case TYPE_MAP:
        text_add(out, "{\"type\":\"map\"");
        TRY(write_part(ctx, out, fields[0].type, path, "key", collations));
        TRY(write_part(ctx, out, fields[1].type, path, "value", collations));
        text_printf(out, ",\"valueContainsNull\":%s}", fields[1].nullable ? "true" : "false");
        return OK;
    case TYPE_STRUCT:
        text_add(out, "{\"type\":\"struct\",\"fields\":[");
        for (size_t i = 0; i < type->fields.count; i++) {
            text_add(out, i > 0 ? "," : "");
            TRY(write_field(ctx, out, &fields[i]));
        }
        text_add(out, "]}");
        return OK;
    default:
        if (type->collation && collations) {
            list_push(ctx->arena, collations,
                      collation_annotation(ctx->arena, path, type->collation));
            type = type_string_of(ctx->arena, type->string_kind, type->length, NULL);
        }
        json_write_string(out, str_of(type_json_name(ctx->arena, type)));
        return OK;
    }
}

Status type_to_json(Ctx *ctx, Text *out, const Type *type) {
    return write_type(ctx, out, type, "", NULL);
}
