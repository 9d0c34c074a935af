// Casts from STRING.
#include "functions/cast/kernels.h"
#include "types/datetime/interval.h"
#include "types/datetime/text.h"
#include "types/decimal.h"
#include "types/number_text.h"

INLINE bool malformed(Row row) { return cast_fails(row, raise_cast_malformed); }

INLINE bool to_boolean_row(Row row) {
    bool value;
    return boolean_parse(str_trim_blanks(arg_str(row, 0)), &value) ? put_bool(row, value)
                                                                   : malformed(row);
}

// With ANSI mode off, a fraction is dropped, and the digits before it may be missing.
static bool integer_parse_with_fraction(Str text, int64_t *out) {
    size_t end = text.length;
    while (end > 0 && ascii_is_digit(text.data[end - 1]))
        end--;
    if (end == 0 || text.data[end - 1] != '.')
        return false;
    Str whole = str_slice(text, 0, end - 1);
    *out = 0;
    return whole.length == 0 || str_equal(whole, STR("-")) || str_equal(whole, STR("+")) ||
           integer_parse(whole, out);
}

INLINE bool to_integer_row(Row row) {
    Str text = str_trim_blanks(arg_str(row, 0));
    int64_t value;
    bool parsed = integer_parse(text, &value) ||
                  (row.call->mode == MODE_LEGACY && integer_parse_with_fraction(text, &value));
    return parsed && shape_wrap(row.shape, (uint64_t)value) == value ? put_int(row, value)
                                                                     : malformed(row);
}

INLINE bool to_double_row(Row row) {
    double value;
    return double_parse(arg_str(row, 0), &value) || double_parse_special(arg_str(row, 0), &value)
               ? put_double(row, value)
               : malformed(row);
}

INLINE bool to_float_row(Row row) {
    float value;
    double special;
    if (float_parse(arg_str(row, 0), &value))
        return PUT(float, row, value);
    return double_parse_special(arg_str(row, 0), &special) ? PUT(float, row, (float)special)
                                                           : malformed(row);
}

INLINE bool to_decimal_row(Row row) {
    const Type *to = row.call->type;
    int128_t value;
    switch (decimal_parse(str_trim_blanks(arg_str(row, 0)), to->scale, &value)) {
    case DECIMAL_MALFORMED: return malformed(row);
    case DECIMAL_TOO_LARGE:
        return row_fail(row, E_NUMERIC_OUT_OF_SUPPORTED_RANGE,
                        "The number %.*s has more than 38 digits.", STR_ARGUMENTS(arg_str(row, 0)));
    case DECIMAL_TOO_LONG: return cast_fails(row, raise_cast_precision);
    default:
        return decimal_fits(value, to->precision) ? put_decimal(row, value)
                                                  : cast_fails(row, raise_cast_precision);
    }
}

// For text that is not a date or timestamp, but in a constant may be a word such as 'today'.
INLINE bool special_or_malformed(Row row, Shape shape) {
    Call *call = row.call;
    int64_t value;
    row.shape = shape;
    return call->constants[0] &&
                   datetime_parse_special(cast_zones(call), arg_str(row, 0), call->type->kind,
                                          call->ctx->started_at, &value)
               ? put_int(row, value)
               : malformed(row);
}

INLINE bool to_date_row(Row row) {
    int32_t days;
    return date_parse(arg_str(row, 0), &days) ? put_int32(row, days)
                                              : special_or_malformed(row, SHAPE_INT32);
}

INLINE bool to_timestamp_row(Row row) {
    int64_t micros;
    return timestamp_parse(cast_zones(row.call), arg_str(row, 0), row.call->ctx->started_at,
                           &micros)
               ? put_int64(row, micros)
               : special_or_malformed(row, SHAPE_INT64);
}

INLINE bool to_timestamp_ntz_row(Row row) {
    int64_t micros;
    return timestamp_ntz_parse(cast_zones(row.call), arg_str(row, 0), true, &micros)
               ? put_int64(row, micros)
               : special_or_malformed(row, SHAPE_INT64);
}

// Spark keeps the microseconds here, whatever the type's precision.
INLINE bool to_time_row(Row row) {
    int64_t nanos;
    return time_parse(arg_str(row, 0), &nanos) ? put_int64(row, nanos) : malformed(row);
}

// The error has been raised, and stands even when ANSI mode is off.
INLINE bool interval_refused(Row row) { return row.call->mode == MODE_TRY && put_null(row); }

INLINE bool to_year_month_row(Row row) {
    int32_t months;
    return year_month_parse(row.call->ctx, arg_str(row, 0), row.call->type, &months) == OK
               ? put_int32(row, months)
               : interval_refused(row);
}

INLINE bool to_day_time_row(Row row) {
    int64_t micros;
    return day_time_parse(row.call->ctx, arg_str(row, 0), row.call->type, &micros) == OK
               ? put_int64(row, micros)
               : interval_refused(row);
}

INLINE bool to_interval_row(Row row) {
    Interval value;
    return interval_parse(row.call->ctx, arg_str(row, 0), &value) == OK ? put_interval(row, value)
                                                                        : put_null(row);
}

KERNEL(to_boolean, map_rows, to_boolean_row)
KERNEL(to_integer, map_to_ints, to_integer_row)
KERNEL(to_float, map_rows, to_float_row)
KERNEL(to_double, map_rows, to_double_row)
KERNEL(to_decimal, map_rows, to_decimal_row)
KERNEL(to_date, map_rows, to_date_row)
KERNEL(to_time, map_rows, to_time_row)
KERNEL(to_timestamp, map_rows, to_timestamp_row)
KERNEL(to_timestamp_ntz, map_rows, to_timestamp_ntz_row)
KERNEL(to_year_month, map_rows, to_year_month_row)
KERNEL(to_day_time, map_rows, to_day_time_row)
KERNEL(to_interval, map_rows, to_interval_row)

const Function *parsing_cast(const Type *to) {
    switch (to->kind) {
    case TYPE_BOOLEAN: return CAST_WITH(to_boolean);
    case TYPE_FLOAT: return CAST_WITH(to_float);
    case TYPE_DOUBLE: return CAST_WITH(to_double);
    case TYPE_DECIMAL: return CAST_WITH(to_decimal);
    case TYPE_DATE: return CAST_WITH(to_date);
    case TYPE_TIME: return CAST_WITH(to_time);
    case TYPE_TIMESTAMP: return CAST_WITH(to_timestamp);
    case TYPE_TIMESTAMP_NTZ: return CAST_WITH(to_timestamp_ntz);
    case TYPE_YEAR_MONTH: return CAST_WITH(to_year_month);
    case TYPE_DAY_TIME: return CAST_WITH(to_day_time);
    case TYPE_INTERVAL: return CAST_WITH(to_interval);
    default: return CAST_WITH(to_integer);
    }
}
