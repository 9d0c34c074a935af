// UTF-8 text, which need not be valid. Nothing here reads outside the text that it is given.
//
// Spark splits text into characters in two ways, which differ only where it is invalid. Counting
// and slicing go by the first byte alone. Decoding checks each sequence, and gives U+FFFD for each
// longest stretch that could have begun a character.
#pragma once

#include "base/text.h"

enum { UTF8_REPLACEMENT = 0xfffd, UTF8_MAX_WIDTH = 4 };

#define UTF8_HIGH_BITS UINT64_C(0x8080808080808080)

INLINE bool utf8_is_ascii(Str text) {
    const char *data = text.data;
    size_t length = text.length;
    uint64_t bits = 0;
    if (length >= 8) {
        bits = load_64(data + length - 8);
        for (size_t at = 0; at + 8 < length; at += 8)
            bits |= load_64(data + at);
    } else if (length >= 4) {
        bits = load_32(data) | load_32(data + length - 4);
    } else if (length > 0) {
        bits = (uint8_t)(data[0] | data[length / 2] | data[length - 1]);
    }
    return (bits & UTF8_HIGH_BITS) == 0;
}

// ---- Counting and slicing

INLINE bool utf8_is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

// Where the character that starts at `at` ends.
INLINE size_t utf8_step(Str text, size_t at) {
    uint8_t first = (uint8_t)text.data[at];
    size_t width = first < 0xc2 || first > 0xf4 ? 1 : 2 + (first >= 0xe0) + (first >= 0xf0);
    return MIN(at + width, text.length);
}

// Where the character that ends at `at` starts.
INLINE size_t utf8_step_back(Str text, size_t at) {
    size_t start = at - 1;
    while (start > 0 && at - start < UTF8_MAX_WIDTH && utf8_is_continuation(text.data[start]))
        start--;
    return utf8_step(text, start) == at ? start : at - 1;
}

size_t utf8_count_slowly(Str text);
size_t utf8_offset_slowly(Str text, size_t characters);

INLINE size_t utf8_count(Str text) {
    return likely(utf8_is_ascii(text)) ? text.length : utf8_count_slowly(text);
}

// The bytes in that many characters, or in all of `text` if it has fewer.
INLINE size_t utf8_offset(Str text, size_t characters) {
    if (characters >= text.length)
        return text.length;
    bool is_ascii = utf8_is_ascii((Str){text.data, characters});
    return likely(is_ascii) ? characters : utf8_offset_slowly(text, characters);
}

// ---- Decoding and encoding

// The code point at `*at`, which moves past it; -1 for an invalid sequence.
int32_t utf8_decode_strictly(Str text, size_t *at);

INLINE uint32_t utf8_decode(Str text, size_t *at) {
    if (likely((uint8_t)text.data[*at] < 0x80))
        return (uint8_t)text.data[(*at)++];
    int32_t point = utf8_decode_strictly(text, at);
    return point < 0 ? UTF8_REPLACEMENT : (uint32_t)point;
}

void utf8_append(Text *text, uint32_t point);
bool utf8_is_valid(Str text);
// `text` itself if it is valid, and otherwise a copy with U+FFFD for each invalid sequence.
Str utf8_make_valid(Arena *arena, Str text);

// ---- UTF-16, for ICU and for what Java measures

typedef struct {
    const uint16_t *units;
    int32_t length;
    const uint32_t *offsets; // in the UTF-8 text, of each unit and of the end
} Utf16;

size_t utf8_count_utf16(Str text); // of valid text
Utf16 utf8_to_utf16(Arena *arena, Str text);
