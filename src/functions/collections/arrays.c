// Making arrays, and new arrays from old ones.
#include "functions/collections/lists.h"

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

const Function array_functions[] = {
    {.names = "array",
     .signature = "(elements T...) -> array<T>",
     .flags = HANDLES_NULLS | NEVER_NULL | NEVER_FAILS,
     .bind = bind_make_array,
     .kernel = make_array,
     .doc = "An array of the values, in their common type.",
     .example = {"array(7, 2.5, NULL)", "[7.0, 2.5, null]"}},
    {0},
};
