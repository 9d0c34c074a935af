// The web page, the data behind it, /metrics and /health.
#pragma once

#include "server/web/http.h"
#include "session/session.h"

typedef struct {
    Engine *engine;
    const char *token; // or NULL
    atomic_bool is_stopping;
} Site;

HttpResponse site_respond(void *site, Arena *arena, const HttpRequest *request); // an HttpHandler
// In Prometheus's text format.
Str metrics_text(Engine *engine, Arena *arena);
