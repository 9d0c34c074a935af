// The Literal message, in both directions.
#include "server/connect/plans/translate.h"

#include "encoding/varint.h"
#include "functions/cast.h"
#include "types/decimal.h"

static const struct {
    uint32_t field;
    const Type *type;
} integer_fields[] = {
    {Literal_boolean, &type_boolean},
    {Literal_byte, &type_tinyint},
    {Literal_short, &type_smallint},
    {Literal_integer, &type_int},
    {Literal_long, &type_bigint},
    {Literal_date, &type_date},
    {Literal_timestamp, &type_timestamp},
    {Literal_timestamp_ntz, &type_timestamp_ntz},
    {Literal_year_month_interval, &type_year_month},
    {Literal_day_time_interval, &type_day_time},
};

// The type that the client states is only a least size: PySpark always says (10, 0).
static Status read_decimal(Translator *translator, Proto *message, const Type *known,
                           Vector **out) {
    const char *text = get_DecimalLiteral_value(message);
    int32_t precision = get_DecimalLiteral_precision(message);
    int32_t scale = get_DecimalLiteral_scale(message);
    Decimal exact = {0};
    DecimalParse outcome = decimal_parse_exact(str_of(text), &exact);
    if (outcome == DECIMAL_MALFORMED)
        return raise_as(translator->ctx, EXCEPTION_NUMBER_FORMAT, E_UNNAMED,
                        "'%s' is not a decimal number.", text);
    bool is_known = known && known->kind == TYPE_DECIMAL;
    scale = is_known ? known->scale : MAX(scale, exact.scale);
    precision = is_known ? known->precision : MAX(MAX(precision, exact.precision), scale);
    int128_t value;
    if (outcome != DECIMAL_PARSED || precision > DECIMAL_MAX_PRECISION ||
        !decimal_rescale(exact.value, exact.scale, scale, ROUND_HALF_UP, &value) ||
        !decimal_fits(value, precision))
        return raise_error(translator->ctx, E_DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION,
                           "The decimal %s has too many digits.", text);
    *out = literal_integer(translator->arena, type_decimal(translator->arena, precision, scale),
                           value);
    return OK;
}

static Status read_time(Translator *translator, Proto *time, Vector **out) {
    int32_t precision = proto_has(time, TimeLiteral_precision) ? get_TimeLiteral_precision(time)
                                                               : type_time.precision;
    int64_t nanoseconds = get_TimeLiteral_nano(time);
    if (precision < 0 || precision > type_time.precision || nanoseconds < 0 ||
        nanoseconds >= INT64_C(86400000000000))
        return raise_invalid_plan(translator, "a time is out of range");
    *out =
        literal_integer(translator->arena, type_time_of(translator->arena, precision), nanoseconds);
    return OK;
}

static Vector *read_interval(Arena *arena, Proto *interval) {
    return vector_wrap(arena, &type_interval,
                       NEW(arena, Interval, get_IntervalLiteral_months(interval),
                           get_IntervalLiteral_days(interval),
                           get_IntervalLiteral_microseconds(interval)),
                       1);
}

// `known` is the type that an enclosing literal or the field data_type gives it, or NULL.
static Status read_literal(Translator *translator, Proto *literal, const Type *known, Vector **out);

static Status append_literal(Translator *translator, Proto *literal, Vector *target) {
    Vector *value;
    TRY(read_literal(translator, literal, target->type, &value));
    if (!vector_is_valid(value, 0))
        vector_append_null(translator->arena, target);
    else if (value->type->kind == target->type->kind &&
             (!proto_has(literal, Literal_specialized_array) ||
              type_same(value->type, target->type)))
        vector_append_range(translator->arena, target,
                            vector_retype(translator->arena, value, target->type), 0, 1);
    else
        return raise_invalid_plan(translator, "part of a literal is not of the stated type");
    return OK;
}

// An array has one list of parts, and a map two.
static Status read_list(Translator *translator, const Type *type, const ProtoList *parts,
                        Vector **out) {
    *out = vector_new(translator->arena, type, 0);
    for (size_t i = 0; i < type->fields.count; i++) {
        if (parts[i].count != parts[0].count)
            return raise_invalid_plan(translator, "a map has unequal numbers of keys and values");
        FOR_EACH (part, parts[i])
            TRY(append_literal(translator, *part, (*out)->children[i]));
    }
    vector_append_span(translator->arena, *out, (Span){0, (uint32_t)parts[0].count});
    return OK;
}

static Status read_array(Translator *translator, Proto *array, const Type *type, Vector **out) {
    const Type *element = NULL;
    if (!type || proto_has(array, ArrayLiteral_element_type))
        TRY(translate_type(translator, get_ArrayLiteral_element_type(array), &element));
    if (type && type->kind != TYPE_ARRAY)
        return raise_invalid_plan(translator, "an array is not of the stated type");
    ProtoList elements = get_ArrayLiteral_elements(array);
    return read_list(translator, type ? type : type_array(translator->arena, element, true),
                     &elements, out);
}

static Status read_map(Translator *translator, Proto *map, const Type *type, Vector **out) {
    const Type *key = NULL, *value = NULL;
    if (!type || proto_has(map, MapLiteral_key_type)) {
        TRY(translate_type(translator, get_MapLiteral_key_type(map), &key));
        TRY(translate_type(translator, get_MapLiteral_value_type(map), &value));
    }
    if (type && type->kind != TYPE_MAP)
        return raise_invalid_plan(translator, "a map is not of the stated type");
    ProtoList parts[] = {get_MapLiteral_keys(map), get_MapLiteral_values(map)};
    return read_list(translator, type ? type : type_map(translator->arena, key, value, true), parts,
                     out);
}

static Status read_struct(Translator *translator, Proto *message, const Type *type, Vector **out) {
    const Type *own = NULL;
    if (!type || proto_has(message, StructLiteral_struct_type))
        TRY(translate_type(translator, get_StructLiteral_struct_type(message), &own));
    type = type ? type : own;
    ProtoList fields = get_StructLiteral_elements(message);
    if (type->kind != TYPE_STRUCT || type->fields.count != fields.count)
        return raise_invalid_plan(translator, "a struct is not of the stated type");
    *out = vector_new(translator->arena, type, 0);
    for (size_t i = 0; i < fields.count; i++)
        TRY(append_literal(translator, fields.items[i], (*out)->children[i]));
    vector_grow(translator->arena, *out, 1);
    return OK;
}

static Status unpack_numbers(Translator *translator, Str packed, Vector *elements) {
    Arena *arena = translator->arena;
    const Type *type = elements->type;
    if (type_is_floating(type)) {
        size_t width = layout_width(type->layout), count = packed.length / width;
        if (packed.length % width != 0)
            return raise_invalid_plan(translator, "an array of numbers is cut short");
        void *aligned = arena_copy(arena, packed.data, packed.length);
        vector_append_range(arena, elements, vector_wrap(arena, type, aligned, count), 0, count);
        return OK;
    }
    while (packed.length > 0) {
        uint64_t bits;
        if (!varint_take_from(&packed, &bits))
            return raise_invalid_plan(translator, "an array of numbers is cut short");
        vector_append_integer(arena, elements,
                              type->kind == TYPE_BOOLEAN ? bits != 0
                              : type->kind == TYPE_INT   ? (int32_t)bits
                                                         : (int64_t)bits);
        if (elements->count % BATCH_ROWS == 0)
            TRY(check_limits(translator->ctx));
    }
    return OK;
}

// An array of one of six types, whose elements are not literals of their own.
static Status read_specialized(Translator *translator, Proto *array, Vector **out) {
    static const struct {
        Proto *(*get)(Proto *array);
        const Type *type;
    } kinds[] = {
        {get_SpecializedArray_bools, &type_boolean},  {get_SpecializedArray_ints, &type_int},
        {get_SpecializedArray_longs, &type_bigint},   {get_SpecializedArray_floats, &type_float},
        {get_SpecializedArray_doubles, &type_double}, {get_SpecializedArray_strings, &type_string},
    };
    Arena *arena = translator->arena;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Proto *values = kinds[i].get(array);
        if (!values)
            continue;
        *out = vector_new(arena, type_array(arena, kinds[i].type, true), 0);
        Vector *elements = (*out)->children[0];
        if (kinds[i].type == &type_string) {
            NameList strings = get_Strings_values(values);
            FOR_EACH (string, strings)
                vector_append_string(arena, elements, str_of(*string));
        } else {
            TRY(unpack_numbers(translator, get_Numbers_values(values), elements));
        }
        vector_append_span(arena, *out, (Span){0, (uint32_t)elements->count});
        return OK;
    }
    return proto_refuse(translator->ctx, array);
}

// NULL if it is of a kind that can be invalid.
static Vector *read_plain(Arena *arena, Proto *literal) {
    for (size_t i = 0; i < COUNT_OF(integer_fields); i++) {
        const Type *type = integer_fields[i].type;
        int64_t value = proto_get_int64(literal, integer_fields[i].field);
        if (proto_has(literal, integer_fields[i].field))
            return literal_integer(arena, type, type->kind == TYPE_BOOLEAN ? value != 0 : value);
    }
    if (proto_has(literal, Literal_string))
        return literal_string(arena, &type_string, get_Literal_string(literal));
    if (proto_has(literal, Literal_binary))
        return literal_string(arena, &type_binary, get_Literal_binary(literal));
    if (proto_has(literal, Literal_double))
        return literal_double(arena, &type_double, get_Literal_double(literal));
    if (proto_has(literal, Literal_float))
        return literal_double(arena, &type_float, get_Literal_float(literal));
    if (proto_has(literal, Literal_calendar_interval))
        return read_interval(arena, get_Literal_calendar_interval(literal));
    return NULL;
}

static Status read_literal(Translator *translator, Proto *literal, const Type *known,
                           Vector **out) {
    TRY(check_limits(translator->ctx));
    if (!literal)
        return raise_invalid_plan(translator, "a literal is missing");
    const Type *stated = NULL;
    if (proto_has(literal, Literal_data_type))
        TRY(translate_type(translator, get_Literal_data_type(literal), &stated));
    known = known ? known : stated;
    if ((*out = read_plain(translator->arena, literal)))
        return OK;
    if (proto_has(literal, Literal_null)) {
        TRY(translate_type(translator, get_Literal_null(literal), &stated));
        *out = literal_null(translator->arena, stated);
        return OK;
    }
    if (proto_has(literal, Literal_decimal))
        return read_decimal(translator, get_Literal_decimal(literal), known, out);
    if (proto_has(literal, Literal_time))
        return read_time(translator, get_Literal_time(literal), out);
    if (proto_has(literal, Literal_array))
        return read_array(translator, get_Literal_array(literal), known, out);
    if (proto_has(literal, Literal_specialized_array))
        return read_specialized(translator, get_Literal_specialized_array(literal), out);
    if (proto_has(literal, Literal_map))
        return read_map(translator, get_Literal_map(literal), known, out);
    if (proto_has(literal, Literal_struct))
        return read_struct(translator, get_Literal_struct(literal), known, out);
    return proto_refuse(translator->ctx, literal);
}

Status translate_literal(Translator *translator, Proto *literal, SpecExpr **out) {
    Vector *value = NULL;
    TRY(read_literal(translator, literal, NULL, &value));
    *out = spec_literal(translator->arena, value);
    return OK;
}

// ---- Writing

static Status put_parts(Ctx *ctx, Text *out, uint32_t field, const Vector *vector, Span span) {
    for (size_t i = 0; i < span.length; i++)
        PROTO_NESTED (out, field)
            TRY(put_literal(ctx, out, vector, span.start + i));
    return OK;
}

static Status put_nested(Ctx *ctx, Text *out, const Vector *vector, size_t row) {
    Vector *const *children = vector->children;
    const Type *type = vector->type;
    if (type->kind == TYPE_STRUCT) {
        TRY(put_type_as(ctx, out, StructLiteral_struct_type, type));
        for (size_t i = 0; i < type->fields.count; i++)
            TRY(put_parts(ctx, out, StructLiteral_elements, children[i], (Span){(uint32_t)row, 1}));
        return OK;
    }
    // An array's fields are its type and its parts; a map has two of each.
    for (uint32_t i = 0; i < type->fields.count; i++) {
        bool is_map = type->kind == TYPE_MAP;
        TRY(put_type_as(ctx, out, is_map ? MapLiteral_key_type + i : ArrayLiteral_element_type,
                        type_child(type, i)));
        TRY(put_parts(ctx, out, is_map ? MapLiteral_keys + i : ArrayLiteral_elements, children[i],
                      vector_span(vector, row)));
    }
    return OK;
}

static Status put_decimal(Ctx *ctx, Text *out, const Vector *vector, size_t row) {
    const Vector *text;
    TRY(print_vector(ctx, ctx->arena, vector_slice(ctx->arena, vector, row, 1), PRINT_CAST, &text));
    put_DecimalLiteral_value(out, str_copy(ctx->arena, vector_string(text, 0)));
    put_DecimalLiteral_precision(out, vector->type->precision);
    put_DecimalLiteral_scale(out, vector->type->scale);
    return OK;
}

Status put_literal(Ctx *ctx, Text *out, const Vector *vector, size_t row) {
    const Type *type = vector->type;
    if (!vector_is_valid(vector, row))
        return put_type_as(ctx, out, Literal_null, type);
    for (size_t i = 0; i < COUNT_OF(integer_fields); i++) {
        if (integer_fields[i].type->kind == type->kind) {
            proto_put_int64(out, integer_fields[i].field, (int64_t)vector_integer(vector, row));
            return OK;
        }
    }
    switch (type->kind) {
    case TYPE_FLOAT: put_Literal_float(out, (float)vector_double(vector, row)); return OK;
    case TYPE_DOUBLE: put_Literal_double(out, vector_double(vector, row)); return OK;
    case TYPE_STRING: put_Literal_string(out, vector_string(vector, row)); return OK;
    case TYPE_BINARY: put_Literal_binary(out, vector_string(vector, row)); return OK;
    case TYPE_DECIMAL:
        PROTO_NESTED (out, Literal_decimal)
            TRY(put_decimal(ctx, out, vector, row));
        return OK;
    case TYPE_TIME:
        PROTO_NESTED (out, Literal_time)
            put_TimeLiteral_nano(out, (int64_t)vector_integer(vector, row));
        return OK;
    case TYPE_ARRAY:
    case TYPE_MAP:
    case TYPE_STRUCT:
        PROTO_NESTED (out, type->kind == TYPE_ARRAY ? Literal_array
                           : type->kind == TYPE_MAP ? Literal_map
                                                    : Literal_struct)
            TRY(put_nested(ctx, out, vector, row));
        return OK;
    default: return raise_not_built(ctx, "A metric of the type %s", type_sql(ctx->arena, type));
    }
}
