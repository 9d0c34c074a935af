#include "encoding/flatbuffer.h"

static bool in_bounds(FlatBuffer *buffer, size_t position, size_t size) {
    bool inside = position <= buffer->bytes.length && size <= buffer->bytes.length - position;
    buffer->is_damaged |= !inside;
    return inside;
}

static uint64_t read_unsigned(FlatBuffer *buffer, size_t position, size_t size) {
    uint64_t value = 0;
    if (in_bounds(buffer, position, size))
        memcpy(&value, buffer->bytes.data + position, size);
    return value;
}

static int64_t read_signed(FlatBuffer *buffer, size_t position, size_t size) {
    size_t spare_bits = 64 - 8 * size;
    return (int64_t)(read_unsigned(buffer, position, size) << spare_bits) >> spare_bits;
}

static size_t follow_link(FlatBuffer *buffer, size_t link) {
    size_t distance = read_unsigned(buffer, link, FLAT_LINK_SIZE);
    buffer->is_damaged |= distance == 0;
    return distance > 0 && in_bounds(buffer, link + distance, 4) ? link + distance : 0;
}

static size_t field_position(FlatTable table, size_t field) {
    if (table.position == 0)
        return 0;
    size_t directory = table.position - (size_t)read_signed(table.buffer, table.position, 4);
    size_t entry = 4 + 2 * field;
    if (entry + 2 > read_unsigned(table.buffer, directory, 2))
        return 0;
    size_t offset = read_unsigned(table.buffer, directory + entry, 2);
    return offset > 0 ? table.position + offset : 0;
}

FlatTable flat_root(FlatBuffer *buffer) { return (FlatTable){buffer, follow_link(buffer, 0)}; }

int64_t flat_integer(FlatTable table, size_t field, size_t size, int64_t if_absent) {
    size_t position = field_position(table, field);
    return position > 0 ? read_signed(table.buffer, position, size) : if_absent;
}

FlatTable flat_table(FlatTable table, size_t field) {
    size_t link = field_position(table, field);
    return (FlatTable){table.buffer, link > 0 ? follow_link(table.buffer, link) : 0};
}

FlatVector flat_vector(FlatTable table, size_t field, size_t item_size) {
    size_t position = flat_table(table, field).position;
    size_t count = position > 0 ? read_unsigned(table.buffer, position, 4) : 0;
    if (count == 0 || !in_bounds(table.buffer, position + 4, count * item_size))
        return (FlatVector){table.buffer};
    return (FlatVector){table.buffer, position + 4, count};
}

Str flat_string(FlatTable table, size_t field) {
    FlatVector bytes = flat_vector(table, field, 1);
    return (Str){table.buffer->bytes.data + bytes.position, bytes.count};
}

FlatTable flat_vector_table(FlatVector vector, size_t index) {
    assert(index < vector.count);
    size_t link = vector.position + index * FLAT_LINK_SIZE;
    return (FlatTable){vector.buffer, follow_link(vector.buffer, link)};
}

int64_t flat_vector_word(FlatVector vector, size_t index) {
    return read_signed(vector.buffer, vector.position + 8 * index, 8);
}

// Every field gets eight bytes. A little-endian reader finds a narrower value at their start.
enum { SLOT_SIZE = 8 };

static void add_integer(Text *out, uint64_t value, size_t size) {
    text_append(out, (Str){(const char *)&value, size});
}

// Starts an object whose four-byte header is followed by eight-byte aligned contents.
static size_t begin_object(Text *out, FlatLink link) {
    text_repeat(out, 0, round_up(out->length + 4, 8) - 4 - out->length);
    uint32_t distance = (uint32_t)(out->length - link);
    memcpy(out->data + link, &distance, sizeof distance);
    return out->length;
}

FlatLink flat_begin(Text *out) {
    add_integer(out, 0, FLAT_LINK_SIZE);
    return 0;
}

size_t flat_add_table(Text *out, FlatLink link, const int64_t *fields, size_t count) {
    text_repeat(out, 0, out->length % 2);
    size_t directory = out->length;
    add_integer(out, 4 + 2 * count, 2);
    add_integer(out, flat_field_link(0, count), 2);
    for (size_t i = 0; i < count; i++)
        add_integer(out, fields[i] == FLAT_ABSENT ? 0 : flat_field_link(0, i), 2);
    size_t table = begin_object(out, link);
    add_integer(out, table - directory, 4);
    text_append(out, (Str){(const char *)fields, count * SLOT_SIZE});
    return table;
}

FlatLink flat_field_link(size_t table, size_t field) { return table + 4 + field * SLOT_SIZE; }

void flat_add_structs(Text *out, FlatLink link, const void *items, size_t count, size_t item_size) {
    begin_object(out, link);
    add_integer(out, count, 4);
    text_append(out, (Str){items, count * item_size});
}

void flat_add_string(Text *out, FlatLink link, Str value) {
    flat_add_structs(out, link, value.data, value.length, 1);
    text_push(out, 0);
}

FlatLink flat_add_tables(Text *out, FlatLink link, size_t count) {
    size_t vector = begin_object(out, link);
    add_integer(out, count, 4);
    text_repeat(out, 0, count * FLAT_LINK_SIZE);
    return vector + 4;
}
