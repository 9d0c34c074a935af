#include "eval/collation_precedence.h"

typedef enum { STRENGTH_DEFAULT, STRENGTH_IMPLICIT, STRENGTH_EXPLICIT } Strength;

static const Type *string_within(const Type *type) {
    while (type->kind == TYPE_ARRAY || type->kind == TYPE_MAP)
        type = type_child(type, 0);
    return type->kind == TYPE_STRING ? type : NULL;
}

static Strength strength_of(const Expr *expr) {
    if (expr->kind == EXPR_COLUMN || expr->kind == EXPR_VARIABLE || expr->kind == EXPR_SUBQUERY)
        return STRENGTH_IMPLICIT;
    if (expr->kind == EXPR_CALL && strcmp(expr->call.name, "collate") == 0)
        return STRENGTH_EXPLICIT;
    Strength strength = STRENGTH_DEFAULT;
    FOR_EACH (input, expr->inputs)
        if (type_contains((*input)->type, TYPE_STRING)) {
            Strength other = strength_of(*input);
            strength = MAX(strength, other);
        }
    return strength;
}

static const char *collation_shown(const char *collation) {
    return collation ? collation : "UTF8_BINARY";
}

Status collation_of_values(Ctx *ctx, const char *what, ExprList values, const char **out) {
    const Type *winner = NULL, *rival = NULL;
    Strength best = STRENGTH_DEFAULT;
    FOR_EACH (value, values) {
        const Type *string = string_within((*value)->type);
        if (!string)
            continue;
        Strength strength = strength_of(*value);
        if (!winner || strength > best) {
            winner = string;
            rival = NULL;
            best = strength;
        } else if (strength == best && strcmp(collation_shown(string->collation),
                                              collation_shown(winner->collation)) != 0) {
            rival = string;
        }
    }
    *out = winner ? winner->collation : NULL;
    if (!rival)
        return OK;
    return raise_error(ctx,
                       best == STRENGTH_EXPLICIT ? E_COLLATION_MISMATCH__EXPLICIT
                                                 : E_INDETERMINATE_COLLATION_IN_EXPRESSION,
                       "`%s` mixes the collations %s and %s. Choose one with COLLATE.", what,
                       collation_shown(winner->collation), collation_shown(rival->collation));
}

const Type *type_with_collation(Arena *arena, const Type *type, const char *collation) {
    if (!string_within(type))
        return type;
    if (type->kind == TYPE_STRING)
        return type_string_of(arena, STRING_PLAIN, 0, collation);
    const Type *inner = type_with_collation(arena, type_child(type, 0), collation);
    const Field *last = &type->fields.items[type->fields.count - 1];
    return type->kind == TYPE_ARRAY ? type_array(arena, inner, last->nullable)
                                    : type_map(arena, inner, last->type, last->nullable);
}
