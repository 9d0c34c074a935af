// One engine for all inputs, and a new session for each. $FUZZ_TARGET picks the target.
#include "fuzz.h"

#include "base/thread.h"
#include "sql/parser.h"
#include "vector/arrow/ipc.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MEMORY_LIMIT = 96 << 20, MOST_ROWS = 50000 };

static FuzzTarget *targets;
static const FuzzTarget *chosen;
static Engine *engine;
static char folder[] = "/tmp/firesteel-fuzz-XXXXXX";

void fuzz_register(FuzzTarget *target) {
    target->next = targets;
    targets = target;
}

void fuzz_fail(const char *why) {
    fprintf(stderr, "The %s target found: %s\n", chosen->name, why);
    abort();
}

bool fuzz_succeeded(const Ctx *ctx, Status status) {
    if (status != OK && ctx->error.condition == E_INTERNAL_ERROR)
        fuzz_fail(ctx->error.message);
    return status == OK;
}

size_t fuzz_choose(Str *input, size_t count) {
    if (input->length == 0)
        return 0;
    input->length--;
    return (uint8_t)*input->data++ % count;
}

// ---- Files

const char *fuzz_folder(void) { return folder; }

const char *fuzz_write_file(Ctx *ctx, const char *name, Str bytes) {
    char *path = arena_printf(ctx->arena, "%s/%s", folder, name);
    for (char *slash = path + sizeof folder; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    // Inputs come faster than the clock of files ticks, and the engine caches by that time.
    static time_t written;
    struct timespec now = {++written};
    unlink(path);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    FUZZ_CHECK(write(file, bytes.data, bytes.length) == (ssize_t)bytes.length);
    FUZZ_CHECK(futimens(file, (struct timespec[]){now, now}) == 0 && close(file) == 0);
    return path;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *place) {
    return remove(path);
}

// ---- Queries

void fuzz_touch(Ctx *ctx, const Type *schema, const Batch *batch) {
    ArrowWriter *writer;
    if (fuzz_succeeded(ctx, arrow_writer_new(ctx, schema, (ArrowOptions){"UTC"}, &writer)) &&
        fuzz_succeeded(ctx, arrow_writer_append(writer, batch)))
        arrow_writer_flush(writer, &(Text){ctx->arena});
}

bool fuzz_run(Query *query, const Spec *spec) {
    Ctx *ctx = query_context(query);
    if (!fuzz_succeeded(ctx, query_prepare(query, spec)))
        return false;
    Batch batch;
    for (size_t rows = 0; rows < MOST_ROWS; rows += batch.count) {
        if (!fuzz_succeeded(ctx, query_next(query, &batch)))
            return false;
        if (batch.count == 0)
            break;
        fuzz_touch(ctx, query_schema(query), &batch);
    }
    return true;
}

Spec *fuzz_read(Ctx *ctx, const char *format, const char *path, const char *const *options) {
    Spec *spec = spec_leaf(ctx->arena, SPEC_READ);
    spec->read = (SpecRead){.format = format, .paths = LIST_OF(ctx->arena, NameList, path)};
    for (; options && *options; options += 2)
        list_push(ctx->arena, &spec->read.options, (Setting){options[0], options[1]});
    return spec;
}

bool fuzz_evaluate(Query *query, const char *expression, Str text) {
    Arena *arena = query_context(query)->arena;
    Spec *row = spec_unary(
        arena, SPEC_PROJECT, spec_leaf(arena, SPEC_ONE_ROW),
        LIST_OF(arena, SpecExprList,
                spec_alias(arena, spec_literal(arena, literal_string(arena, &type_string, text)),
                           "input")));
    SpecExpr *parsed;
    FUZZ_CHECK(sql_parse_expression(query_context(query), expression, &parsed) == OK);
    return fuzz_run(query,
                    spec_unary(arena, SPEC_PROJECT, row, LIST_OF(arena, SpecExprList, parsed)));
}

// ---- Valid input may ask for endless work, so a query is canceled within a second

static pthread_mutex_t watch = PTHREAD_MUTEX_INITIALIZER;
static Query *watched;
static bool was_seen;

static void watch_query(Query *query) {
    LOCKED(&watch);
    watched = query;
    was_seen = false;
}

static void *cancel_slow_queries(UNUSED void *nothing) {
    for (;;) {
        usleep(500 * 1000);
        LOCKED(&watch);
        if (watched && was_seen)
            query_cancel(watched);
        was_seen = true;
    }
    return NULL;
}

// ---- The entry points

static void finish(void) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

int LLVMFuzzerInitialize(UNUSED int *count, UNUSED char ***arguments) {
    const char *name = getenv("FUZZ_TARGET");
    for (chosen = targets; chosen && !(name && strcmp(chosen->name, name) == 0);)
        chosen = chosen->next;
    if (!chosen) {
        for (const FuzzTarget *target = targets; target; target = target->next)
            puts(target->name);
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    FUZZ_CHECK(mkdtemp(folder) && atexit(finish) == 0);
    Setting settings[] = {
        {"firesteel.allowedPaths", folder},    {"firesteel.log.level", "error"},
        {"firesteel.python.enabled", "false"}, {"spark.sql.timeType.enabled", "true"},
        {"spark.local.dir", folder},
    };
    EngineOptions options = {1, MEMORY_LIMIT, {settings, COUNT_OF(settings)}};
    Error error;
    if (engine_new(&options, &error, &engine) != OK)
        fuzz_fail(error.message);
    FUZZ_CHECK(thread_start(&(pthread_t){0}, cancel_slow_queries, NULL));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Session *session = session_new(engine);
    Query *query = query_new(session);
    watch_query(query);
    chosen->run(query, (Str){arena_copy(query_context(query)->arena, bytes, size), size});
    watch_query(NULL);
    query_free(query);
    session_release(session);
    return 0;
}
