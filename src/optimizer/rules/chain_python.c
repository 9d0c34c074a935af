// Moves a Python call down to the project that computes its argument with Python too, so that it
// takes that result unconverted, as in Spark. extract_python makes the inner call only once.
#include "eval/python.h"
#include "optimizer/build.h"
#include "optimizer/rule.h"

// Each link of a chain copies the links before it.
enum { LARGEST_COPIED_VALUE = 200 };

static bool may_copy(const Expr *value) {
    return expr_size(value) <= LARGEST_COPIED_VALUE && !expr_contains(value, EXPR_SUBQUERY);
}

static const Expr *value_of(const Plan *plan, ColumnId id) {
    for (size_t i = 0; plan->kind == PLAN_PROJECT && i < plan->output.count; i++)
        if (plan->output.items[i].id == id)
            return plan->exprs.items[i];
    return NULL;
}

static Expr *add_column(Ctx *ctx, Plan *project, Expr *value) {
    Column column = column_new(value->label, value->type, value->nullable);
    project->exprs = list_clone(ctx->arena, project->exprs);
    project->output = list_clone(ctx->arena, project->output);
    list_push(ctx->arena, &project->exprs, value);
    list_push(ctx->arena, &project->output, column);
    return expr_column(ctx, column);
}

// Gives a new column of the plan that has the call's result, or NULL if there is no chain.
static Expr *compute_in(Ctx *ctx, Plan *plan, const Expr *call, ColumnId argument) {
    if (!exprs_are_deterministic(plan->exprs)) // filters stop above it, and may guard the call
        return NULL;
    const Expr *value = value_of(plan, argument);
    if (value && value->kind == EXPR_COLUMN) {
        Expr *below = compute_in(ctx, plan_input(plan), call, value->column);
        return below ? add_column(ctx, plan, below) : NULL;
    }
    if (!value || !python_chains(call, value) || !may_copy(value))
        return NULL;
    Expr *chained = expr_copy(ctx, call);
    chained->inputs.items[0] = expr_copy(ctx, value);
    return add_column(ctx, plan, chained);
}

static void move_calls(Ctx *ctx, Plan *input, Expr **slot) {
    Expr *expr = *slot;
    if (expr->kind != EXPR_LAMBDA)
        FOR_EACH (operand, expr->inputs)
            move_calls(ctx, input, operand);
    if (!expr_runs_python(expr) || expr->inputs.count != 1 ||
        expr_input(expr, 0)->kind != EXPR_COLUMN)
        return;
    Expr *moved = compute_in(ctx, input, expr, expr_input(expr, 0)->column);
    if (moved)
        *slot = moved;
}

static Status chain_python(Rewriter *rewriter, Plan **slot) {
    Plan *project = *slot;
    if (exprs_have_flag(project->exprs, RUNS_PYTHON))
        FOR_EACH (expr, project->exprs)
            move_calls(rewriter->ctx, plan_input(project), expr);
    return OK;
}

const Rule rule_chain_python = {"chain_python", .plans = BIT(PLAN_PROJECT),
                                .on_plan = chain_python};
