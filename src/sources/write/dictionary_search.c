// Finds a chunk's distinct values. They are told apart by their bits, so -0.0 and each NaN survive.
#include "base/hash.h"
#include "sources/write/column_summary.h"

enum { VALUES_FOR_EACH_ENTRY = 4, TINY_DICTIONARY = 64 }; // a larger dictionary does not pay
// When hardly any of the first values repeat, the rest are not tried.
enum { TRIAL_VALUES = 8192, FEWEST_TRIAL_REPEATS = 128 };
// Integers this close together index the table themselves.
enum { SLOTS_FOR_EACH_VALUE = 2 };
enum { FIRST_SLOT_BITS = 10 };

typedef struct {
    Arena *arena;
    const Vector *values;
    size_t most_entries, most_bytes;
    char *entries;
    uint32_t *codes;
} Search;

// Each of the two searches returns the number of entries, or 0 if there would be too many.

INLINE bool has_too_many(Search search, size_t count, size_t row) {
    return count == search.most_entries ||
           (count == TRIAL_VALUES && row < TRIAL_VALUES + FEWEST_TRIAL_REPEATS);
}

INLINE size_t index_codes(Search search, int64_t minimum, size_t range, size_t width) {
    uint32_t *slots = NEW_ARRAY(search.arena, uint32_t, range + 1); // a code plus one
    const char *values = search.values->data;
    size_t count = 0;
    for (size_t i = 0, end = search.values->count; i < end; i++) {
        int64_t value = width == 4 ? ((const int32_t *)values)[i] : ((const int64_t *)values)[i];
        uint32_t *slot = &slots[(uint64_t)value - (uint64_t)minimum];
        if (unlikely(*slot == 0)) {
            if (has_too_many(search, count, i))
                return 0;
            memcpy(search.entries + count * width, values + i * width, width);
            *slot = (uint32_t)++count;
        }
        search.codes[i] = *slot - 1;
    }
    return count;
}

INLINE uint64_t hash_value(const char *value, size_t width, bool is_string) {
    if (is_string && ((const View *)value)->length > VIEW_INLINE_LENGTH)
        return hash_bytes(view_str((const View *)value));
    uint64_t words[2] = {0};
    memcpy(words, value, width);
    return hash_integer(width > 8 ? hash_mix(words[0], words[1]) : words[0]);
}

// The slot that holds a value's code plus one, or the empty one where that belongs.
INLINE uint32_t *find_slot(uint32_t *slots, unsigned bits, const char *entries, const char *value,
                           size_t width, bool is_string) {
    size_t slot = hash_value(value, width, is_string) >> (64 - bits);
    for (; slots[slot] != 0; slot = (slot + 1) & (BIT(bits) - 1)) {
        const char *entry = entries + (slots[slot] - 1) * width;
        if (likely(is_string ? view_equal(*(const View *)entry, *(const View *)value)
                             : memcmp(entry, value, width) == 0))
            break;
    }
    return &slots[slot];
}

// The table stays at most a quarter full, so that a probe seldom meets another value.
INLINE size_t hash_codes(Search search, size_t width, bool is_string) {
    unsigned bits = FIRST_SLOT_BITS;
    uint32_t *slots = NEW_ARRAY(search.arena, uint32_t, BIT(bits));
    const char *values = search.values->data;
    size_t count = 0, bytes = 0;
    for (size_t i = 0, end = search.values->count; i < end; i++) {
        const char *value = values + i * width;
        uint32_t *slot = find_slot(slots, bits, search.entries, value, width, is_string);
        search.codes[i] = *slot - 1;
        if (likely(*slot != 0))
            continue;
        bytes += is_string ? ((const View *)value)->length : 0;
        if (has_too_many(search, count, i) || bytes > search.most_bytes)
            return 0;
        memcpy(search.entries + count * width, value, width);
        search.codes[i] = (uint32_t)count;
        *slot = (uint32_t)++count;
        if (4 * count > BIT(bits)) {
            bits += 3;
            slots = NEW_ARRAY(search.arena, uint32_t, BIT(bits));
            for (size_t code = 0; code < count; code++)
                *find_slot(slots, bits, search.entries, search.entries + code * width, width,
                           is_string) = (uint32_t)code + 1;
        }
    }
    return count;
}

static size_t find_codes(Search search) {
    const Vector *values = search.values;
    Layout layout = values->type->layout;
    if (has_integer_bounds(values->type)) {
        IntegerBounds bounds = integer_bounds(values, 0, values->count);
        uint64_t range = (uint64_t)bounds.maximum - (uint64_t)bounds.minimum;
        if (range < SLOTS_FOR_EACH_VALUE * values->count)
            return layout == LAYOUT_INT32 ? index_codes(search, bounds.minimum, range, 4)
                                          : index_codes(search, bounds.minimum, range, 8);
    }
    if (layout == LAYOUT_STRING)
        return hash_codes(search, sizeof(View), true);
    switch (layout_width(layout)) {
    case 8: return hash_codes(search, 8, false);
    case 4: return hash_codes(search, 4, false);
    default: return hash_codes(search, layout_width(layout), false);
    }
}

const Vector *try_dictionary(Arena *arena, const Vector *values, size_t most_bytes) {
    if (values->type->kind == TYPE_BOOLEAN || values->count < VALUES_FOR_EACH_ENTRY)
        return values;
    size_t width = layout_width(values->type->layout);
    size_t most =
        MAX(values->count / VALUES_FOR_EACH_ENTRY, MIN(values->count / 2, TINY_DICTIONARY));
    most = MIN(most, most_bytes / width);
    Search search = {arena,
                     values,
                     most,
                     most_bytes,
                     arena_allocate(arena, most * width),
                     RAW_ARRAY(arena, uint32_t, values->count)};
    size_t count = find_codes(search);
    if (count == 0)
        return values;
    return vector_dictionary(arena, vector_wrap(arena, values->type, search.entries, count),
                             search.codes, values->count);
}
