// Resolved expressions. Every node has a type, and columns are ids: nothing looks at names again.
#pragma once

#include "functions/function.h"

typedef struct Expr Expr;
typedef struct Plan Plan;
typedef LIST(Expr *) ExprList;

// Unique in the process, so that plans from different queries can be put together. Never zero.
typedef uint64_t ColumnId;

typedef struct {
    ColumnId id;
    const char *name; // for the result's schema and for printing
    const Type *type;
    bool nullable;        // at this place in the plan: an outer join changes it, but not the id
    const char *metadata; // a JSON object, or NULL
} Column;

typedef LIST(Column) ColumnList;

typedef enum {
    EXPR_LITERAL,
    EXPR_COLUMN,   // of an input or, inside a subquery or a lateral join, of an enclosing query
    EXPR_CALL,     // a scalar function, an operator or a cast
    EXPR_AND,      // any number of inputs, each evaluated only for the rows still undecided
    EXPR_OR,       // likewise
    EXPR_COALESCE, // likewise
    EXPR_CASE,     // condition, value, ..., and always a last value for ELSE
    EXPR_LAMBDA,   // an argument of a call; its one input is the body
    EXPR_VARIABLE, // a parameter of an enclosing lambda
    // Only at the top of PLAN_AGGREGATE's expressions. Its inputs are the arguments, then the
    // WITHIN GROUP sort keys, then the FILTER condition.
    EXPR_AGGREGATE,
    // Only at the top of PLAN_WINDOW's: a window function or an aggregate, with the same inputs.
    EXPR_WINDOW,
    EXPR_SORT_KEY, // one input
    EXPR_SUBQUERY, // until decorrelation; the inputs of IN are the values on its left
} ExprKind;

typedef enum { BOUND_UNBOUNDED, BOUND_CURRENT_ROW, BOUND_OFFSET } BoundKind;

typedef struct {
    BoundKind kind;
    int64_t rows; // a ROWS offset; negative for PRECEDING
    // A RANGE offset: which of PLAN_WINDOW's range keys holds the sort key's value at this bound.
    size_t range_key;
} FrameBound;

typedef struct {
    bool is_range;
    FrameBound start, end;
} WindowFrame;

typedef struct {
    const Function *function;
    const char *name;
    const void *bound; // Binding.data
    ExprList absorbed; // constant arguments that went into `bound`, and are not among the inputs
    EvalMode mode;
    // The session's when it was bound, as a view keeps it. NULL for a function with no `prepare`,
    // which is where zones are opened.
    const char *time_zone;
    // Aggregates and window functions.
    bool distinct, has_filter;
    bool ignore_nulls; // of a window function
    size_t order_count;
    WindowFrame frame;
    // If `bind` chose the function or left data: how to have it do so again. See eval/recipe.h.
    const struct Recipe *recipe;
} CallInfo;

typedef enum { SUBQUERY_SCALAR, SUBQUERY_EXISTS, SUBQUERY_IN } SubqueryKind;

typedef struct {
    SubqueryKind kind;
    Plan *plan; // for IN, its columns have the types of the values
} SubqueryInfo;

struct Expr {
    ExprKind kind;
    const Type *type;
    bool nullable;
    ExprList inputs;   // outside the union, so that no traversal needs a case for each kind
    const char *label; // the column name that Spark would generate; a column's own name
    Origin origin;
    union {
        const Vector *literal; // flat, one row
        ColumnId column;       // EXPR_COLUMN and EXPR_VARIABLE
        CallInfo call;         // EXPR_CALL, EXPR_AGGREGATE and EXPR_WINDOW
        ColumnList parameters; // EXPR_LAMBDA
        SortOrder order;
        SubqueryInfo subquery;
    };
};

ColumnId column_new_id(void);
Column column_new(const char *name, const Type *type, bool nullable);
// The position of a column, or -1.
ptrdiff_t column_find(ColumnList columns, ColumnId id);
static inline bool columns_have(ColumnList columns, ColumnId id) {
    return column_find(columns, id) >= 0;
}
// The column that an EXPR_COLUMN reads, or a new one to hold any other expression.
Column column_for(const Expr *expr);
// The same column under a fresh id.
Column column_renewed(Column column);
ColumnList columns_renewed(Ctx *ctx, ColumnList columns);
// Adds those that are not there yet.
void columns_add(Ctx *ctx, ColumnList *columns, ColumnList more);
bool columns_identical(ColumnList a, ColumnList b);

// These take inputs whose types are right already; calls and casts are built by eval/bind.h.
Expr *expr_literal(Ctx *ctx, const Vector *literal);
Expr *expr_null(Ctx *ctx, const Type *type);
Expr *expr_boolean(Ctx *ctx, bool value);
Expr *expr_integer(Ctx *ctx, const Type *type, int64_t value);
Expr *expr_column(Ctx *ctx, Column column);
Expr *expr_and(Ctx *ctx, ExprList inputs); // TRUE of none, and the input itself of one
Expr *expr_or(Ctx *ctx, ExprList inputs);
Expr *expr_coalesce(Ctx *ctx, ExprList inputs);
Expr *expr_case(Ctx *ctx, ExprList inputs);
Expr *expr_sort_key(Ctx *ctx, Expr *value, SortOrder order);

static inline Expr *expr_input(const Expr *expr, size_t index) { return expr->inputs.items[index]; }

static inline const char *expr_label(const Expr *expr) { return expr->label ? expr->label : ""; }
static inline bool expr_is_call(const Expr *expr) {
    return expr->kind == EXPR_CALL || expr->kind == EXPR_AGGREGATE || expr->kind == EXPR_WINDOW;
}
static inline Role expr_role(const Expr *expr) {
    return expr_is_call(expr) ? expr->call.function->role : ROLE_NONE;
}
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
// Which field a call of get_field or get_array_field reads.
static inline size_t expr_field_index(const Expr *call) {
    return (size_t)vector_integer(expr_input(call, 1)->literal, 0);
}
// How many inputs of an aggregate or window call are its arguments.
static inline size_t expr_argument_count(const Expr *expr) {
    return expr->inputs.count - expr->call.order_count - expr->call.has_filter;
}

// The analyzer limits the depth of expressions, so these recurse freely.
Expr *expr_copy(Ctx *ctx, const Expr *expr);   // the same ids, but fresh ones inside its subqueries
bool expr_equal(const Expr *a, const Expr *b); // computes the same; labels and origins aside
uint64_t expr_hash(const Expr *expr);
size_t expr_size(const Expr *expr);                      // its nodes, not looking inside subqueries
bool expr_contains(const Expr *expr, ExprKind kind);     // not looking inside subqueries
bool expr_has_flag(const Expr *expr, FunctionFlag flag); // some function, subqueries aside, has it
bool expr_is_deterministic(const Expr *expr);
bool expr_is_foldable(const Expr *expr); // deterministic, and needs no row
bool expr_can_fail(const Expr *expr);
// Adds each column that it reads, and that is not in `columns` yet; a subquery's outer ones too.
void expr_collect_columns(Arena *arena, const Expr *expr, ColumnList *columns);
// Whether it reads only these columns.
bool expr_reads_only(const Expr *expr, ColumnList columns);
bool expr_reads_any(const Expr *expr, ColumnList columns);
// Adds the operands of nested ANDs, or the expression itself.
void expr_split_conjuncts(Arena *arena, Expr *expr, ExprList *conjuncts);

// ---- Lists

// It shares the items.
static inline ExprList exprs_slice(ExprList exprs, size_t start, size_t count) {
    return count == 0 ? (ExprList){0} : (ExprList){exprs.items + start, count, count};
}
ExprList exprs_copy(Ctx *ctx, ExprList exprs);
ptrdiff_t exprs_find(ExprList exprs, const Expr *expr); // the position of an equal one, or -1
bool exprs_have_flag(ExprList exprs, FunctionFlag flag);
bool exprs_are_deterministic(ExprList exprs);
