#include "functions/strings/common.h"

static bool is_supported(const CollationTraits *traits, CollationSupport support) {
    if (support == COLLATIONS_SIMPLE)
        return traits->kind != COLLATOR_ICU && !traits->trims;
    return traits->ignores_case || !traits->ignores_accents;
}

Status require_collation(Binding *binding, CollationSupport support) {
    const char *collation = binding->arguments[0].type->collation;
    if (is_supported(&collator_of(collation)->traits, support))
        return OK;
    return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                       "`%s` does not work under the collation %s.", binding->name, collation);
}

Status bind_searchable(Binding *binding) {
    return require_collation(binding, COLLATIONS_SEARCHABLE);
}

Status bind_simple_collation(Binding *binding) {
    return require_collation(binding, COLLATIONS_SIMPLE);
}

Function *binding_own_function(Binding *binding) {
    Function *copy = arena_copy(binding->ctx->arena, binding->function, sizeof *copy);
    binding->function = copy;
    return copy;
}
