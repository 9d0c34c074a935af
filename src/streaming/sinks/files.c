// Files in a folder, which count only once its log lists them.
#include "streaming/sinks/sink.h"

#include "base/secrets.h"
#include "sources/files/log.h"

#include <inttypes.h>

typedef struct {
    StreamSink sink;
    WriteOptions options;
    int64_t logged; // the last batch in the log, or -1
} FileSink;

// Spark would pass over the batches that the log has already, and so lose their rows.
static Status check_log(StreamSink *sink, Ctx *ctx, int64_t batch, bool was_planned) {
    FileSink *self = (FileSink *)sink;
    TRY(file_log_latest(ctx, self->options.path, &self->logged));
    if (self->logged == batch - 1 || (self->logged == batch && was_planned))
        return OK;
    return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                    "The log in %s/" FILE_LOG_FOLDER " has %" PRId64 " batches, but the checkpoint "
                    "has %" PRId64 ". They belong to different queries: use a new path, or the "
                    "checkpoint that goes with it.",
                    self->options.path, self->logged + 1, batch);
}

static Status write_files(StreamSink *sink, const MicroBatch *batch, Plan *rows) {
    FileSink *self = (FileSink *)sink;
    Ctx *ctx = batch->ctx;
    FileInfoList files;
    if (batch->id <= self->logged)
        return OK;
    if (batch->id == 0)
        TRY(storage_make_folder(ctx, path_join(ctx, self->options.path, FILE_LOG_FOLDER)));
    TRY(write_plan_in_place(ctx, &self->options, batch->id == 0, rows, &files, &rows));
    TRY(batch_collect(batch, rows, &(Batch){0}));
    TRY(file_log_add(ctx, self->options.path, batch->id, files));
    self->logged = batch->id;
    return OK;
}

Status file_sink_open(Ctx *ctx, const WriteOptions *options, const Plan *rows, StreamSink **out) {
    FileSink *self = NEW(ctx->arena, FileSink, {NULL, write_files, check_log}, *options);
    if (!options->path)
        return raise_bad_option(ctx, "'path' is not specified.");
    TRY(options_refuse(ctx, options->options, "retention", ""));
    TRY(path_resolve(ctx, options->path, &self->options.path));
    TRY(write_plan_in_place(ctx, &self->options, false, (Plan *)rows, &(FileInfoList){0},
                            &(Plan *){0})); // only to check the options and the columns
    char *shown = name_copy(ctx->arena, path_uri(ctx, self->options.path));
    url_hide_secrets(shown);
    self->sink.description = arena_printf(ctx->arena, "FileSink[%s]", shown);
    *out = &self->sink;
    return OK;
}
