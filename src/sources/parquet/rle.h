// Parquet's hybrid of repeated and bit-packed runs, which holds levels and dictionary codes.
// Input needs MEMORY_PADDING after it.
#pragma once

#include "base/text.h"

// Output arrays need room for this many more values than were asked for.
enum { UNPACK_SLACK = 32 };

// Which of a page's values to read: `count` positions that never fall.
typedef struct {
    const uint32_t *rows; // NULL stands for 0, 1, 2, ...
    uint32_t shift;       // added to each, modulo 2^32
    size_t count;
} Picks;

INLINE uint32_t picks_at(Picks picks, size_t index) {
    return (picks.rows ? picks.rows[index] : (uint32_t)index) + picks.shift;
}

// Unpacks values of up to 32 bits, from the one at `first`.
void bits_unpack(const uint8_t *bits, unsigned width, size_t first, size_t count, uint32_t *out);

typedef struct {
    const uint8_t *next, *end;
    unsigned width;
    // The current run.
    size_t run_start, run_end;
    const uint8_t *bits; // NULL when it repeats `value`
    uint32_t value;
} RleDecoder;

RleDecoder rle_decoder(Str bytes, unsigned width);
// For levels in the deprecated BIT_PACKED encoding, whose bits it reorders in place.
RleDecoder rle_adopt_bit_packed(uint8_t *bytes, size_t count, unsigned width);

// These only go forwards, and are false if the input is damaged or too short.
bool rle_read(RleDecoder *decoder, size_t first, size_t count, uint32_t *out);
// Takes each value out by itself, which is faster when they are far apart.
bool rle_pick(RleDecoder *decoder, Picks picks, uint32_t *out);
// Whether the first `count` values are repeated runs of `value`.
bool rle_is_constant(RleDecoder decoder, size_t count, uint32_t value);

void rle_encode_run(Text *out, uint32_t value, size_t count, unsigned width);
void rle_encode(Text *out, const uint32_t *values, size_t count, unsigned width);
