#include "sources/postgres/decode.h"

#include "types/datetime/calendar.h"
#include "types/decimal.h"

// PostgreSQL counts from the year 2000. Spark reads its infinities as 0001-01-03 and the end of
// 9999.
enum { DAYS_TO_2000 = 10957, FIRST_DAY = -719160, LAST_DAY = 2932896 };

typedef struct {
    Ctx *ctx;
    Arena *arena;
    const char *name;
} Decoder;

typedef LIST(Str) ValueList;

static Str copy_take_bytes(CopyInput *input, size_t size) {
    input->failed |= size > input->rest.length;
    Str bytes = {input->rest.data, input->failed ? 0 : size};
    input->rest = str_slice(input->rest, bytes.length, input->rest.length);
    return bytes;
}

INLINE int64_t load_big_endian(const char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return (int64_t)__builtin_bswap64(word) >> (64 - 8 * size);
}

int64_t copy_take_integer(CopyInput *input, size_t size) {
    Str bytes = copy_take_bytes(input, size);
    return input->failed ? 0 : load_big_endian(bytes.data, size);
}

Str copy_take_value(CopyInput *input) {
    int64_t length = copy_take_integer(input, 4);
    return length == -1 ? (Str){0} : copy_take_bytes(input, (size_t)length);
}

// ---- Single values. Each is false if the value does not fit the vector's type.

typedef bool DecodeFunction(Vector *vector, size_t row, Str value);

// Floats too, since they are the same bits.
INLINE bool decode_fixed(Vector *vector, size_t row, Str value, size_t size) {
    if (value.length != size)
        return false;
    int64_t bits = load_big_endian(value.data, size);
    memcpy((char *)vector->data + row * size, &bits, size);
    return true;
}

INLINE bool decode_8(Vector *vector, size_t row, Str value) {
    return decode_fixed(vector, row, value, 1);
}
INLINE bool decode_16(Vector *vector, size_t row, Str value) {
    return decode_fixed(vector, row, value, 2);
}
INLINE bool decode_32(Vector *vector, size_t row, Str value) {
    return decode_fixed(vector, row, value, 4);
}
INLINE bool decode_64(Vector *vector, size_t row, Str value) {
    return decode_fixed(vector, row, value, 8);
}

INLINE bool decode_tinyint(Vector *vector, size_t row, Str value) {
    int64_t number = value.length == 2 ? load_big_endian(value.data, 2) : INT64_MAX;
    return (((int8_t *)vector->data)[row] = (int8_t)number) == number;
}

INLINE bool decode_date(Vector *vector, size_t row, Str value) {
    int32_t *days = (int32_t *)vector->data + row;
    if (!decode_32(vector, row, value))
        return false;
    if (*days != INT32_MIN && *days != INT32_MAX)
        return !__builtin_add_overflow(*days, DAYS_TO_2000, days);
    *days = *days < 0 ? FIRST_DAY : LAST_DAY;
    return true;
}

INLINE bool decode_timestamp(Vector *vector, size_t row, Str value) {
    int64_t *micros = (int64_t *)vector->data + row;
    if (!decode_64(vector, row, value))
        return false;
    if (*micros != INT64_MIN && *micros != INT64_MAX)
        return !__builtin_add_overflow(*micros, DAYS_TO_2000 * MICROS_PER_DAY, micros);
    *micros = *micros < 0 ? FIRST_DAY * MICROS_PER_DAY
                          : (LAST_DAY + 1) * MICROS_PER_DAY - MICROS_PER_MILLI;
    return true;
}

INLINE bool decode_string(Vector *vector, size_t row, Str value) {
    ((View *)vector->data)[row] = view_of(value);
    return true;
}

// Digits in base 10,000, after their count, the first one's power, a sign and a display scale.
static bool decode_decimal(Vector *vector, size_t row, Str value) {
    enum { POSITIVE = 0, NEGATIVE = 0x4000, BASE_DIGITS = 4 };
    CopyInput input = {value};
    int64_t count = copy_take_integer(&input, 2) & 0xffff, weight = copy_take_integer(&input, 2);
    int64_t sign = copy_take_integer(&input, 2);
    copy_take_integer(&input, 2);
    int128_t sum = 0, part;
    int64_t power = BASE_DIGITS * weight + vector->type->scale;
    for (; count > 0 && power >= -BASE_DIGITS; count--, power -= BASE_DIGITS) {
        int64_t digit = copy_take_integer(&input, 2);
        if (power < 0)
            part = (digit + decimal_powers[-power] / 2) / decimal_powers[-power];
        else if (power > DECIMAL_MAX_PRECISION ||
                 __builtin_mul_overflow(digit, decimal_powers[power], &part))
            return false;
        if (__builtin_add_overflow(sum, part, &sum))
            return false;
    }
    if (input.failed || (sign != POSITIVE && sign != NEGATIVE) ||
        !decimal_fits(sum, vector->type->precision))
        return false;
    vector_set_integer(vector, row, sign == NEGATIVE ? -sum : sum);
    return true;
}

// ---- Columns

static Status raise_misfit(const Decoder *decoder, const Type *type) {
    bool is_number = type_is_numeric(type);
    return raise_error(
        decoder->ctx,
        is_number ? E_NUMERIC_VALUE_OUT_OF_RANGE__WITHOUT_SUGGESTION : E_FAILED_JDBC__UNCLASSIFIED,
        "PostgreSQL's column `%s` holds a value that is not a %s%s. The option `customSchema` can "
        "give it another type.",
        decoder->name, type_sql(decoder->arena, type),
        is_number ? ", such as NaN or one too large" : "");
}

INLINE Status decode_each(const Decoder *decoder, Vector *vector, const Str *values,
                          DecodeFunction *decode) {
    for (size_t row = 0; row < vector->count; row++)
        if (!values[row].data)
            vector_set_null(decoder->arena, vector, row);
        else if (!decode(vector, row, values[row]))
            return raise_misfit(decoder, vector->type);
    return OK;
}

// An array is a box of any number of dimensions, each of which is a level of lists here.
static bool add_array(Arena *arena, Vector *vector, Str value, ValueList *elements) {
    CopyInput input = {value};
    int64_t dimensions = copy_take_integer(&input, 4), lists = 1;
    copy_take_integer(&input, 8); // flags, and the elements' type
    if (dimensions == 0) {
        vector_append_span(arena, vector, (Span){0});
        return !input.failed;
    }
    for (; dimensions > 0 && vector->type->kind == TYPE_ARRAY; dimensions--) {
        int64_t length = copy_take_integer(&input, 4);
        copy_take_integer(&input, 4); // the lower bound
        if (length <= 0 || lists * length > (int64_t)value.length)
            return false;
        Vector *child = vector->children[0];
        size_t start = child->type->kind == TYPE_ARRAY ? child->count : elements->count;
        for (int64_t i = 0; i < lists; i++)
            vector_append_span(arena, vector,
                               (Span){(uint32_t)(start + (size_t)(i * length)), (uint32_t)length});
        lists *= length;
        vector = child;
    }
    for (int64_t i = 0; i < lists; i++)
        list_push(arena, elements, copy_take_value(&input));
    return !input.failed && dimensions == 0 && vector->type->kind != TYPE_ARRAY;
}

static Status decode_arrays(const Decoder *decoder, const Type *type, const Str *values,
                            size_t count, Vector **out) {
    ValueList elements = {0};
    Vector **innermost = out, *vector = *out = vector_new(decoder->arena, type, 0);
    for (size_t row = 0; row < count; row++)
        if (!values[row].data)
            vector_append_null(decoder->arena, vector);
        else if (!add_array(decoder->arena, vector, values[row], &elements))
            return raise_misfit(decoder, type);
    while ((*innermost)->type->kind == TYPE_ARRAY)
        innermost = (*innermost)->children;
    return postgres_decode(decoder->ctx, decoder->arena, decoder->name, (*innermost)->type,
                           elements.items, elements.count, innermost);
}

Status postgres_decode(Ctx *ctx, Arena *arena, const char *name, const Type *type,
                       const Str *values, size_t count, Vector **out) {
    const Decoder *decoder = &(Decoder){ctx, arena, name};
    if (type->kind == TYPE_ARRAY)
        return decode_arrays(decoder, type, values, count, out);
    Vector *vector = *out = vector_new(arena, type, count);
    switch (type->kind) {
    case TYPE_BOOLEAN: return decode_each(decoder, vector, values, decode_8);
    case TYPE_TINYINT: return decode_each(decoder, vector, values, decode_tinyint);
    case TYPE_SMALLINT: return decode_each(decoder, vector, values, decode_16);
    case TYPE_INT:
    case TYPE_FLOAT: return decode_each(decoder, vector, values, decode_32);
    case TYPE_BIGINT:
    case TYPE_DOUBLE: return decode_each(decoder, vector, values, decode_64);
    case TYPE_DECIMAL: return decode_each(decoder, vector, values, decode_decimal);
    case TYPE_DATE: return decode_each(decoder, vector, values, decode_date);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NTZ: return decode_each(decoder, vector, values, decode_timestamp);
    default: return decode_each(decoder, vector, values, decode_string);
    }
}
