// A correlated aggregate with no keys, whose row over no input must survive becoming a join.
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "functions/aggregate.h"
#include "optimizer/build.h"
#include "optimizer/subqueries/domain.h"

static Status aggregate_of_nothing(Ctx *ctx, const Expr *aggregate, Expr **out) {
    const AggregateOps *ops = aggregate->call.function->aggregate;
    Call call;
    TRY(call_init(ctx, ctx->arena, aggregate, &call));
    call.heap = ctx->arena;
    call.count = 1;
    call.result = vector_new(ctx->arena, aggregate->type, 1);
    TRY(ops->finish(&call, (States){.base = arena_zeroed(ctx->arena, ops->state_size + 1)}));
    *out = expr_literal(ctx, vector_flatten(ctx->arena, call.result));
    return OK;
}

// What to show for `column`, which is NULL for a group that is missing.
static Status restore_empty_group(Ctx *ctx, Plan *aggregate, size_t index, Expr **out) {
    const Expr *call = aggregate->exprs.items[index];
    Column *column = &aggregate->output.items[index];
    Expr *of_nothing, *count, *is_missing;
    TRY(aggregate_of_nothing(ctx, call, &of_nothing));
    if (!expr_is_null(of_nothing))
        *column = column_renewed(*column);
    *out = expr_column(ctx, *column);
    (*out)->nullable = true;
    if (expr_is_null(of_nothing))
        return OK;
    if (!call->nullable) {
        *out = expr_coalesce(ctx, LIST_OF(ctx->arena, ExprList, *out, of_nothing));
        return OK;
    }
    TRY(bind_call(ctx, "count", (ExprList){0}, &count));
    count = expr_column(ctx, plan_add_output(ctx, aggregate, count));
    count->nullable = true;
    TRY(build_test(ctx, ROLE_IS_NULL, count, NULL, &is_missing));
    *out = expr_case(ctx, LIST_OF(ctx->arena, ExprList, is_missing, of_nothing, *out));
    return OK;
}

Status join_global_aggregate(Ctx *ctx, Plan *left, Plan *aggregate, ColumnList keys,
                             ExprList conjuncts, Plan **out) {
    ColumnList results = aggregate->output, output = list_clone(ctx->arena, left->output);
    ExprList exprs = exprs_of_columns(ctx, output);
    aggregate->output = list_clone(ctx->arena, results);
    for (size_t i = 0; i < results.count; i++) {
        Expr *result;
        TRY(restore_empty_group(ctx, aggregate, i, &result));
        list_push(ctx->arena, &exprs, result);
    }
    list_extend(ctx->arena, &output, results);
    plan_add_keys(ctx, aggregate, keys);
    *out = plan_project(ctx, plan_join(ctx, JOIN_LEFT, left, aggregate, conjuncts), exprs, output);
    return OK;
}
