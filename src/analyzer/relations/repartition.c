// repartition, coalesce, DISTRIBUTE BY, and the hints that mean the same. Other hints are advice
// that the optimizer has no use for.
#include "analyzer/relations.h"

static Spread spread_of(SpecRepartition request, ExprList keys) {
    if (request.coalesce || request.by_id)
        return request.coalesce ? SPREAD_COALESCE : SPREAD_BY_ID;
    return keys.count == 0                        ? SPREAD_ROUND_ROBIN
           : keys.items[0]->kind == EXPR_SORT_KEY ? SPREAD_RANGE
                                                  : SPREAD_HASH;
}

static Status repartition(const Analyzer *analyzer, const Resolved *input, SpecRepartition request,
                          SpecExprList specs, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    int64_t count =
        request.has_count ? request.count : setting_integer(ctx, "spark.sql.shuffle.partitions");
    if (count <= 0 || count > INT32_MAX)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The number of partitions must be %s, not %lld.",
                        count <= 0 ? "positive" : "an INT", (long long)count);
    Scope scope = scope_of(analyzer, CLAUSE_ORDER_BY, input);
    ExprList keys = {0};
    size_t sort_keys = 0;
    FOR_EACH (spec, specs) {
        Expr *key;
        TRY(resolve_above(&scope, *spec, &key));
        if (type_contains(key->type, TYPE_VARIANT))
            return raise_at(ctx, key->origin, E_UNSUPPORTED_FEATURE__PARTITION_BY_VARIANT,
                            "Cannot partition by \"%s\", which holds a VARIANT.", key->label);
        sort_keys += key->kind == EXPR_SORT_KEY;
        list_push(ctx->arena, &keys, key);
    }
    if (sort_keys != 0 && sort_keys != keys.count)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "Either every partitioning key has a sort order, or none has.");
    if (request.by_id && keys.items[0]->type->kind != TYPE_INT &&
        keys.items[0]->type->kind != TYPE_VOID)
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "The number of a partition must be an INT, and \"%s\" is %s.",
                           keys.items[0]->label, type_sql(ctx->arena, keys.items[0]->type));
    bool adapts = !request.has_count && setting_flag(ctx, "spark.sql.adaptive.enabled") &&
                  setting_flag(ctx, "spark.sql.adaptive.coalescePartitions.enabled");
    Plan *plan = plan_unary(ctx, PLAN_REPARTITION, input->plan);
    plan->exprs = keys;
    plan->repartition = (RepartitionInfo){spread_of(request, keys), (size_t)count, adapts};
    *out = resolved_over(ctx, input, plan);
    return OK;
}

Status analyze_repartition(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    return repartition(analyzer, input, spec->repartition, spec->exprs, out);
}

// A DataFrame's hint names a column by a string.
static Status hint_key(Ctx *ctx, const char *hint, SpecExpr *parameter, SpecExpr **out) {
    *out = parameter;
    if (parameter->kind == SPEC_EXPR_LITERAL && parameter->literal->type->kind == TYPE_STRING &&
        vector_is_valid(parameter->literal, 0))
        *out = spec_column(ctx->arena, str_copy(ctx->arena, vector_string(parameter->literal, 0)));
    if ((*out)->kind != SPEC_EXPR_COLUMN)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "The hint %s takes a number of partitions and columns.", hint);
    if (strcmp(hint, "REPARTITION_BY_RANGE") == 0)
        *out = spec_sort_key(ctx->arena, *out, (SortOrder){0});
    return OK;
}

Status analyze_hint(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    const char *hint = name_upper(ctx->arena, spec->text);
    SpecRepartition request = {.coalesce = strcmp(hint, "COALESCE") == 0};
    bool rebalances = strcmp(hint, "REBALANCE") == 0;
    *out = resolved_over(ctx, input, input->plan);
    (*out)->aggregation = input->aggregation;
    if (setting_flag(ctx, "spark.sql.optimizer.disableHints"))
        return OK;
    if (!request.coalesce && !rebalances && strcmp(hint, "REPARTITION") != 0 &&
        strcmp(hint, "REPARTITION_BY_RANGE") != 0)
        return OK;

    SpecExprList keys = {0};
    FOR_EACH (parameter, spec->exprs) {
        const Vector *literal =
            (*parameter)->kind == SPEC_EXPR_LITERAL ? (*parameter)->literal : NULL;
        if (parameter == spec->exprs.items && literal && type_is_integral(literal->type)) {
            request.has_count = true;
            request.count = (int64_t)vector_integer(literal, 0);
            continue;
        }
        SpecExpr *key;
        TRY(hint_key(ctx, hint, *parameter, &key));
        list_push(ctx->arena, &keys, key);
    }
    if (request.coalesce && (!request.has_count || keys.count > 0))
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "The hint COALESCE takes a number of partitions.");
    if (rebalances && !request.has_count && keys.count == 0)
        return OK;
    return repartition(analyzer, input, request, keys, out);
}
