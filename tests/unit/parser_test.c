// The parser's entry points, the shapes of what it builds, and its limits.
#include "spec/command.h"
#include "sql/parser.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int set_up(void **state) {
    MemoryPool *pool = pool_new((size_t)1 << 30);
    Arena *arena = arena_create(pool);
    *state = NEW(arena, Ctx, .arena = arena, .pool = pool, .settings = settings_new(arena));
    return 0;
}

static int tear_down(void **state) {
    Ctx *ctx = *state;
    MemoryPool *pool = ctx->pool;
    arena_release(ctx->arena);
    pool_free(pool);
    return 0;
}

static const char *joined(Ctx *ctx, NameList names) {
    Text text = {ctx->arena};
    FOR_EACH (name, names)
        text_printf(&text, "%s%s", name == names.items ? "" : "|", *name);
    return text_finish(&text);
}

// Calls in prefix form, over columns, strings and integers.
static const char *shape(Ctx *ctx, const SpecExpr *expr) {
    if (expr->kind == SPEC_EXPR_COLUMN)
        return joined(ctx, expr->reference.name.parts);
    if (expr->kind == SPEC_EXPR_LITERAL && expr->literal->type->kind == TYPE_STRING)
        return arena_printf(ctx->arena, "'%.*s'", STR_ARGUMENTS(vector_string(expr->literal, 0)));
    if (expr->kind == SPEC_EXPR_LITERAL)
        return arena_printf(ctx->arena, "%d", (int)vector_integer(expr->literal, 0));
    assert_int_equal(expr->kind, SPEC_EXPR_CALL);
    Text text = {ctx->arena};
    text_printf(&text, "(%s", joined(ctx, expr->call.name.parts));
    FOR_EACH (input, expr->inputs)
        text_printf(&text, " %s", shape(ctx, *input));
    text_push(&text, ')');
    return text_finish(&text);
}

static const char *shape_of(Ctx *ctx, const char *text) {
    SpecExpr *expr;
    assert_int_equal(sql_parse_expression(ctx, text, &expr), OK);
    return shape(ctx, expr);
}

static Spec *parsed(Ctx *ctx, const char *text, SpecExprList parameters) {
    Spec *spec;
    assert_int_equal(sql_parse_statement(ctx, text, parameters, &spec), OK);
    return spec;
}

static Spec *statement(Ctx *ctx, const char *text) { return parsed(ctx, text, (SpecExprList){0}); }

static Condition failure(Ctx *ctx, const char *text) {
    Spec *spec;
    assert_int_equal(sql_parse_statement(ctx, text, (SpecExprList){0}, &spec), FAILED);
    return ctx->error.condition;
}

static const char *repeated(Ctx *ctx, const char *first, const char *piece) {
    Text text = {ctx->arena};
    text_add(&text, first);
    for (size_t i = 0; i < 100000; i++)
        text_add(&text, piece);
    return text_finish(&text);
}

static void operators_bind_as_in_spark(void **state) {
    Ctx *ctx = *state;
    assert_string_equal(shape_of(ctx, "a - b - c * -2"), "(- (- a b) (* c -2))");
    assert_string_equal(shape_of(ctx, "a | b ^ c & d << e + f"),
                        "(| a (^ b (& c (<< d (+ e f)))))");
    assert_string_equal(shape_of(ctx, "NOT a <> b AND c AND d OR e"),
                        "(or (and (not (not (= a b))) c d) e)");
    assert_string_equal(shape_of(ctx, "a BETWEEN b AND c AND d"), "(and (between a b c) d)");
    assert_string_equal(shape_of(ctx, "from IS DISTINCT FROM t.to"), "(not (<=> from t|to))");
}

static void strings_are_unescaped_and_joined(void **state) {
    Ctx *ctx = *state;
    assert_string_equal(shape_of(ctx, "'it''s' \" \\101\\t\" r'\\n'"), "'it's A\t\\n'");
    assert_string_equal(shape_of(ctx, "'\\u00e9\\uD83D\\uDD25\\%\\q'"), "'é🔥\\%q'");
}

static void parameters_are_values_and_never_syntax(void **state) {
    Ctx *ctx = *state;
    SpecExprList positional = LIST_OF(ctx->arena, SpecExprList, spec_int(ctx->arena, 7),
                                      spec_string(ctx->arena, "' OR 1 --"));
    Spec *select = parsed(ctx, "SELECT f(?, '?', ?)", positional);
    assert_string_equal(shape(ctx, select->exprs.items[0]), "(f 7 '?' '' OR 1 --')");

    SpecExpr *named =
        spec_expr_unary(ctx->arena, SPEC_EXPR_NAMED_ARGUMENT, spec_string(ctx->arena, "db"));
    named->text = "home";
    Spec *table =
        parsed(ctx, "TABLE IDENTIFIER(:home '.t')", LIST_OF(ctx->arena, SpecExprList, named));
    assert_string_equal(joined(ctx, table->table.name.parts), "db|t");
    assert_int_equal(failure(ctx, "SELECT :home"), E_UNBOUND_SQL_PARAMETER);
}

static void long_chains_are_flat(void **state) {
    Ctx *ctx = *state;
    assert_int_equal(
        statement(ctx, repeated(ctx, "SELECT a", " OR a"))->exprs.items[0]->inputs.count, 100001);
    assert_int_equal(statement(ctx, repeated(ctx, "TABLE t", " UNION ALL TABLE t"))->inputs.count,
                     100001);

    Spec *mixed = statement(ctx, "TABLE a UNION TABLE b UNION ALL TABLE c INTERSECT TABLE d");
    assert_true(mixed->kind == SPEC_UNION && mixed->set.all);
    assert_true(mixed->inputs.items[0]->kind == SPEC_UNION && !mixed->inputs.items[0]->set.all);
    assert_int_equal(mixed->inputs.items[1]->kind, SPEC_INTERSECT);
}

static void deep_nesting_is_refused(void **state) {
    Ctx *ctx = *state;
    const char *const cases[][2] = {
        {"", "("},
        {"SELECT ", "("},
        {"SELECT ", "NOT "},
        {"SELECT ", "~"},
        {"SELECT ", "f("},
        {"SELECT ", "x -> "},
        {"SELECT ", "CASE WHEN "},
        {"SELECT 1 FROM ", "("},
        {"SELECT 1::", "array<"},
        {"", "EXPLAIN "},
        {"SELECT 1 GROUP BY ", "GROUPING SETS ("},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(failure(ctx, repeated(ctx, cases[i][0], cases[i][1])),
                         E_FAILED_TO_PARSE_TOO_COMPLEX);
}

// Whatever is cut off, there is a spec or an error with a place.
static void every_prefix_is_handled(void **state) {
    Ctx *ctx = *state;
    const char *const statements[] = {
        "WITH RECURSIVE c(n) AS (VALUES 1) SELECT /*+ h(c) */ DISTINCT c.* EXCEPT (n), "
        "v:a[0]::int, "
        "trim(BOTH 'x' FROM s), INTERVAL -'1 2' DAY TO HOUR, CASE n WHEN 1 THEN x'0a' END, "
        "sum(n) FILTER (WHERE s LIKE ANY ('a')) OVER w FROM c TABLESAMPLE (5 PERCENT) LEFT JOIN "
        "LATERAL f(TABLE(t), k => 1) u ON EXISTS (TABLE t) PIVOT (max(n) FOR s IN ('a' b)) "
        "GROUP BY ROLLUP (n) WINDOW w AS (ROWS 1 PRECEDING) |> AGGREGATE count(*) GROUP BY n LIMIT "
        "1",
        "CREATE TABLE IF NOT EXISTS IDENTIFIER('d.t') (a map<int, struct<b: char(2)>> DEFAULT "
        "NULL) "
        "USING csv OPTIONS ('k' 'v', n = 1) PARTITIONED BY (days(a)) CLUSTERED BY (a) INTO 2 "
        "BUCKETS",
        "FROM s INSERT OVERWRITE t PARTITION (p = 1) SELECT a INSERT INTO u BY NAME SELECT b",
        "SET VAR (a, b) = (SELECT 1, 2)",
        "SET `a b` = `c`",
        "SHOW USER FUNCTIONS LIKE d.f",
    };
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        Str whole = str_of(statements[i]);
        statement(ctx, whole.data);
        for (size_t length = 0; length < whole.length; length++) {
            Spec *spec;
            const char *prefix = str_copy(ctx->arena, str_slice(whole, 0, length));
            if (sql_parse_statement(ctx, prefix, (SpecExprList){0}, &spec) != OK)
                assert_in_range(ctx->error.origin.start + ctx->error.origin.length, 0, length);
        }
    }
}

static void errors_point_at_their_cause(void **state) {
    Ctx *ctx = *state;
    assert_int_equal(failure(ctx, "SELECT 999Y FROM t ORDER BY a b"), E_PARSE_SYNTAX_ERROR);
    assert_int_equal(ctx->error.exception, EXCEPTION_PARSE);
    assert_string_equal(ctx->error.origin.text + ctx->error.origin.start, "b");

    assert_int_equal(failure(ctx, "SELECT 999Y FROM t"), E_INVALID_NUMERIC_LITERAL_RANGE);
    assert_int_equal(ctx->error.origin.start, 7);
    assert_int_equal(ctx->error.origin.length, 4);
}

static void commands_keep_the_text_that_is_stored(void **state) {
    Ctx *ctx = *state;
    SpecCommand *view = statement(ctx, "CREATE VIEW v AS /* a */ SELECT  1 ; -- b")->command;
    assert_string_equal(view->view.text, "SELECT  1");
    SpecCommand *table = statement(ctx, "CREATE TABLE t (a INT DEFAULT 1 + 2 NOT NULL)")->command;
    assert_string_equal(table->table.columns.items[0].default_value.text, "1 + 2");
    assert_true(table->table.columns.items[0].not_null);
    SpecCommand *set = statement(ctx, "SET a.b = it's /* here;")->command;
    assert_string_equal(set->setting.key, "a.b");
    assert_string_equal(set->setting.value, "it's /* here");
}

static void schemas_and_names(void **state) {
    Ctx *ctx = *state;
    const Type *type;
    assert_int_equal(sql_parse_schema(ctx, "int LONG, `b c` array<array<dec(5, 2)>>", &type), OK);
    assert_string_equal(type_name(ctx->arena, type_child(type, 1)), "array<array<decimal(5,2)>>");
    assert_string_equal(type->fields.items[1].name, "b c");
    assert_int_equal(sql_parse_schema(ctx, "interval day", &type), OK);
    assert_int_equal(type->kind, TYPE_DAY_TIME);
    assert_int_equal(sql_parse_schema(ctx, "a nothing", &type), FAILED);
    assert_int_equal(ctx->error.condition, E_UNSUPPORTED_DATATYPE);

    NameList parts;
    assert_int_equal(sql_parse_name(ctx, "a . `b.``c`", &parts), OK);
    assert_string_equal(joined(ctx, parts), "a|b.`c");
    assert_int_equal(sql_parse_column_name(ctx, "sum(x y).`b.``c`", &parts), OK);
    assert_string_equal(joined(ctx, parts), "sum(x y)|b.`c");
    const char *const malformed[] = {"a.", ".a", "a..b", "a`b`", "`a`b", "`a"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_int_equal(sql_parse_column_name(ctx, malformed[i], &parts), FAILED);
}

static void scripts_are_split_outside_quotes_and_comments(void **state) {
    Ctx *ctx = *state;
    const char *rest;
    NameList statements =
        sql_split_script(ctx->arena, "a ';' `;`;; /* ; /* ; */ ; */ b -- ;\n; -- c", &rest);
    assert_string_equal(joined(ctx, statements), "a ';' `;`|b -- ;\n");
    assert_null(rest);
    assert_int_equal(sql_split_script(ctx->arena, "a; b 'c; d", &rest).count, 1);
    assert_string_equal(rest, "b 'c; d");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(operators_bind_as_in_spark),
        TEST(strings_are_unescaped_and_joined),
        TEST(parameters_are_values_and_never_syntax),
        TEST(long_chains_are_flat),
        TEST(deep_nesting_is_refused),
        TEST(every_prefix_is_handled),
        TEST(errors_point_at_their_cause),
        TEST(commands_keep_the_text_that_is_stored),
        TEST(schemas_and_names),
        TEST(scripts_are_split_outside_quotes_and_comments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
