#include "server/server.h"

#include "server/connect/service.h"
#include "server/flight/flight.h"
#include "server/web/site.h"

#include <stdlib.h>

// What it does not serve is NULL.
struct Server {
    char *token;
    Service service;
    GrpcServer *grpc;
    Flight *flight;
    GrpcServer *flight_grpc;
    Site site;
    HttpServer *http;
};

static Status start_listening(Ctx *ctx, Server *server, const ServerOptions *options) {
    const GrpcOptions common = {
        .host = options->host ? options->host : "127.0.0.1",
        .token = server->token,
        .certificate = options->certificate,
        .key = options->key,
        .may_admit_anyone = options->may_admit_anyone,
        .pool = server->service.pool,
    };
    GrpcOptions connect = common, flight = common;
    connect.port = options->port;
    service_offer(&server->service, &connect);
    connect.tidy = service_expire_idle;
    TRY(grpc_start(ctx, &connect, &server->grpc));
    if (options->serves_flight) {
        flight.port = options->flight_port;
        server->flight = flight_new(server->service.engine, &flight);
        TRY(grpc_start(ctx, &flight, &server->flight_grpc));
    }
    if (options->serves_page)
        TRY(http_server_start(ctx, options->page_port, site_respond, &server->site, &server->http));
    return OK;
}

Status server_start(Engine *engine, const ServerOptions *options, Error *error, Server **out) {
    Server *server = heap_allocate(sizeof *server);
    server->token = options->token ? heap_string(options->token) : NULL;
    server->service =
        (Service){engine, engine_pool(engine), PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    server->site = (Site){engine, server->token};
    Ctx ctx = {0};
    if (start_listening(&ctx, server, options) != OK) {
        *error = ctx.error;
        server_free(server);
        return FAILED;
    }
    *out = server;
    return OK;
}

int server_port(const Server *server) { return grpc_port(server->grpc); }
int server_flight_port(const Server *server) { return grpc_port(server->flight_grpc); }
int server_page_port(const Server *server) { return http_server_port(server->http); }

bool server_drain(Server *server) {
    server->site.is_stopping = true;
    bool is_flight_idle = !server->flight || flight_drain(server->flight);
    return operations_drain(&server->service) && is_flight_idle;
}

void server_free(Server *server) {
    if (server->grpc)
        grpc_stop(server->grpc);
    if (server->flight_grpc)
        grpc_stop(server->flight_grpc);
    if (server->http)
        http_server_free(server->http);
    if (server->flight)
        flight_close(server->flight);
    service_close(&server->service);
    service_close_to_workers(&server->service);
    if (server->flight_grpc)
        grpc_free(server->flight_grpc);
    if (server->grpc)
        grpc_free(server->grpc);
    flight_free(server->flight);
    free(server->token);
    free(server);
}
