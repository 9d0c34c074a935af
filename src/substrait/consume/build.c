// Small pieces that expressions are built from.
#include "functions/coercion.h"
#include "substrait/consume/consumer.h"
#include "types/decimal.h"

Expr *expr_string(Ctx *ctx, const char *text) {
    return expr_literal(ctx, literal_string(ctx->arena, &type_string, str_of(text)));
}

// NULL unless they are decimals, maybe with integers among them.
static const Type *common_decimal(Arena *arena, ExprList values) {
    int whole = 0, scale = 0;
    bool has_decimal = false;
    FOR_EACH (value, values) {
        const Type *type = (*value)->type;
        if (!type_is_exact(type))
            return NULL;
        has_decimal |= type->kind == TYPE_DECIMAL;
        type = decimal_type_for(arena, type);
        whole = MAX(whole, type->precision - type->scale);
        scale = MAX(scale, type->scale);
    }
    return has_decimal ? decimal_type_bounded(arena, whole + scale, scale) : NULL;
}

Status unify(Ctx *ctx, const char *what, ExprList values) {
    if (values.count == 0)
        return OK;
    const Type *first = values.items[0]->type, *common = common_decimal(ctx->arena, values);
    bool are_alike = true;
    FOR_EACH (value, values)
        are_alike &= coerce_same_structure((*value)->type, first);
    if (!common && !are_alike)
        return bind_common_type(ctx, what, values);
    common = common ? common : type_as_nullable(ctx->arena, first);
    FOR_EACH (value, values)
        *value = bind_implicit_cast(ctx, *value, common);
    return OK;
}

Status convert(Ctx *ctx, const Type *to, Expr **value) {
    const Type *from = (*value)->type;
    bool has_units =
        to->kind == TYPE_YEAR_MONTH || to->kind == TYPE_DAY_TIME || to->kind == TYPE_TIME;
    if (has_units ? from->kind == to->kind : coerce_same_structure(from, to))
        return OK;
    return bind_cast(ctx, *value, to, MODE_ANSI, value);
}

Status require_boolean(Ctx *ctx, const Expr *value) {
    return value->type->kind == TYPE_BOOLEAN
               ? OK
               : raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                             "The condition \"%s\" is not a BOOLEAN, but %s.", value->label,
                             type_sql(ctx->arena, value->type));
}

Status negate(Ctx *ctx, Expr **test) { return bind_call(ctx, "not", EXPRS(ctx, *test), test); }

Status build_comparison(Ctx *ctx, const char *symbol, Expr *left, Expr *right, Expr **out) {
    ExprList operands = EXPRS(ctx, left, right);
    TRY(unify(ctx, symbol, operands));
    return bind_call(ctx, symbol, operands, out);
}

Status build_case(Ctx *ctx, ExprList inputs, Expr **out) {
    ExprList results = {0};
    for (size_t i = 0; i < inputs.count; i++) {
        if (i % 2 == 0 && i + 1 < inputs.count)
            TRY(require_boolean(ctx, inputs.items[i]));
        else
            list_push(ctx->arena, &results, inputs.items[i]);
    }
    TRY(unify(ctx, "if_then", results));
    for (size_t i = 0; i < results.count; i++)
        inputs.items[MIN(2 * i + 1, inputs.count - 1)] = results.items[i];
    *out = inputs.count == 1 ? inputs.items[0] : expr_case(ctx, inputs);
    return OK;
}

Status null_if_any_is(Ctx *ctx, ExprList arguments, Expr **value) {
    ExprList tests = {0};
    FOR_EACH (argument, arguments) {
        Expr *test;
        if (!(*argument)->nullable)
            continue;
        TRY(bind_call(ctx, "isnull", EXPRS(ctx, expr_copy(ctx, *argument)), &test));
        list_push(ctx->arena, &tests, test);
    }
    if (tests.count > 0)
        *value =
            expr_case(ctx, EXPRS(ctx, expr_or(ctx, tests), expr_null(ctx, (*value)->type), *value));
    return OK;
}

Status build_record(Ctx *ctx, ExprList values, Expr **out) {
    ExprList arguments = {0};
    for (size_t i = 0; i < values.count; i++) {
        list_push(ctx->arena, &arguments, expr_string(ctx, position_name(ctx->arena, i)));
        list_push(ctx->arena, &arguments, values.items[i]);
    }
    return bind_call(ctx, "named_struct", arguments, out);
}

Status build_list(Ctx *ctx, ExprList values, Expr **out) {
    TRY(unify(ctx, "list", values));
    return bind_call(ctx, "array", values, out);
}

Status build_map(Ctx *ctx, ExprList keys, ExprList values, Expr **out) {
    TRY(unify(ctx, "map", keys));
    TRY(unify(ctx, "map", values));
    ExprList arguments = {0};
    for (size_t i = 0; i < keys.count; i++) {
        list_push(ctx->arena, &arguments, keys.items[i]);
        list_push(ctx->arena, &arguments, values.items[i]);
    }
    return bind_call(ctx, "map", arguments, out);
}

Status require_key(Consumer *consumer, const Expr *key) {
    return type_is_orderable(key->type)
               ? OK
               : raise_error(consumer->ctx, E_EXPRESSION_TYPE_IS_NOT_ORDERABLE,
                             "\"%s\" cannot be a key, because the type %s has no order.",
                             key->label, type_sql(consumer->arena, key->type));
}
