// The lists of sessions and queries, and reports from them.
#include "base/secrets.h"
#include "exec/operator.h"
#include "session/state.h"

#include <stdlib.h>

enum { MOST_ENDED = 1000, HISTORY_SIZE = 16 << 20, LONGEST_USER = 256 };

const char *const query_state_names[] = {"planning", "running", "finished", "failed", "canceled"};

Activity *activity_new(void) {
    Activity *activity = heap_allocate(sizeof *activity);
    *activity = (Activity){pool_new(HISTORY_SIZE), PTHREAD_MUTEX_INITIALIZER};
    return activity;
}

void activity_free(Activity *activity) {
    while (activity->oldest)
        activity_remove_query(activity, activity->oldest);
    pool_free(activity->pool);
    free(activity);
}

static bool is_in_sight(Outlook outlook, uint64_t session, const char *user) {
    return outlook.session == 0 || outlook.session == session ||
           (*outlook.user && strcmp(outlook.user, user) == 0);
}

// ---- Sessions

SessionRecord *activity_add_session(Activity *activity, Warnings *warnings,
                                    const SessionRecord *original) {
    int64_t now = clock_epoch_microseconds();
    SessionRecord *record = heap_allocate(sizeof *record);
    LOCKED(&activity->lock);
    *record = (SessionRecord){activity->sessions,
                              warnings,
                              {++activity->last_session,
                               heap_string(original ? original->report.user : ""),
                               original ? original->report.client : "local", now, now}};
    activity->totals.sessions++;
    return activity->sessions = record;
}

void activity_remove_session(Activity *activity, SessionRecord *record) {
    LOCKED(&activity->lock);
    SessionRecord **link = &activity->sessions;
    while (*link != record)
        link = &(*link)->next;
    *link = record->next;
    activity->totals.sessions--;
    free((char *)record->report.user);
    free(record);
}

void session_identify(Session *session, const char *user, const char *client) {
    SessionReport *report = &session->record->report;
    LOCKED(&session->engine->activity->lock);
    free((char *)report->user);
    // A name that was cut short could be another's, so one that is too long counts as none.
    report->user = heap_string(strlen(user) <= LONGEST_USER ? user : "");
    report->client = client;
}

Outlook activity_outlook(Engine *engine, Ctx *ctx) {
    LOCKED(&engine->activity->lock);
    for (const SessionRecord *at = engine->activity->sessions; at; at = at->next)
        if (at->warnings == ctx->warnings)
            return (Outlook){at->report.id, name_copy(ctx->arena, at->report.user)};
    return (Outlook){UINT64_MAX, ""};
}

SessionReports activity_sessions(Engine *engine, Arena *arena, Outlook outlook) {
    SessionReports reports = {0};
    LOCKED(&engine->activity->lock);
    for (const SessionRecord *at = engine->activity->sessions; at; at = at->next) {
        SessionReport report = at->report;
        if (!is_in_sight(outlook, report.id, report.user))
            continue;
        report.user = name_copy(arena, report.user);
        list_push(arena, &reports, report);
    }
    return reports;
}

WarningReports activity_warnings(Engine *engine, Arena *arena, Outlook outlook) {
    WarningReports reports = {0};
    LOCKED(&engine->activity->lock);
    for (const SessionRecord *at = engine->activity->sessions; at; at = at->next) {
        if (!is_in_sight(outlook, at->report.id, at->report.user))
            continue;
        WarningList warnings = warnings_latest(at->warnings, arena);
        FOR_EACH (warning, warnings)
            list_push(arena, &reports, {at->report.id, warning->given_at, warning->message});
    }
    return reports;
}

// ---- Queries

void activity_add_query(Activity *activity, SessionRecord *session, QueryRecord *record) {
    record->report.id = ++activity->last_query;
    record->report.session = session->report.id;
    record->report.user = name_copy(record->arena, session->report.user);
    record->older = activity->newest;
    *(activity->newest ? &activity->newest->newer : &activity->oldest) = record;
    activity->newest = record;
    arena_retain(record->arena);
}

void activity_remove_query(Activity *activity, QueryRecord *record) {
    *(record->newer ? &record->newer->older : &activity->newest) = record->older;
    *(record->older ? &record->older->newer : &activity->oldest) = record->newer;
    activity->ended_count -= record->report.state >= QUERY_FINISHED;
    arena_release(record->arena);
}

void activity_count_ending(Activity *activity, QueryRecord *record) {
    const QueryReport *report = &record->report;
    Totals *totals = &activity->totals;
    totals->queries[report->state]++;
    for (size_t i = 0; i < DURATION_BUCKETS; i++)
        totals->within[i] += (double)report->nanoseconds / 1e9 <= duration_bound(i);
    totals->nanoseconds += (uint64_t)report->nanoseconds;
    totals->rows_returned += report->rows_returned;
    totals->rows_read += report->rows_read;
    totals->rows_written += report->rows_written;
    totals->spilled += report->spilled;

    activity->ended_count++;
    for (QueryRecord *at = activity->oldest, *newer;
         at && (activity->ended_count > MOST_ENDED || pool_used(activity->pool) > HISTORY_SIZE);
         at = newer) {
        newer = at->newer;
        if (at != record && at->report.state >= QUERY_FINISHED)
            activity_remove_query(activity, at);
    }
}

static double share_done(const OperatorReport *stage) {
    return stage->morsels > 0 ? (double)stage->morsels_done / (double)stage->morsels : 0;
}

// Each stage weighs as much as the rows that it is expected to give.
static double estimate_progress(const QueryReport *report) {
    double done = 0, whole = 0;
    for (size_t i = report->operators.count; i-- > 0;) {
        const OperatorReport *at = &report->operators.items[i];
        double weight = at->is_stage ? MAX(at->estimated_rows, 1) : 0;
        done += weight * share_done(at);
        whole += weight;
        if (at->parent != 0)
            continue;
        // A root that hands out the work itself, as to a cluster, counts all of it.
        return !at->is_stage && at->morsels > 0 ? share_done(at) : done / MAX(whole, 1);
    }
    return 0;
}

void record_refresh(QueryRecord *record) {
    QueryReport *report = &record->report;
    report->rows_read = report->spilled = 0;
    for (size_t i = 0; i < report->operators.count; i++) {
        OperatorReport *counted = &report->operators.items[i];
        if (record->live.items[i]) {
            const Metrics *metrics = &record->live.items[i]->metrics;
            counted->rows = metrics->rows;
            counted->bytes = metrics->bytes;
            counted->spilled = metrics->spilled;
            counted->nanoseconds = metrics->nanoseconds;
            counted->morsels_done = metrics->morsels_done; // first, so that it is never the larger
            counted->morsels = metrics->morsels;
        }
        report->rows_read += counted->is_leaf ? counted->rows : 0;
        report->spilled += counted->spilled;
    }
    if (report->state >= QUERY_FINISHED)
        return;
    report->rows_returned = record->rows_returned;
    report->nanoseconds = clock_nanoseconds() - record->began;
    double progress = estimate_progress(report);
    report->progress = MIN(progress, 0.99); // it is whole only once it has finished
}

QueryReport record_copy(QueryRecord *record, Arena *arena, bool with_operators) {
    record_refresh(record);
    arena_depend_on(arena, record->arena); // for its texts
    QueryReport report = record->report;
    report.operators.count = with_operators ? report.operators.count : 0;
    report.operators = list_clone(arena, report.operators);
    return report;
}

// It is done for the reader and outside the lock, so that no query pays for it.
void report_hide_secrets(QueryReport *report, Arena *arena) {
    report->text = sql_without_secrets(arena, report->text);
    report->error = report->error ? sql_without_secrets(arena, report->error) : NULL;
    FOR_EACH (counted, report->operators)
        counted->detail = sql_without_secrets(arena, counted->detail);
}

static QueryReports copy_queries(Activity *activity, Arena *arena, Outlook outlook) {
    QueryReports reports = {0};
    size_t ended = 0;
    LOCKED(&activity->lock);
    for (QueryRecord *at = activity->newest; at; at = at->older) {
        const QueryReport *report = &at->report;
        if (!is_in_sight(outlook, report->session, report->user) ||
            (outlook.query && outlook.query != report->id))
            continue;
        if (report->state < QUERY_FINISHED || !outlook.most_ended || ended++ < outlook.most_ended)
            list_push(arena, &reports, record_copy(at, arena, outlook.with_operators));
    }
    return reports;
}

QueryReports activity_queries(Engine *engine, Arena *arena, Outlook outlook) {
    QueryReports reports = copy_queries(engine->activity, arena, outlook);
    FOR_EACH (report, reports)
        report_hide_secrets(report, arena);
    return reports;
}

bool activity_cancel(Engine *engine, uint64_t query) {
    LOCKED(&engine->activity->lock);
    const QueryRecord *record = engine->activity->newest;
    while (record && record->report.id != query)
        record = record->older;
    if (!record || !record->canceled)
        return false;
    *record->canceled = true;
    return true;
}

Totals activity_totals(Engine *engine) {
    LOCKED(&engine->activity->lock);
    Totals totals = engine->activity->totals;
    for (const QueryRecord *at = engine->activity->newest; at; at = at->older)
        totals.queries[at->report.state] += at->report.state < QUERY_FINISHED;
    return totals;
}
