// The schemas that from_json and its relatives are given as text.
#pragma once

#include "plan/expr.h"

// If the function takes one, puts a NULL of that type in its place among the arguments.
Status resolve_schema_argument(Ctx *ctx, const Function *function, ExprList arguments);
