// XML text to and from values of a schema.
#include "formats/xml/xml_format.h"
#include "functions/documents/common.h"

static Status check_root(Binding *binding, const Type *type, Condition condition) {
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_VARIANT)
        return OK;
    return raise_error(binding->ctx, condition, "`%s` needs a struct or a variant, not \"%s\".",
                       binding->name, type_sql(binding->ctx->arena, type));
}

static Status check_schema(Binding *binding, const Type *type) {
    return check_root(binding, type, E_DATATYPE_MISMATCH__INVALID_XML_SCHEMA);
}

static Status check_printable(Binding *binding, const Type *type) {
    return check_root(binding, type, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE);
}

typedef struct {
    XmlScanner scanner;
    XmlParser *parser;
} Reader;

static Status new_reader(Ctx *ctx, const Type *type, SettingList options, void **out) {
    Reader *reader = *out = NEW(ctx->arena, Reader, {XML_SCAN_RECORD, .ctx = ctx});
    TRY(xml_scanner_open(&reader->scanner));
    return xml_parser_new(ctx, type, options, &reader->parser);
}

static Status parse(void *state, Arena *arena, Str text, Vector *column) {
    Reader *reader = state;
    XmlScanner *scanner = &reader->scanner;
    bool fits = false;
    if (xml_scan(scanner, arena, text))
        TRY(xml_parser_add(reader->parser, arena, scanner->nodes.items, column, &fits));
    else if (column->type->kind == TYPE_VARIANT)
        return raise_malformed_record(scanner->ctx, text, scanner->problem);
    else
        column_add(arena, column);
    return fits ? OK
                : record_reject(scanner->ctx, xml_parser_policy(reader->parser), text,
                                scanner->problem ? scanner->problem : RECORD_DOES_NOT_FIT, column);
}

static Status new_printer(Ctx *ctx, const Type *type, SettingList options, void **out) {
    return xml_printer_new(ctx, type, options, (XmlPrinter **)out);
}

static Status print(const void *printer, Ctx *ctx, const Vector *vector, size_t row, Text *out) {
    return xml_printer_add(printer, ctx, vector, row, 0, out);
}

static Status infer(Ctx *ctx, SettingList options, Str text, const Type **out) {
    XmlScanner *scanner = NEW(ctx->arena, XmlScanner, XML_SCAN_RECORD, .ctx = ctx);
    XmlInference *inference;
    RecordPolicy policy;
    TRY(record_policy_read(ctx, options, NULL, &policy));
    TRY(check_keeps_rows(ctx, "schema_of_xml", &policy));
    TRY(xml_inference_new(ctx, options, &inference));
    TRY(xml_scanner_open(scanner));
    if (xml_scan(scanner, ctx->arena, text))
        xml_inference_add(inference, ctx->arena, scanner->nodes.items);
    else
        TRY(xml_inference_add_malformed(inference, text, scanner->problem));
    *out = xml_inference_schema(inference);
    return OK;
}

static const DocumentFormat xml = {check_schema, new_reader, parse,         check_printable,
                                   new_printer,  print,      .infer = infer};

const Function xml_functions[] = {
    {.names = "from_xml",
     PARSES_RECORDS(xml, ALWAYS_NULLABLE),
     .doc = "The struct or variant that an XML element holds. `schema` is DDL or a type's JSON "
            "form, and `options` is a map of the XML reader's options.",
     .example = {"from_xml('<log kg=\"3\"><wood>oak</wood></log>', '_kg INT, wood STRING')",
                 "{3, oak}"}},
    {.names = "to_xml",
     PRINTS_RECORDS(xml),
     .doc = "A struct or variant as an XML element, under the XML writer's `options`.",
     .example = {"to_xml(named_struct('_kg', 3), map('rowTag', 'log'))", "<log kg=\"3\"/>"}},
    {.names = "schema_of_xml",
     INFERS_SCHEMA(xml),
     .doc = "The type that a constant XML element is inferred to have, as DDL.",
     .example = {"schema_of_xml('<logs><kg>3</kg><kg>0.5</kg></logs>')",
                 "STRUCT<kg: ARRAY<DOUBLE>>"}},
    {0},
};
