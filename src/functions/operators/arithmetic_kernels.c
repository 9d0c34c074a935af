#include "functions/operators/arithmetic_kernels.h"

#include "functions/operators/decimal_arithmetic.h"
#include "functions/operators/operands.h"

#include <inttypes.h>

// ---- Integers. Each puts the wrapped result, which is the answer without ANSI.

INLINE bool overflow_binary(Row row, char symbol) {
    return row_overflow(
        row, row.shape < SHAPE_INT32 ? E_BINARY_ARITHMETIC_OVERFLOW : E_ARITHMETIC_OVERFLOW,
        "%" PRId64 " %c %" PRId64 " overflows %s.", arg_int(row, 0), symbol, arg_int(row, 1),
        type_sql(row.call->scratch, row.call->type));
}

// __builtin_add_overflow and its kin would not vectorize.
INLINE bool add_int_row(Row row) {
    int64_t a = arg_int(row, 0), b = arg_int(row, 1);
    int64_t sum = shape_wrap(row.shape, (uint64_t)a + (uint64_t)b);
    put_int(row, sum);
    return ((a ^ sum) & (b ^ sum)) >= 0 || overflow_binary(row, '+');
}

INLINE bool subtract_int_row(Row row) {
    int64_t a = arg_int(row, 0), b = arg_int(row, 1);
    int64_t difference = shape_wrap(row.shape, (uint64_t)a - (uint64_t)b);
    put_int(row, difference);
    return ((a ^ b) & (a ^ difference)) >= 0 || overflow_binary(row, '-');
}

INLINE bool multiply_int_row(Row row) {
    int64_t a = arg_int(row, 0), b = arg_int(row, 1), product;
    bool fits;
    if (row.shape == SHAPE_INT64) {
        fits = !__builtin_mul_overflow(a, b, &product);
    } else {
        product = a * b;
        fits = product == shape_wrap(row.shape, (uint64_t)product);
    }
    put_int(row, product);
    return fits || overflow_binary(row, '*');
}

INLINE bool put_negated(Row row, int64_t value) {
    int64_t negated = shape_wrap(row.shape, -(uint64_t)value);
    put_int(row, negated);
    return (value & negated) >= 0 ||
           row_overflow(row, E_ARITHMETIC_OVERFLOW, "The opposite of %" PRId64 " overflows %s.",
                        value, type_sql(row.call->scratch, row.call->type));
}

INLINE bool negate_int_row(Row row) { return put_negated(row, arg_int(row, 0)); }

INLINE bool abs_int_row(Row row) {
    int64_t value = arg_int(row, 0);
    return value < 0 ? put_negated(row, value) : put_int(row, value);
}

INLINE bool quotient_int_row(Row row) {
    int64_t a = arg_int(row, 0), b = arg_int(row, 1);
    return b == 0 ? fail_division(row) : b == -1 ? put_negated(row, a) : put_int(row, a / b);
}

// The processor traps on the lowest integer divided by -1.
INLINE int64_t int_remainder(Shape shape, int64_t a, int64_t b) {
    return b == -1 ? 0 : shape == SHAPE_INT64 ? a % b : (int32_t)a % (int32_t)b;
}

INLINE bool remainder_int_row(Row row) {
    int64_t a = arg_int(row, 0), b = arg_int(row, 1);
    return b == 0 ? fail_remainder(row) : put_int(row, int_remainder(row.shape, a, b));
}

INLINE bool pmod_int_row(Row row) {
    int64_t a = arg_int(row, 0), b = arg_int(row, 1);
    if (b == 0)
        return fail_remainder(row);
    int64_t rest = int_remainder(row.shape, a, b);
    if (rest < 0) // Java adds in at least 32 bits, and wraps
        rest = shape_wrap(MAX(row.shape, SHAPE_INT32), (uint64_t)rest + (uint64_t)b) % b;
    return put_int(row, rest);
}

SIMD_KERNEL(add_ints, map_ints, add_int_row)
SIMD_KERNEL(subtract_ints, map_ints, subtract_int_row)
SIMD_KERNEL(multiply_ints, map_ints, multiply_int_row)
KERNEL(quotient_ints, map_shaped, quotient_int_row, SHAPE_INT64)
KERNEL(remainder_ints, map_ints, remainder_int_row)
KERNEL(pmod_ints, map_ints, pmod_int_row)
KERNEL(negate_ints, map_ints, negate_int_row)
KERNEL(abs_ints, map_ints, abs_int_row)

// ---- Floating point. Working on floats as doubles and rounding back gives the same results.

INLINE bool add_real_row(Row row) { return put_real(row, arg_real(row, 0) + arg_real(row, 1)); }
INLINE bool subtract_real_row(Row row) {
    return put_real(row, arg_real(row, 0) - arg_real(row, 1));
}
INLINE bool multiply_real_row(Row row) {
    return put_real(row, arg_real(row, 0) * arg_real(row, 1));
}
INLINE bool negate_real_row(Row row) { return put_real(row, -arg_real(row, 0)); }
INLINE bool abs_real_row(Row row) { return put_real(row, fabs(arg_real(row, 0))); }

INLINE bool divide_real_row(Row row) {
    double divisor = arg_real(row, 1);
    put_real(row, arg_real(row, 0) / divisor);
    return divisor != 0 || fail_division(row);
}

INLINE bool remainder_real_row(Row row) {
    double divisor = arg_real(row, 1);
    return divisor == 0 ? fail_remainder(row) : put_real(row, fmod(arg_real(row, 0), divisor));
}

INLINE bool pmod_real_row(Row row) {
    double divisor = arg_real(row, 1), rest = fmod(arg_real(row, 0), divisor);
    double sum = row.shape == SHAPE_FLOAT ? (float)(rest + divisor) : rest + divisor;
    return divisor == 0 ? fail_remainder(row) : put_real(row, rest < 0 ? fmod(sum, divisor) : rest);
}

SIMD_KERNEL(add_reals, map_reals, add_real_row)
SIMD_KERNEL(subtract_reals, map_reals, subtract_real_row)
SIMD_KERNEL(multiply_reals, map_reals, multiply_real_row)
SIMD_KERNEL(divide_reals, map_dense, divide_real_row, SHAPE_DOUBLE)
KERNEL(remainder_reals, map_reals, remainder_real_row)
KERNEL(pmod_reals, map_reals, pmod_real_row)
KERNEL(negate_reals, map_reals, negate_real_row)
KERNEL(abs_reals, map_reals, abs_real_row)

// ---- By type

static bool is_decimal(const Call *call) { return call->types[0]->kind == TYPE_DECIMAL; }

static Status by_type(Call *call, Kernel *ints, Kernel *reals, Kernel *decimals) {
    return (is_decimal(call) ? decimals : type_is_floating(call->types[0]) ? reals : ints)(call);
}

Status add_numbers(Call *call) { return by_type(call, add_ints, add_reals, add_decimals); }

Status subtract_numbers(Call *call) {
    return by_type(call, subtract_ints, subtract_reals, subtract_decimals);
}

Status multiply_numbers(Call *call) {
    return by_type(call, multiply_ints, multiply_reals, multiply_decimals);
}

Status divide_numbers(Call *call) {
    return is_decimal(call) ? divide_decimals(call) : divide_reals(call);
}

Status quotient_numbers(Call *call) {
    return is_decimal(call) ? quotient_decimals(call) : quotient_ints(call);
}

Status remainder_numbers(Call *call) {
    return by_type(call, remainder_ints, remainder_reals, remainder_decimals);
}

Status pmod_numbers(Call *call) { return by_type(call, pmod_ints, pmod_reals, pmod_decimals); }

Status negate_numbers(Call *call) {
    return by_type(call, negate_ints, negate_reals, negate_decimals);
}

Status abs_numbers(Call *call) { return by_type(call, abs_ints, abs_reals, abs_decimals); }
