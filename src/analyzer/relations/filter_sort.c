// WHERE and ORDER BY. Both may read more than their input shows: see Resolved.below.
#include "analyzer/relations.h"
#include "analyzer/select/select.h"

static bool list_has(IndexList list, size_t value) {
    FOR_EACH (item, list)
        if (*item == value)
            return true;
    return false;
}

// Above an aggregate, a name that could be part of a group key is first taken to be. If it turns
// out not to be, the expression is resolved again, and then the name may find an alias.
static Status resolve_grouped(Scope scope, const SpecExpr *spec, Expr **out) {
    Ctx *ctx = scope.ctx;
    for (;;) {
        const Expr *ungrouped;
        TRY(resolve_expr(&scope, spec, out));
        TRY(aggregation_rewrite(ctx, scope.aggregation, out, &ungrouped));
        if (!ungrouped)
            return OK;
        if (ungrouped->kind == EXPR_SUBQUERY || list_has(scope.not_keys, ungrouped->origin.start))
            return raise_at(ctx, ungrouped->origin,
                            E_MISSING_ATTRIBUTES__RESOLVED_ATTRIBUTE_MISSING_FROM_INPUT,
                            "\"%s\" reads a column that is not a group key.", ungrouped->label);
        list_push(ctx->arena, &scope.not_keys, ungrouped->origin.start);
    }
}

Status resolve_above(const Scope *scope, const SpecExpr *spec, Expr **out) {
    if (scope->aggregation)
        TRY(resolve_grouped(*scope, spec, out));
    else
        TRY(resolve_expr(scope, spec, out));
    return plan_expose_for(scope->ctx, scope->input->plan, *out);
}

static Scope scope_above(const Analyzer *analyzer, Clause clause, const Resolved *input) {
    Scope scope = scope_of(analyzer, clause, input);
    scope.aggregation = input->aggregation;
    return scope;
}

Status build_filter(Ctx *ctx, Plan *input, Expr *condition, Plan **out) {
    if (condition->type->kind != TYPE_BOOLEAN)
        return raise_at(ctx, condition->origin, E_DATATYPE_MISMATCH__FILTER_NOT_BOOLEAN,
                        "The condition \"%s\" has the type %s, and must be a BOOLEAN.",
                        condition->label, type_sql(ctx->arena, condition->type));
    ExprList conjuncts = {0};
    expr_split_conjuncts(ctx->arena, condition, &conjuncts);
    *out = plan_filter(ctx, input, conjuncts);
    return OK;
}

Status analyze_filter(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Resolved *input;
    Expr *condition;
    Plan *plan;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Scope scope = scope_above(analyzer, CLAUSE_WHERE, input);
    TRY(resolve_above(&scope, spec->exprs.items[0], &condition));
    TRY(build_filter(analyzer->ctx, input->plan, condition, &plan));
    *out = resolved_over(analyzer->ctx, input, plan);
    (*out)->aggregation = input->aggregation;
    return OK;
}

// ---- Sorting

bool spec_is_ordinal(const Ctx *ctx, const SpecExpr *spec, const char *setting, int64_t *position) {
    if (spec->kind != SPEC_EXPR_LITERAL || spec->literal->type->kind != TYPE_INT ||
        !vector_is_valid(spec->literal, 0) || !setting_flag(ctx, setting))
        return false;
    *position = (int64_t)vector_integer(spec->literal, 0);
    return true;
}

static Status add_sort_key(Ctx *ctx, Expr *value, SortOrder order, ExprList *keys) {
    TRY(check_sort_key(ctx, value));
    list_push(ctx->arena, keys, expr_sort_key(ctx, value, order));
    return OK;
}

static Status resolve_sort_value(Scope scope, const SpecExpr *spec, Expr **out) {
    Ctx *ctx = scope.ctx;
    AttributeList columns = scope.input->attributes;
    int64_t position;
    if (spec_is_ordinal(ctx, spec, "spark.sql.orderByOrdinal", &position)) {
        if (position < 1 || position > (int64_t)columns.count)
            return raise_at(ctx, spec->origin, E_ORDER_BY_POS_OUT_OF_RANGE,
                            "ORDER BY %lld is outside the select list, which has %zu items.",
                            (long long)position, columns.count);
        *out = expr_column(ctx, columns.items[position - 1]->column);
        return OK;
    }
    if (resolve_above(&scope, spec, out) == OK)
        return OK;
    // In a[0], an `a` of the select list that has no parts gives way to an `a` of the input.
    if (ctx->error.condition != E_INVALID_EXTRACT_BASE_FIELD_TYPE || !scope.input->below)
        return FAILED;
    scope.skips_input = true;
    return resolve_above(&scope, spec, out);
}

static bool sorts_by_all(const Scope *scope, const Spec *spec) {
    if (!spec->sort.by_all)
        return false;
    NameList all = LIST_OF(scope->ctx->arena, NameList, "all");
    for (const Resolved *level = scope->input; level; level = level->below) {
        Match match;
        if (match_attribute(scope->ctx, level->attributes, all, &match) != OK || match.attribute)
            return false;
    }
    return true;
}

Status analyze_sort(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    TRY(refuse_recursive(ctx, input, "ORDER BY"));
    Scope scope = scope_above(analyzer, CLAUSE_ORDER_BY, input);
    ExprList keys = {0};
    if (sorts_by_all(&scope, spec)) {
        FOR_EACH (attribute, input->attributes)
            TRY(add_sort_key(ctx, expr_column(ctx, (*attribute)->column),
                             spec->exprs.items[0]->order, &keys));
    } else {
        FOR_EACH (key, spec->exprs) {
            Expr *value;
            TRY(resolve_sort_value(scope, spec_expr_input(*key, 0), &value));
            TRY(add_sort_key(ctx, value, (*key)->order, &keys));
        }
    }
    Plan *sort = input->plan;
    if (keys.count > 0) {
        sort = plan_sort(ctx, sort, keys);
        sort->sort.within_partitions = spec->sort.within_partitions;
    }
    *out = resolved_over(ctx, input, sort);
    return OK;
}
