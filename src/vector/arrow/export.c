// Schemas and batches for Arrow's C data interface.
#include "encoding/json.h"
#include "vector/arrow/c_data.h"

#include <stdlib.h>

// Holds the memory of one exported tree. A consumer may move any child out and release it by
// itself, so every node has a reference.
typedef struct {
    atomic_size_t references;
    Arena *arena;
    MemoryPool *pool;
} Holder;

typedef struct {
    Ctx *ctx;
    Arena *arena;
    Holder *holder;
    size_t node_count;
    const char *time_zone;
} Exporter;

static Exporter exporter_new(Ctx *ctx) {
    Arena *arena = arena_create(ctx->pool);
    return (Exporter){ctx, arena, NEW(arena, Holder, .arena = arena, .pool = ctx->pool)};
}

static Status exporter_finish(Exporter *exporter, Status status) {
    if (status != OK) {
        arena_release(exporter->arena);
        return FAILED;
    }
    exporter->holder->references = exporter->node_count;
    pool_retain(exporter->holder->pool);
    return OK;
}

static void holder_release(Holder *holder) {
    if (atomic_fetch_sub(&holder->references, 1) > 1)
        return;
    MemoryPool *pool = holder->pool;
    arena_release(holder->arena);
    pool_free(pool);
}

// ---- Schemas

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    schema->release = NULL;
    holder_release(schema->private_data);
}

static const char *format_of(const Exporter *exporter, const Type *type) {
    static const char *const formats[] = {[TYPE_VOID] = "n",         [TYPE_BOOLEAN] = "b",
                                          [TYPE_TINYINT] = "c",      [TYPE_SMALLINT] = "s",
                                          [TYPE_INT] = "i",          [TYPE_BIGINT] = "l",
                                          [TYPE_FLOAT] = "f",        [TYPE_DOUBLE] = "g",
                                          [TYPE_STRING] = "u",       [TYPE_BINARY] = "z",
                                          [TYPE_DATE] = "tdD",       [TYPE_TIME] = "ttn",
                                          [TYPE_DAY_TIME] = "tDu",   [TYPE_TIMESTAMP_NTZ] = "tsu:",
                                          [TYPE_YEAR_MONTH] = "tiM", [TYPE_INTERVAL] = "tin",
                                          [TYPE_ARRAY] = "+l",       [TYPE_MAP] = "+m",
                                          [TYPE_STRUCT] = "+s",      [TYPE_VARIANT] = "+s"};
    if (type->kind == TYPE_DECIMAL)
        return arena_printf(exporter->arena, "d:%d,%d", type->precision, type->scale);
    if (type->kind == TYPE_TIMESTAMP)
        return arena_printf(exporter->arena, "tsu:%s", exporter->time_zone);
    return formats[type->kind];
}

static void add_counted(Text *out, Str bytes) {
    text_append(out, (Str){(const char *)&(int32_t){(int32_t)bytes.length}, sizeof(int32_t)});
    text_append(out, bytes);
}

// Keys that begin with two underscores are Spark's own notes.
static Status encode_metadata(Exporter *exporter, const char *metadata, const char **out) {
    const Json *object;
    TRY(json_parse(exporter->ctx, exporter->arena, str_of(metadata), &object));
    Text pairs = {exporter->arena};
    int32_t count = 0;
    text_repeat(&pairs, 0, sizeof count);
    FOR_EACH (member, object->items) {
        if ((*member)->kind != JSON_STRING || str_starts_with((*member)->key, STR("__")))
            continue;
        add_counted(&pairs, (*member)->key);
        add_counted(&pairs, (*member)->text);
        count++;
    }
    *out = count > 0 ? memcpy(pairs.data, &count, sizeof count) : NULL;
    return OK;
}

static Status export_field(Exporter *exporter, Field field, struct ArrowSchema *out) {
    Arena *arena = exporter->arena;
    TRY(check_limits(exporter->ctx));
    FieldList children = arrow_child_fields(arena, field.type);
    exporter->node_count++;
    *out = (struct ArrowSchema){
        .format = format_of(exporter, field.type),
        .name = name_copy(arena, field.name),
        .flags = field.nullable || field.type->kind == TYPE_VOID ? ARROW_FLAG_NULLABLE : 0,
        .n_children = (int64_t)children.count,
        .children = RAW_ARRAY(arena, struct ArrowSchema *, children.count),
        .release = release_schema,
        .private_data = exporter->holder};
    if (field.metadata)
        TRY(encode_metadata(exporter, field.metadata, &out->metadata));
    for (size_t i = 0; i < children.count; i++) {
        out->children[i] = RAW_ARRAY(arena, struct ArrowSchema, 1);
        TRY(export_field(exporter, children.items[i], out->children[i]));
    }
    if (field.type->kind == TYPE_MAP)
        out->children[0]->children[0]->flags = 0;
    return field.type->kind == TYPE_VARIANT
               ? encode_metadata(exporter, "{\"variant\":\"true\"}", &out->children[1]->metadata)
               : OK;
}

Status arrow_export_schema(Ctx *ctx, const Type *schema, const char *time_zone,
                           struct ArrowSchema *out) {
    Exporter exporter = exporter_new(ctx);
    struct ArrowSchema root;
    exporter.time_zone = time_zone;
    TRY(exporter_finish(&exporter, export_field(&exporter, (Field){"", schema}, &root)));
    *out = root;
    return OK;
}

// ---- Arrays

static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        ArrowArray_cleanup(array->children[i]);
    array->release = NULL;
    holder_release(array->private_data);
}

static size_t count_nulls(const Vector *vector) {
    size_t nulls = 0;
    for (size_t base = 0; vector->validity && base < vector->count; base += 64)
        nulls += (size_t)__builtin_popcountll(~vector->validity[base / 64] &
                                              bitmap_word_mask(base, vector->count));
    return nulls;
}

static const void *pack_booleans(Arena *arena, const Vector *vector) {
    uint64_t *bits = NEW_ARRAY(arena, uint64_t, bitmap_words(vector->count));
    for (size_t row = 0; row < vector->count; row++)
        bits[row / 64] |= (uint64_t)(((const uint8_t *)vector->data)[row] & 1) << row % 64;
    return bits;
}

static const void *widen_decimals(Arena *arena, const Vector *vector) {
    int128_t *wide = RAW_ARRAY(arena, int128_t, vector->count);
    for (size_t row = 0; row < vector->count; row++)
        wide[row] = ((const int64_t *)vector->data)[row];
    return wide;
}

static Status export_intervals(Exporter *exporter, const Vector *vector, const void **out) {
    Interval *values = arena_copy(exporter->arena, vector->data, vector->count * sizeof *values);
    for (size_t row = 0; row < vector->count; row++)
        if (__builtin_mul_overflow(values[row].microseconds, 1000, &values[row].microseconds) &&
            vector_is_valid(vector, row))
            return raise_as(exporter->ctx, EXCEPTION_ARITHMETIC, E_UNNAMED,
                            "An interval is too long for Arrow, which counts nanoseconds.");
    *out = values;
    return OK;
}

// The lengths are those of Views or of Spans, and are zero where a row is NULL.
INLINE Status export_offsets(Exporter *exporter, const Vector *vector, bool of_strings,
                             const void **out) {
    int32_t *offsets = RAW_ARRAY(exporter->arena, int32_t, vector->count + 1);
    uint64_t end = offsets[0] = 0;
    for (size_t row = 0; row < vector->count; row++) {
        end += of_strings ? vector_string(vector, row).length : vector_span(vector, row).length;
        offsets[row + 1] = (int32_t)end;
    }
    *out = offsets;
    return end <= INT32_MAX ? OK
                            : raise_as(exporter->ctx, EXCEPTION_RUNTIME, E_UNNAMED,
                                       "A column is too large for an Arrow batch.");
}

static Status export_strings(Exporter *exporter, const Vector *vector, const void **buffers) {
    TRY(export_offsets(exporter, vector, true, &buffers[1]));
    const int32_t *offsets = buffers[1];
    char *bytes = arena_reserve(exporter->ctx, exporter->arena,
                                (size_t)offsets[vector->count] + VIEW_INLINE_LENGTH);
    if (!bytes)
        return FAILED;
    const View *views = vector->data;
    for (size_t row = 0; row < vector->count; row++)
        if (views[row].length <= VIEW_INLINE_LENGTH)
            memcpy(bytes + offsets[row], views[row].bytes, VIEW_INLINE_LENGTH);
        else
            memcpy(bytes + offsets[row], views[row].pointer, views[row].length);
    buffers[2] = bytes;
    return OK;
}

static Status export_values(Exporter *exporter, const Vector *vector, const void **buffers) {
    const Type *type = vector->type;
    switch (type->layout) {
    case LAYOUT_STRING: return export_strings(exporter, vector, buffers);
    case LAYOUT_LIST: return export_offsets(exporter, vector, false, &buffers[1]);
    case LAYOUT_INTERVAL: return export_intervals(exporter, vector, &buffers[1]);
    default: break;
    }
    bool is_narrow = type->kind == TYPE_DECIMAL && type->layout == LAYOUT_INT64;
    buffers[1] = type->kind == TYPE_BOOLEAN ? pack_booleans(exporter->arena, vector)
                 : is_narrow                ? widen_decimals(exporter->arena, vector)
                                            : vector->data;
    return OK;
}

static int64_t buffer_count(const Type *type) {
    if (type->kind == TYPE_VOID)
        return 0;
    return type->layout == LAYOUT_STRUCT ? 1 : type->layout == LAYOUT_STRING ? 3 : 2;
}

static Status export_vector(Exporter *exporter, const Vector *vector, struct ArrowArray *out);

static Status export_children(Exporter *exporter, const Vector *const *children, size_t count,
                              struct ArrowArray *parent) {
    parent->n_children = (int64_t)count;
    parent->children = RAW_ARRAY(exporter->arena, struct ArrowArray *, count);
    for (size_t i = 0; i < count; i++) {
        parent->children[i] = RAW_ARRAY(exporter->arena, struct ArrowArray, 1);
        TRY(export_vector(exporter, children[i], parent->children[i]));
    }
    return OK;
}

static Status export_vector(Exporter *exporter, const Vector *vector, struct ArrowArray *out) {
    TRY(check_limits(exporter->ctx));
    const Type *type = vector->type;
    size_t nulls = type->kind == TYPE_VOID ? vector->count : count_nulls(vector);
    exporter->node_count++;
    *out = (struct ArrowArray){.length = (int64_t)vector->count,
                               .null_count = (int64_t)nulls,
                               .n_buffers = buffer_count(type),
                               .buffers = NEW_ARRAY(exporter->arena, const void *, 3),
                               .release = release_array,
                               .private_data = exporter->holder};
    out->buffers[0] = nulls > 0 ? vector->validity : NULL;
    TRY(export_values(exporter, vector, out->buffers));
    if (type->kind != TYPE_MAP)
        return export_children(exporter, (const Vector *const *)vector->children,
                               type->fields.count, out);
    Type pair = {TYPE_STRUCT, LAYOUT_STRUCT, .fields = type->fields};
    Vector entries = {&pair, .count = vector->children[0]->count, .children = vector->children};
    return export_children(exporter, &(const Vector *){&entries}, 1, out);
}

Status arrow_export_batch(Ctx *ctx, const Batch *batch, Arena *owner, struct ArrowArray *out) {
    Exporter exporter = exporter_new(ctx);
    arena_depend_on(exporter.arena, owner);
    Type row = {TYPE_STRUCT, LAYOUT_STRUCT, .fields.count = batch->width};
    Vector rows = {&row, .count = batch->count, .children = (Vector **)batch->columns};
    struct ArrowArray root;
    TRY(exporter_finish(&exporter, export_vector(&exporter, &rows, &root)));
    *out = root;
    return OK;
}
