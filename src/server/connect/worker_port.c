// The second port, through which the function of a foreachBatch reaches its session.
#include "server/connect/service.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>

static Status open_port(Ctx *ctx, Service *service) {
    uint64_t secret[2];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return raise_error(ctx, E_INTERNAL_ERROR, "The system gave no random bytes for a token.");
    free(service->workers_token); // of an attempt that failed
    service->workers_token =
        heap_string(arena_printf(ctx->arena, "%016" PRIx64 "%016" PRIx64, secret[0], secret[1]));
    GrpcOptions options = {"127.0.0.1", .token = service->workers_token, .pool = service->pool};
    service_offer(service, &options);
    return grpc_start(ctx, &options, &service->for_workers);
}

Status service_open_to_workers(Ctx *ctx, Service *service, int *port, const char **token) {
    LOCKED(&service->lock);
    if (service->is_stopping)
        return raise_error(ctx, E_INVALID_HANDLE__SESSION_CLOSED, "The server is stopping.");
    if (!service->for_workers)
        TRY(open_port(ctx, service));
    *port = grpc_port(service->for_workers);
    *token = service->workers_token;
    return OK;
}

void service_close_to_workers(Service *service) {
    if (service->for_workers) {
        grpc_stop(service->for_workers);
        grpc_free(service->for_workers);
    }
    free(service->workers_token);
}
