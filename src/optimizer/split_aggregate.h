// Computes an aggregate in two steps: over small groups first, and then over their results.
#pragma once

#include "plan/plan.h"

bool aggregate_can_split(const Expr *call);

// Moves `call` into `lower`, and gives `upper` the aggregate that combines its results. `out` is the
// value of the original call, over the columns of `upper`.
Status aggregate_split(Ctx *ctx, Expr *call, Plan *lower, Plan *upper, Expr **out);
