#include "analyzer/python_source.h"

#include "analyzer/python.h"
#include "sources/python_source.h"
#include "types/type_json.h"

// Spark reports what a source raises during planning as an analysis error.
static Status ask_source(Ctx *ctx, const PythonFunction *source, const char *action, Text *options,
                         const Json **answer, Str *state) {
    PythonTask *task = python_task_new(ctx->arena, action, source, (NameList){0});
    text_push(options, '}');
    task->options = text_finish(options);
    if (python_ask(ctx, task, NULL, answer, state) == OK)
        return OK;
    return blame_analysis(ctx, E_PYTHON_DATA_SOURCE_ERROR, "Failed to create the data source");
}

Status read_python_source(Ctx *ctx, const PythonFunction *source, const SourceOptions *options,
                          Resolved **out) {
    const Type *schema = options->schema;
    Text text = python_source_options(ctx, options->options, options->paths);
    text_printf(&text, ",\"wants_schema\":%d", !schema);
    const Json *answer;
    Str state;
    TRY(ask_source(ctx, source, "open_source", &text, &answer, &state));
    const Json *ddl = json_member(answer, "ddl"), *json = json_member(answer, "json");
    if (ddl)
        TRY(resolve_type(ctx, (SpecType){.text = str_copy(ctx->arena, ddl->text)}, &schema));
    if (json)
        TRY(type_from_json(ctx, ctx->arena, json->text, &schema));
    if (!schema || schema->kind != TYPE_STRUCT)
        return raise_error(ctx, E_INVALID_SCHEMA__NON_STRUCT_TYPE,
                           "The schema of the data source `%s` must be a struct.", source->name);
    TableSource *table = python_source_new(ctx, source, schema, state);
    *out = resolved_new(ctx, source_plan(ctx, table, source->name));
    return OK;
}

Status write_python_source(Ctx *ctx, const Environment *environment, const PythonFunction *source,
                           const WriteOptions *options, Plan *input) {
    return write_python_batch(ctx, environment, source, options, -1, input);
}

Status write_python_batch(Ctx *ctx, const Environment *environment, const PythonFunction *source,
                          const WriteOptions *options, int64_t batch, Plan *input) {
    Arena *arena = ctx->arena;
    if (options->mode == WRITE_ERROR_IF_EXISTS || options->mode == WRITE_IGNORE)
        return raise_error(ctx, E_UNSUPPORTED_DATA_SOURCE_SAVE_MODE,
                           "The data source `%s` is written to in the mode append or overwrite.",
                           source->name);
    if (options->partition_columns.count > 0)
        return raise_not_built(ctx, "partitionBy with a Python data source");
    NameList paths = options->path ? LIST_OF(arena, NameList, options->path) : (NameList){0};
    Text text = python_source_options(ctx, options->options, paths);
    text_printf(&text, ",\"batch\":%lld,\"overwrite\":%d,\"schema\":", (long long)batch,
                options->mode != WRITE_APPEND);
    TRY(type_to_json(ctx, &text, plan_schema(ctx, input)));
    PythonTask *task = python_task_new(arena, "write", source, (NameList){0});
    task->unit = PYTHON_PARTITION;
    task->result = type_struct(arena, LIST_OF(arena, FieldList, {"outcome", &type_binary}));
    const Json *answer;
    Expr *row;
    TRY(ask_source(ctx, source, "plan_write", &text, &answer, &task->state));
    TRY(build_whole_row(ctx, resolved_new(ctx, input), &row));

    Plan *plan = plan_python_only(ctx, input, task, LIST_OF(arena, ExprList, row));
    PythonTask finish = {"finish_write", task->uses, .state = task->state};
    Batch outcomes;
    if (environment->collect(environment, NULL, plan, &outcomes) != OK) {
        Ctx aside = *ctx; // so that the first error is the one that is reported
        aside.canceled = NULL;
        finish.action = "abort_write";
        UNUSED Status ignored = python_ask(&aside, &finish, NULL, &answer, NULL);
        return FAILED;
    }
    return python_ask(ctx, &finish, &outcomes, &answer, NULL);
}
