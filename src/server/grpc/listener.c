#include "server/grpc/connection.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { TIDY_MILLISECONDS = 60000, BACK_OFF_MILLISECONDS = 100 };

static Status raise_cannot_listen(Ctx *ctx, const GrpcOptions *options, const char *reason) {
    return raise_error(ctx, E_UNNAMED, "Cannot listen on %s port %d: %s.", options->host,
                       options->port, reason);
}

static int listen_at(const struct addrinfo *address) {
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    int reason = errno;
    close(listener);
    errno = reason;
    return -1;
}

typedef union {
    struct sockaddr any;
    struct sockaddr_in version_4;
    struct sockaddr_in6 version_6;
} Address;

static int bound_port(int listener) {
    Address address = {0};
    getsockname(listener, &address.any, &(socklen_t){sizeof address});
    return ntohs(address.any.sa_family == AF_INET6 ? address.version_6.sin6_port
                                                   : address.version_4.sin_port);
}

static bool are_all_loopback(const struct addrinfo *addresses) {
    for (; addresses; addresses = addresses->ai_next) {
        const Address *address = (const Address *)addresses->ai_addr;
        if (addresses->ai_family == AF_INET6
                ? !IN6_IS_ADDR_LOOPBACK(&address->version_6.sin6_addr)
                : ntohl(address->version_4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET)
            return false;
    }
    return true;
}

static Status open_listener(Ctx *ctx, const GrpcOptions *options, int *out) {
    if (options->port < 0 || options->port > UINT16_MAX)
        return raise_cannot_listen(ctx, options, "a port is a number from 0 to 65535");
    char port[8];
    snprintf(port, sizeof port, "%d", options->port);
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *addresses;
    int failure = getaddrinfo(options->host, port, &wanted, &addresses);
    if (failure != 0)
        return raise_cannot_listen(ctx, options, gai_strerror(failure));
    if (!options->token && !options->may_admit_anyone && !are_all_loopback(addresses)) {
        freeaddrinfo(addresses);
        return raise_cannot_listen(ctx, options,
                                   "whoever could reach it could act as this account. Set "
                                   "SPARK_CONNECT_AUTHENTICATE_TOKEN, or pass --admit-anyone");
    }
    *out = -1;
    for (const struct addrinfo *address = addresses; address && *out < 0;
         address = address->ai_next)
        *out = listen_at(address);
    int reason = errno;
    freeaddrinfo(addresses);
    return *out >= 0 ? OK : raise_cannot_listen(ctx, options, strerror(reason));
}

static bool wait_for_stop(const GrpcServer *server, int milliseconds) {
    return poll(&(struct pollfd){server->stop_event, POLLIN}, 1, milliseconds) > 0;
}

static void accept_one(GrpcServer *server) {
    int socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket >= 0) {
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
        connection_open(server, socket);
    } else if (errno != EAGAIN) {
        wait_for_stop(server, BACK_OFF_MILLISECONDS); // most likely out of file descriptors
    }
}

static void accept_connections(void *argument) {
    GrpcServer *server = argument;
    int64_t tidied_at = clock_nanoseconds();
    struct pollfd events[] = {{server->stop_event, POLLIN}, {server->listener, POLLIN}};
    while (!events[0].revents) {
        if (poll(events, COUNT_OF(events), TIDY_MILLISECONDS) > 0 && events[1].revents)
            accept_one(server);
        if ((clock_nanoseconds() - tidied_at) / 1000000 >= TIDY_MILLISECONDS) {
            server->options.tidy(server->options.service);
            tidied_at = clock_nanoseconds();
        }
    }
}

Status grpc_start(Ctx *ctx, const GrpcOptions *options, GrpcServer **out) {
    int listener = -1;
    TRY(open_listener(ctx, options, &listener));
    GrpcServer *server = heap_allocate(sizeof *server);
    *server = (GrpcServer){*options, workers_new(), listener, bound_port(listener),
                           eventfd(0, EFD_CLOEXEC)};
    if (options->certificate &&
        tls_identity_load(ctx, options->certificate, options->key, &server->identity) != OK) {
        grpc_free(server);
        return FAILED;
    }
    if (server->stop_event < 0 || !workers_run(server->workers, accept_connections, server)) {
        grpc_free(server);
        return raise_cannot_listen(ctx, options, "the system has no thread or file to spare");
    }
    *out = server;
    return OK;
}

int grpc_port(const GrpcServer *server) { return server->port; }

void grpc_stop(GrpcServer *server) { eventfd_write(server->stop_event, 1); }

void grpc_wait(GrpcServer *server) {
    while (!wait_for_stop(server, -1))
        continue;
}

void grpc_free(GrpcServer *server) {
    workers_free(server->workers);
    tls_identity_free(server->identity);
    close(server->listener);
    close(server->stop_event);
    free(server);
}
