#include "server/flight/answer.h"

#include "encoding/flatbuffer.h"
#include "vector/arrow/ipc.h"

static bool has_offsets(ArrowKind kind) {
    return kind == ARROW_UTF8 || kind == ARROW_BINARY || kind == ARROW_LIST || kind == ARROW_MAP;
}

static void add_offset(Answer *column, size_t offset) {
    text_append(&column->offsets,
                (Str){(const char *)&(int32_t){(int32_t)offset}, sizeof(int32_t)});
}

static void answer_init(Arena *arena, Answer *self, const Shape *shape) {
    *self = (Answer){shape, .validity = {arena}, .offsets = {arena}, .values = {arena}};
    if (has_offsets(shape->kind))
        add_offset(self, 0);
    while (shape->children && shape->children[self->child_count].name)
        self->child_count++;
    self->children = NEW_ARRAY(arena, Answer, self->child_count);
    for (size_t i = 0; i < self->child_count; i++)
        answer_init(arena, &self->children[i], &shape->children[i]);
}

Answer *answer_new(Arena *arena, const Shape *columns) {
    Answer *table = NEW_ARRAY(arena, Answer, 1);
    answer_init(arena, table, NEW(arena, Shape, "", ARROW_STRUCT, .children = columns));
    return table;
}

// ---- Values

static void add_bit(Text *bitmap, size_t index, bool bit) {
    if (index % 8 == 0)
        text_push(bitmap, 0);
    bitmap->data[index / 8] = (char)(bitmap->data[index / 8] | bit << index % 8);
}

// Strings and lists have had their contents added.
static void add_row(Answer *column, int64_t value, bool is_valid) {
    const Shape *shape = column->shape;
    if (shape->kind == ARROW_BOOL)
        add_bit(&column->values, column->length, value != 0);
    else if (shape->kind == ARROW_INT)
        text_append(&column->values, (Str){(const char *)&value, (size_t)shape->bits / 8});
    else
        add_offset(column, shape->children ? column->children->length : column->values.length);
    add_bit(&column->validity, column->length++, is_valid);
    column->null_count += !is_valid;
}

void answer_add_null(Answer *column) { add_row(column, 0, false); }
void answer_add_integer(Answer *column, int64_t value) { add_row(column, value, true); }

void answer_add_bytes(Answer *column, Str value) {
    text_append(&column->values, value);
    add_row(column, 0, true);
}

void answer_add_text(Answer *column, const char *value) {
    if (value)
        answer_add_bytes(column, str_of(value));
    else
        answer_add_null(column);
}

void answer_add_list(Answer *column, NameList items) {
    FOR_EACH (item, items)
        answer_add_text(column->children, *item);
    add_row(column, 0, true);
}

Answer *answer_add_choice(Answer *column, size_t alternative) {
    text_push(&column->values, (char)alternative);
    add_offset(column, column->children[alternative].length);
    column->length++;
    return &column->children[alternative];
}

// ---- The schema

static void add_type(Text *out, FlatLink link, const Answer *column) {
    const Shape *shape = column->shape;
    if (shape->kind == ARROW_INT) {
        FLAT_ADD_TABLE(out, link, shape->bits, !shape->is_unsigned);
    } else if (shape->kind == ARROW_UNION) {
        int32_t *ids = RAW_ARRAY(out->arena, int32_t, column->child_count);
        for (size_t i = 0; i < column->child_count; i++)
            ids[i] = (int32_t)i;
        size_t type = FLAT_ADD_TABLE(out, link, ARROW_DENSE, FLAT_LINKED);
        flat_add_structs(out, flat_field_link(type, 1), ids, column->child_count, sizeof *ids);
    } else {
        FLAT_ADD_TABLE(out, link, FLAT_ABSENT);
    }
}

static void add_fields(Text *out, FlatLink link, const Answer *parent) {
    link = flat_add_tables(out, link, parent->child_count);
    for (size_t i = 0; i < parent->child_count; i++, link += FLAT_LINK_SIZE) {
        const Answer *column = &parent->children[i];
        const Shape *shape = column->shape;
        size_t field = FLAT_ADD_TABLE(out, link, FLAT_LINKED, shape->nullable, shape->kind,
                                      FLAT_LINKED, FLAT_ABSENT, FLAT_LINKED);
        flat_add_string(out, flat_field_link(field, ARROW_FIELD_NAME), str_of(shape->name));
        add_type(out, flat_field_link(field, ARROW_FIELD_TYPE), column);
        add_fields(out, flat_field_link(field, ARROW_FIELD_CHILDREN), column);
    }
}

Str answer_schema(const Answer *table) {
    Text metadata = {table->values.arena}, message = {table->values.arena};
    FlatLink header = arrow_begin_message(&metadata, ARROW_HEADER_SCHEMA, 0);
    size_t schema = FLAT_ADD_TABLE(&metadata, header, FLAT_ABSENT, FLAT_LINKED);
    add_fields(&metadata, flat_field_link(schema, ARROW_SCHEMA_FIELDS), table);
    arrow_append_message(&message, text_str(&metadata));
    return text_str(&message);
}

// ---- The record batch

typedef struct {
    Text bytes;
    LIST(ArrowNode) nodes;
    LIST(ArrowExtent) extents;
} Body;

static void add_buffer(Body *body, const Text *buffer) {
    list_push(body->bytes.arena, &body->extents,
              {(int64_t)body->bytes.length, (int64_t)buffer->length});
    text_append(&body->bytes, text_str(buffer));
    text_repeat(&body->bytes, 0, round_up(buffer->length, ARROW_ALIGNMENT) - buffer->length);
}

static void add_columns(Body *body, const Answer *parent) {
    for (size_t i = 0; i < parent->child_count; i++) {
        const Answer *column = &parent->children[i];
        ArrowKind kind = column->shape->kind;
        list_push(body->bytes.arena, &body->nodes,
                  {(int64_t)column->length, (int64_t)column->null_count});
        add_buffer(body, kind == ARROW_UNION ? &column->values : &column->validity);
        if (kind == ARROW_UNION || has_offsets(kind))
            add_buffer(body, &column->offsets);
        if (column->child_count == 0)
            add_buffer(body, &column->values);
        add_columns(body, column);
    }
}

Str answer_batch(const Answer *table, size_t *head_size) {
    Arena *arena = table->values.arena;
    Body body = {{arena}};
    add_columns(&body, table);
    Text metadata = {arena}, message = {arena};
    FlatLink header =
        arrow_begin_message(&metadata, ARROW_HEADER_RECORD_BATCH, (int64_t)body.bytes.length);
    size_t batch = FLAT_ADD_TABLE(&metadata, header, (int64_t)table->children->length, FLAT_LINKED,
                                  FLAT_LINKED);
    flat_add_structs(&metadata, flat_field_link(batch, ARROW_BATCH_NODES), body.nodes.items,
                     body.nodes.count, sizeof(ArrowNode));
    flat_add_structs(&metadata, flat_field_link(batch, ARROW_BATCH_BUFFERS), body.extents.items,
                     body.extents.count, sizeof(ArrowExtent));
    arrow_append_message(&message, text_str(&metadata));
    *head_size = message.length;
    text_append(&message, text_str(&body.bytes));
    return text_str(&message);
}
