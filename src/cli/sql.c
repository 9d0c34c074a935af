// firesteel sql
#include "cli/sql.h"

#include "base/thread.h"
#include "catalog/names.h"
#include "cli/options.h"
#include "cli/progress_bar.h"
#include "sql/parser.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "Usage: firesteel sql [OPTIONS]\n"
    "\n"
    "Runs Spark SQL from -e, -f or a pipe, and stops at the first error. Otherwise opens a shell.\n"
    "spark-sql's flags for sizing a cluster are accepted and have no effect.\n"
    "\n"
    "  -e SQL                 statements to run, separated by semicolons\n"
    "  -f FILE                a file of statements to run\n"
    "  -i FILE                a file to run first\n"
    "  --format FORMAT        table (the default), csv, json, tsv or arrow\n"
    "  --database NAME        the database to use\n"
    "  -d, --hivevar K=V      the value of ${K} in statements\n"
    "  -S, --silent           do not show progress, row counts and times\n"
    "  -v, --verbose          show each statement before it runs\n" COMMON_USAGE;

// A signal handler has no other way to find these.
static pthread_t statement_thread;
static Query *_Atomic interruptible;

// It acts only on the thread that runs statements, so the query cannot be freed under it.
static void on_interrupt(int signal_number) {
    if (!pthread_equal(pthread_self(), statement_thread))
        pthread_kill(statement_thread, signal_number);
    else if (interruptible)
        query_cancel(interruptible);
}

void catch_interrupts(void) {
    statement_thread = pthread_self();
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
              NULL);
}

bool is_farewell(const char *statement) {
    statement += strspn(statement, " \t\r\n");
    Str word = {statement, strcspn(statement, " \t\r\n;")};
    const char *rest = statement + word.length;
    return rest[strspn(rest, " \t\r\n;")] == '\0' && (str_equal_ignoring_case(word, STR("exit")) ||
                                                      str_equal_ignoring_case(word, STR("quit")));
}

static Status run_query(const Runner *runner, Query *query, const char *sql) {
    int64_t start = clock_nanoseconds();
    Arena *arena = query_context(query)->arena;
    size_t rows;
    if (runner->timed)
        progress_bar_attach(query);
    TRY(query_prepare(query, spec_sql(arena, name_copy(arena, sql))));
    TRY(print_result(query, runner->format, &rows));
    double seconds = (double)(clock_nanoseconds() - start) / 1e9;
    if (runner->timed && query_schema(query)->fields.count == 0)
        fprintf(stderr, "Done in %.3f s\n", seconds);
    else if (runner->timed)
        fprintf(stderr, "%zu row%s in %.3f s\n", rows, rows == 1 ? "" : "s", seconds);
    return OK;
}

Status run_statement(const Runner *runner, const char *sql) {
    if (runner->echoed)
        fprintf(stderr, "%s;\n", sql + strspn(sql, " \t\r\n"));
    Query *query = query_new(runner->session);
    Ctx *ctx = query_context(query);
    interruptible = query;
    Status status = run_query(runner, query, sql);
    interruptible = NULL;
    if (status != OK)
        fprintf(stderr, "%s\n", error_describe(ctx->arena, &ctx->error));
    query_free(query);
    return status;
}

static Status run_scripts(const Runner *runner, Arena *arena, NameList scripts) {
    FOR_EACH (script, scripts) {
        const char *rest;
        NameList statements = sql_split_script(arena, *script, &rest);
        if (rest)
            list_push(arena, &statements, rest);
        FOR_EACH (statement, statements) {
            if (is_farewell(*statement))
                return OK;
            TRY(run_statement(runner, *statement));
        }
    }
    return OK;
}

typedef struct {
    EngineOptions engine;
    NameList preludes, scripts;
} Request;

static void take_sql_flag(Arguments *arguments, Request *request, Runner *runner) {
    Arena *arena = arguments->arena;
    const char *value;
    if (take_value(arguments, "-e", &value)) {
        list_push(arena, &request->scripts, value);
    } else if (take_value(arguments, "-f", &value)) {
        list_push(arena, &request->scripts, read_file_or_exit(arena, value));
    } else if (take_value(arguments, "-i", &value)) {
        list_push(arena, &request->preludes, read_file_or_exit(arena, value));
    } else if (take_value(arguments, "--database", &value)) {
        const char *database = name_in_backticks(&(Ctx){arena}, value);
        list_push(arena, &request->preludes, arena_printf(arena, "USE %s", database));
    } else if (take_value(arguments, "-d --define --hivevar", &value)) {
        add_setting(arena, &request->engine, value);
    } else if (take_value(arguments, "--format", &value)) {
        if (!format_parse(value, &runner->format))
            exit_with(EXIT_USAGE, "--format must be table, csv, json, tsv or arrow, not '%s'",
                      value);
    } else if (take_flag(arguments, "-S --silent")) {
        runner->timed = false;
    } else if (take_flag(arguments, "-v --verbose")) {
        runner->echoed = true;
    } else {
        take_common_flag(arguments, &request->engine);
    }
}

int run_sql(Arguments *arguments) {
    Arena *arena = arguments->arena;
    Request request = {0};
    Runner runner = {.format = FORMAT_TABLE, .timed = true};
    arguments->usage = usage;
    while (*arguments->next)
        take_sql_flag(arguments, &request, &runner);
    if (request.scripts.count == 0 && !isatty(STDIN_FILENO))
        list_push(arena, &request.scripts, read_file_or_exit(arena, "-"));
    use_utf8();

    Engine *engine = engine_or_exit(arena, &request.engine);
    runner.pool = engine_pool(engine);
    runner.session = session_new(engine);
    Runner quiet = runner;
    quiet.timed = false;
    Status status = run_scripts(&quiet, arena, request.preludes);
    if (status == OK && request.scripts.count > 0)
        status = run_scripts(&runner, arena, request.scripts);
    else if (status == OK)
        run_shell(&runner);
    session_release(runner.session);
    engine_free(engine);
    return status == OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
