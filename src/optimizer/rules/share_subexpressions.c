// Computes equal expressions once. The evaluator does that within a node, so this is for what it
// cannot see: equal aggregates, and a value that a filter tests and the project above it gives.
#include "eval/python.h"
#include "optimizer/build.h"
#include "optimizer/rule.h"

static void share_aggregates(Ctx *ctx, Plan **slot) {
    Plan *aggregate = *slot;
    ExprList distinct = {0}, results = {0};
    ColumnList columns = {0};
    size_t key_count = 0;
    Map hashes = {ctx->arena};
    for (size_t i = 0; i < aggregate->exprs.count; i++) {
        void **same_hash = map_slot_id(&hashes, expr_hash(aggregate->exprs.items[i]));
        ptrdiff_t index = *same_hash ? exprs_find(distinct, aggregate->exprs.items[i]) : -1;
        *same_hash = aggregate;
        if (index < 0) {
            index = (ptrdiff_t)distinct.count;
            key_count += i < aggregate->key_count;
            list_push(ctx->arena, &distinct, aggregate->exprs.items[i]);
            list_push(ctx->arena, &columns, aggregate->output.items[i]);
        }
        list_push(ctx->arena, &results, expr_column(ctx, columns.items[index]));
    }
    if (distinct.count < results.count)
        *slot = plan_project(
            ctx, plan_aggregate(ctx, plan_input(aggregate), distinct, key_count, columns), results,
            aggregate->output);
}

// A column would hold a Python result only as converted.
static ExprList parts_of(const Expr *expr) {
    return python_is_chained(expr) ? (ExprList){0} : expr->inputs;
}

static bool has_subexpression(ExprList exprs, const Expr *wanted) {
    FOR_EACH (expr, exprs)
        if (expr_equal(*expr, wanted) || has_subexpression(parts_of(*expr), wanted))
            return true;
    return false;
}

// The largest call that every row computes for `expr`, and that `readers` compute again; or NULL.
static Expr *find_shared(Expr *expr, ExprList readers) {
    if (expr->kind != EXPR_CALL)
        return NULL;
    if (expr_role(expr) == ROLE_NONE && expr_is_deterministic(expr) &&
        has_subexpression(readers, expr))
        return expr;
    ExprList parts = parts_of(expr);
    FOR_EACH (input, parts) {
        Expr *shared = find_shared(*input, readers);
        if (shared)
            return shared;
    }
    return NULL;
}

static void read_column(Ctx *ctx, ExprList exprs, const Expr *value, Column column) {
    FOR_EACH (expr, exprs)
        if (expr_equal(*expr, value))
            *expr = expr_column(ctx, column);
        else
            read_column(ctx, parts_of(*expr), value, column);
}

// Only the first conjunct sees every row. A filter on a scan is left whole for the source to take.
static void share_with_filter(Ctx *ctx, Plan *reader, Plan *filter) {
    if (plan_input(filter)->kind == PLAN_SCAN)
        return;
    for (Expr *shared; (shared = find_shared(filter->exprs.items[0], reader->exprs));) {
        Plan **input = &filter->inputs.items[0];
        *input = plan_keep_columns(ctx, *input, (*input)->output);
        Column column = plan_add_output(ctx, *input, shared);
        read_column(ctx, filter->exprs, shared, column);
        read_column(ctx, reader->exprs, shared, column);
        plan_refresh_output(ctx, filter);
    }
}

static Status share_subexpressions(Rewriter *rewriter, Plan **slot) {
    if (plan_input(*slot)->kind == PLAN_FILTER)
        share_with_filter(rewriter->ctx, *slot, plan_input(*slot));
    if ((*slot)->kind == PLAN_AGGREGATE)
        share_aggregates(rewriter->ctx, slot);
    return OK;
}

const Rule rule_share_subexpressions = {"share_subexpressions",
                                        .plans = BIT(PLAN_PROJECT) | BIT(PLAN_AGGREGATE),
                                        .on_plan = share_subexpressions};
