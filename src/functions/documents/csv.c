// A line of CSV to and from a struct.
#include "formats/csv/csv_format.h"
#include "functions/documents/common.h"
#include "types/utf8.h"

static Status check_schema(Binding *binding, const Type *type) {
    if (type->kind == TYPE_STRUCT)
        return OK;
    return raise_error(binding->ctx, E_INVALID_SCHEMA__NON_STRUCT_TYPE,
                       "The schema for `%s` must be a struct, not \"%s\".", binding->name,
                       type_sql(binding->ctx->arena, type));
}

static Status new_parser(Ctx *ctx, const Type *type, SettingList options, void **out) {
    TRY(csv_parser_new(ctx, type, options, (CsvParser **)out));
    for (size_t field = 0; field < type->fields.count; field++)
        TRY(csv_parser_add_column(*out, field, NOTATION_SPARK, NULL));
    return OK;
}

// Spark's parser sees the text as Java decodes it.
static Status parse_all(void *state, Arena *arena, const Vector *texts, size_t count,
                        Vector **out) {
    CsvParser *parser = state;
    CsvRecords records = {&parser->dialect, RAW_ARRAY(arena, CsvRecord, count), count};
    const Str *nulls = NEW_ARRAY(arena, Str, parser->width);
    for (size_t row = 0; row < count; row++) {
        records.items[row] = (CsvRecord){.values = nulls, .width = (uint32_t)parser->width};
        if (vector_is_valid(texts, row))
            TRY(csv_record_of_string(parser->ctx, arena, &parser->dialect,
                                     utf8_make_valid(arena, vector_string(texts, row)),
                                     &records.items[row]));
    }
    Batch fields;
    TRY(csv_parser_convert(parser, arena, &records, &fields));
    *out = NEW(arena, Vector, .type = parser->schema, .count = count, .validity = texts->validity,
               .children = (Vector **)fields.columns);
    return OK;
}

static Status check_printable(Binding *binding, const Type *type) {
    if (type->kind == TYPE_STRUCT && !type_contains(type, TYPE_VARIANT))
        return OK;
    return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNSUPPORTED_INPUT_TYPE,
                       "`%s` needs a struct without variants, not \"%s\".", binding->name,
                       type_sql(binding->ctx->arena, type));
}

static Status new_printer(Ctx *ctx, const Type *type, SettingList options, void **out) {
    return csv_printer_new(ctx, type, options, (CsvPrinter **)out);
}

static Status print(const void *printer, Ctx *ctx UNUSED, const Vector *vector, size_t row,
                    Text *out) {
    csv_printer_add(printer, (const Vector *const *)vector->children, row, out);
    return OK;
}

static Status infer(Ctx *ctx, SettingList options, Str text, const Type **out) {
    CsvDialect dialect;
    CsvGuesser guesser;
    CsvRecord record;
    TRY(csv_dialect_read(ctx, options, false, &dialect));
    TRY(csv_guesser_open(ctx, &dialect, options, &guesser));
    TRY(csv_record_of_string(ctx, ctx->arena, &dialect, text, &record));
    if (record.width == 0)
        return raise_as(ctx, EXCEPTION_SPARK, E_INTERNAL_ERROR,
                        "There is no CSV record to take a schema from.");
    CsvGuess *guesses = NEW_ARRAY(ctx->arena, CsvGuess, record.width);
    csv_guess_records(&guesser, &(CsvRecords){&dialect, &record, 1}, guesses, record.width);
    FieldList fields = {0};
    for (size_t i = 0; i < record.width; i++)
        list_push(ctx->arena, &fields,
                  (Field){arena_printf(ctx->arena, "_c%zu", i),
                          guess_type(ctx->arena, &guesses[i].type, false), true});
    *out = type_struct(ctx->arena, fields);
    return OK;
}

static const DocumentFormat csv = {.check_schema = check_schema,
                                   .new_parser = new_parser,
                                   .parse_all = parse_all,
                                   .check_printable = check_printable,
                                   .new_printer = new_printer,
                                   .print = print,
                                   .empty_text_is_null = true,
                                   .infer = infer};

const Function csv_functions[] = {
    {.names = "from_csv",
     PARSES_RECORDS(csv, 0),
     .doc = "The struct that a line of CSV holds. `schema` is DDL, and `options` is a map of the "
            "CSV reader's options.",
     .example = {"from_csv('oak;12', 'wood STRING, logs INT', map('sep', ';')).logs", "12"}},
    {.names = "to_csv",
     PRINTS_RECORDS(csv),
     .doc = "A struct as a line of CSV, under the CSV writer's `options`.",
     .example = {"to_csv(named_struct('wood', 'oak, dry', 'logs', 12))", "\"oak, dry\",12"}},
    {.names = "schema_of_csv",
     INFERS_SCHEMA(csv),
     .doc = "The type that a constant line of CSV is inferred to have, as DDL.",
     .example = {"schema_of_csv('oak,1.5')", "STRUCT<_c0: STRING, _c1: DOUBLE>"}},
    {0},
};
