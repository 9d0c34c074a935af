#include "functions/strings/find.h"

#include "base/cpu.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

// Without the call to memcmp, for the short needles that are usual.
INLINE bool bytes_equal(const char *text, Str needle) {
    size_t length = needle.length;
    const char *other = needle.data;
    if (length > 16)
        return load_64(text) == load_64(other) && memcmp(text, other, length) == 0;
    if (length >= 8)
        return ((load_64(text) ^ load_64(other)) |
                (load_64(text + length - 8) ^ load_64(other + length - 8))) == 0;
    if (length >= 4)
        return ((load_32(text) ^ load_32(other)) |
                (load_32(text + length - 4) ^ load_32(other + length - 4))) == 0;
    return length == 0 || ((text[0] ^ other[0]) | (text[length / 2] ^ other[length / 2]) |
                           (text[length - 1] ^ other[length - 1])) == 0;
}

// ---- One text. A place is a candidate if the needle's first, middle and last bytes are there.

// The top bit of each of eight bytes that equals `byte`, and perhaps of some after such a one.
INLINE uint64_t word_candidates(const char *text, char byte) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t difference = load_64(text) ^ (ones * (uint8_t)byte);
    return (difference - ones) & ~difference & (ones << 7);
}

static size_t find_portably(const char *text, size_t places, Str needle) {
    if (places < 8) {
        for (size_t at = 0; at < places; at++)
            if (text[at] == needle.data[0] && bytes_equal(text + at, needle))
                return at;
        return NOT_FOUND;
    }
    size_t last = needle.length - 1;
    for (size_t next = 0; next < places; next += 8) {
        size_t base = MIN(next, places - 8);
        uint64_t candidates = word_candidates(text + base, needle.data[0]) &
                              word_candidates(text + base + last, needle.data[last]);
        for (; candidates != 0; candidates &= candidates - 1) {
            size_t at = base + __builtin_ctzll(candidates) / 8;
            if (bytes_equal(text + at, needle))
                return at;
        }
    }
    return NOT_FOUND;
}

#if HAVE_AVX2
// Sixteen bytes from `text` and sixteen from `gap` further on, each compared with `byte`.
AVX2 INLINE __m256i halves_equal(const char *text, size_t gap, __m256i byte) {
    __m256i bytes = gap == 16
                        ? _mm256_loadu_si256((const __m256i *)text)
                        : _mm256_loadu2_m128i((const __m128i *)(text + gap), (const __m128i *)text);
    return _mm256_cmpeq_epi8(bytes, byte);
}

// Takes the places a block of `gap` + 16 at a time; the last block overlaps the one before.
AVX2 INLINE size_t find_in_blocks(const char *text, size_t places, Str needle, size_t gap) {
    size_t last = needle.length - 1, middle = last / 2, block = gap + 16;
    __m256i first_byte = _mm256_set1_epi8(needle.data[0]);
    __m256i middle_byte = _mm256_set1_epi8(needle.data[middle]);
    __m256i last_byte = _mm256_set1_epi8(needle.data[last]);
    for (size_t next = 0; next < places; next += block) {
        const char *base = text + MIN(next, places - block);
        uint32_t candidates = (uint32_t)_mm256_movemask_epi8(
            halves_equal(base, gap, first_byte) & halves_equal(base + middle, gap, middle_byte) &
            halves_equal(base + last, gap, last_byte));
        for (; unlikely(candidates != 0); candidates &= candidates - 1) {
            size_t bit = (size_t)__builtin_ctz(candidates);
            const char *at = base + (bit < 16 ? bit : bit - 16 + gap);
            if (bytes_equal(at, needle))
                return (size_t)(at - text);
        }
    }
    return NOT_FOUND;
}

AVX2 static size_t find_avx2(const char *text, size_t places, Str needle) {
    return places >= 32 ? find_in_blocks(text, places, needle, 16)
                        : find_in_blocks(text, places, needle, places - 16);
}
#endif

size_t str_find(Str text, Str needle) {
    if (needle.length == 0 || text.length < needle.length)
        return needle.length == 0 ? 0 : NOT_FOUND;
    size_t places = text.length - needle.length + 1;
#if HAVE_AVX2
    if (places >= 16 && cpu_has_avx2)
        return find_avx2(text.data, places, needle);
#endif
    return find_portably(text.data, places, needle);
}

size_t str_find_last(Str text, Str needle) {
    for (size_t end = text.length + 1; end-- > needle.length;)
        if (bytes_equal(text.data + end - needle.length, needle))
            return end - needle.length;
    return NOT_FOUND;
}

uint64_t byte_places(Str text, char byte) {
    const uint64_t ones = 0x0101010101010101, low_bits = 0x7f * ones, gather = 0x0102040810204080;
    size_t length = MIN(text.length, 64);
    uint64_t places = 0;
    for (size_t at = 0; length < 8 && at < length; at++)
        places |= (uint64_t)(text.data[at] == byte) << at;
    for (size_t next = 0; length >= 8 && next < length; next += 8) {
        size_t at = MIN(next, length - 8);
        uint64_t difference = load_64(text.data + at) ^ (ones * (uint8_t)byte);
        uint64_t equal = ~(((difference & low_bits) + low_bits) | difference) >> 7 & ones;
        places |= equal * gather >> 56 << at;
    }
    return places;
}

// ---- A column. Strings read from one page lie end to end, but for their lengths, and one search
// over the whole run of them avoids a mispredicted branch for each.

enum { RUN_MAX_GAP = 4 };

INLINE const char *view_end(const View *view) { return view->pointer + view->length; }

static size_t run_length(const View *views, size_t count) {
    size_t length = 1;
    while (length < count && views[length].length > VIEW_INLINE_LENGTH &&
           (uintptr_t)views[length].pointer - (uintptr_t)view_end(&views[length - 1]) <=
               RUN_MAX_GAP)
        length++;
    return length;
}

static void run_contains(const View *views, size_t count, Str needle, uint8_t *found) {
    const char *end = view_end(&views[count - 1]);
    for (size_t row = 0; row < count;) {
        const char *start = views[row].pointer;
        size_t at = str_find((Str){start, (size_t)(end - start)}, needle);
        if (at == NOT_FOUND)
            return;
        while (view_end(&views[row]) < start + at + needle.length)
            row++;
        if (views[row].pointer <= start + at) // else it straddles two, and this one is tried anew
            found[row++] = true;
    }
}

void views_contain(const View *views, size_t count, Str needle, uint8_t *found) {
    memset(found, 0, count);
    for (size_t row = 0, run; row < count; row += run) {
        run = views[row].length > VIEW_INLINE_LENGTH ? run_length(views + row, count - row) : 1;
        if (run > 1)
            run_contains(views + row, run, needle, found + row);
        else
            found[row] = str_find(view_str(&views[row]), needle) != NOT_FOUND;
    }
}

// A view holds its first four bytes, so most rows are settled without following a pointer.
void views_start_with(const View *views, size_t count, Str prefix, uint8_t *found) {
    size_t held = MIN(prefix.length, 4);
    uint64_t mask = (BIT(8 * held) - 1) << 32, head = view_of(prefix).head & mask;
    for (size_t row = 0; row < count; row++)
        found[row] = ((views[row].head & mask) == head) & (views[row].length >= prefix.length);
    for (size_t row = 0; held < prefix.length && row < count; row++)
        if (found[row])
            found[row] = bytes_equal(view_str(&views[row]).data, prefix);
}

void views_end_with(const View *views, size_t count, Str suffix, uint8_t *found) {
    for (size_t row = 0; row < count; row++) {
        Str text = view_str(&views[row]);
        found[row] = text.length >= suffix.length &&
                     bytes_equal(text.data + text.length - suffix.length, suffix);
    }
}
