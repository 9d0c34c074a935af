#include "base/arena.h"

#include "base/context.h"

#include <stdlib.h>

enum { FIRST_BLOCK_SIZE = 4096, LARGEST_BLOCK_SIZE = 512 * 1024, ALIGNMENT = 16 };

enum { SCRIBBLE = 0xA5 };

// A sanitizer cannot see inside a block. So for fuzzing each allocation has its own, and the bytes
// after it are checked when it goes.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { GUARD_SIZE = MEMORY_PADDING + 1 };
#else
enum { GUARD_SIZE = 0 };
#endif

typedef struct ArenaBlock {
    struct ArenaBlock *previous;
    size_t size; // with this header and the padding at the end
} Block;

typedef struct Deferred {
    void (*cleanup)(void *);
    void *object;
    struct Deferred *previous;
} Deferred;

struct Arena {
    char *next, *end; // the room left in `block`
    Block *block;
    Block *spare; // what rewinding freed, the oldest first
    size_t size;
    MemoryPool *pool;
    Deferred *deferred;
    _Atomic size_t references;
};

Arena *arena_create(MemoryPool *pool) {
    Arena *arena = heap_allocate(sizeof *arena);
    arena->pool = pool;
    arena->references = 1;
    return arena;
}

Arena *arena_retain(Arena *arena) {
    atomic_fetch_add(&arena->references, 1);
    return arena;
}

static uint8_t *guard_of(Block *block) { return (uint8_t *)block + block->size - GUARD_SIZE; }

static void release_first_block(Arena *arena, Block **blocks) {
    Block *block = *blocks;
    for (int i = 0; i < GUARD_SIZE; i++)
        assert(guard_of(block)[i] == SCRIBBLE);
    *blocks = block->previous;
    arena->size -= block->size;
    pool_release(arena->pool, block, block->size);
}

void arena_release(Arena *arena) {
    if (!arena || atomic_fetch_sub(&arena->references, 1) > 1)
        return;
    for (const Deferred *deferred = arena->deferred; deferred; deferred = deferred->previous)
        deferred->cleanup(deferred->object);
    while (arena->block)
        release_first_block(arena, &arena->block);
    while (arena->spare)
        release_first_block(arena, &arena->spare);
    free(arena);
}

void arena_defer(Arena *arena, void (*cleanup)(void *), void *object) {
    arena->deferred = NEW(arena, Deferred, cleanup, object, arena->deferred);
}

static void release_dependency(void *arena) { arena_release(arena); }

void arena_depend_on(Arena *arena, Arena *other) {
    if (other != arena)
        arena_defer(arena, release_dependency, arena_retain(other));
}

Arena *arena_create_owned(MemoryPool *pool, Arena *owner) {
    Arena *arena = arena_create(pool);
    arena_defer(owner, release_dependency, arena);
    return arena;
}

size_t arena_size(const Arena *arena) { return arena->size; }

static void enter_block(Arena *arena, Block *block, char *next) {
    arena->block = block;
    arena->next = next;
    arena->end = block ? (char *)block + block->size - MEMORY_PADDING : NULL;
}

static NOINLINE bool add_block(Arena *arena, size_t room, bool may_overdraw) {
    size_t needed = round_up(sizeof(Block) + room + MEMORY_PADDING, GUARD_SIZE ? 1 : 64);
    while (arena->spare && (GUARD_SIZE > 0 || arena->spare->size < needed))
        release_first_block(arena, &arena->spare);
    Block *block = arena->spare;
    if (block) {
        arena->spare = block->previous;
    } else {
        size_t doubled = arena->block ? 2 * arena->block->size : FIRST_BLOCK_SIZE;
        size_t size = GUARD_SIZE ? needed : MAX(needed, MIN(doubled, LARGEST_BLOCK_SIZE));
        block = may_overdraw ? pool_overdraw(arena->pool, size) : pool_allocate(arena->pool, size);
        if (!block)
            return false;
        block->size = size;
        arena->size += size;
        for (int i = 0; i < GUARD_SIZE; i++)
            guard_of(block)[i] = SCRIBBLE;
    }
    block->previous = arena->block;
    enter_block(arena, block, (char *)(block + 1));
    return true;
}

static inline bool has_room(const Arena *arena, size_t size) {
    return size < (uintptr_t)arena->end - (uintptr_t)arena->next;
}

char *arena_bytes(Arena *arena, size_t size) {
    if (unlikely(!has_room(arena, size)))
        add_block(arena, size + 1, true);
    char *bytes = arena->next;
    arena->next += size;
    return bytes;
}

// A block's end is aligned too, so this never passes it.
static inline void align(Arena *arena) {
    if (arena->next && !GUARD_SIZE)
        arena->next += -(uintptr_t)arena->next % ALIGNMENT;
}

void *arena_allocate(Arena *arena, size_t size) {
    align(arena);
    return arena_bytes(arena, size);
}

void *arena_zeroed(Arena *arena, size_t size) {
    return memset(arena_allocate(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate(arena, size);
    copy_bytes(copy, bytes, size);
    return copy;
}

void *arena_grow(Arena *arena, void *block, size_t size, size_t new_size) {
    if (block && (char *)block + size == arena->next && has_room(arena, new_size - size)) {
        arena->next += new_size - size;
        return block;
    }
    void *grown = arena_allocate(arena, new_size);
    copy_bytes(grown, block, size);
    return grown;
}

void *arena_reserve(Ctx *ctx, Arena *arena, size_t size) {
    align(arena);
    if (has_room(arena, size) || (size < PTRDIFF_MAX / 2 && add_block(arena, size + 1, false)))
        return arena_bytes(arena, size);
    Status raised UNUSED = raise_out_of_memory(ctx, size);
    return NULL;
}

ArenaMark arena_mark(const Arena *arena) { return (ArenaMark){arena->block, arena->next}; }

// In debug builds, so that whoever kept a pointer into a batch is found out.
static void scribble(UNUSED char *start, UNUSED const char *end) {
#ifndef NDEBUG
    if (start)
        memset(start, SCRIBBLE, (size_t)(end - start));
#endif
}

void arena_rewind(Arena *arena, ArenaMark mark) {
    while (arena->block != mark.block) {
        Block *block = arena->block;
        scribble((char *)(block + 1), arena->next);
        enter_block(arena, block->previous, NULL);
        arena->next = arena->end;
        block->previous = arena->spare;
        arena->spare = block;
    }
    scribble(mark.next, arena->next);
    arena->next = mark.next;
}

void arena_reset(Arena *arena) { arena_rewind(arena, (ArenaMark){0}); }

void *list_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t extra,
                     size_t item_size) {
    if (items && count + extra <= *capacity)
        return items;
    *capacity = MAX(count + extra, MAX(2 * count, 4));
    // Always a new block: growing in place could run over items that a copy of the list still has.
    void *grown = arena_allocate(arena, *capacity * item_size);
    copy_bytes(grown, items, count * item_size);
    return grown;
}
