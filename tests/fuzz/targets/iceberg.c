// An Iceberg table: its metadata, its manifest list, and manifests of data, equality deletes and a
// vector.
#include "../fuzz.h"

#include "sql/parser.h"
#include "storage/storage.h"

// The input has the files one after another. In each, FOLDER stands for the folder, padded with
// slashes to that word's length so that Avro's sizes stay true.
#define FOLDER "/the/folder/of/the/table/whose/name/is/replaced/by/another/of/its/length"
#define SEPARATOR "\n--next--\n"

// Each input has its own folder, since the engine takes a manifest never to change.
static const char *place_files(Ctx *ctx, Str input) {
    static unsigned count;
    const char *folder = arena_printf(ctx->arena, "%s/%u", fuzz_folder(), ++count);
    static const char *const names[] = {"v1.metadata.json", "0.parquet", "1.avro", "2.parquet",
                                        "3.avro",           "4.puffin",  "5.avro", "6.avro"};
    char *text = str_copy(ctx->arena, input), *end = text + input.length;
    size_t length = strlen(folder);
    FUZZ_CHECK(length <= strlen(FOLDER));
    for (char *at = text; (at = memmem(at, (size_t)(end - at), FOLDER, strlen(FOLDER)));)
        memcpy(memset(at, '/', strlen(FOLDER)), folder, length);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *next = memmem(text, (size_t)(end - text), SEPARATOR, strlen(SEPARATOR));
        fuzz_write_file(ctx, arena_printf(ctx->arena, "%u/%s", count, names[i]),
                        (Str){text, (size_t)((next ? next : end) - text)});
        text = next ? next + strlen(SEPARATOR) : end;
    }
    storage_remove_with_arena(ctx, folder);
    return folder;
}

FUZZ_TARGET(iceberg) {
    static const char *const parts[] = {"", "#entries", "#partitions", "#manifests", "#history"};
    Ctx *ctx = query_context(query);
    size_t variant = fuzz_choose(&input, COUNT_OF(parts));
    const char *folder = place_files(ctx, input);
    Spec *spec =
        fuzz_read(ctx, "iceberg",
                  arena_printf(ctx->arena, "%s/v1.metadata.json%s", folder, parts[variant]), NULL);
    if (variant == 0) {
        SpecExpr *filter;
        FUZZ_CHECK(sql_parse_expression(ctx, "k > 1 AND p IN (1, 2)", &filter) == OK);
        spec = spec_unary(ctx->arena, SPEC_FILTER, spec, LIST_OF(ctx->arena, SpecExprList, filter));
    }
    fuzz_run(query, spec);
}
