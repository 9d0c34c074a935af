// Bytes as hexadecimal digits, two for each.
#pragma once

#include "base/text.h"

// The value of a digit in either letter case, or -1.
static inline int hex_digit(int c) {
    if (ascii_is_digit(c))
        return c - '0';
    return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}

INLINE void hex_print(char *out, Str bytes, bool upper_case) {
    const char *digits = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
    for (size_t i = 0; i < bytes.length; i++) {
        out[2 * i] = digits[(uint8_t)bytes.data[i] >> 4];
        out[2 * i + 1] = digits[bytes.data[i] & 15];
    }
}

static inline void text_add_hex(Text *text, Str bytes, bool upper_case) {
    hex_print(text_room(text, 2 * bytes.length), bytes, upper_case);
    text->length += 2 * bytes.length;
}

// As Spark shows bytes: [61 62].
static inline void text_add_hex_list(Text *text, Str bytes) {
    text_push(text, '[');
    for (size_t i = 0; i < bytes.length; i++) {
        text_repeat(text, ' ', i > 0);
        text_add_hex(text, str_slice(bytes, i, i + 1), true);
    }
    text_push(text, ']');
}

INLINE size_t hex_parsed_length(Str text) { return (text.length + 1) / 2; }

// False unless all are digits. An odd number of them is read as if it began with a zero.
static inline bool hex_parse(char *out, Str text) {
    size_t odd = text.length % 2;
    for (size_t i = 0; i < hex_parsed_length(text); i++) {
        int high = i == 0 && odd ? 0 : hex_digit(text.data[2 * i - odd]);
        int low = hex_digit(text.data[2 * i + 1 - odd]);
        if ((high | low) < 0)
            return false;
        out[i] = (char)(high << 4 | low);
    }
    return true;
}
