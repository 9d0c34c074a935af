// DataFrame.na: fill, drop and replace.
#include "analyzer/relations.h"
#include "base/hash.h"
#include "eval/bind.h"

static Status resolve_targets(const Scope *scope, NameList names, NamedList *out) {
    if (names.count == 0)
        return expand_star(scope, spec_star(scope->ctx->arena), out);
    FOR_EACH (name, names) {
        SpecExpr column = {SPEC_EXPR_COLUMN, .reference.name.text = *name};
        Named target;
        TRY(resolve_named(scope, &column, &target));
        list_push(scope->ctx->arena, out, target);
    }
    return OK;
}

static bool is_spelled_alike(const Resolved *input, const Named *target) {
    FOR_EACH (attribute, input->attributes)
        if ((*attribute)->column.id == target->attribute->column.id &&
            strcmp((*attribute)->column.name, target->name) == 0)
            return true;
    return false;
}

// Gives `value` the column's new value, or leaves it as the column. `target` is its position among
// the names.
typedef Status Change(const Scope *scope, const Spec *spec, size_t target, Expr **value);

static Status change_columns(const Analyzer *analyzer, const Spec *spec, Change *change,
                             Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Scope scope = scope_of(analyzer, CLAUSE_OTHER, input);
    NamedList targets = {0};
    TRY(resolve_targets(&scope, spec->names, &targets));
    Map by_column = {ctx->arena};
    FOR_EACH (target, targets) {
        if (!target->attribute && spec->kind == SPEC_REPLACE)
            return raise_as(
                ctx, EXCEPTION_UNSUPPORTED, E_UNSUPPORTED_FEATURE__REPLACE_NESTED_COLUMN,
                "`%s` is nested, and values can be replaced only in whole columns.", target->name);
        // As in Spark, replace passes over a column that is named in another letter case.
        if (target->attribute && (spec->kind != SPEC_REPLACE || is_spelled_alike(input, target)))
            *map_slot_id(&by_column, target->attribute->column.id) = target;
    }
    ExprList values = {0};
    NameList names = {0};
    FOR_EACH (attribute, input->attributes) {
        Column column = (*attribute)->column;
        Expr *value = expr_column(ctx, column);
        const Named *target = map_get_id(&by_column, column.id);
        if (target)
            TRY(change(&scope, spec, (size_t)(target - targets.items), &value));
        list_push(ctx->arena, &values, value);
        list_push(ctx->arena, &names, column.name);
    }
    *out = resolved_project(ctx, input, values, names);
    return OK;
}

// As in Spark, a string suits no column that has a collation.
static bool literal_suits(const Type *literal, const Type *column) {
    return type_is_numeric(literal) ? type_is_numeric(column)
                                    : literal->kind == column->kind && !column->collation;
}

static Status literal_as(Ctx *ctx, const SpecExpr *spec, const Type *type, Expr **out) {
    return build_cast(ctx, expr_literal(ctx, spec->literal), type, session_mode(ctx), out);
}

static Status fill_column(const Scope *scope, const Spec *spec, size_t target, Expr **value) {
    Ctx *ctx = scope->ctx;
    const Type *type = (*value)->type;
    bool is_shared = spec->exprs.count == 1;
    const SpecExpr *given = spec->exprs.items[is_shared ? 0 : target];
    if (is_shared && !literal_suits(given->literal->type, type))
        return OK;
    Expr *filler;
    TRY(literal_as(ctx, given, type, &filler));
    return resolve_template(
        scope,
        type_is_floating(type) ? "coalesce(IF(isnan(value), NULL, value), filler)"
                               : "coalesce(value, filler)",
        LIST_OF(ctx->arena, NamedList, {*value, "value"}, {filler, "filler"}), value);
}

Status analyze_fill_nulls(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    return change_columns(analyzer, spec, fill_column, out);
}

// Numbers are compared, and converted, by way of DOUBLE.
static Status replacement_literal(Ctx *ctx, const SpecExpr *spec, Expr **out) {
    const Type *type = spec->literal->type;
    return literal_as(ctx, spec, type_is_numeric(type) ? &type_double : type, out);
}

static Status replace_in_column(const Scope *scope, const Spec *spec, UNUSED size_t target,
                                Expr **value) {
    Ctx *ctx = scope->ctx;
    const Type *type = (*value)->type;
    if (spec->exprs.count == 0 || !literal_suits(spec->exprs.items[0]->literal->type, type))
        return OK;
    ExprList branches = {0};
    for (size_t i = 0; i < spec->exprs.count; i += 2) {
        Expr *old, *new, *matches;
        TRY(replacement_literal(ctx, spec->exprs.items[i], &old));
        TRY(replacement_literal(ctx, spec->exprs.items[i + 1], &new));
        TRY(bind_call(ctx, "=", LIST_OF(ctx->arena, ExprList, expr_copy(ctx, *value), old),
                      &matches));
        TRY(build_cast(ctx, new, type, session_mode(ctx), &new));
        list_extend(ctx->arena, &branches, LIST_OF(ctx->arena, ExprList, matches, new));
    }
    list_push(ctx->arena, &branches, *value);
    *value = expr_case(ctx, branches);
    return OK;
}

Status analyze_replace(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    return change_columns(analyzer, spec, replace_in_column, out);
}

// Adds the tests up as a balanced tree, so that a wide table does not make a deep expression.
static Status count_true(const Scope *scope, Expr **tests, size_t count, Expr **out) {
    Arena *arena = scope->ctx->arena;
    if (count == 1)
        return resolve_template(scope, "IF(test, 1, 0)",
                                LIST_OF(arena, NamedList, {*tests, "test"}), out);
    Expr *left, *right;
    TRY(count_true(scope, tests, count / 2, &left));
    TRY(count_true(scope, tests + count / 2, count - count / 2, &right));
    return bind_call(scope->ctx, "+", LIST_OF(arena, ExprList, left, right), out);
}

Status analyze_drop_nulls(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Scope scope = scope_of(analyzer, CLAUSE_OTHER, input);
    NamedList targets = {0};
    TRY(resolve_targets(&scope, spec->names, &targets));
    ExprList tests = {0};
    FOR_EACH (target, targets) {
        Expr *test;
        TRY(resolve_template(&scope,
                             type_is_floating(target->value->type)
                                 ? "value IS NOT NULL AND NOT isnan(value)"
                                 : "value IS NOT NULL",
                             LIST_OF(ctx->arena, NamedList, {target->value, "value"}), &test));
        list_push(ctx->arena, &tests, test);
    }
    Expr *condition = expr_and(ctx, tests);
    if (spec->exprs.count > 0) {
        Expr *present = expr_integer(ctx, &type_int, 0),
             *least = expr_literal(ctx, spec->exprs.items[0]->literal);
        if (tests.count > 0)
            TRY(count_true(&scope, tests.items, tests.count, &present));
        TRY(bind_call(ctx, ">=", LIST_OF(ctx->arena, ExprList, present, least), &condition));
    }
    Plan *plan;
    TRY(build_filter(ctx, input->plan, condition, &plan));
    *out = resolved_over(ctx, input, plan);
    return OK;
}
