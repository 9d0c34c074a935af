// What the string functions share.
#pragma once

#include "functions/row.h"
#include "types/collator.h"
#include "types/utf8.h"

// For a function of a string or of a binary value, whose "characters" are its bytes.
INLINE Status map_characters(Call *call, RowFunction *function) {
    return call->types[0]->kind == TYPE_BINARY ? map_shaped(call, function, SHAPE_BYTES)
                                               : map_shaped(call, function, SHAPE_ANY);
}

INLINE size_t char_count(Row row, Str text) {
    return row.shape == SHAPE_BYTES ? text.length : utf8_count(text);
}

INLINE size_t char_offset(Row row, Str text, size_t characters) {
    return row.shape == SHAPE_BYTES ? MIN(characters, text.length) : utf8_offset(text, characters);
}

// SQL's SUBSTRING: `position` counts from one, or from the end if it is negative.
INLINE Str char_substring(Row row, Str text, int64_t position, int64_t length) {
    int64_t start = position > 0 ? position - 1 : 0;
    if (position < 0)
        start = (int64_t)char_count(row, text) + position;
    if (start < 0)
        length += start;
    if (start > 0)
        text = str_from(text, char_offset(row, text, (size_t)start));
    return (Str){text.data, length > 0 ? char_offset(row, text, (size_t)length) : 0};
}

// Returns the end of the copy. Most strings are short enough that calling memcpy would dominate.
INLINE char *copy_str(char *to, Str text) {
    const char *from = text.data;
    size_t length = text.length;
    if (length > 64) {
        memcpy(to, from, length);
    } else if (length >= 16) {
        for (size_t at = 0; at + 16 < length; at += 16)
            memcpy(to + at, from + at, 16);
        memcpy(to + length - 16, from + length - 16, 16);
    } else if (length >= 8) {
        memcpy(to, from, 8);
        memcpy(to + length - 8, from + length - 8, 8);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else if (length > 0) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
    return to + length;
}

// Returns what it removed from the start of `text`, which is not empty.
INLINE Str take_character(Str *text) {
    Str character = {text->data, utf8_step(*text, 0)};
    *text = str_from(*text, character.length);
    return character;
}

// Makes room in the call's text, or raises. For results that may be far larger than the arguments.
bool call_grow_text(Call *call, size_t extra);

// Appends to row_text. After false, the row function returns false.
INLINE bool row_append(Row row, Str more) {
    Text *text = &row.call->text;
    if (unlikely(text->capacity - text->length <= more.length) &&
        !call_grow_text(row.call, more.length))
        return false;
    copy_str(text->data + text->length, more);
    text->length += more.length;
    return true;
}

// Adds an element to a vector of strings in the scratch arena, without copying its text.
INLINE void strings_push(Call *call, Vector *strings, Str value) {
    if (unlikely(strings->count >= strings->capacity))
        vector_reserve(call->scratch, strings, MAX(2 * strings->count, 4 * call->count));
    ((View *)strings->data)[strings->count++] = view_of(value);
}

// The elements that were added to the result's since there were `start` of them.
INLINE bool put_elements_since(Row row, size_t start) {
    size_t end = row.call->result->children[0]->count;
    return put_span(row, (Span){(uint32_t)start, (uint32_t)(end - start)});
}

// The value of an argument that is a literal and not NULL.
static inline bool constant_str(const Call *call, size_t index, Str *out) {
    const Vector *literal = index < call->argument_count ? call->constants[index] : NULL;
    if (!literal || !vector_is_valid(literal, 0))
        return false;
    *out = vector_string(literal, 0);
    return true;
}

// The collations that a function works under.
typedef enum {
    COLLATIONS_SEARCHABLE, // all but those that ignore accents and not case
    COLLATIONS_SIMPLE,     // UTF8_BINARY and UTF8_LCASE
} CollationSupport;

// Raises if the first argument has some other.
Status require_collation(Binding *binding, CollationSupport support);
Status bind_searchable(Binding *binding);
Status bind_simple_collation(Binding *binding);

// For a function of strings that also works on bytes. If all that were given for its strings are
// binary, they stay so and so is a string result. Returns whether they are.
bool binding_keep_binary(Binding *binding);
