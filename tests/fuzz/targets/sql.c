// SQL text. A query is run too; a command is only parsed, so that no input depends on another.
#include "../fuzz.h"

#include "sql/parser.h"

FUZZ_TARGET(sql) {
    Ctx *ctx = query_context(query);
    const char *text = str_copy(ctx->arena, input), *rest;
    sql_split_script(ctx->arena, text, &rest);
    Spec *spec;
    if (fuzz_succeeded(ctx, sql_parse_statement(ctx, text, (SpecExprList){0}, &spec)) &&
        spec->kind != SPEC_COMMAND)
        fuzz_run(query, spec);
}
