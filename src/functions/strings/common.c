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

bool call_grow_text(Call *call, size_t extra) {
    Text *text = &call->text;
    size_t needed = text->length + extra + 1;
    if (needed > VIEW_MAX_LENGTH)
        return call_reserve_bytes(call, needed) != NULL;
    char *room = arena_reserve(call->ctx, text->arena, 2 * needed);
    if (!room)
        return false;
    copy_bytes(room, text->data, text->length);
    *text = (Text){text->arena, room, text->length, 2 * needed};
    return true;
}

bool binding_keep_binary(Binding *binding) {
    Argument *end = binding->arguments + binding->count;
    if (binding->count == 0)
        return false;
    for (const Argument *at = binding->arguments; at < end; at++)
        if (at->type->kind == TYPE_STRING && at->given->kind != TYPE_BINARY && !at->defaulted)
            return false;
    for (Argument *at = binding->arguments; at < end; at++)
        if (at->type->kind == TYPE_STRING)
            at->type = &type_binary;
    if (binding->result->kind == TYPE_STRING)
        binding->result = &type_binary;
    return true;
}
