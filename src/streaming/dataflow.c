// Builds the nodes of a dataflow from the leaves up, and checks each against what is under it.
#include "streaming/dataflow.h"

#include "plan/print.h"

#include <stdlib.h>

static Status build_node(Ctx *ctx, Dataflow *flow, const Plan *plan, Node **out);

// ---- Event times

// A column of event times stays one when renamed, and so do its windows and their window_time.
static const EventTime *event_time_behind(const Expr *expr, EventTimeList times) {
    if (expr->kind == EXPR_COLUMN)
        return event_time_of(times, expr->column);
    bool is_window_time = expr_calls(expr, "-") && expr_input(expr, 1)->kind == EXPR_LITERAL &&
                          expr_role(expr_input(expr, 0)) == ROLE_GET_FIELD &&
                          vector_integer(expr_input(expr_input(expr, 0), 1)->literal, 0) == 1 &&
                          expr_input(expr, 1)->type->kind == TYPE_DAY_TIME &&
                          vector_integer(expr_input(expr, 1)->literal, 0) == 1;
    if (is_window_time)
        return event_time_behind(expr_input(expr_input(expr, 0), 0), times);
    return expr_calls(expr, "window") ? event_time_behind(expr_input(expr, 0), times) : NULL;
}

// Of a session's window, whose first field is the time.
static const EventTime *event_time_within(const Expr *expr, EventTimeList times) {
    const EventTime *found = event_time_behind(expr, times);
    for (size_t i = 0; !found && i < expr->inputs.count; i++)
        found = event_time_within(expr_input(expr, i), times);
    return found;
}

static const EventTime *event_time_at_output(const Plan *plan, size_t index, EventTimeList times) {
    const Column *column = &plan->output.items[index];
    switch (plan->kind) {
    case PLAN_PROJECT:
        if (column->type->kind == TYPE_STRUCT && strcmp(column->name, "session_window") == 0)
            return event_time_within(plan->exprs.items[index], times);
        return event_time_behind(plan->exprs.items[index], times);
    case PLAN_AGGREGATE:
    case PLAN_EXPAND: return event_time_behind(plan->exprs.items[index], times);
    case PLAN_UNION: return event_time_of(times, plan_input(plan)->output.items[index].id);
    case PLAN_GENERATE:
        if (index >= plan_input(plan)->output.count)
            return expr_calls(plan->exprs.items[0], "window")
                       ? event_time_behind(plan->exprs.items[0], times)
                       : NULL;
        return event_time_of(times, column->id);
    default: return event_time_of(times, column->id);
    }
}

static EventTimeList event_times_of(Ctx *ctx, const Plan *plan, EventTimeList below) {
    EventTimeList times = {0};
    for (size_t i = 0; below.count > 0 && i < plan->output.count; i++) {
        const EventTime *time = event_time_at_output(plan, i, below);
        if (time)
            list_push(ctx->arena, &times, (EventTime){plan->output.items[i].id, time->delay});
    }
    return times;
}

// ---- Each kind of node. Its `times` are still those of its inputs.

void inlet_move_to(Inlet *inlet, const char *offset) {
    free(inlet->offset);
    inlet->offset = offset ? heap_string(offset) : NULL;
}

static void free_inlet(void *inlet) { inlet_move_to(inlet, NULL); }

static Status add_inlet(Ctx *ctx, Dataflow *flow, Node *node) {
    const StreamMark *mark = plan_mark(node->plan);
    node->streams = true;
    FOR_EACH (inlet, flow->inlets)
        if ((*inlet)->identity == mark->identity) {
            node->inlet = *inlet;
            return OK;
        }
    node->inlet = NEW(ctx->arena, Inlet, .identity = mark->identity);
    arena_defer(ctx->arena, free_inlet, node->inlet);
    list_push(ctx->arena, &flow->inlets, node->inlet);
    TRY(stream_source_open(ctx, mark, plan_input(node->plan)->scan.source->schema,
                           &node->inlet->source));
    if (node->inlet->source->store)
        list_push(ctx->arena, &flow->stores, node->inlet->source->store);
    return OK;
}

static Status add_watermark(Ctx *ctx, Dataflow *flow, Node *node) {
    if (node->has_watermark)
        return raise_not_streamable(ctx, "Redefining watermark is disallowed.");
    node->watermark = NEW(ctx->arena, Watermark, plan_mark(node->plan)->delay);
    node->has_watermark = true;
    node->times = LIST_OF(ctx->arena, EventTimeList,
                          {node->plan->exprs.items[0]->column, node->watermark->delay});
    list_push(ctx->arena, &flow->watermarks, node->watermark);
    return OK;
}

static Status add_aggregate(Ctx *ctx, const Dataflow *flow, Node *node, ptrdiff_t session) {
    if (node->is_aggregated && flow->mode != OUTPUT_APPEND)
        return raise_not_streamable(ctx,
                                    "Multiple streaming aggregations are not supported with "
                                    "streaming DataFrames/Datasets in Update or Complete mode.");
    node->is_aggregated = true;
    return aggregate_operator(ctx, node->plan, event_times_of(ctx, node->plan, node->times),
                              session, flow->mode, &node->stateful);
}

static Status add_join(Ctx *ctx, const Dataflow *flow, Node *node) {
    const JoinInfo *join = &node->plan->join;
    bool left = node->inputs.items[0]->streams, right = node->inputs.items[1]->streams;
    bool is_partial = join->kind == JOIN_SEMI || join->kind == JOIN_ANTI || join->kind == JOIN_MARK;
    if (left && right && flow->mode != OUTPUT_APPEND)
        return raise_not_streamable(ctx, "Join between two streaming DataFrames/Datasets is not "
                                         "supported in Update or Complete output mode, only in "
                                         "Append output mode.");
    if (right && (join->lateral || (is_partial && (!left || join->kind != JOIN_SEMI))))
        return raise_not_streamable(ctx,
                                    "A %s join with a streaming DataFrame/Dataset on the right "
                                    "is not supported.",
                                    join->lateral ? "lateral" : join_kind_name(join->kind));
    if (left && right)
        return join_operator(ctx, node->plan, node->times, &node->stateful);
    if (left ? join_pads_left(join->kind) : join_pads_right(join->kind))
        return raise_not_streamable(ctx,
                                    "A %s outer join with a streaming DataFrame/Dataset on the "
                                    "%s and a static one on the %s is not supported.",
                                    join_kind_name(join->kind), left ? "left" : "right",
                                    left ? "right" : "left");
    return OK;
}

static Status add_limit(Ctx *ctx, const Dataflow *flow, Node *node) {
    const LimitInfo *limit = &node->plan->limit;
    if (limit->offset > 0 || limit->from_end)
        return raise_not_streamable(ctx, "%s is not supported on streaming DataFrames/Datasets.",
                                    limit->from_end ? "Tail" : "Offset");
    if (flow->mode == OUTPUT_UPDATE)
        return raise_not_streamable(
            ctx,
            "Limits are not supported on streaming DataFrames/Datasets in Update output mode.");
    if (limit->count >= 0 && (flow->mode == OUTPUT_APPEND || !node->is_aggregated))
        node->stateful = limit_operator(ctx, node->plan);
    return OK;
}

static Status add_group_state(Ctx *ctx, const Dataflow *flow, Node *node) {
    bool updates = plan_mark(plan_input(node->plan))->updates;
    if (node->is_aggregated)
        return raise_not_streamable(ctx,
                                    "applyInPandasWithState is not supported after aggregation "
                                    "on a streaming DataFrame/Dataset.");
    if (updates != (flow->mode == OUTPUT_UPDATE))
        return raise_not_streamable(ctx,
                                    "applyInPandasWithState in %s mode is not supported with "
                                    "another output mode on a streaming DataFrame/Dataset.",
                                    updates ? "update" : "append");
    node->has_watermark = false;
    return group_state_operator(ctx, node->plan, node->times, &node->stateful);
}

static Status add_mark(Ctx *ctx, Dataflow *flow, Node *node) {
    switch (plan_mark(node->plan)->kind) {
    case STREAM_WATERMARK: return add_watermark(ctx, flow, node);
    case STREAM_DEDUPLICATE:
        if (node->is_aggregated && flow->mode != OUTPUT_APPEND)
            return raise_not_streamable(ctx, "dropDuplicates is not supported after aggregation on "
                                             "a streaming DataFrame/Dataset.");
        return deduplicate_operator(ctx, node->plan, node->times, &node->stateful);
    default: return raise_not_built(ctx, "A session window in this place of a streaming query");
    }
}

static Status add_role(Ctx *ctx, Dataflow *flow, Node *node) {
    const Plan *plan = node->plan;
    switch (plan->kind) {
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_EXPAND:
    case PLAN_GENERATE:
    case PLAN_REPARTITION: return OK;
    case PLAN_TAG: return plan_mark(plan) ? add_mark(ctx, flow, node) : OK;
    case PLAN_AGGREGATE: return add_aggregate(ctx, flow, node, -1);
    case PLAN_JOIN: return add_join(ctx, flow, node);
    case PLAN_LIMIT: return add_limit(ctx, flow, node);
    case PLAN_UNION:
        FOR_EACH (input, node->inputs)
            if (!(*input)->streams)
                return raise_not_streamable(
                    ctx, "Union between streaming and batch DataFrames/Datasets is not supported.");
        return OK;
    case PLAN_SORT:
        if (node->is_aggregated && flow->mode == OUTPUT_COMPLETE)
            return OK;
        return raise_not_streamable(ctx,
                                    "Sorting is not supported on streaming DataFrames/Datasets, "
                                    "unless it is on aggregated DataFrame/Dataset in Complete "
                                    "output mode.");
    case PLAN_WINDOW:
        return raise_error(ctx, E_NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING,
                           "Window function is not supported on streaming DataFrames/Datasets. "
                           "Only the time windows of window() are.");
    case PLAN_SAMPLE:
        return raise_not_streamable(ctx,
                                    "Sampling is not supported on streaming DataFrames/Datasets.");
    default:
        return raise_not_streamable(ctx, "Recursion and plug-ins' operators are not supported on "
                                         "streaming DataFrames/Datasets.");
    }
}

// ---- The walk

static Status add_input(Ctx *ctx, Dataflow *flow, Node *node, const Plan *plan) {
    Node *input;
    TRY(build_node(ctx, flow, plan, &input));
    list_push(ctx->arena, &node->inputs, input);
    list_extend(ctx->arena, &node->times, input->times);
    node->streams |= input->streams;
    node->has_watermark |= input->has_watermark;
    node->is_aggregated |= input->is_aggregated;
    node->must_be_last = input->must_be_last ? input->must_be_last : node->must_be_last;
    return OK;
}

static Status note_stateful(Ctx *ctx, Dataflow *flow, Node *node) {
    if (node->must_be_last && node->plan->kind != PLAN_LIMIT &&
        setting_flag(ctx, "spark.sql.streaming.statefulOperator.checkCorrectness.enabled"))
        return raise_not_streamable(
            ctx,
            "Detected pattern of possible 'correctness' issue due to global watermark: %s can "
            "emit rows that the stateful operator after it would drop as late. To run it anyway, "
            "set spark.sql.streaming.statefulOperator.checkCorrectness.enabled to false.",
            node->must_be_last);
    if (node->plan->kind == PLAN_GENERATE && flow->mode == OUTPUT_APPEND)
        node->must_be_last = node->stateful->name;
    if (node->plan->kind == PLAN_AGGREGATE && flow->mode != OUTPUT_APPEND)
        node->must_be_last = "an aggregation";
    list_push(ctx->arena, &flow->stateful, node);
    FOR_EACH (store, node->stateful->stores)
        list_push(ctx->arena, &flow->stores, *store);
    return OK;
}

// The nodes of plan_groups see one batch at a time, and so are as any projection.
static Status build_groups(Ctx *ctx, Dataflow *flow, const Plan *plan, Node **out) {
    Node *node = *out = NEW(ctx->arena, Node, plan, .streams = true);
    if (plan->kind == PLAN_PROJECT)
        return add_input(ctx, flow, node, plan_input(plan));
    Node *input;
    TRY(build_groups(ctx, flow, plan_input(plan), &input));
    *node = *input;
    node->plan = plan;
    node->inputs = LIST_OF(ctx->arena, NodeList, input);
    return OK;
}

static Status build_above_inputs(Ctx *ctx, Dataflow *flow, Node *node) {
    const Plan *plan = node->plan;
    const StreamMark *mark = plan_mark(plan), *below = plan_mark(plan_input(plan));
    if (mark && mark->kind == STREAM_SESSIONS && plan_input(plan)->kind == PLAN_AGGREGATE) {
        node->plan = plan_input(plan);
        TRY(add_input(ctx, flow, node, plan_input(node->plan)));
        return add_aggregate(ctx, flow, node,
                             column_find(plan->output, plan->exprs.items[0]->column));
    }
    if (below && below->kind == STREAM_GROUPS && below->state) {
        do
            plan = plan_input(plan);
        while (plan->kind != PLAN_PROJECT);
        TRY(add_input(ctx, flow, node, plan_input(plan)));
        return add_group_state(ctx, flow, node);
    }
    FOR_EACH (input, plan->inputs)
        TRY(add_input(ctx, flow, node, *input));
    if (node->streams)
        return add_role(ctx, flow, node);
    node->inputs = (NodeList){0};
    return OK;
}

static Status build_node(Ctx *ctx, Dataflow *flow, const Plan *plan, Node **out) {
    TRY(check_limits(ctx));
    const StreamMark *mark = plan_mark(plan);
    if (mark && mark->kind == STREAM_GROUPS)
        return build_groups(ctx, flow, plan_input(plan), out);
    Node *node = *out = NEW(ctx->arena, Node, plan);
    if (mark && mark->kind == STREAM_SOURCE)
        return add_inlet(ctx, flow, node);
    if (plan->inputs.count > 0)
        TRY(build_above_inputs(ctx, flow, node));
    node->times = event_times_of(ctx, node->plan, node->times);
    return node->stateful ? note_stateful(ctx, flow, node) : OK;
}

Status dataflow_new(Ctx *ctx, const Plan *plan, OutputMode mode, Dataflow **out) {
    Dataflow *flow = *out = NEW(ctx->arena, Dataflow, .mode = mode);
    Plan *prepared;
    TRY(streaming_plan_prepare(ctx, plan, &prepared));
    TRY(build_node(ctx, flow, prepared, &flow->root));
    if (!flow->root->streams)
        return raise_error(ctx, E_WRITE_STREAM_NOT_ALLOWED,
                           "`writeStream` can be called only on streaming Dataset/DataFrame.");
    return mode == OUTPUT_COMPLETE && !flow->root->is_aggregated
               ? raise_output_mode(ctx, mode, "no streaming aggregations")
               : OK;
}
