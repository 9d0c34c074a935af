#include "sources/parquet/plain.h"

#include "base/cpu.h"
#include "types/datetime/calendar.h"

#include <math.h>

// Converts the `size` bytes at `in` to row `row` of `out`.
typedef bool Convert(const char *in, size_t size, void *out, size_t row);

INLINE bool to_int8(const char *in, UNUSED size_t size, void *out, size_t row) {
    ((char *)out)[row] = *in;
    return true;
}

INLINE bool to_int16(const char *in, UNUSED size_t size, void *out, size_t row) {
    ((uint16_t *)out)[row] = (uint16_t)load_32(in);
    return true;
}

INLINE bool to_int32(const char *in, UNUSED size_t size, void *out, size_t row) {
    ((uint32_t *)out)[row] = load_32(in);
    return true;
}

INLINE bool to_int64(const char *in, size_t size, void *out, size_t row) {
    ((int64_t *)out)[row] = size == 4 ? (int32_t)load_32(in) : (int64_t)load_64(in);
    return true;
}

INLINE bool from_unsigned(const char *in, size_t size, void *out, size_t row) {
    if (size == 4)
        ((int64_t *)out)[row] = load_32(in);
    else
        ((int128_t *)out)[row] = load_64(in);
    return true;
}

INLINE bool to_thousandfold(const char *in, UNUSED size_t size, void *out, size_t row) {
    return !__builtin_mul_overflow((int64_t)load_64(in), 1000, (int64_t *)out + row);
}

INLINE bool to_millionfold(const char *in, UNUSED size_t size, void *out, size_t row) {
    ((int64_t *)out)[row] = (int32_t)load_32(in) * INT64_C(1000000);
    return true;
}

INLINE bool to_thousandth(const char *in, UNUSED size_t size, void *out, size_t row) {
    int64_t value = (int64_t)load_64(in);
    ((int64_t *)out)[row] = value / 1000 - (value % 1000 < 0);
    return true;
}

// Nanoseconds and a Julian day. Spark's own extreme values come out right only by wrapping.
INLINE bool from_int96(const char *in, UNUSED size_t size, void *out, size_t row) {
    int64_t days = (int64_t)(int32_t)load_32(in + 8) - JULIAN_DAY_OF_1970;
    ((uint64_t *)out)[row] =
        (uint64_t)days * MICROS_PER_DAY + (uint64_t)((int64_t)load_64(in) / 1000);
    return true;
}

INLINE bool from_float16(const char *in, UNUSED size_t size, void *out, size_t row) {
    int bits = (uint16_t)load_32(in), exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size_of_value = exponent == 31  ? (fraction ? NAN : INFINITY)
                          : exponent == 0 ? ldexpf((float)fraction, -24)
                                          : ldexpf((float)(fraction + 1024), exponent - 25);
    ((float *)out)[row] = bits >> 15 ? -size_of_value : size_of_value;
    return true;
}

// Any bytes before the last eight, or sixteen, only extend the sign.
INLINE bool to_decimal64(const char *in, size_t size, void *out, size_t row) {
    size_t used = MIN(size, 8);
    ((int64_t *)out)[row] =
        (int64_t)__builtin_bswap64(load_64(in + size - used)) >> (64 - 8 * used) % 64;
    return size > 0;
}

INLINE bool to_decimal128(const char *in, size_t size, void *out, size_t row) {
    size_t used = MIN(size, 16);
    in += size - used;
    uint128_t bits =
        (uint128_t)__builtin_bswap64(load_64(in)) << 64 | __builtin_bswap64(load_64(in + 8));
    ((int128_t *)out)[row] = (int128_t)bits >> (128 - 8 * used) % 128;
    return size > 0;
}

// Reading past the value, which the padding allows, saves view_of's branches on its length.
INLINE bool to_view(const char *in, size_t size, void *out, size_t row) {
    static const uint8_t masks[2 * VIEW_INLINE_LENGTH] = {255, 255, 255, 255, 255, 255,
                                                          255, 255, 255, 255, 255, 255};
    const uint8_t *mask = masks + VIEW_INLINE_LENGTH - MIN(size, VIEW_INLINE_LENGTH);
    uint64_t inside = load_64(in + 4) & load_64(mask + 4);
    uint64_t is_long = -(uint64_t)(size > VIEW_INLINE_LENGTH);
    View *view = (View *)out + row;
    view->head = size | (uint64_t)(load_32(in) & load_32(mask)) << 32;
    view->tail = inside ^ ((inside ^ (uintptr_t)in) & is_long);
    return true;
}

INLINE bool map_fixed(const char *restrict in, size_t width, Picks picks, void *restrict out,
                      Convert *convert) {
    bool valid = true;
    if (picks.rows) {
        for (size_t i = 0; i < picks.count; i++)
            valid &= convert(in + (picks.rows[i] + picks.shift) * width, width, out, i);
    } else {
        in += picks.shift * width;
        for (size_t i = 0; i < picks.count; i++)
            valid &= convert(in + i * width, width, out, i);
    }
    return valid;
}

// It stops on the last value rather than after it, because a position may be picked twice.
INLINE bool map_varying(PlainDecoder *decoder, Picks picks, void *out, Convert *convert) {
    const char *data = decoder->bytes.data;
    size_t at = 0, position = decoder->position, end = decoder->bytes.length;
    size_t size = load_32(data), next = sizeof(uint32_t) + size;
    for (size_t i = 0; i < picks.count; i++) {
        for (size_t wanted = picks_at(picks, i); position < wanted && next <= end; position++) {
            at = next;
            size = load_32(data + at);
            next += sizeof(uint32_t) + size;
        }
        if (unlikely(next > end || !convert(data + at + sizeof(uint32_t), size, out, i)))
            return false;
    }
    *decoder = (PlainDecoder){str_slice(decoder->bytes, at, end), position};
    return true;
}

INLINE bool map_bytes(PlainDecoder *decoder, size_t width, Picks picks, void *out,
                      Convert *convert) {
    return width > 0 ? map_fixed(decoder->bytes.data, width, picks, out, convert)
                     : map_varying(decoder, picks, out, convert);
}

INLINE bool decode_body(PlainDecoder *decoder, const ParquetField *leaf, Picks picks, void *out) {
    const char *in = decoder->bytes.data;
    size_t width = parquet_value_width(leaf->element);
    Layout layout = leaf->type->layout;
    switch (leaf->conversion) {
    case CONVERT_NOTHING:
        return width == 8   ? map_fixed(in, 8, picks, out, to_int64)
               : width == 4 ? map_fixed(in, 4, picks, out, to_int32)
                            : map_fixed(in, 1, picks, out, to_int8);
    case CONVERT_INT32:
        return layout == LAYOUT_INT64   ? map_fixed(in, 4, picks, out, to_int64)
               : layout == LAYOUT_INT16 ? map_fixed(in, 4, picks, out, to_int16)
                                        : map_fixed(in, 4, picks, out, to_int8);
    case CONVERT_UNSIGNED: return map_fixed(in, width, picks, out, from_unsigned);
    case CONVERT_THOUSANDFOLD: return map_fixed(in, 8, picks, out, to_thousandfold);
    case CONVERT_INT32_MILLIONFOLD: return map_fixed(in, 4, picks, out, to_millionfold);
    case CONVERT_THOUSANDTH: return map_fixed(in, 8, picks, out, to_thousandth);
    case CONVERT_INT96: return map_fixed(in, 12, picks, out, from_int96);
    case CONVERT_FLOAT16: return map_fixed(in, 2, picks, out, from_float16);
    case CONVERT_BIG_ENDIAN:
        return layout == LAYOUT_INT64 ? map_bytes(decoder, width, picks, out, to_decimal64)
                                      : map_bytes(decoder, width, picks, out, to_decimal128);
    case CONVERT_VIEW: return map_bytes(decoder, width, picks, out, to_view);
    }
    return false;
}

MULTIVERSION(bool, decode,
             (PlainDecoder * decoder, const ParquetField *leaf, Picks picks, void *out),
             (decoder, leaf, picks, out))

bool plain_decode(PlainDecoder *decoder, const ParquetField *leaf, Picks picks, void *out) {
    return picks.count == 0 || decode(decoder, leaf, picks, out);
}

const Vector *plain_decode_literal(Arena *arena, const ParquetField *leaf, Str bytes) {
    size_t width = parquet_value_width(leaf->element);
    if (!bytes.data || (width > 0 && bytes.length != width))
        return NULL;
    Vector *literal = vector_new(arena, leaf->type, 1);
    bool valid;
    if (width > 0)
        valid = decode(&(PlainDecoder){bytes}, leaf, (Picks){.count = 1}, literal->data);
    else if (leaf->conversion == CONVERT_VIEW)
        valid = to_view(bytes.data, bytes.length, literal->data, 0);
    else if (leaf->type->layout == LAYOUT_INT64)
        valid = to_decimal64(bytes.data, bytes.length, literal->data, 0);
    else
        valid = to_decimal128(bytes.data, bytes.length, literal->data, 0);
    return valid ? literal : NULL;
}
