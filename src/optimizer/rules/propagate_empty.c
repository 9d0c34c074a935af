// Removes the operators that an input with no rows makes pointless.
#include "eval/python.h"
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static Plan *without_empty_side(Ctx *ctx, Plan *join) {
    JoinKind kind = join->join.kind;
    if (plan_is_empty(plan_left(join)))
        return join_pads_left(kind) && !plan_is_empty(plan_right(join))
                   ? join_padded(ctx, join, plan_right(join))
                   : plan_empty(ctx, join->output);
    if (!plan_is_empty(plan_right(join)))
        return join;
    return kind == JOIN_INNER || kind == JOIN_SEMI || kind == JOIN_RIGHT
               ? plan_empty(ctx, join->output)
               : join_padded(ctx, join, plan_left(join));
}

static Plan *without_empty_branches(Ctx *ctx, Plan *plan) {
    PlanList branches = {0};
    FOR_EACH (input, plan->inputs)
        if (!plan_is_empty(*input))
            list_push(ctx->arena, &branches, *input);
    if (branches.count == 0)
        return plan_empty(ctx, plan->output);
    if (branches.count == 1)
        return plan_project(ctx, branches.items[0],
                            exprs_of_columns(ctx, branches.items[0]->output), plan->output);
    plan->inputs = branches;
    return plan;
}

static Status propagate_empty(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *plan = *slot;
    bool gives_row_anyway = (plan->kind == PLAN_AGGREGATE && plan->key_count == 0) ||
                            plan->kind == PLAN_EXTENSION ||
                            (plan->kind == PLAN_GENERATE && expr_runs_python(plan->exprs.items[0]));
    if (plan->kind == PLAN_JOIN)
        *slot = without_empty_side(ctx, plan);
    else if (plan->kind == PLAN_UNION)
        *slot = without_empty_branches(ctx, plan);
    else if (plan->inputs.count > 0 && plan->kind != PLAN_WRITE && !gives_row_anyway &&
             plan_is_empty(plan->kind == PLAN_WITH ? plan_right(plan) : plan_input(plan)))
        *slot = plan_empty(ctx, plan->output);
    return OK;
}

const Rule rule_propagate_empty = {"propagate_empty", .on_plan = propagate_empty};
