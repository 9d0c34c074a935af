#include "optimizer/cost/estimate.h"

#include "eval/python.h"
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "plan/rewrite.h"

static const double unknown_table_rows = 100000, many_values = 1000;
static const double rows_per_generator = 4, rounds_per_recursion = 10, padded_fraction = 0.3;
// A semi or anti join is never trusted to drop more than these.
static const double fewest_unmatched = 0.1, matches_despite_condition = 0.8;

Estimator *estimator_new(Ctx *ctx) {
    return NEW(ctx->arena, Estimator, ctx, .sampled = {ctx->arena}, .shared = {ctx->arena});
}

double distinct_after_thinning(double distinct, double rows, double kept) {
    if (kept >= rows)
        return distinct;
    double left = distinct * (1 - pow(1 - kept / rows, MAX(rows / distinct, 1)));
    return MAX(left, 1);
}

// Filters on other columns thin both sides out independently, so they do not shrink the divisor
// below the smaller domain. Above that, the side with fewer values is taken to lie in the other.
double match_divisor(ColumnEstimate a, ColumnEstimate b) {
    return MAX(MIN(a.domain, b.domain), MAX(a.distinct, b.distinct));
}

// What a reference reads; NULL for any other node.
static const Plan *definition_of(const Estimator *estimator, const Plan *plan) {
    const Plan *with =
        plan->kind == PLAN_REFERENCE ? map_get_id(&estimator->shared, plan->shared.id) : NULL;
    return with ? plan_left(with) : NULL;
}

// ---- Columns

static ColumnEstimate of_distinct(double distinct) {
    return (ColumnEstimate){.distinct = MAX(distinct, 1), .domain = MAX(distinct, 1)};
}

static ColumnEstimate of_range(double distinct, double low, double high) {
    ColumnEstimate estimate = of_distinct(distinct);
    estimate.has_range = true;
    estimate.low = low;
    estimate.high = high;
    return estimate;
}

static double table_rows(Ctx *ctx, const Plan *scan) {
    TableStatistics table = scan_statistics(ctx, scan);
    return table.row_count > 0 || table.row_count_is_exact ? table.row_count : unknown_table_rows;
}

static ColumnEstimate estimate_stored(Ctx *ctx, const Plan *scan, ColumnId id) {
    ColumnStatistics known = scan_column_statistics(ctx, scan, id);
    double rows = MAX(table_rows(ctx, scan), 1), low, high;
    double distinct = known.distinct_count > 0 ? MIN(known.distinct_count, rows) : rows;
    ColumnEstimate estimate = of_distinct(distinct);
    if (known.minimum && known.maximum && literal_position(known.minimum, &low) &&
        literal_position(known.maximum, &high)) {
        double span = type_is_floating(known.minimum->type) ? INFINITY : high - low + 1;
        // A source counts the values in each part of a file. Where parts hold many, scattered over
        // a narrow range, they are keys, and together they fill it.
        bool fills = !known.ascending && distinct > many_values && span <= rows;
        estimate = of_range(fills ? span : MIN(distinct, span), low, high);
    }
    estimate.null_fraction = (double)MAX(known.null_count, 0) / rows;
    return estimate;
}

static ColumnEstimate estimate_aggregate_result(Estimator *estimator, const Plan *plan,
                                                const Expr *call) {
    double groups = plan->estimated_rows, group_size = plan_input(plan)->estimated_rows / groups;
    Role role = expr_role(call);
    if (role == ROLE_COUNT)
        return of_range(MIN(groups, 2 * group_size), 1, 2 * group_size);
    if (role != ROLE_SUM && role != ROLE_MIN && role != ROLE_MAX)
        return of_distinct(groups);
    ColumnEstimate value = estimate_operand(estimator, plan, expr_input(call, 0));
    if (!value.has_range)
        return of_distinct(groups);
    return role == ROLE_SUM ? of_range(groups, MIN(value.low, value.low * group_size),
                                       MAX(value.high, value.high * group_size))
                            : of_range(MIN(groups, value.distinct), value.low, value.high);
}

static ColumnEstimate estimate_united(Estimator *estimator, const Plan *plan, size_t index) {
    ColumnEstimate all = {.has_range = true, .low = INFINITY, .high = -INFINITY};
    FOR_EACH (input, plan->inputs) { // branches mostly draw on the same values
        ColumnEstimate part = estimate_column(estimator, *input, (*input)->output.items[index].id);
        all.distinct = MAX(all.distinct, part.distinct) + (part.domain == 1);
        all.domain = MAX(all.distinct, MAX(all.domain, part.domain));
        all.has_range &= part.has_range;
        all.low = MIN(all.low, part.low);
        all.high = MAX(all.high, part.high);
    }
    return all;
}

static ColumnEstimate estimate_shared(Estimator *estimator, const Plan *definition, size_t index) {
    ColumnId id = definition->output.items[index].id;
    ColumnEstimate *known = map_get_id(&estimator->shared_columns, id);
    if (!known) {
        ColumnEstimate estimate = estimate_column(estimator, definition, id);
        known = arena_copy(estimator->ctx->arena, &estimate, sizeof estimate);
        *map_slot_id(&estimator->shared_columns, id) = known;
    }
    return *known;
}

// A column that the node makes out of nothing that can be followed.
static ColumnEstimate estimate_made(Estimator *estimator, const Plan *plan, size_t index) {
    const Plan *definition = definition_of(estimator, plan);
    if (definition)
        return estimate_shared(estimator, definition, index);
    switch (plan->kind) {
    case PLAN_SCAN: return estimate_stored(estimator->ctx, plan, plan->output.items[index].id);
    case PLAN_RANGE:
        return of_range(plan->estimated_rows, (double)MIN(plan->range.start, plan->range.end),
                        (double)MAX(plan->range.start, plan->range.end));
    case PLAN_AGGREGATE:
        return estimate_aggregate_result(estimator, plan, plan->exprs.items[index]);
    case PLAN_EXPAND: return estimate_operand(estimator, plan, plan->exprs.items[index]);
    case PLAN_UNION: return estimate_united(estimator, plan, index);
    default:
        return of_distinct(
            plan->output.items[index].type->kind == TYPE_BOOLEAN ? 2 : plan->estimated_rows);
    }
}

// A key that survives a join is among the other side's values.
static void narrow_by_join(Estimator *estimator, const Plan *join, ColumnId id,
                           ColumnEstimate *estimate) {
    FOR_EACH (conjunct, join->exprs)
        for (size_t side = 0; side < 2 && expr_role(*conjunct) == ROLE_EQUAL; side++)
            if (expr_is_column(expr_input(*conjunct, side), id) &&
                expr_input(*conjunct, 1 - side)->kind == EXPR_COLUMN) {
                const Expr *other = expr_input(*conjunct, 1 - side);
                if (columns_have(plan_left(join)->output, id) ==
                    columns_have(plan_left(join)->output, other->column))
                    continue;
                double distinct = estimate_operand(estimator, join, other).distinct;
                estimate->distinct = MIN(estimate->distinct, distinct);
                return;
            }
}

ColumnEstimate estimate_column(Estimator *estimator, const Plan *plan, ColumnId id) {
    const Expr *expr;
    const Plan *input = column_origin(plan, id, &expr);
    if (!input)
        return estimate_made(estimator, plan, (size_t)column_find(plan->output, id));
    ColumnEstimate estimate =
        expr ? estimate_operand(estimator, plan, expr) : estimate_column(estimator, input, id);
    double rows = input->estimated_rows;
    if (plan->kind == PLAN_FILTER)
        rows *= narrow_estimate(&estimate, id, plan->exprs);
    if (plan->kind != PLAN_AGGREGATE)
        estimate.distinct = distinct_after_thinning(estimate.distinct, rows, plan->estimated_rows);
    if (plan_is_join(plan, JOIN_INNER) || plan_is_join(plan, JOIN_SEMI))
        narrow_by_join(estimator, plan, id, &estimate);
    if (plan->kind == PLAN_JOIN && join_pads(plan->join.kind, input == plan_right(plan)))
        estimate.null_fraction = MAX(estimate.null_fraction, padded_fraction);
    estimate.distinct = MIN(estimate.distinct, plan->estimated_rows);
    return estimate;
}

ColumnEstimate estimate_operand(Estimator *estimator, const Plan *plan, const Expr *expr) {
    ColumnList read = {0};
    expr_collect_columns(estimator->ctx->arena, expr, &read);
    if (read.count == 0 && expr_is_deterministic(expr))
        return of_distinct(1);
    FOR_EACH (input, plan->inputs) {
        if (read.count == 0 || !columns_have((*input)->output, read.items[0].id))
            continue;
        if (read.count > 1)
            return of_distinct(expr->type->kind == TYPE_BOOLEAN ? 2 : (*input)->estimated_rows);
        ColumnEstimate estimate = estimate_column(estimator, *input, read.items[0].id);
        estimate.has_range &= expr->kind == EXPR_COLUMN;
        const Expr *divisor = expr->inputs.count == 2 ? expr_input(expr, 1) : NULL;
        double modulus;
        if (expr->kind == EXPR_CALL && divisor && divisor->kind == EXPR_LITERAL &&
            type_is_integral(expr->type) && expr->call.name && strcmp(expr->call.name, "%") == 0 &&
            literal_position(divisor->literal, &modulus))
            return of_distinct(MIN(estimate.distinct, fabs(modulus)));
        return estimate;
    }
    return of_distinct(plan->inputs.count > 0 ? plan_input(plan)->estimated_rows : 1);
}

// ---- Rows

double estimate_scanned_rows(const Plan *plan) {
    double rows = plan->inputs.count == 0 ? plan->estimated_rows : 0;
    FOR_EACH (input, plan->inputs)
        rows += estimate_scanned_rows(*input);
    return rows;
}

double estimate_unfiltered_rows(const Plan *plan) {
    while (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT ||
           (plan->kind == PLAN_JOIN && plan->join.kind != JOIN_INNER))
        plan = plan_input(plan);
    if (plan->kind != PLAN_JOIN)
        return plan->estimated_rows;
    double left = estimate_unfiltered_rows(plan_left(plan));
    double right = estimate_unfiltered_rows(plan_right(plan));
    return MAX(left, right);
}

typedef struct {
    double pairs;   // rows of the inner join
    double matched; // the fraction of the left side's rows that have a match
} Matches;

static Matches count_matches(Estimator *estimator, const Plan *join) {
    const Plan *left = plan_left(join), *right = plan_right(join);
    double divisor = 1, widest = 1, matched = 1;
    ExprList others = {0};
    FOR_EACH (conjunct, join->exprs) {
        KeyPair key;
        if (!join_key_of(join, *conjunct, &key)) {
            list_push(estimator->ctx->arena, &others, *conjunct);
            continue;
        }
        ColumnEstimate keys = estimate_operand(estimator, join, key.right);
        double one = match_divisor(estimate_operand(estimator, join, key.left), keys);
        divisor *= one;
        widest = MAX(widest, one);
        matched = MIN(matched, keys.distinct / one);
    }
    // Several keys are seldom independent: together they mostly identify a row of one side.
    double identified = MIN(estimate_unfiltered_rows(left), estimate_unfiltered_rows(right));
    divisor = MIN(divisor, MAX(widest, identified));
    double pairs = left->estimated_rows * right->estimated_rows / divisor *
                   estimate_selectivity(estimator, join, others);
    matched *= others.count > 0 ? matches_despite_condition : 1;
    return (Matches){pairs, MIN(matched, pairs / left->estimated_rows)};
}

static double count_joined(Estimator *estimator, const Plan *join) {
    double left = plan_left(join)->estimated_rows, right = plan_right(join)->estimated_rows;
    JoinKind kind = join->join.kind;
    if (kind == JOIN_MARK || kind == JOIN_SINGLE)
        return left;
    Matches matches = count_matches(estimator, join);
    if (kind == JOIN_SEMI)
        return left * matches.matched;
    if (kind == JOIN_ANTI)
        return left * MAX(1 - matches.matched, fewest_unmatched);
    double padded = MAX(join_pads_right(kind) ? left : 0, join_pads_left(kind) ? right : 0);
    return MAX(matches.pairs, padded);
}

// How many rows of one side are in the join's result at all.
static double count_surviving(Estimator *estimator, const Plan *join, size_t side) {
    Plan *own = join->inputs.items[side], *other = join->inputs.items[1 - side];
    if (!join_may_filter(join, side))
        return own->estimated_rows;
    Plan semi = {PLAN_JOIN, {(Plan *[]){own, other}, 2}, join->exprs};
    return own->estimated_rows * count_matches(estimator, &semi).matched;
}

// Keys that come from one side of a join take no more combinations than that side has rows left.
static double count_combinations(Estimator *estimator, const Plan *plan, ExprList keys) {
    Arena *arena = estimator->ctx->arena;
    const Plan *input = plan_input(plan);
    double rows = input->estimated_rows, alone = 1;
    for (size_t i = 0; i < keys.count && alone < rows; i++)
        alone *= estimate_operand(estimator, plan, keys.items[i]).distinct;
    while (input->kind == PLAN_FILTER || (input->kind == PLAN_PROJECT && project_only_picks(input)))
        input = plan_input(input);
    if (input->kind != PLAN_JOIN || keys.count < 2)
        return MIN(alone, rows);
    double by_side = 1;
    size_t counted = 0;
    for (size_t side = 0; side < 2; side++) {
        Plan *part = input->inputs.items[side];
        ExprList own = {0};
        FOR_EACH (key, keys)
            if (expr_reads_only(*key, part->output) && expr_reads_any(*key, part->output))
                list_push(arena, &own, *key);
        counted += own.count;
        if (own.count == 0)
            continue;
        double combinations = count_combinations(estimator, &(Plan){.inputs = {&part, 1}}, own);
        by_side *= distinct_after_thinning(combinations, part->estimated_rows,
                                           count_surviving(estimator, input, side));
    }
    return MIN(MIN(alone, rows), counted == keys.count ? by_side : rows);
}

static double count_leaf_rows(Estimator *estimator, const Plan *plan) {
    if (plan->kind == PLAN_SCAN)
        return table_rows(estimator->ctx, plan);
    if (plan->kind == PLAN_RANGE)
        return ceil(((double)plan->range.end - (double)plan->range.start) /
                    (double)plan->range.step);
    if (plan->kind == PLAN_VALUES)
        return (double)values_row_count(plan);
    const Plan *definition = definition_of(estimator, plan);
    return definition ? definition->estimated_rows : 0;
}

static double count_rows(Estimator *estimator, const Plan *plan) {
    if (plan->inputs.count == 0)
        return count_leaf_rows(estimator, plan);
    double rows = plan_input(plan)->estimated_rows;
    switch (plan->kind) {
    case PLAN_FILTER: return rows * estimate_selectivity(estimator, plan, plan->exprs);
    case PLAN_JOIN: return count_joined(estimator, plan);
    case PLAN_AGGREGATE: return count_combinations(estimator, plan, aggregate_keys(plan));
    case PLAN_EXPAND: return rows * (double)plan->exprs.count / (double)plan->output.count;
    case PLAN_SORT: return plan->sort.limit < 0 ? rows : MIN(rows, (double)plan->sort.limit);
    case PLAN_LIMIT:
        rows -= (double)plan->limit.offset;
        return plan->limit.count < 0 ? rows : MIN(rows, (double)plan->limit.count);
    case PLAN_UNION:
        for (size_t i = 1; i < plan->inputs.count; i++)
            rows += plan->inputs.items[i]->estimated_rows;
        return rows;
    case PLAN_GENERATE:
        return expr_runs_python(plan->exprs.items[0]) ? rows : rows * rows_per_generator;
    case PLAN_SAMPLE: return rows * (plan->sample.upper - plan->sample.lower);
    case PLAN_WITH: return plan_right(plan)->estimated_rows;
    case PLAN_RECURSIVE: return rows * rounds_per_recursion;
    default: return rows;
    }
}

void estimate_node(Estimator *estimator, Plan *plan) {
    double rows = count_rows(estimator, plan);
    plan->estimated_rows = rows >= 1 ? MIN(rows, 1e30) : 1;
}

static Status note_definition(Rewriter *rewriter, Plan **slot) {
    Estimator *estimator = rewriter->state;
    if ((*slot)->kind == PLAN_WITH || (*slot)->kind == PLAN_RECURSIVE)
        *map_slot_id(&estimator->shared, (*slot)->shared.id) = *slot;
    return OK;
}

static Status estimate_step(Rewriter *rewriter, Plan **slot) {
    estimate_node(rewriter->state, *slot);
    return OK;
}

Status estimate_tree(Estimator *estimator, Plan *plan) {
    estimator->shared_columns = (Map){estimator->ctx->arena};
    return rewrite_plan(&(Rewriter){estimator->ctx, .before = note_definition,
                                    .on_plan = estimate_step, .state = estimator},
                        &plan);
}
