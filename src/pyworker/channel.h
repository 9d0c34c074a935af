// Messages to and from a worker: a letter, a 64-bit length, and that many bytes. The two sides take
// turns, so neither can block the other. python/firesteel_worker/channel.py is the other side.
#pragma once

#include "base/context.h"

typedef enum {
    MESSAGE_ROWS = 'R', // an Arrow stream, either way
    // To the worker.
    MESSAGE_TASK = 'T', // JSON; then come a pickle for each function, and one for the state
    MESSAGE_PICKLE = 'P',
    MESSAGE_BEGIN = 'B', // a run of the task, for the partition in these 32 bits
    MESSAGE_END = 'E',   // of the input
    // From the worker. Each of these ends its turn.
    MESSAGE_NEXT = 'N', // it wants rows
    MESSAGE_DONE = 'D',
    MESSAGE_RAISED = 'X', // a traceback
    MESSAGE_KILLED = 'K', // from the host: how the worker ended
} MessageKind;

typedef struct {
    Ctx *ctx;
    int socket;
    const atomic_bool *stopping; // may be NULL
    const char *peer;            // for errors; NULL for a Python worker
} Channel;

Status channel_send(const Channel *channel, MessageKind kind, Str body);
Status channel_send_parts(const Channel *channel, MessageKind kind, Str head, Str body); // as one
// The body is put in `arena`. The worker's death is an error.
Status channel_receive(const Channel *channel, Arena *arena, MessageKind *kind, Str *body);
