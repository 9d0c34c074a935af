#include "catalog/views.h"

#include "base/thread.h"

struct ViewSet {
    Arena *arena;
    pthread_mutex_t mutex;
    TempViewList views;
};

bool catalog_names_match(const Ctx *ctx, const char *a, const char *b) {
    return ctx->settings->case_sensitive ? strcmp(a, b) == 0 : name_equal_ignoring_case(a, b);
}

ViewSet *view_set_new(MemoryPool *pool) {
    Arena *arena = arena_create(pool);
    return NEW(arena, ViewSet, .arena = arena, .mutex = PTHREAD_MUTEX_INITIALIZER);
}

ViewSet *view_set_copy(MemoryPool *pool, ViewSet *set) {
    ViewSet *copy = view_set_new(pool);
    LOCKED(&set->mutex);
    copy->views = list_clone(copy->arena, set->views);
    FOR_EACH (view, copy->views)
        arena_retain((*view)->arena);
    return copy;
}

void view_set_free(ViewSet *set) {
    FOR_EACH (view, set->views)
        arena_release((*view)->arena);
    pthread_mutex_destroy(&set->mutex);
    arena_release(set->arena);
}

static const TempView **slot_find(const Ctx *ctx, ViewSet *set, const char *name) {
    FOR_EACH (view, set->views)
        if (catalog_names_match(ctx, (*view)->name, name))
            return view;
    return NULL;
}

const TempView *view_set_find(Ctx *ctx, ViewSet *set, const char *name) {
    LOCKED(&set->mutex);
    const TempView **slot = slot_find(ctx, set, name);
    if (slot && (*slot)->arena != ctx->arena)
        arena_depend_on(ctx->arena, (*slot)->arena);
    return slot ? *slot : NULL;
}

NameList view_set_names(Ctx *ctx, ViewSet *set) {
    LOCKED(&set->mutex);
    NameList names = {0};
    FOR_EACH (view, set->views)
        list_push(ctx->arena, &names, name_copy(ctx->arena, (*view)->name));
    return names;
}

Status view_set_add(Ctx *ctx, ViewSet *set, const TempView *view, bool replace) {
    LOCKED(&set->mutex);
    const TempView **slot = slot_find(ctx, set, view->name);
    if (slot && !replace)
        return raise_error(ctx, E_TEMP_TABLE_OR_VIEW_ALREADY_EXISTS,
                           "There is already a temporary view named `%s`.", view->name);
    arena_retain(view->arena);
    if (slot) {
        arena_release((*slot)->arena);
        *slot = view;
    } else {
        list_push(set->arena, &set->views, view);
    }
    return OK;
}

bool view_set_drop(Ctx *ctx, ViewSet *set, const char *name) {
    LOCKED(&set->mutex);
    const TempView **slot = slot_find(ctx, set, name);
    if (!slot)
        return false;
    arena_release((*slot)->arena);
    *slot = set->views.items[--set->views.count];
    return true;
}
