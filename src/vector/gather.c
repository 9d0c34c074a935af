#include "vector/gather.h"

// Runs `loop(..., width)` with the width as a constant, so that each memcpy is one move.
#define FOR_WIDTH(width, loop, ...)                                                                \
    switch (width) {                                                                               \
    case 1: loop(__VA_ARGS__, 1); break;                                                           \
    case 2: loop(__VA_ARGS__, 2); break;                                                           \
    case 4: loop(__VA_ARGS__, 4); break;                                                           \
    case 8: loop(__VA_ARGS__, 8); break;                                                           \
    case 16: loop(__VA_ARGS__, 16); break;                                                         \
    default: break;                                                                                \
    }

INLINE void gather_loop(char *restrict to, const char *restrict from, const uint32_t *restrict rows,
                        size_t count, size_t width) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * width, from + rows[i] * width, width);
}

INLINE void scatter_loop(char *restrict to, const char *restrict from,
                         const uint32_t *restrict rows, size_t count, size_t width) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + rows[i] * width, from + i * width, width);
}

INLINE void repeat_loop(char *restrict to, const char *restrict value, size_t count, size_t width) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * width, value, width);
}

void gather_values(void *to, const void *from, size_t width, const uint32_t *rows, size_t count) {
    FOR_WIDTH(width, gather_loop, to, from, rows, count)
}

void scatter_values(void *to, const void *from, size_t width, const uint32_t *rows, size_t count) {
    FOR_WIDTH(width, scatter_loop, to, from, rows, count)
}

void repeat_value(void *to, const void *value, size_t width, size_t count) {
    FOR_WIDTH(width, repeat_loop, to, value, count)
}

bool gather_bits(uint64_t *to, const uint64_t *from, const uint32_t *rows, size_t count) {
    uint64_t missing = 0;
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = 0;
        for (size_t i = 0, end = MIN(count - base, 64); i < end; i++)
            word |= (uint64_t)bitmap_get(from, rows[base + i]) << i;
        to[base / 64] = word;
        missing |= ~word & bitmap_word_mask(base, count);
    }
    return missing != 0;
}

// Up to 64 bits from any position, reading no word that holds none of them.
static uint64_t read_bits(const uint64_t *bitmap, size_t start, size_t count) {
    size_t shift = start % 64;
    uint64_t bits = bitmap[start / 64] >> shift;
    return shift + count > 64 ? bits | bitmap[start / 64 + 1] << (64 - shift) : bits;
}

void clear_bits_as(uint64_t *to, size_t to_start, const uint64_t *from, size_t from_start,
                   size_t count) {
    for (size_t done = 0; done < count;) {
        size_t at = to_start + done, step = MIN(count - done, 64 - at % 64);
        uint64_t clear = ~read_bits(from, from_start + done, step) & bitmap_word_mask(0, step);
        to[at / 64] &= ~(clear << at % 64);
        done += step;
    }
}
