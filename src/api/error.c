// Errors as the host program gets them, and the checks of what it passes in.
#include "api/api.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// The text is made in a pool of its own, as there may be no engine, or no room in its pool.
firesteel_error *error_export(const Error *error) {
    MemoryPool *pool = pool_new(1);
    Arena *arena = arena_create(pool);
    const char *text = error_describe(arena, error);
    firesteel_error *exported = heap_allocate(sizeof *exported + strlen(text) + 1);
    exported->condition = error->condition;
    exported->exception = error->exception;
    condition_name(error->condition, exported->name);
    strcpy(exported->message, text);
    arena_release(arena);
    pool_free(pool);
    return exported;
}

firesteel_error *error_of_misuse(const char *format, ...) {
    Error error = {E_UNNAMED, EXCEPTION_ILLEGAL_ARGUMENT};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    return error_export(&error);
}

const char *firesteel_error_message(const firesteel_error *error) { return error->message; }
const char *firesteel_error_condition(const firesteel_error *error) { return error->name; }

const char *firesteel_error_sqlstate(const firesteel_error *error) {
    return error->condition == E_UNNAMED ? "" : condition_sqlstate(error->condition);
}

void firesteel_error_free(firesteel_error *error) { free(error); }
void firesteel_free(void *memory) { free(memory); }

char *heap_bytes(Str bytes) {
    char *copy = heap_allocate(bytes.length + 1);
    copy_bytes(copy, bytes.data, bytes.length);
    return copy;
}

bool copy_sized(void *to, size_t size, const void *from) {
    size_t given = from ? *(const size_t *)from : 0;
    memset(to, 0, size);
    copy_bytes(to, from, MIN(size, given));
    for (size_t i = size; i < given; i++)
        if (((const char *)from)[i] != 0)
            return false;
    return given >= sizeof given;
}

NameList names_of_list(Arena *arena, const char *const *names) {
    NameList list = {0};
    for (; names && *names; names++)
        list_push(arena, &list, name_copy(arena, *names));
    return list;
}

bool settings_of_list(Arena *arena, const firesteel_option *options, SettingList *out) {
    for (; options && options->key; options++) {
        if (!options->value)
            return false;
        list_push(arena, out, {name_copy(arena, options->key), name_copy(arena, options->value)});
    }
    return true;
}
