// Making structs, and reading their fields.
#include "functions/operators/structs.h"

#include "functions/collections/lists.h"

static Status get_field(Call *call) {
    size_t field = (size_t)vector_integer(call->constants[1], 0);
    call->result = elements_field(call->scratch, call->arguments[0], field);
    return OK;
}

const Function get_field_function = {
    .names = "get_field",
    .signature = "(expr struct, position const int) -> ?",
    .flags = NEVER_FAILS | KEEPS_LITERALS | INTERNAL,
    .role = ROLE_GET_FIELD,
    .kernel = get_field,
};

static Status make_struct(Call *call) {
    for (size_t i = 0; i < call->type->fields.count; i++)
        call->result->children[i] =
            (Vector *)vector_flatten(call->scratch, call->arguments[2 * i + 1]);
    return OK;
}

static Status field_name(Binding *binding, size_t index, const char **out) {
    Ctx *ctx = binding->ctx;
    const Argument *argument = &binding->arguments[index];
    if (!argument->foldable || argument->given->kind != TYPE_STRING)
        return raise_error(ctx, E_DATATYPE_MISMATCH__CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING,
                           "A field's name must be a constant string, and %s is not.",
                           argument->label);
    const Vector *name;
    TRY(binding_constant(binding, index, &name));
    if (!vector_is_valid(name, 0))
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_NULL,
                           "A field's name cannot be NULL.");
    *out = str_copy(ctx->arena, vector_string(name, 0));
    return OK;
}

static Status bind_named_struct(Binding *binding) {
    Ctx *ctx = binding->ctx;
    if (binding->count % 2 != 0)
        return raise_error(
            ctx, E_WRONG_NUM_ARGS__WITHOUT_SUGGESTION,
            "`named_struct` takes names and values in pairs, but was given %zu arguments.",
            binding->count);
    FieldList fields = {0};
    for (size_t i = 0; i < binding->count; i += 2) {
        const Argument *value = &binding->arguments[i + 1];
        Field field = {
            .type = value->type, .nullable = value->nullable, .metadata = value->metadata};
        TRY(field_name(binding, i, &field.name));
        list_push(ctx->arena, &fields, field);
    }
    binding->result = type_struct(ctx->arena, fields);
    return OK;
}

const Function struct_functions[] = {
    {.names = "struct",
     .signature = "(fields any...) -> ?",
     .rewrite = "struct(fields)", // the analyzer names the fields, and calls named_struct
     .doc = "A struct of the values. A field is named after its column or alias, or else `colN`.",
     .example = {"struct(7, 'flint' AS kind).kind", "flint"}},
    {.names = "named_struct",
     .signature = "(names_and_values any...) -> ?",
     .flags = HANDLES_NULLS | NEVER_NULL | NEVER_FAILS | KEEPS_LITERALS,
     .bind = bind_named_struct,
     .kernel = make_struct,
     .doc = "A struct from a name and a value for each field.",
     .example = {"named_struct('kind', 'flint', 'sparks', 7)", "{flint, 7}"}},
    {0},
};
