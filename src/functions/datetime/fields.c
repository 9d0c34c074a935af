// The fields of dates, times, timestamps and intervals: year() and its like, and extract.
#include "functions/coercion.h"
#include "functions/datetime/common.h"
#include "types/powers_of_ten.h"

// ---- Of a date

// The vectorized first pass takes only the dates that 32-bit arithmetic can split.
INLINE CivilDate arg_civil(Row row) {
    return row.trial ? civil_from_near_days(arg_int32(row, 0)) : civil_from_days(arg_int32(row, 0));
}

INLINE bool put_field(Row row, int32_t value) {
    put_int32(row, value);
    return !row.trial || days_are_near(arg_int32(row, 0));
}

INLINE bool year_row(Row row) { return put_field(row, arg_civil(row).year); }
INLINE bool quarter_row(Row row) { return put_field(row, (arg_civil(row).month + 2) / 3); }
INLINE bool month_row(Row row) { return put_field(row, arg_civil(row).month); }
INLINE bool day_row(Row row) { return put_field(row, arg_civil(row).day); }
INLINE bool day_of_year_row(Row row) { return put_field(row, day_of_year(arg_civil(row))); }

// Counting from 0 on the weekday that lies `shift` days before a Thursday.
INLINE int32_t days_into_week(Row row, int32_t shift) {
    return (arg_int32(row, 0) % 7 + 7 + shift) % 7;
}

INLINE bool weekday_row(Row row) { return put_int32(row, days_into_week(row, 3)); }
INLINE bool iso_day_of_week_row(Row row) { return put_int32(row, days_into_week(row, 3) + 1); }
INLINE bool day_of_week_row(Row row) { return put_int32(row, days_into_week(row, 4) + 1); }

// An ISO week belongs to the year of its Thursday, and is numbered by it.
INLINE CivilDate arg_thursday(Row row) {
    int64_t days = (int64_t)arg_int32(row, 0) - days_into_week(row, 3) + 3;
    return row.trial ? civil_from_near_days((int32_t)days) : civil_from_days(days);
}

INLINE bool week_row(Row row) { return put_field(row, (day_of_year(arg_thursday(row)) + 6) / 7); }
INLINE bool year_of_week_row(Row row) { return put_field(row, arg_thursday(row).year); }

INLINE bool day_name_row(Row row) {
    return put_view(row, (Str){weekday_name(days_into_week(row, 3)), 3});
}

INLINE bool month_name_row(Row row) {
    return put_view(row, (Str){month_name(arg_civil(row).month), 3});
}

SIMD_KERNEL(date_year, map_dense, year_row, SHAPE_INT32)
SIMD_KERNEL(date_quarter, map_dense, quarter_row, SHAPE_INT32)
SIMD_KERNEL(date_month, map_dense, month_row, SHAPE_INT32)
SIMD_KERNEL(date_day, map_dense, day_row, SHAPE_INT32)
SIMD_KERNEL(date_day_of_year, map_dense, day_of_year_row, SHAPE_INT32)
SIMD_KERNEL(date_weekday, map_dense, weekday_row, SHAPE_INT32)
SIMD_KERNEL(date_day_of_week, map_dense, day_of_week_row, SHAPE_INT32)
KERNEL(date_iso_day_of_week, map_dense, iso_day_of_week_row, SHAPE_INT32)
SIMD_KERNEL(date_week, map_dense, week_row, SHAPE_INT32)
KERNEL(date_year_of_week, map_rows, year_of_week_row)
KERNEL(date_day_name, map_rows, day_name_row)
KERNEL(date_month_name, map_rows, month_name_row)

// ---- Of a time or timestamp: each is reduced to microseconds since midnight first

// A time cast from text may hold more digits than its type has.
INLINE bool time_micros_row(Row row) {
    uint64_t micros = (uint64_t)arg_int64(row, 0) / NANOS_PER_MICRO;
    return put_int64(
        row, (int64_t)(micros - micros % small_powers_of_ten[6 - row.call->types[0]->precision]));
}

INLINE bool timestamp_micros_row(Row row) { return put_int64(row, arg_local(row, 0).micros); }

INLINE bool utc_micros_row(Row row) {
    return put_int64(row, floor_modulo(arg_int64(row, 0), MICROS_PER_DAY));
}

static Status micros_of_day(Call *call) {
    const TimeZone *zone = zone_of_type(call, call->types[0]);
    if (call->types[0]->kind == TYPE_TIME)
        return map_rows(call, time_micros_row);
    return zone->rules || zone->offset != 0 ? map_rows(call, timestamp_micros_row)
                                            : map_dense(call, utc_micros_row, SHAPE_INT64);
}

INLINE Status map_clock(Call *call, RowFunction *function) {
    Vector *micros;
    TRY(call_run_instead(call, micros_of_day, call->arguments[0], NULL, &type_bigint, &micros));
    Call on_micros = *call;
    on_micros.arguments = (const Vector *[]){micros};
    return map_dense(&on_micros, function, SHAPE_INT64);
}

// A million is 64 * 15625, and without the 64 a day's microseconds fit 32 bits, which vectorize.
INLINE uint32_t arg_seconds(Row row) { return (uint32_t)(arg_int64(row, 0) >> 6) / 15625; }

INLINE bool hour_row(Row row) { return put_int32(row, (int32_t)(arg_seconds(row) / 3600)); }
INLINE bool minute_row(Row row) { return put_int32(row, (int32_t)(arg_seconds(row) / 60 % 60)); }
INLINE bool second_row(Row row) { return put_int32(row, (int32_t)(arg_seconds(row) % 60)); }
INLINE bool fraction_row(Row row) { return put_int64(row, arg_int64(row, 0) % MICROS_PER_MINUTE); }

SIMD_KERNEL(clock_hour, map_clock, hour_row)
SIMD_KERNEL(clock_minute, map_clock, minute_row)
SIMD_KERNEL(clock_second, map_clock, second_row)
KERNEL(clock_second_with_fraction, map_clock, fraction_row)

// ---- extract

typedef struct {
    const char *names;
    Kernel *kernel; // for a date, or with `of_clock` for a time or timestamp
    bool of_clock;
    bool of_interval;
    IntervalUnit unit;
} DateField;

static const DateField date_fields[] = {
    {"year y years yr yrs", date_year, .of_interval = true, .unit = UNIT_YEAR},
    {"yearofweek", date_year_of_week},
    {"quarter qtr", date_quarter},
    {"month mon mons months", date_month, .of_interval = true, .unit = UNIT_MONTH},
    {"week w weeks", date_week},
    {"day d days", date_day, .of_interval = true, .unit = UNIT_DAY},
    {"dayofweek dow", date_day_of_week},
    {"dayofweek_iso dow_iso", date_iso_day_of_week},
    {"doy", date_day_of_year},
    {"hour h hours hr hrs", clock_hour, true, true, UNIT_HOUR},
    {"minute m min mins minutes", clock_minute, true, true, UNIT_MINUTE},
    {"second s sec seconds secs", clock_second_with_fraction, true, true, UNIT_SECOND},
};

INLINE Interval arg_any_interval(Row row, TypeKind kind) {
    return kind == TYPE_INTERVAL     ? arg_interval(row, 0)
           : kind == TYPE_YEAR_MONTH ? (Interval){.months = arg_int32(row, 0)}
                                     : (Interval){.microseconds = arg_int64(row, 0)};
}

INLINE bool put_interval_field(Row row, TypeKind kind) {
    Interval value = arg_any_interval(row, kind);
    int64_t micros = value.microseconds;
    switch (((const DateField *)row.call->bound)->unit) {
    case UNIT_YEAR: return put_int32(row, value.months / 12);
    case UNIT_MONTH: return PUT(int8_t, row, (int8_t)(value.months % 12));
    case UNIT_DAY: return put_int32(row, (int32_t)(value.days + micros / MICROS_PER_DAY));
    case UNIT_HOUR: return PUT(int8_t, row, (int8_t)(micros / MICROS_PER_HOUR % 24));
    case UNIT_MINUTE: return PUT(int8_t, row, (int8_t)(micros / MICROS_PER_MINUTE % 60));
    default: return put_int64(row, micros % MICROS_PER_MINUTE);
    }
}

INLINE bool year_month_field_row(Row row) { return put_interval_field(row, TYPE_YEAR_MONTH); }
INLINE bool day_time_field_row(Row row) { return put_interval_field(row, TYPE_DAY_TIME); }
INLINE bool calendar_field_row(Row row) { return put_interval_field(row, TYPE_INTERVAL); }

static Status field_of_source(Call *call) {
    switch (call->types[0]->kind) {
    case TYPE_YEAR_MONTH: return map_rows(call, year_month_field_row);
    case TYPE_DAY_TIME: return map_rows(call, day_time_field_row);
    case TYPE_INTERVAL: return map_rows(call, calendar_field_row);
    default: return ((const DateField *)call->bound)->kernel(call);
    }
}

static Status extract(Call *call) {
    return call_run_instead(call, field_of_source, call->arguments[1], NULL, call->type,
                            &call->result);
}

static bool has_field(const Type *source, const DateField *field) {
    switch (source->kind) {
    case TYPE_TIME: return field->of_clock;
    case TYPE_INTERVAL: return field->of_interval;
    case TYPE_YEAR_MONTH:
    case TYPE_DAY_TIME:
        return field->of_interval && field->unit >= source->first_unit &&
               field->unit <= source->last_unit;
    default: return true;
    }
}

static Status bind_field(Binding *binding, const DateField *field) {
    Ctx *ctx = binding->ctx;
    Argument *source = &binding->arguments[1];
    TypeKind kind = source->given->kind;
    bool of_interval = type_is_interval(source->given);
    binding->data = field;
    binding->nullable |= kind == TYPE_TIME;
    binding->result = field->unit == UNIT_SECOND ? type_decimal(ctx->arena, 8, 6)
                      : of_interval && field->unit != UNIT_YEAR && field->unit != UNIT_DAY
                          ? &type_tinyint
                          : &type_int;
    if (of_interval || kind == TYPE_TIME || (field->of_clock && type_is_timestamp(source->given)))
        return OK;
    source->type = field->of_clock ? &type_timestamp : &type_date;
    if (kind != TYPE_VOID && kind != source->type->kind &&
        !coerce_is_implicit(ctx, source->given, source->type))
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "`%s` needs a date, time, timestamp or interval, and not \"%s\".",
                           binding->name, type_sql(ctx->arena, source->given));
    return OK;
}

static Status bind_extract(Binding *binding) {
    Ctx *ctx = binding->ctx;
    const Argument *name = &binding->arguments[0], *source = &binding->arguments[1];
    if (!name->foldable || (name->given->kind != TYPE_STRING && name->given->kind != TYPE_VOID))
        return raise_error(ctx, E_NON_FOLDABLE_ARGUMENT,
                           "The field of `%s` must be a constant string.", binding->name);
    const Vector *text;
    TRY(binding_constant(binding, 0, &text));
    if (!vector_is_valid(text, 0)) {
        binding->value = literal_null(ctx->arena, &type_double);
        return OK;
    }
    for (size_t i = 0; i < COUNT_OF(date_fields); i++)
        if (words_include(date_fields[i].names, vector_string(text, 0)) &&
            has_field(source->given, &date_fields[i]))
            return bind_field(binding, &date_fields[i]);
    return raise_error(ctx, E_INVALID_EXTRACT_FIELD, "Cannot extract `%.*s` from \"%s\".",
                       STR_ARGUMENTS(vector_string(text, 0)), source->label);
}

// Spark calls every function of a TIME nullable.
static Status bind_clock_field(Binding *binding) {
    binding->nullable |= binding->arguments[0].type->kind == TYPE_TIME;
    return OK;
}

#define OF_DATE(function)                                                                          \
    .signature = "(date date) -> int", .flags = NEVER_FAILS, .kernel = function
#define OF_CLOCK(function)                                                                         \
    .signature = "(expr any_timestamp|time) -> int", .bind = bind_clock_field,                     \
    .flags = NEVER_FAILS, .prepare = clock_prepare, .kernel = function
#define EXTRACT                                                                                    \
    .signature = "(field any, source any) -> ?", .flags = NEVER_FAILS, .bind = bind_extract,       \
    .prepare = clock_prepare, .kernel = extract

const Function datetime_field_functions[] = {
    {.names = "year",
     OF_DATE(date_year),
     .doc = "The year of `date`.",
     .example = {"year(DATE '2031-07-04')", "2031"}},
    {.names = "quarter",
     OF_DATE(date_quarter),
     .doc = "The quarter of `date`, from 1 to 4.",
     .example = {"quarter(DATE '2031-07-04')", "3"}},
    {.names = "month",
     OF_DATE(date_month),
     .doc = "The month of `date`, from 1 to 12.",
     .example = {"month(DATE '2031-07-04')", "7"}},
    {.names = "day dayofmonth",
     OF_DATE(date_day),
     .doc = "The day of the month of `date`.",
     .example = {"day(DATE '2031-07-04')", "4"}},
    {.names = "dayofyear",
     OF_DATE(date_day_of_year),
     .doc = "The day of the year of `date`, from 1 to 366.",
     .example = {"dayofyear(DATE '2031-07-04')", "185"}},
    {.names = "dayofweek",
     OF_DATE(date_day_of_week),
     .doc = "The day of the week, from 1 for Sunday to 7 for Saturday.",
     .example = {"dayofweek(DATE '2031-07-04')", "6"}},
    {.names = "weekday",
     OF_DATE(date_weekday),
     .doc = "The day of the week, from 0 for Monday to 6 for Sunday.",
     .example = {"weekday(DATE '2031-07-04')", "4"}},
    {.names = "weekofyear",
     OF_DATE(date_week),
     .doc = "The ISO week of `date`. Weeks begin on Monday, and week 1 holds 4 January.",
     .example = {"weekofyear(DATE '2027-01-01')", "53"}},
    {.names = "dayname",
     .signature = "(date date) -> text",
     .flags = NEVER_FAILS,
     .kernel = date_day_name,
     .doc = "The first three letters of the English name of the day of the week.",
     .example = {"dayname(DATE '2031-07-04')", "Fri"}},
    {.names = "monthname",
     .signature = "(date date) -> text",
     .flags = NEVER_FAILS,
     .kernel = date_month_name,
     .doc = "The first three letters of the English name of the month.",
     .example = {"monthname(DATE '2031-07-04')", "Jul"}},
    {.names = "hour",
     OF_CLOCK(clock_hour),
     .doc = "The hour of a time or timestamp, from 0 to 23.",
     .example = {"hour(TIMESTAMP '2031-07-04 18:05:09')", "18"}},
    {.names = "minute",
     OF_CLOCK(clock_minute),
     .doc = "The minute of a time or timestamp.",
     .example = {"minute(TIMESTAMP '2031-07-04 18:05:09')", "5"}},
    {.names = "second",
     OF_CLOCK(clock_second),
     .doc = "The whole seconds of a time or timestamp.",
     .example = {"second(TIMESTAMP '2031-07-04 18:05:09.75')", "9"}},
    {.names = "extract datepart",
     EXTRACT,
     .label = "$0($1 FROM $2)",
     .doc = "A field of a date, time, timestamp or interval: YEAR, YEAROFWEEK, QUARTER, MONTH, "
            "WEEK, DAY, DOW, DOW_ISO, DOY, HOUR, MINUTE, or SECOND with its fraction.",
     .example = {"extract(MINUTE FROM INTERVAL '3 04:25' DAY TO MINUTE)", "25"}},
    {.names = "date_part",
     EXTRACT,
     .doc = "The same as `extract(field FROM source)`.",
     .example = {"date_part('doy', DATE '2032-12-31')", "366"}},
    {0},
};
