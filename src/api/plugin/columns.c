// Columns, as plug-ins read and fill them.
#include "api/plugin/plugin.h"
#include "sql/parser.h"

static void zero_rows(Vector *vector, size_t first) {
    size_t width = layout_width(vector->type->layout);
    if (width > 0 && first < vector->count)
        memset((char *)vector->data + first * width, 0, (vector->count - first) * width);
}

Vector *vector_zeroed(Vector *vector) {
    zero_rows(vector, 0);
    for (size_t i = 0; i < vector->type->fields.count; i++)
        vector_zeroed(vector->children[i]);
    return vector;
}

Status check_declared_nulls(firesteel_scope *scope, const Column *column, const Vector *vector) {
    for (size_t row = 0; !column->nullable && vector->validity && row < vector->count; row++)
        if (!vector_is_valid(vector, row))
            return raise_in_plugin(scope, "It gave a NULL for `%s`, which is NOT NULL.",
                                   column->name);
    return OK;
}

size_t host_length(const firesteel_column *column) { return vector_of(column)->count; }

const char *host_column_type(firesteel_scope *scope, const firesteel_column *column) {
    return type_name(scope->scratch, vector_of(column)->type);
}

void *host_values(const firesteel_column *column) {
    return vector_of(column)->type->layout < LAYOUT_STRING ? vector_of(column)->data : NULL;
}

const uint64_t *host_validity(const firesteel_column *column) {
    return vector_of(column)->validity;
}

void host_set_null(firesteel_scope *scope, firesteel_column *column, size_t row) {
    vector_set_null(scope->scratch, vector_of(column), row);
}

const char *host_bytes(const firesteel_column *column, size_t row, size_t *size) {
    Str bytes = vector_string(vector_of(column), row);
    *size = bytes.length;
    return bytes.data;
}

static int check_cell(firesteel_scope *scope, const Vector *vector, Layout layout, size_t row) {
    if (vector->type->layout == layout && row < vector->count)
        return 0;
    return host_fail(scope, "Row %zu of %zu values of type %s cannot be set in that way.", row,
                     vector->count, type_name(scope->scratch, vector->type));
}

int host_set_bytes(firesteel_scope *scope, firesteel_column *column, size_t row, const void *bytes,
                   size_t size) {
    Vector *vector = vector_of(column);
    if (check_cell(scope, vector, LAYOUT_STRING, row))
        return 1;
    if (size > VIEW_MAX_LENGTH)
        return host_fail(scope, "A value of %zu bytes is too long.", size);
    if (size > VIEW_INLINE_LENGTH) {
        void *copy = arena_reserve(scope->ctx, scope->scratch, size);
        if (!copy)
            return scope_code(scope, FAILED);
        bytes = memcpy(copy, bytes, size);
    }
    ((View *)vector->data)[row] = view_of((Str){bytes, size});
    return 0;
}

firesteel_column *host_child(const firesteel_column *column, size_t index) {
    const Vector *vector = vector_of(column);
    return index < vector->type->fields.count ? column_of(vector->children[index]) : NULL;
}

firesteel_extent host_elements(const firesteel_column *column, size_t row) {
    Span span = vector_span(vector_of(column), row);
    return (firesteel_extent){span.start, span.start + span.length};
}

static void add_rows(Arena *arena, Vector *vector, size_t count) {
    zero_rows(vector, vector_grow(arena, vector, count));
    for (size_t i = 0; vector->type->layout == LAYOUT_STRUCT && i < vector->type->fields.count; i++)
        add_rows(arena, vector->children[i], count);
}

// Vectors cannot fail to grow, so a count is first held against the pool.
static int check_room(firesteel_scope *scope, size_t rows) {
    if (rows > INT32_MAX || rows * sizeof(View) > pool_limit(scope->ctx->pool))
        return scope_code(scope, raise_out_of_memory(scope->ctx, rows));
    return 0;
}

int host_set_elements(firesteel_scope *scope, firesteel_column *column, size_t row, size_t count,
                      firesteel_extent *out) {
    Vector *vector = vector_of(column);
    if (check_cell(scope, vector, LAYOUT_LIST, row) || check_room(scope, count) ||
        check_room(scope, vector->children[0]->count + count))
        return 1;
    ((Span *)vector->data)[row] = (Span){(uint32_t)vector->children[0]->count, (uint32_t)count};
    for (size_t i = 0; i < vector->type->fields.count; i++)
        add_rows(scope->scratch, vector->children[i], count);
    *out = host_elements(column, row);
    return 0;
}

firesteel_column *host_column_new(firesteel_scope *scope, const char *type, size_t rows) {
    Ctx own = *scope->ctx;
    const Type *parsed;
    own.arena = scope->scratch;
    if (scope_code(scope, sql_parse_type(&own, type, &parsed))) {
        scope->ctx->error = own.error;
        scope->ctx->error.origin = (Origin){0};
        return NULL;
    }
    return check_room(scope, rows)
               ? NULL
               : column_of(vector_zeroed(vector_new(scope->scratch, parsed, rows)));
}

firesteel_column *host_take(firesteel_scope *scope, const firesteel_column *column,
                            const uint32_t *rows, size_t count) {
    const Vector *vector = vector_of(column);
    uint32_t last = 0;
    for (size_t i = 0; i < count; i++)
        last = MAX(last, rows[i]);
    if (count > 0 && last >= vector->count) {
        host_fail(scope, "It asked for row %u of %zu.", last, vector->count);
        return NULL;
    }
    return column_of(vector_take(scope->scratch, vector, rows, count));
}
