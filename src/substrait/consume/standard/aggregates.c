// The standard aggregates and window functions. Each is one or two of Spark's, and an expression
// over their results. Between phases it has the intermediate type that its extension declares.
#include "substrait/consume/calls.h"
#include "types/decimal.h"

enum { MEAN_MORE_PLACES = 10, MEAN_FEWEST_MORE_PLACES = 4 };

static Status place(Invocation *call, const char *name, ExprList arguments, Expr **out) {
    TRY(bind_target(call, name, arguments, out));
    return call->place(call, *out, out);
}

static Expr *input_of(const Invocation *call) {
    return call->state ? call->state : argument(call, 0);
}

static Expr *or_else(Ctx *ctx, Expr *value, int number) {
    Expr *otherwise = bind_implicit_cast(ctx, expr_integer(ctx, &type_int, number), value->type);
    return expr_coalesce(ctx, EXPRS(ctx, value, otherwise));
}

// For those whose intermediate value is their result, and so is merged by the same function.
static Status build_mergeable(Invocation *call, Expr **out) {
    return place(call, call->function->target, EXPRS(call->ctx, input_of(call)), out);
}

static Status build_any_value(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    bool skips_nulls = call->state || !has_chosen(call, OPTION_IGNORE_NULLS, CHOICE_FALSE);
    return place(call, "first", EXPRS(ctx, input_of(call), expr_boolean(ctx, skips_nulls)), out);
}

static Status build_count(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    if (!call->state)
        return place(call, "count",
                     call->arguments.count > 0 ? call->arguments
                                               : EXPRS(ctx, expr_integer(ctx, &type_int, 1)),
                     out);
    TRY(place(call, "sum", EXPRS(ctx, call->state), out));
    *out = or_else(ctx, *out, 0);
    return OK;
}

// ---- Sums

static Status saturate(Ctx *ctx, Expr **sum) {
    ExprList inputs = {0};
    for (int side = 0; side < 2; side++) {
        Expr *limit = expr_integer(ctx, &type_bigint, side == 0 ? INT64_MAX : INT64_MIN), *passes;
        TRY(build_comparison(ctx, side == 0 ? ">" : "<", expr_copy(ctx, *sum),
                             expr_copy(ctx, limit), &passes));
        list_extend(ctx->arena, &inputs, EXPRS(ctx, passes, limit));
    }
    list_push(ctx->arena, &inputs, bind_implicit_cast(ctx, *sum, &type_bigint));
    *sum = expr_case(ctx, inputs);
    return OK;
}

static Status place_sum(Invocation *call, Expr *value, Expr **out) {
    Ctx *ctx = call->ctx;
    const Type *type = value->type;
    if (!type_is_numeric(type))
        return raise_arguments(call);
    if (type->kind == TYPE_DECIMAL)
        TRY(choose(call, OPTION_OVERFLOW, "ERROR SILENT"));
    bool saturates = type_is_integral(type) && has_chosen(call, OPTION_OVERFLOW, CHOICE_SATURATE);
    if (saturates)
        TRY(convert(ctx, decimal_type_for(ctx->arena, &type_bigint), &value));
    TRY(bind_target(call, "sum", EXPRS(ctx, value), out));
    if (has_chosen(call, OPTION_OVERFLOW, CHOICE_SILENT))
        (*out)->call.mode = MODE_LEGACY;
    TRY(call->place(call, *out, out));
    if (type->kind == TYPE_DECIMAL)
        return convert(ctx, type_decimal(ctx->arena, DECIMAL_MAX_PRECISION, type->scale), out);
    return saturates ? saturate(ctx, out) : OK;
}

static Status build_sum(Invocation *call, Expr **out) {
    Expr *value = input_of(call);
    if (call->declared && call->declared->kind == TYPE_DECIMAL && type_is_integral(value->type))
        TRY(convert(call->ctx, decimal_type_for(call->ctx->arena, value->type), &value));
    TRY(place_sum(call, value, out));
    if (strcmp(call->name, "sum0") == 0)
        *out = or_else(call->ctx, *out, 0);
    return OK;
}

static Status build_product(Invocation *call, Expr **out) {
    const Type *type = input_of(call)->type;
    if (!type_is_floating(type))
        return raise_arguments(call);
    TRY(build_mergeable(call, out));
    *out = or_else(call->ctx, *out, 1);
    return gives_state(call) ? OK : convert(call->ctx, type, out);
}

// ---- Averages

static Status place_sum_and_count(Invocation *call, Expr **sum, Expr **count) {
    Ctx *ctx = call->ctx;
    Expr *input = input_of(call);
    if (!call->state) {
        TRY(place(call, "count", EXPRS(ctx, expr_copy(ctx, input)), count));
        return place_sum(call, input, sum);
    }
    if (input->type->kind != TYPE_STRUCT || input->type->fields.count != 2)
        return raise_invalid(call->consumer, "the intermediate value of `avg` is not a pair.");
    TRY(place(call, "sum", EXPRS(ctx, bind_get_field(ctx, expr_copy(ctx, input), 1)), count));
    return place_sum(call, bind_get_field(ctx, input, 0), sum);
}

static Status divide_decimal(Invocation *call, int precision, Expr *sum, Expr *count, Expr **out) {
    Ctx *ctx = call->ctx;
    const Type *derived = sum->type;
    int more =
        MAX(MIN(DECIMAL_MAX_PRECISION - precision, MEAN_MORE_PLACES), MEAN_FEWEST_MORE_PLACES);
    int places = MIN(decimal_places(call, derived, derived->scale + more), DECIMAL_MAX_PRECISION);
    call->options.has_scale = true;
    call->options.scale = (uint8_t)places;
    TRY(convert(ctx, decimal_type_for(ctx->arena, &type_bigint), &count));
    TRY(bind_standard(ctx, "divide", EXPRS(ctx, sum, count), call->options, out));
    if (places == derived->scale)
        return OK;
    return convert(
        ctx, decimal_type_bounded(ctx->arena, precision - derived->scale + places, places), out);
}

static Status build_average(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    const Type *type = input_of(call)->type;
    Expr *sum, *count;
    TRY(place_sum_and_count(call, &sum, &count));
    if (gives_state(call))
        return build_record(ctx, EXPRS(ctx, or_else(ctx, sum, 0), or_else(ctx, count, 0)), out);
    type = call->state ? sum->type : type;
    call->options.choices[OPTION_DIVISION_BY_ZERO] = CHOICE_NULL;
    bool wants_real = call->declared && type_is_floating(call->declared);
    if (type->kind == TYPE_DECIMAL && !wants_real)
        return divide_decimal(call, type->precision, sum, count, out);
    if (wants_real)
        TRY(convert(ctx, &type_double, &sum));
    TRY(bind_standard(ctx, "divide", EXPRS(ctx, sum, count), call->options, out));
    return wants_real ? OK : convert(ctx, type, out);
}

// ---- Those whose state is our own

static Status place_target(Invocation *call, const char *name, Expr **out) {
    while (call->arguments.count < call->function->fewest) // in a later phase
        list_push(call->ctx->arena, &call->arguments,
                  expr_column(call->ctx, column_new("input", &type_double, true)));
    TRY(bind_target(call, name, call->arguments, out));
    return place_whole(call, *out, out);
}

static Status build_whole(Invocation *call, Expr **out) {
    TRY(place_target(call, call->function->target, out));
    return call->function->result ? convert(call->ctx, call->function->result, out) : OK;
}

static Status build_statistic(Invocation *call, Expr **out) {
    const char *name = call->function->target;
    if (call->function->enumerations[0])
        name =
            arena_printf(call->ctx->arena, "%s_%s", name,
                         has_chosen(call, OPTION_DISTRIBUTION, CHOICE_POPULATION) ? "pop" : "samp");
    TRY(place_target(call, name, out));
    bool is_float = argument(call, 0)->type->kind == TYPE_FLOAT && !gives_state(call);
    return is_float && !call->declared ? convert(call->ctx, &type_float, out) : OK;
}

static Status build_median(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    if (call->arguments.count == 0)
        return raise_arguments(call);
    if (type_is_floating(argument(call, 0)->type))
        TRY(choose(call, OPTION_ROUNDING, "TIE_TO_EVEN"));
    list_push(ctx->arena, &call->arguments,
              expr_literal(ctx, options_literal(ctx->arena, call->options)));
    return place_target(call, "standard.median", out);
}

static Status build_nth_value(Invocation *call, Expr **out) {
    TRY(choose(call, OPTION_DOMAIN_ERROR, "ERROR"));
    return build_whole(call, out);
}

static Status build_ntile(Invocation *call, Expr **out) {
    if (call->arguments.count == 0)
        return raise_arguments(call);
    const Type *type = argument(call, 0)->type;
    TRY(convert(call->ctx, &type_int, call->arguments.items));
    TRY(build_whole(call, out));
    return convert(call->ctx, type, out);
}

#define SPREAD HAS(FLOAT_ROUNDING) | HAS(DISTRIBUTION), .enumerations = {OPTION_DISTRIBUTION}

const StandardFunction standard_aggregates[] = {
    {"count", build_count, 0, 1, .options = HAS(OVERFLOW)},
    {"sum sum0", build_sum, 1, 1, .options = HAS(OVERFLOW)},
    {"avg", build_average, 1, 1, .options = HAS(OVERFLOW)},
    {"product", build_product, 1, 1, "product", HAS(FLOAT_ROUNDING) | HAS(OVERFLOW)},
    {"min", build_mergeable, 1, 1, "min"},
    {"max", build_mergeable, 1, 1, "max"},
    {"bool_and", build_mergeable, 1, 1, "bool_and"},
    {"bool_or", build_mergeable, 1, 1, "bool_or"},
    {"any_value", build_any_value, 1, 1, .options = HAS(IGNORE_NULLS)},
    {"approx_count_distinct", build_whole, 1, 1, "approx_count_distinct"},
    {"mode", build_whole, 1, 1, "mode"},
    {"string_agg", build_whole, 2, 2, "listagg"},
    {"median", build_median, 1, 1, .options = HAS(ROUNDING), .enumerations = {OPTION_PRECISION}},
    {"corr", build_statistic, 2, 2, "corr", HAS(FLOAT_ROUNDING)},
    {"std_dev stddev stddev_samp", build_statistic, 1, 1, "stddev", SPREAD},
    {"variance var var_samp", build_statistic, 1, 1, "var", SPREAD},
    {"stddev_pop", build_statistic, 1, 1, "stddev_pop"},
    {"var_pop", build_statistic, 1, 1, "var_pop"},

    {"row_number", build_whole, 0, 0, "row_number", .result = &type_bigint},
    {"rank", build_whole, 0, 0, "rank", .result = &type_bigint},
    {"dense_rank", build_whole, 0, 0, "dense_rank", .result = &type_bigint},
    {"percent_rank", build_whole, 0, 0, "percent_rank"},
    {"cume_dist", build_whole, 0, 0, "cume_dist"},
    {"ntile", build_ntile, 1, 1, "ntile"},
    {"first_value", build_whole, 1, 1, "first"},
    {"last_value", build_whole, 1, 1, "last"},
    {"nth_value", build_nth_value, 2, 2, "nth_value", HAS(DOMAIN_ERROR)},
    {"lead", build_whole, 1, 3, "lead"},
    {"lag", build_whole, 1, 3, "lag"},
    {0},
};
