// What the string functions share.
#pragma once

#include "functions/row.h"
#include "types/collator.h"
#include "types/utf8.h"

// For a function of a string or of a binary value, whose "characters" are its bytes.
INLINE Status map_characters(Call *call, RowFunction *function) {
    return call->types[0]->kind == TYPE_BINARY ? map_shaped(call, function, SHAPE_ASCII)
                                               : map_shaped(call, function, SHAPE_ANY);
}

INLINE size_t char_count(Row row, Str text) {
    return row.shape == SHAPE_ASCII ? text.length : utf8_count(text);
}

INLINE size_t char_offset(Row row, Str text, size_t characters) {
    return row.shape == SHAPE_ASCII ? MIN(characters, text.length) : utf8_offset(text, characters);
}

INLINE Str str_from(Str text, size_t start) { return str_slice(text, start, text.length); }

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

// Gives this one call a copy of its entry, to change.
Function *binding_own_function(Binding *binding);
