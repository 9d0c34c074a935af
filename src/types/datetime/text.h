// Dates, times and timestamps to and from the text of casts and literals. For text that follows a
// pattern such as yyyy-MM-dd, see pattern.h.
#pragma once

#include "types/datetime/time_zone.h"
#include "types/type.h"

// [+-]yyyy[-m[-d[ anything]]]
bool date_parse(Str text, int32_t *days);
// A date, a time of today, or both, and then perhaps a zone. Without one it is in the session's.
bool timestamp_parse(Zones *zones, Str text, int64_t now, int64_t *micros);
// A zone is checked and then ignored, unless `allow_zone` is false.
bool timestamp_ntz_parse(Zones *zones, Str text, bool allow_zone, int64_t *micros);
// h:m[:s[.f]], perhaps with AM or PM.
bool time_parse(Str text, int64_t *nanos);

// epoch, now, today, yesterday and tomorrow, as a DATE, TIMESTAMP or TIMESTAMP_NTZ. Spark knows
// them only in literals and casts of constants.
bool datetime_parse_special(Zones *zones, Str text, TypeKind kind, int64_t now, int64_t *out);

// A typed literal. `keyword` is DATE, TIME, TIMESTAMP, TIMESTAMP_LTZ or TIMESTAMP_NTZ, in upper
// case. Raises INVALID_TYPED_LITERAL, which the caller locates.
Status datetime_literal_parse(Ctx *ctx, const char *keyword, Str text, const Type **type,
                              int64_t *value);

// What the keyword TIMESTAMP means, by spark.sql.timestampType.
const Type *timestamp_type_of_session(const Ctx *ctx);

// Raises for a type that holds a TIME, unless spark.sql.timeType.enabled is set.
Status time_type_check(Ctx *ctx, const Type *type);

enum { DATETIME_TEXT_SIZE = 40 };

// Each writes to DATETIME_TEXT_SIZE bytes of room, without a terminator, and returns the length.
size_t date_print(char *out, int64_t days);
size_t time_print(char *out, int64_t nanos);
size_t timestamp_print(char *out, LocalTime local);

void text_add_date(Text *text, int64_t days);
void text_add_time(Text *text, int64_t nanos);
void text_add_timestamp(Text *text, LocalTime local);
