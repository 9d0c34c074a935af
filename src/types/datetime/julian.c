#include "types/datetime/julian.h"

// As in calendar.h, years begin in March.
enum { DAYS_IN_FOUR_YEARS = 1461, DAYS_FROM_JULIAN_MARCH_0000 = DAYS_FROM_MARCH_0000 + 2 };
enum { DAYS_LOST_IN_1582 = 10 };

static int64_t days_before_month(int64_t months_after_march) {
    return (153 * months_after_march + 2) / 5;
}

// A leap day that only the Julian calendar has becomes the first of March.
int64_t days_from_julian(int64_t days) {
    if (days >= FIRST_GREGORIAN_DAY)
        return days;
    int64_t quarters = 4 * (days + DAYS_FROM_JULIAN_MARCH_0000) + 3;
    CivilDate march = {(int32_t)floor_divide(quarters, DAYS_IN_FOUR_YEARS), 3, 1};
    return days_from_civil(march) + floor_modulo(quarters, DAYS_IN_FOUR_YEARS) / 4;
}

// The days that the hybrid calendar lacks become the one after them.
int64_t days_to_julian(int64_t days) {
    if (days >= FIRST_GREGORIAN_DAY - DAYS_LOST_IN_1582)
        return MAX(days, FIRST_GREGORIAN_DAY);
    CivilDate date = civil_from_days(days);
    int64_t year = date.year - (date.month < 3);
    return floor_divide(year * DAYS_IN_FOUR_YEARS, 4) + days_before_month((date.month + 9) % 12) +
           date.day - 1 - DAYS_FROM_JULIAN_MARCH_0000;
}

// Before 1900, java.util gives a zone the standard offset that it has today.
static int32_t standard_offset(const TimeZone *zone) {
    int64_t january = days_from_civil((CivilDate){2100, 1, 15}) * MICROS_PER_DAY;
    int32_t one = time_zone_offset(zone, january);
    int32_t other = time_zone_offset(zone, january + 181 * MICROS_PER_DAY);
    return MIN(one, other);
}

int32_t julian_zone_offset(const TimeZone *zone, int64_t micros) {
    return micros < FIRST_MICRO_OF_1900 ? standard_offset(zone) : time_zone_offset(zone, micros);
}

bool micros_from_julian(const TimeZone *zone, int64_t micros, int64_t *out) {
    *out = micros;
    if (micros >= FIRST_MICRO_OF_1900)
        return true;
    int32_t offset = standard_offset(zone);
    LocalTime local = local_at_offset(micros, offset);
    local.days = days_from_julian(local.days);
    if (zone->rules)
        offset = zone_rules_local_offset(
            zone->rules, local.days * SECONDS_PER_DAY + local.micros / MICROS_PER_SECOND, offset);
    local.micros -= offset * MICROS_PER_SECOND;
    return local_to_micros(local, out);
}

bool micros_to_julian(const TimeZone *zone, int64_t micros, int64_t *out) {
    *out = micros;
    if (micros >= FIRST_MICRO_OF_1900)
        return true;
    LocalTime local = timestamp_to_local(zone, micros);
    local.days = days_to_julian(local.days);
    local.micros -= standard_offset(zone) * MICROS_PER_SECOND;
    return local_to_micros(local, out);
}
