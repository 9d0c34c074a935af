// Each batch is first tried in 64 bits, in one loop that also gathers how large the operands were.
// If they turn out too large for that to be exact, the batch is done again a row at a time.
#include "functions/operators/decimal_arithmetic.h"

#include "functions/operators/operands.h"
#include "functions/row.h"
#include "types/decimal.h"

// ---- In 64 bits

typedef struct {
    const int64_t *a, *b;
    int64_t *out;
    size_t count;
} Lanes;

static bool lanes_of(Call *call, Lanes *lanes) {
    *lanes = (Lanes){.a = decimal_narrow_values(call->scratch, call->arguments[0]),
                     .out = call->result->data,
                     .count = call->count};
    lanes->b = lanes->a ? decimal_narrow_values(call->scratch, call->arguments[1]) : NULL;
    return lanes->b != NULL;
}

// OR these together, and every value lies within 2^bit_length(result) of zero.
INLINE uint64_t size_bits(int64_t value) { return (uint64_t)(value ^ value >> 63); }
INLINE int bit_length(uint64_t bits) { return 64 - __builtin_clzll(bits | 1); }

enum { SAFE_BITS = 62 };

// `sign` is -1 to subtract, else 0.
INLINE bool lanes_add_body(Lanes lanes, int64_t sign) {
    uint64_t spill = 0, half = BIT(SAFE_BITS - 1);
    INDEPENDENT_ITERATIONS
    for (size_t i = 0; i < lanes.count; i++) {
        uint64_t a = (uint64_t)lanes.a[i], b = (uint64_t)lanes.b[i];
        lanes.out[i] = (int64_t)(a + (b ^ (uint64_t)sign) - (uint64_t)sign);
        spill |= (a + half) | (b + half);
    }
    return spill >> SAFE_BITS == 0;
}

MULTIVERSION(bool, lanes_add, (Lanes lanes, int64_t sign), (lanes, sign))

INLINE bool lanes_multiply_body(Lanes lanes) {
    uint64_t a_bits = 0, b_bits = 0;
    INDEPENDENT_ITERATIONS
    for (size_t i = 0; i < lanes.count; i++) {
        lanes.out[i] = (int64_t)((uint64_t)lanes.a[i] * (uint64_t)lanes.b[i]);
        a_bits |= size_bits(lanes.a[i]);
        b_bits |= size_bits(lanes.b[i]);
    }
    return bit_length(a_bits) + bit_length(b_bits) <= SAFE_BITS;
}

MULTIVERSION(bool, lanes_multiply, (Lanes lanes), (lanes))

INLINE bool values_shift_body(const int64_t *values, int64_t factor, int64_t *out, size_t count) {
    uint64_t bits = 0;
    INDEPENDENT_ITERATIONS
    for (size_t i = 0; i < count; i++) {
        out[i] = (int64_t)((uint64_t)values[i] * (uint64_t)factor);
        bits |= size_bits(values[i]);
    }
    return bit_length(bits) + bit_length((uint64_t)factor) <= SAFE_BITS;
}

MULTIVERSION(bool, values_shift,
             (const int64_t *values, int64_t factor, int64_t *out, size_t count),
             (values, factor, out, count))

// Appends `digits` zeros to each value. False if they might not fit, or digits would be dropped.
static bool shift_digits(Call *call, const int64_t **values, int digits) {
    if (digits <= 0 || digits > DECIMAL_64_PRECISION)
        return digits == 0;
    const int64_t *original = *values;
    int64_t *shifted = RAW_ARRAY(call->scratch, int64_t, call->count);
    *values = shifted;
    return values_shift(original, (int64_t)decimal_powers[digits], shifted, call->count);
}

// An exact result always fits its type: that has either all the digits it could need, or 38.
static bool add_narrow(Call *call, int64_t sign) {
    Lanes lanes;
    return lanes_of(call, &lanes) &&
           shift_digits(call, &lanes.a, call->type->scale - call->types[0]->scale) &&
           shift_digits(call, &lanes.b, call->type->scale - call->types[1]->scale) &&
           lanes_add(lanes, sign);
}

static bool multiply_narrow(Call *call) {
    Lanes lanes;
    return call->type->scale == call->types[0]->scale + call->types[1]->scale &&
           lanes_of(call, &lanes) && lanes_multiply(lanes);
}

// Only the dividend, with the zeros that the result's scale asks for, needs 128 bits.
static bool divide_narrow(Call *call) {
    Lanes lanes;
    int digits = call->type->scale - call->types[0]->scale + call->types[1]->scale;
    if (digits < 0 || digits > DECIMAL_64_PRECISION + 1 || !lanes_of(call, &lanes))
        return false;
    uint64_t factor = (uint64_t)decimal_powers[digits];
    Columns columns = call_columns(call);
    for (size_t i = 0; i < lanes.count; i++) {
        int64_t a = lanes.a[i], b = lanes.b[i];
        if (unlikely(b == 0) && vector_is_valid(call->result, i))
            return false;
        uint64_t dividend = a < 0 ? -(uint64_t)a : (uint64_t)a;
        uint64_t divisor = b < 0 ? -(uint64_t)b : (uint64_t)b + (b == 0);
        int128_t size = (int128_t)(((uint128_t)dividend * factor + divisor / 2) / divisor);
        put_decimal((Row){call, columns, i}, (a ^ b) < 0 ? -size : size);
    }
    return true;
}

// ---- A row at a time

typedef bool Operation(int128_t a, int a_scale, int128_t b, int b_scale, int result_scale,
                       int128_t *out);

INLINE bool apply_row(Row row, Operation *operation) {
    const Call *call = row.call;
    int128_t result;
    if (likely(operation(arg_decimal(row, 0), call->types[0]->scale, arg_decimal(row, 1),
                         call->types[1]->scale, call->type->scale, &result) &&
               decimal_fits(result, call->type->precision)))
        return put_decimal(row, result);
    return row_fail(row, E_NUMERIC_VALUE_OUT_OF_RANGE__WITH_SUGGESTION,
                    "The result does not fit DECIMAL(%d,%d).", call->type->precision,
                    call->type->scale);
}

static bool subtract(int128_t a, int a_scale, int128_t b, int b_scale, int scale, int128_t *out) {
    return decimal_add(a, a_scale, -b, b_scale, scale, out);
}

static bool pmod(int128_t a, int a_scale, int128_t b, int b_scale, int scale, int128_t *out) {
    return decimal_remainder(a, a_scale, b, b_scale, scale, out) &&
           (*out >= 0 || b < 0 || decimal_add(*out, scale, b, b_scale, scale, out));
}

INLINE bool add_row(Row row) { return apply_row(row, decimal_add); }
INLINE bool subtract_row(Row row) { return apply_row(row, subtract); }
INLINE bool multiply_row(Row row) { return apply_row(row, decimal_multiply); }

INLINE bool divide_row(Row row) {
    return arg_decimal(row, 1) == 0 ? fail_division(row) : apply_row(row, decimal_divide);
}

INLINE bool remainder_row(Row row) {
    return arg_decimal(row, 1) == 0 ? fail_remainder(row) : apply_row(row, decimal_remainder);
}

INLINE bool pmod_row(Row row) {
    return arg_decimal(row, 1) == 0 ? fail_remainder(row) : apply_row(row, pmod);
}

// Spark keeps the low 64 bits of a quotient that is too large for BIGINT, even in ANSI mode.
INLINE bool quotient_row(Row row) {
    const Type *const *types = row.call->types;
    int128_t divisor = arg_decimal(row, 1), quotient;
    if (divisor == 0)
        return fail_division(row);
    if (decimal_quotient(arg_decimal(row, 0), types[0]->scale, divisor, types[1]->scale, &quotient))
        return put_int64(row, (int64_t)quotient);
    return row_fail(row, E_NUMERIC_VALUE_OUT_OF_RANGE__WITH_SUGGESTION,
                    "The quotient has more than 38 digits.");
}

INLINE bool negate_row(Row row) { return put_decimal(row, -arg_decimal(row, 0)); }

INLINE bool abs_row(Row row) {
    int128_t value = arg_decimal(row, 0);
    return put_decimal(row, value < 0 ? -value : value);
}

// ---- Kernels

static Status done_narrow(Call *call) {
    decimal_mark_narrow(call->result);
    return OK;
}

Status add_decimals(Call *call) {
    return add_narrow(call, 0) ? done_narrow(call) : map_rows(call, add_row);
}

Status subtract_decimals(Call *call) {
    return add_narrow(call, -1) ? done_narrow(call) : map_rows(call, subtract_row);
}

Status multiply_decimals(Call *call) {
    return multiply_narrow(call) ? done_narrow(call) : map_rows(call, multiply_row);
}

Status divide_decimals(Call *call) { return divide_narrow(call) ? OK : map_rows(call, divide_row); }

Status quotient_decimals(Call *call) { return map_rows(call, quotient_row); }
Status remainder_decimals(Call *call) { return map_rows(call, remainder_row); }
Status pmod_decimals(Call *call) { return map_rows(call, pmod_row); }
Status negate_decimals(Call *call) { return map_rows(call, negate_row); }
Status abs_decimals(Call *call) { return map_rows(call, abs_row); }
