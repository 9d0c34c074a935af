#include "session/reuse/opened.h"

#include "base/hash.h"
#include "session/reuse/cache.h"
#include "sources/files/input_files.h"

#include <stdlib.h>

enum { KEPT_SOURCES = 32 };

typedef struct {
    uint64_t key;
    Arena *arena;
    TableSource *source;
} Opened;

struct OpenedSources {
    pthread_mutex_t mutex;
    Opened recent[KEPT_SOURCES]; // the last used comes first
};

OpenedSources *opened_sources_new(void) {
    OpenedSources *opened = heap_allocate(sizeof *opened);
    opened->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return opened;
}

void opened_sources_free(OpenedSources *opened) {
    for (size_t i = 0; i < KEPT_SOURCES; i++)
        arena_release(opened->recent[i].arena);
    pthread_mutex_destroy(&opened->mutex);
    free(opened);
}

static void put_first(OpenedSources *opened, size_t replaced, Opened entry) {
    memmove(opened->recent + 1, opened->recent, replaced * sizeof entry);
    opened->recent[0] = entry;
}

static TableSource *recall(Ctx *ctx, OpenedSources *opened, uint64_t key) {
    LOCKED(&opened->mutex);
    for (size_t i = 0; i < KEPT_SOURCES; i++) {
        Opened entry = opened->recent[i];
        if (entry.arena && entry.key == key) {
            put_first(opened, i, entry);
            arena_depend_on(ctx->arena, entry.arena);
            return entry.source;
        }
    }
    return NULL;
}

static void remember(Session *session, Opened entry) {
    OpenedSources *opened = session->opened;
    LOCKED(&opened->mutex);
    session->losses += opened->recent[KEPT_SOURCES - 1].arena != NULL;
    arena_retain(entry.arena);
    arena_release(opened->recent[KEPT_SOURCES - 1].arena);
    put_first(opened, KEPT_SOURCES - 1, entry);
}

// It borrows nothing from the query, whose arena may hold a great deal.
static Status open_apart(Ctx *ctx, SourceCache *cache, const SourceOptions *given, Opened *out) {
    Arena *arena = out->arena = arena_create_owned(ctx->pool, ctx->arena);
    SourceOptions *options = NEW(arena, SourceOptions, .format = name_copy(arena, given->format),
                                 .schema = given->schema ? type_copy(arena, given->schema) : NULL);
    FOR_EACH (path, given->paths)
        list_push(arena, &options->paths, name_copy(arena, *path));
    FOR_EACH (option, given->options)
        list_push(arena, &options->options,
                  (Setting){name_copy(arena, option->key), name_copy(arena, option->value)});
    Ctx own = *ctx;
    own.arena = arena;
    own.settings = settings_copy(arena, ctx->settings);
    Status status = source_open(&own, cache, options, &out->source);
    ctx->error = own.error;
    return status;
}

Status query_open_source(Query *query, const Spec *read, const SourceOptions *options,
                         TableSource **out) {
    Ctx *ctx = &query->ctx;
    Session *session = query->session;
    Opened opened = {hash_mix(read->digest, (uint64_t)read->plan_id.value)};
    opened.key = hash_mix(opened.key, cache_epoch(session->engine->cache));
    FOR_EACH (path, options->paths)
        opened.key = hash_mix(opened.key, hash_bytes(str_of(*path)));
    if ((*out = recall(ctx, session->opened, opened.key)))
        return OK;
    TRY(open_apart(ctx, session->engine->sources, options, &opened));
    if (source_is_files(opened.source))
        remember(session, opened);
    else
        query->reads.is_fleeting = true;
    *out = opened.source;
    return OK;
}
