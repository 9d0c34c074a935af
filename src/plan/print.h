// Plans and expressions as EXPLAIN shows them.
#pragma once

#include "plan/plan.h"

void expr_print(Ctx *ctx, Text *out, const Expr *expr);
void expr_print_list(Ctx *ctx, Text *out, ExprList exprs); // separated by commas
// One line about the node, without its inputs or a line end.
void plan_print_node(Ctx *ctx, Text *out, const Plan *plan);
Status plan_print(Ctx *ctx, Text *out, const Plan *plan);
// What was pushed into a scan and what was left above it. Each part begins with a space.
void scan_print_pushed(Ctx *ctx, Text *out, const Plan *scan);
const char *join_kind_name(JoinKind kind);
