// DataFrame.transpose. Its columns are the input's rows, so it reads them while it is analysed.
#include "analyzer/relations.h"
#include "functions/cast.h"

static Status resolve_index(const Scope *scope, const Spec *spec, Named *out) {
    Ctx *ctx = scope->ctx;
    if (spec->exprs.count > 1 || scope->input->attributes.count == 0)
        return raise_error(ctx, E_TRANSPOSE_INVALID_INDEX_COLUMN,
                           "transpose needs one index column.");
    const Attribute *first = scope->input->attributes.items[0];
    *out = (Named){expr_column(ctx, first->column), first->column.name, first};
    if (spec->exprs.count > 0)
        TRY(resolve_named(scope, spec->exprs.items[0], out));
    if (!out->attribute || type_is_nested(out->value->type))
        return raise_error(
            ctx, E_TRANSPOSE_INVALID_INDEX_COLUMN,
            "The index of transpose must be a column of an atomic type, and \"%s\" is not.",
            out->value->label);
    return OK;
}

// Unlike decimals, or a decimal and an integer, meet as DOUBLE.
static const Type *common_type(Ctx *ctx, TypeList types) {
    const Type *common = types.count > 0 ? wider_without_strings(ctx, types) : &type_string;
    FOR_EACH (type, types)
        if (common && common->kind == TYPE_DECIMAL && (*type)->kind != TYPE_VOID &&
            !type_equal(*type, common))
            return &type_double;
    return common;
}

// The index and then the other columns, cast to `type`, in the rows that have an index.
static Spec *query_rows(Ctx *ctx, const Spec *spec, AttributeList columns, ColumnId index,
                        const Type *type) {
    Arena *arena = ctx->arena;
    Spec *numbered = spec_unary(arena, SPEC_TO_DF, spec_input(spec), (SpecExprList){0});
    SpecExprList items = LIST_OF(arena, SpecExprList, NULL);
    FOR_EACH (attribute, columns) {
        const char *name = arena_printf(arena, "c%zu", numbered->names.count);
        list_push(arena, &numbered->names, name);
        if ((*attribute)->column.id == index)
            items.items[0] = spec_column(arena, name);
        else
            list_push(arena, &items, spec_cast(arena, spec_column(arena, name), type));
    }
    SpecExpr *has_index =
        spec_operator(arena, "isnotnull", LIST_OF(arena, SpecExprList, items.items[0]));
    return spec_unary(
        arena, SPEC_PROJECT,
        spec_unary(arena, SPEC_FILTER, numbered, LIST_OF(arena, SpecExprList, has_index)), items);
}

static Status turn_rows(Ctx *ctx, const Batch *rows, const Vector *keys, const Type *type,
                        Plan **out) {
    const Vector *names;
    TRY(print_vector(ctx, ctx->arena, rows->columns[0], PRINT_CAST, &names));
    Batch turned = batch_new(ctx->arena, rows->count + 1, keys->count, NULL);
    ColumnList output = LIST_OF(ctx->arena, ColumnList, column_new("key", &type_string, false));
    turned.columns[0] = keys;
    for (size_t row = 0; row < rows->count; row++) {
        Vector *column = vector_new(ctx->arena, type, 0);
        for (size_t i = 1; i < rows->width; i++)
            vector_append_range(ctx->arena, column, rows->columns[i], row, 1);
        turned.columns[row + 1] = column;
        list_push(ctx->arena, &output,
                  column_new(str_copy(ctx->arena, vector_string(names, row)), type, true));
    }
    *out = plan_values(ctx, output, LIST_OF(ctx->arena, BatchList, turned));
    return OK;
}

Status analyze_transpose(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    Named index;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Scope scope = scope_of(analyzer, CLAUSE_OTHER, input);
    TRY(resolve_index(&scope, spec, &index));
    ColumnId index_id = index.attribute->column.id;
    Vector *keys = vector_new(ctx->arena, &type_string, 0);
    TypeList types = {0};
    FOR_EACH (attribute, input->attributes) {
        if ((*attribute)->column.id == index_id)
            continue;
        vector_append_string(ctx->arena, keys, str_of((*attribute)->column.name));
        list_push(ctx->arena, &types, (*attribute)->column.type);
    }
    const Type *type = common_type(ctx, types);
    if (!type)
        return raise_error(ctx, E_TRANSPOSE_NO_LEAST_COMMON_TYPE,
                           "The columns to transpose have no type in common.");
    int64_t most = setting_integer(ctx, "spark.sql.transposeMaxValues");
    Batch rows;
    TRY(collect_first_rows(analyzer, spec, query_rows(ctx, spec, input->attributes, index_id, type),
                           most + 1, &rows));
    if ((int64_t)rows.count > most)
        return raise_error(ctx, E_TRANSPOSE_EXCEED_ROW_LIMIT,
                           "There are more than %lld rows to transpose. If that is meant, raise "
                           "spark.sql.transposeMaxValues.",
                           (long long)most);
    Plan *plan;
    TRY(turn_rows(ctx, &rows, keys, type, &plan));
    *out = resolved_new(ctx, plan);
    return OK;
}
