// Finds the records and values in a block of CSV.
//
// Sixty-four bytes at a time, it notes where each value ends. That serves every line whose quotes
// only open and close whole values. Any other line goes to the tokenizer.
#pragma once

#include "formats/csv/tokenizer.h"
#include "types/number_text.h"

typedef struct {
    Str line;
    const Str *values; // from the tokenizer; otherwise NULL, and `first` is its place in `ends`
    uint32_t first, width;
} CsvRecord;

typedef struct {
    const CsvDialect *dialect;
    CsvRecord *items;
    size_t count;
    const char *text;
    const uint32_t *ends; // in `text`: the byte before each record, and the one after each value
} CsvRecords;

// As in CsvValues. The field need not exist.
INLINE Str csv_value(const CsvRecords *records, const CsvRecord *record, size_t field) {
    if (unlikely(field >= record->width))
        return (Str){0};
    if (unlikely(record->values))
        return record->values[field];
    const CsvDialect *dialect = records->dialect;
    const uint32_t *ends = records->ends + record->first + field;
    const char *start = records->text + (uint32_t)(ends[-1] + 1), *end = records->text + ends[0];
    if ((uint8_t)*start == dialect->quote)
        return end - start > 2 ? (Str){start + 1, (size_t)(end - start - 2)} : dialect->empty_value;
    while (unlikely(dialect->trims_leading) && start < end && (uint8_t)*start <= ' ')
        start++;
    while (unlikely(dialect->trims_trailing) && start < end && (uint8_t)end[-1] <= ' ')
        end--;
    return (Str){start < end ? start : NULL, (size_t)(end - start)};
}

INLINE bool csv_is_null(const CsvDialect *dialect, Str value) {
    return !value.data || str_equal(value, dialect->null_value);
}

// Set the first four. Then for each block set the next two, and call until it gives no records.
typedef struct {
    Ctx *ctx;
    const CsvDialect *dialect;
    LineEnds line_ends;
    bool spans_lines; // a line end inside quotes is text
    Str rest;         // followed by MEMORY_PADDING; after a failure, it begins with the record
    bool is_last;     // otherwise a record that goes on is left in `rest`
    QuoteSigns signs; // all that it has seen
    Buffer ends;
} CsvScanner;

// Passes over empty lines and comments. The records last until the next call.
Status csv_scanner_next(CsvScanner *scanner, Arena *arena, size_t most, CsvRecords *out);
void csv_scanner_free(CsvScanner *scanner);

// One record that is a whole string, as from_csv takes it. Its line ends are text.
Status csv_record_of_string(Ctx *ctx, Arena *arena, const CsvDialect *dialect, Str text,
                            CsvRecord *out);
