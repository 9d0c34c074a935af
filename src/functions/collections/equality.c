#include "functions/collections/equality.h"

#include "base/hash.h"
#include "vector/integers.h"
#include "vector/selection.h"

// ---- Looking for one value

INLINE uint32_t find_integer(const Vector *elements, Span span, const Vector *wanted, size_t row,
                             Layout layout) {
    int64_t value = integer_at(wanted->data, row, layout);
    for (uint32_t k = span.start; k < span_end(span); k++)
        if (integer_at(elements->data, k, layout) == value && vector_is_valid(elements, k))
            return k;
    return NO_ELEMENT;
}

static uint32_t find_int32(const Vector *elements, Span span, const Vector *wanted, size_t row) {
    return find_integer(elements, span, wanted, row, LAYOUT_INT32);
}

static uint32_t find_int64(const Vector *elements, Span span, const Vector *wanted, size_t row) {
    return find_integer(elements, span, wanted, row, LAYOUT_INT64);
}

static uint32_t find_bytes(const Vector *elements, Span span, const Vector *wanted, size_t row) {
    const View *views = elements->data, value = ((const View *)wanted->data)[row];
    for (uint32_t k = span.start; k < span_end(span); k++)
        if (view_equal(views[k], value) && vector_is_valid(elements, k))
            return k;
    return NO_ELEMENT;
}

static uint32_t find_any(const Vector *elements, Span span, const Vector *wanted, size_t row) {
    RowComparator *compare = comparator_for(elements->type);
    for (uint32_t k = span.start; k < span_end(span); k++)
        if (vector_is_valid(elements, k) && compare(elements, k, wanted, row) == 0)
            return k;
    return NO_ELEMENT;
}

ElementFinder *finder_for(const Type *type) {
    switch (type->layout) {
    case LAYOUT_INT32: return find_int32;
    case LAYOUT_INT64: return find_int64;
    case LAYOUT_STRING: return type->collation ? find_any : find_bytes;
    default: return find_any;
    }
}

// ---- Grouping equal elements

// Equal elements have equal words. Where there are `views`, the words are only their hashes.
typedef struct {
    const uint64_t *words;
    const View *views;
} Identities;

static Identities identities_of(Arena *arena, const Vector *elements) {
    const Type *type = elements->type;
    if (layout_is_integer(type->layout))
        return (Identities){(const uint64_t *)vector_widen_integers(arena, elements)};
    uint64_t *words = RAW_ARRAY(arena, uint64_t, elements->count);
    if (type_is_floating(type)) {
        for (size_t i = 0; i < elements->count; i++) {
            double value = type->kind == TYPE_FLOAT ? ((const float *)elements->data)[i]
                                                    : ((const double *)elements->data)[i];
            words[i] = load_64(&(double){isnan(value) ? (double)NAN : value});
        }
        return (Identities){words};
    }
    const View *views = elements_as_bytes(arena, elements);
    for (size_t i = 0; i < elements->count; i++)
        words[i] = views[i].length <= VIEW_INLINE_LENGTH ? hash_mix(views[i].head, views[i].tail)
                                                         : hash_bytes(view_str(&views[i]));
    return (Identities){words, views};
}

// One open hash table serves all the lists, and is never cleared: a slot holds an element's row
// plus one, so whatever an earlier list left there is below this list's start and counts as free.
typedef struct {
    Identities identities;
    uint32_t *slots;
    int bits;
} ElementTable;

INLINE uint32_t table_intern(ElementTable table, uint32_t list_start, uint32_t element) {
    const uint64_t *words = table.identities.words;
    const View *views = table.identities.views;
    size_t slot = hash_integer(words[element]) >> (64 - table.bits);
    for (; table.slots[slot] > list_start; slot = (slot + 1) & (BIT(table.bits) - 1)) {
        uint32_t other = table.slots[slot] - 1;
        if (words[other] == words[element] && (!views || view_equal(views[other], views[element])))
            return other;
    }
    table.slots[slot] = element + 1;
    return element;
}

const uint32_t *packed_first_equals(Arena *arena, const Vector *packed) {
    enum { FEWEST_SLOTS = 1024 }; // so that short lists seldom collide
    const Vector *elements = packed->children[0];
    size_t slot_count = FEWEST_SLOTS;
    for (size_t i = 0; i < packed->count; i++)
        while (slot_count < 2 * (size_t)vector_span(packed, i).length)
            slot_count *= 2;
    ElementTable table = {identities_of(arena, elements), NEW_ARRAY(arena, uint32_t, slot_count),
                          __builtin_ctzll(slot_count)};
    uint32_t *firsts = selection_buffer(arena, elements->count);
    for (size_t i = 0; i < packed->count; i++) {
        Span span = vector_span(packed, i);
        uint32_t first_null = NO_ELEMENT;
        for (uint32_t k = span.start; k < span_end(span); k++)
            if (likely(vector_is_valid(elements, k)))
                firsts[k] = table_intern(table, span.start, k);
            else
                firsts[k] = first_null = MIN(first_null, k);
    }
    return firsts;
}
