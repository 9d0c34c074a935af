// Text to numbers.
#include "types/number_text.h"
#include "types/powers_of_ten.h"
#include "types/scanner.h"

#include "base/hexadecimal.h"
#include <math.h>
#include <stdlib.h>

bool integer_parse(Str text, int64_t *out) {
    Scanner in = scanner_of(text);
    bool negative = scan_minus(&in);
    int64_t leading;
    if (scan_digits(&in, 18, &leading) == 0)
        return false;
    int64_t value = negative ? -leading : leading;
    for (; unlikely(!scan_is_done(&in)); in.next++) {
        int digit = *in.next - '0';
        if (!ascii_is_digit(*in.next) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, negative ? -digit : digit, &value))
            return false;
    }
    *out = value;
    return true;
}

bool boolean_parse(Str text, bool *out) {
    static const char *const words[] = {"false", "true", "f", "t", "0", "1", "no", "yes", "n", "y"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *out = i % 2;
        if (str_equal_ignoring_case(text, str_of(words[i])))
            return true;
    }
    return false;
}

bool boolean_parse_strictly(Str text, bool *out) {
    *out = str_equal_ignoring_case(text, STR("true"));
    return *out || str_equal_ignoring_case(text, STR("false"));
}

// ---- Floating point

typedef struct {
    Str mantissa;     // digits, perhaps with a point
    uint64_t digits;  // their value, if `count` is at most 19
    size_t count;     // of digits
    int64_t exponent; // for the digits without their point: of 10, or of 2 if `hexadecimal`
    bool hexadecimal;
} Numeral;

INLINE size_t scan_mantissa_digits(Scanner *in, Numeral *numeral) {
    const char *start = in->next;
    if (unlikely(numeral->hexadecimal))
        while (hex_digit(scan_peek(in)) >= 0)
            in->next++;
    for (; ascii_is_digit(scan_peek(in)); in->next++)
        numeral->digits = 10 * numeral->digits + (uint64_t)(*in->next - '0');
    numeral->count += (size_t)(in->next - start);
    return (size_t)(in->next - start);
}

static bool scan_exponent(Scanner *in, int64_t *exponent) {
    bool negative = scan_minus(in);
    const char *start = in->next;
    int64_t value = 0;
    for (; ascii_is_digit(scan_peek(in)); in->next++)
        value = MIN(10 * value + (*in->next - '0'), INT64_C(1) << 40);
    *exponent += negative ? -value : value;
    return in->next > start;
}

// All that follows the sign.
INLINE bool scan_numeral(Scanner in, Numeral *numeral) {
    *numeral = (Numeral){0};
    if (in.end - in.next > 2 && (in.next[1] | 32) == 'x')
        numeral->hexadecimal = scan_word(&in, STR("0x"));
    const char *start = in.next;
    scan_mantissa_digits(&in, numeral);
    if (scan_char(&in, '.'))
        numeral->exponent =
            -(int64_t)scan_mantissa_digits(&in, numeral) * (numeral->hexadecimal ? 4 : 1);
    numeral->mantissa = (Str){start, (size_t)(in.next - start)};
    if (numeral->count == 0)
        return false;
    if ((scan_peek(&in) | 32) == (numeral->hexadecimal ? 'p' : 'e')) {
        in.next++;
        if (!scan_exponent(&in, &numeral->exponent))
            return false;
    } else if (numeral->hexadecimal) {
        return false;
    }
    char suffix = scan_peek(&in) | 32;
    return in.next + (suffix == 'd' || suffix == 'f') == in.end;
}

// The C library settles the hard cases. It is given no decimal point, so the locale cannot matter.
static double convert_exactly(const Numeral *numeral, bool single) {
    enum { DECIDING_DIGITS = 770 }; // after these, it matters only whether the rest are all zero
    char text[DECIDING_DIGITS + 2 * NUMBER_TEXT_SIZE] = "0x0";
    size_t first = numeral->hexadecimal ? 3 : 1, length = first;
    int64_t exponent = numeral->exponent;
    for (size_t i = 0; i < numeral->mantissa.length; i++) {
        char digit = numeral->mantissa.data[i];
        if (digit == '.' || (digit == '0' && length == first))
            continue;
        if (length <= DECIDING_DIGITS + first) {
            text[length++] = digit;
            continue;
        }
        exponent += numeral->hexadecimal ? 4 : 1;
        if (digit != '0')
            text[length - 1] = '1';
    }
    text[length++] = numeral->hexadecimal ? 'p' : 'e';
    text[length + integer_print(text + length, exponent)] = '\0';
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

// Rounds digits * 10^exponent to `bits` significant bits from a 64-bit estimate, as Eisel and
// Lemire do. False when the estimate is too near a tie to tell.
static bool convert_by_estimate(uint64_t digits, int exponent, int bits, double *out) {
    int zeros = __builtin_clzll(digits);
    uint64_t power = (uint64_t)(power_of_ten_bits(exponent) >> 62);
    uint64_t estimate = (uint64_t)((uint128_t)power * (digits << zeros) >> 64);
    int spare = 64 - __builtin_clzll(estimate) - bits;
    uint64_t half = BIT(spare - 1), rest = estimate & (BIT(spare) - 1);
    if (rest + 2 >= half && rest <= half)
        return false;
    *out = ldexp((double)((estimate >> spare) + (rest > half)),
                 power_of_ten_log2(exponent) + 1 - zeros + spare);
    return true;
}

INLINE double convert(const Numeral *numeral, bool single) {
    if (numeral->hexadecimal || numeral->count > 19)
        return convert_exactly(numeral, single);
    uint64_t digits = numeral->digits;
    int64_t exponent = numeral->exponent;
    if (digits == 0)
        return 0;
    // Both operands are exact, so the one division rounds correctly.
    if (digits <= BIT(single ? 24 : 53) && exponent <= 0 && exponent >= (single ? -10 : -18)) {
        int64_t divisor = (int64_t)small_powers_of_ten[-exponent];
        return single ? (float)digits / (float)divisor : (double)(int64_t)digits / (double)divisor;
    }
    double value;
    bool normal =
        exponent >= (single ? -37 : POWER_OF_TEN_LEAST) && exponent <= (single ? 19 : 289);
    if (normal && convert_by_estimate(digits, (int)exponent, single ? 24 : 53, &value))
        return value;
    return convert_exactly(numeral, single);
}

INLINE bool real_parse(Str text, bool single, double *out) {
    Scanner in = scanner_of(text);
    while (in.next < in.end && (uint8_t)in.next[0] <= ' ')
        in.next++;
    while (in.next < in.end && (uint8_t)in.end[-1] <= ' ')
        in.end--;
    bool negative = scan_minus(&in);
    Numeral numeral;
    if (likely(scan_numeral(in, &numeral)))
        *out = convert(&numeral, single);
    else if (str_equal(scan_rest(&in), STR("Infinity")))
        *out = INFINITY;
    else if (str_equal(scan_rest(&in), STR("NaN")))
        *out = NAN;
    else
        return false;
    if (negative && !isnan(*out))
        *out = -*out;
    return true;
}

bool double_parse(Str text, double *out) { return real_parse(text, false, out); }

bool float_parse(Str text, float *out) {
    double value = 0;
    bool parsed = real_parse(text, true, &value);
    *out = (float)value;
    return parsed;
}

bool double_parse_special(Str text, double *out) {
    Scanner in = scanner_of(str_trim_blanks(text));
    if (scan_word(&in, STR("nan"))) {
        *out = NAN;
        return scan_is_done(&in);
    }
    *out = scan_minus(&in) ? -INFINITY : INFINITY;
    return (scan_word(&in, STR("infinity")) || scan_word(&in, STR("inf"))) && scan_is_done(&in);
}
