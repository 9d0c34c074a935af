// Reads a schema from its JSON.
#include "formats/avro/schema.h"

#include "types/number_text.h"

#include <math.h>

typedef struct {
    Ctx *ctx;
    Map named;
} Parser;

static const char *const kind_names[] = {"null",   "boolean", "int",    "long",   "float",
                                         "double", "bytes",   "string", "record", "enum",
                                         "fixed",  "array",   "map",    "union"};

static Status parse(Parser *parser, const Json *json, const char *space, const AvroSchema **out);

static Status raise_invalid(Parser *parser, const char *problem, const Json *json) {
    return raise_avro(parser->ctx, "The Avro schema is not valid: %s `%.*s`.", problem,
                      (int)MIN(json->text.length, 200), json->text.data);
}

static const char *text_of(Parser *parser, const Json *json) {
    return json_is(json, JSON_STRING) ? str_copy(parser->ctx->arena, json->text) : NULL;
}

static int64_t count_of(const Json *json, int64_t if_absent) {
    int64_t count;
    if (!json)
        return if_absent;
    return json->kind == JSON_NUMBER && integer_parse(json->text, &count) && count <= INT32_MAX
               ? count
               : -1;
}

// ---- Logical types

static bool read_decimal(AvroSchema *schema) {
    int64_t precision = count_of(json_member(schema->json, "precision"), -1);
    int64_t scale = count_of(json_member(schema->json, "scale"), 0);
    schema->precision = (int)precision;
    schema->scale = (int)scale;
    return precision > 0 && scale >= 0 && scale <= precision &&
           (schema->kind != AVRO_FIXED ||
            (double)precision <= (8 * (double)schema->size - 1) * log10(2));
}

static AvroLogical read_logical(AvroSchema *schema) {
    static const struct {
        const char *name;
        AvroKind kind;
        AvroLogical logical;
    } known[] = {
        {"decimal", AVRO_BYTES, AVRO_DECIMAL},
        {"decimal", AVRO_FIXED, AVRO_DECIMAL},
        {"custom-decimal", AVRO_LONG, AVRO_DECIMAL},
        {"date", AVRO_INT, AVRO_DATE},
        {"timestamp-millis", AVRO_LONG, AVRO_TIMESTAMP_MILLIS},
        {"timestamp-micros", AVRO_LONG, AVRO_TIMESTAMP_MICROS},
        {"local-timestamp-millis", AVRO_LONG, AVRO_LOCAL_MILLIS},
        {"local-timestamp-micros", AVRO_LONG, AVRO_LOCAL_MICROS},
        {"timestamp-nanos", AVRO_LONG, AVRO_OTHER},
        {"local-timestamp-nanos", AVRO_LONG, AVRO_OTHER},
        {"time-micros", AVRO_LONG, AVRO_OTHER},
    };
    const Json *name = json_member(schema->json, "logicalType");
    for (size_t i = 0; name && i < COUNT_OF(known); i++)
        if (known[i].kind == schema->kind && str_equal(name->text, str_of(known[i].name)) &&
            (known[i].logical != AVRO_DECIMAL || read_decimal(schema)))
            return known[i].logical;
    return AVRO_PLAIN;
}

// ---- Names

static const char *qualify(Parser *parser, const char *name, const char *space) {
    return *space && !strchr(name, '.') ? arena_printf(parser->ctx->arena, "%s.%s", space, name)
                                        : name + (*name == '.');
}

// What is inside the type takes its namespace.
static Status define(Parser *parser, AvroSchema *schema, const char **space) {
    const char *name = text_of(parser, json_member(schema->json, "name"));
    const char *own_space = text_of(parser, json_member(schema->json, "namespace"));
    if (!name || !*name)
        return raise_invalid(parser, "there is no name in", schema->json);
    schema->name = qualify(parser, name, own_space ? own_space : *space);
    size_t length = (size_t)(avro_short_name(schema) - schema->name);
    *space = str_copy(parser->ctx->arena, (Str){schema->name, length - (length > 0)});
    void **slot = map_slot(&parser->named, str_of(schema->name));
    if (*slot)
        return raise_invalid(parser, "a name is defined again by", schema->json);
    *slot = schema;
    return OK;
}

static Status look_up(Parser *parser, const Json *json, const char *space, const AvroSchema **out) {
    *out = map_get(&parser->named, str_of(qualify(parser, text_of(parser, json), space)));
    *out = *out ? *out : map_get(&parser->named, json->text);
    return *out ? OK : raise_invalid(parser, "there is no type named", json);
}

// ---- Each kind's own attributes

static Status add_field(Parser *parser, AvroSchema *schema, Map *seen, AvroField field) {
    void **slot = map_slot(seen, str_of(field.name));
    if (*slot)
        return raise_avro(parser->ctx, "The Avro schema is not valid: `%s` has `%s` twice.",
                          schema->name, field.name);
    *slot = schema;
    list_push(parser->ctx->arena, &schema->fields, field);
    return OK;
}

static Status parse_fields(Parser *parser, AvroSchema *record, const char *space) {
    const Json *fields = json_member(record->json, "fields");
    if (!json_is(fields, JSON_ARRAY))
        return raise_invalid(parser, "there are no fields in", record->json);
    Map seen = {parser->ctx->arena};
    bool takes_no_bytes = true;
    FOR_EACH (item, fields->items) {
        AvroField field = {text_of(parser, json_member(*item, "name")), .json = *item};
        const Json *type = json_member(*item, "type");
        if (!field.name || !type)
            return raise_invalid(parser, "a name or a type is missing in", *item);
        TRY(parse(parser, type, space, &field.schema));
        TRY(add_field(parser, record, &seen, field));
        takes_no_bytes &= field.schema->takes_no_bytes;
    }
    record->takes_no_bytes = takes_no_bytes;
    return OK;
}

static Status parse_branches(Parser *parser, AvroSchema *schema, const char *space) {
    Map seen = {parser->ctx->arena};
    FOR_EACH (item, schema->json->items) {
        const AvroSchema *branch;
        TRY(parse(parser, *item, space, &branch));
        if (branch->kind == AVRO_UNION)
            return raise_invalid(parser, "a union holds the union", *item);
        TRY(add_field(parser, schema, &seen, (AvroField){branch->name, branch}));
    }
    return OK;
}

static Status parse_symbols(Parser *parser, AvroSchema *schema) {
    const Json *symbols = json_member(schema->json, "symbols");
    if (!json_is(symbols, JSON_ARRAY))
        return raise_invalid(parser, "there are no symbols in", schema->json);
    FOR_EACH (symbol, symbols->items) {
        if ((*symbol)->kind != JSON_STRING)
            return raise_invalid(parser, "a symbol is a string, not", *symbol);
        list_push(parser->ctx->arena, &schema->symbols, text_of(parser, *symbol));
    }
    return OK;
}

static Status parse_size(Parser *parser, AvroSchema *schema) {
    int64_t size = count_of(json_member(schema->json, "size"), -1);
    schema->size = (size_t)size;
    schema->takes_no_bytes = size == 0;
    return size >= 0 ? OK : raise_invalid(parser, "there is no size in", schema->json);
}

static Status parse_item(Parser *parser, AvroSchema *schema, const char *key, const char *space) {
    const Json *item = json_member(schema->json, key);
    AvroField field = {key};
    if (!item)
        return raise_invalid(parser, "the type of what it holds is missing in", schema->json);
    TRY(parse(parser, item, space, &field.schema));
    list_push(parser->ctx->arena, &schema->fields, field);
    return OK;
}

static Status parse_attributes(Parser *parser, AvroSchema *schema, const char *space) {
    if (schema->kind >= AVRO_RECORD && schema->kind <= AVRO_FIXED)
        TRY(define(parser, schema, &space));
    switch (schema->kind) {
    case AVRO_RECORD: return parse_fields(parser, schema, space);
    case AVRO_ENUM: return parse_symbols(parser, schema);
    case AVRO_FIXED: return parse_size(parser, schema);
    case AVRO_ARRAY: return parse_item(parser, schema, "items", space);
    case AVRO_MAP: return parse_item(parser, schema, "values", space);
    case AVRO_UNION: return parse_branches(parser, schema, space);
    default: return OK;
    }
}

static Status parse(Parser *parser, const Json *json, const char *space, const AvroSchema **out) {
    TRY(check_limits(parser->ctx));
    AvroKind kind = AVRO_UNION;
    if (json->kind != JSON_ARRAY) {
        const Json *name = json->kind == JSON_OBJECT ? json_member(json, "type") : json;
        if (!json_is(name, JSON_STRING))
            return raise_invalid(parser, "there is no type in", json);
        AvroKind end = name == json ? AVRO_RECORD : AVRO_UNION;
        Str text = name != json && str_equal(name->text, STR("error")) ? STR("record") : name->text;
        for (kind = 0; kind < end && !str_equal(text, str_of(kind_names[kind]));)
            kind++;
        if (kind == end)
            return look_up(parser, name, space, out);
    }
    AvroSchema *schema = NEW(parser->ctx->arena, AvroSchema, kind, .name = kind_names[kind],
                             .takes_no_bytes = kind == AVRO_NULL, .json = json);
    *out = schema;
    TRY(parse_attributes(parser, schema, space));
    schema->logical = read_logical(schema);
    return OK;
}

Status avro_schema_parse(Ctx *ctx, Str text, const AvroSchema **out) {
    const Json *json;
    text.data = str_copy(ctx->arena, text);
    if (json_parse(ctx, ctx->arena, text, &json) == OK)
        return parse(&(Parser){ctx, {ctx->arena}}, json, "", out);
    TRY(check_limits(ctx));
    return raise_avro(ctx, "The Avro schema is not valid: %s",
                      name_copy(ctx->arena, ctx->error.message));
}

// ---- Questions

const char *avro_short_name(const AvroSchema *schema) {
    const char *dot = strrchr(schema->name, '.');
    return dot ? dot + 1 : schema->name;
}

static ptrdiff_t find_branch(const AvroSchema *schema, AvroKind kind) {
    FOR_EACH (branch, schema->fields)
        if (branch->schema->kind == kind)
            return branch - schema->fields.items;
    return -1;
}

ptrdiff_t avro_null_branch(const AvroSchema *schema) {
    return schema->kind == AVRO_UNION ? find_branch(schema, AVRO_NULL) : -1;
}

ptrdiff_t avro_main_branch(const AvroSchema *schema) {
    ptrdiff_t null = avro_null_branch(schema);
    size_t members = schema->fields.count - (null >= 0);
    if (members == 1)
        return null == 0;
    if (members == 2 && find_branch(schema, AVRO_INT) >= 0)
        return find_branch(schema, AVRO_LONG);
    if (members == 2 && find_branch(schema, AVRO_FLOAT) >= 0)
        return find_branch(schema, AVRO_DOUBLE);
    return -1;
}

Status avro_match_field(Ctx *ctx, const AvroSchema *record, const AvroOptions *options,
                        const Type *type, size_t index, ptrdiff_t *out) {
    const char *name = type->fields.items[index].name;
    *out = options->matches_by_position && index < record->fields.count ? (ptrdiff_t)index : -1;
    for (size_t i = 0; !options->matches_by_position && i < record->fields.count; i++) {
        const char *own = record->fields.items[i].name;
        if (!settings_same_name(ctx->settings, own, name))
            continue;
        if (*out >= 0)
            return raise_avro(ctx, "The Avro record `%s` has several fields named `%s`.",
                              record->name, name);
        *out = (ptrdiff_t)i;
    }
    return OK;
}
