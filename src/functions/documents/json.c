// JSON text to and from values of a schema.
#include "formats/json/json_format.h"
#include "functions/documents/common.h"

static Status check_root(Binding *binding, const Type *type) {
    if (type_is_nested(type) || type->kind == TYPE_VARIANT)
        return OK;
    return raise_error(binding->ctx, E_DATATYPE_MISMATCH__INVALID_JSON_SCHEMA,
                       "`%s` needs a struct, an array, a map or a variant, not \"%s\".",
                       binding->name, type_sql(binding->ctx->arena, type));
}

static Status new_parser(Ctx *ctx, const Type *type, SettingList options, void **out) {
    return json_parser_new(ctx, type, options, JSON_FROM_VALUE, (JsonParser **)out);
}

static Status parse(void *parser, Arena *arena, Str text, Vector *column) {
    return json_parser_add(parser, arena, text, column);
}

static Status new_printer(Ctx *ctx, const Type *type, SettingList options, void **out) {
    return json_printer_new(ctx, type, options, (JsonPrinter **)out);
}

static Status print(const void *printer, Ctx *ctx, const Vector *vector, size_t row, Text *out) {
    return json_printer_add(printer, ctx, vector, row, out);
}

static const DocumentFormat json = {
    check_root, new_parser, parse, check_root, new_printer, print, .infer = json_infer_value};

const Function json_functions[] = {
    {.names = "from_json",
     PARSES_RECORDS(json, ALWAYS_NULLABLE),
     .doc = "The struct, array, map or variant that JSON text holds. `schema` is DDL or a type's "
            "JSON form, and `options` is a map of the JSON reader's options.",
     .example = {"from_json('{\"sparks\": [3, 8]}', 'sparks ARRAY<INT>').sparks[1]", "8"}},
    {.names = "to_json",
     PRINTS_RECORDS(json),
     .doc = "A struct, array, map or variant as JSON text, under the JSON writer's `options`.",
     .example = {"to_json(named_struct('wood', 'oak', 'dry', true))",
                 "{\"wood\":\"oak\",\"dry\":true}"}},
    {.names = "schema_of_json",
     INFERS_SCHEMA(json),
     .doc = "The type that constant JSON text is inferred to have, as DDL.",
     .example = {"schema_of_json('{\"heat\": [1, 2.5]}')", "STRUCT<heat: ARRAY<DOUBLE>>"}},
    {0},
};
