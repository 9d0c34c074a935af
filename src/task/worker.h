// What job.c and pipeline.c share.
#pragma once

#include "base/thread.h"
#include "task/job.h"

typedef struct Worker Worker;

typedef enum {
    TURN_FINISHED,
    TURN_FAILED,
    TURN_YIELDED, // other queries are waiting for the thread
    TURN_BLOCKED,
} Turn;

// One worker's part in a phase. It is called again after yielding or blocking.
typedef Turn TurnFunction(Worker *worker, void *phase);

struct Worker {
    Work work;
    Job *job;
    size_t index;
    Arena *scratch;
    uint64_t wakes_seen; // from before the call that blocked
    bool parked;
    bool holds_work; // it blocked in the middle of something, so it has to run again
    Ctx ctx;
};

struct Job {
    ThreadPool *threads;
    size_t worker_count, batch_rows;
    bool measured, always_spills;
    atomic_bool stopping;
    _Atomic uint64_t wakes;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    // The phase that is running.
    TurnFunction *turn;
    void *phase;
    size_t unfinished;
    const Worker *first_to_fail;
    Worker workers[];
};

// Runs a phase on up to `width` workers. One that is still queued when worker 0 is done is let off,
// so they must take their work from a common supply.
Status job_run_phase(Job *job, size_t width, TurnFunction *turn, void *phase);
// check_limits, and whether the job was stopped.
Status worker_check(Worker *worker);
bool worker_should_yield(const Worker *worker);
Task worker_task(Worker *worker, void *shared);
