// Puts a copy of a shared definition in the place of each reference to it: where it must be done,
// and where computing it again is cheaper than keeping its rows.
#include "optimizer/build.h"
#include "optimizer/rule.h"

enum { MOST_LEAVES_COPIED = 8 };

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
    *slot =
        plan_project(ctx, definition, exprs_of_columns(ctx, definition->output), (*slot)->output);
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

// Whether copies are sure to give the same rows, and hold no definition that could double in turn.
static bool is_repeatable(const Plan *plan) {
    static const uint64_t kinds = BIT(PLAN_SCAN) | BIT(PLAN_VALUES) | BIT(PLAN_RANGE) |
                                  BIT(PLAN_PROJECT) | BIT(PLAN_FILTER) | BIT(PLAN_JOIN) |
                                  BIT(PLAN_UNION);
    FOR_EACH (input, plan->inputs)
        if (!is_repeatable(*input))
            return false;
    return kinds & BIT(plan->kind) && exprs_are_deterministic(plan->exprs);
}

static size_t count_leaves(const Plan *plan) {
    size_t leaves = plan->inputs.count == 0;
    FOR_EACH (input, plan->inputs)
        leaves += count_leaves(*input);
    return leaves;
}

// Each copy gets its own filters and columns. That beats keeping the rows, unless few are left of
// many that took joins to find.
static Status inline_if_cheaper(Rewriter *rewriter, Plan **slot) {
    Plan *definition = plan_left(*slot);
    size_t leaves = count_leaves(definition);
    if (leaves > MOST_LEAVES_COPIED || !is_repeatable(definition))
        return OK;
    TRY(estimate_tree(rewriter->state, definition));
    if (leaves > 1 && definition->estimated_rows < estimate_scanned_rows(definition) / 4)
        return OK;
    Uses uses = {*slot};
    TRY(walk_references(rewriter->ctx, &uses, count_use));
    return inline_definition(rewriter->ctx, &uses, slot);
}

static Status inline_if_single(Rewriter *rewriter, Plan **slot) {
    Uses uses = {*slot};
    TRY(walk_references(rewriter->ctx, &uses, count_use));
    return uses.references > 1 ? OK : inline_definition(rewriter->ctx, &uses, slot);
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
const Rule rule_inline_single_use = {"inline_single_use", .plans = BIT(PLAN_WITH),
                                     .on_plan = inline_if_single};
const Rule rule_inline_shared = {"inline_shared", .plans = BIT(PLAN_WITH),
                                 .on_plan = inline_if_cheaper};
