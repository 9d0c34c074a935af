// FlatBuffers, as far as Arrow's metadata needs them. Fields go by their index in the schema.
#pragma once

#include "base/text.h"

// ---- Reading. Whatever lies out of bounds reads as absent and sets `is_damaged`, so a caller
// checks once, after it has read what it needs.

typedef struct {
    Str bytes;
    bool is_damaged;
} FlatBuffer;

typedef struct {
    FlatBuffer *buffer;
    size_t position; // zero when the table is absent, and then so is each of its fields
} FlatTable;

typedef struct {
    FlatBuffer *buffer;
    size_t position, count;
} FlatVector;

FlatTable flat_root(FlatBuffer *buffer);
// A signed integer of `size` bytes.
int64_t flat_integer(FlatTable table, size_t field, size_t size, int64_t if_absent);
FlatTable flat_table(FlatTable table, size_t field);
Str flat_string(FlatTable table, size_t field);
FlatVector flat_vector(FlatTable table, size_t field, size_t item_size);

enum { FLAT_LINK_SIZE = 4 }; // the item size of a vector of tables

FlatTable flat_vector_table(FlatVector vector, size_t index);
// The 64-bit word at `index`, in a vector of structs that are made of such words.
int64_t flat_vector_word(FlatVector vector, size_t index);

// ---- Writing, parents first. A link is the place in `out` that is to refer to a later object.

typedef size_t FlatLink;

#define FLAT_ABSENT INT64_MIN
#define FLAT_LINKED 0 // a field that flat_field_link will fill in

FlatLink flat_begin(Text *out); // `out` is empty; returns the link to the root
// Takes a value for each field, of whatever width. Returns the table's position.
size_t flat_add_table(Text *out, FlatLink link, const int64_t *fields, size_t count);
#define FLAT_ADD_TABLE(out, link, ...)                                                             \
    flat_add_table(out, link, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))
FlatLink flat_field_link(size_t table, size_t field);
void flat_add_string(Text *out, FlatLink link, Str value);
void flat_add_structs(Text *out, FlatLink link, const void *items, size_t count, size_t item_size);
// Returns the first item's link; the others follow, FLAT_LINK_SIZE apart.
FlatLink flat_add_tables(Text *out, FlatLink link, size_t count);
