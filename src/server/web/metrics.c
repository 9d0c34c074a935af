#include "server/web/site.h"
#include "session/activity/activity.h"

#include <inttypes.h>

static void add_heading(Text *out, const char *name, const char *type, const char *help) {
    text_printf(out, "# HELP firesteel_%s %s\n# TYPE firesteel_%s %s\n", name, help, name, type);
}

static void add_metric(Text *out, const char *name, uint64_t value, const char *help) {
    add_heading(out, name, str_ends_with(str_of(name), STR("_total")) ? "counter" : "gauge", help);
    text_printf(out, "firesteel_%s %" PRIu64 "\n", name, value);
}

// Returns their sum.
static uint64_t add_states(Text *out, const char *name, const Totals *totals, QueryState first,
                           QueryState last) {
    uint64_t sum = 0;
    for (QueryState state = first; state <= last; state++) {
        text_printf(out, "firesteel_%s{state=\"%s\"} %" PRIu64 "\n", name, query_state_names[state],
                    totals->queries[state]);
        sum += totals->queries[state];
    }
    return sum;
}

static void add_durations(Text *out, const Totals *totals, uint64_t count) {
    static const char name[] = "query_duration_seconds";
    add_heading(out, name, "histogram", "How long queries took.");
    for (size_t i = 0; i < DURATION_BUCKETS; i++)
        text_printf(out, "firesteel_%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, duration_bound(i),
                    totals->within[i]);
    text_printf(out, "firesteel_%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, count);
    text_printf(out, "firesteel_%s_sum %.6f\n", name, (double)totals->nanoseconds / 1e9);
    text_printf(out, "firesteel_%s_count %" PRIu64 "\n", name, count);
}

Str metrics_text(Engine *engine, Arena *arena) {
    Totals totals = activity_totals(engine);
    MemoryPool *pool = engine_pool(engine);
    Text out = {arena};
    add_metric(&out, "threads", engine_threads(engine), "Threads that run queries.");
    add_metric(&out, "memory_limit_bytes", pool_limit(pool), "The memory limit.");
    add_metric(&out, "memory_used_bytes", pool_used(pool), "Memory that is charged to the limit.");
    add_metric(&out, "sessions", totals.sessions, "Open sessions.");
    add_heading(&out, "active_queries", "gauge", "Queries that have not ended.");
    add_states(&out, "active_queries", &totals, QUERY_PLANNING, QUERY_RUNNING);
    add_heading(&out, "queries_total", "counter", "Queries that have ended.");
    add_durations(&out, &totals,
                  add_states(&out, "queries_total", &totals, QUERY_FINISHED, QUERY_CANCELED));
    add_metric(&out, "rows_read_total", totals.rows_read, "Rows that sources gave ended queries.");
    add_metric(&out, "rows_returned_total", totals.rows_returned, "Rows of their results.");
    add_metric(&out, "rows_written_total", totals.rows_written, "Rows that they wrote.");
    add_metric(&out, "spilled_bytes_total", totals.spilled, "Bytes that they spilled to disk.");
    return text_str(&out);
}
