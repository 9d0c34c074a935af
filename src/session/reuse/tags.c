// Acts on a plan's tags, and takes them out: a cached DataFrame becomes a scan of its rows, and the
// metrics of an observed one are computed.
#include "analyzer/streams.h"
#include "base/hash.h"
#include "session/reuse/cache.h"

typedef struct Definition {
    const Plan *with;
    const struct Definition *outer;
} Definition;

typedef struct {
    Query *query;
    Ctx *ctx;
    bool runs; // otherwise only rows that exist already are used
    Map live;  // the columns that the nodes above read
    const Definition *definitions;
} Untagger;

static bool is_tag(const Plan *plan) { return plan->kind == PLAN_TAG; }

// ---- One tag

// The tagged DataFrame, as a plan that stands on its own.
static Plan *tagged_rows(const Untagger *untagger, const Plan *tag) {
    Ctx *ctx = untagger->ctx;
    ColumnList output = {0};
    FOR_EACH (column, tag->exprs)
        list_push(ctx->arena, &output,
                  column_new((*column)->label, (*column)->type, (*column)->nullable));
    Plan *plan = plan_project(ctx, plan_input(tag), tag->exprs, output);
    for (const Definition *definition = untagger->definitions; definition;
         definition = definition->outer)
        plan = plan_with(ctx, definition->with->shared, plan_left(definition->with), plan);
    return plan;
}

// The position of each of the DataFrame's columns, plus one.
static Map tagged_positions(Ctx *ctx, const Plan *tag) {
    Map positions = {ctx->arena};
    for (size_t i = 0; i < tag->exprs.count; i++)
        *map_slot_id(&positions, tag->exprs.items[i]->column) = (void *)(i + 1);
    return positions;
}

// A filter or a sort above may have reached for a column that the DataFrame left out.
static bool rows_suffice(const Untagger *untagger, const Plan *tag) {
    Map positions = tagged_positions(untagger->ctx, tag);
    FOR_EACH (column, tag->output)
        if (map_get_id(&untagger->live, column->id) && !map_get_id(&positions, column->id))
            return false;
    return true;
}

static Plan *read_instead(Ctx *ctx, const Plan *tag, KeptRows *rows) {
    Plan *scan = kept_rows_plan(ctx, rows, "cache");
    Map positions = tagged_positions(ctx, tag);
    ExprList values = {0};
    FOR_EACH (column, tag->output) {
        size_t position = (size_t)map_get_id(&positions, column->id);
        list_push(ctx->arena, &values,
                  position ? expr_column(ctx, scan->output.items[position - 1])
                           : expr_null(ctx, column->type));
    }
    return plan_project(ctx, scan, values, tag->output);
}

static Status observe(Untagger *untagger, const Plan *tag, KeptRows **kept) {
    Query *query = untagger->query;
    Ctx *ctx = untagger->ctx;
    const TagInfo *info = tag->tag;
    FOR_EACH (earlier, query->observations) {
        if (strcmp(earlier->name, info->name) != 0)
            continue;
        return earlier->plan_id == info->plan_id
                   ? OK
                   : raise_error(ctx, E_DUPLICATED_METRICS_NAME,
                                 "Two sets of metrics are named `%s`.", info->name);
    }
    Observation observation = {info->name, info->plan_id, plan_schema(ctx, info->metrics)};
    size_t place = query->observations.count;
    list_push(ctx->arena, &query->observations, observation);
    // The metrics are a query of their own, which must see the same rows.
    Plan *rows = tagged_rows(untagger, tag);
    if (plan_has_flag(rows, NONDETERMINISTIC | RUNS_PYTHON) && rows_suffice(untagger, tag)) {
        TRY(query_keep_rows(query, rows, false, kept));
        rows = kept_rows_plan(ctx, *kept, info->name);
    }
    TRY(query_collect(query, plan_with(ctx, info->rows, rows, (Plan *)info->metrics),
                      &observation.row));
    query->observations.items[place] = observation;
    return OK;
}

// ---- The walk, from the top down

static Status untag_plan(Untagger *untagger, Plan **slot);

static Status untag_whole(Untagger *untagger, Plan **slot) {
    FOR_EACH (column, (*slot)->output)
        *map_slot_id(&untagger->live, column->id) = untagger;
    return untag_plan(untagger, slot);
}

static Status untag_expr(Untagger *untagger, Expr *expr, bool is_live) {
    if (expr->kind == EXPR_COLUMN && is_live)
        *map_slot_id(&untagger->live, expr->column) = untagger;
    FOR_EACH (input, expr->inputs)
        TRY(untag_expr(untagger, *input, is_live));
    return expr->kind == EXPR_SUBQUERY ? untag_whole(untagger, &expr->subquery.plan) : OK;
}

static Status replace_tag(Untagger *untagger, Plan **slot) {
    const Plan *tag = *slot;
    KeptRows *rows = NULL;
    if (tag->tag->mark && untagger->runs)
        return raise_stream_in_batch(untagger->ctx);
    if (tag->tag->cache_id && rows_suffice(untagger, tag))
        TRY(cache_rows(untagger->query, tag->tag->cache_id,
                       untagger->runs ? tagged_rows(untagger, tag) : NULL, &rows));
    else if (!tag->tag->cache_id && untagger->runs)
        TRY(observe(untagger, tag, &rows));
    *slot = rows ? read_instead(untagger->ctx, tag, rows) : plan_input(tag);
    return rows ? OK : untag_plan(untagger, slot);
}

static Status untag_with(Untagger *untagger, Plan *with) {
    TRY(untag_whole(untagger, &with->inputs.items[0]));
    Definition definition = {with, untagger->definitions};
    untagger->definitions = &definition;
    Status status = untag_plan(untagger, &with->inputs.items[1]);
    untagger->definitions = definition.outer;
    return status;
}

// An expression that only computes a column is needed if something above reads that.
static bool is_needed(const Untagger *untagger, const Plan *plan, size_t index) {
    bool only_computes = plan->kind == PLAN_PROJECT ||
                         (plan->kind == PLAN_AGGREGATE && index >= aggregate_keys(plan).count);
    return !only_computes || map_get_id(&untagger->live, plan->output.items[index].id);
}

static Status untag_plan(Untagger *untagger, Plan **slot) {
    TRY(check_limits(untagger->ctx));
    Plan *plan = *slot;
    if (plan->kind == PLAN_TAG)
        return replace_tag(untagger, slot);
    if (plan->kind == PLAN_WITH)
        return untag_with(untagger, plan);
    for (size_t i = 0; i < plan->exprs.count; i++)
        TRY(untag_expr(untagger, plan->exprs.items[i], is_needed(untagger, plan, i)));
    bool is_positional =
        plan->kind == PLAN_UNION || plan->kind == PLAN_RECURSIVE || plan->kind == PLAN_WRITE;
    for (size_t i = plan->inputs.count; i-- > 0;) // the right side of a join may read the left
        TRY((is_positional ? untag_whole : untag_plan)(untagger, &plan->inputs.items[i]));
    return OK;
}

Status query_resolve_tags(Query *query, bool runs, Plan **plan) {
    Ctx *ctx = &query->ctx;
    if (!plan_may_have(*plan, is_tag))
        return OK;
    TRY(plan_copy(ctx, *plan, plan));
    return untag_whole(&(Untagger){query, ctx, runs, {ctx->arena}}, plan);
}
