// Adds the filters that a join implies for each of its sides:
//  - from a = b and a test on `a`, the same test on `b`;
//  - from (a1 AND b1) OR (a2 AND b2), both a1 OR a2 and b1 OR b2.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

// Only tests against literals are cheap enough to be worth repeating.
static bool is_simple_test(const Expr *test, ColumnId id) {
    return expr_tests_column(test) && expr_input(test, 0)->column == id && test->inputs.count > 1 &&
           expr_role(test) != ROLE_NULL_SAFE_EQUAL;
}

// Adds the tests that hold for the column wherever it is not NULL, restated for `subject`.
static void collect_tests(Ctx *ctx, const Plan *plan, ColumnId id, const Expr *subject,
                          ExprList *tests) {
    while (plan) {
        if (plan->kind == PLAN_FILTER)
            FOR_EACH (conjunct, plan->exprs) {
                if (!is_simple_test(*conjunct, id))
                    continue;
                Expr *test = expr_copy(ctx, *conjunct);
                test->inputs.items[0] = expr_copy(ctx, subject);
                test->nullable = true;
                list_push(ctx->arena, tests, test);
            }
        const Expr *expr;
        plan = column_origin(plan, id, &expr);
        if (expr && expr->kind != EXPR_COLUMN)
            return;
        id = expr ? expr->column : id;
    }
}

static void transfer_tests(Ctx *ctx, const Plan *join, size_t side, const Expr *from,
                           const Expr *to, ExprList *implied) {
    ExprList known = {0}, offered = {0};
    collect_tests(ctx, join->inputs.items[side], to->column, to, &known);
    collect_tests(ctx, join->inputs.items[1 - side], from->column, to, &offered);
    FOR_EACH (test, offered)
        if (exprs_find(known, *test) < 0)
            list_push(ctx->arena, implied, *test);
}

static ExprList implied_for(Ctx *ctx, const Plan *join, size_t side) {
    ExprList implied = {0};
    for (size_t i = join->join.null_aware; i < join->exprs.count; i++) {
        const Expr *conjunct = join->exprs.items[i];
        KeyPair key;
        if (conjunct->kind == EXPR_OR) {
            Expr *part = condition_restricted_to(ctx, conjunct, join->inputs.items[side]->output);
            if (part)
                list_push(ctx->arena, &implied, part);
        } else if (join_key_of(join, conjunct, &key) && !key.null_safe &&
                   key.left->kind == EXPR_COLUMN && key.right->kind == EXPR_COLUMN &&
                   type_equal(key.left->type, key.right->type)) {
            transfer_tests(ctx, join, side, side == 0 ? key.right : key.left,
                           side == 0 ? key.left : key.right, &implied);
        }
    }
    return implied;
}

static Status infer_at_join(Rewriter *rewriter, Plan **slot) {
    Plan *join = *slot;
    for (size_t side = 0; side < 2; side++) {
        if (!join_may_filter(join, side))
            continue;
        ExprList implied = implied_for(rewriter->ctx, join, side);
        if (implied.count > 0)
            TRY(push_conjuncts(rewriter->ctx, &join->inputs.items[side], implied));
    }
    return OK;
}

// On the way up a test reaches the joins above it, and on the way down those beside it. The second
// needs the first to be over, so there are two walks.
static Status infer_predicates(Ctx *ctx, UNUSED Estimator *estimator, Plan **root) {
    TRY(rewrite_plan(&(Rewriter){ctx, BIT(PLAN_JOIN), .on_plan = infer_at_join}, root));
    return rewrite_plan(&(Rewriter){ctx, BIT(PLAN_JOIN), .before = infer_at_join}, root);
}

const Rule rule_infer_predicates = {"infer_predicates", .run = infer_predicates};
