#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

bool str_equal_ignoring_case(Str a, Str b) {
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++)
        if (ascii_lower(a.data[i]) != ascii_lower(b.data[i]))
            return false;
    return true;
}

// A byte that is not UTF-8 comes back negated, so that it equals only itself.
static UChar32 take_folded(const char **name) {
    const uint8_t *bytes = (const uint8_t *)*name;
    int32_t length = 0;
    UChar32 character;
    U8_NEXT(bytes, length, -1, character);
    *name += character < 0 ? 1 : length;
    return character < 0 ? -bytes[0] : u_foldCase(character, U_FOLD_CASE_DEFAULT);
}

bool name_equal_ignoring_case(const char *a, const char *b) {
    while (*a && *b) {
        bool is_ascii = (uint8_t)*a < 0x80 || (uint8_t)*b < 0x80;
        if (is_ascii ? ascii_lower(*a++) != ascii_lower(*b++) : take_folded(&a) != take_folded(&b))
            return false;
    }
    return *a == *b;
}

bool words_include(const char *words, Str word) {
    while (*words) {
        size_t length = strcspn(words, " ");
        if (str_equal_ignoring_case((Str){words, length}, word))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

Str str_trim(Str text) {
    while (text.length > 0 && ascii_is_space(text.data[0]))
        text = str_from(text, 1);
    while (text.length > 0 && ascii_is_space(text.data[text.length - 1]))
        text.length--;
    return text;
}

char *str_copy(Arena *arena, Str text) {
    char *copy = arena_bytes(arena, text.length + 1);
    copy_bytes(copy, text.data, text.length);
    copy[text.length] = '\0';
    return copy;
}

char *name_copy(Arena *arena, const char *name) {
    return name ? str_copy(arena, str_of(name)) : NULL;
}

static char *name_map(Arena *arena, const char *name, char (*map)(char)) {
    char *copy = str_copy(arena, str_of(name));
    for (char *at = copy; *at; at++)
        *at = map(*at);
    return copy;
}

char *name_lower(Arena *arena, const char *name) { return name_map(arena, name, ascii_lower); }
char *name_upper(Arena *arena, const char *name) { return name_map(arena, name, ascii_upper); }

bool names_contain(NameList names, const char *name) {
    FOR_EACH (listed, names)
        if (strcmp(*listed, name) == 0)
            return true;
    return false;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void names_sort(NameList names) {
    if (names.count > 1)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
}

char *names_join(Arena *arena, NameList names, const char *separator) {
    Text joined = {arena};
    for (size_t i = 0; i < names.count; i++) {
        text_add(&joined, i > 0 ? separator : "");
        text_add(&joined, names.items[i]);
    }
    return text_finish(&joined);
}

// Levenshtein's, over the first few dozen letters, in any case.
static size_t edit_distance(const char *a, const char *b) {
    enum { COMPARED = 64 };
    size_t a_length = strnlen(a, COMPARED), b_length = strnlen(b, COMPARED);
    size_t distances[COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++)
        distances[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = distances[0];
        distances[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced = diagonal + (ascii_lower(a[i - 1]) != ascii_lower(b[j - 1]));
            size_t skipped = MIN(distances[j], distances[j - 1]) + 1;
            diagonal = distances[j];
            distances[j] = MIN(replaced, skipped);
        }
    }
    return distances[b_length];
}

NameList names_nearest(Arena *arena, const char *name, NameList candidates, size_t limit) {
    size_t *distances = RAW_ARRAY(arena, size_t, candidates.count);
    for (size_t i = 0; i < candidates.count; i++)
        distances[i] = edit_distance(name, candidates.items[i]);
    NameList nearest = {0};
    while (nearest.count < MIN(limit, candidates.count)) {
        size_t best = 0;
        for (size_t i = 1; i < candidates.count; i++)
            best = distances[i] < distances[best] ? i : best;
        distances[best] = SIZE_MAX;
        list_push(arena, &nearest, candidates.items[best]);
    }
    return nearest;
}

void text_grow(Text *text, size_t extra) {
    size_t capacity = MAX(text->length + extra + 1, MAX(2 * text->capacity, 32));
    text->data = arena_grow(text->arena, text->data, text->capacity, capacity);
    text->capacity = capacity;
}

void text_repeat(Text *text, char c, size_t count) {
    memset(text_room(text, count), c, count);
    text->length += count;
}

PRINTF(2, 0) static void text_print_list(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    char *end = text_room(text, 0);
    size_t room = text->capacity - text->length;
    int printed = vsnprintf(end, room, format, arguments);
    size_t length = (size_t)MAX(printed, 0);
    if (length >= room)
        vsnprintf(text_room(text, length), length + 1, format, again);
    va_end(again);
    text->length += length;
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_print_list(text, format, arguments);
    va_end(arguments);
}

char *arena_printf(Arena *arena, const char *format, ...) {
    Text text = {arena};
    va_list arguments;
    va_start(arguments, format);
    text_print_list(&text, format, arguments);
    va_end(arguments);
    return text_finish(&text);
}

char *text_finish(Text *text) {
    *text_room(text, 0) = '\0';
    return text->data;
}
