// A view of a DataFrame keeps its analysed plan, and these bring the scans in that up to date.
#pragma once

#include "session/state.h"

// It sees each table as it is now. Files that were read by path stay as they were listed.
Status view_current_plan(Query *query, const TempView *view, const Plan **out);
// A copy of the plan, in which those are listed again.
Status plan_with_paths_relisted(Ctx *ctx, const Plan *plan, Plan **out);
