// Arithmetic on single decimals. A decimal is an unscaled integer of at most 38 digits, and a scale
// that its caller keeps. Results are exact until the one rounding to the scale that is asked for.
//
// A function that returns bool gives false when its result has more than 38 digits. The caller
// checks any smaller precision with decimal_fits.
#pragma once

#include "types/type.h"

typedef enum {
    ROUND_HALF_UP, // ties away from zero: what casts and arithmetic use
    ROUND_HALF_EVEN,
    ROUND_DOWN, // toward zero
    ROUND_FLOOR,
    ROUND_CEILING,
} Rounding;

extern const int128_t decimal_powers[DECIMAL_MAX_PRECISION + 1]; // 1, 10, 100, ...

INLINE bool decimal_fits(int128_t value, int precision) {
    return value < decimal_powers[precision] && value > -decimal_powers[precision];
}

INLINE bool decimal_is_narrow(int128_t value) { return value == (int64_t)value; }

int decimal_digits(int128_t value); // 1 for zero

// Either scale may be any number, negative too.
bool decimal_rescale(int128_t value, int from_scale, int to_scale, Rounding rounding,
                     int128_t *out);
int decimal_compare(int128_t a, int a_scale, int128_t b, int b_scale);

// These round half up. A divisor is never zero.
bool decimal_add(int128_t a, int a_scale, int128_t b, int b_scale, int result_scale, int128_t *out);
bool decimal_multiply(int128_t a, int a_scale, int128_t b, int b_scale, int result_scale,
                      int128_t *out);
bool decimal_divide(int128_t a, int a_scale, int128_t b, int b_scale, int result_scale,
                    int128_t *out);
// The remainder has the sign of `a`.
bool decimal_remainder(int128_t a, int a_scale, int128_t b, int b_scale, int result_scale,
                       int128_t *out);
// The whole part of a / b.
bool decimal_quotient(int128_t a, int a_scale, int128_t b, int b_scale, int128_t *out);

// ---- Text: what java.math.BigDecimal reads, such as -12.50, .5, 7. and 1e-3. No spaces.

typedef enum {
    DECIMAL_PARSED,
    DECIMAL_MALFORMED,
    DECIMAL_TOO_LARGE, // over 38 digits before the point
    DECIMAL_TOO_LONG,  // over 38 digits in all, at the scale that is needed
} DecimalParse;

// Rounds half up to `scale`.
DecimalParse decimal_parse(Str text, int scale, int128_t *out);

typedef struct {
    int128_t value;
    int precision, scale; // 0 <= scale <= precision
} Decimal;

// Keeps every digit, and gives the type that a literal has: 0.050 is DECIMAL(3,3), 1e2 is (3,0).
DecimalParse decimal_parse_exact(Str text, Decimal *out);

enum { DECIMAL_TEXT_SIZE = 48 };

// These return the length, and write no terminator. The scale is from 0 to 38.
size_t decimal_print(char text[DECIMAL_TEXT_SIZE], int128_t value, int scale); // 0.00000010
// As BigDecimal.toString, which gives small numbers an exponent: 1.0E-7.
size_t decimal_print_scientific(char text[DECIMAL_TEXT_SIZE], int128_t value, int scale);

// ---- Floating point

// The nearest one. The scale may be any number.
double decimal_to_double(int128_t value, int scale);
float decimal_to_float(int128_t value, int scale);
// From the shortest digits that name `value`, rounded half up. False for NaN and infinities too.
bool decimal_from_double(double value, int scale, int128_t *out);
// The nearest decimal, found quickly. False when `value` is large or close to a tie.
bool decimal_near_double(double value, int scale, int64_t *out);

// ---- Types

// DECIMAL(precision, scale), with each cut down to 38.
const Type *decimal_type_bounded(Arena *arena, int precision, int scale);
// The type of an arithmetic result that needs these digits. Past 38 it gives up fractional digits,
// but keeps six of them.
const Type *decimal_type_adjusted(Arena *arena, int precision, int scale);
// The decimal type that stands for a numeric type: INT is DECIMAL(10,0), DOUBLE is DECIMAL(30,15).
const Type *decimal_type_for(Arena *arena, const Type *numeric);
