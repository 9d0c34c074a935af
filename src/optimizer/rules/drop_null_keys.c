// Keeps rows whose key is NULL, and so can match nothing, out of a join's hash table. The probe
// side needs no such filter: looking a NULL up costs no more than testing for it.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static Status drop_null_keys(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *join = *slot, **build = &join->inputs.items[!join->join.build_left];
    if (!join_may_filter(join, !join->join.build_left) || join->join.null_aware)
        return OK;
    ExprList tests = {0};
    KeyPair key;
    FOR_EACH (conjunct, join->exprs) {
        if (!join_key_of(join, *conjunct, &key) || key.null_safe)
            continue;
        const Expr *value = join->join.build_left ? key.left : key.right;
        if (value->kind != EXPR_COLUMN || expr_is_never_null(ctx, *build, value))
            continue;
        Expr *test;
        TRY(build_test(ctx, ROLE_IS_NOT_NULL, expr_copy(ctx, value), NULL, &test));
        list_push(ctx->arena, &tests, test);
    }
    return tests.count > 0 ? push_conjuncts(ctx, build, tests) : OK;
}

const Rule rule_drop_null_keys = {"drop_null_keys", .plans = BIT(PLAN_JOIN),
                                  .on_plan = drop_null_keys};
