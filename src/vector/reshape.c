// New vectors that borrow the strings and elements of old ones.
#include "vector/gather.h"
#include "vector/selection.h"

// The bytes of `data` for each row.
static size_t stored_width(const Vector *vector) {
    switch (vector->encoding) {
    case ENCODING_DICTIONARY: return sizeof(uint32_t);
    case ENCODING_NARROW: return sizeof(int64_t);
    default: return layout_width(vector->type->layout);
    }
}

static Vector *copy_header(Arena *arena, const Vector *vector, size_t count) {
    Vector *copy = arena_allocate(arena, sizeof *copy);
    *copy = *vector;
    copy->count = count;
    copy->identity = copy->capacity = 0;
    return copy;
}

// How many children have one row for each of the vector's.
static size_t parallel_children(const Vector *vector) {
    bool is_struct = vector->type->layout == LAYOUT_STRUCT;
    return is_struct && vector->encoding != ENCODING_DICTIONARY ? vector->type->fields.count : 0;
}

static Vector *take_rows(Arena *arena, const Vector *vector, const uint32_t *rows, size_t count) {
    Vector *taken = copy_header(arena, vector, count);
    if (vector->encoding == ENCODING_CONSTANT)
        return taken;
    size_t width = stored_width(vector);
    taken->data = arena_allocate(arena, count * width);
    gather_values(taken->data, vector->data, width, rows, count);
    if (vector->validity) {
        taken->validity = RAW_ARRAY(arena, uint64_t, bitmap_words(count));
        if (!gather_bits(taken->validity, vector->validity, rows, count))
            taken->validity = NULL;
    }
    if (parallel_children(vector) > 0)
        taken->children = RAW_ARRAY(arena, Vector *, parallel_children(vector));
    for (size_t i = 0; i < parallel_children(vector); i++)
        taken->children[i] = take_rows(arena, vector->children[i], rows, count);
    return taken;
}

const Vector *vector_take(Arena *arena, const Vector *vector, const uint32_t *rows, size_t count) {
    return take_rows(arena, vector, rows, count);
}

static Vector *slice_rows(Arena *arena, const Vector *vector, size_t start, size_t count) {
    Vector *slice = copy_header(arena, vector, count);
    if (vector->encoding == ENCODING_CONSTANT)
        return slice;
    if (vector->data)
        slice->data = (char *)vector->data + start * stored_width(vector);
    if (vector->validity && start % 64 == 0) {
        slice->validity += start / 64;
    } else if (vector->validity) {
        size_t size = bitmap_words(count) * sizeof(uint64_t);
        slice->validity = memset(arena_allocate(arena, size), 0xFF, size);
        clear_bits_as(slice->validity, 0, vector->validity, start, count);
    }
    if (parallel_children(vector) > 0)
        slice->children = RAW_ARRAY(arena, Vector *, parallel_children(vector));
    for (size_t i = 0; i < parallel_children(vector); i++)
        slice->children[i] = slice_rows(arena, vector->children[i], start, count);
    return slice;
}

const Vector *vector_slice(Arena *arena, const Vector *vector, size_t start, size_t count) {
    return start == 0 && count == vector->count ? vector : slice_rows(arena, vector, start, count);
}

static Vector *spread_first_row(Arena *arena, const Vector *vector, size_t count) {
    Vector *flat = copy_header(arena, vector, count);
    size_t width = layout_width(vector->type->layout);
    flat->encoding = ENCODING_FLAT;
    flat->data = arena_allocate(arena, count * width);
    repeat_value(flat->data, vector->data, width, count);
    flat->validity =
        vector_is_valid(vector, 0) ? NULL : NEW_ARRAY(arena, uint64_t, bitmap_words(count));
    if (parallel_children(vector) > 0)
        flat->children = RAW_ARRAY(arena, Vector *, parallel_children(vector));
    for (size_t i = 0; i < parallel_children(vector); i++)
        flat->children[i] = spread_first_row(arena, vector->children[i], count);
    return flat;
}

static Vector *widen(Arena *arena, const Vector *vector) {
    Vector *flat = copy_header(arena, vector, vector->count);
    const int64_t *narrow = vector->data;
    int128_t *wide = RAW_ARRAY(arena, int128_t, vector->count);
    for (size_t i = 0; i < vector->count; i++)
        wide[i] = narrow[i];
    flat->encoding = ENCODING_FLAT;
    flat->data = wide;
    return flat;
}

const Vector *vector_flatten(Arena *arena, const Vector *vector) {
    switch (vector->encoding) {
    case ENCODING_CONSTANT: return spread_first_row(arena, vector, vector->count);
    case ENCODING_DICTIONARY:
        return take_rows(arena, vector->dictionary, vector->data, vector->count);
    case ENCODING_NARROW: return widen(arena, vector);
    default: return vector;
    }
}

// Lists from different vectors have to end up over one set of children, so elements are copied.
static void scatter_lists(Arena *arena, Vector *target, const Vector *source,
                          const uint32_t *rows) {
    Vector lists = *target;
    lists.count = lists.capacity = 0;
    lists.data = lists.validity = NULL;
    vector_append_range(arena, &lists, source, 0, source->count);
    scatter_values(target->data, lists.data, sizeof(Span), rows, source->count);
}

void vector_scatter(Arena *arena, Vector *target, const Vector *source, const uint32_t *rows) {
    source = vector_flatten(arena, source);
    Layout layout = target->type->layout;
    if (layout == LAYOUT_LIST)
        scatter_lists(arena, target, source, rows);
    else
        scatter_values(target->data, source->data, layout_width(layout), rows, source->count);
    for (size_t base = 0; source->validity && base < source->count; base += 64) {
        uint64_t nulls = ~source->validity[base / 64] & bitmap_word_mask(base, source->count);
        for (; nulls != 0; nulls &= nulls - 1)
            vector_set_null(arena, target, rows[base + __builtin_ctzll(nulls)]);
    }
    for (size_t i = 0; i < parallel_children(target); i++)
        vector_scatter(arena, target->children[i], source->children[i], rows);
}

// vector_scatter, to the rows from `start` on.
static void place_rows(Arena *arena, Vector *target, const Vector *source, size_t start) {
    if (target->type->fields.count > 0) {
        vector_scatter(arena, target, source, selection_range(arena, start, source->count));
        return;
    }
    size_t width = layout_width(target->type->layout);
    copy_bytes((char *)target->data + start * width, source->data, source->count * width);
    if (source->validity)
        clear_bits_as(vector_writable_validity(arena, target), start, source->validity, 0,
                      source->count);
}

const Vector *vector_concatenate(Arena *arena, const Type *type, VectorList parts) {
    if (parts.count == 1)
        return vector_flatten(arena, parts.items[0]);
    size_t count = 0;
    FOR_EACH (part, parts)
        count += (*part)->count;
    Vector *whole = vector_new(arena, type, count);
    count = 0;
    FOR_EACH (part, parts) {
        place_rows(arena, whole, vector_flatten(arena, *part), count);
        count += (*part)->count;
    }
    return whole;
}

bool vectors_share_codes(const Vector *a, const Vector *b) {
    return a->encoding == ENCODING_DICTIONARY && b->encoding == ENCODING_DICTIONARY &&
           a->data == b->data;
}

Batch batch_new(Arena *arena, size_t width, size_t count, const Batch *from) {
    return (Batch){.count = count,
                   .width = width,
                   .columns = RAW_ARRAY(arena, const Vector *, width),
                   .morsel = from ? from->morsel : 0,
                   .partition = from ? from->partition : 0};
}

Batch batch_take(Arena *arena, const Batch *batch, const uint32_t *rows, size_t count) {
    Batch taken = batch_new(arena, batch->width, count, batch);
    for (size_t i = 0; i < batch->width; i++) {
        const Vector *column = batch->columns[i];
        // The columns that one join added share their codes, and can go on sharing them.
        if (i > 0 && vectors_share_codes(column, batch->columns[i - 1]))
            taken.columns[i] =
                vector_dictionary(arena, column->dictionary, taken.columns[i - 1]->data, count);
        else
            taken.columns[i] = vector_take(arena, column, rows, count);
    }
    return taken;
}

Batch batch_slice(Arena *arena, const Batch *batch, size_t start, size_t count) {
    Batch slice = batch_new(arena, batch->width, count, batch);
    for (size_t i = 0; i < batch->width; i++)
        slice.columns[i] = vector_slice(arena, batch->columns[i], start, count);
    return slice;
}
