#include "catalog/temporary.h"

#include "base/thread.h"
#include "catalog/names.h"

struct TemporarySet {
    Arena *arena;
    pthread_mutex_t mutex;
    LIST(const Temporary *) objects;
};

TemporarySet *temporary_set_new(MemoryPool *pool) {
    Arena *arena = arena_create(pool);
    return NEW(arena, TemporarySet, .arena = arena, .mutex = PTHREAD_MUTEX_INITIALIZER);
}

TemporarySet *temporary_set_copy(MemoryPool *pool, TemporarySet *set) {
    TemporarySet *copy = temporary_set_new(pool);
    LOCKED(&set->mutex);
    copy->objects = list_clone(copy->arena, set->objects);
    FOR_EACH (object, copy->objects)
        arena_retain((*object)->arena);
    return copy;
}

void temporary_set_free(TemporarySet *set) {
    FOR_EACH (object, set->objects)
        arena_release((*object)->arena);
    pthread_mutex_destroy(&set->mutex);
    arena_release(set->arena);
}

static const Temporary **slot_find(const Ctx *ctx, TemporarySet *set, const char *name) {
    FOR_EACH (object, set->objects)
        if (catalog_names_match(ctx, (*object)->name, name))
            return object;
    return NULL;
}

const void *temporary_find(Ctx *ctx, TemporarySet *set, const char *name) {
    LOCKED(&set->mutex);
    const Temporary **slot = slot_find(ctx, set, name);
    if (slot && (*slot)->arena != ctx->arena)
        arena_depend_on(ctx->arena, (*slot)->arena);
    return slot ? *slot : NULL;
}

NameList temporary_names(Ctx *ctx, TemporarySet *set) {
    LOCKED(&set->mutex);
    NameList names = {0};
    FOR_EACH (object, set->objects)
        list_push(ctx->arena, &names, name_copy(ctx->arena, name_folded(ctx, (*object)->name)));
    return names_sorted(names);
}

bool temporary_add(Ctx *ctx, TemporarySet *set, const Temporary *object, bool replace) {
    LOCKED(&set->mutex);
    const Temporary **slot = slot_find(ctx, set, object->name);
    if (slot && !replace)
        return false;
    arena_retain(object->arena);
    if (slot) {
        arena_release((*slot)->arena);
        *slot = object;
    } else {
        list_push(set->arena, &set->objects, object);
    }
    return true;
}

bool temporary_drop(Ctx *ctx, TemporarySet *set, const char *name) {
    LOCKED(&set->mutex);
    const Temporary **slot = slot_find(ctx, set, name);
    if (!slot)
        return false;
    arena_release((*slot)->arena);
    *slot = set->objects.items[--set->objects.count];
    return true;
}
