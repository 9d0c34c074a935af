// Reads a column as a type that it was not written with. Most of ORC's conversions are TRY_CAST,
// and the rest are that with a step before or after.
#include "functions/cast.h"
#include "sources/orc/column.h"
#include "types/number_text.h"

#include <math.h>

bool orc_is_stored_as(const Type *stored, const Type *type) {
    type = orc_stored_type(type);
    if (stored->kind == TYPE_DECIMAL && type->kind == TYPE_DECIMAL)
        return type->scale == stored->scale && type->precision >= stored->precision;
    return stored->kind == type->kind || (stored->kind == TYPE_STRING && type->kind == TYPE_BINARY);
}

static bool is_number(const Type *type) {
    return type->kind == TYPE_BOOLEAN || type_is_numeric(type);
}

static bool is_built(const Type *from, const Type *to) {
    if (is_number(from))
        return is_number(to) || to->kind == TYPE_STRING;
    if (from->kind == TYPE_STRING)
        return is_number(to);
    if (from->kind == TYPE_DATE)
        return to->kind == TYPE_STRING || to->kind == TYPE_TIMESTAMP;
    return from->kind == TYPE_TIMESTAMP && to->kind == TYPE_DATE;
}

// The rest of what Spark converts.
static bool is_unbuilt(const Type *from, const Type *to) {
    if (from->kind == TYPE_TIMESTAMP)
        return is_number(to) || to->kind == TYPE_STRING;
    if (to->kind == TYPE_TIMESTAMP)
        return is_number(from) || from->kind == TYPE_STRING;
    return (from->kind == TYPE_STRING && to->kind == TYPE_DATE) ||
           (from->kind == TYPE_BINARY && to->kind == TYPE_STRING);
}

Status orc_check_conversion(const OrcColumn *column) {
    const OrcInput *input = column->directory->input;
    Ctx *ctx = input->ctx;
    const Type *own, *wanted = column->type;
    if (!column->needs_conversion ||
        (column->node->type && is_built(column->node->type, orc_stored_type(wanted))))
        return OK;
    TRY(orc_infer_type(ctx, column->node, &own));
    if (column->node->type && is_unbuilt(column->node->type, orc_stored_type(wanted)))
        return raise_not_built(ctx, "Reading the ORC column `%s`, which is %s, as %s",
                               column->node->name, type_sql(ctx->arena, own),
                               type_sql(ctx->arena, wanted));
    return raise_damaged_orc(
        input,
        arena_printf(ctx->arena, "its column `%s` is %s, which cannot be read as %s",
                     column->node->name, type_sql(ctx->arena, own), type_sql(ctx->arena, wanted)));
}

static Status try_cast(const OrcColumn *column, Arena *arena, const Type *type,
                       const Vector **values) {
    TRY(cast_vector(column->directory->input->ctx, arena, *values, type, MODE_TRY, values));
    *values = vector_flatten(arena, *values);
    return OK;
}

// ---- Steps. Each takes a flat vector and gives a new one.

static Vector *with_same_nulls(Arena *arena, const Type *type, const Vector *values) {
    Vector *result = vector_nulls(arena, type, values->count);
    for (size_t word = 0; word < bitmap_words(values->count); word++)
        result->validity[word] = values->validity ? values->validity[word] : UINT64_MAX;
    return result;
}

// As Java parses them, which is more strictly than a cast.
static const Vector *parse_numbers(Arena *arena, const Vector *texts, bool is_floating) {
    Vector *numbers = with_same_nulls(arena, is_floating ? &type_double : &type_bigint, texts);
    for (size_t row = 0; row < texts->count; row++)
        if (!(is_floating
                  ? double_parse(vector_string(texts, row), (double *)numbers->data + row)
                  : integer_parse(vector_string(texts, row), (int64_t *)numbers->data + row)))
            vector_set_null(arena, numbers, row);
    return numbers;
}

// The whole part, for a boolean, or the value itself for a string; NaN is neither.
static const Vector *without_nans(Arena *arena, const Vector *values, bool drops_fraction) {
    Vector *kept = with_same_nulls(arena, &type_double, values);
    for (size_t row = 0; row < values->count; row++) {
        double value = ((const double *)values->data)[row];
        ((double *)kept->data)[row] = drops_fraction ? trunc(value) : value;
        if (isnan(value) || (drops_fraction && fabs(value) > 0x1p63))
            vector_set_null(arena, kept, row);
    }
    return kept;
}

// Booleans are in capitals, and decimals have no trailing zeros.
static const Vector *respell(Arena *arena, const Vector *texts, const Type *from) {
    Vector *result = with_same_nulls(arena, texts->type, texts);
    for (size_t row = 0; row < texts->count; row++) {
        Str text = vector_is_valid(texts, row) ? vector_string(texts, row) : STR("");
        if (from->kind == TYPE_BOOLEAN)
            text = str_equal(text, STR("true")) ? STR("TRUE") : STR("FALSE");
        while (from->scale > 0 && str_ends_with(text, STR("0")))
            text.length--;
        text.length -= str_ends_with(text, STR("."));
        ((View *)result->data)[row] = view_of(text);
    }
    return result;
}

static const Vector *between_dates_and_times(Arena *arena, const Vector *values,
                                             const TimeZone *zone) {
    bool is_date = values->type->kind == TYPE_DATE;
    Vector *result = with_same_nulls(arena, is_date ? &type_timestamp : &type_date, values);
    for (size_t row = 0; row < values->count; row++)
        if (!is_date)
            ((int32_t *)result->data)[row] =
                (int32_t)timestamp_to_local(zone, ((const int64_t *)values->data)[row]).days;
        else if (!timestamp_from_date(zone, ((const int32_t *)values->data)[row],
                                      (int64_t *)result->data + row))
            vector_set_null(arena, result, row);
    return result;
}

Status orc_convert(const OrcColumn *column, Arena *arena, const Vector *values,
                   const Vector **out) {
    const Type *from = values->type, *to = orc_stored_type(column->type);
    if (from->kind == TYPE_TIMESTAMP || to->kind == TYPE_TIMESTAMP)
        values = between_dates_and_times(arena, values, column->directory->options->zone);
    if (from->kind == TYPE_STRING && to->kind != TYPE_DECIMAL)
        values = parse_numbers(arena, values, type_is_floating(to));
    if (type_is_floating(from) && (to->kind == TYPE_STRING || to->kind == TYPE_BOOLEAN)) {
        TRY(try_cast(column, arena, &type_double, &values));
        values = without_nans(arena, values, to->kind == TYPE_BOOLEAN);
    }
    TRY(try_cast(column, arena, to->kind == TYPE_STRING ? &type_string : to, &values));
    if (to->kind == TYPE_STRING && (from->kind == TYPE_BOOLEAN || from->kind == TYPE_DECIMAL))
        values = respell(arena, values, from);
    *out = vector_retype(arena, values, column->type);
    return OK;
}
