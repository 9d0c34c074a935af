// Reading and printing the text of intervals.
#include "types/datetime/interval.h"

#include "types/datetime/calendar.h"
#include "types/number_text.h"
#include "types/scanner.h"

#include <inttypes.h>

const char *interval_unit_name(IntervalUnit unit) {
    static const char *const names[] = {"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"};
    return names[unit];
}

int64_t interval_unit_size(IntervalUnit unit) {
    static const int64_t sizes[] = {
        12, 1, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
    return sizes[unit];
}

// What comes before a unit's number when it is not the first: 1-2, or 1 02:03:04.
static char unit_separator(IntervalUnit unit) {
    return unit == UNIT_MONTH ? '-' : unit == UNIT_HOUR ? ' ' : ':';
}

#define raise_malformed(ctx, kind, text, format, ...)                                              \
    raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_INVALID_INTERVAL_FORMAT__##kind,                   \
             "Cannot read '%.*s' as an interval: " format ".", STR_ARGUMENTS(text), ##__VA_ARGS__)

// ---- 1 year -2 days 3.5 seconds

static const struct {
    const char *name;
    IntervalUnit unit; // the one that it counts as in a type
    int64_t months, days, micros;
} named_units[] = {
    {"year", UNIT_YEAR, .months = 12},
    {"month", UNIT_MONTH, .months = 1},
    {"week", UNIT_DAY, .days = 7},
    {"day", UNIT_DAY, .days = 1},
    {"hour", UNIT_HOUR, .micros = MICROS_PER_HOUR},
    {"minute", UNIT_MINUTE, .micros = MICROS_PER_MINUTE},
    {"second", UNIT_SECOND, .micros = MICROS_PER_SECOND},
    {"millisecond", UNIT_SECOND, .micros = MICROS_PER_MILLI},
    {"microsecond", UNIT_SECOND, .micros = 1},
};

static Str scan_token(Scanner *in) {
    const char *start = in->next;
    while (!scan_is_done(in) && !ascii_is_space(*in->next))
        in->next++;
    Str token = {start, (size_t)(in->next - start)};
    scan_spaces(in);
    return token;
}

typedef struct {
    int64_t whole, micros; // both have the sign
    bool has_fraction;
} Amount;

static Status scan_amount(Ctx *ctx, Str text, Scanner *in, Amount *out) {
    char first = *in->next;
    if (!ascii_is_digit(first) && first != '+' && first != '-' && first != '.')
        return raise_malformed(ctx, UNRECOGNIZED_NUMBER, text, "a number must come before a unit");
    int sign = scan_minus(in) ? -1 : 1;
    scan_spaces(in);
    Str token = scan_token(in);
    if (token.length == 0)
        return raise_malformed(ctx, MISSING_NUMBER, text, "a number must follow the sign");
    Scanner number = scanner_of(token);
    *out = (Amount){0};
    for (; ascii_is_digit(scan_peek(&number)); number.next++)
        if (__builtin_mul_overflow(out->whole, 10, &out->whole) ||
            __builtin_add_overflow(out->whole, *number.next - '0', &out->whole))
            return raise_malformed(ctx, ARITHMETIC_EXCEPTION, text, "a number is too large");
    if (scan_char(&number, '.') && scan_micros(&number, &out->micros) > 9)
        return raise_malformed(ctx, INVALID_PRECISION, text, "a fraction has over nine digits");
    if (!scan_is_done(&number) || str_equal(token, STR(".")))
        return raise_malformed(ctx, INVALID_VALUE, text, "'%.*s' is not a number",
                               STR_ARGUMENTS(token));
    *out = (Amount){sign * out->whole, sign * out->micros, out->micros != 0};
    return OK;
}

static bool add_amount(Interval *total, size_t unit, Amount amount) {
    int32_t months, days;
    int64_t micros;
    return !__builtin_mul_overflow(amount.whole, named_units[unit].months, &months) &&
           !__builtin_mul_overflow(amount.whole, named_units[unit].days, &days) &&
           !__builtin_mul_overflow(amount.whole, named_units[unit].micros, &micros) &&
           !__builtin_add_overflow(total->months, months, &total->months) &&
           !__builtin_add_overflow(total->days, days, &total->days) &&
           !__builtin_add_overflow(total->microseconds, micros, &total->microseconds) &&
           !__builtin_add_overflow(total->microseconds, amount.micros, &total->microseconds);
}

static size_t find_named_unit(Str word) {
    if (word.length > 0 && ascii_lower(word.data[word.length - 1]) == 's')
        word.length--;
    size_t unit = 0;
    while (unit < COUNT_OF(named_units) &&
           !str_equal_ignoring_case(word, str_of(named_units[unit].name)))
        unit++;
    return unit;
}

Status interval_parse_units(Ctx *ctx, Str text, Interval *out, unsigned *units) {
    Scanner in = scanner_of(str_trim_blanks(text));
    if (scan_word(&in, STR("interval")) && !scan_spaces(&in) && !scan_is_done(&in))
        return raise_malformed(ctx, INVALID_PREFIX, text, "a space must follow INTERVAL");
    if (scan_is_done(&in))
        return raise_malformed(ctx, INPUT_IS_EMPTY, text, "it is empty");
    *out = (Interval){0};
    *units = 0;
    while (!scan_is_done(&in)) {
        Amount amount = {0};
        TRY(scan_amount(ctx, text, &in, &amount));
        Str word = scan_token(&in);
        size_t unit = find_named_unit(word);
        if (word.length == 0)
            return raise_malformed(ctx, MISSING_UNIT, text, "a unit must follow the last number");
        if (amount.has_fraction && ascii_lower(word.data[0]) != 's')
            return raise_malformed(ctx, INVALID_FRACTION, text, "only seconds can have a fraction");
        if (unit == COUNT_OF(named_units))
            return raise_malformed(ctx, INVALID_UNIT, text, "'%.*s' is not a unit",
                                   STR_ARGUMENTS(word));
        if (!add_amount(out, unit, amount))
            return raise_malformed(ctx, ARITHMETIC_EXCEPTION, text, "it is too large");
        *units |= 1u << named_units[unit].unit;
    }
    return OK;
}

Status interval_parse(Ctx *ctx, Str text, Interval *out) {
    unsigned units;
    return interval_parse_units(ctx, text, out, &units);
}

// ---- 1-2, -1 02:03:04.5, and either inside INTERVAL '...' DAY TO SECOND

typedef struct {
    bool negative;
    int64_t values[UNIT_SECOND + 1], micros;
} Fields;

static bool scan_fields(Scanner *in, const Type *type, Fields *out) {
    static const int leading_digits[] = {18, 18, 9, 10, 12, 13};
    IntervalUnit first = type->first_unit, last = type->last_unit;
    out->negative ^= scan_minus(in);
    for (IntervalUnit unit = first; unit <= last; unit++) {
        int most = unit == first ? leading_digits[unit] : 2;
        if (unit <= UNIT_MONTH || first == last)
            most = leading_digits[unit <= UNIT_MONTH ? unit : UNIT_SECOND];
        if ((unit > first && !scan_char(in, unit_separator(unit))) ||
            !scan_number(in, 1, most, &out->values[unit]))
            return false;
    }
    if (last != UNIT_SECOND || !scan_char(in, '.'))
        return true;
    size_t digits = scan_micros(in, &out->micros);
    return digits >= 1 && digits <= 9;
}

static bool scan_unit_name(Scanner *in, IntervalUnit unit) {
    return scan_spaces(in) && scan_word(in, str_of(interval_unit_name(unit)));
}

static bool split_fields(Str text, const Type *type, Fields *out) {
    Scanner in = scanner_of(str_trim_blanks(text));
    *out = (Fields){0};
    if (!scan_word(&in, STR("interval")))
        return scan_fields(&in, type, out) && scan_is_done(&in);
    if (!scan_spaces(&in))
        return false;
    out->negative = scan_minus(&in);
    if (!scan_char(&in, '\'') || !scan_fields(&in, type, out) || !scan_char(&in, '\'') ||
        !scan_unit_name(&in, type->first_unit))
        return false;
    if (type->first_unit != type->last_unit &&
        !(scan_spaces(&in) && scan_word(&in, STR("to")) && scan_unit_name(&in, type->last_unit)))
        return false;
    return scan_is_done(&in);
}

// The first unit whose number is out of range, or one past the type's last.
static IntervalUnit total_fields(const Fields *fields, const Type *type, int128_t *total) {
    int64_t limit = type->kind == TYPE_YEAR_MONTH ? INT64_C(1) << 31 : INT64_MAX;
    *total = fields->micros;
    IntervalUnit unit = type->first_unit;
    for (; unit <= type->last_unit; unit++) {
        int128_t amount = (int128_t)fields->values[unit] * interval_unit_size(unit);
        if (amount > limit)
            break;
        *total += amount;
        limit = interval_unit_size(unit) - 1;
    }
    *total = fields->negative ? -*total : *total;
    return unit;
}

Status year_month_parse(Ctx *ctx, Str text, const Type *type, int32_t *months) {
    Fields fields;
    if (!split_fields(text, type, &fields))
        return raise_malformed(ctx, UNMATCHED_FORMAT_STRING, text, "expected units from %s to %s",
                               interval_unit_name(type->first_unit),
                               interval_unit_name(type->last_unit));
    int128_t total;
    if (total_fields(&fields, type, &total) <= type->last_unit || total != (int32_t)total)
        return raise_malformed(ctx, INTERVAL_PARSING, text, "a number is out of range");
    *months = (int32_t)total;
    return OK;
}

Status day_time_parse(Ctx *ctx, Str text, const Type *type, int64_t *micros) {
    Fields fields;
    if (!split_fields(text, type, &fields))
        return raise_malformed(ctx, UNMATCHED_FORMAT_STRING_WITH_NOTICE, text,
                               "expected units from %s to %s", interval_unit_name(type->first_unit),
                               interval_unit_name(type->last_unit));
    int128_t total;
    IntervalUnit wrong = total_fields(&fields, type, &total);
    *micros = (int64_t)total;
    if (wrong > type->last_unit && total == *micros)
        return OK;
    if (type->first_unit == type->last_unit)
        return raise_malformed(ctx, INTERVAL_PARSING, text, "it is too large");
    if (wrong > type->last_unit)
        return raise_as(ctx, EXCEPTION_ARITHMETIC, E_UNNAMED, "The interval '%.*s' is too large.",
                        STR_ARGUMENTS(text));
    return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                    "The %s of the interval '%.*s' is out of range.", interval_unit_name(wrong),
                    STR_ARGUMENTS(text));
}

// ---- Printing

static void add_fraction(Text *text, uint64_t micros) {
    if (micros == 0)
        return;
    text_push(text, '.');
    text_add_padded(text, micros, 6);
    while (text->data[text->length - 1] == '0')
        text->length--;
}

void text_add_interval(Text *text, Interval value) {
    size_t start = text->length;
    int64_t micros = value.microseconds;
    int64_t amounts[] = {value.months / 12, value.months % 12, value.days, micros / MICROS_PER_HOUR,
                         micros % MICROS_PER_HOUR / MICROS_PER_MINUTE};
    static const char *const names[] = {"years", "months", "days", "hours", "minutes"};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        if (amounts[i] != 0)
            text_printf(text, "%" PRId64 " %s ", amounts[i], names[i]);
    micros %= MICROS_PER_MINUTE;
    if (micros == 0 && text->length > start) {
        text->length--;
        return;
    }
    if (micros < 0)
        text_push(text, '-');
    micros = micros < 0 ? -micros : micros;
    text_add_integer(text, micros / MICROS_PER_SECOND);
    add_fraction(text, (uint64_t)(micros % MICROS_PER_SECOND));
    text_add(text, " seconds");
}

static void add_fields(Text *text, int64_t value, const Type *type) {
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    text_add(text, value < 0 ? "INTERVAL '-" : "INTERVAL '");
    for (IntervalUnit unit = type->first_unit; unit <= type->last_unit; unit++) {
        uint64_t size = (uint64_t)interval_unit_size(unit);
        if (unit > type->first_unit)
            text_push(text, unit_separator(unit));
        text_add_padded(text, rest / size, unit > UNIT_DAY ? 2 : 1);
        rest %= size;
    }
    if (type->last_unit == UNIT_SECOND)
        add_fraction(text, rest);
    text_add(text, "' ");
    text_add(text, interval_unit_name(type->first_unit));
    if (type->last_unit != type->first_unit) {
        text_add(text, " TO ");
        text_add(text, interval_unit_name(type->last_unit));
    }
}

void text_add_year_month(Text *text, int32_t months, const Type *type) {
    add_fields(text, months, type);
}

void text_add_day_time(Text *text, int64_t micros, const Type *type) {
    add_fields(text, micros, type);
}
