#include "types/datetime/time_zone.h"

#include "base/settings.h"
#include "types/datetime/zone_rules.h"
#include "types/number_text.h"
#include "types/scanner.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const TimeZone time_zone_utc = {.id = "UTC"};

// java.time.ZoneId.SHORT_IDS
static const struct {
    const char *short_id, *id;
} short_ids[] = {
    {"ACT", "Australia/Darwin"},
    {"AET", "Australia/Sydney"},
    {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"},
    {"AST", "America/Anchorage"},
    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"},
    {"CNT", "America/St_Johns"},
    {"CST", "America/Chicago"},
    {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},
    {"EST", "-05:00"},
    {"HST", "-10:00"},
    {"IET", "America/Indiana/Indianapolis"},
    {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},
    {"MIT", "Pacific/Apia"},
    {"MST", "-07:00"},
    {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},
    {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"},
    {"PST", "America/Los_Angeles"},
    {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"},
};

// ---- Offsets

// +h, +hh, +hh:mm, +hhmm, +hh:mm:ss or +hhmmss, up to 18 hours, in seconds.
static bool zone_offset_parse(Str text, int32_t *out) {
    Scanner in = scanner_of(text);
    bool negative = scan_char(&in, '-');
    if (!negative && !scan_char(&in, '+'))
        return false;
    int64_t hours, minutes = 0, seconds = 0;
    int hour_digits = scan_digits(&in, 2, &hours);
    bool sound = hour_digits > 0;
    if (scan_char(&in, ':')) { // Spark takes one digit for the minutes if they come last
        int digits = scan_digits(&in, 2, &minutes);
        sound &= digits > 0;
        if (digits == 2 && scan_char(&in, ':'))
            sound &= scan_digits(&in, 2, &seconds) == 2;
    } else {
        sound &= scan_digits(&in, 2, &minutes) != 1 && scan_digits(&in, 2, &seconds) != 1;
    }
    int64_t total = 3600 * hours + 60 * minutes + seconds;
    *out = (int32_t)(negative ? -total : total);
    return sound && scan_is_done(&in) && minutes < 60 && seconds < 60 && total <= 18 * 3600;
}

void text_add_zone_offset(Text *text, int32_t offset) {
    uint64_t seconds = (uint64_t)abs(offset);
    text_push(text, offset < 0 ? '-' : '+');
    text_add_padded(text, seconds / 3600, 2);
    text_push(text, ':');
    text_add_padded(text, seconds / 60 % 60, 2);
    if (seconds % 60 != 0) {
        text_push(text, ':');
        text_add_padded(text, seconds % 60, 2);
    }
}

// Z, +01:00, or UTC, GMT or UT with or without an offset.
static const TimeZone *find_fixed(Arena *arena, Str id) {
    size_t prefix = str_starts_with(id, STR("UTC")) || str_starts_with(id, STR("GMT")) ? 3
                    : str_starts_with(id, STR("UT"))                                   ? 2
                                                                                       : 0;
    int32_t offset = 0;
    bool plain = (prefix > 0 && prefix == id.length) || str_equal(id, STR("Z"));
    if (!plain && !zone_offset_parse(str_from(id, prefix), &offset))
        return NULL;
    Text name = {arena};
    text_append(&name, str_slice(id, 0, prefix));
    if (offset != 0)
        text_add_zone_offset(&name, offset);
    else if (prefix == 0)
        text_push(&name, 'Z');
    return NEW(arena, TimeZone, .id = text_finish(&name), .offset = offset);
}

// ---- Regions

// Having no dots keeps the name inside the zone directory. The capital leaves out its other files.
static bool is_region_name(Str id) {
    if (id.length < 2 || id.length > 64 || id.data[0] < 'A' || id.data[0] > 'Z')
        return false;
    for (size_t i = 1; i < id.length; i++) {
        char c = id.data[i];
        bool separates = c == '/' && id.data[i - 1] != '/';
        if (!ascii_is_word(c) && c != '+' && c != '-' && !separates)
            return false;
    }
    return !str_equal(id, STR("Factory")) && !str_equal(id, STR("ROC")); // Java leaves these out
}

static const TimeZone *find_region(Arena *arena, Str id) {
    if (!is_region_name(id))
        return NULL;
    const char *directory = getenv("TZDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%.*s", directory ? directory : "/usr/share/zoneinfo",
             STR_ARGUMENTS(id));
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    char bytes[16384]; // four times the largest zone
    ssize_t size = read(file, bytes, sizeof bytes);
    close(file);
    struct ZoneRules *rules = size > 0 ? zone_rules_parse(arena, (Str){bytes, (size_t)size}) : NULL;
    if (!rules)
        return NULL;
    return NEW(arena, TimeZone, .id = str_copy(arena, id), .offset = zone_rules_offset(rules, 0),
               .rules = zone_rules_are_fixed(rules) ? NULL : rules);
}

const TimeZone *time_zone_find(Arena *arena, Str id) {
    if (str_equal(id, STR("UTC")))
        return &time_zone_utc;
    for (size_t i = 0; i < COUNT_OF(short_ids) && id.length == 3; i++)
        if (str_equal(id, str_of(short_ids[i].short_id)))
            id = str_of(short_ids[i].id);
    const TimeZone *zone = find_fixed(arena, id);
    return zone ? zone : find_region(arena, id);
}

Status raise_invalid_time_zone(Ctx *ctx, Str id) {
    return raise_as(ctx, EXCEPTION_DATE_TIME, E_INVALID_TIMEZONE,
                    "The time zone '%.*s' is unknown. Use a region such as Europe/Paris, or an "
                    "offset such as -08:00.",
                    STR_ARGUMENTS(id));
}

Status time_zone_resolve(Ctx *ctx, Str id, const TimeZone **out) {
    *out = time_zone_find(ctx->arena, id);
    return *out ? OK : raise_invalid_time_zone(ctx, id);
}

Status zones_open(Ctx *ctx, Arena *arena, Zones *out) {
    Str id = str_of(ctx->settings->time_zone);
    *out = (Zones){time_zone_find(arena, id), {arena}};
    return out->session ? OK : raise_invalid_time_zone(ctx, id);
}

const TimeZone *zones_find(Zones *zones, Str id) {
    const TimeZone *zone = map_get(&zones->named, id);
    if (!zone && (zone = time_zone_find(zones->named.arena, id)))
        *map_slot(&zones->named, id) = (void *)zone;
    return zone;
}

// ---- Conversions

ZonePeriod time_zone_period(const TimeZone *zone, int64_t seconds) {
    return zone->rules ? zone_rules_period(zone->rules, seconds) : (ZonePeriod){zone->offset};
}

static bool add_on_wall_clock(const TimeZone *zone, int64_t *micros, int64_t months, int64_t days) {
    int32_t offset = time_zone_offset(zone, *micros);
    LocalTime local = local_at_offset(*micros, offset);
    local.days = months != 0 ? days_add_months(local.days, months) : local.days + days;
    return timestamp_from_local_near(zone, local, offset, micros);
}

bool timestamp_add(const TimeZone *zone, int64_t micros, int64_t months, int64_t days,
                   int64_t elapsed, int64_t *out) {
    if (months != 0 && !add_on_wall_clock(zone, &micros, months, 0))
        return false;
    if (zone->rules && days != 0)
        return add_on_wall_clock(zone, &micros, 0, days) &&
               !__builtin_add_overflow(micros, elapsed, out);
    return !__builtin_add_overflow((int128_t)days * MICROS_PER_DAY + elapsed, micros, out);
}
