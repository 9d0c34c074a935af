// Answers count, min and max over a whole table from its source's exact statistics.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static Expr *answer_of(Ctx *ctx, const Plan *scan, int64_t rows, const Expr *call) {
    Role role = expr_role(call);
    if (call->call.distinct || call->call.has_filter || call->inputs.count > 1)
        return NULL;
    const Expr *argument = call->inputs.count > 0 ? expr_input(call, 0) : NULL;
    if (role == ROLE_COUNT &&
        (!argument || (argument->kind == EXPR_LITERAL && !argument->nullable)))
        return expr_integer(ctx, call->type, rows);
    if (!argument || argument->kind != EXPR_COLUMN)
        return NULL;
    ColumnStatistics column = scan_column_statistics(ctx, scan, argument->column);
    if (role == ROLE_COUNT && column.null_count >= 0)
        return expr_integer(ctx, call->type, rows - column.null_count);
    // Files leave NaN out of their bounds, and order strings by their bytes.
    const Vector *bound = role == ROLE_MIN   ? column.minimum
                          : role == ROLE_MAX ? column.maximum
                                             : NULL;
    if (!bound || !column.bounds_are_exact || !type_has_exact_equality(call->type) ||
        !type_equal(bound->type, call->type))
        return NULL;
    return expr_literal(ctx, bound);
}

static Status aggregate_from_statistics(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *aggregate = *slot, *scan = plan_input(aggregate);
    if (aggregate->key_count > 0 || scan->kind != PLAN_SCAN || scan->exprs.count > 0)
        return OK;
    TableStatistics table = scan_statistics(ctx, scan);
    if (!table.row_count_is_exact)
        return OK;
    ExprList answers = {0};
    FOR_EACH (call, aggregate->exprs) {
        Expr *answer = answer_of(ctx, scan, (int64_t)table.row_count, *call);
        if (!answer)
            return OK;
        list_push(ctx->arena, &answers, answer);
    }
    *slot = plan_project(ctx, plan_one_row(ctx), answers, aggregate->output);
    return OK;
}

const Rule rule_aggregate_from_statistics = {"aggregate_from_statistics",
                                             .plans = BIT(PLAN_AGGREGATE),
                                             .on_plan = aggregate_from_statistics};
