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

// Whether its calls can be computed in steps at all: none is DISTINCT, or runs Python.
bool aggregate_has_steps(const Plan *aggregate);

typedef struct {
    Plan *partial; // over the aggregate's input: its keys, then states, all under new ids
    Plan *final;   // over `partial`; the rows of any number of those may take its place
    Plan *result;  // `final` itself or a project over it, with the aggregate's output
} AggregateSteps;

// Leaves the aggregate as it was. With `only_states` there is one BINARY column for each call: see
// eval/aggregate_steps.h. Otherwise counts, sums and extremes are plain columns, which is quicker.
Status aggregate_in_steps(Ctx *ctx, const Plan *aggregate, bool only_states, AggregateSteps *out);
// For steps with only states: makes one row of each group's rows in `input`. The columns of both
// the input and the output match those of `steps->partial` by position.
Plan *aggregate_merge_step(Ctx *ctx, const AggregateSteps *steps, Plan *input);
