// Numbers to text. The shortest digits come from Giulietti's Schubfach algorithm, as Java's do.
#include "types/number_text.h"
#include "types/powers_of_ten.h"

#include <float.h>
#include <math.h>

INLINE size_t count_digits(uint64_t value) {
    size_t estimate = (size_t)(64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return estimate + ((value | 1) >= small_powers_of_ten[estimate]);
}

// Writes exactly `count` digits, with leading zeros.
INLINE void print_digits(char *out, uint64_t value, size_t count) {
    for (; count >= 2; count -= 2, value /= 100)
        print_two_digits(out + count - 2, (unsigned)(value % 100));
    if (count == 1)
        out[0] = (char)('0' + value);
}

size_t integer_print(char *out, int64_t value) {
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    size_t sign = value < 0, count = count_digits(magnitude);
    out[0] = '-';
    print_digits(out + sign, magnitude, count);
    return sign + count;
}

// ---- Shortest digits

// power * value / 2^127, made odd if that lost anything, so that comparisons stay exact.
INLINE uint64_t scale_to_odd(uint128_t power, uint64_t value) {
    uint128_t high = (uint128_t)(uint64_t)(power >> 63) * value;
    uint128_t low = (uint128_t)((uint64_t)power & INT64_MAX) * value;
    uint128_t sum = (high >> 1) + (low >> 64);
    return (uint64_t)(sum >> 63) | (((uint64_t)sum & INT64_MAX) != 0);
}

// For significand * 2^exponent. At a power of two the neighbour below is twice as near: `uneven`.
static ShortestDecimal shortest_in_interval(uint64_t significand, int exponent, bool uneven) {
    // The floor of log10 of the interval's width.
    int scale = (int)((exponent * INT64_C(661971961083) - uneven * INT64_C(274743187321)) >> 41);
    int shift = exponent + power_of_ten_log2(-scale) + 2;
    uint128_t power = power_of_ten_bits(-scale) + 1;
    uint64_t quarters = significand << 2, open = significand & 1;
    uint64_t middle = scale_to_odd(power, quarters << shift);
    uint64_t lower = scale_to_odd(power, (quarters - 2 + uneven) << shift) + open;
    uint64_t upper = scale_to_odd(power, (quarters + 2) << shift) - open;

    uint64_t below = middle >> 2;
    if (below >= 100) { // Java shows two digits at least, so it looks for the nearest two
        uint64_t tens = below / 10;
        bool down = lower <= 40 * tens, up = 40 * (tens + 1) <= upper;
        if (down != up)
            return (ShortestDecimal){tens + up, scale + 1};
    }
    bool down = lower <= 4 * below, up = 4 * (below + 1) <= upper;
    if (down == up)
        up = middle > 4 * below + 2 || (middle == 4 * below + 2 && below % 2 == 1);
    return (ShortestDecimal){below + up, scale};
}

typedef struct {
    int fraction_bits, least_exponent;
    uint64_t tiny; // below this significand the interval holds no number of two digits
} FloatFormat;

INLINE ShortestDecimal shortest_of(uint64_t magnitude, FloatFormat format) {
    if (magnitude == 0)
        return (ShortestDecimal){0};
    uint64_t fraction = magnitude & (BIT(format.fraction_bits) - 1);
    int biased = (int)(magnitude >> format.fraction_bits);
    ShortestDecimal result;
    if (biased > 0) {
        result =
            shortest_in_interval(fraction | BIT(format.fraction_bits),
                                 format.least_exponent + biased - 1, fraction == 0 && biased > 1);
    } else {
        bool tiny = fraction < format.tiny;
        result =
            shortest_in_interval(tiny ? 10 * fraction : fraction, format.least_exponent, false);
        result.exponent -= tiny;
    }
    for (; result.digits % 10000 == 0; result.exponent += 4)
        result.digits /= 10000;
    for (; result.digits % 10 == 0; result.exponent++)
        result.digits /= 10;
    return result;
}

ShortestDecimal double_shortest(double value) {
    return shortest_of(load_64(&value) & INT64_MAX, (FloatFormat){52, -1074, 3});
}

ShortestDecimal float_shortest(float value) {
    return shortest_of(load_32(&value) & INT32_MAX, (FloatFormat){23, -149, 8});
}

// ---- Java's layout: plain from 0.001 up to 10^7, and otherwise with an exponent

// Puts the point after `whole` digits, with at least one digit on either side of it.
static size_t print_with_point(char *out, uint64_t digits, int count, int whole) {
    int places = count - whole;
    if (places <= 0) {
        digits *= small_powers_of_ten[1 - places];
        places = 1;
    }
    size_t point = (size_t)MAX(whole, 1), length = point + 1 + (size_t)places;
    print_digits(out + 1, digits, length - 1);
    for (size_t i = 0; i < point; i++)
        out[i] = out[i + 1];
    out[point] = '.';
    return length;
}

static size_t print_finite(char *out, bool negative, ShortestDecimal number) {
    out[0] = '-';
    size_t length = negative;
    int count = (int)count_digits(number.digits), whole = count + number.exponent;
    if (whole > -3 && whole <= 7)
        return length + print_with_point(out + length, number.digits, count, whole);
    length += print_with_point(out + length, number.digits, count, 1);
    out[length++] = 'E';
    return length + integer_print(out + length, whole - 1);
}

static size_t print_not_finite(char *out, double value) {
    Str name = isnan(value) ? STR("NaN") : value > 0 ? STR("Infinity") : STR("-Infinity");
    memcpy(out, name.data, name.length);
    return name.length;
}

size_t double_print(char *out, double value) {
    return isfinite(value) ? print_finite(out, signbit(value), double_shortest(value))
                           : print_not_finite(out, value);
}

// The JDK 17 that Spark runs on prints a whole float's own digits, rounding off only those that lie
// within a quarter of the gap to the next float. Any ID or count that was cast to FLOAT shows it.
static ShortestDecimal float_digits(float value) {
    int binary_exponent = ilogbf(value);
    if (binary_exponent < FLT_MANT_DIG || binary_exponent > 62)
        return float_shortest(value);
    int dropped = (int)count_digits(BIT(MAX(binary_exponent - FLT_MANT_DIG - 1, 0))) - 1;
    uint64_t unit = small_powers_of_ten[dropped];
    ShortestDecimal result = {((uint64_t)fabsf(value) + unit / 2) / unit, dropped};
    for (; result.digits % 10 == 0; result.exponent++)
        result.digits /= 10;
    return result;
}

size_t float_print(char *out, float value) {
    return isfinite(value) ? print_finite(out, signbit(value), float_digits(value))
                           : print_not_finite(out, value);
}

void text_add_integer(Text *text, int64_t value) {
    text->length += integer_print(text_room(text, NUMBER_TEXT_SIZE), value);
}

void text_add_padded(Text *text, uint64_t value, size_t width) {
    size_t count = count_digits(value);
    count = MAX(count, width);
    print_digits(text_room(text, count), value, count);
    text->length += count;
}

void text_add_double(Text *text, double value) {
    text->length += double_print(text_room(text, NUMBER_TEXT_SIZE), value);
}

void text_add_float(Text *text, float value) {
    text->length += float_print(text_room(text, NUMBER_TEXT_SIZE), value);
}
