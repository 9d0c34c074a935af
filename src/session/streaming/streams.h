// A session's streaming queries. Each runs on a thread of its own, and each of its batches is a
// query of the session.
#pragma once

#include "session/session.h"

typedef struct Streams Streams; // an engine's

typedef struct SessionStreams SessionStreams;

Streams *streams_new(void);
void streams_free(Streams *streams);
void session_free_streams(Session *session);

// ---- Starting

// What a DataStreamWriter was told. What it was not told is NULL.
typedef struct {
    const char *name, *output_mode;
    const char *format, *path, *table;
    SettingList options;
    NameList partition_columns, cluster_columns;
    const char *interval;
    bool once, available_now;
    const PythonFunction *for_each, *for_each_batch;
    const char *connection; // for the latter: JSON that says how to reach this session
} StreamRequest;

// A streaming query at one moment. It is a copy, in the arena of the query that asked.
typedef struct {
    const char *id, *run_id, *name;
    uint64_t session;
    const char *sink;
    const char *message;
    bool is_active, has_data, is_triggered;
    const Error *error;          // what ended it, or NULL
    int64_t batches, input_rows; // of this run
} StreamStatus;

typedef LIST(StreamStatus) StreamStatuses;

bool query_is_streaming(const Query *query); // of a prepared relation
// Starts the relation that the query has prepared. The request must last as long as its arena.
// `event` is the JSON that tells listeners of it.
Status query_start_stream(Query *query, const StreamRequest *request, StreamStatus *out,
                          const char **event);

// ---- One streaming query, by the id of its run. Waiting ends if `query` is canceled.

Status stream_status(Query *query, const char *run_id, StreamStatus *out);
Status stream_recent_progress(Query *query, const char *run_id, bool only_last, NameList *out);
Status stream_explain(Query *query, const char *run_id, ExplainMode mode, const char **out);
Status stream_stop(Query *query, const char *run_id);
// These two fail as the streaming query did. A timeout is in milliseconds, or negative for none.
Status stream_await_termination(Query *query, const char *run_id, int64_t timeout, bool *has_ended);
Status stream_process_available(Query *query, const char *run_id);

// ---- All of a session's

StreamStatuses streams_active(Query *query);
Status streams_await_any(Query *query, int64_t timeout, bool *has_ended);
void streams_reset_terminated(Query *query);
// Of every session, with those that ended lately.
StreamStatuses streams_list(Engine *engine, Arena *arena);

bool session_has_streams(Session *session); // active ones
// Asks them to stop, and ends the listening.
void session_interrupt_streams(Session *session);
// The same, and waits. Whoever starts streams must call it before releasing the session.
void session_end_streams(Session *session);

// ---- Listening. A session has at most one listener, which is a query.

typedef enum {
    EVENT_PROGRESS = 1,
    EVENT_TERMINATED,
    EVENT_IDLE
} StreamEventKind; // Spark's numbers

typedef struct {
    StreamEventKind kind;
    const char *json;
} StreamEvent;

typedef LIST(StreamEvent) StreamEvents;

void streams_listen(Query *query); // in place of any other
// PySpark deadlocks on an event that reaches it while it removes its last listener, which a job
// does as soon as it hears that its query has ended. So the events that wait are dropped then, and
// whoever asks about a query that has just ended is held back while the listener is told.
void streams_stop_listening(Query *query);
void streams_give_listener_a_head_start(Query *query);
// Waits for some. There are none once the listening has ended.
Status streams_next_events(Query *query, Arena *arena, StreamEvents *out);
