// As-of joins: a lateral join that takes, for each left row, the right row nearest in time.
#include "analyzer/relations.h"
#include "eval/evaluator.h"

// SQL over the times `x` on the left and `y` on the right, without and with equal ones allowed.
static const struct {
    const char *side[2], *within[2], *distance;
} directions[] = {
    [AS_OF_BACKWARD] = {{"x > y", "x >= y"}, {"y > x - tolerance", "y >= x - tolerance"}, "x - y"},
    [AS_OF_FORWARD] = {{"x < y", "x <= y"}, {"y < x + tolerance", "y <= x + tolerance"}, "y - x"},
    [AS_OF_NEAREST] = {{"x != y", "x IS NOT NULL AND y IS NOT NULL"},
                       {"y > x - tolerance AND y < x + tolerance",
                        "y >= x - tolerance AND y <= x + tolerance"},
                       "IF(x > y, x - y, y - x)"},
};

static Status resolve_tolerance(const Scope *scope, const SpecExpr *spec, NamedList *arguments) {
    Ctx *ctx = scope->ctx;
    Expr *tolerance, *test;
    const Vector *is_valid;
    TRY(resolve_expr(scope, spec, &tolerance));
    if (!expr_is_foldable(tolerance))
        return raise_error(ctx, E_AS_OF_JOIN__TOLERANCE_IS_UNFOLDABLE,
                           "The tolerance of an as-of join must be a constant.");
    list_push(ctx->arena, arguments, (Named){tolerance, "tolerance"});
    TRY(resolve_template(scope, "(tolerance >= tolerance - tolerance) IS TRUE", *arguments, &test));
    TRY(evaluate_constant(ctx, test, &is_valid));
    return vector_integer(is_valid, 0)
               ? OK
               : raise_error(ctx, E_AS_OF_JOIN__TOLERANCE_IS_NON_NEGATIVE,
                             "The tolerance of an as-of join cannot be negative.");
}

static Status resolve_time(const Analyzer *analyzer, const Resolved *side, const SpecExpr *spec,
                           const char *name, NamedList *arguments) {
    Scope scope = scope_of(analyzer, CLAUSE_JOIN, side);
    Expr *time;
    TRY(resolve_expr(&scope, spec, &time));
    list_push(analyzer->ctx->arena, arguments, (Named){time, name});
    return OK;
}

static Status add_test(const Scope *scope, const char *sql, NamedList arguments,
                       ExprList *conjuncts) {
    Expr *test;
    TRY(resolve_template(scope, sql, arguments, &test));
    expr_split_conjuncts(scope->ctx->arena, test, conjuncts);
    return OK;
}

Status analyze_as_of_join(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    enum { LEFT_TIME, RIGHT_TIME, CONDITION, TOLERANCE };
    Ctx *ctx = analyzer->ctx;
    const SpecAsOfJoin *as_of = &spec->as_of;
    SpecExpr *const *parts = spec->exprs.items;
    Resolved *left, *right;
    TRY(analyze(analyzer, spec->inputs.items[0], &left));
    TRY(analyze(analyzer, spec->inputs.items[1], &right));
    *out = join_sides(ctx, as_of->join.kind, left, right);

    Scope scope = scope_of(analyzer, CLAUSE_JOIN, *out);
    NamedList arguments = {0};
    ExprList conjuncts = {0};
    TRY(resolve_time(analyzer, left, parts[LEFT_TIME], "x", &arguments));
    TRY(resolve_time(analyzer, right, parts[RIGHT_TIME], "y", &arguments));
    TRY(resolve_join_condition(analyzer, parts[CONDITION], left, right, &conjuncts));
    TRY(equate_named_columns(analyzer, *out, as_of->join.using_columns, (AttributeList[2]){0},
                             &conjuncts));
    TRY(add_test(&scope, directions[as_of->direction].side[as_of->allows_equal], arguments,
                 &conjuncts));
    if (spec->exprs.count > TOLERANCE) {
        TRY(resolve_tolerance(&scope, parts[TOLERANCE], &arguments));
        TRY(add_test(&scope, directions[as_of->direction].within[as_of->allows_equal], arguments,
                     &conjuncts));
    }

    Expr *distance;
    TRY(resolve_template(&scope, directions[as_of->direction].distance, arguments, &distance));
    Plan *nearest =
        plan_sort(ctx, plan_filter(ctx, right->plan, conjuncts),
                  LIST_OF(ctx->arena, ExprList, expr_sort_key(ctx, distance, (SortOrder){0})));
    (*out)->plan->inputs.items[1] = plan_limit(ctx, nearest, 0, 1);
    (*out)->plan->join.lateral = true;
    return OK;
}
