// Decimals to and from text and floating point.
#include "types/decimal.h"
#include "types/number_text.h"

#include <math.h>
#include <stdlib.h>

// ---- Reading

// leading * 10^(digits - 38 - scale) when there are more than 38 digits, else leading * 10^-scale.
typedef struct {
    int128_t leading; // the first 38 significant digits
    int next_digit;   // the one after them, which is all that rounding half up needs
    int64_t digits, scale;
    bool negative;
} Scanned;

static bool scan_digits(Str text, size_t *at, Scanned *number) {
    bool any = false, after_point = false;
    for (; *at < text.length; ++*at) {
        char c = text.data[*at];
        if (c == '.' && !after_point) {
            after_point = true;
            continue;
        }
        if (!ascii_is_digit(c))
            break;
        any = true;
        number->scale += after_point;
        if (number->digits < DECIMAL_64_PRECISION)
            number->leading = (int64_t)number->leading * 10 + (c - '0');
        else if (number->digits < DECIMAL_MAX_PRECISION)
            number->leading = number->leading * 10 + (c - '0');
        else if (number->digits == DECIMAL_MAX_PRECISION)
            number->next_digit = c - '0';
        number->digits += number->leading != 0;
    }
    return any;
}

static bool scan(Str text, Scanned *number) {
    *number = (Scanned){.negative = text.length > 0 && text.data[0] == '-'};
    size_t at = number->negative || (text.length > 0 && text.data[0] == '+');
    if (!scan_digits(text, &at, number))
        return false;
    if (at == text.length)
        return true;
    int64_t exponent;
    if (ascii_lower(text.data[at]) != 'e' || !integer_parse(str_from(text, at + 1), &exponent) ||
        exponent != (int32_t)exponent)
        return false;
    number->scale -= exponent;
    return number->scale == (int32_t)number->scale;
}

static DecimalParse scanned_at_scale(const Scanned *number, int scale, int128_t *out) {
    if (MAX(number->digits, 1) - number->scale > DECIMAL_MAX_PRECISION)
        return DECIMAL_TOO_LARGE;
    int64_t unread = MAX(number->digits - DECIMAL_MAX_PRECISION, 0);
    int leading_scale = (int)(number->scale - unread);
    int128_t size = number->leading + (leading_scale == scale && number->next_digit >= 5);
    return decimal_rescale(number->negative ? -size : size, leading_scale, scale, ROUND_HALF_UP,
                           out)
               ? DECIMAL_PARSED
               : DECIMAL_TOO_LONG;
}

DecimalParse decimal_parse(Str text, int scale, int128_t *out) {
    Scanned number;
    return scan(text, &number) ? scanned_at_scale(&number, scale, out) : DECIMAL_MALFORMED;
}

DecimalParse decimal_parse_exact(Str text, Decimal *out) {
    Scanned number;
    if (!scan(text, &number))
        return DECIMAL_MALFORMED;
    int64_t scale = MAX(number.scale, 0), whole_digits = MAX(number.digits, 1) - number.scale;
    int64_t precision = MAX(whole_digits, 0) + scale;
    if (precision > DECIMAL_MAX_PRECISION)
        return whole_digits > DECIMAL_MAX_PRECISION ? DECIMAL_TOO_LARGE : DECIMAL_TOO_LONG;
    *out = (Decimal){.precision = (int)precision, .scale = (int)scale};
    return scanned_at_scale(&number, out->scale, &out->value);
}

// ---- Writing

// The last `count` digits of `size`, with leading zeros.
static void print_digits(char *text, uint128_t size, int count) {
    while (count > 0) {
        uint64_t unit = (uint64_t)decimal_powers[DECIMAL_64_PRECISION];
        uint128_t rest = size < unit ? 0 : size / unit;
        uint64_t part = (uint64_t)(size - rest * unit);
        for (int i = 0; i < DECIMAL_64_PRECISION && count > 0; i++, part /= 10)
            text[--count] = (char)('0' + part % 10);
        size = rest;
    }
}

size_t decimal_print(char text[DECIMAL_TEXT_SIZE], int128_t value, int scale) {
    text[0] = '-';
    char *digits = text + (value < 0);
    int count = decimal_digits(value), whole = MAX(count - scale, 1);
    print_digits(digits, value < 0 ? -(uint128_t)value : (uint128_t)value, whole + scale);
    if (scale > 0) {
        memmove(digits + whole + 1, digits + whole, (size_t)scale);
        digits[whole] = '.';
    }
    return (size_t)((value < 0) + whole + (scale > 0) + scale);
}

static size_t print_exponent(char *text, int exponent) {
    char digits[NUMBER_TEXT_SIZE];
    size_t length = integer_print(digits, exponent);
    text[0] = 'E';
    memcpy(text + 1, digits, length);
    return 1 + length;
}

size_t decimal_print_scientific(char text[DECIMAL_TEXT_SIZE], int128_t value, int scale) {
    int count = decimal_digits(value), exponent = count - 1 - scale;
    if (exponent >= -6)
        return decimal_print(text, value, scale);
    size_t length = decimal_print(text, value, count - 1);
    return length + print_exponent(text + length, exponent);
}

// ---- Floating point

// With no decimal point, so that the locale cannot change how it is read.
static const char *print_for_strtod(char text[2 * DECIMAL_TEXT_SIZE], int128_t value, int scale) {
    size_t length = decimal_print(text, value, 0);
    text[length + print_exponent(text + length, -scale)] = '\0';
    return text;
}

// Powers of ten up to these are exact, so one division of an exact integer rounds correctly.
enum { DOUBLE_EXACT_SCALE = 18, FLOAT_EXACT_SCALE = 10 };

double decimal_to_double(int128_t value, int scale) {
    if (scale >= 0 && scale <= DOUBLE_EXACT_SCALE && (uint128_t)(value + BIT(53)) <= BIT(54))
        return (double)(int64_t)value / (double)(int64_t)decimal_powers[scale];
    char text[2 * DECIMAL_TEXT_SIZE];
    return strtod(print_for_strtod(text, value, scale), NULL);
}

float decimal_to_float(int128_t value, int scale) {
    if (scale >= 0 && scale <= FLOAT_EXACT_SCALE && (uint128_t)(value + BIT(24)) <= BIT(25))
        return (float)(int64_t)value / (float)(int64_t)decimal_powers[scale];
    char text[2 * DECIMAL_TEXT_SIZE];
    return strtof(print_for_strtod(text, value, scale), NULL);
}

bool decimal_near_double(double value, int scale, int64_t *out) {
    if (scale < 0 || scale > DOUBLE_EXACT_SCALE)
        return false;
    double scaled = value * (double)(int64_t)decimal_powers[scale];
    if (!(fabs(scaled) < 0x1p40)) // so that it is off by less than the margin below
        return false;
    *out = (int64_t)(scaled + copysign(0.5, scaled));
    return fabs(scaled - (double)*out) < 0.499;
}

bool decimal_from_double(double value, int scale, int128_t *out) {
    int64_t near;
    if (decimal_near_double(value, scale, &near)) {
        *out = near;
        return true;
    }
    if (!isfinite(value))
        return false;
    ShortestDecimal shortest = double_shortest(value);
    int128_t size = shortest.digits;
    return decimal_rescale(value < 0 ? -size : size, -shortest.exponent, scale, ROUND_HALF_UP, out);
}
