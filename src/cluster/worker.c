// The engine's side of a Ray worker. It stays from task to task, with its caches and its pages.
#include "cluster/cluster.h"
#include "cluster/fragment.h"
#include "cluster/link.h"

#include <poll.h>
#include <stdlib.h>

typedef struct {
    PieceStore pieces;
    Link link;
} LinkedStore;

static Status append_frame(Ctx *ctx, PieceStore *store, uint64_t piece, Str frame) {
    return link_append(ctx, &((LinkedStore *)store)->link, piece, frame);
}

static Status read_frame(Ctx *ctx, PieceStore *store, Arena *arena, uint64_t piece, uint64_t frame,
                         Str *out) {
    return link_read(ctx, &((LinkedStore *)store)->link, arena, piece, frame, out);
}

// A task must not outlive the Ray worker that runs it, however that one ends.
static void *exit_on_hangup(void *socket) {
    struct pollfd peer = {(int)(intptr_t)socket, POLLRDHUP};
    while (poll(&peer, 1, -1) <= 0)
        continue;
    _Exit(EXIT_SUCCESS);
}

static Status report_failure(Ctx *ctx, Link *link) {
    Text error = {ctx->arena};
    error_encode(&ctx->error, &error);
    return link_send(ctx, link, LINK_FAILED, text_str(&error), STR(""));
}

static Status serve_task(Ctx *ctx, WorkerHost host, Workplace workplace, Link *link) {
    Str fragment;
    const char *session;
    TRY(link_receive(ctx, link, ctx->arena, LINK_RUN, &fragment));
    if (fragment_session(ctx, fragment, &session) != OK)
        return report_failure(ctx, link);
    Ctx *own = host.begin_task(host.host, session);
    Text answer = {ctx->arena};
    Status status = fragment_serve(own, workplace, fragment, &answer);
    if (status != OK)
        error_encode(&own->error, &answer);
    host.end_task(host.host);
    return link_send(ctx, link, status == OK ? LINK_DONE : LINK_FAILED, text_str(&answer), STR(""));
}

Status cluster_work(Ctx *ctx, WorkerHost host, int socket) {
    LinkedStore store = {{append_frame, read_frame}, {socket, NULL, PTHREAD_MUTEX_INITIALIZER}};
    Wire setup = {ctx};
    Cluster engine;
    TRY(link_receive(ctx, &store.link, ctx->arena, LINK_SETUP, &setup.rest));
    SettingList settings = wire_take_settings(&setup);
    if (wire_check(&setup) != OK || host.start(ctx, host.host, settings, &engine) != OK)
        return report_failure(ctx, &store.link);
    TRY(link_send(ctx, &store.link, LINK_DONE, STR(""), STR("")));
    pthread_t watcher;
    if (!thread_start(&watcher, exit_on_hangup, (void *)(intptr_t)socket))
        return raise_error(ctx, E_INTERNAL_ERROR, "The system refused a thread.");
    Workplace workplace = {engine.threads, engine.sources, &store.pieces};
    Arena *own = ctx->arena;
    for (Status status = OK; status == OK; ctx->arena = own) {
        ctx->arena = arena_create(ctx->pool);
        status = serve_task(ctx, host, workplace, &store.link);
        arena_release(ctx->arena);
    }
    return store.link.is_broken ? OK : FAILED;
}
