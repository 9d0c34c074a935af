// Integers in seven bits a byte, lowest first, and the zigzag form that keeps negative ones short.
#pragma once

#include "base/text.h"

enum { VARINT_MOST_BYTES = 10 };

INLINE uint64_t zigzag_encode(int64_t value) {
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

INLINE int64_t zigzag_decode(uint64_t value) { return (int64_t)(value >> 1 ^ -(value & 1)); }

// False if it is cut short or too long.
INLINE bool varint_take(const char **at, const char *end, uint64_t *out) {
    uint64_t value = 0;
    const char *next = *at;
    for (unsigned shift = 0; likely(next < end) && shift < 64; shift += 7) {
        uint8_t byte = (uint8_t)*next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *at = next;
            *out = value;
            return true;
        }
    }
    *out = 0;
    return false;
}

// The same, from the start of `rest`.
INLINE bool varint_take_from(Str *rest, uint64_t *out) {
    *out = 0;
    if (rest->length == 0)
        return false;
    const char *end = rest->data + rest->length;
    bool is_whole = varint_take(&rest->data, end, out);
    rest->length = (size_t)(end - rest->data);
    return is_whole;
}

INLINE void varint_put(Text *out, uint64_t value) {
    char *at = text_room(out, VARINT_MOST_BYTES);
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    out->length = (size_t)(at - out->data);
}
