// Adding to dates, times and timestamps, and subtracting them from each other.
#include "functions/datetime/arithmetic_kernels.h"
#include "functions/datetime/common.h"
#include "types/datetime/text.h"
#include "types/powers_of_ten.h"

// ---- Dates. Spark lets a count of days wrap around.

INLINE bool put_wrapped_days(Row row, int64_t days) { return put_int32(row, (int32_t)days); }

INLINE bool date_plus_days_row(Row row) {
    return put_wrapped_days(row, (int64_t)arg_int32(row, 0) + arg_int32(row, 1));
}

INLINE bool date_minus_days_row(Row row) {
    return put_wrapped_days(row, (int64_t)arg_int32(row, 0) - arg_int32(row, 1));
}

INLINE bool date_plus_day_interval_row(Row row) {
    return put_wrapped_days(row, arg_int32(row, 0) + arg_int64(row, 1) / MICROS_PER_DAY);
}

INLINE bool date_plus_months_row(Row row) {
    return put_days(row, days_add_months(arg_int32(row, 0), arg_int32(row, 1)));
}

INLINE bool date_plus_interval_row(Row row) {
    Interval step = arg_interval(row, 1);
    if (step.microseconds == 0)
        return put_days(row, days_add_months(arg_int32(row, 0), step.months) + step.days);
    if (row.call->mode == MODE_TRY)
        return put_null(row);
    if (row.call->mode == MODE_ANSI)
        return raise_as(row.call->ctx, EXCEPTION_ILLEGAL_ARGUMENT,
                        E_INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION,
                        "Cannot add a part of a day to a date. Cast it to a timestamp first.") ==
               OK;
    const TimeZone *zone = call_zones(row.call)->session;
    int64_t micros;
    if (!timestamp_from_date(zone, arg_int32(row, 0), &micros) ||
        !timestamp_add(zone, micros, step.months, step.days, step.microseconds, &micros))
        return row_out_of_range(row);
    return put_days(row, timestamp_to_local(zone, micros).days);
}

INLINE bool date_minus_date_row(Row row) {
    int64_t days = (int64_t)arg_int32(row, 0) - arg_int32(row, 1), micros;
    return __builtin_mul_overflow(days, MICROS_PER_DAY, &micros) ? row_out_of_range(row)
                                                                 : put_int64(row, micros);
}

// As java.time.Period.between.
INLINE bool date_period_row(Row row) {
    int64_t end = arg_int32(row, 0), start = arg_int32(row, 1);
    CivilDate from = civil_from_days(start), to = civil_from_days(end);
    int32_t months = 12 * (to.year - from.year) + to.month - from.month, days = to.day - from.day;
    if (months > 0 && days < 0) {
        days = (int32_t)(end - days_add_months(start, --months));
    } else if (months < 0 && days > 0) {
        months++;
        days -= month_length(to.year, to.month);
    }
    return put_interval(row, (Interval){months, days});
}

Status date_plus_days(Call *call) { return map_dense(call, date_plus_days_row, SHAPE_INT32); }
Status date_minus_days(Call *call) { return map_dense(call, date_minus_days_row, SHAPE_INT32); }
Status date_plus_day_interval(Call *call) { return map_rows(call, date_plus_day_interval_row); }
Status date_plus_months(Call *call) { return map_rows(call, date_plus_months_row); }
Status date_plus_interval(Call *call) { return map_rows(call, date_plus_interval_row); }

Status date_minus_date(Call *call) {
    return call->type->kind == TYPE_INTERVAL ? map_rows(call, date_period_row)
                                             : map_rows(call, date_minus_date_row);
}

// ---- Timestamps

INLINE bool put_timestamp_plus(Row row, int64_t months, int64_t days, int64_t elapsed) {
    int64_t sum;
    return timestamp_add(arg_zone(row, 0), arg_int64(row, 0), months, days, elapsed, &sum)
               ? put_int64(row, sum)
               : row_out_of_range(row);
}

INLINE bool timestamp_plus_months_row(Row row) {
    return put_timestamp_plus(row, arg_int32(row, 1), 0, 0);
}

INLINE bool timestamp_plus_day_time_row(Row row) {
    int64_t micros = arg_int64(row, 1);
    return put_timestamp_plus(row, 0, micros / MICROS_PER_DAY, micros % MICROS_PER_DAY);
}

INLINE bool timestamp_plus_elapsed_row(Row row) {
    int64_t a = arg_int64(row, 0), b = arg_int64(row, 1),
            sum = (int64_t)((uint64_t)a + (uint64_t)b);
    return ((a ^ sum) & (b ^ sum)) >= 0 ? put_int64(row, sum) : row_out_of_range(row);
}

INLINE bool timestamp_plus_interval_row(Row row) {
    Interval step = arg_interval(row, 1);
    return put_timestamp_plus(row, step.months, step.days, step.microseconds);
}

INLINE bool timestamp_minus_timestamp_row(Row row) {
    int64_t span;
    return args_wall_clock_span(row, 1, 0, &span) ? put_int64(row, span) : row_out_of_range(row);
}

INLINE bool timestamp_period_row(Row row) {
    uint64_t elapsed = (uint64_t)arg_int64(row, 0) - (uint64_t)arg_int64(row, 1);
    return put_interval(row, (Interval){.microseconds = (int64_t)elapsed});
}

Status timestamp_plus_months(Call *call) { return map_rows(call, timestamp_plus_months_row); }
Status timestamp_plus_interval(Call *call) { return map_rows(call, timestamp_plus_interval_row); }

Status timestamp_plus_day_time(Call *call) {
    return zone_of_type(call, call->type)->rules
               ? map_rows(call, timestamp_plus_day_time_row)
               : map_dense(call, timestamp_plus_elapsed_row, SHAPE_INT64);
}

Status timestamp_minus_timestamp(Call *call) {
    return call->type->kind == TYPE_INTERVAL ? map_rows(call, timestamp_period_row)
                                             : map_rows(call, timestamp_minus_timestamp_row);
}

// ---- Times

INLINE bool time_plus_day_time_row(Row row) {
    int128_t sum = arg_int64(row, 0) + (int128_t)arg_int64(row, 1) * NANOS_PER_MICRO;
    if (sum >= 0 && sum < NANOS_PER_DAY) {
        uint64_t nanos = (uint64_t)sum;
        return put_int64(
            row, (int64_t)(nanos - nanos % small_powers_of_ten[9 - row.call->type->precision]));
    }
    char time[DATETIME_TEXT_SIZE];
    return row_raise(row, E_DATETIME_OVERFLOW, "Adding the interval to %.*s leaves the day.",
                     (int)time_print(time, arg_int64(row, 0)), time);
}

INLINE bool time_minus_time_row(Row row) {
    return put_int64(row, (arg_int64(row, 0) - arg_int64(row, 1)) / NANOS_PER_MICRO);
}

Status time_plus_day_time(Call *call) { return map_rows(call, time_plus_day_time_row); }
Status time_minus_time(Call *call) { return map_rows(call, time_minus_time_row); }
