// Spark Connect's service: what its methods share.
#pragma once

#include "base/hash.h"
#include "base/thread.h"
#include "base/uuid.h"
#include "server/connect/protocol.h"
#include "server/grpc/grpc.h"
#include "session/activity/activity.h"

typedef struct Operation Operation;
typedef struct Client Client;

// The last ids that went out of use, so that a late request can be told from a new one.
typedef struct {
    uint64_t hashes[1024];
    size_t added;
} RetiredIds;

void retired_add(RetiredIds *retired, const char *id);
bool retired_has(const RetiredIds *retired, const char *id);

typedef struct {
    Engine *engine;
    MemoryPool *pool;
    pthread_mutex_t lock;    // over the clients, their operations, artifacts and errors
    pthread_cond_t detached; // a call has let go of its operation
    Client *clients;
    RetiredIds closed; // of clients
    bool is_draining, is_stopping;
    GrpcServer *for_workers; // NULL until it is needed
    char *workers_token;
} Service;

// A named blob in an arena of its own.
typedef struct {
    Arena *arena;
    const char *name;
    Str bytes;
} Blob;

enum { KEPT_ERRORS = 16 };

// The server's side of one SparkSession. To keep it, retain its arena.
struct Client {
    Service *service;
    Arena *arena;
    const char *key; // the user's id and the session's
    const char *id, *server_side_id;
    Session *session;
    Client *next;
    int64_t used_at;
    bool is_closed;
    Operation *operations;
    RetiredIds released; // of operations
    Map abandoned; // all that we released unasked, since the client may still come back for one
    RetiredIds created; // plan ids of createTable, whose DataFrame then only reads the table
    LIST(Blob) artifacts;
    Blob errors[KEPT_ERRORS]; // the last ones' details, by id
    size_t error_count;
};

// One call, while it is handled.
typedef struct {
    Service *service;
    GrpcCall *call;
    Arena *arena; // the call's
    Ctx *ctx;     // the query's, once there is one
    Proto *message;
    const char *user_id, *session_id;
    const char *client_type; // of a request with a plan; else NULL
    Client *client;          // NULL if the method does without, and the session is not there
    Query *query;
    Text reply; // of a method that has one; the session's ids are in it already
} Request;

// ---- service.c

void service_offer(Service *service, GrpcOptions *options); // fills in the methods
Query *request_start_query(Request *request);               // it is freed with the request

// ---- worker_port.c

// Listens on loopback too, with a token of its own and no TLS.
Status service_open_to_workers(Ctx *ctx, Service *service, int *port, const char **token);
void service_close_to_workers(Service *service); // after service_close

// ---- clients.c

typedef enum { CLIENT_CREATED, CLIENT_REQUIRED, CLIENT_OPTIONAL } ClientNeed;

// Sets request->client, retained. `observed_id` is the server-side id that the caller knows, or "".
Status client_find(Request *request, ClientNeed need, const char *observed_id);
void service_expire_idle(void *service);
void service_close(Service *service); // closes every session, and refuses new ones

Status handle_release_session(Request *request);
Status handle_clone_session(Request *request);

// ---- operations.c

Status handle_execute_plan(Request *request);
Status handle_reattach_execute(Request *request);
Status handle_release_execute(Request *request);
Status handle_interrupt(Request *request);

// Under the service's lock: stops the client's operations that have been without a reader since
// before `time`, or all for INT64_MAX. They join `released`, to be freed outside the lock.
void operations_release_idle(Client *client, int64_t time, Operation **released);
void operations_free(Operation *released);
// Refuses new operations. Returns whether no call is attached to any of the others.
bool operations_drain(Service *service);

// ---- The other methods, each in its file

Status handle_analyze_plan(Request *request);
Status handle_config(Request *request);
Status handle_add_artifacts(Request *request);
Status handle_artifact_status(Request *request);
Status handle_fetch_error_details(Request *request);

// The cached blob of that hash, which then lasts as long as ctx->arena.
Status artifact_find_cached(Ctx *ctx, Client *client, const char *hash, Str *out);
// Ends the call with the error in request->ctx.
void request_fail(Request *request);

#define STREAMING_EXCEPTION "org.apache.spark.sql.streaming.StreamingQueryException"
