// The options that say how CSV is spelled.
#pragma once

#include "formats/options.h"

// The option unescapedQuoteHandling: what follows a quote that does not end its value.
typedef enum {
    STRAY_STOP_AT_DELIMITER,
    STRAY_STOP_AT_CLOSING_QUOTE,
    STRAY_BACK_TO_DELIMITER,
    STRAY_SKIP_VALUE,
    STRAY_RAISE_ERROR,
} StrayQuotes;

typedef struct {
    Str separator;
    uint32_t quote, escape, escape_escape, comment; // code points; zero for none
    Str null_value, empty_value;
    Str not_a_number, infinity, minus_infinity;
    bool has_header, trims_leading, trims_trailing;
    StrayQuotes stray_quotes;
    int64_t most_columns, most_characters; // the second is negative for any number
    bool quotes_all, escapes_quotes;
} CsvDialect;

// Some defaults differ for writing. The texts are in ctx->arena.
Status csv_dialect_read(Ctx *ctx, SettingList options, bool is_for_writing, CsvDialect *out);
