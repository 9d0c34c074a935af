// The three forms of an interval literal, and the type that each has.
#include "base/settings.h"
#include "types/datetime/calendar.h"
#include "types/datetime/interval.h"

#define raise_unparsable(ctx, ...) raise_as(ctx, EXCEPTION_PARSE, E_UNNAMED, __VA_ARGS__)

static bool wants_calendar_interval(const Ctx *ctx) {
    return setting_flag(ctx, "spark.sql.legacy.interval.enabled");
}

static void add_signed(Text *text, Str value, bool negated) {
    if (negated && str_starts_with(value, STR("-")))
        value = str_from(value, 1);
    else if (negated)
        text_push(text, '-');
    text_append(text, value);
}

// The type spans the units that were written.
static Status literal_of_units(Ctx *ctx, Interval value, unsigned units, IntervalLiteral *out) {
    *out = (IntervalLiteral){&type_interval, value};
    if (wants_calendar_interval(ctx))
        return OK;
    IntervalUnit first = __builtin_ctz(units), last = 31 - __builtin_clz(units);
    if (first <= UNIT_MONTH && last > UNIT_MONTH)
        return raise_unparsable(ctx, "An interval cannot mix years or months with smaller units.");
    out->type = type_interval_of(ctx->arena, first, last);
    out->value.days = 0;
    if (!local_to_micros((LocalTime){value.days, value.microseconds}, &out->value.microseconds))
        return raise_error(ctx, E_INTERVAL_ARITHMETIC_OVERFLOW__WITHOUT_SUGGESTION,
                           "The interval is too large.");
    return OK;
}

Status interval_literal_of_parts(Ctx *ctx, const IntervalPart *parts, size_t count,
                                 IntervalLiteral *out) {
    Text text = {ctx->arena};
    for (const IntervalPart *part = parts; part < parts + count; part++) {
        for (size_t i = 0; part->quoted && i < part->value.length; i++)
            if (ascii_is_letter(part->value.data[i]) || part->value.data[i] & 0x80)
                return raise_unparsable(ctx, "Only a number can come before a unit, not '%.*s'.",
                                        STR_ARGUMENTS(part->value));
        if (part > parts)
            text_push(&text, ' ');
        add_signed(&text, part->value, part->negated);
        text_printf(&text, " %.*s", STR_ARGUMENTS(part->unit));
    }
    Interval value;
    unsigned units;
    TRY(interval_parse_units(ctx, text_str(&text), &value, &units));
    return literal_of_units(ctx, value, units, out);
}

Status interval_literal_of_text(Ctx *ctx, Str text, IntervalLiteral *out) {
    Interval value;
    unsigned units;
    if (interval_parse_units(ctx, text, &value, &units) != OK)
        return raise_error(ctx, E_INVALID_TYPED_LITERAL, "'%.*s' is not a valid INTERVAL.",
                           STR_ARGUMENTS(text));
    return literal_of_units(ctx, value, units, out);
}

static bool find_unit(Str name, IntervalUnit *out) {
    for (*out = UNIT_YEAR; *out <= UNIT_SECOND; ++*out)
        if (str_equal_ignoring_case(name, str_of(interval_unit_name(*out))))
            return true;
    return false;
}

Status interval_literal_of_range(Ctx *ctx, Str text, bool negated, Str first_unit, Str last_unit,
                                 IntervalLiteral *out) {
    IntervalUnit first, last;
    if (!find_unit(first_unit, &first) || !find_unit(last_unit, &last) || first >= last ||
        (first <= UNIT_MONTH) != (last <= UNIT_MONTH))
        return raise_error(ctx, E_INVALID_INTERVAL_FORMAT__UNSUPPORTED_FROM_TO_EXPRESSION,
                           "There is no interval from %.*s to %.*s.", STR_ARGUMENTS(first_unit),
                           STR_ARGUMENTS(last_unit));
    Text value = {ctx->arena};
    add_signed(&value, text, negated);
    *out = (IntervalLiteral){type_interval_of(ctx->arena, first, last)};
    Status status =
        first == UNIT_YEAR
            ? year_month_parse(ctx, text_str(&value), out->type, &out->value.months)
            : day_time_parse(ctx, text_str(&value), out->type, &out->value.microseconds);
    if (status != OK && ctx->error.exception == EXCEPTION_ILLEGAL_ARGUMENT)
        ctx->error.exception = EXCEPTION_PARSE;
    if (status == OK && wants_calendar_interval(ctx)) {
        out->type = &type_interval;
        out->value.days = (int32_t)(out->value.microseconds / MICROS_PER_DAY);
        out->value.microseconds %= MICROS_PER_DAY;
    }
    return status;
}
