// Which calendar a file's dates and timestamps are in, and their passage to and from ours.
#pragma once

#include "types/datetime/time_zone.h"
#include "vector/vector.h"

// What Spark leaves in a file's metadata, from which its calendar is known.
#define SPARK_VERSION_KEY STR("org.apache.spark.version")
#define SPARK_ZONE_KEY STR("org.apache.spark.timeZone")
#define SPARK_JULIAN_KEY STR("org.apache.spark.legacyDateTime")

typedef enum {
    REBASE_CORRECTED, // the file is in our calendar
    REBASE_EXCEPTION, // a value on which the calendars differ is an error
    REBASE_LEGACY,    // the file is in Spark 2's
} RebaseMode;

typedef struct {
    RebaseMode mode;
    const char *setting;  // the one that chooses the mode, for messages
    Str zone_id;          // whose wall clock a timestamp keeps
    const TimeZone *zone; // found when it is first needed
} Calendar;

// The mode is named by `option` or, if that is NULL, by the setting.
Status calendar_choose(Ctx *ctx, const char *option, const char *setting, const char *zone_id,
                       Calendar *out);

// These change the values in place, if they are dates or timestamps. None is NULL.
Status calendar_read(Ctx *ctx, Calendar *calendar, const char *column, Vector *values);
Status calendar_write(Ctx *ctx, Calendar *calendar, const char *column, Vector *values);

// Whether a literal is a date or timestamp that rebasing could change, or could make of another.
bool calendar_may_change(const Vector *literal);
