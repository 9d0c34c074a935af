#include "streaming/python_peer.h"

struct PythonPeer {
    Ctx *ctx;
    PythonTask *task;
    PythonRunner *runner;
    bool is_idle;
};

// A run that is begun and not finished ends the worker, with whatever the user's code left in it.
static void close_peer(void *argument) {
    PythonPeer *peer = argument;
    if (peer->is_idle) {
        UNUSED Status ignored = python_begin(peer->runner, 0);
    }
    python_close(peer->runner);
}

PythonPeer *python_peer_new(Ctx *ctx, const char *action, const PythonFunction *function,
                            const char *options) {
    Arena *arena = ctx->arena;
    PythonPeer *peer =
        NEW(arena, PythonPeer, ctx, python_task_new(arena, action, function, (NameList){0}));
    peer->task->options = options;
    peer->task->result = type_struct(
        arena, LIST_OF(arena, FieldList, {"answer", &type_string}, {"state", &type_binary}));
    arena_defer(arena, close_peer, peer);
    return peer;
}

static Status exchange(Arena *arena, PythonPeer *peer, const Batch *request, Batch *reply) {
    if (!peer->runner)
        TRY(python_open(peer->ctx, peer->task, LIST_OF(peer->ctx->arena, TypeList, &type_string),
                        NULL, &peer->runner));
    peer->is_idle = false;
    TRY(python_begin(peer->runner, 0));
    for (const Batch *input = request;;) {
        Batch rows;
        TRY(python_step(peer->runner, input, &rows));
        if (rows.count > 0)
            *reply = batch_copy(arena, &rows);
        else if (!input)
            break;
        else
            input = NULL;
    }
    peer->is_idle = true;
    return reply->count == 1
               ? OK
               : raise_error(peer->ctx, E_INTERNAL_ERROR, "A Python worker gave no answer.");
}

Status python_peer_ask(Ctx *ctx, PythonPeer *peer, const char *request, const Json **answer,
                       Str *state) {
    const Vector *text = literal_string(ctx->arena, &type_string, str_of(request));
    Batch reply = {0};
    if (exchange(ctx->arena, peer, &(Batch){1, 1, &text}, &reply) != OK) {
        ctx->error = peer->ctx->error;
        return FAILED;
    }
    if (state)
        *state = vector_string(reply.columns[1], 0);
    return json_parse(ctx, ctx->arena, vector_string(reply.columns[0], 0), answer);
}

bool python_peer_is_idle(const PythonPeer *peer) { return peer->is_idle; }
