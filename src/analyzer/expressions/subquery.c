// Scalar, EXISTS and IN subqueries. They stay in the expression for the optimizer to decorrelate.
#include "analyzer/relations.h"
#include "eval/bind.h"
#include "eval/collation_precedence.h"
#include "types/collation.h"

Status refuse_correlated(Ctx *ctx, const Resolved *resolved, const char *what) {
    if (!resolved->is_correlated)
        return OK;
    return raise_error(
        ctx,
        E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED,
        "In a subquery, %s cannot read columns of the outer query.", what);
}

Status find_subquery_spec(const Analyzer *analyzer, const SpecExpr *spec, const Spec **out) {
    *out = spec->subquery.query;
    FOR_EACH (reference, analyzer->references)
        if (!*out && (*reference)->plan_id.present &&
            (*reference)->plan_id.value == spec->subquery.plan_id.value)
            *out = *reference;
    return *out ? OK
                : raise_error(analyzer->ctx, E_CANNOT_RESOLVE_DATAFRAME_COLUMN,
                              "The DataFrame of a subquery was not sent with the plan.");
}

static Expr *subquery_new(Ctx *ctx, SubqueryKind kind, Plan *plan) {
    return NEW(ctx->arena, Expr, .kind = EXPR_SUBQUERY, .type = &type_boolean,
               .label = "scalarsubquery()", .subquery = {kind, plan});
}

Status build_scalar_subquery(Ctx *ctx, Plan *plan, Expr **out) {
    if (plan->output.count != 1)
        return raise_error(
            ctx, E_INVALID_SUBQUERY_EXPRESSION__SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN,
            "A scalar subquery must give one column, and this one gives %zu.", plan->output.count);
    *out = subquery_new(ctx, SUBQUERY_SCALAR, plan);
    (*out)->type = plan->output.items[0].type;
    (*out)->nullable = true;
    return OK;
}

// Casts each value and its column to their common type.
static Status match_in_types(Ctx *ctx, Expr *in) {
    Plan *plan = in->subquery.plan;
    ExprList columns = exprs_of_columns(ctx, plan->output);
    ColumnList output = list_clone(ctx->arena, plan->output);
    bool needs_casts = false;
    for (size_t i = 0; i < columns.count; i++) {
        Expr **value = &in->inputs.items[i], **column = &columns.items[i];
        const Type *types[] = {(*value)->type, (*column)->type};
        TRY(collations_unify(ctx, "IN", LIST_OF(ctx->arena, ExprList, *value, *column),
                             (TypeList){types, COUNT_OF(types)}));
        const Type *common = common_type_by_position(ctx, types);
        if (!common)
            return raise_error(ctx, E_DATATYPE_MISMATCH__IN_SUBQUERY_DATA_TYPE_MISMATCH,
                               "IN cannot compare \"%s\" of type %s with \"%s\" of type %s.",
                               (*value)->label, type_sql(ctx->arena, types[0]), (*column)->label,
                               type_sql(ctx->arena, types[1]));
        TRY(collation_require_known(ctx, E_INDETERMINATE_COLLATION_IN_EXPRESSION, "IN", common));
        if (!type_is_orderable(common))
            return raise_error(ctx, E_DATATYPE_MISMATCH__INVALID_ORDERING_TYPE,
                               "IN cannot compare values of type %s.",
                               type_sql(ctx->arena, common));
        *value = bind_implicit_cast(ctx, *value, common);
        *column = bind_implicit_cast(ctx, *column, common);
        in->nullable |= (*value)->nullable || (*column)->nullable;
        if ((*column)->kind != EXPR_COLUMN) {
            output.items[i] = column_new((*column)->label, common, (*column)->nullable);
            needs_casts = true;
        }
    }
    if (needs_casts)
        in->subquery.plan = plan_project(ctx, plan, columns, output);
    return OK;
}

static const char *left_side_label(Ctx *ctx, NamedList values) {
    Text label = {ctx->arena};
    for (size_t i = 0; i < values.count; i++) {
        const Named *value = &values.items[i];
        text_add(&label, i == 0 ? "named_struct(" : ", ");
        if (value->attribute)
            text_printf(&label, "'%s', %s", value->name, value->value->label);
        else
            text_printf(&label, "'_%zu', %s", i, value->value->label);
    }
    text_push(&label, ')');
    return text_finish(&label);
}

static Status build_in(const Scope *scope, const SpecExpr *spec, Plan *plan, const char *reads,
                       Expr **out) {
    Ctx *ctx = scope->ctx;
    // A DataFrame passes several values as one struct.
    SpecExprList specs = spec->inputs;
    const SpecExpr *first = specs.items[0];
    if (specs.count == 1 && first->kind == SPEC_EXPR_CALL && first->call.name.parts.count == 1 &&
        name_equal_ignoring_case(first->call.name.parts.items[0], "struct"))
        specs = first->inputs;
    NamedList values = {0};
    TRY(resolve_named_list(scope, specs, &values));
    if (values.count != plan->output.count)
        return raise_error(ctx, E_DATATYPE_MISMATCH__IN_SUBQUERY_LENGTH_MISMATCH,
                           "IN has %zu values on its left, but its subquery gives %zu columns.",
                           values.count, plan->output.count);
    *out = subquery_new(ctx, SUBQUERY_IN, plan);
    FOR_EACH (value, values)
        list_push(ctx->arena, &(*out)->inputs, value->value);
    TRY(match_in_types(ctx, *out));
    const char *left =
        values.count == 1 ? expr_input(*out, 0)->label : left_side_label(ctx, values);
    (*out)->label = arena_printf(ctx->arena, "(%s IN (listquery(%s)))", left, reads);
    return OK;
}

static Status check_place(const Scope *scope, SubqueryKind kind, bool is_correlated) {
    Ctx *ctx = scope->ctx;
    if (scope->in_lambda)
        return raise_error(ctx, E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__HIGHER_ORDER_FUNCTION,
                           "A lambda cannot hold a subquery.");
    if (scope->clause == CLAUSE_VALUES && kind == SUBQUERY_SCALAR)
        return raise_error(ctx,
                           E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__SCALAR_SUBQUERY_IN_VALUES,
                           "VALUES cannot hold a subquery.");
    // Above an aggregate, a sort key may repeat a group key or be part of an aggregate.
    bool in_sort = scope->clause == CLAUSE_ORDER_BY && !scope->aggregation;
    bool is_unusual = in_sort || scope->clause == CLAUSE_GENERATOR;
    if (kind == SUBQUERY_SCALAR && is_correlated && (is_unusual || scope->clause == CLAUSE_JOIN))
        return raise_error(
            ctx, E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__UNSUPPORTED_CORRELATED_SCALAR_SUBQUERY,
            "A correlated scalar subquery can only be in a select list, a filter or GROUP BY.");
    if (kind != SUBQUERY_SCALAR && is_unusual)
        return raise_error(
            ctx, E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__UNSUPPORTED_IN_EXISTS_SUBQUERY,
            "IN and EXISTS subqueries cannot be used in a sort key or a generator.");
    return OK;
}

static void list_in_expr(Ctx *ctx, const Expr *expr, ColumnList outer, ExprList *uses) {
    ptrdiff_t index = expr->kind == EXPR_COLUMN ? column_find(outer, expr->column) : -1;
    if (index >= 0)
        list_push(ctx->arena, uses, expr_column(ctx, outer.items[index]));
    FOR_EACH (input, expr->inputs)
        list_in_expr(ctx, *input, outer, uses);
}

// A subquery's name lists each use of an outer column, from the top of its plan down.
static Status list_outer_uses(Ctx *ctx, const Plan *plan, ColumnList outer, ExprList *uses) {
    TRY(check_limits(ctx));
    FOR_EACH (expr, plan->exprs)
        list_in_expr(ctx, *expr, outer, uses);
    FOR_EACH (input, plan->inputs)
        TRY(list_outer_uses(ctx, *input, outer, uses));
    return OK;
}

Status resolve_subquery(const Scope *scope, const SpecExpr *spec, Expr **out) {
    Ctx *ctx = scope->ctx;
    Correlation correlation = {.outer = scope};
    Analyzer inner = *scope->analyzer;
    inner.correlation = &correlation;
    inner.is_nested = true;
    const Spec *query;
    Resolved *resolved;
    TRY(find_subquery_spec(&inner, spec, &query));
    TRY(analyze(&inner, query, &resolved));
    TRY(check_place(scope, spec->subquery.kind, resolved->is_correlated));

    Plan *plan = resolved_plan(ctx, resolved);
    ExprList uses = {0};
    if (resolved->is_correlated)
        TRY(list_outer_uses(ctx, plan, correlation.references, &uses));
    const char *reads = labels_joined(ctx, uses);
    if (spec->subquery.kind == SUBQUERY_IN)
        return build_in(scope, spec, plan, reads, out);
    bool is_scalar = spec->subquery.kind == SUBQUERY_SCALAR;
    if (is_scalar)
        TRY(build_scalar_subquery(ctx, plan, out));
    else
        *out = subquery_new(ctx, SUBQUERY_EXISTS, plan);
    (*out)->label =
        arena_printf(ctx->arena, "%s(%s)", is_scalar ? "scalarsubquery" : "exists", reads);
    return OK;
}
