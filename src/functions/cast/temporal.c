// Casts among dates, times, timestamps and intervals, and between them and numbers.
#include "functions/cast/kernels.h"
#include "types/datetime/interval.h"
#include "types/decimal.h"

// Spark raises these overflows whether or not ANSI mode is on.
INLINE bool overflows(Row row, CastError *raise) {
    return row.call->mode == MODE_TRY ? put_null(row) : raise(row.call, row.index) == OK;
}

static Status raise_too_distant(Call *call, size_t row) {
    Status raised = raise_cast_overflow(call, row);
    call->ctx->error.condition = E_UNNAMED;
    return raised;
}

// ---- Among dates and timestamps

INLINE const TimeZone *row_zone(Row row) { return ((const CastState *)row.call->state)->zone; }

static const TimeZone *zone_of(const Call *call, const Type *timestamp) {
    return timestamp->kind == TYPE_TIMESTAMP ? cast_zones(call)->session : &time_zone_utc;
}

INLINE bool date_to_timestamp_row(Row row) {
    int64_t micros;
    return timestamp_from_date(row_zone(row), arg_int32(row, 0), &micros)
               ? put_int64(row, micros)
               : overflows(row, raise_too_distant);
}

INLINE bool timestamp_to_date_row(Row row) {
    return put_int32(row, (int32_t)timestamp_to_local(row_zone(row), arg_int64(row, 0)).days);
}

INLINE bool drop_zone_row(Row row) {
    int64_t micros;
    return local_to_micros(timestamp_to_local(row_zone(row), arg_int64(row, 0)), &micros)
               ? put_int64(row, micros)
               : overflows(row, raise_too_distant);
}

INLINE bool add_zone_row(Row row) {
    int64_t micros;
    return timestamp_from_local(row_zone(row), local_from_micros(arg_int64(row, 0)), &micros)
               ? put_int64(row, micros)
               : overflows(row, raise_too_distant);
}

INLINE Status map_in_zone(Call *call, RowFunction *function, const TimeZone *zone) {
    ((CastState *)call->state)->zone = zone;
    return map_rows(call, function);
}

KERNEL(date_to_timestamp, map_in_zone, date_to_timestamp_row, zone_of(call, call->type))
KERNEL(timestamp_to_date, map_in_zone, timestamp_to_date_row, zone_of(call, call->types[0]))

// In UTC the wall clock is the instant.
INLINE Status change_zone(Call *call, RowFunction *function) {
    const TimeZone *zone = cast_zones(call)->session;
    return !zone->rules && zone->offset == 0 ? same_bits(call) : map_in_zone(call, function, zone);
}

KERNEL(drop_zone, change_zone, drop_zone_row)
KERNEL(add_zone, change_zone, add_zone_row)

// ---- From numbers

INLINE bool boolean_to_timestamp_row(Row row) { return put_int64(row, arg_bool(row, 0)); }

INLINE bool bigint_to_timestamp_row(Row row) {
    int64_t seconds = arg_int64(row, 0), micros;
    bool saturated = __builtin_mul_overflow(seconds, MICROS_PER_SECOND, &micros);
    return put_int64(row, !saturated ? micros : seconds < 0 ? INT64_MIN : INT64_MAX);
}

INLINE bool double_to_timestamp_row(Row row) {
    double seconds = arg_double(row, 0), micros = seconds * MICROS_PER_SECOND;
    if (!isfinite(seconds))
        return cast_fails(row, raise_cast_malformed);
    put_int64(row, double_to_long(micros));
    return fabs(micros) <= 0x1p63 || cast_wraps(row);
}

// Spark works to 34 digits, and then keeps the low 64 bits in every mode.
INLINE bool decimal_to_timestamp_row(Row row) {
    enum { KEPT_DIGITS = 34 };
    int128_t value = arg_decimal(row, 0);
    if (unlikely(!decimal_fits(value, KEPT_DIGITS))) {
        int dropped = decimal_digits(value) - KEPT_DIGITS;
        decimal_rescale(value, dropped, 0, ROUND_HALF_EVEN, &value);
        value *= decimal_powers[dropped];
    }
    int places = 6 - row.call->types[0]->scale;
    return put_int64(row, places < 0
                              ? (int64_t)(value / decimal_powers[-places])
                              : (int64_t)((uint64_t)value * (uint64_t)decimal_powers[places]));
}

// The number counts the type's last unit.
INLINE bool number_to_interval_row(Row row) {
    int128_t amount;
    bool fits = decimal_multiply(arg_decimal(row, 0), row.call->types[0]->scale,
                                 interval_unit_size(row.call->type->last_unit), 0, 0, &amount) &&
                shape_wrap(row.shape, (uint64_t)amount) == amount;
    return fits ? put_int(row, (int64_t)amount) : overflows(row, raise_cast_overflow);
}

KERNEL(boolean_to_timestamp, map_rows, boolean_to_timestamp_row)
KERNEL(bigint_to_timestamp, map_rows, bigint_to_timestamp_row)
KERNEL(double_to_timestamp, map_rows, double_to_timestamp_row)
KERNEL(decimal_to_timestamp, map_rows, decimal_to_timestamp_row)
KERNEL(number_to_interval, map_to_ints, number_to_interval_row)

// ---- To numbers: a number stands in for each value, and a numeric cast does the rest

static Vector *stand_in(Call *call, const Type *type, void *values) {
    Vector *vector = vector_wrap(call->scratch, type, values, call->count);
    vector->validity = call->arguments[0]->validity;
    vector->encoding = type->layout == LAYOUT_INT128 ? ENCODING_NARROW : ENCODING_FLAT;
    return vector;
}

INLINE Vector *whole_units(Call *call, int64_t unit, bool floor) {
    const Vector *source = call->arguments[0];
    int64_t *units = RAW_ARRAY(call->scratch, int64_t, call->count);
    if (source->type->layout == LAYOUT_INT32)
        for (size_t i = 0; i < call->count; i++)
            units[i] = ((const int32_t *)source->data)[i] / unit;
    else
        for (size_t i = 0; i < call->count; i++) {
            int64_t value = ((const int64_t *)source->data)[i];
            units[i] = floor ? floor_divide(value, unit) : value / unit;
        }
    return stand_in(call, &type_bigint, units);
}

static Vector *as_decimal(Call *call, int scale) {
    return stand_in(call, type_decimal(call->scratch, 19, scale), call->arguments[0]->data);
}

// These give NULL where a numeric cast would wrap around.
static EvalMode mode_without_wrapping(const Call *call) {
    return call->mode == MODE_LEGACY ? MODE_TRY : call->mode;
}

static Status timestamp_to_number(Call *call) {
    const int64_t *micros = call->arguments[0]->data;
    if (call->type->kind == TYPE_BOOLEAN)
        return cast_instead(call, as_decimal(call, 6), call->mode);
    if (type_is_integral(call->type))
        return cast_instead(call, whole_units(call, MICROS_PER_SECOND, true),
                            mode_without_wrapping(call));
    double *seconds = RAW_ARRAY(call->scratch, double, call->count);
    for (size_t i = 0; i < call->count; i++)
        seconds[i] = (double)micros[i] / MICROS_PER_SECOND;
    return cast_instead(call, stand_in(call, &type_double, seconds), call->mode);
}

static Status time_to_number(Call *call) {
    return cast_instead(call,
                        call->type->kind == TYPE_DECIMAL
                            ? as_decimal(call, 9)
                            : whole_units(call, NANOS_PER_SECOND, true),
                        mode_without_wrapping(call));
}

static Status interval_to_number(Call *call) {
    IntervalUnit unit = call->types[0]->last_unit;
    bool fractional = unit == UNIT_SECOND && call->type->kind == TYPE_DECIMAL;
    return cast_instead(
        call, fractional ? as_decimal(call, 6) : whole_units(call, interval_unit_size(unit), false),
        call->mode == MODE_LEGACY ? MODE_ANSI : call->mode);
}

// ---- To a coarser type of the same kind

INLINE bool truncate_row(Row row) {
    const Type *to = row.call->type;
    int64_t unit = to->kind == TYPE_TIME ? (int64_t)decimal_powers[9 - to->precision]
                                         : interval_unit_size(to->last_unit);
    return put_int(row, arg_int(row, 0) / unit * unit);
}

KERNEL(truncate_units, map_to_ints, truncate_row)

// ---- Choosing

static const Function *cast_from_number(const Type *from, const Type *to) {
    if (from->kind == TYPE_BOOLEAN)
        return CAST_WITH(boolean_to_timestamp);
    if (from->kind < TYPE_BIGINT || from->kind == TYPE_FLOAT)
        return &cast_widened;
    if (to->kind != TYPE_TIMESTAMP)
        return CAST_WITH(number_to_interval);
    return from->kind == TYPE_BIGINT   ? CAST_WITH(bigint_to_timestamp)
           : from->kind == TYPE_DOUBLE ? CAST_WITH(double_to_timestamp)
                                       : CAST_WITH(decimal_to_timestamp);
}

const Function *temporal_cast(const Type *from, const Type *to) {
    if (from->kind == to->kind)
        return CAST_WITH(truncate_units);
    if (to->kind == TYPE_DATE)
        return CAST_WITH(timestamp_to_date);
    switch (from->kind) {
    case TYPE_DATE: return type_is_timestamp(to) ? CAST_WITH(date_to_timestamp) : &cast_to_null;
    case TYPE_TIME: return CAST_WITH(time_to_number);
    case TYPE_TIMESTAMP:
        return type_is_timestamp(to) ? CAST_WITH(drop_zone) : CAST_WITH(timestamp_to_number);
    case TYPE_TIMESTAMP_NTZ: return CAST_WITH(add_zone);
    case TYPE_YEAR_MONTH:
    case TYPE_DAY_TIME: return CAST_WITH(interval_to_number);
    default: return cast_from_number(from, to);
    }
}
