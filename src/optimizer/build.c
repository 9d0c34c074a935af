#include "optimizer/build.h"

#include "eval/bind.h"

Column column_for(const Expr *expr) {
    if (expr->kind == EXPR_COLUMN)
        return (Column){expr->column, expr->label, expr->type, expr->nullable, NULL};
    return column_new(expr->label, expr->type, expr->nullable);
}

Column column_renewed(Column column) {
    column.id = column_new_id();
    return column;
}

ColumnList columns_renewed(Ctx *ctx, ColumnList columns) {
    ColumnList renewed = list_clone(ctx->arena, columns);
    FOR_EACH (column, renewed)
        column->id = column_new_id();
    return renewed;
}

void columns_add(Ctx *ctx, ColumnList *columns, ColumnList more) {
    columns->capacity = columns->count; // its items may be shared with another list
    FOR_EACH (column, more)
        if (!columns_have(*columns, column->id))
            list_push(ctx->arena, columns, *column);
}

bool columns_identical(ColumnList a, ColumnList b) {
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (a.items[i].id != b.items[i].id)
            return false;
    return a.count == b.count;
}

Status build_test(Ctx *ctx, Role role, Expr *left, Expr *right, Expr **out) {
    static const char *const names[] = {[ROLE_EQUAL] = "=",
                                        [ROLE_NOT_EQUAL] = "!=",
                                        [ROLE_LESS] = "<",
                                        [ROLE_LESS_EQUAL] = "<=",
                                        [ROLE_GREATER] = ">",
                                        [ROLE_GREATER_EQUAL] = ">=",
                                        [ROLE_NULL_SAFE_EQUAL] = "<=>",
                                        [ROLE_NOT] = "not",
                                        [ROLE_IS_NULL] = "isnull",
                                        [ROLE_IS_NOT_NULL] = "isnotnull"};
    ExprList arguments = LIST_OF(ctx->arena, ExprList, left, right);
    arguments.count = right ? 2 : 1;
    return bind_call(ctx, names[role], arguments, out);
}

static Role opposite_of(Role role) {
    static const Role opposites[] = {
        [ROLE_EQUAL] = ROLE_NOT_EQUAL,     [ROLE_NOT_EQUAL] = ROLE_EQUAL,
        [ROLE_LESS] = ROLE_GREATER_EQUAL,  [ROLE_GREATER_EQUAL] = ROLE_LESS,
        [ROLE_GREATER] = ROLE_LESS_EQUAL,  [ROLE_LESS_EQUAL] = ROLE_GREATER,
        [ROLE_IS_NULL] = ROLE_IS_NOT_NULL, [ROLE_IS_NOT_NULL] = ROLE_IS_NULL};
    return role < COUNT_OF(opposites) ? opposites[role] : ROLE_NONE;
}

Status build_negation(Ctx *ctx, Expr *condition, Expr **out) {
    Role opposite = opposite_of(expr_role(condition));
    if (opposite != ROLE_NONE)
        return build_test(ctx, opposite, expr_input(condition, 0),
                          condition->inputs.count > 1 ? expr_input(condition, 1) : NULL, out);
    if (expr_role(condition) == ROLE_NOT) {
        *out = expr_input(condition, 0);
        return OK;
    }
    if (condition->kind != EXPR_AND && condition->kind != EXPR_OR)
        return build_test(ctx, ROLE_NOT, condition, NULL, out);
    FOR_EACH (input, condition->inputs)
        TRY(build_negation(ctx, *input, input));
    condition->kind = condition->kind == EXPR_AND ? EXPR_OR : EXPR_AND;
    *out = condition;
    return OK;
}

Status build_matches(Ctx *ctx, ColumnList left, ColumnList right, ExprList *conjuncts) {
    for (size_t i = 0; i < left.count; i++) {
        Expr *match;
        TRY(build_test(ctx, ROLE_NULL_SAFE_EQUAL, expr_column(ctx, left.items[i]),
                       expr_column(ctx, right.items[i]), &match));
        list_push(ctx->arena, conjuncts, match);
    }
    return OK;
}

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

ptrdiff_t exprs_find(ExprList exprs, const Expr *expr) {
    for (size_t i = 0; i < exprs.count; i++)
        if (expr_equal(exprs.items[i], expr))
            return (ptrdiff_t)i;
    return -1;
}

ExprList exprs_copy(Ctx *ctx, ExprList exprs) {
    ExprList copies = list_clone(ctx->arena, exprs);
    FOR_EACH (expr, copies)
        *expr = expr_copy(ctx, *expr);
    return copies;
}

bool exprs_are_deterministic(ExprList exprs) {
    FOR_EACH (expr, exprs)
        if (!expr_is_deterministic(*expr))
            return false;
    return true;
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

Plan *plan_append(Ctx *ctx, Plan *input, ExprList exprs, ColumnList columns) {
    Plan *project = plan_keep_columns(ctx, input, input->output);
    list_extend(ctx->arena, &project->exprs, exprs);
    list_extend(ctx->arena, &project->output, columns);
    return project;
}

Plan *plan_with_output(Ctx *ctx, Plan *input, ColumnList columns) {
    return columns_identical(input->output, columns) ? input
                                                     : plan_keep_columns(ctx, input, columns);
}

Plan *plan_with(Ctx *ctx, SharedInfo shared, Plan *definition, Plan *body) {
    return NEW(ctx->arena, Plan, .kind = PLAN_WITH, .output = body->output, .shared = shared,
               .inputs = LIST_OF(ctx->arena, PlanList, definition, body));
}

Plan *plan_reference(Ctx *ctx, SharedInfo shared, ColumnList output) {
    return NEW(ctx->arena, Plan, .kind = PLAN_REFERENCE, .output = output, .shared = shared);
}

Column plan_add_output(Ctx *ctx, Plan *plan, Expr *expr) {
    Column column = column_for(expr);
    if (!columns_have(plan->output, column.id)) {
        plan->output.capacity = plan->output.count;
        list_push(ctx->arena, &plan->exprs, expr);
        list_push(ctx->arena, &plan->output, column);
    }
    return column;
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
