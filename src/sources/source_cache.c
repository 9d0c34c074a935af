#include "sources/source_cache.h"

#include "base/hash.h"
#include "base/thread.h"

#include <stdlib.h>
#include <sys/queue.h>

enum { BUCKET_COUNT = 4096 };
enum { SHARE_OF_POOL = 16, MOST_BYTES = 512 << 20 };

typedef struct Entry { // in its own arena
    FileInfo file;
    CacheLoader *load;
    void *value;
    Arena *arena;
    size_t size;
    struct Entry *next_in_bucket;
    TAILQ_ENTRY(Entry) by_age;
} Entry;

struct SourceCache {
    MemoryPool *pool;
    ThreadPool *threads;
    pthread_mutex_t mutex;
    size_t size;
    TAILQ_HEAD(, Entry) by_age; // the least recently used first
    Entry *buckets[BUCKET_COUNT];
};

SourceCache *source_cache_new(MemoryPool *pool, ThreadPool *threads) {
    SourceCache *cache = heap_allocate(sizeof *cache);
    cache->pool = pool;
    cache->threads = threads;
    pthread_mutex_init(&cache->mutex, NULL);
    TAILQ_INIT(&cache->by_age);
    return cache;
}

ThreadPool *source_cache_threads(const SourceCache *cache) { return cache->threads; }

static Entry **find_link(SourceCache *cache, const char *path, CacheLoader *load) {
    Entry **link = &cache->buckets[hash_bytes(str_of(path)) % BUCKET_COUNT];
    while (*link && ((*link)->load != load || strcmp((*link)->file.path, path) != 0))
        link = &(*link)->next_in_bucket;
    return link;
}

static void evict(SourceCache *cache, Entry *entry) {
    *find_link(cache, entry->file.path, entry->load) = entry->next_in_bucket;
    TAILQ_REMOVE(&cache->by_age, entry, by_age);
    cache->size -= entry->size;
    arena_release(entry->arena);
}

void source_cache_free(SourceCache *cache) {
    while (!TAILQ_EMPTY(&cache->by_age))
        evict(cache, TAILQ_FIRST(&cache->by_age));
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

static void *look_up(Ctx *ctx, SourceCache *cache, const FileInfo *file, CacheLoader *load) {
    LOCKED(&cache->mutex);
    Entry *entry = *find_link(cache, file->path, load);
    if (!entry || !file_is_unchanged(&entry->file, file))
        return NULL;
    TAILQ_REMOVE(&cache->by_age, entry, by_age);
    TAILQ_INSERT_TAIL(&cache->by_age, entry, by_age);
    arena_depend_on(ctx->arena, entry->arena);
    return entry->value;
}

static void insert(SourceCache *cache, Entry *entry) {
    LOCKED(&cache->mutex);
    Entry *older = *find_link(cache, entry->file.path, entry->load);
    if (older)
        evict(cache, older);
    *find_link(cache, entry->file.path, entry->load) = entry;
    TAILQ_INSERT_TAIL(&cache->by_age, entry, by_age);
    cache->size += entry->size;
    while (cache->size > MIN(pool_limit(cache->pool) / SHARE_OF_POOL, MOST_BYTES))
        evict(cache, TAILQ_FIRST(&cache->by_age));
}

Status source_cache_get(Ctx *ctx, SourceCache *cache, const FileInfo *file, CacheLoader *load,
                        void **out) {
    if ((*out = look_up(ctx, cache, file, load)))
        return OK;
    Arena *arena = arena_create(cache->pool);
    if (load(ctx, arena, file, out) != OK) {
        arena_release(arena);
        return FAILED;
    }
    arena_depend_on(ctx->arena, arena);
    Entry *entry = NEW(arena, Entry, .file = *file, .load = load, .value = *out, .arena = arena);
    entry->file.path = name_copy(arena, file->path);
    entry->size = arena_size(arena);
    insert(cache, entry);
    return OK;
}
