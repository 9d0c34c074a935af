// What the date, time and interval functions share.
#pragma once

#include "functions/integer_results.h"
#include "types/datetime/time_zone.h"

typedef enum {
    TIME_UNIT_MICROSECOND,
    TIME_UNIT_MILLISECOND,
    TIME_UNIT_SECOND,
    TIME_UNIT_MINUTE,
    TIME_UNIT_HOUR,
    TIME_UNIT_DAY,
    TIME_UNIT_WEEK,
    TIME_UNIT_MONTH,
    TIME_UNIT_QUARTER,
    TIME_UNIT_YEAR,
    TIME_UNIT_UNKNOWN,
} TimeUnit;

enum { MAX_CLOCK_ARGUMENTS = 7 };

// The Call.state of the functions that have clock_prepare.
typedef struct {
    Zones zones;
    const TimeZone *constant_zones[MAX_CLOCK_ARGUMENTS]; // those that constant arguments name
    TimeUnit unit;                                       // likewise
} Clock;

Status clock_prepare(Call *call);

INLINE Zones *call_zones(const Call *call) { return &((Clock *)call->state)->zones; }

// The session's zone for a TIMESTAMP. The other types hold a wall-clock time already, as in UTC.
INLINE const TimeZone *zone_of_type(const Call *call, const Type *type) {
    return type->kind == TYPE_TIMESTAMP ? call_zones(call)->session : &time_zone_utc;
}

INLINE const TimeZone *arg_zone(Row row, size_t at) {
    return zone_of_type(row.call, row.call->types[at]);
}

// A timestamp argument of either kind, on the wall clock.
INLINE LocalTime arg_local(Row row, size_t at) {
    return timestamp_to_local(arg_zone(row, at), arg_int64(row, at));
}

// The microseconds between two timestamp arguments on the wall clock, where every day has 24 hours.
// False on overflow.
INLINE bool args_wall_clock_span(Row row, size_t from, size_t to, int64_t *out) {
    int64_t start = arg_int64(row, from), end = arg_int64(row, to);
    int64_t shift =
        time_zone_offset(arg_zone(row, to), end) - time_zone_offset(arg_zone(row, from), start);
    return !__builtin_sub_overflow(end, start, out) &&
           !__builtin_add_overflow(*out, shift * MICROS_PER_SECOND, out);
}

// The zone that a string argument names. NULL after raising INVALID_TIMEZONE.
const TimeZone *call_find_zone(Call *call, size_t at, Str id);

INLINE const TimeZone *arg_named_zone(Row row, size_t at) {
    const TimeZone *known = ((Clock *)row.call->state)->constant_zones[at];
    return known ? known : call_find_zone(row.call, at, arg_str(row, at));
}

// Java's own arithmetic errors, which have no condition and ignore the ANSI setting.
Status raise_out_of_range(Call *call);

INLINE bool row_out_of_range(Row row) {
    return row.trial || row.call->mode == MODE_TRY ? put_null(row)
                                                   : raise_out_of_range(row.call) == OK;
}

INLINE bool put_days(Row row, int64_t days) {
    return days == (int32_t)days
               ? put_int32(row, (int32_t)days)
               : row_raise(row, E_ARITHMETIC_OVERFLOW, "The date is out of range.");
}

// Runs `kernel` as the call would be run, but on other arguments and for another result type. At
// most two flat arguments.
Status call_run_instead(const Call *call, Kernel *kernel, const Vector *first, const Vector *second,
                        const Type *type, Vector **out);

// By its full name, in any letter case.
TimeUnit time_unit_named(Str name);
// Microseconds up to a week, and months beyond.
INLINE int64_t time_unit_size(TimeUnit unit) {
    static const int64_t sizes[] = {1,
                                    MICROS_PER_MILLI,
                                    MICROS_PER_SECOND,
                                    MICROS_PER_MINUTE,
                                    MICROS_PER_HOUR,
                                    MICROS_PER_DAY,
                                    7 * MICROS_PER_DAY,
                                    1,
                                    3,
                                    12};
    return sizes[unit];
}
