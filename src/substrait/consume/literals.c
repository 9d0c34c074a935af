#include "eval/evaluator.h"
#include "substrait/consume/consumer.h"
#include "substrait/dialect.h"
#include "types/datetime/calendar.h"
#include "types/decimal.h"

enum { FINEST_PRECISION = 12 };

static Status make_integer(Consumer *consumer, const Type *type, int128_t value, Expr **out) {
    int128_t limit = (int128_t)1 << (8 * layout_width(type->layout) - 1);
    bool fits = type->kind == TYPE_TIME ? value >= 0 && value < NANOS_PER_DAY
                                        : value >= -limit && value < limit;
    if (!fits)
        return raise_invalid(consumer, "a literal is outside the range of %s.",
                             type_sql(consumer->arena, type));
    *out = expr_integer(consumer->ctx, type, (int64_t)value);
    return OK;
}

static Status to_micros(Consumer *consumer, int64_t value, int precision, int128_t *out) {
    if (precision < 0 || precision > FINEST_PRECISION)
        return raise_invalid(consumer, "a time cannot have the precision %d.", precision);
    int128_t picos = value * decimal_powers[FINEST_PRECISION - precision];
    int128_t unit = decimal_powers[FINEST_PRECISION - MICROSECOND_DIGITS];
    *out = picos / unit;
    return picos % unit == 0 ? OK
                             : raise_not_built(consumer->ctx, "A literal finer than a microsecond");
}

static Status consume_moment(Consumer *consumer, Proto *message, const Type *type, Expr **out) {
    int128_t micros;
    TRY(to_micros(consumer, get_PreciseLiteral_value(message),
                  get_PreciseLiteral_precision(message), &micros));
    return make_integer(consumer, type, type == &type_time ? micros * NANOS_PER_MICRO : micros,
                        out);
}

static int64_t months_of(Proto *message) {
    return get_YearsLiteral_years(message) * INT64_C(12) + get_YearsLiteral_months(message);
}

// All but its days.
static Status micros_of(Consumer *consumer, Proto *message, int128_t *out) {
    TRY(to_micros(consumer, get_DaysLiteral_subseconds(message), get_DaysLiteral_precision(message),
                  out));
    *out += get_DaysLiteral_seconds(message) * MICROS_PER_SECOND +
            get_DaysLiteral_microseconds(message);
    return OK;
}

static Status consume_days(Consumer *consumer, Proto *message, Expr **out) {
    int128_t micros;
    TRY(micros_of(consumer, message, &micros));
    return make_integer(consumer, &type_day_time,
                        (int128_t)get_DaysLiteral_days(message) * MICROS_PER_DAY + micros, out);
}

static Status consume_compound(Consumer *consumer, Proto *message, Expr **out) {
    Proto *days = get_CompoundLiteral_interval_day_to_second(message);
    int64_t months = months_of(get_CompoundLiteral_interval_year_to_month(message));
    int128_t micros;
    TRY(micros_of(consumer, days, &micros));
    if (months != (int32_t)months || micros != (int64_t)micros)
        return raise_invalid(consumer, "an interval is out of range.");
    Vector *literal = vector_new(consumer->arena, &type_interval, 1);
    *(Interval *)literal->data =
        (Interval){(int32_t)months, get_DaysLiteral_days(days), (int64_t)micros};
    *out = expr_literal(consumer->ctx, literal);
    return OK;
}

// Dates, times and intervals. Any other kind is unknown.
static Status consume_temporal(Consumer *consumer, Proto *message, uint32_t kind, Expr **out) {
    switch (kind) {
    case Literal_date: return make_integer(consumer, &type_date, get_Literal_date(message), out);
    case Literal_time:
        return make_integer(consumer, &type_time,
                            (int128_t)get_Literal_time(message) * NANOS_PER_MICRO, out);
    case Literal_timestamp:
        return make_integer(consumer, &type_timestamp_ntz, get_Literal_timestamp(message), out);
    case Literal_timestamp_tz:
        return make_integer(consumer, &type_timestamp, get_Literal_timestamp_tz(message), out);
    case Literal_precision_time:
        return consume_moment(consumer, get_Literal_precision_time(message), &type_time, out);
    case Literal_precision_timestamp:
        return consume_moment(consumer, get_Literal_precision_timestamp(message),
                              &type_timestamp_ntz, out);
    case Literal_precision_timestamp_tz:
        return consume_moment(consumer, get_Literal_precision_timestamp_tz(message),
                              &type_timestamp, out);
    case Literal_interval_year_to_month:
        return make_integer(consumer, &type_year_month,
                            months_of(get_Literal_interval_year_to_month(message)), out);
    case Literal_interval_day_to_second:
        return consume_days(consumer, get_Literal_interval_day_to_second(message), out);
    case Literal_interval_compound:
        return consume_compound(consumer, get_Literal_interval_compound(message), out);
    default: return raise_unknown(consumer, message, "literal");
    }
}

static Status consume_decimal(Consumer *consumer, Proto *message, Expr **out) {
    const Type *type;
    TRY(decimal_type_checked(consumer, get_DecimalLiteral_precision(message),
                             get_DecimalLiteral_scale(message), &type));
    Str bytes = get_DecimalLiteral_value(message);
    int128_t value = 0;
    copy_bytes(&value, bytes.data, MIN(bytes.length, sizeof value));
    if (bytes.length != sizeof value || !decimal_fits(value, type->precision))
        return raise_invalid(consumer, "a literal is not a %s in 16 bytes.",
                             type_sql(consumer->arena, type));
    *out = expr_literal(consumer->ctx, literal_integer(consumer->arena, type, value));
    return OK;
}

static Status consume_empty(Consumer *consumer, uint32_t kind, Proto *message, Expr **out) {
    const Type *type;
    TRY(consume_type_of(consumer, kind, message, &type));
    *out = expr_literal(consumer->ctx, vector_new(consumer->arena, type, 1));
    return OK;
}

static Status add_literal(Consumer *consumer, Proto *message, ExprList *list) {
    Expr *literal;
    TRY(consume_literal(consumer, message, &literal));
    list_push(consumer->arena, list, literal);
    return OK;
}

static Status consume_nested(Consumer *consumer, Proto *message, Expr **out) {
    Ctx *ctx = consumer->ctx;
    Proto *map = get_Literal_map(message), *list = map ? NULL : get_Literal_list(message);
    ProtoList parts = map    ? get_MapLiteral_key_values(map)
                      : list ? get_ListLiteral_values(list)
                             : get_StructLiteral_fields(get_Literal_struct(message));
    ExprList keys = {0}, values = {0};
    FOR_EACH (part, parts) {
        if (map)
            TRY(add_literal(consumer, get_LiteralEntry_key(*part), &keys));
        TRY(add_literal(consumer, map ? get_LiteralEntry_value(*part) : *part, &values));
    }
    TRY(map    ? build_map(ctx, keys, values, out)
        : list ? build_list(ctx, values, out)
               : build_record(ctx, values, out));
    const Vector *literal;
    TRY(evaluate_constant(ctx, *out, &literal));
    *out = expr_literal(ctx, literal);
    return OK;
}

static Status consume_kind(Consumer *consumer, Proto *message, uint32_t kind, Expr **out) {
    Arena *arena = consumer->arena;
    const Vector *literal;
    const Type *type;
    switch (kind) {
    case Literal_i8: return make_integer(consumer, &type_tinyint, get_Literal_i8(message), out);
    case Literal_i16: return make_integer(consumer, &type_smallint, get_Literal_i16(message), out);
    case Literal_i32: return make_integer(consumer, &type_int, get_Literal_i32(message), out);
    case Literal_i64: return make_integer(consumer, &type_bigint, get_Literal_i64(message), out);
    case Literal_decimal: return consume_decimal(consumer, get_Literal_decimal(message), out);
    case Literal_struct:
    case Literal_list:
    case Literal_map: return consume_nested(consumer, message, out);
    case Literal_empty_list:
        return consume_empty(consumer, Type_list, get_Literal_empty_list(message), out);
    case Literal_empty_map:
        return consume_empty(consumer, Type_map, get_Literal_empty_map(message), out);
    case Literal_null:
        TRY(consume_type(consumer, get_Literal_null(message), &type));
        literal = literal_null(arena, type);
        break;
    case Literal_boolean: literal = literal_boolean(arena, get_Literal_boolean(message)); break;
    case Literal_fp32:
        literal = literal_double(arena, &type_float, get_Literal_fp32(message));
        break;
    case Literal_fp64:
        literal = literal_double(arena, &type_double, get_Literal_fp64(message));
        break;
    case Literal_var_char:
        literal = literal_string(arena, &type_string,
                                 get_VarCharLiteral_value(get_Literal_var_char(message)));
        break;
    case Literal_string:
    case Literal_fixed_char:
        literal = literal_string(arena, &type_string, proto_get_bytes(message, kind));
        break;
    case Literal_binary:
    case Literal_fixed_binary:
        literal = literal_string(arena, &type_binary, proto_get_bytes(message, kind));
        break;
    default: return consume_temporal(consumer, message, kind, out);
    }
    *out = expr_literal(consumer->ctx, literal);
    return OK;
}

Status consume_literal(Consumer *consumer, Proto *message, Expr **out) {
    uint32_t kind = 1, variation = get_Literal_type_variation_reference(message);
    while (kind <= Literal_precision_time && !proto_has(message, kind))
        kind++;
    TRY(consumer_descend(consumer));
    TRY(consume_kind(consumer, message, kind, out));
    consumer->depth--;
    const Type *type = (*out)->type;
    if (kind == Literal_null) // its type has the variation too
        return OK;
    TRY(apply_variation(consumer, variation, &type));
    if (variation == 0 || !type_is_integral(type))
        return OK;
    uint64_t bits = (uint64_t)vector_integer((*out)->literal, 0);
    return make_integer(consumer, type,
                        bits & UINT64_MAX >> (64 - 8 * layout_width((*out)->type->layout)), out);
}
