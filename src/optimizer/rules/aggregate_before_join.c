// Groups one side of a join by its keys first, where that leaves the join and the final aggregate
// so many fewer rows that it pays (Yan and Larson's eager aggregation).
#include "optimizer/build.h"
#include "optimizer/cost/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"
#include "optimizer/split_aggregate.h"

static const double worthwhile_cost_ratio = 0.8;

typedef struct {
    Estimator *estimator;
    const Plan *aggregate;
    ExprList calls;
    // The best place so far.
    Plan **slot;
    ColumnList keys;
    double cost_ratio;
} Search;

// The first step also sees the rows that the join would drop, so it must not be able to fail.
static bool is_harmless(Estimator *estimator, const Plan *aggregate, const Expr *call) {
    FOR_EACH (input, call->inputs)
        if (expr_can_fail(*input))
            return false;
    if (expr_role(call) != ROLE_SUM || type_is_floating(call->type))
        return true;
    const Type *summed = expr_input(call, 0)->type;
    if (summed->kind == TYPE_DECIMAL)
        return summed->precision < DECIMAL_MAX_PRECISION;
    ColumnEstimate values = estimate_operand(estimator, aggregate, expr_input(call, 0));
    return summed->layout <= LAYOUT_INT32 ||
           (values.has_range && values.low >= INT32_MIN && values.high <= INT32_MAX);
}

static bool can_compute_in(const Search *search, const Plan *join, size_t side) {
    JoinKind kind = join->join.kind;
    const Plan *input = join->inputs.items[side];
    bool is_padded = join_pads(kind, side);
    if (kind == JOIN_SINGLE || (side == 1 && !join_outputs_right(kind)))
        return false;
    FOR_EACH (call, search->calls) {
        if (!expr_reads_only(*call, input->output))
            return false;
        // A padded row must add nothing, as the NULL in place of a partial result does.
        if (is_padded && (expr_argument_count(*call) == 0 ||
                          !expr_is_null_when(expr_input(*call, 0), input->output)))
            return false;
    }
    return true;
}

// `above` has the columns that are read over the side, and `join_cost` is that of the joins there.
static void weigh(Search *search, Plan **slot, ColumnList above, double join_cost) {
    Ctx *ctx = search->estimator->ctx;
    const Plan *side = *slot, *aggregate = search->aggregate;
    ColumnList keys = {0};
    FOR_EACH (column, side->output)
        if (columns_have(above, column->id) && !columns_have(keys, column->id)) {
            if (!type_has_exact_equality(column->type))
                return;
            list_push(ctx->arena, &keys, *column);
        }
    double rows = side->estimated_rows, joined = plan_input(aggregate)->estimated_rows;
    if (keys.count == 0 || joined < rows / 2)
        return;
    Plan *lower = plan_aggregate(ctx, *slot, exprs_of_columns(ctx, keys), keys.count, keys);
    estimate_node(search->estimator, lower);
    double width = row_width((ColumnList){aggregate->output.items, aggregate->key_count});
    double shrink = lower->estimated_rows / rows, groups = aggregate->estimated_rows;
    double before = join_cost + cost_of_grouping(joined, groups, width);
    double after = cost_of_grouping(rows, lower->estimated_rows, row_width(keys)) +
                   join_cost * shrink +
                   cost_of_grouping(joined * shrink, MIN(groups, joined * shrink), width);
    if (after + NEGLIGIBLE_COST < before * search->cost_ratio) {
        search->slot = slot;
        search->keys = keys;
        search->cost_ratio = after / before;
    }
}

static void search_below(Search *search, Plan *join, ColumnList above, double join_cost) {
    Ctx *ctx = search->estimator->ctx;
    while (join->kind == PLAN_PROJECT && project_only_picks(join))
        join = plan_input(join);
    if (join->kind != PLAN_JOIN || !exprs_are_deterministic(join->exprs))
        return;
    above = list_clone(ctx->arena, above);
    FOR_EACH (conjunct, join->exprs)
        expr_collect_columns(ctx->arena, *conjunct, &above);
    const Plan *build = join->inputs.items[!join->join.build_left];
    for (size_t side = 0; side < 2; side++) {
        Plan **slot = &join->inputs.items[side];
        if (!can_compute_in(search, join, side))
            continue;
        double rows = (*slot)->estimated_rows;
        double cost = join_cost + cost_of_emitting(join->estimated_rows, row_width(join->output)) +
                      (*slot == build ? cost_of_building(rows, row_width(build->output))
                                      : cost_of_probing(rows, build->estimated_rows));
        weigh(search, slot, above, cost);
        search_below(search, *slot, above, cost);
    }
}

// Drops the projects on the way down to the new aggregate, which would hide its results.
static bool open_path(Ctx *ctx, Plan **slot, const Plan *lower) {
    if (*slot == lower)
        return true;
    if ((*slot)->kind != PLAN_JOIN && (*slot)->kind != PLAN_PROJECT)
        return false;
    FOR_EACH (input, (*slot)->inputs)
        if (open_path(ctx, input, lower)) {
            if ((*slot)->kind == PLAN_PROJECT)
                *slot = *input;
            plan_refresh_output(ctx, *slot);
            return true;
        }
    return false;
}

static Status split_at(const Search *search, Plan **slot) {
    Ctx *ctx = search->estimator->ctx;
    Plan *upper = *slot;
    Plan *lower = *search->slot = plan_aggregate(
        ctx, *search->slot, exprs_of_columns(ctx, search->keys), search->keys.count, search->keys);
    TRY(aggregate_split_all(ctx, lower, slot));
    open_path(ctx, &upper->inputs.items[0], lower);
    // With one side so much smaller, another order may be better.
    return rule_is_enabled(ctx, rule_order_joins.name) ? order_joins(ctx, search->estimator, slot)
                                                       : estimate_tree(search->estimator, *slot);
}

static Status aggregate_before_join(Rewriter *rewriter, Plan **slot) {
    Estimator *estimator = rewriter->state;
    const Plan *aggregate = *slot;

    if (!estimator->may_sample || !exprs_are_deterministic(aggregate->exprs))
        return OK;
    Search search = {estimator, aggregate, aggregate_calls(aggregate),
                     .cost_ratio = worthwhile_cost_ratio};
    FOR_EACH (call, search.calls)
        if (!aggregate_can_split(*call) || !is_harmless(estimator, aggregate, *call))
            return OK;
    ColumnList read = {0};
    for (size_t i = 0; i < aggregate->key_count; i++)
        expr_collect_columns(rewriter->ctx->arena, aggregate->exprs.items[i], &read);
    search_below(&search, plan_input(aggregate), read, 0);
    return search.slot ? split_at(&search, slot) : OK;
}

const Rule rule_aggregate_before_join = {"aggregate_before_join", .plans = BIT(PLAN_AGGREGATE),
                                         .on_plan = aggregate_before_join};
