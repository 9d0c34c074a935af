// Spark's date-time patterns, such as yyyy-MM-dd HH:mm:ss: java.time's, in English and strict.
#pragma once

#include "types/datetime/time_zone.h"

typedef struct DatetimePattern DatetimePattern; // immutable, so threads may share one

typedef enum {
    FOR_FORMATTING = 0,
    FOR_PARSING = 1 << 0,
    // TIME and TIMESTAMP_NTZ came after Spark 2.4, so no error of theirs is about upgrading.
    FOR_NEWER_TYPE = 1 << 1,
} PatternUse;

// `zone` is the one that it formats in, and that text without a zone is in; it must outlive the
// pattern. Use time_zone_utc for dates and other wall-clock values.
Status datetime_pattern_compile(Ctx *ctx, Arena *arena, Str text, PatternUse use,
                                const TimeZone *zone, const DatetimePattern **out);

void text_add_formatted_timestamp(Text *text, const DatetimePattern *pattern, int64_t micros);
void text_add_formatted_date(Text *text, const DatetimePattern *pattern, int32_t days);

typedef struct {
    LocalTime local; // what the text leaves out is as at the start of 1970
    TimeZone zone;   // the text's, or else the pattern's
    bool has_zone;
} ParsedDatetime;

// False unless the whole text matches, and its fields are in range and agree.
bool datetime_pattern_parse(const DatetimePattern *pattern, Zones *zones, Str text,
                            ParsedDatetime *out);
