// HTTP requests through libcurl, with retries. Connections are kept and shared between threads.
#pragma once

#include "base/settings.h"

enum { HTTP_OK = 200, HTTP_PARTIAL = 206, HTTP_FORBIDDEN = 403, HTTP_NOT_FOUND = 404 };

typedef struct {
    const char *method, *url;
    const char *subject; // what errors call it
    SettingList headers;
    Str body;
    // To ask for `size` bytes from `offset`. They are put here even if the server sends all it has.
    struct {
        void *into;
        int64_t offset;
        size_t size;
    } range;
    int64_t attempts;        // in all; 0 for the usual number
    int64_t timeout_seconds; // of silence; likewise
    bool follows_redirects, avoids_proxy;
} HttpRequest;

typedef struct {
    long status;
    SettingList headers;
    Str body;          // unless it went into the range
    size_t range_size; // the bytes that did
    int64_t size;      // of the whole resource; -1 if the server does not say
    int64_t modified;  // nanoseconds since 1970, or 0
} HttpResponse;

// A lost connection or a busy server is tried again after growing pauses. Fails only when there is
// no response: its status is for the caller to judge. The response is in ctx->arena.
Status http_send(Ctx *ctx, const HttpRequest *request, HttpResponse *out);

// A random share of the pause keeps many clients from coming back together.
Status pause_about(Ctx *ctx, int64_t milliseconds);

static inline bool http_succeeded(const HttpResponse *response) {
    return response->status / 100 == 2;
}

// Not FAILED_READ_FILE, so that `ignoreCorruptFiles` never drops a file over a bad connection.
#define raise_remote(ctx, ...) raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, __VA_ARGS__)
