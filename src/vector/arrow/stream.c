// Reads a whole Arrow stream that is in memory.
#include "vector/arrow/ipc.h"
#include "vector/arrow/schema.h"

static Status take_bytes(Ctx *ctx, Str *rest, uint64_t size, Str *out) {
    if (size > rest->length)
        return raise_damaged_arrow(ctx, "it is cut short");
    *out = str_slice(*rest, 0, size);
    *rest = str_from(*rest, size);
    return OK;
}

// Leaves `metadata` empty at the end of the stream.
static Status take_message(Ctx *ctx, Str *rest, FlatBuffer *metadata, Str *body) {
    *metadata = (FlatBuffer){0};
    if (rest->length == 0)
        return OK;
    Str prefix = {0};
    TRY(take_bytes(ctx, rest, ARROW_PREFIX_SIZE, &prefix));
    if (load_32(prefix.data) != ARROW_CONTINUATION)
        return raise_damaged_arrow(ctx, "a message does not start with its marker");
    TRY(take_bytes(ctx, rest, load_32(prefix.data + 4), &metadata->bytes));
    if (metadata->bytes.length == 0)
        return OK;
    int64_t body_size = flat_integer(flat_root(metadata), ARROW_MESSAGE_BODY_SIZE, 8, 0);
    return take_bytes(ctx, rest, (uint64_t)body_size, body);
}

static Status message_header(Ctx *ctx, FlatBuffer *metadata, int kind, FlatTable *out) {
    FlatTable message = flat_root(metadata);
    *out = flat_table(message, ARROW_MESSAGE_HEADER);
    if (flat_integer(message, ARROW_MESSAGE_KIND, 1, 0) != kind || out->position == 0)
        return raise_damaged_arrow(ctx, "it is not a schema followed by record batches");
    return OK;
}

Status arrow_read_stream(Ctx *ctx, Str stream, const Type **schema, BatchList *batches) {
    FlatBuffer metadata;
    FlatTable header;
    ArrowColumn root;
    Str body = {0};
    TRY(take_message(ctx, &stream, &metadata, &body));
    TRY(message_header(ctx, &metadata, ARROW_HEADER_SCHEMA, &header));
    TRY(arrow_schema_read(ctx, header, false, &root));
    *schema = root.field.type;
    for (;;) {
        Batch whole;
        TRY(take_message(ctx, &stream, &metadata, &body));
        if (metadata.bytes.length == 0)
            return OK;
        TRY(message_header(ctx, &metadata, ARROW_HEADER_RECORD_BATCH, &header));
        TRY(arrow_read_record_batch(ctx, &root, NULL, header, body, &whole));
        for (size_t start = 0; start < whole.count; start += BATCH_ROWS) {
            TRY(check_limits(ctx));
            size_t count = MIN(whole.count - start, (size_t)BATCH_ROWS);
            list_push(ctx->arena, batches, batch_slice(ctx->arena, &whole, start, count));
        }
    }
}
