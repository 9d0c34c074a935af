// CSV records to and from vectors, for the functions and the source alike.
#pragma once

#include "formats/csv/scanner.h"
#include "formats/guess.h"
#include "formats/notation.h"
#include "formats/records.h"

// ---- Inference

typedef struct {
    Guess type;
    const char *padded; // a value that begins with a needless zero, or NULL
} CsvGuess;

typedef struct {
    const CsvDialect *dialect;
    Spelling spelling;
    const DatetimePattern *date; // NULL if no dates are inferred
    bool prefers_ntz;
    bool dates_widen; // a timestamp's parser takes the dates too
} CsvGuesser;

Status csv_guesser_open(Ctx *ctx, const CsvDialect *dialect, SettingList options, CsvGuesser *out);
bool csv_guess_date(CsvGuesser *guesser, Str text, int64_t *days);
// Widens one guess for each of the first `width` fields.
void csv_guess_records(CsvGuesser *guesser, const CsvRecords *records, CsvGuess *guesses,
                       size_t width);
void csv_guess_merge(const CsvGuesser *guesser, CsvGuess *guess, const CsvGuess *other);

// ---- Parsing, a column at a time

typedef struct CsvColumn CsvColumn;
typedef struct CsvParser CsvParser;

#define CSV_WRONG_WIDTH UINT32_MAX // among the faults

// Sets each record's row, and `faults[row]` to one more than the column's field if that fails.
typedef void CsvConverter(CsvParser *parser, const CsvColumn *column, const CsvRecords *records,
                          Vector *out, uint32_t *faults);

struct CsvColumn {
    const Field *schema;
    size_t field;          // its place in a record
    CsvConverter *convert; // NULL for the column of malformed records
    ScalarParser *parse;
    Spelling *spelling;
    Notation notation;
    const Vector *fill; // a literal for a value that is missing or unreadable; may be NULL
};

struct CsvParser {
    Ctx *ctx;
    Arena *arena; // the current batch's
    CsvDialect dialect;
    Spelling spelling;
    RecordPolicy policy;
    const Type *schema;
    size_t width;      // of a record that fits the schema
    bool checks_width; // true at first
    bool is_lenient;   // a record may be short, or go on with empty values
    LIST(CsvColumn) columns;
    const Field *has_decimal_commas; // a column of numbers that seems to, or NULL
    // For VARIANT columns.
    CsvGuesser guesser;
    IndexList failed_kinds;  // how many, for each field
    ptrdiff_t variant_field; // the one that singleVariantColumn names, or -1
    NameList header;         // its keys, if the records have names

    const char *fault; // after a failure: where in the records it was
};

CsvConverter csv_convert_variants, csv_convert_to_objects;

// It has no columns yet.
Status csv_parser_new(Ctx *ctx, const Type *schema, SettingList options, CsvParser **out);
// Adds a field of the schema.
Status csv_parser_add_column(CsvParser *parser, size_t field, Notation notation,
                             const Vector *fill);
// Gives a row for each record that the mode keeps. Strings are borrowed from the records.
Status csv_parser_convert(CsvParser *parser, Arena *arena, const CsvRecords *records, Batch *out);

// ---- Printing

typedef struct CsvPrinter CsvPrinter;

// `schema` is a STRUCT. Any number of threads may use the printer at once.
Status csv_printer_new(Ctx *ctx, const Type *schema, SettingList options, CsvPrinter **out);
// Adds a row of flat columns, without a line end.
void csv_printer_add(const CsvPrinter *printer, const Vector *const *columns, size_t row,
                     Text *out);
// The names, or nothing without the option `header`.
void csv_printer_add_header(const CsvPrinter *printer, Text *out);
