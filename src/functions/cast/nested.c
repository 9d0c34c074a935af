// Casts of arrays, maps and structs, and the casts that touch no value.
#include "functions/cast/kernels.h"
#include "functions/collections/lists.h"

static Status to_null(Call *call) {
    call->result = vector_nulls(call->scratch, call->type, call->count);
    return OK;
}

static void drop_unused_elements(Arena *arena, Vector *lists) {
    Span *spans = RAW_ARRAY(arena, Span, lists->count);
    size_t total = 0;
    for (size_t i = 0; i < lists->count; i++) {
        spans[i] =
            (Span){(uint32_t)total, vector_is_valid(lists, i) ? vector_span(lists, i).length : 0};
        total += spans[i].length;
    }
    uint32_t *rows = RAW_ARRAY(arena, uint32_t, total);
    for (size_t i = 0; i < lists->count; i++)
        for (uint32_t k = 0, start = vector_span(lists, i).start; k < spans[i].length; k++)
            rows[spans[i].start + k] = start + k;
    lists->data = spans;
    for (size_t i = 0; i < lists->type->fields.count; i++)
        lists->children[i] = (Vector *)vector_take(arena, lists->children[i], rows, total);
}

static void null_unused_fields(Arena *arena, Vector *structs) {
    for (size_t i = 0; i < structs->type->fields.count; i++)
        structs->children[i] = elements_field(arena, structs, i);
}

Vector *nested_without_spare_parts(Arena *arena, const Vector *nested) {
    Vector *copy = arena_copy(arena, nested, sizeof *nested);
    copy->identity = copy->capacity = 0;
    copy->children =
        arena_copy(arena, nested->children, nested->type->fields.count * sizeof(Vector *));
    if (nested->type->layout == LAYOUT_LIST)
        drop_unused_elements(arena, copy);
    else if (nested->validity)
        null_unused_fields(arena, copy);
    return copy;
}

// TRY_CAST can make a key NULL, which no map may hold.
static void null_maps_with_null_keys(Arena *arena, Vector *maps) {
    for (size_t i = 0; i < maps->count; i++) {
        Span span = vector_span(maps, i);
        for (size_t entry = span.start; entry < span.start + span.length; entry++)
            if (!vector_is_valid(maps->children[0], entry))
                vector_set_null(arena, maps, i);
    }
}

static Status cast_parts(Call *call) {
    Vector *result = nested_without_spare_parts(call->scratch, call->arguments[0]);
    for (size_t i = 0; i < call->type->fields.count; i++) {
        const Vector *part;
        TRY(cast_part(call, result->children[i], type_child(call->type, i), &part));
        result->children[i] = (Vector *)part;
    }
    result->type = call->type;
    result->validity = call->result->validity;
    if (call->type->kind == TYPE_MAP && result->children[0]->validity)
        null_maps_with_null_keys(call->scratch, result);
    call->result = result;
    return OK;
}

const Function cast_retype = CAST_ENTRY(same_bits, TAKES_ENCODED);
const Function cast_to_null = CAST_ENTRY(to_null, TAKES_ENCODED);
const Function cast_nested = CAST_ENTRY(cast_parts, 0);
