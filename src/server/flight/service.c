// Takes each call to its method, and its error to the client.
#include "server/flight/service.h"

#include "types/utf8.h"

#include <stdlib.h>

#define SQL_PACKAGE "type.googleapis.com/arrow.flight.protocol.sql."

static const ProtoField fields[] = {
#define PROTO_FIELDS "server/flight/fields.def"
#include "encoding/protobuf_fields.h"
};

ProtoReader *flight_reader_new(Arena *arena) {
    return NEW(arena, ProtoReader, arena, fields, COUNT_OF(fields));
}

Packed packed_open(ProtoReader *reader, Str any) {
    Proto *message = proto_open(reader, "Any", any);
    const char *url = get_Any_type_url(message);
    bool is_ours = name_starts_with(url, SQL_PACKAGE);
    return (Packed){is_ours ? url + strlen(SQL_PACKAGE) : url, get_Any_value(message), any};
}

Str packed_new(Arena *arena, const char *name, Str value) {
    Text any = {arena};
    put_Any_type_url(&any, arena_printf(arena, SQL_PACKAGE "%s", name));
    put_Any_value(&any, value);
    return text_str(&any);
}

Status flight_open_descriptor(FlightCall *call, Proto *descriptor, Packed *out) {
    enum { DESCRIPTOR_COMMAND = 2 };
    if (get_FlightDescriptor_type(descriptor) != DESCRIPTOR_COMMAND)
        return raise_as(call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The descriptor must hold a Flight SQL command.");
    *out = packed_open(call->reader, get_FlightDescriptor_cmd(descriptor));
    return proto_check_syntax(call->ctx, call->reader);
}

Status flight_send(FlightCall *call, Str message) {
    return grpc_send(call->call, message, false)
               ? OK
               : raise_error(call->ctx, E_OPERATION_CANCELED, "The client has gone.");
}

// ---- Queries

void flight_cancel_query(void *query) { query_cancel(query); }

static void end_query(FlightCall *call) {
    grpc_watch(call->call, NULL, NULL);
    if (call->query)
        query_free(call->query);
    call->query = NULL;
}

Query *flight_start_query(FlightCall *call) {
    end_query(call);
    call->query = query_new(call->session->session);
    arena_depend_on(query_context(call->query)->arena, call->ctx->arena);
    grpc_watch(call->call, flight_cancel_query, call->query);
    return call->query;
}

Status flight_adopt_error(FlightCall *call, Query *query, Status status) {
    if (status == OK)
        return OK;
    query_conclude(query, FAILED);
    Error *error = &call->ctx->error;
    *error = query_context(query)->error;
    error->origin.text = name_copy(call->ctx->arena, error->origin.text);
    return FAILED;
}

// ---- Calls

static GrpcCode code_of(Condition condition) {
    switch (condition) {
    case E_OPERATION_CANCELED: return GRPC_CANCELED;
    case E_INVALID_HANDLE__OPERATION_NOT_FOUND:
    case E_INVALID_HANDLE__SESSION_CLOSED:
    case E_PATH_NOT_FOUND:
    case E_SCHEMA_NOT_FOUND:
    case E_TABLE_OR_VIEW_NOT_FOUND: return GRPC_NOT_FOUND;
    case E_SCHEMA_ALREADY_EXISTS:
    case E_TABLE_OR_VIEW_ALREADY_EXISTS:
    case E_TEMP_TABLE_OR_VIEW_ALREADY_EXISTS: return GRPC_ALREADY_EXISTS;
    case E_COLLECTION_SIZE_LIMIT_EXCEEDED:
    case E_UNABLE_TO_ACQUIRE_MEMORY: return GRPC_RESOURCE_EXHAUSTED;
    case E_NOT_IMPLEMENTED: return GRPC_UNIMPLEMENTED;
    case E_INTERNAL_ERROR: return GRPC_INTERNAL;
    default: return GRPC_INVALID_ARGUMENT;
    }
}

static void fail(FlightCall *call) {
    enum { LONGEST_MESSAGE = 2000 }; // clients drop trailers over 8 KiB, and a byte may take three
    Ctx *ctx = call->ctx;
    Str message = str_of(error_describe(ctx->arena, &ctx->error));
    message.length = MIN(message.length, LONGEST_MESSAGE);
    grpc_finish(call->call, code_of(ctx->error.condition), utf8_make_valid(ctx->arena, message),
                STR(""));
}

// Entering the session has done it all, and the answer is in the headers.
static Status shake_hands(FlightCall *call) { return flight_send(call, STR("")); }

typedef struct {
    Status (*handle)(FlightCall *call);
} Method;

#define METHOD(name, handler, ...)                                                                 \
    {                                                                                              \
        "/arrow.flight.protocol.FlightService/" name, .meaning = &(const Method){handler},         \
                                                      __VA_ARGS__                                  \
    }

static const GrpcMethod methods[] = {
    METHOD("Handshake", shake_hands, .takes_stream = true, .starts_early = true),
    METHOD("GetFlightInfo", flight_get_info),
    METHOD("GetSchema", flight_get_schema),
    METHOD("DoGet", flight_do_get),
    METHOD("DoPut", flight_do_put, .takes_stream = true, .starts_early = true),
    METHOD("DoAction", flight_do_action),
    METHOD("ListActions", flight_list_actions),
};

static Status run_method(FlightCall *call, const Method *method) {
    bool logs_in = method->handle == shake_hands;
    if (!logs_in && !grpc_receive(call->call, 0, &call->message))
        return raise_as(call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED, "No request came.");
    if (method->handle != flight_do_action) // some actions do without
        TRY(flight_enter_session(call, logs_in));
    return method->handle(call);
}

static void handle_call(void *service, const GrpcMethod *method, GrpcCall *grpc_call) {
    Flight *flight = service;
    Ctx ctx = {.arena = arena_create(flight->pool), .pool = flight->pool};
    arena_depend_on(ctx.arena, grpc_arena(grpc_call));
    FlightCall call = {flight, grpc_call, .ctx = &ctx, .reader = flight_reader_new(ctx.arena)};
    Status status = run_method(&call, method->meaning);
    end_query(&call);
    if (status == OK)
        grpc_finish(grpc_call, GRPC_OK, STR(""), STR(""));
    else
        fail(&call);
    flight_leave_session(&call);
    arena_release(ctx.arena);
}

Flight *flight_new(Engine *engine, GrpcOptions *options) {
    Flight *flight = heap_allocate(sizeof *flight);
    *flight = (Flight){engine, engine_pool(engine), PTHREAD_MUTEX_INITIALIZER};
    options->methods = methods;
    options->method_count = COUNT_OF(methods);
    options->service = flight;
    options->handle = handle_call;
    options->tidy = flight_expire_idle;
    options->admits = flight_admits;
    options->state_size = sizeof(ConnectionState);
    options->forget = flight_forget_connection;
    return flight;
}

bool flight_drain(Flight *flight) {
    LOCKED(&flight->lock);
    flight->is_draining = true;
    return flight->call_count == 0;
}

void flight_free(Flight *flight) { free(flight); }
