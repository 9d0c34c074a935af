// Splits one record into its values, a character at a time. It keeps every habit of the univocity
// parser that Spark uses, since those decide what comes of text that is not proper CSV.
#pragma once

#include "formats/csv/dialect.h"

// A value that is missing has no data. Each is followed by MEMORY_PADDING.
typedef LIST(Str) CsvValues;

// What ends a record. Zeroed, only the end of the text does.
typedef struct {
    Str marker;
    bool feed_too;   // a lone \n does too, and inside quotes each line end becomes \n
    bool return_too; // a lone \r does too
} LineEnds;

// Signs that the text was written in another dialect.
typedef enum { SAW_DOUBLED_QUOTE = 1, SAW_STRAY_QUOTE = 2, SAW_OPEN_QUOTE = 4 } QuoteSigns;

typedef struct {
    CsvValues values;
    size_t size;     // of the record
    size_t consumed; // with its line end, if it has one
    QuoteSigns signs;
} CsvTokens;

// Raises MALFORMED_CSV_RECORD past a limit of the dialect's, and for STRAY_RAISE_ERROR.
Status csv_tokenize(Ctx *ctx, Arena *arena, const CsvDialect *dialect, LineEnds line_ends, Str text,
                    CsvTokens *out);
bool csv_is_comment(const CsvDialect *dialect, Str line);
