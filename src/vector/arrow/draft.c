#include "vector/arrow/draft.h"

#include "base/hash.h"
#include "vector/arrow/schema.h"

// Spark numbers the names that a nested struct repeats: a_0, a_1.
static void number_repeated_names(Arena *arena, ArrowDraft *columns, size_t count) {
    typedef struct {
        size_t total, seen;
    } Uses;
    Map names = {arena};
    for (size_t i = 0; i < count; i++) {
        void **slot = map_slot(&names, str_of(columns[i].field.name));
        Uses *uses = *slot = *slot ? *slot : NEW(arena, Uses, 0);
        uses->total++;
    }
    for (size_t i = 0; i < count; i++) {
        Uses *uses = map_get(&names, str_of(columns[i].field.name));
        if (uses->total > 1)
            columns[i].field.name =
                arena_printf(arena, "%s_%zu", columns[i].field.name, uses->seen++);
    }
}

static Status column_init(Ctx *ctx, ArrowDraft *column, Field field, bool large_strings,
                          bool is_root) {
    TRY(check_limits(ctx));
    Arena *arena = ctx->arena;
    FieldList children = arrow_child_fields(arena, field.type);
    *column = (ArrowDraft){.field = field,
                           .validity = {arena},
                           .offsets = {arena},
                           .values = {arena},
                           .children = NEW_ARRAY(arena, ArrowDraft, children.count),
                           .child_count = children.count};
    column->field.nullable |= field.type->kind == TYPE_VOID;
    if (field.type->layout == LAYOUT_STRING || field.type->layout == LAYOUT_LIST) {
        bool is_large = field.type->layout == LAYOUT_STRING && large_strings;
        column->offset_size = is_large ? 8 : 4;
        text_repeat(&column->offsets, 0, column->offset_size);
    }
    for (size_t i = 0; i < children.count; i++)
        TRY(column_init(ctx, &column->children[i], children.items[i], large_strings, false));
    if (field.type->kind == TYPE_MAP) // Arrow lets no key be nullable, not even a VOID one
        column->children[0].children[0].field.nullable = false;
    if (field.type->kind == TYPE_VARIANT)
        column->children[1].marks_variant = true;
    if (field.type->kind == TYPE_STRUCT && !is_root)
        number_repeated_names(arena, column->children, children.count);
    return OK;
}

Status arrow_draft_init(Ctx *ctx, ArrowDraft *root, const Type *schema, bool large_strings) {
    return column_init(ctx, root, (Field){"", schema}, large_strings, true);
}

size_t arrow_draft_size(const ArrowDraft *column) {
    size_t size = sizeof(ArrowNode) + 3 * (sizeof(ArrowExtent) + ARROW_ALIGNMENT) +
                  column->validity.length + column->offsets.length + column->values.length;
    for (size_t i = 0; i < column->child_count; i++)
        size += arrow_draft_size(&column->children[i]);
    return size;
}

// ---- Gathering rows

static char *extend(Text *text, size_t size) {
    char *room = text_room(text, size);
    text->length += size;
    return room;
}

// New bits are set.
static uint8_t *extend_bitmap(Text *bitmap, size_t bits) {
    text_repeat(bitmap, (char)0xff, (bits + 7) / 8 - bitmap->length);
    return (uint8_t *)bitmap->data;
}

static void append_validity(ArrowDraft *column, const Vector *vector, size_t start, size_t count) {
    if (!vector->validity && column->validity.length == 0)
        return;
    uint8_t *bits = extend_bitmap(&column->validity, column->length + count);
    for (size_t i = 0, to = column->length; vector->validity && i < count; i++, to++) {
        bool is_null = !bitmap_get(vector->validity, start + i);
        bits[to / 8] &= (uint8_t) ~(is_null << to % 8);
        column->null_count += is_null;
    }
}

static void append_booleans(ArrowDraft *column, const uint8_t *values, size_t count) {
    uint8_t *bits = extend_bitmap(&column->values, column->length + count);
    for (size_t i = 0, to = column->length; i < count; i++, to++)
        bits[to / 8] &= (uint8_t) ~(!values[i] << to % 8);
}

static void append_widened(ArrowDraft *column, const int64_t *values, size_t count) {
    char *to = extend(&column->values, count * sizeof(int128_t));
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * sizeof(int128_t), &(int128_t){values[i]}, sizeof(int128_t));
}

static Status append_intervals(Ctx *ctx, ArrowDraft *column, const Vector *vector, size_t start,
                               size_t count) {
    for (size_t row = start; row < start + count; row++) {
        Interval value = ((const Interval *)vector->data)[row]; // the same layout, in nanoseconds
        if (__builtin_mul_overflow(value.microseconds, 1000, &value.microseconds) &&
            vector_is_valid(vector, row))
            return raise_as(ctx, EXCEPTION_ARITHMETIC, E_UNNAMED,
                            "An interval is too long for Arrow, which counts nanoseconds.");
        memcpy(extend(&column->values, sizeof value), &value, sizeof value);
    }
    return OK;
}

INLINE void append_strings(ArrowDraft *column, const Vector *vector, size_t start, size_t count,
                           size_t offset_size) {
    const View *views = vector->data;
    size_t total = 0;
    for (size_t row = start; row < start + count; row++)
        total += views[row].length;
    char *bytes = text_room(&column->values, total + VIEW_INLINE_LENGTH) - column->values.length;
    char *offsets = extend(&column->offsets, count * offset_size);
    uint64_t end = column->values.length;
    for (size_t row = start; row < start + count; row++, offsets += offset_size) {
        const View *view = &views[row];
        if (view->length <= VIEW_INLINE_LENGTH)
            memcpy(bytes + end, view->bytes, VIEW_INLINE_LENGTH);
        else
            memcpy(bytes + end, view->pointer, view->length);
        end += vector_is_valid(vector, row) ? view->length : 0;
        memcpy(offsets, &end, offset_size);
    }
    column->values.length = end;
}

static Status append_elements(Ctx *ctx, ArrowDraft *column, const Vector *list, Span run) {
    Vector entries = {.children = list->children};
    const Vector *elements = list->type->kind == TYPE_MAP ? &entries : list->children[0];
    return arrow_draft_append(ctx, &column->children[0], elements, run.start, run.length);
}

// Spans that follow one another, as most do, are copied as one run.
static Status append_lists(Ctx *ctx, ArrowDraft *column, const Vector *vector, size_t start,
                           size_t count) {
    Span run = {0};
    for (size_t row = start; row < start + count; row++) {
        Span span = vector_is_valid(vector, row) ? vector_span(vector, row) : (Span){0};
        if (span.length > 0 && span.start != run.start + run.length) {
            TRY(append_elements(ctx, column, vector, run));
            TRY(check_limits(ctx));
            run = (Span){span.start, 0};
        }
        run.length += span.length;
        uint32_t end = (uint32_t)column->children[0].length + run.length;
        memcpy(extend(&column->offsets, sizeof end), &end, sizeof end);
    }
    return append_elements(ctx, column, vector, run);
}

static Status append_values(Ctx *ctx, ArrowDraft *column, const Vector *vector, size_t start,
                            size_t count) {
    const Type *type = column->field.type;
    size_t width = layout_width(type->layout);
    switch (type->layout) {
    case LAYOUT_INTERVAL: return append_intervals(ctx, column, vector, start, count);
    case LAYOUT_LIST: return append_lists(ctx, column, vector, start, count);
    case LAYOUT_STRUCT:
        for (size_t i = 0; i < column->child_count; i++)
            TRY(arrow_draft_append(ctx, &column->children[i], vector->children[i], start, count));
        return OK;
    case LAYOUT_STRING:
        if (column->offset_size == 4)
            append_strings(column, vector, start, count, 4);
        else
            append_strings(column, vector, start, count, 8);
        return OK;
    default: break;
    }
    const void *values = (const char *)vector->data + start * width;
    if (type->kind == TYPE_BOOLEAN)
        append_booleans(column, values, count);
    else if (type->kind == TYPE_DECIMAL && type->layout == LAYOUT_INT64)
        append_widened(column, values, count);
    else
        text_append(&column->values, (Str){values, count * width});
    return OK;
}

Status arrow_draft_append(Ctx *ctx, ArrowDraft *column, const Vector *vector, size_t start,
                          size_t count) {
    if (count == 0)
        return OK;
    assert(vector->encoding == ENCODING_FLAT);
    if (column->field.type->kind == TYPE_VOID) {
        column->null_count += count;
    } else {
        append_validity(column, vector, start, count);
        TRY(append_values(ctx, column, vector, start, count));
    }
    column->length += count;
    if (column->length > INT32_MAX || column->values.length > INT32_MAX)
        return raise_as(ctx, EXCEPTION_RUNTIME, E_UNNAMED,
                        "The column `%s` is too large for an Arrow batch.", column->field.name);
    return OK;
}
