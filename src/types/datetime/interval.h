// Intervals to and from text: year-month, day-time, and the older kind that mixes the two.
#pragma once

#include "types/type.h"

// A YEAR_MONTH uses only `value.months`, and a DAY_TIME only `value.microseconds`.
typedef struct {
    const Type *type;
    Interval value;
} IntervalLiteral;

// One "-1.5 seconds" of a literal.
typedef struct {
    Str value; // a number with any sign, or the contents of a string
    Str unit;  // as written
    bool quoted;
    bool negated; // a minus sign came before the value
} IntervalPart;

// The three forms of literal. They follow spark.sql.legacy.interval.enabled, and raise Spark's
// parse errors, which the caller locates.
// INTERVAL 1 YEAR '2' MONTHS
Status interval_literal_of_parts(Ctx *ctx, const IntervalPart *parts, size_t count,
                                 IntervalLiteral *out);
// INTERVAL -'1 2:03' DAY TO MINUTE; the units are as written.
Status interval_literal_of_range(Ctx *ctx, Str text, bool negated, Str first_unit, Str last_unit,
                                 IntervalLiteral *out);
// INTERVAL '1 day 2 hours'
Status interval_literal_of_text(Ctx *ctx, Str text, IntervalLiteral *out);

// The text of casts. Each raises INVALID_INTERVAL_FORMAT.
Status interval_parse(Ctx *ctx, Str text, Interval *out); // [interval] 1 day 2 hours
// The same, with a bit in `units` for each IntervalUnit that the text names.
Status interval_parse_units(Ctx *ctx, Str text, Interval *out, unsigned *units);
Status year_month_parse(Ctx *ctx, Str text, const Type *type, int32_t *months);
Status day_time_parse(Ctx *ctx, Str text, const Type *type, int64_t *micros);

void text_add_interval(Text *text, Interval value);                     // 1 days 2 hours
void text_add_year_month(Text *text, int32_t months, const Type *type); // INTERVAL '1' YEAR
void text_add_day_time(Text *text, int64_t micros, const Type *type);   // INTERVAL '1' DAY

const char *interval_unit_name(IntervalUnit unit); // YEAR
// The months in a YEAR or MONTH, and the microseconds in the others.
int64_t interval_unit_size(IntervalUnit unit);
