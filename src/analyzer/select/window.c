// Calls with OVER: their frames, their names, and the nodes that compute them.
#include "analyzer/select/select.h"
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "functions/cast.h"

typedef struct {
    SpecBoundKind kind;
    Expr *offset; // as written, so PRECEDING has not negated it
} Bound;

typedef struct {
    bool is_range;
    Bound start, end;
} Frame;

// ---- Names

static const char *bound_label(Ctx *ctx, Bound bound) {
    static const char *const words[] = {"UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW",
                                        "FOLLOWING", "UNBOUNDED FOLLOWING"};
    return bound.offset ? arena_printf(ctx->arena, "%s %s", bound.offset->label, words[bound.kind])
                        : words[bound.kind];
}

static const char *frame_label(Ctx *ctx, Frame frame) {
    return arena_printf(ctx->arena, "%s BETWEEN %s AND %s", frame.is_range ? "RANGE" : "ROWS",
                        bound_label(ctx, frame.start), bound_label(ctx, frame.end));
}

static const char *over_label(Ctx *ctx, const WindowSpec *window, Frame frame) {
    Text text = {ctx->arena};
    text_add(&text, "OVER (");
    if (window->partition.count > 0)
        text_printf(&text, "PARTITION BY %s ", labels_joined(ctx, window->partition));
    if (window->order.count > 0)
        text_printf(&text, "ORDER BY %s ", labels_joined(ctx, window->order));
    text_printf(&text, "%s)", frame_label(ctx, frame));
    return text_finish(&text);
}

// ---- Frames as written

static Status resolve_bound(const Scope *scope, SpecBound spec, Bound *out) {
    *out = (Bound){spec.kind};
    if (!spec.offset)
        return OK;
    TRY(resolve_expr(scope, spec.offset, &out->offset));
    if (!expr_is_foldable(out->offset))
        return raise_error(scope->ctx, E_DATATYPE_MISMATCH__SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE,
                           "The frame's bound \"%s\" is not a constant.", out->offset->label);
    return OK;
}

static Status resolve_frame(const Scope *scope, const WindowSpec *window, Frame *out) {
    const SpecWindow *spec = window->spec;
    if (!spec->has_frame) {
        bool is_ordered = window->order.count > 0;
        *out = (Frame){is_ordered,
                       {SPEC_BOUND_UNBOUNDED_PRECEDING},
                       {is_ordered ? SPEC_BOUND_CURRENT_ROW : SPEC_BOUND_UNBOUNDED_FOLLOWING}};
        return OK;
    }
    out->is_range = spec->is_range;
    TRY(resolve_bound(scope, spec->start, &out->start));
    TRY(resolve_bound(scope, spec->end, &out->end));
    if (out->start.kind == SPEC_BOUND_UNBOUNDED_FOLLOWING ||
        out->end.kind == SPEC_BOUND_UNBOUNDED_PRECEDING)
        return raise_error(scope->ctx, E_DATATYPE_MISMATCH__SPECIFIED_WINDOW_FRAME_INVALID_BOUND,
                           "The frame %s ends before it starts.", frame_label(scope->ctx, *out));
    return OK;
}

Status window_label(const Scope *scope, const WindowSpec *window, const char **out) {
    Frame frame;
    TRY(resolve_frame(scope, window, &frame));
    *out = over_label(scope->ctx, window, frame);
    return OK;
}

// ---- What functions require of their windows

static bool is_named(const Expr *call, const char *name) {
    return strcmp(call->call.name, name) == 0;
}

// The frame that a window function always has. Only nth_value has none.
static Status own_frame(Ctx *ctx, const Expr *call, Frame *out) {
    *out = (Frame){
        is_named(call, "cume_dist"), {SPEC_BOUND_UNBOUNDED_PRECEDING}, {SPEC_BOUND_CURRENT_ROW}};
    if (!is_named(call, "lead") && !is_named(call, "lag"))
        return OK;
    const Vector *distance = literal_integer(ctx->arena, &type_int, 1);
    if (expr_argument_count(call) > 1)
        TRY(evaluate_constant(ctx, expr_input(call, 1), &distance));
    int64_t rows = (int64_t)vector_integer(distance, 0) * (is_named(call, "lag") ? -1 : 1);
    out->start = out->end = (Bound){SPEC_BOUND_FOLLOWING, expr_integer(ctx, &type_int, rows)};
    return OK;
}

static Status fit_window_function(Ctx *ctx, const WindowSpec *window, const Expr *call,
                                  Frame *frame) {
    if (window->order.count == 0)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "\"%s\" needs an ORDER BY in its window.", call->label);
    if (is_named(call, "nth_value"))
        return OK;
    Frame own;
    TRY(own_frame(ctx, call, &own));
    if (window->spec->has_frame && strcmp(frame_label(ctx, own), frame_label(ctx, *frame)) != 0)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED, "\"%s\" can only have the frame %s.",
                        call->label, frame_label(ctx, own));
    *frame = own;
    return OK;
}

static Status check_aggregate(Ctx *ctx, const WindowSpec *window, const Expr *call, Frame frame) {
    bool is_whole = window->order.count == 0 && !frame.is_range &&
                    frame.start.kind == SPEC_BOUND_UNBOUNDED_PRECEDING &&
                    frame.end.kind == SPEC_BOUND_UNBOUNDED_FOLLOWING;
    bool needs_whole =
        (call->call.order_count > 0 && !is_named(call, "mode")) || is_named(call, "median");
    if (needs_whole && !is_whole)
        return raise_error(ctx, E_INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC,
                           "The window of \"%s\" cannot have an ORDER BY or a frame.", call->label);
    if (call->call.distinct)
        return raise_error(ctx, E_DISTINCT_WINDOW_FUNCTION_UNSUPPORTED,
                           "\"%s\" has DISTINCT, which cannot be used over a window.", call->label);
    return OK;
}

// ---- Lowering frames

static Status signed_offset(const Analyzer *analyzer, Bound bound, const Vector **out) {
    Ctx *ctx = analyzer->ctx;
    Expr *offset = expr_copy(ctx, bound.offset);
    if (bound.kind == SPEC_BOUND_PRECEDING)
        TRY(build_call(analyzer, "-", LIST_OF(ctx->arena, ExprList, offset), &offset));
    return evaluate_constant(ctx, offset, out);
}

static Status check_bound_order(const Analyzer *analyzer, Frame frame) {
    Ctx *ctx = analyzer->ctx;
    if (!frame.start.offset || !frame.end.offset)
        return OK;
    if (!type_same(frame.start.offset->type, frame.end.offset->type))
        return raise_error(ctx, E_DATATYPE_MISMATCH__SPECIFIED_WINDOW_FRAME_DIFF_TYPES,
                           "The bounds of the frame %s have different types.",
                           frame_label(ctx, frame));
    const Vector *start, *end;
    TRY(signed_offset(analyzer, frame.start, &start));
    TRY(signed_offset(analyzer, frame.end, &end));
    if (start->type->kind != TYPE_INTERVAL && vector_compare(start, 0, end, 0) > 0)
        return raise_error(ctx, E_DATATYPE_MISMATCH__SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON,
                           "The frame %s ends before it starts.", frame_label(ctx, frame));
    return OK;
}

static bool offset_suits_key(const Type *key, const Type *offset) {
    if (key->kind == TYPE_DATE)
        return offset->kind == TYPE_INT || offset->kind == TYPE_YEAR_MONTH ||
               (offset->kind == TYPE_DAY_TIME && offset->last_unit == UNIT_DAY);
    return type_is_timestamp(key) ? type_is_interval(offset) : type_same(key, offset);
}

// Checks the type of an offset. A RANGE offset is first cast to the type of the sort key.
static Status fit_offset(Ctx *ctx, const WindowSpec *window, bool is_range, Bound *bound) {
    if (!bound->offset)
        return OK;
    if (is_range && window->order.count > 1)
        return raise_error(ctx, E_DATATYPE_MISMATCH__RANGE_FRAME_MULTI_ORDER,
                           "A RANGE frame with an offset needs exactly one sort key.");
    const Type *key = is_range ? window->order.items[0]->type : NULL, *type = bound->offset->type;
    bool is_temporal = is_range && type_is_date_or_timestamp(key);
    if (is_range && !is_temporal && !type_same(type, key) &&
        cast_is_allowed(type, key, MODE_LEGACY)) {
        if (bound->kind == SPEC_BOUND_PRECEDING) { // Spark's name shows the cast of the negation
            TRY(bind_call(ctx, "-", LIST_OF(ctx->arena, ExprList, bound->offset), &bound->offset));
            bound->kind = SPEC_BOUND_FOLLOWING;
        }
        bound->offset = bind_implicit_cast(ctx, bound->offset, key);
        type = key;
    }
    if (is_range ? !type_is_numeric(type) && !type_is_interval(type) : type->kind != TYPE_INT)
        return raise_error(ctx, E_DATATYPE_MISMATCH__SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE,
                           "The bound of a %s frame cannot have the type %s.",
                           is_range ? "RANGE" : "ROWS", type_sql(ctx->arena, type));
    if (is_range && !offset_suits_key(key, type))
        return raise_error(ctx, E_DATATYPE_MISMATCH__RANGE_FRAME_INVALID_TYPE,
                           "A sort key of type %s cannot have a RANGE offset of type %s.",
                           type_sql(ctx->arena, key), type_sql(ctx->arena, type));
    return OK;
}

// The value that the sort key has at the bound.
static Status add_range_key(const Analyzer *analyzer, Bound bound, WindowCall *window) {
    Ctx *ctx = analyzer->ctx;
    const Expr *key = window->keys.items[window->counts.partition_count];
    bool subtracts = (bound.kind == SPEC_BOUND_PRECEDING) != key->order.descending;
    Expr *value = expr_copy(ctx, expr_input(key, 0));
    ExprList operands = LIST_OF(ctx->arena, ExprList, value, expr_copy(ctx, bound.offset));
    TRY(build_call(analyzer, subtracts ? "-" : "+", operands, &value));
    list_push(ctx->arena, &window->keys, value);
    window->counts.range_key_count++;
    return OK;
}

static Status lower_bound(const Analyzer *analyzer, bool is_range, Bound bound, WindowCall *window,
                          FrameBound *out) {
    *out = (FrameBound){bound.offset                           ? BOUND_OFFSET
                        : bound.kind == SPEC_BOUND_CURRENT_ROW ? BOUND_CURRENT_ROW
                                                               : BOUND_UNBOUNDED};
    if (!bound.offset)
        return OK;
    if (is_range) {
        out->range_key = window->counts.range_key_count;
        return add_range_key(analyzer, bound, window);
    }
    const Vector *rows;
    TRY(signed_offset(analyzer, bound, &rows));
    out->rows = vector_is_valid(rows, 0) ? (int64_t)vector_integer(rows, 0) : 0;
    return OK;
}

// The sort key and the range keys are compared, so a decimal key takes their wider type.
static void unify_range_keys(Ctx *ctx, WindowCall *window) {
    if (window->counts.range_key_count == 0)
        return;
    Expr **key = &window->keys.items[window->counts.partition_count];
    const Type *type = (*key)->type->kind == TYPE_DECIMAL ? key[1]->type : (*key)->type;
    *key = expr_sort_key(ctx, bind_implicit_cast(ctx, expr_input(*key, 0), type), (*key)->order);
    for (size_t i = 1; i <= window->counts.range_key_count; i++)
        key[i] = bind_implicit_cast(ctx, key[i], type);
}

static Status lower_frame(const Analyzer *analyzer, const WindowSpec *window, Frame *frame,
                          WindowCall *out) {
    Ctx *ctx = analyzer->ctx;
    bool is_whole = frame->start.kind == SPEC_BOUND_UNBOUNDED_PRECEDING &&
                    frame->end.kind == SPEC_BOUND_UNBOUNDED_FOLLOWING;
    if (frame->is_range && !is_whole && window->order.count == 0)
        return raise_error(ctx, E_DATATYPE_MISMATCH__RANGE_FRAME_WITHOUT_ORDER,
                           "A RANGE frame needs an ORDER BY.");
    TRY(fit_offset(ctx, window, frame->is_range, &frame->start));
    TRY(fit_offset(ctx, window, frame->is_range, &frame->end));
    TRY(check_bound_order(analyzer, *frame));
    WindowFrame *lowered = &out->call->call.frame;
    lowered->is_range = frame->is_range && !is_whole;
    TRY(lower_bound(analyzer, frame->is_range, frame->start, out, &lowered->start));
    TRY(lower_bound(analyzer, frame->is_range, frame->end, out, &lowered->end));
    unify_range_keys(ctx, out);
    return OK;
}

// ---- Calls

static Status check_place(const Scope *scope, const WindowCall *window) {
    Ctx *ctx = scope->ctx;
    const char *label = window->column.name;
    if (scope->clause == CLAUSE_WHERE || scope->clause == CLAUSE_HAVING)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "A window function cannot be used in %s. Compute it in a subquery.",
                        scope->clause == CLAUSE_WHERE ? "WHERE" : "HAVING");
    if (scope->clause != CLAUSE_SELECT || !scope->select)
        return raise_error(ctx, E_UNSUPPORTED_EXPR_FOR_OPERATOR,
                           "The window function \"%s\" can only be in a select list.", label);
    bool reads_alias = select_item_is_read_by(scope->select, window->call);
    FOR_EACH (key, window->keys)
        reads_alias |= select_item_is_read_by(scope->select, *key);
    if (reads_alias)
        return raise_error(ctx, E_UNSUPPORTED_FEATURE__LATERAL_COLUMN_ALIAS_IN_WINDOW,
                           "\"%s\" cannot read an alias of its own select list.", label);
    return OK;
}

Status scope_add_window(const Scope *scope, const WindowSpec *window, Expr *call, Expr **out) {
    Ctx *ctx = scope->ctx;
    Frame frame;
    TRY(resolve_frame(scope, window, &frame));
    if (call->kind == EXPR_WINDOW)
        TRY(fit_window_function(ctx, window, call, &frame));
    else
        TRY(check_aggregate(ctx, window, call, frame));
    call->kind = EXPR_WINDOW;

    WindowCall result = {call, .counts = {window->partition.count, window->order.count}};
    FOR_EACH (key, window->partition)
        list_push(ctx->arena, &result.keys, expr_copy(ctx, *key));
    FOR_EACH (key, window->order)
        list_push(ctx->arena, &result.keys, expr_copy(ctx, *key));
    TRY(lower_frame(scope->analyzer, window, &frame, &result));
    bool shows_skipping = call->call.ignore_nulls && is_named(call, "nth_value");
    const char *label =
        arena_printf(ctx->arena, "%s%s %s", call->label, shows_skipping ? " ignore nulls" : "",
                     over_label(ctx, window, frame));
    result.column = column_new(label, call->type, call->nullable);
    TRY(check_place(scope, &result));
    list_push(ctx->arena, &scope->select->windows, result);
    *out = expr_column(ctx, result.column);
    return OK;
}

Status resolve_window(const Scope *outer, const SpecExpr *spec, Expr **out) {
    Ctx *ctx = outer->ctx;
    Scope scope = *outer;
    scope.in_window = true;
    WindowSpec window = {spec->window};
    TRY(resolve_list(&scope, spec->window->partition, &window.partition));
    TRY(resolve_list(&scope, spec->window->order, &window.order));
    FOR_EACH (key, window.partition)
        if (type_contains((*key)->type, TYPE_MAP) || type_contains((*key)->type, TYPE_VARIANT))
            return raise_at(ctx, (*key)->origin, E_EXPRESSION_TYPE_IS_NOT_ORDERABLE,
                            "Cannot partition by \"%s\", because the type %s has no order.",
                            (*key)->label, type_sql(ctx->arena, (*key)->type));
    const SpecExpr *call;
    TRY(spec_unwrap_text(ctx, spec_expr_input(spec, 0), &call));
    bool takes_window = false;
    if (call->kind == SPEC_EXPR_CALL)
        TRY(call_takes_window(scope.analyzer, call, &takes_window));
    if (takes_window && call->call.has_filter)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "An aggregate over a window cannot have a FILTER.");
    if (takes_window)
        scope.modifiers.window = &window;
    TRY(resolve_expr(&scope, call, out));
    return takes_window
               ? OK
               : raise_error(ctx, E_UNSUPPORTED_EXPR_FOR_WINDOW,
                             "\"%s\" is not a window function or an aggregate.", (*out)->label);
}

// ---- Nodes

static bool can_share_node(const WindowCall *a, const WindowCall *b) {
    if (a->counts.partition_count != b->counts.partition_count ||
        a->counts.order_count != b->counts.order_count)
        return false;
    for (size_t i = 0; i < a->counts.partition_count + a->counts.order_count; i++)
        if (!expr_equal(a->keys.items[i], b->keys.items[i]))
            return false;
    return true;
}

static bool reads_any(const WindowCall *window, ColumnList columns) {
    bool reads = expr_reads_any(window->call, columns);
    FOR_EACH (key, window->keys)
        reads |= expr_reads_any(*key, columns);
    return reads;
}

static Plan *build_window(Ctx *ctx, Plan *input, WindowCallList calls) {
    Plan *plan = plan_unary(ctx, PLAN_WINDOW, input);
    WindowInfo first = calls.items[0].counts;
    size_t shared = first.partition_count + first.order_count;
    plan->window = (WindowInfo){first.partition_count, first.order_count};
    list_extend(ctx->arena, &plan->exprs, ((ExprList){calls.items[0].keys.items, shared}));
    FOR_EACH (window, calls) {
        WindowFrame *frame = &window->call->call.frame;
        FrameBound *bounds[] = {&frame->start, &frame->end};
        for (size_t i = 0; i < COUNT_OF(bounds); i++)
            if (frame->is_range && bounds[i]->kind == BOUND_OFFSET)
                bounds[i]->range_key += plan->window.range_key_count;
        for (size_t i = shared; i < window->keys.count; i++)
            list_push(ctx->arena, &plan->exprs, window->keys.items[i]);
        plan->window.range_key_count += window->counts.range_key_count;
    }
    FOR_EACH (window, calls) {
        list_push(ctx->arena, &plan->exprs, window->call);
        list_push(ctx->arena, &plan->output, window->column);
    }
    return plan;
}

void build_windows(Ctx *ctx, WindowCallList calls, Plan **plan) {
    while (calls.count > 0) {
        ColumnList pending = {0};
        WindowCallList now = {0}, later = {0};
        FOR_EACH (window, calls) {
            bool joins = can_share_node(calls.items, window) && !reads_any(window, pending);
            if (joins || window == calls.items)
                list_push(ctx->arena, &now, *window);
            else
                list_push(ctx->arena, &later, *window);
            list_push(ctx->arena, &pending, window->column);
        }
        *plan = build_window(ctx, *plan, now);
        calls = later;
    }
}
