#include "server/connect/results.h"

#include "server/connect/streams.h"
#include "session/show.h"
#include "spec/command.h"
#include "sql/parser.h"
#include "types/type_json.h"
#include "vector/arrow/ipc.h"

enum {
    GATHERED_SIZE = 2 << 20,
    GATHERED_ROWS = 1 << 20, // for rows that take no room
    CHUNK_SIZE = GRPC_MAX_MESSAGE_SIZE / 2,
};

struct Results {
    Query *query;
    Ctx *ctx;
    Client *client;
    Str plan;
    ResultOptions options;
    enum { AT_START, AT_ROWS, AT_CHUNKS, AT_EVENTS, AT_END_MARK, AT_END } stage;

    ArrowWriter *writer;
    bool has_all_rows; // the writer has been given them
    size_t rows_sent;
    struct {
        Text bytes;
        size_t rows, sent;
    } large; // the batch that is going out in chunks
};

Results *results_new(Query *query, Client *client, Str plan, ResultOptions options) {
    Ctx *ctx = query_context(query);
    return NEW(ctx->arena, Results, query, ctx, client, plan, options, .large.bytes = {ctx->arena});
}

bool results_are_complete(const Results *results) { return results->stage == AT_END; }
bool results_are_at_hand(const Results *results) { return results->stage == AT_END_MARK; }

static void end_results(Results *results) {
    results->stage = results->options.marks_end ? AT_END_MARK : AT_END;
}

static void put_end_mark(Results *results, Text *out) {
    proto_put_empty(out, ExecutePlanResponse_result_complete);
    results->stage = AT_END;
}

// ---- Rows

static Status open_writer(Results *results, const Type *schema) {
    Ctx *ctx = results->ctx;
    ArrowOptions options = {ctx->settings->time_zone,
                            setting_flag(ctx, "spark.sql.execution.arrow.useLargeVarTypes")};
    return arrow_writer_new(ctx, schema, options, &results->writer);
}

static Status gather_rows(Results *results, size_t enough_bytes, size_t enough_rows) {
    ArrowWriter *writer = results->writer;
    while (!results->has_all_rows && arrow_writer_rows(writer) < enough_rows &&
           (arrow_writer_rows(writer) == 0 || arrow_writer_size(writer) < enough_bytes)) {
        Batch batch;
        TRY(query_next(results->query, &batch));
        results->has_all_rows = batch.count == 0;
        if (batch.count > 0)
            TRY(arrow_writer_append(writer, &batch));
    }
    return OK;
}

static void count_sent_rows(Results *results, size_t rows) {
    results->rows_sent += rows;
    results->stage = AT_ROWS;
    if (results->has_all_rows)
        end_results(results);
}

static void put_chunk(Results *results, Text *out) {
    Str bytes = text_str(&results->large.bytes);
    size_t start = results->large.sent, end = MIN(start + CHUNK_SIZE, bytes.length);
    PROTO_NESTED (out, ExecutePlanResponse_arrow_batch) {
        put_ArrowBatch_row_count(out, (int64_t)results->large.rows);
        put_ArrowBatch_start_offset(out, (int64_t)results->rows_sent);
        put_ArrowBatch_chunk_index(out, (int64_t)(start / CHUNK_SIZE));
        put_ArrowBatch_num_chunks_in_batch(out, (int64_t)((bytes.length - 1) / CHUNK_SIZE + 1));
        put_ArrowBatch_data(out, str_slice(bytes, start, end));
    }
    results->large.sent = end;
    results->stage = AT_CHUNKS;
    if (end == bytes.length)
        count_sent_rows(results, results->large.rows);
}

// The client needs a batch even when there are no rows.
static Status put_rows(Results *results, Text *out) {
    ArrowWriter *writer = results->writer;
    TRY(gather_rows(results, GATHERED_SIZE, GATHERED_ROWS));
    size_t rows = arrow_writer_rows(writer);
    if (arrow_writer_size(writer) > CHUNK_SIZE && results->options.may_chunk) {
        results->large.bytes.length = results->large.sent = 0;
        results->large.rows = rows;
        arrow_writer_flush(writer, &results->large.bytes);
        put_chunk(results, out);
        return OK;
    }
    PROTO_NESTED (out, ExecutePlanResponse_arrow_batch) {
        put_ArrowBatch_row_count(out, (int64_t)rows);
        put_ArrowBatch_start_offset(out, (int64_t)results->rows_sent);
        PROTO_NESTED (out, ArrowBatch_data)
            arrow_writer_flush(writer, out);
    }
    count_sent_rows(results, rows);
    return OK;
}

static Status begin_rows(Results *results, const Type *schema, Text *out) {
    TRY(put_type_as(results->ctx, out, ExecutePlanResponse_schema, schema));
    return open_writer(results, schema);
}

static Status answer_with_value(Results *results, const char *name, const Vector *value,
                                Text *out) {
    Arena *arena = results->ctx->arena;
    TRY(begin_rows(results, type_struct(arena, LIST_OF(arena, FieldList, {name, value->type})),
                   out));
    TRY(arrow_writer_append(results->writer, &(Batch){1, 1, &value}));
    results->has_all_rows = true;
    return put_rows(results, out);
}

// ---- Relations

static Status answer_show(Results *results, Translator *translator, Proto *input,
                          ShowOptions options, Text *out) {
    Arena *arena = translator->arena;
    Spec *spec;
    TRY(translate_relation(translator, input, &spec));
    SpecExpr *count = spec_int(arena, (int32_t)options.rows + 1); // to learn if there are more
    TRY(prepare_translated(
        translator, spec_unary(arena, SPEC_LIMIT, spec, LIST_OF(arena, SpecExprList, count))));
    Text table = {arena};
    TRY(show_query(results->query, &options, &table));
    return answer_with_value(results, options.html ? "html_string" : "show_string",
                             literal_string(arena, &type_string, text_str(&table)), out);
}

static ShowOptions show_options(int32_t rows, int32_t truncate) {
    return (ShowOptions){.rows = (size_t)MIN(MAX(rows, 0), INT32_MAX - 1),
                         .truncate = (size_t)MAX(truncate, 0)};
}

// Two kinds of relation are requests rather than tables, and are answered here.
static Status answer_relation(Results *results, Translator *translator, Proto *relation,
                              Text *out) {
    Proto *show = get_Relation_show_string(relation), *html = get_Relation_html_string(relation);
    get_RelationCommon_plan_id(get_Relation_common(relation));
    if (show) {
        ShowOptions options =
            show_options(get_ShowString_num_rows(show), get_ShowString_truncate(show));
        options.vertical = get_ShowString_vertical(show);
        return answer_show(results, translator, get_ShowString_input(show), options, out);
    }
    if (html) {
        ShowOptions options =
            show_options(get_HtmlString_num_rows(html), get_HtmlString_truncate(html));
        options.html = true;
        return answer_show(results, translator, get_HtmlString_input(html), options, out);
    }
    Spec *spec;
    TRY(translate_relation(translator, relation, &spec));
    TRY(prepare_translated(translator, spec));
    TRY(begin_rows(results, query_schema(results->query), out));
    return put_rows(results, out);
}

// ---- Commands

// A query is only analysed, and comes back as it came. A command runs, and its rows come back.
static Status answer_sql(Results *results, Translator *translator, Proto *command, Text *out) {
    Proto *input = get_SqlCommand_input(command);
    Str relation = proto_encoded(input);
    Text wrapped = {translator->arena};
    Spec *spec;
    if (input) {
        TRY(translate_relation(translator, input, &spec));
    } else { // before Spark 4, the command had the fields of the SQL relation itself
        TRY(translate_sql(translator, command, &spec));
        proto_put_bytes(&wrapped, Relation_sql, proto_encoded(command));
        relation = text_str(&wrapped);
    }
    TRY(prepare_translated(translator, spec));
    if (query_was_command(results->query)) {
        TRY(open_writer(results, query_schema(results->query)));
        TRY(gather_rows(results, SIZE_MAX, SIZE_MAX));
        Text rows = {translator->arena};
        Text schema = {translator->arena}; // Arrow has no collations, nor the units of intervals
        TRY(type_to_json(results->ctx, &schema, query_schema(results->query)));
        PROTO_NESTED (&rows, Relation_local_relation) {
            PROTO_NESTED (&rows, LocalRelation_data)
                arrow_writer_flush(results->writer, &rows);
            proto_put_bytes(&rows, LocalRelation_schema, text_str(&schema));
        }
        relation = text_str(&rows);
    } else if (results->options.remembers_sql) {
        put_end_mark(results, out);
        return OK;
    }
    PROTO_NESTED (out, ExecutePlanResponse_sql_command_result)
        proto_put_bytes(out, SqlCommandResult_relation, relation);
    end_results(results);
    return OK;
}

static Status create_view(Translator *translator, Proto *view) {
    Spec *input;
    TRY(translate_relation(translator, get_CreateDataFrameViewCommand_input(view), &input));
    Spec *spec = spec_command(translator->arena, COMMAND_CREATE_VIEW, input);
    SpecCommand *command = spec->command;
    const char *name = get_CreateDataFrameViewCommand_name(view);
    NameList parts;
    if (sql_parse_name(translator->ctx, name, &parts) != OK || parts.count > 2)
        return raise_as(translator->ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "'%s' is not a valid name for a view.", name);
    // Spark drops the name of a database.
    command->name = spec_name_of(translator->arena, parts.items[parts.count - 1]);
    command->persistence =
        get_CreateDataFrameViewCommand_is_global(view) ? GLOBAL_TEMPORARY : TEMPORARY;
    command->or_replace = get_CreateDataFrameViewCommand_replace(view);
    return prepare_translated(translator, spec);
}

static Status write_rows(Translator *translator, RelationTranslation *translate, Proto *write) {
    Spec *spec;
    TRY(translate(translator, write, &spec));
    return prepare_translated(translator, spec);
}

static Status make_checkpoint(Results *results, Translator *translator, Proto *command, Text *out) {
    Proto *given = get_CheckpointCommand_storage_level(command);
    StorageLevel level = {.in_memory = get_CheckpointCommand_local(command)};
    if (given)
        TRY(translate_storage_level(results->ctx, given, &level));
    Spec *spec;
    const char *id;
    TRY(translate_relation(translator, get_CheckpointCommand_relation(command), &spec));
    TRY(prepare_translated(translator, spec));
    TRY(query_checkpoint(results->query, !level.in_memory, &id));
    PROTO_NESTED (out, ExecutePlanResponse_checkpoint_command_result)
        PROTO_NESTED (out, CheckpointResult_relation)
            put_CachedRemoteRelation_relation_id(out, id);
    end_results(results);
    return OK;
}

static Status answer_about_streams(Results *results, Translator *translator, Proto *command,
                                   Text *out) {
    bool has_more;
    TRY(command ? answer_stream_command(translator, command, out, &has_more)
                : put_stream_events(results->query, out, &has_more));
    results->stage = AT_EVENTS;
    if (!has_more)
        end_results(results);
    return OK;
}

static Status answer_command(Results *results, Translator *translator, Proto *command, Text *out) {
    if (proto_has(command, Command_sql_command))
        return answer_sql(results, translator, get_Command_sql_command(command), out);
    if (command_is_about_streams(command))
        return answer_about_streams(results, translator, command, out);
    if (proto_has(command, Command_checkpoint_command))
        return make_checkpoint(results, translator, get_Command_checkpoint_command(command), out);
    if (get_Command_get_resources_command(command)) { // such as GPUs, of which there are none
        proto_put_empty(out, ExecutePlanResponse_get_resources_command_result);
        end_results(results);
        return OK;
    }
    if (proto_has(command, Command_create_dataframe_view))
        TRY(create_view(translator, get_Command_create_dataframe_view(command)));
    else if (proto_has(command, Command_extension))
        TRY(run_command_extension(translator, get_Command_extension(command)));
    else if (command_registers_python(command))
        TRY(register_python(translator, command));
    else if (proto_has(command, Command_write_operation))
        TRY(write_rows(translator, translate_write, get_Command_write_operation(command)));
    else if (proto_has(command, Command_write_operation_v2))
        TRY(write_rows(translator, translate_write_to, get_Command_write_operation_v2(command)));
    else if (proto_has(command, Command_merge_into_table_command))
        TRY(write_rows(translator, translate_merge_into,
                       get_Command_merge_into_table_command(command)));
    else if (proto_has(command, Command_remove_cached_remote_relation_command))
        query_drop_checkpoint(results->query,
                              get_CachedRemoteRelation_relation_id(get_RemoveCheckpoint_relation(
                                  get_Command_remove_cached_remote_relation_command(command))));
    else
        return proto_refuse(results->ctx, command);
    put_end_mark(results, out);
    return OK;
}

static Status put_observation(Ctx *ctx, Text *out, const Observation *observation) {
    put_ObservedMetrics_name(out, observation->name);
    put_ObservedMetrics_plan_id(out, observation->plan_id);
    for (size_t i = 0; i < observation->row.width; i++) {
        put_ObservedMetrics_keys(out, observation->schema->fields.items[i].name);
        PROTO_NESTED (out, ObservedMetrics_values)
            TRY(put_literal(ctx, out, observation->row.columns[i], 0));
    }
    return OK;
}

static Status answer_plan(Results *results, Text *out) {
    Translator translator = translator_new(results->query, results->client);
    Proto *relation, *command;
    TRY(open_plan(&translator, results->plan, &relation, &command));
    TRY(relation ? answer_relation(results, &translator, relation, out)
                 : answer_command(results, &translator, command, out));
    ObservationList observations = query_observations(results->query);
    FOR_EACH (observation, observations)
        PROTO_NESTED (out, ExecutePlanResponse_observed_metrics)
            TRY(put_observation(results->ctx, out, observation));
    return OK;
}

Status results_next(Results *results, Text *response) {
    switch (results->stage) {
    case AT_START: return answer_plan(results, response);
    case AT_ROWS: return put_rows(results, response);
    case AT_EVENTS: return answer_about_streams(results, NULL, NULL, response);
    case AT_CHUNKS: put_chunk(results, response); return OK;
    default: put_end_mark(results, response); return OK;
    }
}

// An operator that has started pipelines is a stage, and their morsels are its tasks.
void results_put_progress(Results *results, Text *response) {
    QueryReport report = query_report(results->query, response->arena);
    uint64_t waiting = 0;
    PROTO_NESTED (response, ExecutePlanResponse_execution_progress) {
        FOR_EACH (stage, report.operators) {
            uint64_t done = report.state == QUERY_FINISHED ? stage->morsels : stage->morsels_done;
            if (stage->morsels == 0)
                continue;
            waiting += stage->morsels - done;
            PROTO_NESTED (response, ExecutionProgress_stages) {
                put_StageInfo_stage_id(response, (int64_t)stage->id);
                put_StageInfo_num_tasks(response, (int64_t)stage->morsels);
                put_StageInfo_num_completed_tasks(response, (int64_t)done);
                put_StageInfo_input_bytes_read(response,
                                               stage->is_leaf ? (int64_t)stage->bytes : 0);
                put_StageInfo_done(response, done == stage->morsels);
            }
        }
        size_t threads = engine_threads(results->client->service->engine);
        put_ExecutionProgress_num_inflight_tasks(response, (int64_t)MIN(waiting, threads));
    }
}
