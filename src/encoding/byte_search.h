// Finds the next byte that matters to a tokenizer, sixteen at a time. Nothing outside the text is
// read. Fields are short, so wider registers would gain nothing.
#pragma once

#include "base/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// Up to three bytes to stop at; repeat one to look for fewer.
typedef struct {
    char first, second, third;
    bool controls; // every byte below a space too
} Stops;

INLINE bool stops_contain(Stops stops, char c) {
    return c == stops.first || c == stops.second || c == stops.third ||
           (stops.controls && (uint8_t)c < ' ');
}

#ifdef __SSE2__
INLINE unsigned stops_in_block(Stops stops, const char *bytes) {
    __m128i block = _mm_loadu_si128((const __m128i *)bytes);
    __m128i found = _mm_cmpeq_epi8(block, _mm_set1_epi8(stops.first)) |
                    _mm_cmpeq_epi8(block, _mm_set1_epi8(stops.second)) |
                    _mm_cmpeq_epi8(block, _mm_set1_epi8(stops.third));
    if (stops.controls)
        found |= _mm_cmpeq_epi8(_mm_min_epu8(block, _mm_set1_epi8(' ' - 1)), block);
    return (unsigned)_mm_movemask_epi8(found);
}
#endif

// The position of the first stop at or after `at`, or else the length of the text.
INLINE size_t stops_find(Stops stops, Str text, size_t at) {
#ifdef __SSE2__
    for (; at + 16 <= text.length; at += 16) {
        unsigned found = stops_in_block(stops, text.data + at);
        if (found)
            return at + (size_t)__builtin_ctz(found);
    }
    if (text.length >= 16) {
        size_t last = text.length - 16;
        unsigned found = stops_in_block(stops, text.data + last) | 1u << 16;
        return at + (size_t)__builtin_ctz(found >> (at - last));
    }
#endif
    while (at < text.length && !stops_contain(stops, text.data[at]))
        at++;
    return at;
}
