// What fraction of the rows a condition keeps: from statistics where it compares a column with
// literals, else from a sample of the table, else by a rule of thumb.
#include "eval/evaluator.h"
#include "optimizer/build.h"
#include "optimizer/cost/estimate.h"
#include "optimizer/properties.h"

static const double unknown_selectivity = 0.3, pattern_selectivity = 0.1;
// A range that seems to hold nothing is more likely a range that was guessed too narrow.
static const double beyond_range_selectivity = 0.001;
// Below this many rows, a better plan cannot win back the time that a sample takes.
static const double smallest_sampled_table = 20000;

bool literal_position(const Vector *literal, double *out) {
    Layout layout = literal->type->layout;
    if (!vector_is_valid(literal, 0) || layout > LAYOUT_DOUBLE)
        return false;
    *out = layout <= LAYOUT_INT128 ? (double)vector_integer(literal, 0) : vector_double(literal, 0);
    return isfinite(*out);
}

static bool needs_sample(const Expr *test) {
    if (test->kind != EXPR_AND && test->kind != EXPR_OR && expr_role(test) != ROLE_NOT)
        return !expr_tests_column(test);
    FOR_EACH (input, test->inputs)
        if (needs_sample(*input))
            return true;
    return false;
}

static double narrow_range(ColumnEstimate *column, Role role, const Expr *bound) {
    double at;
    if (!column->has_range || !literal_position(bound->literal, &at))
        return unknown_selectivity;
    double step = type_is_floating(bound->type) ? 0 : 1, width = column->high - column->low + step;
    if (role == ROLE_LESS || role == ROLE_LESS_EQUAL)
        column->high = MIN(column->high, role == ROLE_LESS ? at - step : at);
    else
        column->low = MAX(column->low, role == ROLE_GREATER ? at + step : at);
    double left = column->high - column->low + step;
    if (left <= 0 || width <= 0)
        return left == width ? 1 : beyond_range_selectivity;
    return left / width;
}

static double narrow_by(ColumnEstimate *column, const Expr *test) {
    Role role = expr_role(test);
    double nulls = column->null_fraction, fraction = 1;
    column->null_fraction = role == ROLE_IS_NULL;
    if (role == ROLE_IS_NULL)
        return MAX(nulls, beyond_range_selectivity);
    if (role == ROLE_EQUAL || role == ROLE_NULL_SAFE_EQUAL || role == ROLE_IN)
        fraction = MIN((double)(test->inputs.count - 1) / column->distinct, 1);
    else if (role == ROLE_NOT_EQUAL)
        fraction = 1 - 1 / MAX(column->distinct, 2);
    else if (role != ROLE_IS_NOT_NULL)
        fraction = narrow_range(column, role, expr_input(test, 1));
    column->distinct = MAX(column->distinct * fraction, 1);
    column->domain = MAX(column->domain * fraction, 1);
    return fraction * (1 - nulls);
}

double narrow_estimate(ColumnEstimate *column, ColumnId id, ExprList conjuncts) {
    double fraction = 1;
    FOR_EACH (conjunct, conjuncts)
        if (expr_tests_column(*conjunct) && expr_input(*conjunct, 0)->column == id)
            fraction *= narrow_by(column, *conjunct);
    return fraction;
}

static double guess_selectivity(Estimator *estimator, const Plan *plan, const Expr *test) {
    if (test->kind == EXPR_AND)
        return estimate_selectivity(estimator, plan, test->inputs);
    if (test->kind == EXPR_LITERAL)
        return expr_is_boolean(test, true);
    double failing = 1;
    Role role = expr_role(test);
    if (test->kind == EXPR_OR || role == ROLE_NOT) {
        FOR_EACH (input, test->inputs)
            failing *= 1 - estimate_selectivity(estimator, plan, (ExprList){input, 1, 1});
        return role == ROLE_NOT ? MAX(failing, beyond_range_selectivity) : 1 - failing;
    }
    if (role == ROLE_EQUAL || role == ROLE_NULL_SAFE_EQUAL || role == ROLE_NOT_EQUAL) {
        double divisor = match_divisor(estimate_operand(estimator, plan, expr_input(test, 0)),
                                       estimate_operand(estimator, plan, expr_input(test, 1)));
        if (expr_input(test, 1)->kind == EXPR_LITERAL) // the expression may well lose information
            divisor = MIN(divisor, 1 / pattern_selectivity);
        return role == ROLE_NOT_EQUAL ? 1 - 1 / MAX(divisor, 2) : 1 / divisor;
    }
    if (role == ROLE_LIKE || role == ROLE_STARTS_WITH || role == ROLE_IS_NULL)
        return pattern_selectivity;
    return role == ROLE_IS_NOT_NULL ? 1 - pattern_selectivity : unknown_selectivity;
}

static Status run_on_sample(Ctx *ctx, const Plan *scan, ExprList conjuncts, double *fraction) {
    TableSource *source = scan->scan.source;
    ColumnList columns = {0};
    IndexList fields = {0};
    FOR_EACH (conjunct, conjuncts)
        expr_collect_columns(ctx->arena, *conjunct, &columns);
    FOR_EACH (column, columns)
        list_push(ctx->arena, &fields, (size_t)column_find(scan->scan.columns, column->id));
    Batch sample;
    Evaluator *evaluator;
    TRY(source->ops->read_sample(ctx, source, fields, &sample));
    if (sample.count == 0)
        return OK;
    TRY(evaluator_new(ctx, ctx->arena, conjuncts, columns, &evaluator));
    Selection passing = {NULL, sample.count};
    TRY(evaluator_filter(evaluator, &sample, &passing));
    *fraction = MAX((double)passing.count, 0.5) / (double)sample.count;
    return OK;
}

// Negative when there is no sample, or the conjuncts fail on it.
static double sampled_selectivity(Estimator *estimator, const Plan *scan, ExprList conjuncts) {
    Ctx *ctx = estimator->ctx;
    if (scan->kind != PLAN_SCAN || !scan->scan.source->ops->read_sample ||
        scan->estimated_rows < smallest_sampled_table || !exprs_are_deterministic(conjuncts) ||
        exprs_have_flag(conjuncts, RUNS_PYTHON))
        return -1;
    uint64_t key = 0;
    FOR_EACH (conjunct, conjuncts)
        key = hash_mix(key, expr_hash(*conjunct));
    double *fraction = map_get_id(&estimator->sampled, key);
    if (!fraction && estimator->may_sample) {
        fraction = *map_slot_id(&estimator->sampled, key) = NEW(ctx->arena, double, -1);
        if (run_on_sample(ctx, scan, conjuncts, fraction) != OK)
            return -1;
    }
    return fraction ? *fraction : -1;
}

double estimate_selectivity(Estimator *estimator, const Plan *plan, ExprList conjuncts) {
    Arena *arena = estimator->ctx->arena;
    ColumnList narrowed = {0};
    ExprList others = {0};
    double fraction = 1;
    FOR_EACH (conjunct, conjuncts) {
        if (!expr_tests_column(*conjunct)) {
            if (needs_sample(*conjunct))
                list_push(arena, &others, *conjunct);
            else
                fraction *= guess_selectivity(estimator, plan, *conjunct);
            continue;
        }
        const Expr *column = expr_input(*conjunct, 0);
        if (columns_have(narrowed, column->column))
            continue;
        list_push(arena, &narrowed, column_for(column));
        ColumnEstimate estimate = estimate_operand(estimator, plan, column);
        fraction *= narrow_estimate(&estimate, column->column, conjuncts);
    }
    bool is_whole_filter = plan->kind == PLAN_FILTER && conjuncts.items == plan->exprs.items;
    double sampled = is_whole_filter && others.count > 0
                         ? sampled_selectivity(estimator, plan_input(plan), others)
                         : -1;
    if (sampled >= 0)
        return fraction * sampled;
    FOR_EACH (conjunct, others)
        fraction *= guess_selectivity(estimator, plan, *conjunct);
    return fraction;
}
