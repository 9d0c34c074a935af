// An aggregate gives its groups in whatever order the threads met them. Where the position of a row
// decides its id, its seeded random number or whether it is sampled, this sorts the groups, so that
// every use of `distinct().withColumn("id", monotonically_increasing_id())` has the same ids.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

typedef struct {
    Ctx *ctx;
    Map seen_definitions; // those with a reference whose order is seen
} Walk;

// The engine's own calls only tell partitions apart.
static bool read_positions(ExprList exprs) {
    FOR_EACH (expr, exprs) {
        unsigned flags = (*expr)->kind == EXPR_CALL ? (*expr)->call.function->flags : 0;
        if ((flags & READS_POSITION && !(flags & INTERNAL)) || read_positions((*expr)->inputs))
            return true;
    }
    return false;
}

static bool sees_input_order(const Plan *plan, size_t input, bool is_seen) {
    if (plan->kind == PLAN_SAMPLE || read_positions(plan->exprs))
        return true;
    if (plan->kind == PLAN_AGGREGATE)
        return is_seen && exprs_have_flag(plan->exprs, ORDER_SENSITIVE);
    return is_seen &&
           (plan->kind != PLAN_JOIN || input == 0 || join_outputs_right(plan->join.kind));
}

static void sort_groups(Ctx *ctx, Plan **slot) {
    Plan *aggregate = *slot;
    ExprList keys = {0};
    for (size_t i = 0; i < aggregate->key_count; i++)
        if (type_is_orderable(aggregate->output.items[i].type))
            list_push(
                ctx->arena, &keys,
                expr_sort_key(ctx, expr_column(ctx, aggregate->output.items[i]), (SortOrder){0}));
    // One batch is grouped by one thread.
    if (keys.count > 0 && !plan_has_at_most(plan_input(aggregate), BATCH_ROWS))
        *slot = plan_sort(ctx, aggregate, keys);
}

// Inputs are visited last first, so that a definition comes after its references.
static Status visit(Walk *walk, Plan **slot, bool is_seen) {
    Plan *plan = *slot;
    TRY(check_limits(walk->ctx));
    for (size_t i = plan->inputs.count; i-- > 0;)
        TRY(visit(walk, &plan->inputs.items[i],
                  plan->kind == PLAN_WITH && i == 0
                      ? map_get_id(&walk->seen_definitions, plan->shared.id) != NULL
                      : sees_input_order(plan, i, is_seen)));
    if (is_seen && plan->kind == PLAN_REFERENCE)
        *map_slot_id(&walk->seen_definitions, plan->shared.id) = plan;
    if (is_seen && plan->kind == PLAN_AGGREGATE)
        sort_groups(walk->ctx, slot);
    return OK;
}

static Status order_groups(Ctx *ctx, UNUSED Estimator *estimator, Plan **root) {
    return visit(&(Walk){ctx, {ctx->arena}}, root, false);
}

const Rule rule_order_groups = {"order_groups", .run = order_groups};
