#include "sources/parquet/write/encoder.h"
#include "types/datetime/calendar.h"

static char *extend(Text *out, size_t size) {
    char *room = text_room(out, size + sizeof(int128_t));
    out->length += size;
    return room;
}

static void encode_booleans(Text *out, const uint8_t *values, size_t count) {
    char *bits = memset(extend(out, (count + 7) / 8), 0, (count + 7) / 8);
    for (size_t i = 0; i < count; i++)
        bits[i / 8] = (char)(bits[i / 8] | (values[i] & 1) << i % 8);
}

INLINE void encode_int32(Text *out, const void *values, size_t count, Layout layout) {
    char *to = extend(out, count * sizeof(int32_t));
    for (size_t i = 0; i < count; i++) {
        int32_t value = layout == LAYOUT_INT8    ? ((const int8_t *)values)[i]
                        : layout == LAYOUT_INT16 ? ((const int16_t *)values)[i]
                                                 : (int32_t)((const int64_t *)values)[i];
        memcpy(to + i * sizeof value, &value, sizeof value);
    }
}

static void encode_thousandths(Text *out, const int64_t *values, size_t count) {
    char *to = extend(out, count * sizeof(int64_t));
    for (size_t i = 0; i < count; i++)
        to = mempcpy(to, &(int64_t){floor_divide(values[i], 1000)}, sizeof(int64_t));
}

static void encode_int96(Text *out, const int64_t *values, size_t count) {
    char *to = extend(out, count * (sizeof(int64_t) + sizeof(int32_t)));
    for (size_t i = 0; i < count; i++) {
        int64_t days = floor_divide(values[i], MICROS_PER_DAY);
        uint64_t nanoseconds = ((uint64_t)values[i] - (uint64_t)days * MICROS_PER_DAY) * 1000;
        to = mempcpy(to, &nanoseconds, sizeof nanoseconds);
        to = mempcpy(to, &(int32_t){(int32_t)days + JULIAN_DAY_OF_1970}, sizeof(int32_t));
    }
}

INLINE void encode_big_endian(Text *out, const void *values, size_t count, size_t width,
                              Layout layout) {
    char *to = extend(out, count * width);
    for (size_t i = 0; i < count; i++) {
        int128_t value =
            layout == LAYOUT_INT64 ? ((const int64_t *)values)[i] : ((const int128_t *)values)[i];
        uint128_t bits = (uint128_t)value << (128 - 8 * width);
        uint64_t words[] = {__builtin_bswap64((uint64_t)(bits >> 64)),
                            __builtin_bswap64((uint64_t)bits)};
        memcpy(to + i * width, words, sizeof words);
    }
}

static void encode_strings(Text *out, const View *views, size_t count) {
    size_t size = count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++)
        size += views[i].length;
    char *to = extend(out, size);
    for (size_t i = 0; i < count; i++) {
        memcpy(to, &views[i], sizeof(View)); // the length, and all of a short string
        if (views[i].length > VIEW_INLINE_LENGTH)
            memcpy(to + sizeof(uint32_t), views[i].pointer, views[i].length);
        to += sizeof(uint32_t) + views[i].length;
    }
}

void plain_encode(Text *out, const SchemaElement *element, const Vector *values, size_t start,
                  size_t end) {
    Layout layout = values->type->layout;
    size_t count = end - start, width = layout_width(layout);
    const void *from = (const char *)values->data + start * width;
    if (element->physical == PHYSICAL_BOOLEAN)
        encode_booleans(out, from, count);
    else if (element->physical == PHYSICAL_BYTES)
        encode_strings(out, from, count);
    else if (element->physical == PHYSICAL_FIXED_BYTES && layout == LAYOUT_INT64)
        encode_big_endian(out, from, count, (size_t)element->length, LAYOUT_INT64);
    else if (element->physical == PHYSICAL_FIXED_BYTES)
        encode_big_endian(out, from, count, (size_t)element->length, LAYOUT_INT128);
    else if (element->physical == PHYSICAL_INT96)
        encode_int96(out, from, count);
    else if (values->type->kind == TYPE_TIME || element->logical.resolution == TIME_MILLISECONDS)
        encode_thousandths(out, from, count);
    else if (parquet_value_width(element) == width)
        text_append(out, (Str){from, count * width});
    else if (layout == LAYOUT_INT8)
        encode_int32(out, from, count, LAYOUT_INT8);
    else if (layout == LAYOUT_INT16)
        encode_int32(out, from, count, LAYOUT_INT16);
    else
        encode_int32(out, from, count, LAYOUT_INT64);
}
