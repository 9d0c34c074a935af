// Joins whose right side may read the columns of the left.
#pragma once

#include "plan/plan.h"

// Replaces a lateral join of any kind with a plan in which nothing reads the left side's columns
// but the conditions of joins. It has the join's columns, in any order, and may have more.
Status flatten_dependent_join(Ctx *ctx, Plan **slot);
