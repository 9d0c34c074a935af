// Normalized keys. Each value is a byte that says whether it is NULL, then its own bytes, which no
// other value's are a prefix of. So keys can be joined end to end, and inverted to descend.
#include "types/collation.h"
#include "vector/compare.h"
#include "vector/ordered_bits.h"

#include <stdlib.h>

enum { MARK_END = 0, MARK_NULL = 1, MARK_VALUE = 2, MARK_NULL_LAST = 3 };

typedef struct {
    Text key;
    Text collated;
} Encoder;

typedef void ValueEncoder(Encoder *encoder, const Vector *vector, size_t row);

static ValueEncoder *encoder_for(const Type *type);

// The top `width` bytes, most significant first.
INLINE void append_bits(Encoder *encoder, uint64_t bits, size_t width) {
    bits = __builtin_bswap64(bits);
    memcpy(text_room(&encoder->key, sizeof bits), &bits, sizeof bits);
    encoder->key.length += width;
}

INLINE void append_integer(Encoder *encoder, int64_t value, size_t width) {
    append_bits(encoder, ((uint64_t)value << (64 - 8 * width)) ^ BIT(63), width);
}

#define INTEGER_ENCODER(name, Value)                                                               \
    static void name(Encoder *encoder, const Vector *vector, size_t row) {                         \
        append_integer(encoder, ((const Value *)vector->data)[row], sizeof(Value));                \
    }

INTEGER_ENCODER(encode_int8, int8_t)
INTEGER_ENCODER(encode_int16, int16_t)
INTEGER_ENCODER(encode_int32, int32_t)
INTEGER_ENCODER(encode_int64, int64_t)

static void encode_int128(Encoder *encoder, const Vector *vector, size_t row) {
    int128_t value = ((const int128_t *)vector->data)[row];
    append_integer(encoder, (int64_t)(value >> 64), 8);
    append_bits(encoder, (uint64_t)value, 8);
}

static void encode_float(Encoder *encoder, const Vector *vector, size_t row) {
    append_bits(encoder, ordered_bits_of_double(((const float *)vector->data)[row]), 8);
}

static void encode_double(Encoder *encoder, const Vector *vector, size_t row) {
    append_bits(encoder, ordered_bits_of_double(((const double *)vector->data)[row]), 8);
}

static void encode_interval(Encoder *encoder, const Vector *vector, size_t row) {
    Interval value = ((const Interval *)vector->data)[row];
    append_integer(encoder, value.months, 4);
    append_integer(encoder, value.days, 4);
    append_integer(encoder, value.microseconds, 8);
}

// Ends with two zeros. A zero inside is followed by a one, and so sorts after the end.
static void append_bytes(Encoder *encoder, Str bytes) {
    for (const char *zero; bytes.length > 0 && (zero = memchr(bytes.data, 0, bytes.length));) {
        size_t through = (size_t)(zero - bytes.data) + 1;
        text_append(&encoder->key, str_slice(bytes, 0, through));
        text_push(&encoder->key, 1);
        bytes = str_from(bytes, through);
    }
    text_append(&encoder->key, bytes);
    append_bits(encoder, 0, 2);
}

static void encode_string(Encoder *encoder, const Vector *vector, size_t row) {
    append_bytes(encoder, vector_string(vector, row));
}

static void encode_collated(Encoder *encoder, const Vector *vector, size_t row) {
    encoder->collated.length = 0;
    collation_append_key(&encoder->collated, vector->type->collation, vector_string(vector, row));
    append_bytes(encoder, text_str(&encoder->collated));
}

static void encode_struct(Encoder *encoder, const Vector *vector, size_t row) {
    for (size_t i = 0; i < vector->type->fields.count; i++) {
        const Vector *child = vector->children[i];
        bool is_valid = vector_is_valid(child, row);
        text_push(&encoder->key, is_valid ? MARK_VALUE : MARK_NULL);
        if (is_valid)
            encoder_for(child->type)(encoder, child, row);
    }
}

static void encode_array(Encoder *encoder, const Vector *vector, size_t row) {
    Span span = vector_span(vector, row);
    for (size_t i = 0; i < span.length; i++)
        encode_struct(encoder, vector, span.start + i);
    text_push(&encoder->key, MARK_END);
}

static int compare_map_keys(const void *a, const void *b, void *keys) {
    return vector_compare(keys, *(const uint32_t *)a, keys, *(const uint32_t *)b);
}

// Maps that differ only in the order of their entries fall into one group.
static void encode_map(Encoder *encoder, const Vector *vector, size_t row) {
    Span span = vector_span(vector, row);
    uint32_t *entries = RAW_ARRAY(encoder->key.arena, uint32_t, span.length);
    for (uint32_t i = 0; i < span.length; i++)
        entries[i] = span.start + i;
    qsort_r(entries, span.length, sizeof *entries, compare_map_keys, vector->children[0]);
    for (size_t i = 0; i < span.length; i++)
        encode_struct(encoder, vector, entries[i]);
    text_push(&encoder->key, MARK_END);
}

static ValueEncoder *encoder_for(const Type *type) {
    static ValueEncoder *const encoders[] = {
        [LAYOUT_INT8] = encode_int8,     [LAYOUT_INT16] = encode_int16,
        [LAYOUT_INT32] = encode_int32,   [LAYOUT_INT64] = encode_int64,
        [LAYOUT_INT128] = encode_int128, [LAYOUT_FLOAT] = encode_float,
        [LAYOUT_DOUBLE] = encode_double, [LAYOUT_INTERVAL] = encode_interval,
        [LAYOUT_STRING] = encode_string, [LAYOUT_LIST] = encode_array,
        [LAYOUT_STRUCT] = encode_struct,
    };
    if (type->kind == TYPE_MAP)
        return encode_map;
    return type->collation ? encode_collated : encoders[type->layout];
}

typedef struct {
    const Vector *vector;
    ValueEncoder *encode;
    SortOrder order;
} KeyColumn;

INLINE void encode_column(Encoder *encoder, const KeyColumn *column, size_t row) {
    if (!vector_is_valid(column->vector, row)) {
        text_push(&encoder->key, column->order.nulls_last ? MARK_NULL_LAST : MARK_NULL);
        return;
    }
    text_push(&encoder->key, MARK_VALUE);
    size_t start = encoder->key.length;
    column->encode(encoder, column->vector, row);
    if (column->order.descending)
        for (size_t i = start; i < encoder->key.length; i++)
            encoder->key.data[i] = (char)~encoder->key.data[i];
}

const View *vector_encode_keys(Arena *arena, const Vector *const *columns, const SortOrder *orders,
                               size_t width, size_t count) {
    KeyColumn *parts = RAW_ARRAY(arena, KeyColumn, width);
    for (size_t i = 0; i < width; i++)
        parts[i] = (KeyColumn){vector_flatten(arena, columns[i]), encoder_for(columns[i]->type),
                               orders ? orders[i] : (SortOrder){0}};
    View *keys = RAW_ARRAY(arena, View, count);
    Encoder encoder = {{arena}, {arena}};
    for (size_t row = 0; row < count; row++) {
        encoder.key.length = 0;
        for (size_t i = 0; i < width; i++)
            encode_column(&encoder, &parts[i], row);
        keys[row] = view_copy(arena, view_of(text_str(&encoder.key)));
    }
    return keys;
}
