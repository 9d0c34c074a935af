// An aggregate gives its groups in whatever order the threads met them. Where the position of a row
// decides its id, its random or row number, or whether it is kept, this sorts the groups, so that
// every use of `distinct().withColumn("id", monotonically_increasing_id())` has the same ids.
#include "functions/window.h"
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

typedef struct {
    Ctx *ctx;
    Map seen_definitions; // those with a reference whose order is seen
} Walk;

typedef struct {
    bool is_seen;   // the order of the rows decides something above
    bool is_result; // they only go to the client
} Place;

// The engine's own calls only tell partitions apart.
static bool read_positions(ExprList exprs) {
    FOR_EACH (expr, exprs) {
        unsigned flags = (*expr)->kind == EXPR_CALL ? (*expr)->call.function->flags : 0;
        if ((flags & READS_POSITION && !(flags & INTERNAL)) || read_positions((*expr)->inputs))
            return true;
    }
    return false;
}

// Ranks and RANGE frames give the same to rows that tie.
static bool tells_ties_apart(const Expr *call) {
    if (call->kind != EXPR_WINDOW)
        return false;
    const Function *function = call->call.function;
    WindowFrame frame = call->call.frame;
    if (function->window)
        return !function->window->needs_peers;
    bool is_whole = frame.start.kind == BOUND_UNBOUNDED && frame.end.kind == BOUND_UNBOUNDED;
    return function->flags & ORDER_SENSITIVE || (!frame.is_range && !is_whole);
}

// Then its own sort settles the order.
static bool is_window_without_ties(Ctx *ctx, const Plan *plan) {
    if (plan->kind != PLAN_WINDOW)
        return false;
    ColumnList keys = {0};
    for (size_t i = 0; i < plan->window.partition_count + plan->window.order_count; i++) {
        const Expr *key = plan->exprs.items[i];
        key = key->kind == EXPR_SORT_KEY ? expr_input(key, 0) : key;
        if (key->kind == EXPR_COLUMN)
            list_push(ctx->arena, &keys, (Column){key->column, .type = key->type});
    }
    return plan_is_unique_on(ctx, plan_input(plan), keys);
}

static bool is_sorted(const Plan *plan) {
    while (plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER)
        plan = plan_input(plan);
    return plan->kind == PLAN_SORT;
}

// A LIMIT that only cuts the result short, as show() does, is not worth a sort.
static bool picks_by_position(const Plan *plan, bool is_result) {
    if (plan->kind == PLAN_WINDOW)
        FOR_EACH (call, plan->exprs)
            if (tells_ties_apart(*call))
                return true;
    if (plan->kind == PLAN_LIMIT)
        return !is_result && !is_sorted(plan_input(plan));
    return plan->kind == PLAN_SAMPLE || read_positions(plan->exprs);
}

static bool sees_input_order(const Plan *plan, size_t input, Place place) {
    if (picks_by_position(plan, place.is_result))
        return true;
    if (plan->kind == PLAN_AGGREGATE)
        return exprs_have_flag(plan->exprs, ORDER_SENSITIVE);
    return place.is_seen &&
           (plan->kind != PLAN_JOIN || input == 0 || join_outputs_right(plan->join.kind));
}

static Place place_of_input(const Walk *walk, const Plan *plan, size_t input, Place place) {
    if (plan->kind == PLAN_WITH && input == 0)
        return (Place){map_get_id(&walk->seen_definitions, plan->shared.id) != NULL};
    if (is_window_without_ties(walk->ctx, plan) && !read_positions(plan->exprs))
        return (Place){0};
    bool passes_on =
        plan->kind == PLAN_PROJECT || plan->kind == PLAN_LIMIT || plan->kind == PLAN_WITH;
    return (Place){sees_input_order(plan, input, place), place.is_result && passes_on};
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
static Status visit(Walk *walk, Plan **slot, Place place) {
    Plan *plan = *slot;
    TRY(check_limits(walk->ctx));
    for (size_t i = plan->inputs.count; i-- > 0;)
        TRY(visit(walk, &plan->inputs.items[i], place_of_input(walk, plan, i, place)));
    if (place.is_seen && plan->kind == PLAN_REFERENCE)
        *map_slot_id(&walk->seen_definitions, plan->shared.id) = plan;
    if (place.is_seen && plan->kind == PLAN_AGGREGATE)
        sort_groups(walk->ctx, slot);
    return OK;
}

static Status order_groups(Ctx *ctx, UNUSED Estimator *estimator, Plan **root) {
    return visit(&(Walk){ctx, {ctx->arena}}, root, (Place){.is_result = true});
}

const Rule rule_order_groups = {"order_groups", .run = order_groups};
