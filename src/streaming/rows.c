// A saved value is a byte that says whether it is there, and then what its layout holds.
#include "streaming/rows.h"

#include "vector/compare.h"

// ---- Saving

typedef void Saver(Text *out, const Vector *vector, size_t row);
static Saver save_value;

static void save_fixed(Text *out, const Vector *vector, size_t row) {
    size_t width = layout_width(vector->type->layout);
    text_append(out, (Str){(const char *)vector->data + row * width, width});
}

static void save_string(Text *out, const Vector *vector, size_t row) {
    bytes_put_string(out, vector_string(vector, row));
}

static void save_fields(Text *out, const Vector *vector, size_t row) {
    for (size_t i = 0; i < vector->type->fields.count; i++)
        save_value(out, vector->children[i], row);
}

static void save_list(Text *out, const Vector *vector, size_t row) {
    Span span = vector_span(vector, row);
    bytes_put_size(out, span.length);
    for (size_t i = 0; i < span.length; i++)
        save_fields(out, vector, span.start + i);
}

static void save_value(Text *out, const Vector *vector, size_t row) {
    static Saver *const savers[] = {
        [LAYOUT_STRING] = save_string, [LAYOUT_LIST] = save_list, [LAYOUT_STRUCT] = save_fields};
    Layout layout = vector->type->layout;
    bool is_there = vector_is_valid(vector, row);
    text_push(out, is_there);
    if (is_there)
        (layout < LAYOUT_STRING ? save_fixed : savers[layout])(out, vector, row);
}

void row_save(Text *out, const Batch *rows, size_t row) {
    for (size_t i = 0; i < rows->width; i++)
        save_value(out, rows->columns[i], row);
}

// ---- Loading

typedef void Loader(Arena *arena, ByteReader *in, Vector *vector);
static Loader load_value;

static void load_fixed(Arena *arena, ByteReader *in, Vector *vector) {
    size_t width = layout_width(vector->type->layout), row = vector_grow(arena, vector, 1);
    Str bytes = bytes_take(in, width);
    copy_bytes((char *)vector->data + row * width, bytes.data, bytes.length);
}

static void load_string(Arena *arena, ByteReader *in, Vector *vector) {
    vector_append_string(arena, vector, bytes_take_string(in));
}

static void load_children(Arena *arena, ByteReader *in, Vector *vector) {
    for (size_t i = 0; i < vector->type->fields.count; i++)
        load_value(arena, in, vector->children[i]);
}

static void load_struct(Arena *arena, ByteReader *in, Vector *vector) {
    load_children(arena, in, vector);
    vector_grow(arena, vector, 1);
}

static void load_list(Arena *arena, ByteReader *in, Vector *vector) {
    Span span = {(uint32_t)vector->children[0]->count};
    for (size_t length = bytes_take_size(in); span.length < length && !in->is_short; span.length++)
        load_children(arena, in, vector);
    vector_append_span(arena, vector, span);
}

static void load_value(Arena *arena, ByteReader *in, Vector *vector) {
    static Loader *const loaders[] = {
        [LAYOUT_STRING] = load_string, [LAYOUT_LIST] = load_list, [LAYOUT_STRUCT] = load_struct};
    Layout layout = vector->type->layout;
    if (*bytes_take(in, 1).data)
        (layout < LAYOUT_STRING ? load_fixed : loaders[layout])(arena, in, vector);
    else
        vector_append_null(arena, vector);
}

Status rows_append_saved(Ctx *ctx, Batch *rows, Str saved) {
    ByteReader in = {saved};
    for (size_t i = 0; i < rows->width; i++)
        load_value(ctx->arena, &in, (Vector *)rows->columns[i]);
    if (in.is_short || in.rest.length > 0)
        return raise_error(ctx, E_STATE_STORE_VALUE_ROW_FORMAT_VALIDATION_FAILURE,
                           "A row of the stream's state does not have the columns that it should.");
    return ++rows->count % BATCH_ROWS == 0 ? check_limits(ctx) : OK;
}

// ---- Batches

Batch rows_new(Ctx *ctx, ColumnList columns) {
    Batch rows = batch_new(ctx->arena, columns.count, 0, NULL);
    for (size_t i = 0; i < columns.count; i++)
        rows.columns[i] = vector_new(ctx->arena, columns.items[i].type, 0);
    return rows;
}

void rows_append(Ctx *ctx, Batch *rows, const Batch *from, const uint32_t *picked, size_t count) {
    for (size_t i = 0; count > 0 && i < rows->width; i++) {
        if (picked)
            vector_append_rows(ctx->arena, (Vector *)rows->columns[i], from->columns[i], picked,
                               count);
        else
            vector_append_range(ctx->arena, (Vector *)rows->columns[i], from->columns[i], 0, count);
    }
    rows->count += count;
}

const View *rows_keys(Ctx *ctx, const Batch *rows, IndexList columns) {
    const Vector **keys = RAW_ARRAY(ctx->arena, const Vector *, columns.count);
    for (size_t i = 0; i < columns.count; i++)
        keys[i] = rows->columns[columns.items[i]];
    return vector_encode_keys(ctx->arena, keys, NULL, columns.count, rows->count);
}

Plan *rows_plan(Ctx *ctx, ColumnList columns, Batch rows) {
    Batch typed = batch_new(ctx->arena, columns.count, rows.count, NULL);
    for (size_t i = 0; rows.count > 0 && i < columns.count; i++)
        typed.columns[i] = vector_retype(ctx->arena, rows.columns[i], columns.items[i].type);
    return rows.count > 0 ? plan_values(ctx, columns, LIST_OF(ctx->arena, BatchList, typed))
                          : plan_empty(ctx, columns);
}

const char *columns_signature(Ctx *ctx, ColumnList columns) {
    NameList types = {0};
    FOR_EACH (column, columns)
        list_push(ctx->arena, &types, type_name(ctx->arena, column->type));
    return arena_printf(ctx->arena, "(%s)", names_join(ctx->arena, types, ", "));
}
