// Bitmaps in 64-bit words, lowest bit first, as in Arrow.
#pragma once

#include "base/core.h"

INLINE size_t bitmap_words(size_t bits) { return (bits + 63) / 64; }
INLINE bool bitmap_get(const uint64_t *bitmap, size_t bit) {
    return bitmap[bit / 64] >> bit % 64 & 1;
}
INLINE void bitmap_set(uint64_t *bitmap, size_t bit) { bitmap[bit / 64] |= BIT(bit % 64); }
INLINE void bitmap_clear(uint64_t *bitmap, size_t bit) { bitmap[bit / 64] &= ~BIT(bit % 64); }

// The bits of the word that starts at `base` which lie below `count`.
INLINE uint64_t bitmap_word_mask(size_t base, size_t count) {
    return count - base >= 64 ? UINT64_MAX : BIT(count - base) - 1;
}

// Bit i of the byte becomes the lowest bit of byte i.
INLINE uint64_t bitmap_spread_byte(uint8_t bits) {
    uint64_t ones = 0x0101010101010101;
    return ((bits * ones & 0x8040201008040201) + 0x7f * ones) >> 7 & ones;
}
