// The thread of a streaming query: one trigger after another, until it is stopped, fails or is
// done.
#include "session/streaming/running.h"

#include "base/log.h"
#include "encoding/json.h"
#include "eval/bind.h"
#include "eval/evaluator.h"

#include <inttypes.h>

static Streams *streams_of(const StreamRun *run) { return run->session->engine->streams; }

static int64_t now(void) { return clock_epoch_microseconds() / 1000; }

Text run_event(const StreamRun *run, Arena *arena) {
    Text text = {arena};
    text_printf(&text, "{\"id\":\"%s\",\"runId\":\"%s\"", run->status.id, run->status.run_id);
    return text;
}

static void set_status(StreamRun *run, const char *message, bool has_data, bool is_triggered) {
    LOCKED(&streams_of(run)->mutex);
    run->triggers += is_triggered && !run->status.is_triggered;
    run->status.message = message;
    run->status.has_data = has_data;
    run->status.is_triggered = is_triggered;
}

// ---- Progress

static Status add_metrics(Ctx *ctx, Text *out, const Observation *observation) {
    Vector *row = vector_new(ctx->arena, observation->schema, 1);
    for (size_t i = 0; i < observation->row.width; i++)
        row->children[i] = (Vector *)observation->row.columns[i];
    const Vector *keeps_nulls[] = {
        literal_string(ctx->arena, &type_string, STR("ignoreNullFields")),
        literal_string(ctx->arena, &type_string, STR("false"))};
    Expr *options, *call;
    const Vector *json;
    TRY(bind_call(ctx, "map",
                  LIST_OF(ctx->arena, ExprList, expr_literal(ctx, keeps_nulls[0]),
                          expr_literal(ctx, keeps_nulls[1])),
                  &options));
    TRY(bind_call(ctx, "to_json", LIST_OF(ctx->arena, ExprList, expr_literal(ctx, row), options),
                  &call));
    TRY(evaluate_constant(ctx, call, &json));
    text_push(out, out->length == 0 ? '{' : ',');
    json_write_string(out, str_of(observation->name));
    text_push(out, ':');
    text_append(out, vector_string(json, 0));
    return OK;
}

static Status report(StreamRun *run, Query *query, const MicroBatch *batch, bool has_run) {
    Ctx *ctx = &query->ctx;
    Text observed = {ctx->arena}, idle = run_event(run, ctx->arena);
    FOR_EACH (observation, query->observations)
        TRY(add_metrics(ctx, &observed, observation));
    text_add(&observed, observed.length > 0 ? "}" : "{}");
    const char *progress = stream_progress(run->stream, batch, has_run, text_finish(&observed));
    text_add(&idle, ",\"timestamp\":");
    json_add_time(&idle, batch->time);
    text_push(&idle, '}');
    run->reported_at = now();
    LOCKED(&streams_of(run)->mutex);
    notes_add(&run->progress, EVENT_PROGRESS, progress,
              (size_t)setting_integer(ctx, "spark.sql.streaming.numRecentProgressUpdates"));
    session_post_event(run->session, has_run ? EVENT_PROGRESS : EVENT_IDLE,
                       has_run ? arena_printf(ctx->arena, "{\"progress\":%s}", progress)
                               : text_finish(&idle));
    run->status.batches += has_run;
    FOR_EACH (inlet, run->stream->flow->inlets)
        run->status.input_rows += (*inlet)->meter.rows;
    return OK;
}

// Whoever waits for a query that has had no rows gets one report of that.
static bool idleness_is_news(StreamRun *run) {
    LOCKED(&streams_of(run)->mutex);
    bool is_awaited = run->waiting > 0 || run->stream->trigger != TRIGGER_INTERVAL;
    return (is_awaited && run->progress.count == 0) ||
           now() - run->reported_at >=
               setting_integer(&run->ctx, "spark.sql.streaming.noDataProgressEventInterval");
}

// ---- Triggers

static Status trigger(StreamRun *run, Query *query, bool *had_work) {
    Ctx *ctx = &query->ctx;
    Stream *stream = run->stream;
    int64_t began = ctx->started_at / 1000;
    MicroBatch batch = {ctx, &query->environment, .time = began};
    set_status(run, "Getting offsets from the sources", false, true);
    TRY(stream_plan_batch(stream, &batch, had_work));
    if (*had_work) {
        bool has_data = stream_has_new_rows(stream);
        set_status(run, has_data ? "Processing new data" : "No new data but cleaning up state",
                   has_data, true);
        query_describe(query, arena_printf(ctx->arena, "Batch %" PRId64 " of the stream %s",
                                           batch.id, stream->name ? stream->name : batch.query_id));
        Status status = stream_run_batch(stream, &batch);
        query_conclude(query, status);
        TRY(status);
    }
    if (*had_work || idleness_is_news(run))
        TRY(report(run, query, &batch, *had_work));
    stream->earlier_trigger = began;
    return OK;
}

static Status trigger_in_query(StreamRun *run, bool *had_work) {
    Query *query = query_new(run->session);
    query->ctx.settings = run->ctx.settings;
    query->ctx.canceled = &run->stopping;
    query->environment.database = run->database;
    Status status = trigger(run, query, had_work);
    if (status != OK) {
        run->ctx.error = query->ctx.error;
        run->ctx.error.origin.text = name_copy(run->ctx.arena, query->ctx.error.origin.text);
    }
    query_free(query);
    return status;
}

// Triggers fall on the multiples of the interval.
static void rest(StreamRun *run, int64_t began, bool had_work) {
    int64_t until = began;
    if (run->interval > 0)
        until = (began / run->interval + 1) * run->interval;
    else if (!had_work)
        until = now() + setting_integer(&run->ctx, "spark.sql.streaming.pollingDelay");
    set_status(run,
               had_work || run->interval > 0 ? "Waiting for next trigger"
                                             : "Waiting for data to arrive",
               had_work && run->status.has_data, false);
    Streams *streams = streams_of(run);
    LOCKED(&streams->mutex);
    if (!had_work) {
        run->last_idle_trigger = run->triggers;
        if (run->waiting > 0)
            pthread_cond_broadcast(&streams->changed);
    }
    for (int64_t left; !run->stopping && (left = until - now()) > 0;)
        streams_wait(streams, left);
}

static Status run_triggers(StreamRun *run) {
    const Stream *stream = run->stream;
    while (!run->stopping) {
        int64_t began = now();
        bool had_work;
        TRY(trigger_in_query(run, &had_work));
        if (stream->trigger == TRIGGER_ONCE ||
            (stream->trigger == TRIGGER_AVAILABLE_NOW && !had_work &&
             dataflow_next_alarm(stream->flow) == NEVER))
            break;
        rest(run, began, had_work);
    }
    return OK;
}

// ---- The end

static void note_failure(StreamRun *run, Arena *arena, Text *event) {
    Ctx own = {.arena = arena};
    const Error *cause = &run->ctx.error;
    const char *text = error_describe(arena, cause);
    error_set(&own, (Origin){0}, E_STREAM_FAILED,
              "Query [id = %s, runId = %s] terminated with exception: %s", run->status.id,
              run->status.run_id, text);
    run->error = own.error;
    log_message(run->ctx.settings, LOG_ERROR, "%s", own.error.message);
    text_add(event, ",\"exception\":");
    json_write_name(event, text);
    text_add(event, ",\"errorClassOnException\":");
    json_write_name(event,
                    condition_name(cause->condition, arena_bytes(arena, CONDITION_NAME_SIZE)));
    text_push(event, '}');
}

// Once it shows as ended, its session and its engine may go, so nothing is left to do by then.
static void *run_stream(void *argument) {
    StreamRun *run = argument;
    Streams *streams = streams_of(run);
    bool has_failed = run_triggers(run) != OK && !run->stopping;
    Arena *arena = arena_create(run->ctx.pool);
    Text event = run_event(run, arena);
    if (has_failed)
        note_failure(run, arena, &event);
    else
        text_add(&event, ",\"exception\":null,\"errorClassOnException\":null}");
    run->stopping = false; // so that the sources can be told, unless it is asked again
    stream_close(run->stream);
    arena_release(run->ctx.arena);

    LOCKED(&streams->mutex);
    SessionStreams *session = session_streams(run->session);
    session_post_event(run->session, EVENT_TERMINATED, text_finish(&event));
    arena_release(arena);
    arena_release(run->plan_arena);
    run->plan_arena = NULL;
    run->status.message = has_failed ? "Terminated with exception" : "Stopped";
    run->status.error = has_failed ? &run->error : NULL;
    run->status.is_active = run->status.has_data = run->status.is_triggered = false;
    session->has_terminated = true;
    session->has_error |= has_failed;
    if (has_failed)
        session->error = run->error;
    pthread_cond_broadcast(&streams->changed);
    return NULL;
}

Status run_launch(Ctx *ctx, StreamRun *run) {
    Streams *streams = streams_of(run);
    pthread_t thread;
    run->reported_at = now();
    LOCKED(&streams->mutex);
    if (session_streams(run->session)->is_closed)
        return raise_error(ctx, E_INVALID_HANDLE__SESSION_CLOSED, "The session is closing.");
    if (!thread_start(&thread, run_stream, run))
        return raise_error(ctx, E_INTERNAL_ERROR, "The system refused a thread for the stream.");
    pthread_detach(thread);
    session_forget_runs(run->session, true);
    run->plan_arena = arena_retain(ctx->arena);
    run->next = streams->runs;
    streams->runs = run;
    arena_retain(run->arena);
    return OK;
}
