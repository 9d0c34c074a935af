// When all DISTINCT aggregates have one argument, grouping by it first removes its duplicates.
#include "optimizer/build.h"
#include "optimizer/rule.h"
#include "optimizer/split_aggregate.h"

// NULL unless the rule applies.
static const Expr *distinct_argument(const Plan *aggregate) {
    const Expr *argument = NULL;
    for (size_t i = aggregate->key_count; i < aggregate->exprs.count; i++) {
        const Expr *call = aggregate->exprs.items[i];
        if (aggregate_can_split(call))
            continue;
        if (!call->call.distinct || call->inputs.count != 1 ||
            call->call.function->flags & ORDER_SENSITIVE ||
            (argument && !expr_equal(argument, expr_input(call, 0))))
            return NULL;
        argument = expr_input(call, 0);
    }
    return argument && type_is_orderable(argument->type) ? argument : NULL;
}

static Status single_distinct(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    const Plan *aggregate = *slot;
    const Expr *argument = distinct_argument(aggregate);
    if (!argument)
        return OK;
    size_t key_count = aggregate->key_count;
    ColumnList keys = {aggregate->output.items, key_count, key_count};

    Plan *lower = plan_aggregate(ctx, plan_input(aggregate),
                                 list_clone(ctx->arena, aggregate_keys(aggregate)), 0,
                                 list_clone(ctx->arena, keys));
    Column value = plan_add_output(ctx, lower, expr_copy(ctx, argument));
    lower->key_count = lower->exprs.count;
    Plan *upper = plan_aggregate(ctx, lower, exprs_of_columns(ctx, keys), key_count,
                                 list_clone(ctx->arena, keys));
    ExprList results = exprs_of_columns(ctx, keys);
    for (size_t i = key_count; i < aggregate->exprs.count; i++) {
        Expr *call = aggregate->exprs.items[i], *result;
        if (call->call.distinct) {
            call->call.distinct = false;
            call->inputs.items[0] = expr_column(ctx, value);
            result = expr_column(ctx, plan_add_output(ctx, upper, call));
        } else {
            TRY(aggregate_split(ctx, call, lower, upper, &result));
        }
        list_push(ctx->arena, &results, result);
    }
    *slot = plan_project(ctx, upper, results, aggregate->output);
    return OK;
}

const Rule rule_single_distinct = {"single_distinct", .plans = BIT(PLAN_AGGREGATE),
                                   .on_plan = single_distinct};
