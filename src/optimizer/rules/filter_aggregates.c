// `sum(CASE WHEN c THEN x END)` is `sum(x) FILTER (WHERE c)`, which makes no column of NULLs.
#include "optimizer/build.h"
#include "optimizer/rule.h"
#include "optimizer/split_aggregate.h"

static bool skips_nulls(Role role) {
    return role == ROLE_SUM || role == ROLE_COUNT || role == ROLE_AVERAGE || role == ROLE_MIN ||
           role == ROLE_MAX;
}

static Status filter_aggregates(Rewriter *rewriter, Plan **slot) {
    ExprList calls = aggregate_calls(*slot);
    FOR_EACH (at, calls) {
        Expr *call = *at;
        if (call->inputs.count != 1 || call->call.has_filter || !skips_nulls(expr_role(call)))
            continue;
        const Expr *choice = expr_input(call, 0);
        if (choice->kind != EXPR_CASE || choice->inputs.count != 3 ||
            !expr_is_null(expr_input(choice, 2)))
            continue;
        call->inputs =
            LIST_OF(rewriter->ctx->arena, ExprList, expr_input(choice, 1), expr_input(choice, 0));
        call->call.has_filter = true;
    }
    return OK;
}

const Rule rule_filter_aggregates = {"filter_aggregates", .plans = BIT(PLAN_AGGREGATE),
                                     .on_plan = filter_aggregates};
