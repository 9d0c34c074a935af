#include "eval/conditions.h"

#include "eval/bind.h"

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
