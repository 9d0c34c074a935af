// window() and session_window(). Each adds a column to the input of the select list, drops the
// rows that are in no window, and repeats those that are in several.
#include "analyzer/relations.h"
#include "analyzer/select/select.h"
#include "analyzer/streams.h"
#include "eval/bind.h"
#include "plan/rewrite.h"

enum { FIELD_START, FIELD_END };

static bool spec_calls(const SpecExpr *spec, const char *name) {
    return spec->kind == SPEC_EXPR_CALL && spec->call.name.parts.count == 1 &&
           name_equal_ignoring_case(spec->call.name.parts.items[0], name);
}

bool spec_is_time_window(const SpecExpr *spec) {
    return spec_calls(spec, "window") || spec_calls(spec, "session_window");
}

static Expr *window_field(Ctx *ctx, Column window, size_t field) {
    return bind_get_field(ctx, expr_column(ctx, window), field);
}

static Status compare(Ctx *ctx, const char *symbol, Expr *left, Expr *right, Expr **out) {
    return bind_call(ctx, symbol, LIST_OF(ctx->arena, ExprList, left, right), out);
}

// Until sessions are merged, each row is one of its own.
static Status add_sessions(Ctx *ctx, TimeWindow *window, Plan **plan) {
    window->column = column_new("session_window", window->call->type, false);
    *plan = plan_keep_columns(ctx, *plan, (*plan)->output);
    TRY(plan_add_column(ctx, plan, expr_copy(ctx, window->call), window->column));
    Expr *has_length;
    TRY(compare(ctx, "<", window_field(ctx, window->column, FIELD_START),
                window_field(ctx, window->column, FIELD_END), &has_length));
    return build_filter(ctx, *plan, has_length, plan);
}

static void add_windows(Ctx *ctx, TimeWindow *window, Plan **plan) {
    const Field *field = &type_child(window->call->type, 0)->fields.items[0];
    window->column = column_new("window", field->type, field->nullable);
    GeneratorCall generator = {expr_copy(ctx, window->call), false,
                               LIST_OF(ctx->arena, ColumnList, window->column)};
    *plan = build_generate(ctx, *plan, &generator);
}

Status resolve_time_window(const Scope *scope, const SpecExpr *spec, Expr **out) {
    Ctx *ctx = scope->ctx;
    bool is_session = spec_calls(spec, "session_window");
    const char *name = is_session ? "session_window" : "window";
    if (!scope->select)
        return raise_not_built(ctx, "`%s` outside a select list or GROUP BY", name);
    ExprList arguments = {0};
    Expr *call;
    TRY(resolve_list(scope, spec->inputs, &arguments));
    if (arguments.count > 0 && arguments.items[0]->type->kind == TYPE_STRUCT)
        TRY(build_call(scope->analyzer, "window_time", (ExprList){arguments.items, 1, 1},
                       &arguments.items[0]));
    TRY(build_call(scope->analyzer, name, arguments, &call));

    TimeWindow *window = &scope->select->time_window;
    Resolved *input = scope->select->input;
    if (window->call && !expr_equal(window->call, call))
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "A query can have only one time window or session window.");
    if (!window->call) {
        *window = (TimeWindow){call, .is_session = is_session};
        if (is_session)
            TRY(add_sessions(ctx, window, &input->plan));
        else
            add_windows(ctx, window, &input->plan);
        list_push(ctx->arena, &input->implicit, attribute_new(ctx, window->column, (NameList){0}));
    }
    *out = expr_column(ctx, window->column);
    return OK;
}

// ---- Merging sessions

// Computes an aggregate of `value` over the window that `partition` and `order` give.
static Status add_running(Ctx *ctx, const char *function, Expr *value, ExprList partition,
                          const Expr *order, WindowFrame frame, Plan **plan, Expr **out) {
    WindowCall window = {.counts = {partition.count, order != NULL}};
    TRY(bind_call(ctx, function, LIST_OF(ctx->arena, ExprList, value), &window.call));
    window.call->kind = EXPR_WINDOW;
    window.call->call.frame = frame;
    window.column = column_new(window.call->label, window.call->type, window.call->nullable);
    FOR_EACH (key, partition)
        list_push(ctx->arena, &window.keys, expr_copy(ctx, *key));
    if (order)
        list_push(ctx->arena, &window.keys,
                  expr_sort_key(ctx, expr_copy(ctx, order), (SortOrder){0}));
    build_windows(ctx, (WindowCallList){&window, 1, 1}, plan);
    *out = expr_column(ctx, window.column);
    return OK;
}

// A row starts a session unless some earlier row's reaches it. Counting starts numbers the
// sessions.
static Status number_sessions(Ctx *ctx, Column own, ExprList group, Plan **plan, Expr **out) {
    Expr *start = window_field(ctx, own, FIELD_START), *reach, *continues;
    WindowFrame earlier = {.end = {BOUND_OFFSET, -1}}, so_far = {true, .end = {BOUND_CURRENT_ROW}};
    TRY(add_running(ctx, "max", window_field(ctx, own, FIELD_END), group, start, earlier, plan,
                    &reach));
    TRY(compare(ctx, ">=", reach, expr_copy(ctx, start), &continues));
    Expr *starts =
        expr_case(ctx, LIST_OF(ctx->arena, ExprList, continues, expr_integer(ctx, &type_int, 0),
                               expr_integer(ctx, &type_int, 1)));
    return add_running(ctx, "sum", starts, group, start, so_far, plan, out);
}

Status merge_sessions(Select *select, ExprList keys) {
    Ctx *ctx = select->scope.ctx;
    Column session = select->time_window.column;
    ExprList group = {0};
    FOR_EACH (key, keys)
        if (!expr_is_column(*key, session.id))
            list_push(ctx->arena, &group, *key);
    if (!select->time_window.is_session || group.count == keys.count)
        return OK;

    Plan **plan = &select->input->plan, *filter = *plan, *project = plan_input(filter);
    if (reads_stream(select->scope.analyzer, *plan)) {
        *plan = plan_with_mark(ctx, *plan, (StreamMark){STREAM_SESSIONS},
                               LIST_OF(ctx->arena, ExprList, expr_column(ctx, session)));
        return OK;
    }

    // Each row's own session moves to another column, and the merged one takes its id.
    Column own = column_new(session.name, session.type, false);
    project->output.items[column_find(project->output, session.id)] = own;
    Substitution renaming = substitution_new(ctx, LIST_OF(ctx->arena, ColumnList, session),
                                             LIST_OF(ctx->arena, ExprList, expr_column(ctx, own)));
    TRY(substitute_in_list(ctx, &renaming, filter->exprs));
    plan_refresh_output(ctx, filter);

    Expr *number, *start, *end, *merged;
    TRY(number_sessions(ctx, own, group, plan, &number));
    list_push(ctx->arena, &group, number);
    TRY(add_running(ctx, "min", window_field(ctx, own, FIELD_START), group, NULL, (WindowFrame){0},
                    plan, &start));
    TRY(add_running(ctx, "max", window_field(ctx, own, FIELD_END), group, NULL, (WindowFrame){0},
                    plan, &end));
    TRY(build_struct(ctx, LIST_OF(ctx->arena, NamedList, {start, "start"}, {end, "end"}), &merged));
    return plan_add_column(ctx, plan, merged, session);
}
