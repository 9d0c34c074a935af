// Reads the arrays of Arrow's record batches and dictionaries, trusting nothing in them.

#include "vector/arrow/convert.h"
#include <lz4frame.h>
#include <zstd.h>

typedef struct {
    Ctx *ctx;
    FlatVector nodes, extents, view_buffer_counts;
    size_t next_node, next_extent, next_view;
    Str body;
    int codec; // or -1
} Reader;

// ---- Buffers

static bool decompress_lz4_frame(Str input, void *output, size_t size) {
    LZ4F_dctx *state;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&state, LZ4F_VERSION)))
        return false;
    size_t written = size;
    size_t wanted = LZ4F_decompress(state, output, &written, input.data, &input.length, NULL);
    LZ4F_freeDecompressionContext(state);
    return wanted == 0 && written == size;
}

// It begins with its plain size, or with -1 if it was left plain.
static Status decompress_buffer(Reader *reader, Str *buffer) {
    if (buffer->length < sizeof(uint64_t))
        return raise_damaged_arrow(reader->ctx, "a buffer is cut short");
    uint64_t size = load_64(buffer->data);
    Str packed = *buffer = str_slice(*buffer, sizeof size, buffer->length);
    if (size == UINT64_MAX || size == 0) {
        buffer->length = size ? packed.length : 0;
        return OK;
    }
    if (size > INT64_MAX)
        return raise_damaged_arrow(reader->ctx, "a buffer's size is out of range");
    char *plain = arena_reserve(reader->ctx, reader->ctx->arena, size);
    if (!plain)
        return FAILED;
    *buffer = (Str){plain, size};
    bool is_sound = reader->codec == ARROW_LZ4_FRAME
                        ? decompress_lz4_frame(packed, plain, size)
                        : ZSTD_decompress(plain, size, packed.data, packed.length) == size;
    return is_sound ? OK : raise_damaged_arrow(reader->ctx, "a buffer does not decompress");
}

static Status take_buffer(Reader *reader, size_t least_size, Str *out) {
    if (reader->next_extent >= reader->extents.count)
        return raise_damaged_arrow(reader->ctx, "a buffer is missing");
    uint64_t offset = (uint64_t)flat_vector_word(reader->extents, 2 * reader->next_extent);
    uint64_t size = (uint64_t)flat_vector_word(reader->extents, 2 * reader->next_extent++ + 1);
    if (offset > reader->body.length || size > reader->body.length - offset)
        return raise_damaged_arrow(reader->ctx, "a buffer is cut short");
    *out = str_slice(reader->body, offset, offset + size);
    if (reader->codec >= 0 && size > 0)
        TRY(decompress_buffer(reader, out));
    return out->length < least_size ? raise_damaged_arrow(reader->ctx, "a buffer is cut short")
                                    : OK;
}

// ---- Arrays

static Status allocate_values(Reader *reader, Vector *vector) {
    size_t size = vector->count * layout_width(vector->type->layout);
    vector->data = arena_reserve(reader->ctx, reader->ctx->arena, size);
    return vector->data ? OK : FAILED;
}

static Status read_void(Reader *reader, Vector *vector) {
    TRY(allocate_values(reader, vector));
    memset(vector->data, 0, vector->count);
    vector->validity = NEW_ARRAY(reader->ctx->arena, uint64_t, bitmap_words(vector->count));
    return OK;
}

static Status read_validity(Reader *reader, Vector *vector, bool has_nulls) {
    size_t size = has_nulls ? (vector->count + 7) / 8 : 0;
    Str bits;
    TRY(take_buffer(reader, size, &bits));
    if (has_nulls) {
        vector->validity = NEW_ARRAY(reader->ctx->arena, uint64_t, bitmap_words(vector->count));
        copy_bytes(vector->validity, bits.data, size);
    }
    return OK;
}

static Status read_booleans(Reader *reader, Vector *vector) {
    Str bits;
    TRY(take_buffer(reader, (vector->count + 7) / 8, &bits));
    TRY(allocate_values(reader, vector));
    arrow_convert_booleans((const uint8_t *)bits.data, 0, vector);
    return OK;
}

static Status read_decimals(Reader *reader, Vector *vector) {
    Str values;
    TRY(take_buffer(reader, vector->count * sizeof(int128_t), &values));
    TRY(allocate_values(reader, vector));
    return arrow_convert_decimals(reader->ctx, sizeof(int128_t), values.data, vector);
}

static Status read_fixed_width(Reader *reader, Vector *vector) {
    Str values;
    TRY(take_buffer(reader, vector->count * layout_width(vector->type->layout), &values));
    TRY(allocate_values(reader, vector));
    arrow_copy_values(values.data, vector);
    return arrow_check_times(reader->ctx, vector);
}

static Status read_converted(Reader *reader, ArrowIntegers stored, Vector *vector) {
    Str values;
    TRY(take_buffer(reader, vector->count * stored.size, &values));
    TRY(allocate_values(reader, vector));
    TRY(arrow_convert_integers(reader->ctx, stored, values.data, vector));
    return arrow_check_times(reader->ctx, vector);
}

static Status read_codes(Reader *reader, const ArrowColumn *column, Vector **vector) {
    Vector *codes = *vector;
    if (!column->dictionary)
        return raise_damaged_arrow(reader->ctx, "a dictionary is missing");
    codes->type = &type_int;
    TRY(read_converted(reader, column->codes, codes));
    uint32_t *rows = codes->data, null_entry = (uint32_t)column->dictionary->count - 1;
    for (size_t row = 0; row < codes->count; row++)
        if (!vector_is_valid(codes, row))
            rows[row] = null_entry;
        else if (rows[row] >= null_entry)
            return raise_damaged_arrow(reader->ctx, "a code lies outside its dictionary");
    *vector = (Vector *)vector_take(reader->ctx->arena, column->dictionary, rows, codes->count);
    return OK;
}

static Status take_view_buffer_count(Reader *reader, size_t *out) {
    if (reader->next_view == reader->view_buffer_counts.count)
        return raise_damaged_arrow(reader->ctx, "a buffer is missing");
    *out = (size_t)flat_vector_word(reader->view_buffer_counts, reader->next_view++);
    return *out > reader->extents.count ? raise_damaged_arrow(reader->ctx, "a buffer is missing")
                                        : OK;
}

// Arrow's view has the number of a buffer and an offset where ours has a pointer.
static Status read_views(Reader *reader, Vector *vector) {
    Str views;
    size_t count;
    TRY(take_buffer(reader, vector->count * sizeof(View), &views));
    TRY(take_view_buffer_count(reader, &count));
    Str *buffers = NEW_ARRAY(reader->ctx->arena, Str, count);
    for (size_t i = 0; i < count; i++)
        TRY(take_buffer(reader, 0, &buffers[i]));
    TRY(allocate_values(reader, vector));
    for (size_t row = 0; row < vector->count; row++) {
        const char *view = views.data + row * sizeof(View);
        Str text = {view + 4, vector_is_valid(vector, row) ? load_32(view) : 0};
        if (text.length > VIEW_INLINE_LENGTH) {
            size_t buffer = load_32(view + 8), start = load_32(view + 12);
            if (buffer >= count || text.length > VIEW_MAX_LENGTH ||
                start + text.length > buffers[buffer].length)
                return raise_damaged_arrow(reader->ctx, "a string lies outside its buffer");
            text.data = buffers[buffer].data + start;
        }
        ((View *)vector->data)[row] = view_of(text);
    }
    return OK;
}

INLINE uint64_t offset_at(const ArrowColumn *column, Str offsets, size_t row) {
    return column->offset_size == 4   ? load_32(offsets.data + 4 * row)
           : column->offset_size == 8 ? load_64(offsets.data + 8 * row)
                                      : row * column->fixed_size;
}

static Status take_offsets(Reader *reader, const ArrowColumn *column, size_t count, Str *out) {
    *out = (Str){0};
    if (column->offset_size == 0)
        return OK;
    return take_buffer(reader, count > 0 ? (count + 1) * column->offset_size : 0, out);
}

static Status read_strings(Reader *reader, const ArrowColumn *column, Vector *vector) {
    Str offsets, bytes;
    TRY(take_offsets(reader, column, vector->count, &offsets));
    TRY(take_buffer(reader, 0, &bytes));
    TRY(allocate_values(reader, vector));
    for (size_t row = 0; row < vector->count; row++) {
        uint64_t start = offset_at(column, offsets, row), end = offset_at(column, offsets, row + 1);
        if (start > end || end > bytes.length || end - start > VIEW_MAX_LENGTH)
            return raise_damaged_arrow(reader->ctx, "a string lies outside its buffer");
        ((View *)vector->data)[row] = view_of(str_slice(bytes, start, end));
    }
    return OK;
}

static Status read_children(Reader *reader, const ArrowColumn *parent, size_t least_rows,
                            Vector ***out);

static Status read_lists(Reader *reader, const ArrowColumn *column, Vector *vector) {
    Str offsets;
    TRY(take_offsets(reader, column, vector->count, &offsets));
    TRY(allocate_values(reader, vector));
    TRY(read_children(reader, column, 0, &vector->children));
    const Vector *elements = vector->children[0];
    for (size_t row = 0; row < vector->count; row++) {
        uint64_t start = offset_at(column, offsets, row), end = offset_at(column, offsets, row + 1);
        if (start > end || end > elements->count)
            return raise_damaged_arrow(reader->ctx, "a list lies outside its elements");
        ((Span *)vector->data)[row] = (Span){(uint32_t)start, (uint32_t)(end - start)};
    }
    if (vector->type->kind == TYPE_MAP)
        vector->children = elements->children;
    return OK;
}

static Status read_vector(Reader *reader, const ArrowColumn *column, Vector **out) {
    TRY(check_limits(reader->ctx));
    if (reader->next_node >= reader->nodes.count)
        return raise_damaged_arrow(reader->ctx, "an array is missing");
    int64_t length = flat_vector_word(reader->nodes, 2 * reader->next_node);
    int64_t null_count = flat_vector_word(reader->nodes, 2 * reader->next_node++ + 1);
    if (length < 0 || length > INT32_MAX)
        return raise_damaged_arrow(reader->ctx, "an array's length is out of range");
    const Type *type = column->field.type;
    Vector *vector = *out = NEW(reader->ctx->arena, Vector, type, .count = (size_t)length);
    if (type->kind == TYPE_VOID && column->codes.size == 0)
        return read_void(reader, vector);
    TRY(read_validity(reader, vector, null_count != 0));
    if (column->codes.size > 0)
        return read_codes(reader, column, out);
    if (column->integers.size > 0)
        return read_converted(reader, column->integers, vector);
    switch (type->kind) {
    case TYPE_BOOLEAN: return read_booleans(reader, vector);
    case TYPE_DECIMAL: return read_decimals(reader, vector);
    case TYPE_STRING:
    case TYPE_BINARY:
        return arrow_has_views(column) ? read_views(reader, vector)
                                       : read_strings(reader, column, vector);
    case TYPE_ARRAY:
    case TYPE_MAP: return read_lists(reader, column, vector);
    case TYPE_STRUCT:
    case TYPE_VARIANT: return read_children(reader, column, vector->count, &vector->children);
    default: return read_fixed_width(reader, vector);
    }
}

static Status read_children(Reader *reader, const ArrowColumn *parent, size_t least_rows,
                            Vector ***out) {
    Vector **children = *out = NEW_ARRAY(reader->ctx->arena, Vector *, parent->child_count);
    for (size_t i = 0; i < parent->child_count; i++) {
        TRY(read_vector(reader, &parent->children[i], &children[i]));
        if (children[i]->count < least_rows)
            return raise_damaged_arrow(reader->ctx, "an array is shorter than its parent");
    }
    return OK;
}

// ---- Messages

static Status pass_over(Reader *reader, const ArrowColumn *column) {
    Layout layout = column->field.type->layout;
    size_t view_buffers = 0;
    reader->next_node++;
    if (column->codes.size > 0) {
        reader->next_extent += 2;
        return OK;
    }
    if (arrow_has_views(column))
        TRY(take_view_buffer_count(reader, &view_buffers));
    bool has_offsets = (layout == LAYOUT_STRING || layout == LAYOUT_LIST) &&
                       column->offset_size > 0 && !arrow_has_views(column);
    if (column->kind != ARROW_NULL)
        reader->next_extent += 1 + has_offsets + (layout <= LAYOUT_STRING) + view_buffers;
    for (size_t i = 0; i < column->child_count; i++)
        TRY(pass_over(reader, &column->children[i]));
    return OK;
}

Status arrow_read_record_batch(Ctx *ctx, const ArrowColumn *root, const bool *is_wanted,
                               FlatTable header, Str body, Batch *out) {
    FlatTable compression = flat_table(header, ARROW_BATCH_COMPRESSION);
    Reader reader = {ctx,
                     flat_vector(header, ARROW_BATCH_NODES, sizeof(ArrowNode)),
                     flat_vector(header, ARROW_BATCH_BUFFERS, sizeof(ArrowExtent)),
                     flat_vector(header, ARROW_BATCH_VIEW_BUFFER_COUNTS, sizeof(int64_t)),
                     .body = body,
                     .codec = compression.position > 0 ? (uint8_t)flat_integer(compression, 0, 1, 0)
                                                       : -1};
    int64_t length = flat_integer(header, ARROW_BATCH_LENGTH, 8, 0);
    if (header.buffer->is_damaged || header.position == 0 || length < 0 || length > INT32_MAX ||
        reader.codec > ARROW_ZSTD)
        return raise_damaged_arrow(ctx, "a record batch's header is malformed");
    Vector **columns = NEW_ARRAY(ctx->arena, Vector *, root->child_count);
    for (size_t i = 0; i < root->child_count; i++) {
        const ArrowColumn *column = &root->children[i];
        TRY(!is_wanted || is_wanted[i] ? read_vector(&reader, column, &columns[i])
                                       : pass_over(&reader, column));
        if (columns[i] && columns[i]->count < (size_t)length)
            return raise_damaged_arrow(ctx, "an array is shorter than its parent");
    }
    *out = (Batch){(size_t)length, root->child_count, (const Vector **)columns};
    return OK;
}

Status arrow_read_dictionary(Ctx *ctx, ArrowColumn *column, FlatTable header, Str body) {
    for (size_t i = 0; i < column->child_count; i++)
        TRY(arrow_read_dictionary(ctx, &column->children[i], header, body));
    if (column->codes.size == 0 ||
        column->dictionary_id != flat_integer(header, ARROW_DICTIONARY_ID, 8, 0))
        return OK;
    ArrowColumn values = *column, parent = {.children = &values, .child_count = 1};
    Batch batch;
    values.codes = (ArrowIntegers){0};
    TRY(arrow_read_record_batch(ctx, &parent, NULL, flat_table(header, ARROW_DICTIONARY_DATA), body,
                                &batch));
    Vector *entries = vector_new(ctx->arena, column->field.type, 0);
    if (column->dictionary && flat_integer(header, ARROW_DICTIONARY_IS_DELTA, 1, false))
        vector_append_range(ctx->arena, entries, column->dictionary, 0,
                            column->dictionary->count - 1);
    vector_append_range(ctx->arena, entries, batch.columns[0], 0, batch.count);
    vector_append_null(ctx->arena, entries);
    column->dictionary = entries;
    return OK;
}
