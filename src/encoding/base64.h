// The digits of Base64. What may stand between and after them is for each reader to say.
#pragma once

#include "base/text.h"

// Writes (length + 2) / 3 * 4 characters, and returns their end.
INLINE char *base64_print(char *out, Str bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *data = (const uint8_t *)bytes.data;
    for (size_t at = 0; at < bytes.length; at += 3) {
        size_t left = bytes.length - at;
        unsigned bits = (unsigned)(data[at] << 16 | (left > 1 ? data[at + 1] << 8 : 0) |
                                   (left > 2 ? data[at + 2] : 0));
        *out++ = digits[bits >> 18];
        *out++ = digits[bits >> 12 & 63];
        *out++ = left > 1 ? digits[bits >> 6 & 63] : '=';
        *out++ = left > 2 ? digits[bits & 63] : '=';
    }
    return out;
}

static inline void text_add_base64(Text *text, Str bytes) {
    char *room = text_room(text, (bytes.length + 2) / 3 * 4);
    text->length += (size_t)(base64_print(room, bytes) - room);
}

#define RUN_2(first, value) [first] = (value), [(first) + 1] = (value) + 1
#define RUN_8(first, value)                                                                        \
    RUN_2(first, value), RUN_2((first) + 2, (value) + 2), RUN_2((first) + 4, (value) + 4),         \
        RUN_2((first) + 6, (value) + 6)
#define RUN_26(first, value)                                                                       \
    RUN_8(first, value), RUN_8((first) + 8, (value) + 8), RUN_8((first) + 16, (value) + 16),       \
        RUN_2((first) + 24, (value) + 24)

// -1 for a character that is no digit.
INLINE int base64_value(char c) {
    static const uint8_t successors[256] = {RUN_26('A', 1), RUN_26('a', 27), RUN_8('0', 53),
                                            RUN_2('8', 61), ['+'] = 63,      ['/'] = 64};
    return successors[(uint8_t)c] - 1;
}

#undef RUN_2
#undef RUN_8
#undef RUN_26
