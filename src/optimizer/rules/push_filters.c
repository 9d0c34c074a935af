// Moves each conjunct as near to the scans as it can go.
#include "eval/python.h"
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

// A conjunct grows as it goes through projects, and could double in each.
enum { LARGEST_GROWN_SIZE = 100 };

// Deals a list of conjuncts out, in order, between those that go down and those that stay.
typedef struct {
    Ctx *ctx;
    ExprList staying;
    bool blocked; // by a conjunct that is not deterministic, whose input must stay as it is
} Dealer;

static bool is_guarded(const Dealer *dealer, const Expr *conjunct) {
    if (expr_can_fail(conjunct))
        FOR_EACH (earlier, dealer->staying)
            if (expr_role(*earlier) != ROLE_EQUAL &&
                exprs_share_column(dealer->ctx, *earlier, conjunct))
                return true;
    return false;
}

static bool may_move(const Dealer *dealer, const Expr *conjunct, ColumnList available) {
    return !dealer->blocked && expr_is_deterministic(conjunct) &&
           !expr_contains(conjunct, EXPR_SUBQUERY) && expr_reads_only(conjunct, available) &&
           !is_guarded(dealer, conjunct);
}

static void keep(Dealer *dealer, Expr *conjunct) {
    dealer->blocked |= !expr_is_deterministic(conjunct);
    list_push(dealer->ctx->arena, &dealer->staying, conjunct);
}

// Takes out of `conjuncts` those that may be applied where only these columns are.
static ExprList take_movable(Ctx *ctx, ExprList *conjuncts, ColumnList available) {
    Dealer dealer = {ctx};
    ExprList moving = {0};
    FOR_EACH (conjunct, *conjuncts)
        if (may_move(&dealer, *conjunct, available))
            list_push(ctx->arena, &moving, *conjunct);
        else
            keep(&dealer, *conjunct);
    *conjuncts = dealer.staying;
    return moving;
}

static void add_filter(Ctx *ctx, Plan *plan, size_t input, ExprList conjuncts) {
    plan->inputs.items[input] = plan_filter(ctx, plan->inputs.items[input], conjuncts);
}

// The nodes that substituting would add. A subquery, which must not be copied, counts for too many.
static size_t growth_of(const Expr *expr, const Substitution *values) {
    const Expr *value = expr->kind == EXPR_COLUMN ? map_get_id(values, expr->column) : NULL;
    if (value)
        return expr_contains(value, EXPR_SUBQUERY) ? LARGEST_GROWN_SIZE : expr_size(value) - 1;
    size_t growth = 0;
    FOR_EACH (input, expr->inputs)
        growth += growth_of(*input, values);
    return growth;
}

static bool stays_small(const Expr *conjunct, const Substitution *values) {
    size_t growth = growth_of(conjunct, values);
    return growth == 0 || growth + expr_size(conjunct) <= LARGEST_GROWN_SIZE;
}

// Moves conjuncts below a node that computes `columns` as `values` from its input.
static Status push_through(Ctx *ctx, Plan *plan, ColumnList columns, ExprList values,
                           ExprList *conjuncts) {
    if (!exprs_are_deterministic(plan->exprs))
        return OK;
    Substitution substitution = substitution_new(ctx, columns, values);
    Dealer dealer = {ctx};
    ExprList moving = {0};
    FOR_EACH (conjunct, *conjuncts)
        if (may_move(&dealer, *conjunct, columns) && stays_small(*conjunct, &substitution))
            list_push(ctx->arena, &moving, *conjunct);
        else
            keep(&dealer, *conjunct);
    *conjuncts = dealer.staying;
    TRY(substitute_in_list(ctx, &substitution, moving));
    add_filter(ctx, plan, 0, moving);
    return OK;
}

// A test on a key takes or leaves whole groups, unless it can tell equal values apart.
static Status push_through_keys(Ctx *ctx, Plan *plan, size_t key_count, ExprList *conjuncts) {
    ColumnList columns = {0};
    ExprList values = {0};
    for (size_t i = 0; i < key_count; i++) {
        Expr *key = plan->exprs.items[i];
        if (!type_has_exact_equality(key->type) ||
            (plan->kind == PLAN_WINDOW && key->kind != EXPR_COLUMN))
            continue;
        list_push(ctx->arena, &values, key);
        list_push(ctx->arena, &columns,
                  plan->kind == PLAN_WINDOW ? column_for(key) : plan->output.items[i]);
    }
    return key_count > 0 ? push_through(ctx, plan, columns, values, conjuncts) : OK;
}

static Status push_through_expand(Ctx *ctx, Plan *expand, ExprList *conjuncts) {
    ColumnList columns = {0};
    ExprList values = {0};
    expand_unchanged_columns(ctx, expand, &columns, &values);
    return push_through(ctx, expand, columns, values, conjuncts);
}

static Status push_into_union(Ctx *ctx, Plan *plan, ExprList *conjuncts) {
    ExprList moving = take_movable(ctx, conjuncts, plan->output);
    for (size_t i = 0; i < plan->inputs.count && moving.count > 0; i++) {
        ExprList copies = exprs_copy(ctx, moving);
        Substitution substitution = substitution_new(
            ctx, plan->output, exprs_of_columns(ctx, plan->inputs.items[i]->output));
        TRY(substitute_in_list(ctx, &substitution, copies));
        add_filter(ctx, plan, i, copies);
    }
    return OK;
}

static void push_into_join(Ctx *ctx, Plan *join, ExprList *conjuncts) {
    JoinKind kind = join->join.kind;
    if (!exprs_are_deterministic(join->exprs))
        return;
    if (kind == JOIN_INNER && !join->join.lateral) { // push_conditions takes them further
        list_extend(ctx->arena, &join->exprs, take_movable(ctx, conjuncts, join->output));
        return;
    }
    if (!join_pads_left(kind))
        add_filter(ctx, join, 0, take_movable(ctx, conjuncts, plan_left(join)->output));
    if (kind == JOIN_RIGHT)
        add_filter(ctx, join, 1, take_movable(ctx, conjuncts, plan_right(join)->output));
}

// A join's own condition may filter each side whose unmatched rows are of no interest.
static void push_conditions(Ctx *ctx, Plan *join) {
    bool into_left = join_may_filter(join, 0), into_right = join_may_filter(join, 1);
    Dealer dealer = {ctx};
    ExprList left = {0}, right = {0};
    FOR_EACH (conjunct, join->exprs) {
        bool is_pinned = join->join.null_aware && conjunct == join->exprs.items;
        if (!is_pinned && into_left && may_move(&dealer, *conjunct, plan_left(join)->output))
            list_push(ctx->arena, &left, *conjunct);
        else if (!is_pinned && into_right && may_move(&dealer, *conjunct, plan_right(join)->output))
            list_push(ctx->arena, &right, *conjunct);
        else if (join->join.null_aware || exprs_find(dealer.staying, *conjunct) < 0)
            keep(&dealer, *conjunct); // a copy of the IN's comparison treats NULL otherwise
    }
    join->exprs = dealer.staying;
    add_filter(ctx, join, 0, left);
    add_filter(ctx, join, 1, right);
}

// A Python function may make rows out of none, so WHERE FALSE has to stay above it.
static bool lets_filters_by(const Plan *plan, ExprList conjuncts) {
    if (plan->kind == PLAN_GENERATE && expr_runs_python(plan->exprs.items[0]))
        FOR_EACH (conjunct, conjuncts)
            if (!expr_contains(*conjunct, EXPR_COLUMN))
                return false;
    return exprs_are_deterministic(plan->exprs) &&
           (plan->kind != PLAN_SORT || plan->sort.limit < 0);
}

// Leaves in `conjuncts` those that must stay above the plan.
static Status push_into(Ctx *ctx, Plan *plan, ExprList *conjuncts) {
    switch (plan->kind) {
    case PLAN_PROJECT: return push_through(ctx, plan, plan->output, plan->exprs, conjuncts);
    case PLAN_AGGREGATE: return push_through_keys(ctx, plan, plan->key_count, conjuncts);
    case PLAN_WINDOW: return push_through_keys(ctx, plan, plan->window.partition_count, conjuncts);
    case PLAN_EXPAND: return push_through_expand(ctx, plan, conjuncts);
    case PLAN_UNION: return push_into_union(ctx, plan, conjuncts);
    case PLAN_JOIN: push_into_join(ctx, plan, conjuncts); return OK;
    case PLAN_WITH: add_filter(ctx, plan, 1, take_movable(ctx, conjuncts, plan->output)); return OK;
    case PLAN_SORT:
    case PLAN_GENERATE:
    case PLAN_REPARTITION:
        if (lets_filters_by(plan, *conjuncts))
            add_filter(ctx, plan, 0, take_movable(ctx, conjuncts, plan_input(plan)->output));
        return OK;
    default: return OK;
    }
}

// Takes a run of filters off the top of the plan: the lowest one's conjuncts come first.
static ExprList take_filters(Ctx *ctx, Plan **slot) {
    PlanList filters = {0};
    for (; (*slot)->kind == PLAN_FILTER; *slot = plan_input(*slot))
        list_push(ctx->arena, &filters, *slot);
    ExprList conjuncts = {0};
    Map seen = {ctx->arena};
    while (filters.count > 0) {
        ExprList more = filters.items[--filters.count]->exprs;
        FOR_EACH (conjunct, more) {
            void **same_hash = map_slot_id(&seen, expr_hash(*conjunct));
            if (!*same_hash || !expr_equal(*same_hash, *conjunct))
                expr_split_conjuncts(ctx->arena, *conjunct, &conjuncts);
            *same_hash = *conjunct;
        }
    }
    return conjuncts;
}

static Status push_filters(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    ExprList conjuncts = take_filters(ctx, slot);
    if (conjuncts.count > 0)
        TRY(push_into(ctx, *slot, &conjuncts));
    if ((*slot)->kind == PLAN_JOIN && !(*slot)->join.lateral && conjuncts.count == 0)
        push_conditions(ctx, *slot);
    *slot = plan_filter(ctx, *slot, conjuncts);
    return OK;
}

Status push_conjuncts(Ctx *ctx, Plan **slot, ExprList conjuncts) {
    *slot = plan_filter(ctx, *slot, conjuncts);
    return rewrite_plan(&(Rewriter){ctx, rule_push_filters.plans, .before = push_filters}, slot);
}

const Rule rule_push_filters = {"push_filters", .plans = BIT(PLAN_FILTER) | BIT(PLAN_JOIN),
                                .before = push_filters};
