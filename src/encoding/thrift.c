#include "encoding/thrift.h"
#include "encoding/varint.h"

static int fail(ThriftReader *reader) {
    reader->failed = true;
    reader->next = reader->end;
    return 0;
}

static uint8_t read_byte(ThriftReader *reader) {
    return reader->next < reader->end ? *reader->next++ : (uint8_t)fail(reader);
}

uint64_t thrift_read_varint(ThriftReader *reader) {
    const char *next = (const char *)reader->next;
    uint64_t value;
    if (!varint_take(&next, (const char *)reader->end, &value))
        return (uint64_t)fail(reader);
    reader->next = (const uint8_t *)next;
    return value;
}

int64_t thrift_read_zigzag(ThriftReader *reader) {
    return zigzag_decode(thrift_read_varint(reader));
}

// Every element takes at least a byte, so no honest count is more than what is left.
static size_t check_count(ThriftReader *reader, uint64_t count) {
    return count <= (size_t)(reader->end - reader->next) ? count : (size_t)fail(reader);
}

static Str read_bytes(ThriftReader *reader, uint64_t length) {
    Str bytes = {(const char *)reader->next, check_count(reader, length)};
    reader->next += bytes.length;
    return bytes;
}

static size_t read_list_header(ThriftReader *reader, ThriftType *element) {
    uint8_t header = read_byte(reader);
    *element = header & 15;
    return check_count(reader, header >> 4 == 15 ? thrift_read_varint(reader) : header >> 4);
}

static bool read_field_header(ThriftReader *reader, ThriftField *field) {
    uint8_t header = read_byte(reader);
    if (header == 0)
        return false;
    field->id = (int16_t)(header >> 4 ? field->id + (header >> 4) : thrift_read_zigzag(reader));
    field->type = header & 15;
    field->unread = field->type != THRIFT_TRUE && field->type != THRIFT_FALSE;
    return !reader->failed;
}

static void skip_value(ThriftReader *reader, ThriftType type, int depth) {
    switch (depth < THRIFT_MAX_DEPTH ? type : 0) {
    case THRIFT_TRUE: // only in a collection: a field's header holds its boolean
    case THRIFT_FALSE:
    case THRIFT_BYTE: read_byte(reader); break;
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64: thrift_read_varint(reader); break;
    case THRIFT_DOUBLE: read_bytes(reader, sizeof(double)); break;
    case THRIFT_BINARY: read_bytes(reader, thrift_read_varint(reader)); break;
    case THRIFT_LIST:
    case THRIFT_SET:
        for (size_t count = read_list_header(reader, &type); count > 0 && !reader->failed; count--)
            skip_value(reader, type, depth + 1);
        break;
    case THRIFT_MAP: {
        size_t count = check_count(reader, thrift_read_varint(reader));
        for (uint8_t types = count ? read_byte(reader) : 0; count > 0 && !reader->failed; count--) {
            skip_value(reader, types >> 4, depth + 1);
            skip_value(reader, types & 15, depth + 1);
        }
        break;
    }
    case THRIFT_STRUCT:
        for (ThriftField field = {0}; read_field_header(reader, &field);)
            if (field.unread)
                skip_value(reader, field.type, depth + 1);
        break;
    default: fail(reader);
    }
}

bool thrift_next_field(ThriftReader *reader, ThriftField *field) {
    if (field->unread)
        skip_value(reader, field->type, 0);
    return read_field_header(reader, field);
}

static void take_field(ThriftReader *reader, ThriftField *field, ThriftType first,
                       ThriftType last) {
    field->unread = false;
    if (field->type < first || field->type > last)
        fail(reader);
}

bool thrift_read_bool(ThriftReader *reader, ThriftField *field) {
    take_field(reader, field, THRIFT_TRUE, THRIFT_FALSE);
    return field->type == THRIFT_TRUE;
}

int64_t thrift_read_integer(ThriftReader *reader, ThriftField *field) {
    take_field(reader, field, THRIFT_BYTE, THRIFT_I64);
    return field->type == THRIFT_BYTE ? (int8_t)read_byte(reader) : thrift_read_zigzag(reader);
}

int32_t thrift_read_size(ThriftReader *reader, ThriftField *field) {
    int64_t value = thrift_read_integer(reader, field);
    return value >= 0 && value <= INT32_MAX ? (int32_t)value : fail(reader);
}

Str thrift_read_binary(ThriftReader *reader, ThriftField *field) {
    take_field(reader, field, THRIFT_BINARY, THRIFT_BINARY);
    return read_bytes(reader, thrift_read_varint(reader));
}

void thrift_enter_struct(ThriftReader *reader, ThriftField *field) {
    take_field(reader, field, THRIFT_STRUCT, THRIFT_STRUCT);
}

size_t thrift_enter_list(ThriftReader *reader, ThriftField *field, ThriftField *item) {
    take_field(reader, field, THRIFT_LIST, THRIFT_LIST);
    *item = (ThriftField){0};
    return read_list_header(reader, &item->type);
}

size_t thrift_enter_struct_list(ThriftReader *reader, ThriftField *field) {
    ThriftField item;
    size_t count = thrift_enter_list(reader, field, &item);
    return count == 0 || item.type == THRIFT_STRUCT ? count : (size_t)fail(reader);
}

bool thrift_read_listed_bool(ThriftReader *reader, ThriftField *item) {
    take_field(reader, item, THRIFT_TRUE, THRIFT_FALSE);
    return read_byte(reader) == THRIFT_TRUE;
}

static void write_zigzag(Text *out, int64_t value) { varint_put(out, zigzag_encode(value)); }

static void write_field_header(ThriftWriter *writer, int id, ThriftType type) {
    if (id == 0)
        return;
    int step = id - writer->last_id[writer->depth];
    writer->last_id[writer->depth] = id;
    text_push(writer->out, (char)((step <= 15 ? step << 4 : 0) | (int)type));
    if (step > 15)
        write_zigzag(writer->out, id);
}

void thrift_write_bool(ThriftWriter *writer, int id, bool value) {
    ThriftType type = value ? THRIFT_TRUE : THRIFT_FALSE;
    if (id == 0)
        text_push(writer->out, (char)type);
    write_field_header(writer, id, type);
}

void thrift_write_byte(ThriftWriter *writer, int id, int8_t value) {
    write_field_header(writer, id, THRIFT_BYTE);
    text_push(writer->out, (char)value);
}

void thrift_write_i32(ThriftWriter *writer, int id, int32_t value) {
    write_field_header(writer, id, THRIFT_I32);
    write_zigzag(writer->out, value);
}

void thrift_write_i64(ThriftWriter *writer, int id, int64_t value) {
    write_field_header(writer, id, THRIFT_I64);
    write_zigzag(writer->out, value);
}

void thrift_write_binary(ThriftWriter *writer, int id, Str value) {
    write_field_header(writer, id, THRIFT_BINARY);
    varint_put(writer->out, value.length);
    text_append(writer->out, value);
}

void thrift_begin_list(ThriftWriter *writer, int id, ThriftType element, size_t count) {
    write_field_header(writer, id, THRIFT_LIST);
    text_push(writer->out, (char)(MIN(count, 15) << 4 | element));
    if (count >= 15)
        varint_put(writer->out, count);
}

void thrift_begin_struct(ThriftWriter *writer, int id) {
    write_field_header(writer, id, THRIFT_STRUCT);
    writer->last_id[++writer->depth] = 0;
}

void thrift_end_struct(ThriftWriter *writer) {
    text_push(writer->out, 0);
    writer->depth--;
}

void thrift_write_empty_member(ThriftWriter *writer, int id, int member) {
    thrift_begin_struct(writer, id);
    thrift_begin_struct(writer, member);
    thrift_end_struct(writer);
    thrift_end_struct(writer);
}
