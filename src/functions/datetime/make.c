// Dates, times, timestamps and intervals from their fields.
#include "functions/datetime/common.h"
#include "types/datetime/text.h"

// ---- Dates and times

INLINE CivilDate args_civil(Row row) {
    return (CivilDate){arg_int32(row, 0), arg_int32(row, 1), arg_int32(row, 2)};
}

INLINE bool no_such_date(Row row, CivilDate date) {
    return row_fail(row, E_DATETIME_FIELD_OUT_OF_BOUNDS__WITH_SUGGESTION,
                    "There is no date with the year %d, month %d and day %d.", date.year,
                    date.month, date.day);
}

// An hour, a minute, and seconds that are a decimal of scale 6.
typedef struct {
    int32_t hour, minute;
    int64_t micros;
} ClockFields;

INLINE ClockFields args_clock(Row row, size_t first) {
    return (ClockFields){arg_int32(row, first), arg_int32(row, first + 1),
                         arg_int64(row, first + 2)};
}

INLINE bool clock_is_valid(ClockFields clock, int64_t most_micros) {
    return clock.hour >= 0 && clock.hour < 24 && clock.minute >= 0 && clock.minute < 60 &&
           clock.micros >= 0 && clock.micros <= most_micros;
}

INLINE int128_t clock_micros(ClockFields clock) {
    return (int128_t)clock.hour * MICROS_PER_HOUR + clock.minute * MICROS_PER_MINUTE + clock.micros;
}

#define NO_SUCH_TIME(clock)                                                                        \
    "There is no time with the hour %d, minute %d and second %g.", (clock).hour, (clock).minute,   \
        (double)(clock).micros / MICROS_PER_SECOND

INLINE bool make_date_row(Row row) {
    CivilDate date = args_civil(row);
    return civil_is_valid(date) ? put_days(row, days_from_civil(date)) : no_such_date(row, date);
}

INLINE bool make_time_row(Row row) {
    ClockFields clock = args_clock(row, 0);
    return clock_is_valid(clock, MICROS_PER_MINUTE - 1)
               ? put_int64(row, (int64_t)clock_micros(clock) * NANOS_PER_MICRO)
               : row_raise(row, E_DATETIME_FIELD_OUT_OF_BOUNDS__WITHOUT_SUGGESTION,
                           NO_SUCH_TIME(clock));
}

KERNEL(make_date, map_rows, make_date_row)
KERNEL(make_time, map_rows, make_time_row)

// ---- Timestamps. Even the try_ forms raise for an unknown zone, and for an overflow.

// The zone is named by the argument at `at`, if there is one.
INLINE bool put_in_zone(Row row, size_t at, LocalTime local) {
    const Call *call = row.call;
    const TimeZone *zone =
        call->argument_count > at ? arg_named_zone(row, at) : zone_of_type(call, call->type);
    if (!zone)
        return false;
    int64_t micros;
    return timestamp_from_local(call->type->kind == TYPE_TIMESTAMP ? zone : &time_zone_utc, local,
                                &micros)
               ? put_int64(row, micros)
               : raise_out_of_range(row.call) == OK;
}

// A leap second, 60, is the start of the next minute.
INLINE bool from_fields_row(Row row) {
    if (row.call->argument_count > 6 && !arg_named_zone(row, 6)) // it is checked first
        return false;
    CivilDate date = args_civil(row);
    ClockFields clock = args_clock(row, 3);
    if (clock.micros > MICROS_PER_MINUTE && clock.micros < MICROS_PER_MINUTE + MICROS_PER_SECOND)
        return row_fail(row, E_INVALID_FRACTION_OF_SECOND, "The second 60 cannot have a fraction.");
    if (!civil_is_valid(date))
        return no_such_date(row, date);
    if (!clock_is_valid(clock, MICROS_PER_MINUTE))
        return row_fail(row, E_DATETIME_FIELD_OUT_OF_BOUNDS__WITH_SUGGESTION, NO_SUCH_TIME(clock));
    return put_in_zone(row, 6, (LocalTime){days_from_civil(date), (int64_t)clock_micros(clock)});
}

INLINE bool from_date_row(Row row) {
    int64_t nanos = row.call->argument_count > 1 ? arg_int64(row, 1) : 0;
    return put_in_zone(row, 2, (LocalTime){arg_int32(row, 0), nanos / NANOS_PER_MICRO});
}

KERNEL(timestamp_from_fields, map_rows, from_fields_row)
KERNEL(timestamp_from_day, map_rows, from_date_row)

static Status bind_checked(Binding *binding) {
    binding->nullable |= binding->mode != MODE_ANSI;
    return OK;
}

static Status bind_session_timestamp(Binding *binding) {
    binding->result = timestamp_type_of_session(binding->ctx);
    return bind_checked(binding);
}

// ---- Intervals

INLINE bool make_interval_row(Row row) {
    Interval value;
    int32_t year_months, week_days;
    if (__builtin_mul_overflow(arg_int32(row, 0), 12, &year_months) ||
        __builtin_add_overflow(year_months, arg_int32(row, 1), &value.months) ||
        __builtin_mul_overflow(arg_int32(row, 2), 7, &week_days) ||
        __builtin_add_overflow(week_days, arg_int32(row, 3), &value.days) ||
        __builtin_add_overflow(clock_micros(args_clock(row, 4)), 0, &value.microseconds))
        return row_fail(row, E_ARITHMETIC_OVERFLOW, "The interval overflows.");
    return put_interval(row, value);
}

INLINE bool interval_overflows(Row row) {
    return row_raise(row, E_INTERVAL_ARITHMETIC_OVERFLOW__WITHOUT_SUGGESTION,
                     "The interval overflows.");
}

INLINE bool make_day_time_row(Row row) {
    int128_t micros =
        (int128_t)arg_int32(row, 0) * MICROS_PER_DAY + clock_micros(args_clock(row, 1));
    return micros == (int64_t)micros ? put_int64(row, (int64_t)micros) : interval_overflows(row);
}

INLINE bool make_year_month_row(Row row) {
    int64_t months = INT64_C(12) * arg_int32(row, 0) + arg_int32(row, 1);
    return months == (int32_t)months ? put_int32(row, (int32_t)months) : interval_overflows(row);
}

KERNEL(make_interval, map_rows, make_interval_row)
KERNEL(make_day_time, map_rows, make_day_time_row)
KERNEL(make_year_month, map_rows, make_year_month_row)

// The seconds come last, and their default shows as a decimal.
static Status bind_day_time(Binding *binding) {
    Argument *seconds = &binding->arguments[binding->count - 1];
    if (seconds->defaulted)
        seconds->label = "0.000000";
    return OK;
}

static Status bind_interval(Binding *binding) {
    TRY(bind_day_time(binding));
    return bind_checked(binding);
}

#define FROM_FIELDS(zone, result)                                                                  \
    .signature =                                                                                   \
        "(year int, month int, day int, hour int, min int, sec decimal(16,6)" zone ") -> " result, \
    .prepare = clock_prepare, .kernel = timestamp_from_fields
#define FROM_DATE(rest, result)                                                                    \
    .signature = "(date strict date, time strict time" rest ") -> " result,                        \
    .prepare = clock_prepare, .kernel = timestamp_from_day
#define ZONE ", timezone text?"
#define STRICT_ZONE ", timezone strict text?"
#define INTERVAL_FIELDS                                                                            \
    "months int = 0, weeks int = 0, days int = 0, hours int = 0, mins int = 0, secs "              \
    "decimal(18,6) = 0"

const Function datetime_make_functions[] = {
    {.names = "make_date",
     .signature = "(year int, month int, day int) -> date",
     .bind = bind_checked,
     .kernel = make_date,
     .doc = "The date with these fields.",
     .example = {"make_date(2032, 2, 29)", "2032-02-29"}},
    {.names = "make_time",
     .signature = "(hour int, minute int, second decimal(16,6)) -> time",
     .flags = ALWAYS_NULLABLE,
     .kernel = make_time,
     .doc = "The time of day with these fields.",
     .example = {"make_time(18, 5, 9.25)", "18:05:09.25"}},
    {.names = "make_timestamp",
     FROM_FIELDS(ZONE, "?"),
     .bind = bind_session_timestamp,
     .doc = "The timestamp with these fields, or with a date and a time, in `timezone` or the "
            "session's.",
     .example = {"make_timestamp(2031, 7, 4, 18, 5, 9.25)", "2031-07-04 18:05:09.25"}},
    {.names = "make_timestamp", FROM_DATE("?" STRICT_ZONE, "timestamp")},
    {.names = "try_make_timestamp",
     FROM_FIELDS(ZONE, "?"),
     .flags = TRY_MODE,
     .bind = bind_session_timestamp,
     .label = "$0($1, $2, $3, $4, $5, $6)",
     .doc = "As `make_timestamp`, but NULL for a field out of range.",
     .example = {"try_make_timestamp(2031, 2, 29, 0, 0, 0) IS NULL", "true"}},
    {.names = "try_make_timestamp", FROM_DATE("?" STRICT_ZONE, "timestamp"), .flags = TRY_MODE},
    {.names = "make_timestamp_ltz",
     FROM_FIELDS(ZONE, "timestamp"),
     .bind = bind_checked,
     .doc = "As `make_timestamp`, whatever `spark.sql.timestampType` says.",
     .example = {"unix_seconds(make_timestamp_ltz(1970, 1, 1, 2, 0, 0, '+01'))", "3600"}},
    {.names = "try_make_timestamp_ltz",
     FROM_FIELDS(ZONE, "timestamp"),
     .flags = TRY_MODE,
     .doc = "As `make_timestamp_ltz`, but NULL for a field out of range.",
     .example = {"try_make_timestamp_ltz(2031, 7, 4, 24, 0, 0) IS NULL", "true"}},
    {.names = "make_timestamp_ltz try_make_timestamp_ltz",
     FROM_DATE(STRICT_ZONE, "timestamp"),
     .label = "make_timestamp($*)"},
    {.names = "make_timestamp_ntz",
     FROM_FIELDS("", "timestamp_ntz"),
     .bind = bind_checked,
     .doc = "The TIMESTAMP_NTZ with these fields, or with a date and a time.",
     .example = {"make_timestamp_ntz(2031, 12, 31, 23, 59, 60)", "2032-01-01 00:00:00"}},
    {.names = "make_timestamp_ntz", FROM_DATE("", "timestamp_ntz"), .flags = ALWAYS_NULLABLE},
    {.names = "try_make_timestamp_ntz",
     FROM_FIELDS("", "timestamp_ntz"),
     .flags = TRY_MODE,
     .doc = "As `make_timestamp_ntz`, but NULL for a field out of range.",
     .example = {"try_make_timestamp_ntz(2031, 0, 4, 0, 0, 0) IS NULL", "true"}},
    {.names = "try_make_timestamp_ntz",
     FROM_DATE("", "timestamp_ntz"),
     .flags = TRY_MODE,
     .label = "$0(make_timestamp_ntz($*))"},
    {.names = "make_interval",
     .signature = "(years int = 0, " INTERVAL_FIELDS ") -> interval",
     .bind = bind_interval,
     .kernel = make_interval,
     .doc = "The calendar interval with these fields.",
     .example = {"make_interval(0, 14, 1, 2)", "1 years 2 months 9 days"}},
    {.names = "try_make_interval",
     .signature = "(years int, " INTERVAL_FIELDS ") -> interval",
     .flags = TRY_MODE,
     .bind = bind_interval,
     .kernel = make_interval,
     .doc = "As `make_interval`, but NULL on overflow.",
     .example = {"try_make_interval(200000000) IS NULL", "true"}},
    {.names = "make_dt_interval",
     .signature = "(days int = 0, hours int = 0, mins int = 0, secs decimal(18,6) = 0) -> day_time",
     .bind = bind_day_time,
     .kernel = make_day_time,
     .doc = "The day-time interval with these fields.",
     .example = {"make_dt_interval(0, 25, 90)", "INTERVAL '1 02:30:00' DAY TO SECOND"}},
    {.names = "make_ym_interval",
     .signature = "(years int = 0, months int = 0) -> year_month",
     .kernel = make_year_month,
     .doc = "The year-month interval with these fields.",
     .example = {"make_ym_interval(2, -3)", "INTERVAL '1-9' YEAR TO MONTH"}},
    {0},
};
