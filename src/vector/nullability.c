#include "vector/nullability.h"

static bool may_break_promise(const Field *field, const Vector *vector) {
    for (size_t i = 0; i < field->type->fields.count; i++)
        if (may_break_promise(&field->type->fields.items[i], vector->children[i]))
            return true;
    return !field->nullable && vector->validity;
}

// What lies under a NULL does not count.
static bool keeps_promise(const Field *field, const Vector *vector, Span rows) {
    const Type *type = field->type;
    for (uint32_t row = rows.start; row < rows.start + rows.length; row++) {
        if (!vector_is_valid(vector, row)) {
            if (!field->nullable)
                return false;
            continue;
        }
        Span parts = type->layout == LAYOUT_LIST ? vector_span(vector, row) : (Span){row, 1};
        for (size_t i = 0; i < type->fields.count; i++)
            if (!keeps_promise(&type->fields.items[i], vector->children[i], parts))
                return false;
    }
    return true;
}

Status vector_check_nulls(Ctx *ctx, const Field *field, const Vector *vector) {
    if (may_break_promise(field, vector) &&
        !keeps_promise(field, vector, (Span){0, (uint32_t)vector->count}))
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The column `%s` has a NULL where its schema allows none.", field->name);
    return OK;
}
