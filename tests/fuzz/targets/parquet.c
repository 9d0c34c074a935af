// A Parquet file: the Thrift of its footer, indexes and page headers, and its pages.
#include "../fuzz.h"

#include "sql/parser.h"

FUZZ_TARGET(parquet) {
    // Filters go other ways through a file: statistics, indexes, dictionaries and skipping.
    static const char *const filters[] = {"k = 7", "k > 20 AND s LIKE '%1'", "s IN ('v3', 'v5')"};
    Ctx *ctx = query_context(query);
    size_t variant = fuzz_choose(&input, COUNT_OF(filters) + 1);
    Spec *spec = fuzz_read(ctx, "parquet", fuzz_write_file(ctx, "input.parquet", input), NULL);
    if (variant > 0) {
        SpecExpr *filter;
        FUZZ_CHECK(sql_parse_expression(ctx, filters[variant - 1], &filter) == OK);
        spec = spec_unary(ctx->arena, SPEC_FILTER, spec, LIST_OF(ctx->arena, SpecExprList, filter));
    }
    fuzz_run(query, spec);
}
