// The bounds of a chunk as it stores them, and the ColumnIndex of those of its pages.
#include "encoding/thrift.h"
#include "sources/parquet/write/encoder.h"
#include "vector/compare.h"

enum { SHORT_BOUND = 64, LONGEST_BOUND = 2048 }; // the first is the aim for a page's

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
