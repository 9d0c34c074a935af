#include "spec/spec.h"

SpecName spec_name_of(Arena *arena, const char *part) {
    return (SpecName){.parts = LIST_OF(arena, NameList, part)};
}

SpecExpr *spec_expr_new(Arena *arena, SpecExprKind kind, SpecExprList inputs) {
    SpecExpr *expr = NEW_ARRAY(arena, SpecExpr, 1); // zeroes the whole union, as NEW need not
    expr->kind = kind;
    expr->inputs = inputs;
    return expr;
}

SpecExpr *spec_expr_unary(Arena *arena, SpecExprKind kind, SpecExpr *input) {
    SpecExpr *expr = spec_expr_new(arena, kind, LIST_OF(arena, SpecExprList, input));
    expr->origin = input->origin;
    return expr;
}

SpecExpr *spec_literal(Arena *arena, const Vector *literal) {
    SpecExpr *expr = spec_expr_new(arena, SPEC_EXPR_LITERAL, (SpecExprList){0});
    expr->literal = literal;
    return expr;
}

SpecExpr *spec_int(Arena *arena, int32_t value) {
    return spec_literal(arena, literal_integer(arena, &type_int, value));
}

SpecExpr *spec_string(Arena *arena, const char *value) {
    return spec_literal(arena, literal_string(arena, &type_string, str_of(value)));
}

SpecExpr *spec_column(Arena *arena, const char *name) {
    SpecExpr *column = spec_expr_new(arena, SPEC_EXPR_COLUMN, (SpecExprList){0});
    column->reference.name = spec_name_of(arena, name);
    return column;
}

SpecExprList spec_columns(Arena *arena, NameList names) {
    SpecExprList columns = {0};
    FOR_EACH (name, names)
        list_push(arena, &columns, spec_column(arena, *name));
    return columns;
}

SpecExpr *spec_star(Arena *arena) {
    return spec_expr_new(arena, SPEC_EXPR_STAR, (SpecExprList){0});
}

SpecExpr *spec_call(Arena *arena, const char *name, SpecExprList arguments) {
    SpecExpr *call = spec_expr_new(arena, SPEC_EXPR_CALL, arguments);
    call->call.name = spec_name_of(arena, name);
    return call;
}

SpecExpr *spec_operator(Arena *arena, const char *name, SpecExprList arguments) {
    SpecExpr *call = spec_call(arena, name, arguments);
    call->call.is_operator = true;
    return call;
}

SpecExpr *spec_alias(Arena *arena, SpecExpr *value, const char *name) {
    SpecExpr *alias = spec_expr_unary(arena, SPEC_EXPR_ALIAS, value);
    alias->alias.names = LIST_OF(arena, NameList, name);
    return alias;
}

SpecExpr *spec_cast(Arena *arena, SpecExpr *value, const Type *type) {
    SpecExpr *cast = spec_expr_unary(arena, SPEC_EXPR_CAST, value);
    cast->cast.target.type = type;
    return cast;
}

SpecExpr *spec_sort_key(Arena *arena, SpecExpr *value, SortOrder order) {
    SpecExpr *key = spec_expr_unary(arena, SPEC_EXPR_SORT_KEY, value);
    key->order = order;
    return key;
}

bool spec_is_operator(const SpecExpr *expr, const char *name) {
    return expr->kind == SPEC_EXPR_CALL && expr->call.is_operator &&
           strcmp(expr->call.name.parts.items[0], name) == 0;
}

Spec *spec_leaf(Arena *arena, SpecKind kind) {
    Spec *spec = NEW_ARRAY(arena, Spec, 1);
    spec->kind = kind;
    return spec;
}

Spec *spec_table(Arena *arena, SpecName name) {
    Spec *table = spec_leaf(arena, SPEC_TABLE);
    table->table.name = name;
    return table;
}

Spec *spec_plan(Arena *arena, const struct Plan *plan) {
    Spec *spec = spec_leaf(arena, SPEC_PLAN);
    spec->plan = plan;
    return spec;
}

Spec *spec_unary(Arena *arena, SpecKind kind, Spec *input, SpecExprList exprs) {
    Spec *spec = spec_leaf(arena, kind);
    spec->inputs = LIST_OF(arena, SpecList, input);
    spec->exprs = exprs;
    spec->origin = input->origin;
    return spec;
}

Spec *spec_binary(Arena *arena, SpecKind kind, Spec *left, Spec *right) {
    Spec *spec = spec_leaf(arena, kind);
    spec->inputs = LIST_OF(arena, SpecList, left, right);
    spec->origin = left->origin;
    return spec;
}

Spec *spec_with_alias(Arena *arena, Spec *input, const char *name) {
    Spec *alias = spec_unary(arena, SPEC_ALIAS, input, (SpecExprList){0});
    alias->named.name = name;
    return alias;
}

Spec *spec_sql(Arena *arena, const char *text) {
    Spec *sql = spec_leaf(arena, SPEC_SQL);
    sql->text = text;
    return sql;
}

bool spec_has_subquery(const SpecExpr *expr) {
    FOR_EACH (input, expr->inputs)
        if (spec_has_subquery(*input))
            return true;
    return expr->kind == SPEC_EXPR_SUBQUERY;
}
