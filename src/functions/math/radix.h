#pragma once

#include "base/text.h"

// Writes two hexadecimal digits for each byte.
INLINE void hex_print(char *out, Str bytes, bool upper_case) {
    const char *digits = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
    for (size_t i = 0; i < bytes.length; i++) {
        out[2 * i] = digits[(uint8_t)bytes.data[i] >> 4];
        out[2 * i + 1] = digits[bytes.data[i] & 15];
    }
}

// The reverse. An odd number of digits is read as if it began with a zero.
INLINE size_t hex_parsed_length(Str text) { return (text.length + 1) / 2; }
bool hex_parse(char *out, Str text);
