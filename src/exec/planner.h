// Turns a logical plan into operators, one for one, before the physical rules run.
#pragma once

#include "exec/operator.h"

Status operators_from_plan(Ctx *ctx, const Plan *plan, Operator **out);
