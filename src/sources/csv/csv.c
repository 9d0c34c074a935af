// CSV as a file format: its options, its scan and its writer.
#include "base/warning.h"
#include "sources/csv/table.h"
#include "sources/formats.h"
#include "sources/text/writer.h"
#include "types/utf8.h"

static Status check_line_end(Ctx *ctx, SettingList options) {
    if (utf8_count(options_get_text(options, "lineSep", "")) > 2)
        return raise_bad_option(ctx, "The option `lineSep` has at most two characters.");
    return OK;
}

static Status check_types(Ctx *ctx, FieldList fields, bool is_for_reading) {
    FOR_EACH (field, fields) {
        TypeKind kind = field->type->kind;
        if (kind == TYPE_VARIANT ? !is_for_reading : kind == TYPE_VOID || kind >= TYPE_INTERVAL)
            return raise_unsupported_column(ctx, "CSV", field);
    }
    return OK;
}

static Status prepare(Ctx *ctx, FileTable *files) {
    CsvTable *table = NEW(ctx->arena, CsvTable, .options = files->options, .trusts_schema = true);
    files->prepared = table;
    TRY(check_line_end(ctx, files->options));
    TRY(text_options_read(ctx, files, &table->text));
    TRY(options_get_flag(ctx, files->options, "autoDetect", &table->is_detected));
    if (table->is_detected)
        TRY(csv_detect_options(ctx, files, table));
    TRY(csv_dialect_read(ctx, table->options, false, &table->dialect));
    TRY(options_get_flag(ctx, table->options, "multiLine", &table->spans_lines));
    TRY(options_get_flag(ctx, table->options, "enforceSchema", &table->trusts_schema));
    TRY(options_get_integer(ctx, table->options, "skipRows", &table->skipped_lines));
    table->text.is_one_piece |=
        table->spans_lines || table->skipped_lines > MOST_TITLE_LINES ||
        (table->dialect.has_header && options_get(table->options, "singleVariantColumn"));
    table->prunes_columns =
        !table->spans_lines && setting_flag(ctx, "spark.sql.csv.parser.columnPruning.enabled");
    return options_get_flag(ctx, table->options, "columnPruning", &table->prunes_columns);
}

static Status check_fields(Ctx *ctx, const FileTable *files) {
    CsvTable *table = (CsvTable *)files->prepared;
    FieldList fields = files->data_fields;
    TRY(check_types(ctx, fields, true));
    return table->is_detected && !table->notations ? csv_detect_types(ctx, files, table, &fields)
                                                   : OK;
}

// ---- Scanning

typedef struct {
    const CsvTable *table;
    TextReader text;
    CsvReader records;
    CsvParser *parser;
    bool expects_header;
} Scan;

// Spark checks the number of values only if it parses them all.
static bool checks_width(const FileScan *request, const CsvTable *table, const CsvParser *parser) {
    size_t parsed = 0;
    FOR_EACH (column, parser->columns)
        parsed += column->convert != NULL;
    bool has_fills = false;
    FOR_EACH (fill, request->table->fills)
        has_fills |= *fill != NULL;
    return !table->prunes_columns || has_fills || table->is_detected || parsed == parser->width;
}

static Status scan_open(Task *task, const FileScan *request, void **out) {
    Ctx *ctx = task->ctx;
    const FileTable *files = request->table;
    const CsvTable *table = files->prepared;
    Scan *scan = *out = NEW(ctx->arena, Scan, table, {ctx, &table->text});
    TRY(csv_parser_new(ctx, type_struct(ctx->arena, files->data_fields), table->options,
                       &scan->parser));
    CsvParser *parser = scan->parser;
    if (request->output.count == 1 &&
        (ptrdiff_t)request->output.items[0] == parser->policy.corrupt_field)
        return raise_as(ctx, EXCEPTION_ANALYSIS,
                        E_UNSUPPORTED_FEATURE__QUERY_ONLY_CORRUPT_RECORD_COLUMN,
                        "A query cannot read only `%s` from CSV files, since the other columns "
                        "that it reads decide what is malformed. Cache the rows first.",
                        parser->policy.corrupt_name);
    FOR_EACH (field, request->output)
        TRY(csv_parser_add_column(parser, *field,
                                  table->notations ? table->notations[*field] : NOTATION_SPARK,
                                  file_table_fill(files, *field)));
    parser->checks_width = checks_width(request, table, parser);
    parser->is_lenient = table->is_detected;
    return OK;
}

static Status scan_begin(void *state, const FilePiece *piece) {
    Scan *scan = state;
    TRY(text_reader_begin(&scan->text, *piece));
    csv_reader_begin(&scan->records, scan->table, &scan->text);
    scan->parser->failed_kinds.count = 0;
    scan->expects_header = scan->table->dialect.has_header && piece->start == 0;
    return OK;
}

static bool is_named(const Ctx *ctx, const Field *field, Str name) {
    return ctx->settings->case_sensitive ? str_equal(str_of(field->name), name)
                                         : str_equal_ignoring_case(str_of(field->name), name);
}

// Values go to columns by position, whatever the header says.
static Status check_header(const Scan *scan, const CsvRecords *header) {
    Ctx *ctx = scan->text.ctx;
    const CsvParser *parser = scan->parser;
    const char *path = scan->text.piece.file->info.path;
    bool is_enforced = !scan->table->trusts_schema;
    if (is_enforced && parser->checks_width && header->items->width != parser->width)
        return raise_error(ctx, E_FAILED_READ_FILE__NO_HINT,
                           "The header of %s has %u names, but the schema has %zu.", path,
                           header->items->width, parser->width);
    FOR_EACH (column, parser->columns) {
        Str name = csv_value(header, header->items, column->field);
        if (!column->convert || is_named(ctx, column->schema, name))
            continue;
        if (is_enforced)
            return raise_error(ctx, E_FAILED_READ_FILE__NO_HINT,
                               "The header of %s has `%.*s` where the schema has `%s`.", path,
                               (int)name.length, name.data ? name.data : "", column->schema->name);
        for (size_t field = 0; field < header->items->width; field++)
            if (is_named(ctx, column->schema, csv_value(header, header->items, field)))
                return warn(ctx,
                            "%s has `%s` as column %zu, but it is read from column %zu, as CSV "
                            "is read by position. Read this file with a schema in its own order; "
                            "the option enforceSchema=false makes this an error.",
                            path, column->schema->name, field + 1, column->field + 1);
    }
    return OK;
}

static Status take_header(Scan *scan, const CsvRecords *header) {
    Ctx *ctx = scan->text.ctx;
    if (scan->parser->variant_field < 0)
        return scan->table->header.count > 0 ? OK : check_header(scan, header);
    FieldList fields = csv_name_fields(ctx, header);
    scan->parser->header.count = 0;
    FOR_EACH (field, fields)
        list_push(ctx->arena, &scan->parser->header, field->name);
    return OK;
}

static Status scan_next(void *state, Task *task, Batch *out) {
    Scan *scan = state;
    CsvRecords records;
    if (scan->expects_header) {
        scan->expects_header = false;
        TRY(csv_reader_next(&scan->records, task->scratch, 1, &records));
        if (records.count > 0)
            TRY(take_header(scan, &records));
    }
    TRY(csv_reader_next(&scan->records, task->scratch,
                        MIN(job_batch_rows(task->job), CSV_BATCH_ROWS), &records));
    if (csv_parser_convert(scan->parser, task->scratch, &records, out) != OK)
        return text_reader_blame(&scan->text, scan->parser->fault);
    if (out->count == 0 && records.count > 0)
        task->flow = FLOW_AGAIN;
    const Field *misread = scan->parser->has_decimal_commas;
    scan->parser->has_decimal_commas = NULL;
    return misread ? warn(task->ctx,
                          "%s seems to have decimal commas in the column `%s`, which are misread. "
                          "Set the option autoDetect=true.",
                          scan->text.piece.file->info.path, misread->name)
                   : OK;
}

static void scan_close(void *state) {
    Scan *scan = state;
    CsvReader_cleanup(&scan->records);
    TextReader_cleanup(&scan->text);
}

// ---- Writing

// As in Spark, a row that prints as nothing has no line.
static Status print_rows(const void *printer, Ctx *ctx UNUSED, const Batch *rows, Str line_end,
                         Text *out) {
    for (size_t row = 0; row < rows->count; row++) {
        size_t start = out->length;
        csv_printer_add(printer, rows->columns, row, out);
        if (out->length > start)
            text_append(out, line_end);
    }
    return OK;
}

static Status read_extension(Ctx *ctx, SettingList options, const char **out) {
    Str letters = options_get_text(options, "extension", "csv");
    bool is_valid = letters.length == 3;
    for (size_t i = 0; i < letters.length; i++)
        is_valid &= ascii_is_letter(letters.data[i]);
    *out = arena_printf(ctx->arena, ".%s", letters.data);
    return is_valid ? OK
                    : raise_error(ctx, E_INVALID_PARAMETER_VALUE__EXTENSION,
                                  "The option `extension` must be three letters, not '%s'.",
                                  letters.data);
}

static Status prepare_layout(Ctx *ctx, SettingList options, FileLayout *layout) {
    if (layout->schema->fields.count == 0)
        return raise_error(ctx, E_EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE,
                           "A CSV file needs at least one column.");
    CsvPrinter *printer;
    const char *extension;
    Text header = {ctx->arena};
    TRY(check_types(ctx, layout->schema->fields, false));
    TRY(check_line_end(ctx, options));
    TRY(read_extension(ctx, options, &extension));
    TRY(csv_printer_new(ctx, layout->schema, options, &printer));
    csv_printer_add_header(printer, &header);
    return text_prepare_layout(
        ctx, options, (TextPrinting){extension, print_rows, printer, text_str(&header)}, layout);
}

static const FileEncoder encoder = TEXT_ENCODER(prepare_layout);

const FileFormat csv_format = {
    .name = "csv",
    .is_positional = true,
    .encoder = &encoder,
    .prepare = prepare,
    .infer_schema = csv_infer_schema,
    .check_fields = check_fields,
    .is_splittable = text_is_splittable,
    .cut = text_cut,
    .open = scan_open,
    .begin = scan_begin,
    .next = scan_next,
    .close = scan_close,
};
