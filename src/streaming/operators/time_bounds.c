// A comparison is read as a sum of terms that is less than zero: other + constant - own < 0.
#include "streaming/operators/time_bounds.h"

#include "eval/evaluator.h"
#include "functions/cast.h"
#include "types/datetime/calendar.h"

#include <math.h>

typedef struct {
    Ctx *ctx;
    ColumnList side;
    EventTimeList times;
    ptrdiff_t own;
    bool has_other;
    double microseconds;
} Terms;

// A plain number stands for seconds, since it meets a timestamp that was cast.
static bool add_constant(Terms *terms, const Expr *expr, int sign) {
    Ctx *ctx = terms->ctx;
    const Vector *value;
    if (evaluate_constant(ctx, expr, &value) != OK || !vector_is_valid(value, 0))
        return false;
    if (value->type->kind == TYPE_DAY_TIME) {
        terms->microseconds += sign * (double)vector_integer(value, 0);
        return true;
    }
    if (value->type->kind == TYPE_INTERVAL) {
        Interval interval = *(const Interval *)value->data;
        terms->microseconds +=
            sign * ((double)interval.days * MICROS_PER_DAY + (double)interval.microseconds);
        return interval.months == 0;
    }
    if (!type_is_numeric(value->type) ||
        cast_vector(ctx, ctx->arena, value, &type_double, MODE_ANSI, &value) != OK)
        return false;
    terms->microseconds += sign * vector_double(vector_flatten(ctx->arena, value), 0) * 1e6;
    return true;
}

static bool add_column(Terms *terms, const Expr *expr, int sign) {
    ptrdiff_t own = column_find(terms->side, expr->column);
    if (expr->type->kind != TYPE_TIMESTAMP || (own >= 0 ? terms->own >= 0 : terms->has_other))
        return false;
    if (own >= 0)
        terms->own = own;
    else
        terms->has_other = true;
    return own >= 0 ? sign < 0 : sign > 0 && event_time_of(terms->times, expr->column);
}

static bool add_terms(Terms *terms, const Expr *expr, int sign) {
    if (expr->kind == EXPR_COLUMN)
        return add_column(terms, expr, sign);
    if (expr_is_foldable(expr))
        return add_constant(terms, expr, sign);
    if (expr_role(expr) == ROLE_CAST) // but not to a DATE, say, which would move it by hours
        return (type_is_numeric(expr->type) || expr->type->kind == TYPE_TIMESTAMP) &&
               add_terms(terms, expr_input(expr, 0), sign);
    bool subtracts = expr_calls(expr, "-");
    return (subtracts || expr_calls(expr, "+")) && expr->inputs.count == 2 &&
           add_terms(terms, expr_input(expr, 0), sign) &&
           add_terms(terms, expr_input(expr, 1), subtracts ? -sign : sign);
}

// As in Spark, the loosest bound wins.
TimeBound find_time_bound(Ctx *ctx, ExprList conjuncts, ColumnList side, EventTimeList times) {
    static const double longest = 1e18;
    TimeBound bound = {-1, INT64_MAX};
    FOR_EACH (conjunct, conjuncts) {
        Role role = expr_role(*conjunct);
        int sign = role == ROLE_LESS || role == ROLE_LESS_EQUAL ? 1 : -1;
        Terms terms = {ctx, side, times, -1};
        if (role < ROLE_LESS || role > ROLE_GREATER_EQUAL ||
            !add_terms(&terms, expr_input(*conjunct, 0), sign) ||
            !add_terms(&terms, expr_input(*conjunct, 1), -sign) || terms.own < 0 ||
            !terms.has_other || !(fabs(terms.microseconds) < longest) ||
            (bound.column >= 0 && bound.column != terms.own))
            continue;
        bool admits_equal = role == ROLE_LESS_EQUAL || role == ROLE_GREATER_EQUAL;
        int64_t offset = (int64_t)floor(terms.microseconds / 1000) - admits_equal;
        bound = (TimeBound){terms.own, MIN(bound.offset, offset)};
    }
    return bound;
}
