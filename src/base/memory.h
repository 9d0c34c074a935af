// The engine-wide memory budget, and the pool of reused pages behind it.
#pragma once

#include "base/core.h"

typedef struct MemoryPool MemoryPool;

// Every buffer and arena allocation may be read, not written, this far past its end.
enum { MEMORY_PADDING = 64 };

MemoryPool *pool_new(size_t limit);
// A pool whose pages are in an open, empty file. Its limit is the room on that disk.
MemoryPool *pool_new_in_file(int file);
// Pools are counted references, so that memory lent to a host program can outlast the engine.
void pool_retain(MemoryPool *pool);
void pool_free(MemoryPool *pool);
size_t pool_limit(const MemoryPool *pool);
size_t pool_used(const MemoryPool *pool);
// Gives the pages that are not in use back to the system.
void pool_trim(MemoryPool *pool);
// Takes the pages of a pool in a file out of the process's memory. Their contents stay.
void pool_page_out(MemoryPool *pool);

// A promise tells others of memory that is about to be allocated. The pool only keeps count.
void pool_promise(MemoryPool *pool, size_t size);
void pool_unpromise(MemoryPool *pool, size_t size);
size_t pool_promised(const MemoryPool *pool);

// Returns NULL rather than pass the limit. The block is 64-byte aligned and not zeroed.
void *pool_allocate(MemoryPool *pool, size_t size);
// May pass the limit, which check_limits then reports. For small blocks only.
void *pool_overdraw(MemoryPool *pool, size_t size);
void pool_release(MemoryPool *pool, void *block, size_t size);
Status raise_out_of_memory(Ctx *ctx, size_t size);

// Growable memory that is charged to the pool. A zeroed Buffer is empty.
typedef struct {
    void *data;
    size_t capacity; // MEMORY_PADDING more bytes follow, which may be written too
    MemoryPool *pool;
} Buffer;

// Makes room for `size` bytes, keeping the first `keep`. Growth is geometric when `keep` > 0.
Status buffer_reserve(Ctx *ctx, Buffer *buffer, size_t size, size_t keep);
void buffer_free(Buffer *buffer);
static inline void Buffer_cleanup(Buffer *buffer) { buffer_free(buffer); }

// calloc for small things that outlive every query. Aborts if the system refuses.
void *heap_allocate(size_t size);
char *heap_string(const char *text);

size_t machine_memory(void); // in bytes
