// Keeps rows whose key is NULL, and so can match nothing, out of a join's hash table. The probe
// side needs no such filter: looking a NULL up costs no more than testing for it. But Python
// functions on either side are spared those rows, as in Spark, since they may fail on a None.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static ColumnList key_columns(Ctx *ctx, const Plan *join, size_t side) {
    ColumnList columns = {0};
    KeyPair key;
    FOR_EACH (conjunct, join->exprs) {
        if (!join_key_of(join, *conjunct, &key) || key.null_safe)
            continue;
        const Expr *value = side == 0 ? key.left : key.right;
        if (value->kind == EXPR_COLUMN)
            list_push(ctx->arena, &columns, column_for(value));
    }
    return columns;
}

static ColumnList null_rejected_columns(Ctx *ctx, const Plan *join, size_t side) {
    ColumnList columns = {0};
    FOR_EACH (column, join->inputs.items[side]->output)
        if (conjuncts_reject_null(join->exprs, column->id))
            list_push(ctx->arena, &columns, *column);
    return columns;
}

static Status drop_nulls(Ctx *ctx, Plan **input, ColumnList columns) {
    ExprList tests = {0};
    FOR_EACH (column, columns) {
        Expr *value = expr_column(ctx, *column), *test;
        if (expr_is_never_null(ctx, *input, value))
            continue;
        TRY(build_test(ctx, ROLE_IS_NOT_NULL, value, NULL, &test));
        list_push(ctx->arena, &tests, test);
    }
    return tests.count > 0 ? push_conjuncts(ctx, input, tests) : OK;
}

static Status drop_null_keys(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *join = *slot;
    for (size_t side = 0; side < 2; side++) {
        Plan **input = &join->inputs.items[side];
        if (!join_may_filter(join, side) || join->join.null_aware)
            continue;
        if (exprs_have_flag(join->exprs, RUNS_PYTHON) || plan_has_flag(*input, RUNS_PYTHON))
            TRY(drop_nulls(ctx, input, null_rejected_columns(ctx, join, side)));
        else if (side == !join->join.build_left)
            TRY(drop_nulls(ctx, input, key_columns(ctx, join, side)));
    }
    return OK;
}

const Rule rule_drop_null_keys = {"drop_null_keys", .plans = BIT(PLAN_JOIN),
                                  .on_plan = drop_null_keys};
