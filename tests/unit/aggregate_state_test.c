// Every aggregate's state must survive leaving its heap, as it does in a spill or a shuffle.
#include "base/settings.h"
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "exec/aggregate/calls.h"
#include "functions/cast.h"
#include "functions/registry.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROWS = 80, HALF = ROWS / 2, FORM_COUNT = 6 };

static int set_up(void **state) {
    MemoryPool *pool = pool_new(BIT(30));
    Arena *arena = arena_create(pool);
    *state = NEW(arena, Ctx, .arena = arena, .pool = pool, .settings = settings_new(arena),
                 .functions = registry_builtin(arena));
    return 0;
}

static int tear_down(void **state) {
    Ctx *ctx = *state;
    MemoryPool *pool = ctx->pool;
    arena_release(ctx->arena);
    pool_free(pool);
    return 0;
}

// Calls `name` on a column, with one of the kinds of further argument that aggregates take.
static Status bind_form(Ctx *ctx, const char *name, const Type *type, int form, Expr **out) {
    Arena *arena = ctx->arena;
    Expr *column = expr_column(ctx, column_new("x", type, true));
    Expr *half = expr_literal(ctx, literal_double(arena, &type_double, 0.5));
    Expr *nine = expr_integer(ctx, &type_int, 9);
    const CallRequest forms[FORM_COUNT] = {
        {name, LIST_OF(arena, ExprList, column)},
        {name, LIST_OF(arena, ExprList, column, column)},
        {name, LIST_OF(arena, ExprList, column, half)},
        {name, LIST_OF(arena, ExprList, column, nine)},
        {name, LIST_OF(arena, ExprList, column, half, half, nine)},
        {name, LIST_OF(arena, ExprList, half),
         .within_group = LIST_OF(arena, ExprList, expr_sort_key(ctx, column, (SortOrder){0}))},
    };
    TRY(bind_request(ctx, &forms[form], out));
    return (*out)->kind == EXPR_AGGREGATE ? OK : FAILED;
}

static Status evaluate_argument(Ctx *ctx, const Expr *input, const Vector *column,
                                const Vector **out) {
    *out = column;
    if (input->kind == EXPR_SORT_KEY)
        return evaluate_argument(ctx, expr_input(input, 0), column, out);
    if (!expr_is_foldable(input))
        return input->kind == EXPR_COLUMN
                   ? OK
                   : cast_vector(ctx, ctx->arena, column, input->type, MODE_ANSI, out);
    TRY(evaluate_constant(ctx, input, out));
    *out = vector_repeat(ctx->arena, *out, 0, column->count);
    return OK;
}

static Status add_rows(Call *call, const Expr *expr, const Vector *column, size_t start,
                       States states) {
    Ctx *ctx = call->ctx;
    const Vector **arguments = NEW_ARRAY(ctx->arena, const Vector *, call->argument_count);
    for (size_t i = 0; i < call->argument_count; i++)
        TRY(evaluate_argument(ctx, expr_input(expr, i),
                              vector_slice(ctx->arena, column, start, HALF), &arguments[i]));
    return aggregate_update(call, arguments, HALF, states);
}

// The old heap is overwritten, so that a pointer into it shows.
static void move_state(Call *call, States states, Arena *heap) {
    const AggregateOps *ops = call->function->aggregate;
    Text saved = {call->ctx->arena};
    assert_int_equal(ops->save == NULL, ops->load == NULL);
    if (ops->save)
        assert_int_equal(ops->save(call, states.base, &saved), OK);
    size_t size = arena_size(call->heap);
    arena_reset(call->heap);
    for (size_t done = 0; done < size; done += 16)
        memset(arena_allocate(call->heap, 16), 0x5a, 16);
    call->heap = heap;
    if (ops->load) {
        memset(states.base, 0, ops->state_size);
        assert_int_equal(ops->load(call, text_str(&saved), states.base), OK);
        copy_bytes(saved.data, arena_zeroed(call->ctx->arena, saved.length), saved.length);
    }
}

// Adds the rows in two halves. The state is moved before each of the steps whose bits are set.
static Status run(Ctx *ctx, const Expr *expr, const Vector *column, unsigned moves,
                  const Vector **out) {
    Arena *arenas[5];
    for (size_t i = 0; i < COUNT_OF(arenas); i++) {
        arena_depend_on(ctx->arena, arenas[i] = arena_create(ctx->pool));
        arena_release(arenas[i]);
    }
    Call call;
    TRY(call_init(ctx, arenas[4], expr, &call));
    call.heap = arenas[3];
    States states = {arena_zeroed(ctx->arena, call.function->aggregate->state_size)};
    for (size_t step = 0; step < 3; step++) {
        if (moves & BIT(step))
            move_state(&call, states, arenas[step]);
        TRY(step < 2 ? add_rows(&call, expr, column, step * HALF, states)
                     : aggregate_finish(&call, 1, states, out));
    }
    return OK;
}

// Repeats and NULLs, in many types.
static VectorList plain_columns(Ctx *ctx) {
    Arena *arena = ctx->arena;
    Vector *numbers = vector_new(arena, &type_bigint, 0),
           *texts = vector_new(arena, &type_string, 0);
    for (int i = 0; i < ROWS; i++) {
        vector_append_integer(arena, numbers, i * i % 53);
        vector_append_string(arena, texts,
                             str_of(arena_printf(arena, "too long to be inline %d", i % 23)));
    }
    vector_set_null(arena, numbers, 5);
    vector_set_null(arena, texts, 47);
    VectorList columns = LIST_OF(arena, VectorList, numbers, texts, NULL);
    assert_int_equal(cast_vector(ctx, arena, texts, &type_binary, MODE_ANSI, &columns.items[2]),
                     OK);
    const Type *types[] = {&type_boolean,
                           &type_float,
                           &type_double,
                           type_decimal(arena, 9, 2),
                           type_decimal(arena, 30, 2),
                           &type_year_month,
                           &type_day_time,
                           &type_variant};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const Vector *column;
        assert_int_equal(cast_vector(ctx, arena, numbers, types[i], MODE_ANSI, &column), OK);
        list_push(arena, &columns, column);
    }
    return columns;
}

static void add_sketch_columns(Ctx *ctx, VectorList *columns) {
    const char *const makers[] = {"hll_sketch_agg", "theta_sketch_agg", "kll_sketch_agg_bigint",
                                  "approx_top_k_accumulate"};
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        Expr *expr;
        const Vector *sketch;
        assert_int_equal(bind_form(ctx, makers[i], &type_bigint, 0, &expr), OK);
        assert_int_equal(run(ctx, expr, columns->items[0], 0, &sketch), OK);
        list_push(ctx->arena, columns,
                  vector_flatten(ctx->arena, vector_repeat(ctx->arena, sketch, 0, ROWS)));
    }
}

// False if the function does not take such arguments.
static bool check_call(Ctx *outer, const char *name, const Vector *column, int form) {
    Ctx ctx = *outer;
    ctx.arena = arena_create(ctx.pool);
    Expr *expr;
    const Vector *expected, *found;
    bool takes = bind_form(&ctx, name, column->type, form, &expr) == OK &&
                 run(&ctx, expr, column, 0, &expected) == OK;
    for (unsigned step = 0; takes && step < 3; step++)
        if (run(&ctx, expr, column, 1U << step, &found) != OK ||
            !literal_identical(vector_copy(ctx.arena, expected), vector_copy(ctx.arena, found)))
            fail_msg("%s of %s changes when its state is moved before step %u", expr->label,
                     type_name(ctx.arena, column->type), step);
    arena_release(ctx.arena);
    return takes;
}

static void every_state_round_trips(void **state) {
    Ctx *ctx = *state;
    VectorList columns = plain_columns(ctx);
    add_sketch_columns(ctx, &columns);
    NameList names = registry_names(ctx->arena, ctx->functions);
    size_t aggregates = 0;
    FOR_EACH (name, names) {
        if (!registry_find(ctx->functions, *name).items[0]->aggregate)
            continue;
        size_t calls = 0;
        FOR_EACH (column, columns)
            for (int form = 0; form < FORM_COUNT; form++)
                calls += check_call(ctx, *name, *column, form);
        if (calls == 0)
            fail_msg("no arguments here suit %s", *name);
        aggregates++;
    }
    assert_true(aggregates > 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_state_round_trips)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
