#include "base/memory.h"

#include "base/context.h"
#include "base/pages.h"

#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct MemoryPool {
    size_t limit;
    Pages pages;
    _Atomic size_t used, promised;
    _Atomic size_t retainers; // besides its maker
};

size_t machine_memory(void) {
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

// Twice the limit leaves room for fragmentation. A sanitizer sees only what comes from malloc.
static size_t address_space_for(UNUSED size_t limit) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||                               \
    defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
    return 0;
#else
    return 2 * MIN(limit, machine_memory()) + BIT(28);
#endif
}

MemoryPool *pool_new(size_t limit) {
    MemoryPool *pool = heap_allocate(sizeof *pool);
    pool->limit = limit;
    pages_init(&pool->pages, address_space_for(limit));
    return pool;
}

MemoryPool *pool_new_in_file(int file) {
    MemoryPool *pool = heap_allocate(sizeof *pool);
    struct statvfs disk;
    if (fstatvfs(file, &disk) == 0)
        pool->limit = MIN((size_t)disk.f_bavail * disk.f_frsize, BIT(38));
    pages_init_in_file(&pool->pages, file, round_up(pool->limit, PAGE_RUN_UNIT));
    return pool;
}

void pool_retain(MemoryPool *pool) { pool->retainers++; }

void pool_free(MemoryPool *pool) {
    if (!pool || atomic_fetch_sub(&pool->retainers, 1) > 0)
        return;
    assert(pool->used == 0);
    pages_destroy(&pool->pages);
    free(pool);
}

size_t pool_limit(const MemoryPool *pool) {
    return atomic_load_explicit(&pool->pages.is_full, memory_order_relaxed) ? 0 : pool->limit;
}

size_t pool_used(const MemoryPool *pool) {
    return atomic_load_explicit(&pool->used, memory_order_relaxed);
}

void pool_trim(MemoryPool *pool) { pages_trim(&pool->pages); }

void pool_page_out(MemoryPool *pool) { pages_let_go(&pool->pages); }

void pool_promise(MemoryPool *pool, size_t size) { pool->promised += size; }
void pool_unpromise(MemoryPool *pool, size_t size) { pool->promised -= size; }
size_t pool_promised(const MemoryPool *pool) { return pool->promised; }

static void *take_block(MemoryPool *pool, size_t size) {
    void *block = size >= PAGE_RUN_UNIT ? pages_take(&pool->pages, size) : NULL;
    return block ? block : aligned_alloc(64, round_up(MAX(size, 1), 64));
}

void *pool_allocate(MemoryPool *pool, size_t size) {
    if (size > pool->limit || size > PTRDIFF_MAX / 2)
        return NULL;
    bool fits = atomic_fetch_add(&pool->used, size) + size <= pool->limit;
    void *block = fits ? take_block(pool, size) : NULL;
    if (!block)
        atomic_fetch_sub(&pool->used, size);
    return block;
}

void *pool_overdraw(MemoryPool *pool, size_t size) {
    atomic_fetch_add(&pool->used, size);
    void *block = take_block(pool, size);
    if (!block)
        abort();
    return block;
}

void pool_release(MemoryPool *pool, void *block, size_t size) {
    if (!block)
        return;
    if (!pages_give_back(&pool->pages, block, size))
        free(block);
    atomic_fetch_sub(&pool->used, size);
}

Status raise_out_of_memory(Ctx *ctx, size_t size) {
    if (ctx->pool->pages.file >= 0)
        return raise_error(ctx, E_UNABLE_TO_ACQUIRE_MEMORY,
                           "The query does not fit in memory, nor on the disk of spark.local.dir.");
    return raise_error(ctx, E_UNABLE_TO_ACQUIRE_MEMORY,
                       "The query needs %zu more bytes, which would pass the memory limit of %zu "
                       "MiB. Raise --memory-limit, or make the query smaller.",
                       size, pool_limit(ctx->pool) >> 20);
}

Status buffer_reserve(Ctx *ctx, Buffer *buffer, size_t size, size_t keep) {
    if (size <= buffer->capacity && buffer->data)
        return OK;
    if (size > pool_limit(ctx->pool) || size > PTRDIFF_MAX / 2)
        return raise_out_of_memory(ctx, size);
    size_t capacity = keep > 0 ? MAX(size, 2 * buffer->capacity) : size;
    if (keep == 0)
        buffer_free(buffer);
    void *data = pool_allocate(ctx->pool, capacity + MEMORY_PADDING);
    if (!data)
        return raise_out_of_memory(ctx, capacity);
    copy_bytes(data, buffer->data, keep);
    buffer_free(buffer);
    *buffer = (Buffer){data, capacity, ctx->pool};
    return OK;
}

void buffer_free(Buffer *buffer) {
    if (buffer->data)
        pool_release(buffer->pool, buffer->data, buffer->capacity + MEMORY_PADDING);
    *buffer = (Buffer){0};
}

void *heap_allocate(size_t size) {
    void *block = calloc(1, MAX(size, 1));
    if (!block)
        abort();
    return block;
}

char *heap_string(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(heap_allocate(size), text, size);
}
