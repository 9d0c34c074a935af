// Sessions come into being with their first request, and go when released or long unused.
#include "server/connect/service.h"

#include "base/hash.h"
#include "session/streaming/streams.h"

static const int64_t minute = INT64_C(60000000000);
enum { OPERATION_IDLE_MINUTES = 5, CLIENT_IDLE_MINUTES = 60 }; // as in Spark
enum { MOST_CLIENTS = 10000 };

// ---- Ids

void retired_add(RetiredIds *retired, const char *id) {
    retired->hashes[retired->added++ % COUNT_OF(retired->hashes)] = hash_bytes(str_of(id));
}

bool retired_has(const RetiredIds *retired, const char *id) {
    uint64_t hash = hash_bytes(str_of(id));
    for (size_t i = 0; i < MIN(retired->added, COUNT_OF(retired->hashes)); i++)
        if (retired->hashes[i] == hash)
            return true;
    return false;
}

// ---- Opening

static const char *client_key(const Request *request, const char *id) {
    return arena_printf(request->arena, "%s %s", id, request->user_id);
}

static Client *client_with_key(const Service *service, const char *key) {
    Client *client = service->clients;
    while (client && strcmp(client->key, key) != 0)
        client = client->next;
    return client;
}

static Status check_room(Request *request) {
    size_t count = 0;
    for (const Client *client = request->service->clients; client; client = client->next)
        count++;
    return count < MOST_CLIENTS
               ? OK
               : raise_error(request->ctx, E_COLLECTION_SIZE_LIMIT_EXCEEDED,
                             "The server has %d sessions already. Stop those that are done.",
                             MOST_CLIENTS);
}

static void client_cleanup(void *argument) {
    Client *client = argument;
    for (size_t i = 0; i < KEPT_ERRORS; i++)
        arena_release(client->errors[i].arena);
    session_release(client->session);
}

static Client *client_add(Service *service, const char *key, const char *id, Session *session) {
    Arena *arena = arena_create(service->pool);
    service->clients =
        NEW(arena, Client, service, arena, name_copy(arena, key), name_copy(arena, id),
            uuid_new(arena), session, service->clients, clock_nanoseconds(), .abandoned = {arena});
    arena_defer(arena, client_cleanup, service->clients);
    return service->clients;
}

Status client_find(Request *request, ClientNeed need, const char *observed_id) {
    Service *service = request->service;
    Ctx *ctx = request->ctx;
    const char *id = request->session_id, *key = client_key(request, id);
    if (!uuid_is_valid(id))
        return raise_error(ctx, E_INVALID_HANDLE__FORMAT, "The session id '%s' is not a UUID.", id);
    LOCKED(&service->lock);
    Client *client = client_with_key(service, key);
    if (!client && need == CLIENT_OPTIONAL)
        return OK;
    if (!client && (service->is_stopping || retired_has(&service->closed, key)))
        return raise_error(ctx, E_INVALID_HANDLE__SESSION_CLOSED, "The session %s was closed.", id);
    if (*observed_id && (!client || strcmp(observed_id, client->server_side_id) != 0))
        return raise_error(ctx, E_INVALID_HANDLE__SESSION_CHANGED,
                           "The session %s was lost, most likely because the server restarted.",
                           id);
    if (!client && need == CLIENT_REQUIRED)
        return raise_error(ctx, E_INVALID_HANDLE__SESSION_NOT_FOUND, "There is no session %s.", id);
    if (!client) {
        TRY(check_room(request));
        client = client_add(service, key, id, session_new(service->engine));
        session_identify(client->session, request->user_id, "Spark Connect");
    }
    client->used_at = clock_nanoseconds();
    arena_retain(client->arena);
    request->client = client;
    return OK;
}

Status handle_clone_session(Request *request) {
    Service *service = request->service;
    Ctx *ctx = request->ctx;
    const char *id = get_CloneSessionRequest_new_session_id(request->message);
    if (!*id)
        id = uuid_new(request->arena);
    if (!uuid_is_valid(id))
        return raise_error(ctx, E_INVALID_CLONE_SESSION_REQUEST__TARGET_SESSION_ID_FORMAT,
                           "The session id '%s' is not a UUID.", id);
    const char *key = client_key(request, id);
    LOCKED(&service->lock);
    if (client_with_key(service, key))
        return raise_error(ctx, E_INVALID_CLONE_SESSION_REQUEST__TARGET_SESSION_ID_ALREADY_EXISTS,
                           "There is a session %s already.", id);
    if (service->is_stopping || retired_has(&service->closed, key))
        return raise_error(ctx, E_INVALID_CLONE_SESSION_REQUEST__TARGET_SESSION_ID_ALREADY_CLOSED,
                           "The session %s was closed.", id);
    TRY(check_room(request));
    Client *clone = client_add(service, key, id, session_clone(request->client->session));
    FOR_EACH (artifact, request->client->artifacts) {
        arena_depend_on(clone->arena, artifact->arena);
        list_push(clone->arena, &clone->artifacts, *artifact);
    }
    put_CloneSessionResponse_new_session_id(&request->reply, clone->id);
    put_CloneSessionResponse_new_server_side_session_id(&request->reply, clone->server_side_id);
    return OK;
}

// ---- Closing

// What was taken out under the lock. Freeing it waits for queries, so that is done afterwards.
typedef struct {
    Client *clients;
    Operation *operations;
} Closed;

static void Closed_cleanup(Closed *closed) {
    operations_free(closed->operations);
    for (Client *client = closed->clients, *next; client; client = next) {
        next = client->next;
        session_end_streams(client->session);
        arena_release(client->arena);
    }
}

static void client_close(Client *client, bool may_reopen, Closed *closed) {
    Client **link = &client->service->clients;
    while (*link != client)
        link = &(*link)->next;
    *link = client->next;
    client->next = closed->clients;
    closed->clients = client;
    client->is_closed = true;
    session_interrupt_streams(client->session);
    operations_release_idle(client, INT64_MAX, &closed->operations);
    if (!may_reopen)
        retired_add(&client->service->closed, client->key);
}

Status handle_release_session(Request *request) {
    bool may_reopen = get_ReleaseSessionRequest_allow_reconnect(request->message);
    AUTO(Closed) closed = {0};
    LOCKED(&request->service->lock);
    if (request->client && !request->client->is_closed)
        client_close(request->client, may_reopen, &closed);
    return OK;
}

void service_expire_idle(void *argument) {
    Service *service = argument;
    int64_t now = clock_nanoseconds();
    AUTO(Closed) closed = {0};
    LOCKED(&service->lock);
    for (Client *client = service->clients, *next; client; client = next) {
        next = client->next;
        operations_release_idle(client, now - OPERATION_IDLE_MINUTES * minute, &closed.operations);
        if (client->operations || session_has_streams(client->session))
            client->used_at = now;
        else if (now - client->used_at > CLIENT_IDLE_MINUTES * minute)
            client_close(client, false, &closed);
    }
}

void service_close(Service *service) {
    AUTO(Closed) closed = {0};
    LOCKED(&service->lock);
    service->is_stopping = true;
    while (service->clients)
        client_close(service->clients, false, &closed);
}
