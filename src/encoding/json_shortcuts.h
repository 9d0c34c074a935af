// Ways around json_next for a caller that knows what is likely to come. Each takes only the usual
// spelling, and otherwise returns false and leaves the reader as it was. The reader is inside the
// right kind of container, and has met no problem.
#pragma once

#include "encoding/byte_search.h"
#include "encoding/json.h"

#define JSON_NO_NAME ((Str){NULL, UINT32_MAX}) // matches no key

// `name`, if it is written as it is between quotes; otherwise JSON_NO_NAME.
static inline Str json_plain_name(Str name) {
    bool is_plain = stops_find((Stops){'"', '\\', '\\', true}, name, 0) == name.length;
    return is_plain ? name : JSON_NO_NAME;
}

// memcmp, without the call.
INLINE bool json_bytes_match(const char *bytes, Str name) {
    size_t length = name.length;
    if (length < 4)
        return length == 0 ||
               (bytes[0] == name.data[0] && bytes[length / 2] == name.data[length / 2] &&
                bytes[length - 1] == name.data[length - 1]);
    if (length < 8)
        return load_32(bytes) == load_32(name.data) &&
               load_32(bytes + length - 4) == load_32(name.data + length - 4);
    for (size_t at = 0; at + 8 < length; at += 8)
        if (load_64(bytes + at) != load_64(name.data + at))
            return false;
    return load_64(bytes + length - 8) == load_64(name.data + length - 8);
}

// `name` is from json_plain_name. At least two bytes are left afterwards.
INLINE bool json_take_key(JsonReader *reader, Str name) {
    const char *data = reader->input.data;
    size_t at = reader->position;
    if (reader->input.length - at < name.length + sizeof ", \"\": 0}" - 1)
        return false;
    if (reader->place == JSON_AFTER_ITEM && data[at++] != ',')
        return false;
    if (unlikely(data[at] == ' '))
        at++;
    size_t end = at + 1 + name.length;
    if (data[at] != '"' || data[end] != '"' || data[end + 1] != ':' ||
        !json_bytes_match(data + at + 1, name))
        return false;
    reader->position = end + 2;
    if (unlikely(data[end + 2] == ' '))
        reader->position++;
    reader->place = JSON_AT_VALUE;
    return true;
}

// Moves to the next element of an array.
INLINE bool json_take_element(JsonReader *reader) {
    const char *data = reader->input.data;
    size_t at = reader->position;
    if (reader->input.length - at < sizeof ", 0" - 1 ||
        (reader->place == JSON_AFTER_ITEM && data[at++] != ','))
        return false;
    if (unlikely(data[at] == ' '))
        at++;
    if (data[at] == ']' || data[at] == '/' || data[at] <= ' ')
        return false;
    reader->position = at;
    reader->place = JSON_AT_VALUE;
    return true;
}

INLINE bool json_take_close(JsonReader *reader, char bracket) {
    if (reader->position == reader->input.length || reader->input.data[reader->position] != bracket)
        return false;
    reader->position++;
    reader->depth--;
    reader->place = JSON_AFTER_ITEM;
    return true;
}

// ---- Values, straight after a key or an element was taken

INLINE bool json_end_value(JsonReader *reader, size_t end) {
    reader->position = end;
    reader->place = JSON_AFTER_ITEM;
    return true;
}

// One without escapes.
INLINE bool json_take_string(JsonReader *reader, Str *out) {
    Str input = reader->input;
    size_t start = reader->position + 1;
    if (input.data[start - 1] != '"')
        return false;
    size_t end = stops_find((Stops){'"', '\\', '\\', true}, input, start);
    *out = str_slice(input, start, end);
    return end < input.length && input.data[end] == '"' && json_end_value(reader, end + 1);
}

INLINE size_t json_gather_digits(Str input, size_t at, uint64_t *digits) {
    for (unsigned digit;
         at < input.length && (digit = (uint8_t)input.data[at] - (unsigned)'0') < 10; at++)
        *digits = *digits * 10 + digit;
    return at;
}

// The number is `digits` / 10^`scale`. It has no exponent and at most `most_digits`, and is not a
// negative zero. Past 18 digits it is only checked.
INLINE bool json_take_number(JsonReader *reader, size_t most_digits, bool allows_fraction,
                             int64_t *digits, size_t *scale) {
    Str input = reader->input;
    bool is_negative = input.data[reader->position] == '-';
    uint64_t value = 0;
    size_t start = reader->position + is_negative;
    size_t point = json_gather_digits(input, start, &value), end = point;
    *scale = 0;
    if (allows_fraction && point < input.length && input.data[point] == '.') {
        end = json_gather_digits(input, point + 1, &value);
        *scale = end - point - 1;
    }
    if (point == start || end == point + 1 || point - start + *scale > most_digits ||
        (input.data[start] == '0' && point > start + 1) || (is_negative && value == 0) ||
        end == input.length ||
        (input.data[end] != ',' && input.data[end] != '}' && input.data[end] != ']'))
        return false;
    *digits = (int64_t)(is_negative ? -value : value);
    return json_end_value(reader, end);
}

// A string or a number, to pass over it.
INLINE bool json_take_scalar(JsonReader *reader) {
    Str text;
    int64_t digits;
    size_t scale;
    return json_take_string(reader, &text) ||
           json_take_number(reader, SIZE_MAX, true, &digits, &scale);
}
