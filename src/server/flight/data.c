// Rows to and from FlightData, each of which holds one Arrow IPC message in two parts.
#include "server/flight/service.h"

#include "vector/arrow/ipc.h"
#include "vector/arrow/schema.h"

enum {
    GATHERED_SIZE = 1 << 20, // well below the 4 MiB that a gRPC client takes by default
    GATHERED_ROWS = 1 << 20, // for rows that take no room
    SLICE_ROWS = 256,
};

// ---- Sending

static Status writer_new(Ctx *ctx, const Type *schema, ArrowWriter **out) {
    return arrow_writer_new(ctx, schema, (ArrowOptions){ctx->settings->time_zone}, out);
}

Status flight_schema_of(Ctx *ctx, const Type *schema, Str *out) {
    ArrowWriter *writer;
    TRY(writer_new(ctx, schema, &writer));
    *out = arrow_writer_schema(writer);
    return OK;
}

Status flight_send_ipc(FlightCall *call, Str message, size_t head_size) {
    Text data = {arena_create(call->ctx->pool)};
    put_FlightData_data_header(&data, str_slice(message, ARROW_PREFIX_SIZE, head_size));
    if (head_size < message.length)
        put_FlightData_data_body(&data, str_slice(message, head_size, message.length));
    Status status = flight_send(call, text_str(&data));
    arena_release(data.arena);
    return status;
}

typedef struct {
    FlightCall *call;
    Query *query;
    ArrowWriter *writer;
    Text message;
    Arena *scratch;
} Sender;

static void Sender_cleanup(Sender *sender) { arena_release(sender->scratch); }

static Status send_gathered(Sender *sender) {
    if (arrow_writer_rows(sender->writer) == 0)
        return OK;
    sender->message.length = 0;
    ArrowBlock block = arrow_writer_add_record_batch(sender->writer, &sender->message);
    return flight_send_ipc(sender->call, text_str(&sender->message), (size_t)block.metadata_size);
}

// In slices, so that wide rows do not make a message too large for the client.
static Status send_batch(Sender *sender, const Batch *batch) {
    arena_reset(sender->scratch);
    for (size_t start = 0; start < batch->count; start += SLICE_ROWS) {
        Batch slice =
            batch_slice(sender->scratch, batch, start, MIN(batch->count - start, SLICE_ROWS));
        TRY(flight_adopt_error(sender->call, sender->query,
                               arrow_writer_append(sender->writer, &slice)));
        if (arrow_writer_size(sender->writer) >= GATHERED_SIZE ||
            arrow_writer_rows(sender->writer) >= GATHERED_ROWS)
            TRY(send_gathered(sender));
    }
    return OK;
}

Status flight_send_rows(FlightCall *call, Query *query) {
    Ctx *ctx = query_context(query);
    AUTO(Sender) sender = {call, query, .message = {ctx->arena}, arena_create(ctx->pool)};
    TRY(flight_adopt_error(call, query, writer_new(ctx, query_schema(query), &sender.writer)));
    Str schema = arrow_writer_schema(sender.writer);
    TRY(flight_send_ipc(call, schema, schema.length));
    for (Batch batch;;) {
        TRY(flight_adopt_error(call, query, query_next(query, &batch)));
        if (batch.count == 0)
            return send_gathered(&sender);
        TRY(send_batch(&sender, &batch));
    }
}

// ---- Receiving

static Status add_record_batch(Upload *upload, FlatTable header, Str body) {
    Ctx *ctx = upload->ctx;
    Batch whole;
    TRY(arrow_read_record_batch(ctx, upload->root, NULL, header, body, &whole));
    for (size_t start = 0; start < whole.count; start += BATCH_ROWS) {
        TRY(check_limits(ctx));
        Batch batch = batch_slice(ctx->arena, &whole, start, MIN(whole.count - start, BATCH_ROWS));
        for (size_t i = 0; i < batch.width; i++)
            batch.columns[i] = vector_flatten(ctx->arena, batch.columns[i]);
        list_push(ctx->arena, &upload->rows.batches, batch);
    }
    return OK;
}

Status upload_add(Upload *upload, Str flight_data) {
    Ctx *ctx = upload->ctx;
    ProtoReader *reader = flight_reader_new(ctx->arena);
    Proto *data = proto_open(reader, "FlightData", flight_data);
    FlatBuffer metadata = {get_FlightData_data_header(data)};
    Str body = get_FlightData_data_body(data);
    TRY(proto_check_syntax(ctx, reader));
    if (metadata.bytes.length == 0)
        return OK;
    FlatTable message = flat_root(&metadata), header = flat_table(message, ARROW_MESSAGE_HEADER);
    int64_t kind = header.position ? flat_integer(message, ARROW_MESSAGE_KIND, 1, 0) : 0;
    if (upload->root && kind == ARROW_HEADER_RECORD_BATCH)
        return add_record_batch(upload, header, body);
    if (upload->root && kind == ARROW_HEADER_DICTIONARY)
        return arrow_read_dictionary(ctx, upload->root, header, body);
    if (upload->root || kind != ARROW_HEADER_SCHEMA)
        return raise_damaged_arrow(ctx, "it is not a schema followed by record batches");
    upload->root = NEW_ARRAY(ctx->arena, ArrowColumn, 1);
    TRY(arrow_schema_read(ctx, header, true, upload->root));
    upload->rows.type = upload->root->field.type;
    return OK;
}

Status flight_receive_rows(FlightCall *call, SpecLocal *out) {
    Upload upload = {call->ctx};
    Str message;
    for (size_t index = 0; grpc_receive(call->call, index, &message); index++)
        TRY(upload_add(&upload, message));
    if (!grpc_has_all_requests(call->call)) // so a part is never taken for the whole
        return raise_error(call->ctx, E_OPERATION_CANCELED, "The upload was cut short.");
    *out = upload.rows;
    return OK;
}
