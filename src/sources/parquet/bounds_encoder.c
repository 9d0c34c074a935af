// The least and greatest values of each page and of their chunk, and the ColumnIndex of those.
#include "base/cpu.h"
#include "encoding/thrift.h"
#include "sources/parquet/encoder.h"
#include "vector/compare.h"

enum { SHORT_BOUND = 64, LONGEST_BOUND = 2048 }; // the first is the aim for a page's

// ---- Finding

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
static Bounds bounds_merge(Bounds a, Bounds b) {
    if (!a.minimum || !b.minimum)
        return a.minimum ? a : b;
    const Type *type = a.minimum->type;
    RowComparator *compare = type->layout == LAYOUT_STRING ? compare_bytes : comparator_for(type);
    return (Bounds){compare(a.minimum, 0, b.minimum, 0) <= 0 ? a.minimum : b.minimum,
                    compare(a.maximum, 0, b.maximum, 0) >= 0 ? a.maximum : b.maximum};
}

// ---- Encoding

// Cutting a string at an ASCII byte keeps it UTF-8, and so does raising that byte.
static Str encode_string(Arena *arena, Str text, bool is_maximum, size_t aim) {
    size_t cut = text.length > aim ? aim : 0;
    while (cut > 0 && (uint8_t)text.data[cut - 1] >= 0x7f)
        cut--;
    if (cut == 0 && text.length > LONGEST_BOUND)
        return (Str){0};
    text.length = cut > 0 ? cut : text.length;
    char *copy = str_copy(arena, text);
    if (cut > 0 && is_maximum)
        copy[cut - 1]++;
    return (Str){copy, text.length};
}

static Str encode_bound(Arena *arena, const SchemaElement *leaf, const Vector *value,
                        bool is_maximum, size_t aim) {
    if (value->type->layout == LAYOUT_STRING)
        return encode_string(arena, vector_string(value, 0), is_maximum, aim);
    if (type_is_floating(value->type) && vector_double(value, 0) == 0)
        value = literal_double(arena, value->type, is_maximum ? 0.0 : -0.0);
    Text bound = {arena};
    plain_encode(&bound, leaf, value, 0, 1);
    return text_str(&bound);
}

// Readers disagree about the order of INT96, and about where NaN belongs.
static bool encode_bounds(Arena *arena, const SchemaElement *leaf, Bounds bounds, size_t aim,
                          Str out[2]) {
    if (leaf->physical == PHYSICAL_INT96 ||
        (type_is_floating(bounds.maximum->type) && isnan(vector_double(bounds.maximum, 0))))
        return false;
    out[0] = encode_bound(arena, leaf, bounds.minimum, false, aim);
    out[1] = encode_bound(arena, leaf, bounds.maximum, true, aim);
    return out[0].data && out[1].data;
}

// The field numbers are those of parquet.thrift.
static Str write_column_index(Arena *arena, const SchemaElement *leaf, PageContentList pages) {
    Str(*bounds)[2] = arena_zeroed(arena, pages.count * sizeof *bounds);
    for (size_t i = 0; i < pages.count; i++)
        if (pages.items[i].bounds.minimum &&
            !encode_bounds(arena, leaf, pages.items[i].bounds, SHORT_BOUND, bounds[i]))
            return (Str){0};
    Text out = {arena};
    ThriftWriter writer = {&out};
    thrift_begin_struct(&writer, 0);
    thrift_begin_list(&writer, 1, THRIFT_TRUE, pages.count);
    FOR_EACH (page, pages)
        thrift_write_bool(&writer, 0, !page->bounds.minimum);
    for (int side = 0; side < 2; side++) {
        thrift_begin_list(&writer, 2 + side, THRIFT_BINARY, pages.count);
        for (size_t i = 0; i < pages.count; i++)
            thrift_write_binary(&writer, 0, bounds[i][side]);
    }
    thrift_write_i32(&writer, 4, 0); // the pages are in no known order
    thrift_begin_list(&writer, 5, THRIFT_I64, pages.count);
    FOR_EACH (page, pages)
        thrift_write_i64(&writer, 0, page->null_count);
    thrift_end_struct(&writer);
    return text_str(&out);
}

static Str keep(Arena *arena, Str bytes) { return (Str){str_copy(arena, bytes), bytes.length}; }

void bounds_summarize(Arena *arena, Arena *scratch, const SchemaElement *leaf,
                      PageContentList pages, ChunkSummary *out) {
    Bounds whole = {0};
    FOR_EACH (page, pages)
        whole = bounds_merge(whole, page->bounds);
    Str encoded[2];
    // A chunk's are exact or absent, since readers may take them for values.
    if (whole.minimum && encode_bounds(scratch, leaf, whole, SIZE_MAX, encoded)) {
        out->minimum = keep(arena, encoded[0]);
        out->maximum = keep(arena, encoded[1]);
    }
    if (leaf->physical != PHYSICAL_INT96)
        out->column_index = keep(arena, write_column_index(scratch, leaf, pages));
}
