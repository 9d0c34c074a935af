// Makes variants: from JSON text, and from values of other types.
#include "base/settings.h"
#include "functions/cast.h"
#include "functions/row.h"
#include "functions/variants/variants.h"

INLINE bool put_built(Row row, VariantBuilder *builder) {
    Variant variant;
    if (!variant_finish(builder, row.call->scratch, &variant))
        return row.call->mode == MODE_TRY ? put_null(row)
                                          : raise_variant_too_large(row.call->ctx) == OK;
    vector_set_variant(row.call->result, row.index, variant);
    return true;
}

// Runs a row function whose Call.state is a builder.
INLINE Status map_building(Call *call, bool allows_duplicate_keys, RowFunction *function) {
    VariantBuilder builder = variant_builder(call->scratch, allows_duplicate_keys);
    Call building = *call;
    building.state = &builder;
    return map_rows(&building, function);
}

// ---- From JSON

INLINE bool parse_row(Row row) {
    VariantBuilder *builder = row.call->state;
    if (variant_add_json_text(builder, arg_str(row, 0)))
        return put_built(row, builder);
    variant_discard(builder);
    if (row.call->mode == MODE_TRY)
        return put_null(row);
    return raise_as(row.call->ctx, EXCEPTION_SPARK,
                    E_MALFORMED_RECORD_IN_PARSING__WITHOUT_SUGGESTION,
                    "Cannot parse the JSON %.*s: %s. Use try_parse_json to get NULL instead.",
                    STR_ARGUMENTS(arg_str(row, 0)), builder->problem) == OK;
}

static Status parse(Call *call) {
    return map_building(call, *(const bool *)call->bound, parse_row);
}

static Status bind_parse(Binding *binding) {
    Ctx *ctx = binding->ctx;
    binding->data =
        NEW(ctx->arena, bool, setting_flag(ctx, "spark.sql.variant.allowDuplicateKeys"));
    return OK;
}

// ---- From values. Each adder takes a row that is not NULL.

typedef Status Adder(Ctx *ctx, VariantBuilder *builder, const Vector *values, size_t row);

static Adder add_value;

// ADDER(name, Value, statement) defines an Adder whose `statement` adds `value` to `builder`.
#define ADDER(name, Value, statement)                                                              \
    static Status name(Ctx *ctx UNUSED, VariantBuilder *builder, const Vector *values,             \
                       size_t row) {                                                               \
        Value value = ((const Value *)values->data)[row];                                          \
        statement;                                                                                 \
        return OK;                                                                                 \
    }

ADDER(add_boolean, uint8_t, variant_add_integer(builder, VARIANT_BOOLEAN, value))
ADDER(add_tinyint, int8_t, variant_add_integer(builder, VARIANT_INTEGER, value))
ADDER(add_smallint, int16_t, variant_add_integer(builder, VARIANT_INTEGER, value))
ADDER(add_int, int32_t, variant_add_integer(builder, VARIANT_INTEGER, value))
ADDER(add_bigint, int64_t, variant_add_integer(builder, VARIANT_INTEGER, value))
ADDER(add_float, float, variant_add_float(builder, value))
ADDER(add_double, double, variant_add_double(builder, value))
ADDER(add_string, View, variant_add_bytes(builder, VARIANT_STRING, view_str(&value)))
ADDER(add_binary, View, variant_add_bytes(builder, VARIANT_BINARY, view_str(&value)))
ADDER(add_date, int32_t, variant_add_integer(builder, VARIANT_DATE, value))
ADDER(add_timestamp, int64_t, variant_add_integer(builder, VARIANT_TIMESTAMP, value))
ADDER(add_timestamp_ntz, int64_t, variant_add_integer(builder, VARIANT_TIMESTAMP_NTZ, value))

static Status add_decimal(Ctx *ctx UNUSED, VariantBuilder *builder, const Vector *values,
                          size_t row) {
    variant_add_decimal(builder, vector_integer(values, row), values->type->scale);
    return OK;
}

static Status add_variant(Ctx *ctx, VariantBuilder *builder, const Vector *values, size_t row) {
    VariantNode node;
    TRY(variant_open(ctx, vector_variant(values, row), &node));
    return variant_add_node(ctx, builder, &node);
}

static Status end_object(Ctx *ctx, VariantBuilder *builder, VariantContainer object) {
    return variant_end_object(builder, object) ? OK : raise_duplicate_variant_key(ctx, builder);
}

static Status add_array(Ctx *ctx, VariantBuilder *builder, const Vector *values, size_t row) {
    VariantContainer array = variant_begin(builder);
    Span span = vector_span(values, row);
    for (size_t i = span.start; i < span.start + span.length; i++) {
        variant_begin_element(builder);
        TRY(add_value(ctx, builder, values->children[0], i));
    }
    variant_end_array(builder, array);
    return OK;
}

static Status add_map(Ctx *ctx, VariantBuilder *builder, const Vector *values, size_t row) {
    VariantContainer object = variant_begin(builder);
    Span span = vector_span(values, row);
    for (size_t i = span.start; i < span.start + span.length; i++) {
        variant_begin_member(builder, vector_string(values->children[0], i));
        TRY(add_value(ctx, builder, values->children[1], i));
    }
    return end_object(ctx, builder, object);
}

static Status add_struct(Ctx *ctx, VariantBuilder *builder, const Vector *values, size_t row) {
    VariantContainer object = variant_begin(builder);
    for (size_t i = 0; i < values->type->fields.count; i++) {
        variant_begin_member(builder, str_of(values->type->fields.items[i].name));
        TRY(add_value(ctx, builder, values->children[i], row));
    }
    return end_object(ctx, builder, object);
}

// This one takes a NULL too.
static Status add_value(Ctx *ctx, VariantBuilder *builder, const Vector *values, size_t row) {
    static Adder *const adders[] = {[TYPE_BOOLEAN] = add_boolean,
                                    [TYPE_TINYINT] = add_tinyint,
                                    [TYPE_SMALLINT] = add_smallint,
                                    [TYPE_INT] = add_int,
                                    [TYPE_BIGINT] = add_bigint,
                                    [TYPE_FLOAT] = add_float,
                                    [TYPE_DOUBLE] = add_double,
                                    [TYPE_DECIMAL] = add_decimal,
                                    [TYPE_STRING] = add_string,
                                    [TYPE_BINARY] = add_binary,
                                    [TYPE_DATE] = add_date,
                                    [TYPE_TIMESTAMP] = add_timestamp,
                                    [TYPE_TIMESTAMP_NTZ] = add_timestamp_ntz,
                                    [TYPE_ARRAY] = add_array,
                                    [TYPE_MAP] = add_map,
                                    [TYPE_STRUCT] = add_struct,
                                    [TYPE_VARIANT] = add_variant};
    if (vector_is_valid(values, row))
        return adders[values->type->kind](ctx, builder, values, row);
    variant_add_null(builder);
    return OK;
}

INLINE bool from_value_row(Row row) {
    VariantBuilder *builder = row.call->state;
    return add_value(row.call->ctx, builder, arg_vector(row, 0), row.index) == OK &&
           put_built(row, builder);
}

Status cast_to_variant(Call *call) { return map_building(call, false, from_value_row); }

// It takes what a variant can be cast to.
static Status bind_to_object(Binding *binding) {
    const Type *type = binding->arguments[0].type;
    if (type_is_nested(type) && cast_is_allowed(&type_variant, type, MODE_ANSI))
        return OK;
    return raise_error(binding->ctx, E_DATATYPE_MISMATCH__CAST_WITHOUT_SUGGESTION,
                       "`to_variant_object` needs an array, a map with string keys or a struct, "
                       "of values that a variant can hold, not \"%s\".",
                       type_sql(binding->ctx->arena, type));
}

const Function variant_build_functions[] = {
    {.names = "parse_json",
     .signature = "(json strict text) -> variant",
     .bind = bind_parse,
     .kernel = parse,
     .doc = "The variant that JSON text holds. Malformed text is an error.",
     .example = {"parse_json('{\"b\": 1.50, \"a\": []}')", "{\"a\":[],\"b\":1.5}"}},
    {.names = "try_parse_json",
     .signature = "(json strict text) -> variant",
     .flags = TRY_MODE,
     .bind = bind_parse,
     .kernel = parse,
     .doc = "As `parse_json`, but NULL for malformed text.",
     .example = {"try_parse_json('[1,') IS NULL", "true"}},
    {.names = "to_variant_object",
     .signature = "(expr any) -> variant",
     .bind = bind_to_object,
     .kernel = cast_to_variant,
     .doc = "An array, map or struct as a variant. Maps and structs become objects.",
     .example = {"to_variant_object(map('oak', 3))", "{\"oak\":3}"}},
    {0},
};
