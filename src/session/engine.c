#include "base/cpu.h"
#include "functions/registry.h"
#include "session/extensions.h"
#include "session/reuse/cache.h"
#include "session/streaming/streams.h"

#include <stdio.h>
#include <unistd.h>

static size_t limit_in_file(const char *path) {
    char text[32];
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;
    int64_t limit;
    bool has_limit = fgets(text, sizeof text, file) && parse_byte_size(text, &limit) && limit > 0;
    fclose(file);
    return has_limit ? (size_t)limit : SIZE_MAX;
}

// Four fifths of what the machine or the container has. The rest is for the client and the kernel.
static size_t default_memory_limit(void) {
    size_t container = limit_in_file("/sys/fs/cgroup/memory.max");
    if (container == SIZE_MAX)
        container = limit_in_file("/sys/fs/cgroup/memory/memory.limit_in_bytes");
    return MIN(machine_memory(), container) / 5 * 4;
}

static Status apply_settings(Ctx *ctx, Settings *settings, SettingList given) {
    FOR_EACH (setting, given)
        TRY(settings_set_checked(ctx, ctx->arena, settings, *setting));
    return OK;
}

static Status add_plugin_paths(Ctx *ctx, Settings *settings, NameList paths) {
    static const char key[] = "firesteel.plugins";
    FOR_EACH (path, paths) {
        const char *earlier = settings_get(settings, key);
        if (strchr(*path, ',') || !**path)
            return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                            "A plug-in's path cannot be empty or hold a comma, as '%s' does.",
                            *path);
        TRY(settings_set(ctx, ctx->arena, settings, key,
                         earlier ? arena_printf(ctx->arena, "%s,%s", earlier, *path) : *path));
    }
    return OK;
}

// The settings say which plug-ins to load, and those define more settings.
static Status configure_and_extend(Ctx *ctx, Settings *settings, const EngineOptions *options) {
    TRY(apply_settings(ctx, settings, options->settings));
    TRY(add_plugin_paths(ctx, settings, options->plugins));
    Extensions *extensions = NEW_ARRAY(ctx->arena, Extensions, 1);
    ctx->extensions = extensions;
    if (options->extend)
        TRY(options->extend(ctx, extensions, options->extend_argument));
    SettingList own = {0};
    FOR_EACH (extension, extensions->lists[EXTENSION_SETTING]) {
        const char *given = settings_explicit(settings, extension->name);
        const char *fallback = ((const ExtensionSetting *)extension->definition)->fallback;
        if (given || fallback)
            list_push(ctx->arena, &own, {extension->name, given ? given : fallback});
    }
    return apply_settings(ctx, settings, own);
}

static Status engine_configure(Engine *engine, const EngineOptions *options, Error *error) {
    Settings *settings = settings_new(engine->arena);
    engine->settings = settings;
    Ctx ctx = {engine->arena, engine->pool, settings, engine->functions};
    if (configure_and_extend(&ctx, settings, options) != OK) {
        *error = ctx.error;
        error->origin = (Origin){0}; // its text goes with the engine
        return FAILED;
    }
    if (ray_cluster_new(&ctx, options->memory_limit, &engine->ray) != OK) {
        *error = ctx.error;
        return FAILED;
    }
    engine->functions = ctx.functions;
    engine->extensions = ctx.extensions;
    engine->system_views = system_views_new(&ctx, engine);
    return OK;
}

Status engine_new(const EngineOptions *options, Error *error, Engine **out) {
    MemoryPool *pool =
        pool_new(options->memory_limit ? options->memory_limit : default_memory_limit());
    Arena *arena = arena_create(pool);
    Engine *engine = NEW(arena, Engine, .arena = arena, .pool = pool);
    engine->threads = thread_pool_new(options->threads ? options->threads : cpu_count());
    engine->janitor = janitor_new(pool);
    engine->sources = source_cache_new(pool, engine->threads);
    engine->functions = registry_builtin(arena);
    engine->python = python_host_new();
    engine->streams = streams_new();
    engine->global_views = temporary_set_new(pool);
    engine->activity = activity_new();
    engine->cache = cache_new(pool);
    if (engine_configure(engine, options, error) != OK) {
        engine_free(engine);
        return FAILED;
    }
    engine->catalog = catalog_new(
        pool, settings_explicit(engine->settings, "spark.sql.warehouse.dir"), engine->sources);
    *out = engine;
    return OK;
}

void engine_free(Engine *engine) {
    MemoryPool *pool = engine->pool;
    streams_free(engine->streams);
    ray_cluster_free(engine->ray);
    python_host_free(engine->python);
    temporary_set_free(engine->global_views);
    if (engine->system_views)
        temporary_set_free(engine->system_views);
    activity_free(engine->activity);
    cache_free(engine->cache);
    if (engine->catalog)
        catalog_free(engine->catalog);
    source_cache_free(engine->sources);
    janitor_free(engine->janitor);
    thread_pool_free(engine->threads);
    arena_release(engine->arena);
    pool_free(pool);
}

MemoryPool *engine_pool(Engine *engine) { return engine->pool; }
size_t engine_threads(const Engine *engine) { return thread_pool_size(engine->threads); }
const Settings *engine_settings(const Engine *engine) { return engine->settings; }
