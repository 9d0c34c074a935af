#include "exec/aggregate/key_codes.h"

#include "base/cpu.h"
#include "vector/gather.h"
#include "vector/integers.h"

enum {
    MOST_CODES = 1 << 22,
    CODES_PER_ROW = 32, // clearing this many costs about what hashing one row does
};

// The values that one key may have: a dictionary's entries, or a range of integers and NULL.
typedef struct KeyDomain {
    uint64_t identity;
    int64_t first;
    uint64_t size;
    bool follows; // it has the codes of the key before, and so adds nothing
} Domain;

KeyCodes key_codes_new(Arena *arena, size_t width) {
    return (KeyCodes){NEW_ARRAY(arena, Domain, width), width};
}

void KeyCodes_cleanup(KeyCodes *codes) { buffer_free(&codes->groups); }

void key_codes_forget(KeyCodes *codes) {
    codes->is_ready = false;
    codes->rows_seen = 0;
}

// Leaves room to spare on both sides, so that a range that creeps seldom has to be renewed.
static Domain integer_domain(Domain known, IntegerRange range) {
    bool is_known = known.size > 0 && known.identity == 0;
    int128_t low = range.minimum, high = range.maximum,
             known_high = (int128_t)known.first + known.size - 2;
    if (low > high)
        return is_known ? known : (Domain){.size = 2};
    if (is_known && low >= known.first && high <= known_high)
        return known;
    if (is_known) {
        int128_t spare = (int128_t)known.size / 4;
        low = low < known.first ? MAX(low - spare, INT64_MIN) : known.first;
        high = high > known_high ? high + spare : known_high;
    }
    return (Domain){.first = (int64_t)low, .size = (uint64_t)MIN(high - low + 2, MOST_CODES + 1)};
}

// Integers are numbered by value, which outlasts any dictionary, and `*key` is flattened for that.
static Domain domain_of(Arena *scratch, Domain known, const Vector **key, const Vector *previous,
                        const Vector *next) {
    const Vector *vector = *key;
    bool is_dictionary =
        vector->encoding == ENCODING_DICTIONARY && vector->dictionary->identity != 0;
    if (is_dictionary && previous && vectors_share_codes(vector, previous))
        return (Domain){vector->dictionary->identity, .size = 1, .follows = true};
    if (is_dictionary &&
        (!layout_is_integer(vector->type->layout) || (next && vectors_share_codes(vector, next))))
        return (Domain){vector->dictionary->identity, .size = vector->dictionary->count};
    if (!layout_is_integer(vector->type->layout))
        return (Domain){0};
    *key = vector_flatten(scratch, vector);
    return integer_domain(known, vector_integer_range(*key, EMPTY_RANGE));
}

INLINE bool add_integers(uint32_t *restrict codes, const Vector *key, Domain domain,
                         Layout layout) {
    uint32_t size = (uint32_t)domain.size, first = (uint32_t)domain.first;
    const void *data = key->data;
    size_t count = key->count;
    if (key->validity)
        for (size_t i = 0; i < count; i++)
            codes[i] = codes[i] * size + (bitmap_get(key->validity, i)
                                              ? (uint32_t)integer_at(data, i, layout) - first
                                              : size - 1);
    else
        for (size_t i = 0; i < count; i++)
            codes[i] = codes[i] * size + ((uint32_t)integer_at(data, i, layout) - first);
    return true;
}

INLINE bool add_digit_body(uint32_t *restrict codes, const Vector *key, Domain domain) {
    if (domain.identity == 0)
        return FOR_INTEGER_LAYOUT(key->type->layout, add_integers, codes, key, domain);
    const uint32_t *entries = key->data;
    for (size_t i = 0, count = key->count; i < count; i++)
        codes[i] = codes[i] * (uint32_t)domain.size + entries[i];
    return true;
}
MULTIVERSION(bool, add_digit, (uint32_t * codes, const Vector *key, Domain domain),
             (codes, key, domain))

// Returns how many codes there are, or zero for too many.
static size_t update_domains(KeyCodes *codes, Arena *scratch, const Vector **keys) {
    uint64_t size = 1;
    for (size_t i = 0; i < codes->width && size > 0; i++) {
        Domain known = codes->domains[i];
        Domain domain = domain_of(scratch, known, &keys[i], i > 0 ? keys[i - 1] : NULL,
                                  i + 1 < codes->width ? keys[i + 1] : NULL);
        if (domain.identity != known.identity || domain.first != known.first ||
            domain.size != known.size || domain.follows != known.follows)
            key_codes_forget(codes);
        codes->domains[i] = domain;
        codes->is_hopeless = domain.identity == 0 && domain.size > MOST_CODES;
        size = size * domain.size <= MOST_CODES ? size * domain.size : 0;
    }
    return size;
}

Status key_codes_compute(Ctx *ctx, KeyCodes *codes, Arena *scratch, const Vector *const *keys,
                         size_t count, const uint32_t **out) {
    *out = NULL;
    if (codes->is_hopeless)
        return OK;
    const Vector **columns = arena_copy(scratch, keys, codes->width * sizeof *keys);
    size_t size = update_domains(codes, scratch, columns);
    codes->rows_seen += count;
    if (size == 0 || (!codes->is_ready && size > codes->rows_seen * CODES_PER_ROW))
        return OK;
    if (!codes->is_ready) {
        TRY(buffer_reserve(ctx, &codes->groups, size * sizeof(uint32_t), 0));
        memset(codes->groups.data, 0xFF, size * sizeof(uint32_t));
        codes->is_ready = true;
    }
    uint32_t *combined = NEW_ARRAY(scratch, uint32_t, count);
    for (size_t i = 0; i < codes->width; i++)
        if (!codes->domains[i].follows)
            add_digit(combined, columns[i], codes->domains[i]);
    *out = combined;
    return OK;
}
