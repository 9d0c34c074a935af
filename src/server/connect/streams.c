// The commands that start and manage streaming queries.
#include "server/connect/streams.h"

#include "encoding/json.h"
#include "session/streaming/streams.h"
#include "types/utf8.h"

static void put_instance_id(Text *out, uint32_t field, const StreamStatus *status) {
    PROTO_NESTED (out, field) {
        put_StreamId_id(out, status->id);
        put_StreamId_run_id(out, status->run_id);
    }
}

// ---- Starting

static Status describe_connection(Translator *translator, const char **out) {
    const Client *client = translator->client;
    int port;
    const char *token;
    TRY(service_open_to_workers(translator->ctx, client->service, &port, &token));
    Text text = {translator->arena};
    text_printf(&text, "{\"port\":%d,\"token\":\"%s\",\"session\":\"%s\",\"user\":", port, token,
                client->id);
    json_write_string(&text, str_of(client->key + strlen(client->id) + 1));
    text_push(&text, '}');
    *out = text_finish(&text);
    return OK;
}

static Status translate_request(Translator *translator, Proto *start, StreamRequest *out) {
    *out = (StreamRequest){
        .name = unless_empty(get_WriteStream_query_name(start)),
        .output_mode = unless_empty(get_WriteStream_output_mode(start)),
        .format = spec_format(unless_empty(get_WriteStream_format(start))),
        .path = unless_empty(get_WriteStream_path(start)),
        .table = unless_empty(get_WriteStream_table_name(start)),
        .options = translate_options(translator, get_WriteStream_options(start)),
        .partition_columns = get_WriteStream_partitioning_column_names(start),
        .cluster_columns = get_WriteStream_clustering_column_names(start),
        .interval = unless_empty(get_WriteStream_processing_time_interval(start)),
        .once = get_WriteStream_once(start),
        .available_now = get_WriteStream_available_now(start),
    };
    TRY(translate_foreach(translator, "foreach", get_WriteStream_foreach_writer(start),
                          &out->for_each));
    TRY(translate_foreach(translator, "foreachBatch", get_WriteStream_foreach_batch(start),
                          &out->for_each_batch));
    return out->for_each_batch ? describe_connection(translator, &out->connection) : OK;
}

static Status start_stream(Translator *translator, Proto *start, Text *out) {
    StreamRequest *request = NEW(translator->arena, StreamRequest);
    Spec *spec;
    StreamStatus status;
    const char *event;
    TRY(translate_relation(translator, get_WriteStream_input(start), &spec));
    TRY(translate_request(translator, start, request));
    TRY(prepare_translated(translator, spec));
    TRY(query_start_stream(translator->query, request, &status, &event));
    PROTO_NESTED (out, ExecutePlanResponse_write_stream_operation_start_result) {
        put_instance_id(out, WriteStreamResult_query_id, &status);
        put_WriteStreamResult_name(out, status.name ? status.name : "");
        put_WriteStreamResult_query_started_event_json(out, event);
    }
    return OK;
}

// ---- One query

static Status put_progress(Query *query, const char *run_id, bool only_last, Text *out) {
    NameList reports;
    TRY(stream_recent_progress(query, run_id, only_last, &reports));
    PROTO_NESTED (out, StreamResult_recent_progress)
        FOR_EACH (report, reports)
            put_RecentProgress_recent_progress_json(out, *report);
    return OK;
}

static void put_status(const StreamStatus *status, Text *out) {
    PROTO_NESTED (out, StreamResult_status) {
        put_StreamState_status_message(out, utf8_make_valid(out->arena, str_of(status->message)));
        put_StreamState_is_data_available(out, status->has_data);
        put_StreamState_is_trigger_active(out, status->is_triggered);
        put_StreamState_is_active(out, status->is_active);
    }
}

static void put_exception(const Error *error, Text *out) {
    PROTO_NESTED (out, StreamResult_exception) {
        if (!error)
            continue;
        const char *text =
            arena_printf(out->arena, STREAMING_EXCEPTION ": %s", error_describe(out->arena, error));
        put_StreamException_exception_message(out, utf8_make_valid(out->arena, str_of(text)));
        put_StreamException_error_class(out, "STREAM_FAILED");
    }
}

static Status command_query(Translator *translator, Proto *command, Text *out) {
    Query *query = translator->query;
    const char *run_id = get_StreamId_run_id(get_StreamCommand_query_id(command)), *text;
    Proto *explain = get_StreamCommand_explain(command);
    Proto *await = get_StreamCommand_await_termination(command);
    StreamStatus status;
    bool has_ended;
    TRY(stream_status(query, run_id, &status));
    put_instance_id(out, StreamResult_query_id, &status);
    if (proto_has(command, StreamCommand_stop))
        return stream_stop(query, run_id);
    if (proto_has(command, StreamCommand_process_all_available))
        return stream_process_available(query, run_id);
    if (proto_has(command, StreamCommand_last_progress) ||
        proto_has(command, StreamCommand_recent_progress))
        return put_progress(query, run_id, proto_has(command, StreamCommand_last_progress), out);
    if (proto_has(command, StreamCommand_status)) {
        put_status(&status, out);
    } else if (proto_has(command, StreamCommand_exception)) {
        put_exception(status.error, out);
    } else if (explain) {
        TRY(stream_explain(query, run_id,
                           get_StreamExplain_extended(explain) ? EXPLAIN_EXTENDED : EXPLAIN_PLANS,
                           &text));
        PROTO_NESTED (out, StreamResult_explain)
            put_StreamExplanation_result(out, text);
    } else if (await) {
        int64_t timeout = proto_has(await, AwaitStream_timeout_ms)
                              ? MAX(get_AwaitStream_timeout_ms(await), 0)
                              : -1;
        TRY(stream_await_termination(query, run_id, timeout, &has_ended));
        PROTO_NESTED (out, StreamResult_await_termination)
            put_AwaitResult_terminated(out, has_ended);
    } else {
        return proto_refuse(translator->ctx, command);
    }
    return OK;
}

// ---- All of them

// With an id, only the query that has it.
static void put_instances(Query *query, const char *id, uint32_t field, Text *out) {
    StreamStatuses active = streams_active(query);
    FOR_EACH (status, active) {
        if (id && strcmp(id, status->id) != 0)
            continue;
        PROTO_NESTED (out, field) {
            put_instance_id(out, StreamInstance_id, status);
            if (status->name)
                put_StreamInstance_name(out, status->name);
        }
    }
}

static Status command_manager(Translator *translator, Proto *command, Text *out) {
    Query *query = translator->query;
    Proto *await = get_ManagerCommand_await_any_termination(command);
    bool has_ended;
    if (proto_has(command, ManagerCommand_active)) {
        PROTO_NESTED (out, ManagerResult_active)
            put_instances(query, NULL, ActiveStreams_active_queries, out);
    } else if (proto_has(command, ManagerCommand_get_query)) {
        put_instances(query, get_ManagerCommand_get_query(command), ManagerResult_query, out);
    } else if (proto_has(command, ManagerCommand_reset_terminated)) {
        streams_reset_terminated(query);
        put_ManagerResult_reset_terminated(out, true);
    } else if (proto_has(command, ManagerCommand_list_listeners)) { // they all live in the client
        proto_put_empty(out, ManagerResult_list_listeners);
    } else if (await) {
        int64_t timeout =
            proto_has(await, AwaitAny_timeout_ms) ? MAX(get_AwaitAny_timeout_ms(await), 0) : -1;
        TRY(streams_await_any(query, timeout, &has_ended));
        PROTO_NESTED (out, ManagerResult_await_any_termination)
            put_AwaitResult_terminated(out, has_ended);
    } else {
        return proto_refuse(translator->ctx, command);
    }
    return OK;
}

// ---- Listening

static Status command_listener(Translator *translator, Proto *command, Text *out, bool *listens) {
    *listens = proto_has(command, ListenerCommand_add_listener_bus_listener);
    if (*listens) {
        streams_listen(translator->query);
        put_ListenerEvents_listener_bus_listener_added(out, true);
    } else if (proto_has(command, ListenerCommand_remove_listener_bus_listener)) {
        streams_stop_listening(translator->query);
    } else {
        return proto_refuse(translator->ctx, command);
    }
    return OK;
}

Status put_stream_events(Query *query, Text *out, bool *has_more) {
    StreamEvents events;
    TRY(streams_next_events(query, out->arena, &events));
    *has_more = events.count > 0;
    PROTO_NESTED (out, ExecutePlanResponse_streaming_query_listener_events_result) {
        FOR_EACH (event, events) {
            PROTO_NESTED (out, ListenerEvents_events) {
                put_ListenerEvent_event_json(out, utf8_make_valid(out->arena, str_of(event->json)));
                put_ListenerEvent_event_type(out, event->kind);
            }
        }
    }
    return OK;
}

// ---- Choosing

bool command_is_about_streams(Proto *command) {
    return proto_has(command, Command_write_stream_operation_start) ||
           proto_has(command, Command_streaming_query_command) ||
           proto_has(command, Command_streaming_query_manager_command) ||
           proto_has(command, Command_streaming_query_listener_bus_command);
}

Status answer_stream_command(Translator *translator, Proto *command, Text *out, bool *listens) {
    Proto *start = get_Command_write_stream_operation_start(command);
    Proto *one = get_Command_streaming_query_command(command);
    Proto *all = get_Command_streaming_query_manager_command(command);
    Proto *listener = get_Command_streaming_query_listener_bus_command(command);
    *listens = false;
    if (start)
        return start_stream(translator, start, out);
    Status status = OK;
    PROTO_NESTED (out, one   ? ExecutePlanResponse_streaming_query_command_result
                       : all ? ExecutePlanResponse_streaming_query_manager_command_result
                             : ExecutePlanResponse_streaming_query_listener_events_result)
        status = one   ? command_query(translator, one, out)
                 : all ? command_manager(translator, all, out)
                       : command_listener(translator, listener, out, listens);
    if (!listener)
        streams_give_listener_a_head_start(translator->query);
    return status;
}
