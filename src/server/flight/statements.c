// The methods that take a command. GetFlightInfo analyses a query, or runs a command, and its
// ticket is for the rows. DoPut takes updates, parameters and rows to ingest.
#include "server/flight/metadata.h"
#include "session/clients/clients.h"
#include "session/clients/parameters.h"
#include "session/substrait.h"

static bool is(Packed command, const char *name) { return strcmp(command.name, name) == 0; }

static Status refuse_command(FlightCall *call, Packed command) {
    return raise_not_built(call->ctx, "In this method, the command '%s'", command.name);
}

Status flight_read_statement(FlightCall *call, Str message, bool is_substrait,
                             FlightStatement *out) {
    Proto *given =
        proto_open(call->reader, is_substrait ? "PlanStatement" : "SqlStatement", message);
    *out = (FlightStatement){is_substrait ? get_SubstraitPlan_plan(get_PlanStatement_plan(given))
                                          : str_of(get_SqlStatement_query(given)),
                             is_substrait};
    return proto_check(call->ctx, call->reader);
}

static Status read_handle(FlightCall *call, Packed command, const char **out) {
    *out = get_Handle_handle(proto_open(call->reader, "Handle", command.value));
    return proto_check(call->ctx, call->reader);
}

// `verb` is Query or Update.
static Status find_statement(FlightCall *call, Packed command, const char *verb,
                             FlightStatement *out) {
    Arena *arena = call->ctx->arena;
    bool is_substrait = is(command, "CommandStatementSubstraitPlan");
    if (is_substrait || is(command, arena_printf(arena, "CommandStatement%s", verb)))
        return flight_read_statement(call, command.value, is_substrait, out);
    if (!is(command, arena_printf(arena, "CommandPreparedStatement%s", verb)))
        return refuse_command(call, command);
    const char *id;
    TRY(read_handle(call, command, &id));
    return handle_find_prepared(call, id, out);
}

// ---- Preparing

static Status foresee(Query *query, const FlightStatement *statement, Foreseen *out) {
    Ctx *ctx = query_context(query);
    StatementShape shape = {.parameters = type_struct(ctx->arena, (FieldList){0})};
    if (statement->is_substrait) {
        TRY(query_validate_substrait(query, statement->text));
        shape.result = query_schema(query);
    } else {
        TRY(query_foresee(query, statement->text.data, &shape));
    }
    out->is_update = shape.is_update;
    TRY(flight_schema_of(ctx, shape.parameters, &out->parameters));
    return flight_schema_of(ctx, shape.result, &out->result);
}

Status flight_foresee(FlightCall *call, const FlightStatement *statement, Foreseen *out) {
    Query *query = flight_start_query(call);
    return flight_adopt_error(call, query, foresee(query, statement, out));
}

static Status check_not_draining(FlightCall *call) {
    LOCKED(&call->flight->lock);
    return call->flight->is_draining
               ? raise_error(call->ctx, E_INVALID_HANDLE__SESSION_CLOSED,
                             "The server is stopping, and takes no new queries.")
               : OK;
}

// What to prepare in turn, in the call's arena. A NULL stands for the Substrait plan.
static Status bind_statement(FlightCall *call, const FlightStatement *statement, SpecList *out) {
    Arena *arena = call->ctx->arena;
    TRY(check_not_draining(call));
    const Type *bound = statement->parameters.type;
    if (!bound || bound->fields.count == 0) {
        *out = LIST_OF(arena, SpecList,
                       statement->is_substrait ? NULL : spec_sql(arena, statement->text.data));
        return OK;
    }
    if (statement->is_substrait)
        return raise_not_built(call->ctx, "Binding parameters to a Substrait plan");
    // This query does not keep the call's arena, so that the call's can keep its.
    Query *parsing = query_new(call->session->session);
    arena_depend_on(arena, query_context(parsing)->arena);
    Status status = flight_adopt_error(
        call, parsing,
        query_parse_bound(parsing, statement->text.data, &statement->parameters, out));
    query_free(parsing);
    return status;
}

// It becomes the call's query.
static Status prepare(FlightCall *call, const FlightStatement *statement, const Spec *spec) {
    Query *query = flight_start_query(call);
    query_describe(query, spec ? statement->text.data : "(a Substrait plan)");
    return flight_adopt_error(call, query,
                              spec ? query_prepare(query, spec)
                                   : query_prepare_substrait(query, statement->text));
}

// ---- Getting

static Status start_result(FlightCall *call, Packed command, Str *schema, Str *ticket) {
    FlightStatement statement = {0};
    SpecList specs = {0};
    TRY(find_statement(call, command, "Query", &statement));
    TRY(bind_statement(call, &statement, &specs));
    if (specs.count != 1)
        return raise_as(call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "With no row of parameters, or with several for this command, there is no "
                        "one result. Run it as an update.");
    TRY(prepare(call, &statement, specs.items[0]));
    Arena *arena = call->ctx->arena;
    Query *query = call->query;
    TRY(flight_adopt_error(call, query,
                           flight_schema_of(query_context(query), query_schema(query), schema)));
    schema->data = str_copy(arena, *schema);
    const char *id;
    TRY(handle_add(call, NULL, &id));
    Text handle = {arena};
    put_Handle_handle(&handle, id);
    *ticket = packed_new(arena, "TicketStatementQuery", text_str(&handle));
    return OK;
}

static Status open_command(FlightCall *call, Packed *out) {
    return flight_open_descriptor(call, proto_open(call->reader, "FlightDescriptor", call->message),
                                  out);
}

Status flight_get_info(FlightCall *call) {
    Packed command = {0};
    TRY(open_command(call, &command));
    Str schema = {0}, ticket = command.whole; // metadata is looked up when it is fetched
    if (!metadata_schema(call, command, &schema))
        TRY(start_result(call, command, &schema, &ticket));
    Text info = {call->ctx->arena};
    put_FlightInfo_schema(&info, schema);
    put_FlightInfo_flight_descriptor(&info, call->message);
    PROTO_NESTED (&info, FlightInfo_endpoint)
        PROTO_NESTED (&info, FlightEndpoint_ticket)
            put_Ticket_ticket(&info, ticket);
    put_FlightInfo_total_records(&info, -1);
    put_FlightInfo_total_bytes(&info, -1);
    put_FlightInfo_ordered(&info, true);
    return flight_send(call, text_str(&info));
}

Status flight_get_schema(FlightCall *call) {
    Packed command = {0};
    Foreseen schemas = {0};
    TRY(open_command(call, &command));
    if (!metadata_schema(call, command, &schemas.result)) {
        FlightStatement statement = {0};
        TRY(find_statement(call, command, "Query", &statement));
        TRY(flight_foresee(call, &statement, &schemas));
    }
    Text result = {call->ctx->arena};
    put_SchemaResult_schema(&result, schemas.result);
    return flight_send(call, text_str(&result));
}

Status flight_do_get(FlightCall *call) {
    Packed ticket = packed_open(
        call->reader, get_Ticket_ticket(proto_open(call->reader, "Ticket", call->message)));
    if (!is(ticket, "TicketStatementQuery"))
        return metadata_send(call, ticket);
    const char *id;
    Query *query = NULL;
    TRY(read_handle(call, ticket, &id));
    TRY(handle_take_result(call, id, &query));
    grpc_watch(call->call, flight_cancel_query, query);
    Status status = flight_send_rows(call, query);
    handle_remove(call, id);
    return status;
}

// ---- Putting

static Status send_put_result(FlightCall *call, Str metadata) {
    Text result = {call->ctx->arena};
    put_PutResult_app_metadata(&result, metadata);
    return flight_send(call, text_str(&result));
}

static Status send_count(FlightCall *call, int64_t count) {
    Text result = {call->ctx->arena};
    put_UpdateResult_record_count(&result, count);
    return send_put_result(call, text_str(&result));
}

// A query is run too, for its errors, and changes no rows.
static Status count_changes(Query *query, int64_t *total) {
    int64_t count = 0;
    if (!query_was_command(query))
        TRY(query_drain(query));
    TRY(query_rows_changed(query, &count));
    *total += count;
    return OK;
}

static Status put_update(FlightCall *call, Packed command) {
    FlightStatement statement = {0};
    SpecList specs = {0};
    TRY(find_statement(call, command, "Update", &statement));
    // For any other, a client may wait for the answer before it ends its stream.
    if (is(command, "CommandPreparedStatementUpdate"))
        TRY(flight_receive_rows(call, &statement.parameters));
    TRY(bind_statement(call, &statement, &specs));
    int64_t total = 0;
    FOR_EACH (spec, specs) {
        TRY(prepare(call, &statement, *spec));
        TRY(flight_adopt_error(call, call->query, count_changes(call->query, &total)));
    }
    return send_count(call, total);
}

static Status put_parameters(FlightCall *call, Packed command) {
    const char *id;
    SpecLocal rows = {0};
    TRY(read_handle(call, command, &id));
    TRY(flight_receive_rows(call, &rows));
    TRY(handle_bind(call, id, rows));
    return send_put_result(call, command.value); // the handle stays the same
}

static Status read_ingest(FlightCall *call, Packed command, Ingest *out) {
    enum { ABSENT_CREATE = 1, ABSENT_FAIL };
    enum { PRESENT_FAIL = 1, PRESENT_APPEND, PRESENT_REPLACE };
    Proto *message = proto_open(call->reader, "Ingest", command.value);
    Proto *rules = get_Ingest_table_definition_options(message);
    int32_t if_absent = get_TableDefinition_if_not_exist(rules);
    int32_t if_present = get_TableDefinition_if_exists(rules);
    const char *catalog = get_Ingest_catalog(message), *database = get_Ingest_schema(message);
    *out = (Ingest){*catalog ? catalog : NULL,
                    *database ? database : NULL,
                    get_Ingest_table(message),
                    get_Ingest_temporary(message),
                    if_absent == ABSENT_CREATE,
                    if_present == PRESENT_APPEND    ? INGEST_APPEND
                    : if_present == PRESENT_REPLACE ? INGEST_REPLACE
                                                    : INGEST_FAIL};
    TRY(proto_check(call->ctx, call->reader));
    if (if_absent < ABSENT_CREATE || if_absent > ABSENT_FAIL || if_present < PRESENT_FAIL ||
        if_present > PRESENT_REPLACE)
        return raise_as(call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "An ingestion must say what to do if the table exists, and if not.");
    return OK;
}

static Status put_rows(FlightCall *call, Packed command) {
    Ingest ingest;
    Spec *rows = spec_leaf(call->ctx->arena, SPEC_LOCAL);
    TRY(read_ingest(call, command, &ingest));
    TRY(check_not_draining(call));
    TRY(flight_receive_rows(call, &rows->local));
    if (!rows->local.type)
        return raise_as(call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The rows to ingest came without a schema.");
    Query *query = flight_start_query(call);
    TRY(flight_adopt_error(call, query, query_ingest(query, &ingest, rows)));
    int64_t count = 0;
    FOR_EACH (batch, rows->local.batches)
        count += (int64_t)batch->count;
    return send_count(call, count);
}

Status flight_do_put(FlightCall *call) {
    // The first message may have rows too, which are read later.
    Proto *first = proto_open(flight_reader_new(call->ctx->arena), "FlightData", call->message);
    Str descriptor = proto_encoded(get_FlightData_flight_descriptor(first));
    Packed command = {0};
    TRY(flight_open_descriptor(call, proto_open(call->reader, "FlightDescriptor", descriptor),
                               &command));
    if (is(command, "CommandPreparedStatementQuery"))
        return put_parameters(call, command);
    return is(command, "CommandStatementIngest") ? put_rows(call, command)
                                                 : put_update(call, command);
}
