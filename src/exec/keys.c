#include "exec/keys.h"

#include "base/hash.h"
#include "vector/compare.h"

bool key_needs_encoding(const Type *type) {
    return type->collation || type->layout > LAYOUT_STRING;
}

const Type *key_type(const Type *type) { return key_needs_encoding(type) ? &type_binary : type; }

static const Vector *normalize_reals(Arena *arena, const Vector *flat) {
    Vector *normal = vector_new(arena, flat->type, flat->count);
    normal->validity = flat->validity;
    // Adding zero turns -0.0 into 0.0.
    if (flat->type->layout == LAYOUT_FLOAT) {
        const float *values = flat->data;
        for (size_t i = 0; i < flat->count; i++)
            ((float *)normal->data)[i] = isnan(values[i]) ? NAN : values[i] + 0.0F;
    } else {
        const double *values = flat->data;
        for (size_t i = 0; i < flat->count; i++)
            ((double *)normal->data)[i] = isnan(values[i]) ? (double)NAN : values[i] + 0.0;
    }
    return normal;
}

const Vector *key_normalize(Arena *arena, const Vector *vector) {
    const Vector *flat = vector_flatten(arena, vector);
    if (type_is_floating(flat->type))
        return normalize_reals(arena, flat);
    if (!key_needs_encoding(flat->type))
        return flat;
    const View *keys = vector_encode_keys(arena, &flat, NULL, 1, flat->count);
    Vector *encoded = vector_wrap(arena, &type_binary, keys, flat->count);
    encoded->validity = flat->validity;
    return encoded;
}

enum { AS_VIEW = 0 }; // in place of a width
enum { CACHED_ROWS = 8192 };

// Runs `loop(..., width)` with the width as a constant.
#define FOR_KEY_WIDTH(type, loop, ...)                                                             \
    switch ((type)->layout == LAYOUT_STRING ? AS_VIEW : layout_width((type)->layout)) {            \
    case 1: loop(__VA_ARGS__, 1); break;                                                           \
    case 2: loop(__VA_ARGS__, 2); break;                                                           \
    case 4: loop(__VA_ARGS__, 4); break;                                                           \
    case 8: loop(__VA_ARGS__, 8); break;                                                           \
    case 16: loop(__VA_ARGS__, 16); break;                                                         \
    default: loop(__VA_ARGS__, AS_VIEW); break;                                                    \
    }

// The value folded into one word.
INLINE uint64_t key_word(const void *data, size_t row, size_t width) {
    if (width == AS_VIEW) {
        const View *view = (const View *)data + row;
        return view->length > VIEW_INLINE_LENGTH ? hash_bytes(view_str(view))
                                                 : hash_mix(view->head, view->tail);
    }
    const char *value = (const char *)data + row * width;
    if (width == 16)
        return hash_mix(load_64(value), load_64(value + 8));
    uint64_t word = 0;
    memcpy(&word, value, width);
    return word;
}

INLINE void hash_loop(const Vector *key, size_t start, size_t count, uint64_t *restrict hashes,
                      bool is_first, size_t width) {
    const void *data = key->data;
    const uint64_t *validity = key->validity, null_word = 0x5bd1e9955bd1e995;
    if (is_first && !validity) {
        for (size_t i = 0; i < count; i++)
            hashes[i] = hash_integer(key_word(data, start + i, width));
        return;
    }
    for (size_t i = 0; i < count; i++) {
        bool is_valid = !validity || bitmap_get(validity, start + i);
        uint64_t word = is_valid ? key_word(data, start + i, width) : null_word;
        hashes[i] = hash_integer(is_first ? word : word ^ hashes[i]);
    }
}

void keys_hash(const Vector *const *keys, size_t width, size_t start, size_t count,
               uint64_t *hashes) {
    for (size_t i = 0; i < width; i++) {
        FOR_KEY_WIDTH(keys[i]->type, hash_loop, keys[i], start, count, hashes, i == 0)
    }
}

INLINE bool values_match(const char *a, size_t a_row, const char *b, size_t b_row, size_t width) {
    if (width == AS_VIEW)
        return view_equal(((const View *)a)[a_row], ((const View *)b)[b_row]);
    return memcmp(a + a_row * width, b + b_row * width, width) == 0;
}

// A comparison branches, so its cache misses would come one after another.
static void prefetch_strings(const View *views, const uint32_t *rows, size_t count) {
    for (size_t i = 0; i < MIN(count, BATCH_ROWS); i++) {
        const View *view = &views[rows[i]];
        const char *text = view->length > VIEW_INLINE_LENGTH ? view->pointer : view->bytes;
        __builtin_prefetch(text, 0, 2);
        __builtin_prefetch(text + view->length, 0, 2);
    }
}

INLINE void match_loop(const Vector *a, const uint32_t *a_rows, const Vector *b,
                       const uint32_t *b_rows, size_t count, uint8_t *restrict matches,
                       size_t width) {
    const char *a_data = a->data, *b_data = b->data;
    if (width == AS_VIEW && b->count > CACHED_ROWS)
        prefetch_strings(b->data, b_rows, count);
    if (!a->validity && !b->validity) {
        for (size_t i = 0; i < count; i++)
            matches[i] &= values_match(a_data, a_rows[i], b_data, b_rows[i], width);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        bool has_a = vector_is_valid(a, a_rows[i]), has_b = vector_is_valid(b, b_rows[i]);
        matches[i] &= has_a && has_b ? values_match(a_data, a_rows[i], b_data, b_rows[i], width)
                                     : has_a == has_b;
    }
}

void key_match(const Vector *a, const uint32_t *a_rows, const Vector *b, const uint32_t *b_rows,
               size_t count, uint8_t *matches) {
    FOR_KEY_WIDTH(a->type, match_loop, a, a_rows, b, b_rows, count, matches)
}
