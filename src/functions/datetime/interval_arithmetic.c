// Arithmetic on intervals.
#include "functions/datetime/arithmetic_kernels.h"
#include "functions/datetime/common.h"
#include "types/decimal.h"

// ---- Year-month and day-time: one integer, which never wraps around

INLINE bool put_exact(Row row, int128_t value, Condition condition) {
    return shape_wrap(row.shape, (uint64_t)value) == value
               ? put_int(row, (int64_t)value)
               : row_raise(row, condition, "The interval overflows.");
}

INLINE bool add_row(Row row) {
    return put_exact(row, (int128_t)arg_int(row, 0) + arg_int(row, 1),
                     E_INTERVAL_ARITHMETIC_OVERFLOW__WITH_SUGGESTION);
}

INLINE bool subtract_row(Row row) {
    return put_exact(row, (int128_t)arg_int(row, 0) - arg_int(row, 1),
                     E_INTERVAL_ARITHMETIC_OVERFLOW__WITH_SUGGESTION);
}

INLINE bool negate_row(Row row) {
    return put_exact(row, -(int128_t)arg_int(row, 0),
                     E_INTERVAL_ARITHMETIC_OVERFLOW__WITHOUT_SUGGESTION);
}

INLINE bool abs_row(Row row) {
    int128_t value = arg_int(row, 0);
    return put_exact(row, value < 0 ? -value : value, E_ARITHMETIC_OVERFLOW);
}

INLINE bool quotient_row(Row row) {
    int64_t dividend = arg_int(row, 0), divisor = arg_int(row, 1);
    if (divisor == 0)
        return row_fail(row, E_DIVIDE_BY_ZERO, "Division by an interval of zero.");
    if (divisor != -1)
        return put_int64(row, dividend / divisor);
    return put_int64(row, (int64_t) - (uint64_t)dividend);
}

INLINE bool divided_by_zero(Row row) {
    return row_raise(row, E_INTERVAL_DIVIDED_BY_ZERO,
                     "An interval was divided by zero. Use try_divide to get NULL instead.");
}

INLINE bool put_rounded(Row row, double value) {
    double whole = round(value);
    return whole >= -0x1p63 && whole < 0x1p63 &&
                   shape_wrap(row.shape, (uint64_t)(int64_t)whole) == (int64_t)whole
               ? put_int(row, (int64_t)whole)
               : row_out_of_range(row);
}

INLINE bool times_double_row(Row row) {
    return put_rounded(row, (double)arg_int(row, 0) * arg_double(row, 1));
}

INLINE bool over_double_row(Row row) {
    return arg_double(row, 1) == 0 ? divided_by_zero(row)
                                   : put_rounded(row, (double)arg_int(row, 0) / arg_double(row, 1));
}

// A BIGINT is read as a decimal of scale 0.
INLINE bool times_exact_row(Row row) {
    int128_t product;
    return decimal_multiply(arg_int(row, 0), 0, arg_decimal(row, 1), row.call->types[1]->scale, 0,
                            &product) &&
                   shape_wrap(row.shape, (uint64_t)product) == product
               ? put_int(row, (int64_t)product)
               : row_out_of_range(row);
}

INLINE bool over_exact_row(Row row) {
    const Type *type = row.call->types[1];
    int128_t divisor = arg_decimal(row, 1), quotient;
    if (divisor == 0)
        return divided_by_zero(row);
    bool computed = decimal_divide(arg_int(row, 0), 0, divisor, type->scale, 0, &quotient);
    if (type->kind == TYPE_BIGINT)
        return put_exact(row, quotient, E_INTERVAL_ARITHMETIC_OVERFLOW__WITH_SUGGESTION);
    return computed && shape_wrap(row.shape, (uint64_t)quotient) == quotient
               ? put_int(row, (int64_t)quotient)
               : row_out_of_range(row);
}

// ---- The calendar kind: three integers, which wrap around when ANSI mode is off

INLINE bool put_combined(Row row, Interval a, Interval b, int sign) {
    Interval sum;
    bool overflows = __builtin_add_overflow(a.months, (int64_t)sign * b.months, &sum.months);
    overflows |= __builtin_add_overflow(a.days, (int64_t)sign * b.days, &sum.days);
    overflows |=
        __builtin_add_overflow(a.microseconds, (int128_t)sign * b.microseconds, &sum.microseconds);
    put_interval(row, sum);
    return !overflows || row_overflow(row, E_ARITHMETIC_OVERFLOW, "The interval overflows.");
}

INLINE bool calendar_add_row(Row row) {
    return put_combined(row, arg_interval(row, 0), arg_interval(row, 1), 1);
}

INLINE bool calendar_subtract_row(Row row) {
    return put_combined(row, arg_interval(row, 0), arg_interval(row, 1), -1);
}

INLINE bool calendar_negate_row(Row row) {
    return put_combined(row, (Interval){0}, arg_interval(row, 0), -1);
}

static int32_t saturate(int64_t value) { return (int32_t)MAX(MIN(value, INT32_MAX), INT32_MIN); }

// A fraction of a month is dropped, and a fraction of a day becomes microseconds.
INLINE bool put_scaled(Row row, double months, double days, double micros) {
    Interval result = {saturate(double_to_long(months)), saturate(double_to_long(days))};
    result.microseconds =
        double_to_long(floor(micros + MICROS_PER_DAY * (days - result.days) + 0.5));
    put_interval(row, result);
    return (result.months == double_to_long(months) && result.days == double_to_long(days)) ||
           row_overflow(row, E_ARITHMETIC_OVERFLOW, "The interval overflows.");
}

INLINE bool calendar_times_row(Row row) {
    Interval value = arg_interval(row, 0);
    double factor = arg_double(row, 1);
    return put_scaled(row, factor * value.months, factor * value.days,
                      factor * (double)value.microseconds);
}

INLINE bool calendar_over_row(Row row) {
    Interval value = arg_interval(row, 0);
    double divisor = arg_double(row, 1);
    if (divisor == 0)
        return row.call->mode == MODE_LEGACY ? put_null(row) : divided_by_zero(row);
    return put_scaled(row, value.months / divisor, value.days / divisor,
                      (double)value.microseconds / divisor);
}

// ---- Kernels

// At the width of the first argument.
INLINE Status map_plain(Call *call, RowFunction *function) {
    return call->types[0]->kind == TYPE_YEAR_MONTH ? map_shaped(call, function, SHAPE_INT32)
                                                   : map_shaped(call, function, SHAPE_INT64);
}

INLINE Status map_any(Call *call, RowFunction *plain, RowFunction *calendar) {
    return call->type->kind == TYPE_INTERVAL ? map_rows(call, calendar) : map_plain(call, plain);
}

Status interval_plus_interval(Call *call) { return map_any(call, add_row, calendar_add_row); }
Status interval_negate(Call *call) { return map_any(call, negate_row, calendar_negate_row); }
Status interval_abs(Call *call) { return map_plain(call, abs_row); }
Status interval_quotient(Call *call) { return map_plain(call, quotient_row); }

Status interval_minus_interval(Call *call) {
    return map_any(call, subtract_row, calendar_subtract_row);
}

Status interval_times_number(Call *call) {
    return call->types[1]->kind == TYPE_DOUBLE ? map_any(call, times_double_row, calendar_times_row)
                                               : map_plain(call, times_exact_row);
}

Status interval_over_number(Call *call) {
    return call->types[1]->kind == TYPE_DOUBLE ? map_any(call, over_double_row, calendar_over_row)
                                               : map_plain(call, over_exact_row);
}
