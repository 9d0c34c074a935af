// The standard boolean, comparison, list and set functions.
#include "substrait/consume/calls.h"

static Status require_booleans(const Invocation *call) {
    FOR_EACH (value, call->arguments)
        TRY(require_boolean(call->ctx, *value));
    return OK;
}

static Status build_connective(Invocation *call, Expr **out) {
    TRY(require_booleans(call));
    if (strcmp(call->name, "and_not") == 0)
        TRY(negate(call->ctx, &call->arguments.items[1]));
    *out = *call->name == 'o' ? expr_or(call->ctx, call->arguments)
                              : expr_and(call->ctx, call->arguments);
    return OK;
}

static Status build_unified(Invocation *call, Expr **out) {
    TRY(unify(call->ctx, call->name, call->arguments));
    return build_target(call, out);
}

static Status build_distinct(Invocation *call, Expr **out) {
    TRY(build_unified(call, out));
    return negate(call->ctx, out);
}

static Status build_truth_test(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    TRY(require_booleans(call));
    Expr *truth = expr_boolean(ctx, strstr(call->name, "true") != NULL);
    TRY(bind_call(ctx, "<=>", EXPRS(ctx, argument(call, 0), truth), out));
    return strstr(call->name, "not") ? negate(ctx, out) : OK;
}

// Unlike SQL's, it is NULL whenever a bound is.
static Status build_between(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    Expr *low, *high;
    TRY(unify(ctx, call->name, call->arguments));
    TRY(build_comparison(ctx, ">=", expr_copy(ctx, argument(call, 0)), argument(call, 1), &low));
    TRY(build_comparison(ctx, "<=", argument(call, 0), argument(call, 2), &high));
    *out = expr_and(ctx, EXPRS(ctx, low, high));
    bool are_bounds_known = true;
    for (size_t i = 1; i <= 2; i++)
        are_bounds_known &= !argument(call, i)->nullable;
    return are_bounds_known ? OK
                            : null_if_any_is(ctx, (ExprList){call->arguments.items + 1, 2}, out);
}

static Status build_nullif(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    Expr *value = argument(call, 0), *test;
    TRY(build_comparison(ctx, "=", expr_copy(ctx, value), argument(call, 1), &test));
    *out = expr_case(ctx, EXPRS(ctx, test, expr_null(ctx, value->type), value));
    return OK;
}

static Status build_coalesce(Invocation *call, Expr **out) {
    TRY(unify(call->ctx, call->name, call->arguments));
    *out = expr_coalesce(call->ctx, call->arguments);
    return OK;
}

static Status build_strict_extreme(Invocation *call, Expr **out) {
    TRY(build_unified(call, out));
    return null_if_any_is(call->ctx, call->arguments, out);
}

// ---- Lists

// sort_array puts NULLs first when it ascends and last when it descends, and array_sort last.
static Status build_sort(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    Choice direction = call->options.choices[OPTION_DIRECTION];
    if (direction == CHOICE_ASC_NULLS_FIRST || direction == CHOICE_DESC_NULLS_LAST)
        return bind_call(
            ctx, "sort_array",
            EXPRS(ctx, argument(call, 0), expr_boolean(ctx, direction == CHOICE_ASC_NULLS_FIRST)),
            out);
    TRY(bind_call(ctx, "array_sort", call->arguments, out));
    return direction == CHOICE_DESC_NULLS_FIRST ? bind_call(ctx, "reverse", EXPRS(ctx, *out), out)
                                                : OK;
}

static Status build_index_in(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    Expr *needle = argument(call, 0), *position, *is_absent, *is_nan;
    TRY(bind_call(ctx, "array_position", EXPRS(ctx, argument(call, 1), needle), &position));
    TRY(build_comparison(ctx, "=", expr_copy(ctx, position), expr_integer(ctx, &type_bigint, 0),
                         &is_absent));
    if (has_chosen(call, OPTION_NAN_EQUALITY, CHOICE_NAN_IS_NOT_NAN) &&
        type_is_floating(needle->type)) {
        TRY(bind_call(ctx, "isnan", EXPRS(ctx, expr_copy(ctx, needle)), &is_nan));
        is_absent = expr_or(ctx, EXPRS(ctx, is_nan, is_absent));
    }
    TRY(bind_call(ctx, "-", EXPRS(ctx, position, expr_integer(ctx, &type_bigint, 1)), &position));
    *out = expr_case(ctx, EXPRS(ctx, is_absent, expr_null(ctx, &type_bigint), position));
    return OK;
}

const StandardFunction standard_conditions[] = {
    {"and or", build_connective, 0, UNLIMITED},
    {"and_not", build_connective, 2, 2},
    {"not", build_target, 1, 1, "not"},
    {"equal", build_unified, 2, 2, "="},
    {"not_equal xor", build_unified, 2, 2, "!="},
    {"lt", build_unified, 2, 2, "<"},
    {"lte", build_unified, 2, 2, "<="},
    {"gt", build_unified, 2, 2, ">"},
    {"gte", build_unified, 2, 2, ">="},
    {"is_not_distinct_from", build_unified, 2, 2, "<=>"},
    {"is_distinct_from", build_distinct, 2, 2, "<=>"},
    {"is_null is_unknown", build_target, 1, 1, "isnull"},
    {"is_not_null is_not_unknown", build_target, 1, 1, "isnotnull"},
    {"is_true is_false is_not_true is_not_false", build_truth_test, 1, 1},
    {"is_nan is_finite is_infinite", build_own, 1, 1},
    {"between", build_between, 3, 3},
    {"nullif", build_nullif, 2, 2},
    {"coalesce", build_coalesce, 1, UNLIMITED},
    {"least", build_strict_extreme, 2, UNLIMITED, "least"},
    {"greatest", build_strict_extreme, 2, UNLIMITED, "greatest"},
    {"least_skip_null", build_unified, 2, UNLIMITED, "least"},
    {"greatest_skip_null", build_unified, 2, UNLIMITED, "greatest"},

    {"transform", build_target, 2, 2, "transform"},
    {"filter", build_target, 2, 2, "filter"},
    {"any_match", build_target, 2, 2, "exists"},
    {"all_match", build_target, 2, 2, "forall"},
    {"cardinality", build_target, 1, 1, "size", .result = &type_bigint},
    {"sort", build_sort, 1, 1, .options = HAS(DIRECTION)},
    {"index_in", build_index_in, 2, 2, .options = HAS(NAN_EQUALITY)},
    {0},
};
