// Queries a Parquet file: cc query_parquet.c $(pkg-config --cflags --libs firesteel)
#include <firesteel.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 3)
        return fprintf(stderr, "usage: %s FILE 'SELECT ... FROM t'\n", argv[0]), 2;
    firesteel_engine *engine = NULL;
    firesteel_error *error = firesteel_engine_new(NULL, &engine);
    if (!error) {
        firesteel_session *session = firesteel_session_new(engine);
        firesteel_builder *b = firesteel_builder_new(session);
        char *table = NULL;
        error = firesteel_create_view(firesteel_read(b, "parquet", argv[1], NULL, NULL), "t");
        if (!error)
            error = firesteel_show(firesteel_sql(b, argv[2], NULL), 20, 0, &table);
        fputs(table ? table : "", stdout);
        firesteel_free(table);
        firesteel_builder_free(b);
        firesteel_session_free(session);
    }
    int failed = error != NULL;
    if (failed)
        fprintf(stderr, "%s\n", firesteel_error_message(error));
    firesteel_error_free(error);
    firesteel_engine_free(engine);
    return failed;
}
