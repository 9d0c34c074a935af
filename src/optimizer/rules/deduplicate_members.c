// A semi, anti or mark join asks only whether a key is there. When its right side is a join that
// repeats each key many times, grouping that side first spares the repeats, and the grouping can
// often go below that join.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static const double fewest_repeats = 16, fewest_rows = 10000;

static Status deduplicate_members(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *join = *slot, *right = plan_right(join), *source = right;
    while (source->kind == PLAN_PROJECT)
        source = plan_input(source);
    if (join_outputs_right(join->join.kind) || source->kind != PLAN_JOIN ||
        right->estimated_rows < fewest_rows)
        return OK;
    ColumnList keys = {0};
    KeyPair key;
    FOR_EACH (conjunct, join->exprs) {
        if (!join_key_of(join, *conjunct, &key) || key.right->kind != EXPR_COLUMN)
            return OK;
        expr_collect_columns(ctx->arena, key.right, &keys);
    }
    if (keys.count == 0)
        return OK;
    Plan *distinct = plan_aggregate(ctx, right, exprs_of_columns(ctx, keys), keys.count, keys);
    estimate_node(rewriter->state, distinct);
    if (distinct->estimated_rows * fewest_repeats < right->estimated_rows)
        join->inputs.items[1] = distinct;
    return OK;
}

const Rule rule_deduplicate_members = {"deduplicate_members", .plans = BIT(PLAN_JOIN),
                                       .on_plan = deduplicate_members};
