// A data source that is written in Python. Its reader lives in one worker, which is asked for
// offsets. Each range then becomes a bounded source, whose partitions any worker may read.
#include "streaming/sources/source.h"

#include "base/log.h"
#include "sources/python_source.h"
#include "streaming/python_peer.h"
#include "types/type_json.h"

typedef struct {
    StreamSource source;
    const PythonFunction *function;
    const Type *schema;
    PythonPeer *peer;
    bool is_fixed, has_advanced;
} PythonStream;

static Status ask_reader(PythonStream *self, Ctx *ctx, const char *question, Range range,
                         const char **offset, Str *state) {
    const char *start = range.start ? range.start : self->source.origin;
    const char *request =
        arena_printf(ctx->arena, "{\"question\":\"%s\",\"start\":%s,\"end\":%s}", question,
                     start ? start : "null", range.end ? range.end : "null");
    const Json *answer;
    if (python_peer_ask(ctx, self->peer, request, &answer, state) != OK) {
        if (ctx->error.exception == EXCEPTION_PYTHON)
            ctx->error.condition = E_PYTHON_STREAMING_DATA_SOURCE_RUNTIME_ERROR;
        return FAILED;
    }
    if (offset)
        *offset = str_copy(ctx->arena, answer->text);
    return OK;
}

static Status ask_origin(StreamSource *source, const MicroBatch *batch, const char **out) {
    return ask_reader((PythonStream *)source, batch->ctx, "initial", (Range){0}, out, NULL);
}

// A reader cannot say where its rows end without moving on, so it gets one more range.
static Status fix_one_range(StreamSource *source, UNUSED const MicroBatch *batch,
                            UNUSED const char *start) {
    ((PythonStream *)source)->is_fixed = true;
    return OK;
}

static Status ask_latest(StreamSource *source, const MicroBatch *batch, UNUSED bool takes_all,
                         Range *range) {
    PythonStream *self = (PythonStream *)source;
    if (self->has_advanced)
        return OK;
    self->has_advanced = self->is_fixed;
    return ask_reader(self, batch->ctx, "latest", *range, &range->end, NULL);
}

static Status read_range(StreamSource *source, const MicroBatch *batch, Range range,
                         TableSource **out) {
    PythonStream *self = (PythonStream *)source;
    Str state;
    TRY(ask_reader(self, batch->ctx, "plan", range, NULL, &state));
    *out = python_source_new(batch->ctx, self->function, self->schema, state);
    return OK;
}

static Status release_range(StreamSource *source, const MicroBatch *batch, Range range) {
    return ask_reader((PythonStream *)source, batch->ctx, "commit", range, NULL, NULL);
}

static void stop_reader(StreamSource *source, Ctx *ctx) {
    PythonStream *self = (PythonStream *)source;
    if (python_peer_is_idle(self->peer) &&
        ask_reader(self, ctx, "stop", (Range){0}, NULL, NULL) != OK)
        log_message(ctx->settings, LOG_WARN, "Stopping a Python source failed: %s",
                    ctx->error.message);
}

Status python_stream_open(Ctx *ctx, const StreamMark *mark, const Type *schema,
                          StreamSource **out) {
    static const StreamSourceOps ops = {ask_origin, fix_one_range, ask_latest,
                                        read_range, release_range, stop_reader};
    Text options = python_source_options(ctx, mark->source.options, mark->source.paths);
    text_add(&options, ",\"schema\":");
    TRY(type_to_json(ctx, &options, schema));
    text_push(&options, '}');
    const char *description =
        arena_printf(ctx->arena, "PythonMicroBatchStream[%s]", mark->python->name);
    *out = &NEW(ctx->arena, PythonStream, {&ops, "python", description}, mark->python, schema,
                python_peer_new(ctx, "stream_reader", mark->python, text_finish(&options)))
                ->source;
    return OK;
}
