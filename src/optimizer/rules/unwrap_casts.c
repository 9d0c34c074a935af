// CAST(a AS BIGINT) < 5L becomes a < 5, so that sources and estimates see the bare column.
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "functions/cast.h"
#include "optimizer/build.h"
#include "optimizer/rule.h"

static int whole_digits(const Type *type) {
    static const int digits[] = {
        [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_INT] = 10, [TYPE_BIGINT] = 19};
    return type->kind == TYPE_DECIMAL ? type->precision - type->scale : digits[type->kind];
}

// Whether the cast never fails, and keeps different values different and in the same order.
static bool keeps_order(const Type *from, const Type *to) {
    if (type_is_integral(from) && type_is_integral(to))
        return from->kind <= to->kind;
    if (to->kind == TYPE_DECIMAL && (type_is_integral(from) || from->kind == TYPE_DECIMAL))
        return whole_digits(from) <= whole_digits(to) &&
               (from->kind != TYPE_DECIMAL || from->scale <= to->scale);
    if (to->kind == TYPE_DOUBLE)
        return from->kind == TYPE_FLOAT || (type_is_integral(from) && from->kind <= TYPE_INT);
    return from->kind == TYPE_DATE && type_is_timestamp(to);
}

// The literal of type `to` that casts back to this very one, or NULL.
static Expr *narrowed(Ctx *ctx, const Expr *literal, const Type *to) {
    const Vector *narrow, *back;
    if (literal->kind != EXPR_LITERAL ||
        cast_vector(ctx, ctx->arena, literal->literal, to, MODE_TRY, &narrow) != OK ||
        cast_vector(ctx, ctx->arena, narrow, literal->type, MODE_TRY, &back) != OK ||
        !literal_identical(vector_flatten(ctx->arena, back), literal->literal))
        return NULL;
    return expr_literal(ctx, vector_flatten(ctx->arena, narrow));
}

static Status unwrap_cast(Rewriter *rewriter, Expr **slot) {
    Ctx *ctx = rewriter->ctx;
    const Expr *test = *slot;
    Role role = expr_role(test);
    if ((!role_is_comparison(role) && role != ROLE_IN) ||
        expr_role(expr_input(test, 0)) != ROLE_CAST)
        return OK;
    Expr *value = expr_input(expr_input(test, 0), 0);
    if (!keeps_order(value->type, expr_input(test, 0)->type) ||
        call_has_own_zone(ctx, expr_input(test, 0)))
        return OK;
    ExprList operands = LIST_OF(ctx->arena, ExprList, value);
    for (size_t i = 1; i < test->inputs.count; i++) {
        Expr *literal = narrowed(ctx, expr_input(test, i), value->type);
        if (!literal)
            return OK;
        list_push(ctx->arena, &operands, literal);
    }
    if (role == ROLE_IN)
        return bind_call(ctx, "in", operands, slot);
    return build_test(ctx, role, value, operands.items[1], slot);
}

const Rule rule_unwrap_casts = {"unwrap_casts", .on_expr = unwrap_cast};
