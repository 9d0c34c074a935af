// A saved value is a byte that says whether it is there, and then what its layout holds.
#include "vector/saved_rows.h"

// ---- Saving

typedef void Saver(Text *out, const Vector *vector, size_t row);
static Saver save_value;

static void save_fixed(Text *out, const Vector *vector, size_t row) {
    size_t width = layout_width(vector->type->layout);
    text_append(out, (Str){(const char *)vector->data + row * width, width});
}

static void save_string(Text *out, const Vector *vector, size_t row) {
    bytes_put_string(out, vector_string(vector, row));
}

static void save_fields(Text *out, const Vector *vector, size_t row) {
    for (size_t i = 0; i < vector->type->fields.count; i++)
        save_value(out, vector->children[i], row);
}

static void save_list(Text *out, const Vector *vector, size_t row) {
    Span span = vector_span(vector, row);
    bytes_put_size(out, span.length);
    for (size_t i = 0; i < span.length; i++)
        save_fields(out, vector, span.start + i);
}

static void save_value(Text *out, const Vector *vector, size_t row) {
    static Saver *const savers[] = {
        [LAYOUT_STRING] = save_string, [LAYOUT_LIST] = save_list, [LAYOUT_STRUCT] = save_fields};
    Layout layout = vector->type->layout;
    bool is_there = vector_is_valid(vector, row);
    text_push(out, is_there);
    if (is_there)
        (layout < LAYOUT_STRING ? save_fixed : savers[layout])(out, vector, row);
}

void row_save(Text *out, const Batch *rows, size_t row) {
    for (size_t i = 0; i < rows->width; i++)
        save_value(out, rows->columns[i], row);
}

// ---- Loading

typedef void Loader(Arena *arena, ByteReader *in, Vector *vector);
static Loader load_value;

static void load_fixed(Arena *arena, ByteReader *in, Vector *vector) {
    size_t width = layout_width(vector->type->layout), row = vector_grow(arena, vector, 1);
    Str bytes = bytes_take(in, width);
    copy_bytes((char *)vector->data + row * width, bytes.data, bytes.length);
}

static void load_string(Arena *arena, ByteReader *in, Vector *vector) {
    vector_append_string(arena, vector, bytes_take_string(in));
}

static void load_children(Arena *arena, ByteReader *in, Vector *vector) {
    for (size_t i = 0; i < vector->type->fields.count; i++)
        load_value(arena, in, vector->children[i]);
}

static void load_struct(Arena *arena, ByteReader *in, Vector *vector) {
    load_children(arena, in, vector);
    vector_grow(arena, vector, 1);
}

static void load_list(Arena *arena, ByteReader *in, Vector *vector) {
    Span span = {(uint32_t)vector->children[0]->count};
    for (size_t length = bytes_take_size(in); span.length < length && !in->is_short; span.length++)
        load_children(arena, in, vector);
    vector_append_span(arena, vector, span);
}

static void load_value(Arena *arena, ByteReader *in, Vector *vector) {
    static Loader *const loaders[] = {
        [LAYOUT_STRING] = load_string, [LAYOUT_LIST] = load_list, [LAYOUT_STRUCT] = load_struct};
    Layout layout = vector->type->layout;
    if (*bytes_take(in, 1).data)
        (layout < LAYOUT_STRING ? load_fixed : loaders[layout])(arena, in, vector);
    else
        vector_append_null(arena, vector);
}

void row_load(Arena *arena, ByteReader *in, Batch *rows) {
    for (size_t i = 0; i < rows->width; i++)
        load_value(arena, in, (Vector *)rows->columns[i]);
    rows->count++;
}
