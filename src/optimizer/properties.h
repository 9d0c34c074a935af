// What can be proved about a plan's rows. Each answers false where it cannot tell.
#pragma once

#include "sources/source.h"

// For a row in which all these columns are NULL: whether it is NULL, and whether it is not TRUE.
bool expr_is_null_when(const Expr *expr, ColumnList nulls);
bool condition_rejects_nulls(const Expr *condition, ColumnList columns);
bool conjuncts_reject_null(ExprList conjuncts, ColumnId id);
bool column_is_never_null(Ctx *ctx, const Plan *plan, ColumnId id);
bool expr_is_never_null(Ctx *ctx, const Plan *input, const Expr *expr);

bool plan_is_empty(const Plan *plan);
bool plan_has_one_row(const Plan *plan);
bool plan_has_at_most(const Plan *plan, int64_t rows);
bool plan_is_unique_on(Ctx *ctx, const Plan *plan, ColumnList columns);
// Whether its rows come in an order that the query asked for.
bool plan_is_ordered(const Plan *plan);

// Adds the columns that are the same in every projection of an expand, and what they hold.
void expand_unchanged_columns(Ctx *ctx, const Plan *expand, ColumnList *columns, ExprList *values);

// An = or <=> between an expression over the join's left side and one over its right.
typedef struct {
    Expr *left, *right;
    bool null_safe;
} KeyPair;

bool join_key_of(const Plan *join, const Expr *conjunct, KeyPair *out);
// Whether the rows of that input, 0 or 1, that have no match can be dropped before the join.
static inline bool join_may_filter(const Plan *join, size_t input) {
    JoinKind kind = join->join.kind;
    return input == 0 ? kind == JOIN_INNER || kind == JOIN_SEMI || kind == JOIN_RIGHT
                      : !join_pads_left(kind);
}

// Whether no row of the left side has two matches.
bool join_matches_once(Ctx *ctx, const Plan *join);
// Whether values that compare equal are the same in every way, so one may stand for the other.
bool type_has_exact_equality(const Type *type);

// The input that passes the output column `id` on, and what it is there; NULL when the node makes
// the column in some other way. The expression is NULL if the id is the same.
const Plan *column_origin(const Plan *plan, ColumnId id, const Expr **expr);

// What the source says, or that nothing is known. A failure here is left for the scan to report.
TableStatistics scan_statistics(Ctx *ctx, const Plan *scan);
ColumnStatistics scan_column_statistics(Ctx *ctx, const Plan *scan, ColumnId id);
