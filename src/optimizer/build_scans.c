// Offers each scan's source the filter above it.
#include "optimizer/build.h"
#include "optimizer/rule.h"
#include "sources/source.h"

static Status build_scan(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *filter = *slot, *scan = plan_input(filter);
    if (scan->kind != PLAN_SCAN || !scan->scan.source->ops->offer_filter)
        return OK;
    TableSource *source = scan->scan.source;
    ExprList above = {0};
    FOR_EACH(conjunct, filter->exprs) {
        // A conjunct that stays above may guard a later one, or count the rows that it sees.
        bool may_go = expr_is_deterministic(*conjunct) && exprs_are_deterministic(above) &&
                      (above.count == 0 || !expr_can_fail(*conjunct));
        Pushdown answer = may_go ? source->ops->offer_filter(source, scan, *conjunct) : PUSHDOWN_REFUSED;
        if (answer != PUSHDOWN_REFUSED)
            list_push(ctx->arena, &scan->exprs, expr_copy(ctx, *conjunct));
        if (answer != PUSHDOWN_EXACT)
            list_push(ctx->arena, &above, *conjunct);
    }
    filter->exprs = above;
    if (above.count == 0) {
        scan->estimated_rows = filter->estimated_rows;
        *slot = scan;
    }
    return OK;
}

// The last rule. Estimates are made before it, while every conjunct is still in one filter.
static Status build_scans(Ctx *ctx, Estimator *estimator, Plan **root) {
    TRY(estimate_tree(estimator, *root));
    return rewrite_plan(&(Rewriter){ctx, BIT(PLAN_FILTER), .on_plan = build_scan}, root);
}

const Rule rule_build_scans = {"build_scans", .required = true, .run = build_scans};
