// What is inside streaming queries. Only this folder sees it.
#pragma once

#include "session/state.h"
#include "session/streaming/streams.h"
#include "streaming/stream.h"

// Texts on the heap, oldest first.
typedef struct Note {
    struct Note *next;
    StreamEventKind kind;
    char text[];
} Note;

typedef struct {
    Note *oldest, *newest;
    size_t count;
} Notes;

void notes_add(Notes *notes, StreamEventKind kind, const char *text, size_t most);
void notes_clear(Notes *notes);

typedef struct StreamRun StreamRun;

struct StreamRun {
    Arena *arena; // holds this; the engine's list has a reference
    Session *session;
    const char *checkpoint; // or NULL
    atomic_bool stopping;

    // Its thread's. ctx.arena holds the stream, and goes when that ends.
    Ctx ctx;
    Stream *stream;
    const char *database;
    int64_t interval, reported_at; // in milliseconds

    // Under the engine's mutex.
    StreamRun *next;
    StreamStatus status;
    Error error;
    Arena *plan_arena; // NULL once it has ended
    const Plan *plan;
    Notes progress;
    uint64_t triggers, last_idle_trigger;
    size_t waiting; // calls of stream_process_available
};

struct Streams {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    StreamRun *runs; // the latest first
};

// A session's share, under the same mutex.
struct SessionStreams {
    bool is_closed;
    const Query *listener;
    Notes events;
    int64_t end_posted_at; // when the listener was last told that a query had ended
    bool has_terminated;
    bool has_error;
    Error error;
};

// These take the engine's mutex to be held.
SessionStreams *session_streams(Session *session);
void session_post_event(Session *session, StreamEventKind kind, const char *json);
void session_forget_runs(Session *session, bool keeps_recent); // that have ended
StreamStatus run_status(const StreamRun *run, Arena *arena);
// For no longer than this, and until something changes.
void streams_wait(Streams *streams, int64_t milliseconds);

// Lists the run and starts its thread, which then owns ctx.arena.
Status run_launch(Ctx *ctx, StreamRun *run);
// The start of an event's JSON, with the ids.
Text run_event(const StreamRun *run, Arena *arena);

// ---- sinks.c

// `lasting` is the context of the stream. `view` is set for a sink whose rows are to be a view.
Status stream_sink_open(Query *query, Ctx *lasting, const StreamRequest *request, OutputMode mode,
                        StreamSink **out, TableSource **view);
bool stream_sink_needs_checkpoint(const StreamRequest *request);
