// DoAction: prepared statements, cancelling, and the session's options.
#include "server/flight/service.h"

#include "catalog/names.h"
#include "session/clients/clients.h"
#include "spec/command.h"

#include <inttypes.h>

// ---- Prepared statements

static Status create_prepared(FlightCall *call, Str body, bool is_substrait, Text *out) {
    FlightStatement statement;
    Foreseen schemas;
    const char *id;
    TRY(flight_read_statement(call, packed_open(call->reader, body).value, is_substrait,
                              &statement));
    TRY(flight_foresee(call, &statement, &schemas));
    TRY(handle_add(call, &statement, &id));
    Text prepared = {out->arena};
    put_Prepared_handle(&prepared, id);
    put_Prepared_dataset_schema(&prepared, schemas.result);
    put_Prepared_parameter_schema(&prepared, schemas.parameters);
    put_Prepared_is_update(&prepared, schemas.is_update);
    text_append(out,
                packed_new(out->arena, "ActionCreatePreparedStatementResult", text_str(&prepared)));
    return OK;
}

static Status prepare_sql(FlightCall *call, Str body, Text *out) {
    return create_prepared(call, body, false, out);
}

static Status prepare_plan(FlightCall *call, Str body, Text *out) {
    return create_prepared(call, body, true, out);
}

static const char *handle_in(FlightCall *call, Packed packed) {
    return get_Handle_handle(proto_open(call->reader, "Handle", packed.value));
}

static Status close_prepared(FlightCall *call, Str body, UNUSED Text *out) {
    handle_remove(call, handle_in(call, packed_open(call->reader, body)));
    return proto_check_syntax(call->ctx, call->reader);
}

// ---- Cancelling

static Status cancel_info(FlightCall *call, Str body, Text *out) {
    enum { CANCELED = 1, NOT_CANCELABLE = 3 };
    Proto *info = get_CancelRequest_info(proto_open(call->reader, "CancelRequest", body));
    Packed ticket = packed_open(
        call->reader, get_Ticket_ticket(get_FlightEndpoint_ticket(get_FlightInfo_endpoint(info))));
    bool is_canceled = strcmp(ticket.name, "TicketStatementQuery") == 0 &&
                       handle_remove(call, handle_in(call, ticket));
    put_StatusResult_status(out, is_canceled ? CANCELED : NOT_CANCELABLE);
    return proto_check_syntax(call->ctx, call->reader);
}

// The older form has the same messages, but packed.
static Status cancel_query(FlightCall *call, Str body, Text *out) {
    Text result = {out->arena};
    TRY(cancel_info(call, packed_open(call->reader, body).value, &result));
    text_append(out, packed_new(out->arena, "ActionCancelQueryResult", text_str(&result)));
    return OK;
}

// ---- The session

// NULL for no value, which unsets the option.
static const char *option_text(Arena *arena, Proto *value) {
    if (proto_has(value, OptionValue_bool_value))
        return get_OptionValue_bool_value(value) ? "true" : "false";
    if (proto_has(value, OptionValue_int64_value))
        return arena_printf(arena, "%" PRId64, get_OptionValue_int64_value(value));
    if (proto_has(value, OptionValue_double_value))
        return arena_printf(arena, "%.17g", get_OptionValue_double_value(value));
    return proto_has(value, OptionValue_string_value) ? get_OptionValue_string_value(value) : NULL;
}

static Status set_option(Query *query, Setting option) {
    Arena *arena = query_context(query)->arena;
    bool is_catalog = strcmp(option.key, "catalog") == 0;
    if (!is_catalog && strcmp(option.key, "schema") != 0)
        return option.value ? query_set_setting(query, option.key, option.value)
                            : query_unset_setting(query, option.key);
    Spec *use = spec_command(arena, is_catalog ? COMMAND_SET_CATALOG : COMMAND_USE_DATABASE, NULL);
    const char *fallback = is_catalog ? CATALOG_NAME : DEFAULT_DATABASE;
    use->command->name = spec_name_of(arena, option.value ? option.value : fallback);
    return query_prepare(query, use);
}

static Status set_options(FlightCall *call, Str body, Text *out) {
    enum { INVALID_VALUE = 2 };
    Arena *arena = call->ctx->arena;
    ProtoList given = get_SessionOptions_options(proto_open(call->reader, "SessionOptions", body));
    SettingList options = {0};
    FOR_EACH (option, given)
        list_push(
            arena, &options,
            {get_SessionOption_key(*option), option_text(arena, get_SessionOption_value(*option))});
    TRY(proto_check(call->ctx, call->reader));
    FOR_EACH (option, options) {
        if (set_option(flight_start_query(call), *option) == OK)
            continue;
        PROTO_NESTED (out, OptionErrors_errors) {
            put_OptionError_key(out, option->key);
            PROTO_NESTED (out, OptionError_value)
                put_StatusResult_status(out, INVALID_VALUE);
        }
    }
    return OK;
}

static Status get_options(FlightCall *call, UNUSED Str body, Text *out) {
    Query *query = flight_start_query(call);
    SettingList options = query_list_settings(query);
    pairs_set(out->arena, &options, "catalog", CATALOG_NAME);
    pairs_set(out->arena, &options, "schema", query_current_database(query));
    FOR_EACH (option, options) {
        PROTO_NESTED (out, SessionOptions_options) {
            put_SessionOption_key(out, option->key);
            PROTO_NESTED (out, SessionOption_value)
                put_OptionValue_string_value(out, option->value);
        }
    }
    return OK;
}

static Status close_session(FlightCall *call, UNUSED Str body, Text *out) {
    enum { CLOSED = 1 };
    flight_close_session(call);
    put_StatusResult_status(out, CLOSED);
    return OK;
}

// ---- The methods

static const struct {
    const char *type, *description;
    Status (*run)(FlightCall *call, Str body, Text *out);
    bool tidies; // so it has nothing to complain of if the session is gone
} actions[] = {
    {"CancelFlightInfo", "Cancels a query.", cancel_info},
    {"CancelQuery", "Cancels a query, for older clients.", cancel_query},
    {"ClosePreparedStatement", "Frees a prepared statement.", close_prepared, true},
    {"CloseSession", "Ends the session.", close_session, true},
    {"CreatePreparedStatement", "Prepares a SQL statement.", prepare_sql},
    {"CreatePreparedSubstraitPlan", "Prepares a Substrait plan.", prepare_plan},
    {"GetSessionOptions", "Gives the catalog, the schema and the settings.", get_options},
    {"SetSessionOptions", "Changes the catalog, the schema or settings.", set_options},
};

Status flight_do_action(FlightCall *call) {
    Proto *action = proto_open(call->reader, "Action", call->message);
    const char *type = get_Action_type(action);
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (strcmp(actions[i].type, type) != 0)
            continue;
        if (flight_enter_session(call, false) != OK && !actions[i].tidies)
            return FAILED;
        Text body = {call->ctx->arena}, result = {call->ctx->arena};
        TRY(actions[i].run(call, get_Action_body(action), &body));
        put_Result_body(&result, text_str(&body));
        return actions[i].run == close_prepared ? OK : flight_send(call, text_str(&result));
    }
    return raise_not_built(call->ctx, "The action '%s'", type);
}

Status flight_list_actions(FlightCall *call) {
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        Text action = {call->ctx->arena};
        put_ActionType_type(&action, actions[i].type);
        put_ActionType_description(&action, actions[i].description);
        TRY(flight_send(call, text_str(&action)));
    }
    return OK;
}
