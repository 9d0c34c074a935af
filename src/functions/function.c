#include "functions/function.h"

Status binding_str(Binding *binding, size_t index, Str *out) {
    const Vector *literal;
    TRY(binding_constant(binding, index, &literal));
    *out = vector_is_valid(literal, 0) ? vector_string(literal, 0) : (Str){0};
    return OK;
}

// NULL counts as zero.
Status binding_integer(Binding *binding, size_t index, int64_t *out) {
    const Vector *literal;
    TRY(binding_constant(binding, index, &literal));
    *out = vector_is_valid(literal, 0) ? (int64_t)vector_integer(literal, 0) : 0;
    return OK;
}

Function *binding_own_function(Binding *binding) {
    Function *copy = arena_copy(binding->ctx->arena, binding->function, sizeof *copy);
    binding->function = copy;
    return copy;
}

Status binding_require_order(const Binding *binding, const Type *type) {
    if (type_is_orderable(type))
        return OK;
    return raise_error(binding->ctx, E_DATATYPE_MISMATCH__INVALID_ORDERING_TYPE,
                       "`%s` must compare values, and the type \"%s\" has no order.", binding->name,
                       type_sql(binding->ctx->arena, type));
}
