// Joins the scanner to a text file.
#include "encoding/byte_search.h"
#include "sources/csv/table.h"

static LineEnds line_ends_of(const CsvTable *table, Str head) {
    if (table->text.line_end.length > 0)
        return (LineEnds){table->text.line_end};
    if (!table->spans_lines || table->is_detected)
        return (LineEnds){STR("\r\n"), true, true};
    // With multiLine, Spark goes by the first line end that it meets.
    Str rest = str_slice(head, stops_find((Stops){'\n', '\r', '\r'}, head, 0), head.length);
    return (LineEnds){str_starts_with(rest, STR("\r\n")) ? STR("\r\n")
                      : str_starts_with(rest, STR("\r")) ? STR("\r")
                                                         : STR("\n"),
                      true};
}

void csv_reader_begin(CsvReader *reader, const CsvTable *table, TextReader *text) {
    *reader = (CsvReader){table,
                          text,
                          {text->ctx, &table->dialect, .spans_lines = table->spans_lines,
                           .ends = reader->scanner.ends},
                          .is_at_start = true};
}

static Status read_first_block(CsvReader *reader) {
    const CsvTable *table = reader->table;
    TextReader *text = reader->text;
    Str *rest = &reader->scanner.rest;
    bool starts_file = text->piece.start == 0;
    TRY(text_reader_next(text, rest));
    for (int64_t i = 0; starts_file && i < table->skipped_lines && rest->length > 0; i++) {
        text_take_line(&table->text, rest);
        if (rest->length == 0)
            TRY(text_reader_next(text, rest));
    }
    reader->scanner.line_ends = line_ends_of(table, *rest);
    reader->is_at_start = false;
    if (starts_file && charset_of_head(*rest)) // that explains whatever its quotes look like
        reader->signs_told = SAW_DOUBLED_QUOTE | SAW_STRAY_QUOTE | SAW_OPEN_QUOTE;
    return starts_file ? csv_doubt_head(text->ctx, table, text->piece.file->info.path, *rest) : OK;
}

// A spreadsheet saves an empty row as separators.
static void drop_empty_records(CsvRecords *records) {
    size_t kept = 0;
    for (size_t row = 0; row < records->count; row++) {
        const CsvRecord *record = &records->items[row];
        size_t field = 0;
        while (field < record->width && csv_value(records, record, field).length == 0)
            field++;
        if (field < record->width)
            records->items[kept++] = *record;
    }
    records->count = kept;
}

static Status scan_records(CsvReader *reader, Arena *arena, size_t most, CsvRecords *out) {
    CsvScanner *scanner = &reader->scanner;
    TextReader *text = reader->text;
    scanner->is_last = text->is_last;
    if (csv_scanner_next(scanner, arena, most, out) != OK)
        return text_reader_blame(text, scanner->rest.data);
    QuoteSigns news = scanner->signs & ~reader->signs_told;
    reader->signs_told |= news;
    return news ? csv_doubt_quotes(text->ctx, reader->table, text->piece.file->info.path, news)
                : OK;
}

Status csv_reader_next(CsvReader *reader, Arena *arena, size_t most, CsvRecords *out) {
    if (reader->is_at_start)
        TRY(read_first_block(reader));
    for (ArenaMark mark = arena_mark(arena);; arena_rewind(arena, mark)) {
        TRY(scan_records(reader, arena, most, out));
        bool is_spent = out->count == 0;
        if (reader->table->is_detected)
            drop_empty_records(out);
        if (out->count > 0 || (is_spent && reader->text->is_last))
            return OK;
        if (is_spent) {
            text_reader_keep(reader->text, reader->scanner.rest.length);
            TRY(text_reader_next(reader->text, &reader->scanner.rest));
        }
    }
}
