// Optimized plans as bytes.
#include "cluster/coder.h"
#include "plan/extension.h"

static void code_source(Coder *coder, TableSource **slot) {
    bool is_shuffle = coder->out && shuffle_read_of(*slot);
    CODE(coder, is_shuffle);
    if (is_shuffle && coder->out)
        shuffle_source_encode(*slot, coder->out);
    else if (is_shuffle)
        *slot = shuffle_source_decode(coder->in, coder->pieces);
    else if (coder->in)
        coder_note(coder, source_decode(coder->in, coder->sources, slot));
    else if ((*slot)->ops->encode)
        coder_note(coder, (*slot)->ops->encode(coder->ctx, *slot, coder->out));
    else
        coder_refuse(coder, arena_printf(coder->ctx->arena, "a %s scan", (*slot)->ops->format));
}

static void code_scan(Coder *coder, ScanInfo *scan) {
    CODE_AS(coder, name, scan->name);
    code_columns(coder, &scan->columns);
    CODE(coder, scan->limit);
    code_source(coder, &scan->source);
    CODE_NEW(coder, scan->builder);
}

static void code_values(Coder *coder, BatchList *batches) {
    CODE_LIST(coder, *batches);
    FOR_EACH (batch, *batches)
        if (coder->out)
            wire_put_batch(coder->out, batch);
        else
            *batch = wire_take_batch(coder->in);
}

static void code_range(Coder *coder, RangeInfo *range) {
    CODE(coder, range->start);
    CODE(coder, range->end);
    CODE(coder, range->step);
    CODE(coder, range->partitions);
    CODE(coder, range->partition_end);
    CODE_BELOW(coder, range->first_partition, range->partition_end + 1);
}

static void code_extension(Coder *coder, ExtensionInfo *node) {
    Ctx *ctx = coder->ctx;
    Text bytes = {ctx->arena};
    if (coder->in) {
        Str encoded = wire_take_str(coder->in);
        if (!coder->in->is_damaged)
            coder_note(coder, extension_decode(ctx, encoded, node));
    } else if (extension_encode(ctx, node, &bytes) == OK) {
        wire_put_str(coder->out, text_str(&bytes));
    } else {
        coder_refuse(coder, arena_printf(ctx->arena, "the plug-in's node %s", node->kind->name));
    }
}

static void code_details(Coder *coder, Plan *plan) {
    switch (plan->kind) {
    case PLAN_SCAN: code_scan(coder, &plan->scan); break;
    case PLAN_VALUES: code_values(coder, &plan->values); break;
    case PLAN_RANGE: code_range(coder, &plan->range); break;
    case PLAN_JOIN:
        CODE_BELOW(coder, plan->join.kind, JOIN_SINGLE + 1);
        CODE(coder, plan->join.null_aware);
        CODE(coder, plan->join.build_left);
        break;
    case PLAN_AGGREGATE: CODE_BELOW(coder, plan->key_count, plan->exprs.count + 1); break;
    case PLAN_WINDOW:
        CODE(coder, plan->window.partition_count);
        CODE(coder, plan->window.order_count);
        CODE(coder, plan->window.range_key_count);
        break;
    case PLAN_SORT:
        CODE(coder, plan->sort.within_partitions);
        CODE(coder, plan->sort.limit);
        break;
    case PLAN_LIMIT:
        CODE(coder, plan->limit.offset);
        CODE(coder, plan->limit.count);
        CODE(coder, plan->limit.from_end);
        break;
    case PLAN_GENERATE: CODE(coder, plan->outer); break;
    case PLAN_SAMPLE:
        CODE_AS(coder, double, plan->sample.lower);
        CODE_AS(coder, double, plan->sample.upper);
        CODE(coder, plan->sample.with_replacement);
        CODE(coder, plan->sample.seed);
        break;
    case PLAN_REPARTITION:
        CODE_BELOW(coder, plan->repartition.spread, SPREAD_BY_ID + 1);
        CODE(coder, plan->repartition.partitions);
        CODE(coder, plan->repartition.adapts);
        break;
    case PLAN_WITH:
    case PLAN_RECURSIVE:
    case PLAN_REFERENCE:
        code_id(coder, &plan->shared.id);
        CODE_AS(coder, name, plan->shared.name);
        CODE(coder, plan->shared.level_limit);
        CODE(coder, plan->shared.row_limit);
        break;
    case PLAN_EXTENSION: code_extension(coder, &plan->extension); break;
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_EXPAND:
    case PLAN_UNION: break;
    default: coder_refuse(coder, "this kind of node"); break;
    }
}

void code_plan(Coder *coder, Plan **slot) {
    CODE_NEW(coder, *slot);
    Plan *plan = *slot;
    if (coder->has_failed || !coder_note(coder, check_limits(coder->ctx)))
        return;
    list_push(coder->ctx->arena, &coder->plans, plan);
    CODE(coder, plan->kind);
    CODE_AS(coder, double, plan->estimated_rows);
    code_columns(coder, &plan->output);
    code_exprs(coder, &plan->exprs);
    code_details(coder, plan);
    CODE_LIST(coder, plan->inputs);
    FOR_EACH (input, plan->inputs)
        code_plan(coder, input);
}

Status plan_obstacle(Ctx *ctx, const Plan *plan, const char **out) {
    Arena *own = ctx->arena, *scratch = ctx->arena = arena_create(ctx->pool);
    Coder coder = {ctx, &(Text){scratch}};
    Plan node = *plan;
    code_exprs(&coder, &node.exprs);
    if (plan->kind == PLAN_EXTENSION)
        code_details(&coder, &node);
    ctx->arena = own;
    *out = name_copy(own, coder.obstacle);
    arena_release(scratch);
    return coder.has_failed ? FAILED : OK;
}
