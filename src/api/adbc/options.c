// The options of ADBC's handles.
#include "api/adbc/adbc.h"

#include <stdlib.h>

void options_put(Options *options, const char *key, const char *value) {
    Options changed = {heap_allocate((options->count + 2) * sizeof *options->items)};
    for (size_t i = 0; i < options->count; i++)
        if (strcmp(options->items[i].key, key) != 0)
            changed.items[changed.count++] = (firesteel_option){
                heap_string(options->items[i].key), heap_string(options->items[i].value)};
    if (value)
        changed.items[changed.count++] = (firesteel_option){heap_string(key), heap_string(value)};
    options_clear(options);
    *options = changed;
}

const char *options_find(const Options *options, const char *key) {
    for (size_t i = 0; i < options->count; i++)
        if (strcmp(options->items[i].key, key) == 0)
            return options->items[i].value;
    return NULL;
}

void options_clear(Options *options) {
    for (size_t i = 0; i < options->count; i++) {
        free((char *)options->items[i].key);
        free((char *)options->items[i].value);
    }
    free(options->items);
    *options = (Options){0};
}

AdbcStatus option_answer(const char *key, const char *value, char *out, size_t *length,
                         AdbcError *error) {
    if (!value)
        return adbc_fail(error, ADBC_NOT_FOUND, "The option %s has no value.", key);
    size_t size = strlen(value) + 1;
    if (size <= *length)
        memcpy(out, value, size);
    *length = size;
    return ADBC_OK;
}

AdbcStatus option_refuse(const char *key, const char *value, AdbcError *error) {
    return value
               ? adbc_fail(error, ADBC_NOT_IMPLEMENTED, "The option %s cannot be '%s'.", key, value)
               : adbc_fail(error, ADBC_NOT_IMPLEMENTED, "The option %s is not supported.", key);
}
