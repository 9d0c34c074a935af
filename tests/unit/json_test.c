#include "encoding/json.h"
#include "types/type_json.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int set_up(void **state) {
    MemoryPool *pool = pool_new(BIT(28));
    Arena *arena = arena_create(pool);
    *state = NEW(arena, Ctx, .arena = arena, .pool = pool);
    return 0;
}

static int tear_down(void **state) {
    Ctx *ctx = *state;
    MemoryPool *pool = ctx->pool;
    arena_release(ctx->arena);
    pool_free(pool);
    return 0;
}

// NULL if it is invalid.
static const char *rewritten(Ctx *ctx, const char *text) {
    const Json *value;
    if (json_parse(ctx, ctx->arena, str_of(text), &value) != OK)
        return NULL;
    Text out = {ctx->arena};
    json_write(&out, value);
    return text_finish(&out);
}

static void numbers_stay_as_written(void **state) {
    assert_string_equal(
        rewritten(*state,
                  " { \"a\" : [ -0.10E+400, 123456789012345678901, true, null ], \"\": {} }"),
        "{\"a\":[-0.10E+400,123456789012345678901,true,null],\"\":{}}");
}

static void escapes_are_decoded(void **state) {
    assert_string_equal(rewritten(*state, "\"\\/\\n\\\"\\u0000\\u00e9\\u20AC\\ud83d\\ude00\""),
                        "\"/\\n\\\"\\u0000é€😀\"");
    assert_string_equal(rewritten(*state, "\"\\ud83d \\ude00\""), "\"? ?\"");
}

static void what_rfc_8259_forbids_is_invalid(void **state) {
    static const char *const texts[] = {
        "",        "[1,]", "[,1]",      "[1 2]",  "[1}", "{\"a\"}", "{\"a\":}",   "{a:1}", "01",
        "1.",      ".5",   "1e",        "+1",     "-",   "nul",     "nulls",      "'a'",   "\"a",
        "\"\\x\"", "\"\\", "\"\\u12\"", "\"\n\"", "1 2", "[[1]",    "{\"a\":1,}", "]",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (rewritten(*state, texts[i]))
            fail_msg("accepted: %s", texts[i]);
}

static void depth_is_limited(void **state) {
    Ctx *ctx = *state;
    for (size_t depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
        Text text = {ctx->arena};
        text_repeat(&text, '[', depth);
        text_repeat(&text, ']', depth);
        assert_true((rewritten(ctx, text_finish(&text)) != NULL) == (depth == JSON_MAX_DEPTH));
    }
}

static void skipping_stops_after_the_value(UNUSED void **state) {
    JsonReader reader = {.input = STR("{\"a\": [1, {\"b\": \"]\"}], \"c\": 2} 3")};
    assert_int_equal(json_next(&reader).kind, JSON_OBJECT);
    assert_int_equal(json_next(&reader).kind, JSON_KEY);
    assert_true(json_skip(&reader, json_next(&reader)));
    assert_true(str_equal(json_next(&reader).text, STR("c")));
    static const JsonKind rest[] = {JSON_NUMBER, JSON_CLOSE, JSON_NUMBER, JSON_END};
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        assert_int_equal(json_next(&reader).kind, rest[i]);
}

static void a_schema_makes_the_round_trip(void **state) {
    Ctx *ctx = *state;
    const char *json =
        "{\"type\":\"struct\",\"fields\":["
        "{\"name\":\"a\",\"type\":{\"type\":\"map\",\"keyType\":\"decimal(12,3)\",\"valueType\":"
        "{\"type\":\"array\",\"elementType\":\"interval hour to second\",\"containsNull\":false},"
        "\"valueContainsNull\":true},\"nullable\":false,\"metadata\":{\"comment\":\"c\"}},"
        "{\"name\":\"b\",\"type\":\"varchar(5)\",\"nullable\":true,\"metadata\":{}},"
        "{\"name\":\"c\",\"type\":\"long\",\"nullable\":true,\"metadata\":{}}]}";
    const Type *type;
    assert_int_equal(type_from_json(ctx, ctx->arena, str_of(json), &type), OK);
    assert_string_equal(
        type_name(ctx->arena, type),
        "struct<a:map<decimal(12,3),array<interval hour to second>>,b:varchar(5),c:bigint>");
    Text out = {ctx->arena};
    assert_int_equal(type_to_json(ctx, &out, type), OK);
    assert_string_equal(text_finish(&out), json);
}

static void what_is_no_type_is_refused(void **state) {
    Ctx *ctx = *state;
    static const char *const texts[] = {"\"decimal(39,0)\"",    "\"decimal(1,2)\"",
                                        "\"char(x)\"",          "\"interval month to year\"",
                                        "{\"type\":\"array\"}", "1"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const Type *type;
        assert_int_equal(type_from_json(ctx, ctx->arena, str_of(texts[i]), &type), FAILED);
        assert_int_equal(ctx->error.condition, E_INVALID_JSON_DATA_TYPE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_stay_as_written),
        cmocka_unit_test(escapes_are_decoded),
        cmocka_unit_test(what_rfc_8259_forbids_is_invalid),
        cmocka_unit_test(depth_is_limited),
        cmocka_unit_test(skipping_stops_after_the_value),
        cmocka_unit_test(a_schema_makes_the_round_trip),
        cmocka_unit_test(what_is_no_type_is_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
