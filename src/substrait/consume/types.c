// Types, and the names that a schema or a root gives to their fields.
#include "substrait/consume/consumer.h"

const char *position_name(Arena *arena, size_t position) {
    return arena_printf(arena, "col%zu", position + 1);
}

// DataFusion uses variations that it does not declare: the first of an integer is unsigned, and
// those of most other types are only other Arrow layouts.
Status apply_variation(Consumer *consumer, uint32_t reference, const Type **type) {
    static const Type *const wider[] = {&type_smallint, &type_int, &type_bigint, &type_bigint};
    if (reference == 0)
        return OK;
    const char *name = map_get_id(&consumer->variations, reference);
    if (name || consumer->producer != PRODUCER_DATAFUSION || type_is_timestamp(*type))
        return raise_not_built(consumer->ctx, "The variation %s of the type %s",
                               name ? name : arena_printf(consumer->arena, "%u", reference),
                               type_sql(consumer->arena, *type));
    if (type_is_integral(*type))
        *type = wider[(*type)->kind - TYPE_TINYINT];
    return OK;
}

Status decimal_type_checked(Consumer *consumer, int precision, int scale, const Type **out) {
    if (precision < 1 || precision > DECIMAL_MAX_PRECISION || scale < 0 || scale > precision)
        return raise_invalid(consumer, "there is no type decimal<%d,%d>.", precision, scale);
    *out = type_decimal(consumer->arena, precision, scale);
    return OK;
}

// Each kind's message, and where the variation stands in it. The nullability always follows that.
static const struct {
    const char *message;
    uint32_t variation;
    const Type *type; // if it has no parameters that matter
} kinds[] = {
#define SIMPLE(type)                                                                               \
    { "SimpleType", SimpleType_type_variation_reference, &(type) }
#define INTERVAL(type)                                                                             \
    { "IntervalType", IntervalType_type_variation_reference, &(type) }
#define SIZED(type)                                                                                \
    { "SizedType", SizedType_type_variation_reference, &(type) }
#define PRECISE(type)                                                                              \
    { "PreciseType", PreciseType_type_variation_reference, &(type) }
    [Type_bool] = SIMPLE(type_boolean),
    [Type_i8] = SIMPLE(type_tinyint),
    [Type_i16] = SIMPLE(type_smallint),
    [Type_i32] = SIMPLE(type_int),
    [Type_i64] = SIMPLE(type_bigint),
    [Type_fp32] = SIMPLE(type_float),
    [Type_fp64] = SIMPLE(type_double),
    [Type_string] = SIMPLE(type_string),
    [Type_binary] = SIMPLE(type_binary),
    [Type_date] = SIMPLE(type_date),
    [Type_time] = SIMPLE(type_time),
    [Type_timestamp] = SIMPLE(type_timestamp_ntz),
    [Type_timestamp_tz] = SIMPLE(type_timestamp),
    [Type_interval_year] = SIMPLE(type_year_month),
    [Type_interval_day] = INTERVAL(type_day_time),
    [Type_interval_compound] = INTERVAL(type_interval),
    [Type_fixed_char] = SIZED(type_string),
    [Type_varchar] = SIZED(type_string),
    [Type_fixed_binary] = SIZED(type_binary),
    [Type_precision_time] = PRECISE(type_time),
    [Type_precision_timestamp] = PRECISE(type_timestamp_ntz),
    [Type_precision_timestamp_tz] = PRECISE(type_timestamp),
    [Type_decimal] = {"DecimalType", DecimalType_type_variation_reference},
    [Type_struct] = {"StructType", StructType_type_variation_reference},
    [Type_list] = {"ListType", ListType_type_variation_reference},
    [Type_map] = {"MapType", MapType_type_variation_reference},
};

static Status consume_struct(Consumer *consumer, Proto *message, const Type **out) {
    ProtoList types = get_StructType_types(message);
    FieldList fields = {0};
    FOR_EACH (type, types) {
        Field field = {position_name(consumer->arena, fields.count), .nullable = true};
        TRY(consume_type(consumer, *type, &field.type));
        list_push(consumer->arena, &fields, field);
    }
    *out = type_struct(consumer->arena, fields);
    return OK;
}

Status consume_type_of(Consumer *consumer, uint32_t field, Proto *message, const Type **out) {
    const Type *key, *element;
    uint32_t variation = kinds[field].variation;
    switch (field) {
    case Type_decimal:
        TRY(decimal_type_checked(consumer, get_DecimalType_precision(message),
                                 get_DecimalType_scale(message), out));
        break;
    case Type_struct: TRY(consume_struct(consumer, message, out)); break;
    case Type_list:
        TRY(consume_type(consumer, get_ListType_type(message), &element));
        *out = type_array(consumer->arena, element, true);
        break;
    case Type_map:
        TRY(consume_type(consumer, get_MapType_key(message), &key));
        TRY(consume_type(consumer, get_MapType_value(message), &element));
        *out = type_map(consumer->arena, key, element, true);
        break;
    case Type_interval_day:
    case Type_interval_compound:
        get_IntervalType_precision(message);
        *out = kinds[field].type;
        break;
    default: // a length or a precision matters only to a cast
        if (variation > 1)
            proto_get_int32(message, 1);
        *out = kinds[field].type;
        break;
    }
    proto_get_int32(message, variation + 1);
    return apply_variation(consumer, proto_get_uint32(message, variation), out);
}

Proto *without_alias(Consumer *consumer, Proto *type) {
    if (!proto_has(type, Type_alias))
        return type;
    uint32_t anchor = get_AliasType_type_alias_reference(get_Type_alias(type));
    return get_TypeAlias_type(map_get_id(&consumer->type_aliases, anchor));
}

static Status consume_any_type(Consumer *consumer, Proto *message, const Type **out) {
    for (uint32_t field = 1; field < COUNT_OF(kinds); field++)
        if (kinds[field].message && proto_has(message, field))
            return consume_type_of(consumer, field,
                                   proto_get_child(message, field, kinds[field].message), out);
    return proto_has(message, Type_alias)
               ? consume_type(consumer, without_alias(consumer, message), out)
               : raise_unknown(consumer, message, "type");
}

Status consume_type(Consumer *consumer, Proto *message, const Type **out) {
    TRY(consumer_descend(consumer));
    TRY(consume_any_type(consumer, message, out));
    consumer->depth--;
    return OK;
}

// `used` may pass the end of the names.
static const Type *with_names(Arena *arena, const Type *type, NameList names, size_t *used) {
    if (!type_is_nested(type))
        return type;
    Type *named = arena_copy(arena, type, sizeof *type);
    named->fields = list_clone(arena, type->fields);
    FOR_EACH (field, named->fields) {
        if (type->kind == TYPE_STRUCT && (*used)++ < names.count)
            field->name = names.items[*used - 1];
        field->type = with_names(arena, field->type, names, used);
    }
    return named;
}

Status name_fields(Consumer *consumer, const Type *type, NameList names, const Type **out) {
    size_t used = 0;
    *out = with_names(consumer->arena, type, names, &used);
    return used == names.count
               ? OK
               : raise_invalid(consumer,
                               "there are %zu names for %zu fields, nested ones included.",
                               names.count, used);
}

Status consume_schema(Consumer *consumer, Proto *named_struct, const Type **out) {
    if (!named_struct)
        return raise_unknown(consumer, NULL, "schema");
    TRY(consume_type_of(consumer, Type_struct, get_NamedStruct_struct(named_struct), out));
    return name_fields(consumer, *out, get_NamedStruct_names(named_struct), out);
}
