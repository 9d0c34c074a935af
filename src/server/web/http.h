// A small, strict HTTP/1.1 server on loopback: one request for each connection, and none with a
// body. It refuses what a page from another site could make a browser send.
#pragma once

#include "base/context.h"

typedef struct HttpServer HttpServer;

typedef struct {
    const char *method, *path, *query;
    const char *host, *origin, *authorization, *fetch_site, *requested_with; // NULL when absent
} HttpRequest;

typedef struct {
    int status;
    const char *type;
    Str body;
} HttpResponse;

// Called on any thread. The response may live in the arena.
typedef HttpResponse HttpHandler(void *argument, Arena *arena, const HttpRequest *request);

Status http_server_start(Ctx *ctx, int port, HttpHandler *handler, void *argument,
                         HttpServer **out);
int http_server_port(const HttpServer *server);
void http_server_free(HttpServer *server); // stops it, and waits for the handlers

// Reads a request up to its blank line. Returns 200, or the status to refuse it with.
int http_request_parse(Arena *arena, Str head, HttpRequest *out);
// One whose body only says what the status means.
HttpResponse http_plain(Arena *arena, int status);
