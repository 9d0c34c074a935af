#include "pyworker/describe.h"

#include "base/settings.h"
#include "pyworker/process.h"
#include "types/type_json.h"

static const char *const worker_settings[] = {
    "spark.sql.execution.arrow.maxRecordsPerBatch",
    "spark.sql.execution.arrow.useLargeVarTypes",
    "spark.sql.execution.pandas.convertToArrowArraySafely",
    "spark.sql.execution.pyspark.binaryAsBytes",
    "spark.sql.execution.pythonUDF.pandas.intToDecimalCoercionEnabled",
    "spark.sql.legacy.execution.pandas.groupedMap.assignColumnsByName",
    "spark.sql.python.filterPushdown.enabled",
};

static void add_name(Text *out, const char *name) {
    json_separate(out);
    json_write_name(out, name);
}

static void add_member(Text *out, const char *key, const char *value) {
    json_write_key(out, key);
    json_write_name(out, value);
}

static void add_functions(Text *out, PythonUseList uses) {
    text_add(out, ",\"functions\":[");
    FOR_EACH (use, uses) {
        json_separate(out);
        text_printf(out, "{\"eval_type\":%d,\"source\":%zu,\"is_hidden\":%s",
                    use->function->eval_type, use->source, use->is_hidden ? "true" : "false");
        add_member(out, "name", use->function->name);
        add_member(out, "version", use->function->version);
        text_add(out, ",\"keywords\":[");
        FOR_EACH (keyword, use->keywords)
            add_name(out, *keyword);
        text_add(out, "]}");
    }
    text_add(out, "],\"includes\":[");
    FOR_EACH (use, uses)
        FOR_EACH (include, use->function->includes)
            add_name(out, *include);
    text_push(out, ']');
}

static void add_settings(const Ctx *ctx, Text *out) {
    add_member(out, "time_zone", ctx->settings->time_zone);
    text_add(out, ",\"settings\":{");
    for (size_t i = 0; i < COUNT_OF(worker_settings); i++)
        add_member(out, worker_settings[i], settings_get(ctx->settings, worker_settings[i]));
    FOR_EACH (setting, ctx->settings->entries)
        if (name_starts_with(setting->key, "spark.executorEnv."))
            add_member(out, setting->key, setting->value);
    text_push(out, '}');
}

static Status add_artifacts(Ctx *ctx, Text *out) {
    PythonArtifactList artifacts;
    const char *folder;
    TRY(python_artifacts(ctx, &artifacts, &folder));
    add_member(out, "folder", folder);
    text_add(out, ",\"artifacts\":{");
    FOR_EACH (artifact, artifacts)
        add_member(out, artifact->name, artifact->path);
    text_push(out, '}');
    return OK;
}

Status task_describe(Ctx *ctx, const PythonTask *task, const Type *input, Text *out) {
    text_printf(out, "{\"action\":\"%s\",\"passed\":%zu,\"outer\":%s,\"options\":%s", task->action,
                task->passed, task->outer ? "true" : "false", task->options ? task->options : "{}");
    add_functions(out, task->uses);
    add_settings(ctx, out);
    TRY(add_artifacts(ctx, out));
    text_add(out, ",\"input\":");
    TRY(type_to_json(ctx, out, input));
    text_add(out, ",\"result\":");
    TRY(type_to_json(ctx, out, task->result));
    text_push(out, '}');
    return OK;
}
