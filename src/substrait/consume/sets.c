// The set relation. All but the unions become semi and anti joins.
#include "eval/conditions.h"
#include "substrait/consume/consumer.h"

static Status unify_plans(Consumer *consumer, PlanList plans) {
    Ctx *ctx = consumer->ctx;
    size_t width = plans.items[0]->output.count;
    ExprList *values = NEW_ARRAY(ctx->arena, ExprList, plans.count);
    FOR_EACH (plan, plans)
        if ((*plan)->output.count != width)
            return raise_invalid(consumer, "the inputs of a set relation have %zu and %zu fields.",
                                 width, (*plan)->output.count);
    for (size_t field = 0; field < width; field++) {
        ExprList cells = {0};
        FOR_EACH (plan, plans)
            list_push(ctx->arena, &cells, expr_column(ctx, (*plan)->output.items[field]));
        TRY(unify(ctx, "set", cells));
        for (size_t i = 0; i < plans.count; i++)
            list_push(ctx->arena, &values[i], cells.items[i]);
    }
    for (size_t i = 0; i < plans.count; i++) {
        Rows rows = {plans.items[i]};
        rows_compute(ctx, &rows, values[i]);
        plans.items[i] = fields_plan(ctx, rows);
    }
    return OK;
}

// Of plans whose types agree.
static Plan *unite(Ctx *ctx, PlanList inputs) {
    if (inputs.count == 1)
        return inputs.items[0];
    Plan *plan = plan_union(ctx, list_clone(ctx->arena, inputs),
                            columns_renewed(ctx, inputs.items[0]->output));
    FOR_EACH (input, inputs)
        for (size_t i = 0; i < plan->output.count; i++)
            plan->output.items[i].nullable |= (*input)->output.items[i].nullable;
    return plan;
}

Status build_union(Consumer *consumer, PlanList inputs, Plan **out) {
    TRY(unify_plans(consumer, inputs));
    *out = unite(consumer->ctx, inputs);
    return OK;
}

// Keeps the rows of `*left` that are in `right`, or that are not. With `counts_copies`, the nth
// copy of a row on one side meets only the nth on the other.
static Status sift(Ctx *ctx, JoinKind kind, bool counts_copies, Plan **left, Plan *right) {
    ColumnList columns = (*left)->output;
    ExprList conjuncts = {0};
    if (counts_copies) {
        TRY(number_copies(ctx, left));
        TRY(number_copies(ctx, &right));
    }
    TRY(build_matches(ctx, (*left)->output, right->output, &conjuncts));
    *left = plan_with_output(ctx, plan_join(ctx, kind, *left, right, conjuncts), columns);
    return OK;
}

static Status intersect_all_of(Ctx *ctx, bool counts_copies, PlanList plans, Plan **out) {
    *out = plans.items[0];
    for (size_t i = 1; i < plans.count; i++)
        TRY(sift(ctx, JOIN_SEMI, counts_copies, out, plans.items[i]));
    return OK;
}

static Status combine(Consumer *consumer, int32_t operation, PlanList inputs, Plan **out) {
    Ctx *ctx = consumer->ctx;
    PlanList others = {inputs.items + 1, inputs.count - 1};
    Plan *common;
    *out = inputs.items[0];
    switch (operation) {
    case SetOp_UNION_ALL: *out = unite(ctx, inputs); return OK;
    case SetOp_MINUS_PRIMARY_ALL: return sift(ctx, JOIN_ANTI, true, out, unite(ctx, others));
    case SetOp_INTERSECTION_MULTISET_ALL: return intersect_all_of(ctx, true, inputs, out);
    case SetOp_MINUS_MULTISET:
        TRY(intersect_all_of(ctx, false, others, &common));
        return sift(ctx, JOIN_ANTI, false, out, common);
    case SetOp_UNION_DISTINCT: *out = unite(ctx, inputs); break;
    case SetOp_MINUS_PRIMARY: TRY(sift(ctx, JOIN_ANTI, false, out, unite(ctx, others))); break;
    case SetOp_INTERSECTION_PRIMARY:
        TRY(sift(ctx, JOIN_SEMI, false, out, unite(ctx, others)));
        break;
    case SetOp_INTERSECTION_MULTISET: TRY(intersect_all_of(ctx, false, inputs, out)); break;
    default: return raise_unknown_value(consumer, "SetOp", operation);
    }
    *out = plan_distinct(ctx, *out);
    return OK;
}

Status consume_set(const Site *site, Rows *out) {
    Consumer *consumer = site->consumer;
    Ctx *ctx = consumer->ctx;
    int32_t operation = get_SetRel_op(site->message);
    ProtoList messages = get_SetRel_inputs(site->message);
    if (messages.count < 2)
        return raise_invalid(consumer, "a set relation has fewer than two inputs.");
    PlanList inputs = {0};
    FOR_EACH (message, messages) {
        TRY(consume_relation(consumer, site->outer, *message, out));
        list_push(ctx->arena, &inputs, fields_plan(ctx, *out));
    }
    TRY(unify_plans(consumer, inputs));
    if (operation != SetOp_UNION_ALL)
        FOR_EACH (column, inputs.items[0]->output)
            TRY(require_key(consumer, expr_column(ctx, *column)));
    Plan *plan;
    TRY(combine(consumer, operation, inputs, &plan));
    *out = rows_of(ctx, plan);
    return OK;
}
