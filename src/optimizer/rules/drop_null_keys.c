// Keeps rows whose key is NULL, and so can match nothing, out of a join's hash table. The probe
// side needs no such filter: looking a NULL up costs no more than testing for it. But Python
// functions on either side are spared those rows, as in Spark, since they may fail on a None.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static Status filter_side(Ctx *ctx, Plan *join, size_t side, bool sees_through_casts) {
    Plan **input = &join->inputs.items[side];
    ExprList tests = {0};
    KeyPair key;
    FOR_EACH (conjunct, join->exprs) {
        if (!join_key_of(join, *conjunct, &key) || key.null_safe)
            continue;
        const Expr *value = side == 0 ? key.left : key.right;
        while (sees_through_casts && expr_role(value) == ROLE_CAST)
            value = expr_input(value, 0);
        if (value->kind != EXPR_COLUMN || expr_is_never_null(ctx, *input, value))
            continue;
        Expr *test;
        TRY(build_test(ctx, ROLE_IS_NOT_NULL, expr_copy(ctx, value), NULL, &test));
        list_push(ctx->arena, &tests, test);
    }
    return tests.count > 0 ? push_conjuncts(ctx, input, tests) : OK;
}

static Status drop_null_keys(Rewriter *rewriter, Plan **slot) {
    Plan *join = *slot;
    for (size_t side = 0; side < 2; side++) {
        if (!join_may_filter(join, side) || join->join.null_aware)
            continue;
        bool runs_python = exprs_have_flag(join->exprs, RUNS_PYTHON) ||
                           plan_has_flag(join->inputs.items[side], RUNS_PYTHON);
        if (runs_python || side == !join->join.build_left)
            TRY(filter_side(rewriter->ctx, join, side, runs_python));
    }
    return OK;
}

const Rule rule_drop_null_keys = {"drop_null_keys", .plans = BIT(PLAN_JOIN),
                                  .on_plan = drop_null_keys};
