// Numbers and dates as people and spreadsheets write them, and working out which way a column does.
#pragma once

#include "formats/scalars.h"

typedef enum {
    NOTATION_SPARK, // the options say it all
    NOTATION_BOOLEAN,
    NOTATION_POINT,       // 1,234.5
    NOTATION_COMMA,       // 1.234,5
    NOTATION_PATTERN,     // the options dateFormat and timestampFormat
    NOTATION_DAY_FIRST,   // 31/01/2024; these two take 2024-01-31 and 31 Jan 2024 as well
    NOTATION_MONTH_FIRST, // 01/31/2024
    NOTATION_SHORT_YEAR,  // 01/02/24, which is recognised but never read
    NOTATION_COUNT,
} Notation;

// What a column's values have shown. Zeroed, there have been none.
typedef struct {
    uint32_t misfits;     // a bit for each notation that some value is not in
    uint32_t fractional;  // and for each in which some value has a fraction, or a time of day
    uint32_t exceeds_int; // likewise, for whole numbers
    uint32_t exceeds_bigint;
    int most_digits;
    bool has_values;
    char ambiguous[48]; // a value that two notations read differently, or empty
    // Once no notation fits, a few more values are counted, to tell text from spoilt numbers.
    int64_t data_count, text_count;
    char spoiler[48]; // the first that is text
} NotationEvidence;

#define NOTATIONS_ALL (BIT(NOTATION_COUNT) - 1 - BIT(NOTATION_SPARK))

enum { NOTATION_TEXTS_COUNTED = 20 };

// Whether more values could show anything.
static inline bool notation_is_open(const NotationEvidence *evidence) {
    return evidence->misfits != NOTATIONS_ALL || evidence->text_count < NOTATION_TEXTS_COUNTED;
}

// The spelling has its patterns prepared. The text is not empty, and is followed by MEMORY_PADDING.
// Words such as N/A show nothing.
void notation_observe(NotationEvidence *evidence, Spelling *spelling, Str text);
void notation_merge(NotationEvidence *evidence, const NotationEvidence *other);

static inline bool notation_fits(const NotationEvidence *evidence, Notation notation) {
    return evidence->has_values && !(evidence->misfits & BIT(notation));
}

// The narrowest type that holds the column when it is read so.
const Type *notation_type(Ctx *ctx, const NotationEvidence *evidence, Notation notation);

// A ScalarParser that first puts the text into Spark's spelling for `parse`. N/A stays NULL.
bool notation_parse(Notation notation, ScalarParser *parse, Spelling *spelling, Str text,
                    Vector *column, size_t row);
// Whether the text is a number or a date in any notation.
bool notation_is_data(Str text);
