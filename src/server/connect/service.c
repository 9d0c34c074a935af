#include "server/connect/service.h"

#include "base/log.h"

// Every request starts with the session's id and the user. The other ids move about.
typedef struct {
    Status (*handle)(Request *request);
    const char *request_name;
    ClientNeed need;
    uint32_t observed_id_field;
    uint32_t id_field, server_side_id_field; // of the reply; zero if the handler streams its own
} Method;

#define METHOD(path, Name, handler, need, ...)                                                     \
    {                                                                                              \
        "/spark.connect.SparkConnectService/" path,                                                \
            .meaning = &(const Method){handler,                                                    \
                                       #Name "Request",                                            \
                                       need,                                                       \
                                       Name##Request_client_observed_server_side_session_id,       \
                                       Name##Response_session_id,                                  \
                                       Name##Response_server_side_session_id},                     \
            __VA_ARGS__                                                                            \
    }
#define STREAMING_METHOD(Name, handler, need)                                                      \
    {                                                                                              \
        "/spark.connect.SparkConnectService/" #Name,                                               \
            .meaning = &(const Method){handler, #Name "Request", need,                             \
                                       Name##Request_client_observed_server_side_session_id},      \
    }

enum { ReleaseSessionRequest_client_observed_server_side_session_id }; // it has none

static const GrpcMethod methods[] = {
    STREAMING_METHOD(ExecutePlan, handle_execute_plan, CLIENT_CREATED),
    STREAMING_METHOD(ReattachExecute, handle_reattach_execute, CLIENT_REQUIRED),
    METHOD("ReleaseExecute", ReleaseExecute, handle_release_execute, CLIENT_OPTIONAL,
           .is_quick = true),
    METHOD("Interrupt", Interrupt, handle_interrupt, CLIENT_CREATED, .is_quick = true),
    METHOD("AnalyzePlan", AnalyzePlan, handle_analyze_plan, CLIENT_CREATED),
    METHOD("Config", Config, handle_config, CLIENT_CREATED, .is_quick = true),
    METHOD("AddArtifacts", AddArtifacts, handle_add_artifacts, CLIENT_CREATED,
           .takes_stream = true),
    METHOD("ArtifactStatus", ArtifactStatuses, handle_artifact_status, CLIENT_CREATED,
           .is_quick = true),
    METHOD("FetchErrorDetails", FetchErrorDetails, handle_fetch_error_details, CLIENT_OPTIONAL,
           .is_quick = true),
    METHOD("ReleaseSession", ReleaseSession, handle_release_session, CLIENT_OPTIONAL),
    METHOD("CloneSession", CloneSession, handle_clone_session, CLIENT_CREATED),
};

static void cancel_query(void *query) { query_cancel(query); }

Query *request_start_query(Request *request) {
    request->query = query_new(request->client->session);
    request->ctx = query_context(request->query);
    grpc_watch(request->call, cancel_query, request->query);
    return request->query;
}

static Status run_method(Request *request, const Method *method) {
    ProtoReader *reader = connect_reader_new(request->arena);
    Proto *message = request->message =
        proto_open(reader, method->request_name, grpc_requests(request->call).items[0]);
    request->session_id = get_ExecutePlanRequest_session_id(message);
    request->user_id = get_UserContext_user_id(get_ExecutePlanRequest_user_context(message));
    const char *observed_id = proto_get_name(message, method->observed_id_field);
    TRY(proto_check_syntax(request->ctx, reader));
    TRY(client_find(request, method->need, observed_id));
    if (method->id_field) {
        proto_put_name(&request->reply, method->id_field, request->session_id);
        proto_put_name(&request->reply, method->server_side_id_field,
                       request->client ? request->client->server_side_id : observed_id);
    }
    TRY(method->handle(request));
    // Unlike a plan, a request may carry what only a newer server knows, and still be served.
    const Settings *settings = request->ctx->settings;
    if (settings && log_enabled(settings, LOG_DEBUG) && proto_check(request->ctx, reader) != OK)
        log_message(settings, LOG_DEBUG, "Passed over: %s", request->ctx->error.message);
    return proto_check_syntax(request->ctx, reader);
}

static void handle_call(void *argument, const GrpcMethod *grpc_method, GrpcCall *call) {
    Service *service = argument;
    const Method *method = grpc_method->meaning;
    Ctx ctx = {.arena = grpc_arena(call), .pool = service->pool};
    Request request = {service, call, ctx.arena, &ctx, .reply = {ctx.arena}};
    if (run_method(&request, method) != OK)
        request_fail(&request);
    else if (method->id_field)
        grpc_reply(call, text_str(&request.reply));
    else
        grpc_finish(call, GRPC_OK, STR(""), STR(""));
    if (request.query) {
        grpc_watch(call, NULL, NULL);
        query_free(request.query);
    }
    if (request.client)
        arena_release(request.client->arena);
}

void service_offer(Service *service, GrpcOptions *options) {
    options->methods = methods;
    options->method_count = COUNT_OF(methods);
    options->service = service;
    options->handle = handle_call;
}
