// The DataType message, in both directions.
#include "server/connect/plans/translate.h"

#include "sql/parser.h"
#include "types/collation.h"
#include "types/type_json.h"

static const struct {
    uint32_t field;
    const Type *type;
} plain_types[] = {
    {DataType_null, &type_void},
    {DataType_boolean, &type_boolean},
    {DataType_byte, &type_tinyint},
    {DataType_short, &type_smallint},
    {DataType_integer, &type_int},
    {DataType_long, &type_bigint},
    {DataType_float, &type_float},
    {DataType_double, &type_double},
    {DataType_binary, &type_binary},
    {DataType_date, &type_date},
    {DataType_timestamp, &type_timestamp},
    {DataType_timestamp_ntz, &type_timestamp_ntz},
    {DataType_calendar_interval, &type_interval},
    {DataType_variant, &type_variant},
};

// ---- Reading

static int32_t integer_or(Proto *message, uint32_t field, int32_t if_absent) {
    return proto_has(message, field) ? proto_get_int32(message, field) : if_absent;
}

static Status read_decimal(Translator *translator, Proto *decimal, const Type **out) {
    int32_t precision = integer_or(decimal, DecimalType_precision, 10);
    int32_t scale = get_DecimalType_scale(decimal);
    if (precision > DECIMAL_MAX_PRECISION)
        return raise_error(translator->ctx, E_DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION,
                           "A decimal has at most 38 digits, not %d.", precision);
    if (scale < 0 || scale > precision)
        return raise_as(translator->ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "The scale of DECIMAL(%d,%d) must be from 0 to its precision.", precision,
                        scale);
    *out = type_decimal(translator->arena, precision, scale);
    return OK;
}

static Status read_string(Translator *translator, Proto *string, const Type **out) {
    const char *name = get_StringType_collation(string), *collation = NULL;
    if (*name && strcmp(name, "UTF8_BINARY") != 0)
        TRY(collation_resolve(translator->ctx, name, &collation));
    *out = type_string_of(translator->arena, STRING_PLAIN, 0, collation);
    return OK;
}

static Status bounded_string(Translator *translator, StringKind kind, int32_t length,
                             const Type **out) {
    if (length < 0)
        return raise_invalid_plan(translator, "a string type has a negative length");
    *out = type_string_of(translator->arena, kind, length, NULL);
    return OK;
}

static Status read_char(Translator *translator, Proto *message, const Type **out) {
    return bounded_string(translator, STRING_CHAR, get_CharType_length(message), out);
}

static Status read_varchar(Translator *translator, Proto *message, const Type **out) {
    return bounded_string(translator, STRING_VARCHAR, get_VarCharType_length(message), out);
}

static Status read_time(Translator *translator, Proto *time, const Type **out) {
    int32_t precision = integer_or(time, TimeType_precision, type_time.precision);
    if (precision < 0 || precision > type_time.precision)
        return raise_error(translator->ctx, E_UNSUPPORTED_TIME_PRECISION,
                           "The precision of a TIME must be from 0 to 6, not %d.", precision);
    *out = type_time_of(translator->arena, precision);
    return OK;
}

// Units are counted from the first of `widest`. One that is named alone is also the last.
static Status read_interval(Translator *translator, Proto *interval, const Type *widest,
                            const Type **out) {
    int32_t finest = (int32_t)(widest->last_unit - widest->first_unit);
    int32_t first = get_DayTimeType_start_field(interval);
    int32_t last = integer_or(interval, DayTimeType_end_field,
                              proto_has(interval, DayTimeType_start_field) ? first : finest);
    if (first < 0 || first > last || last > finest)
        return raise_invalid_plan(translator, "an interval type has units out of range");
    *out =
        type_interval_of(translator->arena, widest->first_unit + first, widest->first_unit + last);
    return OK;
}

static Status read_year_month(Translator *translator, Proto *interval, const Type **out) {
    return read_interval(translator, interval, &type_year_month, out);
}

static Status read_day_time(Translator *translator, Proto *interval, const Type **out) {
    return read_interval(translator, interval, &type_day_time, out);
}

static Status read_array(Translator *translator, Proto *array, const Type **out) {
    const Type *element;
    TRY(translate_type(translator, get_ArrayType_element_type(array), &element));
    *out = type_array(translator->arena, element, get_ArrayType_contains_null(array));
    return OK;
}

static Status read_map(Translator *translator, Proto *map, const Type **out) {
    const Type *key, *value;
    TRY(translate_type(translator, get_MapType_key_type(map), &key));
    TRY(translate_type(translator, get_MapType_value_type(map), &value));
    *out = type_map(translator->arena, key, value, get_MapType_value_contains_null(map));
    return OK;
}

static Status read_struct(Translator *translator, Proto *message, const Type **out) {
    ProtoList members = get_StructType_fields(message);
    FieldList fields = {0};
    FOR_EACH (member, members) {
        const char *metadata = get_StructField_metadata(*member);
        Field field = {.name = get_StructField_name(*member),
                       .nullable = get_StructField_nullable(*member),
                       .metadata = *metadata && strcmp(metadata, "{}") != 0 ? metadata : NULL};
        TRY(translate_type(translator, get_StructField_data_type(*member), &field.type));
        list_push(translator->arena, &fields, field);
    }
    *out = type_struct(translator->arena, fields);
    return OK;
}

Status parse_type_string(Ctx *ctx, const char *text, const Type **out) {
    if (sql_parse_schema(ctx, text, out) == OK)
        return OK;
    Ctx attempt = *ctx; // the first error is the one to report
    return sql_parse_type(&attempt, arena_printf(ctx->arena, "struct<%s>", text), out);
}

static Status read_unparsed(Translator *translator, Proto *unparsed, const Type **out) {
    return parse_type_string(translator->ctx, get_UnparsedType_data_type_string(unparsed), out);
}

static const struct {
    Proto *(*get)(Proto *type);
    Status (*read)(Translator *translator, Proto *message, const Type **out);
} readers[] = {
    {get_DataType_decimal, read_decimal},
    {get_DataType_string, read_string},
    {get_DataType_char, read_char},
    {get_DataType_var_char, read_varchar},
    {get_DataType_time, read_time},
    {get_DataType_year_month_interval, read_year_month},
    {get_DataType_day_time_interval, read_day_time},
    {get_DataType_array, read_array},
    {get_DataType_map, read_map},
    {get_DataType_struct, read_struct},
    {get_DataType_unparsed, read_unparsed},
};

Status translate_type(Translator *translator, Proto *type, const Type **out) {
    TRY(check_limits(translator->ctx));
    if (!type)
        return raise_invalid_plan(translator, "a type is missing");
    for (size_t i = 0; i < COUNT_OF(plain_types); i++) {
        if (proto_get_child(type, plain_types[i].field, "Empty")) {
            *out = plain_types[i].type;
            return OK;
        }
    }
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        Proto *message = readers[i].get(type);
        if (message)
            return readers[i].read(translator, message, out);
    }
    return proto_refuse(translator->ctx, type);
}

Status translate_schema_text(Translator *translator, Str text, SpecType *out) {
    *out = (SpecType){0};
    if (text.length == 0)
        return OK;
    if (text.data[0] == '{' || text.data[0] == '"')
        return type_from_json(translator->ctx, translator->arena, text, &out->type);
    return parse_type_string(translator->ctx, str_copy(translator->arena, text), &out->type);
}

// ---- Writing

Status put_type_as(Ctx *ctx, Text *out, uint32_t field, const Type *type) {
    PROTO_NESTED (out, field)
        TRY(put_type(ctx, out, type));
    return OK;
}

static Status put_fields(Ctx *ctx, Text *out, FieldList fields) {
    FOR_EACH (field, fields) {
        PROTO_NESTED (out, StructType_fields) {
            put_StructField_name(out, field->name);
            TRY(put_type_as(ctx, out, StructField_data_type, field->type));
            put_StructField_nullable(out, field->nullable);
            if (field->metadata)
                put_StructField_metadata(out, field->metadata);
        }
    }
    return OK;
}

static void put_string(Text *out, const Type *type) {
    if (type->string_kind == STRING_PLAIN)
        PROTO_NESTED (out, DataType_string)
            put_StringType_collation(out, type->collation ? type->collation : "UTF8_BINARY");
    else
        PROTO_NESTED (out, type->string_kind == STRING_CHAR ? DataType_char : DataType_var_char)
            put_CharType_length(out, type->length);
}

static void put_interval(Text *out, uint32_t field, const Type *type, IntervalUnit base) {
    PROTO_NESTED (out, field) {
        put_DayTimeType_start_field(out, (int32_t)(type->first_unit - base));
        put_DayTimeType_end_field(out, (int32_t)(type->last_unit - base));
    }
}

Status put_type(Ctx *ctx, Text *out, const Type *type) {
    TRY(check_limits(ctx));
    const Field *fields = type->fields.items;
    switch (type->kind) {
    case TYPE_STRING: put_string(out, type); break;
    case TYPE_YEAR_MONTH: put_interval(out, DataType_year_month_interval, type, UNIT_YEAR); break;
    case TYPE_DAY_TIME: put_interval(out, DataType_day_time_interval, type, UNIT_DAY); break;
    case TYPE_TIME:
        PROTO_NESTED (out, DataType_time)
            put_TimeType_precision(out, type->precision);
        break;
    case TYPE_DECIMAL:
        PROTO_NESTED (out, DataType_decimal) {
            put_DecimalType_precision(out, type->precision);
            put_DecimalType_scale(out, type->scale);
        }
        break;
    case TYPE_ARRAY:
        PROTO_NESTED (out, DataType_array) {
            TRY(put_type_as(ctx, out, ArrayType_element_type, fields[0].type));
            put_ArrayType_contains_null(out, fields[0].nullable);
        }
        break;
    case TYPE_MAP:
        PROTO_NESTED (out, DataType_map) {
            TRY(put_type_as(ctx, out, MapType_key_type, fields[0].type));
            TRY(put_type_as(ctx, out, MapType_value_type, fields[1].type));
            put_MapType_value_contains_null(out, fields[1].nullable);
        }
        break;
    case TYPE_STRUCT:
        PROTO_NESTED (out, DataType_struct)
            TRY(put_fields(ctx, out, type->fields));
        break;
    default:
        for (size_t i = 0; i < COUNT_OF(plain_types); i++)
            if (plain_types[i].type->kind == type->kind)
                proto_put_empty(out, plain_types[i].field);
    }
    return OK;
}
