// Data types and lists of fields.
#include "encoding/json.h"
#include "sql/grammar.h"
#include "types/collation.h"
#include "types/datetime/interval.h"

static const struct {
    const char *name;
    const Type *type;
} plain_types[] = {
    {"BOOLEAN", &type_boolean},
    {"TINYINT", &type_tinyint},
    {"BYTE", &type_tinyint},
    {"SMALLINT", &type_smallint},
    {"SHORT", &type_smallint},
    {"INT", &type_int},
    {"INTEGER", &type_int},
    {"BIGINT", &type_bigint},
    {"LONG", &type_bigint},
    {"FLOAT", &type_float},
    {"REAL", &type_float},
    {"DOUBLE", &type_double},
    {"STRING", &type_string},
    {"BINARY", &type_binary},
    {"DATE", &type_date},
    {"TIMESTAMP_LTZ", &type_timestamp},
    {"TIMESTAMP_NTZ", &type_timestamp_ntz},
    {"TIMESTAMP WITHOUT TIME ZONE", &type_timestamp_ntz},
    {"VARIANT", &type_variant},
    {"VOID", &type_void},
};

// The lexer took the end of array<array<int>> for a shift.
static void expect_closing_angle(Parser *parser) {
    Token *token = parser->token;
    if (at(parser, ">>", ">>>", ">="))
        token->text = str_slice(token->text, 1, token->text.length);
    else
        expect(parser, ">");
}

static Field parse_field_type(Parser *parser, const char *name) {
    Field field = {.name = name, .type = parse_type(parser), .nullable = true};
    if (take_not(parser)) {
        expect(parser, "NULL");
        field.nullable = false;
    }
    if (take(parser, "COMMENT")) {
        Text metadata = {parser->arena};
        text_add(&metadata, "{\"comment\":");
        json_write_string(&metadata, parse_string_bytes(parser));
        text_push(&metadata, '}');
        field.metadata = text_finish(&metadata);
    }
    return field;
}

const Type *parse_fields(Parser *parser) {
    FieldList fields = {0};
    do
        list_push(parser->arena, &fields, parse_field_type(parser, parse_identifier(parser)));
    while (take(parser, ","));
    return type_struct(parser->arena, fields);
}

static const Type *parse_struct(Parser *parser) {
    FieldList fields = {0};
    if (!at(parser, ">", ">>", ">>>")) {
        do {
            const char *name = parse_identifier(parser);
            take(parser, ":");
            list_push(parser->arena, &fields, parse_field_type(parser, name));
        } while (take(parser, ","));
    }
    expect_closing_angle(parser);
    return type_struct(parser->arena, fields);
}

static const Type *parse_nested_type(Parser *parser) {
    const Token *start = parser->token;
    if (take(parser, "STRUCT <>"))
        return type_struct(parser->arena, (FieldList){0});
    if (take(parser, "STRUCT <"))
        return parse_struct(parser);
    if (take(parser, "ARRAY <")) {
        const Type *element = parse_type(parser);
        expect_closing_angle(parser);
        return type_array(parser->arena, element, true);
    }
    if (take(parser, "MAP <")) {
        const Type *key = parse_type(parser);
        expect(parser, ",");
        const Type *value = parse_type(parser);
        expect_closing_angle(parser);
        return type_map(parser->arena, key, value, true);
    }
    advance(parser);
    if (token_is(start, "ARRAY"))
        reject(parser, start, E_INCOMPLETE_TYPE_DEFINITION__ARRAY,
               "ARRAY needs its element type, as in ARRAY<INT>.");
    else if (token_is(start, "MAP"))
        reject(parser, start, E_INCOMPLETE_TYPE_DEFINITION__MAP,
               "MAP needs its key and value types, as in MAP<STRING, INT>.");
    else
        reject(parser, start, E_INCOMPLETE_TYPE_DEFINITION__STRUCT,
               "STRUCT needs its fields, as in STRUCT<a: INT>.");
    return &type_void;
}

static bool take_unit(Parser *parser, IntervalUnit lowest, IntervalUnit highest,
                      IntervalUnit *out) {
    for (*out = lowest; *out <= highest; (*out)++)
        if (take(parser, interval_unit_name(*out)))
            return true;
    return false;
}

static const Type *parse_interval_type(Parser *parser, const Token *start) {
    IntervalUnit first, last;
    if (!take_unit(parser, UNIT_YEAR, UNIT_SECOND, &first))
        return &type_interval;
    if (!take(parser, "TO"))
        return type_interval_of(parser->arena, first, first);
    IntervalUnit highest = first <= UNIT_MONTH ? UNIT_MONTH : UNIT_SECOND;
    if (take_unit(parser, first + 1, highest, &last))
        return type_interval_of(parser->arena, first, last);
    if (take_unit(parser, first <= UNIT_MONTH ? UNIT_MONTH : UNIT_HOUR, highest, &last))
        reject(parser, start, E_UNNAMED, "An interval runs from a larger unit to a smaller one.");
    else
        syntax_error(parser, "a smaller unit");
    return &type_void;
}

static const Type *parse_decimal_type(Parser *parser, const Token *start) {
    int64_t precision = 10, scale = 0;
    if (take(parser, "(")) {
        precision = parse_integer(parser);
        scale = take(parser, ",") ? parse_integer(parser) : 0;
        expect(parser, ")");
    }
    if (scale > precision)
        reject(parser, start, E_UNNAMED, "A decimal's scale cannot be above its precision.");
    else if (precision > DECIMAL_MAX_PRECISION)
        succeeded(parser, start,
                  raise_as(parser->ctx, EXCEPTION_ARITHMETIC,
                           E_DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION,
                           "A decimal has at most %d digits.", DECIMAL_MAX_PRECISION));
    else
        return type_decimal(parser->arena, (int)precision, (int)scale);
    return &type_void;
}

static const Type *parse_time_type(Parser *parser, const Token *start) {
    int64_t precision = type_time.precision;
    if (take(parser, "(")) {
        precision = parse_integer(parser);
        expect(parser, ")");
    }
    take(parser, "WITHOUT TIME ZONE");
    if (precision <= type_time.precision)
        return type_time_of(parser->arena, (int)precision);
    succeeded(parser, start,
              raise_as(parser->ctx, EXCEPTION_SPARK, E_UNSUPPORTED_TIME_PRECISION,
                       "The precision of TIME is from 0 to %d.", type_time.precision));
    return &type_void;
}

static const Type *parse_sized_string(Parser *parser, const Token *start, StringKind kind) {
    if (!take(parser, "(")) {
        const char *name = text_since(parser, start);
        reject(parser, start, E_DATATYPE_MISSING_SIZE, "%s needs a length, as in %s(10).", name,
               name);
        return &type_void;
    }
    int64_t length = parse_integer(parser);
    expect(parser, ")");
    if (length > INT32_MAX)
        reject(parser, start, E_UNNAMED, "The length of a string type is at most %d.", INT32_MAX);
    return type_string_of(parser->arena, kind, (int)MIN(length, INT32_MAX), NULL);
}

const char *parse_collation(Parser *parser) {
    const Token *start = parser->token;
    bool is_builtin = take(parser, "SYSTEM . BUILTIN .");
    NameList parts = {0};
    parse_name_part(parser, &parts);
    while (!is_builtin && take(parser, "."))
        parse_name_part(parser, &parts);
    if (parts.count > 1)
        succeeded(parser, start,
                  raise_error(parser->ctx, E_COLLATION_INVALID_NAME, "There is no collation %s.",
                              text_since(parser, start)));
    return parts.items[0];
}

static const Type *parse_collated_string(Parser *parser, const Token *start) {
    const char *name = parse_collation(parser), *collation = NULL;
    succeeded(parser, start, collation_resolve(parser->ctx, name, &collation));
    // Never type_string itself, which a DEFAULT COLLATION replaces.
    return NEW(parser->arena, Type, TYPE_STRING, LAYOUT_STRING, .collation = collation);
}

static const Type *take_plain_type(Parser *parser) {
    for (size_t i = 0; i < COUNT_OF(plain_types); i++)
        if (take(parser, plain_types[i].name))
            return plain_types[i].type;
    if (!take(parser, "TIMESTAMP"))
        return NULL;
    const char *meaning = setting_text(parser->ctx, "spark.sql.timestampType");
    return name_equal_ignoring_case(meaning, "TIMESTAMP_NTZ") ? &type_timestamp_ntz
                                                              : &type_timestamp;
}

const Type *parse_type(Parser *parser) {
    NESTED(parser);
    const Token *start = parser->token;
    if (at(parser, "ARRAY", "MAP", "STRUCT"))
        return parse_nested_type(parser);
    if (take(parser, "INTERVAL"))
        return parse_interval_type(parser, start);
    if (take(parser, "DECIMAL", "DEC", "NUMERIC"))
        return parse_decimal_type(parser, start);
    if (take(parser, "TIME"))
        return parse_time_type(parser, start);
    if (take(parser, "CHAR", "CHARACTER"))
        return parse_sized_string(parser, start, STRING_CHAR);
    if (take(parser, "VARCHAR"))
        return parse_sized_string(parser, start, STRING_VARCHAR);
    if (take(parser, "STRING COLLATE"))
        return parse_collated_string(parser, start);
    if (take(parser, "GEOMETRY", "GEOGRAPHY"))
        not_built(parser, start, "A geospatial type");
    const Type *type = take_plain_type(parser);
    if (type && !(at(parser, "(") && peek(parser, 1)->kind == TOKEN_NUMBER))
        return type;
    if (!type && !is_identifier(parser, start))
        syntax_error(parser, "a type");
    else if (!type)
        parse_plain_identifier(parser);
    if (take(parser, "(")) {
        do
            parse_integer(parser);
        while (take(parser, ","));
        expect(parser, ")");
    }
    if (parser->state == PARSER_FINE)
        reject(parser, start, E_UNSUPPORTED_DATATYPE, "There is no type %s.",
               text_since(parser, start));
    return &type_void;
}
