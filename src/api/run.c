// Runs queries for the host program, and streams their rows to it.
#include "api/api.h"
#include "session/activity/activity.h"
#include "sql/parser.h"
#include "vector/arrow/c_data.h"

#include <errno.h>
#include <stdlib.h>

Run *run_new(firesteel_session *session, uint64_t owner) {
    Run *run = heap_allocate(sizeof *run);
    *run = (Run){session, query_new(session->session), owner};
    session->references++;
    LOCKED(&session->mutex);
    run->next = session->runs;
    return session->runs = run;
}

static void unlist_run(Run *run) {
    LOCKED(&run->session->mutex);
    Run **link = &run->session->runs;
    while (*link != run)
        link = &(*link)->next;
    *link = run->next;
}

void run_free(Run *run) {
    unlist_run(run);
    query_free(run->query);
    firesteel_session_free(run->session);
    free(run);
}

void session_cancel_runs(firesteel_session *session, uint64_t owner) {
    LOCKED(&session->mutex);
    for (Run *run = session->runs; run; run = run->next)
        if (owner == 0 || run->owner == owner)
            query_cancel(run->query);
}

void firesteel_session_cancel(firesteel_session *session) { session_cancel_runs(session, 0); }

// ---- Steps

typedef struct {
    Status (*call)(void *argument);
    void *argument;
    Status status;
} DeepCall;

static void *make_call(void *argument) {
    DeepCall *call = argument;
    call->status = call->call(call->argument);
    return NULL;
}

Status call_deeply(Ctx *ctx, Status (*call)(void *argument), void *argument) {
    DeepCall deep = {call, argument};
    pthread_t thread;
    if (!thread_start(&thread, make_call, &deep))
        return raise_error(ctx, E_INTERNAL_ERROR, "The system refused a thread to plan on.");
    pthread_join(thread, NULL);
    return deep.status;
}

typedef struct {
    Query *query;
    RunStep *step;
    void *argument;
} Step;

static Status take_step(void *argument) {
    const Step *step = argument;
    return step->step(step->query, step->argument);
}

static firesteel_error *run_outcome(Run *run, Status status) {
    if (status == OK)
        return NULL;
    query_conclude(run->query, FAILED);
    return error_export(&query_context(run->query)->error);
}

firesteel_error *run_step(Run *run, RunStep *step, void *argument) {
    return run_outcome(run, call_deeply(query_context(run->query), take_step,
                                        &(Step){run->query, step, argument}));
}

firesteel_error *run_once(Run *run, RunStep *step, void *argument) {
    firesteel_error *error = run_step(run, step, argument);
    if (!error)
        query_conclude(run->query, OK);
    run_free(run);
    return error;
}

Status query_export_schema(Query *query, struct ArrowSchema *out) {
    Ctx *ctx = query_context(query);
    return arrow_export_schema(ctx, query_schema(query), ctx->settings->time_zone, out);
}

Status query_prepare_relation(Query *query, const Spec *spec) {
    Ctx *ctx = query_context(query);
    Spec *parsed;
    if (spec->kind == SPEC_SQL) {
        TRY(sql_parse_statement(ctx, spec->text, spec->exprs, &parsed));
        if (parsed->kind == SPEC_COMMAND)
            return raise_misuse(ctx, "This needs a query, and the statement is a command.");
    }
    return query_prepare(query, spec);
}

// ---- Streams

typedef struct {
    Run *run;
    bool has_started, has_ended;
    firesteel_error *error;
} Results;

static int results_code(const Results *results) {
    if (!results->error)
        return 0;
    Condition condition = results->error->condition;
    return condition == E_OPERATION_CANCELED         ? ECANCELED
           : condition == E_UNABLE_TO_ACQUIRE_MEMORY ? ENOMEM
                                                     : EIO;
}

static int results_get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    Results *results = stream->private_data;
    if (query_export_schema(results->run->query, out) == OK)
        return 0;
    if (!results->error)
        results->error = run_outcome(results->run, FAILED);
    return results_code(results);
}

static Status export_next(Query *query, void *out) {
    Batch batch;
    TRY(query_next(query, &batch));
    return batch.count > 0
               ? arrow_export_batch(query_context(query), &batch, query_batch_arena(query), out)
               : OK;
}

// Only the first call plans. The others just wait for the query's own threads.
static int results_get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    Results *results = stream->private_data;
    Run *run = results->run;
    *out = (struct ArrowArray){0};
    if (!results->has_ended && !results->error)
        results->error = results->has_started ? run_outcome(run, export_next(run->query, out))
                                              : run_step(run, export_next, out);
    results->has_started = true;
    results->has_ended = !out->release;
    return results_code(results);
}

static const char *results_get_last_error(struct ArrowArrayStream *stream) {
    const Results *results = stream->private_data;
    return results->error ? results->error->message : NULL;
}

static void results_release(struct ArrowArrayStream *stream) {
    Results *results = stream->private_data;
    run_free(results->run);
    firesteel_error_free(results->error);
    free(results);
    stream->release = NULL;
}

const firesteel_error *firesteel_stream_error(const struct ArrowArrayStream *stream) {
    return stream->release == results_release ? ((Results *)stream->private_data)->error : NULL;
}

firesteel_error *run_to_stream(Run *run, RunStep *step, void *argument,
                               struct ArrowArrayStream *out) {
    firesteel_error *error = run_step(run, step, argument);
    if (error) {
        run_free(run);
        return error;
    }
    Results *results = heap_allocate(sizeof *results);
    results->run = run;
    *out = (struct ArrowArrayStream){results_get_schema, results_get_next, results_get_last_error,
                                     results_release, results};
    return NULL;
}
