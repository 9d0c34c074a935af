// Deep copies: vectors that own their strings and elements, and can grow.
#include "vector/gather.h"
#include "vector/vector.h"

// Rows of a flat vector: those listed or, without a list, a range.
typedef struct {
    const uint32_t *rows;
    size_t start, count;
} Rows;

enum { CHUNK_ROWS = 256 };

static void append_flat(Arena *arena, Vector *target, const Vector *source, Rows rows);

void vector_reserve(Arena *arena, Vector *vector, size_t count) {
    if (count <= vector->capacity)
        return;
    size_t width = layout_width(vector->type->layout);
    void *data = arena_allocate(arena, count * width);
    copy_bytes(data, vector->data, vector->count * width);
    vector->data = data;
    vector->capacity = count;
    const uint64_t *validity = vector->validity;
    vector->validity = NULL;
    if (validity)
        clear_bits_as(vector_writable_validity(arena, vector), 0, validity, 0, vector->count);
}

size_t vector_grow(Arena *arena, Vector *vector, size_t extra) {
    size_t first = vector->count;
    if (first + extra > vector->capacity)
        vector_reserve(arena, vector, MAX(first + extra, 2 * first));
    vector->count += extra;
    for (size_t row = first; vector->validity && row < vector->count; row++) {
        if (row % 64 == 0 && row + 64 <= vector->count) {
            vector->validity[row / 64] = UINT64_MAX;
            row += 63;
        }
        bitmap_set(vector->validity, row);
    }
    return first;
}

static void append_validity(Arena *arena, Vector *target, size_t first, const uint64_t *validity,
                            Rows rows) {
    if (!rows.rows) {
        clear_bits_as(vector_writable_validity(arena, target), first, validity, rows.start,
                      rows.count);
        return;
    }
    for (size_t done = 0; done < rows.count; done += 64) {
        size_t count = MIN(rows.count - done, 64);
        uint64_t word;
        if (gather_bits(&word, validity, rows.rows + done, count))
            clear_bits_as(vector_writable_validity(arena, target), first + done, &word, 0, count);
    }
}

static void own_strings(Arena *arena, Vector *target, size_t first) {
    View *views = target->data;
    size_t size = 0;
    for (size_t i = first; i < target->count; i++) {
        if (!vector_is_valid(target, i))
            views[i] = (View){0};
        size += views[i].length > VIEW_INLINE_LENGTH ? views[i].length : 0;
    }
    if (size == 0)
        return;
    char *bytes = arena_bytes(arena, size);
    for (size_t i = first; i < target->count; i++)
        if (views[i].length > VIEW_INLINE_LENGTH) {
            views[i].pointer = memcpy(bytes, views[i].pointer, views[i].length);
            bytes += views[i].length;
        }
}

static void append_children(Arena *arena, Vector *target, const Vector *source, Rows rows) {
    for (size_t i = 0; i < target->type->fields.count; i++)
        append_flat(arena, target->children[i], source->children[i], rows);
}

// The new spans still refer to the source's children. Neighbouring ones are copied as one range.
static void own_elements(Arena *arena, Vector *target, size_t first, const Vector *source) {
    Span *spans = target->data;
    Rows pending = {0};
    size_t next = target->children[0]->count;
    for (size_t i = first; i < target->count; i++) {
        Span span = vector_is_valid(target, i) ? spans[i] : (Span){0};
        if (span.length > 0 && span.start != pending.start + pending.count) {
            append_children(arena, target, source, pending);
            pending = (Rows){.start = span.start};
        }
        pending.count += span.length;
        spans[i] = (Span){(uint32_t)next, span.length};
        next += span.length;
    }
    append_children(arena, target, source, pending);
}

static void append_values(Vector *target, size_t first, const Vector *source, Rows rows) {
    size_t width = layout_width(target->type->layout);
    char *to = (char *)target->data + first * width;
    if (source->encoding == ENCODING_NARROW) {
        const int64_t *narrow = source->data;
        for (size_t i = 0; i < rows.count; i++)
            ((int128_t *)to)[i] = narrow[rows.rows ? rows.rows[i] : rows.start + i];
    } else if (rows.rows) {
        gather_values(to, source->data, width, rows.rows, rows.count);
    } else if (width > 0) {
        memcpy(to, (const char *)source->data + rows.start * width, rows.count * width);
    }
}

static void append_flat(Arena *arena, Vector *target, const Vector *source, Rows rows) {
    if (rows.count == 0)
        return;
    size_t first = vector_grow(arena, target, rows.count);
    append_values(target, first, source, rows);
    if (source->validity)
        append_validity(arena, target, first, source->validity, rows);
    switch (target->type->layout) {
    case LAYOUT_STRING: own_strings(arena, target, first); break;
    case LAYOUT_LIST: own_elements(arena, target, first, source); break;
    case LAYOUT_STRUCT: append_children(arena, target, source, rows); break;
    default: break;
    }
}

static void append_encoded(Arena *arena, Vector *target, const Vector *source, Rows rows) {
    bool is_constant = source->encoding == ENCODING_CONSTANT;
    if (!is_constant && source->encoding != ENCODING_DICTIONARY) {
        append_flat(arena, target, source, rows);
        return;
    }
    const uint32_t *codes = source->data;
    if (!is_constant && !rows.rows) {
        append_flat(arena, target, source->dictionary, (Rows){codes + rows.start, 0, rows.count});
        return;
    }
    if (target->count == 0)
        vector_reserve(arena, target, rows.count);
    uint32_t entries[CHUNK_ROWS];
    for (size_t done = 0; done < rows.count; done += CHUNK_ROWS) {
        size_t count = MIN(rows.count - done, CHUNK_ROWS);
        for (size_t i = 0; i < count; i++)
            entries[i] = is_constant ? 0 : codes[rows.rows[done + i]];
        append_flat(arena, target, is_constant ? source : source->dictionary,
                    (Rows){entries, 0, count});
    }
}

void vector_append_range(Arena *arena, Vector *target, const Vector *source, size_t start,
                         size_t count) {
    append_encoded(arena, target, source, (Rows){NULL, start, count});
}

void vector_append_rows(Arena *arena, Vector *target, const Vector *source, const uint32_t *rows,
                        size_t count) {
    append_encoded(arena, target, source, (Rows){rows, 0, count});
}

Vector *vector_copy(Arena *arena, const Vector *vector) {
    Vector *copy = vector_new(arena, vector->type, 0);
    vector_append_range(arena, copy, vector, 0, vector->count);
    return copy;
}

Batch batch_copy(Arena *arena, const Batch *batch) {
    Batch copy = batch_new(arena, batch->width, batch->count, batch);
    for (size_t i = 0; i < batch->width; i++)
        copy.columns[i] = vector_copy(arena, batch->columns[i]);
    return copy;
}

void vector_append_null(Arena *arena, Vector *target) {
    size_t row = vector_grow(arena, target, 1), width = layout_width(target->type->layout);
    memset((char *)target->data + row * width, 0, width);
    vector_set_null(arena, target, row);
    if (target->type->layout == LAYOUT_STRUCT)
        for (size_t i = 0; i < target->type->fields.count; i++)
            vector_append_null(arena, target->children[i]);
}

void vector_append_integer(Arena *arena, Vector *target, int128_t value) {
    vector_set_integer(target, vector_grow(arena, target, 1), value);
}

void vector_append_double(Arena *arena, Vector *target, double value) {
    size_t row = vector_grow(arena, target, 1);
    if (target->type->layout == LAYOUT_FLOAT)
        ((float *)target->data)[row] = (float)value;
    else
        ((double *)target->data)[row] = value;
}

void vector_append_string(Arena *arena, Vector *target, Str value) {
    View view = view_copy(arena, view_of(value));
    size_t row = vector_grow(arena, target, 1);
    ((View *)target->data)[row] = view;
}

void vector_append_span(Arena *arena, Vector *target, Span span) {
    size_t row = vector_grow(arena, target, 1);
    ((Span *)target->data)[row] = span;
}
