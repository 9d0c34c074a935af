// Computes an aggregate in two steps: over small groups first, and then over their results.
#pragma once

#include "plan/plan.h"

bool aggregate_can_split(const Expr *call);

// Moves `call` into `lower`, and gives `upper` the aggregate that combines its results. `out` is
// the value of the original call, over the columns of `upper`.
Status aggregate_split(Ctx *ctx, Expr *call, Plan *lower, Plan *upper, Expr **out);
// The second half of that, for a call that is not an average and whose results are in `parts`.
Status aggregate_combine(Ctx *ctx, const Expr *call, Column parts, Plan *upper, Expr **out);
// Splits every call of the aggregate in `slot`, which stays as the upper step, under a project with
// its columns. The caller leads the results of `lower` up to it.
Status aggregate_split_all(Ctx *ctx, Plan *lower, Plan **slot);

static inline ExprList aggregate_calls(const Plan *aggregate) {
    size_t count = aggregate->exprs.count - aggregate->key_count;
    return (ExprList){aggregate->exprs.items + aggregate->key_count, count, count};
}
