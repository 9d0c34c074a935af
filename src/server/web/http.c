#include "server/web/http.h"

#include "base/thread.h"
#include "server/socket.h"
#include "server/workers.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LONGEST_HEAD = 16 << 10,
    MOST_CONNECTIONS = 64,
    CONNECTION_MILLISECONDS = 10000, // for the whole exchange
    BACK_OFF_MILLISECONDS = 100,
};

static const char common_headers[] =
    "Cache-Control: no-store\r\n"
    "Connection: close\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n";

struct HttpServer {
    HttpHandler *handler;
    void *argument;
    MemoryPool *pool; // its own, so that it answers however short of memory queries are
    Workers *workers;
    int listener, stop_event;
    atomic_size_t connection_count;
};

typedef struct {
    HttpServer *server;
    Arena *arena; // holds this
    int socket;
    int64_t opened_at;
} Exchange;

static const char *reason_of(int status) {
    switch (status) {
    case 200: return "OK";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 413: return "Content Too Large";
    case 431: return "Request Header Fields Too Large";
    case 503: return "Service Unavailable";
    case 505: return "HTTP Version Not Supported";
    default: return "Bad Request";
    }
}

HttpResponse http_plain(Arena *arena, int status) {
    return (HttpResponse){status, "text/plain",
                          str_of(arena_printf(arena, "%s\n", reason_of(status)))};
}

// ---- One connection

// False once its time is up, or the server is stopping.
static bool wait_for(const Exchange *exchange, short event) {
    int64_t left = CONNECTION_MILLISECONDS - (clock_nanoseconds() - exchange->opened_at) / 1000000;
    struct pollfd events[] = {{exchange->socket, event}, {exchange->server->stop_event, POLLIN}};
    return left > 0 && poll(events, COUNT_OF(events), (int)left) != 0 && !events[1].revents;
}

// Zero at the end.
static size_t receive(const Exchange *exchange, char *into, size_t room) {
    while (wait_for(exchange, POLLIN)) {
        ssize_t size = recv(exchange->socket, into, room, 0);
        if (size >= 0 || (errno != EAGAIN && errno != EINTR))
            return (size_t)MAX(size, 0);
    }
    return 0;
}

static void send_all(const Exchange *exchange, Str bytes) {
    while (bytes.length > 0 && wait_for(exchange, POLLOUT)) {
        ssize_t size = send(exchange->socket, bytes.data, bytes.length, MSG_NOSIGNAL);
        if (size < 0 && errno != EAGAIN && errno != EINTR)
            return;
        bytes = str_slice(bytes, (size_t)MAX(size, 0), bytes.length);
    }
}

static void respond(const Exchange *exchange, HttpResponse response, bool has_body) {
    Text out = {exchange->arena};
    text_printf(
        &out,
        "HTTP/1.1 %d %s\r\nContent-Type: %s; charset=utf-8\r\nContent-Length: %zu\r\n%s%s\r\n",
        response.status, reason_of(response.status), response.type, response.body.length,
        response.status == 401 ? "WWW-Authenticate: Bearer\r\n" : "", common_headers);
    text_append(&out, has_body ? response.body : STR(""));
    send_all(exchange, text_str(&out));
}

static void answer(const Exchange *exchange, char *head) {
    Arena *arena = exchange->arena;
    size_t length = 0;
    while (length < LONGEST_HEAD && !memmem(head, length, "\r\n\r\n", 4)) {
        size_t size = receive(exchange, head + length, LONGEST_HEAD - length);
        if (size == 0)
            return;
        length += size;
    }
    HttpRequest request = {.method = ""};
    int status = memmem(head, length, "\r\n\r\n", 4)
                     ? http_request_parse(arena, (Str){head, length}, &request)
                     : 431;
    const HttpServer *server = exchange->server;
    respond(exchange,
            status == 200 ? server->handler(server->argument, arena, &request)
                          : http_plain(arena, status),
            strcmp(request.method, "HEAD") != 0);
}

static void close_exchange(Exchange *exchange) {
    close(exchange->socket);
    exchange->server->connection_count--;
    arena_release(exchange->arena);
}

static void serve(void *argument) {
    Exchange *exchange = argument;
    char *buffer = arena_bytes(exchange->arena, LONGEST_HEAD);
    answer(exchange, buffer);
    shutdown(exchange->socket, SHUT_WR);
    while (receive(exchange, buffer, LONGEST_HEAD) > 0) // closing on unread bytes loses the answer
        continue;
    close_exchange(exchange);
}

// ---- Listening

static bool accept_one(HttpServer *server) {
    if (server->connection_count >= MOST_CONNECTIONS)
        return false;
    int socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0)
        return false;
    Arena *arena = arena_create(server->pool);
    Exchange *exchange = NEW(arena, Exchange, server, arena, socket, clock_nanoseconds());
    server->connection_count++;
    if (!workers_run(server->workers, serve, exchange))
        close_exchange(exchange);
    return true;
}

static void accept_connections(void *argument) {
    HttpServer *server = argument;
    struct pollfd events[] = {{server->stop_event, POLLIN}, {server->listener, POLLIN}};
    while (!events[0].revents)
        if (poll(events, COUNT_OF(events), -1) > 0 && events[1].revents && !accept_one(server))
            poll(events, 1, BACK_OFF_MILLISECONDS);
}

Status http_server_start(Ctx *ctx, int port, HttpHandler *handler, void *argument,
                         HttpServer **out) {
    static const char host[] = "127.0.0.1";
    enum { POOL_SIZE = 256 << 20 };
    int listener = -1;
    TRY(socket_listen(ctx, host, port, NULL, &listener));
    HttpServer *server = heap_allocate(sizeof *server);
    *server = (HttpServer){handler,       argument, pool_new(POOL_SIZE),
                           workers_new(), listener, eventfd(0, EFD_CLOEXEC)};
    if (server->stop_event < 0 || !workers_run(server->workers, accept_connections, server)) {
        http_server_free(server);
        return raise_cannot_listen(ctx, host, port, "the system has no thread or file to spare");
    }
    *out = server;
    return OK;
}

int http_server_port(const HttpServer *server) { return socket_port(server->listener); }

void http_server_free(HttpServer *server) {
    eventfd_write(server->stop_event, 1);
    workers_free(server->workers);
    close(server->listener);
    close(server->stop_event);
    pool_free(server->pool);
    free(server);
}
