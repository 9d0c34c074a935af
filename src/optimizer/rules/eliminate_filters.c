// Drops conjuncts that hold for every row, and filters that no row passes.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static bool tests_for_missing_null(Ctx *ctx, const Plan *input, const Expr *test, Role role) {
    return expr_role(test) == role && expr_is_never_null(ctx, input, expr_input(test, 0));
}

static Status eliminate_filter(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *filter = *slot, *input = plan_input(filter);
    ExprList kept = {0};
    FOR_EACH (conjunct, filter->exprs) {
        if (expr_is_boolean(*conjunct, false) || expr_is_null(*conjunct) ||
            tests_for_missing_null(ctx, input, *conjunct, ROLE_IS_NULL)) {
            *slot = plan_empty(ctx, filter->output); // the nodes above still refer to the columns
            return OK;
        }
        if (!expr_is_boolean(*conjunct, true) &&
            !tests_for_missing_null(ctx, input, *conjunct, ROLE_IS_NOT_NULL))
            list_push(ctx->arena, &kept, *conjunct);
    }
    *slot = plan_filter(ctx, input, kept);
    return OK;
}

const Rule rule_eliminate_filters = {"eliminate_filters", .plans = BIT(PLAN_FILTER),
                                     .on_plan = eliminate_filter};
