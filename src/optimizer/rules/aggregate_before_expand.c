// ROLLUP, CUBE and GROUPING SETS repeat every row for each set. Where there are far fewer groups
// than rows, this groups by all the keys first, and repeats only the groups. A long ROLLUP of many
// groups is not repeated at all: see cascade.h.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"
#include "optimizer/rules/cascade.h"
#include "optimizer/split_aggregate.h"

static const double fewest_rows = 1000;

enum { FEWEST_CASCADED_SETS = 4, MOST_CASCADED_SETS = 32 };

// The expand's input columns that the aggregate's keys are made from; false if one cannot be a key.
static bool find_keys(Ctx *ctx, const Plan *aggregate, const Plan *expand, ColumnList *keys,
                      KeySets *sets) {
    ColumnList read = {0};
    size_t width = expand->output.count;
    for (size_t i = 0; i < aggregate->key_count; i++)
        expr_collect_columns(ctx->arena, aggregate->exprs.items[i], &read);
    for (size_t i = 0; i < expand->exprs.count; i++) {
        if (i % width == 0)
            list_push(ctx->arena, sets, (ColumnList){0});
        if (columns_have(read, expand->output.items[i % width].id))
            expr_collect_columns(ctx->arena, expand->exprs.items[i], &sets->items[i / width]);
    }
    FOR_EACH (set, *sets)
        columns_add(ctx, keys, *set);
    FOR_EACH (key, *keys)
        if (!type_has_exact_equality(key->type))
            return false;
    return keys->count > 0;
}

// The expand keeps the columns that it can still compute, and passes the partial results on.
static void expand_groups(Ctx *ctx, Plan *expand, Plan *lower, KeySets sets) {
    size_t width = expand->output.count, count = lower->output.count - lower->key_count;
    ColumnList results = {lower->output.items + lower->key_count, count, count}, output = {0};
    bool *is_lost = NEW_ARRAY(ctx->arena, bool, width);
    for (size_t i = 0; i < expand->exprs.count; i++)
        is_lost[i % width] |= !expr_reads_only(expand->exprs.items[i], sets.items[i / width]);
    ExprList exprs = {0};
    for (size_t i = 0; i < expand->exprs.count; i++) {
        if (!is_lost[i % width])
            list_push(ctx->arena, &exprs, expand->exprs.items[i]);
        if (!is_lost[i % width] && i < width)
            list_push(ctx->arena, &output, expand->output.items[i]);
        if ((i + 1) % width == 0)
            list_extend(ctx->arena, &exprs, exprs_of_columns(ctx, results));
    }
    list_extend(ctx->arena, &output, results);
    expand->inputs.items[0] = lower;
    expand->exprs = exprs;
    expand->output = output;
}

static Status aggregate_before_expand(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *aggregate = *slot, *expand = plan_input(aggregate);
    if (expand->kind != PLAN_EXPAND || !exprs_are_deterministic(expand->exprs) ||
        !exprs_are_deterministic(aggregate->exprs))
        return OK;
    ColumnList unchanged = {0}, keys = {0};
    ExprList values = {0};
    expand_unchanged_columns(ctx, expand, &unchanged, &values);
    ExprList calls = aggregate_calls(aggregate);
    FOR_EACH (call, calls)
        if (!aggregate_can_split(*call) || !expr_reads_only(*call, unchanged))
            return OK;
    KeySets sets = {0};
    if (!find_keys(ctx, aggregate, expand, &keys, &sets))
        return OK;
    Plan *lower =
        plan_aggregate(ctx, plan_input(expand), exprs_of_columns(ctx, keys), keys.count, keys);
    TRY(estimate_tree(rewriter->state, lower));
    bool cascades = sets.count >= FEWEST_CASCADED_SETS && sets.count <= MOST_CASCADED_SETS &&
                    lower->estimated_rows >= fewest_rows && key_sets_are_nested(sets);
    if (!cascades &&
        plan_input(lower)->estimated_rows < MAX(2 * lower->estimated_rows, fewest_rows))
        return OK;
    Substitution inputs = substitution_new(ctx, unchanged, values);
    TRY(substitute_in_list(ctx, &inputs, calls));
    TRY(aggregate_split_all(ctx, lower, slot));
    expand_groups(ctx, expand, lower, sets);
    return cascades ? cascade_expand(ctx, &aggregate->inputs.items[0], sets) : OK;
}

const Rule rule_aggregate_before_expand = {"aggregate_before_expand", .plans = BIT(PLAN_AGGREGATE),
                                           .on_plan = aggregate_before_expand};
