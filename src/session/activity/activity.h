// What an engine is doing and has lately done. The system tables, the web page, /metrics and the
// progress bars all read this one record. Any thread may, and what it is given is a copy in its
// own arena, with secrets hidden.
#pragma once

#include "session/session.h"

typedef enum {
    QUERY_PLANNING,
    QUERY_RUNNING,
    QUERY_FINISHED, // from here on, it has ended
    QUERY_FAILED,
    QUERY_CANCELED,
    QUERY_STATE_COUNT,
} QueryState;

extern const char *const query_state_names[QUERY_STATE_COUNT];

typedef struct {
    size_t plan;       // a query may run several, which count from 1
    size_t id, parent; // from 1 within the query, parents first; a plan's root has the parent 0
    const char *name, *detail;
    double estimated_rows;
    bool is_leaf;
    bool is_stage; // it starts a pipeline, and so has morsels sooner or later
    uint64_t rows, bytes, spilled, nanoseconds, morsels, morsels_done;
} OperatorReport;

typedef struct {
    uint64_t id, session;
    const char *user, *text;
    const char *error; // or NULL
    QueryState state;
    int64_t started_at; // microseconds since 1970
    int64_t nanoseconds;
    double progress; // from 0 to 1: an estimate for the latest plan
    uint64_t rows_returned, rows_read, rows_written, spilled;
    LIST(OperatorReport) operators;
} QueryReport;

typedef struct {
    uint64_t id;
    const char *user, *client;
    int64_t started_at, active_at;
    uint64_t queries;
} SessionReport;

typedef struct {
    uint64_t session;
    int64_t given_at;
    const char *message;
} WarningReport;

typedef LIST(QueryReport) QueryReports;
typedef LIST(SessionReport) SessionReports;
typedef LIST(WarningReport) WarningReports;

// What is to be reported. A zeroed one is everything, but for the operators.
typedef struct {
    uint64_t session; // only this one, and those of its user
    const char *user; // with a session: "" if it has no user, and so sees only itself
    uint64_t query;   // only this one
    size_t most_ended;
    bool with_operators;
} Outlook;

// That of the session which `ctx` works for.
Outlook activity_outlook(Engine *engine, Ctx *ctx);
// The latest come first.
QueryReports activity_queries(Engine *engine, Arena *arena, Outlook outlook);
SessionReports activity_sessions(Engine *engine, Arena *arena, Outlook outlook);
WarningReports activity_warnings(Engine *engine, Arena *arena, Outlook outlook);
// False if there is no such query, or it has ended.
bool activity_cancel(Engine *engine, uint64_t query);

enum { DURATION_BUCKETS = 7 };

static inline double duration_bound(size_t bucket) { // in seconds
    return (const double[DURATION_BUCKETS]){0.001, 0.01, 0.1, 1, 10, 100, 1000}[bucket];
}

typedef struct {
    uint64_t sessions;
    uint64_t queries[QUERY_STATE_COUNT]; // now in each state; or that have ever ended so
    // Of those that have ended.
    uint64_t within[DURATION_BUCKETS]; // that took no longer than duration_bound
    uint64_t nanoseconds, rows_returned, rows_read, rows_written, spilled;
} Totals;

Totals activity_totals(Engine *engine);

// ---- For front ends

// Says whose it is, and through what they came. `client` is static. A clone has the same.
void session_identify(Session *session, const char *user, const char *client);
// What the query is listed as, if that is not to be made from its spec. Before query_prepare.
void query_describe(Query *query, const char *text);
// Lists it as ended before it is freed, as when its last rows are not wanted, or the front end has
// failed with the error in its context. Only the first call counts.
void query_conclude(Query *query, Status status);
QueryReport query_report(Query *query, Arena *arena); // with its operators
uint64_t query_rows_written(const Query *query);

// Has `handler` called about once in each interval while the query is executing, on the thread
// that waits for it. When that wait is over, it is called once more, without `is_waiting`.
typedef void ProgressHandler(void *argument, bool is_waiting);
void query_watch(Query *query, int64_t milliseconds, ProgressHandler *handler, void *argument);
