#include "functions/operators/operands.h"

#include "base/settings.h"
#include "functions/coercion.h"
#include "types/decimal.h"

Status operand_decimal_type(Binding *binding, size_t index, const Type **out) {
    const Argument *argument = &binding->arguments[index];
    Arena *arena = binding->ctx->arena;
    *out = decimal_type_for(arena, argument->given);
    if (!argument->literal || !type_is_integral(argument->given) ||
        argument->given->kind == TYPE_TINYINT)
        return OK;
    const Vector *literal;
    TRY(binding_constant(binding, index, &literal));
    if (vector_is_valid(literal, 0))
        *out = type_decimal(arena, decimal_digits(vector_integer(literal, 0)), 0);
    return OK;
}

Status operands_common_type(Binding *binding, const Type **out) {
    const Type *types[2] = {binding->arguments[0].given, binding->arguments[1].given};
    for (size_t i = 0; i < 2; i++)
        if (type_is_integral(types[i]) && binding->arguments[1 - i].given->kind == TYPE_DECIMAL)
            TRY(operand_decimal_type(binding, i, &types[i]));
    *out = coerce_for_comparison(binding->ctx, types[0], types[1]);
    return *out ? OK : raise_operands_differ(binding);
}

Status operands_arithmetic_type(Binding *binding, const Type **out) {
    const Type *a = binding->arguments[0].given, *b = binding->arguments[1].given;
    if (binding->ctx->settings->ansi || (a->kind != TYPE_STRING && b->kind != TYPE_STRING))
        return operands_common_type(binding, out);
    const Type *other = a->kind == TYPE_STRING ? b : a;
    *out = &type_double;
    return type_is_numeric(other) || other->kind == TYPE_STRING || other->kind == TYPE_VOID
               ? OK
               : raise_operands_differ(binding);
}

Status raise_operands_differ(const Binding *binding) {
    Ctx *ctx = binding->ctx;
    return raise_error(
        ctx, E_DATATYPE_MISMATCH__BINARY_OP_DIFF_TYPES,
        "The operands of `%s` have types that do not go together: \"%s\" and \"%s\".",
        binding->name, type_sql(ctx->arena, binding->arguments[0].given),
        type_sql(ctx->arena, binding->arguments[1].given));
}

Status raise_operand_type(const Binding *binding, const Type *type, const char *wanted) {
    Ctx *ctx = binding->ctx;
    return raise_error(ctx,
                       binding->count == 1 ? E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE
                                           : E_DATATYPE_MISMATCH__BINARY_OP_WRONG_TYPE,
                       "`%s` takes %s, not \"%s\".", binding->name, wanted,
                       type_sql(ctx->arena, type));
}

void operands_cast(Binding *binding, const Type *type) {
    for (size_t i = 0; i < binding->count; i++)
        binding->arguments[i].type = type;
}

const int64_t *decimal_narrow_values(Arena *arena, const Vector *vector) {
    if (vector->type->layout == LAYOUT_INT64 || vector->encoding == ENCODING_NARROW)
        return vector->data;
    const int64_t *halves = vector->data;
    int64_t *narrow = RAW_ARRAY(arena, int64_t, vector->count), excess = 0;
    for (size_t i = 0, count = vector->count; i < count; i++) {
        narrow[i] = halves[2 * i];
        excess |= halves[2 * i + 1] ^ halves[2 * i] >> 63;
    }
    return excess ? NULL : narrow;
}
