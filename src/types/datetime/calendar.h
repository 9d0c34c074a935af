// The proleptic Gregorian calendar. Days and microseconds count from 1970-01-01; year 0 is 1 BC.
#pragma once

#include "base/core.h"

#define MICROS_PER_MILLI INT64_C(1000)
#define MICROS_PER_SECOND INT64_C(1000000)
#define MICROS_PER_MINUTE (60 * MICROS_PER_SECOND)
#define MICROS_PER_HOUR (60 * MICROS_PER_MINUTE)
#define MICROS_PER_DAY (24 * MICROS_PER_HOUR)
#define NANOS_PER_MICRO INT64_C(1000)
#define NANOS_PER_SECOND INT64_C(1000000000)
#define NANOS_PER_DAY (SECONDS_PER_DAY * NANOS_PER_SECOND)
#define SECONDS_PER_DAY INT64_C(86400)

enum { MAX_YEAR = 999999999 }; // java.time's

typedef struct {
    int32_t year, month, day; // the last two count from 1
} CivilDate;

// A reading of a wall clock. Unlike a count of microseconds, it cannot overflow when shifted.
typedef struct {
    int64_t days;
    int64_t micros; // since midnight
} LocalTime;

// For a positive divisor.
INLINE int64_t floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

INLINE int64_t floor_modulo(int64_t value, int64_t divisor) {
    int64_t rest = value % divisor;
    return rest < 0 ? rest + divisor : rest;
}

INLINE bool year_is_leap(int32_t year) { return (year & (year % 100 == 0 ? 15 : 3)) == 0; }

INLINE int32_t month_length(int32_t year, int32_t month) {
    return month == 2 ? 28 + year_is_leap(year) : 30 + ((month ^ month >> 3) & 1);
}

INLINE bool civil_is_valid(CivilDate date) {
    return date.year >= -MAX_YEAR && date.year <= MAX_YEAR && date.month >= 1 && date.month <= 12 &&
           date.day >= 1 && date.day <= month_length(date.year, date.month);
}

// The conversions are Neri and Schneider's: years begin in March, so the leap day comes last.
enum { DAYS_PER_ERA = 146097, DAYS_FROM_MARCH_0000 = 719468, NEAR_ERAS = 3670 };

// Whether civil_from_near_days may be used: within a million years or so.
INLINE bool days_are_near(int32_t days) { return (uint32_t)days + (1u << 28) < 1u << 29; }

// All in 32 bits and without a branch, so loops over it vectorize.
INLINE CivilDate civil_from_near_days(int32_t days) {
    uint32_t quarters = 4 * ((uint32_t)days + DAYS_FROM_MARCH_0000 + DAYS_PER_ERA * NEAR_ERAS) + 3;
    uint32_t century = quarters / DAYS_PER_ERA;
    uint32_t in_century = quarters % DAYS_PER_ERA | 3;
    uint32_t year = in_century / 1461, in_year = in_century % 1461 / 4;
    uint32_t month = (2141 * in_year + 197913) >> 16;
    uint32_t day = in_year - ((979 * month - 2919) >> 5) + 1;
    uint32_t early = in_year >= 306; // January or February
    return (CivilDate){(int32_t)(100 * century + year + early - 400 * NEAR_ERAS),
                       (int32_t)(month - 12 * early), (int32_t)day};
}

INLINE CivilDate civil_from_days(int64_t days) {
    if (likely(days == (int32_t)days && days_are_near((int32_t)days)))
        return civil_from_near_days((int32_t)days);
    CivilDate date = civil_from_near_days((int32_t)(days % DAYS_PER_ERA));
    date.year += (int32_t)(days / DAYS_PER_ERA * 400);
    return date;
}

INLINE int64_t days_from_civil(CivilDate date) {
    const int64_t eras = 6000000; // makes every year positive
    uint32_t early = date.month <= 2;
    uint64_t year = (uint64_t)(date.year + 400 * eras - early), century = year / 100;
    uint32_t before_month = (979 * ((uint32_t)date.month + 12 * early) - 2919) >> 5;
    return (int64_t)(1461 * year / 4 - century + century / 4 + before_month) + date.day - 1 -
           DAYS_FROM_MARCH_0000 - DAYS_PER_ERA * eras;
}

// Monday is 0.
INLINE int32_t weekday_of(int64_t days) { return (int32_t)floor_modulo(days + 3, 7); }

INLINE int32_t day_of_year(CivilDate date) {
    return 275 * date.month / 9 - (date.month > 2) * (2 - year_is_leap(date.year)) + date.day - 30;
}

// Keeps the day of the month, or takes the last one. Both arguments fit 32 bits or so.
INLINE int64_t days_add_months(int64_t days, int64_t months) {
    CivilDate date = civil_from_days(days);
    int64_t total = date.year * INT64_C(12) + date.month - 1 + months;
    date.year = (int32_t)floor_divide(total, 12);
    date.month = (int32_t)floor_modulo(total, 12) + 1;
    date.day = MIN(date.day, month_length(date.year, date.month));
    return days_from_civil(date);
}

INLINE LocalTime local_from_micros(int64_t micros) {
    return (LocalTime){floor_divide(micros, MICROS_PER_DAY), floor_modulo(micros, MICROS_PER_DAY)};
}

// False on overflow. `local.micros` may lie outside the day.
INLINE bool local_to_micros(LocalTime local, int64_t *out) {
    int128_t micros = (int128_t)local.days * MICROS_PER_DAY + local.micros;
    *out = (int64_t)micros;
    return micros == *out;
}

// In English. Months count from 1, and weekdays as in weekday_of.
const char *month_name(int32_t month);
const char *weekday_name(int32_t weekday);
