// Vectors and batches: columns of values, a couple of thousand rows at a time.
//
// A vector owns nothing. It lives in an arena, usually a task's scratch arena, which is rewound
// after each batch, and it may point into other vectors or a source's pages. So a batch is borrowed
// for the length of a call, and whoever keeps one makes a deep copy. There is no boxed value: a
// literal is a flat vector of one row.
#pragma once

#include "base/bitmap.h"
#include "types/type.h"
#include "vector/view.h"

enum { BATCH_ROWS = 2048 }; // the most in a batch; other vectors may be longer

typedef enum {
    ENCODING_FLAT,       // `data` has `count` values in the type's layout
    ENCODING_CONSTANT,   // as a flat vector of one row, which stands for all `count`
    ENCODING_DICTIONARY, // `data` has uint32_t codes into `dictionary`; NULL is one of its entries
    ENCODING_NARROW,     // a 128-bit decimal whose `data` is int64_t, because every value fits
} Encoding;

// One array or map: a run of the children's rows. Runs may overlap and come in any order.
typedef struct {
    uint32_t start, length;
} Span;

typedef struct Vector Vector;

// A NULL row holds any bits, except that its View or Span, and its children's, can be followed.
struct Vector {
    const Type *type;
    Encoding encoding;
    size_t count;
    void *data;
    uint64_t *validity; // a set bit is a value; NULL when all are. Bits past `count` are junk.
    Vector **children;  // one for each of the type's fields; always flat
    const Vector *dictionary; // flat
    // On a dictionary that later batches will use again: a number from vector_new_identity, under
    // which results for its entries may be remembered. Zero on all other vectors.
    uint64_t identity;
    size_t capacity; // rows of room, for appending
};

typedef struct {
    size_t count; // rows; there may be no columns
    size_t width;
    const Vector **columns;
    // Its place: batches are ordered by morsel, then by arrival. A morsel lies in one partition.
    uint64_t morsel;
    uint32_t partition; // Spark's partition number
} Batch;

typedef LIST(const Vector *) VectorList;
typedef LIST(Batch) BatchList;

// ---- Making

// Flat, with no NULLs (but VOID is all NULL). Numbers are left unset; strings and lists are empty.
Vector *vector_new(Arena *arena, const Type *type, size_t count);
// Flat, around values that exist already.
Vector *vector_wrap(Arena *arena, const Type *type, const void *data, size_t count);
Vector *vector_nulls(Arena *arena, const Type *type, size_t count);
Vector *vector_dictionary(Arena *arena, const Vector *dictionary, const uint32_t *codes,
                          size_t count);
// One row of `vector`, `count` times, as a constant.
Vector *vector_repeat(Arena *arena, const Vector *vector, size_t row, size_t count);
// The same values under another type of the same layout, at every depth.
Vector *vector_retype(Arena *arena, const Vector *vector, const Type *type);
uint64_t vector_new_identity(void);

// Literals: flat, of one row. An integer serves every type that is stored as one, decimals too.
Vector *literal_null(Arena *arena, const Type *type);
Vector *literal_integer(Arena *arena, const Type *type, int128_t value);
Vector *literal_boolean(Arena *arena, bool value);
Vector *literal_double(Arena *arena, const Type *type, double value);
Vector *literal_string(Arena *arena, const Type *type, Str value); // copies it

// ---- Reshaping. Results borrow from the input, and may be the input.

const Vector *vector_flatten(Arena *arena, const Vector *vector);
// The given rows, in the given order. Encodings are kept.
const Vector *vector_take(Arena *arena, const Vector *vector, const uint32_t *rows, size_t count);
const Vector *vector_slice(Arena *arena, const Vector *vector, size_t start, size_t count);
// Writes row i of `source` to row rows[i] of `target`, which came from vector_new.
void vector_scatter(Arena *arena, Vector *target, const Vector *source, const uint32_t *rows);
// The parts one after another, flat.
const Vector *vector_concatenate(Arena *arena, const Type *type, VectorList parts);

// ---- Keeping. These copy deeply, from any encoding, so the result borrows only its type.

Vector *vector_copy(Arena *arena, const Vector *vector);
// Appending grows a vector from vector_new, always in the same arena. To append a list, append its
// elements to the children and then its Span; to append a struct, its fields and then vector_grow.
void vector_append_range(Arena *arena, Vector *target, const Vector *source, size_t start,
                         size_t count);
void vector_append_rows(Arena *arena, Vector *target, const Vector *source, const uint32_t *rows,
                        size_t count);
void vector_append_null(Arena *arena, Vector *target); // a struct's children get NULLs too
void vector_append_integer(Arena *arena, Vector *target, int128_t value);
void vector_append_double(Arena *arena, Vector *target, double value);
void vector_append_string(Arena *arena, Vector *target, Str value);
void vector_append_span(Arena *arena, Vector *target, Span span);
// Makes room for `count` rows in all, so that appending up to there moves nothing.
void vector_reserve(Arena *arena, Vector *vector, size_t count);
// Adds `extra` valid rows, unset, and returns the first. Children are left alone.
size_t vector_grow(Arena *arena, Vector *vector, size_t extra);

// ---- Single rows of a flat vector

INLINE bool vector_is_valid(const Vector *vector, size_t row) {
    return !vector->validity || bitmap_get(vector->validity, row);
}

INLINE Span vector_span(const Vector *vector, size_t row) {
    return ((const Span *)vector->data)[row];
}

INLINE Str vector_string(const Vector *vector, size_t row) {
    return view_str((const View *)vector->data + row);
}

void vector_set_null(Arena *arena, Vector *vector, size_t row);
// Its validity, made with every bit set if it had none.
uint64_t *vector_writable_validity(Arena *arena, Vector *vector);
// These switch on the layout, so they are for literals and other cold paths.
int128_t vector_integer(const Vector *vector, size_t row);
double vector_double(const Vector *vector, size_t row);
void vector_set_integer(Vector *vector, size_t row, int128_t value);

// Whether any row may be NULL, in any encoding.
bool vector_may_have_nulls(const Vector *vector);
// The validity of each row, in any encoding; NULL when all are valid.
const uint64_t *vector_validity(Arena *arena, const Vector *vector);

// ---- Batches

// Columns are unset. The place is that of `from`, if there is one.
Batch batch_new(Arena *arena, size_t width, size_t count, const Batch *from);
Batch batch_take(Arena *arena, const Batch *batch, const uint32_t *rows, size_t count);
Batch batch_slice(Arena *arena, const Batch *batch, size_t start, size_t count);
Batch batch_copy(Arena *arena, const Batch *batch); // deep and flat
