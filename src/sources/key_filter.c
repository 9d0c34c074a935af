#include "sources/key_filter.h"

#include "base/cpu.h"
#include "base/hash.h"

// A bitmap is exact, and keys that come in order read it in order, so it may be much the larger.
enum {
    LARGEST_BITMAP_BITS = 1 << 28,
    FREE_BITMAP_BITS = 1 << 22,
    BITMAP_BITS_PER_KEY = 1024,
    BLOOM_KEYS_PER_WORD = 4,
    LARGEST_SEARCHED_WORDS = 1 << 16,
};

bool key_filter_suits_bitmap(size_t count, uint64_t span) {
    return span < MIN(FREE_BITMAP_BITS + count * BITMAP_BITS_PER_KEY, LARGEST_BITMAP_BITS);
}

// Three bits in one word, so that a test is one load.
INLINE uint64_t bloom_bits(uint64_t hash) {
    return BIT(hash >> 14 & 63) | BIT(hash >> 20 & 63) | BIT(hash >> 26 & 63);
}

// Keys that come in order share words, which are written once.
INLINE bool add_loop(const KeyFilter *filter, const Vector *keys, bool is_shared, Layout layout) {
    uint64_t *words = (uint64_t *)(filter->bitmap ? filter->bitmap : filter->bloom);
    uint64_t minimum = (uint64_t)filter->minimum, bits = 0, word = 0;
    for (size_t i = 0; i < keys->count; i++) {
        if (!vector_is_valid(keys, i))
            continue;
        uint64_t key = (uint64_t)integer_at(keys->data, i, layout), hash = hash_integer(key);
        uint64_t own_word = filter->bitmap ? (key - minimum) / 64 : hash >> filter->bloom_shift;
        uint64_t own_bits = filter->bitmap ? BIT((key - minimum) % 64) : bloom_bits(hash);
        if (!is_shared) {
            words[own_word] |= own_bits;
        } else if (own_word == word) {
            bits |= own_bits;
        } else {
            __atomic_fetch_or(&words[word], bits, __ATOMIC_RELAXED);
            word = own_word;
            bits = own_bits;
        }
    }
    if (is_shared)
        __atomic_fetch_or(&words[word], bits, __ATOMIC_RELAXED);
    return true;
}

void key_filter_add(const KeyFilter *filter, const Vector *keys, bool is_shared) {
    KeyFilter copy = {filter->minimum, filter->maximum, .bitmap = filter->bitmap,
                      .bloom = filter->bloom, .bloom_shift = filter->bloom_shift};
    if (copy.bitmap || copy.bloom)
        FOR_INTEGER_LAYOUT(keys->type->layout, add_loop, &copy, keys, is_shared);
}

Status key_filter_start(Ctx *ctx, KeyFilter *filter, IntegerRange range, size_t count,
                        Buffer *memory) {
    *filter = (KeyFilter){.minimum = range.minimum, .maximum = range.maximum, .active = true};
    if (range.minimum > range.maximum)
        return OK;
    bool as_bitmap = key_filter_suits_bitmap(count, range_span(range));
    unsigned shift = (unsigned)__builtin_clzll(count / BLOOM_KEYS_PER_WORD + 1);
    size_t words = as_bitmap ? bitmap_words(range_span(range) + 2) : BIT(64 - shift);
    TRY(buffer_reserve(ctx, memory, words * sizeof(uint64_t), 0));
    *(as_bitmap ? &filter->bitmap : &filter->bloom) =
        memset(memory->data, 0, words * sizeof(uint64_t));
    filter->bloom_shift = shift;
    return OK;
}

bool key_filter_overlaps(const KeyFilter *filter, int64_t low, int64_t high) {
    if (!filter->active)
        return true;
    int64_t minimum = filter->minimum, maximum = filter->maximum;
    low = MAX(low, minimum);
    high = MIN(high, maximum);
    if (low > high || !filter->bitmap)
        return low <= high;
    size_t first = (size_t)(low - minimum) / 64, last = (size_t)(high - minimum) / 64;
    for (size_t word = first; word <= last; word++)
        if (filter->bitmap[word] != 0 || word - first > LARGEST_SEARCHED_WORDS)
            return true;
    return false;
}

INLINE bool test_loop(uint8_t *restrict flags, const KeyFilter *filter, const Vector *values,
                      Layout layout) {
    IntegerRange range = {filter->minimum, filter->maximum};
    uint64_t minimum = (uint64_t)range.minimum, span = range_span(range);
    const uint64_t *bitmap = filter->bitmap, *bloom = filter->bloom;
    const void *data = values->data;
    size_t count = values->count;
    if (bitmap) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            uint64_t offset = (uint64_t)integer_at(data, i, layout) - minimum;
            flags[i] = bitmap_get(bitmap, MIN(offset, span + 1));
        }
    } else if (bloom) {
        for (size_t i = 0, shift = filter->bloom_shift; i < count; i++) {
            uint64_t hash = hash_integer((uint64_t)integer_at(data, i, layout));
            flags[i] = (bloom_bits(hash) & ~bloom[hash >> shift]) == 0;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            int64_t value = integer_at(data, i, layout);
            flags[i] = (value >= range.minimum) & (value <= range.maximum);
        }
    }
    return true;
}

INLINE bool test_values_body(uint8_t *flags, const KeyFilter *filter, const Vector *values) {
    return FOR_INTEGER_LAYOUT(values->type->layout, test_loop, flags, filter, values);
}
MULTIVERSION(bool, test_values, (uint8_t * flags, const KeyFilter *filter, const Vector *values),
             (flags, filter, values))

void key_filter_test(const KeyFilter *filter, const Vector *values, uint8_t *flags) {
    test_values(flags, filter, values);
    for (size_t base = 0; values->validity && base < values->count; base += 64) {
        uint64_t nulls = ~values->validity[base / 64] & bitmap_word_mask(base, values->count);
        for (; nulls != 0; nulls &= nulls - 1)
            flags[base + __builtin_ctzll(nulls)] = filter->keeps_nulls;
    }
}

Selection key_filter_select(Arena *arena, const KeyFilter *filter, Selection from,
                            const Vector *values) {
    if (!filter->active)
        return from;
    values = vector_flatten(arena, values);
    uint8_t *flags = RAW_ARRAY(arena, uint8_t, from.count);
    key_filter_test(filter, values, flags);
    return selection_of_flags(arena, from, flags);
}
