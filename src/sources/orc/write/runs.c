// Encodes runs. Widths are those that fill bytes evenly, which compress better than the narrowest.
#include "sources/orc/runs.h"
#include "encoding/varint.h"

enum { LONGEST_BYTE_RUN = 130, MOST_LISTED_BYTES = 128, LONGEST_SHORT_REPEAT = 10 };
enum { LEAST_INTERRUPTION = 12 }; // a shorter series is not worth ending a list of values for

// ---- Bytes

static void list_bytes(Text *out, const uint8_t *values, size_t count) {
    for (size_t step; count > 0; values += step, count -= step) {
        step = MIN(count, MOST_LISTED_BYTES);
        text_push(out, (char)(256 - step));
        text_append(out, (Str){(const char *)values, step});
    }
}

void orc_encode_bytes(Text *out, const uint8_t *values, size_t count) {
    size_t written = 0;
    for (size_t at = 0, length; at < count; at += length) {
        for (length = 1;
             at + length < count && length < LONGEST_BYTE_RUN && values[at + length] == values[at];)
            length++;
        if (length < ORC_LEAST_REPEAT)
            continue;
        list_bytes(out, values + written, at - written);
        text_push(out, (char)(length - ORC_LEAST_REPEAT));
        text_push(out, (char)values[at]);
        written = at + length;
    }
    list_bytes(out, values + written, count - written);
}

// ---- Integers

INLINE uint64_t stored(int64_t value, bool is_signed) {
    return is_signed ? zigzag_encode(value) : (uint64_t)value;
}

// `bits` has every bit that any of the values has.
static unsigned width_for(uint64_t bits) {
    unsigned width = 64 - (unsigned)__builtin_clzll(bits | 1);
    return width <= 2 ? width : width <= 4 ? 4 : (unsigned)round_up(width, 8);
}

static void pack(Text *out, const uint64_t *values, size_t count, unsigned width) {
    size_t size = (count * width + 7) / 8;
    char *bytes = text_room(out, size + sizeof(uint64_t));
    out->length += size;
    if (width >= 8) {
        for (size_t i = 0; i < count; i++)
            memcpy(bytes + i * (width / 8),
                   &(uint64_t){__builtin_bswap64(values[i] << (64 - width))}, sizeof(uint64_t));
        return;
    }
    memset(bytes, 0, size);
    for (size_t i = 0, bit = 0; i < count; i++, bit += width)
        ((uint8_t *)bytes)[bit / 8] |= (uint8_t)(values[i] << (8 - width - bit % 8));
}

static void put_header(Text *out, unsigned kind, unsigned width, size_t count) {
    text_push(out, (char)(kind << 6 | orc_width_code(width) << 1 | (count - 1) >> 8));
    text_push(out, (char)(count - 1));
}

static void begin_delta(Text *out, const int64_t *values, size_t count, unsigned width,
                        bool is_signed) {
    put_header(out, RUN_DELTA, width, count);
    varint_put(out, stored(values[0], is_signed));
    varint_put(out, zigzag_encode(values[1] - values[0]));
}

// As steps, if the values rise and that is narrower. A width of one has no code there.
static void put_list(Text *out, const int64_t *values, size_t count, bool is_signed) {
    uint64_t packed[ORC_LONGEST_RUN], bits = 0, step_bits = 2;
    unsigned falls = 0;
    for (size_t i = 0; i < count; i++)
        bits |= packed[i] = stored(values[i], is_signed);
    for (size_t i = 1; i < count; i++) {
        falls |= values[i] < values[i - 1];
        step_bits |= (uint64_t)values[i] - (uint64_t)values[i - 1];
    }
    if (falls || count < LEAST_INTERRUPTION || width_for(step_bits) >= width_for(bits)) {
        put_header(out, RUN_DIRECT, width_for(bits), count);
        pack(out, packed, count, width_for(bits));
        return;
    }
    for (size_t i = 2; i < count; i++)
        packed[i] = (uint64_t)(values[i] - values[i - 1]);
    begin_delta(out, values, count, width_for(step_bits), is_signed);
    pack(out, packed + 2, count - 2, width_for(step_bits));
}

static void put_lists(Text *out, const int64_t *values, size_t count, bool is_signed) {
    for (size_t at = 0; at < count; at += ORC_LONGEST_RUN)
        put_list(out, values + at, MIN(count - at, ORC_LONGEST_RUN), is_signed);
}

static void put_series(Text *out, const int64_t *values, size_t count, bool is_signed) {
    if (values[1] != values[0] || count > LONGEST_SHORT_REPEAT) {
        begin_delta(out, values, count, 0, is_signed);
        return;
    }
    uint64_t value = stored(values[0], is_signed);
    unsigned size = (width_for(value) + 7) / 8;
    text_push(out, (char)(RUN_SHORT_REPEAT << 6 | (size - 1) << 3 | (count - ORC_LEAST_REPEAT)));
    pack(out, &value, 1, 8 * size);
}

// How many of the first values are an equal step apart.
INLINE size_t series_length(const int64_t *values, size_t count) {
    int64_t step, next;
    if (count < 2 || __builtin_sub_overflow(values[1], values[0], &step))
        return 1;
    size_t length = 2;
    while (length < MIN(count, ORC_LONGEST_RUN) &&
           !__builtin_sub_overflow(values[length], values[length - 1], &next) && next == step)
        length++;
    return length;
}

void orc_encode_integers(Text *out, const int64_t *values, size_t count, bool is_signed) {
    size_t written = 0;
    for (size_t at = 0; at < count;) {
        size_t length = series_length(values + at, count - at);
        if (length < (at == written ? ORC_LEAST_REPEAT : LEAST_INTERRUPTION)) {
            at += MAX(length - 1, 1);
            continue;
        }
        put_lists(out, values + written, at - written, is_signed);
        put_series(out, values + at, length, is_signed);
        written = at += length;
    }
    put_lists(out, values + written, count - written, is_signed);
}
