// The words that patterns print and read.
#include "types/datetime/pattern/parts.h"

#include <unicode/ucal.h>
#include <unicode/ustring.h>

Str field_name(DatetimeField field, int64_t value, bool full) {
    static const char *const eras[2][2] = {{"BC", "AD"}, {"Before Christ", "Anno Domini"}};
    static const char *const quarters[2][4] = {
        {"Q1", "Q2", "Q3", "Q4"}, {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}};
    switch (field) {
    case FIELD_ERA: return str_of(eras[full][value]);
    case FIELD_QUARTER: return str_of(quarters[full][value - 1]);
    case FIELD_AFTERNOON: return value ? STR("PM") : STR("AM");
    default: {
        const char *name =
            field == FIELD_MONTH ? month_name((int32_t)value) : weekday_name((int32_t)value);
        return full ? str_of(name) : (Str){name, 3};
    }
    }
}

// An abbreviation may stand for several zones. These are the ones that Java reads each as.
static const struct {
    const char *id, *abbreviations[2];
} named_zones[] = {
    {"America/Los_Angeles", {"PST", "PDT"}},
    {"America/Denver", {"MST", "MDT"}},
    {"America/Chicago", {"CST", "CDT"}},
    {"America/New_York", {"EST", "EDT"}},
    {"America/Juneau", {"AKST", "AKDT"}},
    {"America/Halifax", {"AST", "ADT"}},
    {"America/St_Johns", {"NST", "NDT"}},
    {"America/Sao_Paulo", {"BRT", "BRST"}},
    {"America/Buenos_Aires", {"ART", "ARST"}},
    {"Pacific/Honolulu", {"HST", "HDT"}},
    {"Atlantic/Canary", {"WET", "WEST"}},
    {"Europe/Paris", {"CET", "CEST"}},
    {"Europe/Bucharest", {"EET", "EEST"}},
    {"Europe/Moscow", {"MSK", "MSD"}},
    {"Africa/Lagos", {"WAT"}},
    {"Africa/Maputo", {"CAT"}},
    {"Africa/Nairobi", {"EAT"}},
    {"Africa/Johannesburg", {"SAST"}},
    {"Asia/Karachi", {"PKT", "PKST"}},
    {"Asia/Bangkok", {"ICT"}},
    {"Asia/Jakarta", {"WIB"}},
    {"Asia/Singapore", {"SGT"}},
    {"Asia/Hong_Kong", {"HKT", "HKST"}},
    {"Asia/Seoul", {"KST", "KDT"}},
    {"Asia/Tokyo", {"JST", "JDT"}},
    {"Australia/Perth", {"AWST", "AWDT"}},
    {"Australia/Sydney", {"AEST", "AEDT"}},
    {"Pacific/Auckland", {"NZST", "NZDT"}},
    {"Asia/Kolkata"},
    {"Asia/Shanghai"},
    {"Europe/London"},
    {"Etc/UTC"}, // by full name only
};

static Str full_name(Arena *arena, const char *id, bool daylight) {
    enum { LONGEST = 100 };
    UChar wide[LONGEST + 1];
    UErrorCode error = U_ZERO_ERROR;
    u_strFromUTF8(wide, LONGEST + 1, NULL, id, -1, &error);
    UCalendar *calendar = ucal_open(wide, -1, "en_US", UCAL_GREGORIAN, &error);
    int32_t length = ucal_getTimeZoneDisplayName(calendar, daylight ? UCAL_DST : UCAL_STANDARD,
                                                 "en_US", wide, LONGEST, &error);
    ucal_close(calendar);
    char name[3 * LONGEST];
    u_strToUTF8(name, sizeof name, &length, wide, length, &error);
    return str_of(U_SUCCESS(error) ? str_copy(arena, (Str){name, (size_t)length}) : id);
}

// The zone's latest abbreviation for standard or daylight time. Where that is only a number, there
// may be a name for it in the table.
static Str short_name(Arena *arena, const TimeZone *zone, bool daylight) {
    for (size_t i = 0; i < COUNT_OF(named_zones); i++)
        if (named_zones[i].abbreviations[daylight] && strcmp(zone->id, named_zones[i].id) == 0)
            return str_of(named_zones[i].abbreviations[daylight]);
    const int64_t season = 91 * SECONDS_PER_DAY;
    ZonePeriod period;
    int64_t instant = 4 * 60 * season;
    do
        period = time_zone_period(zone, instant -= season);
    while (period.daylight != daylight && instant > -4 * 60 * season);
    if (period.abbreviation && ascii_is_letter(period.abbreviation[0]))
        return str_of(period.abbreviation);
    Text name = {arena};
    text_add(&name, strstr(zone->id, "UTC") ? "UTC" : "GMT");
    if (period.offset != 0)
        text_add_zone_offset(&name, period.offset);
    return text_str(&name);
}

Str zone_display_name(Arena *arena, const TimeZone *zone, bool full, bool daylight) {
    if (strchr(zone->id, ':') || strcmp(zone->id, "Z") == 0)
        return str_of(zone->id);
    return full ? full_name(arena, zone->id, daylight) : short_name(arena, zone, daylight);
}

ZoneNameList zone_known_names(Arena *arena, bool full) {
    ZoneNameList names = {0};
    for (size_t i = 0; i < COUNT_OF(named_zones); i++) {
        for (size_t daylight = 0; daylight < 2; daylight++) {
            const char *id = named_zones[i].id,
                       *abbreviation = named_zones[i].abbreviations[daylight];
            if (full || abbreviation)
                list_push(
                    arena, &names,
                    (ZoneName){full ? full_name(arena, id, daylight) : str_of(abbreviation), id});
        }
    }
    return names;
}
