// Hashes the smaller side of each join. order_joins chooses again for the joins that it can move.
#include "optimizer/cost/cost.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static Status note_join(Rewriter *rewriter, UNUSED Plan **slot) {
    ((Estimator *)rewriter->state)->may_sample = true;
    return OK;
}

Status estimate_for_joins(Estimator *estimator, Plan **root) {
    TRY(rewrite_plan(
        &(Rewriter){estimator->ctx, BIT(PLAN_JOIN), .on_plan = note_join, .state = estimator},
        root));
    return estimator->may_sample ? estimate_tree(estimator, *root) : OK;
}

static double cost_with(const Plan *build, const Plan *probe) {
    return cost_of_building(build->estimated_rows, row_width(build->output)) +
           cost_of_probing(probe->estimated_rows, build->estimated_rows);
}

static Status choose_for_join(UNUSED Rewriter *rewriter, Plan **slot) {
    Plan *join = *slot, *left = plan_left(join), *right = plan_right(join);
    join->join.build_left = !plan_is_ordered(join) && !join->join.null_aware &&
                            cost_with(left, right) + NEGLIGIBLE_COST < cost_with(right, left);
    return OK;
}

static Status choose_build_side(Ctx *ctx, Estimator *estimator, Plan **root) {
    TRY(estimate_for_joins(estimator, root));
    return rewrite_plan(&(Rewriter){ctx, BIT(PLAN_JOIN), .on_plan = choose_for_join}, root);
}

const Rule rule_choose_build_side = {"choose_build_side", .run = choose_build_side};
