// Moving along the calendar, and measuring it.
#include "base/settings.h"
#include "functions/cast.h"
#include "functions/datetime/arithmetic_kernels.h"
#include "functions/datetime/common.h"

INLINE bool date_diff_row(Row row) {
    return put_int32(row, (int32_t)((int64_t)arg_int32(row, 0) - arg_int32(row, 1)));
}

INLINE bool last_day_row(Row row) {
    CivilDate date = civil_from_days(arg_int32(row, 0));
    return put_int32(row, (int32_t)((int64_t)arg_int32(row, 0) - date.day +
                                    month_length(date.year, date.month)));
}

// By two letters, three, or the whole name. Seven if there is none.
static int32_t weekday_named(Str name) {
    int32_t weekday = 0;
    for (; weekday < 7; weekday++) {
        Str full = str_of(weekday_name(weekday));
        if (str_equal_ignoring_case(name, name.length == 2 || name.length == 3
                                              ? str_slice(full, 0, name.length)
                                              : full))
            break;
    }
    return weekday;
}

INLINE bool next_day_row(Row row) {
    int32_t wanted = weekday_named(arg_str(row, 1));
    if (wanted == 7)
        return row_fail(row, E_ILLEGAL_DAY_OF_WEEK, "'%.*s' is not a day of the week.",
                        STR_ARGUMENTS(arg_str(row, 1)));
    int64_t next = (int64_t)arg_int32(row, 0) + 1;
    return put_int32(row, (int32_t)(next + (wanted + 7 - weekday_of(next)) % 7));
}

// Every month counts as 31 days, and the time of day is ignored between like days of two months.
INLINE bool months_between_row(Row row) {
    const TimeZone *zone = call_zones(row.call)->session;
    CivilDate dates[2];
    int64_t seconds[2];
    bool last[2];
    for (size_t i = 0; i < 2; i++) {
        int64_t days = arg_local(row, i).days, midnight;
        if (!timestamp_from_date(zone, days, &midnight))
            return row_out_of_range(row);
        dates[i] = civil_from_days(days);
        seconds[i] =
            dates[i].day * SECONDS_PER_DAY + (arg_int64(row, i) - midnight) / MICROS_PER_SECOND;
        last[i] = dates[i].day == month_length(dates[i].year, dates[i].month);
    }
    double months = 12 * (dates[0].year - dates[1].year) + dates[0].month - dates[1].month;
    if (dates[0].day == dates[1].day || (last[0] && last[1]))
        return put_double(row, months);
    months += (double)(seconds[0] - seconds[1]) / (31 * SECONDS_PER_DAY);
    return put_double(row, arg_bool(row, 2) ? floor(months * 1e8 + 0.5) / 1e8 : months);
}

KERNEL(date_diff, map_dense, date_diff_row, SHAPE_INT32)
KERNEL(last_day, map_rows, last_day_row)
KERNEL(next_day, map_rows, next_day_row)
KERNEL(months_between, map_rows, months_between_row)

// Without ANSI, a string is taken for the days only if it is a literal that spells an integer.
static Status bind_days(Binding *binding) {
    Ctx *ctx = binding->ctx;
    Argument *days = &binding->arguments[1];
    TypeKind kind = days->given->kind;
    bool text = kind == TYPE_STRING && (ctx->settings->ansi || days->foldable);
    if (!text && kind != TYPE_VOID && (kind < TYPE_TINYINT || kind > TYPE_INT))
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "The days of `%s` must be a TINYINT, SMALLINT or INT, and not \"%s\".",
                           binding->name, type_sql(ctx->arena, days->given));
    if (text && !ctx->settings->ansi) {
        const Vector *constant;
        TRY(binding_constant(binding, 1, &constant));
        if (cast_vector(ctx, ctx->arena, constant, &type_int, MODE_ANSI, &days->replacement) != OK)
            return raise_as(ctx, EXCEPTION_ANALYSIS, E_SECOND_FUNCTION_ARGUMENT_NOT_INTEGER,
                            "The days of `%s` must be an integer.", binding->name);
        if (!vector_is_valid(constant, 0)) { // Spark unboxes it
            days->replacement = literal_integer(ctx->arena, &type_int, 0);
            days->label = "0";
            binding->nullable = binding->arguments[0].nullable;
        }
    }
    days->type = &type_int;
    return OK;
}

const Function datetime_calendar_functions[] = {
    {.names = "date_add dateadd",
     .signature = "(start_date date, num_days any) -> date",
     .flags = NEVER_FAILS,
     .bind = bind_days,
     .kernel = date_plus_days,
     .label = "date_add($*)",
     .doc = "The date `num_days` after `start_date`.",
     .example = {"date_add(DATE '2032-02-27', 3)", "2032-03-01"}},
    {.names = "date_sub",
     .signature = "(start_date date, num_days any) -> date",
     .flags = NEVER_FAILS,
     .bind = bind_days,
     .kernel = date_minus_days,
     .doc = "The date `num_days` before `start_date`.",
     .example = {"date_sub(DATE '2031-01-02', 3)", "2030-12-30"}},
    {.names = "datediff date_diff",
     .signature = "(end_date date, start_date date) -> int",
     .flags = NEVER_FAILS,
     .kernel = date_diff,
     .doc = "The days from `start_date` to `end_date`.",
     .example = {"datediff(DATE '2033-01-01', DATE '2032-01-01')", "366"}},
    {.names = "add_months",
     .signature = "(start_date date, num_months int) -> date",
     .kernel = date_plus_months,
     .doc = "The date `num_months` later, or the last day of that month if it is too short.",
     .example = {"add_months(DATE '2031-03-31', -1)", "2031-02-28"}},
    {.names = "last_day",
     .signature = "(date date) -> date",
     .flags = NEVER_FAILS,
     .kernel = last_day,
     .doc = "The last day of the month of `date`.",
     .example = {"last_day(DATE '2032-02-03')", "2032-02-29"}},
    {.names = "next_day",
     .signature = "(start_date date, day_of_week text) -> date",
     .flags = ALWAYS_NULLABLE,
     .kernel = next_day,
     .doc = "The first date after `start_date` that falls on the day named, as Fr, Fri or Friday.",
     .example = {"next_day(DATE '2031-07-04', 'Friday')", "2031-07-11"}},
    {.names = "months_between",
     .signature =
         "(timestamp1 timestamp, timestamp2 timestamp, round_off boolean = true) -> double",
     .prepare = clock_prepare,
     .kernel = months_between,
     .doc = "The months from `timestamp2` to `timestamp1`, with the rest as a fraction of 31 days; "
            "to 8 places unless `round_off` is false.",
     .example = {"months_between(DATE '2031-04-30', DATE '2031-02-28')", "2.0"}},
    {0},
};
