// The forms of call that mean more than their name says.
#pragma once

#include "spec/expr.h"

// Whether this is count(*), which front ends turn into count(1).
bool spec_counts_rows(const char *name, SpecExprList arguments);
// A call of a built-in function as a DataFrame names it, which may be what is syntax in SQL.
SpecExpr *spec_dataframe_call(Arena *arena, const char *name, SpecExprList arguments);
