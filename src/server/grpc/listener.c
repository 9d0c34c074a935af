#include "server/grpc/connection.h"

#include "server/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { TIDY_MILLISECONDS = 60000, BACK_OFF_MILLISECONDS = 100 };

static void accept_one(GrpcServer *server) {
    int socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket >= 0) {
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
        connection_open(server, socket);
    } else if (errno != EAGAIN) { // most likely out of file descriptors
        poll(&(struct pollfd){server->stop_event, POLLIN}, 1, BACK_OFF_MILLISECONDS);
    }
}

static void accept_connections(void *argument) {
    GrpcServer *server = argument;
    int64_t tidied_at = clock_nanoseconds();
    struct pollfd events[] = {{server->stop_event, POLLIN}, {server->listener, POLLIN}};
    while (!events[0].revents) {
        if (poll(events, COUNT_OF(events), TIDY_MILLISECONDS) > 0 && events[1].revents)
            accept_one(server);
        if (server->options.tidy &&
            (clock_nanoseconds() - tidied_at) / 1000000 >= TIDY_MILLISECONDS) {
            server->options.tidy(server->options.service);
            tidied_at = clock_nanoseconds();
        }
    }
}

Status grpc_start(Ctx *ctx, const GrpcOptions *options, GrpcServer **out) {
    int listener = -1;
    const char *refusal = "whoever could reach it could act as this account. Set "
                          "SPARK_CONNECT_AUTHENTICATE_TOKEN, or pass --admit-anyone";
    TRY(socket_listen(ctx, options->host, options->port,
                      options->token || options->may_admit_anyone ? NULL : refusal, &listener));
    GrpcServer *server = heap_allocate(sizeof *server);
    *server = (GrpcServer){*options, workers_new(), listener, socket_port(listener),
                           eventfd(0, EFD_CLOEXEC)};
    if (options->certificate &&
        tls_identity_load(ctx, options->certificate, options->key, &server->identity) != OK) {
        grpc_free(server);
        return FAILED;
    }
    if (server->stop_event < 0 || !workers_run(server->workers, accept_connections, server)) {
        grpc_free(server);
        return raise_cannot_listen(ctx, options->host, options->port,
                                   "the system has no thread or file to spare");
    }
    *out = server;
    return OK;
}

int grpc_port(const GrpcServer *server) { return server->port; }

void grpc_stop(GrpcServer *server) { eventfd_write(server->stop_event, 1); }

void grpc_free(GrpcServer *server) {
    workers_free(server->workers);
    tls_identity_free(server->identity);
    close(server->listener);
    close(server->stop_event);
    free(server);
}
