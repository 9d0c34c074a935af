// Joining values end to end.
#include "base/settings.h"
#include "functions/collections/lists.h"
#include "functions/strings/common.h"

// ---- concat, a column at a time: the lengths first, so that one allocation serves the batch

static Status concat_strings(Call *call) {
    size_t count = call->count, total = 1;
    size_t *lengths = NEW_ARRAY(call->scratch, size_t, count);
    for (size_t part = 0; part < call->argument_count; part++) {
        const View *views = call->arguments[part]->data;
        for (size_t i = 0; i < count; i++)
            lengths[i] += views[i].length;
    }
    char **ends = RAW_ARRAY(call->scratch, char *, count);
    for (size_t i = 0; i < count; i++) {
        if (lengths[i] > VIEW_MAX_LENGTH && !call_reserve_bytes(call, lengths[i]))
            return FAILED;
        total += lengths[i];
    }
    char *room = arena_reserve(call->ctx, call->scratch, total);
    if (!room)
        return FAILED;
    for (size_t i = 0; i < count; room += lengths[i++])
        ends[i] = room;
    for (size_t part = 0; part < call->argument_count; part++) {
        const View *views = call->arguments[part]->data;
        for (size_t i = 0; i < count; i++)
            ends[i] = copy_str(ends[i], view_str(&views[i]));
    }
    View *results = call->result->data;
    for (size_t i = 0; i < count; i++)
        results[i] = view_of((Str){ends[i] - lengths[i], lengths[i]});
    return OK;
}

static Status concat_arrays(Call *call) {
    const Vector *arrays;
    TRY(lists_concatenate(call, call->arguments, call->argument_count, &arrays));
    result_adopt(call, arrays);
    return OK;
}

static Status bind_concat(Binding *binding) {
    if (!setting_flag(binding->ctx, "spark.sql.function.concatBinaryAsString"))
        binding_keep_binary(binding);
    return OK;
}

static Status bind_concat_arrays(Binding *binding) {
    for (size_t i = 0; i < binding->count; i++)
        if (binding->arguments[i].given->kind != TYPE_ARRAY)
            return raise_error(binding->ctx, E_DATATYPE_MISMATCH__DATA_DIFF_TYPES,
                               "`concat` joins an array only to other arrays.");
    return OK;
}

// ---- concat_ws

INLINE bool append_separated(Row row, const Vector *strings, size_t index, bool *is_first) {
    if (!vector_is_valid(strings, index))
        return true;
    bool appended = (*is_first || row_append(row, arg_str(row, 0))) &&
                    row_append(row, vector_string(strings, index));
    *is_first = false;
    return appended;
}

INLINE bool concat_ws_row(Row row) {
    if (arg_is_null(row, 0))
        return put_null(row);
    row_text(row);
    bool is_first = true;
    for (size_t part = 1; part < row.call->argument_count; part++) {
        const Vector *strings = arg_vector(row, part);
        Span span = {(uint32_t)row.index, 1};
        if (strings->type->kind == TYPE_ARRAY) {
            span = arg_is_null(row, part) ? (Span){0} : arg_span(row, part);
            strings = strings->children[0];
        }
        for (size_t i = span.start; i < span.start + span.length; i++)
            if (!append_separated(row, strings, i, &is_first))
                return false;
    }
    return put_text(row);
}

KERNEL(concat_ws, map_rows, concat_ws_row)

static Status bind_concat_ws(Binding *binding) {
    binding->nullable = binding->arguments[0].nullable;
    return OK;
}

// ---- elt

INLINE bool elt_row(Row row) {
    if (arg_is_null(row, 0))
        return put_null(row);
    int32_t index = arg_int32(row, 0);
    size_t count = row.call->argument_count - 1;
    if (index < 1 || (size_t)index > count)
        return row_fail(row, E_INVALID_ARRAY_INDEX, "`elt` was asked for value %d of %zu.", index,
                        count);
    return arg_is_null(row, (size_t)index) ? put_null(row)
                                           : PUT(View, row, *arg_view(row, (size_t)index));
}

KERNEL(elt, map_rows, elt_row)

static Status bind_elt(Binding *binding) {
    if (!setting_flag(binding->ctx, "spark.sql.function.eltOutputAsString"))
        binding_keep_binary(binding);
    return OK;
}

const Function string_concat_functions[] = {
    {.names = "concat",
     .signature = "(values string...) -> string",
     .flags = NEVER_FAILS,
     .bind = bind_concat,
     .kernel = concat_strings,
     .doc = "Strings, binary values or arrays, joined end to end; NULL if any is. Also `a || b`.",
     .example = {"concat('fire', 'steel')", "firesteel"}},
    {.names = "concat",
     .signature = "(first T:array, rest T...) -> T",
     .bind = bind_concat_arrays,
     .kernel = concat_arrays},
    {.names = "concat_ws",
     .signature = "(separator string, values string|array<string>...) -> string",
     .flags = NEVER_FAILS | HANDLES_NULLS,
     .bind = bind_concat_ws,
     .kernel = concat_ws,
     .doc =
         "Strings, and the elements of arrays, with `separator` between them. NULLs are skipped.",
     .example = {"concat_ws('-', 'a', NULL, array('b', 'c'))", "a-b-c"}},
    {.names = "elt",
     .signature = "(n int, first string, rest string...) -> string",
     .flags = HANDLES_NULLS | ALWAYS_NULLABLE,
     .bind = bind_elt,
     .kernel = elt,
     .doc = "The `n`th of the other arguments, counting from 1.",
     .example = {"elt(2, 'flint', 'steel')", "steel"}},
    {0},
};
