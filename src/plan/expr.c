#include "plan/expr.h"

#include "functions/cast.h"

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
        text_add(&label, expr_label(inputs.items[i]));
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
        text_add(&label, expr_label(inputs.items[i]));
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
        text_printf(&label, " WHEN %s THEN %s", expr_label(inputs.items[i]),
                    expr_label(inputs.items[i + 1]));
    }
    text_printf(&label, " ELSE %s END", expr_label(otherwise));
    expr->label = text_finish(&label);
    return expr;
}

Expr *expr_sort_key(Ctx *ctx, Expr *value, SortOrder order) {
    const char *label =
        arena_printf(ctx->arena, "%s %s NULLS %s", expr_label(value),
                     order.descending ? "DESC" : "ASC", order.nulls_last ? "LAST" : "FIRST");
    return NEW(ctx->arena, Expr, .kind = EXPR_SORT_KEY, .type = value->type,
               .nullable = value->nullable, .inputs = LIST_OF(ctx->arena, ExprList, value),
               .label = label, .origin = value->origin, .order = order);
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

bool expr_has_flag(const Expr *expr, FunctionFlag flag) {
    return (expr_is_call(expr) && expr->call.function->flags & flag) ||
           exprs_have_flag(expr->inputs, flag);
}

bool exprs_have_flag(ExprList exprs, FunctionFlag flag) {
    FOR_EACH (expr, exprs)
        if (expr_has_flag(*expr, flag))
            return true;
    return false;
}

bool exprs_are_deterministic(ExprList exprs) {
    return !exprs_have_flag(exprs, NONDETERMINISTIC | READS_POSITION);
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
        while (lambdas && !columns_have(lambdas->parameters, expr->column))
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
    if (!expr_is_call(expr) || expr->call.function->flags & NEVER_FAILS)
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
