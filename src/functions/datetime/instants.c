// Instants: the present one, counts since 1970, and shifts between time zones.
#include "base/settings.h"
#include "functions/datetime/common.h"
#include "types/decimal.h"

// ---- Now, which is one instant for a whole query

static Status now(Call *call) {
    int64_t micros = call->ctx->started_at, value = micros;
    LocalTime local = timestamp_to_local(call_zones(call)->session, micros);
    if (call->type->kind == TYPE_DATE)
        value = local.days;
    else if (call->type->kind == TYPE_BIGINT)
        value = micros / MICROS_PER_SECOND;
    else if (call->type->kind == TYPE_TIMESTAMP_NTZ)
        value = local.days * MICROS_PER_DAY + local.micros;
    else if (call->type->kind == TYPE_TIME)
        value = (local.micros - local.micros % (int64_t)decimal_powers[6 - call->type->precision]) *
                NANOS_PER_MICRO;
    call->result = vector_repeat(call->scratch, literal_integer(call->scratch, call->type, value),
                                 0, call->count);
    return OK;
}

static Status bind_current_time(Binding *binding) {
    const Vector *precision;
    TRY(binding_constant(binding, 0, &precision));
    if (!vector_is_valid(precision, 0))
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNEXPECTED_NULL,
                           "The precision of a time cannot be NULL.");
    int digits = (int)vector_integer(precision, 0);
    if (digits < 0 || digits > 6)
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE,
                           "The precision of a time is from 0 to 6, and not %d.", digits);
    binding->result = type_time_of(binding->ctx->arena, digits);
    binding->count = 0;
    return OK;
}

static Status current_timezone(Call *call) {
    const Vector *id =
        literal_string(call->scratch, call->type, str_of(call->ctx->settings->time_zone));
    call->result = vector_repeat(call->scratch, id, 0, call->count);
    return OK;
}

// ---- Counts since 1970

INLINE bool unix_seconds_row(Row row) {
    return put_int64(row, floor_divide(arg_int64(row, 0), MICROS_PER_SECOND));
}
INLINE bool unix_millis_row(Row row) {
    return put_int64(row, floor_divide(arg_int64(row, 0), MICROS_PER_MILLI));
}

INLINE bool put_multiple(Row row, int64_t factor) {
    int64_t count = arg_int64(row, 0);
    put_int64(row, (int64_t)((uint64_t)count * (uint64_t)factor));
    return (count <= INT64_MAX / factor && count >= INT64_MIN / factor) || row_out_of_range(row);
}

INLINE bool from_millis_row(Row row) { return put_multiple(row, MICROS_PER_MILLI); }
INLINE bool from_seconds_row(Row row) { return put_multiple(row, MICROS_PER_SECOND); }

INLINE bool from_double_seconds_row(Row row) {
    double seconds = arg_double(row, 0);
    return isfinite(seconds) ? put_int64(row, double_to_long(seconds * MICROS_PER_SECOND))
                             : put_null(row);
}

INLINE bool from_decimal_seconds_row(Row row) {
    int128_t seconds = arg_decimal(row, 0), micros;
    int scale = row.call->types[0]->scale;
    if (!decimal_rescale(seconds, scale, 6, ROUND_DOWN, &micros) || !decimal_is_narrow(micros))
        return row_out_of_range(row);
    if (scale > 6 && decimal_compare(seconds, scale, micros, 6) != 0)
        return raise_as(row.call->ctx, EXCEPTION_ARITHMETIC, E_UNNAMED,
                        "A timestamp cannot hold a fraction of a microsecond.") == OK;
    return put_int64(row, (int64_t)micros);
}

KERNEL(unix_seconds, map_dense, unix_seconds_row, SHAPE_INT64)
KERNEL(unix_millis, map_dense, unix_millis_row, SHAPE_INT64)
SIMD_KERNEL(from_millis, map_dense, from_millis_row, SHAPE_INT64)
SIMD_KERNEL(from_whole_seconds, map_dense, from_seconds_row, SHAPE_INT64)

static Status from_seconds(Call *call) {
    switch (call->types[0]->kind) {
    case TYPE_DOUBLE: return map_rows(call, from_double_seconds_row);
    case TYPE_DECIMAL: return map_rows(call, from_decimal_seconds_row);
    default: return from_whole_seconds(call);
    }
}

static Status bind_count(Binding *binding) {
    Argument *count = &binding->arguments[0];
    binding->nullable |= type_is_floating(count->type);
    if (count->type->kind != TYPE_DECIMAL)
        count->type = type_is_floating(count->type) ? &type_double : &type_bigint;
    return OK;
}

// ---- Time zones

// From the wall clock of one zone to that of another.
INLINE bool put_converted(Row row, const TimeZone *from, const TimeZone *to, int64_t micros) {
    if (!from || !to)
        return false;
    return timestamp_from_local(from, local_from_micros(micros), &micros) &&
                   !__builtin_add_overflow(micros, time_zone_offset(to, micros) * MICROS_PER_SECOND,
                                           &micros)
               ? put_int64(row, micros)
               : row_out_of_range(row);
}

INLINE bool from_utc_row(Row row) {
    return put_converted(row, &time_zone_utc, arg_named_zone(row, 1), arg_int64(row, 0));
}
INLINE bool to_utc_row(Row row) {
    return put_converted(row, arg_named_zone(row, 1), &time_zone_utc, arg_int64(row, 0));
}

INLINE bool convert_row(Row row) {
    const TimeZone *from = arg_named_zone(row, 0);
    return from && put_converted(row, from, arg_named_zone(row, 1), arg_int64(row, 2));
}

INLINE bool convert_from_session_row(Row row) {
    return put_converted(row, call_zones(row.call)->session, arg_named_zone(row, 0),
                         arg_int64(row, 1));
}

KERNEL(from_utc, map_rows, from_utc_row)
KERNEL(to_utc, map_rows, to_utc_row)
KERNEL(convert, map_rows, convert_row)
KERNEL(convert_from_session, map_rows, convert_from_session_row)

#define NOW(type)                                                                                  \
    .signature = "() -> " type, .flags = NEVER_FAILS, .prepare = clock_prepare, .kernel = now

const Function datetime_instant_functions[] = {
    {.names = "current_timestamp now",
     NOW("timestamp"),
     .doc = "The instant at which the query began.",
     .example = {"now() = current_timestamp()", "true"}},
    {.names = "current_date curdate",
     NOW("date"),
     .label = "current_date()",
     .doc = "The date on which the query began, in the session's time zone.",
     .example = {"current_date() = date(now())", "true"}},
    {.names = "unix_timestamp",
     NOW("bigint"),
     .label = "$0(current_timestamp(), yyyy-MM-dd HH:mm:ss)",
     .doc = "The seconds since 1970 of a date, a timestamp, or text in the pattern `fmt`; without "
            "arguments, of now.",
     .example = {"unix_timestamp('1970-01-02 Z', 'yyyy-MM-dd X')", "86400"}},
    {.names = "localtimestamp",
     NOW("timestamp_ntz"),
     .doc = "The session's wall clock when the query began.",
     .example = {"typeof(localtimestamp())", "timestamp_ntz"}},
    {.names = "current_time",
     .signature = "(precision const int = 6) -> ?",
     .flags = NEVER_FAILS,
     .bind = bind_current_time,
     .prepare = clock_prepare,
     .kernel = now,
     .doc = "The time of day at which the query began, with `precision` digits after the seconds.",
     .example = {"typeof(current_time(3))", "time(3)"}},
    {.names = "current_timezone",
     .signature = "() -> text",
     .flags = NEVER_FAILS,
     .kernel = current_timezone,
     .doc = "The session's time zone.",
     .example = {"length(current_timezone()) > 0", "true"}},
    {.names = "unix_date",
     .signature = "(date strict date) -> int",
     .flags = NEVER_FAILS,
     .kernel = same_bits,
     .doc = "The days since 1970.",
     .example = {"unix_date(DATE '1971-01-01')", "365"}},
    {.names = "date_from_unix_date",
     .signature = "(days int) -> date",
     .flags = NEVER_FAILS,
     .kernel = same_bits,
     .doc = "The date that many days after the start of 1970.",
     .example = {"date_from_unix_date(-1)", "1969-12-31"}},
    {.names = "unix_seconds",
     .signature = "(timestamp strict timestamp) -> bigint",
     .flags = NEVER_FAILS,
     .kernel = unix_seconds,
     .doc = "The seconds since 1970 in UTC, rounded down.",
     .example = {"unix_seconds(TIMESTAMP '1970-01-01 00:02:00.9Z')", "120"}},
    {.names = "unix_millis",
     .signature = "(timestamp strict timestamp) -> bigint",
     .flags = NEVER_FAILS,
     .kernel = unix_millis,
     .doc = "The milliseconds since 1970 in UTC, rounded down.",
     .example = {"unix_millis(TIMESTAMP '1970-01-01 00:02:00.9Z')", "120900"}},
    {.names = "unix_micros",
     .signature = "(timestamp strict timestamp) -> bigint",
     .flags = NEVER_FAILS,
     .kernel = same_bits,
     .doc = "The microseconds since 1970 in UTC.",
     .example = {"unix_micros(TIMESTAMP '1970-01-01 00:00:00.25Z')", "250000"}},
    {.names = "timestamp_seconds",
     .signature = "(seconds strict numeric) -> timestamp",
     .bind = bind_count,
     .kernel = from_seconds,
     .doc = "The instant that many seconds after the start of 1970 in UTC.",
     .example = {"timestamp_seconds(90.5) = TIMESTAMP '1970-01-01 00:01:30.5Z'", "true"}},
    {.names = "timestamp_millis",
     .signature = "(milliseconds strict integral) -> timestamp",
     .bind = bind_count,
     .kernel = from_millis,
     .doc = "The instant that many milliseconds after the start of 1970 in UTC.",
     .example = {"timestamp_millis(1500) = TIMESTAMP '1970-01-01 00:00:01.5Z'", "true"}},
    {.names = "timestamp_micros",
     .signature = "(microseconds strict integral) -> timestamp",
     .flags = NEVER_FAILS,
     .bind = bind_count,
     .kernel = same_bits,
     .doc = "The instant that many microseconds after the start of 1970 in UTC.",
     .example = {"timestamp_micros(7) = TIMESTAMP '1970-01-01 00:00:00.000007Z'", "true"}},
    {.names = "from_utc_timestamp",
     .signature = "(timestamp timestamp, timezone text) -> timestamp",
     .prepare = clock_prepare,
     .kernel = from_utc,
     .doc = "`timestamp` moved forward by the offset that `timezone` has then.",
     .example = {"from_utc_timestamp(TIMESTAMP '2031-07-04 12:00:00', 'Asia/Kolkata')",
                 "2031-07-04 17:30:00"}},
    {.names = "to_utc_timestamp",
     .signature = "(timestamp timestamp, timezone text) -> timestamp",
     .prepare = clock_prepare,
     .kernel = to_utc,
     .doc = "The opposite of `from_utc_timestamp`.",
     .example = {"to_utc_timestamp(TIMESTAMP '2031-07-04 12:00:00', 'Asia/Kolkata')",
                 "2031-07-04 06:30:00"}},
    {.names = "convert_timezone",
     .signature = "(source_tz text, target_tz text, source_ts timestamp_ntz) -> timestamp_ntz",
     .prepare = clock_prepare,
     .kernel = convert,
     .doc = "What the clock shows in `target_tz` when it shows `source_ts` in `source_tz`, or in "
            "the session's zone if that is left out.",
     .example =
         {"convert_timezone('Asia/Tokyo', 'Europe/Lisbon', TIMESTAMP_NTZ '2031-07-04 09:00:00')",
          "2031-07-04 01:00:00"}},
    {.names = "convert_timezone",
     .signature = "(target_tz text, source_ts timestamp_ntz) -> timestamp_ntz",
     .prepare = clock_prepare,
     .kernel = convert_from_session,
     .label = "$0(current_timezone(), $*)"},
    {0},
};
