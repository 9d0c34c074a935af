// Reads the arrays of Arrow's C data interface.
#include "vector/arrow/c_data.h"
#include "vector/arrow/convert.h"
#include "vector/gather.h"
#include "vector/nullability.h"

#define MOST_ROWS (INT64_C(1) << 40) // so that no position in a buffer overflows

typedef struct {
    Ctx *ctx;
    Arena *arena;
} Importer;

// Some rows of an array, counted from the start of its buffers.
typedef struct {
    const ArrowColumn *column;
    const struct ArrowArray *array;
    size_t first, count;
    size_t end; // of the whole array
} Rows;

static Status import_rows(Importer *importer, const ArrowColumn *column,
                          const struct ArrowArray *array, size_t start, size_t count, Vector **out);

static Status require(Importer *importer, bool holds, const char *problem) {
    return holds ? OK : raise_damaged_arrow(importer->ctx, problem);
}

static int64_t buffer_count(const ArrowColumn *column) {
    if (column->codes.size > 0)
        return 2;
    switch (column->field.type->layout) {
    case LAYOUT_STRUCT: return 1;
    case LAYOUT_LIST: return 1 + (column->offset_size > 0);
    case LAYOUT_STRING: return column->kind == ARROW_FIXED_BINARY ? 2 : 3;
    default: return 2;
    }
}

static Status check_shape(Importer *importer, const ArrowColumn *column,
                          const struct ArrowArray *array) {
    TRY(check_limits(importer->ctx));
    TRY(require(importer, array, "an array is missing"));
    TRY(require(importer,
                array->length >= 0 && array->length < MOST_ROWS && array->offset >= 0 &&
                    array->offset < MOST_ROWS,
                "an array's length is out of range"));
    bool is_coded = column->codes.size > 0;
    if (column->kind == ARROW_NULL && !is_coded)
        return OK;
    int64_t buffers = buffer_count(column), children = is_coded ? 0 : (int64_t)column->child_count;
    bool may_have_more = arrow_has_views(column) && !is_coded;
    TRY(require(importer,
                array->buffers && array->n_children == children &&
                    (children == 0 || array->children) && is_coded == (array->dictionary != NULL) &&
                    (may_have_more ? array->n_buffers >= buffers : array->n_buffers == buffers),
                "an array does not match its schema"));
    bool may_be_empty = column->kind == ARROW_FIXED_BINARY && column->fixed_size == 0 && !is_coded;
    return require(importer,
                   (array->null_count <= 0 || array->buffers[0]) &&
                       (buffers == 1 || array->length == 0 || array->buffers[1] || may_be_empty),
                   "a buffer is missing");
}

// ---- Values of a fixed width

static Status allocate_values(Importer *importer, Vector *vector) {
    vector->data = arena_reserve(importer->ctx, importer->arena,
                                 vector->count * layout_width(vector->type->layout));
    return vector->data ? OK : FAILED;
}

static const char *values_of(Rows rows, size_t width) {
    return (const char *)rows.array->buffers[1] + rows.first * width;
}

static void import_validity(Arena *arena, Rows rows, Vector *vector) {
    const uint8_t *bytes = rows.array->buffers[0];
    if (!bytes || rows.array->null_count == 0)
        return;
    size_t shift = rows.first % 8;
    uint64_t *bits = NEW_ARRAY(arena, uint64_t, bitmap_words(shift + rows.count) + 1);
    memcpy(bits, bytes + rows.first / 8, (shift + rows.count + 7) / 8);
    if (shift == 0)
        vector->validity = bits;
    else
        clear_bits_as(vector_writable_validity(arena, vector), 0, bits, shift, rows.count);
}

static Status import_booleans(Importer *importer, Rows rows, Vector *vector) {
    TRY(allocate_values(importer, vector));
    arrow_convert_booleans(rows.array->buffers[1], rows.first, vector);
    return OK;
}

static Status import_decimals(Importer *importer, Rows rows, Vector *vector) {
    size_t size = rows.column->fixed_size;
    TRY(allocate_values(importer, vector));
    return arrow_convert_decimals(importer->ctx, size, values_of(rows, size), vector);
}

static Status import_converted(Importer *importer, Rows rows, ArrowIntegers stored,
                               Vector *vector) {
    TRY(allocate_values(importer, vector));
    return arrow_convert_integers(importer->ctx, stored, values_of(rows, stored.size), vector);
}

static Status import_fixed_width(Importer *importer, Rows rows, Vector *vector) {
    size_t width = layout_width(vector->type->layout);
    const char *values = values_of(rows, width);
    bool is_padded = (rows.end - rows.first - rows.count) * width >= MEMORY_PADDING;
    if (is_padded && (uintptr_t)values % width == 0 && vector->type->kind != TYPE_INTERVAL) {
        vector->data = (void *)values;
        return OK;
    }
    TRY(allocate_values(importer, vector));
    arrow_copy_values(values, vector);
    return OK;
}

// ---- Strings and lists

// A negative one is huge.
INLINE uint64_t offset_at(Rows rows, size_t row) {
    size_t size = rows.column->offset_size;
    if (size == 0)
        return row * rows.column->fixed_size;
    const char *offset = (const char *)rows.array->buffers[1] + row * size;
    return size == 4 ? (uint64_t)(int32_t)load_32(offset) : load_64(offset);
}

// False unless the string lies in the buffer.
INLINE bool view_in(Arena *arena, Str buffer, uint64_t start, uint64_t end, View *out) {
    if (start > end || end > buffer.length || end - start > VIEW_MAX_LENGTH)
        return false;
    *out = start == end ? (View){0} : view_of(str_slice(buffer, start, end));
    if (unlikely(buffer.length - end < MEMORY_PADDING))
        *out = view_copy(arena, *out);
    return true;
}

static Status import_strings(Importer *importer, Rows rows, Vector *vector) {
    Str bytes = {rows.array->buffers[rows.array->n_buffers - 1], offset_at(rows, rows.end)};
    bool fit = bytes.length <= INT64_MAX && (bytes.data || bytes.length == 0);
    TRY(allocate_values(importer, vector));
    for (size_t row = 0; row < rows.count && fit; row++)
        fit = view_in(importer->arena, bytes, offset_at(rows, rows.first + row),
                      offset_at(rows, rows.first + row + 1), (View *)vector->data + row);
    return require(importer, fit, "a string lies outside its buffer");
}

// After the views come the buffers that they point into, and last the sizes of those.
static Status import_views(Importer *importer, Rows rows, Vector *vector) {
    const void *const *buffers = rows.array->buffers + 2;
    size_t buffer_count = (size_t)rows.array->n_buffers - 3;
    const char *sizes = buffers[buffer_count], *view = values_of(rows, sizeof(View));
    TRY(allocate_values(importer, vector));
    bool fit = true;
    for (size_t row = 0; row < rows.count && fit; row++, view += sizeof(View)) {
        uint64_t length = vector_is_valid(vector, row) ? load_32(view) : 0;
        uint64_t index = load_32(view + 8), start = load_32(view + 12);
        View *out = (View *)vector->data + row;
        if (length <= VIEW_INLINE_LENGTH)
            *out = view_of((Str){view + 4, length});
        else
            fit = index < buffer_count && sizes && buffers[index] &&
                  view_in(importer->arena, (Str){buffers[index], load_64(sizes + 8 * index)}, start,
                          start + length, out);
    }
    return require(importer, fit, "a string lies outside its buffer");
}

static Status import_children(Importer *importer, Rows rows, size_t start, size_t count,
                              Vector *vector) {
    vector->children = RAW_ARRAY(importer->arena, Vector *, rows.column->child_count);
    for (size_t i = 0; i < rows.column->child_count; i++)
        TRY(import_rows(importer, &rows.column->children[i], rows.array->children[i], start, count,
                        &vector->children[i]));
    return OK;
}

static Status import_lists(Importer *importer, Rows rows, Vector *vector) {
    uint64_t first = offset_at(rows, rows.first), start = first;
    bool fit = first < MOST_ROWS;
    TRY(allocate_values(importer, vector));
    for (size_t row = 0; row < rows.count && fit; row++) {
        uint64_t end = offset_at(rows, rows.first + row + 1);
        fit = start <= end && end - first <= INT32_MAX;
        ((Span *)vector->data)[row] = (Span){(uint32_t)(start - first), (uint32_t)(end - start)};
        start = end;
    }
    TRY(require(importer, fit, "a list lies outside its elements"));
    TRY(import_children(importer, rows, first, start - first, vector));
    if (vector->type->kind == TYPE_MAP)
        vector->children = vector->children[0]->children;
    return OK;
}

// ---- Dictionaries

// Only the entries between the least and the greatest code are read.
static Status import_coded(Importer *importer, Rows rows, Vector **vector) {
    Vector codes = **vector, *entries;
    codes.type = &type_int;
    TRY(import_converted(importer, rows, rows.column->codes, &codes));
    uint32_t *values = codes.data, least = UINT32_MAX, greatest = 0;
    for (size_t row = 0; row < rows.count; row++)
        if (vector_is_valid(&codes, row)) {
            least = MIN(least, values[row]);
            greatest = MAX(greatest, values[row]);
        }
    if (least > greatest) {
        *vector = vector_nulls(importer->arena, (*vector)->type, rows.count);
        return OK;
    }
    TRY(require(importer, greatest <= INT32_MAX && greatest < rows.array->dictionary->length,
                "a code lies outside its dictionary"));
    ArrowColumn plain = *rows.column;
    plain.codes = (ArrowIntegers){0};
    TRY(import_rows(importer, &plain, rows.array->dictionary, least, greatest - least + 1,
                    &entries));
    for (size_t row = 0; row < rows.count; row++)
        values[row] = vector_is_valid(&codes, row) ? values[row] - least : 0;
    *vector = (Vector *)vector_take(importer->arena, entries, values, rows.count);
    if (codes.validity)
        clear_bits_as(vector_writable_validity(importer->arena, *vector), 0, codes.validity, 0,
                      rows.count);
    return OK;
}

// ---- Arrays

static Status import_values(Importer *importer, Rows rows, Vector *vector) {
    if (rows.column->integers.size > 0)
        return import_converted(importer, rows, rows.column->integers, vector);
    switch (vector->type->kind) {
    case TYPE_BOOLEAN: return import_booleans(importer, rows, vector);
    case TYPE_DECIMAL: return import_decimals(importer, rows, vector);
    case TYPE_STRING:
    case TYPE_BINARY:
        return (arrow_has_views(rows.column) ? import_views : import_strings)(importer, rows,
                                                                              vector);
    case TYPE_ARRAY:
    case TYPE_MAP: return import_lists(importer, rows, vector);
    case TYPE_STRUCT:
    case TYPE_VARIANT:
        TRY(allocate_values(importer, vector));
        return import_children(importer, rows, rows.first, rows.count, vector);
    default: return import_fixed_width(importer, rows, vector);
    }
}

static Status import_rows(Importer *importer, const ArrowColumn *column,
                          const struct ArrowArray *array, size_t start, size_t count,
                          Vector **out) {
    const Type *type = column->field.type;
    TRY(check_shape(importer, column, array));
    TRY(require(importer, start + count <= (size_t)array->length,
                "an array is shorter than its parent"));
    if (count == 0 || type->kind == TYPE_VOID) {
        *out = vector_nulls(importer->arena, type, count);
        return OK;
    }
    size_t offset = (size_t)array->offset;
    Rows rows = {column, array, offset + start, count, offset + (size_t)array->length};
    *out = NEW(importer->arena, Vector, type, .count = count);
    import_validity(importer->arena, rows, *out);
    if (column->codes.size > 0)
        return import_coded(importer, rows, out);
    TRY(import_values(importer, rows, *out));
    return arrow_check_times(importer->ctx, *out);
}

Status arrow_check_batch(Ctx *ctx, const ArrowColumn *root, const struct ArrowArray *batch) {
    Importer importer = {ctx};
    TRY(check_shape(&importer, root, batch));
    TRY(require(&importer, batch->length <= INT32_MAX, "a batch has too many rows"));
    bool is_whole = true;
    const uint8_t *validity = batch->null_count != 0 ? batch->buffers[0] : NULL;
    for (int64_t row = batch->offset; validity && row < batch->offset + batch->length; row++)
        is_whole &= validity[row / 8] >> row % 8 & 1;
    return require(&importer, is_whole, "a whole row is NULL");
}

Status arrow_import_column(Ctx *ctx, Arena *arena, const ArrowColumn *root,
                           const struct ArrowArray *batch, size_t column, Span rows,
                           const Vector **out) {
    const Field *field = &root->children[column].field;
    Vector *vector;
    TRY(import_rows(&(Importer){ctx, arena}, &root->children[column], batch->children[column],
                    (size_t)batch->offset + rows.start, rows.length, &vector));
    TRY(vector_check_nulls(ctx, field, vector));
    *out = vector;
    return OK;
}
