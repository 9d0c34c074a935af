// Writes Arrow's IPC messages, streams and files.
#include "vector/arrow/ipc.h"

#include "vector/arrow/draft.h"

#include "encoding/flatbuffer.h"
#include <lz4frame.h>

struct ArrowWriter {
    Ctx *ctx;
    ArrowOptions options;
    ArrowDraft root;
    Text schema, metadata;
    Text packed; // the body, if it is compressed
    LIST(ArrowNode) nodes;
    LIST(ArrowExtent) extents;
    LIST(Str) buffers;
};

// ---- The schema

typedef struct {
    ArrowKind kind;
    size_t count;
    int64_t parameters[3];
} ArrowType;

static ArrowType arrow_type_of(const Type *type, bool large) {
    switch (type->kind) {
    case TYPE_VOID: return (ArrowType){ARROW_NULL};
    case TYPE_BOOLEAN: return (ArrowType){ARROW_BOOL};
    case TYPE_FLOAT: return (ArrowType){ARROW_FLOAT, 1, {ARROW_SINGLE}};
    case TYPE_DOUBLE: return (ArrowType){ARROW_FLOAT, 1, {ARROW_DOUBLE}};
    case TYPE_DECIMAL: return (ArrowType){ARROW_DECIMAL, 3, {type->precision, type->scale, 128}};
    case TYPE_STRING: return (ArrowType){large ? ARROW_LARGE_UTF8 : ARROW_UTF8};
    case TYPE_BINARY: return (ArrowType){large ? ARROW_LARGE_BINARY : ARROW_BINARY};
    case TYPE_DATE: return (ArrowType){ARROW_DATE, 1, {ARROW_DAYS}};
    case TYPE_TIME: return (ArrowType){ARROW_TIME, 2, {ARROW_NANOSECONDS, 64}};
    case TYPE_TIMESTAMP: return (ArrowType){ARROW_TIMESTAMP, 2, {ARROW_MICROSECONDS, FLAT_LINKED}};
    case TYPE_TIMESTAMP_NTZ: return (ArrowType){ARROW_TIMESTAMP, 1, {ARROW_MICROSECONDS}};
    case TYPE_YEAR_MONTH: return (ArrowType){ARROW_INTERVAL, 1, {ARROW_YEAR_MONTH}};
    case TYPE_DAY_TIME: return (ArrowType){ARROW_DURATION, 1, {ARROW_MICROSECONDS}};
    case TYPE_INTERVAL: return (ArrowType){ARROW_INTERVAL, 1, {ARROW_MONTH_DAY_NANO}};
    case TYPE_ARRAY: return (ArrowType){ARROW_LIST};
    case TYPE_MAP: return (ArrowType){ARROW_MAP};
    case TYPE_STRUCT:
    case TYPE_VARIANT: return (ArrowType){ARROW_STRUCT};
    default: return (ArrowType){ARROW_INT, 2, {8 * (int64_t)layout_width(type->layout), true}};
    }
}

static void add_fields(ArrowWriter *writer, FlatLink link, const ArrowDraft *parent) {
    Text *out = &writer->metadata;
    link = flat_add_tables(out, link, parent->child_count);
    for (size_t i = 0; i < parent->child_count; i++, link += FLAT_LINK_SIZE) {
        const ArrowDraft *column = &parent->children[i];
        ArrowType type = arrow_type_of(column->field.type, writer->options.large_strings);
        size_t field = FLAT_ADD_TABLE(out, link, FLAT_LINKED, column->field.nullable, type.kind,
                                      FLAT_LINKED, FLAT_ABSENT, FLAT_LINKED,
                                      column->marks_variant ? FLAT_LINKED : FLAT_ABSENT);
        flat_add_string(out, flat_field_link(field, ARROW_FIELD_NAME), str_of(column->field.name));
        size_t parameters = flat_add_table(out, flat_field_link(field, ARROW_FIELD_TYPE),
                                           type.parameters, type.count);
        if (column->field.type->kind == TYPE_TIMESTAMP)
            flat_add_string(out, flat_field_link(parameters, ARROW_TIMESTAMP_ZONE),
                            str_of(writer->options.time_zone));
        if (column->marks_variant) {
            FlatLink pairs = flat_add_tables(out, flat_field_link(field, ARROW_FIELD_METADATA), 1);
            size_t pair = FLAT_ADD_TABLE(out, pairs, FLAT_LINKED, FLAT_LINKED);
            flat_add_string(out, flat_field_link(pair, ARROW_PAIR_KEY), STR("variant"));
            flat_add_string(out, flat_field_link(pair, ARROW_PAIR_VALUE), STR("true"));
        }
        add_fields(writer, flat_field_link(field, ARROW_FIELD_CHILDREN), column);
    }
}

FlatLink arrow_begin_message(Text *metadata, int kind, int64_t body_size) {
    metadata->length = 0;
    size_t message = FLAT_ADD_TABLE(metadata, flat_begin(metadata), ARROW_VERSION_5, kind,
                                    FLAT_LINKED, body_size);
    return flat_field_link(message, ARROW_MESSAGE_HEADER);
}

static void append_padded(Text *out, Str bytes) {
    text_append(out, bytes);
    text_repeat(out, 0, round_up(bytes.length, ARROW_ALIGNMENT) - bytes.length);
}

void arrow_append_message(Text *out, Str metadata) {
    uint32_t prefix[] = {ARROW_CONTINUATION, (uint32_t)round_up(metadata.length, ARROW_ALIGNMENT)};
    text_append(out, (Str){(const char *)prefix, sizeof prefix});
    append_padded(out, metadata);
}

Status arrow_writer_new(Ctx *ctx, const Type *schema, ArrowOptions options, ArrowWriter **out) {
    ArrowWriter *writer = *out = NEW(ctx->arena, ArrowWriter, ctx, options, .schema = {ctx->arena},
                                     .metadata = {ctx->arena}, .packed = {ctx->arena});
    TRY(arrow_draft_init(ctx, &writer->root, schema, options.large_strings));
    FlatLink header = arrow_begin_message(&writer->metadata, ARROW_HEADER_SCHEMA, 0);
    size_t table = FLAT_ADD_TABLE(&writer->metadata, header, FLAT_ABSENT, FLAT_LINKED);
    add_fields(writer, flat_field_link(table, ARROW_SCHEMA_FIELDS), &writer->root);
    arrow_append_message(&writer->schema, text_str(&writer->metadata));
    return OK;
}

Status arrow_writer_append(ArrowWriter *writer, const Batch *batch) {
    assert(batch->width == writer->root.child_count);
    for (size_t i = 0; i < batch->width; i++)
        TRY(arrow_draft_append(writer->ctx, &writer->root.children[i], batch->columns[i], 0,
                               batch->count));
    writer->root.length += batch->count;
    return check_limits(writer->ctx);
}

Str arrow_writer_schema(const ArrowWriter *writer) { return text_str(&writer->schema); }
size_t arrow_writer_rows(const ArrowWriter *writer) { return writer->root.length; }

size_t arrow_writer_size(const ArrowWriter *writer) {
    enum { FRAMING_SIZE = 128 };
    return writer->schema.length + FRAMING_SIZE + arrow_draft_size(&writer->root);
}

// ---- The record batch

// Adds its plain size and an LZ4 frame, or -1 and the bytes themselves where that saves too little.
// Returns how much it added, padding aside.
static size_t pack_buffer(Text *out, Str bytes) {
    enum { FASTER_LEVEL = -2 };
    LZ4F_preferences_t options = {
        .frameInfo = {.blockSizeID = LZ4F_max4MB, .blockMode = LZ4F_blockIndependent},
        .compressionLevel = FASTER_LEVEL};
    if (bytes.length == 0)
        return 0;
    size_t room = LZ4F_compressFrameBound(bytes.length, &options);
    char *start = text_room(out, sizeof(int64_t) + room), *body = start + sizeof(int64_t);
    size_t size = LZ4F_compressFrame(body, room, bytes.data, bytes.length, &options);
    bool stays_plain = LZ4F_isError(size) || size > bytes.length - bytes.length / 8;
    if (stays_plain)
        memcpy(body, bytes.data, size = bytes.length);
    memcpy(start, &(int64_t){stays_plain ? -1 : (int64_t)bytes.length}, sizeof(int64_t));
    out->length += size += sizeof(int64_t);
    text_repeat(out, 0, round_up(size, ARROW_ALIGNMENT) - size);
    return size;
}

static void list_buffer(ArrowWriter *writer, Str bytes, int64_t *body_size) {
    if (writer->options.compresses)
        bytes.length = pack_buffer(&writer->packed, bytes);
    else
        list_push(writer->ctx->arena, &writer->buffers, bytes);
    list_push(writer->ctx->arena, &writer->extents, {*body_size, (int64_t)bytes.length});
    *body_size += (int64_t)round_up(bytes.length, ARROW_ALIGNMENT);
}

// Lists the arrays below `parent` and empties them. Their bytes last until the next append.
static void take_children(ArrowWriter *writer, ArrowDraft *parent, int64_t *body_size) {
    for (size_t i = 0; i < parent->child_count; i++) {
        ArrowDraft *column = &parent->children[i];
        const Type *type = column->field.type;
        list_push(writer->ctx->arena, &writer->nodes,
                  {(int64_t)column->length, (int64_t)column->null_count});
        if (type->kind != TYPE_VOID)
            list_buffer(writer, column->null_count ? text_str(&column->validity) : STR(""),
                        body_size);
        if (column->offset_size > 0)
            list_buffer(writer, text_str(&column->offsets), body_size);
        if (type->kind != TYPE_VOID && type->layout <= LAYOUT_STRING)
            list_buffer(writer, text_str(&column->values), body_size);
        take_children(writer, column, body_size);
        column->length = column->null_count = column->validity.length = column->values.length = 0;
        column->offsets.length = column->offset_size;
    }
}

ArrowBlock arrow_writer_add_record_batch(ArrowWriter *writer, Text *out) {
    text_room(out, arrow_writer_size(writer));
    writer->nodes.count = writer->extents.count = writer->buffers.count = writer->packed.length = 0;
    int64_t body_size = 0;
    take_children(writer, &writer->root, &body_size);

    Text *metadata = &writer->metadata;
    FlatLink header = arrow_begin_message(metadata, ARROW_HEADER_RECORD_BATCH, body_size);
    size_t batch =
        FLAT_ADD_TABLE(metadata, header, (int64_t)writer->root.length, FLAT_LINKED, FLAT_LINKED,
                       writer->options.compresses ? FLAT_LINKED : FLAT_ABSENT);
    if (writer->options.compresses)
        FLAT_ADD_TABLE(metadata, flat_field_link(batch, ARROW_BATCH_COMPRESSION), ARROW_LZ4_FRAME);
    flat_add_structs(metadata, flat_field_link(batch, ARROW_BATCH_NODES), writer->nodes.items,
                     writer->nodes.count, sizeof(ArrowNode));
    flat_add_structs(metadata, flat_field_link(batch, ARROW_BATCH_BUFFERS), writer->extents.items,
                     writer->extents.count, sizeof(ArrowExtent));
    writer->root.length = 0;

    size_t start = out->length;
    arrow_append_message(out, text_str(metadata));
    ArrowBlock block = {0, (int64_t)(out->length - start), body_size};
    FOR_EACH (buffer, writer->buffers)
        append_padded(out, *buffer);
    text_append(out, text_str(&writer->packed));
    return block;
}

void arrow_writer_flush(ArrowWriter *writer, Text *out) {
    text_room(out, arrow_writer_size(writer) + writer->schema.length);
    text_append(out, text_str(&writer->schema));
    arrow_writer_add_record_batch(writer, out);
    arrow_append_message(out, STR("")); // the end of the stream
}

// ---- Files

void arrow_writer_add_file_header(const ArrowWriter *writer, Text *out) {
    append_padded(out, STR(ARROW_MAGIC));
    text_append(out, text_str(&writer->schema));
}

void arrow_writer_add_file_footer(const ArrowWriter *writer, ArrowBlockList blocks, Text *out) {
    ArrowWriter own = {.options = writer->options, .metadata = {out->arena}};
    Text *footer = &own.metadata;
    size_t table = FLAT_ADD_TABLE(footer, flat_begin(footer), ARROW_VERSION_5, FLAT_LINKED,
                                  FLAT_ABSENT, FLAT_LINKED);
    size_t schema = FLAT_ADD_TABLE(footer, flat_field_link(table, ARROW_FOOTER_SCHEMA), FLAT_ABSENT,
                                   FLAT_LINKED);
    add_fields(&own, flat_field_link(schema, ARROW_SCHEMA_FIELDS), &writer->root);
    flat_add_structs(footer, flat_field_link(table, ARROW_FOOTER_BATCHES), blocks.items,
                     blocks.count, sizeof(ArrowBlock));
    uint32_t size = (uint32_t)footer->length;
    arrow_append_message(out, STR(""));
    text_append(out, text_str(footer));
    text_append(out, (Str){(const char *)&size, sizeof size});
    text_append(out, STR(ARROW_MAGIC));
}
