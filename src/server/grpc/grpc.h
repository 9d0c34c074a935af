// A gRPC server over HTTP/2, with or without TLS. It moves bytes and knows nothing of their
// meaning.
#pragma once

#include "base/context.h"

typedef struct GrpcServer GrpcServer;
typedef struct GrpcCall GrpcCall;
typedef LIST(Str) GrpcMessages;

enum { GRPC_MAX_MESSAGE_SIZE = 128 << 20, GRPC_LONGEST_HEADER = 8192 };

typedef enum {
    GRPC_OK = 0,
    GRPC_CANCELED = 1,
    GRPC_INVALID_ARGUMENT = 3,
    GRPC_NOT_FOUND = 5,
    GRPC_ALREADY_EXISTS = 6,
    GRPC_RESOURCE_EXHAUSTED = 8,
    GRPC_UNIMPLEMENTED = 12,
    GRPC_INTERNAL = 13,
    GRPC_UNAUTHENTICATED = 16,
} GrpcCode;

typedef struct {
    const char *path; // /package.Service/Method
    // It runs on its connection's thread, so it is never kept waiting by other calls, and must not
    // keep them waiting: no grpc_send. Other methods run on threads from thread_start.
    bool is_quick;
    bool takes_stream; // of requests; the others take exactly one
    // Its handler starts with the headers, and takes the requests with grpc_receive. It may retain
    // the call's arena, but not use it.
    bool starts_early;
    const void *meaning; // for the service
} GrpcMethod;

typedef struct {
    const char *host;
    int port;
    const char *token;             // or NULL
    const char *certificate, *key; // PEM files; NULL for no TLS
    bool may_admit_anyone;         // on an address other than loopback, with no token
    MemoryPool *pool;
    const GrpcMethod *methods;
    size_t method_count;
    void *service;
    // Called once all of a call's requests are in. It must end with grpc_reply or grpc_finish.
    void (*handle)(void *service, const GrpcMethod *method, GrpcCall *call);
    void (*tidy)(void *service); // optional; called about once a minute
    // Optional, and called on a connection's thread: whether a call may come in although its
    // authorization is not the token. It may not call the functions below.
    bool (*admits)(void *service, Str authorization, const char *token);
    // Optional: each connection has this much state, zeroed at first, and is forgotten on closing.
    size_t state_size;
    void (*forget)(void *service, void *state);
} GrpcOptions;

Status grpc_start(Ctx *ctx, const GrpcOptions *options, GrpcServer **out);
int grpc_port(const GrpcServer *server);
void grpc_stop(GrpcServer *server); // closes every connection
void grpc_free(GrpcServer *server); // after grpc_stop; waits for the handlers

// ---- For a call's handler

Arena *grpc_arena(GrpcCall *call); // holds the requests; the handler may use and retain it
GrpcMessages grpc_requests(const GrpcCall *call);
// Waits for that request. False if it will not come, because all have or the call has broken off.
bool grpc_receive(GrpcCall *call, size_t index, Str *out);
bool grpc_has_all_requests(GrpcCall *call);
// These are "" if there is no such header.
const char *grpc_authorization(const GrpcCall *call);
const char *grpc_cookies(const GrpcCall *call);
void *grpc_connection_state(const GrpcCall *call);
// Before anything is sent; a later value replaces an earlier one. `name` is static.
void grpc_add_header(GrpcCall *call, const char *name, const char *value);

// Sends one message of a stream, waiting while the client is behind. With `more_follows` at once,
// it may share a write with what follows. False if the client has gone.
bool grpc_send(GrpcCall *call, Str message, bool more_follows);
// These end the call, and do not wait. The reply must live in the call's arena.
void grpc_reply(GrpcCall *call, Str message);
void grpc_finish(GrpcCall *call, GrpcCode code, Str message, Str details);

// Has `gone(argument)` called if the client leaves before the call ends, or has left. It runs under
// a lock, so it should only set flags. NULL stops the watch.
void grpc_watch(GrpcCall *call, void (*gone)(void *), void *argument);
// From now on, grpc_send drops the client rather than wait for it. Safe from any thread.
void grpc_stop_waiting(GrpcCall *call);
