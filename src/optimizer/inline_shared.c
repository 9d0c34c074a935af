// Puts a copy of a shared definition in the place of each reference to it: where it must be done,
// and where computing it again is cheaper than keeping its rows.
#include "optimizer/build.h"
#include "optimizer/rule.h"

typedef struct {
    const Plan *with;
    size_t references;
} Uses;

static Status count_use(Rewriter *rewriter, Plan **slot) {
    Uses *uses = rewriter->state;
    uses->references += (*slot)->shared.id == uses->with->shared.id;
    return OK;
}

static Status replace_reference(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Uses *uses = rewriter->state;
    if ((*slot)->shared.id != uses->with->shared.id)
        return OK;
    Plan *definition = plan_left(uses->with);
    if (--uses->references > 0)
        TRY(plan_copy(ctx, definition, &definition));
    *slot = plan_project(ctx, definition, exprs_of_columns(ctx, definition->output), (*slot)->output);
    return OK;
}

static Status walk_references(Ctx *ctx, Uses *uses, PlanStep *step) {
    return rewrite_plan(&(Rewriter){ctx, BIT(PLAN_REFERENCE), .on_plan = step, .state = uses},
                        &uses->with->inputs.items[1]);
}

static Status inline_definition(Ctx *ctx, Uses *uses, Plan **slot) {
    TRY(walk_references(ctx, uses, replace_reference));
    *slot = plan_right(*slot);
    return OK;
}

// Copies of a plain scan each get their own filters and columns, which beats keeping all its rows.
// A reference is not plain, or a chain of definitions could double at each link.
static bool is_plain_scan(const Plan *plan) {
    while (plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER) {
        FOR_EACH(expr, plan->exprs)
            if (expr_contains(*expr, EXPR_SUBQUERY) || !expr_is_deterministic(*expr))
                return false;
        plan = plan_input(plan);
    }
    return plan->kind == PLAN_SCAN || plan->kind == PLAN_VALUES || plan->kind == PLAN_RANGE;
}

static Status inline_if_cheaper(Rewriter *rewriter, Plan **slot) {
    Uses uses = {*slot};
    TRY(walk_references(rewriter->ctx, &uses, count_use));
    if (uses.references > 1 && !is_plain_scan(plan_left(*slot)))
        return OK;
    return inline_definition(rewriter->ctx, &uses, slot);
}

// A definition that reads an outer column has different rows for each outer row.
static Status inline_if_correlated(Rewriter *rewriter, Plan **slot) {
    ColumnList outer = {0};
    plan_collect_outer_columns(rewriter->ctx->arena, plan_left(*slot), &outer);
    Uses uses = {*slot};
    TRY(walk_references(rewriter->ctx, &uses, count_use));
    if (outer.count == 0 && uses.references > 0)
        return OK;
    return inline_definition(rewriter->ctx, &uses, slot);
}

// From the outside in, since a definition becomes correlated by reading one that is.
static Status inline_all_correlated(Rewriter *rewriter, Plan **slot) {
    for (const Plan *seen = NULL; (*slot)->kind == PLAN_WITH && *slot != seen;) {
        seen = *slot;
        TRY(inline_if_correlated(rewriter, slot));
    }
    return OK;
}

const Rule rule_inline_correlated = {"inline_correlated", .required = true, .plans = BIT(PLAN_WITH),
                                     .before = inline_all_correlated};
const Rule rule_inline_shared = {"inline_shared", .plans = BIT(PLAN_WITH),
                                 .on_plan = inline_if_cheaper};
