// Sessions and their handles.
//
// A call names its session by the bearer token that logging in gave, or by a cookie. One that does
// neither is in its connection's session, as most drivers keep no cookies.
#include "server/flight/service.h"

#include "base/hash.h"
#include "base/uuid.h"
#include "encoding/base64.h"
#include "server/token.h"

#include <stdio.h>

#define COOKIE "arrow_flight_session_id="
#define BEARER "Bearer flight-session-"

enum { MOST_SESSIONS = 10000, MOST_HANDLES = 1000 };
static const int64_t unread_result_timeout = INT64_C(300000000000); // five minutes

// ---- Closing

// What was taken out under the lock. Freeing it waits for queries, so that is done afterwards.
typedef struct {
    FlightSession *sessions;
    Handle *handles;
} Closed;

static void Closed_cleanup(Closed *closed) {
    for (Handle *handle = closed->handles, *next; handle; handle = next) {
        next = handle->next;
        arena_release(handle->arena);
    }
    for (FlightSession *session = closed->sessions, *next; session; session = next) {
        next = session->next;
        arena_release(session->arena);
    }
}

static void close_handle(FlightSession *session, Handle **link, Closed *closed) {
    Handle *handle = *link;
    *link = handle->next;
    handle->next = closed->handles;
    closed->handles = handle;
    session->handle_count--;
    if (handle->query)
        query_cancel(handle->query);
}

static void close_session(Flight *flight, FlightSession *session, Closed *closed) {
    if (!session || session->is_closed)
        return;
    FlightSession **link = &flight->sessions;
    while (*link != session)
        link = &(*link)->next;
    *link = session->next;
    session->next = closed->sessions;
    closed->sessions = session;
    session->is_closed = true;
    flight->session_count--;
    while (session->handles)
        close_handle(session, &session->handles, closed);
}

static bool has_expired(const FlightSession *session) {
    return session->call_count == 0 && session->timeout > 0 &&
           (clock_nanoseconds() - session->used_at) / 1000000 > session->timeout;
}

static FlightSession *session_with_id(const Flight *flight, Str id) {
    FlightSession *session = flight->sessions;
    while (session && !secret_equal(id, str_of(session->id)))
        session = session->next;
    return session && !has_expired(session) ? session : NULL;
}

void flight_expire_idle(void *service) {
    Flight *flight = service;
    int64_t now = clock_nanoseconds();
    AUTO(Closed) closed = {0};
    LOCKED(&flight->lock);
    for (FlightSession *session = flight->sessions, *next; session; session = next) {
        next = session->next;
        for (Handle **link = &session->handles; *link;) {
            const Handle *handle = *link;
            if (handle->query && !handle->is_being_read &&
                now - handle->made_at > unread_result_timeout)
                close_handle(session, link, &closed);
            else
                link = &(*link)->next;
        }
        if (has_expired(session))
            close_session(flight, session, &closed);
    }
}

static void detach_session(Flight *flight, ConnectionState *state, Closed *closed) {
    FlightSession *session = session_with_id(flight, str_of(state->session_id));
    if (session && !session->is_known_by_id)
        close_session(flight, session, closed);
    *state = (ConnectionState){0};
}

void flight_forget_connection(void *service, void *state) {
    Flight *flight = service;
    AUTO(Closed) closed = {0};
    LOCKED(&flight->lock);
    detach_session(flight, state, &closed);
}

void flight_close_session(FlightCall *call) {
    grpc_add_header(call->call, "set-cookie", COOKIE "; Max-Age=0");
    AUTO(Closed) closed = {0};
    LOCKED(&call->flight->lock);
    ConnectionState *state = grpc_connection_state(call->call);
    if (!call->session || strcmp(state->session_id, call->session->id) == 0)
        *state = (ConnectionState){0};
    close_session(call->flight, call->session, &closed);
}

void flight_close(Flight *flight) {
    AUTO(Closed) closed = {0};
    LOCKED(&flight->lock);
    flight->is_stopping = true;
    while (flight->sessions)
        close_session(flight, flight->sessions, &closed);
}

// ---- Credentials

typedef struct {
    char bytes[GRPC_LONGEST_HEADER];
    Str user, password;
} Login;

// Reads "Basic" and the Base64 of user:password.
static bool login_read(Str authorization, Login *out) {
    const Str scheme = STR("Basic ");
    out->user = out->password = STR("");
    if (!str_starts_with(authorization, scheme) || authorization.length > sizeof out->bytes)
        return false;
    size_t length = 0;
    unsigned bits = 0, bit_count = 0;
    for (size_t i = scheme.length; i < authorization.length && authorization.data[i] != '='; i++) {
        int value = base64_value(authorization.data[i]);
        if (value < 0)
            return false;
        bits = (bits & 0xff) << 6 | (unsigned)value;
        if ((bit_count += 6) >= 8)
            out->bytes[length++] = (char)(bits >> (bit_count -= 8));
    }
    const char *colon = memchr(out->bytes, ':', length);
    if (!colon || memchr(out->bytes, '\0', length))
        return false;
    out->user = (Str){out->bytes, (size_t)(colon - out->bytes)};
    out->password = (Str){colon + 1, length - out->user.length - 1};
    return true;
}

static Str id_in_bearer(Str authorization) {
    return str_take_prefix(&authorization, STR(BEARER)) ? authorization : STR("");
}

static Str id_in_cookies(const char *cookies) {
    const char *cookie = strstr(cookies, COOKIE);
    const char *id = cookie ? cookie + strlen(COOKIE) : "";
    return (Str){id, strcspn(id, "; ")};
}

bool flight_admits(void *service, Str authorization, const char *token) {
    Flight *flight = service;
    Login login;
    if (login_read(authorization, &login))
        return secret_equal(login.password, str_of(token));
    LOCKED(&flight->lock);
    const FlightSession *session = session_with_id(flight, id_in_bearer(authorization));
    return session && session->is_login;
}

// ---- Entering

static void session_cleanup(void *session) { session_release(((FlightSession *)session)->session); }

static Status add_session(FlightCall *call, Str user) {
    Flight *flight = call->flight;
    if (flight->is_stopping)
        return raise_error(call->ctx, E_INVALID_HANDLE__SESSION_CLOSED, "The server is stopping.");
    if (flight->session_count >= MOST_SESSIONS)
        return raise_error(call->ctx, E_COLLECTION_SIZE_LIMIT_EXCEEDED,
                           "The server has %d sessions already. Close those that are done.",
                           MOST_SESSIONS);
    Arena *arena = arena_create(flight->pool);
    FlightSession *session = NEW(arena, FlightSession, arena, uuid_new(arena),
                                 session_new(flight->engine), flight->sessions);
    arena_defer(arena, session_cleanup, session);
    session_identify(session->session, str_copy(call->ctx->arena, user), "Flight SQL");
    session->timeout = setting_integer(&(Ctx){.settings = engine_settings(flight->engine)},
                                       "firesteel.flight.sessionTimeout");
    flight->session_count++;
    flight->sessions = call->session = session;
    return OK;
}

// `is_by_id` says that the client knows which session it is in.
static Status find_session(FlightCall *call, bool logs_in, bool *is_by_id) {
    Flight *flight = call->flight;
    Str authorization = str_of(grpc_authorization(call->call)), id = id_in_bearer(authorization);
    if (id.length == 0)
        id = id_in_cookies(grpc_cookies(call->call));
    *is_by_id = !logs_in && id.length > 0;
    Login login;
    bool has_user = login_read(authorization, &login);

    AUTO(Closed) closed = {0};
    LOCKED(&flight->lock);
    ConnectionState *state = grpc_connection_state(call->call);
    if (!*is_by_id && (logs_in || state->user_hash != hash_bytes(login.user)))
        detach_session(flight, state, &closed);
    if (*is_by_id || *state->session_id) {
        call->session = session_with_id(flight, *is_by_id ? id : str_of(state->session_id));
    } else {
        TRY(add_session(call, login.user));
        call->session->is_login = logs_in;
        call->session->is_known_by_id = logs_in && has_user;
        snprintf(state->session_id, sizeof state->session_id, "%s", call->session->id);
        state->user_hash = hash_bytes(login.user);
    }
    if (!call->session) // going on in a new one would quietly lose its settings and views
        return raise_error(call->ctx, E_INVALID_HANDLE__SESSION_CLOSED,
                           "The session was closed, or was unused for too long. Connect again.");
    call->session->is_known_by_id |= *is_by_id;
    call->session->call_count++;
    flight->call_count++;
    arena_retain(call->session->arena);
    return OK;
}

Status flight_enter_session(FlightCall *call, bool logs_in) {
    bool is_by_id;
    TRY(find_session(call, logs_in, &is_by_id));
    Arena *arena = call->ctx->arena;
    const char *id = call->session->id;
    if (!is_by_id)
        grpc_add_header(call->call, "set-cookie", arena_printf(arena, COOKIE "%s", id));
    if (logs_in)
        grpc_add_header(call->call, "authorization", arena_printf(arena, BEARER "%s", id));
    return OK;
}

void flight_leave_session(FlightCall *call) {
    if (!call->session)
        return;
    pthread_mutex_lock(&call->flight->lock);
    call->session->used_at = clock_nanoseconds();
    call->session->call_count--;
    call->flight->call_count--;
    pthread_mutex_unlock(&call->flight->lock);
    arena_release(call->session->arena);
}

// ---- Handles

static void handle_cleanup(void *argument) {
    Handle *handle = argument;
    arena_release(handle->statement.parameters_arena);
    if (handle->query)
        query_free(handle->query);
}

Status handle_add(FlightCall *call, const FlightStatement *prepared, const char **id) {
    FlightSession *session = call->session;
    *id = uuid_new(call->ctx->arena);
    grpc_watch(call->call, NULL, NULL);
    LOCKED(&call->flight->lock);
    if (session->is_closed)
        return raise_error(call->ctx, E_INVALID_HANDLE__SESSION_CLOSED, "The session was closed.");
    if (session->handle_count >= MOST_HANDLES)
        return raise_error(call->ctx, E_COLLECTION_SIZE_LIMIT_EXCEEDED,
                           "The session has %d prepared statements and unread results already.",
                           MOST_HANDLES);
    Arena *arena = arena_create(call->flight->pool);
    Handle *handle = NEW(arena, Handle, arena, name_copy(arena, *id), session->handles,
                         .made_at = clock_nanoseconds());
    if (prepared) {
        handle->statement = (FlightStatement){
            {str_copy(arena, prepared->text), prepared->text.length}, prepared->is_substrait};
    } else {
        handle->query = call->query;
        call->query = NULL;
    }
    arena_defer(arena, handle_cleanup, handle);
    session->handles = handle;
    session->handle_count++;
    return OK;
}

static Handle **link_to(FlightSession *session, const char *id) {
    Handle **link = &session->handles;
    while (*link && strcmp((*link)->id, id) != 0)
        link = &(*link)->next;
    return link;
}

static Status find_prepared(FlightCall *call, const char *id, Handle **out) {
    *out = *link_to(call->session, id);
    if (!*out || (*out)->query)
        return raise_error(call->ctx, E_INVALID_HANDLE__OPERATION_NOT_FOUND,
                           "This session has no such prepared statement.");
    return OK;
}

Status handle_find_prepared(FlightCall *call, const char *id, FlightStatement *out) {
    Handle *handle;
    LOCKED(&call->flight->lock);
    TRY(find_prepared(call, id, &handle));
    *out = handle->statement;
    out->text.data = str_copy(call->ctx->arena, out->text);
    if (out->parameters_arena)
        arena_depend_on(call->ctx->arena, out->parameters_arena);
    return OK;
}

Status handle_bind(FlightCall *call, const char *id, SpecLocal parameters) {
    Handle *handle;
    LOCKED(&call->flight->lock);
    TRY(find_prepared(call, id, &handle));
    arena_release(handle->statement.parameters_arena);
    handle->statement.parameters = parameters;
    handle->statement.parameters_arena = arena_retain(call->ctx->arena);
    return OK;
}

Status handle_take_result(FlightCall *call, const char *id, Query **out) {
    LOCKED(&call->flight->lock);
    Handle *handle = *link_to(call->session, id);
    if (!handle || !handle->query || handle->is_being_read)
        return raise_error(call->ctx, E_INVALID_HANDLE__OPERATION_NOT_FOUND,
                           "This session has no such result. A ticket serves once, within five "
                           "minutes, and unless it is canceled.");
    handle->is_being_read = true;
    arena_depend_on(call->ctx->arena, handle->arena);
    *out = handle->query;
    return OK;
}

bool handle_remove(FlightCall *call, const char *id) {
    if (!call->session)
        return false;
    AUTO(Closed) closed = {0};
    LOCKED(&call->flight->lock);
    Handle **link = link_to(call->session, id);
    if (*link)
        close_handle(call->session, link, &closed);
    return closed.handles != NULL;
}
