// Whether two expressions compute the same.
#include "base/hash.h"
#include "plan/expr.h"

static bool is_commutative(const Expr *expr) {
    Role role = expr_role(expr);
    return expr->inputs.count == 2 &&
           (role == ROLE_EQUAL || role == ROLE_NOT_EQUAL || role == ROLE_NULL_SAFE_EQUAL ||
            role == ROLE_ADD || role == ROLE_MULTIPLY);
}

// The pairs of lambdas that enclose the two expressions being compared.
typedef struct LambdaPair {
    ColumnList a, b;
    const struct LambdaPair *outer;
} LambdaPair;

static bool variables_equal(ColumnId a, ColumnId b, const LambdaPair *lambdas) {
    for (; lambdas; lambdas = lambdas->outer) {
        ptrdiff_t in_a = column_find(lambdas->a, a), in_b = column_find(lambdas->b, b);
        if (in_a >= 0 || in_b >= 0)
            return in_a == in_b;
    }
    return a == b;
}

static bool bounds_equal(FrameBound a, FrameBound b) {
    return a.kind == b.kind && a.rows == b.rows && a.range_key == b.range_key;
}

static bool calls_equal(const CallInfo *a, const CallInfo *b) {
    // `bind` may have given each call its own copy of the entry.
    bool same_function =
        a->function == b->function || memcmp(a->function, b->function, sizeof *a->function) == 0;
    if (!same_function || a->function->flags & NONDETERMINISTIC)
        return false;
    // What `bind` left behind is opaque, but follows from the arguments and the name.
    if (a->bound != b->bound && a->name && b->name && strcmp(a->name, b->name) != 0)
        return false;
    if (a->time_zone && b->time_zone && strcmp(a->time_zone, b->time_zone) != 0)
        return false;
    if (a->absorbed.count != b->absorbed.count)
        return false;
    for (size_t i = 0; i < a->absorbed.count; i++)
        if (!expr_equal(a->absorbed.items[i], b->absorbed.items[i]))
            return false;
    return a->mode == b->mode && a->distinct == b->distinct && a->has_filter == b->has_filter &&
           a->ignore_nulls == b->ignore_nulls && a->order_count == b->order_count &&
           a->frame.is_range == b->frame.is_range && bounds_equal(a->frame.start, b->frame.start) &&
           bounds_equal(a->frame.end, b->frame.end);
}

static bool nodes_equal(const Expr *a, const Expr *b, const LambdaPair *lambdas) {
    if (a->kind != b->kind || a->inputs.count != b->inputs.count)
        return false;
    switch (a->kind) {
    case EXPR_LITERAL:
        return type_equal(a->type, b->type) && literal_identical(a->literal, b->literal);
    case EXPR_COLUMN: return a->column == b->column;
    case EXPR_VARIABLE: return variables_equal(a->column, b->column, lambdas);
    case EXPR_CALL:
    case EXPR_AGGREGATE:
    case EXPR_WINDOW: return calls_equal(&a->call, &b->call) && type_equal(a->type, b->type);
    case EXPR_LAMBDA: return a->parameters.count == b->parameters.count;
    case EXPR_SORT_KEY:
        return a->order.descending == b->order.descending &&
               a->order.nulls_last == b->order.nulls_last;
    case EXPR_SUBQUERY:
        return a->subquery.kind == b->subquery.kind && a->subquery.plan == b->subquery.plan;
    default: return true;
    }
}

static bool trees_equal(const Expr *a, const Expr *b, const LambdaPair *lambdas) {
    if (!nodes_equal(a, b, lambdas))
        return false;
    if (a->kind == EXPR_LAMBDA) {
        LambdaPair pair = {a->parameters, b->parameters, lambdas};
        return trees_equal(expr_input(a, 0), expr_input(b, 0), &pair);
    }
    size_t same = 0;
    while (same < a->inputs.count && trees_equal(expr_input(a, same), expr_input(b, same), lambdas))
        same++;
    if (same == a->inputs.count)
        return true;
    return is_commutative(a) && same == 0 &&
           trees_equal(expr_input(a, 1), expr_input(b, 0), lambdas) &&
           trees_equal(expr_input(a, 0), expr_input(b, 1), lambdas);
}

bool expr_equal(const Expr *a, const Expr *b) { return a == b || trees_equal(a, b, NULL); }

static uint64_t literal_hash(const Vector *literal) {
    Layout layout = literal->type->layout;
    if (!vector_is_valid(literal, 0) || layout >= LAYOUT_LIST)
        return 0;
    if (layout == LAYOUT_STRING)
        return hash_bytes(vector_string(literal, 0));
    if (layout == LAYOUT_FLOAT || layout == LAYOUT_DOUBLE)
        if (isnan(vector_double(literal, 0)))
            return 0;
    return hash_bytes((Str){literal->data, layout_width(layout)});
}

uint64_t expr_hash(const Expr *expr) {
    uint64_t own = expr->kind == EXPR_LITERAL  ? literal_hash(expr->literal)
                   : expr->kind == EXPR_COLUMN ? expr->column
                   : expr_is_call(expr)        ? (uintptr_t)expr->call.function->names
                                               : 0;
    uint64_t hash = hash_mix(expr->kind, own);
    if (is_commutative(expr))
        return hash_mix(hash, expr_hash(expr_input(expr, 0)) + expr_hash(expr_input(expr, 1)));
    FOR_EACH (input, expr->inputs)
        hash = hash_mix(hash, expr_hash(*input));
    return hash;
}

ptrdiff_t exprs_find(ExprList exprs, const Expr *expr) {
    for (size_t i = 0; i < exprs.count; i++)
        if (expr_equal(exprs.items[i], expr))
            return (ptrdiff_t)i;
    return -1;
}
