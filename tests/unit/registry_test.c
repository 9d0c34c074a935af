#include "functions/registry.h"
#include "functions/signature.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int set_up(void **state) {
    MemoryPool *pool = pool_new(BIT(28));
    Arena *arena = arena_create(pool);
    *state = NEW(arena, Ctx, .arena = arena, .pool = pool, .functions = registry_builtin(arena));
    return 0;
}

static int tear_down(void **state) {
    Ctx *ctx = *state;
    MemoryPool *pool = ctx->pool;
    arena_release(ctx->arena);
    pool_free(pool);
    return 0;
}

// Signatures are parsed lazily, so nothing else would find a slip in one that no query uses.
static void every_built_in_is_well_formed(void **state) {
    Ctx *ctx = *state;
    NameList names = registry_names(ctx->arena, ctx->functions);
    assert_true(names.count > 100);
    FOR_EACH (name, names) {
        FunctionList overloads = registry_find(ctx->functions, *name);
        bool documented = false;
        FOR_EACH (function, overloads) {
            Signature signature;
            if (signature_parse(ctx, (*function)->signature, &signature) != OK)
                fail_msg("%s: %s", *name, ctx->error.message);
            documented |= (*function)->doc && (*function)->example.call;
        }
        if (!documented)
            fail_msg("%s has no doc line and example", *name);
    }
}

static void malformed_signatures_are_refused(void **state) {
    const char *const texts[] = {
        "",
        "(a int)",
        "(a) -> int",
        "(a intt) -> int",
        "(a array<int) -> int",
        "(a map<int>) -> int",
        "(a int..., b int) -> int",
        "(a text = 'open) -> int",
        "(a decimal(39,0)) -> int",
        "() -> int int",
    };
    Signature signature;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(signature_parse(*state, texts[i], &signature), FAILED);
}

static void a_layer_overrides_by_parameter_types(void **state) {
    static const Function lower[] = {
        {.names = "spark glint", .signature = "(a int, b array<int>) -> int"},
        {.names = "spark", .signature = "(a double) -> double"},
        {0},
    };
    static const Function upper[] = {
        {.names = "Spark", .signature = "(first int,second array<int>) -> bigint"},
        {0},
    };
    Ctx *ctx = *state;
    Registry *below = registry_new_layer(ctx->arena, NULL);
    registry_add(below, lower);
    Registry *above = registry_new_layer(ctx->arena, below);
    registry_add(above, upper);

    FunctionList found = registry_find(above, "SPARK");
    assert_int_equal(found.count, 2);
    assert_ptr_equal(found.items[0], &upper[0]);
    assert_ptr_equal(found.items[1], &lower[1]);
    assert_ptr_equal(registry_find(above, "glint").items[0], &lower[0]);
    assert_ptr_equal(registry_find(below, "spark").items[0], &lower[0]);
    assert_int_equal(registry_names(ctx->arena, above).count, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_built_in_is_well_formed),
        cmocka_unit_test(malformed_signatures_are_refused),
        cmocka_unit_test(a_layer_overrides_by_parameter_types),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
