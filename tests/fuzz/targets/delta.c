// A Delta log's commit or checkpoint, with its statistics and inline deletion vectors; or a bitmap.
#include "../fuzz.h"

#include "sources/lake/row_set.h"
#include "sources/parquet/whole_file.h"

#include <unistd.h>

enum { FILE_ROWS = 70000 }; // two of a bitmap's containers

static void decode_bitmap(Ctx *ctx, Str input) {
    RowSet rows, again;
    Text bytes = {ctx->arena};
    if (row_set_new(ctx, FILE_ROWS, &rows) != OK || row_set_new(ctx, FILE_ROWS, &again) != OK ||
        !row_set_decode(input, rows))
        return;
    row_set_encode(&bytes, rows);
    FUZZ_CHECK(row_set_decode(text_str(&bytes), again));
    FUZZ_CHECK(memcmp(rows.bits, again.bits, bitmap_words(FILE_ROWS) * sizeof *rows.bits) == 0);
}

// The seeds' logs list this file.
static void write_rows(Ctx *ctx) {
    const Type *schema =
        type_struct(ctx->arena, LIST_OF(ctx->arena, FieldList, {"k", &type_int, true}));
    Vector *keys = vector_new(ctx->arena, &type_int, 0);
    Text bytes = {ctx->arena};
    for (int key = 0; key < 10; key++)
        vector_append_integer(ctx->arena, keys, key);
    Batch rows = {keys->count, 1, (const Vector *[]){keys}};
    if (parquet_encode_file(ctx, schema, (BatchList){&rows, 1, 1}, &bytes) != OK)
        return;
    // Padded before its footer to the size that they state.
    enum { STATED_SIZE = 2000, TRAILER = 8 };
    size_t footer = bytes.length - TRAILER - load_32(bytes.data + bytes.length - TRAILER);
    Text padded = {ctx->arena};
    text_append(&padded, str_slice(text_str(&bytes), 0, footer));
    text_repeat(&padded, 0, STATED_SIZE - bytes.length);
    text_append(&padded, str_slice(text_str(&bytes), footer, bytes.length));
    fuzz_write_file(ctx, "delta/rows.parquet", text_str(&padded));
}

FUZZ_TARGET(delta) {
    static const char *const names[] = {"delta/_delta_log/00000000000000000000.json",
                                        "delta/_delta_log/00000000000000000000.checkpoint.parquet"};
    static const char *const statements[] = {
        "FROM delta.`%s/delta` SELECT * WHERE k > 2 AND (s < 'x' OR at > '2020-01-01' OR p = 1)",
        "FROM table_changes('delta.`%s/delta`', 0)",
        "DESCRIBE HISTORY delta.`%s/delta`",
        "DESCRIBE DETAIL delta.`%s/delta`",
        "VACUUM delta.`%s/delta` DRY RUN",
    };
    Ctx *ctx = query_context(query);
    size_t variant = fuzz_choose(&input, COUNT_OF(names) + 1);
    if (variant == COUNT_OF(names)) {
        decode_bitmap(ctx, input);
        return;
    }
    write_rows(ctx);
    const char *path = fuzz_write_file(ctx, names[variant], input);
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        fuzz_run(query,
                 spec_sql(ctx->arena, arena_printf(ctx->arena, statements[i], fuzz_folder())));
    unlink(path);
}
