// The schemas that from_json and its relatives are given as text.
#pragma once

#include "plan/expr.h"

// If the function takes one, puts a NULL of that type in its place among the arguments.
Status resolve_schema_argument(Ctx *ctx, const Function *function, ExprList arguments);
// Raises if a schema has CHAR or VARCHAR, unless a setting makes them STRING.
Status refuse_lengths(Ctx *ctx, Origin origin, const Type **schema);
