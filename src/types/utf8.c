#include "types/utf8.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

// How many bytes from `at` on are ASCII, up to eight.
INLINE size_t ascii_length(Str text, size_t at) {
    if (text.length - at < 8)
        return (uint8_t)text.data[at] < 0x80;
    uint64_t high_bits = load_64(text.data + at) & UTF8_HIGH_BITS;
    return high_bits ? (size_t)__builtin_ctzll(high_bits) / 8 : 8;
}

size_t utf8_count_slowly(Str text) {
    size_t count = 0;
    for (size_t at = 0; at < text.length;) {
        size_t plain = ascii_length(text, at);
        count += MAX(plain, 1);
        at = plain > 0 ? at + plain : utf8_step(text, at);
    }
    return count;
}

size_t utf8_offset_slowly(Str text, size_t characters) {
    size_t at = 0;
    for (; characters > 0 && at < text.length; characters--)
        at = utf8_step(text, at);
    return at;
}

int32_t utf8_decode_strictly(Str text, size_t *at) {
    size_t next = *at;
    UChar32 point;
    U8_NEXT((const uint8_t *)text.data, next, text.length, point);
    *at = next;
    return point;
}

void utf8_append(Text *text, uint32_t point) {
    uint8_t *room = (uint8_t *)text_room(text, UTF8_MAX_WIDTH);
    size_t width = 0;
    U8_APPEND_UNSAFE(room, width, point);
    text->length += width;
}

bool utf8_is_valid(Str text) {
    if (utf8_is_ascii(text))
        return true;
    for (size_t at = 0; at < text.length;) {
        UChar32 point = 0;
        size_t plain = ascii_length(text, at);
        at += plain;
        if (plain == 0)
            U8_NEXT((const uint8_t *)text.data, at, text.length, point);
        if (point < 0)
            return false;
    }
    return true;
}

Str utf8_make_valid(Arena *arena, Str text) {
    if (utf8_is_valid(text))
        return text;
    Text valid = {arena};
    for (size_t at = 0; at < text.length;)
        utf8_append(&valid, utf8_decode(text, &at));
    return text_str(&valid);
}

size_t utf8_count_utf16(Str text) {
    if (utf8_is_ascii(text))
        return text.length;
    size_t units = 0;
    for (size_t i = 0; i < text.length; i++)
        units += !utf8_is_continuation(text.data[i]) + ((uint8_t)text.data[i] >= 0xf0);
    return units;
}

Utf16 utf8_to_utf16(Arena *arena, Str text) {
    uint16_t *units = RAW_ARRAY(arena, uint16_t, text.length + 1);
    uint32_t *offsets = RAW_ARRAY(arena, uint32_t, text.length + 1);
    int32_t length = 0;
    for (size_t at = 0; at < text.length;) {
        offsets[length] = offsets[length + 1] = (uint32_t)at;
        uint32_t point = utf8_decode(text, &at);
        U16_APPEND_UNSAFE(units, length, point);
    }
    offsets[length] = (uint32_t)text.length;
    return (Utf16){units, length, offsets};
}
