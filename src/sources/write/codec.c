// A write to a folder, done by the tasks of a cluster. Each attempt at a task stages files of its
// own, and the driver commits those that were reported to it.
#include "base/hash.h"
#include "sources/formats.h"
#include "sources/write/sink.h"

static Status encode(Ctx *ctx, void *shared, Text *out) {
    const WriteRequest *request = write_sink_request(shared);
    wire_put_name(out, "files");
    wire_put_name(out, request->format);
    wire_put_settings(out, request->options);
    wire_put_type(out, request->layout.schema);
    wire_put_indexes(out, request->data_inputs);
    wire_put_indexes(out, request->partition_inputs);
    wire_put(out, request->most_file_rows);
    wire_put_name(out, request->target->id);
    wire_put_names(out, request->target->partition_columns);
    return staging_encode(ctx, request->target->staging, out);
}

Status write_sink_decode(Wire *wire, bool is_first, Text *report, Sink *out) {
    Ctx *ctx = wire->ctx;
    WriteTarget *target = NEW_ARRAY(ctx->arena, WriteTarget, 1);
    WriteRequest request = {target, .report = report, .follows_others = !is_first};
    request.format = wire_take_text(wire);
    request.options = wire_take_settings(wire);
    request.layout.schema = wire_take_type(wire);
    request.data_inputs = wire_take_indexes(wire, SIZE_MAX);
    request.partition_inputs = wire_take_indexes(wire, SIZE_MAX);
    request.most_file_rows = wire_take(wire);
    target->id = wire_take_text(wire);
    target->partition_columns = wire_take_names(wire);
    target->staging = staging_decode(wire);
    const FileFormat *format;
    TRY(wire_check(wire));
    TRY(file_format_find(ctx, request.format, &format));
    request.encoder = format->encoder;
    TRY(format->encoder->prepare(ctx, request.options, &request.layout));
    *out = write_sink_new(ctx, &request);
    return OK;
}

void write_report_files(const WriteRequest *request, NameList folders, FileList files) {
    wire_put_names(request->report, folders);
    wire_put(request->report, files.count);
    FOR_EACH (file, files)
        staging_hand_over(request->target->staging, *file, request->report);
}

static void close_file(void *file) { file_close(file); }

static Status commit(Ctx *ctx, void *shared, StrList reports) {
    const WriteTarget *target = write_sink_request(shared)->target;
    NameList folders = {0};
    FileList files = {0};
    Map seen = {ctx->arena};
    FOR_EACH (report, reports) {
        Wire wire = {ctx, *report};
        for (size_t count = wire_take_count(&wire); count > 0; count--) {
            const char *folder = wire_take_text(&wire);
            void **slot = map_slot(&seen, str_of(folder));
            if (!*slot)
                list_push(ctx->arena, &folders, *slot = (void *)folder);
        }
        for (size_t count = wire_take(&wire); count > 0; count--) {
            File *file = NEW_ARRAY(ctx->arena, File, 1);
            arena_defer(ctx->arena, close_file, file);
            TRY(staging_take_over(&wire, target->staging, file));
            list_push(ctx->arena, &files, file);
        }
        TRY(wire_check(&wire));
    }
    return write_target_commit(ctx, target, folders, files);
}

const WriteCodec write_sink_codec = {encode, commit};
