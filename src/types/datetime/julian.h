// The hybrid calendar of java.util, which Spark 2 used: Julian up to 4 October 1582, and without
// local mean time. Rebasing finds the value that reads the same in the other calendar.
#pragma once

#include "types/datetime/time_zone.h"

// From these on, the two calendars agree.
enum { FIRST_GREGORIAN_DAY = -141427 };
#define FIRST_MICRO_OF_1900 (-25567 * MICROS_PER_DAY)

int64_t days_from_julian(int64_t days);
int64_t days_to_julian(int64_t days);
// The offset that java.util gives a zone at an instant.
int32_t julian_zone_offset(const TimeZone *zone, int64_t micros);
// False on overflow.
bool micros_from_julian(const TimeZone *zone, int64_t micros, int64_t *out);
bool micros_to_julian(const TimeZone *zone, int64_t micros, int64_t *out);
