#include "base/thread.h"
#include "exec/operator.h"
#include "exec/outbox.h"

#include <stdlib.h>

struct Execution {
    Ctx *ctx;
    Operator *root;
    Job *job;
    Outbox *outbox;
    pthread_t driver;
    bool started;
};

static void *drive(void *argument) {
    Execution *execution = argument;
    AUTO(Stage) sink = stage_of_sink(execution->job, outbox_sink(execution->outbox), NULL);
    outbox_end(execution->outbox, operator_run(execution->job, execution->root, &sink));
    return NULL;
}

Status execution_start(Ctx *ctx, ThreadPool *threads, Operator *root, bool measured,
                       Execution **out) {
    Execution *execution = *out = heap_allocate(sizeof *execution);
    Job *job = job_new(ctx, threads, measured);
    *execution = (Execution){ctx, root, job, outbox_new(job)};
    execution->started = thread_start(&execution->driver, drive, execution);
    if (!execution->started)
        return raise_error(ctx, E_INTERNAL_ERROR, "The system refused a thread for the query.");
    return OK;
}

Status execution_next(Execution *execution, Batch *out) {
    TRY(check_limits(execution->ctx));
    if (outbox_next(execution->outbox, out) == OK)
        return OK;
    execution->ctx->error = job_context(execution->job)->error;
    return FAILED;
}

Arena *execution_batch_arena(const Execution *execution) {
    return outbox_batch_arena(execution->outbox);
}

bool execution_wait(Execution *execution, int64_t deadline) {
    return outbox_wait(execution->outbox, deadline);
}

void execution_free(Execution *execution) {
    if (!execution)
        return;
    job_stop(execution->job);
    if (execution->started)
        pthread_join(execution->driver, NULL);
    outbox_free(execution->outbox);
    job_free(execution->job);
    free(execution);
}
