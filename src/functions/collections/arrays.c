// Making arrays, and new arrays from old ones.
#include "base/settings.h"
#include "functions/collections/lists.h"
#include "functions/strings/common.h"

// ---- array

static Status make_array(Call *call) {
    TRY(result_set_lengths(call, call->argument_count));
    result_set_child(call, 0,
                     elements_interleave(call->scratch, type_child(call->type, 0), call->arguments,
                                         call->argument_count, call->count));
    return OK;
}

static Status bind_make_array(Binding *binding) {
    bool has_nulls = false;
    for (size_t i = 0; i < binding->count; i++)
        has_nulls |= binding->arguments[i].nullable;
    const Type *element =
        binding->count > 0 ? binding->arguments[0].type : empty_collection_member(binding->ctx);
    binding->result = type_array(binding->ctx->arena, element, has_nulls);
    return OK;
}

// ---- array_repeat

static Status repeat(Call *call) {
    result_inherit_nulls(call, 1);
    const int32_t *counts = call->arguments[1]->data;
    Span *spans = result_spans(call);
    for (size_t i = 0; i < call->count; i++) {
        spans[i].length = vector_is_valid(call->result, i) ? (uint32_t)MAX(counts[i], 0) : 0;
        if (spans[i].length > LIST_MAX_LENGTH)
            return raise_list_too_long(call);
    }
    Picks picks;
    TRY(result_lay_out(call, &picks));
    for (uint32_t i = 0; i < call->count; i++)
        rows_fill(picks.rows + spans[i].start, spans[i].length, i, 0);
    result_set_child(call, 0,
                     vector_take(call->scratch, call->arguments[0], picks.rows, picks.count));
    return OK;
}

static Status bind_repeat(Binding *binding) {
    const Argument *element = &binding->arguments[0];
    binding->result = type_array(binding->ctx->arena, element->type, element->nullable);
    binding->nullable = binding->arguments[1].nullable;
    return OK;
}

// ---- Adding an element

// Where the new element goes, and where the old ones begin if they are behind it.
typedef struct {
    int64_t place, first_old;
} Insertion;

// Position -1 is behind the last element, or with `legacy` before it.
INLINE Insertion insertion_at(int64_t position, int64_t length, bool legacy) {
    int64_t place = position > 0 ? position - 1 : length + position + !legacy;
    return place < 0 ? (Insertion){0, -place} : (Insertion){place, 0};
}

// Without `positions`, every row has the same one.
static Status insert_elements(Call *call, const int32_t *positions, int32_t position) {
    bool legacy = *(const bool *)call->bound;
    result_inherit_nulls(call, 0);
    const Vector *arrays, *values = call->arguments[call->argument_count - 1];
    TRY(lists_pack(call, call->arguments[0], &arrays));
    Insertion *insertions = RAW_ARRAY(call->scratch, Insertion, call->count);
    Span *spans = result_spans(call);
    for (size_t i = 0; i < call->count; i++) {
        if (!vector_is_valid(call->result, i))
            continue;
        if (positions && positions[i] == 0)
            return raise_index_of_zero(call);
        uint32_t length = vector_span(arrays, i).length;
        Insertion at = insertions[i] =
            insertion_at(positions ? positions[i] : position, length, legacy);
        spans[i].length = (uint32_t)(MAX(at.place, at.first_old + length) + 1);
    }
    Picks picks;
    TRY(result_lay_out(call, &picks));
    memset(picks.rows, 0xFF, picks.count * sizeof *picks.rows); // NO_ELEMENT, in any gap
    for (size_t i = 0; i < call->count; i++) {
        if (spans[i].length == 0)
            continue;
        Span old = vector_span(arrays, i);
        uint32_t *rows = picks.rows + spans[i].start;
        for (uint32_t k = 0; k < old.length; k++)
            rows[insertions[i].first_old + k + (k >= insertions[i].place)] = old.start + k;
        rows[insertions[i].place] = (uint32_t)(packed_count(arrays) + i);
    }
    const Vector *pool =
        vector_concatenate(call->scratch, values->type,
                           LIST_OF(call->scratch, VectorList, arrays->children[0], values));
    result_set_child(call, 0, elements_take(call->scratch, pool, picks.rows, picks.count));
    return OK;
}

KERNEL(append, insert_elements, NULL, -1)
KERNEL(prepend, insert_elements, NULL, 1)

static Status insert(Call *call) {
    result_inherit_nulls(call, 1);
    return insert_elements(call, call->arguments[1]->data, 0);
}

static Status bind_append(Binding *binding) {
    Ctx *ctx = binding->ctx;
    binding->nullable = binding->arguments[0].nullable;
    binding->data =
        NEW(ctx->arena, bool, setting_flag(ctx, "spark.sql.legacy.negativeIndexInArrayInsert"));
    return bind_typed_collection(binding);
}

static Status bind_insert(Binding *binding) {
    TRY(require_typed(binding, 0, E_DATATYPE_MISMATCH__ARRAY_FUNCTION_DIFF_TYPES));
    TRY(require_index(binding, 1));
    TRY(bind_append(binding));
    binding->nullable |= binding->arguments[1].nullable;
    return OK;
}

// ---- Parts of an array

INLINE bool slice_row(Row row) {
    Span span = arg_span(row, 0);
    int64_t start = arg_int32(row, 1), length = arg_int32(row, 2);
    if (unlikely(start == 0 || length < 0))
        return raise_as(row.call->ctx, EXCEPTION_RUNTIME,
                        start == 0 ? E_INVALID_PARAMETER_VALUE__START
                                   : E_INVALID_PARAMETER_VALUE__LENGTH,
                        start == 0 ? "`slice` cannot start at 0: the first element is 1."
                                   : "The length for `slice` cannot be negative.") == OK;
    start += start > 0 ? -1 : (int64_t)span.length;
    if (start < 0 || start >= span.length)
        return put_span(row, (Span){0});
    return put_span(
        row, (Span){span.start + (uint32_t)start, (uint32_t)MIN(length, span.length - start)});
}

static Status slice(Call *call) {
    result_set_child(call, 0, call->arguments[0]->children[0]);
    return map_rows(call, slice_row);
}

static Status compact(Call *call) {
    const Vector *arrays;
    TRY(lists_pack(call, call->arguments[0], &arrays));
    uint8_t *keep = RAW_ARRAY(call->scratch, uint8_t, packed_count(arrays));
    for (size_t k = 0; k < packed_count(arrays); k++)
        keep[k] = vector_is_valid(arrays->children[0], k);
    result_keep(call, arrays, keep);
    return OK;
}

// ---- Several arrays into one

static Status flatten(Call *call) {
    const Vector *outer = call->arguments[0], *inner = outer->children[0];
    result_null_where_holes(call, outer);
    for (size_t i = 0; i < call->count; i++) {
        Span span = list_at(call, outer, i);
        size_t length = 0;
        for (uint32_t k = span.start; k < span_end(span); k++)
            length += vector_span(inner, k).length;
        result_spans(call)[i].length = (uint32_t)MIN(length, UINT32_MAX);
    }
    Picks picks;
    TRY(result_lay_out(call, &picks));
    uint32_t *end = picks.rows;
    for (size_t i = 0; i < call->count; i++) {
        Span span = list_at(call, outer, i);
        for (uint32_t k = span.start; k < span_end(span); k++)
            end = span_list_rows(end, vector_span(inner, k));
    }
    result_take(call, inner, picks.rows, picks.count);
    return OK;
}

static Status bind_flatten(Binding *binding) {
    const Field *inner = argument_member(binding, 0, 0);
    if (inner->type->kind != TYPE_ARRAY)
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "`flatten` needs an array of arrays, not \"%s\".",
                           type_sql(binding->ctx->arena, binding->arguments[0].given));
    binding->nullable |= inner->nullable;
    return OK;
}

static Status zip(Call *call) {
    if (call->argument_count == 0)
        return OK;
    const Vector **fields = RAW_ARRAY(call->scratch, const Vector *, call->argument_count);
    TRY(result_align(call, call->argument_count, fields));
    result_set_child(
        call, 0, elements_zip(call->scratch, type_child(call->type, 0), fields, fields[0]->count));
    return OK;
}

static Status bind_zip(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    FieldList fields = {0};
    for (size_t i = 0; i < binding->count; i++) {
        const char *name = binding->arguments[i].name;
        list_push(arena, &fields,
                  (Field){name ? name : arena_printf(arena, "%zu", i),
                          argument_member(binding, i, 0)->type, true});
    }
    binding->result = type_array(arena, type_struct(arena, fields), false);
    return OK;
}

// ---- array_join

INLINE bool join_row(Row row) {
    const Vector *elements = arg_vector(row, 0)->children[0];
    Span span = arg_span(row, 0);
    bool replaces_nulls = row.call->argument_count > 2;
    Str delimiter = STR("");
    row_text(row);
    for (uint32_t k = span.start; k < span_end(span); k++) {
        bool is_valid = vector_is_valid(elements, k);
        if (!is_valid && !replaces_nulls)
            continue;
        if (!row_append(row, delimiter) ||
            !row_append(row, is_valid ? vector_string(elements, k) : arg_str(row, 2)))
            return false;
        delimiter = arg_str(row, 1);
    }
    return put_text(row);
}

KERNEL(join, map_rows, join_row)

const Function array_functions[] = {
    {.names = "array",
     .signature = "(elements T...) -> array<T>",
     .flags = HANDLES_NULLS | NEVER_NULL | NEVER_FAILS,
     .bind = bind_make_array,
     .kernel = make_array,
     .doc = "An array of the values, in their common type.",
     .example = {"array(7, 2.5, NULL)", "[7.0, 2.5, null]"}},
    {.names = "array_repeat",
     .signature = "(element T, count strict int) -> array<T>",
     .flags = HANDLES_NULLS,
     .bind = bind_repeat,
     .kernel = repeat,
     .doc = "An array of `count` copies of `element`.",
     .example = {"array_repeat('oak', 2)", "[oak, oak]"}},
    {.names = "array_append",
     .signature = "(array array<T>, element strict T) -> array<T>",
     .flags = HANDLES_NULLS | NEVER_FAILS,
     .bind = bind_append,
     .kernel = append,
     .doc = "The array with `element` added at the end.",
     .example = {"array_append(array(7, 4), 9)", "[7, 4, 9]"}},
    {.names = "array_prepend",
     .signature = "(array array<T>, element strict T) -> array<T>",
     .flags = HANDLES_NULLS | NEVER_FAILS,
     .bind = bind_append,
     .kernel = prepend,
     .doc = "The array with `element` added at the start.",
     .example = {"array_prepend(array(7, 4), 9)", "[9, 7, 4]"}},
    {.names = "array_insert",
     .signature = "(array array<T>, index integral, element strict T) -> array<T>",
     .flags = HANDLES_NULLS,
     .bind = bind_insert,
     .kernel = insert,
     .doc = "The array with `element` at `index`, counting from 1 or back from -1. NULLs fill any "
            "gap.",
     .example = {"array_insert(array(7, 4), 4, 9)", "[7, 4, null, 9]"}},
    {.names = "slice",
     .signature = "(array array, start int, length int) -> $1",
     .kernel = slice,
     .doc = "Up to `length` elements from `start`, which counts from 1 or back from -1.",
     .example = {"slice(array(7, 4, 9), -2, 5)", "[4, 9]"}},
    {.names = "array_compact",
     .signature = "(array array<T>) -> array<T not null>",
     .flags = NEVER_FAILS,
     .kernel = compact,
     .doc = "The array without its NULLs.",
     .example = {"array_compact(array(7, NULL, 9))", "[7, 9]"}},
    {.names = "flatten",
     .signature = "(arrays array<T>) -> T",
     .bind = bind_flatten,
     .kernel = flatten,
     .doc = "The arrays in an array, joined end to end; NULL if any is.",
     .example = {"flatten(array(array(7, 4), array(9)))", "[7, 4, 9]"}},
    {.names = "arrays_zip",
     .signature = "(arrays array...) -> ?",
     .flags = NEVER_FAILS,
     .bind = bind_zip,
     .kernel = zip,
     .doc = "A struct of the elements at each position. NULLs pad the shorter arrays.",
     .example = {"arrays_zip(array('oak', 'ash'), array(3))", "[{oak, 3}, {ash, null}]"}},
    {.names = "array_join",
     .signature =
         "(array array<string>, delimiter strict string, for_null strict string?) -> string",
     .kernel = join,
     .doc = "The elements as text, with `delimiter` between. NULLs are left out, or become "
            "`for_null`.",
     .example = {"array_join(array('oak', NULL, 'ash'), '/')", "oak/ash"}},
    {0},
};
