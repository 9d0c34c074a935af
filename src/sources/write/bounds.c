#include "base/cpu.h"
#include "sources/write/column_summary.h"
#include "vector/compare.h"

INLINE IntegerBounds scan_integers_body(const Vector *values, size_t start, size_t end) {
    if (values->type->layout == LAYOUT_INT32) {
        const int32_t *data = values->data;
        int32_t least = INT32_MAX, greatest = INT32_MIN;
        for (size_t i = start; i < end; i++) {
            least = MIN(least, data[i]);
            greatest = MAX(greatest, data[i]);
        }
        return (IntegerBounds){least, greatest};
    }
    const int64_t *data = values->data;
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = start; i < end; i++) {
        least = MIN(least, data[i]);
        greatest = MAX(greatest, data[i]);
    }
    return (IntegerBounds){least, greatest};
}

MULTIVERSION(IntegerBounds, scan_integers, (const Vector *values, size_t start, size_t end),
             (values, start, end))

IntegerBounds integer_bounds(const Vector *values, size_t start, size_t end) {
    return scan_integers(values, start, end);
}

INLINE int compare_bytes(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    return view_compare((const View *)a->data + a_row, (const View *)b->data + b_row);
}

// NaN is the greatest.
INLINE int compare_doubles(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    double first = ((const double *)a->data)[a_row], second = ((const double *)b->data)[b_row];
    return first < second ? -1 : first > second ? 1 : !!isnan(first) - !!isnan(second);
}

INLINE Bounds compare_rows(Arena *arena, const Vector *values, size_t start, size_t end,
                           RowComparator *compare) {
    size_t least = start, greatest = start;
    for (size_t i = start + 1; i < end; i++) {
        if (compare(values, i, values, least) < 0)
            least = i;
        else if (compare(values, i, values, greatest) > 0)
            greatest = i;
    }
    return (Bounds){vector_slice(arena, values, least, 1),
                    vector_slice(arena, values, greatest, 1)};
}

static Bounds flat_bounds(Arena *arena, const Vector *values, size_t start, size_t end) {
    switch (values->type->layout) {
    case LAYOUT_INT32:
    case LAYOUT_INT64: {
        IntegerBounds bounds = integer_bounds(values, start, end);
        return (Bounds){literal_integer(arena, values->type, bounds.minimum),
                        literal_integer(arena, values->type, bounds.maximum)};
    }
    case LAYOUT_DOUBLE: return compare_rows(arena, values, start, end, compare_doubles);
    case LAYOUT_STRING: return compare_rows(arena, values, start, end, compare_bytes);
    default: return compare_rows(arena, values, start, end, comparator_for(values->type));
    }
}

Bounds bounds_find(Arena *arena, const Vector *values, size_t start, size_t end) {
    if (start == end)
        return (Bounds){0};
    if (!values->dictionary)
        return flat_bounds(arena, values, start, end);
    size_t size = values->dictionary->count, count = 0;
    const uint32_t *codes = values->data;
    uint8_t *restrict is_used = NEW_ARRAY(arena, uint8_t, size);
    uint32_t *used = RAW_ARRAY(arena, uint32_t, size);
    for (size_t i = start; i < end; i++)
        is_used[codes[i]] = 1;
    for (uint32_t code = 0; code < size; count += is_used[code++])
        used[count] = code;
    return flat_bounds(arena, vector_take(arena, values->dictionary, used, count), 0, count);
}

// A file orders strings by their bytes, whatever their collation.
Bounds bounds_merge(Bounds a, Bounds b) {
    if (!a.minimum || !b.minimum)
        return a.minimum ? a : b;
    const Type *type = a.minimum->type;
    RowComparator *compare = type->layout == LAYOUT_STRING ? compare_bytes : comparator_for(type);
    return (Bounds){compare(a.minimum, 0, b.minimum, 0) <= 0 ? a.minimum : b.minimum,
                    compare(a.maximum, 0, b.maximum, 0) >= 0 ? a.maximum : b.maximum};
}
