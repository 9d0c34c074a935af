// Some of the rows of one file.
#pragma once

#include "base/bitmap.h"
#include "base/context.h"

typedef struct RowSet {
    uint64_t *bits; // clear from `size` on
    size_t size;    // the rows of the file
} RowSet;

// Empty, in ctx->arena.
Status row_set_new(Ctx *ctx, size_t size, RowSet *out);
size_t row_set_count(RowSet rows);
void row_set_add_all(RowSet rows, RowSet more); // of the same size
void row_set_invert(RowSet rows);

// The portable form of a 64-bit Roaring bitmap, which deletion vectors hold.
void row_set_encode(Text *out, RowSet rows);
// Adds its rows. False if it is damaged, or has a row that the file does not.
bool row_set_decode(Str bytes, RowSet rows);
