// Asking about streaming queries, waiting for them, and stopping them.
#include "session/streaming/running.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    KEPT_ENDED_RUNS = 100,          // for each session
    MOST_EVENTS = 10000,            // that wait for a listener; the oldest are dropped
    GRACE_NANOSECONDS = 2000000000, // for a source to stop in
    CANCEL_CHECK_MILLISECONDS = 100,
    HEAD_START_NANOSECONDS = 250000000,
};

Streams *streams_new(void) {
    Streams *streams = heap_allocate(sizeof *streams);
    *streams = (Streams){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return streams;
}

void streams_free(Streams *streams) {
    pthread_cond_destroy(&streams->changed);
    pthread_mutex_destroy(&streams->mutex);
    free(streams);
}

static void drop_oldest(Notes *notes) {
    Note *note = notes->oldest;
    notes->oldest = note->next;
    notes->count--;
    free(note);
}

void notes_add(Notes *notes, StreamEventKind kind, const char *text, size_t most) {
    size_t size = strlen(text) + 1;
    Note *note = heap_allocate(sizeof *note + size);
    note->kind = kind;
    memcpy(note->text, text, size);
    *(notes->count++ > 0 ? &notes->newest->next : &notes->oldest) = note;
    notes->newest = note;
    if (notes->count > most)
        drop_oldest(notes);
}

void notes_clear(Notes *notes) {
    while (notes->count > 0)
        drop_oldest(notes);
}

SessionStreams *session_streams(Session *session) {
    if (!session->streams)
        session->streams = heap_allocate(sizeof *session->streams);
    return session->streams;
}

void session_free_streams(Session *session) {
    if (session->streams)
        notes_clear(&session->streams->events);
    free(session->streams);
}

// ---- Waiting

static Streams *streams_of(const Query *query) { return query->session->engine->streams; }

void streams_wait(Streams *streams, int64_t milliseconds) {
    int64_t until = clock_nanoseconds() + MIN(milliseconds, INT32_MAX) * 1000000;
    pthread_cond_clockwait(&streams->changed, &streams->mutex, CLOCK_MONOTONIC,
                           &(struct timespec){until / 1000000000, until % 1000000000});
}

// Until the flag has this value. The caller holds the mutex.
static Status wait_until(Query *query, const bool *flag, bool value, int64_t timeout) {
    for (int64_t began = clock_nanoseconds(); *flag != value;) {
        int64_t left = timeout < 0 ? INT64_MAX : timeout - (clock_nanoseconds() - began) / 1000000;
        if (left <= 0)
            break;
        streams_wait(streams_of(query), MIN(left, CANCEL_CHECK_MILLISECONDS));
        if (atomic_load(query->ctx.canceled))
            TRY(check_limits(&query->ctx));
    }
    return OK;
}

static Status fail_as(Query *query, const Error *error) {
    if (!error)
        return OK;
    query->ctx.error = *error;
    return FAILED;
}

// ---- One

StreamStatus run_status(const StreamRun *run, Arena *arena) {
    StreamStatus status = run->status;
    status.id = name_copy(arena, status.id);
    status.run_id = name_copy(arena, status.run_id);
    status.name = name_copy(arena, status.name);
    status.sink = name_copy(arena, status.sink);
    if (status.error) {
        status.error = arena_copy(arena, status.error, sizeof(Error));
        status.message = arena_printf(arena, "%s: %s", status.message, status.error->message);
    }
    return status;
}

// The caller holds the mutex. The run then lasts as long as the query.
static Status find_run(Query *query, const char *run_id, StreamRun **out) {
    for (*out = streams_of(query)->runs; *out; *out = (*out)->next)
        if ((*out)->session == query->session && strcmp((*out)->status.run_id, run_id) == 0) {
            arena_depend_on(query->ctx.arena, (*out)->arena);
            return OK;
        }
    return raise_bad_option(&query->ctx, "Streaming query with the run id %s is not found.",
                            run_id);
}

Status stream_status(Query *query, const char *run_id, StreamStatus *out) {
    StreamRun *run;
    LOCKED(&streams_of(query)->mutex);
    TRY(find_run(query, run_id, &run));
    *out = run_status(run, query->ctx.arena);
    return OK;
}

Status stream_recent_progress(Query *query, const char *run_id, bool only_last, NameList *out) {
    Arena *arena = query->ctx.arena;
    StreamRun *run;
    LOCKED(&streams_of(query)->mutex);
    TRY(find_run(query, run_id, &run));
    *out = (NameList){0};
    for (const Note *note = run->progress.oldest; note; note = note->next)
        if (!only_last || !note->next)
            list_push(arena, out, name_copy(arena, note->text));
    return OK;
}

static Status find_plan(Query *query, const char *run_id, const Plan **out) {
    StreamRun *run;
    LOCKED(&streams_of(query)->mutex);
    TRY(find_run(query, run_id, &run));
    *out = run->plan_arena ? run->plan : NULL;
    if (*out)
        arena_depend_on(query->ctx.arena, run->plan_arena);
    return OK;
}

Status stream_explain(Query *query, const char *run_id, ExplainMode mode, const char **out) {
    Text text = {query->ctx.arena};
    const Plan *plan;
    TRY(find_plan(query, run_id, &plan));
    if (plan)
        TRY(explain_plan(query, plan, mode, &text));
    *out = plan ? text_finish(&text) : "No physical plan. The query has ended.";
    return OK;
}

Status stream_stop(Query *query, const char *run_id) {
    StreamRun *run;
    LOCKED(&streams_of(query)->mutex);
    TRY(find_run(query, run_id, &run));
    run->stopping = true;
    pthread_cond_broadcast(&streams_of(query)->changed);
    return wait_until(query, &run->status.is_active, false, -1);
}

Status stream_await_termination(Query *query, const char *run_id, int64_t timeout,
                                bool *has_ended) {
    StreamRun *run;
    LOCKED(&streams_of(query)->mutex);
    TRY(find_run(query, run_id, &run));
    TRY(wait_until(query, &run->status.is_active, false, timeout));
    *has_ended = !run->status.is_active;
    return fail_as(query, run->status.error);
}

// It takes a trigger that begins after now, and finds nothing to do.
Status stream_process_available(Query *query, const char *run_id) {
    StreamRun *run;
    LOCKED(&streams_of(query)->mutex);
    TRY(find_run(query, run_id, &run));
    run->waiting++;
    for (uint64_t begun = run->triggers; run->status.is_active && run->last_idle_trigger <= begun &&
                                         !atomic_load(query->ctx.canceled);)
        streams_wait(streams_of(query), CANCEL_CHECK_MILLISECONDS);
    run->waiting--;
    return atomic_load(query->ctx.canceled) ? check_limits(&query->ctx)
                                            : fail_as(query, run->status.error);
}

// ---- All

StreamStatuses streams_list(Engine *engine, Arena *arena) {
    StreamStatuses all = {0};
    LOCKED(&engine->streams->mutex);
    for (const StreamRun *run = engine->streams->runs; run; run = run->next)
        list_push(arena, &all, run_status(run, arena));
    return all;
}

StreamStatuses streams_active(Query *query) {
    StreamStatuses active = {0};
    LOCKED(&streams_of(query)->mutex);
    for (const StreamRun *run = streams_of(query)->runs; run; run = run->next)
        if (run->session == query->session && run->status.is_active)
            list_push(query->ctx.arena, &active, run_status(run, query->ctx.arena));
    return active;
}

Status streams_await_any(Query *query, int64_t timeout, bool *has_ended) {
    LOCKED(&streams_of(query)->mutex);
    const SessionStreams *session = session_streams(query->session);
    TRY(wait_until(query, &session->has_terminated, true, timeout));
    *has_ended = session->has_terminated;
    return fail_as(query, session->has_error ? &session->error : NULL);
}

void streams_reset_terminated(Query *query) {
    LOCKED(&streams_of(query)->mutex);
    SessionStreams *session = session_streams(query->session);
    session->has_terminated = session->has_error = false;
}

static bool has_active_run(const Session *session) {
    for (const StreamRun *run = session->engine->streams->runs; run; run = run->next)
        if (run->session == session && run->status.is_active)
            return true;
    return false;
}

bool session_has_streams(Session *session) {
    LOCKED(&session->engine->streams->mutex);
    return has_active_run(session);
}

void session_forget_runs(Session *session, bool keeps_recent) {
    size_t seen = 0;
    for (StreamRun **link = &session->engine->streams->runs, *run; (run = *link);) {
        if (run->session != session || run->status.is_active ||
            (keeps_recent && ++seen <= KEPT_ENDED_RUNS)) {
            link = &run->next;
            continue;
        }
        *link = run->next;
        arena_release(run->arena);
    }
}

void session_interrupt_streams(Session *session) {
    Streams *streams = session->engine->streams;
    LOCKED(&streams->mutex);
    session_streams(session)->is_closed = true;
    session->streams->listener = NULL;
    for (StreamRun *run = streams->runs; run; run = run->next)
        if (run->session == session)
            run->stopping = true;
    pthread_cond_broadcast(&streams->changed);
}

void session_end_streams(Session *session) {
    Streams *streams = session->engine->streams;
    for (bool is_over = false; !is_over;) {
        session_interrupt_streams(session);
        LOCKED(&streams->mutex);
        for (int64_t until = clock_nanoseconds() + GRACE_NANOSECONDS;
             has_active_run(session) && clock_nanoseconds() < until;)
            streams_wait(streams, CANCEL_CHECK_MILLISECONDS);
        is_over = !has_active_run(session);
        session_forget_runs(session, false);
    }
}

// ---- Listening

void session_post_event(Session *session, StreamEventKind kind, const char *json) {
    if (!session_streams(session)->listener)
        return;
    notes_add(&session->streams->events, kind, json, MOST_EVENTS);
    if (kind == EVENT_TERMINATED)
        session->streams->end_posted_at = clock_nanoseconds();
    pthread_cond_broadcast(&session->engine->streams->changed);
}

void streams_listen(Query *query) {
    LOCKED(&streams_of(query)->mutex);
    SessionStreams *session = session_streams(query->session);
    notes_clear(&session->events);
    session->listener = session->is_closed ? NULL : query;
    pthread_cond_broadcast(&streams_of(query)->changed);
}

void streams_stop_listening(Query *query) {
    LOCKED(&streams_of(query)->mutex);
    SessionStreams *session = session_streams(query->session);
    session->listener = NULL;
    notes_clear(&session->events);
    pthread_cond_broadcast(&streams_of(query)->changed);
}

static int64_t head_start_left(Query *query) {
    LOCKED(&streams_of(query)->mutex);
    const SessionStreams *session = session_streams(query->session);
    return session->listener ? session->end_posted_at + HEAD_START_NANOSECONDS - clock_nanoseconds()
                             : 0;
}

void streams_give_listener_a_head_start(Query *query) {
    int64_t left = head_start_left(query);
    if (left > 0)
        usleep((useconds_t)(left / 1000));
}

Status streams_next_events(Query *query, Arena *arena, StreamEvents *out) {
    LOCKED(&streams_of(query)->mutex);
    SessionStreams *session = session_streams(query->session);
    while (session->listener == query && session->events.count == 0) {
        streams_wait(streams_of(query), CANCEL_CHECK_MILLISECONDS);
        if (!atomic_load(query->ctx.canceled))
            continue;
        session->listener = session->listener == query ? NULL : session->listener;
        TRY(check_limits(&query->ctx));
    }
    *out = (StreamEvents){0};
    if (session->listener && session->listener != query)
        return OK;
    for (const Note *note = session->events.oldest; note; note = note->next)
        list_push(arena, out, (StreamEvent){note->kind, name_copy(arena, note->text)});
    notes_clear(&session->events);
    return OK;
}
