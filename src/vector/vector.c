// Making vectors, and their single rows.
#include "vector/vector.h"

#include "vector/gather.h"

static uint64_t *bitmap_filled(Arena *arena, size_t bits, int byte) {
    size_t size = bitmap_words(bits) * sizeof(uint64_t);
    return memset(arena_allocate(arena, size), byte, size);
}

Vector *vector_wrap(Arena *arena, const Type *type, const void *data, size_t count) {
    Vector *vector = arena_allocate(arena, sizeof *vector);
    *vector = (Vector){.type = type, .count = count, .data = (void *)data};
    return vector;
}

Vector *vector_new(Arena *arena, const Type *type, size_t count) {
    size_t size = count * layout_width(type->layout);
    Vector *vector = vector_wrap(arena, type, arena_allocate(arena, size), count);
    vector->capacity = count;
    if (type->layout >= LAYOUT_STRING || type->kind == TYPE_VOID)
        memset(vector->data, 0, size);
    if (type->kind == TYPE_VOID)
        vector->validity = bitmap_filled(arena, count, 0);
    if (type->fields.count > 0)
        vector->children = RAW_ARRAY(arena, Vector *, type->fields.count);
    for (size_t i = 0; i < type->fields.count; i++)
        vector->children[i] =
            vector_new(arena, type_child(type, i), type->layout == LAYOUT_STRUCT ? count : 0);
    return vector;
}

static void make_all_null(Arena *arena, Vector *vector) {
    memset(vector->data, 0, vector->count * layout_width(vector->type->layout));
    vector->validity = bitmap_filled(arena, vector->count, 0);
    for (size_t i = 0; i < vector->type->fields.count; i++)
        make_all_null(arena, vector->children[i]);
}

Vector *vector_nulls(Arena *arena, const Type *type, size_t count) {
    Vector *vector = vector_new(arena, type, count);
    make_all_null(arena, vector);
    return vector;
}

Vector *vector_dictionary(Arena *arena, const Vector *dictionary, const uint32_t *codes,
                          size_t count) {
    assert(dictionary->encoding == ENCODING_FLAT);
    Vector *vector = vector_wrap(arena, dictionary->type, codes, count);
    vector->encoding = ENCODING_DICTIONARY;
    vector->dictionary = dictionary;
    return vector;
}

Vector *vector_repeat(Arena *arena, const Vector *vector, size_t row, size_t count) {
    const Vector *one = vector_flatten(arena, vector_slice(arena, vector, row, 1));
    Vector *constant = arena_copy(arena, one, sizeof *one);
    constant->encoding = ENCODING_CONSTANT;
    constant->count = count;
    constant->identity = constant->capacity = 0;
    return constant;
}

Vector *vector_retype(Arena *arena, const Vector *vector, const Type *type) {
    Vector *copy = arena_copy(arena, vector, sizeof *vector);
    copy->type = type;
    copy->identity = copy->capacity = 0;
    if (vector->encoding == ENCODING_DICTIONARY) {
        copy->dictionary = vector_retype(arena, vector->dictionary, type);
    } else if (type->fields.count > 0) {
        copy->children = RAW_ARRAY(arena, Vector *, type->fields.count);
        for (size_t i = 0; i < type->fields.count; i++)
            copy->children[i] = vector_retype(arena, vector->children[i], type_child(type, i));
    }
    return copy;
}

uint64_t vector_new_identity(void) {
    static _Atomic uint64_t last;
    return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

Vector *literal_null(Arena *arena, const Type *type) { return vector_nulls(arena, type, 1); }

Vector *literal_integer(Arena *arena, const Type *type, int128_t value) {
    Vector *literal = vector_new(arena, type, 1);
    vector_set_integer(literal, 0, value);
    return literal;
}

Vector *literal_boolean(Arena *arena, bool value) {
    return literal_integer(arena, &type_boolean, value);
}

Vector *literal_double(Arena *arena, const Type *type, double value) {
    Vector *literal = vector_new(arena, type, 0);
    vector_append_double(arena, literal, value);
    return literal;
}

Vector *literal_string(Arena *arena, const Type *type, Str value) {
    Vector *literal = vector_new(arena, type, 1);
    *(View *)literal->data = view_copy(arena, view_of(value));
    return literal;
}

uint64_t *vector_writable_validity(Arena *arena, Vector *vector) {
    if (!vector->validity)
        vector->validity = bitmap_filled(arena, MAX(vector->count, vector->capacity), 0xFF);
    return vector->validity;
}

void vector_set_null(Arena *arena, Vector *vector, size_t row) {
    bitmap_clear(vector_writable_validity(arena, vector), row);
}

int128_t vector_integer(const Vector *vector, size_t row) {
    switch (vector->encoding == ENCODING_NARROW ? LAYOUT_INT64 : vector->type->layout) {
    case LAYOUT_INT8: return ((const int8_t *)vector->data)[row];
    case LAYOUT_INT16: return ((const int16_t *)vector->data)[row];
    case LAYOUT_INT32: return ((const int32_t *)vector->data)[row];
    case LAYOUT_INT64: return ((const int64_t *)vector->data)[row];
    default: return ((const int128_t *)vector->data)[row];
    }
}

double vector_double(const Vector *vector, size_t row) {
    return vector->type->layout == LAYOUT_FLOAT ? ((const float *)vector->data)[row]
                                                : ((const double *)vector->data)[row];
}

void vector_set_integer(Vector *vector, size_t row, int128_t value) {
    size_t width = layout_width(vector->type->layout);
    memcpy((char *)vector->data + row * width, &value, width); // little-endian: the low bytes
}

bool vector_may_have_nulls(const Vector *vector) {
    switch (vector->encoding) {
    case ENCODING_DICTIONARY: return vector->dictionary->validity != NULL;
    case ENCODING_CONSTANT: return !vector_is_valid(vector, 0);
    default: return vector->validity != NULL;
    }
}

const uint64_t *vector_validity(Arena *arena, const Vector *vector) {
    if (!vector_may_have_nulls(vector))
        return NULL;
    if (vector->encoding == ENCODING_CONSTANT)
        return bitmap_filled(arena, vector->count, 0);
    if (vector->encoding != ENCODING_DICTIONARY)
        return vector->validity;
    uint64_t *validity = RAW_ARRAY(arena, uint64_t, bitmap_words(vector->count));
    bool has_nulls =
        gather_bits(validity, vector->dictionary->validity, vector->data, vector->count);
    return has_nulls ? validity : NULL;
}
