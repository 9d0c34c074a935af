// Decodes PLAIN values into vectors of the leaf's type.
#pragma once

#include "sources/parquet/rle.h"
#include "sources/parquet/schema.h"
#include "vector/vector.h"

// Values of varying length can only be found in order, so the decoder keeps its place.
typedef struct {
    Str bytes; // with MEMORY_PADDING; from the value at `position` on
    size_t position;
} PlainDecoder;

// Writes the picked values to `out`, in the layout of the leaf's type; strings are borrowed. The
// caller has checked that values of a fixed width are there. False if a value is damaged or out of
// its type's range.
bool plain_decode(PlainDecoder *decoder, const ParquetField *leaf, Picks picks, void *out);
// One value without its length, as statistics hold it, as a literal; NULL if it is not valid.
const Vector *plain_decode_literal(Arena *arena, const ParquetField *leaf, Str bytes);
