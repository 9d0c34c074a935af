#include "server/socket.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

Status raise_cannot_listen(Ctx *ctx, const char *host, int port, const char *reason) {
    return raise_error(ctx, E_UNNAMED, "Cannot listen on %s port %d: %s.", host, port, reason);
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

int socket_port(int listener) {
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

Status socket_listen(Ctx *ctx, const char *host, int port, const char *refusal, int *out) {
    if (port < 0 || port > UINT16_MAX)
        return raise_cannot_listen(ctx, host, port, "a port is a number from 0 to 65535");
    char service[8];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *addresses;
    int failure = getaddrinfo(host, service, &wanted, &addresses);
    if (failure != 0)
        return raise_cannot_listen(ctx, host, port, gai_strerror(failure));
    if (refusal && !are_all_loopback(addresses)) {
        freeaddrinfo(addresses);
        return raise_cannot_listen(ctx, host, port, refusal);
    }
    *out = -1;
    for (const struct addrinfo *address = addresses; address && *out < 0;
         address = address->ai_next)
        *out = listen_at(address);
    int reason = errno;
    freeaddrinfo(addresses);
    return *out >= 0 ? OK : raise_cannot_listen(ctx, host, port, strerror(reason));
}
