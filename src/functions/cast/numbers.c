// Casts among booleans, integers, floating-point numbers and decimals.
#include "functions/cast/kernels.h"
#include "types/decimal.h"
#include "types/powers_of_ten.h"

// ---- From integers, and from booleans, which are stored as the integers 0 and 1

INLINE bool narrow_to(Row row, Shape target) {
    int64_t value = arg_int(row, 0);
    row.shape = target;
    put_int(row, value);
    return shape_wrap(target, (uint64_t)value) == value || cast_wraps(row);
}

INLINE bool integer_to_boolean_row(Row row) { return put_bool(row, arg_int(row, 0) != 0); }
INLINE bool integer_to_tinyint_row(Row row) { return narrow_to(row, SHAPE_INT8); }
INLINE bool integer_to_smallint_row(Row row) { return narrow_to(row, SHAPE_INT16); }
INLINE bool integer_to_int_row(Row row) { return narrow_to(row, SHAPE_INT32); }
INLINE bool integer_to_bigint_row(Row row) { return put_int64(row, arg_int(row, 0)); }
INLINE bool integer_to_float_row(Row row) { return PUT(float, row, (float)arg_int(row, 0)); }
INLINE bool integer_to_double_row(Row row) { return put_double(row, (double)arg_int(row, 0)); }

INLINE bool integer_to_binary_row(Row row) {
    uint64_t big_endian = __builtin_bswap64((uint64_t)arg_int(row, 0));
    size_t width = layout_width((Layout)row.shape);
    return put_view(row, (Str){(const char *)(&big_endian + 1) - width, width});
}

KERNEL(integer_to_boolean, map_ints, integer_to_boolean_row)
KERNEL(integer_to_tinyint, map_ints, integer_to_tinyint_row)
KERNEL(integer_to_smallint, map_ints, integer_to_smallint_row)
SIMD_KERNEL(integer_to_int, map_ints, integer_to_int_row)
SIMD_KERNEL(integer_to_bigint, map_ints, integer_to_bigint_row)
KERNEL(integer_to_float, map_ints, integer_to_float_row)
SIMD_KERNEL(integer_to_double, map_ints, integer_to_double_row)
KERNEL(integer_to_binary, map_ints, integer_to_binary_row)

// ---- From floating point

// The JVM takes a double to a byte or a short by way of a saturated int.
INLINE bool double_to_integer_row(Row row) {
    double value = arg_double(row, 0);
    if (likely(fabs(value) < 0x1p63)) {
        int64_t whole = (int64_t)value;
        if (likely(shape_wrap(row.shape, (uint64_t)whole) == whole))
            return put_int(row, whole);
    }
    int64_t whole = double_to_long(value);
    put_int(row, row.shape == SHAPE_INT64 ? whole : MAX(MIN(whole, INT32_MAX), INT32_MIN));
    return (row.shape == SHAPE_INT64 && fabs(value) == 0x1p63) || cast_wraps(row);
}

INLINE bool double_to_decimal_row(Row row) {
    const Type *to = row.call->type;
    int128_t value;
    if (!isfinite(arg_double(row, 0)))
        return put_null(row);
    if (!decimal_from_double(arg_double(row, 0), to->scale, &value) ||
        !decimal_fits(value, to->precision))
        return cast_fails(row, raise_cast_precision);
    return put_decimal(row, value);
}

INLINE bool double_to_boolean_row(Row row) { return put_bool(row, arg_double(row, 0) != 0); }
INLINE bool double_to_float_row(Row row) { return PUT(float, row, (float)arg_double(row, 0)); }
INLINE bool float_to_double_row(Row row) { return put_double(row, ARG(float, row, 0)); }

KERNEL(double_to_boolean, map_dense, double_to_boolean_row, SHAPE_DOUBLE)
KERNEL(double_to_integer, map_to_ints, double_to_integer_row)
KERNEL(double_to_float, map_dense, double_to_float_row, SHAPE_DOUBLE)
KERNEL(double_to_decimal, map_rows, double_to_decimal_row)
SIMD_KERNEL(float_to_double, map_dense, float_to_double_row, SHAPE_FLOAT)

// ---- From decimals

static bool holds_64_bits(const Vector *vector) {
    return vector->type->layout == LAYOUT_INT64 || vector->encoding == ENCODING_NARROW;
}

INLINE bool decimal_to_boolean_row(Row row) { return put_bool(row, arg_decimal(row, 0) != 0); }

INLINE bool decimal_to_integer_row(Row row) {
    int128_t value = arg_decimal(row, 0), unit = decimal_powers[row.call->types[0]->scale];
    int128_t whole = decimal_is_narrow(value) && decimal_is_narrow(unit)
                         ? (int64_t)value / (int64_t)unit
                         : value / unit;
    put_int(row, (int64_t)whole);
    return shape_wrap(row.shape, (uint64_t)whole) == whole || cast_wraps(row);
}

INLINE bool decimal_to_float_row(Row row) {
    return PUT(float, row, decimal_to_float(arg_decimal(row, 0), row.call->types[0]->scale));
}

INLINE bool decimal_to_double_row(Row row) {
    return put_double(row, decimal_to_double(arg_decimal(row, 0), row.call->types[0]->scale));
}

KERNEL(decimal_to_boolean, map_rows, decimal_to_boolean_row)
KERNEL(decimal_to_integer, map_to_ints, decimal_to_integer_row)
KERNEL(decimal_to_floats, map_rows, decimal_to_float_row)

// Divides each value by `unit`, and is false if one needs over 52 bits. AVX2 cannot convert 64-bit
// integers, so they are added into the mantissa of a double.
INLINE bool divide_all_body(double *restrict out, const int64_t *restrict values, size_t count,
                            double unit) {
    const double anchor = 0x1.8p52;
    uint64_t spill = 0;
    for (size_t i = 0; i < count; i++) {
        union {
            uint64_t bits;
            double value;
        } sum = {(uint64_t)values[i] + load_64(&anchor)};
        spill |= (uint64_t)values[i] + BIT(51);
        out[i] = (sum.value - anchor) / unit;
    }
    return spill < BIT(52);
}
MULTIVERSION(bool, divide_all, (double *out, const int64_t *values, size_t count, double unit),
             (out, values, count, unit))

static Status decimal_to_doubles(Call *call) {
    const Vector *source = call->arguments[0];
    int scale = source->type->scale;
    if (holds_64_bits(source) && scale <= DECIMAL_64_PRECISION &&
        divide_all(call->result->data, source->data, call->count,
                   (double)small_powers_of_ten[scale]))
        return OK;
    return map_rows(call, decimal_to_double_row);
}

// ---- To decimals, from BIGINT or a decimal

INLINE bool rescale_row(Row row) {
    const Type *to = row.call->type;
    int128_t value;
    if (!decimal_rescale(arg_decimal(row, 0), row.call->types[0]->scale, to->scale, ROUND_HALF_UP,
                         &value) ||
        !decimal_fits(value, to->precision))
        return cast_fails(row, raise_cast_precision);
    return put_decimal(row, value);
}

// Multiplies each value by `factor`, and is false if one is greater in magnitude than `limit`.
INLINE bool multiply_all_body(int64_t *restrict out, const int64_t *restrict values, size_t count,
                              uint64_t factor, int64_t limit) {
    int64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        outside |= (values[i] > limit) | (values[i] < -limit);
        out[i] = (int64_t)((uint64_t)values[i] * factor);
    }
    return !outside;
}
MULTIVERSION(bool, multiply_all,
             (int64_t * out, const int64_t *values, size_t count, uint64_t factor, int64_t limit),
             (out, values, count, factor, limit))

static bool scale_up_in_64_bits(Call *call) {
    const Vector *source = call->arguments[0];
    const Type *to = call->type;
    int places = to->scale - source->type->scale;
    if (!holds_64_bits(source) || places < 0 || places > DECIMAL_64_PRECISION)
        return false;
    bool wide = to->layout == LAYOUT_INT128;
    uint64_t factor = small_powers_of_ten[places];
    uint64_t largest = wide ? INT64_MAX : small_powers_of_ten[to->precision] - 1;
    if (wide && places == 0) {
        call->result->data = source->data;
        call->result->capacity = 0;
    } else if (!multiply_all(call->result->data, source->data, call->count, factor,
                             (int64_t)(largest / factor))) {
        return false;
    }
    call->result->encoding = wide ? ENCODING_NARROW : ENCODING_FLAT;
    return true;
}

static Status rescale(Call *call) {
    return scale_up_in_64_bits(call) ? OK : map_rows(call, rescale_row);
}

// ---- Choosing

static Status by_way_of_widest(Call *call) {
    const Vector *widened;
    TRY(cast_part(call, call->arguments[0],
                  call->types[0]->kind == TYPE_FLOAT ? &type_double : &type_bigint, &widened));
    return cast_instead(call, widened, call->mode);
}

const Function cast_integer_to_binary = CAST_ENTRY(integer_to_binary, 0);
const Function cast_widened = CAST_ENTRY(by_way_of_widest, 0);

const Function *numeric_cast(const Type *from, const Type *to) {
    static const Function from_integer[] = {
        [TYPE_BOOLEAN] = CAST_ENTRY(integer_to_boolean, 0),
        [TYPE_TINYINT] = CAST_ENTRY(integer_to_tinyint, 0),
        [TYPE_SMALLINT] = CAST_ENTRY(integer_to_smallint, 0),
        [TYPE_INT] = CAST_ENTRY(integer_to_int, 0),
        [TYPE_BIGINT] = CAST_ENTRY(integer_to_bigint, 0),
        [TYPE_FLOAT] = CAST_ENTRY(integer_to_float, 0),
        [TYPE_DOUBLE] = CAST_ENTRY(integer_to_double, 0),
        [TYPE_DECIMAL] = CAST_ENTRY(rescale, 0),
    };
    static const Function from_double[] = {
        [TYPE_BOOLEAN] = CAST_ENTRY(double_to_boolean, 0),
        [TYPE_TINYINT... TYPE_BIGINT] = CAST_ENTRY(double_to_integer, 0),
        [TYPE_FLOAT] = CAST_ENTRY(double_to_float, 0),
        [TYPE_DECIMAL] = CAST_ENTRY(double_to_decimal, 0),
    };
    static const Function from_decimal[] = {
        [TYPE_BOOLEAN] = CAST_ENTRY(decimal_to_boolean, TAKES_NARROW),
        [TYPE_TINYINT... TYPE_BIGINT] = CAST_ENTRY(decimal_to_integer, TAKES_NARROW),
        [TYPE_FLOAT] = CAST_ENTRY(decimal_to_floats, TAKES_NARROW),
        [TYPE_DOUBLE] = CAST_ENTRY(decimal_to_doubles, TAKES_NARROW),
        [TYPE_DECIMAL] = CAST_ENTRY(rescale, TAKES_NARROW),
    };
    switch (from->kind) {
    case TYPE_FLOAT: return to->kind == TYPE_DOUBLE ? CAST_WITH(float_to_double) : &cast_widened;
    case TYPE_DOUBLE: return &from_double[to->kind];
    case TYPE_DECIMAL: return &from_decimal[to->kind];
    default:
        return to->kind == TYPE_DECIMAL && from->kind != TYPE_BIGINT ? &cast_widened
                                                                     : &from_integer[to->kind];
    }
}
