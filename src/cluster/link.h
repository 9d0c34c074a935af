// The socket between an engine and the Python that talks to Ray for it, on the driver or on a
// worker. python/firesteel/cluster/link.py is the other side. Numbers are 64-bit words.
#pragma once

#include "base/thread.h"
#include "cluster/shuffle.h"
#include "pyworker/channel.h"

typedef enum {
    // From either engine.
    LINK_APPEND = 'A', // a piece's number, then a frame
    LINK_READ = 'R',   // the numbers of a piece and a frame; LINK_FRAME answers
    LINK_FRAME = 'B',
    // From the driver's. The slots and each one's memory answer LINK_HELLO.
    LINK_HELLO = 'H',  // threads, memory or 0, and the address's length; the address; LINK_SETUP's
    LINK_SUBMIT = 'T', // first piece, piece count, input count, the inputs; then the fragment
    LINK_WAIT = 'W',   // the task's number and its outcome answer, as LINK_DONE
    LINK_FORGET = 'G', // first piece, count
    // To a worker's. LINK_DONE or LINK_FAILED answers LINK_RUN.
    LINK_SETUP = 'S', // the driver engine's settings
    LINK_RUN = 'U',   // a fragment
    LINK_DONE = 'D',
    // In place of any answer.
    LINK_FAILED = 'F', // from error_encode
    LINK_LOST = 'L',   // a piece that Ray cannot make again; a sentence
    LINK_BROKEN = 'X', // a sentence
} LinkMessage;

typedef struct {
    int socket;
    const atomic_bool *stopping; // may be NULL
    pthread_mutex_t mutex;       // so that threads take turns
    bool is_broken;              // in the middle of a message
} Link;

Status link_send(Ctx *ctx, Link *link, LinkMessage kind, Str head, Str body);
// Raises the errors that come in place of it.
Status link_receive(Ctx *ctx, Link *link, Arena *arena, LinkMessage expected, Str *body);

Status link_append(Ctx *ctx, Link *link, uint64_t piece, Str frame);
Status link_read(Ctx *ctx, Link *link, Arena *arena, uint64_t piece, uint64_t frame, Str *out);

#define WORDS(...)                                                                                 \
    ((Str){(const char *)(uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__})})
