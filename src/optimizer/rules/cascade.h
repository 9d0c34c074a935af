// The sets of a ROLLUP lie one inside another, so each can be grouped from the groups of the last.
#pragma once

#include "plan/plan.h"

// The columns that each of an expand's projections makes the keys from.
typedef LIST(ColumnList) KeySets;

bool key_sets_are_nested(KeySets sets);
// Replaces an expand whose input is an aggregate by the first set, and which reads only the sets'
// keys and that aggregate's results. It gives fewer rows, which add up to the same.
Status cascade_expand(Ctx *ctx, Plan **slot, KeySets sets);
