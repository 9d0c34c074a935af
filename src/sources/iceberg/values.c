#include "sources/iceberg/values.h"

#include "base/hexadecimal.h"
#include "functions/cast.h"
#include "types/datetime/calendar.h"

static const Vector *decode_decimal(Arena *arena, const Type *type, Str bytes) {
    if (bytes.length == 0 || bytes.length > sizeof(int128_t))
        return NULL;
    uint128_t value = (int8_t)bytes.data[0] < 0 ? ~(uint128_t)0 : 0;
    for (size_t i = 0; i < bytes.length; i++)
        value = value << 8 | (uint8_t)bytes.data[i];
    return literal_integer(arena, type, (int128_t)value);
}

static const Vector *decode_floating(Arena *arena, const Type *type, Str bytes) {
    union {
        float narrow;
        double wide;
    } value;
    if (bytes.length != sizeof(float) && bytes.length != layout_width(type->layout))
        return NULL;
    memcpy(&value, bytes.data, bytes.length);
    return literal_double(arena, type, bytes.length == sizeof(float) ? value.narrow : value.wide);
}

static const Vector *decode_integer(Arena *arena, const Type *type, Str bytes) {
    bool is_narrow = bytes.length == sizeof(int32_t);
    if (!is_narrow && bytes.length != layout_width(type->layout))
        return NULL;
    int64_t value = is_narrow ? (int32_t)load_32(bytes.data) : (int64_t)load_64(bytes.data);
    int64_t unit = type->kind == TYPE_TIME                ? NANOS_PER_MICRO
                   : is_narrow && type_is_timestamp(type) ? MICROS_PER_DAY
                                                          : 1;
    return __builtin_mul_overflow(value, unit, &value) ? NULL : literal_integer(arena, type, value);
}

const Vector *iceberg_value_decode(Arena *arena, const Type *type, Str bytes) {
    if (!bytes.data)
        return NULL;
    if (type->kind == TYPE_DECIMAL)
        return decode_decimal(arena, type, bytes);
    if (type->kind == TYPE_BOOLEAN)
        return bytes.length == 1 ? literal_boolean(arena, bytes.data[0] != 0) : NULL;
    switch (type->layout) {
    case LAYOUT_INT32:
    case LAYOUT_INT64: return decode_integer(arena, type, bytes);
    case LAYOUT_FLOAT:
    case LAYOUT_DOUBLE: return decode_floating(arena, type, bytes);
    case LAYOUT_STRING: return literal_string(arena, type, bytes);
    default: return NULL;
    }
}

Str iceberg_decimal_bytes(int128_t value, char room[sizeof(int128_t)]) {
    size_t start = sizeof value;
    do {
        room[--start] = (char)value;
        value >>= 8;
    } while (value != ((int8_t)room[start] < 0 ? -1 : 0));
    return (Str){room + start, sizeof value - start};
}

Str iceberg_value_encode(Arena *arena, const Vector *values, size_t row) {
    const Type *type = values->type;
    size_t width = layout_width(type->layout);
    char room[sizeof(int128_t)];
    int64_t micros;
    Str bytes = {(const char *)values->data + row * width, width};
    if (type->layout == LAYOUT_STRING) {
        bytes = vector_string(values, row);
    } else if (type->kind == TYPE_DECIMAL) {
        bytes = iceberg_decimal_bytes(vector_integer(values, row), room);
    } else if (type->kind == TYPE_TIME) {
        micros = (int64_t)vector_integer(values, row) / NANOS_PER_MICRO;
        bytes.data = (const char *)&micros;
    }
    return (Str){str_copy(arena, bytes), bytes.length};
}

static const Vector *decode_hexadecimal(Arena *arena, Str digits) {
    size_t length = hex_parsed_length(digits);
    char *bytes = arena_bytes(arena, length);
    return digits.length % 2 == 0 && hex_parse(bytes, digits)
               ? literal_string(arena, &type_binary, (Str){bytes, length})
               : NULL;
}

// But for binary, each primitive is spelled as a cast from a string takes it.
Status iceberg_value_of_json(Ctx *ctx, const IcebergField *field, const Json *json,
                             const Vector **out) {
    const Type *type = iceberg_primitive_type(ctx->arena, field->kind);
    if (!type || type->layout > LAYOUT_STRING || type->kind == TYPE_VOID)
        return raise_not_built(ctx, "A default of the Iceberg type %s, as `%s` has,", field->kind,
                               field->name);
    if (type->kind == TYPE_BINARY)
        *out = decode_hexadecimal(ctx->arena, json->text);
    else
        TRY(cast_vector(ctx, ctx->arena, literal_string(ctx->arena, &type_string, json->text), type,
                        MODE_ANSI, out));
    if (!*out)
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "The default of `%s` is malformed.",
                        field->name);
    *out = vector_flatten(ctx->arena, *out);
    return OK;
}
