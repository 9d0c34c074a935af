#include "plan/rewrite.h"

static bool is_wanted(const Rewriter *rewriter, const Plan *plan) {
    return rewriter->plans == 0 || rewriter->plans & BIT(plan->kind);
}

Status rewrite_plan(Rewriter *rewriter, Plan **slot) {
    TRY(check_limits(rewriter->ctx));
    if (rewriter->before && is_wanted(rewriter, *slot))
        TRY(rewriter->before(rewriter, slot));
    Plan *plan = *slot, *enclosing = rewriter->plan;
    FOR_EACH (input, plan->inputs)
        TRY(rewrite_plan(rewriter, input));
    plan_refresh_output(rewriter->ctx, plan);
    rewriter->plan = plan;
    FOR_EACH (expr, plan->exprs)
        TRY(rewrite_expr(rewriter, expr));
    rewriter->plan = enclosing;
    return rewriter->on_plan && is_wanted(rewriter, plan) ? rewriter->on_plan(rewriter, slot) : OK;
}

Status rewrite_expr(Rewriter *rewriter, Expr **slot) {
    Expr *expr = *slot;
    if (expr->inputs.count > 0)
        TRY(check_limits(rewriter->ctx));
    FOR_EACH (input, expr->inputs)
        TRY(rewrite_expr(rewriter, input));
    if (expr->kind == EXPR_SUBQUERY)
        TRY(rewrite_plan(rewriter, &expr->subquery.plan));
    return rewriter->on_expr ? rewriter->on_expr(rewriter, slot) : OK;
}

Substitution substitution_new(Ctx *ctx, ColumnList columns, ExprList values) {
    Substitution substitution = {ctx->arena};
    for (size_t i = 0; i < columns.count; i++)
        if (values.items[i]->kind != EXPR_COLUMN || values.items[i]->column != columns.items[i].id)
            *map_slot_id(&substitution, columns.items[i].id) = values.items[i];
    return substitution;
}

static Status substitute(Rewriter *rewriter, Expr **slot) {
    const Expr *value =
        (*slot)->kind == EXPR_COLUMN ? map_get_id(rewriter->state, (*slot)->column) : NULL;
    if (value)
        *slot = expr_copy(rewriter->ctx, value);
    return OK;
}

static Rewriter substituter(Ctx *ctx, const Substitution *substitution) {
    return (Rewriter){ctx, .on_expr = substitute, .state = (void *)substitution};
}

Status substitute_in_expr(Ctx *ctx, const Substitution *substitution, Expr **slot) {
    Rewriter rewriter = substituter(ctx, substitution);
    return substitution->count > 0 ? rewrite_expr(&rewriter, slot) : OK;
}

Status substitute_in_list(Ctx *ctx, const Substitution *substitution, ExprList exprs) {
    FOR_EACH (expr, exprs)
        TRY(substitute_in_expr(ctx, substitution, expr));
    return OK;
}

Status substitute_in_plan(Ctx *ctx, const Substitution *substitution, Plan **slot) {
    Rewriter rewriter = substituter(ctx, substitution);
    return rewrite_plan(&rewriter, slot);
}
