#include "formats/notation.h"

#include "formats/digits.h"
#include "types/datetime/text.h"
#include "types/number_text.h"
#include "types/scanner.h"

#include <stdio.h>

enum { LONGEST_VALUE = 80 };

// A value in Spark's spelling.
typedef struct {
    char text[LONGEST_VALUE + DATETIME_TEXT_SIZE];
    size_t length;
    int digits;         // before the point
    bool is_fractional; // or has a time of day
} Respelled;

static Str respelled_text(const Respelled *value) { return (Str){value->text, value->length}; }

static void respelled_add(Respelled *value, Str more) {
    copy_bytes(value->text + value->length, more.data, more.length);
    value->length += more.length;
}

static bool means_missing(Str text) { return words_include("NA N/A #N/A NULL None \\N", text); }

// ---- Numbers

static int take_digits(Scanner *in, Respelled *out) {
    int count = 0;
    for (; ascii_is_digit(scan_peek(in)); count++)
        out->text[out->length++] = *in->next++;
    return count;
}

// Returns the mark that it passed, which is empty if none comes next.
static Str scan_group_mark(Scanner *in, char point) {
    static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(marks) && !scan_is_done(in); i++)
        if (*in->next == marks[i][0] && *in->next != point && scan_word(in, str_of(marks[i])))
            return str_of(marks[i]);
    return STR("");
}

// Groups are of three digits, or in India of two before the last.
static bool take_whole_part(Scanner *in, char point, Respelled *out) {
    bool begins_with_zero = scan_peek(in) == '0';
    out->digits = take_digits(in, out);
    Str mark = scan_group_mark(in, point);
    if (mark.length == 0)
        return !begins_with_zero || out->digits == 1; // 007 is a code
    if (begins_with_zero || out->digits == 0 || out->digits > 3)
        return false;
    for (int most = out->digits == 3 || !str_equal(mark, STR(",")) ? 3 : 0;;) {
        int count = take_digits(in, out);
        out->digits += count;
        if (!scan_word(in, mark))
            return count == 3;
        if ((count != 2 && count != 3) || (most && count != most))
            return false;
        most = count;
    }
}

static bool respell_number(Str text, char point, Respelled *out) {
    Scanner in = scanner_of(text);
    double special;
    out->length = 0;
    if (!ascii_is_digit(scan_peek(&in)) && double_parse_special(text, &special)) {
        *out = (Respelled){.is_fractional = true};
        out->length = double_print(out->text, special);
        return true;
    }
    if (scan_minus(&in) || scan_word(&in, STR("\u2212")))
        respelled_add(out, STR("-"));
    if (!take_whole_part(&in, point, out))
        return false;
    if ((out->is_fractional = scan_char(&in, point))) {
        respelled_add(out, STR("."));
        if (take_digits(&in, out) == 0)
            return false;
    } else if (out->digits == 0) {
        return false;
    }
    if ((scan_peek(&in) | 32) == 'e') {
        in.next++;
        // Without a point or a sign, 12E3 is as likely to be a code.
        if (!out->is_fractional && ascii_is_digit(scan_peek(&in)))
            return false;
        respelled_add(out, scan_minus(&in) ? STR("e-") : STR("e"));
        out->is_fractional = true;
        if (take_digits(&in, out) == 0)
            return false;
    }
    return scan_is_done(&in) && (out->is_fractional || out->digits <= DECIMAL_MAX_PRECISION);
}

// ---- Dates

typedef struct {
    int64_t value;
    int digits; // zero for the name of a month
} DatePart;

// One of the names from `first` to `last`, whole or cut to three letters or more. Returns its
// position from one, or zero.
static int scan_name(Scanner *in, const char *(*name_of)(int32_t), int first, int last) {
    size_t length = 0;
    while (in->next + length < in->end && ascii_is_letter(in->next[length]))
        length++;
    for (int i = first; i <= last && length >= 3; i++)
        if (length <= strlen(name_of(i)) && scan_word(in, (Str){name_of(i), length}))
            return i - first + 1;
    return 0;
}

static bool scan_date_part(Scanner *in, DatePart *out) {
    if ((out->digits = scan_digits(in, 4, &out->value)) == 0)
        return (out->value = scan_name(in, month_name, 1, 12)) > 0;
    for (const char *suffix = "stndrdth"; *suffix && !scan_word(in, (Str){suffix, 2});)
        suffix += 2;
    return out->digits != 3 && !ascii_is_digit(scan_peek(in));
}

static Str scan_date_gap(Scanner *in) {
    const char *start = in->next;
    while (scan_peek(in) && strchr("-/., ", *in->next) && in->next < start + 2)
        in->next++;
    return (Str){start, (size_t)(in->next - start)};
}

static bool scan_date_parts(Scanner *in, DatePart parts[3], Str *gap) {
    if (scan_name(in, weekday_name, 0, 6))
        scan_date_gap(in);
    if (!scan_date_part(in, &parts[0]))
        return false;
    *gap = scan_date_gap(in);
    if (!scan_date_part(in, &parts[1]))
        return false;
    Str second_gap = scan_date_gap(in);
    bool has_name = parts[0].digits == 0 || parts[1].digits == 0;
    return scan_date_part(in, &parts[2]) && parts[2].digits > 0 &&
           (has_name ||
            (str_equal(*gap, second_gap) && gap->length > 0 && strchr("-/.", gap->data[0])));
}

// What follows the date. A cast reads all of it but AM and PM.
static bool respell_time(Str rest, Respelled *out) {
    if (!(out->is_fractional = rest.length > 0))
        return true;
    if (!strchr("T ,", rest.data[0]) || !memchr(rest.data, ':', rest.length))
        return false;
    rest = str_trim_blanks(str_from(rest, 1));
    respelled_add(out, STR(" "));
    int64_t nanos;
    if (rest.length > 0 && (rest.data[rest.length - 1] | 32) == 'm' && time_parse(rest, &nanos))
        out->length += time_print(out->text + out->length, nanos);
    else
        respelled_add(out, rest);
    return true;
}

static bool respell_date(Str text, Notation notation, Respelled *out) {
    Scanner in = scanner_of(text);
    DatePart parts[3];
    Str gap;
    if (!scan_date_parts(&in, parts, &gap))
        return false;
    bool is_year_first = parts[0].digits == 4;
    bool is_month_first =
        parts[0].digits == 0 || (parts[1].digits > 0 && notation == NOTATION_MONTH_FIRST);
    DatePart year = parts[is_year_first ? 0 : 2],
             month = parts[!is_year_first && is_month_first ? 0 : 1];
    DatePart day = parts[is_year_first ? 2 : is_month_first];
    if (notation == NOTATION_SHORT_YEAR) // but not the number of a version
        return year.digits == 2 && day.value <= 31 && month.value <= 31 &&
               (!str_equal(gap, STR(".")) || (day.digits == 2 && month.digits == 2));
    CivilDate date = {(int32_t)year.value, (int32_t)month.value, (int32_t)day.value};
    if (year.digits != 4 || day.digits == 0 || !civil_is_valid(date))
        return false;
    out->length = date_print(out->text, days_from_civil(date));
    return respell_time(scan_rest(&in), out);
}

static bool respell(Str text, Notation notation, Respelled *out) {
    if (text.length > LONGEST_VALUE)
        return false;
    return notation >= NOTATION_DAY_FIRST
               ? respell_date(text, notation, out)
               : respell_number(text, notation == NOTATION_COMMA ? ',' : '.', out);
}

bool notation_parse(Notation notation, ScalarParser *parse, Spelling *spelling, Str text,
                    Vector *column, size_t row) {
    Respelled value;
    text = str_trim_blanks(text);
    if (text.length == 0 || means_missing(text))
        return true;
    if (notation == NOTATION_BOOLEAN || notation == NOTATION_PATTERN)
        return parse(spelling, text, column, row);
    if (respell(text, notation, &value))
        return parse(spelling, respelled_text(&value), column, row);
    // Codes such as 007, if a schema says that they are numbers.
    return notation <= NOTATION_COMMA && !memchr(text.data, ',', text.length) &&
           (notation == NOTATION_POINT || !memchr(text.data, '.', text.length)) &&
           parse(spelling, text, column, row);
}

bool notation_is_data(Str text) {
    Respelled value;
    for (Notation notation = NOTATION_POINT; notation < NOTATION_COUNT; notation++)
        if (notation != NOTATION_PATTERN && respell(text, notation, &value))
            return true;
    return false;
}

// ---- Evidence

static void note_number(NotationEvidence *evidence, Notation notation, const Respelled *value) {
    int64_t whole;
    bool is_bigint = integer_parse(respelled_text(value), &whole);
    evidence->exceeds_bigint |= is_bigint ? 0 : BIT(notation);
    evidence->exceeds_int |= is_bigint && whole == (int32_t)whole ? 0 : BIT(notation);
    evidence->most_digits = MAX(evidence->most_digits, value->digits);
}

static bool is_in_notation(Spelling *spelling, Str text, Notation notation, Respelled *out) {
    int32_t days;
    int64_t micros;
    out->length = out->digits = out->is_fractional = 0;
    switch (notation) {
    case NOTATION_BOOLEAN: return boolean_parse_strictly(text, &(bool){0});
    case NOTATION_PATTERN:
        if (spelling->date && spelling_parse_date(spelling, text, &days))
            return true;
        out->is_fractional = true;
        return spelling->timestamp && spelling_parse_timestamp(spelling, text, &micros);
    case NOTATION_POINT:
    case NOTATION_COMMA:
    case NOTATION_SHORT_YEAR: return respell(text, notation, out);
    default:
        return respell(text, notation, out) &&
               (!out->is_fractional ||
                timestamp_parse(&spelling->zones, respelled_text(out), 0, &micros));
    }
}

// Whether the value is plainly one more of the same.
INLINE bool adds_nothing(const NotationEvidence *evidence, Str text) {
    const uint32_t numbers = BIT(NOTATION_POINT) | BIT(NOTATION_COMMA);
    const uint32_t dates = BIT(NOTATION_DAY_FIRST) | BIT(NOTATION_MONTH_FIRST);
    uint32_t fits = NOTATIONS_ALL & ~evidence->misfits;
    FixedPoint number;
    int32_t days;
    if (!(fits & ~dates))
        return digits_read_date(text, &days);
    if ((fits & ~numbers) || !digits_read_fixed(text, &number) ||
        (text.data[number.is_negative] == '0' && text.length > 1u + number.is_negative &&
         text.data[number.is_negative + 1] != '.'))
        return false;
    if (number.scale > 0)
        return fits == BIT(NOTATION_POINT) && (evidence->fractional & fits);
    return number.digits <= INT32_MAX || (evidence->exceeds_int & fits) == fits;
}

// Codes with leading zeros are text on purpose, however few they are.
static void count_value(NotationEvidence *evidence, Str text) {
    uint64_t digits;
    if (evidence->misfits != NOTATIONS_ALL || notation_is_data(text))
        evidence->data_count++;
    else if (digits_read(text, &digits))
        evidence->text_count = NOTATION_TEXTS_COUNTED;
    else if (evidence->text_count++ == 0)
        snprintf(evidence->spoiler, sizeof evidence->spoiler, "%.*s", STR_ARGUMENTS(text));
}

void notation_observe(NotationEvidence *evidence, Spelling *spelling, Str text) {
    if (evidence->misfits != NOTATIONS_ALL && adds_nothing(evidence, text)) {
        evidence->data_count++;
        return;
    }
    text = str_trim_blanks(text);
    if (text.length == 0 || (!ascii_is_digit(text.data[0]) && means_missing(text)))
        return;
    evidence->has_values = true;
    Respelled values[NOTATION_COUNT];
    for (Notation notation = NOTATION_BOOLEAN; notation < NOTATION_COUNT; notation++) {
        Respelled *value = &values[notation];
        if (!notation_fits(evidence, notation))
            continue;
        if (!is_in_notation(spelling, text, notation, value)) {
            evidence->misfits |= BIT(notation);
            continue;
        }
        evidence->fractional |= value->is_fractional ? BIT(notation) : 0;
        if (notation == NOTATION_POINT || notation == NOTATION_COMMA)
            note_number(evidence, notation, value);
        if ((notation == NOTATION_COMMA || notation == NOTATION_MONTH_FIRST) &&
            !*evidence->ambiguous && notation_fits(evidence, notation - 1) &&
            !str_equal(respelled_text(value), respelled_text(value - 1)))
            snprintf(evidence->ambiguous, sizeof evidence->ambiguous, "%.*s", STR_ARGUMENTS(text));
    }
    count_value(evidence, text);
}

void notation_merge(NotationEvidence *evidence, const NotationEvidence *other) {
    evidence->misfits |= other->misfits;
    evidence->fractional |= other->fractional;
    evidence->exceeds_int |= other->exceeds_int;
    evidence->exceeds_bigint |= other->exceeds_bigint;
    evidence->most_digits = MAX(evidence->most_digits, other->most_digits);
    evidence->has_values |= other->has_values;
    evidence->data_count += other->data_count;
    evidence->text_count += other->text_count;
    if (!*evidence->spoiler)
        memcpy(evidence->spoiler, other->spoiler, sizeof other->spoiler);
    if (!*evidence->ambiguous)
        memcpy(evidence->ambiguous, other->ambiguous, sizeof other->ambiguous);
}

const Type *notation_type(Ctx *ctx, const NotationEvidence *evidence, Notation notation) {
    bool is_fractional = evidence->fractional & BIT(notation);
    switch (notation) {
    case NOTATION_BOOLEAN: return &type_boolean;
    case NOTATION_POINT:
    case NOTATION_COMMA:
        return is_fractional ? &type_double
               : evidence->exceeds_bigint & BIT(notation)
                   ? type_decimal(ctx->arena, MIN(evidence->most_digits, DECIMAL_MAX_PRECISION), 0)
               : evidence->exceeds_int & BIT(notation) ? &type_bigint
                                                       : &type_int;
    case NOTATION_PATTERN:
    case NOTATION_DAY_FIRST:
    case NOTATION_MONTH_FIRST: return is_fractional ? &type_timestamp : &type_date;
    default: return &type_string;
    }
}
