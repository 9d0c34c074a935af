// Errors as PySpark expects them: a google.rpc.Status in the trailers, which names the JVM classes
// that Spark would have thrown, and FetchErrorDetails for what does not fit there.
#include "base/secrets.h"
#include "server/connect/service.h"
#include "types/utf8.h"

// Clients drop trailers over 8 KiB. The message is in them twice, once with three bytes to a byte.
enum { SHORT_MESSAGE_SIZE = 1200 };

// The most derived class first. The client takes the first one that it knows.
static const char *const exception_classes[][3] = {
    [EXCEPTION_SPARK] = {"org.apache.spark.SparkException"},
    [EXCEPTION_ANALYSIS] = {"org.apache.spark.sql.AnalysisException"},
    [EXCEPTION_PARSE] = {"org.apache.spark.sql.catalyst.parser.ParseException",
                         "org.apache.spark.sql.AnalysisException"},
    [EXCEPTION_ARITHMETIC] = {"org.apache.spark.SparkArithmeticException",
                              "java.lang.ArithmeticException"},
    [EXCEPTION_ARRAY_INDEX] = {"org.apache.spark.SparkArrayIndexOutOfBoundsException",
                               "java.lang.ArrayIndexOutOfBoundsException"},
    [EXCEPTION_DATE_TIME] = {"org.apache.spark.SparkDateTimeException",
                             "java.time.DateTimeException"},
    [EXCEPTION_ILLEGAL_ARGUMENT] = {"org.apache.spark.SparkIllegalArgumentException",
                                    "java.lang.IllegalArgumentException"},
    [EXCEPTION_NO_SUCH_ELEMENT] = {"org.apache.spark.SparkNoSuchElementException",
                                   "java.util.NoSuchElementException"},
    [EXCEPTION_NUMBER_FORMAT] = {"org.apache.spark.SparkNumberFormatException",
                                 "java.lang.NumberFormatException",
                                 "java.lang.IllegalArgumentException"},
    [EXCEPTION_PYTHON] = {"org.apache.spark.api.python.PythonException"},
    [EXCEPTION_RUNTIME] = {"org.apache.spark.SparkRuntimeException", "java.lang.RuntimeException"},
    [EXCEPTION_UNSUPPORTED] = {"org.apache.spark.SparkUnsupportedOperationException",
                               "java.lang.UnsupportedOperationException"},
    [EXCEPTION_UPGRADE] = {"org.apache.spark.SparkUpgradeException", "java.lang.RuntimeException"},
};

typedef struct {
    NameList classes;
    const char *condition, *sqlstate; // or NULL
    Str message; // it may quote any bytes, but the client can decode only UTF-8
    Origin origin;
} Report;

static Str shortened(Arena *arena, Str message) {
    if (message.length <= SHORT_MESSAGE_SIZE)
        return message;
    int length = SHORT_MESSAGE_SIZE;
    while (utf8_is_continuation(message.data[length]))
        length--;
    return str_of(arena_printf(arena, "%.*s...", length, message.data));
}

// The package delta.exceptions knows a conflict by these.
static const char *conflict_class(Condition condition) {
    switch (condition) {
    case E_DELTA_CONCURRENT_APPEND__WITHOUT_HINT: return "ConcurrentAppend";
    case E_DELTA_CONCURRENT_DELETE_DELETE__WITHOUT_HINT: return "ConcurrentDeleteDelete";
    case E_DELTA_CONCURRENT_DELETE_READ__WITHOUT_HINT: return "ConcurrentDeleteRead";
    case E_DELTA_CONCURRENT_TRANSACTION: return "ConcurrentTransaction";
    case E_DELTA_METADATA_CHANGED: return "MetadataChanged";
    case E_DELTA_PROTOCOL_CHANGED: return "ProtocolChanged";
    default: return NULL;
    }
}

static Report report_of(Arena *arena, const Error *error) {
    Report report = {
        .condition = condition_name(error->condition, arena_bytes(arena, CONDITION_NAME_SIZE)),
        .sqlstate = condition_sqlstate(error->condition),
        .message = utf8_make_valid(arena, str_of(error_describe(arena, error))),
        .origin = error->origin,
    };
    if (conflict_class(error->condition))
        list_push(arena, &report.classes,
                  arena_printf(arena, "io.delta.exceptions.%sException",
                               conflict_class(error->condition)));
    if (error->condition == E_STREAM_FAILED)
        list_push(arena, &report.classes, STREAMING_EXCEPTION);
    const char *const *classes = exception_classes[error->exception];
    for (size_t i = 0; i < COUNT_OF(exception_classes[0]) && classes[i]; i++)
        list_push(arena, &report.classes, classes[i]);
    list_push(arena, &report.classes, "java.lang.Exception");
    return report;
}

// ---- Details

static void put_query_context(Text *out, Origin origin) {
    origin.text = sql_without_secrets(out->arena, origin.text);
    Str before = {origin.text, strnlen(origin.text, origin.start)};
    const char *place = origin.text + before.length;
    Str fragment = utf8_make_valid(out->arena, (Str){place, strnlen(place, origin.length)});
    int32_t start = (int32_t)utf8_count(before);
    PROTO_NESTED (out, SparkThrowable_query_contexts) {
        put_QueryContext_start_index(out, start);
        put_QueryContext_stop_index(out, start + (int32_t)utf8_count(fragment) - 1);
        put_QueryContext_fragment(out, fragment);
    }
}

static Str encode_details(Arena *arena, const Report *report) {
    Text details = {arena}, *out = &details;
    put_FetchErrorDetailsResponse_root_error_idx(out, 0);
    PROTO_NESTED (out, FetchErrorDetailsResponse_errors) {
        FOR_EACH (name, report->classes)
            put_ErrorDetails_error_type_hierarchy(out, *name);
        put_ErrorDetails_message(out, report->message);
        PROTO_NESTED (out, ErrorDetails_spark_throwable) {
            if (report->condition) {
                put_SparkThrowable_error_class(out, report->condition);
                put_SparkThrowable_sql_state(out, report->sqlstate);
            }
            if (report->origin.text)
                put_query_context(out, report->origin);
        }
    }
    return text_str(out);
}

static void keep_details(Client *client, const char *id, const Report *report) {
    Arena *arena = arena_create(client->service->pool);
    Blob details = {arena, name_copy(arena, id), encode_details(arena, report)};
    LOCKED(&client->service->lock);
    Blob *slot = &client->errors[client->error_count++ % KEPT_ERRORS];
    arena_release(slot->arena);
    *slot = details;
}

Status handle_fetch_error_details(Request *request) {
    const char *id = get_FetchErrorDetailsRequest_error_id(request->message);
    LOCKED(&request->service->lock);
    for (size_t i = 0; request->client && i < KEPT_ERRORS; i++) {
        const Blob *details = &request->client->errors[i];
        if (details->name && strcmp(details->name, id) == 0)
            text_append(&request->reply, details->bytes);
    }
    return OK;
}

// ---- The status

static void put_metadata(Text *out, const char *key, const char *value) {
    if (!value)
        return;
    PROTO_NESTED (out, ErrorInfo_metadata) {
        put_TextEntry_key(out, key);
        put_TextEntry_value(out, value);
    }
}

static void put_error_info(Text *out, const Report *report, const char *id) {
    Text classes = {out->arena};
    FOR_EACH (name, report->classes)
        text_printf(&classes, "%c\"%s\"", classes.length == 0 ? '[' : ',', *name);
    text_push(&classes, ']');
    put_ErrorInfo_reason(out, report->classes.items[0]);
    put_ErrorInfo_domain(out, "org.apache.spark");
    put_metadata(out, "classes", text_finish(&classes));
    put_metadata(out, "errorClass", report->condition);
    put_metadata(out, "sqlState", report->sqlstate);
    put_metadata(out, "errorId", id);
}

// Given the condition of such an error, the JVM client words it anew from parameters that we do not
// have, fails at that, and throws another class.
static bool would_be_reworded(const Request *request) {
    Exception exception = request->ctx->error.exception;
    return (exception == EXCEPTION_ANALYSIS || exception == EXCEPTION_PARSE) &&
           request->client_type && name_starts_with(request->client_type, "_SPARK_CONNECT_SCALA");
}

void request_fail(Request *request) {
    Report report = report_of(request->arena, &request->ctx->error);
    if (would_be_reworded(request))
        report.condition = NULL;
    Str message = shortened(request->arena, report.message);
    // An id makes the client call again, so there is one only when that would tell it more.
    const char *id = NULL;
    if (request->client && (report.origin.text || message.data != report.message.data))
        keep_details(request->client, id = uuid_new(request->arena), &report);

    Text status = {request->arena}, *out = &status;
    put_RpcStatus_code(out, GRPC_INTERNAL);
    put_RpcStatus_message(out, message);
    PROTO_NESTED (out, RpcStatus_details) {
        put_Any_type_url(out, "type.googleapis.com/google.rpc.ErrorInfo");
        PROTO_NESTED (out, Any_value)
            put_error_info(out, &report, id);
    }
    grpc_finish(request->call, GRPC_INTERNAL, message, text_str(out));
}
