// Small pieces that several rules build plans from.
#pragma once

#include "eval/conditions.h"
#include "plan/rewrite.h"

// What the condition implies for these columns alone, in a form that cannot fail; NULL for nothing.
Expr *condition_restricted_to(Ctx *ctx, const Expr *condition, ColumnList columns);

// Whether it compares a column, on its left, with literals, or asks whether the column is NULL.
bool expr_tests_column(const Expr *test);
// Whether both read some column.
bool exprs_share_column(Ctx *ctx, const Expr *a, const Expr *b);

// Puts those that it lacks before its own keys.
void plan_add_keys(Ctx *ctx, Plan *aggregate, ColumnList keys);
// Whether a project only picks among its input's columns, under their own ids.
bool project_only_picks(const Plan *project);
// What the join gives for `kept`, rows of one of its sides that have no match.
Plan *join_padded(Ctx *ctx, const Plan *join, Plan *kept);
// A RIGHT join as the LEFT join of its swapped inputs. The order of its columns changes.
void join_make_left(Ctx *ctx, Plan *join);
