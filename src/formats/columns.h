// Vectors that a parser fills in. Every row starts as NULL, at every depth, so a field that the
// text leaves out or gets wrong needs no work, and values may come in any order.
#pragma once

#include "types/variant/variant.h"
#include "vector/vector.h"

// With no rows, and room for `capacity`.
Vector *column_new_empty(Arena *arena, const Type *type, size_t capacity);
// Drops the validity of each part that has no NULLs. Nothing may be added afterwards.
void column_finish(Vector *column);

void column_make_room(Arena *arena, Vector *column, size_t capacity);
void column_add_to_fields(Arena *arena, Vector *column);

// Adds a NULL, and returns its row.
INLINE size_t column_add(Arena *arena, Vector *column) {
    if (unlikely(column->count == column->capacity))
        column_make_room(arena, column, 2 * column->count);
    if (column->type->layout == LAYOUT_STRUCT)
        column_add_to_fields(arena, column);
    return column->count++;
}

// Makes a row NULL again, with the fields of a struct.
void column_clear(Vector *column, size_t row);
// Takes the last row away.
void column_drop_last(Vector *column);

// Each gives true, for a parser to return.
INLINE bool column_set_valid(Vector *column, size_t row) {
    bitmap_set(column->validity, row);
    return true;
}

#define COLUMN_SET(Value, column, row, value)                                                      \
    (((Value *)(column)->data)[row] = (value), column_set_valid(column, row))

// The text is borrowed.
INLINE bool column_set_string(Vector *column, size_t row, Str value) {
    return COLUMN_SET(View, column, row, view_of(value));
}

// Likewise.
static inline bool column_set_variant(Vector *column, size_t row, Variant value) {
    return column_set_string(column->children[0], row, value.value) &&
           column_set_string(column->children[1], row, value.metadata) &&
           column_set_valid(column, row);
}

// The list holds what its children have gained since they had `start` rows.
INLINE bool column_set_list(Vector *column, size_t row, size_t start) {
    Span span = {(uint32_t)start, (uint32_t)(column->children[0]->count - start)};
    return COLUMN_SET(Span, column, row, span);
}
