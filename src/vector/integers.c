#include "vector/integers.h"

#include "base/cpu.h"

INLINE const int64_t *widen_loop(int64_t *restrict wide, const Vector *flat, Layout layout) {
    const void *data = flat->data;
    for (size_t i = 0, count = flat->count; i < count; i++)
        wide[i] = integer_at(data, i, layout);
    return wide;
}

INLINE const int64_t *widen_body(int64_t *wide, const Vector *flat) {
    return FOR_INTEGER_LAYOUT(flat->type->layout, widen_loop, wide, flat);
}
MULTIVERSION(const int64_t *, widen, (int64_t * wide, const Vector *flat), (wide, flat))

const int64_t *vector_widen_integers(Arena *arena, const Vector *vector) {
    const Vector *flat = vector_flatten(arena, vector);
    if (flat->type->layout == LAYOUT_INT64)
        return flat->data;
    return widen(RAW_ARRAY(arena, int64_t, flat->count), flat);
}

INLINE IntegerRange range_loop(const Vector *flat, IntegerRange range, Layout layout) {
    int64_t minimum = range.minimum, maximum = range.maximum;
    const uint64_t *validity = flat->validity;
    if (validity) {
        for (size_t i = 0; i < flat->count; i++) {
            int64_t value = integer_at(flat->data, i, layout);
            minimum = bitmap_get(validity, i) && value < minimum ? value : minimum;
            maximum = bitmap_get(validity, i) && value > maximum ? value : maximum;
        }
    } else {
        for (size_t i = 0; i < flat->count; i++) {
            int64_t value = integer_at(flat->data, i, layout);
            minimum = MIN(minimum, value);
            maximum = MAX(maximum, value);
        }
    }
    return (IntegerRange){minimum, maximum};
}

INLINE IntegerRange find_range_body(const Vector *flat, IntegerRange range) {
    return FOR_INTEGER_LAYOUT(flat->type->layout, range_loop, flat, range);
}
MULTIVERSION(IntegerRange, find_range, (const Vector *flat, IntegerRange range), (flat, range))

IntegerRange vector_integer_range(const Vector *vector, IntegerRange range) {
    return find_range(vector, range);
}
