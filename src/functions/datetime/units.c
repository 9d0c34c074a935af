// The functions that take the name of a unit: truncating to it, adding it and counting it.
#include "functions/datetime/common.h"

typedef TimeUnit UnitReader(Str name);

// The unit of a constant argument is read once for the batch.
INLINE Status map_with_unit(Call *call, RowFunction *function, size_t at, UnitReader *read) {
    const Vector *constant = call->constants[at];
    ((Clock *)call->state)->unit = constant ? read(vector_string(constant, 0)) : TIME_UNIT_UNKNOWN;
    return map_rows(call, function);
}

INLINE TimeUnit arg_unit(Row row, size_t at, UnitReader *read) {
    TimeUnit unit = ((const Clock *)row.call->state)->unit;
    return likely(unit != TIME_UNIT_UNKNOWN) ? unit : read(arg_str(row, at));
}

// For a week or less. Spelled out so that each division is by a constant.
INLINE int64_t whole_units(int64_t micros, TimeUnit unit) {
    switch (unit) {
    case TIME_UNIT_MICROSECOND: return micros;
    case TIME_UNIT_MILLISECOND: return micros / MICROS_PER_MILLI;
    case TIME_UNIT_SECOND: return micros / MICROS_PER_SECOND;
    case TIME_UNIT_MINUTE: return micros / MICROS_PER_MINUTE;
    case TIME_UNIT_HOUR: return micros / MICROS_PER_HOUR;
    case TIME_UNIT_DAY: return micros / MICROS_PER_DAY;
    default: return micros / (7 * MICROS_PER_DAY);
    }
}

INLINE int64_t truncate_micros(int64_t micros_of_day, TimeUnit unit) {
    return whole_units(micros_of_day, unit) * time_unit_size(unit);
}

// ---- Truncating

static TimeUnit truncation_unit(Str name) {
    return words_include("yyyy yy", name)  ? TIME_UNIT_YEAR
           : words_include("mon mm", name) ? TIME_UNIT_MONTH
           : words_include("dd", name)     ? TIME_UNIT_DAY
                                           : time_unit_named(name);
}

// For a week or more.
INLINE int64_t truncate_days(int64_t days, TimeUnit unit) {
    if (unit == TIME_UNIT_WEEK)
        return days - weekday_of(days);
    CivilDate date = civil_from_days(days);
    if (unit == TIME_UNIT_MONTH)
        return days - date.day + 1;
    return days_from_civil(
        (CivilDate){date.year, unit == TIME_UNIT_YEAR ? 1 : date.month - (date.month - 1) % 3, 1});
}

INLINE bool trunc_row(Row row) {
    TimeUnit unit = arg_unit(row, 1, truncation_unit);
    return unit < TIME_UNIT_WEEK || unit == TIME_UNIT_UNKNOWN
               ? put_null(row)
               : put_days(row, truncate_days(arg_int32(row, 0), unit));
}

INLINE bool date_trunc_row(Row row) {
    TimeUnit unit = arg_unit(row, 0, truncation_unit);
    if (unit == TIME_UNIT_UNKNOWN)
        return put_null(row);
    const TimeZone *zone = call_zones(row.call)->session;
    int64_t micros = arg_int64(row, 1);
    int32_t offset = time_zone_offset(zone, micros);
    LocalTime local = local_at_offset(micros, offset);
    bool fits = unit <= TIME_UNIT_DAY
                    ? timestamp_from_local_near(
                          zone, (LocalTime){local.days, truncate_micros(local.micros, unit)},
                          offset, &micros)
                    : timestamp_from_date(zone, truncate_days(local.days, unit), &micros);
    return fits ? put_int64(row, micros) : row_out_of_range(row);
}

INLINE bool unit_unfit_for_time(Row row) {
    return row_raise(
        row, E_INVALID_PARAMETER_VALUE__TIME_UNIT,
        "The unit must be HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND, and not '%.*s'.",
        STR_ARGUMENTS(arg_str(row, 0)));
}

INLINE bool time_trunc_row(Row row) {
    TimeUnit unit = arg_unit(row, 0, time_unit_named);
    int64_t micros = arg_int64(row, 1) / NANOS_PER_MICRO;
    return unit > TIME_UNIT_HOUR ? unit_unfit_for_time(row)
                                 : put_int64(row, truncate_micros(micros, unit) * NANOS_PER_MICRO);
}

KERNEL(trunc_date, map_with_unit, trunc_row, 1, truncation_unit)
KERNEL(time_trunc, map_with_unit, time_trunc_row, 0, time_unit_named)

// In a zone of one offset, a unit of up to a day is a plain rounding down. False if some row is too
// distant to be made positive.
INLINE bool round_down_all(Call *call, int32_t offset, uint64_t unit) {
    const int64_t *micros = call->arguments[1]->data;
    int64_t *out = call->result->data;
    uint64_t shift = (uint64_t)(offset * MICROS_PER_SECOND + DISTANT_DAYS * MICROS_PER_DAY),
             bits = 0;
    for (size_t i = 0, count = call->count; i < count; i++) {
        uint64_t positive = (uint64_t)micros[i] + shift;
        bits |= positive;
        out[i] = (int64_t)(positive / unit * unit - shift);
    }
    return bits <= INT64_MAX;
}

static bool truncate_at_fixed_offset(Call *call, int32_t offset) {
    switch (truncation_unit(vector_string(call->constants[0], 0))) {
    case TIME_UNIT_SECOND: return round_down_all(call, offset, MICROS_PER_SECOND);
    case TIME_UNIT_MINUTE: return round_down_all(call, offset, MICROS_PER_MINUTE);
    case TIME_UNIT_HOUR: return round_down_all(call, offset, MICROS_PER_HOUR);
    case TIME_UNIT_DAY: return round_down_all(call, offset, MICROS_PER_DAY);
    default: return false;
    }
}

static Status date_trunc(Call *call) {
    const TimeZone *zone = call_zones(call)->session;
    if (call->constants[0] && !zone->rules && truncate_at_fixed_offset(call, zone->offset))
        return OK;
    return map_with_unit(call, date_trunc_row, 0, truncation_unit);
}

// ---- Adding and counting units

static TimeUnit addition_unit(Str name) {
    return words_include("dayofyear", name) ? TIME_UNIT_DAY : time_unit_named(name);
}

INLINE bool unit_unfit_for_timestamp(Row row) {
    return row_raise(row, E_INVALID_PARAMETER_VALUE__DATETIME_UNIT,
                     "`%.*s` is not a unit of timestamps.", STR_ARGUMENTS(arg_str(row, 0)));
}

INLINE bool timestamp_add_row(Row row) {
    TimeUnit unit = arg_unit(row, 0, addition_unit);
    if (unit == TIME_UNIT_UNKNOWN)
        return unit_unfit_for_timestamp(row);
    bool elapses = unit < TIME_UNIT_DAY, monthly = unit >= TIME_UNIT_MONTH;
    int64_t amount, sum, size = time_unit_size(unit) / (elapses || monthly ? 1 : MICROS_PER_DAY);
    if (__builtin_mul_overflow(arg_int64(row, 1), size, &amount) ||
        (!elapses && amount != (int32_t)amount) ||
        !timestamp_add(arg_zone(row, 2), arg_int64(row, 2), monthly ? amount : 0,
                       monthly || elapses ? 0 : amount, elapses ? amount : 0, &sum))
        return row_raise(row, E_DATETIME_OVERFLOW, "Adding %lld of %.*s overflows the timestamp.",
                         (long long)arg_int64(row, 1), STR_ARGUMENTS(arg_str(row, 0)));
    return put_int64(row, sum);
}

// Orders dates, and counts 32 for each month.
INLINE int64_t month_position(int64_t days) {
    CivilDate date = civil_from_days(days);
    return (date.year * INT64_C(12) + date.month) * 32 + date.day;
}

// Whole units on the wall clock.
INLINE bool timestamp_diff_row(Row row) {
    TimeUnit unit = arg_unit(row, 0, time_unit_named);
    if (unit == TIME_UNIT_UNKNOWN)
        return unit_unfit_for_timestamp(row);
    if (unit < TIME_UNIT_MONTH) {
        int64_t span;
        return args_wall_clock_span(row, 1, 2, &span) ? put_int64(row, whole_units(span, unit))
                                                      : row_out_of_range(row);
    }
    LocalTime start = arg_local(row, 1), end = arg_local(row, 2);
    end.days += (end.days < start.days && end.micros > start.micros) -
                (end.days > start.days && end.micros < start.micros);
    return put_int64(row, (month_position(end.days) - month_position(start.days)) / 32 /
                              time_unit_size(unit));
}

INLINE bool time_diff_row(Row row) {
    TimeUnit unit = arg_unit(row, 0, time_unit_named);
    return unit > TIME_UNIT_HOUR
               ? unit_unfit_for_time(row)
               : put_int64(
                     row,
                     whole_units((arg_int64(row, 2) - arg_int64(row, 1)) / NANOS_PER_MICRO, unit));
}

KERNEL(timestamp_add_units, map_with_unit, timestamp_add_row, 0, addition_unit)
KERNEL(time_diff, map_with_unit, time_diff_row, 0, time_unit_named)

// In a zone of one offset, the wall clock keeps pace with the time that elapses.
INLINE bool elapsed_units_row(Row row) {
    int64_t span;
    return __builtin_sub_overflow(arg_int64(row, 2), arg_int64(row, 1), &span)
               ? row_out_of_range(row)
               : put_int64(row, whole_units(span, ((const Clock *)row.call->state)->unit));
}

static Status timestamp_diff(Call *call) {
    Clock *clock = call->state;
    clock->unit = call->constants[0] ? time_unit_named(vector_string(call->constants[0], 0))
                                     : TIME_UNIT_UNKNOWN;
    return clock->unit < TIME_UNIT_MONTH && !clock->zones.session->rules
               ? map_dense(call, elapsed_units_row, SHAPE_INT64)
               : map_rows(call, timestamp_diff_row);
}

const Function datetime_unit_functions[] = {
    {.names = "trunc",
     .signature = "(date date, fmt text) -> date",
     .flags = ALWAYS_NULLABLE,
     .prepare = clock_prepare,
     .kernel = trunc_date,
     .doc = "The first day of the YEAR, QUARTER, MONTH or WEEK that holds `date`. NULL for any "
            "other unit.",
     .example = {"trunc(DATE '2031-08-20', 'quarter')", "2031-07-01"}},
    {.names = "date_trunc",
     .signature = "(fmt text, ts timestamp) -> timestamp",
     .flags = ALWAYS_NULLABLE,
     .prepare = clock_prepare,
     .kernel = date_trunc,
     .doc = "The start of the unit, from YEAR to MICROSECOND, that holds `ts`. NULL for an unknown "
            "unit.",
     .example = {"date_trunc('week', TIMESTAMP '2031-07-04 18:05:09')", "2031-06-30 00:00:00"}},
    {.names = "time_trunc",
     .signature = "(unit text, time strict time) -> $2",
     .flags = ALWAYS_NULLABLE,
     .prepare = clock_prepare,
     .kernel = time_trunc,
     .doc = "The start of the unit, from HOUR to MICROSECOND, that holds `time`.",
     .example = {"time_trunc('minute', TIME '18:05:09')", "18:05:00"}},
    {.names = "time_diff",
     .signature = "(unit text, start strict time, end strict time) -> bigint",
     .flags = ALWAYS_NULLABLE,
     .prepare = clock_prepare,
     .kernel = time_diff,
     .doc = "The whole units, from HOUR to MICROSECOND, from `start` to `end`.",
     .example = {"time_diff('minute', TIME '17:00:30', TIME '18:05:00')", "64"}},
    {.names = "timestampadd",
     .signature = "(unit text, quantity bigint, timestamp any_timestamp) -> $3",
     .prepare = clock_prepare,
     .kernel = timestamp_add_units,
     .doc =
         "`timestamp` moved by `quantity` units, from YEAR to MICROSECOND. The unit has no quotes.",
     .example = {"timestampadd(QUARTER, 1, TIMESTAMP '2031-08-31 18:05:00')",
                 "2031-11-30 18:05:00"}},
    {.names = "timestampdiff",
     .signature = "(unit text, start timestamp, end timestamp) -> bigint",
     .prepare = clock_prepare,
     .kernel = timestamp_diff,
     .doc = "The whole units, from YEAR to MICROSECOND, from `start` to `end`. The unit has no "
            "quotes.",
     .example = {"timestampdiff(YEAR, DATE '2001-07-05', DATE '2031-07-04')", "29"}},
    {0},
};
