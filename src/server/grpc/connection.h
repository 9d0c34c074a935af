// What the files of the gRPC server share.
//
// A connection has a thread that reads from its socket. Whoever has something to send takes the
// connection's lock and writes it at once, and leaves to that thread only what would have blocked.
#pragma once

#include "base/thread.h"
#include "server/grpc/grpc.h"
#include "server/grpc/tls.h"
#include "server/workers.h"

#include <nghttp2/nghttp2.h>

enum { GRPC_PREFIX_SIZE = 5 }; // before each message: a compression flag and a big-endian length

struct GrpcServer {
    GrpcOptions options;
    Workers *workers;
    int listener, port;
    int stop_event;        // readable for good once the server is stopping
    TlsIdentity *identity; // or NULL
};

typedef struct {
    GrpcServer *server;
    Arena *arena; // holds this; each call keeps it alive
    int socket;
    int wake_event; // tells the thread to wait for room in the socket
    pthread_mutex_t lock;
    pthread_cond_t progress; // bytes went out or came in, or a call closed
    nghttp2_session *http;
    GrpcCall *calls; // those whose streams are open
    GrpcCall *ready; // those whose requests have just come in
    Text output;     // frames that are gathered for one write
    size_t written;  // of `output`
    bool is_broken;
    Tls *tls;    // or NULL; with it, `output` is encrypted
    void *state; // the service's
} Connection;

struct GrpcCall {
    Connection *connection;
    Arena *arena; // holds this; the stream and the handler each have a reference
    GrpcCall *next, *next_ready;
    int32_t stream;
    const GrpcMethod *method;
    const char *authorization, *cookies;

    GrpcMessages requests;
    uint8_t prefix_in[GRPC_PREFIX_SIZE];
    size_t prefix_received;
    char *body_in; // where the rest of the last request goes
    size_t body_missing;
    bool has_all_requests;

    uint8_t prefix_out[GRPC_PREFIX_SIZE];
    Str unsent[2]; // what is left of the prefix and of the message that is being sent
    LIST(nghttp2_nv) headers;
    nghttp2_nv trailers[3];
    size_t trailer_count; // not zero once the call has ended
    bool has_answered, is_closed, may_not_wait;
    void (*gone)(void *);
    void *gone_argument;
};

// Serves the socket on a thread of its own, and closes it.
void connection_open(GrpcServer *server, int socket);

// ---- The rest is called under the connection's lock.

// Gathers the frames that flow control allows, and writes what the socket takes. With `may_hold`,
// a small remainder stays for the next call.
void connection_flush(Connection *connection, bool may_hold);

GrpcCall *call_new(Connection *connection, int32_t stream);
void call_take_header(GrpcCall *call, Str name, Str value);
// This and call_end_requests return whether it is now to be handled.
bool call_end_headers(GrpcCall *call);
void call_take_data(GrpcCall *call, Str data);
bool call_end_requests(GrpcCall *call);
void call_move_unsent(GrpcCall *call, size_t size, Text *to);
void call_close(GrpcCall *call); // drops the stream's reference

// Without the lock. Runs the handler or starts it, and drops one reference when it is done.
void call_dispatch(GrpcCall *call);
