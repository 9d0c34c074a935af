#include "optimizer/build.h"

Expr *condition_restricted_to(Ctx *ctx, const Expr *condition, ColumnList columns) {
    if (condition->kind != EXPR_AND && condition->kind != EXPR_OR)
        return expr_reads_only(condition, columns) && expr_is_deterministic(condition) &&
                       !expr_can_fail(condition)
                   ? expr_copy(ctx, condition)
                   : NULL;
    ExprList parts = {0};
    FOR_EACH (input, condition->inputs) {
        Expr *part = condition_restricted_to(ctx, *input, columns);
        if (!part && condition->kind == EXPR_OR)
            return NULL;
        if (part && exprs_find(parts, part) < 0)
            list_push(ctx->arena, &parts, part);
    }
    return parts.count == 0 ? NULL : (condition->kind == EXPR_OR ? expr_or : expr_and)(ctx, parts);
}

bool expr_tests_column(const Expr *test) {
    Role role = expr_role(test);
    if (!role_is_comparison(role) && role != ROLE_IN && role != ROLE_IS_NULL &&
        role != ROLE_IS_NOT_NULL)
        return false;
    for (size_t i = 1; i < test->inputs.count; i++)
        if (expr_input(test, i)->kind != EXPR_LITERAL)
            return false;
    return expr_input(test, 0)->kind == EXPR_COLUMN;
}

bool exprs_share_column(Ctx *ctx, const Expr *a, const Expr *b) {
    ColumnList columns = {0};
    expr_collect_columns(ctx->arena, a, &columns);
    return expr_reads_any(b, columns);
}

void plan_add_keys(Ctx *ctx, Plan *aggregate, ColumnList keys) {
    ColumnList output = {0};
    FOR_EACH (key, keys)
        if (!columns_have(aggregate->output, key->id) && !columns_have(output, key->id))
            list_push(ctx->arena, &output, *key);
    ExprList exprs = exprs_of_columns(ctx, output);
    aggregate->key_count += exprs.count;
    list_extend(ctx->arena, &exprs, aggregate->exprs);
    list_extend(ctx->arena, &output, aggregate->output);
    aggregate->exprs = exprs;
    aggregate->output = output;
}

bool project_only_picks(const Plan *project) {
    for (size_t i = 0; i < project->exprs.count; i++)
        if (!expr_is_column(project->exprs.items[i], project->output.items[i].id))
            return false;
    return true;
}

Plan *join_padded(Ctx *ctx, const Plan *join, Plan *kept) {
    ExprList exprs = {0};
    FOR_EACH (column, join->output)
        list_push(ctx->arena, &exprs,
                  columns_have(kept->output, column->id) ? expr_column(ctx, *column)
                  : join->join.kind == JOIN_MARK         ? expr_boolean(ctx, false)
                                                         : expr_null(ctx, column->type));
    return plan_project(ctx, kept, exprs, join->output);
}

void join_make_left(Ctx *ctx, Plan *join) {
    join->inputs = LIST_OF(ctx->arena, PlanList, plan_right(join), plan_left(join));
    join->join.kind = JOIN_LEFT;
    join->join.build_left = !join->join.build_left;
    plan_refresh_output(ctx, join);
}
