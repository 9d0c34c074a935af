// Date-time values to and from text: date_format, to_timestamp and their relatives.
#include "base/settings.h"
#include "functions/cast.h"
#include "functions/datetime/common.h"
#include "types/datetime/pattern.h"
#include "types/datetime/text.h"

// ---- The pattern, which is the second argument

typedef struct {
    Clock clock; // first, so that call_zones finds it
    const DatetimePattern *constant;
    Map varying; // the others that this batch has had, by their text
} PatternState;

static Status pattern_prepare(Call *call) {
    call->state = NEW_ARRAY(call->ctx->arena, PatternState, 1);
    return zones_open(call->ctx, call->ctx->arena, call_zones(call));
}

// Like Spark, this looks at a pattern only when some row needs it. NULL after an error.
static const DatetimePattern *find_pattern(Call *call, Str text, PatternUse use) {
    PatternState *state = call->state;
    const DatetimePattern *pattern = map_get(&state->varying, text);
    if (pattern)
        return pattern;
    if (call->type->kind == TYPE_TIME || call->type->kind == TYPE_TIMESTAMP_NTZ)
        use |= FOR_NEWER_TYPE;
    Arena *arena = call->constants[1] ? call->ctx->arena : call->scratch;
    if (datetime_pattern_compile(call->ctx, arena, text, use, call_zones(call)->session,
                                 &pattern) != OK)
        return NULL;
    if (call->constants[1])
        state->constant = pattern;
    else
        *map_slot(&state->varying, text) = (void *)pattern;
    return pattern;
}

INLINE const DatetimePattern *arg_pattern(Row row, PatternUse use) {
    const DatetimePattern *constant = ((PatternState *)row.call->state)->constant;
    return constant ? constant : find_pattern(row.call, arg_str(row, 1), use);
}

INLINE Status map_with_pattern(Call *call, RowFunction *function) {
    ((PatternState *)call->state)->varying = (Map){call->scratch};
    return map_rows(call, function);
}

// ---- Formatting

INLINE bool put_formatted(Row row, int64_t micros) {
    const DatetimePattern *pattern = arg_pattern(row, FOR_FORMATTING);
    if (!pattern)
        return false;
    text_add_formatted_timestamp(row_text(row), pattern, micros);
    return put_text(row);
}

INLINE bool date_format_row(Row row) { return put_formatted(row, arg_int64(row, 0)); }

INLINE bool from_unixtime_row(Row row) {
    return put_formatted(row, (int64_t)((uint64_t)arg_int64(row, 0) * MICROS_PER_SECOND));
}

KERNEL(date_format, map_with_pattern, date_format_row)
KERNEL(from_unixtime, map_with_pattern, from_unixtime_row)

// ---- Parsing

// Even try_to_timestamp raises for a pattern that it cannot use, and for an overflow.
INLINE bool put_parsed(Row row, TypeKind kind) {
    const DatetimePattern *pattern = arg_pattern(row, FOR_PARSING);
    if (!pattern)
        return kind == TYPE_TIME && row.call->mode == MODE_TRY && put_null(row);
    Str text = arg_str(row, 0);
    ParsedDatetime parsed;
    if (unlikely(!datetime_pattern_parse(pattern, call_zones(row.call), text, &parsed)))
        return row_fail(row, kind == TYPE_TIME ? E_CANNOT_PARSE_TIME : E_CANNOT_PARSE_TIMESTAMP,
                        "The text '%.*s' is not a valid date or time in the pattern \"%.*s\".",
                        STR_ARGUMENTS(text), STR_ARGUMENTS(arg_str(row, 1)));
    if (kind == TYPE_TIME)
        return put_int64(row, parsed.local.micros * NANOS_PER_MICRO);
    int64_t micros;
    if (!timestamp_from_local(kind == TYPE_TIMESTAMP_NTZ ? &time_zone_utc : &parsed.zone,
                              parsed.local, &micros))
        return raise_out_of_range(row.call) == OK;
    if (kind == TYPE_DATE)
        return put_days(row, timestamp_to_local(call_zones(row.call)->session, micros).days);
    return put_int64(row, kind == TYPE_BIGINT ? floor_divide(micros, MICROS_PER_SECOND) : micros);
}

INLINE bool date_row(Row row) { return put_parsed(row, TYPE_DATE); }
INLINE bool time_row(Row row) { return put_parsed(row, TYPE_TIME); }
INLINE bool timestamp_row(Row row) { return put_parsed(row, TYPE_TIMESTAMP); }
INLINE bool timestamp_ntz_row(Row row) { return put_parsed(row, TYPE_TIMESTAMP_NTZ); }
INLINE bool unix_seconds_row(Row row) { return put_parsed(row, TYPE_BIGINT); }

static Status parse_by_pattern(Call *call) {
    switch (call->type->kind) {
    case TYPE_DATE: return map_with_pattern(call, date_row);
    case TYPE_TIME: return map_with_pattern(call, time_row);
    case TYPE_TIMESTAMP: return map_with_pattern(call, timestamp_row);
    case TYPE_TIMESTAMP_NTZ: return map_with_pattern(call, timestamp_ntz_row);
    default: return map_with_pattern(call, unix_seconds_row);
    }
}

INLINE bool plain_time_row(Row row) {
    int64_t nanos;
    return time_parse(arg_str(row, 0), &nanos)
               ? put_int64(row, nanos)
               : row_fail(row, E_CANNOT_PARSE_TIME, "The text '%.*s' is not a valid time.",
                          STR_ARGUMENTS(arg_str(row, 0)));
}

static Status to_time(Call *call) {
    return call->argument_count == 1 ? map_rows(call, plain_time_row) : parse_by_pattern(call);
}

// ---- Values that need no parsing. A pattern that comes with one is ignored.

// Spark truncates here, where unix_seconds rounds down.
INLINE bool whole_seconds_row(Row row) {
    return put_int64(row, arg_int64(row, 0) / MICROS_PER_SECOND);
}

static Status unix_timestamp(Call *call) {
    return call->argument_count == 1 ? map_dense(call, whole_seconds_row, SHAPE_INT64)
                                     : parse_by_pattern(call);
}

INLINE bool date_of_instant_row(Row row) {
    return put_days(row, timestamp_to_local(call_zones(row.call)->session, arg_int64(row, 0)).days);
}

// Spark takes the bits of either kind of timestamp for the other kind here, without converting.
static Status reinterpret_timestamp(Call *call) {
    return call->type->kind == TYPE_DATE ? map_rows(call, date_of_instant_row) : same_bits(call);
}

// The entry's `variant` is its result type, or NULL for the session's kind of timestamp.
static Status bind_conversion(Binding *binding) {
    static const Function reinterpret = {.names = "to_timestamp",
                                         .flags = INTERNAL | NEVER_FAILS,
                                         .prepare = clock_prepare,
                                         .kernel = reinterpret_timestamp};
    Argument *value = &binding->arguments[0];
    const Type *result = binding->function->variant;
    binding->result = result = result ? result : timestamp_type_of_session(binding->ctx);
    bool has_pattern = binding->count == 2;
    bool numeric = type_is_numeric(value->given) && result->kind == TYPE_TIMESTAMP && !has_pattern;
    if (has_pattern && type_is_numeric(value->given) && result->kind == TYPE_TIMESTAMP)
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "`%s` cannot read a number with a pattern.", binding->name);
    if (!type_is_date_or_timestamp(value->given) && !numeric)
        value->type = &type_string;
    if (!has_pattern) {
        binding->function = cast_function(value->type, result);
        binding->nullable =
            value->nullable || cast_may_give_null(value->type, result, binding->mode);
        return OK;
    }
    binding->nullable |= binding->mode != MODE_ANSI;
    if (value->type->kind == TYPE_DATE)
        value->type = &type_timestamp;
    if (value->type->kind != TYPE_STRING) {
        binding->count = 1;
        binding->function = &reinterpret;
    }
    return OK;
}

static Status bind_unix_timestamp(Binding *binding) {
    Argument *value = &binding->arguments[0];
    if (value->type->kind == TYPE_DATE)
        value->type = &type_timestamp;
    if (value->type->kind != TYPE_STRING)
        binding->count = 1;
    binding->nullable |= binding->mode != MODE_ANSI;
    return OK;
}

// It raises whether or not ANSI mode is on.
static Status bind_to_time(Binding *binding) {
    binding->mode = MODE_ANSI;
    return OK;
}

#define DEFAULT_PATTERN "'yyyy-MM-dd HH:mm:ss'"
#define CONVERSION(result)                                                                         \
    .signature = "(value string|date|any_timestamp|numeric, fmt text?) -> ?", .variant = result,   \
    .bind = bind_conversion, .prepare = pattern_prepare, .kernel = parse_by_pattern
#define UNIX_TIMESTAMP                                                                             \
    .signature =                                                                                   \
        "(value strict text|date|any_timestamp, fmt strict text = " DEFAULT_PATTERN ") -> bigint", \
    .bind = bind_unix_timestamp, .prepare = pattern_prepare, .kernel = unix_timestamp

const Function datetime_pattern_functions[] = {
    {.names = "date_format",
     .signature = "(timestamp timestamp, fmt text) -> text",
     .prepare = pattern_prepare,
     .kernel = date_format,
     .doc = "`timestamp` as text in the pattern `fmt`, in the session's time zone.",
     .example = {"date_format(TIMESTAMP '2031-07-04 18:05:00', 'EEE d MMM yyyy, h:mm a')",
                 "Fri 4 Jul 2031, 6:05 PM"}},
    {.names = "from_unixtime",
     .signature = "(unix_time bigint, fmt text = " DEFAULT_PATTERN ") -> text",
     .flags = ALWAYS_NULLABLE,
     .prepare = pattern_prepare,
     .kernel = from_unixtime,
     .doc =
         "A count of seconds since 1970 as text in the pattern `fmt`, in the session's time zone.",
     .example = {"from_unixtime(2000000000, 'MMMM yyyy')", "May 2033"}},
    {.names = "to_date",
     CONVERSION(&type_date),
     .doc = "The date that `value` spells in the pattern `fmt`. Without one, a cast.",
     .example = {"to_date('4/7/2031', 'd/M/yyyy')", "2031-07-04"}},
    {.names = "try_to_date",
     CONVERSION(&type_date),
     .flags = TRY_MODE,
     .doc = "As `to_date`, but NULL for text that is not a date.",
     .example = {"try_to_date('31/4/2031', 'd/M/yyyy') IS NULL", "true"}},
    {.names = "to_timestamp",
     CONVERSION(NULL),
     .doc = "The timestamp that `value` spells in the pattern `fmt`. Without one, a cast.",
     .example = {"to_timestamp('04.07.31 6pm', 'dd.MM.yy ha')", "2031-07-04 18:00:00"}},
    {.names = "try_to_timestamp",
     CONVERSION(NULL),
     .flags = TRY_MODE,
     .doc = "As `to_timestamp`, but NULL for text that is not a timestamp.",
     .example = {"try_to_timestamp('25:00', 'HH:mm') IS NULL", "true"}},
    {.names = "to_timestamp_ltz",
     CONVERSION(&type_timestamp),
     .doc = "As `to_timestamp`, whatever `spark.sql.timestampType` says.",
     .example = {"unix_seconds(to_timestamp_ltz('1970 +01', 'yyyy X'))", "-3600"}},
    {.names = "to_timestamp_ntz",
     CONVERSION(&type_timestamp_ntz),
     .doc = "As `to_timestamp`, but a TIMESTAMP_NTZ. Any zone in the text is ignored.",
     .example = {"to_timestamp_ntz('2031-07-04 18:05:00+09:00')", "2031-07-04 18:05:00"}},
    {.names = "unix_timestamp", UNIX_TIMESTAMP},
    {.names = "to_unix_timestamp",
     UNIX_TIMESTAMP,
     .doc = "The same as `unix_timestamp` with arguments.",
     .example = {"to_unix_timestamp(TIMESTAMP '1970-01-01 00:01:40Z')", "100"}},
    {.names = "to_time",
     .signature = "(str strict text, fmt strict text?) -> time",
     .flags = ALWAYS_NULLABLE,
     .bind = bind_to_time,
     .prepare = pattern_prepare,
     .kernel = to_time,
     .doc = "The time of day that `str` spells, in the pattern `fmt` if there is one.",
     .example = {"to_time('6h05', 'H\\'h\\'mm')", "06:05:00"}},
    {.names = "try_to_time",
     .signature = "(str strict text, fmt strict text?) -> time",
     .flags = TRY_MODE,
     .prepare = pattern_prepare,
     .kernel = to_time,
     .label = "$0(to_time($*))",
     .doc = "As `to_time`, but NULL for text that is not a time.",
     .example = {"try_to_time('noon') IS NULL", "true"}},
    {0},
};
