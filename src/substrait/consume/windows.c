// Window functions. Each goes on a PLAN_WINDOW over the input of the project that holds it.
#include "eval/evaluator.h"
#include "substrait/consume/calls.h"

typedef struct {
    Plan **plan;
    ExprList keys; // as in PLAN_WINDOW
    WindowInfo counts;
    WindowFrame frame;
} Window;

static Status read_offset(Consumer *consumer, Proto *offset, const Vector **out) {
    *out = literal_integer(consumer->arena, &type_bigint, get_Offset_offset(offset));
    if (proto_has(offset, Offset_offset_expr))
        TRY(consume_constant(consumer, get_Offset_offset_expr(offset), out));
    return vector_is_valid(*out, 0) ? OK : raise_invalid(consumer, "a frame's offset is NULL.");
}

// The value that the sort key has at the bound.
static Status add_range_key(Consumer *consumer, Window *window, const Vector *offset,
                            bool precedes) {
    Ctx *ctx = consumer->ctx;
    if (window->counts.order_count != 1)
        return raise_invalid(consumer, "a RANGE frame with an offset needs exactly one sort key.");
    const Expr *key = window->keys.items[window->counts.partition_count];
    Expr *distance = expr_literal(ctx, offset), *value;
    if (key->type->kind == TYPE_DATE && type_is_integral(offset->type))
        TRY(convert(ctx, &type_int, &distance));
    TRY(bind_call(ctx, precedes != key->order.descending ? "-" : "+",
                  EXPRS(ctx, expr_copy(ctx, expr_input(key, 0)), distance), &value));
    list_push(ctx->arena, &window->keys, value);
    window->counts.range_key_count++;
    return OK;
}

static Status read_bound(Consumer *consumer, Proto *message, Window *window, FrameBound *out) {
    Proto *preceding = get_Bound_preceding(message);
    Proto *offset = preceding ? preceding : get_Bound_following(message);
    if (!offset) {
        // Without an order, all rows are peers.
        bool is_current = get_Bound_current_row(message) &&
                          (!window->frame.is_range || window->counts.order_count > 0);
        get_Bound_unbounded(message);
        *out = (FrameBound){is_current ? BOUND_CURRENT_ROW : BOUND_UNBOUNDED};
        return OK;
    }
    const Vector *distance;
    TRY(read_offset(consumer, offset, &distance));
    *out = (FrameBound){BOUND_OFFSET};
    if (window->frame.is_range) {
        out->range_key = window->counts.range_key_count;
        return add_range_key(consumer, window, distance, preceding);
    }
    if (!type_is_integral(distance->type) || vector_integer(distance, 0) < 0)
        return raise_invalid(consumer, "the offset of a ROWS frame is not a count.");
    out->rows = (int64_t)MIN(vector_integer(distance, 0), INT32_MAX) * (preceding ? -1 : 1);
    return OK;
}

static Status read_frame(Consumer *consumer, Proto *message, Window *window) {
    int32_t type = get_WindowFunction_bounds_type(message);
    window->frame.is_range = type != BoundsType_ROWS;
    TRY(read_bound(consumer, get_WindowFunction_lower_bound(message), window,
                   &window->frame.start));
    TRY(read_bound(consumer, get_WindowFunction_upper_bound(message), window, &window->frame.end));
    if (type < 0 || type > BoundsType_RANGE ||
        (type == BoundsType_UNSPECIFIED && window->counts.range_key_count > 0))
        return raise_unknown_value(consumer, "BoundsType", type);
    window->frame.is_range &=
        window->frame.start.kind != BOUND_UNBOUNDED || window->frame.end.kind != BOUND_UNBOUNDED;
    if (window->counts.range_key_count == 0)
        return OK;
    Expr **key = &window->keys.items[window->counts.partition_count];
    SortOrder order = (*key)->order;
    *key = expr_input(*key, 0);
    TRY(unify(consumer->ctx, "RANGE", (ExprList){key, 1 + window->counts.range_key_count}));
    *key = expr_sort_key(consumer->ctx, *key, order);
    return OK;
}

static bool can_share(const Plan *top, const Window *window, const Expr *call) {
    bool shares = top->kind == PLAN_WINDOW &&
                  memcmp(&top->window, &window->counts, sizeof top->window) == 0 &&
                  !expr_reads_any(call, plan_added_columns(top));
    for (size_t i = 0; shares && i < window->keys.count; i++)
        shares = expr_equal(top->exprs.items[i], window->keys.items[i]);
    return shares;
}

static Status place_window(Invocation *call, Expr *function, Expr **out) {
    Ctx *ctx = call->ctx;
    const Window *window = call->node;
    if (function->call.distinct || gives_state(call) || call->state)
        return raise_not_built(ctx, "DISTINCT or a phase in a window");
    function->kind = EXPR_WINDOW;
    function->call.frame = window->frame;
    if (!can_share(*window->plan, window, function)) {
        *window->plan = plan_unary(ctx, PLAN_WINDOW, *window->plan);
        (*window->plan)->window = window->counts;
        (*window->plan)->exprs = exprs_copy(ctx, window->keys);
    }
    Column column = column_new(function->label, function->type, function->nullable);
    list_push(ctx->arena, &(*window->plan)->exprs, function);
    list_push(ctx->arena, &(*window->plan)->output, column);
    *out = expr_column(ctx, column);
    return OK;
}

Status consume_window_call(const Scope *scope, Proto *message, Proto *relation, Expr **out) {
    Consumer *consumer = scope->consumer;
    if (!scope->windows)
        return raise_not_built(consumer->ctx, "A window function outside a project");
    Window window = {scope->windows};
    TRY(consume_values(scope,
                       relation ? get_WindowRel_partition_expressions(relation)
                                : get_WindowFunction_partitions(message),
                       &window.keys));
    FOR_EACH (key, window.keys)
        TRY(require_key(consumer, *key));
    window.counts.partition_count = window.keys.count;
    TRY(consume_sort_keys(
        scope, relation ? get_WindowRel_sorts(relation) : get_WindowFunction_sorts(message),
        &window.keys));
    window.counts.order_count = window.keys.count - window.counts.partition_count;
    TRY(read_frame(consumer, message, &window));
    return consume_call(
        &(Invocation){scope, message, get_WindowFunction_function_reference(message),
                      get_WindowFunction_args(message), get_WindowFunction_arguments(message),
                      get_WindowFunction_options(message), get_WindowFunction_output_type(message),
                      get_WindowFunction_phase(message), get_WindowFunction_invocation(message),
                      .place = place_window, .node = &window},
        out);
}
