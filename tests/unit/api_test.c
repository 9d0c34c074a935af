// The C API, through its header alone.
#include "firesteel.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static firesteel_session *session;
static firesteel_builder *b;

#define EXPRS FIRESTEEL_EXPRS
#define COL(name) firesteel_col(b, name)
#define SQL(text) firesteel_sql(b, text, NULL)

static void assert_fine(firesteel_error *error) {
    assert_string_equal(error ? firesteel_error_message(error) : "", "");
}

static void assert_fails(firesteel_error *error, const char *words) {
    assert_non_null(error);
    if (!strstr(firesteel_error_message(error), words))
        fail_msg("%s", firesteel_error_message(error));
    firesteel_error_free(error);
}

// The rows that show() prints, without the frame, the heading or spaces: "1|a;2|b;".
static void assert_rows(firesteel_frame *frame, const char *expected) {
    char *shown, *to;
    assert_fine(firesteel_show(frame, 100, 0, &shown));
    const char *from = strstr(strstr(shown, "|\n+") + 3, "+\n") + 2;
    for (to = shown; *from == '|'; from++, to[-1] = ';')
        for (from++; *from != '\n'; from++)
            if (*from != ' ')
                *to++ = *from;
    *to = '\0';
    assert_string_equal(shown, expected);
    firesteel_free(shown);
}

// The engine goes first, to show that it may.
static int set_up(void **state) {
    (void)state;
    firesteel_engine *engine;
    assert_fine(firesteel_engine_new(NULL, &engine));
    session = firesteel_session_new(engine);
    b = firesteel_builder_new(session);
    firesteel_engine_free(engine);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    firesteel_session_free(session);
    firesteel_builder_free(b);
    session = NULL, b = NULL;
    return 0;
}

static void test_parameters_and_settings(void **state) {
    (void)state;
    assert_rows(firesteel_sql(b, "SELECT ? + ?, ?, hex(?), ?, ?",
                              EXPRS(firesteel_bigint(b, 1), firesteel_double(b, 0.5),
                                    firesteel_string(b, "it's"), firesteel_binary(b, "\0\1", 2),
                                    firesteel_boolean(b, 7), firesteel_null(b))),
                "1.5|it's|0001|true|NULL;");
    firesteel_expr *day = firesteel_cast(firesteel_string(b, "2020-02-28"), "date");
    assert_rows(firesteel_sql(b, "SELECT :day + 1", EXPRS(firesteel_named(day, "day"))),
                "2020-02-29;");

    firesteel_frame *quotient = SQL("SELECT 1 / 0");
    firesteel_error *error = firesteel_run(quotient);
    assert_string_equal(firesteel_error_condition(error), "DIVIDE_BY_ZERO");
    assert_string_equal(firesteel_error_sqlstate(error), "22012");
    firesteel_error_free(error);
    assert_fine(firesteel_session_set(session, "spark.sql.ansi.enabled", "false"));
    assert_rows(quotient, "NULL;");
    assert_fails(firesteel_session_set(session, "spark.sql.ansi.enabled", "maybe"),
                 "INVALID_CONF_VALUE");
    char *value;
    assert_fine(firesteel_session_set(session, "spark.sql.ansi.enabled", NULL));
    assert_fine(firesteel_session_get(session, "spark.sql.ansi.enabled", &value));
    assert_string_equal(value, "true");
    firesteel_free(value);
}

static void test_frames(void **state) {
    (void)state;
    firesteel_frame *t = SQL("VALUES (1, 'a'), (2, NULL), (3, 'a') AS t(n, s)");
    firesteel_expr *next = firesteel_call(b, "=", EXPRS(firesteel_parse(b, "l.n + 1"), COL("r.n")));
    firesteel_frame *pairs =
        firesteel_join(firesteel_alias(t, "l"), firesteel_alias(t, "r"), "left", next);
    assert_rows(
        firesteel_sort(firesteel_select(pairs, EXPRS(COL("l.*"), COL("r.n"))), EXPRS(COL("r.n"))),
        "3|a|NULL;1|a|2;2|NULL|3;");
    firesteel_frame *sums = firesteel_aggregate(firesteel_union(t, t), EXPRS(COL("s")),
                                                EXPRS(firesteel_call(b, "sum", EXPRS(COL("n")))));
    assert_rows(firesteel_sort(sums, EXPRS(firesteel_order(COL("s"), FIRESTEEL_NULLS_LAST))),
                "a|8;NULL|4;");
    firesteel_expr *is_odd = firesteel_call(b, "!=", EXPRS(COL("n"), firesteel_int(b, 2)));
    assert_rows(firesteel_distinct(firesteel_select(firesteel_filter(t, is_odd), EXPRS(COL("s")))),
                "a;");

    char folder[] = "/tmp/firesteel-api-XXXXXX", remove[64] = "rm -r ";
    firesteel_option options[] = {{"sep", ";"}, {0}};
    assert_non_null(mkdtemp(folder));
    assert_fails(firesteel_write(t, "csv", folder, NULL, NULL, NULL), "PATH_ALREADY_EXISTS");
    assert_fine(firesteel_write(t, "csv", folder, "append", (const char *[]){"s", NULL}, options));
    firesteel_frame *read = firesteel_read(b, "csv", folder, "n INT", options);
    assert_rows(firesteel_limit(firesteel_sort(read, EXPRS(COL("n"))), 2), "1|a;2|NULL;");
    assert_int_equal(system(strcat(remove, folder)), 0);
}

static void test_mistakes(void **state) {
    (void)state;
    firesteel_frame *t = SQL("SELECT 1 AS n");
    firesteel_builder *other = firesteel_builder_new(session);
    assert_fails(firesteel_run(firesteel_filter(t, firesteel_boolean(other, 1))),
                 "another builder");
    firesteel_builder_free(other);
    firesteel_frame *bad = firesteel_select(t, EXPRS(firesteel_as(COL("`n"), "m")));
    assert_fails(firesteel_run(firesteel_limit(bad, 1)), "INVALID_ATTRIBUTE_NAME_SYNTAX");
    assert_fails(firesteel_run(firesteel_join(t, t, "outer", NULL)), "not 'outer'");
    assert_fails(firesteel_run(firesteel_table(b, NULL)), "is NULL");
    assert_fails(firesteel_write(t, "csv", "x", "upsert", NULL, NULL), "not 'upsert'");
    assert_fails(firesteel_schema(SQL("DROP TABLE t"), &(struct ArrowSchema){0}), "is a command");
    assert_rows(t, "1;");

    struct {
        firesteel_engine_options options;
        size_t later;
    } newer = {{sizeof newer}, 1};
    firesteel_engine *engine;
    assert_fails(firesteel_engine_new(&newer.options, &engine), "a later release's");
    newer.later = 0;
    assert_fine(firesteel_engine_new(&newer.options, &engine));
    firesteel_engine_free(engine);
}

static firesteel_frame *through_stream(const char *sql, unsigned flags) {
    struct ArrowArrayStream stream;
    assert_fine(firesteel_execute(SQL(sql), &stream));
    firesteel_frame *frame = firesteel_read_stream(b, &stream, flags);
    assert_null(stream.release);
    return frame;
}

static void test_streams_in(void **state) {
    (void)state;
    const char *sql = "SELECT id, array(repeat('x', id % 15)) AS a FROM range(5000)";
    assert_fine(firesteel_create_view(through_stream(sql, 0), "kept"));
    assert_rows(SQL("SELECT count(*), sum(len(x.a[0])) FROM kept x JOIN kept y USING (id, a)"),
                "5000|34975;");
    firesteel_frame *sum = firesteel_select(through_stream(sql, FIRESTEEL_READ_ONCE),
                                            EXPRS(firesteel_parse(b, "sum(id)")));
    assert_rows(sum, "12497500;");
    assert_fails(firesteel_run(sum), "only once");

    // A stream that is never read goes with the builder, and a view keeps both of its own.
    through_stream(sql, 0);
    assert_fine(firesteel_create_view(
        firesteel_union(through_stream("SELECT 1", 0), through_stream("SELECT 2", 0)), "two"));
    firesteel_builder_free(b);
    b = firesteel_builder_new(session);
    assert_rows(firesteel_table(b, "two"), "1;2;");
}

static void test_substrait_over_a_stream(void **state) {
    (void)state;
    assert_fine(firesteel_create_view(through_stream("SELECT 0L AS n", 0), "t"));
    for (unsigned flags = 0; flags <= FIRESTEEL_AS_JSON; flags++) {
        char *plan;
        size_t size;
        struct ArrowSchema schema;
        struct ArrowArrayStream result;
        firesteel_frame *sum = firesteel_aggregate(firesteel_table(b, "t"), NULL,
                                                   EXPRS(firesteel_parse(b, "sum(n) AS total")));
        assert_fine(firesteel_substrait_emit(sum, flags, &plan, &size));
        assert_fine(firesteel_create_view(
            through_stream("SELECT id AS n FROM range(5)", FIRESTEEL_READ_ONCE), "t"));
        assert_fine(firesteel_substrait_validate(session, plan, size, &schema));
        assert_string_equal(schema.children[0]->name, "total");
        schema.release(&schema);
        assert_fails(firesteel_substrait_validate(session, plan, size / 2, NULL), "");
        assert_fine(firesteel_substrait_execute(session, plan, size, &result));
        firesteel_free(plan);
        assert_rows(firesteel_read_stream(b, &result, 0), "10;");
    }
}

static void test_an_array_outlives_everything(void **state) {
    struct ArrowArrayStream stream;
    struct ArrowArray batch, column;
    assert_fine(firesteel_execute(SQL("SELECT id FROM range(7, 1000000000)"), &stream));
    tear_down(state);
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    stream.release(&stream);
    column = *batch.children[0];
    batch.children[0]->release = NULL;
    batch.release(&batch);
    assert_int_equal(((const int64_t *)column.buffers[1])[column.length - 1], column.length + 6);
    column.release(&column);
}

static void test_cancel(void **state) {
    (void)state;
    firesteel_builder *other = firesteel_builder_new(session);
    struct ArrowArrayStream stopped, spared;
    struct ArrowArray batch;
    assert_fine(firesteel_execute(SQL("SELECT sum(id % 3) FROM range(1e15)"), &stopped));
    assert_fine(
        firesteel_execute(firesteel_sql(other, "SELECT * FROM range(1e15)", NULL), &spared));
    firesteel_builder_cancel(b);
    assert_int_equal(stopped.get_next(&stopped, &batch), ECANCELED);
    assert_string_equal(firesteel_error_sqlstate(firesteel_stream_error(&stopped)), "HY008");
    assert_int_equal(spared.get_next(&spared, &batch), 0);
    batch.release(&batch);
    firesteel_session_cancel(session);
    assert_int_equal(spared.get_next(&spared, &batch), ECANCELED);
    assert_rows(SQL("SELECT 1"), "1;");
    stopped.release(&stopped);
    spared.release(&spared);
    firesteel_builder_free(other);
}

static void *run_deep_plan(void *unused) {
    (void)unused;
    firesteel_frame *frame = SQL("SELECT id FROM range(5000)");
    for (int i = 0; i < 500; i++)
        frame = firesteel_select(firesteel_alias(frame, "t"), EXPRS(COL("id")));
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    firesteel_error *error = firesteel_execute(frame, &stream);
    intptr_t rows = 0;
    for (; !error && stream.get_next(&stream, &batch) == 0 && batch.release; batch.release(&batch))
        rows += batch.length;
    if (!error)
        stream.release(&stream);
    firesteel_error_free(error);
    return (void *)rows;
}

static void test_a_small_stack(void **state) {
    (void)state;
    pthread_attr_t attributes;
    pthread_t thread;
    void *rows;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 * 1024);
    assert_int_equal(pthread_create(&thread, &attributes, run_deep_plan, NULL), 0);
    pthread_join(thread, &rows);
    pthread_attr_destroy(&attributes);
    assert_int_equal((intptr_t)rows, 5000);
}

// ---- A plug-in that is linked in

static const firesteel_host *host;

// Gives the address of its first value, which shows whose memory that is.
static int locate_values(firesteel_scope *scope, const firesteel_batch *in, firesteel_column *out) {
    (void)scope;
    *(int64_t *)host->values(out) = (int64_t)(intptr_t)host->values(in->columns[0]);
    return 0;
}

static int load(const firesteel_host *table, firesteel_scope *scope) {
    firesteel_function function = {sizeof function, "address", "(n bigint) -> bigint",
                                   .scalar = locate_values};
    return (host = table)->register_function(scope, &function);
}

static int64_t host_values[4096];

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }
static void release_stream(struct ArrowArrayStream *stream) { stream->release = NULL; }

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    (void)stream;
    static struct ArrowSchema column = {"l", "n", .release = release_schema}, *columns = &column;
    *out = (struct ArrowSchema){"+s", .n_children = 1, .children = &columns,
                                .release = release_schema};
    return 0;
}

static int give_values(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    static const void *buffers[] = {NULL, host_values};
    static struct ArrowArray column = {4096, 0, 0, 2, 0, buffers, .release = release_array},
                             *columns = &column;
    *out = (struct ArrowArray){
        4096, 0,       0,        1,
        1,    buffers, &columns, .release = stream->private_data ? NULL : release_array};
    stream->private_data = stream;
    return 0;
}

static void test_a_linked_plugin_reads_the_hosts_own_memory(void **state) {
    firesteel_plugin plugin = {FIRESTEEL_ABI_VERSION, sizeof(firesteel_host), "linked", load};
    firesteel_engine_options options = {sizeof options,
                                        .plugins = (const firesteel_plugin *[]){&plugin, NULL}};
    firesteel_engine *engine;
    assert_fine(firesteel_engine_new(&options, &engine));
    assert_fails(firesteel_run(SQL("SELECT address(1)")), "UNRESOLVED_ROUTINE");
    tear_down(state);
    b = firesteel_builder_new(session = firesteel_session_new(engine));
    firesteel_engine_free(engine);
    struct ArrowArrayStream stream = {give_schema, give_values, NULL, release_stream};
    assert_fine(firesteel_create_view(firesteel_read_stream(b, &stream, 0), "t"));
    firesteel_expr *address = firesteel_bigint(b, (int64_t)(intptr_t)host_values);
    assert_rows(
        firesteel_sql(b, "SELECT count(*), count_if(address(n) = ?) FROM t", EXPRS(address)),
        "4096|1;");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(test_parameters_and_settings),
        TEST(test_frames),
        TEST(test_mistakes),
        TEST(test_streams_in),
        TEST(test_an_array_outlives_everything),
        TEST(test_substrait_over_a_stream),
        TEST(test_cancel),
        TEST(test_a_small_stack),
        TEST(test_a_linked_plugin_reads_the_hosts_own_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
