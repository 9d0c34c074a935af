// Engines, sessions and settings.
#include "api/api.h"
#include "api/plugin/load.h"
#include "session/activity/activity.h"

#include <stdlib.h>

struct firesteel_engine {
    atomic_size_t references;
    Engine *engine;
};

const char *firesteel_version(void) { return FIRESTEEL_VERSION; }

typedef struct {
    Ctx ctx;
    firesteel_engine_options given;
    Engine *engine;
} Start;

static Status start_engine(void *argument) {
    Start *start = argument;
    Ctx *ctx = &start->ctx;
    EngineOptions options = {.threads = start->given.threads,
                             .memory_limit = start->given.memory_limit,
                             .extend = plugins_load,
                             .extend_argument = start->given.plugins,
                             .plugins = names_of_list(ctx->arena, start->given.plugin_paths)};
    if (options.threads > ENGINE_MOST_THREADS)
        return raise_misuse(ctx, "An engine has at most %d threads.", ENGINE_MOST_THREADS);
    if (options.memory_limit > 0 && options.memory_limit < ENGINE_LEAST_MEMORY)
        return raise_misuse(ctx, "The memory limit must be 1 MiB or more.");
    if (!settings_of_list(ctx->arena, start->given.settings, &options.settings))
        return raise_misuse(ctx, "A setting has no value.");
    return engine_new(&options, &ctx->error, &start->engine);
}

firesteel_error *firesteel_engine_new(const firesteel_engine_options *options,
                                      firesteel_engine **out) {
    Start start = {0};
    if (options && !copy_sized(&start.given, sizeof start.given, options))
        return error_of_misuse("The engine's options have no size, or are a later release's.");
    start.ctx.pool = pool_new(ENGINE_LEAST_MEMORY);
    start.ctx.arena = arena_create(start.ctx.pool);
    Status status = call_deeply(&start.ctx, start_engine, &start);
    firesteel_error *error = status == OK ? NULL : error_export(&start.ctx.error);
    arena_release(start.ctx.arena);
    pool_free(start.ctx.pool);
    if (error)
        return error;
    *out = heap_allocate(sizeof **out);
    **out = (firesteel_engine){1, start.engine};
    return NULL;
}

void firesteel_engine_free(firesteel_engine *engine) {
    if (!engine || atomic_fetch_sub(&engine->references, 1) > 1)
        return;
    engine_free(engine->engine);
    free(engine);
}

firesteel_session *firesteel_session_new(firesteel_engine *engine) {
    firesteel_session *session = heap_allocate(sizeof *session);
    engine->references++;
    *session =
        (firesteel_session){1, engine, session_new(engine->engine), PTHREAD_MUTEX_INITIALIZER};
    session_identify(session->session, "", "C API");
    return session;
}

void firesteel_session_free(firesteel_session *session) {
    if (!session || atomic_fetch_sub(&session->references, 1) > 1)
        return;
    session_release(session->session);
    firesteel_engine_free(session->engine);
    pthread_mutex_destroy(&session->mutex);
    free(session);
}

MemoryPool *session_pool(const firesteel_session *session) {
    return engine_pool(session->engine->engine);
}

static Status change_setting(Query *query, void *argument) {
    const Setting *setting = argument;
    return setting->value ? query_set_setting(query, setting->key, setting->value)
                          : query_unset_setting(query, setting->key);
}

firesteel_error *firesteel_session_set(firesteel_session *session, const char *key,
                                       const char *value) {
    if (!key)
        return error_of_misuse("A setting has no key.");
    return run_once(run_new(session, 0), change_setting, &(Setting){key, value});
}

firesteel_error *firesteel_session_get(firesteel_session *session, const char *key, char **out) {
    if (!key)
        return error_of_misuse("A setting has no key.");
    Query *query = query_new(session->session);
    const char *value = settings_get(query_context(query)->settings, key);
    *out = value ? heap_string(value) : NULL;
    query_free(query);
    return NULL;
}
