#include "types/decimal.h"

static uint128_t magnitude(int128_t value) {
    return value < 0 ? -(uint128_t)value : (uint128_t)value;
}

static bool give(uint128_t size, bool negative, int128_t *out) {
    *out = (int128_t)(negative ? -size : size);
    return size < (uint128_t)decimal_powers[DECIMAL_MAX_PRECISION];
}

// One division of 64 bits costs a fraction of one of 128.
INLINE uint128_t divide_sizes(uint128_t dividend, uint128_t divisor, uint128_t *remainder) {
    uint128_t quotient =
        (dividend | divisor) >> 64 ? dividend / divisor : (uint64_t)dividend / (uint64_t)divisor;
    *remainder = dividend - quotient * divisor;
    return quotient;
}

// ---- Unsigned integers of 256 bits, which hold the product of any two decimals

enum { LIMBS = 4 };

typedef struct {
    uint64_t limbs[LIMBS]; // lowest first
} Wide;

static Wide wide_of(uint128_t value) { return (Wide){{(uint64_t)value, (uint64_t)(value >> 64)}}; }

static bool wide_give(Wide value, bool negative, int128_t *out) {
    return give((uint128_t)value.limbs[1] << 64 | value.limbs[0], negative, out) &&
           (value.limbs[2] | value.limbs[3]) == 0;
}

static int wide_compare(Wide a, Wide b) {
    for (int i = LIMBS - 1; i >= 0; i--)
        if (a.limbs[i] != b.limbs[i])
            return COMPARE(a.limbs[i], b.limbs[i]);
    return 0;
}

static Wide wide_add(Wide a, Wide b) {
    uint128_t carry = 0;
    for (int i = 0; i < LIMBS; i++, carry >>= 64) {
        carry += (uint128_t)a.limbs[i] + b.limbs[i];
        a.limbs[i] = (uint64_t)carry;
    }
    return a;
}

static Wide wide_subtract(Wide a, Wide b) {
    int128_t borrow = 0;
    for (int i = 0; i < LIMBS; i++, borrow >>= 64) {
        borrow += (int128_t)a.limbs[i] - b.limbs[i];
        a.limbs[i] = (uint64_t)borrow;
    }
    return a;
}

// False on overflow.
static bool wide_multiply(Wide *value, uint128_t factor) {
    uint64_t product[LIMBS + 2] = {0};
    for (int j = 0; j < 2; j++) {
        uint128_t carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64) {
            carry += (uint128_t)value->limbs[i] * (uint64_t)(factor >> 64 * j) + product[i + j];
            product[i + j] = (uint64_t)carry;
        }
        product[LIMBS + j] = (uint64_t)carry;
    }
    memcpy(value->limbs, product, sizeof value->limbs);
    return (product[LIMBS] | product[LIMBS + 1]) == 0;
}

static bool wide_shift_digits(Wide *value, int digits) {
    for (; digits > 0; digits -= DECIMAL_MAX_PRECISION)
        if (!wide_multiply(value, (uint128_t)decimal_powers[MIN(digits, DECIMAL_MAX_PRECISION)]))
            return false;
    return true;
}

// The size of `value` with up to 38 more digits, which cannot overflow.
static Wide wide_scaled(int128_t value, int digits) {
    Wide size = wide_of(magnitude(value));
    wide_shift_digits(&size, digits);
    return size;
}

static void limbs_shift_left(uint64_t out[LIMBS + 1], Wide value, int bits) {
    uint128_t carry = 0;
    for (int i = 0; i < LIMBS; i++, carry >>= 64) {
        carry |= (uint128_t)value.limbs[i] << bits;
        out[i] = (uint64_t)carry;
    }
    out[LIMBS] = (uint64_t)carry;
}

// One step of long division: takes from `rest` as many divisors as it can, and returns how many.
static uint64_t limbs_reduce(uint64_t *rest, const uint64_t *divisor, int length) {
    uint128_t top = (uint128_t)rest[length] << 64 | rest[length - 1];
    uint64_t guess =
        rest[length] >= divisor[length - 1] ? UINT64_MAX : (uint64_t)(top / divisor[length - 1]);
    uint128_t product = 0;
    int128_t borrow = 0;
    for (int i = 0; i <= length; i++, product >>= 64, borrow >>= 64) {
        product += (uint128_t)guess * divisor[i];
        borrow += (int128_t)rest[i] - (uint64_t)product;
        rest[i] = (uint64_t)borrow;
    }
    for (; borrow < 0; guess--) { // the guess is at most two too high
        uint128_t carry = 0;
        for (int i = 0; i <= length; i++, carry >>= 64) {
            carry += (uint128_t)rest[i] + divisor[i];
            rest[i] = (uint64_t)carry;
        }
        borrow += (int128_t)carry;
    }
    return guess;
}

// Knuth's algorithm D.
static Wide wide_divide(Wide dividend, Wide divisor, Wide *remainder) {
    int length = LIMBS;
    while (length > 1 && divisor.limbs[length - 1] == 0)
        length--;
    int shift = __builtin_clzll(divisor.limbs[length - 1]);
    uint64_t rest[LIMBS + 1], normal[LIMBS + 1];
    limbs_shift_left(rest, dividend, shift);
    limbs_shift_left(normal, divisor, shift);
    Wide quotient = {0};
    for (int i = LIMBS - length; i >= 0; i--)
        quotient.limbs[i] = limbs_reduce(rest + i, normal, length);
    for (int i = 0; i < LIMBS; i++)
        remainder->limbs[i] = (uint64_t)(((uint128_t)rest[i + 1] << 64 | rest[i]) >> shift);
    return quotient;
}

// dividend * 10^digits / divisor, rounded half up.
static bool wide_give_ratio(Wide dividend, Wide divisor, int digits, bool negative, int128_t *out) {
    if (!wide_shift_digits(&dividend, digits) || !wide_shift_digits(&divisor, -digits))
        return false;
    Wide remainder, quotient = wide_divide(dividend, divisor, &remainder);
    if (wide_compare(remainder, wide_subtract(divisor, remainder)) >= 0)
        quotient = wide_add(quotient, wide_of(1));
    return wide_give(quotient, negative, out);
}

// ---- Arithmetic

int decimal_digits(int128_t value) {
    uint128_t size = magnitude(value) | 1;
    uint64_t high = (uint64_t)(size >> 64);
    int bits = high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)size);
    int digits = bits * 1233 >> 12; // log10(2), from below
    return digits + (size >= (uint128_t)decimal_powers[digits]);
}

// `half` compares the digits that were dropped, which are not all zero, with half a unit.
static bool rounds_away(Rounding rounding, int half, bool odd, bool negative) {
    switch (rounding) {
    case ROUND_HALF_UP: return half >= 0;
    case ROUND_HALF_EVEN: return half > 0 || (half == 0 && odd);
    case ROUND_FLOOR: return negative;
    case ROUND_CEILING: return !negative;
    default: return false;
    }
}

bool decimal_rescale(int128_t value, int from_scale, int to_scale, Rounding rounding,
                     int128_t *out) {
    int64_t added = (int64_t)to_scale - from_scale;
    if (value == 0)
        return give(0, false, out);
    if (added >= 0) {
        if (added > DECIMAL_MAX_PRECISION ||
            !decimal_fits(value, DECIMAL_MAX_PRECISION - (int)added))
            return false;
        *out = value * decimal_powers[added];
        return true;
    }
    if (-added > DECIMAL_MAX_PRECISION)
        return give(rounds_away(rounding, -1, false, value < 0), value < 0, out);
    uint128_t unit = (uint128_t)decimal_powers[-added], dropped;
    uint128_t kept = divide_sizes(magnitude(value), unit, &dropped);
    kept += dropped != 0 && rounds_away(rounding, COMPARE(dropped, unit / 2), kept & 1, value < 0);
    return give(kept, value < 0, out);
}

int decimal_compare(int128_t a, int a_scale, int128_t b, int b_scale) {
    if (a_scale == b_scale || (a < 0) != (b < 0))
        return COMPARE(a, b);
    int order = wide_compare(wide_scaled(a, b_scale - a_scale), wide_scaled(b, a_scale - b_scale));
    return a < 0 ? -order : order;
}

// Brings both to the larger scale. False, with neither changed, if that takes more than 38 digits.
static bool align(int128_t *a, int a_scale, int128_t *b, int b_scale) {
    return a_scale < b_scale ? decimal_rescale(*a, a_scale, b_scale, ROUND_DOWN, a)
                             : decimal_rescale(*b, b_scale, a_scale, ROUND_DOWN, b);
}

bool decimal_add(int128_t a, int a_scale, int128_t b, int b_scale, int result_scale,
                 int128_t *out) {
    int scale = MAX(a_scale, b_scale);
    if (align(&a, a_scale, &b, b_scale)) {
        int128_t sum;
        if (!__builtin_add_overflow(a, b, &sum) && decimal_fits(sum, DECIMAL_MAX_PRECISION))
            return decimal_rescale(sum, scale, result_scale, ROUND_HALF_UP, out);
        a_scale = b_scale = scale;
    }
    Wide x = wide_scaled(a, scale - a_scale), y = wide_scaled(b, scale - b_scale);
    bool first_is_larger = wide_compare(x, y) >= 0;
    Wide size = (a < 0) == (b < 0) ? wide_add(x, y)
                : first_is_larger  ? wide_subtract(x, y)
                                   : wide_subtract(y, x);
    bool negative = (first_is_larger ? a : b) < 0;
    return wide_give_ratio(size, wide_of(1), result_scale - scale, negative, out);
}

bool decimal_multiply(int128_t a, int a_scale, int128_t b, int b_scale, int result_scale,
                      int128_t *out) {
    int scale = a_scale + b_scale;
    int128_t product;
    if (!__builtin_mul_overflow(a, b, &product) && decimal_fits(product, DECIMAL_MAX_PRECISION))
        return decimal_rescale(product, scale, result_scale, ROUND_HALF_UP, out);
    Wide size = wide_of(magnitude(a));
    wide_multiply(&size, magnitude(b));
    return wide_give_ratio(size, wide_of(1), result_scale - scale, (a < 0) != (b < 0), out);
}

bool decimal_divide(int128_t a, int a_scale, int128_t b, int b_scale, int result_scale,
                    int128_t *out) {
    int digits = result_scale - a_scale + b_scale;
    bool negative = (a < 0) != (b < 0);
    uint128_t divisor = magnitude(b), dividend, remainder;
    if (digits < 0 || digits > DECIMAL_MAX_PRECISION ||
        __builtin_mul_overflow(magnitude(a), (uint128_t)decimal_powers[digits], &dividend))
        return wide_give_ratio(wide_of(magnitude(a)), wide_of(divisor), digits, negative, out);
    uint128_t quotient = divide_sizes(dividend, divisor, &remainder);
    return give(quotient + (remainder >= divisor - remainder), negative, out);
}

// The sizes of the whole quotient and of the remainder, which has the larger of the two scales.
static Wide divide_whole(int128_t a, int a_scale, int128_t b, int b_scale, Wide *remainder) {
    if (!align(&a, a_scale, &b, b_scale))
        return wide_divide(wide_scaled(a, b_scale - a_scale), wide_scaled(b, a_scale - b_scale),
                           remainder);
    uint128_t rest, quotient = divide_sizes(magnitude(a), magnitude(b), &rest);
    *remainder = wide_of(rest);
    return wide_of(quotient);
}

bool decimal_remainder(int128_t a, int a_scale, int128_t b, int b_scale, int result_scale,
                       int128_t *out) {
    Wide remainder;
    divide_whole(a, a_scale, b, b_scale, &remainder);
    return wide_give(remainder, a < 0, out) &&
           decimal_rescale(*out, MAX(a_scale, b_scale), result_scale, ROUND_HALF_UP, out);
}

bool decimal_quotient(int128_t a, int a_scale, int128_t b, int b_scale, int128_t *out) {
    Wide remainder;
    return wide_give(divide_whole(a, a_scale, b, b_scale, &remainder), (a < 0) != (b < 0), out);
}

// ---- Types

const Type *decimal_type_bounded(Arena *arena, int precision, int scale) {
    return type_decimal(arena, MIN(precision, DECIMAL_MAX_PRECISION),
                        MIN(scale, DECIMAL_MAX_PRECISION));
}

const Type *decimal_type_adjusted(Arena *arena, int precision, int scale) {
    enum { KEPT_SCALE = 6 };
    if (precision <= DECIMAL_MAX_PRECISION)
        return type_decimal(arena, precision, scale);
    int room = DECIMAL_MAX_PRECISION - (precision - scale), kept = MIN(scale, KEPT_SCALE);
    return type_decimal(arena, DECIMAL_MAX_PRECISION, MAX(room, kept));
}

const Type *decimal_type_for(Arena *arena, const Type *numeric) {
    switch (numeric->kind) {
    case TYPE_TINYINT: return type_decimal(arena, 3, 0);
    case TYPE_SMALLINT: return type_decimal(arena, 5, 0);
    case TYPE_INT: return type_decimal(arena, 10, 0);
    case TYPE_BIGINT: return type_decimal(arena, 20, 0);
    case TYPE_FLOAT: return type_decimal(arena, 14, 7);
    case TYPE_DOUBLE: return type_decimal(arena, 30, 15);
    default: return numeric;
    }
}
