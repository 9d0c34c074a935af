// One query of TPC-H's orders, written as SQL and as a DataFrame. Both get the same plan.
#include <firesteel.h>
#include <stdio.h>
#include <stdlib.h>

static void check(firesteel_error *error) {
    if (!error)
        return;
    fprintf(stderr, "%s\n", firesteel_error_message(error));
    firesteel_error_free(error);
    exit(1);
}

static firesteel_frame *as_sql(firesteel_builder *b) {
    return firesteel_sql(b,
                         "SELECT o_orderpriority, count(*) AS orders FROM orders "
                         "WHERE o_totalprice > :least GROUP BY o_orderpriority "
                         "ORDER BY orders DESC LIMIT 3",
                         FIRESTEEL_EXPRS(firesteel_named(firesteel_int(b, 100000), "least")));
}

static firesteel_frame *as_dataframe(firesteel_builder *b) {
    firesteel_expr *price = firesteel_col(b, "o_totalprice"), *all = firesteel_col(b, "*");
    firesteel_expr *count = firesteel_call(b, "count", FIRESTEEL_EXPRS(all));
    firesteel_frame *frame = firesteel_table(b, "orders");
    frame = firesteel_filter(
        frame, firesteel_call(b, ">", FIRESTEEL_EXPRS(price, firesteel_int(b, 100000))));
    frame = firesteel_aggregate(frame, FIRESTEEL_EXPRS(firesteel_col(b, "o_orderpriority")),
                                FIRESTEEL_EXPRS(firesteel_as(count, "orders")));
    frame = firesteel_sort(
        frame, FIRESTEEL_EXPRS(firesteel_order(firesteel_col(b, "orders"), FIRESTEEL_DESCENDING)));
    return firesteel_limit(frame, 3);
}

static void print(const char *title, firesteel_frame *frame) {
    char *plan, *rows;
    check(firesteel_explain(frame, NULL, &plan));
    check(firesteel_show(frame, 20, 0, &rows));
    printf("#### %s\n%s%s", title, plan, rows);
    firesteel_free(plan);
    firesteel_free(rows);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s orders.parquet\n", argv[0]);
        return 2;
    }
    firesteel_engine *engine;
    check(firesteel_engine_new(NULL, &engine));
    firesteel_session *session = firesteel_session_new(engine);
    firesteel_builder *b = firesteel_builder_new(session);
    check(firesteel_create_view(firesteel_read(b, "parquet", argv[1], NULL, NULL), "orders"));
    print("SQL", as_sql(b));
    print("DataFrame", as_dataframe(b));
    firesteel_builder_free(b);
    firesteel_session_free(session);
    firesteel_engine_free(engine);
    return 0;
}
