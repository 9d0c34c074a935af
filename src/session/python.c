// The Python functions and data sources that a session has by name.
#include "pyworker/task.h"
#include "session/state.h"

void query_register_python(Query *query, const PythonFunction *function) {
    Ctx *ctx = &query->ctx;
    Session *session = query->session;
    bool is_source = function->eval_type == PYTHON_DATA_SOURCE;
    const char *name = is_source ? name_lower(ctx->arena, function->name) : function->name;
    Routine routine = {.name = {query->environment.database, name},
                       .parameters = type_struct(ctx->arena, (FieldList){0}),
                       .result = function->result ? function->result : &type_void,
                       .body = {.text = ""},
                       .returns_table = python_gives_table(function),
                       .is_deterministic = function->is_deterministic,
                       .created_at = ctx->started_at};
    TempFunction *entry =
        NEW(ctx->arena, TempFunction, {ctx->arena, name}, routine, .python = function);
    temporary_add(ctx, is_source ? session->sources : session->functions, &entry->temporary, true);
    session->revision++;
}

const PythonFunction *query_python_source(Query *query, const char *format) {
    Ctx *ctx = &query->ctx;
    const TempFunction *entry =
        temporary_find(ctx, query->session->sources, name_lower(ctx->arena, format));
    return entry ? entry->python : NULL;
}
