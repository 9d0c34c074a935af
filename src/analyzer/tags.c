// Marks the DataFrames that are cached or observed. session/reuse/tags.c acts on the marks.
#include "analyzer/relations.h"
#include "analyzer/select/select.h"

static Plan *tagged(Ctx *ctx, const Resolved *resolved, TagInfo info) {
    Plan *tag = plan_unary(ctx, PLAN_TAG, resolved->plan);
    tag->tag = arena_copy(ctx->arena, &info, sizeof info);
    tag->exprs = resolved_values(ctx, resolved);
    return tag;
}

void tag_if_cached(const Analyzer *analyzer, const Spec *spec, Resolved *resolved) {
    const Environment *environment = analyzer->environment;
    if ((!spec->digest && spec->kind != SPEC_TABLE) || resolved->is_correlated ||
        resolved->is_recursive)
        return;
    uint64_t id = environment->find_cached(environment, spec, environment->lineage->finished);
    if (id)
        resolved->plan = tagged(analyzer->ctx, resolved, (TagInfo){.cache_id = id});
}

static Status check_metrics(Ctx *ctx, const Select *select) {
    if (select->windows.count > 0)
        return raise_error(ctx, E_INVALID_OBSERVED_METRICS__WINDOW_EXPRESSIONS_UNSUPPORTED,
                           "A metric cannot hold a window function.");
    FOR_EACH (aggregate, select->aggregation.calls) {
        const Expr *call = aggregate->call;
        if (call->call.distinct && !(call->call.function->flags & IGNORES_DUPLICATES))
            return raise_error(
                ctx, E_INVALID_OBSERVED_METRICS__AGGREGATE_EXPRESSION_WITH_DISTINCT_UNSUPPORTED,
                "A metric cannot hold the DISTINCT aggregate \"%s\".", call->label);
    }
    FOR_EACH (item, select->items)
        if (expr_reads_any(item->value, select->input->plan->output))
            return raise_error(ctx, E_INVALID_OBSERVED_METRICS__NON_AGGREGATE_FUNC_ARG_IS_ATTRIBUTE,
                               "The metric \"%s\" reads a column outside every aggregate.",
                               item->value->label);
    return OK;
}

Status analyze_observe(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input, *metrics;
    if (!*spec->text)
        return raise_error(ctx, E_INVALID_OBSERVED_METRICS__MISSING_NAME, "Metrics need a name.");
    TRY(analyze(analyzer, spec_input(spec), &input));
    TRY(refuse_correlated(ctx, input, "an observed DataFrame"));
    TagInfo info = {.name = spec->text,
                    .plan_id = spec->plan_id.value,
                    .rows = {column_new_id(), spec->text, -1}};
    Plan *rows = plan_reference(ctx, info.rows, resolved_plan(ctx, input)->output);
    Select *select = select_new(analyzer, resolved_over(ctx, input, rows));
    FOR_EACH (metric, spec->exprs)
        TRY(select_add(select, *metric));
    TRY(check_metrics(ctx, select));
    TRY(aggregation_build(ctx, &select->aggregation, (ExprList){0}, NULL));
    TRY(select_finish(select, NULL, &metrics));
    info.metrics = resolved_plan(ctx, metrics);
    *out = resolved_over(ctx, input, tagged(ctx, input, info));
    return OK;
}
