// A compiled pattern: a list of parts, and for the commonest patterns a fixed layout as well.
#pragma once

#include "types/datetime/pattern.h"

typedef enum {
    FIELD_YEAR, // the first seven are those that a fixed layout can hold
    FIELD_MONTH,
    FIELD_DAY,
    FIELD_HOUR,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_NANOS,
    FIELD_ERA, // 0 for BC
    FIELD_YEAR_OF_ERA,
    FIELD_DAY_OF_YEAR,
    FIELD_JULIAN_DAY, // the modified one
    FIELD_QUARTER,
    FIELD_WEEKDAY,
    FIELD_DAY_OF_WEEK_IN_MONTH,
    FIELD_AFTERNOON,
    FIELD_HOUR_FROM_1,          // 1 to 24
    FIELD_HALF_DAY_HOUR,        // 0 to 11
    FIELD_HALF_DAY_HOUR_FROM_1, // 1 to 12
    FIELD_OFFSET,
    FIELD_COUNT,
} DatetimeField;

enum { LAYOUT_FIELDS = FIELD_NANOS + 1, JULIAN_DAY_OF_1970 = 40587 };

typedef enum {
    PART_LITERAL,
    PART_NUMBER,
    PART_SHORT_YEAR, // two digits, read as 2000 to 2099
    PART_FRACTION,
    PART_NAME,
    PART_OFFSET,     // +0100 and its like
    PART_GMT_OFFSET, // GMT+1
    PART_ZONE_ID,
    PART_ZONE_NAME,
    PART_OPTIONAL, // the parts after it, up to `end`, may be missing from a text
} PartKind;

// java.time.format.SignStyle
typedef enum { SIGN_NEVER, SIGN_IF_NEGATIVE, SIGN_IF_NEGATIVE_OR_LONG } SignStyle;

typedef struct {
    PartKind kind;
    DatetimeField field;
    int least, most; // digits; for an offset, how many of its hours, minutes and seconds
    int reserved;    // digits that it leaves for the numbers of fixed width that follow at once
    SignStyle sign;
    bool full;  // a name in full, or an offset with colons
    Str text;   // a literal, or what stands for an offset of zero
    size_t end; // an index
} Part;

enum { LAYOUT_SIZE = 40 };

// Where every field is, when each has one width: in 0000-00-00, the day is 2 digits from 8.
typedef struct {
    size_t length; // 0 if the pattern has no such layout
    char text[LAYOUT_SIZE];
    uint8_t slack[LAYOUT_SIZE]; // 9 under a digit, and 0 under a literal
    uint8_t starts[LAYOUT_FIELDS], widths[LAYOUT_FIELDS];
} FixedLayout;

typedef struct {
    Str name;
    const char *id;
} ZoneName;

typedef LIST(ZoneName) ZoneNameList;

struct DatetimePattern {
    LIST(Part) parts;
    FixedLayout layout;
    const TimeZone *zone;
    Str zone_names[2][2];        // for formatting: by `full`, and then by daylight saving
    ZoneNameList known_names[2]; // for parsing: by `full`
};

// The English name of a value of an era, month, quarter, weekday or half of the day.
Str field_name(DatetimeField field, int64_t value, bool full);
// PST or Pacific Standard Time.
Str zone_display_name(Arena *arena, const TimeZone *zone, bool full, bool daylight);
// The names of the zones that a text may name.
ZoneNameList zone_known_names(Arena *arena, bool full);
