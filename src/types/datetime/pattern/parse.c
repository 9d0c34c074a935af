// Reading by a pattern: first the fields that the text holds, and then the moment that they name.
#include "types/datetime/pattern/parts.h"
#include "types/powers_of_ten.h"
#include "types/scanner.h"

typedef struct {
    Scanner in;
    uint32_t present; // a bit for each field
    int64_t values[FIELD_COUNT];
    const TimeZone *zone;
} Reading;

INLINE bool has(const Reading *reading, DatetimeField field) {
    return reading->present >> field & 1;
}

INLINE int64_t value_or(const Reading *reading, DatetimeField field, int64_t otherwise) {
    return has(reading, field) ? reading->values[field] : otherwise;
}

// A field may be given twice, if both agree.
INLINE bool set_field(Reading *reading, DatetimeField field, int64_t value) {
    bool agrees = value_or(reading, field, value) == value;
    reading->present |= 1u << field;
    reading->values[field] = value;
    return agrees;
}

// ---- Fields

// How many digits the part may take, when it must leave some for the parts that follow.
static int digits_to_take(Scanner in, const Part *part) {
    int count = 0;
    for (; count < part->most + part->reserved && ascii_is_digit(scan_peek(&in)); in.next++)
        count++;
    return MAX(count - part->reserved, part->least);
}

INLINE bool read_number(Reading *reading, const Part *part) {
    Scanner in = reading->in;
    bool plus = scan_char(&in, '+'), minus = !plus && scan_char(&in, '-');
    if ((plus && part->sign != SIGN_IF_NEGATIVE_OR_LONG) || (minus && part->sign == SIGN_NEVER))
        return false;
    int64_t value;
    int most = part->reserved > 0 ? digits_to_take(in, part) : part->most;
    int width = scan_digits(&in, MIN(most, 18), &value);
    reading->in = in;
    if (width < part->least)
        return false;
    if (minus ? value == 0
              : part->sign == SIGN_IF_NEGATIVE_OR_LONG && plus != (width > part->least))
        return false;
    return set_field(reading, part->field,
                     part->kind == PART_SHORT_YEAR ? 2000 + value
                     : minus                       ? -value
                                                   : value);
}

static bool read_fraction(Reading *reading, const Part *part) {
    int64_t value;
    int width = scan_digits(&reading->in, part->most, &value);
    return width > 0 &&
           set_field(reading, FIELD_NANOS, value * (int64_t)small_powers_of_ten[9 - width]);
}

static bool read_name(Reading *reading, const Part *part) {
    bool month = part->field == FIELD_MONTH;
    for (int64_t value = month; value <= (month ? 12 : 1); value++)
        if (scan_word(&reading->in, field_name(part->field, value, part->full)))
            return set_field(reading, part->field, value);
    return false;
}

// A sign, the hours, and then up to `most` - 1 further pairs of digits.
static bool read_signed_offset(Reading *reading, int hour_digits, int least, int most,
                               bool colons) {
    Scanner in = reading->in;
    bool negative = scan_char(&in, '-');
    int64_t amounts[3] = {0};
    if ((!negative && !scan_char(&in, '+')) || scan_digits(&in, 2, &amounts[0]) < hour_digits)
        return false;
    int count = 1;
    for (Scanner ahead = in; count < most; in = ahead) {
        int64_t amount;
        if ((colons && !scan_char(&ahead, ':')) || scan_digits(&ahead, 2, &amount) < 2 ||
            amount > 59)
            break;
        amounts[count++] = amount;
    }
    if (count < least)
        return false;
    int64_t total = 3600 * amounts[0] + 60 * amounts[1] + amounts[2];
    reading->in = in;
    return set_field(reading, FIELD_OFFSET, negative ? -total : total);
}

static bool read_offset(Reading *reading, const Part *part) {
    if (scan_word(&reading->in, part->text))
        return set_field(reading, FIELD_OFFSET, 0);
    return read_signed_offset(reading, 2, part->least, part->most, part->full);
}

static bool read_gmt_offset(Reading *reading, const Part *part) {
    if (!scan_word(&reading->in, STR("GMT")))
        return false;
    if (scan_peek(&reading->in) != '+' && scan_peek(&reading->in) != '-')
        return set_field(reading, FIELD_OFFSET, 0);
    return read_signed_offset(reading, 1 + part->full, 1 + part->full, 3, true);
}

// The longest start of the text that is a region's id. Java's short ids do not count here.
static const TimeZone *find_region(Zones *zones, Str text, size_t *length) {
    enum { LONGEST_ID = 32 };
    size_t end = 0;
    for (; end < MIN(text.length, LONGEST_ID); end++) {
        char c = text.data[end];
        if (!ascii_is_word(c) && c != '/' && c != '+' && c != '-')
            break;
    }
    for (; end > *length; end--) {
        const TimeZone *zone = zones_find(zones, str_slice(text, 0, end));
        if (zone && str_equal(str_of(zone->id), str_slice(text, 0, end))) {
            *length = end;
            return zone;
        }
    }
    return NULL;
}

static bool read_zone(Reading *reading, ZoneNameList names, Zones *zones) {
    Scanner *in = &reading->in;
    if (scan_word(in, STR("GMT0")))
        return set_field(reading, FIELD_OFFSET, 0);
    if (scan_word(in, STR("UTC")) || scan_word(in, STR("GMT")) || scan_word(in, STR("UT")))
        return read_signed_offset(reading, 2, 2, 3, true) || set_field(reading, FIELD_OFFSET, 0);
    if (scan_peek(in) == '+' || scan_peek(in) == '-')
        return read_signed_offset(reading, 2, 2, 3, true);
    size_t length = 0;
    const char *named = NULL;
    FOR_EACH (name, names) {
        if (name->name.length > length && scan_word(&(Scanner){in->next, in->end}, name->name)) {
            length = name->name.length;
            named = name->id;
        }
    }
    reading->zone = find_region(zones, scan_rest(in), &length);
    if (!reading->zone && named)
        reading->zone = zones_find(zones, str_of(named));
    in->next += length;
    return reading->zone || (scan_word(in, STR("Z")) && set_field(reading, FIELD_OFFSET, 0));
}

INLINE bool read_part(Reading *reading, const DatetimePattern *pattern, const Part *part,
                      Zones *zones) {
    switch (part->kind) {
    case PART_NUMBER:
    case PART_SHORT_YEAR: return read_number(reading, part);
    case PART_FRACTION: return read_fraction(reading, part);
    case PART_NAME: return read_name(reading, part);
    case PART_OFFSET: return read_offset(reading, part);
    case PART_GMT_OFFSET: return read_gmt_offset(reading, part);
    case PART_ZONE_ID: return read_zone(reading, (ZoneNameList){0}, zones);
    case PART_ZONE_NAME: return read_zone(reading, pattern->known_names[part->full], zones);
    default:
        return (part->text.length == 1 && scan_char(&reading->in, part->text.data[0])) ||
               scan_word(&reading->in, part->text);
    }
}

static bool read_parts(Reading *reading, const DatetimePattern *pattern, size_t start, size_t end,
                       Zones *zones) {
    for (size_t at = start; at < end;) {
        const Part *part = &pattern->parts.items[at++];
        if (part->kind == PART_OPTIONAL) {
            Reading attempt = *reading;
            if (read_parts(&attempt, pattern, at, part->end, zones))
                *reading = attempt;
            at = part->end;
        } else if (!read_part(reading, pattern, part, zones)) {
            return false;
        }
    }
    return true;
}

// ---- The moment

INLINE bool is_within(const Reading *reading, DatetimeField field, int64_t least, int64_t most) {
    int64_t value = value_or(reading, field, least);
    return value >= least && value <= most;
}

static bool agrees_with(const Reading *reading, CivilDate date) {
    return value_or(reading, FIELD_MONTH, date.month) == date.month &&
           value_or(reading, FIELD_DAY, date.day) == date.day &&
           value_or(reading, FIELD_DAY_OF_YEAR, day_of_year(date)) == day_of_year(date);
}

static bool resolve_date(Reading *reading, int64_t *days) {
    if (!is_within(reading, FIELD_YEAR, -MAX_YEAR, MAX_YEAR) ||
        !is_within(reading, FIELD_YEAR_OF_ERA, 1, MAX_YEAR) ||
        !is_within(reading, FIELD_MONTH, 1, 12) || !is_within(reading, FIELD_DAY, 1, 31) ||
        !is_within(reading, FIELD_DAY_OF_YEAR, 1, 366) ||
        !is_within(reading, FIELD_JULIAN_DAY, INT32_MIN, INT32_MAX))
        return false;
    if (has(reading, FIELD_YEAR_OF_ERA) && has(reading, FIELD_ERA)) {
        int64_t year = reading->values[FIELD_YEAR_OF_ERA];
        set_field(reading, FIELD_YEAR, reading->values[FIELD_ERA] ? year : 1 - year);
    }
    CivilDate date = {(int32_t)value_or(reading, FIELD_YEAR, 1970),
                      (int32_t)value_or(reading, FIELD_MONTH, 1),
                      (int32_t)value_or(reading, FIELD_DAY, 1)};
    *days = days_from_civil(date);
    if (has(reading, FIELD_JULIAN_DAY))
        *days = reading->values[FIELD_JULIAN_DAY] - JULIAN_DAY_OF_1970;
    else if (has(reading, FIELD_DAY_OF_YEAR))
        *days =
            days_from_civil((CivilDate){date.year, 1, 1}) + reading->values[FIELD_DAY_OF_YEAR] - 1;
    else
        return civil_is_valid(date);
    date = civil_from_days(*days);
    return agrees_with(reading, date) && value_or(reading, FIELD_YEAR, date.year) == date.year;
}

static bool resolve_hour(Reading *reading, int64_t *hour) {
    const int64_t *values = reading->values;
    if (!is_within(reading, FIELD_HOUR_FROM_1, 1, 24) ||
        !is_within(reading, FIELD_HALF_DAY_HOUR_FROM_1, 1, 12) ||
        !is_within(reading, FIELD_HOUR, 0, 23) || !is_within(reading, FIELD_HALF_DAY_HOUR, 0, 11))
        return false;
    if (has(reading, FIELD_HOUR_FROM_1) &&
        !set_field(reading, FIELD_HOUR, values[FIELD_HOUR_FROM_1] % 24))
        return false;
    if (has(reading, FIELD_HALF_DAY_HOUR_FROM_1) &&
        !set_field(reading, FIELD_HALF_DAY_HOUR, values[FIELD_HALF_DAY_HOUR_FROM_1] % 12))
        return false;
    *hour = value_or(reading, FIELD_HOUR,
                     12 * value_or(reading, FIELD_AFTERNOON, 0) +
                         value_or(reading, FIELD_HALF_DAY_HOUR, 0));
    return set_field(reading, FIELD_AFTERNOON, *hour / 12) &&
           set_field(reading, FIELD_HALF_DAY_HOUR, *hour % 12);
}

INLINE int64_t micros_of_clock(int64_t hour, int64_t minute, int64_t second, int64_t nanos) {
    return (3600 * hour + 60 * minute + second) * MICROS_PER_SECOND + nanos / NANOS_PER_MICRO;
}

static NOINLINE bool parse_by_parts(const DatetimePattern *pattern, Zones *zones, Str text,
                                    ParsedDatetime *out) {
    Reading reading = {scanner_of(text)};
    int64_t hour;
    if (!read_parts(&reading, pattern, 0, pattern->parts.count, zones) ||
        !scan_is_done(&reading.in) || !resolve_date(&reading, &out->local.days) ||
        !resolve_hour(&reading, &hour) || !is_within(&reading, FIELD_MINUTE, 0, 59) ||
        !is_within(&reading, FIELD_SECOND, 0, 59) ||
        !is_within(&reading, FIELD_OFFSET, -18 * 3600, 18 * 3600))
        return false;
    const int64_t *values = reading.values;
    out->local.micros =
        micros_of_clock(hour, values[FIELD_MINUTE], values[FIELD_SECOND], values[FIELD_NANOS]);
    out->has_zone = reading.zone || has(&reading, FIELD_OFFSET);
    if (out->has_zone)
        out->zone = reading.zone ? *reading.zone : (TimeZone){"", (int32_t)values[FIELD_OFFSET]};
    return true;
}

// ---- The fixed layout. What does not fit it may still match, so it is then read part by part.

// Eight bytes at a time, the last eight overlapping those before them.
INLINE bool fits_layout(const FixedLayout *layout, Str text) {
    if (text.length != layout->length || text.length < 8)
        return false;
    uint64_t excess = 0;
    for (size_t next = 0; next < text.length; next += 8) {
        size_t at = MIN(next, text.length - 8);
        uint64_t difference = load_64(text.data + at) ^ load_64(layout->text + at);
        excess |= difference | (difference + (0x7f7f7f7f7f7f7f7f - load_64(layout->slack + at)));
    }
    return (excess & 0x8080808080808080) == 0;
}

INLINE int32_t two_digits(const char *text) { return 10 * text[0] + text[1] - 11 * '0'; }

INLINE bool parse_by_layout(const FixedLayout *layout, Str text, LocalTime *out) {
    if (!fits_layout(layout, text))
        return false;
    int32_t values[LAYOUT_FIELDS] = {1970, 1, 1};
#pragma GCC unroll 6
    for (size_t field = FIELD_YEAR; field <= FIELD_SECOND; field++)
        if (layout->widths[field])
            values[field] = two_digits(text.data + layout->starts[field]);
    if (layout->widths[FIELD_YEAR])
        values[FIELD_YEAR] =
            100 * values[FIELD_YEAR] + two_digits(text.data + layout->starts[FIELD_YEAR] + 2);
    for (size_t i = 0; i < layout->widths[FIELD_NANOS]; i++)
        values[FIELD_NANOS] += (text.data[layout->starts[FIELD_NANOS] + i] - '0') *
                               (int32_t)small_powers_of_ten[8 - i];
    CivilDate date = {values[FIELD_YEAR], values[FIELD_MONTH], values[FIELD_DAY]};
    *out = (LocalTime){days_from_civil(date),
                       micros_of_clock(values[FIELD_HOUR], values[FIELD_MINUTE],
                                       values[FIELD_SECOND], values[FIELD_NANOS])};
    return civil_is_valid(date) && values[FIELD_HOUR] < 24 && values[FIELD_MINUTE] < 60 &&
           values[FIELD_SECOND] < 60;
}

bool datetime_pattern_parse(const DatetimePattern *pattern, Zones *zones, Str text,
                            ParsedDatetime *out) {
    out->zone = *pattern->zone;
    out->has_zone = false;
    return parse_by_layout(&pattern->layout, text, &out->local) ||
           parse_by_parts(pattern, zones, text, out);
}
