#include "vector/compare.h"

#include "types/collation.h"

#define VALUES(Value) ((const Value *)a->data)[a_row], ((const Value *)b->data)[b_row]
#define COMPARATOR(name, Value, compare)                                                           \
    static int name(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {                \
        return compare(VALUES(Value));                                                             \
    }

INLINE int integer_compare(int128_t a, int128_t b) { return COMPARE(a, b); }

// Spark has no order for these; this one serves for equality.
INLINE int interval_compare(Interval a, Interval b) {
    return a.months != b.months ? COMPARE(a.months, b.months)
           : a.days != b.days   ? COMPARE(a.days, b.days)
                                : COMPARE(a.microseconds, b.microseconds);
}

COMPARATOR(compare_int8, int8_t, integer_compare)
COMPARATOR(compare_int16, int16_t, integer_compare)
COMPARATOR(compare_int32, int32_t, integer_compare)
COMPARATOR(compare_int64, int64_t, integer_compare)
COMPARATOR(compare_int128, int128_t, integer_compare)
COMPARATOR(compare_floats, float, double_compare)
COMPARATOR(compare_doubles, double, double_compare)
COMPARATOR(compare_intervals, Interval, interval_compare)

static int compare_strings(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    return view_compare((const View *)a->data + a_row, (const View *)b->data + b_row);
}

static int compare_collated(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    return collation_compare(a->type->collation, vector_string(a, a_row), vector_string(b, b_row));
}

static int compare_structs(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    int order = 0;
    for (size_t i = 0; order == 0 && i < a->type->fields.count; i++)
        order = vector_compare(a->children[i], a_row, b->children[i], b_row);
    return order;
}

static int compare_lists(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    Span first = vector_span(a, a_row), second = vector_span(b, b_row);
    int order = 0;
    for (size_t i = 0; order == 0 && i < MIN(first.length, second.length); i++)
        order = compare_structs(a, first.start + i, b, second.start + i);
    return order != 0 ? order : COMPARE(first.length, second.length);
}

RowComparator *comparator_for(const Type *type) {
    static RowComparator *const comparators[] = {
        [LAYOUT_INT8] = compare_int8,      [LAYOUT_INT16] = compare_int16,
        [LAYOUT_INT32] = compare_int32,    [LAYOUT_INT64] = compare_int64,
        [LAYOUT_INT128] = compare_int128,  [LAYOUT_FLOAT] = compare_floats,
        [LAYOUT_DOUBLE] = compare_doubles, [LAYOUT_INTERVAL] = compare_intervals,
        [LAYOUT_STRING] = compare_strings, [LAYOUT_LIST] = compare_lists,
        [LAYOUT_STRUCT] = compare_structs,
    };
    return type->collation ? compare_collated : comparators[type->layout];
}

int vector_compare(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    bool has_first = vector_is_valid(a, a_row), has_second = vector_is_valid(b, b_row);
    return has_first && has_second ? comparator_for(a->type)(a, a_row, b, b_row)
                                   : has_first - has_second;
}

static bool rows_identical(const Vector *a, size_t a_row, const Vector *b, size_t b_row);

static bool children_identical(const Vector *a, Span first, const Vector *b, Span second) {
    bool same = first.length == second.length;
    for (size_t field = 0; field < a->type->fields.count; field++)
        for (size_t i = 0; same && i < first.length; i++)
            same = rows_identical(a->children[field], first.start + i, b->children[field],
                                  second.start + i);
    return same;
}

static bool rows_identical(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    if (!vector_is_valid(a, a_row) || !vector_is_valid(b, b_row))
        return vector_is_valid(a, a_row) == vector_is_valid(b, b_row);
    size_t width = layout_width(a->type->layout);
    switch (a->type->layout) {
    case LAYOUT_STRING: return str_equal(vector_string(a, a_row), vector_string(b, b_row));
    case LAYOUT_LIST: return children_identical(a, vector_span(a, a_row), b, vector_span(b, b_row));
    case LAYOUT_STRUCT:
        return children_identical(a, (Span){(uint32_t)a_row, 1}, b, (Span){(uint32_t)b_row, 1});
    default:
        return memcmp((char *)a->data + a_row * width, (char *)b->data + b_row * width, width) == 0;
    }
}

bool literal_identical(const Vector *a, const Vector *b) {
    return type_equal(a->type, b->type) && rows_identical(a, 0, b, 0);
}

bool vectors_identical(const Vector *a, const Vector *b) {
    bool same = a->count == b->count && type_equal(a->type, b->type);
    for (size_t row = 0; same && a != b && row < a->count; row++)
        same = rows_identical(a, row, b, row);
    return same;
}
