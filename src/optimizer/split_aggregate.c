#include "optimizer/split_aggregate.h"

#include "eval/bind.h"
#include "optimizer/build.h"

bool aggregate_can_split(const Expr *call) {
    Role role = expr_role(call);
    if (call->call.distinct || !expr_is_deterministic(call))
        return false;
    // A sum that turns an overflow into NULL would lose that NULL in the second step.
    return role == ROLE_COUNT || role == ROLE_MIN || role == ROLE_MAX ||
           (role == ROLE_SUM && (call->call.mode == MODE_ANSI || type_is_floating(call->type)));
}

Status aggregate_split(Ctx *ctx, Expr *call, Plan *lower, Plan *upper, Expr **out) {
    Role role = expr_role(call);
    Expr *part = expr_column(ctx, plan_add_output(ctx, lower, call)), *whole;
    part->nullable = true; // an outer join may lie between the steps
    TRY(bind_call(ctx,
                  role == ROLE_MIN   ? "min"
                  : role == ROLE_MAX ? "max"
                                     : "sum",
                  LIST_OF(ctx->arena, ExprList, part), &whole));
    *out = bind_implicit_cast(ctx, expr_column(ctx, plan_add_output(ctx, upper, whole)), call->type);
    if (role == ROLE_COUNT)
        *out = expr_coalesce(ctx,
                             LIST_OF(ctx->arena, ExprList, *out, expr_integer(ctx, call->type, 0)));
    return OK;
}
