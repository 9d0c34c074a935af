#include "server/grpc/connection.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    WINDOW_SIZE = 16 << 20, // HTTP/2's default of 64 KiB makes uploads three times slower
    FRAME_SIZE = 1 << 20,
    MAX_STREAMS = 512,
    READ_SIZE = 64 << 10,
    WRITE_SIZE = 256 << 10,
    FRAME_HEADER_SIZE = 9,
};

// ---- Writing

// Returns whether there may be more.
static bool gather_frames(Connection *connection) {
    while (connection->output.length < WRITE_SIZE) {
        const uint8_t *frame;
        ssize_t size = nghttp2_session_mem_send(connection->http, &frame);
        connection->is_broken |= size < 0;
        if (size <= 0)
            return connection->output.length >= WRITE_SIZE;
        text_append(&connection->output, (Str){(const char *)frame, (size_t)size});
    }
    return true;
}

// New frames are gathered at the end of the output as usual, and then take their encrypted form.
static bool gather_encrypted_frames(Connection *connection) {
    Text *output = &connection->output;
    size_t start = output->length;
    bool has_more = tls_is_established(connection->tls) && gather_frames(connection);
    Str frames = str_slice(text_str(output), start, output->length);
    output->length = start;
    connection->is_broken |= !tls_write(connection->tls, frames, output);
    return has_more;
}

// Returns whether all of it went.
static bool write_output(Connection *connection) {
    Text *output = &connection->output;
    while (connection->written < output->length) {
        ssize_t size = send(connection->socket, output->data + connection->written,
                            output->length - connection->written, MSG_NOSIGNAL);
        if (size < 0 && errno != EINTR) {
            connection->is_broken |= errno != EAGAIN;
            return false;
        }
        connection->written += (size_t)MAX(size, 0);
    }
    connection->written = output->length = 0;
    return true;
}

void connection_flush(Connection *connection, bool may_hold) {
    bool has_more = true, has_room = true;
    while (has_more && has_room && !connection->is_broken) {
        has_more = (connection->tls ? gather_encrypted_frames : gather_frames)(connection);
        if (has_more || !may_hold)
            has_room = write_output(connection);
    }
    pthread_cond_broadcast(&connection->progress);
    if (!has_room || connection->is_broken)
        eventfd_write(connection->wake_event, 1);
}

// ---- What nghttp2 calls

static GrpcCall *stream_call(nghttp2_session *http, int32_t stream) {
    return nghttp2_session_get_stream_user_data(http, stream);
}

static bool starts_call(const nghttp2_frame *frame) {
    return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

static int on_begin_headers(nghttp2_session *http, const nghttp2_frame *frame, void *connection) {
    int32_t stream = frame->hd.stream_id;
    if (starts_call(frame))
        nghttp2_session_set_stream_user_data(http, stream, call_new(connection, stream));
    return 0;
}

static int on_header(nghttp2_session *http, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t value_length,
                     UNUSED uint8_t flags, UNUSED void *connection) {
    GrpcCall *call = stream_call(http, frame->hd.stream_id);
    if (call && starts_call(frame))
        call_take_header(call, (Str){(const char *)name, name_length},
                         (Str){(const char *)value, value_length});
    return 0;
}

static int on_data(nghttp2_session *http, UNUSED uint8_t flags, int32_t stream, const uint8_t *data,
                   size_t length, UNUSED void *connection) {
    GrpcCall *call = stream_call(http, stream);
    if (call)
        call_take_data(call, (Str){(const char *)data, length});
    return 0;
}

static int on_frame(nghttp2_session *http, const nghttp2_frame *frame, void *argument) {
    Connection *connection = argument;
    GrpcCall *call = stream_call(http, frame->hd.stream_id);
    if (!call || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;
    bool is_ready = starts_call(frame) && call_end_headers(call);
    is_ready |= frame->hd.flags & NGHTTP2_FLAG_END_STREAM && call_end_requests(call);
    if (is_ready) {
        GrpcCall **last = &connection->ready;
        while (*last)
            last = &(*last)->next_ready;
        *last = call;
        arena_retain(call->arena);
    }
    return 0;
}

static int on_stream_close(nghttp2_session *http, int32_t stream, UNUSED uint32_t code,
                           UNUSED void *connection) {
    GrpcCall *call = stream_call(http, stream);
    if (call)
        call_close(call);
    return 0;
}

// Copies a message straight from its sender's memory, and not by way of nghttp2's.
static int on_send_data(UNUSED nghttp2_session *http, UNUSED nghttp2_frame *frame,
                        const uint8_t *header, size_t length, nghttp2_data_source *source,
                        void *argument) {
    Connection *connection = argument;
    text_append(&connection->output, (Str){(const char *)header, FRAME_HEADER_SIZE});
    call_move_unsent(source->ptr, length, &connection->output);
    return connection->output.length >= WRITE_SIZE ? NGHTTP2_ERR_PAUSE : 0;
}

static bool start_http(Connection *connection) {
    nghttp2_session_callbacks *callbacks;
    if (nghttp2_session_callbacks_new(&callbacks) != 0)
        return false;
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    nghttp2_session_callbacks_set_send_data_callback(callbacks, on_send_data);
    int failure = nghttp2_session_server_new(&connection->http, callbacks, connection);
    nghttp2_session_callbacks_del(callbacks);
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_SIZE},
        {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, FRAME_SIZE},
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MAX_STREAMS},
    };
    return !failure &&
           nghttp2_submit_settings(connection->http, 0, settings, COUNT_OF(settings)) == 0 &&
           nghttp2_session_set_local_window_size(connection->http, 0, 0, WINDOW_SIZE) == 0;
}

// ---- The connection's thread

static bool take_encrypted(Connection *connection, uint8_t bytes[READ_SIZE], size_t received) {
    if (!tls_take(connection->tls, (Str){(const char *)bytes, received}))
        return false;
    ssize_t size;
    while ((size = tls_read(connection->tls, bytes, READ_SIZE)) > 0)
        if (nghttp2_session_mem_recv(connection->http, bytes, (size_t)size) < 0)
            return false;
    return size == 0;
}

static void receive(Connection *connection) {
    uint8_t bytes[READ_SIZE];
    ssize_t size = recv(connection->socket, bytes, sizeof bytes, 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    LOCKED(&connection->lock);
    if (size <= 0)
        connection->is_broken = true;
    else if (connection->tls)
        connection->is_broken |= !take_encrypted(connection, bytes, (size_t)size);
    else
        connection->is_broken |=
            nghttp2_session_mem_recv(connection->http, bytes, (size_t)size) < 0;
}

static void dispatch_ready_calls(Connection *connection) {
    while (connection->ready) {
        GrpcCall *call = connection->ready;
        connection->ready = call->next_ready;
        call_dispatch(call);
    }
}

// Returns what to wait for on the socket, or zero when the connection is over.
static short flush_and_plan(Connection *connection) {
    LOCKED(&connection->lock);
    connection_flush(connection, false);
    if (connection->is_broken)
        return 0;
    if (connection->output.length > 0) {
        eventfd_read(connection->wake_event, &(eventfd_t){0});
        return POLLIN | POLLOUT;
    }
    bool is_alive =
        nghttp2_session_want_read(connection->http) || nghttp2_session_want_write(connection->http);
    return is_alive ? POLLIN : 0;
}

static void close_connection(Connection *connection) {
    LOCKED(&connection->lock);
    connection->is_broken = true;
    while (connection->calls)
        call_close(connection->calls);
    nghttp2_session_del(connection->http);
    tls_free(connection->tls);
    arena_release(connection->output.arena);
    close(connection->socket);
    close(connection->wake_event);
}

static void serve(void *argument) {
    Connection *connection = argument;
    for (short wanted; (wanted = flush_and_plan(connection));) {
        struct pollfd events[] = {{connection->socket, wanted},
                                  {connection->wake_event, POLLIN},
                                  {connection->server->stop_event, POLLIN}};
        poll(events, COUNT_OF(events), -1);
        if (events[2].revents)
            break;
        if (events[1].revents)
            eventfd_read(connection->wake_event, &(eventfd_t){0});
        if (events[0].revents & ~POLLOUT)
            receive(connection);
        dispatch_ready_calls(connection);
    }
    close_connection(connection);
    const GrpcOptions *options = &connection->server->options;
    if (options->forget)
        options->forget(options->service, connection->state);
    arena_release(connection->arena);
}

void connection_open(GrpcServer *server, int socket) {
    Arena *arena = arena_create(server->options.pool);
    Connection *connection =
        NEW(arena, Connection, server, arena, socket, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
            PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
            .output = {arena_create(server->options.pool)},
            .state = arena_zeroed(arena, server->options.state_size));
    connection->tls = server->identity ? tls_accept(server->identity) : NULL;
    if (connection->wake_event < 0 || !connection->tls != !server->identity ||
        !start_http(connection) || !workers_run(server->workers, serve, connection)) {
        close_connection(connection);
        arena_release(arena);
    }
}
