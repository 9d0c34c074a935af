// What the sketches share: their bytes, their hash, and the steps of their aggregates.
#pragma once

#include "functions/aggregate.h"

// ---- Bytes. Numbers are little-endian unless a name says otherwise.

// Reading past the end gives zeros and sets `is_short`, so a parser checks once.
typedef struct {
    Str rest;
    bool is_short;
} SketchReader;

Str sketch_take(SketchReader *in, size_t size); // empty if there are too few bytes
uint64_t sketch_read(SketchReader *in, size_t width);
double sketch_read_double(SketchReader *in);
void sketch_write(Text *out, uint64_t value, size_t width);
void sketch_write_double(Text *out, double value);
void sketch_write_big_endian(Text *out, uint64_t value, size_t width);

#define SKETCH_BYTES(out, ...)                                                                     \
    text_append(out,                                                                               \
                (Str){(const char *)(uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})

// For bytes that are no sketch of the `kind` that the called function takes.
Status raise_not_a_sketch(Ctx *ctx, Condition condition, const char *kind);

// ---- Hashing

// The same vector, with each collated string replaced by the bytes that Spark hashes for it.
const Vector *sketch_collation_keys(Arena *arena, const Vector *values);

typedef struct {
    uint64_t first, second;
    bool is_empty; // DataSketches ignores an empty string or array
} ItemHash;

// DataSketches' hash of each row, none NULL: of a BIGINT, a DOUBLE, a string or an integer array.
const ItemHash *sketch_hash_items(Arena *arena, const Vector *items);
// Asks for the first argument in the type that sketch_hash_items takes.
void sketch_bind_item(Binding *binding);

// ---- Aggregates

// The value of an INT argument that must be a constant, or else raises `if_variable`. NULL is 0.
Status sketch_bind_size(Binding *binding, size_t at, Condition if_variable, int32_t *out);

typedef Status SketchWriter(Call *call, const void *state, Text *out);

// A `finish` step whose result is the bytes that `write` gives for each state.
Status sketch_finish_with(Call *call, States states, SketchWriter *write);
Status sketch_finish(Call *call, States states); // with the aggregate's own `save`

// A state that is one block of bytes on the heap, made when first needed. The call's `bound`
// starts with a BlockShape.
typedef struct {
    uint8_t *bytes;
} Block;

typedef struct {
    size_t size;
    uint8_t fill;
} BlockShape;

uint8_t *block_create(Call *call, Block *block); // NULL after an error

INLINE uint8_t *block_open(Call *call, Block *block) {
    return likely(block->bytes) ? block->bytes : block_create(call, block);
}

typedef void BlockMerger(uint8_t *into, const uint8_t *from, size_t size);

Status blocks_merge(Call *call, States into, States from, BlockMerger *merge);
Status block_save(Call *call, const void *state, Text *out);
Status block_load(Call *call, Str saved, void *state);

// ---- Numbers

int sketch_compare_longs(const void *a, const void *b); // of int64_t, for qsort
bool put_estimate(Row row, double estimate);            // rounded, as a BIGINT
