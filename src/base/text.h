// Borrowed strings, and a builder for new ones. Names are C strings; values are Str.
#pragma once

#include "base/arena.h"

typedef struct {
    const char *data; // not terminated
    size_t length;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
// printf("%.*s", STR_ARGUMENTS(text))
#define STR_ARGUMENTS(text) (int)MIN((text).length, 2000), (text).data

static inline Str str_of(const char *text) { return (Str){text, strlen(text)}; }

static inline Str str_slice(Str text, size_t start, size_t end) {
    return (Str){text.data + start, end - start};
}

INLINE Str str_from(Str text, size_t start) { return str_slice(text, start, text.length); }

static inline bool str_equal(Str a, Str b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline int str_compare(Str a, Str b) {
    size_t shared = MIN(a.length, b.length);
    int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;
    return order != 0 ? order : COMPARE(a.length, b.length);
}

static inline bool str_starts_with(Str text, Str prefix) {
    return text.length >= prefix.length && str_equal((Str){text.data, prefix.length}, prefix);
}

static inline bool str_ends_with(Str text, Str suffix) {
    return text.length >= suffix.length &&
           str_equal(str_slice(text, text.length - suffix.length, text.length), suffix);
}

// Removes `prefix`, if `text` starts with it.
INLINE bool str_take_prefix(Str *text, Str prefix) {
    bool is_there = str_starts_with(*text, prefix);
    *text = str_from(*text, is_there ? prefix.length : 0);
    return is_there;
}

static inline bool name_starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

// These ignore the locale, which a host program may have changed.
static inline bool ascii_is_digit(int c) { return c >= '0' && c <= '9'; }
static inline bool ascii_is_letter(int c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
static inline bool ascii_is_alphanumeric(int c) { return ascii_is_letter(c) || ascii_is_digit(c); }
static inline bool ascii_is_word(int c) { return ascii_is_alphanumeric(c) || c == '_'; }
static inline bool ascii_is_space(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline char ascii_lower(char c) { return (char)(c >= 'A' && c <= 'Z' ? c + 32 : c); }
static inline char ascii_upper(char c) { return (char)(c >= 'a' && c <= 'z' ? c - 32 : c); }
bool str_equal_ignoring_case(Str a, Str b);
bool name_equal_ignoring_case(const char *a, const char *b);

// Whether `word`, in any letter case, is one of the `words`, which spaces separate.
bool words_include(const char *words, Str word);
// Without the white space at either end.
Str str_trim(Str text);

// Terminated copies.
char *str_copy(Arena *arena, Str text);
char *name_copy(Arena *arena, const char *name); // NULL stays NULL
char *name_lower(Arena *arena, const char *name);
char *name_upper(Arena *arena, const char *name);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF(2, 3);

bool names_contain(NameList names, const char *name); // in the same letter case
void names_sort(NameList names);                      // in place, by their bytes
char *names_join(Arena *arena, NameList names, const char *separator);
// Up to `limit` of the candidates, nearest to `name` first, for "did you mean".
NameList names_nearest(Arena *arena, const char *name, NameList candidates, size_t limit);

// Builds text or bytes: `Text text = {arena};`
typedef struct {
    Arena *arena;
    char *data;
    size_t length, capacity;
} Text;

void text_grow(Text *text, size_t extra);

// Returns room for `extra` bytes; the caller adds what it wrote to `length`.
static inline char *text_room(Text *text, size_t extra) {
    if (unlikely(text->capacity - text->length <= extra))
        text_grow(text, extra);
    return text->data + text->length;
}

static inline void text_append(Text *text, Str more) {
    copy_bytes(text_room(text, more.length), more.data, more.length);
    text->length += more.length;
}

static inline void text_add(Text *text, const char *more) { text_append(text, str_of(more)); }

static inline void text_push(Text *text, char c) {
    *text_room(text, 1) = c;
    text->length++;
}

static inline Str text_str(const Text *text) {
    return (Str){text->data ? text->data : "", text->length};
}

void text_repeat(Text *text, char c, size_t count);
void text_printf(Text *text, const char *format, ...) PRINTF(2, 3);
char *text_finish(Text *text); // terminates it
