// VALUES. Its rows are evaluated now, into one batch.
#include "analyzer/relations.h"
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "functions/coercion.h"
#include "types/collation.h"

// Whether making `from` a `to` turns a string into something else, or the reverse.
static bool promotes_string(const Type *from, const Type *to) {
    if (from->kind == TYPE_VOID)
        return false;
    for (size_t i = 0; from->kind == to->kind && i < from->fields.count; i++)
        if (promotes_string(type_child(from, i), type_child(to, i)))
            return true;
    return (from->kind == TYPE_STRING) != (to->kind == TYPE_STRING);
}

const Type *wider_without_strings(Ctx *ctx, TypeList types) {
    const Type *common = coerce_wider(ctx, types.items, types.count);
    FOR_EACH (type, types)
        if (common && (promotes_string(*type, common) || !collations_agree(*type, common)))
            return NULL;
    return common;
}

static Status resolve_rows(const Analyzer *analyzer, const Spec *spec, size_t *width,
                           ExprList *cells) {
    Ctx *ctx = analyzer->ctx;
    Scope scope = scope_of(analyzer, CLAUSE_VALUES, NULL);
    *width = spec->names.count > 0 ? spec->names.count : spec->exprs.items[0]->inputs.count;
    for (size_t i = 0; i < spec->exprs.count; i++) {
        const SpecExpr *row = spec->exprs.items[i];
        if (row->inputs.count != *width)
            return raise_at(ctx, row->origin, E_INVALID_INLINE_TABLE__NUM_COLUMNS_MISMATCH,
                            "Row %zu of VALUES has %zu columns, and should have %zu.", i + 1,
                            row->inputs.count, *width);
        FOR_EACH (item, row->inputs) {
            Expr *cell;
            TRY(resolve_expr(&scope, *item, &cell));
            if (!expr_is_foldable(cell))
                return raise_at(ctx, cell->origin,
                                E_INVALID_INLINE_TABLE__CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE,
                                "VALUES takes only constants, and \"%s\" is not one.", cell->label);
            list_push(ctx->arena, cells, cell);
        }
    }
    return OK;
}

static Status append_cell(Ctx *ctx, Vector *column, Expr *cell) {
    cell = bind_implicit_cast(ctx, cell, column->type);
    const Vector *value = cell->kind == EXPR_LITERAL ? cell->literal : NULL;
    if (!value && evaluate_constant(ctx, cell, &value) != OK)
        return raise_at(ctx, cell->origin, E_INVALID_INLINE_TABLE__FAILED_SQL_EXPRESSION_EVALUATION,
                        "\"%s\" in VALUES cannot be evaluated. %s", cell->label,
                        name_copy(ctx->arena, ctx->error.message));
    vector_append_range(ctx->arena, column, value, 0, 1);
    return OK;
}

// `cells` are those of this column.
static Status evaluate_column(Ctx *ctx, const char *name, ExprList cells, Column *column,
                              const Vector **out) {
    TypeList types = {0};
    bool nullable = false;
    FOR_EACH (cell, cells) {
        if (types.count == 0 || !type_equal(types.items[types.count - 1], (*cell)->type))
            list_push(ctx->arena, &types, (*cell)->type);
        nullable |= (*cell)->nullable;
    }
    const Type *type = wider_without_strings(ctx, types);
    if (!type)
        return raise_error(ctx, E_INVALID_INLINE_TABLE__INCOMPATIBLE_TYPES_IN_INLINE_TABLE,
                           "The values of the column `%s` have no type in common.", name);
    Vector *vector = vector_new(ctx->arena, type, 0);
    FOR_EACH (cell, cells)
        TRY(append_cell(ctx, vector, *cell));
    *column = column_new(name, type, nullable);
    *out = vector;
    return OK;
}

static Status evaluate_rows(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    size_t width, count = spec->exprs.count;
    ExprList cells = {0}, of_column = {RAW_ARRAY(ctx->arena, Expr *, count), count, count};
    TRY(resolve_rows(analyzer, spec, &width, &cells));
    ColumnList output = {RAW_ARRAY(ctx->arena, Column, width), width, width};
    Batch batch = batch_new(ctx->arena, width, count, NULL);
    for (size_t i = 0; i < width; i++) {
        for (size_t row = 0; row < count; row++)
            of_column.items[row] = cells.items[row * width + i];
        const char *name = spec->names.count > 0 ? spec->names.items[i]
                                                 : arena_printf(ctx->arena, "col%zu", i + 1);
        TRY(evaluate_column(ctx, name, of_column, &output.items[i], &batch.columns[i]));
    }
    *out = resolved_new(ctx, plan_values(ctx, output, LIST_OF(ctx->arena, BatchList, batch)));
    return OK;
}

Status analyze_values(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    if (evaluate_rows(analyzer, spec, out) == OK)
        return OK;
    FOR_EACH (row, spec->exprs)
        FOR_EACH (cell, (*row)->inputs)
            if ((*cell)->kind != SPEC_EXPR_LITERAL)
                return FAILED;
    analyzer->ctx->error.exception = EXCEPTION_PARSE; // Spark evaluates literals as it parses
    return FAILED;
}
