// The numbers and booleans that XML reads otherwise than JSON and CSV do.
#include "formats/xml/xml_format.h"
#include "types/number_text.h"

// Spark takes one sign off before it parses a number, which may then have another.
static bool take_minus(Str *text) {
    bool is_minus = str_starts_with(*text, STR("-"));
    *text = str_slice(*text, is_minus || str_starts_with(*text, STR("+")), text->length);
    return is_minus;
}

static bool parse_int(Spelling *spelling UNUSED, Str text, Vector *column, size_t row) {
    bool is_minus = take_minus(&text);
    int64_t value;
    return integer_parse(text, &value) && value == (int32_t)value &&
           COLUMN_SET(int32_t, column, row, (int32_t)(is_minus ? -value : value));
}

static bool parse_bigint(Spelling *spelling UNUSED, Str text, Vector *column, size_t row) {
    bool is_minus = take_minus(&text);
    int64_t value;
    return integer_parse(text, &value) &&
           COLUMN_SET(uint64_t, column, row, is_minus ? -(uint64_t)value : (uint64_t)value);
}

// As Java's NumberFormat: the number that the text starts with, which may have commas.
static bool parse_leading_number(Str text, double *out) {
    char room[GROUPED_NUMBER_SIZE];
    size_t end = str_starts_with(text, STR("-"));
    while (end < text.length && (ascii_is_digit(text.data[end]) || text.data[end] == ','))
        end++;
    if (end < text.length && text.data[end] == '.')
        for (end++; end < text.length && ascii_is_digit(text.data[end]);)
            end++;
    if (end < text.length && text.data[end] == 'E') {
        size_t digit = end + 1 + (end + 1 < text.length && text.data[end + 1] == '-');
        while (digit < text.length && ascii_is_digit(text.data[digit]))
            end = ++digit;
    }
    return double_parse(number_ungroup(str_slice(text, 0, end), room), out);
}

static bool parse_double(Spelling *spelling UNUSED, Str text, Vector *column, size_t row) {
    bool is_minus = take_minus(&text);
    double value;
    return (double_parse(text, &value) || parse_leading_number(text, &value)) &&
           COLUMN_SET(double, column, row, is_minus ? -value : value);
}

static bool parse_float(Spelling *spelling UNUSED, Str text, Vector *column, size_t row) {
    bool is_minus = take_minus(&text);
    float value;
    double wide;
    if (!float_parse(text, &value)) {
        if (!parse_leading_number(text, &wide))
            return false;
        value = (float)wide;
    }
    return COLUMN_SET(float, column, row, is_minus ? -value : value);
}

static bool parse_boolean(Spelling *spelling UNUSED, Str text, Vector *column, size_t row) {
    bool value = str_equal(text, STR("1")) || str_equal_ignoring_case(text, STR("true"));
    return (value || str_equal(text, STR("0")) || str_equal_ignoring_case(text, STR("false"))) &&
           COLUMN_SET(uint8_t, column, row, value);
}

static bool parse_void(Spelling *spelling UNUSED, Str text UNUSED, Vector *column UNUSED,
                       size_t row UNUSED) {
    return true;
}

Status xml_scalar_parser_find(Spelling *spelling, const Type *type, ScalarParser **out) {
    static ScalarParser *const own_parsers[TYPE_VARIANT + 1] = {
        [TYPE_VOID] = parse_void,     [TYPE_BOOLEAN] = parse_boolean, [TYPE_INT] = parse_int,
        [TYPE_BIGINT] = parse_bigint, [TYPE_FLOAT] = parse_float,     [TYPE_DOUBLE] = parse_double};
    *out = own_parsers[type->kind];
    if (*out || type_is_interval(type)) // which Spark never manages to read
        return OK;
    return scalar_parser_find(spelling, type, out);
}
