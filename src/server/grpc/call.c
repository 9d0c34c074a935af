#include "server/grpc/connection.h"

#include "encoding/base64.h"
#include "server/token.h"

// ---- Answering

static nghttp2_nv header_of(Str name, Str value) {
    return (nghttp2_nv){(uint8_t *)name.data, (uint8_t *)value.data, name.length, value.length};
}

static size_t unsent_size(const GrpcCall *call) {
    return call->unsent[0].length + call->unsent[1].length;
}

static ssize_t offer_data(nghttp2_session *http, int32_t stream, UNUSED uint8_t *buffer,
                          size_t room, uint32_t *flags, nghttp2_data_source *source,
                          UNUSED void *connection) {
    const GrpcCall *call = source->ptr;
    if (unsent_size(call) > 0) {
        *flags |= NGHTTP2_DATA_FLAG_NO_COPY;
        return (ssize_t)MIN(room, unsent_size(call));
    }
    if (call->trailer_count == 0)
        return NGHTTP2_ERR_DEFERRED;
    *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
    int failure = nghttp2_submit_trailer(http, stream, call->trailers, call->trailer_count);
    return failure ? NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE : 0;
}

void call_move_unsent(GrpcCall *call, size_t size, Text *to) {
    for (Str *part = call->unsent; size > 0; part++) {
        size_t taken = MIN(size, part->length);
        text_append(to, str_slice(*part, 0, taken));
        *part = str_slice(*part, taken, part->length);
        size -= taken;
    }
}

// Tells nghttp2 that offer_data has something new.
static void announce(GrpcCall *call) {
    nghttp2_session *http = call->connection->http;
    if (call->has_answered) {
        nghttp2_session_resume_data(http, call->stream);
        return;
    }
    call->has_answered = true;
    nghttp2_data_provider provider = {{.ptr = call}, offer_data};
    if (nghttp2_submit_response(http, call->stream, call->headers.items, call->headers.count,
                                &provider) != 0)
        call->connection->is_broken = true;
}

static void set_message(GrpcCall *call, Str message) {
    uint32_t length = __builtin_bswap32((uint32_t)message.length);
    memcpy(call->prefix_out + 1, &length, sizeof length);
    call->unsent[0] = (Str){(const char *)call->prefix_out, GRPC_PREFIX_SIZE};
    call->unsent[1] = message;
}

static Str percent_encode(Arena *arena, Str text) {
    Text out = {arena};
    for (size_t i = 0; i < text.length; i++) {
        uint8_t c = (uint8_t)text.data[i];
        bool is_outer_space = c == ' ' && (i == 0 || i == text.length - 1);
        if (c < ' ' || c > '~' || c == '%' || is_outer_space)
            text_printf(&out, "%%%02X", c);
        else
            text_push(&out, (char)c);
    }
    return text_str(&out);
}

// Without padding, as gRPC prefers.
static Str binary_value(Arena *arena, Str bytes) {
    Text digits = {arena};
    text_add_base64(&digits, bytes);
    return (Str){digits.data, (4 * bytes.length + 2) / 3};
}

static void set_status(GrpcCall *call, GrpcCode code, Str message, Str details) {
    nghttp2_nv *next = call->trailers;
    *next++ = header_of(STR("grpc-status"), str_of(arena_printf(call->arena, "%d", code)));
    if (message.length > 0)
        *next++ = header_of(STR("grpc-message"), percent_encode(call->arena, message));
    if (details.length > 0)
        *next++ = header_of(STR("grpc-status-details-bin"), binary_value(call->arena, details));
    call->trailer_count = (size_t)(next - call->trailers);
    announce(call);
}

// Ends a call that no handler will see. The rest of its requests is dropped as it arrives.
static void refuse(GrpcCall *call, GrpcCode code, const char *message) {
    set_status(call, code, str_of(message), STR(""));
}

// A call that has started early may have been refused since.
static bool is_gone(const GrpcCall *call) {
    return call->is_closed || call->connection->is_broken || call->trailer_count > 0;
}

static void add_header(GrpcCall *call, Str name, Str value) {
    FOR_EACH (header, call->headers) {
        if (str_equal((Str){(const char *)header->name, header->namelen}, name)) {
            *header = header_of(name, value);
            return;
        }
    }
    list_push(call->arena, &call->headers, header_of(name, value));
}

void grpc_add_header(GrpcCall *call, const char *name, const char *value) {
    LOCKED(&call->connection->lock);
    add_header(call, str_of(name), str_of(name_copy(call->arena, value)));
}

void grpc_reply(GrpcCall *call, Str message) {
    LOCKED(&call->connection->lock);
    if (is_gone(call))
        return;
    set_message(call, message);
    set_status(call, GRPC_OK, STR(""), STR(""));
    connection_flush(call->connection, false);
}

void grpc_finish(GrpcCall *call, GrpcCode code, Str message, Str details) {
    LOCKED(&call->connection->lock);
    if (is_gone(call))
        return;
    set_status(call, code, message, details);
    connection_flush(call->connection, false);
}

bool grpc_send(GrpcCall *call, Str message, bool more_follows) {
    Connection *connection = call->connection;
    LOCKED(&connection->lock);
    if (is_gone(call))
        return false;
    set_message(call, message);
    announce(call);
    connection_flush(connection, more_follows);
    if (unsent_size(call) > 0 && more_follows)
        connection_flush(connection, false);
    while (unsent_size(call) > 0 && !is_gone(call) && !call->may_not_wait)
        pthread_cond_wait(&connection->progress, &connection->lock);
    if (unsent_size(call) == 0)
        return true;
    call->unsent[0] = call->unsent[1] = STR("");
    if (!is_gone(call)) {
        call->is_closed = true;
        nghttp2_submit_rst_stream(connection->http, 0, call->stream, NGHTTP2_CANCEL);
        connection_flush(connection, false);
    }
    return false;
}

void grpc_stop_waiting(GrpcCall *call) {
    LOCKED(&call->connection->lock);
    call->may_not_wait = true;
    pthread_cond_broadcast(&call->connection->progress);
}

void grpc_watch(GrpcCall *call, void (*gone)(void *), void *argument) {
    LOCKED(&call->connection->lock);
    call->gone = gone;
    call->gone_argument = argument;
    if (gone && call->is_closed)
        gone(argument);
}

// ---- Receiving

GrpcCall *call_new(Connection *connection, int32_t stream) {
    Arena *arena = arena_create(connection->server->options.pool);
    arena_depend_on(arena, connection->arena);
    GrpcCall *call = NEW(arena, GrpcCall, connection, arena, connection->calls, .stream = stream,
                         .authorization = "", .cookies = "");
    add_header(call, STR(":status"), STR("200"));
    add_header(call, STR("content-type"), STR("application/grpc"));
    return connection->calls = call;
}

void call_take_header(GrpcCall *call, Str name, Str value) {
    const GrpcOptions *options = &call->connection->server->options;
    if (str_equal(name, STR(":path"))) {
        for (size_t i = 0; i < options->method_count; i++)
            if (str_equal(value, str_of(options->methods[i].path)))
                call->method = &options->methods[i];
    } else if (strlen(call->authorization) + strlen(call->cookies) + value.length >
               GRPC_LONGEST_HEADER) {
        return;
    } else if (str_equal(name, STR("authorization")) && !*call->authorization) {
        call->authorization = str_copy(call->arena, value);
    } else if (str_equal(name, STR("cookie"))) {
        call->cookies =
            arena_printf(call->arena, "%s%s;", call->cookies, str_copy(call->arena, value));
    }
}

static bool is_authorized(const GrpcCall *call) {
    const GrpcOptions *options = &call->connection->server->options;
    Str given = str_of(call->authorization);
    return !options->token || bearer_matches(given, options->token) ||
           (options->admits && options->admits(options->service, given, options->token));
}

bool call_end_headers(GrpcCall *call) {
    if (!is_authorized(call))
        refuse(call, GRPC_UNAUTHENTICATED, "The server's token is missing or wrong.");
    else if (!call->method)
        refuse(call, GRPC_UNIMPLEMENTED, "The server has no such method.");
    return call->trailer_count == 0 && call->method->starts_early;
}

static void begin_request(GrpcCall *call) {
    // A small request is let in even when memory is short, since it may be the one to free some.
    enum { SMALL_REQUEST_SIZE = 16 << 10 };
    size_t size = load_big_32(call->prefix_in + 1);
    Ctx ctx = {.pool = call->connection->server->options.pool};
    if (call->prefix_in[0] != 0)
        refuse(call, GRPC_UNIMPLEMENTED, "Compressed messages are not supported.");
    else if (size > GRPC_MAX_MESSAGE_SIZE)
        refuse(call, GRPC_RESOURCE_EXHAUSTED, "A message may not be larger than 128 MiB.");
    else if (call->requests.count > 0 && !call->method->takes_stream)
        refuse(call, GRPC_INTERNAL, "This method takes one request.");
    else if (call->requests.count == 0 && size <= SMALL_REQUEST_SIZE)
        call->body_in = arena_allocate(call->arena, size);
    else if (!(call->body_in = arena_reserve(&ctx, call->arena, size + sizeof(Str))))
        refuse(call, GRPC_RESOURCE_EXHAUSTED, "The request does not fit in the memory limit.");
    if (call->trailer_count > 0)
        return;
    list_push(call->arena, &call->requests, {call->body_in, size});
    call->body_missing = size;
    call->prefix_received = 0;
}

void call_take_data(GrpcCall *call, Str data) {
    while (data.length > 0 && call->trailer_count == 0) {
        size_t taken = MIN(data.length, call->body_missing);
        if (taken > 0) {
            memcpy(call->body_in, data.data, taken);
            call->body_in += taken;
            call->body_missing -= taken;
        } else {
            call->prefix_in[call->prefix_received++] = (uint8_t)data.data[taken++];
            if (call->prefix_received == GRPC_PREFIX_SIZE)
                begin_request(call);
        }
        data = str_slice(data, taken, data.length);
    }
}

bool call_end_requests(GrpcCall *call) {
    if (call->trailer_count > 0)
        return false;
    bool starts_early = call->method->starts_early;
    call->has_all_requests =
        (call->requests.count > 0 || starts_early) && !call->prefix_received && !call->body_missing;
    if (!call->has_all_requests)
        refuse(call, GRPC_INTERNAL, "The request is missing or cut short.");
    return call->has_all_requests && !starts_early;
}

void call_close(GrpcCall *call) {
    GrpcCall **link = &call->connection->calls;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    call->is_closed = true;
    if (call->gone && call->trailer_count == 0)
        call->gone(call->gone_argument);
    pthread_cond_broadcast(&call->connection->progress);
    arena_release(call->arena);
}

// ---- Handling

Arena *grpc_arena(GrpcCall *call) { return call->arena; }
GrpcMessages grpc_requests(const GrpcCall *call) { return call->requests; }

const char *grpc_authorization(const GrpcCall *call) { return call->authorization; }
const char *grpc_cookies(const GrpcCall *call) { return call->cookies; }
void *grpc_connection_state(const GrpcCall *call) { return call->connection->state; }

// The connection's thread signals whenever it has read something.
bool grpc_receive(GrpcCall *call, size_t index, Str *out) {
    LOCKED(&call->connection->lock);
    while (index >= call->requests.count - (call->body_missing > 0)) {
        if (call->has_all_requests || is_gone(call))
            return false;
        pthread_cond_wait(&call->connection->progress, &call->connection->lock);
    }
    *out = call->requests.items[index];
    return true;
}

bool grpc_has_all_requests(GrpcCall *call) {
    LOCKED(&call->connection->lock);
    return call->has_all_requests;
}

static void handle(void *argument) {
    GrpcCall *call = argument;
    const GrpcOptions *options = &call->connection->server->options;
    options->handle(options->service, call->method, call);
    arena_release(call->arena);
}

void call_dispatch(GrpcCall *call) {
    if (call->method->is_quick) {
        handle(call);
    } else if (!workers_run(call->connection->server->workers, handle, call)) {
        grpc_finish(call, GRPC_RESOURCE_EXHAUSTED, STR("Too many calls are running."), STR(""));
        arena_release(call->arena);
    }
}
