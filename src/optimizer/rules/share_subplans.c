// Computes once what a query spells out twice, where that is faster or the copies could disagree.
#include "eval/python.h"
#include "optimizer/build.h"
#include "optimizer/rule.h"
#include "sources/source.h"
#include "vector/compare.h"

static const double fewest_scanned_rows = 50000, scanned_per_kept_row = 10;

typedef struct {
    Plan **slot;
    const Plan *plan;
    uint64_t shape;
    Plan *with; // once a copy of it has turned up
} Candidate;

typedef struct {
    Estimator *estimator;
    bool must_pay; // otherwise every copy that is found is shared
    LIST(Candidate) candidates;
    PlanList withs;
} Finder;

// ---- Comparing

static bool sources_alike(const TableSource *a, const TableSource *b) {
    return a == b || (a->ops->equals && a->ops->equals == b->ops->equals && a->ops->equals(a, b));
}

static bool values_alike(BatchList a, BatchList b) {
    bool same = a.count > 0 && a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++) {
        same = a.items[i].count == b.items[i].count;
        for (size_t column = 0; same && column < a.items[i].width; column++)
            same = vectors_identical(a.items[i].columns[column], b.items[i].columns[column]);
    }
    return same;
}

static bool nodes_alike(const Plan *a, const Plan *b) {
    if (a->kind != b->kind || a->inputs.count != b->inputs.count ||
        a->exprs.count != b->exprs.count || a->output.count != b->output.count)
        return false;
    switch (a->kind) {
    case PLAN_SCAN:
        return sources_alike(a->scan.source, b->scan.source) &&
               a->output.count == a->scan.columns.count;
    case PLAN_VALUES: return values_alike(a->values, b->values);
    case PLAN_RANGE: return memcmp(&a->range, &b->range, sizeof a->range) == 0;
    case PLAN_JOIN:
        return a->join.kind == b->join.kind && a->join.null_aware == b->join.null_aware &&
               a->join.lateral == b->join.lateral;
    case PLAN_AGGREGATE: return a->key_count == b->key_count;
    case PLAN_WINDOW: return memcmp(&a->window, &b->window, sizeof a->window) == 0;
    case PLAN_GENERATE: return a->outer == b->outer && !expr_runs_python(a->exprs.items[0]);
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_EXPAND:
    case PLAN_UNION: return true;
    default: return false;
    }
}

// `counterparts` learns which column of `a` each one of `b` corresponds to.
static bool plans_alike(Ctx *ctx, const Plan *a, const Plan *b, Substitution *counterparts) {
    if (!nodes_alike(a, b))
        return false;
    for (size_t i = 0; i < a->inputs.count; i++)
        if (!plans_alike(ctx, a->inputs.items[i], b->inputs.items[i], counterparts))
            return false;
    for (size_t i = 0; i < a->exprs.count; i++) {
        Expr *restated = expr_copy(ctx, b->exprs.items[i]);
        if (substitute_in_expr(ctx, counterparts, &restated) != OK ||
            !expr_equal(a->exprs.items[i], restated))
            return false;
    }
    for (size_t i = 0; i < a->output.count; i++) {
        void **counterpart = map_slot_id(counterparts, b->output.items[i].id);
        if (!*counterpart)
            *counterpart = expr_column(ctx, a->output.items[i]);
    }
    return true;
}

static uint64_t shape_of(const Plan *plan) {
    uint64_t shape = hash_mix(plan->kind, hash_mix(plan->exprs.count, plan->output.count));
    FOR_EACH (input, plan->inputs)
        shape = hash_mix(shape, shape_of(*input));
    return shape;
}

// ---- Sharing

static Status share(Finder *finder, Candidate *first, Plan **slot) {
    Ctx *ctx = finder->estimator->ctx;
    if (!first->with) {
        if (finder->must_pay) {
            TRY(estimate_tree(finder->estimator, *slot));
            if (estimate_scanned_rows(*slot) <
                MAX(fewest_scanned_rows, (*slot)->estimated_rows * scanned_per_kept_row))
                return OK;
        }
        Plan *definition;
        TRY(plan_copy(ctx, *slot, &definition));
        first->with =
            plan_with(ctx, (SharedInfo){column_new_id(), "repeated", -1}, definition, *slot);
        list_push(ctx->arena, &finder->withs, first->with);
        *first->slot = plan_reference(ctx, first->with->shared, first->plan->output);
    }
    *slot = plan_reference(ctx, first->with->shared, (*slot)->output);
    return OK;
}

static Status consider(Finder *finder, Plan **slot) {
    Ctx *ctx = finder->estimator->ctx;
    uint64_t shape = shape_of(*slot);
    FOR_EACH (earlier, finder->candidates)
        if (earlier->shape == shape && earlier->slot != slot &&
            plans_alike(ctx, earlier->plan, *slot, &(Substitution){ctx->arena}))
            return share(finder, earlier, slot);
    list_push(ctx->arena, &finder->candidates, (Candidate){slot, *slot, shape});
    return OK;
}

static Status share_copies(Ctx *ctx, Finder finder, PlanStep *at_aggregate, Plan **root) {
    if ((*root)->kind == PLAN_WRITE)
        root = &(*root)->inputs.items[0];
    TRY(rewrite_plan(
        &(Rewriter){ctx, BIT(PLAN_AGGREGATE), .before = at_aggregate, .state = &finder}, root));
    FOR_EACH (with, finder.withs)
        *root = plan_with(ctx, (*with)->shared, plan_left(*with), *root);
    return OK;
}

// ---- An aggregate, or the input of one, that boils many rows down to few

static Status consider_aggregate(Rewriter *rewriter, Plan **slot) {
    TRY(consider(rewriter->state, slot));
    if ((*slot)->kind != PLAN_AGGREGATE)
        return OK;
    Plan **input = &(*slot)->inputs.items[0];
    while ((*input)->kind == PLAN_PROJECT)
        input = &(*input)->inputs.items[0];
    return (*input)->kind == PLAN_AGGREGATE ? OK : consider(rewriter->state, input);
}

// Runs before columns are pruned, while the copies are still alike.
static Status share_subplans(Ctx *ctx, Estimator *estimator, Plan **root) {
    return share_copies(ctx, (Finder){estimator, .must_pay = true}, consider_aggregate, root);
}

const Rule rule_share_subplans = {"share_subplans", .run = share_subplans};

// ---- Sums of floating-point numbers
//
// Their rounding depends on how the threads happened to divide the rows. If a view's totals were
// computed twice, `total = (SELECT max(total) FROM view)` would now and then find no row.

static bool rounds_by_order(const Plan *aggregate) {
    FOR_EACH (call, aggregate_calls(aggregate))
        if (expr_role(*call) != ROLE_MIN && expr_role(*call) != ROLE_MAX &&
            type_is_floating((*call)->type) && type_is_floating(expr_input(*call, 0)->type))
            return true;
    return false;
}

static Status consider_rounded_sums(Rewriter *rewriter, Plan **slot) {
    if (!rounds_by_order(*slot))
        return OK;
    ColumnList outer = {0};
    plan_collect_outer_columns(rewriter->ctx->arena, *slot, &outer);
    return outer.count == 0 ? consider(rewriter->state, slot) : OK;
}

// Runs before filters move, which would make the copies differ, and again once subqueries are joins
// and cheap definitions have been copied.
static Status share_rounded_sums(Ctx *ctx, Estimator *estimator, Plan **root) {
    return share_copies(ctx, (Finder){estimator}, consider_rounded_sums, root);
}

const Rule rule_share_rounded_sums = {"share_rounded_sums", .run = share_rounded_sums};
