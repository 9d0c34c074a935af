// Giving a string a collation, and asking which it has.
#include "functions/strings/common.h"
#include "types/collation.h"

#define QUALIFIER "SYSTEM.BUILTIN."

static Status collate(Call *call) {
    call->result->data = call->arguments[0]->data;
    return OK;
}

static Status bind_collate(Binding *binding) {
    Ctx *ctx = binding->ctx;
    Argument *argument = &binding->arguments[1];
    Str name = {0};
    if (!argument->foldable && argument->given->kind == TYPE_STRING)
        return raise_error(ctx, E_NON_FOLDABLE_ARGUMENT,
                           "The name of a collation must be a constant.");
    if (argument->given->kind == TYPE_STRING)
        TRY(binding_str(binding, 1, &name));
    if (!name.data)
        return raise_error(ctx, E_UNEXPECTED_INPUT_TYPE,
                           "The name of a collation must be a string.");
    Str qualifier = STR(QUALIFIER);
    if (name.length > qualifier.length &&
        str_equal_ignoring_case(str_slice(name, 0, qualifier.length), qualifier))
        name = str_from(name, qualifier.length);
    argument->label = str_copy(ctx->arena, name);
    const char *collation;
    TRY(collation_resolve(ctx, argument->label, &collation));
    binding->result = type_string_of(ctx->arena, STRING_PLAIN, 0, collation);
    binding->count = 1;
    return OK;
}

static Status bind_collation(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    const char *collation = binding->arguments[0].type->collation;
    const char *name =
        collation_is_indeterminate(collation)
            ? collation
            : arena_printf(arena, QUALIFIER "%s", collation ? collation : "UTF8_BINARY");
    binding->value = literal_string(arena, &type_string, str_of(name));
    return OK;
}

const Function collate_functions[] = {
    {.names = "collate",
     .signature = "(str strict text, collation text) -> ?",
     .flags = NEVER_FAILS,
     .bind = bind_collate,
     .kernel = collate,
     .doc = "`str`, to be compared under the named collation. Also `str COLLATE name`.",
     .example = {"'Flint' COLLATE UTF8_LCASE = 'FLINT'", "true"}},
    {.names = "collation",
     .signature = "(str strict string) -> text",
     .bind = bind_collation,
     .doc = "The full name of the collation of `str`.",
     .example = {"collation('å' COLLATE sv_ci)", "SYSTEM.BUILTIN.sv_CI"}},
    {0},
};
