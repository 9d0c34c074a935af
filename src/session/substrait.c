#include "session/substrait.h"

#include "session/state.h"
#include "substrait/protocol.h"
#include "substrait/substrait.h"

static Status consume(Query *query, Str plan, bool assumes_tables, Spec **out) {
    Ctx *ctx = &query->ctx;
    char *copy = arena_reserve(ctx, ctx->arena, plan.length + 1);
    if (!copy)
        return FAILED;
    copy_bytes(copy, plan.data, plan.length);
    return substrait_consume(ctx, &query->environment, (Str){copy, plan.length}, assumes_tables,
                             out);
}

Status query_prepare_substrait(Query *query, Str plan) {
    Spec *spec;
    TRY(consume(query, plan, false, &spec));
    return query_prepare(query, spec);
}

Status query_validate_substrait(Query *query, Str plan) {
    Spec *spec;
    TRY(consume(query, plan, true, &spec));
    query->schema = type_struct(query->ctx.arena, (FieldList){0});
    if (spec->kind == SPEC_COMMAND)
        return OK;
    query->schema = plan_schema(&query->ctx, spec->plan);
    AUTO(Statement) statement = {.spec = spec, .is_explained = true};
    return statement_advance(query, &statement, STAGE_PLANNED);
}

Status query_emit_substrait(Query *query, bool as_json, Str *out) {
    TRY(substrait_produce(&query->ctx, &query->environment, query->statement.spec, out));
    return as_json ? substrait_to_json(&query->ctx, *out, out) : OK;
}
