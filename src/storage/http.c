#include "storage/http.h"

#include "base/hash.h"
#include "base/library.h"
#include "base/thread.h"
#include "base/version.h"
#include "formats/options.h"
#include "types/datetime/calendar.h"
#include "types/number_text.h"

#define CURL_DISABLE_TYPECHECK // its macros would hide the functions
#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#undef curl_easy_getinfo
#undef curl_easy_setopt

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(curl_easy_cleanup) X(curl_easy_getinfo) X(curl_easy_init) X(curl_easy_perform)               \
    X(curl_easy_reset) X(curl_easy_setopt) X(curl_easy_strerror) X(curl_getdate) X(curl_global_init)
// clang-format on

static struct { FUNCTIONS(LIBRARY_POINTER) } curl;

static void initialize(void) { curl.curl_global_init(CURL_GLOBAL_DEFAULT); }

static Library library = {"libcurl.so.4", FUNCTIONS(LIBRARY_NAME), &curl, initialize};

enum { USUAL_ATTEMPTS = 5, USUAL_TIMEOUT_SECONDS = 60, MOST_REDIRECTS = 10 };
enum { FIRST_PAUSE_MILLISECONDS = 100, LONGEST_PAUSE_MILLISECONDS = 10000 };
enum { MOST_BODY_BYTES = 64 << 20, RECEIVE_BYTES = 256 << 10, MOST_IDLE_HANDLES = 64 };

// ---- Handles, each of which keeps its connections open

static struct {
    pthread_mutex_t mutex;
    CURL *handles[MOST_IDLE_HANDLES];
    size_t count;
} idle = {PTHREAD_MUTEX_INITIALIZER};

static CURL *take_handle(void) {
    LOCKED(&idle.mutex);
    return idle.count > 0 ? idle.handles[--idle.count] : curl.curl_easy_init();
}

static void return_handle(CURL *handle) {
    curl.curl_easy_reset(handle);
    LOCKED(&idle.mutex);
    if (idle.count < MOST_IDLE_HANDLES)
        idle.handles[idle.count++] = handle;
    else
        curl.curl_easy_cleanup(handle);
}

// ---- One attempt

typedef struct {
    Ctx *ctx;
    CURL *handle;
    const HttpRequest *request;
    HttpResponse *response;
    Text body;
    int64_t received;
    bool has_enough; // so it was cut short on purpose
} Transfer;

static size_t receive_header(char *bytes, UNUSED size_t one, size_t size, void *argument) {
    Transfer *transfer = argument;
    Arena *arena = transfer->ctx->arena;
    Str line = {bytes, size};
    const char *colon = memchr(bytes, ':', size);
    if (str_starts_with(line, STR("HTTP/"))) {
        transfer->response->headers.count = 0; // those of a redirect
    } else if (colon) {
        size_t length = (size_t)(colon - bytes);
        list_push(arena, &transfer->response->headers,
                  (Setting){str_copy(arena, str_slice(line, 0, length)),
                            str_copy(arena, str_trim_blanks(str_slice(line, length + 1, size)))});
    }
    return size;
}

static size_t receive_body(char *bytes, UNUSED size_t one, size_t size, void *argument) {
    Transfer *transfer = argument;
    const HttpRequest *request = transfer->request;
    HttpResponse *response = transfer->response;
    curl.curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &response->status);
    if (!request->range.into || !http_succeeded(response)) {
        text_append(&transfer->body, (Str){bytes, size});
        return transfer->body.length <= MOST_BODY_BYTES ? size : 0;
    }
    int64_t before = response->status == HTTP_PARTIAL ? 0 : request->range.offset;
    size_t skipped = (size_t)MIN(MAX(before - transfer->received, 0), (int64_t)size);
    size_t taken = MIN(size - skipped, request->range.size - response->range_size);
    memcpy((char *)request->range.into + response->range_size, bytes + skipped, taken);
    response->range_size += taken;
    transfer->received += (int64_t)size;
    // Where no length is stated, only reading to the end tells it.
    transfer->has_enough =
        skipped + taken < size && options_get(response->headers, "Content-Length");
    return transfer->has_enough ? 0 : size;
}

static int check_progress(void *argument, UNUSED curl_off_t to_receive, UNUSED curl_off_t received,
                          UNUSED curl_off_t to_send, UNUSED curl_off_t sent) {
    const Ctx *ctx = ((const Transfer *)argument)->ctx;
    return ctx->canceled && *ctx->canceled;
}

static struct curl_slist *header_lines(Arena *arena, const HttpRequest *request) {
    struct curl_slist *lines = NEW(arena, struct curl_slist, name_copy(arena, "Expect:"));
    FOR_EACH (header, request->headers)
        lines = NEW(arena, struct curl_slist,
                    arena_printf(arena, "%s: %s", header->key, header->value), lines);
    if (request->range.into)
        lines = NEW(arena, struct curl_slist,
                    arena_printf(arena, "Range: bytes=%" PRId64 "-%" PRId64, request->range.offset,
                                 request->range.offset + (int64_t)request->range.size - 1),
                    lines);
    return lines;
}

#define SET(name, value) curl.curl_easy_setopt(transfer->handle, CURLOPT_##name, value)

static void set_request(Transfer *transfer) {
    const HttpRequest *request = transfer->request;
    SET(URL, request->url);
    SET(PATH_AS_IS, 1L);
    SET(HTTPHEADER, header_lines(transfer->ctx->arena, request));
    SET(USERAGENT, "Firesteel/" FIRESTEEL_VERSION);
    SET(CUSTOMREQUEST, request->method);
    SET(NOBODY, (long)(strcmp(request->method, "HEAD") == 0));
    if (request->method[0] == 'P') { // PUT and POST
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
        SET(POSTFIELDS, request->body.length > 0 ? request->body.data : "");
    }
    SET(HEADERFUNCTION, receive_header);
    SET(HEADERDATA, transfer);
    SET(WRITEFUNCTION, receive_body);
    SET(WRITEDATA, transfer);
    SET(XFERINFOFUNCTION, check_progress);
    SET(XFERINFODATA, transfer);
    SET(NOPROGRESS, 0L);
}

static void set_connection(Transfer *transfer) {
    const HttpRequest *request = transfer->request;
    long seconds = request->timeout_seconds > 0 ? request->timeout_seconds : USUAL_TIMEOUT_SECONDS;
    const char *authorities = getenv("AWS_CA_BUNDLE");
    authorities = authorities ? authorities : getenv("SSL_CERT_FILE");
    SET(NOSIGNAL, 1L);
    SET(BUFFERSIZE, (long)RECEIVE_BYTES);
    SET(CONNECTTIMEOUT, seconds);
    SET(LOW_SPEED_LIMIT, 1L);
    SET(LOW_SPEED_TIME, seconds);
    SET(FOLLOWLOCATION, (long)request->follows_redirects);
    SET(MAXREDIRS, (long)MOST_REDIRECTS);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    SET(PROTOCOLS_STR, "http,https");
#else
    SET(PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    if (request->avoids_proxy)
        SET(NOPROXY, "*");
    if (authorities && *authorities)
        SET(CAINFO, authorities);
}

static void describe_resource(const Transfer *transfer, HttpResponse *response) {
    const char *range = options_get(response->headers, "Content-Range");
    const char *date = options_get(response->headers, "Last-Modified");
    const char *total = range && strchr(range, '/') ? strchr(range, '/') + 1
                        : response->status == HTTP_OK
                            ? options_get(response->headers, "Content-Length")
                            : NULL;
    if (!total || !integer_parse(str_of(total), &response->size))
        response->size = response->status == HTTP_OK ? transfer->received : -1;
    int64_t seconds = date ? curl.curl_getdate(date, NULL) : 0;
    response->modified = MIN(MAX(seconds, 0), INT64_MAX / NANOS_PER_SECOND) * NANOS_PER_SECOND;
}

static CURLcode attempt(Ctx *ctx, const HttpRequest *request, HttpResponse *out) {
    Transfer transfer = {ctx, take_handle(), request, out, {ctx->arena}};
    *out = (HttpResponse){0};
    if (!transfer.handle)
        return CURLE_FAILED_INIT;
    set_request(&transfer);
    set_connection(&transfer);
    CURLcode code = curl.curl_easy_perform(transfer.handle);
    curl.curl_easy_getinfo(transfer.handle, CURLINFO_RESPONSE_CODE, &out->status);
    return_handle(transfer.handle);
    out->body = text_str(&transfer.body);
    describe_resource(&transfer, out);
    return transfer.has_enough ? CURLE_OK : code;
}

// ---- Retries

static bool may_pass(CURLcode code, long status) {
    switch (code) {
    case CURLE_OK:
        return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SSL_CONNECT_ERROR: return true;
    default: return false;
    }
}

Status pause_about(Ctx *ctx, int64_t milliseconds) {
    enum { STEP_MILLISECONDS = 10 };
    milliseconds -=
        (int64_t)(hash_integer((uint64_t)clock_nanoseconds()) >> 32) % (milliseconds / 2);
    for (; milliseconds > 0; milliseconds -= STEP_MILLISECONDS) {
        TRY(check_limits(ctx));
        usleep(STEP_MILLISECONDS * 1000);
    }
    return OK;
}

Status http_send(Ctx *ctx, const HttpRequest *request, HttpResponse *out) {
    TRY(library_load(ctx, &library, "S3 or HTTP storage"));
    int64_t attempts = request->attempts > 0 ? request->attempts : USUAL_ATTEMPTS;
    CURLcode code = attempt(ctx, request, out);
    for (int64_t pause = FIRST_PAUSE_MILLISECONDS; --attempts > 0 && may_pass(code, out->status);
         pause = MIN(2 * pause, LONGEST_PAUSE_MILLISECONDS)) {
        TRY(pause_about(ctx, pause));
        code = attempt(ctx, request, out);
    }
    if (code == CURLE_OK)
        return OK;
    TRY(check_limits(ctx));
    return raise_remote(ctx, "Cannot reach %s: %s.", request->subject,
                        curl.curl_easy_strerror(code));
}
