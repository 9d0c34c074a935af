// A shared definition need not compute the rows that all of its references filter out.
#include "optimizer/build.h"
#include "optimizer/rule.h"

typedef struct {
    const Plan *with;
    size_t references;
    ExprList wanted; // a condition over the definition's columns for each filtered reference
} Readers;

static Status note_reader(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Readers *readers = rewriter->state;
    const Plan *plan = *slot, *reference = plan->kind == PLAN_FILTER ? plan_input(plan) : plan;
    if (reference->kind != PLAN_REFERENCE || reference->shared.id != readers->with->shared.id)
        return OK;
    readers->references += plan == reference;
    ExprList tests = {0};
    FOR_EACH (conjunct, plan->exprs)
        if (expr_is_deterministic(*conjunct) && !expr_can_fail(*conjunct))
            list_push(ctx->arena, &tests, expr_copy(ctx, *conjunct));
    if (tests.count == 0)
        return OK;
    Substitution columns = substitution_new(
        ctx, reference->output, exprs_of_columns(ctx, plan_left(readers->with)->output));
    TRY(substitute_in_list(ctx, &columns, tests));
    list_push(ctx->arena, &readers->wanted, expr_and(ctx, tests));
    return OK;
}

static Status filter_shared(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *with = *slot;
    Readers readers = {with};
    TRY(rewrite_plan(&(Rewriter){ctx, BIT(PLAN_FILTER) | BIT(PLAN_REFERENCE),
                                 .on_plan = note_reader, .state = &readers},
                     &with->inputs.items[1]));
    if (readers.references == 0 || readers.wanted.count < readers.references)
        return OK;
    // What it implies for each column alone can go further down than the whole can.
    Expr *any = expr_or(ctx, readers.wanted);
    ColumnList read = {0};
    ExprList conjuncts = {0};
    expr_collect_columns(ctx->arena, any, &read);
    FOR_EACH (column, read) {
        Expr *implied = condition_restricted_to(ctx, any, (ColumnList){column, 1, 1});
        if (implied)
            expr_split_conjuncts(ctx->arena, implied, &conjuncts);
    }
    return conjuncts.count > 0 ? push_conjuncts(ctx, &with->inputs.items[0], conjuncts) : OK;
}

const Rule rule_filter_shared = {"filter_shared", .plans = BIT(PLAN_WITH),
                                 .on_plan = filter_shared};
