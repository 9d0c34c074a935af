// Substrait's date and time functions. They name their zone, and never use the session's.
#include "functions/datetime/common.h"
#include "functions/standard/options.h"

#include <limits.h>
#include <locale.h>
#include <time.h>

// A date, a time or a timestamp on the wall clock. Only a TIMESTAMP is moved to `zone`.
static LocalTime arg_moment(Row row, size_t at, const TimeZone *zone) {
    switch (row.call->types[at]->kind) {
    case TYPE_DATE: return (LocalTime){arg_int32(row, at)};
    case TYPE_TIME: return (LocalTime){0, arg_int64(row, at) / NANOS_PER_MICRO};
    case TYPE_TIMESTAMP: return timestamp_to_local(zone, arg_int64(row, at));
    default: return local_from_micros(arg_int64(row, at));
    }
}

static bool put_moment(Row row, LocalTime local, const TimeZone *zone) {
    TypeKind kind = row.call->type->kind;
    int64_t micros;
    if (kind == TYPE_DATE)
        return put_days(row, local.days);
    if (kind == TYPE_TIME)
        return put_int64(row, local.micros * NANOS_PER_MICRO);
    return timestamp_from_local(kind == TYPE_TIMESTAMP ? zone : &time_zone_utc, local, &micros)
               ? put_int64(row, micros)
               : row_out_of_range(row);
}

static bool convert_row(Row row) {
    const TimeZone *zone = arg_named_zone(row, 1);
    return zone && put_moment(row, arg_moment(row, 0, zone), zone);
}

// ---- Components

// These count from 0.
static int64_t day_from_monday(int64_t days) { return weekday_of(days); }
static int64_t day_from_sunday(int64_t days) { return weekday_of(days + 1); }
static int64_t day_in_year(int64_t days) { return day_of_year(civil_from_days(days)) - 1; }

// The components that have an indexing, counted from 0. A numbered week belongs to the year of its
// fourth day or, if it is a MONDAY_WEEK or a SUNDAY_WEEK, of its first.
static int64_t indexed_component(Choice component, int64_t days) {
    int64_t monday = days - day_from_monday(days), sunday = days - day_from_sunday(days);
    switch (component) {
    case CHOICE_QUARTER: return (civil_from_days(days).month - 1) / 3;
    case CHOICE_MONTH: return civil_from_days(days).month - 1;
    case CHOICE_DAY: return civil_from_days(days).day - 1;
    case CHOICE_DAY_OF_YEAR: return day_in_year(days);
    case CHOICE_MONDAY_DAY_OF_WEEK: return days - monday;
    case CHOICE_SUNDAY_DAY_OF_WEEK: return days - sunday;
    case CHOICE_MONDAY_WEEK: return day_in_year(monday) / 7;
    case CHOICE_SUNDAY_WEEK: return day_in_year(sunday) / 7;
    case CHOICE_ISO_WEEK: return day_in_year(monday + 3) / 7;
    default: return day_in_year(sunday + 3) / 7;
    }
}

static bool extract_row(Row row) {
    const TimeZone *zone = arg_named_zone(row, 1);
    if (!zone)
        return false;
    LocalTime local = arg_moment(row, 0, zone);
    int64_t days = local.days, micros = local.micros, seconds = micros / MICROS_PER_SECOND;
    int64_t offset =
        row.call->types[0]->kind == TYPE_TIMESTAMP ? time_zone_offset(zone, arg_int64(row, 0)) : 0;
    Choice component = call_choice(row.call, OPTION_COMPONENT);
    switch (component) {
    case CHOICE_YEAR: return put_int64(row, civil_from_days(days).year);
    case CHOICE_ISO_YEAR:
        return put_int64(row, civil_from_days(days - day_from_monday(days) + 3).year);
    case CHOICE_US_YEAR:
        return put_int64(row, civil_from_days(days - day_from_sunday(days) + 3).year);
    case CHOICE_HOUR: return put_int64(row, seconds / 3600);
    case CHOICE_MINUTE: return put_int64(row, seconds / 60 % 60);
    case CHOICE_SECOND: return put_int64(row, seconds % 60);
    case CHOICE_MILLISECOND: return put_int64(row, micros / MICROS_PER_MILLI % 1000);
    case CHOICE_MICROSECOND: return put_int64(row, micros % MICROS_PER_MILLI);
    case CHOICE_SUBSECOND: return put_int64(row, micros % MICROS_PER_SECOND);
    case CHOICE_NANOSECOND:
    case CHOICE_PICOSECOND: return put_int64(row, 0);
    case CHOICE_UNIX_TIME: return put_int64(row, days * SECONDS_PER_DAY + seconds - offset);
    case CHOICE_TIMEZONE_OFFSET: return put_int64(row, offset);
    default:
        return put_int64(row, indexed_component(component, days) +
                                  !row_chose(row, OPTION_INDEXING, CHOICE_ZERO));
    }
}

static ZonePeriod arg_period(Row row, const TimeZone *zone) {
    return row.call->types[0]->kind == TYPE_TIMESTAMP
               ? time_zone_period(zone, floor_divide(arg_int64(row, 0), MICROS_PER_SECOND))
               : (ZonePeriod){0};
}

static bool extract_boolean_row(Row row) {
    const TimeZone *zone = arg_named_zone(row, 1);
    return zone &&
           put_bool(row, row_chose(row, OPTION_PROPERTY, CHOICE_IS_DST)
                             ? arg_period(row, zone).daylight
                             : year_is_leap(civil_from_days(arg_moment(row, 0, zone).days).year));
}

// ---- Rounding

static int128_t total_micros(LocalTime local) {
    return (int128_t)local.days * MICROS_PER_DAY + local.micros;
}

static int128_t round_down(int128_t value, int128_t unit) {
    return value - value % unit - (value % unit < 0 ? unit : 0);
}

// 0 for months and years.
static int64_t unit_micros(Choice unit) {
    switch (unit) {
    case CHOICE_WEEK: return 7 * MICROS_PER_DAY;
    case CHOICE_DAY: return MICROS_PER_DAY;
    case CHOICE_HOUR: return MICROS_PER_HOUR;
    case CHOICE_MINUTE: return MICROS_PER_MINUTE;
    case CHOICE_SECOND: return MICROS_PER_SECOND;
    case CHOICE_MILLISECOND: return MICROS_PER_MILLI;
    case CHOICE_MICROSECOND: return 1;
    default: return 0;
    }
}

static LocalTime months_after(LocalTime origin, int64_t months) {
    return (LocalTime){days_add_months(origin.days, months), origin.micros};
}

static bool put_rounded(Row row, const TimeZone *zone, LocalTime origin) {
    Choice unit = call_choice(row.call, OPTION_UNIT);
    int64_t multiple = arg_int64(row, 1);
    if (multiple < 1 || multiple > INT32_MAX / (unit_micros(unit) > 0 ? 1 : 12))
        return put_domain_error(row, CHOICE_ERROR);
    LocalTime local = arg_moment(row, 0, zone);
    int128_t value = total_micros(local), step = (int128_t)multiple * unit_micros(unit), low, high;
    if (step > 0) {
        low = total_micros(origin) + round_down(value - total_micros(origin), step);
        high = low + step;
    } else {
        CivilDate from = civil_from_days(origin.days), to = civil_from_days(local.days);
        int64_t months = ((int64_t)to.year - from.year) * 12 + to.month - from.month;
        months -= total_micros(months_after(origin, months)) > value;
        multiple *= unit == CHOICE_YEAR ? 12 : 1;
        months = floor_divide(months, multiple) * multiple;
        low = total_micros(months_after(origin, months));
        high = total_micros(months_after(origin, months + multiple));
    }
    Choice rounding = call_choice(row.call, OPTION_TIME_ROUNDING);
    int past_half = COMPARE(value - low, high - value);
    bool rises = rounding == CHOICE_CEIL ? value > low
                 : rounding == CHOICE_FLOOR
                     ? false
                     : past_half > 0 || (past_half == 0 && rounding == CHOICE_ROUND_TIE_UP);
    value = rises ? high : low;
    int128_t midnight = round_down(value, MICROS_PER_DAY);
    return put_moment(
        row, (LocalTime){(int64_t)(midnight / MICROS_PER_DAY), (int64_t)(value - midnight)}, zone);
}

static bool round_temporal_row(Row row) {
    const TimeZone *zone = arg_named_zone(row, 2);
    return zone && put_rounded(row, zone, arg_moment(row, 3, zone));
}

// The start of the `origin` that the moment lies in.
static LocalTime calendar_origin(Choice origin, LocalTime local) {
    int64_t days = local.days, unit = unit_micros(origin);
    switch (origin) {
    case CHOICE_YEAR: return (LocalTime){days - day_in_year(days)};
    case CHOICE_MONTH: return (LocalTime){days - civil_from_days(days).day + 1};
    case CHOICE_MONDAY_WEEK:
    case CHOICE_ISO_WEEK: return (LocalTime){days - day_from_monday(days)};
    case CHOICE_SUNDAY_WEEK:
    case CHOICE_US_WEEK: return (LocalTime){days - day_from_sunday(days)};
    default: return (LocalTime){days, local.micros - local.micros % MAX(unit, 1)};
    }
}

static bool round_calendar_row(Row row) {
    const TimeZone *zone = arg_named_zone(row, 2);
    return zone && put_rounded(row, zone,
                               calendar_origin(call_choice(row.call, OPTION_ORIGIN),
                                               arg_moment(row, 0, zone)));
}

// ---- Text, by the C library

typedef struct {
    Clock clock; // first, for arg_named_zone
    locale_t locale;
} TextState;

static locale_t call_locale(const Call *call) { return ((const TextState *)call->state)->locale; }

static void close_locale(void *locale) { freelocale(locale); }

static Status prepare_text(Call *call) {
    TextState *state = call->state = NEW_ARRAY(call->ctx->arena, TextState, 1);
    state->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!state->locale)
        return raise_out_of_memory(call->ctx, sizeof(locale_t));
    arena_defer(call->ctx->arena, close_locale, state->locale);
    return zones_open(call->ctx, call->ctx->arena, call_zones(call));
}

// The C library would take %s in the zone of the process.
static const char *arg_format(Row row, size_t at) {
    const char *format = str_copy(row.call->scratch, arg_str(row, at));
    for (const char *mark = format; (mark = strchr(mark, '%')) && mark[1]; mark += 2)
        if (mark[1 + strspn(mark + 1, "_-^#0123456789EO")] == 's' &&
            raise_not_built(row.call->ctx, "%%s in the format of a time") != OK)
            return NULL;
    return format;
}

static bool strftime_row(Row row) {
    const TimeZone *zone = arg_named_zone(row, 2);
    const char *format = zone ? arg_format(row, 1) : NULL;
    if (!format)
        return false;
    LocalTime local = arg_moment(row, 0, zone);
    CivilDate date = civil_from_days(local.days);
    ZonePeriod period = arg_period(row, zone);
    int seconds = (int)(local.micros / MICROS_PER_SECOND);
    struct tm parts = {.tm_sec = seconds % 60,
                       .tm_min = seconds / 60 % 60,
                       .tm_hour = seconds / 3600,
                       .tm_mday = date.day,
                       .tm_mon = date.month - 1,
                       .tm_year = date.year - 1900,
                       .tm_wday = (int)day_from_sunday(local.days),
                       .tm_yday = day_of_year(date) - 1,
                       .tm_isdst = period.daylight,
                       .tm_gmtoff = period.offset,
                       .tm_zone = period.abbreviation ? period.abbreviation : zone->id};
    size_t room = 20 * strlen(format) + 1; // %c is the longest, but for explicit widths
    Text *out = row_text(row);
    out->length = strftime_l(text_room(out, room), room, format, &parts, call_locale(row.call));
    return out->length > 0 || !*format ? put_text(row) : put_domain_error(row, CHOICE_ERROR);
}

static bool strptime_row(Row row) {
    const TimeZone *zone = arg_named_zone(row, 2);
    const char *format = zone ? arg_format(row, 1) : NULL;
    if (!format)
        return false;
    Str text = arg_str(row, 0);
    const char *start = str_copy(row.call->scratch, text);
    struct tm parts = {.tm_mday = 1, .tm_year = 70, .tm_gmtoff = LONG_MIN};
    const char *end = strptime_l(start, format, &parts, call_locale(row.call));
    CivilDate date = {parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
    if (end != start + text.length || !civil_is_valid(date) || parts.tm_sec > 59)
        return row_raise(row, E_CANNOT_PARSE_TIMESTAMP, "'%.*s' does not have the format '%s'.",
                         STR_ARGUMENTS(text), format);
    int64_t seconds = (parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec;
    bool has_offset = parts.tm_gmtoff != LONG_MIN;
    TimeZone written = {.offset = has_offset ? (int32_t)parts.tm_gmtoff : 0};
    return put_moment(row, (LocalTime){days_from_civil(date), seconds * MICROS_PER_SECOND},
                      has_offset ? &written : zone);
}

KERNEL(convert, map_rows, convert_row)
KERNEL(extract, map_rows, extract_row)
KERNEL(extract_boolean, map_rows, extract_boolean_row)
KERNEL(round_temporal, map_rows, round_temporal_row)
KERNEL(round_calendar, map_rows, round_calendar_row)
KERNEL(format_moment, map_rows, strftime_row)
KERNEL(parse_moment, map_rows, strptime_row)

#define MOMENT "x strict date|time|any_timestamp"
#define ENTRY(name, parameters, result, preparation, function)                                     \
    {                                                                                              \
        STANDARD(name, parameters, result, 0), .bind = bind_options, .prepare = preparation,       \
                                               .kernel = function                                  \
    }
#define PARSE(type)                                                                                \
    ENTRY("strptime_" type, "input text, format text, zone text", type, prepare_text, parse_moment)

const Function standard_datetime_functions[] = {
    ENTRY("assume_timezone", "x strict timestamp_ntz|date, zone text", "timestamp", clock_prepare,
          convert),
    ENTRY("local_timestamp", "x strict timestamp, zone text", "timestamp_ntz", clock_prepare,
          convert),
    ENTRY("extract", MOMENT ", zone text", "bigint", clock_prepare, extract),
    ENTRY("extract_boolean", MOMENT ", zone text", "boolean", clock_prepare, extract_boolean),
    ENTRY("round_temporal",
          MOMENT ", multiple bigint, zone text, origin strict date|time|any_timestamp", "$1",
          clock_prepare, round_temporal),
    ENTRY("round_calendar", MOMENT ", multiple bigint, zone text", "$1", clock_prepare,
          round_calendar),
    ENTRY("strftime", MOMENT ", format text, zone text", "text", prepare_text, format_moment),
    PARSE("date"),
    PARSE("time"),
    PARSE("timestamp"),
    {0},
};
