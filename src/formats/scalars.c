#include "formats/scalars.h"

#include "base/hexadecimal.h"
#include "types/datetime/interval.h"
#include "types/datetime/text.h"
#include "types/decimal.h"
#include "types/number_text.h"

Status spelling_open(Ctx *ctx, SettingList options, PatternUse use, Spelling *out) {
    *out = (Spelling){ctx, options, use};
    TRY(options_refuse(ctx, options, "locale", "en en-US"));
    TRY(options_get_flag(ctx, options, "enableDateTimeParsingFallback", &out->falls_back));
    TRY(zones_open(ctx, ctx->arena, &out->zones));
    const char *zone = options_get(options, "timeZone");
    return zone ? time_zone_resolve(ctx, str_of(zone), &out->zones.session) : OK;
}

void spelling_default_fallback(Spelling *spelling, bool falls_back) {
    if (!options_get(spelling->options, "enableDateTimeParsingFallback"))
        spelling->falls_back = falls_back;
}

static Status compile_pattern(Spelling *spelling, const char *key, const char *written_as,
                              PatternUse use, const TimeZone *zone, const DatetimePattern **out) {
    const char *text = options_get(spelling->options, key);
    if (*out || (!text && spelling->use == FOR_PARSING))
        return OK;
    return datetime_pattern_compile(spelling->ctx, spelling->ctx->arena,
                                    str_of(text ? text : written_as), use, zone, out);
}

Status spelling_prepare(Spelling *spelling, TypeKind kind) {
    switch (kind) {
    case TYPE_DATE:
        return compile_pattern(spelling, "dateFormat", "yyyy-MM-dd", spelling->use, &time_zone_utc,
                               &spelling->date);
    case TYPE_TIMESTAMP:
        return compile_pattern(spelling, "timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX",
                               spelling->use, spelling->zones.session, &spelling->timestamp);
    case TYPE_TIMESTAMP_NTZ:
        return compile_pattern(spelling, "timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSS",
                               spelling->use | FOR_NEWER_TYPE, &time_zone_utc,
                               &spelling->timestamp_ntz);
    default: return OK;
    }
}

Status raise_unsupported_type(Ctx *ctx, const char *format, const Type *type) {
    return raise_as(ctx, EXCEPTION_UNSUPPORTED, E_UNSUPPORTED_DATATYPE,
                    "%s cannot hold the type \"%s\".", format, type_sql(ctx->arena, type));
}

// ---- Parsing

bool spelling_parse_date(Spelling *spelling, Str text, int32_t *days) {
    ParsedDatetime parsed;
    if (!spelling->date || !datetime_pattern_parse(spelling->date, &spelling->zones, text, &parsed))
        return (!spelling->date || spelling->falls_back) && date_parse(text, days);
    *days = (int32_t)parsed.local.days;
    return *days == parsed.local.days;
}

bool spelling_parse_timestamp(Spelling *spelling, Str text, int64_t *micros) {
    const DatetimePattern *pattern = spelling->timestamp;
    ParsedDatetime parsed;
    if (pattern && datetime_pattern_parse(pattern, &spelling->zones, text, &parsed))
        return timestamp_from_local(&parsed.zone, parsed.local, micros);
    return (!pattern || spelling->falls_back) &&
           timestamp_parse(&spelling->zones, text, spelling->ctx->started_at, micros);
}

bool spelling_parse_timestamp_ntz(Spelling *spelling, Str text, int64_t *micros) {
    ParsedDatetime parsed;
    if (!spelling->timestamp_ntz)
        return timestamp_ntz_parse(&spelling->zones, text, false, micros);
    return datetime_pattern_parse(spelling->timestamp_ntz, &spelling->zones, text, &parsed) &&
           !parsed.has_zone && local_to_micros(parsed.local, micros);
}

// PARSER(name, Value, test) defines a ScalarParser whose `test` reads `text` into `value`.
#define PARSER(name, Value, test)                                                                  \
    static bool name(Spelling *spelling UNUSED, Str text, Vector *column, size_t row) {            \
        Value value;                                                                               \
        return (test) && COLUMN_SET(Value, column, row, value);                                    \
    }

#define INTEGER_PARSER(name, Value)                                                                \
    static bool name(Spelling *spelling UNUSED, Str text, Vector *column, size_t row) {            \
        int64_t value;                                                                             \
        return integer_parse(text, &value) && value == (Value)value &&                             \
               COLUMN_SET(Value, column, row, (Value)value);                                       \
    }

INTEGER_PARSER(parse_tinyint, int8_t)
INTEGER_PARSER(parse_smallint, int16_t)
INTEGER_PARSER(parse_int, int32_t)
INTEGER_PARSER(parse_bigint, int64_t)
PARSER(parse_boolean, bool, boolean_parse_strictly(text, &value))
PARSER(parse_float, float, float_parse(text, &value))
PARSER(parse_double, double, double_parse(text, &value))
PARSER(parse_date, int32_t, spelling_parse_date(spelling, text, &value))
PARSER(parse_timestamp, int64_t, spelling_parse_timestamp(spelling, text, &value))
PARSER(parse_timestamp_ntz, int64_t, spelling_parse_timestamp_ntz(spelling, text, &value))
PARSER(parse_interval, Interval, interval_parse(spelling->ctx, text, &value) == OK)
PARSER(parse_year_month, int32_t, year_month_parse(spelling->ctx, text, column->type, &value) == OK)
PARSER(parse_day_time, int64_t, day_time_parse(spelling->ctx, text, column->type, &value) == OK)

static bool parse_string(Spelling *spelling UNUSED, Str text, Vector *column, size_t row) {
    return column_set_string(column, row, text);
}

Str number_ungroup(Str text, char room[GROUPED_NUMBER_SIZE]) {
    if (text.length > GROUPED_NUMBER_SIZE)
        return text;
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] != ',')
            room[length++] = text.data[i];
    return (Str){room, length};
}

static bool parse_decimal(Spelling *spelling UNUSED, Str text, Vector *column, size_t row) {
    const Type *type = column->type;
    char digits[GROUPED_NUMBER_SIZE];
    int128_t value;
    if (decimal_parse(text, type->scale, &value) != DECIMAL_PARSED &&
        decimal_parse(number_ungroup(text, digits), type->scale, &value) != DECIMAL_PARSED)
        return false;
    return decimal_fits(value, type->precision) &&
           (type->layout == LAYOUT_INT128 ? COLUMN_SET(int128_t, column, row, value)
                                          : COLUMN_SET(int64_t, column, row, (int64_t)value));
}

Status scalar_parser_find(Spelling *spelling, const Type *type, ScalarParser **out) {
    static ScalarParser *const parsers[TYPE_VARIANT + 1] = {[TYPE_BOOLEAN] = parse_boolean,
                                                            [TYPE_TINYINT] = parse_tinyint,
                                                            [TYPE_SMALLINT] = parse_smallint,
                                                            [TYPE_INT] = parse_int,
                                                            [TYPE_BIGINT] = parse_bigint,
                                                            [TYPE_FLOAT] = parse_float,
                                                            [TYPE_DOUBLE] = parse_double,
                                                            [TYPE_DECIMAL] = parse_decimal,
                                                            [TYPE_STRING] = parse_string,
                                                            [TYPE_BINARY] = parse_string,
                                                            [TYPE_DATE] = parse_date,
                                                            [TYPE_TIMESTAMP] = parse_timestamp,
                                                            [TYPE_TIMESTAMP_NTZ] =
                                                                parse_timestamp_ntz,
                                                            [TYPE_YEAR_MONTH] = parse_year_month,
                                                            [TYPE_DAY_TIME] = parse_day_time,
                                                            [TYPE_INTERVAL] = parse_interval};
    *out = parsers[type->kind];
    return spelling_prepare(spelling, type->kind);
}

// ---- Printing

// PRINTER(name, Value, statement) defines a ScalarPrinter whose `statement` adds `value` to `out`.
#define PRINTER(name, Value, statement)                                                            \
    static void name(const Spelling *spelling UNUSED, const Vector *vector, size_t row,            \
                     Text *out) {                                                                  \
        Value value = ((const Value *)vector->data)[row];                                          \
        statement;                                                                                 \
    }

static void text_add_decimal(Text *out, int128_t value, int scale) {
    char *room = text_room(out, DECIMAL_TEXT_SIZE);
    out->length += decimal_print_scientific(room, value, scale);
}

PRINTER(print_boolean, uint8_t, text_append(out, value ? STR("true") : STR("false")))
PRINTER(print_tinyint, int8_t, text_add_integer(out, value))
PRINTER(print_smallint, int16_t, text_add_integer(out, value))
PRINTER(print_int, int32_t, text_add_integer(out, value))
PRINTER(print_bigint, int64_t, text_add_integer(out, value))
PRINTER(print_float, float, text_add_float(out, value))
PRINTER(print_double, double, text_add_double(out, value))
PRINTER(print_decimal, int64_t, text_add_decimal(out, value, vector->type->scale))
PRINTER(print_wide_decimal, int128_t, text_add_decimal(out, value, vector->type->scale))
PRINTER(print_string, View, text_append(out, view_str(&value)))
PRINTER(print_binary, View, text_add_hex_list(out, view_str(&value)))
PRINTER(print_date, int32_t, text_add_formatted_date(out, spelling->date, value))
PRINTER(print_timestamp, int64_t, text_add_formatted_timestamp(out, spelling->timestamp, value))
PRINTER(print_timestamp_ntz, int64_t,
        text_add_formatted_timestamp(out, spelling->timestamp_ntz, value))
PRINTER(print_year_month, int32_t, text_add_year_month(out, value, vector->type))
PRINTER(print_day_time, int64_t, text_add_day_time(out, value, vector->type))
PRINTER(print_interval, Interval, text_add_interval(out, value))

Status scalar_printer_find(Spelling *spelling, const Type *type, ScalarPrinter **out) {
    static ScalarPrinter *const printers[TYPE_VARIANT + 1] = {
        [TYPE_VOID] = print_boolean, // never called, as every row is NULL
        [TYPE_BOOLEAN] = print_boolean,
        [TYPE_TINYINT] = print_tinyint,
        [TYPE_SMALLINT] = print_smallint,
        [TYPE_INT] = print_int,
        [TYPE_BIGINT] = print_bigint,
        [TYPE_FLOAT] = print_float,
        [TYPE_DOUBLE] = print_double,
        [TYPE_DECIMAL] = print_decimal,
        [TYPE_STRING] = print_string,
        [TYPE_BINARY] = print_binary,
        [TYPE_DATE] = print_date,
        [TYPE_TIMESTAMP] = print_timestamp,
        [TYPE_TIMESTAMP_NTZ] = print_timestamp_ntz,
        [TYPE_YEAR_MONTH] = print_year_month,
        [TYPE_DAY_TIME] = print_day_time,
        [TYPE_INTERVAL] = print_interval};
    *out = type->layout == LAYOUT_INT128 ? print_wide_decimal : printers[type->kind];
    return spelling_prepare(spelling, type->kind);
}

const Type *type_as_stored(const Type *type) {
    if (type->kind < TYPE_DATE || type->kind > TYPE_DAY_TIME)
        return type;
    return type->layout == LAYOUT_INT32 ? &type_int : &type_bigint;
}
