// Types and literals. VOID has no counterpart, and is written as a boolean.
#include "substrait/dialect.h"
#include "substrait/produce/producer.h"
#include "types/datetime/calendar.h"
#include "types/utf8.h"

static int32_t nullability(bool nullable) {
    return nullable ? Nullability_NULLABLE : Nullability_REQUIRED;
}

bool type_survives(const Type *type) {
    switch (type->kind) {
    case TYPE_STRUCT: return false;
    case TYPE_ARRAY: return type_survives(type_child(type, 0));
    case TYPE_MAP: return type_survives(type_child(type, 0)) && type_survives(type_child(type, 1));
    case TYPE_TIME: return type_equal(type, &type_time);
    case TYPE_YEAR_MONTH: return type_equal(type, &type_year_month);
    case TYPE_DAY_TIME: return type_equal(type, &type_day_time);
    default: return true;
    }
}

static Status put_member(Producer *producer, uint32_t field, const Field *member, Text *out) {
    PROTO_NESTED (out, field)
        TRY(produce_type(producer, member->type, member->nullable, out));
    return OK;
}

Status produce_struct_type(Producer *producer, const Type *type, bool nullable, Text *out) {
    FOR_EACH (field, type->fields)
        TRY(put_member(producer, StructType_types, field, out));
    put_StructType_nullability(out, nullability(nullable));
    return OK;
}

static Status produce_parameters(Producer *producer, const Type *type, bool nullable, Text *out) {
    switch (type->kind) {
    case TYPE_DECIMAL:
        put_DecimalType_scale(out, type->scale);
        put_DecimalType_precision(out, type->precision);
        put_DecimalType_nullability(out, nullability(nullable));
        return OK;
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NTZ:
        put_PreciseType_precision(out, MICROSECOND_DIGITS);
        put_PreciseType_nullability(out, nullability(nullable));
        return OK;
    case TYPE_DAY_TIME:
    case TYPE_INTERVAL:
        put_IntervalType_nullability(out, nullability(nullable));
        put_IntervalType_precision(out, MICROSECOND_DIGITS);
        return OK;
    case TYPE_STRUCT: return produce_struct_type(producer, type, nullable, out);
    case TYPE_ARRAY:
        put_ListType_nullability(out, nullability(nullable));
        return put_member(producer, ListType_type, &type->fields.items[0], out);
    case TYPE_MAP:
        put_MapType_nullability(out, nullability(nullable));
        TRY(put_member(producer, MapType_key, &type->fields.items[0], out));
        return put_member(producer, MapType_value, &type->fields.items[1], out);
    default: put_SimpleType_nullability(out, nullability(nullable)); return OK;
    }
}

Status produce_type(Producer *producer, const Type *type, bool nullable, Text *out) {
    static const uint32_t fields[TYPE_VARIANT + 1] = {
        [TYPE_VOID] = Type_bool,
        [TYPE_BOOLEAN] = Type_bool,
        [TYPE_TINYINT] = Type_i8,
        [TYPE_SMALLINT] = Type_i16,
        [TYPE_INT] = Type_i32,
        [TYPE_BIGINT] = Type_i64,
        [TYPE_FLOAT] = Type_fp32,
        [TYPE_DOUBLE] = Type_fp64,
        [TYPE_DECIMAL] = Type_decimal,
        [TYPE_STRING] = Type_string,
        [TYPE_BINARY] = Type_binary,
        [TYPE_DATE] = Type_date,
        [TYPE_TIME] = Type_precision_time,
        [TYPE_TIMESTAMP] = Type_precision_timestamp_tz,
        [TYPE_TIMESTAMP_NTZ] = Type_precision_timestamp,
        [TYPE_YEAR_MONTH] = Type_interval_year,
        [TYPE_DAY_TIME] = Type_interval_day,
        [TYPE_INTERVAL] = Type_interval_compound,
        [TYPE_ARRAY] = Type_list,
        [TYPE_MAP] = Type_map,
        [TYPE_STRUCT] = Type_struct,
    };
    if (!fields[type->kind] || type->collation)
        return raise_no_form(producer, "the type %s", type_sql(producer->arena, type));
    PROTO_NESTED (out, fields[type->kind])
        TRY(produce_parameters(producer, type, nullable, out));
    return OK;
}

void produce_names(const Type *type, uint32_t field, Text *out) {
    for (size_t i = 0; type_is_nested(type) && i < type->fields.count; i++) {
        if (type->kind == TYPE_STRUCT)
            proto_put_name(out, field, type->fields.items[i].name);
        produce_names(type_child(type, i), field, out);
    }
}

// ---- Literals

static void put_months(Text *out, uint32_t field, int32_t months) {
    PROTO_NESTED (out, field) {
        put_YearsLiteral_years(out, months / 12);
        put_YearsLiteral_months(out, months % 12);
    }
}

static void put_days(Text *out, uint32_t field, int32_t days, int64_t micros) {
    int64_t seconds = micros / MICROS_PER_SECOND;
    seconds = seconds == (int32_t)seconds ? seconds : 0;
    PROTO_NESTED (out, field) {
        put_DaysLiteral_days(out, days);
        put_DaysLiteral_seconds(out, (int32_t)seconds);
        put_DaysLiteral_precision(out, MICROSECOND_DIGITS);
        put_DaysLiteral_subseconds(out, micros - seconds * MICROS_PER_SECOND);
    }
}

static void put_moment(Text *out, uint32_t field, int64_t micros) {
    PROTO_NESTED (out, field) {
        put_PreciseLiteral_precision(out, MICROSECOND_DIGITS);
        put_PreciseLiteral_value(out, micros);
    }
}

static void produce_integer(const Type *type, int128_t wide, Text *out) {
    int64_t value = (int64_t)wide;
    switch (type->kind) {
    case TYPE_BOOLEAN: put_Literal_boolean(out, value); break;
    case TYPE_TINYINT: put_Literal_i8(out, (int32_t)value); break;
    case TYPE_SMALLINT: put_Literal_i16(out, (int32_t)value); break;
    case TYPE_INT: put_Literal_i32(out, (int32_t)value); break;
    case TYPE_DATE: put_Literal_date(out, (int32_t)value); break;
    case TYPE_TIME: put_moment(out, Literal_precision_time, value / NANOS_PER_MICRO); break;
    case TYPE_TIMESTAMP: put_moment(out, Literal_precision_timestamp_tz, value); break;
    case TYPE_TIMESTAMP_NTZ: put_moment(out, Literal_precision_timestamp, value); break;
    case TYPE_YEAR_MONTH: put_months(out, Literal_interval_year_to_month, (int32_t)value); break;
    case TYPE_DAY_TIME:
        put_days(out, Literal_interval_day_to_second, (int32_t)(value / MICROS_PER_DAY),
                 value % MICROS_PER_DAY);
        break;
    case TYPE_DECIMAL:
        PROTO_NESTED (out, Literal_decimal) {
            put_DecimalLiteral_value(out, (Str){(const char *)&wide, sizeof wide});
            put_DecimalLiteral_precision(out, type->precision);
            put_DecimalLiteral_scale(out, type->scale);
        }
        break;
    default: put_Literal_i64(out, value); break;
    }
}

static Status put_literal(Producer *producer, uint32_t field, const Vector *vector, size_t row,
                          Text *out) {
    PROTO_NESTED (out, field)
        TRY(produce_literal(producer, vector, row, out));
    return OK;
}

static Status produce_collection(Producer *producer, const Vector *vector, Span span, Text *out) {
    bool is_map = vector->type->kind == TYPE_MAP;
    if (span.length == 0) {
        PROTO_NESTED (out, is_map ? Literal_empty_map : Literal_empty_list)
            TRY(produce_parameters(producer, vector->type, false, out));
        return OK;
    }
    PROTO_NESTED (out, is_map ? Literal_map : Literal_list) {
        for (size_t at = span.start; at < span.start + span.length; at++) {
            if (!is_map) {
                TRY(put_literal(producer, ListLiteral_values, vector->children[0], at, out));
                continue;
            }
            PROTO_NESTED (out, MapLiteral_key_values) {
                TRY(put_literal(producer, LiteralEntry_key, vector->children[0], at, out));
                TRY(put_literal(producer, LiteralEntry_value, vector->children[1], at, out));
            }
        }
    }
    return OK;
}

Status produce_literal(Producer *producer, const Vector *vector, size_t row, Text *out) {
    const Type *type = vector->type;
    TRY(check_limits(producer->ctx));
    if (!vector_is_valid(vector, row) || type->kind == TYPE_VARIANT || type->collation) {
        PROTO_NESTED (out, Literal_null) // which refuses those two
            TRY(produce_type(producer, type, true, out));
        return OK;
    }
    switch (type->kind) {
    case TYPE_FLOAT: put_Literal_fp32(out, (float)vector_double(vector, row)); break;
    case TYPE_DOUBLE: put_Literal_fp64(out, vector_double(vector, row)); break;
    case TYPE_BINARY: put_Literal_binary(out, vector_string(vector, row)); break;
    case TYPE_STRING:
        if (!utf8_is_valid(vector_string(vector, row)))
            return raise_no_form(producer, "a string that is not UTF-8");
        put_Literal_string(out, vector_string(vector, row));
        break;
    case TYPE_INTERVAL:
        PROTO_NESTED (out, Literal_interval_compound) {
            Interval value = ((const Interval *)vector->data)[row];
            put_months(out, CompoundLiteral_interval_year_to_month, value.months);
            put_days(out, CompoundLiteral_interval_day_to_second, value.days, value.microseconds);
        }
        break;
    case TYPE_STRUCT:
        PROTO_NESTED (out, Literal_struct)
            for (size_t i = 0; i < type->fields.count; i++)
                TRY(put_literal(producer, StructLiteral_fields, vector->children[i], row, out));
        break;
    case TYPE_ARRAY:
    case TYPE_MAP: return produce_collection(producer, vector, vector_span(vector, row), out);
    default: produce_integer(type, vector_integer(vector, row), out); break;
    }
    return OK;
}
