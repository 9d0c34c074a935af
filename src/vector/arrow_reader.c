#include "vector/arrow.h"

#include "encoding/flatbuffer.h"
#include "types/decimal.h"
#include "vector/arrow_format.h"

typedef struct Column Column;

// A field of the schema. A map's child is the struct of its entries.
struct Column {
    Field field;
    size_t offset_size; // of strings and lists
    Column *children;
    size_t child_count;
};

typedef struct {
    Ctx *ctx;
    size_t fields_left; // tables may be shared, so a small schema could describe a huge tree
    FlatVector nodes, extents;
    size_t next_node, next_extent;
    Str body;
} Reader;

static Status raise_damaged(Reader *reader, const char *problem) {
    return raise_as(reader->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                    "The Arrow data is damaged: %s.", problem);
}

// ---- The schema

static const Type *integer_type(FlatTable parameters) {
    if (!flat_integer(parameters, 1, 1, false))
        return NULL;
    switch (flat_integer(parameters, 0, 4, 0)) {
    case 8: return &type_tinyint;
    case 16: return &type_smallint;
    case 32: return &type_int;
    case 64: return &type_bigint;
    default: return NULL;
    }
}

static const Type *decimal_type(Arena *arena, FlatTable parameters) {
    int64_t precision = flat_integer(parameters, 0, 4, 0),
            scale = flat_integer(parameters, 1, 4, 0);
    bool fits = precision >= 1 && precision <= DECIMAL_MAX_PRECISION && scale >= 0 &&
                scale <= precision && flat_integer(parameters, 2, 4, 128) == 128;
    return fits ? type_decimal(arena, (int)precision, (int)scale) : NULL;
}

static bool has_unit(FlatTable parameters, int unit, int if_absent) {
    return flat_integer(parameters, 0, 2, if_absent) == unit;
}

// NULL for those that Spark has no type for.
static const Type *scalar_type(Arena *arena, ArrowKind kind, FlatTable parameters) {
    switch (kind) {
    case ARROW_NULL: return &type_void;
    case ARROW_BOOL: return &type_boolean;
    case ARROW_INT: return integer_type(parameters);
    case ARROW_DECIMAL: return decimal_type(arena, parameters);
    case ARROW_UTF8:
    case ARROW_LARGE_UTF8: return &type_string;
    case ARROW_BINARY:
    case ARROW_LARGE_BINARY: return &type_binary;
    case ARROW_FLOAT:
        if (has_unit(parameters, ARROW_SINGLE, 0))
            return &type_float;
        return has_unit(parameters, ARROW_DOUBLE, 0) ? &type_double : NULL;
    case ARROW_DATE:
        return has_unit(parameters, ARROW_DAYS, ARROW_MILLISECONDS) ? &type_date : NULL;
    case ARROW_TIME: return has_unit(parameters, ARROW_NANOSECONDS, 0) ? &type_time : NULL;
    case ARROW_DURATION: return has_unit(parameters, ARROW_MICROSECONDS, 0) ? &type_day_time : NULL;
    case ARROW_TIMESTAMP:
        if (!has_unit(parameters, ARROW_MICROSECONDS, 0))
            return NULL;
        return flat_string(parameters, ARROW_TIMESTAMP_ZONE).length > 0 ? &type_timestamp
                                                                        : &type_timestamp_ntz;
    case ARROW_INTERVAL:
        if (has_unit(parameters, ARROW_YEAR_MONTH, ARROW_YEAR_MONTH))
            return &type_year_month;
        return has_unit(parameters, ARROW_MONTH_DAY_NANO, 0) ? &type_interval : NULL;
    default: return NULL;
    }
}

static const Type *struct_of_children(Arena *arena, const Column *column) {
    FieldList fields = {0};
    for (size_t i = 0; i < column->child_count; i++)
        list_push(arena, &fields, column->children[i].field);
    return type_struct(arena, fields);
}

static bool is_variant(const Column *column, FlatVector children) {
    if (children.count != 2)
        return false;
    for (size_t i = 0; i < 2; i++)
        if (column->children[i].field.type->kind != TYPE_BINARY ||
            strcmp(column->children[i].field.name, i == 0 ? "value" : "metadata") != 0)
            return false;
    FlatVector pairs =
        flat_vector(flat_vector_table(children, 1), ARROW_FIELD_METADATA, FLAT_LINK_SIZE);
    for (size_t i = 0; i < pairs.count; i++)
        if (str_equal(flat_string(flat_vector_table(pairs, i), ARROW_PAIR_KEY), STR("variant")))
            return true;
    return false;
}

static const Type *nested_type(Arena *arena, ArrowKind kind, const Column *column,
                               FlatVector children) {
    if (kind == ARROW_STRUCT)
        return is_variant(column, children) ? &type_variant : struct_of_children(arena, column);
    if (children.count != 1)
        return NULL;
    Field child = column->children[0].field;
    if (kind == ARROW_LIST || kind == ARROW_LARGE_LIST)
        return type_array(arena, child.type, child.nullable);
    if (kind != ARROW_MAP || child.type->kind != TYPE_STRUCT || child.type->fields.count != 2)
        return NULL;
    const Field *entry = child.type->fields.items;
    return type_map(arena, entry[0].type, entry[1].type, entry[1].nullable);
}

static Status read_fields(Reader *reader, FlatVector fields, Column *parent) {
    Ctx *ctx = reader->ctx;
    TRY(check_limits(ctx));
    if (fields.count > reader->fields_left)
        return raise_damaged(reader, "its schema has more fields than bytes");
    reader->fields_left -= fields.count;
    parent->children = NEW_ARRAY(ctx->arena, Column, fields.count);
    parent->child_count = fields.count;
    for (size_t i = 0; i < fields.count; i++) {
        Column *column = &parent->children[i];
        FlatTable field = flat_vector_table(fields, i);
        FlatVector children = flat_vector(field, ARROW_FIELD_CHILDREN, FLAT_LINK_SIZE);
        TRY(read_fields(reader, children, column));
        ArrowKind kind = (uint8_t)flat_integer(field, ARROW_FIELD_KIND, 1, 0);
        column->offset_size = kind >= ARROW_LARGE_BINARY ? 8 : 4;
        column->field.name = str_copy(ctx->arena, flat_string(field, ARROW_FIELD_NAME));
        column->field.nullable = flat_integer(field, ARROW_FIELD_NULLABLE, 1, false);
        column->field.type =
            children.count > 0 || kind == ARROW_STRUCT
                ? nested_type(ctx->arena, kind, column, children)
                : scalar_type(ctx->arena, kind, flat_table(field, ARROW_FIELD_TYPE));
        if (fields.buffer->is_damaged)
            return raise_damaged(reader, "its schema points outside itself");
        if (!column->field.type || flat_table(field, ARROW_FIELD_DICTIONARY).position > 0)
            return raise_error(ctx, E_UNSUPPORTED_ARROWTYPE,
                               "The field `%s` has an Arrow type that no Spark type matches.",
                               column->field.name);
    }
    return OK;
}

// ---- Record batches

static Status take_buffer(Reader *reader, size_t least_size, Str *out) {
    if (reader->next_extent == reader->extents.count)
        return raise_damaged(reader, "a buffer is missing");
    uint64_t offset = (uint64_t)flat_vector_word(reader->extents, 2 * reader->next_extent);
    uint64_t size = (uint64_t)flat_vector_word(reader->extents, 2 * reader->next_extent++ + 1);
    if (offset > reader->body.length || size > reader->body.length - offset || size < least_size)
        return raise_damaged(reader, "a buffer is cut short");
    *out = str_slice(reader->body, offset, offset + size);
    return OK;
}

static Status allocate_values(Reader *reader, Vector *vector) {
    size_t size = vector->count * layout_width(vector->type->layout);
    vector->data = arena_reserve(reader->ctx, reader->ctx->arena, size);
    return vector->data ? OK : FAILED;
}

static Status read_void(Reader *reader, Vector *vector) {
    TRY(allocate_values(reader, vector));
    memset(vector->data, 0, vector->count);
    vector->validity = NEW_ARRAY(reader->ctx->arena, uint64_t, bitmap_words(vector->count));
    return OK;
}

static Status read_validity(Reader *reader, Vector *vector, bool has_nulls) {
    size_t size = has_nulls ? (vector->count + 7) / 8 : 0;
    Str bits;
    TRY(take_buffer(reader, size, &bits));
    if (has_nulls) {
        vector->validity = NEW_ARRAY(reader->ctx->arena, uint64_t, bitmap_words(vector->count));
        copy_bytes(vector->validity, bits.data, size);
    }
    return OK;
}

static Status read_booleans(Reader *reader, Vector *vector) {
    Str bits;
    TRY(take_buffer(reader, (vector->count + 7) / 8, &bits));
    TRY(allocate_values(reader, vector));
    for (size_t row = 0; row < vector->count; row++)
        ((uint8_t *)vector->data)[row] = (uint8_t)bits.data[row / 8] >> row % 8 & 1;
    return OK;
}

static Status read_decimals(Reader *reader, Vector *vector) {
    Str values;
    TRY(take_buffer(reader, vector->count * sizeof(int128_t), &values));
    TRY(allocate_values(reader, vector));
    bool is_wide = vector->type->layout == LAYOUT_INT128;
    for (size_t row = 0; row < vector->count; row++) {
        int128_t value;
        memcpy(&value, values.data + row * sizeof value, sizeof value);
        if (!decimal_fits(value, vector->type->precision) && vector_is_valid(vector, row))
            return raise_damaged(reader, "a decimal has more digits than its type");
        if (is_wide)
            ((int128_t *)vector->data)[row] = value;
        else
            ((int64_t *)vector->data)[row] = (int64_t)value;
    }
    return OK;
}

static Status read_fixed_width(Reader *reader, Vector *vector) {
    size_t size = vector->count * layout_width(vector->type->layout);
    Str values;
    TRY(take_buffer(reader, size, &values));
    TRY(allocate_values(reader, vector));
    copy_bytes(vector->data, values.data, size);
    for (size_t row = 0; vector->type->kind == TYPE_INTERVAL && row < vector->count; row++)
        ((Interval *)vector->data)[row].microseconds /= 1000;
    return OK;
}

INLINE uint64_t offset_at(const Column *column, Str offsets, size_t row) {
    return column->offset_size == 4 ? load_32(offsets.data + 4 * row)
                                    : load_64(offsets.data + 8 * row);
}

static Status take_offsets(Reader *reader, const Column *column, size_t count, Str *out) {
    return take_buffer(reader, count > 0 ? (count + 1) * column->offset_size : 0, out);
}

static Status read_strings(Reader *reader, const Column *column, Vector *vector) {
    Str offsets, bytes;
    TRY(take_offsets(reader, column, vector->count, &offsets));
    TRY(take_buffer(reader, 0, &bytes));
    TRY(allocate_values(reader, vector));
    for (size_t row = 0; row < vector->count; row++) {
        uint64_t start = offset_at(column, offsets, row), end = offset_at(column, offsets, row + 1);
        if (start > end || end > bytes.length || end - start > VIEW_MAX_LENGTH)
            return raise_damaged(reader, "a string lies outside its buffer");
        ((View *)vector->data)[row] = view_of(str_slice(bytes, start, end));
    }
    return OK;
}

static Status read_children(Reader *reader, const Column *parent, size_t least_rows, Vector ***out);

static Status read_lists(Reader *reader, const Column *column, Vector *vector) {
    Str offsets;
    TRY(take_offsets(reader, column, vector->count, &offsets));
    TRY(allocate_values(reader, vector));
    TRY(read_children(reader, column, 0, &vector->children));
    const Vector *elements = vector->children[0];
    for (size_t row = 0; row < vector->count; row++) {
        uint64_t start = offset_at(column, offsets, row), end = offset_at(column, offsets, row + 1);
        if (start > end || end > elements->count)
            return raise_damaged(reader, "a list lies outside its elements");
        ((Span *)vector->data)[row] = (Span){(uint32_t)start, (uint32_t)(end - start)};
    }
    if (vector->type->kind == TYPE_MAP)
        vector->children = elements->children;
    return OK;
}

static Status read_vector(Reader *reader, const Column *column, Vector **out) {
    TRY(check_limits(reader->ctx));
    if (reader->next_node == reader->nodes.count)
        return raise_damaged(reader, "an array is missing");
    int64_t length = flat_vector_word(reader->nodes, 2 * reader->next_node);
    int64_t null_count = flat_vector_word(reader->nodes, 2 * reader->next_node++ + 1);
    if (length < 0 || length > INT32_MAX)
        return raise_damaged(reader, "an array's length is out of range");
    const Type *type = column->field.type;
    Vector *vector = *out = NEW(reader->ctx->arena, Vector, type, .count = (size_t)length);
    if (type->kind == TYPE_VOID)
        return read_void(reader, vector);
    TRY(read_validity(reader, vector, null_count != 0));
    switch (type->kind) {
    case TYPE_BOOLEAN: return read_booleans(reader, vector);
    case TYPE_DECIMAL: return read_decimals(reader, vector);
    case TYPE_STRING:
    case TYPE_BINARY: return read_strings(reader, column, vector);
    case TYPE_ARRAY:
    case TYPE_MAP: return read_lists(reader, column, vector);
    case TYPE_STRUCT:
    case TYPE_VARIANT: return read_children(reader, column, vector->count, &vector->children);
    default: return read_fixed_width(reader, vector);
    }
}

static Status read_children(Reader *reader, const Column *parent, size_t least_rows,
                            Vector ***out) {
    Vector **children = *out = NEW_ARRAY(reader->ctx->arena, Vector *, parent->child_count);
    for (size_t i = 0; i < parent->child_count; i++) {
        TRY(read_vector(reader, &parent->children[i], &children[i]));
        if (children[i]->count < least_rows)
            return raise_damaged(reader, "an array is shorter than its parent");
    }
    return OK;
}

static Status read_record_batch(Reader *reader, FlatTable header, const Column *root,
                                BatchList *batches) {
    Arena *arena = reader->ctx->arena;
    if (flat_table(header, ARROW_BATCH_COMPRESSION).position > 0)
        return raise_not_built(reader->ctx, "Compressed Arrow data");
    int64_t length = flat_integer(header, ARROW_BATCH_LENGTH, 8, 0);
    reader->nodes = flat_vector(header, ARROW_BATCH_NODES, sizeof(ArrowNode));
    reader->extents = flat_vector(header, ARROW_BATCH_BUFFERS, sizeof(ArrowExtent));
    reader->next_node = reader->next_extent = 0;
    if (header.buffer->is_damaged || length < 0 || length > INT32_MAX)
        return raise_damaged(reader, "a record batch's header is malformed");
    Vector **columns;
    TRY(read_children(reader, root, (size_t)length, &columns));
    Batch whole = {(size_t)length, root->child_count, (const Vector **)columns};
    for (size_t start = 0; start < whole.count; start += BATCH_ROWS) {
        TRY(check_limits(reader->ctx));
        size_t count = MIN(whole.count - start, (size_t)BATCH_ROWS);
        list_push(arena, batches, batch_slice(arena, &whole, start, count));
    }
    return OK;
}

// ---- Messages

static Status take_bytes(Reader *reader, Str *rest, uint64_t size, Str *out) {
    if (size > rest->length)
        return raise_damaged(reader, "it is cut short");
    *out = str_slice(*rest, 0, size);
    *rest = str_slice(*rest, size, rest->length);
    return OK;
}

// Leaves `metadata` empty at the end of the stream.
static Status take_message(Reader *reader, Str *rest, FlatBuffer *metadata) {
    *metadata = (FlatBuffer){0};
    if (rest->length == 0)
        return OK;
    Str prefix = {0};
    TRY(take_bytes(reader, rest, 8, &prefix));
    if (load_32(prefix.data) != ARROW_CONTINUATION)
        return raise_damaged(reader, "a message does not start with its marker");
    TRY(take_bytes(reader, rest, load_32(prefix.data + 4), &metadata->bytes));
    if (metadata->bytes.length == 0)
        return OK;
    int64_t body_size = flat_integer(flat_root(metadata), ARROW_MESSAGE_BODY_SIZE, 8, 0);
    return take_bytes(reader, rest, (uint64_t)body_size, &reader->body);
}

static Status message_header(Reader *reader, FlatBuffer *metadata, int kind, FlatTable *out) {
    FlatTable message = flat_root(metadata);
    *out = flat_table(message, ARROW_MESSAGE_HEADER);
    if (flat_integer(message, ARROW_MESSAGE_KIND, 1, 0) != kind || out->position == 0)
        return raise_damaged(reader, "it is not a schema followed by record batches");
    return OK;
}

Status arrow_read_stream(Ctx *ctx, Str stream, const Type **schema, BatchList *batches) {
    Reader reader = {ctx};
    FlatBuffer metadata;
    FlatTable header;
    Column root = {0};
    TRY(take_message(&reader, &stream, &metadata));
    TRY(message_header(&reader, &metadata, ARROW_HEADER_SCHEMA, &header));
    if (flat_integer(header, ARROW_SCHEMA_ENDIANNESS, 2, 0) != 0)
        return raise_not_built(ctx, "Big-endian Arrow data");
    reader.fields_left = metadata.bytes.length / FLAT_LINK_SIZE;
    TRY(read_fields(&reader, flat_vector(header, ARROW_SCHEMA_FIELDS, FLAT_LINK_SIZE), &root));
    if (metadata.is_damaged)
        return raise_damaged(&reader, "its schema points outside itself");
    *schema = struct_of_children(ctx->arena, &root);
    for (;;) {
        TRY(take_message(&reader, &stream, &metadata));
        if (metadata.bytes.length == 0)
            return OK;
        TRY(message_header(&reader, &metadata, ARROW_HEADER_RECORD_BATCH, &header));
        TRY(read_record_batch(&reader, header, &root, batches));
    }
}
