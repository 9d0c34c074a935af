// Sends rows through Python workers, one for each thread. Each morsel is one run of the task.
#include "eval/python.h"
#include "eval/evaluator.h"
#include "exec/store.h"

// Some rows of one of the store's batches.
typedef struct {
    size_t batch, start, count;
} Piece;

typedef LIST(Piece) PieceList;

// Rows that are to be one run.
typedef struct {
    PieceList pieces;
    uint32_t partition;
} Share;

typedef struct {
    PythonRunner *runner;
    Evaluator *evaluator;
    const Share *share; // the morsel's, if the input was dealt out
    size_t next_piece;  // of those
    bool is_running;
    uint32_t partition;
    Batch sent; // from the current input; it has no rows between inputs
} Lane;

typedef struct {
    PythonTask task;
    ExprList sent; // the columns that are passed on, then the arguments
    ColumnList input;
    const Store *store;
    LIST(Share) shares;
    uint32_t first_partition;
    Lane *lanes; // one for each worker
} Feed;

static Lane *lane_of(const Task *task) { return &((Feed *)task->shared)->lanes[task->worker]; }

// ---- The transform

static Status feed_open(Task *task) {
    const Feed *feed = task->shared;
    return evaluator_new(task->ctx, task->scratch, feed->sent, feed->input,
                         &lane_of(task)->evaluator);
}

static Status begin_run(Task *task, uint32_t partition) {
    const Feed *feed = task->shared;
    Lane *lane = lane_of(task);
    if (!lane->runner)
        TRY(python_open(task->ctx, &feed->task,
                        stored_types(task->ctx->arena, (ColumnList){0}, feed->sent),
                        job_stopping(task->job), &lane->runner));
    lane->is_running = true;
    lane->partition = partition;
    return python_begin(lane->runner, partition);
}

static Status take_output(Task *task, const Batch *input, Batch *out) {
    Lane *lane = lane_of(task);
    TRY(python_step(lane->runner, input, out));
    out->partition = lane->partition;
    if (out->count > 0)
        task->flow = FLOW_AGAIN;
    return OK;
}

static Status feed_push(Task *task, const Batch *in, Batch *out) {
    const Feed *feed = task->shared;
    Lane *lane = lane_of(task);
    if (!lane->is_running)
        TRY(begin_run(task, in->partition));
    if (lane->sent.count == 0) {
        lane->sent = batch_new(task->scratch, feed->sent.count, in->count, in);
        TRY(evaluator_run(lane->evaluator, in, lane->sent.columns));
        for (size_t i = 0; i < lane->sent.width; i++)
            lane->sent.columns[i] = vector_flatten(task->scratch, lane->sent.columns[i]);
    }
    TRY(take_output(task, &lane->sent, out));
    if (out->count == 0)
        lane->sent.count = 0;
    return OK;
}

static Status feed_flush(Task *task, Batch *out) {
    const Feed *feed = task->shared;
    Lane *lane = lane_of(task);
    if (!lane->is_running && lane->share) // an empty partition is a call like any other
        TRY(begin_run(task, feed->first_partition + lane->share->partition));
    if (lane->is_running)
        TRY(take_output(task, NULL, out));
    lane->is_running = out->count > 0;
    return OK;
}

static void feed_close(Task *task) { python_close(lane_of(task)->runner); }

static const TransformOps feed_ops = {feed_open, feed_push, feed_flush, feed_close};

// ---- Dealing stored input out

static Status shares_start(Task *task, size_t *morsel_count) {
    *morsel_count = ((Feed *)task->shared)->shares.count;
    return OK;
}

static Status shares_begin(Task *task, size_t morsel) {
    Lane *lane = lane_of(task);
    lane->share = &((Feed *)task->shared)->shares.items[morsel];
    lane->next_piece = 0;
    return OK;
}

static Status shares_next(Task *task, Batch *out) {
    Lane *lane = lane_of(task);
    if (lane->next_piece == lane->share->pieces.count)
        return OK;
    Piece piece = lane->share->pieces.items[lane->next_piece++];
    TRY(store_batch(task, ((Feed *)task->shared)->store, piece.batch, out));
    *out = batch_slice(task->scratch, out, piece.start, piece.count);
    out->partition = lane->share->partition;
    return OK;
}

static const SourceOps shares_ops = {
    .start = shares_start, .begin_morsel = shares_begin, .next = shares_next};

static Share *partition_share(Arena *arena, Feed *feed, size_t partition) {
    size_t first = feed->task.first_partition;
    while (first + feed->shares.count <= partition)
        list_push(arena, &feed->shares, {.partition = (uint32_t)(first + feed->shares.count)});
    return &feed->shares.items[partition - first];
}

static void share_partitions(Arena *arena, Feed *feed, size_t count) {
    BatchList batches = feed->store->batches;
    partition_share(arena, feed,
                    (feed->task.partition_end ? feed->task.partition_end : MAX(count, 1)) - 1);
    for (size_t i = 0; i < batches.count; i++) {
        Share *share = partition_share(arena, feed, batches.items[i].partition);
        list_push(arena, &share->pieces, {i, 0, batches.items[i].count});
    }
}

static void share_groups(Arena *arena, Feed *feed, size_t workers) {
    enum { SHARES_PER_WORKER = 8 };
    BatchList batches = feed->store->batches;
    size_t size = feed->store->row_count / (SHARES_PER_WORKER * workers) + 1;
    for (size_t i = 0; i < batches.count; i++) {
        const Batch *batch = &batches.items[i];
        for (size_t start = 0; start < batch->count; start += size) {
            Piece piece = {i, start, MIN(size, batch->count - start)};
            list_push(arena, &feed->shares, {LIST_OF(arena, PieceList, piece), batch->partition});
        }
    }
}

// ---- The operator

static Feed feed_new(Job *job, const Operator *self) {
    Ctx *ctx = job_context(job);
    const Expr *call = self->exprs.items[0];
    Feed feed = {*python_task_of(call), .input = operator_input(self)->output,
                 .lanes = NEW_ARRAY(ctx->arena, Lane, job_workers(job))};
    ColumnList passed = self->output;
    feed.task.passed = passed.count -= feed.task.result->fields.count;
    feed.task.outer = self->plan->outer;
    if (feed.task.outer)
        feed.task.result = type_as_nullable(ctx->arena, feed.task.result);
    feed.sent = exprs_of_columns(ctx, passed);
    list_extend(ctx->arena, &feed.sent, call->inputs);
    return feed;
}

static Status run_through_python(Job *job, Operator *self, Stage *into) {
    Feed feed = feed_new(job, self);
    Transform transform = {&feed_ops, &feed};
    if (feed.task.unit == PYTHON_ANY_ROWS)
        return operator_run_transform(job, self, transform, into);
    Arena *arena = job_context(job)->arena;
    Operator *input = operator_input(self);
    AUTO(Store) store = store_new_spilling(job, &self->metrics);
    feed.store = &store;
    TRY(store_fill(job, self, input, (ExprList){0}, &store));
    if (feed.task.unit == PYTHON_PARTITION)
        share_partitions(arena, &feed, input->properties.partition_count);
    else
        share_groups(arena, &feed, job_workers(job));
    feed.first_partition = stage_sink(into)->first_partition;
    AUTO(Stage) stage = stage_of_transform(job, transform, into, &self->metrics);
    return job_run_pipeline(job, (Source){&shares_ops, &feed}, NULL, &stage);
}

static void python_derive(Operator *self) {
    if (python_task_of(self->exprs.items[0])->unit == PYTHON_ANY_ROWS)
        return;
    self->properties.serial = false;
    self->properties.emits_at_end = true;
}

const OperatorKind operator_python = {"Python", run_through_python, python_derive};
