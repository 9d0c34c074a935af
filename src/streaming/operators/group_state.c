// applyInPandasWithState. A group's entry holds its keys and its state, and expires at its timeout.
// The function is called for the groups that have rows, and then for those that have timed out.
#include "streaming/operators/stateful.h"

#include "pyworker/task.h"

#include <inttypes.h>

enum { RESULT_ROWS, RESULT_STATE, RESULT_TIMEOUT };

typedef struct {
    Stateful stateful;
    const StreamMark *mark;
    const Plan *groups; // gives the keys, then an array of the rows
    ColumnList output;
    ColumnList stored; // the keys, then the state
    IndexList keys;
    Column time; // its id is 0 if there is no watermark
    const Type *result;
} GroupState;

// Gives the projection at the bottom of the groups' plan another input.
static Plan *groups_over(Ctx *ctx, const Plan *groups, Plan *input) {
    Plan *copy = arena_copy(ctx->arena, groups, sizeof *groups);
    copy->inputs =
        LIST_OF(ctx->arena, PlanList,
                groups->kind == PLAN_PROJECT ? input : groups_over(ctx, plan_input(groups), input));
    return copy;
}

static Status drop_late_rows(GroupState *self, const MicroBatch *batch, Plan **input) {
    Ctx *ctx = batch->ctx;
    ColumnList columns = (*input)->output;
    Batch rows;
    TRY(batch_collect(batch, *input, &rows));
    Selection on_time =
        rows_on_time(ctx, &self->stateful, &rows, column_find(columns, self->time.id));
    *input = rows_plan(ctx, columns, batch_take(ctx->arena, &rows, on_time.rows, on_time.count));
    return OK;
}

static Status keep_states(Ctx *ctx, GroupState *self, Batch *stored, const Batch *results) {
    const View *keys = rows_keys(ctx, stored, self->keys);
    const Vector *states = results->columns[RESULT_STATE];
    const Vector *timeouts = results->columns[RESULT_TIMEOUT];
    const Vector *before = stored->columns[self->keys.count];
    stored->columns[self->keys.count] = states;
    Text value = {ctx->arena};
    for (size_t row = 0; row < stored->count; row++) {
        bool times_out = vector_is_valid(timeouts, row);
        if (!times_out && !vector_is_valid(states, row)) {
            self->stateful.counts.removed += vector_is_valid(before, row);
            continue;
        }
        value.length = 0;
        row_save(&value, stored, row);
        TRY(state_add(ctx, self->stateful.stores.items[0], view_str(&keys[row]), text_str(&value),
                      times_out ? ((const int64_t *)timeouts->data)[row] : NEVER));
        self->stateful.counts.updated++;
    }
    return OK;
}

// `stored` has been taken out of the store. `rows` is NULL for groups that have timed out.
static Status call_function(GroupState *self, const MicroBatch *batch, Batch *stored,
                            const Vector *rows, const Vector *timeouts, Batch *output) {
    Ctx *ctx = batch->ctx;
    if (stored->count == 0)
        return OK;
    PythonTask *task =
        python_task_new(ctx->arena, "groups_with_state", self->mark->python, (NameList){0});
    task->result = self->result;
    task->options = arena_printf(ctx->arena,
                                 "{\"timeout\":%d,\"timed_out\":%d,\"now\":%" PRId64
                                 ",\"watermark\":%" PRId64 "}",
                                 self->mark->timeout, !rows, batch->time,
                                 self->time.id ? self->stateful.evicts_by / 1000 : -1);
    const Type *rows_type = self->groups->output.items[self->keys.count].type;
    Batch input = batch_new(ctx->arena, stored->width + 2, stored->count, NULL), results;
    copy_bytes(input.columns, stored->columns, stored->width * sizeof *input.columns);
    input.columns[stored->width] = timeouts;
    input.columns[stored->width + 1] =
        rows ? rows : vector_new(ctx->arena, rows_type, stored->count);
    TRY(python_run(ctx, ctx->arena, task, &input, &results));
    if (results.count != input.count)
        return raise_error(ctx, E_INTERNAL_ERROR, "A Python worker left out some groups.");
    const Vector *lists = results.columns[RESULT_ROWS];
    for (size_t row = 0; row < results.count; row++) {
        Span span = vector_span(lists, row);
        for (size_t i = 0; i < output->width; i++)
            vector_append_range(ctx->arena, (Vector *)output->columns[i],
                                lists->children[0]->children[i], span.start, span.length);
        output->count += span.length;
    }
    return keep_states(ctx, self, stored, &results);
}

static Status take_entry(Ctx *ctx, StateStore *store, StateEntry *entry, Batch *stored,
                         Vector *timeouts) {
    state_remove(store, entry);
    vector_append_integer(ctx->arena, timeouts, entry->expiry == NEVER ? -1 : entry->expiry);
    return rows_append_saved(ctx, stored, entry_value(entry));
}

static Status call_with_rows(GroupState *self, const MicroBatch *batch, Plan *input,
                             Batch *output) {
    Ctx *ctx = batch->ctx;
    StateStore *store = self->stateful.stores.items[0];
    size_t key_count = self->keys.count;
    Batch groups, stored = rows_new(ctx, self->stored);
    TRY(batch_collect(batch, groups_over(ctx, self->groups, input), &groups));
    const Vector *rows = groups.columns[key_count];
    const View *keys = rows_keys(ctx, &groups, self->keys);
    Vector *timeouts = vector_new(ctx->arena, &type_bigint, 0);
    groups.columns[key_count] = vector_nulls(ctx->arena, self->mark->state, groups.count);
    if (key_count == 0 && vector_span(rows, 0).length == 0) // all rows are one group, but none are
        return OK;
    for (uint32_t row = 0; row < groups.count; row++) {
        StateEntry *entry = state_find(store, view_str(&keys[row]));
        if (entry) {
            TRY(take_entry(ctx, store, entry, &stored, timeouts));
        } else {
            rows_append(ctx, &stored, &groups, &row, 1);
            vector_append_integer(ctx->arena, timeouts, -1);
        }
    }
    return call_function(self, batch, &stored, rows, timeouts, output);
}

static Status run_groups(Stateful *stateful, const MicroBatch *batch, PlanList inputs, Plan **out) {
    GroupState *self = (GroupState *)stateful;
    StateStore *store = stateful->stores.items[0];
    Ctx *ctx = batch->ctx;
    bool by_event_time = self->mark->timeout == TIMEOUT_EVENT_TIME;
    Plan *input = inputs.items[0];
    Batch output = rows_new(ctx, self->output), expired = rows_new(ctx, self->stored);
    if (by_event_time)
        TRY(drop_late_rows(self, batch, &input));
    TRY(call_with_rows(self, batch, input, &output));
    int64_t now = by_event_time ? stateful->evicts_by / 1000 : batch->time;
    Vector *timeouts = vector_new(ctx->arena, &type_bigint, 0);
    for (StateEntry *entry; (entry = state_first_to_expire(store, now - 1));)
        TRY(take_entry(ctx, store, entry, &expired, timeouts));
    TRY(call_function(self, batch, &expired, NULL, timeouts, &output));
    *out = rows_plan(ctx, self->output, output);
    return OK;
}

Status group_state_operator(Ctx *ctx, const Plan *call, EventTimeList times, Stateful **out) {
    static const struct {
        const char *name; // as checkpoints have it
        Waking waking;
    } timeouts[] = {
        [TIMEOUT_NONE] = {"NoTimeout", WAKES_NEVER},
        [TIMEOUT_PROCESSING_TIME] = {"ProcessingTimeTimeout", WAKES_BY_CLOCK},
        [TIMEOUT_EVENT_TIME] = {"EventTimeTimeout", WAKES_BY_WATERMARK},
    };
    Arena *arena = ctx->arena;
    const Plan *groups = plan_input(plan_input(call)), *rows = groups;
    const StreamMark *mark = plan_mark(plan_input(call));
    GroupState *self =
        NEW(arena, GroupState, .mark = mark, .groups = groups, .output = plan_added_columns(call));
    while (rows->kind != PLAN_PROJECT)
        rows = plan_input(rows);
    ptrdiff_t time;
    TRY(find_event_time(ctx, plan_input(rows)->output, times, &time));
    if (time >= 0)
        self->time = plan_input(rows)->output.items[time];
    else if (mark->timeout == TIMEOUT_EVENT_TIME)
        return raise_not_streamable(ctx, "Watermark must be specified in the query using "
                                         "withWatermark() for using event-time timeout in a "
                                         "applyInPandasWithState.");
    for (size_t i = 0; i + 1 < groups->output.count; i++) {
        list_push(arena, &self->keys, i);
        list_push(arena, &self->stored, groups->output.items[i]);
    }
    TRY(check_state_keys(ctx, self->stored));
    self->stateful = (Stateful){"applyInPandasWithState", columns_signature(ctx, self->stored),
                                arena_printf(arena, "%s with %s", type_name(arena, mark->state),
                                             timeouts[mark->timeout].name),
                                run_groups, timeouts[mark->timeout].waking};
    list_push(arena, &self->stored, column_new("state", mark->state, true));
    list_push(arena, &self->stateful.stores, state_new(ctx));
    self->result =
        type_struct(arena, LIST_OF(arena, FieldList,
                                   {"rows", type_array(arena, mark->python->result, true), true},
                                   {"state", mark->state, true}, {"timeout", &type_bigint, true}));
    *out = &self->stateful;
    return OK;
}
