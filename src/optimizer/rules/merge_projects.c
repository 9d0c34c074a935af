// Folds a project into the project or aggregate above it, and drops projects that do nothing.
#include "optimizer/build.h"
#include "optimizer/rule.h"

// Long chains of projects would otherwise make expressions too deep to walk.
enum { LARGEST_MERGED_VALUE = 200 };

static bool is_trivial(const Expr *expr) {
    return expr->kind == EXPR_COLUMN || expr->kind == EXPR_LITERAL;
}

// Whether the expression reads no computed value that `seen` has. With `repeats`, as inside a
// lambda, it may read none at all.
static bool reads_once(const Expr *expr, const Substitution *values, Map *seen, bool repeats) {
    if (expr->kind == EXPR_SUBQUERY)
        return false;
    const Expr *value = expr->kind == EXPR_COLUMN ? map_get_id(values, expr->column) : NULL;
    if (value && !is_trivial(value)) {
        void **slot = map_slot_id(seen, expr->column);
        if (*slot || repeats || expr_size(value) > LARGEST_MERGED_VALUE ||
            expr_contains(value, EXPR_SUBQUERY))
            return false;
        *slot = seen;
    }
    FOR_EACH (input, expr->inputs)
        if (!reads_once(*input, values, seen, repeats || expr->kind == EXPR_LAMBDA))
            return false;
    return true;
}

static Status merge_input(Ctx *ctx, Plan *plan, bool *merged) {
    Plan *input = plan_input(plan);
    *merged = false;
    if (input->kind != PLAN_PROJECT || !exprs_are_deterministic(input->exprs))
        return OK;
    Substitution values = substitution_new(ctx, input->output, input->exprs);
    Map seen = {ctx->arena};
    FOR_EACH (expr, plan->exprs)
        if (!reads_once(*expr, &values, &seen, expr_size(*expr) > LARGEST_MERGED_VALUE))
            return OK;
    plan->inputs.items[0] = plan_input(input);
    *merged = true;
    return substitute_in_list(ctx, &values, plan->exprs);
}

static Status merge_projects(Rewriter *rewriter, Plan **slot) {
    Plan *plan = *slot;
    for (bool merged = true; merged;)
        TRY(merge_input(rewriter->ctx, plan, &merged));
    if (plan->kind == PLAN_PROJECT && project_only_picks(plan) &&
        columns_identical(plan->output, plan_input(plan)->output))
        *slot = plan_input(plan);
    return OK;
}

const Rule rule_merge_projects = {
    "merge_projects", .plans = BIT(PLAN_PROJECT) | BIT(PLAN_AGGREGATE), .on_plan = merge_projects};
