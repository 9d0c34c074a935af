// Gives each join the plainest kind that yields the same rows.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static bool rejects_nulls(ExprList conjuncts, const Plan *side) {
    FOR_EACH (conjunct, conjuncts)
        if (condition_rejects_nulls(*conjunct, side->output))
            return true;
    return false;
}

// A scalar subquery that cannot give two rows needs no check that it does not.
static void reduce_single(Ctx *ctx, Plan *join) {
    if (join_matches_once(ctx, join))
        join->join.kind = JOIN_LEFT;
}

// Rows for which the conjuncts are not TRUE will be dropped, so joins in the plan need not pad rows
// that would fail them.
static void reduce_under(Ctx *ctx, Plan *plan, ExprList conjuncts) {
    while (plan->kind == PLAN_FILTER || (plan->kind == PLAN_PROJECT && project_only_picks(plan)))
        plan = plan_input(plan);
    if (plan->kind != PLAN_JOIN)
        return;
    if (plan->join.kind == JOIN_SINGLE)
        reduce_single(ctx, plan);
    JoinKind kind = plan->join.kind;
    bool needs_left = rejects_nulls(conjuncts, plan_left(plan));
    bool needs_right = rejects_nulls(conjuncts, plan_right(plan));
    if (kind <= JOIN_FULL) {
        bool pads_left = join_pads_left(kind) && !needs_left;
        bool pads_right = join_pads_right(kind) && !needs_right;
        plan->join.kind = pads_left && pads_right ? JOIN_FULL
                          : pads_left             ? JOIN_RIGHT
                          : pads_right            ? JOIN_LEFT
                                                  : JOIN_INNER;
    }
    if (needs_left)
        reduce_under(ctx, plan_left(plan), conjuncts);
    if (needs_right && kind <= JOIN_FULL)
        reduce_under(ctx, plan_right(plan), conjuncts);
}

// <=> is = when one side has no NULLs, and = rejects them on the other.
static Status sharpen_keys(Ctx *ctx, Plan *join) {
    KeyPair key;
    FOR_EACH (conjunct, join->exprs)
        if (join_key_of(join, *conjunct, &key) && key.null_safe &&
            (expr_is_never_null(ctx, plan_right(join), key.right) ||
             expr_is_never_null(ctx, plan_left(join), key.left)))
            TRY(build_test(ctx, ROLE_EQUAL, key.left, key.right, conjunct));
    return OK;
}

// A left join, and then a test that a column which every match has is NULL, is an anti join.
static void reduce_to_anti(Ctx *ctx, Plan *filter) {
    Plan *join = plan_input(filter);
    if (!plan_is_join(join, JOIN_LEFT))
        return;
    FOR_EACH (test, filter->exprs) {
        if (expr_role(*test) != ROLE_IS_NULL || !expr_tests_column(*test))
            continue;
        ColumnId id = expr_input(*test, 0)->column;
        if (columns_have(plan_right(join)->output, id) &&
            (conjuncts_reject_null(join->exprs, id) ||
             column_is_never_null(ctx, plan_right(join), id))) {
            Plan *anti = plan_join(ctx, JOIN_ANTI, plan_left(join), plan_right(join), join->exprs);
            filter->inputs.items[0] = join_padded(ctx, join, anti);
            *test = expr_boolean(ctx, true);
            return;
        }
    }
}

static Status reduce_outer_joins(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *plan = *slot;
    if (plan->kind == PLAN_FILTER) {
        reduce_under(ctx, plan_input(plan), plan->exprs);
        reduce_to_anti(ctx, plan);
        return OK;
    }
    if (plan->join.kind == JOIN_SINGLE)
        reduce_single(ctx, plan);
    TRY(sharpen_keys(ctx, plan));
    for (size_t side = 0; side < 2; side++)
        if (join_may_filter(plan, side) && !plan->join.null_aware)
            reduce_under(ctx, plan->inputs.items[side], plan->exprs);
    return OK;
}

const Rule rule_reduce_outer_joins = {
    "reduce_outer_joins", .plans = BIT(PLAN_FILTER) | BIT(PLAN_JOIN), .before = reduce_outer_joins};
