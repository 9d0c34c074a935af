#include "base/library.h"

#include "base/thread.h"

#include <dlfcn.h>

Status library_load(Ctx *ctx, Library *library, const char *purpose) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    LOCKED(&mutex);
    if (library->is_loaded)
        return OK;
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL), **slot = library->table;
    for (const char *name = library->names; *name; name += strlen(name) + 1)
        if (!handle || !(*slot++ = dlsym(handle, name)))
            return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "%s needs the library %s: %s.",
                            purpose, library->file, dlerror());
    if (library->initialize)
        library->initialize();
    library->is_loaded = true;
    return OK;
}
