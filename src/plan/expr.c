#include "plan/expr.h"

#include "base/hash.h"
#include "functions/cast.h"
#include "plan/plan.h"

#include <stdatomic.h>

ColumnId column_new_id(void) {
    static _Atomic ColumnId
        last_id; // a counter, so engines in one process cannot disturb each other
    return atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1;
}

Column column_new(const char *name, const Type *type, bool nullable) {
    return (Column){.id = column_new_id(), .name = name, .type = type, .nullable = nullable};
}

ptrdiff_t column_find(ColumnList columns, ColumnId id) {
    for (size_t i = 0; i < columns.count; i++)
        if (columns.items[i].id == id)
            return (ptrdiff_t)i;
    return -1;
}

// ---- Making

static Expr *labelled_literal(Ctx *ctx, const Vector *literal, const char *label) {
    return NEW(ctx->arena, Expr, .kind = EXPR_LITERAL, .type = literal->type,
               .nullable = !vector_is_valid(literal, 0), .label = label, .literal = literal);
}

Expr *expr_literal(Ctx *ctx, const Vector *literal) {
    return labelled_literal(ctx, literal, literal_label(ctx, literal));
}

Expr *expr_null(Ctx *ctx, const Type *type) {
    return labelled_literal(ctx, literal_null(ctx->arena, type), "NULL");
}

Expr *expr_boolean(Ctx *ctx, bool value) {
    return labelled_literal(ctx, literal_boolean(ctx->arena, value), value ? "true" : "false");
}

Expr *expr_integer(Ctx *ctx, const Type *type, int64_t value) {
    return expr_literal(ctx, literal_integer(ctx->arena, type, value));
}

Expr *expr_column(Ctx *ctx, Column column) {
    return NEW(ctx->arena, Expr, .kind = EXPR_COLUMN, .type = column.type,
               .nullable = column.nullable, .label = column.name, .column = column.id);
}

static const char *label_of(const Expr *expr) { return expr->label ? expr->label : ""; }

// Spark's AND and OR are binary and lean left, which shows in their labels.
static Expr *connective(Ctx *ctx, ExprKind kind, ExprList inputs) {
    if (inputs.count == 0)
        return expr_boolean(ctx, kind == EXPR_AND);
    if (inputs.count == 1)
        return inputs.items[0];
    Expr *expr = NEW(ctx->arena, Expr, .kind = kind, .type = &type_boolean, .inputs = inputs);
    Text label = {ctx->arena};
    text_repeat(&label, '(', inputs.count - 1);
    for (size_t i = 0; i < inputs.count; i++) {
        expr->nullable |= inputs.items[i]->nullable;
        if (i > 0)
            text_add(&label, kind == EXPR_AND ? " AND " : " OR ");
        text_add(&label, label_of(inputs.items[i]));
        if (i > 0)
            text_push(&label, ')');
    }
    expr->label = text_finish(&label);
    return expr;
}

Expr *expr_and(Ctx *ctx, ExprList inputs) { return connective(ctx, EXPR_AND, inputs); }
Expr *expr_or(Ctx *ctx, ExprList inputs) { return connective(ctx, EXPR_OR, inputs); }

Expr *expr_coalesce(Ctx *ctx, ExprList inputs) {
    Expr *expr = NEW(ctx->arena, Expr, .kind = EXPR_COALESCE, .type = inputs.items[0]->type,
                     .nullable = true, .inputs = inputs);
    Text label = {ctx->arena};
    for (size_t i = 0; i < inputs.count; i++) {
        expr->nullable &= inputs.items[i]->nullable;
        text_add(&label, i == 0 ? "coalesce(" : ", ");
        text_add(&label, label_of(inputs.items[i]));
    }
    text_push(&label, ')');
    expr->label = text_finish(&label);
    return expr;
}

Expr *expr_case(Ctx *ctx, ExprList inputs) {
    const Expr *otherwise = inputs.items[inputs.count - 1];
    Expr *expr = NEW(ctx->arena, Expr, .kind = EXPR_CASE, .type = otherwise->type,
                     .nullable = otherwise->nullable, .inputs = inputs);
    Text label = {ctx->arena};
    text_add(&label, "CASE");
    for (size_t i = 0; i + 1 < inputs.count; i += 2) {
        expr->nullable |= inputs.items[i + 1]->nullable;
        text_printf(&label, " WHEN %s THEN %s", label_of(inputs.items[i]),
                    label_of(inputs.items[i + 1]));
    }
    text_printf(&label, " ELSE %s END", label_of(otherwise));
    expr->label = text_finish(&label);
    return expr;
}

Expr *expr_sort_key(Ctx *ctx, Expr *value, SortOrder order) {
    const char *label =
        arena_printf(ctx->arena, "%s %s NULLS %s", label_of(value),
                     order.descending ? "DESC" : "ASC", order.nulls_last ? "LAST" : "FIRST");
    return NEW(ctx->arena, Expr, .kind = EXPR_SORT_KEY, .type = value->type,
               .nullable = value->nullable, .inputs = LIST_OF(ctx->arena, ExprList, value),
               .label = label, .origin = value->origin, .order = order);
}

// ---- Comparing

static bool is_call(const Expr *expr) {
    return expr->kind == EXPR_CALL || expr->kind == EXPR_AGGREGATE || expr->kind == EXPR_WINDOW;
}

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
                   : is_call(expr)             ? (uintptr_t)expr->call.function->names
                                               : 0;
    uint64_t hash = hash_mix(expr->kind, own);
    if (is_commutative(expr))
        return hash_mix(hash, expr_hash(expr_input(expr, 0)) + expr_hash(expr_input(expr, 1)));
    FOR_EACH (input, expr->inputs)
        hash = hash_mix(hash, expr_hash(*input));
    return hash;
}

// ---- Asking

size_t expr_size(const Expr *expr) {
    size_t size = 1;
    FOR_EACH (input, expr->inputs)
        size += expr_size(*input);
    return size;
}

bool expr_contains(const Expr *expr, ExprKind kind) {
    if (expr->kind == kind)
        return true;
    FOR_EACH (input, expr->inputs)
        if (expr_contains(*input, kind))
            return true;
    return false;
}

bool plan_has_flag(const Plan *plan, FunctionFlag flag) {
    FOR_EACH (expr, plan->exprs)
        if (expr_has_flag(*expr, flag))
            return true;
    FOR_EACH (input, plan->inputs)
        if (plan_has_flag(*input, flag))
            return true;
    return false;
}

bool expr_has_flag(const Expr *expr, FunctionFlag flag) {
    if (is_call(expr) && expr->call.function->flags & flag)
        return true;
    FOR_EACH (input, expr->inputs)
        if (expr_has_flag(*input, flag))
            return true;
    return false;
}

bool expr_is_deterministic(const Expr *expr) {
    return !expr_has_flag(expr, NONDETERMINISTIC | READS_POSITION);
}

// The lambdas that enclose an expression.
typedef struct Lambdas {
    ColumnList parameters;
    const struct Lambdas *outer;
} Lambdas;

static bool is_foldable(const Expr *expr, const Lambdas *lambdas) {
    switch (expr->kind) {
    case EXPR_COLUMN:
    case EXPR_AGGREGATE:
    case EXPR_WINDOW:
    case EXPR_SORT_KEY:
    case EXPR_SUBQUERY: return false;
    case EXPR_VARIABLE:
        while (lambdas && column_find(lambdas->parameters, expr->column) < 0)
            lambdas = lambdas->outer;
        return lambdas != NULL;
    case EXPR_LAMBDA:
        return is_foldable(expr_input(expr, 0), &(Lambdas){expr->parameters, lambdas});
    case EXPR_CALL:
        if (expr->call.function->flags & (NONDETERMINISTIC | READS_POSITION | RUNS_PYTHON))
            return false;
        break;
    default: break;
    }
    FOR_EACH (input, expr->inputs)
        if (!is_foldable(*input, lambdas))
            return false;
    return true;
}

bool expr_is_foldable(const Expr *expr) { return is_foldable(expr, NULL); }

static bool node_can_fail(const Expr *expr) {
    if (expr->kind == EXPR_SUBQUERY)
        return true;
    if (!is_call(expr) || expr->call.function->flags & NEVER_FAILS)
        return false;
    Role role = expr_role(expr);
    // The result's type has room for any operands, unless it had to be cut to the widest decimal.
    if (role == ROLE_ADD || role == ROLE_SUBTRACT || role == ROLE_MULTIPLY)
        return !type_is_floating(expr->type) &&
               (expr->type->kind != TYPE_DECIMAL || expr->type->precision == DECIMAL_MAX_PRECISION);
    if (role == ROLE_CAST)
        return cast_may_fail(expr_input(expr, 0)->type, expr->type, expr->call.mode);
    return true;
}

bool expr_can_fail(const Expr *expr) {
    if (node_can_fail(expr))
        return true;
    FOR_EACH (input, expr->inputs)
        if (expr_can_fail(*input))
            return true;
    return false;
}

void expr_split_conjuncts(Arena *arena, Expr *expr, ExprList *conjuncts) {
    if (expr->kind != EXPR_AND) {
        list_push(arena, conjuncts, expr);
        return;
    }
    FOR_EACH (input, expr->inputs)
        expr_split_conjuncts(arena, *input, conjuncts);
}
