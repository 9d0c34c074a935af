#include "cli/progress_bar.h"

#include "session/activity/activity.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { INTERVAL_MILLISECONDS = 200, BAR_WIDTH = 30, USUAL_COLUMNS = 80 };

typedef struct {
    Query *query;
    int shown; // characters
} Bar;

// A line that wrapped could not be drawn over.
static int room_on_line(void) {
    struct winsize window;
    bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    return (is_known ? window.ws_col : USUAL_COLUMNS) - 1;
}

static void draw(void *argument, bool is_waiting) {
    Bar *bar = argument;
    if (!is_waiting) {
        fprintf(stderr, "\r%*s\r", bar->shown, "");
        bar->shown = 0;
        return;
    }
    Text line = {arena_create(query_context(bar->query)->pool)};
    QueryReport report = query_report(bar->query, line.arena);
    size_t filled = (size_t)(report.progress * BAR_WIDTH);
    text_push(&line, '[');
    text_repeat(&line, '#', filled);
    text_repeat(&line, '.', BAR_WIDTH - filled);
    text_printf(&line, "] %2d%%  %.1f s  %" PRIu64 " rows read", (int)(100 * report.progress),
                (double)report.nanoseconds / 1e9, report.rows_read);
    bar->shown = MIN(MAX((int)line.length, bar->shown), room_on_line());
    fprintf(stderr, "\r%-*.*s", bar->shown, bar->shown, text_finish(&line));
    arena_release(line.arena);
}

void progress_bar_attach(Query *query) {
    if (isatty(STDERR_FILENO))
        query_watch(query, INTERVAL_MILLISECONDS, draw,
                    NEW(query_context(query)->arena, Bar, query));
}
