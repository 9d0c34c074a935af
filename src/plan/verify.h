// Checks the promises that plan.h makes, so that a faulty rule is caught where it goes wrong.
#pragma once

#include "plan/plan.h"

// Every column resolves with the right type, outputs follow from inputs, and no node has two
// parents. Raises INTERNAL_ERROR, naming `stage` as what left the plan so.
Status plan_verify(Ctx *ctx, const Plan *plan, const char *stage);
