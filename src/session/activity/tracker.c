// A query's entry in the record, from its preparation to its end.
#include "exec/operator.h"
#include "session/state.h"
#include "types/utf8.h"

enum { LONGEST_TEXT = 16 << 10, LONGEST_DETAIL = 2 << 10, MOST_OPERATORS = 1000 };

// It cuts between words if it can, because a part of a URL would not be seen to hold a secret.
static const char *shortened(Arena *arena, Str text, size_t longest) {
    if (text.length <= longest)
        return str_copy(arena, utf8_make_valid(arena, text));
    size_t end = longest;
    while (end > 0 && !ascii_is_space(text.data[end]))
        end--;
    Text kept = {arena};
    text_append(&kept, utf8_make_valid(arena, str_slice(text, 0, end > 0 ? end : longest)));
    text_add(&kept, " ...");
    return text_finish(&kept);
}

void query_describe(Query *query, const char *text) {
    Tracker *tracker = query->tracker;
    if (tracker->record)
        return;
    Arena *arena = arena_create(tracker->activity->pool);
    // The context's flag, which for a batch of a stream is the one that stops the stream.
    tracker->record = NEW(arena, QueryRecord, arena, .canceled = (atomic_bool *)query->ctx.canceled,
                          .began = clock_nanoseconds(),
                          .report = {.text = shortened(arena, str_of(text), LONGEST_TEXT),
                                     .started_at = query->ctx.started_at});
    LOCKED(&tracker->activity->lock);
    activity_add_query(tracker->activity, query->session->record, tracker->record);
}

void tracker_describe(Query *query, const Spec *spec) {
    if (!query->tracker->record)
        query_describe(query, spec_summary(query->ctx.arena, spec));
}

// ---- Plans

typedef struct {
    Ctx *ctx;
    QueryRecord *record;
    size_t plan;
    Text detail;
    LIST(OperatorReport) reports;
    LIST(const Operator *) operators;
} Outline;

static void outline_add(Outline *outline, const Operator *self, size_t parent) {
    Arena *arena = outline->ctx->arena, *lasting = outline->record->arena;
    size_t id = outline->record->live.count + outline->operators.count + 1;
    if (id > MOST_OPERATORS)
        return;
    outline->detail.length = 0;
    operator_describe(outline->ctx, &outline->detail, self);
    bool is_leaf = self->inputs.count == 0;
    list_push(arena, &outline->operators, self);
    list_push(arena, &outline->reports,
              {outline->plan, id, parent, name_copy(lasting, self->kind->name),
               shortened(lasting, text_str(&outline->detail), LONGEST_DETAIL), self->estimated_rows,
               is_leaf,
               is_leaf || (self->properties.emits_at_end && self->kind != &operator_write)});
    FOR_EACH (input, self->inputs)
        outline_add(outline, *input, id);
}

void tracker_begin_plan(Query *query, const Operator *root) {
    query_describe(query, "(a plan)");
    QueryRecord *record = query->tracker->record;
    QueryReport *report = &record->report;
    if (report->state >= QUERY_FINISHED)
        return;
    size_t known = report->operators.count;
    Outline outline = {&query->ctx,
                       record,
                       known > 0 ? report->operators.items[known - 1].plan + 1 : 1,
                       {query->ctx.arena}};
    outline_add(&outline, root, 0);
    LOCKED(&query->tracker->activity->lock);
    report->state = QUERY_RUNNING;
    for (size_t i = 0; i < outline.operators.count; i++) {
        list_push(record->arena, &report->operators, outline.reports.items[i]);
        list_push(record->arena, &record->live, outline.operators.items[i]);
    }
}

void tracker_end_plan(Tracker *tracker, const Operator *root) {
    QueryRecord *record = tracker->record;
    size_t plan = 0;
    LOCKED(&tracker->activity->lock);
    if (root->kind == &operator_write)
        record->report.rows_written += root->metrics.rows_taken;
    record_refresh(record);
    for (size_t i = 0; i < record->live.count; i++) {
        if (record->live.items[i] == root)
            plan = record->report.operators.items[i].plan;
        if (record->report.operators.items[i].plan == plan)
            record->live.items[i] = NULL;
    }
}

uint64_t query_rows_written(const Query *query) {
    return query->tracker->record ? query->tracker->record->report.rows_written : 0;
}

// ---- Progress

QueryReport query_report(Query *query, Arena *arena) {
    Tracker *tracker = query->tracker;
    if (!tracker->record)
        return (QueryReport){.user = "", .text = ""};
    pthread_mutex_lock(&tracker->activity->lock);
    QueryReport report = record_copy(tracker->record, arena, true);
    pthread_mutex_unlock(&tracker->activity->lock);
    report_hide_secrets(&report, arena);
    return report;
}

void query_watch(Query *query, int64_t milliseconds, ProgressHandler *handler, void *argument) {
    Tracker *tracker = query->tracker;
    tracker->handler = milliseconds > 0 ? handler : NULL;
    tracker->argument = argument;
    tracker->interval = MIN(MAX(milliseconds, 0), INT32_MAX) * 1000000;
    tracker->due = clock_nanoseconds() + tracker->interval;
}

void tracker_wait(Tracker *tracker, Execution *execution) {
    bool has_reported = false;
    while (tracker->handler) {
        if (clock_nanoseconds() >= tracker->due) {
            tracker->handler(tracker->argument, has_reported = true);
            tracker->due = clock_nanoseconds() + tracker->interval;
        }
        if (execution_wait(execution, tracker->due))
            break;
    }
    if (has_reported)
        tracker->handler(tracker->argument, false);
}

// ---- Ending

static void end_record(Query *query, QueryState state, const char *error) {
    Tracker *tracker = query->tracker;
    QueryRecord *record = tracker->record;
    if (tracker != &query->own_tracker || !record || record->report.state >= QUERY_FINISHED)
        return;
    LOCKED(&tracker->activity->lock);
    record_refresh(record);
    record->canceled = NULL;
    record->report.state = state;
    record->report.error = error ? shortened(record->arena, str_of(error), LONGEST_TEXT) : NULL;
    if (state == QUERY_FINISHED)
        record->report.progress = 1;
    query->session->record->report.queries++;
    query->session->record->report.active_at = clock_epoch_microseconds();
    activity_count_ending(tracker->activity, record);
}

// What was only analysed, as for its schema, is not worth a place in the history.
static bool has_done_anything(const Query *query) {
    const QueryRecord *record = query->tracker->record;
    return record && (record->report.state != QUERY_PLANNING ||
                      (query->statement.spec && query_was_command(query)));
}

void query_conclude(Query *query, Status status) {
    if (status == OK) {
        if (has_done_anything(query))
            end_record(query, QUERY_FINISHED, NULL);
        return;
    }
    Error error = query->ctx.error;
    error.origin = (Origin){0}; // the marked place would be a fragment, with secrets unrecognized
    end_record(query, error.condition == E_OPERATION_CANCELED ? QUERY_CANCELED : QUERY_FAILED,
               error_describe(query->ctx.arena, &error));
}

void tracker_close(Query *query) {
    QueryRecord *record = query->own_tracker.record;
    if (!record)
        return;
    if (has_done_anything(query)) {
        bool was_cut_short = query->statement.stage == STAGE_RUNNING;
        end_record(query, was_cut_short ? QUERY_CANCELED : QUERY_FINISHED, NULL);
    } else {
        LOCKED(&query->tracker->activity->lock);
        activity_remove_query(query->tracker->activity, record);
    }
    arena_release(record->arena);
}
