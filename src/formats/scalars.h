// Single values to and from text, as JSON, CSV and XML spell them. A parser or printer is picked
// once for each column.
#pragma once

#include "formats/columns.h"
#include "formats/options.h"
#include "types/datetime/pattern.h"

// How dates and times are spelled: the options timeZone, dateFormat and their relatives. One
// thread parses with it at a time; any number may print.
typedef struct {
    Ctx *ctx;
    SettingList options;
    PatternUse use;
    Zones zones;
    const DatetimePattern *date, *timestamp, *timestamp_ntz; // NULL to parse as a cast does
    bool falls_back; // to a cast, when text does not match its pattern
} Spelling;

// `use` is FOR_PARSING or FOR_FORMATTING.
Status spelling_open(Ctx *ctx, SettingList options, PatternUse use, Spelling *out);
void spelling_default_fallback(Spelling *spelling, bool falls_back); // if no option says
// Compiles the pattern for this kind of value. As in Spark, a bad one matters only if it is needed.
Status spelling_prepare(Spelling *spelling, TypeKind kind);

// Sets a row of a column (see columns.h), or returns false. Strings are borrowed.
typedef bool ScalarParser(Spelling *spelling, Str text, Vector *column, size_t row);
// Numbers as Java reads them, with commas allowed in decimals. NULL for a type that has no parser.
Status scalar_parser_find(Spelling *spelling, const Type *type, ScalarParser **out);

enum { GROUPED_NUMBER_SIZE = 128 };

// Without its commas, unless it is too long.
Str number_ungroup(Str text, char room[GROUPED_NUMBER_SIZE]);

bool spelling_parse_date(Spelling *spelling, Str text, int32_t *days);
bool spelling_parse_timestamp(Spelling *spelling, Str text, int64_t *micros);
bool spelling_parse_timestamp_ntz(Spelling *spelling, Str text, int64_t *micros);

// The vector is flat, and the row is not NULL.
typedef void ScalarPrinter(const Spelling *spelling, const Vector *vector, size_t row, Text *out);
// NULL for a type that has no printer.
Status scalar_printer_find(Spelling *spelling, const Type *type, ScalarPrinter **out);

// In a map's key or an XML attribute, Spark shows a date, a time or an interval as the number that
// stores it.
const Type *type_as_stored(const Type *type);

Status raise_unsupported_type(Ctx *ctx, const char *format, const Type *type);
