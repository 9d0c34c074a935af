// Aggregation. A group's state is a row of the partial step: its keys and each call's saved state.
// A batch's partial rows are merged with the stored rows of the same groups.
//
// Sessions are stored under the other keys alone. Those that overlap are given one window, and the
// same merge then makes one row of them.
#include "streaming/operators/stateful.h"

#include "eval/aggregate_steps.h"
#include "functions/datetime/time_windows.h"
#include "optimizer/split_aggregate.h"

#include <stdlib.h>

typedef struct {
    Stateful stateful;
    AggregateSteps steps;
    ColumnList columns; // of the partial step
    OutputMode mode;
    StateStore *store;
    IndexList keys;          // that it is stored under
    ptrdiff_t time, session; // among the keys, or -1
} Aggregation;

static Plan *with_input(Ctx *ctx, const Plan *plan, Plan *input) {
    Plan *copy = arena_copy(ctx->arena, plan, sizeof *plan);
    copy->inputs = LIST_OF(ctx->arena, PlanList, input);
    return copy;
}

// ---- The partial step. It is far quicker to group rows by a pane of time, and then to give each
// group its windows, than to give each row its windows.

// Which key is the window that `input` makes, if panes will do; or else -1.
static ptrdiff_t find_window_key(const Plan *partial, const Plan *input) {
    if (input->kind != PLAN_GENERATE || !expr_calls(input->exprs.items[0], "window"))
        return -1;
    bool overlap = windows_overlap(input->exprs.items[0]->call.bound);
    ptrdiff_t key = -1;
    for (size_t i = 0; i < partial->exprs.count; i++) {
        const Expr *expr = partial->exprs.items[i];
        if (overlap && expr_has_flag(expr, ORDER_SENSITIVE | NONDETERMINISTIC))
            return -1;
        if (!expr_reads_any(expr, plan_added_columns(input)))
            continue;
        if (key >= 0 || expr->kind != EXPR_COLUMN)
            return -1;
        key = (ptrdiff_t)i;
    }
    return key;
}

static Plan *partial_plan(Ctx *ctx, const Aggregation *self, Plan *input) {
    Arena *arena = ctx->arena;
    ptrdiff_t key = find_window_key(self->steps.partial, input);
    if (key < 0)
        return with_input(ctx, self->steps.partial, input);
    Expr *windows = expr_copy(ctx, input->exprs.items[0]), *time = expr_input(windows, 0);
    Plan *panes = with_input(ctx, self->steps.partial, plan_input(input));
    panes->exprs = list_clone(arena, panes->exprs);
    panes->exprs.items[key] = NEW(
        arena, Expr, EXPR_CALL, time->type, time->nullable, LIST_OF(arena, ExprList, time), "pane",
        .call = {&window_pane_function, window_pane_function.names, windows->call.bound});
    panes->output = list_clone(arena, panes->output);
    panes->output.items[key] = column_for(panes->exprs.items[key]);
    windows->inputs.items[0] = expr_column(ctx, panes->output.items[key]);
    Plan *spread = plan_unary(ctx, PLAN_GENERATE, panes);
    spread->exprs = LIST_OF(arena, ExprList, windows);
    list_push(arena, &spread->output, self->columns.items[key]);
    Plan *rows = plan_keep_columns(ctx, spread, self->columns);
    return windows_overlap(windows->call.bound) ? aggregate_merge_step(ctx, &self->steps, rows)
                                                : rows;
}

// ---- Finding the stored rows that a batch touches

static Status take_stored(Ctx *ctx, Aggregation *self, StateEntry *entry, Batch *rows) {
    state_remove(self->store, entry);
    return rows_append_saved(ctx, rows, entry_value(entry));
}

static Status take_groups(Ctx *ctx, Aggregation *self, const Batch *fresh, Batch *rows) {
    const View *keys = rows_keys(ctx, fresh, self->keys);
    for (size_t row = 0; row < fresh->count; row++) {
        StateEntry *entry = state_find(self->store, view_str(&keys[row]));
        if (entry)
            TRY(take_stored(ctx, self, entry, rows));
    }
    return OK;
}

typedef struct {
    Str key;
    int64_t start, end;
    uint32_t row;
} Session;

static int compare_sessions(const void *first, const void *second) {
    const Session *a = first, *b = second;
    int order = str_compare(a->key, b->key);
    return order                  ? order
           : a->start != b->start ? COMPARE(a->start, b->start)
                                  : COMPARE(a->row, b->row);
}

static Session *sorted_sessions(Ctx *ctx, const Aggregation *self, const Batch *rows) {
    const View *keys = rows_keys(ctx, rows, self->keys);
    const Vector *windows = rows->columns[self->session];
    const int64_t *starts = windows->children[0]->data, *ends = windows->children[1]->data;
    Session *sessions = RAW_ARRAY(ctx->arena, Session, rows->count);
    for (uint32_t row = 0; row < rows->count; row++)
        sessions[row] = (Session){view_str(&keys[row]), starts[row], ends[row], row};
    qsort(sessions, rows->count, sizeof *sessions, compare_sessions);
    return sessions;
}

// A stored session's expiry is its end, so those that end before any new one starts are left alone.
static Status take_sessions(Ctx *ctx, Aggregation *self, const Batch *fresh, Batch *rows) {
    const Session *sessions = sorted_sessions(ctx, self, fresh);
    for (size_t i = 0; i < fresh->count; i++) {
        if (i > 0 && str_equal(sessions[i].key, sessions[i - 1].key))
            continue;
        for (StateEntry *entry = state_find(self->store, sessions[i].key), *next; entry;
             entry = next) {
            next = state_find_next(entry);
            if (entry->expiry >= sessions[i].start)
                TRY(take_stored(ctx, self, entry, rows));
        }
    }
    return OK;
}

// ---- Merging

// Gives each row the window of the whole session that it is part of, and puts them in order.
static Batch join_sessions(Ctx *ctx, const Aggregation *self, const Batch *rows) {
    const Session *sessions = sorted_sessions(ctx, self, rows);
    uint32_t *order = selection_buffer(ctx->arena, rows->count);
    Vector *windows = vector_new(ctx->arena, self->columns.items[self->session].type, rows->count);
    int64_t *starts = windows->children[0]->data, *ends = windows->children[1]->data;
    for (size_t first = 0, next; first < rows->count; first = next) {
        int64_t end = sessions[first].end;
        for (next = first + 1; next < rows->count && sessions[next].start <= end &&
                               str_equal(sessions[next].key, sessions[first].key);
             next++)
            end = MAX(end, sessions[next].end);
        for (size_t i = first; i < next; i++) {
            order[i] = sessions[i].row;
            starts[i] = sessions[first].start;
            ends[i] = end;
        }
    }
    Batch joined = batch_take(ctx->arena, rows, order, rows->count);
    joined.columns[self->session] = windows;
    return joined;
}

// Takes the groups that `fresh` touches out of the store, and gives their new rows.
static Status merge_with_stored(Aggregation *self, const MicroBatch *batch, const Batch *fresh,
                                Batch *out) {
    Ctx *ctx = batch->ctx;
    Batch rows = rows_new(ctx, self->columns);
    *out = *fresh;
    TRY((self->session >= 0 ? take_sessions : take_groups)(ctx, self, fresh, &rows));
    if (fresh->count == 0 || (rows.count == 0 && self->session < 0))
        return OK;
    rows_append(ctx, &rows, fresh, NULL, fresh->count);
    if (self->session >= 0)
        rows = join_sessions(ctx, self, &rows);
    Plan *merge = aggregate_merge_step(ctx, &self->steps, rows_plan(ctx, self->columns, rows));
    return batch_collect(batch, merge, out);
}

static Status store_rows(Ctx *ctx, Aggregation *self, const Batch *rows) {
    const View *keys = rows_keys(ctx, rows, self->keys);
    ptrdiff_t time = self->session >= 0 ? self->session : self->time;
    Text value = {ctx->arena};
    for (size_t row = 0; row < rows->count; row++) {
        value.length = 0;
        row_save(&value, rows, row);
        TRY(state_add(ctx, self->store, view_str(&keys[row]), text_str(&value),
                      time < 0 ? NEVER : event_time_at(rows->columns[time], row)));
    }
    self->stateful.counts.updated += (int64_t)rows->count;
    return OK;
}

// ---- A batch

// `rows` are those that have changed, and become those to give.
static Status choose_output(Ctx *ctx, Aggregation *self, Batch *rows) {
    if (self->mode != OUTPUT_UPDATE)
        *rows = rows_new(ctx, self->columns);
    if (self->mode == OUTPUT_COMPLETE) {
        for (const StateEntry *entry = self->store->oldest; entry; entry = entry->newer)
            TRY(rows_append_saved(ctx, rows, entry_value(entry)));
        return OK;
    }
    for (StateEntry *entry; (entry = state_first_to_expire(self->store, self->stateful.evicts_by));
         self->stateful.counts.removed++) {
        state_remove(self->store, entry);
        if (self->mode == OUTPUT_APPEND)
            TRY(rows_append_saved(ctx, rows, entry_value(entry)));
    }
    return OK;
}

static Status run_aggregation(Stateful *stateful, const MicroBatch *batch, PlanList inputs,
                              Plan **out) {
    Aggregation *self = (Aggregation *)stateful;
    Ctx *ctx = batch->ctx;
    Batch partial, rows;
    TRY(batch_collect(batch, partial_plan(ctx, self, inputs.items[0]), &partial));
    bool keeps_late_rows = self->mode == OUTPUT_COMPLETE && self->session < 0;
    Selection on_time = rows_on_time(ctx, stateful, &partial, keeps_late_rows ? -1 : self->time);
    if (on_time.count < partial.count)
        partial = batch_take(ctx->arena, &partial, on_time.rows, on_time.count);
    TRY(merge_with_stored(self, batch, &partial, &rows));
    TRY(store_rows(ctx, self, &rows));
    TRY(choose_output(ctx, self, &rows));
    *out = with_input(ctx, self->steps.final, rows_plan(ctx, self->columns, rows));
    return OK;
}

// ---- Planning

static const char *describe_calls(Ctx *ctx, const Plan *aggregate) {
    Text text = {ctx->arena};
    text_printf(&text, "states of version %d:", AGGREGATE_STATE_VERSION);
    FOR_EACH (call, aggregate_calls(aggregate)) {
        // Its first name, so that avg and mean are one.
        const char *names = (*call)->call.function->names;
        names = names ? names : (*call)->call.name;
        text_printf(&text, " %.*s(", (int)strcspn(names, " "), names);
        for (size_t i = 0; i < (*call)->inputs.count - (*call)->call.has_filter; i++)
            text_printf(&text, "%s%s", i > 0 ? ", " : "",
                        type_name(ctx->arena, expr_input(*call, i)->type));
        text_push(&text, ')');
    }
    return text_finish(&text);
}

static Status check_aggregation(Ctx *ctx, const Aggregation *self, const Plan *aggregate) {
    FOR_EACH (call, aggregate_calls(aggregate)) {
        if ((*call)->call.function->flags & RUNS_PYTHON)
            return raise_not_streamable(
                ctx, "Streaming aggregation doesn't support group aggregate pandas UDF.");
        if ((*call)->call.distinct)
            return raise_not_streamable(ctx, "Distinct aggregations are not supported on streaming "
                                             "DataFrames/Datasets. Consider using "
                                             "approx_count_distinct() instead.");
    }
    if (self->mode == OUTPUT_APPEND && self->time < 0)
        return raise_output_mode(ctx, self->mode, "streaming aggregations without watermark");
    if (self->session >= 0 && self->mode == OUTPUT_UPDATE)
        return raise_output_mode(ctx, self->mode, "session window streaming aggregations");
    if (self->session >= 0 && self->keys.count == 0)
        return raise_not_streamable(
            ctx, "Global aggregation with session window in streaming query is not supported.");
    return OK;
}

Status aggregate_operator(Ctx *ctx, const Plan *aggregate, EventTimeList times, ptrdiff_t session,
                          OutputMode mode, Stateful **out) {
    ColumnList keys = {aggregate->output.items, aggregate->key_count};
    Aggregation *self =
        NEW(ctx->arena, Aggregation, .mode = mode, .store = state_new(ctx), .session = session);
    self->stateful =
        (Stateful){session >= 0 ? "sessionWindowStateStoreSaveExec" : "stateStoreSave",
                   columns_signature(ctx, keys), describe_calls(ctx, aggregate), run_aggregation,
                   mode == OUTPUT_COMPLETE ? WAKES_NEVER : WAKES_BY_WATERMARK};
    list_push(ctx->arena, &self->stateful.stores, self->store);
    for (size_t i = 0; i < keys.count; i++)
        if ((ptrdiff_t)i != session)
            list_push(ctx->arena, &self->keys, i);
    TRY(find_event_time(ctx, keys, times, &self->time));
    TRY(check_state_keys(ctx, keys));
    TRY(check_aggregation(ctx, self, aggregate));
    TRY(aggregate_in_steps(ctx, aggregate, true, &self->steps));
    self->columns = self->steps.partial->output;
    if (self->time >= 0) // a stored row has an expiry only if it was written with a watermark
        self->stateful.key_types =
            arena_printf(ctx->arena, "%s with event times", self->stateful.key_types);
    *out = &self->stateful;
    return OK;
}
