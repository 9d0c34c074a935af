#include "sources/iceberg/transform.h"

#include "encoding/base64.h"
#include "functions/cast.h"
#include "functions/hash/murmur3.h"
#include "sources/iceberg/values.h"
#include "types/datetime/text.h"
#include "types/decimal.h"
#include "types/number_text.h"
#include "types/utf8.h"

enum { EPOCH_YEAR = 1970 };

static const char *const names[] = {
    [TRANSFORM_IDENTITY] = "identity", [TRANSFORM_BUCKET] = "bucket",
    [TRANSFORM_TRUNCATE] = "truncate", [TRANSFORM_YEAR] = "year",
    [TRANSFORM_MONTH] = "month",       [TRANSFORM_DAY] = "day",
    [TRANSFORM_HOUR] = "hour",         [TRANSFORM_VOID] = "void",
};

static bool parse_width(Str brackets, int32_t *out) {
    int64_t width;
    if (!str_ends_with(brackets, STR("]")) ||
        !integer_parse(str_slice(brackets, 1, brackets.length - 1), &width))
        return false;
    *out = (int32_t)width;
    return width > 0 && width <= INT32_MAX;
}

IcebergTransform iceberg_transform_parse(const char *text) {
    Str name = {text, strcspn(text, "[")}, rest = str_of(text + name.length);
    int32_t width = 0;
    for (IcebergTransformKind kind = TRANSFORM_IDENTITY; kind < COUNT_OF(names); kind++) {
        bool has_width = kind == TRANSFORM_BUCKET || kind == TRANSFORM_TRUNCATE;
        if (str_equal_ignoring_case(name, str_of(names[kind])) &&
            (has_width ? parse_width(rest, &width) : rest.length == 0))
            return (IcebergTransform){kind, width, text};
    }
    return (IcebergTransform){TRANSFORM_UNKNOWN, 0, text};
}

const Type *iceberg_transform_type(IcebergTransform transform, const Type *source) {
    bool is_moment = type_is_timestamp(source), is_dated = is_moment || source->kind == TYPE_DATE;
    bool has_prefixes =
        type_is_integral(source) || source->kind == TYPE_DECIMAL || source->layout == LAYOUT_STRING;
    switch (transform.kind) {
    case TRANSFORM_VOID:
    case TRANSFORM_IDENTITY: return source->layout <= LAYOUT_STRING ? source : NULL;
    case TRANSFORM_BUCKET:
        return has_prefixes || is_dated || source->kind == TYPE_TIME ? &type_int : NULL;
    case TRANSFORM_TRUNCATE: return has_prefixes ? source : NULL;
    case TRANSFORM_YEAR:
    case TRANSFORM_MONTH: return is_dated ? &type_int : NULL;
    case TRANSFORM_DAY: return is_dated ? &type_date : NULL;
    case TRANSFORM_HOUR: return is_moment ? &type_int : NULL;
    default: return NULL;
    }
}

// ---- Applying

// Narrower ones are widened, so that there is one loop for all.
static const int64_t *as_longs(Arena *arena, const Vector *values) {
    if (values->type->layout == LAYOUT_INT64)
        return values->data;
    int64_t *wide = RAW_ARRAY(arena, int64_t, values->count);
    for (size_t i = 0; i < values->count; i++)
        wide[i] = ((const int32_t *)values->data)[i];
    return wide;
}

static void apply_bucket(Arena *arena, const Vector *values, uint32_t buckets, uint32_t *out) {
    char room[sizeof(int128_t)];
    if (values->type->layout == LAYOUT_STRING) {
        for (size_t i = 0; i < values->count; i++)
            out[i] = murmur3_standard(vector_string(values, i), 0);
    } else if (values->type->kind == TYPE_DECIMAL) {
        for (size_t i = 0; i < values->count; i++)
            out[i] = murmur3_standard(iceberg_decimal_bytes(vector_integer(values, i), room), 0);
    } else {
        const int64_t *longs = as_longs(arena, values);
        bool is_time = values->type->kind == TYPE_TIME;
        for (size_t i = 0; i < values->count; i++) {
            int64_t value = is_time ? longs[i] / NANOS_PER_MICRO : longs[i];
            out[i] = murmur3_standard((Str){(const char *)&value, sizeof value}, 0);
        }
    }
    for (size_t i = 0; i < values->count; i++)
        out[i] = (out[i] & INT32_MAX) % buckets;
}

static size_t prefix_length(const Type *type, Str text, int32_t width) {
    return type->kind == TYPE_STRING ? utf8_offset(text, (size_t)width)
                                     : MIN(text.length, (size_t)width);
}

static void apply_truncate(const Vector *values, int32_t width, Vector *out) {
    if (values->type->layout == LAYOUT_STRING) {
        for (size_t i = 0; i < values->count; i++) {
            Str text = vector_string(values, i);
            ((View *)out->data)[i] =
                view_of((Str){text.data, prefix_length(values->type, text, width)});
        }
        return;
    }
    for (size_t i = 0; i < values->count; i++) {
        int128_t value = vector_is_valid(values, i) ? vector_integer(values, i) : 0;
        vector_set_integer(out, i, value - (value % width + width) % width);
    }
}

static void apply_period(Arena *arena, const Vector *values, IcebergTransformKind kind,
                         int32_t *out) {
    const int64_t *longs = as_longs(arena, values);
    int64_t unit = kind == TRANSFORM_HOUR            ? MICROS_PER_HOUR
                   : values->type->kind == TYPE_DATE ? 1
                                                     : MICROS_PER_DAY;
    for (size_t i = 0; i < values->count; i++)
        out[i] = (int32_t)floor_divide(longs[i], unit);
    for (size_t i = 0; i < values->count && kind < TRANSFORM_DAY; i++) {
        CivilDate date = civil_from_days(out[i]);
        int32_t years = date.year - EPOCH_YEAR;
        out[i] = kind == TRANSFORM_YEAR ? years : years * 12 + date.month - 1;
    }
}

const Vector *iceberg_transform_apply(Arena *arena, IcebergTransform transform,
                                      const Vector *values) {
    if (transform.kind == TRANSFORM_IDENTITY)
        return values;
    if (transform.kind == TRANSFORM_VOID)
        return vector_nulls(arena, values->type, values->count);
    Vector *out = vector_new(arena, iceberg_transform_type(transform, values->type), values->count);
    out->validity = values->validity;
    if (transform.kind == TRANSFORM_BUCKET)
        apply_bucket(arena, values, (uint32_t)transform.width, out->data);
    else if (transform.kind == TRANSFORM_TRUNCATE)
        apply_truncate(values, transform.width, out);
    else
        apply_period(arena, values, transform.kind, out->data);
    return out;
}

static Status transform_kernel(Call *call) {
    const char *text = str_copy(call->scratch, vector_string(call->arguments[1], 0));
    *call->result =
        *iceberg_transform_apply(call->scratch, iceberg_transform_parse(text), call->arguments[0]);
    return OK;
}

Expr *iceberg_transform_call(Ctx *ctx, IcebergTransform transform, Expr *value) {
    static const Function function = {.names = "iceberg_transform",
                                      .flags = INTERNAL | NEVER_FAILS | KEEPS_LITERALS,
                                      .kernel = transform_kernel};
    if (transform.kind == TRANSFORM_IDENTITY)
        return value;
    Expr *name =
        expr_literal(ctx, literal_string(ctx->arena, &type_string, str_of(transform.text)));
    return NEW(ctx->arena, Expr, EXPR_CALL, iceberg_transform_type(transform, value->type), true,
               LIST_OF(ctx->arena, ExprList, value, name), transform.text,
               .call = {.function = &function, .name = function.names});
}

// ---- Inverting

static bool type_holds(const Type *type, int128_t value) {
    if (type->kind == TYPE_DECIMAL)
        return decimal_fits(value, type->precision);
    return type->layout == LAYOUT_INT32 ? value == (int32_t)value : value == (int64_t)value;
}

// The first source value of a year, month, day or hour, plus `offset`; NULL if there is none.
static const Vector *period_start(Arena *arena, IcebergTransformKind kind, const Type *source,
                                  int64_t period, int offset) {
    int64_t months = kind == TRANSFORM_YEAR ? period * 12 : period;
    if (kind < TRANSFORM_DAY && months != (int32_t)months)
        return NULL;
    int128_t start = kind < TRANSFORM_DAY ? days_add_months(0, months) : period;
    if (source->kind != TYPE_DATE)
        start *= kind == TRANSFORM_HOUR ? MICROS_PER_HOUR : MICROS_PER_DAY;
    return type_holds(source, start + offset) ? literal_integer(arena, source, start + offset)
                                              : NULL;
}

// Something above all that begins with these bytes; NULL if there is nothing.
static const Vector *prefix_successor(Arena *arena, const Vector *prefix) {
    Str text = vector_string(prefix, 0);
    char *bytes = str_copy(arena, text);
    while (text.length > 0 && (uint8_t)bytes[text.length - 1] == UINT8_MAX)
        text.length--;
    if (text.length == 0)
        return NULL;
    bytes[text.length - 1] = (char)((uint8_t)bytes[text.length - 1] + 1);
    return literal_string(arena, prefix->type, (Str){bytes, text.length});
}

static void invert_truncate(Arena *arena, int32_t width, const Vector *low, const Vector *high,
                            ColumnStatistics *out) {
    const Type *type = low->type;
    if (type->layout == LAYOUT_STRING) {
        out->minimum = low;
        out->maximum = prefix_successor(arena, high);
        return;
    }
    int128_t last;
    // Otherwise it may be what the least values wrapped around to.
    if (!__builtin_add_overflow(vector_integer(high, 0), width - 1, &last) &&
        type_holds(type, last)) {
        out->minimum = low;
        out->maximum = literal_integer(arena, type, last);
    }
}

void iceberg_transform_invert(Arena *arena, IcebergTransform transform, const Type *source,
                              const Vector *low, const Vector *high, ColumnStatistics *out) {
    if (transform.kind == TRANSFORM_IDENTITY) {
        out->minimum = low;
        out->maximum = high;
    } else if (transform.kind == TRANSFORM_TRUNCATE) {
        invert_truncate(arena, transform.width, low, high, out);
    } else if (transform.kind >= TRANSFORM_YEAR && transform.kind <= TRANSFORM_HOUR) {
        int64_t first = (int64_t)vector_integer(low, 0), last = (int64_t)vector_integer(high, 0);
        // Early writers put what came before 1970 one period too late.
        out->minimum = period_start(arena, transform.kind, source, first - (first <= 0), 0);
        out->maximum = period_start(arena, transform.kind, source, last + 1, -1);
    }
}

// ---- Labels

static void add_period(Text *out, IcebergTransformKind kind, int64_t period) {
    if (kind == TRANSFORM_YEAR) {
        text_printf(out, "%04lld", (long long)period + EPOCH_YEAR);
    } else if (kind == TRANSFORM_MONTH) {
        text_printf(out, "%04lld-%02d", (long long)floor_divide(period, 12) + EPOCH_YEAR,
                    (int)floor_modulo(period, 12) + 1);
    } else {
        text_add_date(out, floor_divide(period, 24));
        text_printf(out, "-%02d", (int)floor_modulo(period, 24));
    }
}

Status iceberg_transform_label(Ctx *ctx, IcebergTransform transform, const Vector *value,
                               const char **out) {
    Text text = {ctx->arena};
    IcebergTransformKind kind = transform.kind;
    if (!vector_is_valid(value, 0)) {
        text_add(&text, "null");
    } else if (kind == TRANSFORM_YEAR || kind == TRANSFORM_MONTH || kind == TRANSFORM_HOUR) {
        add_period(&text, kind, (int64_t)vector_integer(value, 0));
    } else if (type_is_timestamp(value->type)) {
        text_add_timestamp(&text, local_from_micros((int64_t)vector_integer(value, 0)));
        *strchr(text_finish(&text), ' ') = 'T';
        text_add(&text, value->type->kind == TYPE_TIMESTAMP ? "+00:00" : "");
    } else if (value->type->kind == TYPE_BINARY) {
        text_add_base64(&text, vector_string(value, 0));
    } else {
        TRY(print_vector(ctx, ctx->arena, value, PRINT_CAST, &value));
        text_append(&text, vector_string(value, 0));
    }
    *out = text_finish(&text);
    return OK;
}
