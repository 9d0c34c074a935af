// LIMIT, OFFSET, tail and TABLESAMPLE.
#include "analyzer/relations.h"
#include "base/hash.h"
#include "eval/evaluator.h"

static Status evaluate_count(const Scope *scope, const char *what, const SpecExpr *spec,
                             int64_t *out) {
    Ctx *ctx = scope->ctx;
    Expr *count;
    TRY(resolve_expr(scope, spec, &count));
    if (!expr_is_foldable(count))
        return raise_at(ctx, spec->origin, E_INVALID_LIMIT_LIKE_EXPRESSION__IS_UNFOLDABLE,
                        "%s must be a constant, and \"%s\" is not.", what, count->label);
    if (count->type->kind != TYPE_INT)
        return raise_at(ctx, spec->origin, E_INVALID_LIMIT_LIKE_EXPRESSION__DATA_TYPE,
                        "%s must be an INT, not %s.", what, type_sql(ctx->arena, count->type));
    const Vector *value;
    TRY(evaluate_constant(ctx, count, &value));
    if (!vector_is_valid(value, 0))
        return raise_at(ctx, spec->origin, E_INVALID_LIMIT_LIKE_EXPRESSION__IS_NULL,
                        "%s cannot be NULL.", what);
    *out = (int64_t)vector_integer(value, 0);
    if (*out < 0)
        return raise_at(ctx, spec->origin, E_INVALID_LIMIT_LIKE_EXPRESSION__IS_NEGATIVE,
                        "%s cannot be negative, and is %lld.", what, (long long)*out);
    return OK;
}

Status analyze_limit(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Analyzer inner = *analyzer;
    inner.is_limited |= spec->kind == SPEC_LIMIT;
    Resolved *input;
    TRY(analyze(&inner, spec_input(spec), &input));
    Plan *plan = input->plan;
    if (spec->exprs.count > 0) {
        Scope scope = scope_of(analyzer, CLAUSE_OTHER, input);
        bool is_offset = spec->kind == SPEC_OFFSET;
        int64_t count = 0;
        TRY(evaluate_count(&scope, is_offset ? "OFFSET" : "LIMIT", spec->exprs.items[0], &count));
        bool follows_offset = spec->kind == SPEC_LIMIT && spec_input(spec)->kind == SPEC_OFFSET &&
                              plan->kind == PLAN_LIMIT; // and not the tag of a cached one
        if (follows_offset && count + plan->limit.offset > INT32_MAX)
            return raise_error(ctx, E_SUM_OF_LIMIT_AND_OFFSET_EXCEEDS_MAX_INT,
                               "LIMIT and OFFSET together may be at most %d.", INT32_MAX);
        if (!follows_offset)
            plan = plan_limit(ctx, plan, is_offset ? count : 0, -1);
        plan->limit.count = is_offset ? -1 : count;
        plan->limit.from_end = spec->kind == SPEC_TAIL;
    }
    *out = resolved_over(ctx, input, plan);
    return OK;
}

static Plan *sort_partitions(Ctx *ctx, const Resolved *input) {
    ExprList keys = {0};
    FOR_EACH (attribute, input->attributes)
        if (type_is_orderable((*attribute)->column.type))
            list_push(ctx->arena, &keys,
                      expr_sort_key(ctx, expr_column(ctx, (*attribute)->column), (SortOrder){0}));
    if (keys.count == 0)
        return input->plan;
    Plan *sort = plan_sort(ctx, input->plan, keys);
    sort->sort.within_partitions = true;
    return sort;
}

Status analyze_sample(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    TRY(refuse_correlated(ctx, input, "what is sampled"));
    SampleInfo draw = spec->sample.draw;
    const double tolerance = 1e-6;
    double fraction = draw.upper - draw.lower;
    if (!(fraction >= -tolerance) || (!draw.with_replacement && fraction > 1 + tolerance))
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The fraction to sample is %g, and must be %s.", fraction,
                        draw.with_replacement ? "at least 0" : "between 0 and 1");
    if (!spec->sample.has_seed)
        draw.seed = (int64_t)(hash_mix((uint64_t)ctx->started_at, column_new_id()) >> 1);
    Plan *plan = spec->sample.sorts_first ? sort_partitions(ctx, input) : input->plan;
    *out = resolved_over(ctx, input, plan_unary(ctx, PLAN_SAMPLE, plan));
    (*out)->plan->sample = draw;
    return OK;
}
