#include "base/library.h"

#include "base/thread.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

// The system's comes first, since it knows where the system keeps its certificates. A portable
// wheel has a stand-in beside the program, which leads to its own copy.
static void *open_library(const char *file) {
    char bundled[PATH_MAX];
    snprintf(bundled, sizeof bundled, "$ORIGIN/loaded/for-%s", file);
    void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        handle = dlopen(bundled, RTLD_NOW | RTLD_LOCAL);
    return handle ? handle : dlopen(file, RTLD_NOW | RTLD_LOCAL); // so that dlerror speaks of that
}

Status library_load(Ctx *ctx, Library *library, const char *purpose) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    LOCKED(&mutex);
    if (library->is_loaded)
        return OK;
    void *handle = open_library(library->file), **slot = library->table;
    for (const char *name = library->names; *name; name += strlen(name) + 1)
        if (!handle || !(*slot++ = dlsym(handle, name)))
            return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "%s needs the library %s: %s.",
                            purpose, library->file, dlerror());
    if (library->initialize)
        library->initialize();
    library->is_loaded = true;
    return OK;
}
