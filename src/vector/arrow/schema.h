// An Arrow schema as the reader needs it: Spark's type for each field, and how it is stored.
#pragma once

#include "encoding/flatbuffer.h"
#include "vector/arrow/format.h"
#include "vector/vector.h"

// Integers that are not stored as Spark holds them.
typedef struct {
    size_t size; // zero if they are
    bool is_unsigned;
    int64_t multiplier, divisor;
} ArrowIntegers;

typedef struct ArrowColumn ArrowColumn;

// A map's child is the struct of its entries.
struct ArrowColumn {
    Field field;
    ArrowKind kind;
    size_t offset_size; // of strings and lists
    size_t fixed_size;  // of each, for the kinds that have no offsets
    ArrowIntegers integers;
    ArrowColumn *children;
    size_t child_count;
    // If its rows are codes into a dictionary, which the members above describe.
    ArrowIntegers codes;
    int64_t dictionary_id;
    const Vector *dictionary; // once it is read; with a NULL after its entries
};

static inline bool arrow_has_views(const ArrowColumn *column) {
    return column->kind == ARROW_UTF8_VIEW || column->kind == ARROW_BINARY_VIEW;
}

// Fills in the root, a STRUCT. Without `converts`, a field must be stored just as Spark writes it.
Status arrow_schema_read(Ctx *ctx, FlatTable schema, bool converts, ArrowColumn *root);
Status raise_damaged_arrow(Ctx *ctx, const char *problem);

// The children that Arrow gives a type.
FieldList arrow_child_fields(Arena *arena, const Type *type);

// These read into ctx->arena, and borrow from the body.

// `is_wanted` has a flag for each column, or is NULL for all. The others are left NULL. The batch
// may be of any length.
Status arrow_read_record_batch(Ctx *ctx, const ArrowColumn *root, const bool *is_wanted,
                               FlatTable header, Str body, Batch *out);
// Sets or extends the dictionary of each column that uses it.
Status arrow_read_dictionary(Ctx *ctx, ArrowColumn *root, FlatTable header, Str body);
