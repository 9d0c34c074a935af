// Tells the operators under a limit how many rows are enough: a sort becomes a top-N.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static void cap_input(Ctx *ctx, Plan **input, int64_t rows) {
    if (!plan_has_at_most(*input, rows))
        *input = plan_limit(ctx, *input, 0, rows);
}

static Status push_limit(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *limit = *slot, *input = plan_input(limit);
    int64_t rows;
    if (limit->limit.count < 0 || limit->limit.from_end ||
        __builtin_add_overflow(limit->limit.offset, limit->limit.count, &rows))
        return OK;
    // Below a project, so that it is computed only for the rows that are kept. But a limit gathers
    // its rows into one partition, which a function of their position would see.
    if (input->kind == PLAN_WITH ||
        (input->kind == PLAN_PROJECT && !exprs_have_flag(input->exprs, READS_POSITION) &&
         (limit->limit.offset == 0 || exprs_are_deterministic(input->exprs)))) {
        Plan **below = &input->inputs.items[input->inputs.count - 1];
        *below = plan_limit(ctx, *below, limit->limit.offset, limit->limit.count);
        *slot = input;
    } else if (input->kind == PLAN_SORT && !input->sort.within_partitions) {
        input->sort.limit = input->sort.limit < 0 ? rows : MIN(rows, input->sort.limit);
        if (limit->limit.offset == 0)
            *slot = input;
    } else if (input->kind == PLAN_UNION) {
        FOR_EACH (branch, input->inputs)
            cap_input(ctx, branch, rows);
    } else if (plan_is_join(input, JOIN_LEFT) || plan_is_join(input, JOIN_RIGHT)) {
        cap_input(ctx, &input->inputs.items[input->join.kind == JOIN_RIGHT], rows);
    }
    return OK;
}

const Rule rule_push_limits = {"push_limits", .plans = BIT(PLAN_LIMIT), .before = push_limit};
