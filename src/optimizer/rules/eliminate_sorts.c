// Drops the sorts whose order nothing above can see.
#include "optimizer/build.h"
#include "optimizer/rule.h"

static void drop_sorts(Plan **slot) {
    while ((*slot)->kind == PLAN_PROJECT || (*slot)->kind == PLAN_FILTER ||
           ((*slot)->kind == PLAN_SORT && (*slot)->sort.limit < 0)) {
        if (!exprs_are_deterministic((*slot)->exprs))
            return;
        if ((*slot)->kind == PLAN_SORT)
            *slot = plan_input(*slot);
        else
            slot = &(*slot)->inputs.items[0];
    }
}

// Rounding makes a sum of floating-point numbers depend on their order.
static bool ignores_order(const Expr *call) {
    Role role = expr_role(call);
    return role == ROLE_COUNT || role == ROLE_MIN || role == ROLE_MAX ||
           ((role == ROLE_SUM || role == ROLE_AVERAGE) &&
            !type_is_floating(expr_input(call, 0)->type));
}

static Status eliminate_sorts(UNUSED Rewriter *rewriter, Plan **slot) {
    Plan *plan = *slot;
    if (!exprs_are_deterministic(plan->exprs))
        return OK;
    if (plan->kind == PLAN_JOIN) {
        if (!join_outputs_right(plan->join.kind))
            drop_sorts(&plan->inputs.items[1]);
        return OK;
    }
    for (size_t i = plan->key_count; i < plan->exprs.count; i++)
        if (!ignores_order(plan->exprs.items[i]))
            return OK;
    drop_sorts(&plan->inputs.items[0]);
    return OK;
}

const Rule rule_eliminate_sorts = {"eliminate_sorts", .plans = BIT(PLAN_JOIN) | BIT(PLAN_AGGREGATE),
                                   .on_plan = eliminate_sorts};
