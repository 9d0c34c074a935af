// How engines, sessions and queries keep their part of the record.
#pragma once

#include "base/thread.h"
#include "base/warning.h"
#include "exec/execution.h"
#include "session/activity/activity.h"

typedef struct Activity Activity;

typedef struct SessionRecord {
    struct SessionRecord *next;
    Warnings *warnings; // which also tells its queries' contexts from others'
    SessionReport report;
} SessionRecord;

// Only its query changes it, and under the lock. Its texts still have their secrets.
typedef struct QueryRecord {
    Arena *arena; // the query and the list each have a reference
    struct QueryRecord *newer, *older;
    QueryReport report;
    LIST(const Operator *) live; // for each of the report's operators: NULL once its plan is over
    atomic_bool *canceled;       // NULL once it has ended
    _Atomic uint64_t rows_returned; // this alone is counted without the lock
    int64_t began;
} QueryRecord;

struct Activity {
    MemoryPool *pool; // its own, so that history never takes memory from queries
    pthread_mutex_t lock;
    SessionRecord *sessions;
    QueryRecord *newest, *oldest;
    size_t ended_count; // in the list
    uint64_t last_session, last_query;
    Totals totals;
};

Activity *activity_new(void);
void activity_free(Activity *activity);
SessionRecord *activity_add_session(Activity *activity, Warnings *warnings,
                                    const SessionRecord *original); // or NULL
void activity_remove_session(Activity *activity, SessionRecord *record);

// These are called under the lock.
void activity_add_query(Activity *activity, SessionRecord *session, QueryRecord *record);
void activity_remove_query(Activity *activity, QueryRecord *record);
void activity_count_ending(Activity *activity, QueryRecord *record);
void record_refresh(QueryRecord *record); // from its operators' counters
QueryReport record_copy(QueryRecord *record, Arena *arena, bool with_operators);

void report_hide_secrets(QueryReport *report, Arena *arena);

// ---- A query's side

// The statements of a script share one.
typedef struct {
    Activity *activity;
    QueryRecord *record; // NULL until there is something to list
    uint64_t rows_written;
    ProgressHandler *handler; // or NULL
    void *argument;
    int64_t interval, due;
} Tracker;

void tracker_describe(Query *query, const Spec *spec);
// From before a plan is executed until that has stopped.
void tracker_begin_plan(Query *query, const Operator *root);
void tracker_end_plan(Tracker *tracker, const Operator *root);
// Returns when execution_next need not wait, and reports progress until then.
void tracker_wait(Tracker *tracker, Execution *execution);
void tracker_close(Query *query);

// The SQL that it came from, or else its outline as a chain of DataFrame calls.
const char *spec_summary(Arena *arena, const Spec *spec);
