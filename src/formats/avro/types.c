// Spark's types for Avro's schemas, and the other way about.
#include "formats/avro/schema.h"
#include "types/decimal.h"
#include "types/number_text.h"
#include "types/type_json.h"
#include "types/utf8.h"

#include <unicode/uchar.h>

#define SPARK_TYPE_KEY "spark.sql.catalyst.type"
#define FIELD_ID_PREFIX "{\"parquet.field.id\":"

// ---- From Avro

typedef struct Enclosing {
    const AvroSchema *record;
    const struct Enclosing *outer;
} Enclosing;

typedef struct {
    Ctx *ctx;
    const AvroOptions *options;
    const Enclosing *enclosing;
} Converter;

// The type is NULL for what the limit on recursion leaves out.
static Status convert(Converter converter, const AvroSchema *schema, Field *out);

static const char *id_metadata(Converter converter, const Json *owner, const char *key) {
    const Json *id = converter.options->keeps_field_ids ? json_member(owner, key) : NULL;
    return json_is(id, JSON_NUMBER) ? arena_printf(converter.ctx->arena, FIELD_ID_PREFIX "%.*s}",
                                                   STR_ARGUMENTS(id->text))
                                    : NULL;
}

int64_t avro_field_id(const Field *field) {
    Str text = str_of(field->metadata ? field->metadata : ""), prefix = STR(FIELD_ID_PREFIX);
    int64_t id;
    return text.length > prefix.length && str_starts_with(text, prefix) &&
                   integer_parse(str_slice(text, prefix.length, text.length - 1), &id)
               ? id
               : -1;
}

static Status convert_record(Converter converter, const AvroSchema *record, const Type **out) {
    int64_t depth = 0;
    for (const Enclosing *outer = converter.enclosing; outer; outer = outer->outer)
        depth += outer->record == record;
    if (depth > 0 && converter.options->most_recursion <= 0)
        return raise_avro(converter.ctx,
                          "The Avro record `%s` holds itself. Set the option "
                          "`recursiveFieldMaxDepth` to how deep to read it, from 1 to 15.",
                          record->name);
    if (depth > 0 && depth >= converter.options->most_recursion)
        return OK;
    converter.enclosing = &(Enclosing){record, converter.enclosing};
    FieldList fields = {0};
    FOR_EACH (own, record->fields) {
        Field field = {own->name, .metadata = id_metadata(converter, own->json, "field-id")};
        TRY(convert(converter, own->schema, &field));
        if (field.type)
            list_push(converter.ctx->arena, &fields, field);
    }
    *out = type_struct(converter.ctx->arena, fields);
    return OK;
}

static Status convert_collection(Converter converter, const AvroSchema *schema, const Type **out) {
    Arena *arena = converter.ctx->arena;
    bool is_map = schema->kind == AVRO_MAP;
    Field item = {0};
    TRY(convert(converter, schema->fields.items[0].schema, &item));
    if (!item.type)
        return OK;
    *out = is_map ? type_map(arena, &type_string, item.type, item.nullable)
                  : type_array(arena, item.type, item.nullable);
    (*out)->fields.items[is_map].metadata =
        id_metadata(converter, schema->json, is_map ? "value-id" : "element-id");
    return OK;
}

static Status convert_members(Converter converter, const AvroSchema *schema, const Type **out) {
    Arena *arena = converter.ctx->arena;
    const char *prefix = converter.options->member_prefix;
    FieldList members = {0};
    size_t number = 0;
    FOR_EACH (branch, schema->fields) {
        if (branch->schema->kind == AVRO_NULL)
            continue;
        Field member = {prefix
                            ? arena_printf(arena, "%s%s", prefix, avro_short_name(branch->schema))
                            : arena_printf(arena, "member%zu", number++)};
        TRY(convert(converter, branch->schema, &member));
        member.nullable = true;
        FOR_EACH (other, members)
            if (name_equal_ignoring_case(other->name, member.name))
                return raise_avro(converter.ctx,
                                  "Two members of an Avro union would be named `%s`.", member.name);
        if (member.type)
            list_push(arena, &members, member);
    }
    *out = type_struct(arena, members);
    return OK;
}

static Status convert_scalar(Ctx *ctx, const AvroSchema *schema, const Type **out) {
    static const Type *const by_kind[] = {&type_void,  &type_boolean, &type_int,    &type_bigint,
                                          &type_float, &type_double,  &type_binary, &type_string,
                                          NULL,        &type_string,  &type_binary};
    *out = by_kind[schema->kind];
    switch (schema->logical) {
    case AVRO_DECIMAL:
        if (schema->precision > DECIMAL_MAX_PRECISION)
            return raise_error(ctx, E_DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION,
                               "An Avro decimal has %d digits, and the most is %d.",
                               schema->precision, DECIMAL_MAX_PRECISION);
        *out = type_decimal(ctx->arena, schema->precision, schema->scale);
        return OK;
    case AVRO_DATE: *out = &type_date; return OK;
    case AVRO_TIMESTAMP_MILLIS:
    case AVRO_TIMESTAMP_MICROS: *out = &type_timestamp; return OK;
    case AVRO_LOCAL_MILLIS:
    case AVRO_LOCAL_MICROS: *out = &type_timestamp_ntz; return OK;
    default: break;
    }
    const Json *stated = json_member(schema->json, SPARK_TYPE_KEY);
    if (!stated || (schema->kind != AVRO_INT && schema->kind != AVRO_LONG))
        return OK;
    Text name = {ctx->arena};
    json_write(&name, stated);
    return type_from_json(ctx, ctx->arena, text_str(&name), out);
}

static Status convert(Converter converter, const AvroSchema *schema, Field *out) {
    TRY(check_limits(converter.ctx));
    out->type = NULL;
    out->nullable |= schema->kind == AVRO_NULL || avro_null_branch(schema) >= 0;
    switch (schema->kind) {
    case AVRO_RECORD: return convert_record(converter, schema, &out->type);
    case AVRO_ARRAY:
    case AVRO_MAP: return convert_collection(converter, schema, &out->type);
    case AVRO_UNION: {
        ptrdiff_t branch = avro_main_branch(schema);
        if (branch < 0)
            return convert_members(converter, schema, &out->type);
        TRY(convert(converter, schema->fields.items[branch].schema, out));
        if (schema->fields.count - out->nullable == 2) // of two numbers, whatever their meanings
            out->type = out->type->kind == TYPE_DOUBLE ? &type_double : &type_bigint;
        return OK;
    }
    default: return convert_scalar(converter.ctx, schema, &out->type);
    }
}

Status avro_schema_to_type(Ctx *ctx, const AvroSchema *schema, const AvroOptions *options,
                           Field *out) {
    *out = (Field){0};
    return convert((Converter){ctx, options}, schema, out);
}

// ---- To Avro

static Status print_field(Ctx *ctx, Text *out, Field field, const char *space);

// Dots are for the outermost name, which may hold a namespace.
static Status print_name(Ctx *ctx, Text *out, const char *key, const char *name, bool allows_dots) {
    Str text = str_of(name);
    bool is_valid = true, is_first = true;
    for (size_t at = 0; at < text.length;) {
        UChar32 point = (UChar32)utf8_decode(text, &at);
        is_valid &= point == '_' || u_isalpha(point) ||
                    (!is_first && (u_isdigit(point) || (allows_dots && point == '.')));
        is_first = point == '.';
    }
    if (!is_valid || is_first)
        return raise_avro(ctx,
                          "`%s` is no name in Avro, where one has only letters, digits and "
                          "underscores, and does not begin with a digit.",
                          name);
    text_printf(out, "\"%s\":", key);
    json_write_string(out, text);
    return OK;
}

static const char *inner_space(Ctx *ctx, const char *space, const char *name) {
    return *space ? arena_printf(ctx->arena, "%s.%s", space, name) : name;
}

static Status print_record(Ctx *ctx, Text *out, Field record, const char *space) {
    text_add(out, "{\"type\":\"record\",");
    TRY(print_name(ctx, out, "name", record.name, true));
    if (*space) {
        text_push(out, ',');
        TRY(print_name(ctx, out, "namespace", space, true));
    }
    text_add(out, ",\"fields\":[");
    space = inner_space(ctx, space, record.name);
    FOR_EACH (field, record.type->fields) {
        text_add(out, field == record.type->fields.items ? "{" : ",{");
        TRY(print_name(ctx, out, "name", field->name, false));
        text_add(out, ",\"type\":");
        TRY(print_field(ctx, out, *field, space));
        text_push(out, '}');
    }
    text_add(out, "]}");
    return OK;
}

static Status print_decimal(Ctx *ctx, Text *out, Field field, const char *space) {
    int size = 1;
    while ((uint128_t)decimal_powers[field.type->precision] > (uint128_t)1 << (8 * size - 1))
        size++;
    text_add(out, "{\"type\":\"fixed\",\"name\":\"fixed\",");
    TRY(print_name(ctx, out, "namespace", inner_space(ctx, space, field.name), true));
    text_printf(out, ",\"size\":%d,\"logicalType\":\"decimal\",\"precision\":%d,\"scale\":%d}",
                size, field.type->precision, field.type->scale);
    return OK;
}

static Status print_collection(Ctx *ctx, Text *out, Field field, const char *space) {
    bool is_map = field.type->kind == TYPE_MAP;
    Field item = field.type->fields.items[is_map];
    item.name = field.name;
    text_add(out, is_map ? "{\"type\":\"map\",\"values\":" : "{\"type\":\"array\",\"items\":");
    TRY(print_field(ctx, out, item, space));
    text_push(out, '}');
    return OK;
}

static Status print_type(Ctx *ctx, Text *out, Field field, const char *space) {
    static const char *const scalars[TYPE_VARIANT + 1] = {
        [TYPE_VOID] = "\"null\"",
        [TYPE_BOOLEAN] = "\"boolean\"",
        [TYPE_TINYINT] = "\"int\"",
        [TYPE_SMALLINT] = "\"int\"",
        [TYPE_INT] = "\"int\"",
        [TYPE_BIGINT] = "\"long\"",
        [TYPE_FLOAT] = "\"float\"",
        [TYPE_DOUBLE] = "\"double\"",
        [TYPE_STRING] = "\"string\"",
        [TYPE_BINARY] = "\"bytes\"",
        [TYPE_DATE] = "{\"type\":\"int\",\"logicalType\":\"date\"}",
        [TYPE_TIMESTAMP] = "{\"type\":\"long\",\"logicalType\":\"timestamp-micros\"}",
        [TYPE_TIMESTAMP_NTZ] = "{\"type\":\"long\",\"logicalType\":\"local-timestamp-micros\"}",
    };
    const Type *type = field.type;
    if (type->kind == TYPE_STRUCT)
        return print_record(ctx, out, field, space);
    if (type->kind == TYPE_DECIMAL)
        return print_decimal(ctx, out, field, space);
    if (type->kind == TYPE_ARRAY || (type->kind == TYPE_MAP && !type_child(type, 0)->collation &&
                                     type_child(type, 0)->kind == TYPE_STRING))
        return print_collection(ctx, out, field, space);
    if (type_is_ansi_interval(type))
        text_printf(out, "{\"type\":\"%s\",\"" SPARK_TYPE_KEY "\":\"%s\"}",
                    type->kind == TYPE_DAY_TIME ? "long" : "int", type_json_name(ctx->arena, type));
    else if (scalars[type->kind] && !type->collation)
        text_add(out, scalars[type->kind]);
    else
        return raise_avro(ctx, "Avro has no type for %s.", type_sql(ctx->arena, type));
    return OK;
}

static Status print_field(Ctx *ctx, Text *out, Field field, const char *space) {
    TRY(check_limits(ctx));
    bool is_union = field.nullable && field.type->kind != TYPE_VOID;
    text_add(out, is_union ? "[" : "");
    TRY(print_type(ctx, out, field, space));
    text_add(out, is_union ? ",\"null\"]" : "");
    return OK;
}

Status avro_schema_of_field(Ctx *ctx, Field field, const char *name_space, Str *out) {
    Text text = {ctx->arena};
    TRY(print_field(ctx, &text, field, name_space));
    *out = text_str(&text);
    return OK;
}
