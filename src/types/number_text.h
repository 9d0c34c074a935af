// Integers, doubles and booleans to and from text, as Spark and Java read and write them.
#pragma once

#include "base/text.h"

// Without the spaces and control characters at either end, which every cast from text ignores.
INLINE Str str_trim_blanks(Str text) {
    size_t start = 0, end = text.length;
    while (start < end && ((uint8_t)text.data[start] <= ' ' || text.data[start] == 0x7f))
        start++;
    while (end > start && ((uint8_t)text.data[end - 1] <= ' ' || text.data[end - 1] == 0x7f))
        end--;
    return str_slice(text, start, end);
}

// An optional sign and digits, and nothing else. False also when it needs more than 64 bits.
bool integer_parse(Str text, int64_t *out);
// Java's Double.parseDouble: blanks around it, hexadecimal, a D or F suffix, NaN and Infinity.
bool double_parse(Str text, double *out);
bool float_parse(Str text, float *out);
// What a cast takes besides: nan, inf and infinity in any letter case, the last two with a sign.
bool double_parse_special(Str text, double *out);
// t, true, y, yes, 1 and their opposites, in any letter case.
bool boolean_parse(Str text, bool *out);
// Only true and false, likewise.
bool boolean_parse_strictly(Str text, bool *out);

enum { NUMBER_TEXT_SIZE = 32 };

// Each writes to NUMBER_TEXT_SIZE bytes of room, without a terminator, and returns the length.
size_t integer_print(char *out, int64_t value);
// The fewest digits that read back as the same value, as Java 19 and later: 1.0, 1.0E7, NaN.
size_t double_print(char *out, double value);
size_t float_print(char *out, float value);

void text_add_integer(Text *text, int64_t value);
void text_add_padded(Text *text, uint64_t value, size_t width); // with leading zeros
void text_add_double(Text *text, double value);
void text_add_float(Text *text, float value);

// digits * 10^exponent, where `digits` does not end in a zero.
typedef struct {
    uint64_t digits;
    int exponent;
} ShortestDecimal;

// The digits that double_print and float_print show for a finite value, ignoring its sign.
ShortestDecimal double_shortest(double value);
ShortestDecimal float_shortest(float value);

// Writes a number below 100 as two digits.
INLINE void print_two_digits(char *out, unsigned value) {
    unsigned tens = value * 103 >> 10;
    uint16_t pair = (uint16_t)(0x3030 + tens + ((value - 10 * tens) << 8));
    memcpy(out, &pair, sizeof pair);
}
