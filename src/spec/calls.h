#pragma once

#include "spec/expr.h"

// A call of a built-in function as a DataFrame names it, which may be what is syntax in SQL.
SpecExpr *spec_dataframe_call(Arena *arena, const char *name, SpecExprList arguments);
