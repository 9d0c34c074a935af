// What the files of the Flight SQL service share.
#pragma once

#include "base/thread.h"
#include "server/flight/flight.h"
#include "session/activity/activity.h"

#define PROTO_FIELDS "server/flight/fields.def"
#include "encoding/protobuf_accessors.h"

// A statement as a client has given it.
typedef struct {
    Str text;
    bool is_substrait;
    SpecLocal parameters; // it has no type until rows are bound
    Arena *parameters_arena;
} FlightStatement;

// A prepared statement, or a result that has a ticket. Only its own session can find it.
typedef struct Handle {
    Arena *arena; // holds this
    const char *id;
    struct Handle *next;
    FlightStatement statement;
    Query *query; // of a result; else NULL
    int64_t made_at;
    bool is_being_read;
} Handle;

typedef struct FlightSession {
    Arena *arena; // holds this; the list and each call have a reference
    const char *id;
    Session *session;
    struct FlightSession *next;
    Handle *handles;
    size_t handle_count, call_count;
    int64_t used_at, timeout;
    bool is_login;       // so its id is also a bearer token
    bool is_known_by_id; // to its client, so it can outlast its connection
    bool is_closed;
} FlightSession;

struct Flight {
    Engine *engine;
    MemoryPool *pool;
    pthread_mutex_t lock; // over the sessions, their handles, and the connections' states
    FlightSession *sessions;
    size_t session_count, call_count;
    bool is_draining, is_stopping;
};

// One call, while it is handled.
typedef struct {
    Flight *flight;
    GrpcCall *call;
    Str message; // the first
    FlightSession *session;
    Query *query; // NULL once a handle has taken it
    Ctx *ctx;     // the call's own; its arena keeps the messages
    ProtoReader *reader;
} FlightCall;

// The contents of a google.protobuf.Any.
typedef struct {
    const char *name; // without its package
    Str value, whole;
} Packed;

// ---- service.c

ProtoReader *flight_reader_new(Arena *arena);
Packed packed_open(ProtoReader *reader, Str any);
Str packed_new(Arena *arena, const char *name, Str value);
Status flight_open_descriptor(FlightCall *call, Proto *descriptor, Packed *out);
Status flight_send(FlightCall *call, Str message);
// Ends whatever query the call had, and starts one that keeps its arena.
Query *flight_start_query(FlightCall *call);
// Gives `status`. A failure's error goes from the query to the call.
Status flight_adopt_error(FlightCall *call, Query *query, Status status);
void flight_cancel_query(void *query);

// ---- sessions.c

enum { FLIGHT_ID_SIZE = 48 };

// A connection's state: the session of those calls that name none.
typedef struct {
    char session_id[FLIGHT_ID_SIZE];
    uint64_t user_hash;
} ConnectionState;

Status flight_enter_session(FlightCall *call, bool logs_in);
void flight_leave_session(FlightCall *call);
void flight_close_session(FlightCall *call);
bool flight_admits(void *flight, Str authorization, const char *token);
void flight_forget_connection(void *flight, void *state);
void flight_expire_idle(void *flight);

// It takes the call's query if it is to be a result. `id` lasts as long as the call.
Status handle_add(FlightCall *call, const FlightStatement *prepared, const char **id);
// What it gives lasts as long as the call.
Status handle_find_prepared(FlightCall *call, const char *id, FlightStatement *out);
Status handle_bind(FlightCall *call, const char *id, SpecLocal parameters);
// A result can be taken once. Its query lasts as long as the call.
Status handle_take_result(FlightCall *call, const char *id, Query **out);
// Cancels its query, if it has one. False if there is no such handle.
bool handle_remove(FlightCall *call, const char *id);

// ---- data.c

// As an IPC message, with its prefix.
Status flight_schema_of(Ctx *ctx, const Type *schema, Str *out);
// Sends an IPC message, which has `head_size` bytes before its body.
Status flight_send_ipc(FlightCall *call, Str message, size_t head_size);
Status flight_send_rows(FlightCall *call, Query *query);

typedef struct {
    Ctx *ctx;
    struct ArrowColumn *root; // NULL until the schema has come
    SpecLocal rows;
} Upload;

Status upload_add(Upload *upload, Str flight_data);
// All that the client puts. It has no type if not even a schema came.
Status flight_receive_rows(FlightCall *call, SpecLocal *out);

// ---- statements.c and actions.c: the methods

Status flight_get_info(FlightCall *call);
Status flight_get_schema(FlightCall *call);
Status flight_do_get(FlightCall *call);
Status flight_do_put(FlightCall *call);
Status flight_do_action(FlightCall *call);
Status flight_list_actions(FlightCall *call);

Status flight_read_statement(FlightCall *call, Str message, bool is_substrait,
                             FlightStatement *out);
// The schemas, as in flight_schema_of.
typedef struct {
    Str result, parameters;
    bool is_update;
} Foreseen;

Status flight_foresee(FlightCall *call, const FlightStatement *statement, Foreseen *out);
