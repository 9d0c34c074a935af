#include "formats/columns.h"

Vector *column_new_empty(Arena *arena, const Type *type, size_t capacity) {
    Vector *column = vector_nulls(arena, type, 0);
    column_make_room(arena, column, capacity);
    return column;
}

static void *zero_extended(Arena *arena, const void *bytes, size_t size, size_t new_size) {
    char *extended = arena_allocate(arena, new_size);
    copy_bytes(extended, bytes, size);
    memset(extended + size, 0, new_size - size);
    return extended;
}

void column_make_room(Arena *arena, Vector *column, size_t capacity) {
    size_t width = layout_width(column->type->layout), count = column->count;
    column->capacity = capacity = MAX(capacity, 16);
    column->data = zero_extended(arena, column->data, count * width, capacity * width);
    column->validity =
        zero_extended(arena, column->validity, bitmap_words(count) * 8, bitmap_words(capacity) * 8);
    for (size_t i = 0; column->type->layout == LAYOUT_STRUCT && i < column->type->fields.count; i++)
        column_make_room(arena, column->children[i], capacity);
}

// Fields have their struct's capacity, so there is room.
void column_add_to_fields(Arena *arena, Vector *column) {
    for (size_t i = 0; i < column->type->fields.count; i++)
        column_add(arena, column->children[i]);
}

void column_clear(Vector *column, size_t row) {
    bitmap_clear(column->validity, row);
    for (size_t i = 0; column->type->layout == LAYOUT_STRUCT && i < column->type->fields.count; i++)
        column_clear(column->children[i], row);
}

void column_drop_last(Vector *column) {
    bitmap_clear(column->validity, --column->count);
    for (size_t i = 0; column->type->layout == LAYOUT_STRUCT && i < column->type->fields.count; i++)
        column_drop_last(column->children[i]);
}

void column_finish(Vector *column) {
    uint64_t nulls = 0;
    for (size_t base = 0; column->validity && base < column->count; base += 64)
        nulls |= ~column->validity[base / 64] & bitmap_word_mask(base, column->count);
    if (nulls == 0)
        column->validity = NULL;
    for (size_t i = 0; i < column->type->fields.count; i++)
        column_finish(column->children[i]);
}
