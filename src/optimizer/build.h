// Small pieces that several rules build plans from.
#pragma once

#include "plan/rewrite.h"

static inline bool expr_is_column(const Expr *expr, ColumnId id) {
    return expr->kind == EXPR_COLUMN && expr->column == id;
}

static inline bool expr_is_null(const Expr *expr) {
    return expr->kind == EXPR_LITERAL && !vector_is_valid(expr->literal, 0);
}

static inline bool expr_is_boolean(const Expr *expr, bool value) {
    return expr->kind == EXPR_LITERAL && expr->type->kind == TYPE_BOOLEAN && !expr_is_null(expr) &&
           (vector_integer(expr->literal, 0) != 0) == value;
}

// = != < <= > >= and <=>
static inline bool role_is_comparison(Role role) {
    return role >= ROLE_EQUAL && role <= ROLE_NULL_SAFE_EQUAL;
}

// The comparison that means the same with its operands swapped.
static inline Role role_mirrored(Role role) {
    return role == ROLE_LESS            ? ROLE_GREATER
           : role == ROLE_GREATER       ? ROLE_LESS
           : role == ROLE_LESS_EQUAL    ? ROLE_GREATER_EQUAL
           : role == ROLE_GREATER_EQUAL ? ROLE_LESS_EQUAL
                                        : role;
}

static inline bool columns_have(ColumnList columns, ColumnId id) {
    return column_find(columns, id) >= 0;
}

static inline bool plan_is_join(const Plan *plan, JoinKind kind) {
    return plan->kind == PLAN_JOIN && plan->join.kind == kind && !plan->join.lateral;
}

// The column that an EXPR_COLUMN reads, or a new one to hold any other expression.
Column column_for(const Expr *expr);
// The same column under a fresh id.
Column column_renewed(Column column);
ColumnList columns_renewed(Ctx *ctx, ColumnList columns);
// Adds those that are not there yet.
void columns_add(Ctx *ctx, ColumnList *columns, ColumnList more);
bool columns_identical(ColumnList a, ColumnList b);

// A comparison, ROLE_NOT, ROLE_IS_NULL or ROLE_IS_NOT_NULL; `right` is NULL for the last three.
Status build_test(Ctx *ctx, Role role, Expr *left, Expr *right, Expr **out);
// NOT of the condition, moved as far inside it as it will go.
Status build_negation(Ctx *ctx, Expr *condition, Expr **out);
// Adds `left[i] <=> right[i]` for each i.
Status build_matches(Ctx *ctx, ColumnList left, ColumnList right, ExprList *conjuncts);

// What the condition implies for these columns alone, in a form that cannot fail; NULL for nothing.
Expr *condition_restricted_to(Ctx *ctx, const Expr *condition, ColumnList columns);

ptrdiff_t exprs_find(ExprList exprs, const Expr *expr); // the position of an equal one, or -1
ExprList exprs_copy(Ctx *ctx, ExprList exprs);
bool exprs_are_deterministic(ExprList exprs);
// Whether it compares a column, on its left, with literals, or asks whether the column is NULL.
bool expr_tests_column(const Expr *test);
// Whether both read some column.
bool exprs_share_column(Ctx *ctx, const Expr *a, const Expr *b);

// The input's columns, and then `columns`, which hold `exprs`.
Plan *plan_append(Ctx *ctx, Plan *input, ExprList exprs, ColumnList columns);
// The input itself if its output is `columns` already.
Plan *plan_with_output(Ctx *ctx, Plan *input, ColumnList columns);
Plan *plan_with(Ctx *ctx, SharedInfo shared, Plan *definition, Plan *body);
Plan *plan_reference(Ctx *ctx, SharedInfo shared, ColumnList output);
// Makes a project or an aggregate give one more column, and returns it.
Column plan_add_output(Ctx *ctx, Plan *plan, Expr *expr);
void plan_add_keys(Ctx *ctx, Plan *aggregate, ColumnList keys);
// Whether a project only picks among its input's columns, under their own ids.
bool project_only_picks(const Plan *project);
// What the join gives for `kept`, rows of one of its sides that have no match.
Plan *join_padded(Ctx *ctx, const Plan *join, Plan *kept);
// A RIGHT join as the LEFT join of its swapped inputs. The order of its columns changes.
void join_make_left(Ctx *ctx, Plan *join);
