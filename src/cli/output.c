#include "cli/output.h"

#include "cli/json_rows.h"
#include "functions/cast.h"
#include "vector/arrow/ipc.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <wchar.h>

// A table holds this many rows back to measure its columns. Wider values later on stick out.
enum { MEASURED_ROWS = 10000 };

typedef struct {
    Ctx *ctx;
    Arena *scratch; // emptied whenever rows have been written
    Format format;
    FieldList fields;
    Text text;
    LIST(Str) cells; // the table's rows that are held back, one after another
    size_t *widths;
    bool has_heading;
} Printer;

void use_utf8(void) {
    if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
        setlocale(LC_CTYPE, "C.UTF-8");
}

bool format_parse(const char *name, Format *out) {
    static const char *const names[] = {"table", "csv", "json", "tsv", "arrow"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (name_equal_ignoring_case(name, names[i])) {
            *out = (Format)i;
            return true;
        }
    }
    return false;
}

Status write_output(Ctx *ctx, Str bytes) {
    if (fwrite(bytes.data, 1, bytes.length, stdout) < bytes.length || fflush(stdout) != 0)
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "Cannot write the result: %s.",
                        strerror(errno));
    return OK;
}

static Status printer_flush(Printer *printer) {
    TRY(write_output(printer->ctx, text_str(&printer->text)));
    arena_reset(printer->scratch);
    printer->text = (Text){printer->scratch};
    memset(&printer->cells, 0, sizeof printer->cells);
    return OK;
}

// ---- Tables

static size_t terminal_width(Str text) {
    size_t width = 0;
    for (size_t at = 0; at < text.length;) {
        wchar_t character = 0;
        size_t left = text.length - at;
        size_t size = mbrtowc(&character, text.data + at, left, &(mbstate_t){0});
        bool is_valid = size > 0 && size <= left;
        int columns = is_valid ? wcwidth(character) : 1;
        width += columns < 0 ? 1 : (size_t)columns;
        at += is_valid ? size : 1;
    }
    return width;
}

// Control characters would break the lines, or drive the terminal.
static Str printable(Arena *arena, Str value) {
    Text text = {arena};
    for (size_t i = 0; i < value.length; i++) {
        unsigned char c = (unsigned char)value.data[i];
        if (c == '\n' || c == '\r' || c == '\t')
            text_add(&text, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
        else if (c < ' ' || c == 127)
            text_printf(&text, "\\x%02X", c);
        else
            text_push(&text, (char)c);
    }
    return text_str(&text);
}

static void table_add_rule(Printer *printer) {
    for (size_t i = 0; i < printer->fields.count; i++) {
        text_push(&printer->text, '+');
        text_repeat(&printer->text, '-', printer->widths[i] + 2);
    }
    text_add(&printer->text, "+\n");
}

static void table_add_row(Printer *printer, const Str *cells) {
    for (size_t i = 0; i < printer->fields.count; i++) {
        size_t width = terminal_width(cells[i]);
        size_t padding = printer->widths[i] - MIN(width, printer->widths[i]);
        size_t before = type_is_numeric(printer->fields.items[i].type) ? padding : 0;
        text_push(&printer->text, '|');
        text_repeat(&printer->text, ' ', before + 1);
        text_append(&printer->text, cells[i]);
        text_repeat(&printer->text, ' ', padding - before + 1);
    }
    text_add(&printer->text, "|\n");
}

// The first of the rows that are held back is the heading.
static Status table_write(Printer *printer) {
    size_t width = printer->fields.count, at = 0;
    if (!printer->has_heading) {
        for (size_t i = 0; i < printer->cells.count; i++) {
            size_t needed = terminal_width(printer->cells.items[i]);
            printer->widths[i % width] = MAX(printer->widths[i % width], needed);
        }
        table_add_rule(printer);
        table_add_row(printer, printer->cells.items);
        table_add_rule(printer);
        printer->has_heading = true;
        at = width;
    }
    for (; at < printer->cells.count; at += width)
        table_add_row(printer, printer->cells.items + at);
    return printer_flush(printer);
}

// ---- Cells of any format but JSON

static void csv_add_field(Text *text, Str value) {
    bool needs_quotes = value.length == 0;
    for (size_t i = 0; i < value.length; i++)
        needs_quotes |= strchr(",\"\r\n", value.data[i]) != NULL;
    text_repeat(text, '"', needs_quotes);
    for (size_t i = 0; i < value.length; i++)
        text_repeat(text, value.data[i], value.data[i] == '"' ? 2 : 1);
    text_repeat(text, '"', needs_quotes);
}

static void add_cell(Printer *printer, size_t column, Str value, bool is_valid) {
    if (printer->format == FORMAT_TABLE) {
        list_push(printer->scratch, &printer->cells, printable(printer->scratch, value));
        return;
    }
    if (printer->format == FORMAT_TSV)
        text_append(&printer->text, value);
    else if (is_valid)
        csv_add_field(&printer->text, value);
    char separator = printer->format == FORMAT_CSV ? ',' : '\t';
    text_push(&printer->text, column + 1 == printer->fields.count ? '\n' : separator);
}

static Status add_cells(Printer *printer, const Batch *batch) {
    const Vector **texts = RAW_ARRAY(printer->scratch, const Vector *, batch->width);
    for (size_t i = 0; i < batch->width; i++)
        TRY(print_vector(printer->ctx, printer->scratch, batch->columns[i], PRINT_SHOW, &texts[i]));
    for (size_t row = 0; row < batch->count; row++)
        for (size_t i = 0; i < batch->width; i++)
            add_cell(printer, i, vector_string(texts[i], row),
                     vector_is_valid(batch->columns[i], row));
    return OK;
}

// ---- A whole result

static bool wants_heading(const Printer *printer) {
    if (printer->format == FORMAT_TSV)
        return setting_flag(printer->ctx, "spark.sql.cli.print.header");
    return printer->format != FORMAT_JSON;
}

static Status print_rows(Printer *printer, Query *query, size_t *row_count) {
    bool is_table = printer->format == FORMAT_TABLE;
    for (size_t i = 0; i < printer->fields.count && wants_heading(printer); i++)
        add_cell(printer, i, str_of(printer->fields.items[i].name), true);
    Batch batch;
    do {
        TRY(query_next(query, &batch));
        *row_count += batch.count;
        if (batch.count > 0 && printer->format == FORMAT_JSON)
            TRY(json_add_rows(printer->ctx, &printer->text, printer->fields, &batch));
        else if (batch.count > 0)
            TRY(add_cells(printer, &batch));
        if (!is_table)
            TRY(printer_flush(printer));
        else if (*row_count >= MEASURED_ROWS || batch.count == 0)
            TRY(table_write(printer));
    } while (batch.count > 0);
    if (is_table && *row_count > 0)
        table_add_rule(printer);
    return printer_flush(printer);
}

static Status print_stream(Printer *printer, Query *query, size_t *row_count) {
    Ctx *ctx = printer->ctx;
    ArrowWriter *writer;
    TRY(arrow_writer_new(ctx, query_schema(query), (ArrowOptions){ctx->settings->time_zone},
                         &writer));
    text_append(&printer->text, arrow_writer_schema(writer));
    for (Batch batch;; *row_count += batch.count) {
        TRY(query_next(query, &batch));
        if (batch.count == 0)
            break;
        TRY(arrow_writer_append(writer, &batch));
        arrow_writer_add_record_batch(writer, &printer->text);
        TRY(printer_flush(printer));
    }
    arrow_append_message(&printer->text, STR("")); // the end of the stream
    return printer_flush(printer);
}

Status print_result(Query *query, Format format, size_t *row_count) {
    Ctx *ctx = query_context(query);
    FieldList fields = query_schema(query)->fields;
    // A plan is many lines in one value, and rows without columns have nothing to frame.
    bool is_plan =
        query_was_command(query) && fields.count == 1 && strcmp(fields.items[0].name, "plan") == 0;
    if ((fields.count == 0 && format != FORMAT_ARROW) || (is_plan && format == FORMAT_TABLE))
        format = FORMAT_TSV;
    Arena *scratch = arena_create(ctx->pool);
    Printer printer = {.ctx = ctx,
                       .scratch = scratch,
                       .format = format,
                       .fields = fields,
                       .text = {scratch},
                       .widths = NEW_ARRAY(ctx->arena, size_t, fields.count)};
    *row_count = 0;
    Status status = format == FORMAT_ARROW ? print_stream(&printer, query, row_count)
                                           : print_rows(&printer, query, row_count);
    arena_release(scratch);
    return status;
}
