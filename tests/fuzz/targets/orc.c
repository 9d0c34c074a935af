// An ORC file: its tail, the footers and indexes of its stripes, and its streams. And LZO alone.
#include "../fuzz.h"

#include "encoding/lzo.h"
#include "sql/parser.h"

FUZZ_TARGET(orc) {
    // Filters go other ways through a file: statistics, Bloom filters and positions.
    static const char *const filters[] = {"k = 1007", "k > 20 AND s IN ('v3', 'v5')"};
    Ctx *ctx = query_context(query);
    size_t variant = fuzz_choose(&input, COUNT_OF(filters) + 1);
    Spec *spec = fuzz_read(ctx, "orc", fuzz_write_file(ctx, "input.orc", input), NULL);
    if (variant > 0) {
        SpecExpr *filter;
        FUZZ_CHECK(sql_parse_expression(ctx, filters[variant - 1], &filter) == OK);
        spec = spec_unary(ctx->arena, SPEC_FILTER, spec, LIST_OF(ctx->arena, SpecExprList, filter));
    }
    fuzz_run(query, spec);
}

FUZZ_TARGET(lzo) {
    Arena *arena = query_context(query)->arena;
    size_t room = input.length + input.length / 16 + 64, size;
    char *packed = arena_bytes(arena, room), *plain = arena_bytes(arena, input.length);
    FUZZ_CHECK(!lzo_decode(input, packed, room, &size) || size <= room);
    Str encoded = {packed, lzo_encode(input, packed)};
    FUZZ_CHECK(encoded.length <= room && lzo_decode(encoded, plain, input.length, &size));
    FUZZ_CHECK(str_equal((Str){plain, size}, input));
}
