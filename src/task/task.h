// The three roles that an operator can play in a pipeline, and the task that each runs in.
//
// A pipeline is a source, some transforms and a sink. Its source is cut into numbered morsels.
// Each of a few workers claims the next morsel and pushes its batches through to the sink.
#pragma once

#include "vector/vector.h"

typedef struct Job Job;

typedef enum {
    FLOW_MORE,    // go on
    FLOW_AGAIN,   // a transform has more output for the same input
    FLOW_DONE,    // no further morsel is wanted, nor the rest of this one
    FLOW_BLOCKED, // a sink took the batch; after job_wake it is asked again, with an empty one
} Flow;

// One worker's view of one operator.
typedef struct {
    Ctx *ctx;       // the worker's own; its arena lasts until the query ends
    Arena *scratch; // for batches: rewound once everything downstream has seen them
    void *shared;   // the operator's state, which all workers see
    void *local;    // whatever `open` put here
    size_t worker;  // below job_workers
    Flow flow;      // FLOW_MORE before each call; the operator may change it
    Job *job;
} Task;

// In all three roles `open` and `close` are optional and run once for each worker. `close` runs
// whenever `open` was called, after a failure too. `firesteel.batch.rows` may lower BATCH_ROWS.
typedef struct {
    // Runs once, when the pipelines that this one waits for are done, and counts the morsels.
    Status (*start)(Task *task, size_t *morsel_count);
    Status (*open)(Task *task);
    Status (*begin_morsel)(Task *task, size_t morsel);
    // The morsel's next batch, with its partition set, or zero rows at its end. To hand over no
    // rows without ending the morsel, and so have the scratch arena rewound, set FLOW_AGAIN.
    Status (*next)(Task *task, Batch *out);
    void (*close)(Task *task);
} SourceOps;

typedef struct {
    Status (*open)(Task *task);
    // Gives zero or more rows. After FLOW_AGAIN it is called again with the same input, and what
    // it put in the scratch arena during its first call for that input is still there.
    Status (*push)(Task *task, const Batch *in, Batch *out);
    // Optional: gives what it held back, at the end of each morsel. May set FLOW_AGAIN.
    Status (*flush)(Task *task, Batch *out);
    void (*close)(Task *task);
} TransformOps;

// A sink may end several pipelines, as under a UNION. Its workers are opened only once.
typedef struct {
    Status (*open)(Task *task);
    Status (*consume)(Task *task, const Batch *in);
    // Optional: every batch of `morsel` has been consumed. Called for empty morsels too.
    Status (*end_morsel)(Task *task, uint64_t morsel);
    // Optional: once, after all input. `locals` has each opened worker's `local`. It may call
    // job_parallel to spread its work.
    Status (*finish)(Task *task, void *const *locals, size_t local_count);
    void (*close)(Task *task);
} SinkOps;

typedef struct {
    const SourceOps *ops;
    void *shared;
} Source;

typedef struct {
    const TransformOps *ops;
    void *shared;
} Transform;

typedef struct {
    const SinkOps *ops;
    void *shared;
} Sink;

// The most workers that any pipeline of this job has.
size_t job_workers(const Job *job);
// The most rows that a source should put in a batch.
size_t job_batch_rows(const Job *job);
// Becomes true when the job is to stop, for a worker that waits inside an operator.
const atomic_bool *job_stopping(const Job *job);
// Lets the workers that a sink blocked go on. Any thread may call it.
void job_wake(Job *job);

// Calls `step` for every index below `count` on all free threads, and returns when all are done.
// Each call gets its own thread's context and a rewound scratch arena, and the caller's `shared`.
typedef Status ParallelStep(Task *task, void *argument, size_t index);
Status job_parallel(Task *task, size_t count, ParallelStep *step, void *argument);
