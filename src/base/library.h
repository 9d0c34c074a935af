// Shared libraries that are loaded on first use, because each linked one slows start-up.
#pragma once

#include "base/context.h"

// With `#define FUNCTIONS(X) X(first) X(second)`, this declares the table that gets filled in:
//     struct { FUNCTIONS(LIBRARY_POINTER) } table;
//     static Library library = {"libname.so.1", FUNCTIONS(LIBRARY_NAME), &table};
#define LIBRARY_POINTER(name) __typeof__(name) *name;
#define LIBRARY_NAME(name) #name "\0"

typedef struct {
    const char *file;
    const char *names;
    void *table;
    void (*initialize)(void); // optional; runs once, when the table is filled
    bool is_loaded;
} Library;

// Any thread may call it. `purpose` is the subject of "... needs the library".
Status library_load(Ctx *ctx, Library *library, const char *purpose);
