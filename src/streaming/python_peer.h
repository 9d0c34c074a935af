// A Python worker that a stream keeps to itself, so that its objects last from batch to batch.
#pragma once

#include "pyworker/task.h"

typedef struct PythonPeer PythonPeer;

// No worker starts yet. It ends with ctx->arena, and `ctx` must last as long.
PythonPeer *python_peer_new(Ctx *ctx, const char *action, const PythonFunction *function,
                            const char *options);
// As python_ask, for a request that is JSON. `state` may be NULL.
Status python_peer_ask(Ctx *ctx, PythonPeer *peer, const char *request, const Json **answer,
                       Str *state);
bool python_peer_is_idle(const PythonPeer *peer); // it has a worker, which has answered
