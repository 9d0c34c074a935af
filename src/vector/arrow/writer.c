#include "vector/arrow/ipc.h"

#include "base/hash.h"
#include "vector/arrow/schema.h"

#include <lz4frame.h>

typedef struct Column Column;

// One Arrow array in the making. A map's child is the struct of its entries.
struct Column {
    Field field;
    bool marks_variant; // it is a variant's metadata
    size_t length, null_count;
    Text validity; // empty until there is a NULL
    Text offsets;
    size_t offset_size; // zero if it has none
    Text values;
    Column *children;
    size_t child_count;
};

struct ArrowWriter {
    Ctx *ctx;
    ArrowOptions options;
    Column root;
    Text schema, metadata;
    Text packed; // the body, if it is compressed
    LIST(ArrowNode) nodes;
    LIST(ArrowExtent) extents;
    LIST(Str) buffers;
};

// ---- The schema

// Spark numbers the names that a nested struct repeats: a_0, a_1.
static void number_repeated_names(Arena *arena, Column *columns, size_t count) {
    typedef struct {
        size_t total, seen;
    } Uses;
    Map names = {arena};
    for (size_t i = 0; i < count; i++) {
        void **slot = map_slot(&names, str_of(columns[i].field.name));
        Uses *uses = *slot = *slot ? *slot : NEW(arena, Uses, 0);
        uses->total++;
    }
    for (size_t i = 0; i < count; i++) {
        Uses *uses = map_get(&names, str_of(columns[i].field.name));
        if (uses->total > 1)
            columns[i].field.name =
                arena_printf(arena, "%s_%zu", columns[i].field.name, uses->seen++);
    }
}

FieldList arrow_child_fields(Arena *arena, const Type *type) {
    const Field *fields = type->fields.items;
    switch (type->kind) {
    case TYPE_ARRAY:
        return LIST_OF(arena, FieldList, {"element", fields[0].type, fields[0].nullable});
    case TYPE_MAP: {
        FieldList entry = LIST_OF(arena, FieldList, {"key", fields[0].type},
                                  {"value", fields[1].type, fields[1].nullable});
        return LIST_OF(arena, FieldList, {"entries", type_struct(arena, entry)});
    }
    case TYPE_VARIANT:
        return LIST_OF(arena, FieldList, {"value", &type_binary}, {"metadata", &type_binary});
    default: return type->fields;
    }
}

static Status column_init(ArrowWriter *writer, Column *column, Field field) {
    TRY(check_limits(writer->ctx));
    Arena *arena = writer->ctx->arena;
    FieldList children = arrow_child_fields(arena, field.type);
    *column = (Column){.field = field,
                       .validity = {arena},
                       .offsets = {arena},
                       .values = {arena},
                       .children = NEW_ARRAY(arena, Column, children.count),
                       .child_count = children.count};
    column->field.nullable |= field.type->kind == TYPE_VOID;
    if (field.type->layout == LAYOUT_STRING || field.type->layout == LAYOUT_LIST) {
        bool is_large = field.type->layout == LAYOUT_STRING && writer->options.large_strings;
        column->offset_size = is_large ? 8 : 4;
        text_repeat(&column->offsets, 0, column->offset_size);
    }
    for (size_t i = 0; i < children.count; i++)
        TRY(column_init(writer, &column->children[i], children.items[i]));
    if (field.type->kind == TYPE_MAP) // Arrow lets no key be nullable, not even a VOID one
        column->children[0].children[0].field.nullable = false;
    if (field.type->kind == TYPE_VARIANT)
        column->children[1].marks_variant = true;
    if (field.type->kind == TYPE_STRUCT && column != &writer->root)
        number_repeated_names(arena, column->children, children.count);
    return OK;
}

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

static void add_fields(ArrowWriter *writer, FlatLink link, const Column *parent) {
    Text *out = &writer->metadata;
    link = flat_add_tables(out, link, parent->child_count);
    for (size_t i = 0; i < parent->child_count; i++, link += FLAT_LINK_SIZE) {
        const Column *column = &parent->children[i];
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
    TRY(column_init(writer, &writer->root, (Field){"", schema}));
    FlatLink header = arrow_begin_message(&writer->metadata, ARROW_HEADER_SCHEMA, 0);
    size_t table = FLAT_ADD_TABLE(&writer->metadata, header, FLAT_ABSENT, FLAT_LINKED);
    add_fields(writer, flat_field_link(table, ARROW_SCHEMA_FIELDS), &writer->root);
    arrow_append_message(&writer->schema, text_str(&writer->metadata));
    return OK;
}

// ---- Gathering rows

static char *extend(Text *text, size_t size) {
    char *room = text_room(text, size);
    text->length += size;
    return room;
}

// New bits are set.
static uint8_t *extend_bitmap(Text *bitmap, size_t bits) {
    text_repeat(bitmap, (char)0xff, (bits + 7) / 8 - bitmap->length);
    return (uint8_t *)bitmap->data;
}

static void append_validity(Column *column, const Vector *vector, size_t start, size_t count) {
    if (!vector->validity && column->validity.length == 0)
        return;
    uint8_t *bits = extend_bitmap(&column->validity, column->length + count);
    for (size_t i = 0, to = column->length; vector->validity && i < count; i++, to++) {
        bool is_null = !bitmap_get(vector->validity, start + i);
        bits[to / 8] &= (uint8_t) ~(is_null << to % 8);
        column->null_count += is_null;
    }
}

static void append_booleans(Column *column, const uint8_t *values, size_t count) {
    uint8_t *bits = extend_bitmap(&column->values, column->length + count);
    for (size_t i = 0, to = column->length; i < count; i++, to++)
        bits[to / 8] &= (uint8_t) ~(!values[i] << to % 8);
}

static void append_widened(Column *column, const int64_t *values, size_t count) {
    char *to = extend(&column->values, count * sizeof(int128_t));
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * sizeof(int128_t), &(int128_t){values[i]}, sizeof(int128_t));
}

static Status append_intervals(Ctx *ctx, Column *column, const Vector *vector, size_t start,
                               size_t count) {
    for (size_t row = start; row < start + count; row++) {
        Interval value = ((const Interval *)vector->data)[row]; // the same layout, in nanoseconds
        if (__builtin_mul_overflow(value.microseconds, 1000, &value.microseconds) &&
            vector_is_valid(vector, row))
            return raise_as(ctx, EXCEPTION_ARITHMETIC, E_UNNAMED,
                            "An interval is too long for Arrow, which counts nanoseconds.");
        memcpy(extend(&column->values, sizeof value), &value, sizeof value);
    }
    return OK;
}

INLINE void append_strings(Column *column, const Vector *vector, size_t start, size_t count,
                           size_t offset_size) {
    const View *views = vector->data;
    size_t total = 0;
    for (size_t row = start; row < start + count; row++)
        total += views[row].length;
    char *bytes = text_room(&column->values, total + VIEW_INLINE_LENGTH) - column->values.length;
    char *offsets = extend(&column->offsets, count * offset_size);
    uint64_t end = column->values.length;
    for (size_t row = start; row < start + count; row++, offsets += offset_size) {
        const View *view = &views[row];
        if (view->length <= VIEW_INLINE_LENGTH)
            memcpy(bytes + end, view->bytes, VIEW_INLINE_LENGTH);
        else
            memcpy(bytes + end, view->pointer, view->length);
        end += vector_is_valid(vector, row) ? view->length : 0;
        memcpy(offsets, &end, offset_size);
    }
    column->values.length = end;
}

static Status append_rows(Ctx *ctx, Column *column, const Vector *vector, size_t start,
                          size_t count);

static Status append_elements(Ctx *ctx, Column *column, const Vector *list, Span run) {
    Vector entries = {.children = list->children};
    const Vector *elements = list->type->kind == TYPE_MAP ? &entries : list->children[0];
    return append_rows(ctx, &column->children[0], elements, run.start, run.length);
}

// Spans that follow one another, as most do, are copied as one run.
static Status append_lists(Ctx *ctx, Column *column, const Vector *vector, size_t start,
                           size_t count) {
    Span run = {0};
    for (size_t row = start; row < start + count; row++) {
        Span span = vector_is_valid(vector, row) ? vector_span(vector, row) : (Span){0};
        if (span.length > 0 && span.start != run.start + run.length) {
            TRY(append_elements(ctx, column, vector, run));
            TRY(check_limits(ctx));
            run = (Span){span.start, 0};
        }
        run.length += span.length;
        uint32_t end = (uint32_t)column->children[0].length + run.length;
        memcpy(extend(&column->offsets, sizeof end), &end, sizeof end);
    }
    return append_elements(ctx, column, vector, run);
}

static Status append_values(Ctx *ctx, Column *column, const Vector *vector, size_t start,
                            size_t count) {
    const Type *type = column->field.type;
    size_t width = layout_width(type->layout);
    switch (type->layout) {
    case LAYOUT_INTERVAL: return append_intervals(ctx, column, vector, start, count);
    case LAYOUT_LIST: return append_lists(ctx, column, vector, start, count);
    case LAYOUT_STRUCT:
        for (size_t i = 0; i < column->child_count; i++)
            TRY(append_rows(ctx, &column->children[i], vector->children[i], start, count));
        return OK;
    case LAYOUT_STRING:
        if (column->offset_size == 4)
            append_strings(column, vector, start, count, 4);
        else
            append_strings(column, vector, start, count, 8);
        return OK;
    default: break;
    }
    const void *values = (const char *)vector->data + start * width;
    if (type->kind == TYPE_BOOLEAN)
        append_booleans(column, values, count);
    else if (type->kind == TYPE_DECIMAL && type->layout == LAYOUT_INT64)
        append_widened(column, values, count);
    else
        text_append(&column->values, (Str){values, count * width});
    return OK;
}

static Status append_rows(Ctx *ctx, Column *column, const Vector *vector, size_t start,
                          size_t count) {
    if (count == 0)
        return OK;
    assert(vector->encoding == ENCODING_FLAT);
    if (column->field.type->kind == TYPE_VOID) {
        column->null_count += count;
    } else {
        append_validity(column, vector, start, count);
        TRY(append_values(ctx, column, vector, start, count));
    }
    column->length += count;
    if (column->length > INT32_MAX || column->values.length > INT32_MAX)
        return raise_as(ctx, EXCEPTION_RUNTIME, E_UNNAMED,
                        "The column `%s` is too large for an Arrow batch.", column->field.name);
    return OK;
}

Status arrow_writer_append(ArrowWriter *writer, const Batch *batch) {
    assert(batch->width == writer->root.child_count);
    for (size_t i = 0; i < batch->width; i++)
        TRY(append_rows(writer->ctx, &writer->root.children[i], batch->columns[i], 0,
                        batch->count));
    writer->root.length += batch->count;
    return check_limits(writer->ctx);
}

Str arrow_writer_schema(const ArrowWriter *writer) { return text_str(&writer->schema); }
size_t arrow_writer_rows(const ArrowWriter *writer) { return writer->root.length; }

static size_t column_size(const Column *column) {
    size_t size = sizeof(ArrowNode) + 3 * (sizeof(ArrowExtent) + ARROW_ALIGNMENT) +
                  column->validity.length + column->offsets.length + column->values.length;
    for (size_t i = 0; i < column->child_count; i++)
        size += column_size(&column->children[i]);
    return size;
}

size_t arrow_writer_size(const ArrowWriter *writer) {
    enum { FRAMING_SIZE = 128 };
    return writer->schema.length + FRAMING_SIZE + column_size(&writer->root);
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
static void take_children(ArrowWriter *writer, Column *parent, int64_t *body_size) {
    for (size_t i = 0; i < parent->child_count; i++) {
        Column *column = &parent->children[i];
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
