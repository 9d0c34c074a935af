// Spark's inference. A value is tried as each kind in turn, from the kind that its column has so
// far.
#include "formats/csv/csv_format.h"
#include "formats/digits.h"
#include "types/datetime/text.h"
#include "types/decimal.h"

static bool is_read_by_casts(Str date_pattern) {
    static const char *const patterns[] = {"yyyy-MM-dd", "yyyy-M-d", "yyyy-M-dd", "yyyy-MM-d",
                                           "yyyy-MM",    "yyyy-M",   "yyyy"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (str_equal(date_pattern, str_of(patterns[i])))
            return true;
    return false;
}

Status csv_guesser_open(Ctx *ctx, const CsvDialect *dialect, SettingList options, CsvGuesser *out) {
    *out = (CsvGuesser){dialect};
    out->prefers_ntz = timestamp_type_of_session(ctx)->kind == TYPE_TIMESTAMP_NTZ;
    TRY(spelling_open(ctx, options, FOR_PARSING, &out->spelling));
    TRY(spelling_prepare(&out->spelling, TYPE_TIMESTAMP));
    if (out->prefers_ntz)
        TRY(spelling_prepare(&out->spelling, TYPE_TIMESTAMP_NTZ));
    out->spelling.falls_back = false;
    bool prefers_dates = true;
    TRY(options_get_flag(ctx, options, "preferDate", &prefers_dates));
    Str pattern = options_get_text(options, "dateFormat", "yyyy-MM-dd");
    out->dates_widen =
        is_read_by_casts(pattern) && !out->spelling.timestamp && !out->spelling.timestamp_ntz;
    return prefers_dates ? datetime_pattern_compile(ctx, ctx->arena, pattern, FOR_PARSING,
                                                    &time_zone_utc, &out->date)
                         : OK;
}

// Java's BigDecimal would have a scale of zero: the exponent just uses up the fraction.
static bool has_no_scale(Str text) {
    size_t end = 0;
    while (end < text.length && (text.data[end] | 32) != 'e')
        end++;
    const char *point = memchr(text.data, '.', end);
    int64_t exponent = 0;
    return (end == text.length || integer_parse(str_from(text, end + 1), &exponent)) &&
           exponent == (point ? text.data + end - point - 1 : 0);
}

static bool is_double(const CsvDialect *dialect, Str text) {
    FixedPoint number;
    double value;
    return digits_read_fixed(text, &number) || double_parse(text, &value) ||
           str_equal(text, dialect->not_a_number) || str_equal(text, dialect->infinity) ||
           str_equal(text, dialect->minus_infinity);
}

bool csv_guess_date(CsvGuesser *guesser, Str text, int64_t *days) {
    ParsedDatetime parsed;
    if (!guesser->date ||
        !datetime_pattern_parse(guesser->date, &guesser->spelling.zones, text, &parsed))
        return false;
    *days = parsed.local.days;
    return true;
}

static Guess guess_value(CsvGuesser *guesser, TypeKind from, Str text) {
    Guess guess = {0};
    int64_t number;
    Decimal decimal;
    bool is_numeric = from == TYPE_VOID || (from >= TYPE_INT && from <= TYPE_DECIMAL);
    if (is_numeric && from <= TYPE_BIGINT && integer_parse(text, &number))
        guess_add(&guess, number == (int32_t)number ? TYPE_INT : TYPE_BIGINT);
    else if (is_numeric && from != TYPE_DOUBLE && has_no_scale(text) &&
             decimal_parse_exact(text, &decimal) == DECIMAL_PARSED)
        guess_add_decimal(&guess, text);
    else if (is_numeric && is_double(guesser->dialect, text))
        guess.kind = TYPE_DOUBLE;
    else if ((is_numeric || from == TYPE_DATE) && csv_guess_date(guesser, text, &number))
        guess.kind = TYPE_DATE;
    else if (guesser->prefers_ntz && from != TYPE_BOOLEAN && from != TYPE_TIMESTAMP &&
             spelling_parse_timestamp_ntz(&guesser->spelling, text, &number))
        guess.kind = TYPE_TIMESTAMP_NTZ;
    else if (from != TYPE_BOOLEAN && spelling_parse_timestamp(&guesser->spelling, text, &number))
        guess.kind = TYPE_TIMESTAMP;
    else if (boolean_parse_strictly(text, &(bool){0}))
        guess.kind = TYPE_BOOLEAN;
    else
        guess.kind = TYPE_STRING;
    return guess;
}

static void widen(const CsvGuesser *guesser, Guess *guess, const Guess *other) {
    bool has_date = guess->kind == TYPE_DATE || other->kind == TYPE_DATE;
    guess_merge(guesser->spelling.ctx->arena, guess, other);
    if (has_date && guess->kind != TYPE_DATE && !guesser->dates_widen)
        guess->kind = TYPE_STRING;
}

// Whether the value is plainly one more of the same.
INLINE bool changes_nothing(TypeKind kind, bool has_plain_dates, Str text) {
    int64_t integer;
    FixedPoint number;
    int32_t days;
    switch (kind) {
    case TYPE_INT: return digits_read_integer(text, &integer) && integer == (int32_t)integer;
    case TYPE_BIGINT: return digits_read_integer(text, &integer);
    case TYPE_DOUBLE: return digits_read_fixed(text, &number);
    case TYPE_DATE: return has_plain_dates && digits_read_date(text, &days);
    default: return false;
    }
}

static void guess_column(CsvGuesser *guesser, const CsvRecords *records, size_t field,
                         CsvGuess *guess) {
    bool has_plain_dates = !options_get(guesser->spelling.options, "dateFormat");
    for (size_t row = 0; row < records->count && guess->type.kind != TYPE_STRING; row++) {
        Str text = csv_value(records, &records->items[row], field);
        if (text.length == 0 || csv_is_null(records->dialect, text))
            continue;
        if (unlikely((text.data[0] == '0') & (text.length > 1) & ascii_is_digit(text.data[1])) &&
            !guess->padded)
            guess->padded = str_copy(guesser->spelling.ctx->arena, text);
        if (!changes_nothing(guess->type.kind, has_plain_dates, text)) {
            Guess own = guess_value(guesser, guess->type.kind, text);
            widen(guesser, &guess->type, &own);
        }
    }
}

void csv_guess_records(CsvGuesser *guesser, const CsvRecords *records, CsvGuess *guesses,
                       size_t width) {
    for (size_t field = 0; field < width; field++)
        guess_column(guesser, records, field, &guesses[field]);
}

void csv_guess_merge(const CsvGuesser *guesser, CsvGuess *guess, const CsvGuess *other) {
    widen(guesser, &guess->type, &other->type);
    if (!guess->padded)
        guess->padded = name_copy(guesser->spelling.ctx->arena, other->padded);
}
