// Drops limits that cut nothing, and makes one of two in a row.
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static Status eliminate_limit(Rewriter *rewriter, Plan **slot) {
    Plan *plan = *slot, *input = plan_input(plan);
    LimitInfo *limit = &plan->limit;
    int64_t offset;
    if (input->kind == PLAN_LIMIT && !limit->from_end && !input->limit.from_end &&
        !__builtin_add_overflow(limit->offset, input->limit.offset, &offset)) {
        int64_t left = MAX(input->limit.count - limit->offset, 0);
        if (input->limit.count >= 0 && (limit->count < 0 || left < limit->count))
            limit->count = left;
        limit->offset = offset;
        input = plan->inputs.items[0] = plan_input(input);
    }
    if (limit->count == 0)
        *slot = plan_empty(rewriter->ctx, plan->output);
    else if (limit->offset == 0 && (limit->count < 0 || plan_has_at_most(input, limit->count)))
        *slot = input;
    return OK;
}

const Rule rule_eliminate_limits = {"eliminate_limits", .plans = BIT(PLAN_LIMIT),
                                    .on_plan = eliminate_limit};
