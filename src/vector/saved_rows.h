// Single rows as bytes, for the states of streams and aggregates. The bytes do not name their
// types. Checkpoints hold them, so they are part of a stored format.
#pragma once

#include "encoding/bytes.h"
#include "vector/vector.h"

// Appends the bytes of one row of flat vectors.
void row_save(Text *out, const Batch *rows, size_t row);
// Appends the next row to vectors that grow in `arena`. It is junk if the reader is then short.
void row_load(Arena *arena, ByteReader *in, Batch *rows);
