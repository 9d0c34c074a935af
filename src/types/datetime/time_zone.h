// Time zones, read from the system's TZif files. A TimeZone is immutable and lives in an arena.
#pragma once

#include "base/context.h"
#include "base/hash.h"
#include "types/datetime/calendar.h"

typedef struct {
    const char *id;          // as Java prints it: Europe/Paris, +01:00, Z, UTC
    int32_t offset;          // seconds east of UTC, where there are no rules
    struct ZoneRules *rules; // NULL when the offset never changes
} TimeZone;

extern const TimeZone time_zone_utc;

// A region, an offset (+1, -08:00, UTC+3, Z) or one of Java's short ids (PST). NULL if unknown.
const TimeZone *time_zone_find(Arena *arena, Str id);
// The same in ctx->arena, raising INVALID_TIMEZONE. Each call reads a file, so keep the result.
Status time_zone_resolve(Ctx *ctx, Str id, const TimeZone **out);
Status raise_invalid_time_zone(Ctx *ctx, Str id);
void text_add_zone_offset(Text *text, int32_t offset); // +01:00, with seconds if it has any

// The session's zone, and the others that one thread has met in its rows.
typedef struct {
    const TimeZone *session;
    Map named;
} Zones;

Status zones_open(Ctx *ctx, Arena *arena, Zones *out);
const TimeZone *zones_find(Zones *zones, Str id); // NULL if unknown

// What holds in a zone at an instant, in seconds since 1970.
typedef struct {
    int32_t offset;
    bool daylight;
    const char *abbreviation; // PDT; NULL where the zone has none
} ZonePeriod;

ZonePeriod time_zone_period(const TimeZone *zone, int64_t seconds);
int32_t zone_rules_offset(const struct ZoneRules *rules, int64_t seconds);
// The offset for a wall-clock time. In a gap it is the one before, which moves the time forward.
// In an overlap it is `preferred` if that is one of the two, and else the earlier.
int32_t zone_rules_local_offset(const struct ZoneRules *rules, int64_t seconds, int32_t preferred);
// The instant at which the period that holds `seconds` began. There must be an earlier one.
int64_t zone_rules_period_start(const struct ZoneRules *rules, int64_t seconds);

enum { NO_PREFERRED_OFFSET = INT32_MIN };

INLINE int32_t time_zone_offset(const TimeZone *zone, int64_t micros) {
    return zone->rules ? zone_rules_offset(zone->rules, floor_divide(micros, MICROS_PER_SECOND))
                       : zone->offset;
}

// Counted from this many days before 1970, all but the extreme timestamps are positive, and so
// divide more cheaply.
enum { DISTANT_DAYS = 50000000 };

INLINE LocalTime local_at_offset(int64_t micros, int32_t offset) {
    uint64_t biased =
        (uint64_t)micros + (uint64_t)(offset * MICROS_PER_SECOND + DISTANT_DAYS * MICROS_PER_DAY);
    if (likely(biased <= INT64_MAX))
        return (LocalTime){(int64_t)(biased / MICROS_PER_DAY) - DISTANT_DAYS,
                           (int64_t)(biased % MICROS_PER_DAY)};
    LocalTime local = local_from_micros(micros);
    local.micros += offset * MICROS_PER_SECOND;
    int64_t carry = (local.micros >= MICROS_PER_DAY) - (local.micros < 0);
    return (LocalTime){local.days + carry, local.micros - carry * MICROS_PER_DAY};
}

INLINE LocalTime timestamp_to_local(const TimeZone *zone, int64_t micros) {
    return local_at_offset(micros, time_zone_offset(zone, micros));
}

// These two are false on overflow.
INLINE bool timestamp_from_local_near(const TimeZone *zone, LocalTime local, int32_t preferred,
                                      int64_t *out) {
    int32_t offset = zone->offset;
    if (zone->rules)
        offset = zone_rules_local_offset(
            zone->rules, local.days * SECONDS_PER_DAY + local.micros / MICROS_PER_SECOND,
            preferred);
    local.micros -= offset * MICROS_PER_SECOND;
    return local_to_micros(local, out);
}

INLINE bool timestamp_from_local(const TimeZone *zone, LocalTime local, int64_t *out) {
    return timestamp_from_local_near(zone, local, NO_PREFERRED_OFFSET, out);
}

// The first instant of a day, which is not midnight when a gap covers that.
INLINE bool timestamp_from_date(const TimeZone *zone, int64_t days, int64_t *out) {
    if (!timestamp_from_local(zone, (LocalTime){days, 0}, out))
        return false;
    if (zone->rules && unlikely(timestamp_to_local(zone, *out).micros != 0))
        *out = zone_rules_period_start(zone->rules, *out / MICROS_PER_SECOND) * MICROS_PER_SECOND;
    return true;
}

// Adds months and then days on the wall clock, and then time that really elapses.
bool timestamp_add(const TimeZone *zone, int64_t micros, int64_t months, int64_t days,
                   int64_t elapsed, int64_t *out);
