// Sends rows through Python workers, one for each thread. Each morsel is one run of the task.
#include "eval/python.h"
#include "eval/evaluator.h"
#include "exec/store.h"

// Rows that are to be one run.
typedef struct {
    BatchList batches;
    uint32_t partition;
} Share;

typedef struct {
    PythonRunner *runner;
    Evaluator *evaluator;
    const Share *share; // the morsel's, if the input was dealt out
    size_t next_batch;  // of those
    bool is_running;
    uint32_t partition;
    Batch sent; // from the current input; it has no rows between inputs
} Lane;

typedef struct {
    PythonTask task;
    ExprList sent; // the columns that are passed on, then the arguments
    ColumnList input;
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
    lane->next_batch = 0;
    return OK;
}

static Status shares_next(Task *task, Batch *out) {
    Lane *lane = lane_of(task);
    BatchList batches = lane->share->batches;
    *out = lane->next_batch < batches.count ? batches.items[lane->next_batch++] : (Batch){0};
    out->partition = lane->share->partition;
    return OK;
}

static const SourceOps shares_ops = {
    .start = shares_start, .begin_morsel = shares_begin, .next = shares_next};

static Share *partition_share(Arena *arena, Feed *feed, size_t partition) {
    while (feed->shares.count <= partition)
        list_push(arena, &feed->shares, {.partition = (uint32_t)feed->shares.count});
    return &feed->shares.items[partition];
}

static void share_partitions(Arena *arena, Feed *feed, const Store *store, size_t count) {
    partition_share(arena, feed, MAX(count, 1) - 1);
    FOR_EACH (batch, store->batches) {
        Share *share = partition_share(arena, feed, batch->partition);
        list_push(arena, &share->batches, *batch);
    }
}

static void share_groups(Arena *arena, Feed *feed, const Store *store, size_t workers) {
    enum { SHARES_PER_WORKER = 8 };
    size_t size = store->row_count / (SHARES_PER_WORKER * workers) + 1;
    FOR_EACH (batch, store->batches) {
        for (size_t start = 0; start < batch->count; start += size) {
            Batch part = batch_slice(arena, batch, start, MIN(size, batch->count - start));
            list_push(arena, &feed->shares, {LIST_OF(arena, BatchList, part), batch->partition});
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
    AUTO(Store) store = store_new(job);
    TRY(store_fill(job, self, input, (ExprList){0}, &store));
    if (feed.task.unit == PYTHON_PARTITION)
        share_partitions(arena, &feed, &store, input->properties.partition_count);
    else
        share_groups(arena, &feed, &store, job_workers(job));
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
