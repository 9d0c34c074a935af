// Starts a streaming query. All that can be checked is checked before its thread begins.
#include "session/streaming/running.h"

#include "base/uuid.h"
#include "encoding/json.h"
#include "session/commands/command.h"
#include "storage/storage.h"

bool query_is_streaming(const Query *query) { return plan_is_streaming(query->statement.plan); }

static Status parse_output_mode(Ctx *ctx, const char *name, OutputMode *out) {
    static const char *const names[] = {"append", "update", "complete"};
    for (*out = OUTPUT_APPEND; *out <= OUTPUT_COMPLETE; ++*out)
        if (!name || name_equal_ignoring_case(name, names[*out]))
            return OK;
    return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_STREAMING_OUTPUT_MODE__INVALID,
                    "Invalid streaming output mode: %s. Accepted output modes are 'Append', "
                    "'Complete' and 'Update'.",
                    name);
}

// NULL for a query that keeps none.
static Status find_checkpoint(Ctx *ctx, const StreamRequest *request, const char **out) {
    const char *root = setting_text(ctx, "spark.sql.streaming.checkpointLocation");
    *out = options_get(request->options, "checkpointLocation");
    if (!*out && root)
        *out = arena_printf(ctx->arena, "%s/%s", root,
                            request->name ? request->name : uuid_new(ctx->arena));
    if (*out)
        return path_resolve(ctx, *out, out);
    if (!stream_sink_needs_checkpoint(request))
        return OK;
    return raise_invalid(ctx, "checkpointLocation must be specified either through "
                              "option(\"checkpointLocation\", ...) or the setting "
                              "spark.sql.streaming.checkpointLocation.");
}

// As in Spark, starting a query again stops its earlier run. `earlier` is the id of that.
static Status find_rivals(Query *query, const char *name, const char *checkpoint,
                          const char **earlier) {
    Ctx *ctx = &query->ctx;
    Streams *streams = query->session->engine->streams;
    LOCKED(&streams->mutex);
    *earlier = NULL;
    for (const StreamRun *run = streams->runs; run; run = run->next) {
        if (run->session != query->session || !run->status.is_active)
            continue;
        if (name && run->status.name && strcmp(name, run->status.name) == 0)
            return raise_bad_option(ctx,
                                    "Cannot start query with name %s as a query with that name "
                                    "is already active in this SparkSession.",
                                    name);
        if (checkpoint && run->checkpoint && strcmp(checkpoint, run->checkpoint) == 0 &&
            setting_flag(ctx, "spark.sql.streaming.stopActiveRunOnRestart"))
            *earlier = name_copy(ctx->arena, run->status.run_id);
    }
    return OK;
}

static Status create_view(Query *query, const char *name, TableSource *table) {
    Arena *arena = query->ctx.arena;
    Spec *rows = spec_plan(arena, source_plan(&query->ctx, table, name));
    return command_run(query, spec_temporary_view(arena, name, rows), &(Plan *){0});
}

// An error is in the run's context.
static Status open_stream(Query *query, const StreamRequest *request, StreamRun *run) {
    Ctx *ctx = &run->ctx;
    Stream *stream = run->stream =
        NEW(ctx->arena, Stream, ctx, run->status.name, run->status.run_id);
    stream->trigger = request->once            ? TRIGGER_ONCE
                      : request->available_now ? TRIGGER_AVAILABLE_NOW
                                               : TRIGGER_INTERVAL;
    OutputMode mode;
    const char *checkpoint, *earlier;
    TableSource *view = NULL;
    TRY(parse_output_mode(ctx, request->output_mode, &mode));
    if (request->interval)
        TRY(interval_milliseconds(ctx, "trigger interval", request->interval, &run->interval));
    TRY(dataflow_new(ctx, run->plan, mode, &stream->flow));
    TRY(find_checkpoint(ctx, request, &checkpoint));
    run->checkpoint = name_copy(run->arena, checkpoint);
    if (find_rivals(query, request->name, checkpoint, &earlier) != OK ||
        stream_sink_open(query, ctx, request, mode, &stream->sink, &view) != OK ||
        (earlier && stream_stop(query, earlier) != OK)) {
        ctx->error = query->ctx.error;
        return FAILED;
    }
    TRY(stream_open(stream, checkpoint));
    run->status.id = name_copy(run->arena, stream->position.query_id);
    run->status.sink = name_copy(run->arena, stream->sink->description);
    if (!view || create_view(query, request->name, view) == OK)
        return OK;
    ctx->error = query->ctx.error;
    return FAILED;
}

static void free_progress(void *run) { notes_clear(&((StreamRun *)run)->progress); }

static StreamRun *run_new(Query *query, const char *name) {
    Ctx *ctx = &query->ctx;
    Arena *arena = arena_create(ctx->pool);
    StreamRun *run = NEW(arena, StreamRun, arena, query->session, .ctx = *ctx,
                         .database = query->environment.database, .plan = query->statement.plan);
    run->status = (StreamStatus){.run_id = uuid_new(arena),
                                 .name = name_copy(arena, name),
                                 .session = query->session->record->report.id,
                                 .message = "Initializing sources",
                                 .is_active = true};
    run->ctx.arena = arena_create(ctx->pool);
    run->ctx.canceled = &run->stopping;
    arena_depend_on(run->ctx.arena, ctx->arena);
    arena_defer(arena, free_progress, run);
    return run;
}

static const char *started_event(Ctx *ctx, const StreamRun *run) {
    Text event = run_event(run, ctx->arena);
    text_add(&event, ",\"name\":");
    json_write_name(&event, run->status.name);
    text_add(&event, ",\"timestamp\":");
    json_add_time(&event, ctx->started_at / 1000);
    text_add(&event, ",\"jobTags\":[]}");
    return text_finish(&event);
}

Status query_start_stream(Query *query, const StreamRequest *request, StreamStatus *out,
                          const char **event) {
    Ctx *ctx = &query->ctx;
    StreamRun *run = run_new(query, request->name);
    Status status = open_stream(query, request, run);
    if (status == OK) {
        *out = run_status(run, ctx->arena);
        *event = started_event(ctx, run);
        status = run_launch(ctx, run);
    } else {
        ctx->error = run->ctx.error;
    }
    if (status != OK)
        arena_release(run->ctx.arena);
    arena_release(run->arena);
    return status;
}
