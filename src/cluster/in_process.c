// The runner that runs tasks inside the engine, from the same bytes that Ray would carry.
#include "base/hash.h"
#include "base/thread.h"
#include "cluster/runner.h"

typedef LIST(Str) FrameList;

typedef struct {
    Runner runner;
    Workplace workplace;
    pthread_mutex_t mutex;
    Arena *arena;
    Map frames; // by piece
    LIST(Str) fragments;
    size_t finished;
} InProcess;

static Status append_frame(Ctx *ctx, PieceStore *store, uint64_t piece, Str frame) {
    InProcess *self = (InProcess *)store;
    LOCKED(&self->mutex);
    void **slot = map_slot_id(&self->frames, piece);
    FrameList *frames = *slot = *slot ? *slot : NEW_ARRAY(self->arena, FrameList, 1);
    char *kept = arena_reserve(ctx, self->arena, frame.length);
    if (!kept)
        return FAILED;
    copy_bytes(kept, frame.data, frame.length);
    list_push(self->arena, frames, {kept, frame.length});
    return OK;
}

static Status read_frame(Ctx *ctx, PieceStore *store, UNUSED Arena *arena, uint64_t piece,
                         uint64_t frame, Str *out) {
    InProcess *self = (InProcess *)store;
    LOCKED(&self->mutex);
    const FrameList *frames = map_get_id(&self->frames, piece);
    if (!frames || (frame >= frames->count && frame != LAST_FRAME))
        return raise_error(ctx, E_INTERNAL_ERROR, "A shuffled piece is missing.");
    *out = frames->items[MIN(frame, frames->count - 1)];
    return OK;
}

static Status submit(UNUSED Ctx *ctx, Runner *runner, const Assignment *assignment) {
    InProcess *self = (InProcess *)runner;
    Str fragment = assignment->fragment;
    list_push(self->arena, &self->fragments, {str_copy(self->arena, fragment), fragment.length});
    return OK;
}

// Errors too go through bytes, as they would from a worker.
static Status run_next(Ctx *ctx, Runner *runner, Arena *arena, uint64_t *task, Str *outcome) {
    InProcess *self = (InProcess *)runner;
    Ctx own = *ctx;
    own.arena = arena_create(ctx->pool);
    Text bytes = {arena};
    *task = self->finished++;
    Status status = fragment_serve(&own, self->workplace, self->fragments.items[*task], &bytes);
    if (status != OK)
        error_encode(&own.error, &bytes);
    arena_release(own.arena);
    *outcome = text_str(&bytes);
    return status == OK ? OK : raise_encoded(ctx, *outcome);
}

static Status forget(UNUSED Ctx *ctx, Runner *runner, uint64_t first_piece, uint64_t count) {
    InProcess *self = (InProcess *)runner;
    for (uint64_t i = 0; i < count; i++)
        *map_slot_id(&self->frames, first_piece + i) = NULL;
    return OK;
}

static void close_runner(Runner *runner) { arena_release(((InProcess *)runner)->arena); }

Runner *in_process_runner(Ctx *ctx, Workplace workplace, size_t slots) {
    Arena *arena = arena_create(ctx->pool);
    Runner runner = {{append_frame, read_frame},
                     slots,
                     pool_limit(ctx->pool),
                     submit,
                     run_next,
                     forget,
                     close_runner};
    InProcess *self =
        NEW(arena, InProcess, runner, workplace, PTHREAD_MUTEX_INITIALIZER, arena, {arena});
    self->workplace.pieces = &self->runner.pieces;
    return &self->runner;
}
