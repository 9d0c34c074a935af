// Makes a scan builder for each relation, and offers its source the operators above it: a sample,
// filters, aggregates, a limit or top-N, and last the columns. The walk goes upward, so an operator
// is offered only once all those between it and the scan were taken exactly.
#include "base/log.h"
#include "optimizer/build.h"
#include "optimizer/rule.h"
#include "optimizer/rules/nested_fields.h"
#include "optimizer/split_aggregate.h"
#include "plan/print.h"
#include "sources/source.h"

static const TableSourceOps *ops_of(const Plan *scan) { return scan->scan.source->ops; }

// The scan whose rows reach `plan` through projects alone, if it is still open to that offer.
static Plan *scan_beneath(const Plan *plan, ScanOffer offer) {
    Plan *input = plan_input(plan);
    while (input->kind == PLAN_PROJECT && exprs_are_deterministic(input->exprs))
        input = plan_input(input);
    return input->kind == PLAN_SCAN && input->scan.builder->next_offer <= offer ? input : NULL;
}

// Makes it read the scan's own columns. False if it reads one that a project computes.
static bool trace_columns(const Plan *input, Expr *expr) {
    for (; expr->kind == EXPR_COLUMN && input->kind == PLAN_PROJECT; input = plan_input(input)) {
        const Expr *value = input->exprs.items[column_find(input->output, expr->column)];
        if (value->kind != EXPR_COLUMN)
            return false;
        expr->column = value->column;
        expr->label = value->label;
    }
    FOR_EACH (operand, expr->inputs)
        if (!trace_columns(input, *operand))
            return false;
    return true;
}

// Copies of the node's first expressions, for as long as a source could compute them.
static ExprList exprs_to_offer(Ctx *ctx, const Plan *plan) {
    ExprList offered = {0};
    FOR_EACH (expr, plan->exprs) {
        Expr *copy = expr_copy(ctx, *expr);
        if (!expr_is_deterministic(copy) || !trace_columns(plan_input(plan), copy))
            break;
        list_push(ctx->arena, &offered, copy);
    }
    return offered;
}

static void remove_node(Plan **slot) {
    plan_input(*slot)->estimated_rows = (*slot)->estimated_rows;
    *slot = plan_input(*slot);
}

static void push_sample(Ctx *ctx, Plan **slot) {
    SampleInfo *sample = &(*slot)->sample;
    Plan *scan = scan_beneath(*slot, OFFER_SAMPLE);
    if (!scan || !ops_of(scan)->offer_sample || !ops_of(scan)->offer_sample(ctx, scan, *sample))
        return;
    scan->scan.builder->sample = sample;
    scan->scan.builder->next_offer = OFFER_FILTERS;
    remove_node(slot);
}

static Status push_filter(Ctx *ctx, Plan **slot) {
    Plan *filter = *slot, *scan = scan_beneath(filter, OFFER_FILTERS);
    if (!scan)
        return OK;
    ExprList offered = exprs_to_offer(ctx, filter), above = {0};
    Pushdown *answers = NEW_ARRAY(ctx->arena, Pushdown, filter->exprs.count);
    if (offered.count > 0 && ops_of(scan)->offer_filters)
        TRY(ops_of(scan)->offer_filters(ctx, scan, offered, answers));
    for (size_t i = 0; i < filter->exprs.count; i++) {
        if (answers[i] != PUSHDOWN_REFUSED)
            list_push(ctx->arena, &scan->exprs, offered.items[i]);
        if (answers[i] != PUSHDOWN_EXACT)
            list_push(ctx->arena, &above, filter->exprs.items[i]);
    }
    filter->exprs = scan->scan.builder->post_scan_filters = above;
    scan->scan.builder->next_offer = OFFER_FILTERS;
    if (above.count == 0)
        remove_node(slot);
    return OK;
}

static Pushdown offer_aggregate(Ctx *ctx, const Plan *scan, const Plan *aggregate) {
    return ops_of(scan)->offer_aggregates(ctx, scan, aggregate_keys(aggregate),
                                          aggregate_calls(aggregate));
}

// The scan now gives the aggregate's rows, under ids of its own.
static Plan *absorb_aggregate(Ctx *ctx, Plan *scan, const Plan *aggregate) {
    ScanBuilder *builder = scan->scan.builder;
    builder->group_by = aggregate_keys(aggregate);
    builder->aggregates = aggregate_calls(aggregate);
    builder->next_offer = OFFER_LIMIT;
    scan->output = columns_renewed(ctx, aggregate->output);
    scan->scan.columns = list_clone(ctx->arena, scan->scan.columns);
    list_extend(ctx->arena, &scan->scan.columns, scan->output);
    scan->estimated_rows = aggregate->estimated_rows;
    return plan_project(ctx, scan, exprs_of_columns(ctx, scan->output), aggregate->output);
}

// For a source that aggregates each of its partitions alone.
static Status push_first_step(Ctx *ctx, Plan *scan, const Plan *whole, Plan **slot) {
    FOR_EACH (call, aggregate_calls(whole))
        if (!aggregate_can_split(*call))
            return OK;
    ColumnList keys = {0};
    FOR_EACH (key, aggregate_keys(whole))
        list_push(ctx->arena, &keys, column_renewed(column_for(*key)));
    Plan *lower =
        plan_aggregate(ctx, scan, exprs_copy(ctx, aggregate_keys(whole)), keys.count, keys);
    ExprList exprs = exprs_of_columns(ctx, keys);
    list_extend(ctx->arena, &exprs, aggregate_calls(whole));
    Plan *upper =
        plan_aggregate(ctx, lower, exprs, keys.count, list_clone(ctx->arena, whole->output));
    Plan *result = upper;
    TRY(aggregate_split_all(ctx, lower, &result));
    if (offer_aggregate(ctx, scan, lower) == PUSHDOWN_REFUSED)
        return OK;
    lower->estimated_rows = upper->estimated_rows = result->estimated_rows = whole->estimated_rows;
    upper->inputs.items[0] = absorb_aggregate(ctx, scan, lower);
    *slot = result;
    return OK;
}

static Status push_aggregate(Ctx *ctx, Plan **slot) {
    Plan whole = **slot, *scan = scan_beneath(*slot, OFFER_AGGREGATES);
    if (!scan || !ops_of(scan)->offer_aggregates || whole.exprs.count == 0)
        return OK;
    whole.exprs = exprs_to_offer(ctx, *slot);
    if (whole.exprs.count < (*slot)->exprs.count)
        return OK;
    Pushdown answer = offer_aggregate(ctx, scan, &whole);
    if (answer == PUSHDOWN_EXACT)
        *slot = absorb_aggregate(ctx, scan, &whole);
    return answer == PUSHDOWN_HINT ? push_first_step(ctx, scan, &whole, slot) : OK;
}

// `plan` is a limit, or a sort of which only the first rows are read.
static Pushdown push_first_rows(Ctx *ctx, const Plan *plan, int64_t count) {
    Plan *scan = scan_beneath(plan, OFFER_LIMIT);
    if (!scan || !ops_of(scan)->offer_limit)
        return PUSHDOWN_REFUSED;
    ExprList order = exprs_to_offer(ctx, plan);
    Pushdown answer = order.count == plan->exprs.count
                          ? ops_of(scan)->offer_limit(ctx, scan, order, count)
                          : PUSHDOWN_REFUSED;
    if (answer != PUSHDOWN_REFUSED) {
        scan->scan.limit = count;
        scan->scan.builder->order = order;
        scan->scan.builder->next_offer = OFFER_COLUMNS;
    }
    return answer;
}

static void push_top(Ctx *ctx, Plan **slot, int64_t count) {
    if (count >= 0 && !(*slot)->sort.within_partitions &&
        push_first_rows(ctx, *slot, count) == PUSHDOWN_EXACT)
        remove_node(slot);
}

// The limit itself stays: it costs nothing, and applies the offset.
static void push_limit(Ctx *ctx, Plan *limit) {
    int64_t count;
    if (limit->limit.count < 0 || limit->limit.from_end ||
        __builtin_add_overflow(limit->limit.offset, limit->limit.count, &count))
        return;
    Plan **below = limit->inputs.items;
    while ((*below)->kind == PLAN_PROJECT)
        below = (*below)->inputs.items;
    if ((*below)->kind == PLAN_SORT && (*below)->sort.limit < 0)
        push_top(ctx, below, count);
    else
        push_first_rows(ctx, limit, count);
}

static Status push_operator(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *plan = *slot;
    switch (plan->kind) {
    case PLAN_SCAN:
        plan->scan.builder = NEW_ARRAY(ctx->arena, ScanBuilder, 1);
        list_push(ctx->arena, (PlanList *)rewriter->state, plan);
        return OK;
    case PLAN_SAMPLE: push_sample(ctx, slot); return OK;
    case PLAN_FILTER: return push_filter(ctx, slot);
    case PLAN_AGGREGATE: return push_aggregate(ctx, slot);
    case PLAN_SORT: push_top(ctx, slot, plan->sort.limit); return OK;
    case PLAN_LIMIT: push_limit(ctx, plan); return OK;
    default: return OK;
    }
}

static void log_scan(Ctx *ctx, const Plan *scan) {
    Text text = {ctx->arena};
    scan_print_pushed(ctx, &text, scan);
    log_message(ctx->settings, LOG_INFO, "Pushing operators to %s%s Output: %s", scan->scan.name,
                text_finish(&text), type_name(ctx->arena, plan_schema(ctx, scan)));
}

// The last rule. Estimates are made before it, while every conjunct is still in one filter.
static Status build_scans(Ctx *ctx, Estimator *estimator, Plan **root) {
    PlanList scans = {0};
    TRY(estimate_tree(estimator, *root));
    TRY(rewrite_plan(&(Rewriter){ctx, .on_plan = push_operator, .state = &scans}, root));
    TRY(prune_nested_fields(ctx, scans, root));
    if (log_enabled(ctx->settings, LOG_INFO))
        FOR_EACH (scan, scans)
            log_scan(ctx, *scan);
    return OK;
}

const Rule rule_build_scans = {"build_scans", .required = true, .run = build_scans};
