#include "base/library.h"

#include "base/thread.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

// A wheel has a stand-in beside the program, which leads to its own copy. That comes first, because
// the system's may need a newer OpenSSL than the wheel's, which is loaded already.
static void *open_library(const char *file) {
    char bundled[PATH_MAX];
    snprintf(bundled, sizeof bundled, "$ORIGIN/loaded/for-%s", file);
    void *handle = dlopen(bundled, RTLD_NOW | RTLD_LOCAL);
    return handle ? handle : dlopen(file, RTLD_NOW | RTLD_LOCAL);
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
