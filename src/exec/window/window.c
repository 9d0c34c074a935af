// The window operator: sorts its input once, and computes every call as the rows are emitted.
#include "eval/evaluator.h"
#include "exec/spill/paged.h"
#include "exec/spill/ranges.h"
#include "exec/window/frames.h"
#include "exec/window/layout.h"
#include "exec/window/leaders.h"
#include "plan/print.h"

enum { MORSEL_ROWS = 32 * 1024 };

typedef struct {
    const Expr *expr;
    const Vector **arguments;
    Selection present; // see WindowRows
} WindowCall;

typedef struct {
    WindowLayout layout;
    MemoryPool *pool; // of whatever grows with a partition
    size_t passed;    // the input's columns
    LIST(WindowCall) calls;
    bool needs_peers, has_aggregate;
    IndexList morsels; // where each starts, and then the end
} Window;

typedef struct {
    Call *calls;
    FrameAggregator *aggregators;
    Arena *heap;
    size_t next, end;
} Cursor;

static void Window_cleanup(Window *window) { WindowLayout_cleanup(&window->layout); }

static Window window_new(Arena *arena, const Operator *self) {
    WindowInfo info = self->plan->window;
    ColumnList input = operator_input(self)->output;
    size_t key_count = info.partition_count + info.order_count + info.range_key_count;
    ExprList keys = {self->exprs.items, key_count}, stored = list_clone(arena, keys);
    Window window = {{info}, .passed = input.count};
    for (size_t i = key_count; i < self->exprs.count; i++) {
        const Expr *expr = self->exprs.items[i];
        const WindowOps *ops = expr->call.function->window;
        list_push(arena, &window.calls, (WindowCall){expr});
        list_extend(arena, &stored, expr->inputs);
        window.needs_peers |= expr->call.frame.is_range || (ops && ops->needs_peers);
        window.has_aggregate |= !ops;
    }
    window.layout.keys = sort_keys_locate(arena, stored, input);
    return window;
}

static Selection present_positions(const WindowLayout *layout, const Vector *values) {
    uint32_t *positions = selection_buffer(layout->table.arena, layout->table.count);
    size_t count = 0;
    for (uint32_t i = 0; i < layout->table.count; i++) {
        positions[count] = i;
        count += vector_is_valid(values, layout->rows[i]);
    }
    return (Selection){positions, count};
}

static void locate_arguments(Arena *arena, Window *window) {
    WindowInfo info = window->layout.info;
    size_t next = info.partition_count + info.order_count + info.range_key_count;
    FOR_EACH (call, window->calls) {
        call->arguments = NEW_ARRAY(arena, const Vector *, call->expr->inputs.count);
        for (size_t i = 0; i < call->expr->inputs.count; i++)
            call->arguments[i] = window_layout_column(&window->layout, next++);
        if (call->expr->call.ignore_nulls && call->expr->call.function->window)
            call->present = present_positions(&window->layout, call->arguments[0]);
    }
}

// An aggregate carries its state along a partition, so only the other functions can share one out.
static Status window_start(Task *task, size_t *morsel_count) {
    Window *window = task->shared;
    size_t count = window->layout.table.count;
    const Runs *partitions = &window->layout.partitions;
    for (size_t start = 0; start < count;) {
        list_push(task->ctx->arena, &window->morsels, start);
        start = MIN(start + MORSEL_ROWS, count);
        if (window->has_aggregate)
            start = partitions->starts[runs_find(partitions, start - 1) + 1];
    }
    *morsel_count = window->morsels.count;
    list_push(task->ctx->arena, &window->morsels, count);
    return OK;
}

static Status window_open(Task *task) {
    const Window *window = task->shared;
    Arena *arena = task->ctx->arena;
    Cursor *cursor = task->local =
        NEW(arena, Cursor, NEW_ARRAY(arena, Call, window->calls.count),
            NEW_ARRAY(arena, FrameAggregator, window->calls.count), arena_create(window->pool));
    for (size_t i = 0; i < window->calls.count; i++) {
        const WindowCall *shared = &window->calls.items[i];
        Call *call = &cursor->calls[i];
        TRY(call_init(task->ctx, task->scratch, shared->expr, call));
        call->heap = cursor->heap;
        if (call->function->aggregate)
            cursor->aggregators[i] = frame_aggregator_new(
                call, shared->arguments, window->layout.rows, shared->expr->call.frame);
        else
            call->arguments = shared->arguments;
    }
    return OK;
}

static void window_close(Task *task) {
    Cursor *cursor = task->local;
    for (size_t i = 0; i < ((const Window *)task->shared)->calls.count; i++)
        FrameAggregator_cleanup(&cursor->aggregators[i]);
    arena_release(cursor->heap);
}

static Status window_begin(Task *task, size_t morsel) {
    const Window *window = task->shared;
    Cursor *cursor = task->local;
    cursor->next = window->morsels.items[morsel];
    cursor->end = window->morsels.items[morsel + 1];
    arena_reset(cursor->heap);
    for (size_t i = 0; i < window->calls.count; i++)
        frame_aggregator_begin(&cursor->aggregators[i],
                               (Extent){(uint32_t)cursor->next, (uint32_t)cursor->end});
    return OK;
}

static Status evaluate_window_call(Task *task, size_t index, WindowRows rows, size_t count,
                                   const Vector **out) {
    const Window *window = task->shared;
    Cursor *cursor = task->local;
    const WindowCall *shared = &window->calls.items[index];
    Call *call = &cursor->calls[index];
    rows.frames = window_layout_frames(&window->layout, task->scratch, shared->expr->call.frame,
                                       &rows, count);
    if (call->function->aggregate)
        return frame_aggregator_run(&cursor->aggregators[index], rows.frames, count, out);
    rows.present = shared->present.rows;
    rows.present_count = shared->present.count;
    call->count = count;
    call->result = vector_new(task->scratch, call->type, count);
    TRY(call->function->window->evaluate(call, &rows));
    *out = call->result;
    return OK;
}

static Status window_next(Task *task, Batch *out) {
    const Window *window = task->shared;
    Cursor *cursor = task->local;
    size_t count = MIN(cursor->end - cursor->next, job_batch_rows(task->job));
    if (count == 0)
        return OK;
    WindowRows rows = window_layout_rows(&window->layout, task->scratch, cursor->next, count);
    *out = batch_new(task->scratch, window->passed + window->calls.count, count, NULL);
    // As dictionaries, so that a column that nothing above reads is never gathered.
    for (size_t i = 0; i < window->passed; i++)
        out->columns[i] = vector_dictionary(task->scratch, window->layout.table.columns[i],
                                            rows.rows + rows.first, count);
    for (size_t i = 0; i < window->calls.count; i++)
        if (evaluate_window_call(task, i, rows, count, &out->columns[window->passed + i]) != OK)
            return error_locate(task->ctx, window->calls.items[i].expr->origin);
    cursor->next += count;
    return OK;
}

// ---- Pieces: some whole partitions, which are computed together

typedef struct {
    Operator *self;
    SortKeys keys;
    TypeList types;
    Stage *into;
} Pieces;

static Status window_load(Job *job, Window *window, Store *piece, const Pieces *pieces) {
    USING_POOL(job, window->pool);
    Task task = job_task(job, NULL);
    TIMED(&pieces->self->metrics);
    TRY(table_from_store(job, piece, pieces->types, false, &window->layout.table));
    TRY(window_layout_build(&task, &window->layout, window->needs_peers));
    locate_arguments(task.ctx->arena, window);
    return OK;
}

static Status compute(Job *job, const Pieces *pieces, Store *piece, bool is_sorted) {
    static const SourceOps ops = {window_start, window_open, window_begin, window_next,
                                  window_close};
    AUTO(Window) window = window_new(job_context(job)->arena, pieces->self);
    window.pool = piece->pool;
    window.layout.is_sorted = is_sorted;
    TRY(window_load(job, &window, piece, pieces));
    return job_run_pipeline(job, (Source){&ops, &window}, &pieces->self->metrics, pieces->into);
}

static Status compute_piece(Job *job, void *pieces, Store *piece) {
    return compute(job, pieces, piece, false);
}

static Store store_new_in(Job *job, MemoryPool *pool) {
    USING_POOL(job, pool);
    return store_new(job);
}

// A partition that does not fit is sorted into paged memory, where frames then move along it.
static Status compute_large_partition(Job *job, void *state, Store *piece) {
    const Pieces *pieces = state;
    WindowInfo info = pieces->self->plan->window;
    size_t width = pieces->types.count, *all = positions_up_to(job_context(job)->arena, width);
    AUTO(Paged) paged = {0};
    TRY(paged_open(job, &paged));
    AUTO(Store) sorted = store_new_in(job, paged.pool);
    AUTO(Stage) stage = stage_of_sink(job, store_sink(&sorted), NULL);
    Metrics metrics = {0};
    Sorting sorting = {pieces->keys, pieces->types, all, width, false, SIZE_MAX, &metrics, &stage};
    sorting.keys.width = info.partition_count + info.order_count;
    TRY(sort_store(job, piece, &sorting));
    pieces->self->metrics.spilled += metrics.spilled + pool_used(paged.pool);
    store_seal(&sorted);
    return compute(job, pieces, &sorted, true);
}

static Status window_run(Job *job, Operator *self, Stage *into) {
    Arena *arena = job_context(job)->arena;
    SortKeys keys = window_new(arena, self).layout.keys;
    Pieces pieces = {self, keys, stored_types(arena, operator_input(self)->output, keys.extras),
                     into};
    AUTO(Store) store = store_new_spilling(job, &self->metrics);
    TRY(self->details ? store_fill_leaders(job, self, keys, pieces.types, &store)
                      : store_fill(job, self, operator_input(self), keys.extras, &store));
    keys.width = self->plan->window.partition_count;
    RangeVisitor visitor = {keys,    false,          compute_piece, compute_large_partition,
                            &pieces, &self->metrics, into};
    return store_visit_ranges(job, &store, &visitor);
}

static void window_describe(Ctx *ctx, Text *out, const Operator *self) {
    const RankLimit *limit = self->details;
    text_push(out, '[');
    expr_print_list(ctx, out, self->exprs);
    text_push(out, ']');
    if (limit)
        text_printf(out, " top %zu", limit->count);
}

const OperatorKind operator_window = {"Window", window_run, derive_single_partition,
                                      window_describe};
