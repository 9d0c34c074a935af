// Calls every function, the internal ones too, with arguments drawn without regard to its
// signature. A call may fail, but never with a crash or an internal error. CALLS=N sets how many
// each gets, and SHOW_CALLS=1 prints each before it runs.
#include "functions/registry.h"
#include "session/session.h"
#include "vector/arrow/ipc.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MOST_ARGUMENTS = 4, USUAL_CALLS = 12 };

// `id` keeps an argument from being folded to a constant.
static const char *const samples[] = {
    "NULL",
    "true",
    "0",
    "2",
    "-3",
    "int(id)",
    "id - 1",
    "-9223372036854775808L",
    "0.5",
    "0.25D",
    "double('nan')",
    "id * 1.5",
    "''",
    "'a'",
    "'é,' || id",
    "'UTC'",
    "'yyyy'",
    "'{\"a\":[1]}'",
    "'a' COLLATE UNICODE_CI",
    "X'00FF'",
    "binary(string(id))",
    "DATE'2024-02-29'",
    "TIMESTAMP'0001-01-01'",
    "TIMESTAMP_NTZ'9999-12-31'",
    "INTERVAL 1 DAY",
    "INTERVAL -1 MONTH",
    "array()",
    "array(id, NULL)",
    "array('a', 'b')",
    "array(array(1), NULL)",
    "array(named_struct('a', id, 'b', 'c'))",
    "map()",
    "map('a', id)",
    "struct()",
    "named_struct('a', id)",
    "parse_json('[1, {}]')",
    "x -> x",
    "(x, y) -> x > y",
};

static char *draw_call(Arena *arena, Str name, unsigned *seed) {
    Text sql = {arena};
    text_printf(&sql, "SELECT `%.*s`(", STR_ARGUMENTS(name));
    int count = 1 + MIN(rand_r(seed) % MOST_ARGUMENTS, rand_r(seed) % MOST_ARGUMENTS);
    for (int i = 0; i < count; i++)
        text_printf(&sql, "%s%s", i ? ", " : "", samples[(size_t)rand_r(seed) % COUNT_OF(samples)]);
    text_printf(&sql, ")%s FROM range(3)", rand_r(seed) % 8 ? "" : " OVER (ORDER BY id)");
    return str_copy(arena, text_str(&sql));
}

// Converting the rows reads every byte of them, as a client would.
static Status read_rows(Query *query) {
    ArrowWriter *writer;
    TRY(arrow_writer_new(query_context(query), query_schema(query), (ArrowOptions){"UTC"},
                         &writer));
    for (Batch batch;;) {
        TRY(query_next(query, &batch));
        if (batch.count == 0)
            return OK;
        TRY(arrow_writer_append(writer, &batch));
    }
}

static bool gives_rows(Session *session, Str name, unsigned *seed) {
    Query *query = query_new(session);
    Ctx *ctx = query_context(query);
    const char *sql = draw_call(ctx->arena, name, seed);
    if (getenv("SHOW_CALLS"))
        print_message("%s\n", sql);
    bool ran = query_prepare(query, spec_sql(ctx->arena, sql)) == OK && read_rows(query) == OK;
    if (!ran && ctx->error.condition == E_INTERNAL_ERROR)
        fail_msg("%s: %s", sql, ctx->error.message);
    query_free(query);
    return ran;
}

static void no_call_falls_over(UNUSED void **state) {
    long calls = getenv("CALLS") ? strtol(getenv("CALLS"), NULL, 10) : USUAL_CALLS, answered = 0;
    unsigned seed = 1;
    Engine *engine;
    assert_int_equal(engine_new(&(EngineOptions){1, 64 << 20}, &(Error){0}, &engine), OK);
    Session *session = session_new(engine);
    for (const Family *family = function_families; family->table; family++)
        for (const Function *function = family->table; function->names; function++)
            for (long call = 0; call < calls; call++)
                answered += gives_rows(
                    session, (Str){function->names, strcspn(function->names, " ")}, &seed);
    print_message("%ld calls gave rows\n", answered);
    assert_true(answered > 20 * calls);
    session_release(session);
    engine_free(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_call_falls_over)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
