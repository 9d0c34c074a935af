// PIVOT: one aggregate with a FILTER for each value and each aggregate that was written.
#include "analyzer/relations.h"
#include "analyzer/select/select.h"
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "functions/cast.h"
#include "plan/rewrite.h"

typedef struct {
    const Analyzer *analyzer;
    Expr *column;
    NamedList values; // literals of the column's type
    NamedList results;
    Aggregation written; // the aggregates that `results` read, before any FILTER for a value
} Pivot;

static Status resolve_results(Pivot *pivot, const Resolved *input, SpecExprList specs) {
    Ctx *ctx = pivot->analyzer->ctx;
    Scope scope = scope_of(pivot->analyzer, CLAUSE_SELECT, input);
    scope.aggregation = &pivot->written;
    TRY(resolve_named_list(&scope, specs, &pivot->results));
    FOR_EACH (result, pivot->results)
        if (expr_reads_any(result->value, input->plan->output))
            return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                            "In PIVOT, \"%s\" reads a column outside any aggregate.",
                            result->value->label);
    return OK;
}

// ---- Values

static Status add_value(Pivot *pivot, Expr *value, const char *name) {
    Ctx *ctx = pivot->analyzer->ctx;
    const Type *type = type_as_nullable(ctx->arena, pivot->column->type);
    if (!expr_is_foldable(value))
        return raise_at(ctx, value->origin, E_NON_LITERAL_PIVOT_VALUES,
                        "The values of PIVOT must be constants, and \"%s\" is not.", value->label);
    if (!cast_is_allowed(value->type, type, MODE_LEGACY))
        return raise_at(ctx, value->origin, E_PIVOT_VALUE_DATA_TYPE_MISMATCH,
                        "The value \"%s\" is %s, but the pivot column is %s.", value->label,
                        type_sql(ctx->arena, value->type), type_sql(ctx->arena, type));
    const Vector *literal, *text;
    TRY(evaluate_constant(ctx, value, &literal));
    if (!name) {
        TRY(print_vector(ctx, ctx->arena, literal, PRINT_CAST, &text));
        name = vector_is_valid(text, 0) ? str_copy(ctx->arena, vector_string(text, 0)) : "null";
    }
    TRY(evaluate_constant(ctx, bind_implicit_cast(ctx, expr_literal(ctx, literal), type),
                          &literal));
    list_push(ctx->arena, &pivot->values, (Named){expr_literal(ctx, literal), name});
    return OK;
}

static Status resolve_values(Pivot *pivot, const Scope *scope, SpecExprList specs) {
    FOR_EACH (spec, specs) {
        Named value;
        TRY(resolve_named(scope, *spec, &value));
        TRY(add_value(pivot, value.value, (*spec)->kind == SPEC_EXPR_ALIAS ? value.name : NULL));
    }
    return OK;
}

// Runs a query of its own for the column's distinct values, in order.
static Status find_values(Pivot *pivot, const Spec *spec) {
    const Analyzer *analyzer = pivot->analyzer;
    Ctx *ctx = analyzer->ctx;
    Arena *arena = ctx->arena;
    int64_t most = setting_integer(ctx, "spark.sql.pivotMaxValues");
    Spec *query = spec_unary(arena, SPEC_PROJECT, spec_input(spec),
                             LIST_OF(arena, SpecExprList, spec->pivot.column));
    query = spec_unary(arena, SPEC_DISTINCT, query, (SpecExprList){0});
    Batch rows;
    TRY(collect_first_rows(analyzer, spec, query, most + 1, &rows));
    if ((int64_t)rows.count > most)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "The pivot column has more than %lld values. If that is meant, raise "
                        "spark.sql.pivotMaxValues.",
                        (long long)most);
    for (size_t row = 0; row < rows.count; row++) {
        const Vector *value = vector_copy(arena, vector_slice(arena, rows.columns[0], row, 1));
        TRY(add_value(pivot, expr_literal(ctx, value), NULL));
    }
    return OK;
}

// ---- The aggregate

// When every result is a number or a BOOLEAN, Spark pivots in two steps. A value that has no rows
// then gives NULL, even for count.
static bool absence_gives_null(const Pivot *pivot) {
    FOR_EACH (result, pivot->results)
        if (!type_is_numeric(result->value->type) && result->value->type->kind != TYPE_BOOLEAN)
            return false;
    return true;
}

static Status add_filtered(Select *select, const Expr *call, const Expr *matches, Expr **out) {
    Ctx *ctx = select->scope.ctx;
    Expr *filtered = expr_copy(ctx, call);
    aggregate_add_filter(ctx, filtered, expr_copy(ctx, matches));
    return aggregation_add(ctx, &select->aggregation, filtered, out);
}

// These are NULL over no rows anyway.
static bool is_null_over_nothing(const Pivot *pivot, const Expr *result) {
    FOR_EACH (call, pivot->written.calls) {
        Role role = expr_role(call->call);
        if (expr_is_column(result, call->column.id))
            return role == ROLE_SUM || role == ROLE_AVERAGE || role == ROLE_MIN || role == ROLE_MAX;
    }
    return false;
}

static Status null_unless_present(Select *select, const Expr *matches, Expr **value) {
    Ctx *ctx = select->scope.ctx;
    Expr *count, *is_present;
    TRY(bind_call(ctx, "count", LIST_OF(ctx->arena, ExprList, expr_integer(ctx, &type_int, 1)),
                  &count));
    TRY(add_filtered(select, count, matches, &count));
    TRY(bind_call(ctx, ">",
                  LIST_OF(ctx->arena, ExprList, count, expr_integer(ctx, &type_bigint, 0)),
                  &is_present));
    *value = build_value_or_null(ctx, is_present, *value);
    return OK;
}

static Status add_columns_for(const Pivot *pivot, Select *select, Named value) {
    Ctx *ctx = select->scope.ctx;
    Expr *matches;
    TRY(bind_call(ctx, "<=>",
                  LIST_OF(ctx->arena, ExprList, expr_copy(ctx, pivot->column), value.value),
                  &matches));
    Substitution filtered = {ctx->arena};
    FOR_EACH (call, pivot->written.calls) {
        Expr *column;
        TRY(add_filtered(select, call->call, matches, &column));
        *map_slot_id(&filtered, call->column.id) = column;
    }
    FOR_EACH (result, pivot->results) {
        Expr *cell = expr_copy(ctx, result->value);
        TRY(substitute_in_expr(ctx, &filtered, &cell));
        if (absence_gives_null(pivot) && !is_null_over_nothing(pivot, result->value))
            TRY(null_unless_present(select, matches, &cell));
        const char *name = pivot->results.count == 1
                               ? value.name
                               : arena_printf(ctx->arena, "%s_%s", value.name, result->name);
        select_add_named(select, (Named){cell, name});
    }
    return OK;
}

// In SQL, the keys are the columns that the clause does not mention.
static Status add_keys(const Pivot *pivot, const SpecPivot *spec, Select *select) {
    Ctx *ctx = select->scope.ctx;
    FOR_EACH (key, spec->keys)
        TRY(select_add(select, *key));
    if (spec->has_keys)
        return OK;
    ColumnList mentioned = {0};
    expr_collect_columns(ctx->arena, pivot->column, &mentioned);
    FOR_EACH (call, pivot->written.calls)
        expr_collect_columns(ctx->arena, call->call, &mentioned);
    FOR_EACH (attribute, select->scope.input->attributes)
        if (!columns_have(mentioned, (*attribute)->column.id))
            select_add_named(select,
                             (Named){expr_column(ctx, (*attribute)->column), NULL, *attribute});
    return OK;
}

Status analyze_pivot(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Scope scope = scope_of(analyzer, CLAUSE_OTHER, input);
    Pivot pivot = {analyzer, .written = {input}};
    TRY(resolve_expr(&scope, spec->pivot.column, &pivot.column));
    if (!type_is_orderable(pivot.column->type))
        return raise_error(ctx, E_INCOMPARABLE_PIVOT_COLUMN,
                           "Cannot pivot on \"%s\", because values of type %s cannot be compared.",
                           pivot.column->label, type_sql(ctx->arena, pivot.column->type));
    TRY(resolve_results(&pivot, input, spec->pivot.aggregates));
    TRY(spec->pivot.values.count > 0 ? resolve_values(&pivot, &scope, spec->pivot.values)
                                     : find_values(&pivot, spec));

    Select *select = select_new(analyzer, input);
    TRY(add_keys(&pivot, &spec->pivot, select));
    ExprList keys = {0};
    FOR_EACH (item, select->items)
        if (key_position(keys, item->value) < 0)
            list_push(ctx->arena, &keys, item->value);
    FOR_EACH (value, pivot.values)
        TRY(add_columns_for(&pivot, select, *value));
    TRY(aggregation_build(ctx, &select->aggregation, keys, NULL));
    TRY(select_finish(select, NULL, out));
    resolved_seal(*out);
    return OK;
}
