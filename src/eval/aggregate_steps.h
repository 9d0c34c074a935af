// Any aggregate in steps, with its state as a BINARY value between them. Each step is an ordinary
// EXPR_AGGREGATE. A state suits only the call that made it, with the same argument types.
#pragma once

#include "plan/expr.h"

// Whoever stores states keeps this with them. It rises when any aggregate's state changes.
enum { AGGREGATE_STATE_VERSION = 1 };

typedef enum {
    STEP_PARTIAL, // from rows to a state
    STEP_MERGE,   // from states to a state; NULL counts as the state of no rows
    STEP_FINAL,   // from states to the result
} StepKind;

typedef struct {
    StepKind kind;
    const Expr *whole; // only its function and types matter to the later steps
} AggregateStep;

// `whole` is not DISTINCT. `states` is NULL for STEP_PARTIAL, which takes the inputs of `whole`.
Expr *aggregate_step(Ctx *ctx, StepKind kind, const Expr *whole, Expr *states);
// NULL for any other expression.
const AggregateStep *aggregate_step_of(const Expr *call);
