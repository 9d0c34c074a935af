// The commonest spellings of numbers and dates, read eight bytes at a time. Each function may read
// MEMORY_PADDING past the text. False means only that a full parser has to look at it.
#pragma once

#include "base/text.h"
#include "types/datetime/calendar.h"
#include "types/powers_of_ten.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

// The high bit of each byte that is over nine.
INLINE uint64_t digits_misfits(uint64_t values) {
    return ((values + EACH_BYTE(0x76)) | values) & EACH_BYTE(0x80);
}

// Eight values of digits, the first in the lowest byte.
INLINE uint64_t digits_total(uint64_t values) {
    values = (values * 10 + (values >> 8)) & 0x00ff00ff00ff00ff;
    values = (values * 100 + (values >> 16)) & 0x0000ffff0000ffff;
    return (uint32_t)(values * 10000 + (values >> 32));
}

// From one to eight digits.
INLINE bool digits_read_word(const char *text, size_t count, uint64_t *out) {
    uint64_t values = (load_64(text) ^ EACH_BYTE('0')) << 8 * (8 - count);
    *out = digits_total(values);
    return !digits_misfits(values);
}

// From one to sixteen.
INLINE bool digits_read(Str text, uint64_t *out) {
    if (likely(text.length - 1 < 8))
        return digits_read_word(text.data, text.length, out);
    uint64_t high, low;
    if (text.length - 1 >= 16 || !digits_read_word(text.data, text.length - 8, &high) ||
        !digits_read_word(text.data + text.length - 8, 8, &low))
        return false;
    *out = high * 100000000 + low;
    return true;
}

INLINE bool digits_take_minus(Str *text) {
    bool is_negative = text->length > 0 && text->data[0] == '-';
    *text = str_slice(*text, is_negative, text->length);
    return is_negative;
}

INLINE bool digits_read_integer(Str text, int64_t *out) {
    bool is_negative = digits_take_minus(&text);
    uint64_t value = 0;
    bool is_read = digits_read(text, &value);
    *out = is_negative ? -(int64_t)value : (int64_t)value;
    return is_read;
}

typedef struct {
    uint64_t digits; // at most 18 of them
    size_t scale;
    bool is_negative;
} FixedPoint;

// Digits, perhaps with a point between two of them.
INLINE bool digits_read_fixed(Str text, FixedPoint *out) {
    *out = (FixedPoint){.is_negative = digits_take_minus(&text)};
    uint64_t misfits = digits_misfits(load_64(text.data) ^ EACH_BYTE('0')), fraction;
    size_t point = misfits ? (size_t)__builtin_ctzll(misfits) / 8 : 8;
    if (point >= text.length || text.data[point] != '.')
        return digits_read(text, &out->digits);
    out->scale = text.length - point - 1;
    if (point == 0 || text.length > 19 || !digits_read_word(text.data, point, &out->digits) ||
        !digits_read(str_slice(text, point + 1, text.length), &fraction))
        return false;
    out->digits = out->digits * small_powers_of_ten[out->scale] + fraction;
    return true;
}

// yyyy-MM-dd
INLINE bool digits_read_date(Str text, int32_t *days) {
    if (text.length != 10)
        return false;
    uint64_t head = load_64(text.data) ^ load_64("0000-00-");
    uint64_t tail = (load_32(text.data + 8) ^ 0x3030) & 0xffff;
    uint64_t values = (head & 0xffffffff) | (head >> 8 & 0xffff00000000) | tail << 48;
    if (digits_misfits(values) || (head & 0xff0000ff00000000))
        return false;
    uint64_t pairs = values * 10 + (values >> 8);
    CivilDate date = {(int32_t)((pairs & 0xff) * 100 + (pairs >> 16 & 0xff)),
                      (int32_t)(pairs >> 32 & 0xff), (int32_t)(pairs >> 48 & 0xff)};
    if (!civil_is_valid(date))
        return false;
    *days = (int32_t)days_from_civil(date);
    return true;
}
