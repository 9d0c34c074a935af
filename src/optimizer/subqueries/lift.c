// Moves correlated conjuncts up out of a subquery. For most subqueries that is all it takes.
#include "optimizer/build.h"
#include "optimizer/subqueries/domain.h"

typedef struct {
    Ctx *ctx;
    ColumnList outer;
    bool takes_subqueries;
    ExprList lifted;
} Lifter;

static void lift_from_node(Lifter *lifter, Plan *plan) {
    ExprList kept = {0};
    FOR_EACH (conjunct, plan->exprs) {
        bool lifts = expr_reads_any(*conjunct, lifter->outer) && expr_is_deterministic(*conjunct) &&
                     (lifter->takes_subqueries || !expr_contains(*conjunct, EXPR_SUBQUERY));
        list_push(lifter->ctx->arena, lifts ? &lifter->lifted : &kept, *conjunct);
    }
    plan->exprs = kept;
}

// How many of its first inputs a filter can be moved up from.
static size_t liftable_inputs(const Plan *plan) {
    switch (plan->kind) {
    case PLAN_JOIN: return plan_is_join(plan, JOIN_INNER) ? 2 : !join_pads_left(plan->join.kind);
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_SORT:
    case PLAN_GENERATE:
    case PLAN_REPARTITION: return exprs_are_deterministic(plan->exprs);
    default: return 0;
    }
}

static Status lift(Lifter *lifter, Plan **slot) {
    Ctx *ctx = lifter->ctx;
    TRY(check_limits(ctx));
    Plan *plan = *slot;
    size_t first = lifter->lifted.count;
    for (size_t i = 0, count = liftable_inputs(plan); i < count; i++)
        TRY(lift(lifter, &plan->inputs.items[i]));
    plan_refresh_output(ctx, plan);
    if (plan->kind == PLAN_PROJECT) {
        ColumnList needed = {0};
        for (size_t i = first; i < lifter->lifted.count; i++)
            expr_collect_columns(ctx->arena, lifter->lifted.items[i], &needed);
        FOR_EACH (column, needed)
            if (columns_have(plan_input(plan)->output, column->id))
                plan_add_output(ctx, plan, expr_column(ctx, *column));
    }
    if (plan->kind == PLAN_FILTER || plan_is_join(plan, JOIN_INNER))
        lift_from_node(lifter, plan);
    if (plan->kind == PLAN_FILTER && plan->exprs.count == 0)
        *slot = plan_input(plan);
    return OK;
}

Status lift_correlated_conjuncts(Ctx *ctx, Plan **slot, ColumnList outer, bool takes_subqueries,
                                 ExprList *conjuncts) {
    Lifter lifter = {ctx, outer, takes_subqueries, *conjuncts};
    TRY(lift(&lifter, slot));
    *conjuncts = lifter.lifted;
    return OK;
}
