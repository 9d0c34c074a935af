// The functions that docs/internals/adding-functions.md shows, which quotes them from here.
#include "functions/aggregate.h"
#include "functions/registry.h"
#include "functions/window.h"
#include "session/session.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

INLINE bool halve_row(Row row) {
    int64_t value = arg_int(row, 0);
    return value % 2 == 0 ? put_int(row, value / 2)
                          : row_fail(row, E_ARITHMETIC_OVERFLOW, "The number is odd.");
}

KERNEL(halve, map_ints, halve_row)

INLINE bool add_odd(Row row, void *state) {
    *(int64_t *)state += arg_int64(row, 0) & 1;
    return true;
}

INLINE bool add_counts(UNUSED Call *call, void *into, const void *from) {
    *(int64_t *)into += *(const int64_t *)from;
    return true;
}

INLINE bool put_count(Row row, void *state) { return put_int64(row, *(int64_t *)state); }

static Status update(Call *call, States states) {
    return update_states(call, states, add_odd, SHAPE_INT64);
}
static Status merge(Call *call, States into, States from) {
    return merge_states(call, into, from, add_counts);
}
static Status finish(Call *call, States states) {
    return finish_states(call, states, put_count, SHAPE_INT64);
}

static const AggregateOps count_odd_ops = {sizeof(int64_t), update, merge, finish};

static Status rows_left(Call *call, const WindowRows *rows) {
    int32_t *out = call->result->data;
    for (size_t i = 0; i < call->count; i++)
        out[i] = (int32_t)(rows->partitions[i].end - (rows->first + i) - 1);
    return OK;
}

static const WindowOps rows_left_ops = {.evaluate = rows_left};

static const Function example_functions[] = {
    {.names = "halve",
     .signature = "(expr integral) -> $1",
     .flags = ALWAYS_NULLABLE,
     .kernel = halve,
     .doc = "Half of an even number.",
     .example = {"halve(14)", "7"}},
    {.names = "count_odd",
     .signature = "(expr bigint) -> bigint",
     .aggregate = &count_odd_ops,
     .doc = "The number of odd values.",
     .example = {"count_odd(id) FROM range(8)", "4"}},
    {.names = "rows_left",
     .signature = "() -> int",
     .window = &rows_left_ops,
     .doc = "The number of rows after this one in its partition.",
     .example = {"rows_left() OVER (ORDER BY id) FROM range(3) ORDER BY id LIMIT 1", "2"}},
    {0},
};

static Status add_examples(Ctx *ctx, UNUSED Extensions *extensions, UNUSED const void *argument) {
    Registry *layer = registry_new_layer(ctx->arena, ctx->functions);
    registry_add(layer, example_functions);
    ctx->functions = layer;
    return OK;
}

static void check_example(Session *session, const Function *function) {
    Query *query = query_new(session);
    Ctx *ctx = query_context(query);
    const char *sql = arena_printf(ctx->arena, "SELECT %s", function->example.call);
    Batch batch = {0};
    if (query_prepare(query, spec_sql(ctx->arena, sql)) != OK || query_next(query, &batch) != OK)
        fail_msg("%s: %s", sql, ctx->error.message);
    else
        assert_int_equal(vector_integer(batch.columns[0], 0),
                         strtol(function->example.result, NULL, 10));
    query_free(query);
}

static void each_example_gives_its_result(UNUSED void **state) {
    Engine *engine;
    EngineOptions options = {.threads = 1, .extend = add_examples};
    assert_int_equal(engine_new(&options, &(Error){0}, &engine), OK);
    Session *session = session_new(engine);
    for (const Function *function = example_functions; function->names; function++)
        check_example(session, function);
    session_release(session);
    engine_free(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_example_gives_its_result)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
