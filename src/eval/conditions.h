// Comparisons and negations, for the plans that the engine builds itself.
#pragma once

#include "plan/expr.h"

// A comparison, ROLE_NOT, ROLE_IS_NULL or ROLE_IS_NOT_NULL; `right` is NULL for the last three.
Status build_test(Ctx *ctx, Role role, Expr *left, Expr *right, Expr **out);
// NOT of the condition, moved as far inside it as it will go.
Status build_negation(Ctx *ctx, Expr *condition, Expr **out);
// Adds `left[i] <=> right[i]` for each i.
Status build_matches(Ctx *ctx, ColumnList left, ColumnList right, ExprList *conjuncts);
