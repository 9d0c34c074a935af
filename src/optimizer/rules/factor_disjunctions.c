// (a AND b) OR (a AND c) becomes a AND (b OR c), so that `a` can be a join key or go down alone.
#include "optimizer/build.h"
#include "optimizer/rule.h"

static bool is_in_every_branch(const ExprList *branches, size_t count, const Expr *conjunct) {
    for (size_t i = 0; i < count; i++)
        if (exprs_find(branches[i], conjunct) < 0)
            return false;
    return true;
}

// Adds the conjuncts that the disjunction comes to.
static void factor(Ctx *ctx, Expr *disjunction, ExprList *conjuncts) {
    size_t count = disjunction->inputs.count;
    ExprList *branches = NEW_ARRAY(ctx->arena, ExprList, count), common = {0}, rests = {0};
    for (size_t i = 0; i < count; i++)
        expr_split_conjuncts(ctx->arena, expr_input(disjunction, i), &branches[i]);
    FOR_EACH (conjunct, branches[0]) // what can fail must not get ahead of its guard
        if (is_in_every_branch(branches, count, *conjunct) &&
            (!expr_can_fail(*conjunct) || (size_t)(conjunct - branches[0].items) == common.count))
            list_push(ctx->arena, &common, *conjunct);
    if (common.count == 0) {
        list_push(ctx->arena, conjuncts, disjunction);
        return;
    }
    list_extend(ctx->arena, conjuncts, common);
    for (size_t i = 0; i < count; i++) {
        ExprList rest = {0};
        FOR_EACH (conjunct, branches[i])
            if (exprs_find(common, *conjunct) < 0)
                list_push(ctx->arena, &rest, *conjunct);
        if (rest.count == 0)
            return;
        list_push(ctx->arena, &rests, expr_and(ctx, rest));
    }
    list_push(ctx->arena, conjuncts, expr_or(ctx, rests));
}

static Status factor_disjunctions(Rewriter *rewriter, Plan **slot) {
    Plan *plan = *slot;
    ExprList conjuncts = {0};
    FOR_EACH (conjunct, plan->exprs)
        if ((*conjunct)->kind == EXPR_OR && expr_is_deterministic(*conjunct))
            factor(rewriter->ctx, *conjunct, &conjuncts);
        else
            list_push(rewriter->ctx->arena, &conjuncts, *conjunct);
    plan->exprs = conjuncts;
    return OK;
}

const Rule rule_factor_disjunctions = {"factor_disjunctions",
                                       .plans = BIT(PLAN_FILTER) | BIT(PLAN_JOIN),
                                       .on_plan = factor_disjunctions};
