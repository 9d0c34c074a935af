// Drives batches from a source through a chain of stages. All of a worker's progress is kept in its
// Lane rather than on the stack, so that it can give its thread back when the sink blocks.
#include "task/worker.h"

#include <stdlib.h>

enum { PUBLISH_NANOSECONDS = 5000000 };

// Metrics that one worker has not published yet. Shared counters would cost it for each batch.
typedef struct {
    uint64_t rows, bytes, rows_taken, nanoseconds;
} Tally;

// A place in one worker's chain. Level 0 is the source, and the last is the sink.
typedef struct {
    Stage *stage;
    Task *task;
    Batch input;
    bool has_more;  // for `input`
    ArenaMark mark; // after its first call for `input`
    Tally tally;
} Level;

typedef struct {
    Level *levels; // NULL until the worker joins in
    Task source;
    bool in_morsel, blocked;
    uint64_t morsel;
    size_t producer; // the source, and then each transform in turn as it is flushed
    int64_t clock;   // when its last step ended; zero if the job is not measured
    int64_t published_at;
} Lane;

typedef struct {
    Source source;
    Metrics *metrics;
    Stage *first, *sink;
    size_t depth; // the sink's level
    size_t morsel_count;
    _Atomic size_t next_morsel;
    Lane *lanes;
} Pipeline;

static Stage stage_new(Job *job, void *shared, Metrics *metrics) {
    return (Stage){.job = job,
                   .shared = shared,
                   .metrics = metrics,
                   .tasks = heap_allocate(job->worker_count * sizeof(Task))};
}

Stage stage_of_transform(Job *job, Transform transform, Stage *next, Metrics *metrics) {
    Stage stage = stage_new(job, transform.shared, metrics);
    stage.transform = transform.ops;
    stage.next = next;
    return stage;
}

Stage stage_of_sink(Job *job, Sink sink, Metrics *metrics) {
    Stage stage = stage_new(job, sink.shared, metrics);
    stage.sink = sink.ops;
    return stage;
}

Stage *stage_sink(Stage *stage) {
    while (stage->next)
        stage = stage->next;
    return stage;
}

void Stage_cleanup(Stage *stage) {
    if (!stage->tasks)
        return;
    void (*close)(Task *) = stage->sink ? stage->sink->close : stage->transform->close;
    for (size_t i = 0; close && i < stage->job->worker_count; i++)
        if (stage->tasks[i].ctx)
            close(&stage->tasks[i]);
    free(stage->tasks);
    stage->tasks = NULL;
}

static int64_t start_timing(const Job *job) { return job->measured ? clock_nanoseconds() : 0; }

static void charge_time(Metrics *metrics, int64_t began) {
    if (began != 0 && metrics)
        metrics->nanoseconds += (uint64_t)(clock_nanoseconds() - began);
}

// One step's end is the next one's start, so the clock is read once for each.
static void tally_step(Lane *lane, Level *level, const Batch *output) {
    if (lane->clock == 0)
        return;
    int64_t now = clock_nanoseconds();
    level->tally.nanoseconds += (uint64_t)(now - lane->clock);
    lane->clock = now;
    if (!output || output->count == 0)
        return;
    level->tally.rows += output->count;
    for (size_t i = 0; i < output->width; i++)
        level->tally.bytes += output->count * layout_width(output->columns[i]->type->layout);
}

static void publish_tallies(const Pipeline *pipeline, Lane *lane) {
    for (size_t i = 0; lane->levels && i <= pipeline->depth; i++) {
        Level *level = &lane->levels[i];
        Metrics *metrics = i == 0 ? pipeline->metrics : level->stage ? level->stage->metrics : NULL;
        if (metrics) {
            metrics->rows += level->tally.rows;
            metrics->bytes += level->tally.bytes;
            metrics->rows_taken += level->tally.rows_taken;
            metrics->nanoseconds += level->tally.nanoseconds;
        }
        level->tally = (Tally){0};
    }
    lane->published_at = lane->clock;
}

Status stage_finish(Stage *stage) {
    if (!stage->sink->finish)
        return OK;
    Task task = job_task(stage->job, stage->shared);
    void **locals = NEW_ARRAY(task.ctx->arena, void *, stage->job->worker_count);
    size_t count = 0;
    for (size_t i = 0; i < stage->job->worker_count; i++)
        if (stage->tasks[i].ctx)
            locals[count++] = stage->tasks[i].local;
    int64_t began = start_timing(stage->job);
    arena_reset(task.scratch);
    TRY(stage->sink->finish(&task, locals, count));
    charge_time(stage->metrics, began);
    return OK;
}

static Status join_pipeline(Pipeline *pipeline, Lane *lane, Worker *worker) {
    lane->levels = heap_allocate((pipeline->depth + 1) * sizeof(Level));
    lane->source = worker_task(worker, pipeline->source.shared);
    if (pipeline->source.ops->open)
        TRY(pipeline->source.ops->open(&lane->source));
    Level *level = lane->levels + 1;
    for (Stage *stage = pipeline->first; stage; stage = stage->next, level++) {
        *level = (Level){stage, &stage->tasks[worker->index]};
        if (level->task->ctx)
            continue;
        *level->task = worker_task(worker, stage->shared);
        Status (*open)(Task *) = stage->sink ? stage->sink->open : stage->transform->open;
        if (open)
            TRY(open(level->task));
    }
    return OK;
}

static Status push_to_transform(Lane *lane, Level *level, Batch *batch) {
    Task *task = level->task;
    if (level->has_more) {
        arena_rewind(task->scratch, level->mark);
    } else {
        level->input = *batch;
        level->input.partition -= level->stage->partition_base;
    }
    task->flow = FLOW_MORE;
    *batch = (Batch){0};
    TRY(level->stage->transform->push(task, &level->input, batch));
    batch->partition += level->stage->partition_base;
    tally_step(lane, level, batch);
    if (!level->has_more)
        level->mark = arena_mark(task->scratch);
    level->has_more = task->flow == FLOW_AGAIN;
    return OK;
}

static void abandon_morsel(Pipeline *pipeline, Lane *lane) {
    pipeline->sink->satisfied = true;
    lane->producer = pipeline->depth;
    for (size_t i = 1; i < pipeline->depth; i++)
        lane->levels[i].has_more = false;
}

static Status push_to_sink(Pipeline *pipeline, Lane *lane, Worker *worker, Batch *batch) {
    Level *level = &lane->levels[pipeline->depth];
    Task *task = level->task;
    level->tally.rows_taken += batch->count;
    batch->morsel = lane->morsel;
    worker->wakes_seen = worker->job->wakes;
    task->flow = FLOW_MORE;
    TRY(pipeline->sink->sink->consume(task, batch));
    tally_step(lane, level, NULL);
    lane->blocked = task->flow == FLOW_BLOCKED;
    if (task->flow == FLOW_DONE)
        abandon_morsel(pipeline, lane);
    return OK;
}

static void place_batch(Stage *sink, const Lane *lane, Batch *batch) {
    batch->morsel = lane->morsel;
    batch->partition += sink->first_partition;
    uint32_t end = atomic_load_explicit(&sink->partition_end, memory_order_relaxed);
    while (end <= batch->partition &&
           !atomic_compare_exchange_weak(&sink->partition_end, &end, batch->partition + 1))
        ;
}

// Asks the producer for a batch, and moves on to the next producer when this one has no more.
static Status produce(Pipeline *pipeline, Lane *lane, Batch *batch) {
    Level *level = &lane->levels[lane->producer];
    Task *task = lane->producer == 0 ? &lane->source : level->task;
    task->flow = FLOW_MORE;
    arena_reset(task->scratch);
    if (lane->producer == 0) {
        TRY(pipeline->source.ops->next(task, batch));
        tally_step(lane, level, batch);
        place_batch(pipeline->sink, lane, batch);
        lane->producer += batch->count == 0 && task->flow != FLOW_AGAIN;
        return OK;
    }
    if (level->stage->transform->flush)
        TRY(level->stage->transform->flush(task, batch));
    tally_step(lane, level, batch);
    lane->producer += task->flow != FLOW_AGAIN;
    return OK;
}

static size_t deepest_with_more(const Pipeline *pipeline, const Lane *lane) {
    size_t at = pipeline->depth - 1;
    while (at > 0 && !lane->levels[at].has_more)
        at--;
    return at;
}

static Status end_morsel(Pipeline *pipeline, Lane *lane) {
    const SinkOps *ops = pipeline->sink->sink;
    Task *task = lane->levels[pipeline->depth].task;
    lane->in_morsel = false;
    task->flow = FLOW_MORE;
    if (ops->end_morsel)
        TRY(ops->end_morsel(task, lane->morsel));
    tally_step(lane, &lane->levels[pipeline->depth], NULL);
    if (pipeline->metrics) // at once, since the next morsel may take any time
        pipeline->metrics->morsels_done++;
    if (task->flow == FLOW_DONE)
        pipeline->sink->satisfied = true;
    return OK;
}

// Takes one batch as far down the chain as it goes.
static Status advance(Pipeline *pipeline, Lane *lane, Worker *worker) {
    TRY(worker_check(worker));
    Batch batch = {0};
    if (lane->blocked)
        return push_to_sink(pipeline, lane, worker, &batch);
    size_t at = deepest_with_more(pipeline, lane);
    if (at > 0) {
        TRY(push_to_transform(lane, &lane->levels[at], &batch));
    } else if (lane->producer < pipeline->depth) {
        at = lane->producer;
        TRY(produce(pipeline, lane, &batch));
    } else {
        return end_morsel(pipeline, lane);
    }
    while (batch.count > 0 && ++at < pipeline->depth)
        TRY(push_to_transform(lane, &lane->levels[at], &batch));
    return batch.count > 0 ? push_to_sink(pipeline, lane, worker, &batch) : OK;
}

static Status begin_morsel(Pipeline *pipeline, Lane *lane, Worker *worker, size_t morsel) {
    if (!lane->levels)
        TRY(join_pipeline(pipeline, lane, worker));
    lane->in_morsel = true;
    lane->morsel = pipeline->sink->first_morsel + morsel;
    lane->producer = 0;
    arena_reset(worker->scratch);
    TRY(pipeline->source.ops->begin_morsel(&lane->source, morsel));
    tally_step(lane, &lane->levels[0], NULL);
    return OK;
}

static Turn take_morsels(Pipeline *pipeline, Lane *lane, Worker *worker) {
    for (;;) {
        if (!lane->in_morsel) {
            size_t morsel = pipeline->sink->satisfied ? SIZE_MAX : pipeline->next_morsel++;
            if (morsel >= pipeline->morsel_count)
                return TURN_FINISHED;
            if (begin_morsel(pipeline, lane, worker, morsel) != OK)
                return TURN_FAILED;
        }
        if (advance(pipeline, lane, worker) != OK)
            return TURN_FAILED;
        if (lane->clock - lane->published_at > PUBLISH_NANOSECONDS)
            publish_tallies(pipeline, lane);
        if (lane->blocked)
            return TURN_BLOCKED;
        if (!lane->in_morsel && worker_should_yield(worker))
            return TURN_YIELDED;
    }
}

static Turn take_turn(Worker *worker, void *phase) {
    Pipeline *pipeline = phase;
    Lane *lane = &pipeline->lanes[worker->index];
    lane->clock = lane->published_at = start_timing(worker->job);
    Turn turn = take_morsels(pipeline, lane, worker);
    publish_tallies(pipeline, lane);
    return turn;
}

static void close_lanes(Job *job, Pipeline *pipeline) {
    for (Lane *lane = pipeline->lanes; lane < pipeline->lanes + job->worker_count; lane++) {
        if (lane->levels && pipeline->source.ops->close)
            pipeline->source.ops->close(&lane->source);
        free(lane->levels);
    }
    free(pipeline->lanes);
}

Status job_run_pipeline(Job *job, Source source, Metrics *metrics, Stage *into) {
    Pipeline pipeline = {source, metrics, into, stage_sink(into)};
    if (pipeline.sink->satisfied)
        return OK;
    bool in_order = false;
    for (const Stage *stage = into; stage; stage = stage->next, pipeline.depth++)
        in_order |= stage->in_order;
    Task task = job_task(job, source.shared);
    int64_t began = start_timing(job);
    TRY(source.ops->start(&task, &pipeline.morsel_count));
    charge_time(metrics, began);
    if (metrics)
        metrics->morsels += pipeline.morsel_count;
    pipeline.lanes = heap_allocate(job->worker_count * sizeof(Lane));
    Status status = job_run_phase(job, in_order ? 1 : pipeline.morsel_count, take_turn, &pipeline);
    close_lanes(job, &pipeline);
    pipeline.sink->first_morsel += pipeline.morsel_count;
    return status;
}
