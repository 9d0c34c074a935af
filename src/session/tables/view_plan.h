// A view of a DataFrame keeps its analysed plan. These say what in that lasts, and what does not.
#pragma once

#include "session/state.h"

// Gives each random call a seed, so that every use of the view has the same values, as in Spark.
Status plan_fix_seeds(Ctx *ctx, Plan **plan);
// It sees each table as it is now. Files that were read by path stay as they were listed.
Status view_current_plan(Query *query, const TempView *view, const Plan **out);
// A copy of the plan, in which those are listed again.
Status plan_with_paths_relisted(Ctx *ctx, const Plan *plan, Plan **out);
