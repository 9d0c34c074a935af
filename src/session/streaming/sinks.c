// Chooses a stream's sink. Those that need the session are here: the console, foreachBatch, and
// what is written by a command.
#include "session/streaming/running.h"

#include "encoding/json.h"
#include "session/commands/targets.h"
#include "session/show.h"
#include "sources/formats.h"
#include "sources/lake/lake.h"
#include "streaming/python_peer.h"

#include <inttypes.h>
#include <stdio.h>

static Query *query_of(const MicroBatch *batch) { return batch->environment->session; }

// ---- The console

typedef struct {
    StreamSink sink;
    ShowOptions options;
} Console;

static Status show_batch(StreamSink *sink, const MicroBatch *batch, Plan *rows) {
    static const char rule[] = "-------------------------------------------\n";
    Ctx *ctx = batch->ctx;
    Query *query = query_of(batch);
    KeptRows *kept;
    TRY(query_keep_rows(query, rows, false, &kept)); // since showing would stop early
    TRY(query_prepare(query, spec_plan(ctx->arena, kept_rows_plan(ctx, kept, "batch"))));
    Text text = {ctx->arena};
    text_printf(&text, "%sBatch: %" PRId64 "\n%s", rule, batch->id, rule);
    TRY(show_query(query, &((Console *)sink)->options, &text));
    text_push(&text, '\n');
    fwrite(text.data, 1, text.length, stdout);
    fflush(stdout);
    return OK;
}

static Status open_console(Ctx *ctx, SettingList options, StreamSink **out) {
    enum { SHOWN_CHARACTERS = 20 };
    int64_t rows = 20;
    bool truncates = true;
    TRY(option_at_least(ctx, options, "numRows", 0, &rows));
    TRY(options_get_flag(ctx, options, "truncate", &truncates));
    *out = &NEW(ctx->arena, Console, {"ConsoleTable", show_batch, .counts_rows = true},
                {(size_t)MIN(rows, INT32_MAX), truncates ? SHOWN_CHARACTERS : 0})
                ->sink;
    return OK;
}

// ---- foreachBatch. The function is a client of this session, and reads the batch by an id.

typedef struct {
    StreamSink sink;
    PythonPeer *peer;
} ForeachBatch;

static Status call_with_batch(StreamSink *sink, const MicroBatch *batch, Plan *rows) {
    Ctx *ctx = batch->ctx;
    Query *query = query_of(batch);
    const char *id;
    const Json *answer;
    query->statement.plan = rows;
    TRY(query_checkpoint(query, false, &id));
    Status status = python_peer_ask(
        ctx, ((ForeachBatch *)sink)->peer,
        arena_printf(ctx->arena, "{\"rows\":\"%s\",\"batch\":%" PRId64 "}", id, batch->id), &answer,
        NULL);
    query_drop_checkpoint(query, id);
    if (status != OK && ctx->error.exception == EXCEPTION_PYTHON)
        ctx->error.condition = E_FOREACH_BATCH_USER_FUNCTION_ERROR;
    return status;
}

// ---- Tables with a log, which are written as by a DataFrameWriter

typedef struct {
    StreamSink sink;
    SpecCommand command;
} Saving;

// A table's log keeps the last batch of each query, and passes over one that comes again.
static Status save_batch(StreamSink *sink, const MicroBatch *batch, Plan *rows) {
    Arena *arena = batch->ctx->arena;
    Spec *spec = spec_command(arena, COMMAND_SAVE, spec_plan(arena, rows));
    SettingList *options = &spec->command->table.options;
    *spec->command = ((Saving *)sink)->command;
    *options = list_clone(arena, *options);
    list_push(arena, options, (Setting){"txnAppId", batch->query_id});
    list_push(arena, options, (Setting){"txnVersion", arena_printf(arena, "%" PRId64, batch->id)});
    return command_run(query_of(batch), spec, &(Plan *){0});
}

// A batch adds rows or replaces them all, whatever the options and the session say of other writes.
static SettingList streaming_options(Ctx *ctx, SettingList given) {
    SettingList options = {0};
    FOR_EACH (option, given)
        if (!name_equal_ignoring_case(option->key, "replaceWhere") &&
            !name_equal_ignoring_case(option->key, "dataChange"))
            list_push(ctx->arena, &options, *option);
    list_push(ctx->arena, &options, (Setting){"partitionOverwriteMode", "static"});
    return options;
}

static Status open_lake(Ctx *ctx, const WriteOptions *write, OutputMode mode, StreamSink **out) {
    if (!write->path)
        return raise_bad_option(ctx, "'path' is not specified.");
    SpecCommand command = {
        COMMAND_SAVE, .location = write->path,
        .table = {.format = write->format, .options = streaming_options(ctx, write->options)},
        .save = {mode == OUTPUT_COMPLETE ? SAVE_OVERWRITE : SAVE_APPEND, write->partition_columns,
                 .is_streamed = true}};
    bool is_delta = name_equal_ignoring_case(write->format, "delta");
    if (is_delta)
        command.table.partitioning = spec_columns(ctx->arena, write->partition_columns);
    StreamSink sink = {is_delta ? arena_printf(ctx->arena, "DeltaSink[%s]", write->path)
                                : write->path,
                       save_batch};
    *out = &NEW(ctx->arena, Saving, sink, command)->sink;
    return OK;
}

// ---- Tables

static Status create_table(Query *query, const StreamRequest *request, const WriteOptions *write) {
    Arena *arena = query->ctx.arena;
    Spec *spec = spec_command(arena, COMMAND_CREATE_TABLE, NULL);
    SpecCommand *create = spec->command;
    create->name.text = request->table;
    create->if_not_exists = true;
    create->location = write->path;
    create->table =
        (SpecTableDefinition){.format = write->format,
                              .partitioning = spec_columns(arena, request->partition_columns),
                              .cluster_by = spec_columns(arena, request->cluster_columns)};
    FOR_EACH (column, query->statement.plan->output)
        list_push(arena, &create->table.columns,
                  (SpecColumn){LIST_OF(arena, NameList, column->name),
                               type_as_nullable(arena, column->type)});
    return command_run(query, spec, &(Plan *){0});
}

// Plain files are written as they come, so they must be what the table says.
static Status check_table_columns(Ctx *ctx, const Table *table, ColumnList columns) {
    const Type *schema = schema_as_read(ctx, table->schema);
    FOR_EACH (column, columns) {
        const Field *field = field_named(ctx, schema->fields, column->name);
        if (!field || !type_same(field->type, column->type))
            return raise_invalid(ctx, "%s has no column `%s` of type %s.",
                                 full_name_text(ctx, table->name), column->name,
                                 type_sql(ctx->arena, column->type));
    }
    return OK;
}

// Makes the write one to the table's folder.
static Status aim_at_table(Query *query, const StreamRequest *request, WriteOptions *write) {
    Ctx *ctx = &query->ctx;
    Command command = {query, ctx, .catalog = query_catalog(query)};
    SpecName name = {.text = request->table};
    Target target;
    TRY(command_find_target(&command, name, &target));
    if (!target.table) {
        TRY(create_table(query, request, write));
        TRY(command_require_target(&command, name, &target));
    }
    const Table *table = target.table;
    if (target_is_view(&target))
        return raise_invalid(ctx, "Streaming into views %s is not supported.", request->table);
    if (request->format && !name_equal_ignoring_case(request->format, table->format))
        return raise_invalid(ctx,
                             "The input source(%s) is different from the table %s's data source "
                             "provider(%s).",
                             request->format, request->table, table->format);
    *write = (WriteOptions){table->format, table->location, list_clone(ctx->arena, table->options),
                            WRITE_APPEND, table->partition_columns};
    list_extend(ctx->arena, &write->options, request->options);
    if (table->iceberg) // it is committed through its catalog
        write->path = path_as_sql(ctx, full_name_parts(ctx, table->name));
    return lake_format_named(table->format)
               ? OK
               : check_table_columns(ctx, table, query->statement.plan->output);
}

// ---- Choosing

static bool is_format(const char *format, const char *name) {
    return format && name_equal_ignoring_case(format, name);
}

bool stream_sink_needs_checkpoint(const StreamRequest *request) {
    return request->table ||
           !(request->for_each || request->for_each_batch || is_format(request->format, "memory") ||
             is_format(request->format, "console") || is_format(request->format, "noop"));
}

static Status check_mode(Ctx *ctx, const char *format, OutputMode mode) {
    if (mode == OUTPUT_APPEND || is_format(format, "kafka") ||
        (mode == OUTPUT_COMPLETE && lake_format_named(format)))
        return OK;
    return raise_error(
        ctx, E_STREAMING_OUTPUT_MODE__UNSUPPORTED_DATASOURCE,
        "Invalid streaming output mode: %s. This output mode is not supported in Data "
        "Source %s.",
        mode == OUTPUT_UPDATE ? "update" : "complete", format);
}

// Its connection is to end with the stream, and not with whatever keeps the query's arena.
static Status open_kafka(Query *query, Ctx *lasting, const WriteOptions *write, StreamSink **out) {
    Status status = kafka_sink_open(lasting, write, query->statement.plan, out);
    query->ctx.error = lasting->error;
    return status;
}

static Status open_stored(Query *query, Ctx *lasting, const StreamRequest *request,
                          WriteOptions write, OutputMode mode, StreamSink **out) {
    Ctx *ctx = &query->ctx;
    TRY(source_check_format(ctx, write.format));
    if (request->table) {
        if (request->format)
            TRY(check_mode(ctx, write.format, mode));
        TRY(aim_at_table(query, request, &write));
    }
    TRY(check_mode(ctx, write.format, mode));
    if (lake_format_named(write.format))
        return open_lake(ctx, &write, mode, out);
    if (is_format(write.format, "kafka"))
        return open_kafka(query, lasting, &write, out);
    if (format_is_files(write.format))
        return file_sink_open(ctx, &write, query->statement.plan, out);
    return raise_as(ctx, EXCEPTION_UNSUPPORTED, E_UNNAMED,
                    "Data source %s does not support streamed writing. Use foreachBatch.",
                    write.format);
}

Status stream_sink_open(Query *query, Ctx *lasting, const StreamRequest *request, OutputMode mode,
                        StreamSink **out, TableSource **view) {
    Ctx *ctx = &query->ctx;
    WriteOptions write = {
        request->format ? request->format : setting_text(ctx, "spark.sql.sources.default"),
        request->path ? request->path : options_get(request->options, "path"), request->options,
        mode == OUTPUT_COMPLETE ? WRITE_OVERWRITE : WRITE_APPEND, request->partition_columns};
    const PythonFunction *python = query_python_source(query, write.format);
    bool stores_rows = stream_sink_needs_checkpoint(request) && !python;
    if (stores_rows)
        return open_stored(query, lasting, request, write, mode, out);
    if (request->partition_columns.count > 0 || request->table)
        return raise_invalid(ctx, "This sink does not support %s.",
                             request->table ? "toTable" : "partitioning");
    if (request->for_each_batch)
        *out = &NEW(ctx->arena, ForeachBatch, {"ForeachBatchSink", call_with_batch},
                    python_peer_new(lasting, "foreach_batch", request->for_each_batch,
                                    request->connection))
                    ->sink;
    else if (request->for_each)
        *out = foreach_sink_new(ctx, request->for_each);
    else if (python)
        *out = python_sink_new(ctx, python, &write);
    else if (is_format(write.format, "console"))
        return open_console(ctx, request->options, out);
    else if (is_format(write.format, "noop"))
        *out = noop_sink_new(ctx);
    else if (request->name)
        *out = memory_sink_new(ctx, query->schema, mode, view);
    else
        return raise_invalid(ctx, "queryName must be specified for memory sink.");
    return OK;
}
