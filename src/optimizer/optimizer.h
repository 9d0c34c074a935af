// Rewrites a logical plan with an ordered list of named rules.
#pragma once

#include "plan/plan.h"

// Changes the plan in place, so pass a copy of one that is kept. The output keeps its order, names
// and types. Afterwards there is no subquery and no lateral join. Optional rules are dropped by
// `spark.sql.optimizer.excludedRules`, and all of them by `firesteel.optimizer.enabled=false`.
// `trace`, if given, gets the plan after each rule, or one line for a rule that changed nothing.
Status optimize(Ctx *ctx, Plan **plan, Text *trace);

NameList logical_rule_names(Arena *arena); // of the built-in ones, as they run
// Whether an optional rule, logical or physical, should run under these settings.
bool rule_is_enabled(const Ctx *ctx, const char *name);
