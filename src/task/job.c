#include "base/settings.h"
#include "task/worker.h"

#include <stdlib.h>

static void run_on_pool(Work *work);

Job *job_new(Ctx *ctx, ThreadPool *threads, bool measured) {
    size_t count = thread_pool_size(threads);
    Job *job = heap_allocate(sizeof *job + count * sizeof(Worker));
    int64_t batch_rows = setting_integer(ctx, "firesteel.batch.rows");
    job->threads = threads;
    job->worker_count = count;
    job->batch_rows = batch_rows > 0 && batch_rows < BATCH_ROWS ? (size_t)batch_rows : BATCH_ROWS;
    job->measured = measured;
    job->always_spills = setting_flag(ctx, "firesteel.spill.always");
    pthread_mutex_init(&job->mutex, NULL);
    pthread_cond_init(&job->changed, NULL);
    for (size_t i = 0; i < count; i++) {
        job->workers[i] = (Worker){{run_on_pool}, job, i, arena_create(ctx->pool), .ctx = *ctx};
        job->workers[i].ctx.arena = arena_create(ctx->pool);
    }
    return job;
}

void job_free(Job *job) {
    for (size_t i = 0; i < job->worker_count; i++) {
        arena_release(job->workers[i].ctx.arena);
        arena_release(job->workers[i].scratch);
    }
    pthread_cond_destroy(&job->changed);
    free(job);
}

Ctx *job_context(Job *job) { return &job->workers[0].ctx; }
const atomic_bool *job_stopping(const Job *job) { return &job->stopping; }

size_t job_workers(const Job *job) { return job->worker_count; }
size_t job_batch_rows(const Job *job) { return job->batch_rows; }
bool job_always_spills(const Job *job) { return job->always_spills; }
Task job_task(Job *job, void *shared) { return worker_task(&job->workers[0], shared); }

MemoryPool *job_swap_pool(Job *job, MemoryPool *pool) {
    MemoryPool *before = job_context(job)->pool;
    for (size_t i = 0; i < job->worker_count; i++)
        job->workers[i].ctx.pool = pool;
    return before;
}

Task worker_task(Worker *worker, void *shared) {
    return (Task){.ctx = &worker->ctx,
                  .scratch = worker->scratch,
                  .shared = shared,
                  .worker = worker->index,
                  .job = worker->job};
}

Status worker_check(Worker *worker) {
    if (atomic_load_explicit(&worker->job->stopping, memory_order_relaxed))
        return raise_error(&worker->ctx, E_OPERATION_CANCELED, "The operation was canceled.");
    return check_limits(&worker->ctx);
}

bool worker_should_yield(const Worker *worker) {
    return worker->index > 0 && thread_pool_has_waiting_work(worker->job->threads);
}

static void wake_workers(Job *job) {
    job->wakes++;
    for (size_t i = 1; i < job->worker_count; i++)
        if (job->workers[i].parked) {
            job->workers[i].parked = false;
            thread_pool_submit(job->threads, &job->workers[i].work);
        }
    pthread_cond_broadcast(&job->changed);
}

void job_wake(Job *job) {
    LOCKED(&job->mutex);
    wake_workers(job);
}

void job_stop(Job *job) {
    job->stopping = true;
    job_wake(job);
}

static void note_end(Worker *worker, Turn turn) {
    Job *job = worker->job;
    if (turn == TURN_FAILED && !job->first_to_fail) {
        job->first_to_fail = worker;
        job->stopping = true;
        wake_workers(job);
    }
    if (--job->unfinished == 0)
        pthread_cond_broadcast(&job->changed);
}

static bool must_wait(const Worker *worker) {
    return worker->wakes_seen == worker->job->wakes && !worker->job->stopping;
}

static void run_on_pool(Work *work) {
    Worker *worker = (Worker *)work;
    Job *job = worker->job;
    Turn turn = job->turn(worker, job->phase);
    LOCKED(&job->mutex);
    if (turn == TURN_BLOCKED && must_wait(worker))
        worker->parked = true;
    else if (turn == TURN_BLOCKED || turn == TURN_YIELDED)
        thread_pool_submit(job->threads, work);
    else
        note_end(worker, turn);
    worker->holds_work = turn == TURN_BLOCKED;
}

static Turn run_on_driver(Worker *worker) {
    Job *job = worker->job;
    for (;;) {
        Turn turn = job->turn(worker, job->phase);
        if (turn != TURN_BLOCKED)
            return turn;
        LOCKED(&job->mutex);
        while (must_wait(worker))
            pthread_cond_wait(&job->changed, &job->mutex);
    }
}

Status job_run_phase(Job *job, size_t width, TurnFunction *turn, void *phase) {
    width = MAX(MIN(width, job->worker_count), 1);
    job->turn = turn;
    job->phase = phase;
    job->unfinished = width;
    for (size_t i = 1; i < width; i++)
        thread_pool_submit(job->threads, &job->workers[i].work);
    Turn last = run_on_driver(&job->workers[0]);
    LOCKED(&job->mutex);
    note_end(&job->workers[0], last);
    for (size_t i = 1; i < width; i++)
        if (!job->workers[i].holds_work &&
            thread_pool_withdraw(job->threads, &job->workers[i].work))
            job->unfinished--;
    while (job->unfinished > 0)
        pthread_cond_wait(&job->changed, &job->mutex);
    job->phase = NULL;
    if (!job->first_to_fail)
        return OK;
    if (job->first_to_fail->index > 0)
        job_context(job)->error = job->first_to_fail->ctx.error;
    return FAILED;
}

typedef struct {
    ParallelStep *step;
    void *argument, *shared;
    size_t count;
    _Atomic size_t next;
} Steps;

static Turn take_steps(Worker *worker, void *phase) {
    Steps *steps = phase;
    ArenaMark mark = arena_mark(worker->scratch);
    for (size_t index; (index = steps->next++) < steps->count;) {
        Task task = worker_task(worker, steps->shared);
        if (worker_check(worker) != OK || steps->step(&task, steps->argument, index) != OK)
            return TURN_FAILED;
        arena_rewind(worker->scratch, mark);
        if (worker_should_yield(worker))
            return TURN_YIELDED;
    }
    return TURN_FINISHED;
}

Status job_parallel(Task *task, size_t count, ParallelStep *step, void *argument) {
    Steps steps = {step, argument, task->shared, count};
    if (!task->job->phase)
        return job_run_phase(task->job, count, take_steps, &steps);
    // Within a pipeline or another step, the other workers have work of their own.
    ArenaMark mark = arena_mark(task->scratch);
    for (size_t index = 0; index < count; index++) {
        TRY(step(task, argument, index));
        arena_rewind(task->scratch, mark);
    }
    return OK;
}

typedef struct {
    StretchStep *step;
    void *argument;
    size_t row_count;
} Stretches;

static Status take_stretch(Task *task, void *argument, size_t index) {
    const Stretches *stretches = argument;
    size_t start = index * STRETCH_ROWS;
    return stretches->step(task, stretches->argument, start,
                           MIN(start + STRETCH_ROWS, stretches->row_count));
}

Status job_parallel_rows(Task *task, size_t row_count, StretchStep *step, void *argument) {
    Stretches stretches = {step, argument, row_count};
    return job_parallel(task, stretch_count(row_count), take_stretch, &stretches);
}
