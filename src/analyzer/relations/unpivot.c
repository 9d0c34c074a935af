// UNPIVOT: a copy of each row for each set of value columns.
#include "analyzer/relations.h"
#include "eval/bind.h"

// The columns that make one output row, and what that row is called.
typedef struct {
    const char *name;
    NamedList columns;
} ValueSet;

typedef LIST(ValueSet) ValueSetList;

static Status resolve_value_set(const Scope *scope, const SpecExpr *spec, ValueSetList *out) {
    Ctx *ctx = scope->ctx;
    const char *alias = spec->kind == SPEC_EXPR_ALIAS ? spec->alias.names.items[0] : NULL;
    const SpecExpr *row = alias ? spec_expr_input(spec, 0) : spec;
    NamedList columns = {0};
    TRY(resolve_named_list(scope, row->inputs, &columns));
    if (row->inputs.count == 1 && spec_is_star(spec_expr_input(row, 0))) {
        FOR_EACH (column, columns)
            list_push(ctx->arena, out, (ValueSet){column->name, {column, 1, 1}});
        return OK;
    }
    Text name = {ctx->arena};
    FOR_EACH (column, columns)
        text_printf(&name, "%s%s", column == columns.items ? "" : "_", column->name);
    list_push(ctx->arena, out, (ValueSet){alias ? alias : text_finish(&name), columns});
    return OK;
}

// The input's columns that are not among `given`, which must all be plain columns.
static Status other_columns(Ctx *ctx, const Resolved *input, NamedList given, NamedList *out) {
    AttributeList used = {0};
    FOR_EACH (named, given) {
        if (!named->attribute)
            return raise_error(
                ctx, E_UNPIVOT_REQUIRES_ATTRIBUTES,
                "UNPIVOT must work out the other columns, so \"%s\" must be a column.",
                named->value->label);
        list_push(ctx->arena, &used, named->attribute);
    }
    FOR_EACH (attribute, input->attributes) {
        Column column = (*attribute)->column;
        if (!attributes_have(used, column.id))
            list_push(ctx->arena, out, (Named){expr_column(ctx, column), column.name, *attribute});
    }
    return OK;
}

static Status resolve_columns(const Scope *scope, const SpecUnpivot *spec, NamedList *ids,
                              ValueSetList *sets) {
    Ctx *ctx = scope->ctx;
    NamedList values = {0};
    TRY(resolve_named_list(scope, spec->ids, ids));
    FOR_EACH (value, spec->values)
        TRY(resolve_value_set(scope, *value, sets));
    FOR_EACH (set, *sets)
        list_extend(ctx->arena, &values, set->columns);
    if (!spec->has_ids)
        TRY(other_columns(ctx, scope->input, values, ids));
    if (!spec->has_values) {
        TRY(other_columns(ctx, scope->input, *ids, &values));
        FOR_EACH (value, values)
            list_push(ctx->arena, sets, (ValueSet){value->name, {value, 1, 1}});
    }
    if (sets->count == 0)
        return raise_error(ctx, E_UNPIVOT_REQUIRES_VALUE_COLUMNS, "UNPIVOT has no value columns.");
    FOR_EACH (set, *sets)
        if (set->columns.count != spec->value_columns.count)
            return raise_error(ctx, E_UNPIVOT_VALUE_SIZE_MISMATCH,
                               "`%s` has %zu columns, but UNPIVOT names %zu.", set->name,
                               set->columns.count, spec->value_columns.count);
    return OK;
}

// Casts column `index` of every set to one type.
static Status unify_values(Ctx *ctx, ValueSetList sets, size_t index, const char *name,
                           Column *out) {
    TypeList types = {0};
    FOR_EACH (set, sets)
        list_push(ctx->arena, &types, set->columns.items[index].value->type);
    *out = column_new(name, wider_without_strings(ctx, types), false);
    if (!out->type)
        return raise_error(ctx, E_UNPIVOT_VALUE_DATA_TYPE_MISMATCH,
                           "The columns that go into `%s` have no type in common.", name);
    FOR_EACH (set, sets) {
        Expr **value = &set->columns.items[index].value;
        *value = bind_implicit_cast(ctx, *value, out->type);
        out->nullable |= (*value)->nullable;
    }
    return OK;
}

static Status drop_null_rows(Ctx *ctx, ColumnList values, Plan **plan) {
    ExprList tests = {0};
    FOR_EACH (column, values) {
        Expr *test;
        TRY(bind_call(ctx, "isnotnull", LIST_OF(ctx->arena, ExprList, expr_column(ctx, *column)),
                      &test));
        list_push(ctx->arena, &tests, test);
    }
    return build_filter(ctx, *plan, expr_or(ctx, tests), plan);
}

Status analyze_unpivot(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    const SpecUnpivot *unpivot = &spec->unpivot;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Scope scope = scope_of(analyzer, CLAUSE_OTHER, input);
    NamedList ids = {0};
    ValueSetList sets = {0};
    TRY(resolve_columns(&scope, unpivot, &ids, &sets));

    ColumnList output = {0}, values = {0};
    FOR_EACH (id, ids)
        list_push(ctx->arena, &output, column_new(id->name, id->value->type, id->value->nullable));
    list_push(ctx->arena, &output, column_new(unpivot->name_column, &type_string, false));
    for (size_t i = 0; i < unpivot->value_columns.count; i++) {
        Column column;
        TRY(unify_values(ctx, sets, i, unpivot->value_columns.items[i], &column));
        list_push(ctx->arena, &values, column);
    }
    list_extend(ctx->arena, &output, values);
    ExprList exprs = {0};
    FOR_EACH (set, sets) {
        FOR_EACH (id, ids)
            list_push(ctx->arena, &exprs, expr_copy(ctx, id->value));
        list_push(ctx->arena, &exprs, build_string(ctx, set->name));
        FOR_EACH (column, set->columns)
            list_push(ctx->arena, &exprs, column->value);
    }
    Plan *plan = plan_expand(ctx, input->plan, exprs, output);
    if (unpivot->exclude_nulls)
        TRY(drop_null_rows(ctx, values, &plan));
    *out = resolved_new(ctx, plan);
    (*out)->inputs[0] = input;
    for (size_t i = 0; i < ids.count; i++)
        if (ids.items[i].attribute)
            (*out)->attributes.items[i] =
                attribute_with_column(ctx, ids.items[i].attribute, output.items[i]);
    return OK;
}
