#include "base/cpu.h"
#include "functions/registry.h"
#include "session/cache.h"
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
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t container = limit_in_file("/sys/fs/cgroup/memory.max");
    if (container == SIZE_MAX)
        container = limit_in_file("/sys/fs/cgroup/memory/memory.limit_in_bytes");
    return MIN(machine, container) / 5 * 4;
}

static Status engine_configure(Engine *engine, SettingList given, Error *error) {
    Settings *settings = settings_new(engine->arena);
    engine->settings = settings;
    Ctx ctx = {.arena = engine->arena, .pool = engine->pool, .settings = settings};
    FOR_EACH (setting, given) {
        if (settings_set_checked(&ctx, engine->arena, settings, *setting) != OK) {
            *error = ctx.error;
            return FAILED;
        }
    }
    if (ray_cluster_new(&ctx, &engine->ray) != OK) {
        *error = ctx.error;
        return FAILED;
    }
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
    if (engine_configure(engine, options->settings, error) != OK) {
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
