// Executions, which can outlive the call that started them.
//
// An operation has no thread. The call that is attached to it makes each response when it has sent
// the one before, so a slow client slows the query down. Responses are kept until the client
// releases them, within a bound, so that another call can go on from where a broken one stopped.
#include "server/connect/service.h"

#include "base/hash.h"
#include "server/connect/results.h"
#include "session/streaming/streams.h"

#include <inttypes.h>
#include <stdlib.h>

enum { REPLAY_SIZE = 32 << 20 }; // more than can be on its way to a client

typedef struct Response {
    Arena *arena;    // holds this
    uint64_t number; // from 1; its id
    Text bytes;
    struct Response *next;
} Response;

struct Operation {
    Arena *arena; // holds this; the client's list and each call have a reference
    Client *client;
    const char *id;
    NameList tags;
    uint64_t plan_hash;
    bool is_reattachable;
    Query *query;
    Results *results;
    _Atomic int64_t alone_since; // when its last reader left; INT64_MAX while it has one
    GrpcCall *maker;             // the call that is making a response
    bool has_sent_progress;

    // Under the service's lock.
    Operation *next;
    GrpcCall *reader; // the last call to ask for it, until that returns
    bool is_busy;     // a call, maybe an earlier one, is at work on it
    bool is_released, is_interrupted, is_complete, has_failed;
    Response *oldest, *newest;
    size_t kept_size;
    uint64_t made, dropped; // counts of responses
};

// ---- The client's list, under the lock

static Operation *operation_find(const Client *client, const char *id) {
    Operation *operation = client ? client->operations : NULL;
    while (operation && strcmp(operation->id, id) != 0)
        operation = operation->next;
    return operation;
}

static bool was_released(const Client *client, const char *id) {
    return retired_has(&client->released, id) || map_get(&client->abandoned, str_of(id));
}

static void drop_oldest(Operation *operation) {
    Response *response = operation->oldest;
    operation->oldest = response->next;
    operation->kept_size -= response->bytes.length;
    operation->dropped++;
    arena_release(response->arena);
}

static void operation_release(Operation *operation, Operation **released) {
    if (operation->is_released)
        return;
    Operation **link = &operation->client->operations;
    while (*link != operation)
        link = &(*link)->next;
    *link = operation->next;
    operation->next = *released;
    *released = operation;
    operation->is_released = true;
    retired_add(&operation->client->released, operation->id);
    query_cancel(operation->query);
    if (operation->reader)
        grpc_stop_waiting(operation->reader);
}

void operations_release_idle(Client *client, int64_t time, Operation **released) {
    for (Operation *operation = client->operations, *next; operation; operation = next) {
        next = operation->next;
        if (operation->alone_since > time)
            continue;
        *map_slot(&client->abandoned, str_of(operation->id)) = client;
        operation_release(operation, released);
    }
}

void operations_free(Operation *released) {
    for (Operation *next; released; released = next) {
        next = released->next;
        arena_release(released->arena);
    }
}

bool operations_drain(Service *service) {
    LOCKED(&service->lock);
    for (const Client *client = service->clients; client && !service->is_draining;
         client = client->next)
        session_interrupt_streams(client->session); // or those who wait for them never would end
    service->is_draining = true;
    for (const Client *client = service->clients; client; client = client->next)
        for (const Operation *at = client->operations; at; at = at->next)
            if (at->reader)
                return false;
    return true;
}

typedef Operation *Released;

static void Released_cleanup(Released *released) { operations_free(*released); }

static void operation_cleanup(void *argument) {
    Operation *operation = argument;
    while (operation->oldest)
        drop_oldest(operation);
    query_free(operation->query);
}

static void put_ids(const Operation *operation, uint64_t number, Text *out) {
    put_ExecutePlanResponse_session_id(out, operation->client->id);
    put_ExecutePlanResponse_server_side_session_id(out, operation->client->server_side_id);
    put_ExecutePlanResponse_operation_id(out, operation->id);
    put_ExecutePlanResponse_response_id(out, arena_printf(out->arena, "%" PRIu64, number));
}

// It is not kept, so it repeats the id of the response before, which is where to go on from.
static void send_progress(void *argument, bool is_waiting) {
    Operation *operation = argument;
    if (!is_waiting)
        return;
    Text response = {arena_create(operation->client->service->pool)};
    put_ids(operation, operation->made, &response);
    results_put_progress(operation->results, &response);
    operation->has_sent_progress = grpc_send(operation->maker, text_str(&response), false);
    arena_release(response.arena);
}

static Operation *operation_add(Request *request, const char *id, Str plan) {
    Client *client = request->client;
    Arena *arena = arena_create(request->service->pool);
    Operation *operation =
        NEW(arena, Operation, arena, client, id, get_ExecutePlanRequest_tags(request->message),
            hash_bytes(plan), .query = query_new(client->session), .alone_since = INT64_MAX,
            .next = client->operations);
    request->client_type = get_ExecutePlanRequest_client_type(request->message);
    ResultOptions options = {.remembers_sql = str_starts_with(str_of(request->client_type),
                                                              STR("_SPARK_CONNECT_PYTHON"))};
    ProtoList choices = get_ExecutePlanRequest_request_options(request->message);
    FOR_EACH (choice, choices) {
        options.marks_end |=
            get_ReattachOptions_reattachable(get_RequestOption_reattach_options(*choice));
        options.may_chunk |= get_ResultChunkingOptions_allow_arrow_batch_chunking(
            get_RequestOption_result_chunking_options(*choice));
    }
    operation->is_reattachable = options.marks_end;
    operation->results = results_new(operation->query, client, plan, options);
    Ctx *ctx = query_context(operation->query);
    query_watch(operation->query, setting_integer(ctx, "spark.connect.progress.reportInterval"),
                send_progress, operation);
    arena_depend_on(ctx->arena, request->arena);
    arena_depend_on(arena, request->arena);
    arena_depend_on(arena, client->arena);
    arena_defer(arena, operation_cleanup, operation);
    return client->operations = operation;
}

// ---- Streaming

static void on_reader_gone(void *argument) {
    Operation *operation = argument;
    operation->alone_since = clock_nanoseconds();
    if (!operation->is_reattachable)
        query_cancel(operation->query);
}

// Takes the operation over from any earlier call. False if a later one has taken it meanwhile.
static bool attach(Operation *operation, GrpcCall *call) {
    Service *service = operation->client->service;
    LOCKED(&service->lock);
    if (operation->reader) {
        grpc_watch(operation->reader, NULL, NULL);
        grpc_stop_waiting(operation->reader);
        pthread_cond_broadcast(&service->detached);
    }
    operation->reader = call;
    operation->alone_since = INT64_MAX;
    grpc_watch(call, on_reader_gone, operation);
    while (operation->is_busy && operation->reader == call)
        pthread_cond_wait(&service->detached, &service->lock);
    if (operation->reader != call)
        return false;
    operation->is_busy = true;
    return true;
}

static void detach(Operation *operation, GrpcCall *call) {
    Service *service = operation->client->service;
    AUTO(Released) released = NULL;
    LOCKED(&service->lock);
    if (operation->reader == call) {
        grpc_watch(call, NULL, NULL);
        operation->reader = NULL;
        operation->alone_since = clock_nanoseconds();
    }
    operation->is_busy = false;
    pthread_cond_broadcast(&service->detached);
    if (!operation->is_reattachable)
        operation_release(operation, &released);
}

static void keep_response(Operation *operation, Response *response) {
    size_t limit = operation->is_reattachable ? REPLAY_SIZE : 0;
    while (operation->oldest && operation->kept_size > limit)
        drop_oldest(operation);
    *(operation->oldest ? &operation->newest->next : &operation->oldest) = response;
    operation->newest = response;
    operation->kept_size += response->bytes.length;
    operation->made++;
}

static void make_response(Operation *operation, GrpcCall *call) {
    const Client *client = operation->client;
    Arena *arena = arena_create(client->service->pool);
    Response *response = NEW(arena, Response, arena, operation->made + 1, {arena});
    put_ids(operation, response->number, &response->bytes);
    operation->maker = call;
    Status status = results_next(operation->results, &response->bytes);
    if (status != OK || results_are_complete(operation->results) ||
        results_are_at_hand(operation->results)) {
        query_conclude(operation->query, status);
        send_progress(operation, operation->has_sent_progress && status == OK); // to fill the bar
        operation->has_sent_progress = false;
    }

    LOCKED(&client->service->lock);
    operation->has_failed = status != OK;
    operation->is_complete = status != OK || results_are_complete(operation->results);
    if (status == OK)
        keep_response(operation, response);
    else
        arena_release(arena);
}

static Status raise_disconnected(Ctx *ctx) {
    return raise_error(ctx, E_INVALID_CURSOR__DISCONNECTED,
                       "Another call has taken over this execution.");
}

// Retains the response after the first `position`. NULL if it has not been made.
static Status find_response(Request *request, Operation *operation, uint64_t position,
                            Response **out) {
    LOCKED(&request->service->lock);
    if (operation->reader != request->call)
        return raise_disconnected(request->ctx);
    if (position > operation->made)
        return raise_error(request->ctx, E_INVALID_CURSOR__POSITION_NOT_FOUND,
                           "This execution has sent no response with that id.");
    if (position < operation->dropped)
        return raise_error(request->ctx, E_INVALID_CURSOR__POSITION_NOT_AVAILABLE,
                           "The responses that follow that one are no longer kept.");
    for (*out = operation->oldest; *out && (*out)->number <= position;)
        *out = (*out)->next;
    if (*out)
        arena_retain((*out)->arena);
    return OK;
}

// The query's error, in a form that outlasts the query.
static Status raise_query_error(Request *request, Operation *operation) {
    Error *error = &request->ctx->error;
    *error = query_context(operation->query)->error;
    error->origin.text = name_copy(request->arena, error->origin.text);
    return FAILED;
}

static Status send_responses(Request *request, Operation *operation, uint64_t position) {
    for (bool is_connected = true; is_connected;) {
        Response *response = NULL;
        TRY(find_response(request, operation, position, &response));
        if (response) {
            bool more_follows = results_are_at_hand(operation->results) || operation->is_complete;
            is_connected = grpc_send(request->call, text_str(&response->bytes), more_follows);
            arena_release(response->arena);
            position++;
        } else if (operation->is_complete) {
            return operation->has_failed ? raise_query_error(request, operation) : OK;
        } else {
            make_response(operation, request->call);
        }
    }
    return OK;
}

// Takes a reference to the operation.
static Status stream(Request *request, Operation *operation, uint64_t position) {
    Status status;
    if (attach(operation, request->call)) {
        status = send_responses(request, operation, position);
        detach(operation, request->call);
    } else {
        status = raise_disconnected(request->ctx);
    }
    arena_release(operation->arena);
    return status;
}

// ---- The methods

// The same request again, as after a broken connection, joins the execution that it started.
static Status find_or_add(Request *request, const char *id, Str plan, Operation **out) {
    Client *client = request->client;
    LOCKED(&request->service->lock);
    if (client->is_closed)
        return raise_error(request->ctx, E_INVALID_HANDLE__SESSION_CLOSED,
                           "The session %s was closed.", client->id);
    Operation *known = operation_find(client, id);
    if (known ? !known->is_reattachable || known->plan_hash != hash_bytes(plan)
              : was_released(client, id))
        return raise_error(request->ctx, E_INVALID_HANDLE__OPERATION_ALREADY_EXISTS,
                           "The operation id %s has been used already.", id);
    if (!known && request->service->is_draining)
        return raise_error(request->ctx, E_INVALID_HANDLE__SESSION_CLOSED,
                           "The server is stopping, and takes no new queries.");
    *out = known ? known : operation_add(request, id, plan);
    arena_retain((*out)->arena);
    return OK;
}

Status handle_execute_plan(Request *request) {
    const char *id = get_ExecutePlanRequest_operation_id(request->message);
    if (!*id)
        id = uuid_new(request->arena);
    if (!uuid_is_valid(id))
        return raise_error(request->ctx, E_INVALID_HANDLE__FORMAT,
                           "The operation id '%s' is not a UUID.", id);
    Str plan = proto_get_bytes(request->message, ExecutePlanRequest_plan);
    Operation *operation = NULL;
    TRY(find_or_add(request, id, plan, &operation));
    return stream(request, operation, 0);
}

// Zero for "", and more than any response has for what is no id of ours.
static uint64_t response_number(const char *id) {
    return id[strspn(id, "0123456789")] ? UINT64_MAX : strtoull(id, NULL, 10);
}

static Status find_to_reattach(Request *request, const char *id, Operation **out) {
    LOCKED(&request->service->lock);
    *out = operation_find(request->client, id);
    // On OPERATION_NOT_FOUND a client sends its plan again, so that is only for what never ran.
    if (!*out && was_released(request->client, id))
        return raise_error(request->ctx, E_INVALID_HANDLE__OPERATION_ABANDONED,
                           "The operation %s was released, or left unread for too long.", id);
    if (!*out)
        return raise_error(request->ctx, E_INVALID_HANDLE__OPERATION_NOT_FOUND,
                           "There is no operation %s.", id);
    if (!(*out)->is_reattachable)
        return raise_error(request->ctx, E_INVALID_CURSOR__NOT_REATTACHABLE,
                           "The operation %s was not started as reattachable.", id);
    arena_retain((*out)->arena);
    return OK;
}

Status handle_reattach_execute(Request *request) {
    const char *id = get_ReattachExecuteRequest_operation_id(request->message);
    const char *last_id = get_ReattachExecuteRequest_last_response_id(request->message);
    Operation *operation;
    TRY(find_to_reattach(request, id, &operation));
    return stream(request, operation, response_number(last_id));
}

// These arrive late and out of order, so what is gone already is no error.
Status handle_release_execute(Request *request) {
    const char *id = get_ReleaseExecuteRequest_operation_id(request->message);
    Proto *until = get_ReleaseExecuteRequest_release_until(request->message);
    uint64_t last = response_number(get_ReleaseUntil_response_id(until));
    AUTO(Released) released = NULL;
    LOCKED(&request->service->lock);
    Operation *operation = operation_find(request->client, id);
    if (!operation)
        return OK;
    put_ReleaseExecuteResponse_operation_id(&request->reply, id);
    if (get_ReleaseExecuteRequest_release_all(request->message))
        operation_release(operation, &released);
    while (operation->oldest && operation->oldest->number <= last && last <= operation->made)
        drop_oldest(operation);
    return OK;
}

Status handle_interrupt(Request *request) {
    enum { INTERRUPT_ALL = 1, INTERRUPT_TAG, INTERRUPT_OPERATION };
    int32_t kind = get_InterruptRequest_interrupt_type(request->message);
    const char *tag = get_InterruptRequest_operation_tag(request->message);
    const char *id = get_InterruptRequest_operation_id(request->message);
    if (kind < INTERRUPT_ALL || kind > INTERRUPT_OPERATION)
        return raise_error(request->ctx, E_UNSUPPORTED_FEATURE__INTERRUPT_TYPE,
                           "There is no kind of interrupt with the number %d.", kind);
    LOCKED(&request->service->lock);
    for (Operation *operation = request->client->operations; operation;
         operation = operation->next) {
        bool is_chosen =
            kind == INTERRUPT_ALL || (kind == INTERRUPT_TAG ? names_contain(operation->tags, tag)
                                                            : strcmp(operation->id, id) == 0);
        if (!is_chosen || operation->is_complete || operation->is_interrupted)
            continue;
        operation->is_interrupted = true;
        query_cancel(operation->query);
        put_InterruptResponse_interrupted_ids(&request->reply, operation->id);
    }
    return OK;
}
