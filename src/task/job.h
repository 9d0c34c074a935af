// A job: the workers of one query, and the pipelines that they run, one after another.
//
// The thread that drives the job is itself worker 0, and the pool lends the others. So a small
// pipeline involves no other thread, and a query always makes progress, however busy the pool is.
#pragma once

#include "base/thread.h"
#include "task/task.h"
#include "task/thread_pool.h"

// What an operator did, summed over its workers. It may be read while they run, and is then a few
// milliseconds behind.
typedef struct {
    _Atomic uint64_t rows, bytes; // that it gave
    _Atomic uint64_t rows_taken;  // as a sink
    _Atomic uint64_t spilled;     // bytes written to disk
    _Atomic uint64_t nanoseconds;
    _Atomic uint64_t morsels, morsels_done; // of the pipelines that it has started: its progress
} Metrics;

// `TIMED(metrics);` charges the rest of the block to them, for work outside any pipeline.
#define TIMED(metrics) UNUSED AUTO(Timer) timer_ = {metrics, clock_nanoseconds()}

typedef struct {
    Metrics *metrics;
    int64_t began;
} Timer;

static inline void Timer_cleanup(const Timer *timer) {
    timer->metrics->nanoseconds += (uint64_t)(clock_nanoseconds() - timer->began);
}

// A transform or a sink, with the chain that follows it. Several pipelines may feed one stage.
typedef struct Stage {
    Job *job;
    const TransformOps *transform; // one of these two
    const SinkOps *sink;
    void *shared;
    struct Stage *next;
    Metrics *metrics;        // may be NULL
    bool in_order;           // its pipelines run on one worker
    uint32_t partition_base; // a transform is shown partitions as if they were numbered from this
    Task *tasks;             // one for each worker; `ctx` is NULL until it is opened
    // For a sink: where the next pipeline's numbering starts, and whether it wants more at all.
    uint64_t first_morsel;
    uint32_t first_partition;
    _Atomic uint32_t partition_end;
    atomic_bool satisfied;
} Stage;

// Each worker gets a copy of `ctx`, with an arena of its own.
Job *job_new(Ctx *ctx, ThreadPool *threads, bool measured);
void job_free(Job *job);
// Worker 0's context, for the driving thread. It holds the error after a failure.
Ctx *job_context(Job *job);
// Whether operators are told to spill whatever the memory, which is how those paths are tested.
bool job_always_spills(const Job *job);
// Between pipelines: gives every worker's context another pool, and returns the one before.
MemoryPool *job_swap_pool(Job *job, MemoryPool *pool);
// Makes whatever is running fail soon. Any thread may call it.
void job_stop(Job *job);

Stage stage_of_transform(Job *job, Transform transform, Stage *next, Metrics *metrics);
Stage stage_of_sink(Job *job, Sink sink, Metrics *metrics);
// The sink at the end of the chain.
Stage *stage_sink(Stage *stage);
// Runs a sink's `finish`, after its last pipeline.
Status stage_finish(Stage *stage);
// Closes its tasks.
void Stage_cleanup(Stage *stage);

// Pushes all of a source's rows into a chain of stages.
Status job_run_pipeline(Job *job, Source source, Metrics *metrics, Stage *into);
// job_parallel over stretches of STRETCH_ROWS rows.
enum { STRETCH_ROWS = 16 * BATCH_ROWS };
typedef Status StretchStep(Task *task, void *argument, size_t start, size_t end);
Status job_parallel_rows(Task *task, size_t row_count, StretchStep *step, void *argument);
static inline size_t stretch_count(size_t rows) { return (rows + STRETCH_ROWS - 1) / STRETCH_ROWS; }
// A task for work that the driving thread does between pipelines.
Task job_task(Job *job, void *shared);
