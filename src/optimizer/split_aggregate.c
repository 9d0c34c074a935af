#include "optimizer/split_aggregate.h"

#include "eval/bind.h"
#include "optimizer/build.h"

bool aggregate_can_split(const Expr *call) {
    Role role = expr_role(call);
    if (call->call.distinct || !expr_is_deterministic(call))
        return false;
    // A sum that turns an overflow into NULL would lose that NULL in the second step.
    return role == ROLE_COUNT || (role == ROLE_AVERAGE && call->type->kind == TYPE_DOUBLE) ||
           role == ROLE_MIN || role == ROLE_MAX ||
           (role == ROLE_SUM && (call->call.mode == MODE_ANSI || type_is_floating(call->type)));
}

static Status split_average(Ctx *ctx, const Expr *call, Plan *lower, Plan *upper, Expr **out) {
    static const char *const names[] = {"sum", "count"};
    ExprList parts = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ExprList inputs = exprs_copy(ctx, call->inputs);
        Expr *value =
            i == 0 ? bind_implicit_cast(ctx, inputs.items[0], call->type) : inputs.items[0];
        CallRequest request = {names[i], LIST_OF(ctx->arena, ExprList, value),
                               .filter = call->call.has_filter ? inputs.items[1] : NULL};
        Expr *part;
        TRY(bind_request(ctx, &request, &part));
        TRY(aggregate_split(ctx, part, lower, upper, &part));
        list_push(ctx->arena, &parts, part);
    }
    return bind_call(ctx, "/", parts, out); // the sum of no values is NULL, so this cannot fail
}

Status aggregate_split(Ctx *ctx, Expr *call, Plan *lower, Plan *upper, Expr **out) {
    if (expr_role(call) == ROLE_AVERAGE)
        return split_average(ctx, call, lower, upper, out);
    return aggregate_combine(ctx, call, plan_add_output(ctx, lower, call), upper, out);
}

Status aggregate_combine(Ctx *ctx, const Expr *call, Column parts, Plan *upper, Expr **out) {
    Role role = expr_role(call);
    Expr *part = expr_column(ctx, parts), *whole;
    part->nullable = true; // an outer join may lie between the steps
    TRY(bind_call(ctx,
                  role == ROLE_MIN   ? "min"
                  : role == ROLE_MAX ? "max"
                                     : "sum",
                  LIST_OF(ctx->arena, ExprList, part), &whole));
    *out =
        bind_implicit_cast(ctx, expr_column(ctx, plan_add_output(ctx, upper, whole)), call->type);
    if (role == ROLE_COUNT)
        *out = expr_coalesce(ctx,
                             LIST_OF(ctx->arena, ExprList, *out, expr_integer(ctx, call->type, 0)));
    return OK;
}

Status aggregate_split_all(Ctx *ctx, Plan *lower, Plan **slot) {
    Plan *upper = *slot;
    ColumnList output = upper->output;
    ExprList calls = list_clone(ctx->arena, aggregate_calls(upper));
    upper->exprs.count = upper->output.count = upper->key_count;
    ExprList results = exprs_of_columns(ctx, upper->output);
    FOR_EACH (call, calls) {
        Expr *result;
        TRY(aggregate_split(ctx, *call, lower, upper, &result));
        list_push(ctx->arena, &results, result);
    }
    *slot = plan_project(ctx, upper, results, output);
    return OK;
}
