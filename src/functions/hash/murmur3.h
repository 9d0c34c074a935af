// MurmurHash3 of 32 bits, as Spark has it: each byte after the last whole word is mixed in as a
// word of its own, with its sign. For whole words it is the standard function.
#pragma once

#include "base/text.h"

INLINE uint32_t rotate_left_32(uint32_t word, int bits) {
    return word << bits | word >> (32 - bits);
}

INLINE uint32_t murmur3_scramble(uint32_t word) {
    return rotate_left_32(word * 0xcc9e2d51, 15) * 0x1b873593;
}

INLINE uint32_t murmur3_mix(uint32_t state, uint32_t word) {
    return rotate_left_32(state ^ murmur3_scramble(word), 13) * 5 + 0xe6546b64;
}

INLINE uint32_t murmur3_finish(uint32_t state, size_t length) {
    state ^= (uint32_t)length;
    state = (state ^ state >> 16) * 0x85ebca6b;
    state = (state ^ state >> 13) * 0xc2b2ae35;
    return state ^ state >> 16;
}

INLINE uint32_t murmur3(Str bytes, uint32_t state) {
    size_t at = 0;
    for (; at + 4 <= bytes.length; at += 4)
        state = murmur3_mix(state, load_32(bytes.data + at));
    for (; at < bytes.length; at++)
        state = murmur3_mix(state, (uint32_t)(int8_t)bytes.data[at]);
    return murmur3_finish(state, bytes.length);
}

// The standard function, whatever the length.
INLINE uint32_t murmur3_standard(Str bytes, uint32_t state) {
    size_t whole = bytes.length / 4 * 4;
    uint32_t tail = 0;
    for (size_t at = 0; at < whole; at += 4)
        state = murmur3_mix(state, load_32(bytes.data + at));
    for (size_t at = bytes.length; at > whole; at--)
        tail = tail << 8 | (uint8_t)bytes.data[at - 1];
    return murmur3_finish(state ^ murmur3_scramble(tail), bytes.length);
}

// The last step of the 128-bit function.
INLINE uint64_t murmur3_avalanche(uint64_t word) {
    word = (word ^ word >> 33) * 0xff51afd7ed558ccd;
    word = (word ^ word >> 33) * 0xc4ceb9fe1a85ec53;
    return word ^ word >> 33;
}
