// DESCRIBE HISTORY and DESCRIBE DETAIL.
#include "formats/columns.h"
#include "formats/json/json_format.h"
#include "session/commands/delta/delta.h"
#include "sources/delta/protocol.h"
#include "sql/parser.h"

Status result_from_json(Command *command, const char *schema, NameList rows) {
    Ctx *ctx = command->ctx;
    const Type *type;
    JsonParser *parser;
    TRY(sql_parse_schema(ctx, schema, &type));
    TRY(json_parser_new(ctx, type, (SettingList){0}, JSON_FROM_FILE, &parser));
    Vector *parsed = column_new_empty(ctx->arena, type, rows.count + 1);
    FOR_EACH (row, rows)
        TRY(json_parser_add(parser, ctx->arena, str_of(*row), parsed));
    column_finish(parsed);
    for (size_t i = 0; i < type->fields.count; i++)
        vector_append_range(
            ctx->arena,
            command_add_column(command, type->fields.items[i].name, type_child(type, i), true),
            parsed->children[i], 0, parsed->count);
    return OK;
}

static void put_time(Text *out, const char *key, int64_t millis) {
    json_write_key(out, key);
    text_push(out, '"');
    print_moment(out, MIN(MAX(millis, 0), INT64_MAX / 1000) * 1000);
    text_add(out, "Z\"");
}

static const char *history_row(Ctx *ctx, const LogCommit *commit, const DeltaActions *actions) {
    Text row = {ctx->arena};
    text_push(&row, '{');
    json_put_integer(&row, "version", commit->version);
    put_time(&row, "timestamp", commit->time);
    const Json *info = delta_commit_info(ctx, actions);
    FOR_EACH (member, info->items) {
        if (str_equal((*member)->key, STR("version")) ||
            str_equal((*member)->key, STR("timestamp")))
            continue;
        json_write_key(&row, str_copy(ctx->arena, (*member)->key));
        json_write(&row, *member);
    }
    text_push(&row, '}');
    return text_finish(&row);
}

Status delta_describe_history(Command *command, const LakeTable *table) {
    Ctx *ctx = command->ctx;
    DeltaLog log;
    TRY(delta_timed_log(ctx, table, &log));
    size_t count = log.commits.count;
    FOR_EACH (expr, command->spec->exprs) {
        const Vector *limit;
        TRY(command_evaluate(command, spec_cast(ctx->arena, *expr, &type_int), &limit));
        if (!vector_is_valid(limit, 0) || vector_integer(limit, 0) < 0)
            return raise_invalid(ctx, "A LIMIT cannot be NULL or negative.");
        count = MIN(count, (size_t)vector_integer(limit, 0));
    }
    NameList rows = {0};
    while (rows.count < count) {
        const LogCommit *commit = &log.commits.items[log.commits.count - 1 - rows.count];
        const DeltaActions *actions;
        TRY(delta_read_commit(ctx, &log, commit->version, &actions));
        list_push(ctx->arena, &rows, history_row(ctx, commit, actions));
    }
    return result_from_json(
        command,
        "version BIGINT, timestamp TIMESTAMP_LTZ, userId STRING, userName STRING, operation "
        "STRING, "
        "operationParameters MAP<STRING, STRING>, job STRUCT<jobId STRING, jobName STRING, "
        "jobRunId STRING, runId STRING, jobOwnerId STRING, triggerType STRING>, "
        "notebook STRUCT<notebookId STRING>, clusterId STRING, readVersion BIGINT, "
        "isolationLevel STRING, isBlindAppend BOOLEAN, operationMetrics MAP<STRING, STRING>, "
        "userMetadata STRING, engineInfo STRING",
        rows);
}

Status delta_describe_detail(Command *command, const LakeTable *table) {
    Ctx *ctx = command->ctx;
    const DeltaTable *state = delta_of(table);
    DeltaLog log;
    Target target;
    TRY(delta_timed_log(ctx, table, &log));
    TRY(command_find_target(command, command->asked->name, &target));
    ColumnPaths paths = delta_clustering(ctx, table);
    NameList clustering = {0};
    FOR_EACH (path, paths)
        list_push(ctx->arena, &clustering, path_as_sql(ctx, *path));
    Text row = {ctx->arena};
    text_push(&row, '{');
    json_put_name(&row, "format", delta_format.name);
    json_put_name(&row, "id", state->metadata->id);
    json_put_name(&row, "name",
                  name_is_delta_path(target.written) ? state->metadata->name
                                                     : full_name_dotted(ctx, target.name));
    json_put_name(&row, "description", table->comment);
    json_put_name(&row, "location", path_uri(ctx, table->location));
    put_time(&row, "createdAt", state->metadata->created_at);
    if (log.commits.count > 0)
        put_time(&row, "lastModified", log.commits.items[log.commits.count - 1].time);
    json_put_names(&row, "partitionColumns", table->partition_columns);
    json_put_names(&row, "clusteringColumns", clustering);
    json_put_integer(&row, "numFiles", (int64_t)table->files.count);
    json_put_integer(&row, "sizeInBytes", totals_of_listed(table->files).bytes);
    json_put_pairs(&row, "properties", table->properties);
    json_put_integer(&row, "minReaderVersion", state->protocol->reader_version);
    json_put_integer(&row, "minWriterVersion", state->protocol->writer_version);
    json_put_names(&row, "tableFeatures",
                   names_sorted(protocol_features(ctx->arena, state->protocol)));
    text_push(&row, '}');
    return result_from_json(
        command,
        "format STRING, id STRING, name STRING, description STRING, location STRING, "
        "createdAt TIMESTAMP_LTZ, lastModified TIMESTAMP_LTZ, partitionColumns ARRAY<STRING>, "
        "clusteringColumns ARRAY<STRING>, numFiles BIGINT, sizeInBytes BIGINT, "
        "properties MAP<STRING, STRING>, minReaderVersion INT, minWriterVersion INT, "
        "tableFeatures ARRAY<STRING>",
        LIST_OF(ctx->arena, NameList, text_finish(&row)));
}

Status command_is_delta_table(Command *command) {
    Ctx *ctx = command->ctx;
    const char *root;
    DeltaLog log;
    TRY(path_resolve(ctx, command->asked->location, &root));
    TRY(delta_list_log(ctx, command->query->environment.sources, root, &log));
    vector_append_integer(ctx->arena, command_add_column(command, "value", &type_boolean, false),
                          log.latest >= 0);
    return OK;
}
