#include "pyworker/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum { HEADER_SIZE = 9, MILLISECONDS_BETWEEN_CHECKS = 20 };

static Status raise_crashed(Ctx *ctx, Str how) {
    return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,
                    "Python worker exited unexpectedly (crashed): %.*s.", STR_ARGUMENTS(how));
}

static Status wait_until(const Channel *channel, short event) {
    struct pollfd worker = {channel->socket, event};
    do {
        TRY(check_limits(channel->ctx));
        if (channel->stopping && *channel->stopping)
            return raise_error(channel->ctx, E_OPERATION_CANCELED, "The operation was canceled.");
    } while (poll(&worker, 1, MILLISECONDS_BETWEEN_CHECKS) <= 0);
    return OK;
}

// Moves all the bytes, in the direction that `event` names.
static Status transfer(const Channel *channel, short event, char *bytes, size_t size) {
    while (size > 0) {
        ssize_t moved = event == POLLIN
                            ? recv(channel->socket, bytes, size, MSG_DONTWAIT)
                            : send(channel->socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved > 0) {
            bytes += moved;
            size -= (size_t)moved;
        } else if (moved < 0 && (errno == EAGAIN || errno == EINTR)) {
            TRY(wait_until(channel, event));
        } else if (channel->peer) {
            return raise_as(channel->ctx, EXCEPTION_SPARK, E_UNNAMED,
                            "%s has ended; the engine's standard error may say why.",
                            channel->peer);
        } else {
            return raise_crashed(channel->ctx, STR("the engine's standard error may say why"));
        }
    }
    return OK;
}

Status channel_send(const Channel *channel, MessageKind kind, Str body) {
    return channel_send_parts(channel, kind, STR(""), body);
}

Status channel_send_parts(const Channel *channel, MessageKind kind, Str head, Str body) {
    char header[HEADER_SIZE] = {(char)kind};
    memcpy(header + 1, &(uint64_t){head.length + body.length}, sizeof(uint64_t));
    TRY(transfer(channel, POLLOUT, header, sizeof header));
    TRY(transfer(channel, POLLOUT, (char *)head.data, head.length));
    return transfer(channel, POLLOUT, (char *)body.data, body.length);
}

Status channel_receive(const Channel *channel, Arena *arena, MessageKind *kind, Str *body) {
    char header[HEADER_SIZE];
    TRY(transfer(channel, POLLIN, header, sizeof header));
    size_t size = load_64(header + 1);
    char *bytes = arena_reserve(channel->ctx, arena, size);
    if (!bytes)
        return FAILED;
    TRY(transfer(channel, POLLIN, bytes, size));
    *kind = (MessageKind)header[0];
    *body = (Str){bytes, size};
    return *kind == MESSAGE_KILLED ? raise_crashed(channel->ctx, *body) : OK;
}
