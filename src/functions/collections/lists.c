#include "functions/collections/lists.h"

#include "base/settings.h"
#include "vector/selection.h"

Status raise_list_too_long(Call *call) {
    return raise_as(call->ctx, EXCEPTION_RUNTIME, E_COLLECTION_SIZE_LIMIT_EXCEEDED__PARAMETER,
                    "An array cannot have more than %d elements.", LIST_MAX_LENGTH);
}

Status raise_index_of_zero(Call *call) {
    return raise_error(call->ctx, E_INVALID_INDEX_OF_ZERO,
                       "There is no element 0: the first is 1, and the last is -1.");
}

static Status check_element_count(Call *call, size_t count) {
    if (count <= LIST_MAX_LENGTH)
        return OK;
    return raise_as(call->ctx, EXCEPTION_RUNTIME, E_COLLECTION_SIZE_LIMIT_EXCEEDED__FUNCTION,
                    "Cannot make %zu elements at once. The limit is %d.", count, LIST_MAX_LENGTH);
}

void *call_reserve_elements(Call *call, size_t count, size_t width) {
    if (check_element_count(call, count) != OK)
        return NULL;
    return arena_reserve(call->ctx, call->scratch, (count + ROW_BLOCK) * width);
}

// ---- Packed lists

static Vector *lists_new(Call *call, const Type *type) {
    Vector *lists =
        vector_wrap(call->scratch, type, RAW_ARRAY(call->scratch, Span, call->count), call->count);
    lists->children = RAW_ARRAY(call->scratch, Vector *, type->fields.count);
    return lists;
}

Status lists_pack(Call *call, const Vector *lists, const Vector **out) {
    Vector *packed = lists_new(call, lists->type);
    Span *spans = packed->data;
    size_t total = 0, first = 0;
    bool is_one_run = true;
    for (size_t i = 0; i < call->count; i++) {
        Span span = list_at(call, lists, i);
        first = total == 0 ? span.start : first;
        is_one_run &= (span.length == 0) | (span.start == first + total);
        spans[i] = (Span){(uint32_t)total, span.length};
        total += span.length;
    }
    uint32_t *rows = NULL;
    if (!is_one_run && !(rows = call_reserve_elements(call, total, sizeof *rows)))
        return FAILED;
    for (size_t i = 0; rows && i < call->count; i++)
        span_list_rows(rows + spans[i].start, list_at(call, lists, i));
    for (size_t i = 0; i < lists->type->fields.count; i++)
        packed->children[i] =
            (Vector *)(rows ? vector_take(call->scratch, lists->children[i], rows, total)
                            : vector_slice(call->scratch, lists->children[i], first, total));
    *out = packed;
    return OK;
}

Status lists_concatenate(Call *call, const Vector *const *parts, size_t count, const Vector **out) {
    const Vector **packed = RAW_ARRAY(call->scratch, const Vector *, count);
    uint32_t *bases = RAW_ARRAY(call->scratch, uint32_t, count);
    size_t total = 0;
    for (size_t part = 0; part < count; part++) {
        TRY(lists_pack(call, parts[part], &packed[part]));
        bases[part] = (uint32_t)total;
        total += packed_count(packed[part]);
    }
    uint32_t *rows = call_reserve_elements(call, total, sizeof *rows), *end = rows;
    if (!rows)
        return FAILED;
    Vector *whole = lists_new(call, parts[0]->type);
    for (size_t i = 0; i < call->count; i++) {
        const uint32_t *start = end;
        for (size_t part = 0; part < count; part++) {
            Span span = vector_span(packed[part], i);
            end = span_list_rows(end, (Span){bases[part] + span.start, span.length});
        }
        ((Span *)whole->data)[i] = (Span){(uint32_t)(start - rows), (uint32_t)(end - start)};
    }
    for (size_t i = 0; i < whole->type->fields.count; i++) {
        VectorList pools = {0};
        for (size_t part = 0; part < count; part++)
            list_push(call->scratch, &pools, packed[part]->children[i]);
        const Vector *pool = vector_concatenate(call->scratch, type_child(whole->type, i), pools);
        whole->children[i] = (Vector *)vector_take(call->scratch, pool, rows, total);
    }
    *out = whole;
    return OK;
}

const uint32_t *packed_owners(Arena *arena, const Vector *packed) {
    uint32_t *owners = selection_buffer(arena, packed_count(packed));
    uint32_t *end = owners;
    for (uint32_t i = 0; i < packed->count; i++)
        end = rows_fill(end, vector_span(packed, i).length, i, 0);
    return owners;
}

const Vector *packed_positions(Arena *arena, const Vector *packed) {
    uint32_t *positions = selection_buffer(arena, packed_count(packed)), *end = positions;
    for (size_t i = 0; i < packed->count; i++)
        end = rows_fill(end, vector_span(packed, i).length, 0, 1);
    return vector_wrap(arena, &type_int, positions, packed_count(packed));
}

// ---- Elements

Vector *elements_take(Arena *arena, const Vector *elements, uint32_t *rows, size_t count) {
    if (elements->count == 0)
        return vector_nulls(arena, elements->type, count);
    uint64_t *present = RAW_ARRAY(arena, uint64_t, bitmap_words(count));
    bool has_gaps = false;
    for (size_t base = 0; base < count; base += 64) {
        uint64_t gaps = 0;
        for (size_t i = base; i < MIN(base + 64, count); i++) {
            gaps |= (uint64_t)(rows[i] == NO_ELEMENT) << (i - base);
            rows[i] = rows[i] == NO_ELEMENT ? 0 : rows[i];
        }
        present[base / 64] = ~gaps;
        has_gaps |= gaps != 0;
    }
    Vector *taken = (Vector *)vector_take(arena, elements, rows, count);
    if (!has_gaps)
        return taken;
    for (size_t i = 0; taken->validity && i < bitmap_words(count); i++)
        present[i] &= taken->validity[i];
    taken->validity = present;
    return taken;
}

Vector *elements_interleave(Arena *arena, const Type *type, const Vector *const *parts,
                            size_t part_count, size_t row_count) {
    Vector *elements = vector_new(arena, type, part_count * row_count);
    uint32_t *places = selection_buffer(arena, row_count);
    for (size_t part = 0; part < part_count; part++) {
        for (size_t i = 0; i < row_count; i++)
            places[i] = (uint32_t)(i * part_count + part);
        vector_scatter(arena, elements,
                       parts[part] ? parts[part] : vector_nulls(arena, type, row_count), places);
    }
    return elements;
}

Vector *elements_zip(Arena *arena, const Type *type, const Vector *const *fields, size_t count) {
    Vector *structs = vector_wrap(arena, type, arena_allocate(arena, 0), count);
    structs->children = arena_copy(arena, fields, type->fields.count * sizeof *fields);
    return structs;
}

Vector *elements_field(Arena *arena, const Vector *structs, size_t field) {
    const Vector *child = structs->children[field];
    Vector *values = arena_copy(arena, child, sizeof *child);
    values->count = structs->count;
    if (!structs->validity)
        return values;
    size_t words = bitmap_words(structs->count);
    values->validity = arena_copy(arena, structs->validity, words * sizeof(uint64_t));
    for (size_t i = 0; child->validity && i < words; i++)
        values->validity[i] &= child->validity[i];
    return values;
}

const View *elements_as_bytes(Arena *arena, const Vector *elements) {
    bool is_plain = elements->type->layout == LAYOUT_STRING && !elements->type->collation;
    return is_plain ? elements->data
                    : vector_encode_keys(arena, &elements, NULL, 1, elements->count);
}

bool span_has_null(const Vector *elements, Span span) {
    for (uint32_t k = span.start; elements->validity && k < span_end(span); k++)
        if (!bitmap_get(elements->validity, k))
            return true;
    return false;
}

// ---- Results

void result_over(Call *call, const Vector *lists, const Vector *first, const Vector *second) {
    call->result->data = lists->data;
    call->result->capacity = 0;
    result_set_child(call, 0, first);
    if (second)
        result_set_child(call, 1, second);
}

void result_adopt(Call *call, const Vector *lists) {
    bool is_map = lists->type->kind == TYPE_MAP;
    result_over(call, lists, lists->children[0], is_map ? lists->children[1] : NULL);
}

void result_wrap_in_structs(Call *call, const Vector *lists, const Vector *leading) {
    const Vector *fields[3] = {leading};
    for (size_t i = 0; i < lists->type->fields.count; i++)
        fields[i + (leading != NULL)] = lists->children[i];
    const Type *type = type_child(call->type, 0);
    result_over(call, lists, elements_zip(call->scratch, type, fields, fields[0]->count), NULL);
}

Status result_set_lengths(Call *call, size_t length) {
    TRY(check_element_count(call, length * call->count));
    Span *spans = result_spans(call);
    for (size_t i = 0; i < call->count; i++)
        spans[i] = (Span){(uint32_t)(i * length), (uint32_t)length};
    return OK;
}

Status result_lay_out(Call *call, Picks *out) {
    Span *spans = result_spans(call);
    size_t total = 0;
    for (size_t i = 0; i < call->count; total += spans[i++].length)
        spans[i].start = (uint32_t)total;
    *out = (Picks){call_reserve_elements(call, total, sizeof *out->rows), total};
    return out->rows ? OK : FAILED;
}

Status result_align(Call *call, size_t count, const Vector **padded) {
    Span *spans = result_spans(call);
    for (size_t at = 0; at < count; at++)
        for (size_t i = 0; i < call->count; i++)
            spans[i].length = MAX(spans[i].length, list_at(call, call->arguments[at], i).length);
    Picks picks;
    TRY(result_lay_out(call, &picks));
    for (size_t at = 0; at < count; at++) {
        const Vector *arrays = call->arguments[at];
        for (size_t i = 0; i < call->count; i++) {
            Span span = vector_span(arrays, i);
            for (uint32_t k = 0; k < spans[i].length; k++)
                picks.rows[spans[i].start + k] = k < span.length ? span.start + k : NO_ELEMENT;
        }
        padded[at] = elements_take(call->scratch, arrays->children[0], picks.rows, picks.count);
    }
    return OK;
}

void result_reorder(Call *call, const Vector *packed, const uint32_t *rows) {
    result_adopt(call, packed);
    result_take(call, packed, rows, packed_count(packed));
}

void result_take(Call *call, const Vector *lists, const uint32_t *rows, size_t count) {
    for (size_t i = 0; i < lists->type->fields.count; i++)
        result_set_child(call, i, vector_take(call->scratch, lists->children[i], rows, count));
}

void result_keep(Call *call, const Vector *packed, const uint8_t *flags) {
    size_t count = packed_count(packed);
    uint32_t *rows = selection_buffer(call->scratch, count), kept = 0;
    uint32_t *kept_before = selection_buffer(call->scratch, count);
    for (uint32_t k = 0; k < count; k++) {
        kept_before[k] = kept;
        rows[kept] = k;
        kept += flags[k];
    }
    kept_before[count] = kept;
    Span *spans = result_spans(call);
    for (size_t i = 0; i < call->count; i++) {
        Span span = vector_span(packed, i);
        spans[i] =
            (Span){kept_before[span.start], kept_before[span_end(span)] - kept_before[span.start]};
    }
    result_take(call, packed, rows, kept);
}

void result_inherit_nulls(Call *call, size_t argument) {
    const uint64_t *given = call->arguments[argument]->validity;
    uint64_t *validity = given ? vector_writable_validity(call->scratch, call->result) : NULL;
    for (size_t i = 0; given && i < bitmap_words(call->count); i++)
        validity[i] &= given[i];
}

void result_null_where_holes(Call *call, const Vector *arrays) {
    for (size_t i = 0; arrays->children[0]->validity && i < call->count; i++)
        if (span_has_null(arrays->children[0], list_at(call, arrays, i)))
            vector_set_null(call->scratch, call->result, i);
}

// ---- Binding

const Type *empty_collection_member(const Ctx *ctx) {
    bool is_legacy = setting_flag(ctx, "spark.sql.legacy.createEmptyCollectionUsingStringType");
    return is_legacy ? &type_string : &type_void;
}

Status require_typed(const Binding *binding, size_t argument, Condition condition) {
    if (binding->arguments[argument].given->kind != TYPE_VOID)
        return OK;
    return raise_error(binding->ctx, condition,
                       "Argument %zu of `%s` cannot be a NULL that has no type. Cast it to one.",
                       argument + 1, binding->name);
}

Status bind_typed_collection(Binding *binding) {
    return require_typed(binding, 0, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE);
}

Status require_index(Binding *binding, size_t argument) {
    const Type *given = binding->arguments[argument].given;
    binding->arguments[argument].type = &type_int;
    if (type_is_integral(given) && given->kind != TYPE_BIGINT)
        return OK;
    return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                       "`%s` needs an INT as the index into an array, not \"%s\".", binding->name,
                       type_sql(binding->ctx->arena, given));
}
