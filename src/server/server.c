#include "server/server.h"

#include "server/connect/service.h"

#include <stdlib.h>

struct Server {
    Service service;
    GrpcServer *grpc;
    char *token;
};

Status server_start(Engine *engine, const ServerOptions *options, Error *error, Server **out) {
    Server *server = heap_allocate(sizeof *server);
    server->service =
        (Service){engine, engine_pool(engine), PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    server->token = options->token ? heap_string(options->token) : NULL;
    GrpcOptions grpc_options = {
        .host = options->host ? options->host : "127.0.0.1",
        .port = options->port,
        .token = server->token,
        .certificate = options->certificate,
        .key = options->key,
        .may_admit_anyone = options->may_admit_anyone,
        .pool = server->service.pool,
        .methods = connect_methods,
        .method_count = connect_method_count,
        .service = &server->service,
        .handle = service_handle,
        .tidy = service_expire_idle,
    };
    Ctx ctx = {0};
    if (grpc_start(&ctx, &grpc_options, &server->grpc) != OK) {
        *error = ctx.error;
        free(server->token);
        free(server);
        return FAILED;
    }
    *out = server;
    return OK;
}

int server_port(const Server *server) { return grpc_port(server->grpc); }
bool server_drain(Server *server) { return operations_drain(&server->service); }
void server_stop(Server *server) { grpc_stop(server->grpc); }
void server_wait(Server *server) { grpc_wait(server->grpc); }

void server_free(Server *server) {
    grpc_stop(server->grpc);
    service_close(&server->service);
    grpc_free(server->grpc);
    free(server->token);
    free(server);
}
