// The standard date and time functions. Where one may be given a zone, UTC stands in for none.
#include "substrait/consume/calls.h"

static Expr *utc(Ctx *ctx) { return expr_string(ctx, "UTC"); }

// Spark would count a TIMESTAMP's days in the session's zone, and keep a DATE one after adding
// days.
Status build_moment_arithmetic(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    Expr *zone = call->arguments.count > 2 ? argument(call, 2) : utc(ctx);
    Expr **moment = &call->arguments.items[0];
    TypeKind kind = (*moment)->type->kind, step = argument(call, 1)->type->kind;
    bool moves = step >= TYPE_YEAR_MONTH && step <= TYPE_INTERVAL;
    if (kind == TYPE_STRING || step == TYPE_STRING)
        return raise_arguments(call);
    call->arguments.count = 2;
    if (moves && kind == TYPE_DATE && step == TYPE_DAY_TIME)
        TRY(convert(ctx, &type_timestamp_ntz, moment));
    if (!moves || kind != TYPE_TIMESTAMP)
        return build_target(call, out);
    TRY(bind_standard(ctx, "local_timestamp", EXPRS(ctx, *moment, expr_copy(ctx, zone)),
                      (Options){0}, moment));
    TRY(build_target(call, out));
    return bind_standard(ctx, "assume_timezone", EXPRS(ctx, *out, zone), (Options){0}, out);
}

static Status require_enumeration(const Invocation *call, size_t position) {
    Option option = call->function->enumerations[position];
    return has_chosen(call, option, NO_CHOICE) ? raise_invalid(call->consumer, "`%s` needs its %s.",
                                                               call->name, option_name(option))
                                               : OK;
}

// The zone is the last argument.
static Status build_zoned(Invocation *call, Expr **out) {
    if (call->function->enumerations[0])
        TRY(require_enumeration(call, 0));
    if (call->arguments.count < call->function->most)
        list_push(call->ctx->arena, &call->arguments, utc(call->ctx));
    return build_as_given(call, out);
}

// A precision that comes last has no effect, since the results are whole seconds.
static Status build_dropping_precision(Invocation *call, Expr **out) {
    size_t wanted = *call->name == 'a' ? 2 : 3;
    call->arguments.count -= type_is_integral(argument(call, call->arguments.count - 1)->type);
    if (call->arguments.count < wanted)
        list_push(call->ctx->arena, &call->arguments, utc(call->ctx));
    return build_as_given(call, out);
}

// The arguments are a moment, a multiple, a TIMESTAMP's zone, and round_temporal's origin.
static Status build_rounding(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    bool has_zone = argument(call, 0)->type->kind == TYPE_TIMESTAMP;
    bool has_origin = strcmp(call->name, "round_temporal") == 0;
    for (size_t i = 0; i < (has_origin ? 2 : 3); i++)
        TRY(require_enumeration(call, i));
    if (call->arguments.count < (size_t)2 + has_zone + has_origin)
        return raise_arguments(call);
    ExprList arguments =
        EXPRS(ctx, argument(call, 0), argument(call, 1), has_zone ? argument(call, 2) : utc(ctx));
    if (has_origin)
        list_push(ctx->arena, &arguments, argument(call, 2 + has_zone));
    return bind_standard(ctx, call->name, arguments, call->options, out);
}

// DataFusion's, for the parts that mean the same to it.
static Status build_date_part(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    const Expr *part = argument(call, 0);
    if (part->kind != EXPR_LITERAL || part->nullable || part->type->kind != TYPE_STRING)
        return raise_arguments(call);
    const char *word = str_copy(ctx->arena, vector_string(part->literal, 0));
    Choice component = choice_among("YEAR QUARTER MONTH DAY HOUR MINUTE SECOND", word);
    if (component == NO_CHOICE)
        return raise_not_built(ctx, "The part '%s' of `date_part`", word);
    return bind_standard(ctx, "extract", EXPRS(ctx, argument(call, 1), utc(ctx)),
                         (Options){.choices = {[OPTION_COMPONENT] = (uint8_t)component}}, out);
}

const StandardFunction standard_times[] = {
    {"add_intervals", build_target, 2, 2, "+"},
    {"extract", build_zoned, 1, 2, .enumerations = {OPTION_COMPONENT, OPTION_INDEXING}},
    {"extract_boolean", build_zoned, 1, 2, .enumerations = {OPTION_PROPERTY}},
    {"date_part", build_date_part, 2, 2},
    {"local_timestamp", build_as_given, 2, 2},
    {"assume_timezone strptime_date strptime_time", build_dropping_precision, 2, 3},
    {"strptime_timestamp", build_dropping_precision, 2, 4},
    {"strftime", build_zoned, 2, 3},
    {"round_temporal", build_rounding, 3, 4, .enumerations = {OPTION_TIME_ROUNDING, OPTION_UNIT}},
    {"round_calendar", build_rounding, 2, 3,
     .enumerations = {OPTION_TIME_ROUNDING, OPTION_UNIT, OPTION_ORIGIN}},
    {0},
};
