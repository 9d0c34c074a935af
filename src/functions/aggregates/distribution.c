#include "functions/aggregates/distribution.h"

#include "types/decimal.h"
#include "vector/integers.h"

#include <stdlib.h>

const double *distribution_values(Arena *arena, const Vector *values) {
    const Type *type = values->type;
    if (type->layout == LAYOUT_DOUBLE)
        return values->data;
    double *doubles = RAW_ARRAY(arena, double, values->count);
    if (type->layout == LAYOUT_FLOAT) {
        for (size_t i = 0; i < values->count; i++)
            doubles[i] = ((const float *)values->data)[i];
    } else if (type->layout == LAYOUT_INT128) {
        for (size_t i = 0; i < values->count; i++)
            doubles[i] = decimal_to_double(((const int128_t *)values->data)[i], type->scale);
    } else {
        const int64_t *integers = vector_widen_integers(arena, values);
        for (size_t i = 0; i < values->count; i++)
            doubles[i] =
                type->scale > 0 ? decimal_to_double(integers[i], type->scale) : (double)integers[i];
    }
    return doubles;
}

void distribution_append(Arena *arena, Vector *values, double value) {
    const Type *type = values->type;
    int128_t unscaled;
    if (type_is_floating(type))
        vector_append_double(arena, values, value);
    else if (type->kind != TYPE_DECIMAL)
        vector_append_integer(arena, values, value >= 0x1p63 ? INT64_MAX : (int64_t)value);
    else if (decimal_from_double(value, type->scale, &unscaled) &&
             decimal_fits(unscaled, type->precision))
        vector_append_integer(arena, values, unscaled);
    else
        vector_append_null(arena, values);
}

static int compare_doubles(const void *a, const void *b) {
    return double_compare(*(const double *)a, *(const double *)b);
}

void distribution_sort(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
}

Status fractions_bind(Binding *binding, size_t at, const Type *result, Fractions *out) {
    Ctx *ctx = binding->ctx;
    bool as_array = binding->arguments[at].type->kind == TYPE_ARRAY;
    const Vector *given;
    TRY(binding_constant(binding, at, &given));
    if (!vector_is_valid(given, 0))
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_NULL,
                           "The percentage of `%s` cannot be NULL.", binding->name);
    Span span = as_array ? vector_span(given, 0) : (Span){0, 1};
    const Vector *listed = as_array ? given->children[0] : given;
    double *items = RAW_ARRAY(ctx->arena, double, span.length);
    for (size_t i = 0; i < span.length; i++) {
        items[i] =
            vector_is_valid(listed, span.start + i) ? vector_double(listed, span.start + i) : 0;
        if (!(items[i] >= 0 && items[i] <= 1))
            return raise_error(ctx, E_DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE,
                               "The percentage of `%s` must be from 0 to 1, not %g.", binding->name,
                               items[i]);
    }
    binding->result = as_array ? type_array(ctx->arena, result, false) : result;
    *out = (Fractions){items, span.length, as_array};
    return OK;
}

void fractions_append(Call *call, Fractions fractions, const double *values) {
    if (!values || fractions.count == 0) {
        vector_append_null(call->scratch, call->result);
        return;
    }
    Vector *target = fractions.as_array ? call->result->children[0] : call->result;
    if (fractions.as_array)
        vector_append_span(call->scratch, call->result,
                           (Span){(uint32_t)target->count, (uint32_t)fractions.count});
    for (size_t i = 0; i < fractions.count; i++)
        distribution_append(call->scratch, target, values[i]);
}
