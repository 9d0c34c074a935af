// The 16-byte string view: Arrow's, with a pointer in place of the buffer index and offset.
#pragma once

#include "base/text.h"

enum { VIEW_INLINE_LENGTH = 12, VIEW_MAX_LENGTH = INT32_MAX };

// A short string is held inside, padded with zeros, so equal short strings have equal words.
typedef union {
    struct {
        uint32_t length;
        char bytes[VIEW_INLINE_LENGTH];
    };
    struct {
        uint64_t head; // the length and the first four bytes
        union {
            uint64_t tail;
            const char *pointer;
        };
    };
} View;

// A long string is borrowed, not copied.
INLINE View view_of(Str text) {
    const char *data = text.data;
    size_t length = text.length;
    if (length > VIEW_INLINE_LENGTH)
        return (View){.head = length | (uint64_t)load_32(data) << 32, .pointer = data};
    if (length >= 8) // overlapping loads avoid both a call to memcpy and reading past the end
        return (View){.head = length | (uint64_t)load_32(data) << 32,
                      .tail = load_64(data + length - 8) >> 8 * (12 - length)};
    if (length >= 4)
        return (View){.head = length | (uint64_t)load_32(data) << 32,
                      .tail = (uint64_t)load_32(data + length - 4) >> 8 * (8 - length)};
    uint64_t head = length;
    for (size_t i = 0; i < length; i++)
        head |= (uint64_t)(uint8_t)data[i] << (32 + 8 * i);
    return (View){.head = head};
}

// A short result points into `view` itself, so it must not be a temporary.
INLINE Str view_str(const View *view) {
    return (Str){view->length <= VIEW_INLINE_LENGTH ? view->bytes : view->pointer, view->length};
}

INLINE View view_copy(Arena *arena, View view) {
    if (view.length > VIEW_INLINE_LENGTH)
        view.pointer = memcpy(arena_bytes(arena, view.length), view.pointer, view.length);
    return view;
}

INLINE bool view_equal(View a, View b) {
    if (a.head != b.head)
        return false;
    return a.tail == b.tail ||
           (a.length > VIEW_INLINE_LENGTH && memcmp(a.pointer, b.pointer, a.length) == 0);
}

INLINE int view_compare(const View *a, const View *b) {
    uint32_t first = __builtin_bswap32(a->head >> 32), second = __builtin_bswap32(b->head >> 32);
    return first != second ? COMPARE(first, second) : str_compare(view_str(a), view_str(b));
}
