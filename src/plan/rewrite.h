// The one walker over plans and expressions. It works in place, and enters subqueries.
#pragma once

#include "base/hash.h"
#include "plan/plan.h"

typedef struct Rewriter Rewriter;
typedef Status PlanStep(Rewriter *rewriter, Plan **slot);
typedef Status ExprStep(Rewriter *rewriter, Expr **slot);

// Every step is optional, and may put something else in its slot. A node's turn goes: `before`,
// its inputs, plan_refresh_output, its expressions, `on_plan`.
struct Rewriter {
    Ctx *ctx;
    uint64_t plans;    // BIT(kind) of the nodes that `before` and `on_plan` want; zero for all
    PlanStep *before;  // on the way down; the walk goes on into whatever it leaves in the slot
    PlanStep *on_plan; // on the way up
    ExprStep *on_expr; // on the way up
    void *state;
    Plan *plan; // during `on_expr`: the node that holds the expression, if the walk came by one
};

Status rewrite_plan(Rewriter *rewriter, Plan **slot);
Status rewrite_expr(Rewriter *rewriter, Expr **slot);

// What to put in place of some columns: an Expr for each ColumnId.
typedef Map Substitution;

Substitution substitution_new(Ctx *ctx, ColumnList columns, ExprList values);
// Each use gets its own copy of the value.
Status substitute_in_expr(Ctx *ctx, const Substitution *substitution, Expr **slot);
Status substitute_in_list(Ctx *ctx, const Substitution *substitution, ExprList exprs);
Status substitute_in_plan(Ctx *ctx, const Substitution *substitution, Plan **slot);
