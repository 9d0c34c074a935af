#include "optimizer/split_aggregate.h"

#include "eval/aggregate_steps.h"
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

// ---- Steps that may run apart

bool aggregate_has_steps(const Plan *aggregate) {
    FOR_EACH (call, aggregate_calls(aggregate))
        if ((*call)->call.distinct || (*call)->call.function->flags & RUNS_PYTHON)
            return false;
    return true;
}

// An average of integers is exact in its state, and a sum of intervals must fit at every step.
static bool splits_exactly(const Expr *call) {
    Role role = expr_role(call);
    return aggregate_can_split(call) && role != ROLE_AVERAGE &&
           (role != ROLE_SUM || type_is_numeric(call->type));
}

Status aggregate_in_steps(Ctx *ctx, const Plan *aggregate, bool only_states, AggregateSteps *out) {
    size_t key_count = aggregate->key_count;
    ColumnList keys = {aggregate->output.items, key_count, key_count};
    Plan *partial =
        plan_aggregate(ctx, plan_input(aggregate), exprs_copy(ctx, aggregate_keys(aggregate)),
                       key_count, columns_renewed(ctx, keys));
    Plan *final = plan_aggregate(ctx, partial, exprs_of_columns(ctx, partial->output), key_count,
                                 list_clone(ctx->arena, keys));
    ExprList results = exprs_of_columns(ctx, keys);
    FOR_EACH (call, aggregate_calls(aggregate)) {
        Expr *copy = expr_copy(ctx, *call), *result;
        if (!only_states && splits_exactly(copy)) {
            TRY(aggregate_split(ctx, copy, partial, final, &result));
        } else {
            Column states =
                plan_add_output(ctx, partial, aggregate_step(ctx, STEP_PARTIAL, copy, NULL));
            Expr *last = aggregate_step(ctx, STEP_FINAL, copy, expr_column(ctx, states));
            result = expr_column(ctx, plan_add_output(ctx, final, last));
        }
        list_push(ctx->arena, &results, result);
    }
    if (only_states)
        final->output = aggregate->output;
    *out = (AggregateSteps){
        partial, final, only_states ? final : plan_project(ctx, final, results, aggregate->output)};
    partial->estimated_rows = final->estimated_rows = aggregate->estimated_rows;
    out->result->estimated_rows = aggregate->estimated_rows;
    return OK;
}

Plan *aggregate_merge_step(Ctx *ctx, const AggregateSteps *steps, Plan *input) {
    const Plan *partial = steps->partial;
    ExprList exprs = exprs_of_columns(ctx, input->output);
    for (size_t i = partial->key_count; i < exprs.count; i++)
        exprs.items[i] = aggregate_step(
            ctx, STEP_MERGE, aggregate_step_of(partial->exprs.items[i])->whole, exprs.items[i]);
    return plan_aggregate(ctx, input, exprs, partial->key_count,
                          columns_renewed(ctx, partial->output));
}
