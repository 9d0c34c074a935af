// An engine as a worker of a cluster.
#pragma once

#include "session/session.h"

// Runs the fragments that come through the socket, until that closes. The settings come through it
// too. `ctx` is the caller's own, and gets the error.
Status worker_serve(Ctx *ctx, EngineOptions options, int socket);
