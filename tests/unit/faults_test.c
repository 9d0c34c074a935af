// Fails the Nth allocation, read or write of some statements, for every N. Each run must end in a
// clean error or in the right answer, and leave the pool empty.
//
// The linker sends the engine's calls to the __wrap_ functions here: see CMakeLists.txt.
#include "session/session.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

typedef enum { FAULT_MEMORY, FAULT_READ, FAULT_WRITE } Fault;

static Fault planned;
static _Atomic long calls_left; // it is that call which brings this to zero that fails
static size_t left_in_pool;

static bool fails(Fault kind) { return kind == planned && calls_left > 0 && --calls_left == 0; }

#define WRAP(Result, name, parameters, arguments, kind, failure)                                   \
    Result __real_##name parameters;                                                               \
    Result __wrap_##name parameters;                                                               \
    Result __wrap_##name parameters { return fails(kind) ? (failure) : __real_##name arguments; }

static void *refuse_block(Ctx *ctx, size_t size) {
    Status raised UNUSED = raise_out_of_memory(ctx, size);
    return NULL;
}

static ssize_t refuse_call(int reason) {
    errno = reason;
    return -1;
}

// An arena cannot fail, but overdraws the pool, which the next check_limits reports.
WRAP(Status, check_limits, (Ctx * ctx), (ctx), FAULT_MEMORY, raise_out_of_memory(ctx, 1))
WRAP(Status, buffer_reserve, (Ctx * ctx, Buffer *buffer, size_t size, size_t keep),
     (ctx, buffer, size, keep), FAULT_MEMORY, raise_out_of_memory(ctx, size))
WRAP(void *, arena_reserve, (Ctx * ctx, Arena *arena, size_t size), (ctx, arena, size),
     FAULT_MEMORY, refuse_block(ctx, size))
WRAP(ssize_t, pread, (int file, void *into, size_t size, off_t offset), (file, into, size, offset),
     FAULT_READ, refuse_call(EIO))
WRAP(ssize_t, pwrite, (int file, const void *bytes, size_t size, off_t offset),
     (file, bytes, size, offset), FAULT_WRITE, refuse_call(ENOSPC))
WRAP(ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, size), FAULT_WRITE,
     refuse_call(ENOSPC))

void __real_pool_free(MemoryPool *pool), __wrap_pool_free(MemoryPool *pool);
void __wrap_pool_free(MemoryPool *pool) {
    left_in_pool += pool ? pool_used(pool) : 0;
    __real_pool_free(pool);
}

// ---- The statements

typedef struct {
    const char *setup; // or NULL
    const char *query; // gives one BIGINT
    int64_t answer;
    const char *spills;
} Case;

#define ROWS "(SELECT id, id % 5 AS part, lpad(id, 20, '.') AS text FROM range(100))"
#define TABLE_OF(format) "CREATE TABLE t USING " format " AS " ROWS
#define SUM_OF_IDS 4950

static const char join[] = "SELECT sum(b.id) FROM " ROWS " a FULL JOIN " ROWS " b USING (text)";
static const char group[] = "SELECT sum(size(texts) * n) FROM (SELECT collect_list(text) AS texts, "
                            "count(DISTINCT id) AS n FROM " ROWS " GROUP BY part)";
static const char window[] = "SELECT sum(n) FROM (SELECT count(text) OVER (PARTITION BY part "
                             "ORDER BY id) AS n FROM " ROWS " ORDER BY text DESC OFFSET 99)";
static const char scan[] = "SELECT sum(id) FROM t WHERE text LIKE '.%'";

static const Case cases[] = {
    {NULL, join, SUM_OF_IDS, "false"},
    {NULL, join, SUM_OF_IDS, "true"},
    {NULL, group, 5 * 20 * 20, "false"},
    {NULL, group, 5 * 20 * 20, "true"},
    {NULL, window, 1, "false"},
    {NULL, window, 1, "true"},
    {TABLE_OF("parquet"), scan, SUM_OF_IDS, "false"},
    {TABLE_OF("csv"), scan, SUM_OF_IDS, "false"},
    {TABLE_OF("json OPTIONS (compression 'gzip')"), scan, SUM_OF_IDS, "false"},
};

static bool run_statement(Session *session, const char *sql, int64_t *answer) {
    Query *query = query_new(session);
    Ctx *ctx = query_context(query);
    Status status = query_prepare(query, spec_sql(ctx->arena, sql));
    for (Batch batch = {1}; status == OK && batch.count > 0;)
        if ((status = query_next(query, &batch)) == OK && batch.count > 0)
            *answer = (int64_t)vector_integer(batch.columns[0], 0);
    if (status != OK && (calls_left > 0 || ctx->error.condition == E_INTERNAL_ERROR))
        fail_msg("%s: %s", sql, ctx->error.message);
    query_free(query);
    return status == OK;
}

// Returns whether the fault was reached.
static bool run_case(const Case *test, long call) {
    Setting spilling = {"firesteel.spill.always", test->spills};
    Engine *engine;
    assert_int_equal(
        engine_new(&(EngineOptions){2, 64 << 20, {&spilling, 1}}, &(Error){0}, &engine), OK);
    Session *session = session_new(engine);
    int64_t answer = -1;
    calls_left = call;
    if ((!test->setup || run_statement(session, test->setup, &answer)) &&
        run_statement(session, test->query, &answer))
        assert_int_equal(answer, test->answer);
    bool was_reached = atomic_exchange(&calls_left, 0) == 0;
    session_release(session);
    engine_free(engine);
    assert_int_equal(left_in_pool, 0);
    return was_reached;
}

// FAULT_STRIDE=1 tries every call. Otherwise, of the many allocations, every seventh is tried.
static void sweep(Fault kind) {
    const char *given = getenv("FAULT_STRIDE");
    long stride = given ? strtol(given, NULL, 10) : kind == FAULT_MEMORY ? 7 : 1, faults = 0;
    planned = kind;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (long call = 1; run_case(&cases[i], call); call += stride)
            faults++;
    print_message("%ld faults\n", faults);
    assert_true(faults > 0);
}

static void test_memory(UNUSED void **state) { sweep(FAULT_MEMORY); }
static void test_reads(UNUSED void **state) { sweep(FAULT_READ); }
static void test_writes(UNUSED void **state) { sweep(FAULT_WRITE); }

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_memory), cmocka_unit_test(test_reads),
                                       cmocka_unit_test(test_writes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
