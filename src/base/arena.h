// Arenas: memory that is freed all at once. One thread uses an arena at a time.
//
// Allocating cannot fail. It may overdraw the pool, which the next check_limits reports, so a size
// that comes from a file, a socket or a user's value must go through arena_reserve instead.
#pragma once

#include "base/memory.h"

Arena *arena_create(MemoryPool *pool);
// One that is released when `owner` is.
Arena *arena_create_owned(MemoryPool *pool, Arena *owner);
// Arenas are counted references, so that a view can keep the plan of the query that made it.
Arena *arena_retain(Arena *arena);
void arena_release(Arena *arena);
// Keeps `other` alive for as long as `arena`.
void arena_depend_on(Arena *arena, Arena *other);
// Calls `cleanup(object)` when the arena goes, latest first. Not for arenas that are rewound.
void arena_defer(Arena *arena, void (*cleanup)(void *), void *object);
size_t arena_size(const Arena *arena);

// 16-byte aligned.
void *arena_allocate(Arena *arena, size_t size) __attribute__((returns_nonnull, malloc));
void *arena_zeroed(Arena *arena, size_t size) __attribute__((returns_nonnull, malloc));
// Unaligned, so that short strings pack tightly.
char *arena_bytes(Arena *arena, size_t size) __attribute__((returns_nonnull, malloc));
void *arena_copy(Arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
void *arena_grow(Arena *arena, void *block, size_t size, size_t new_size)
    __attribute__((returns_nonnull));
// Returns NULL, with the error raised, rather than pass the pool's limit.
void *arena_reserve(Ctx *ctx, Arena *arena, size_t size);

// Rewinding frees what was allocated after a mark, and keeps the blocks for reuse.
typedef struct {
    struct ArenaBlock *block;
    char *next;
} ArenaMark;

ArenaMark arena_mark(const Arena *arena);
void arena_rewind(Arena *arena, ArenaMark mark);
void arena_reset(Arena *arena);

// NEW(arena, Expr, .kind = EXPR_AND): the fields that are not named are zero.
#define NEW(arena, Type, ...) ((Type *)arena_copy(arena, &(Type){__VA_ARGS__}, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_zeroed(arena, sizeof(Type) * (count)))
#define RAW_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, sizeof(Type) * (count)))

// A growable array in an arena: `typedef LIST(Expr *) ExprList;`. A zeroed list is empty. Copies of
// a list share its items, so only one of them may be pushed to: see list_clone.
#define LIST(Item)                                                                                 \
    struct {                                                                                       \
        Item *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// `item` points at each item in turn.
#define FOR_EACH(item, list)                                                                       \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         (list).count > 0 && item < (list).items + (list).count; item++)

#define list_push(arena, list, ...)                                                                \
    do {                                                                                           \
        __typeof__(*(list)->items) pushed_ = __VA_ARGS__;                                          \
        (list)->items = list_make_room(arena, (list)->items, (list)->count, &(list)->capacity, 1,  \
                                       sizeof pushed_);                                            \
        (list)->items[(list)->count++] = pushed_;                                                  \
    } while (0)

#define list_extend(arena, list, other)                                                            \
    do {                                                                                           \
        __typeof__(*(list)) added_ = (other);                                                      \
        (list)->items = list_make_room(arena, (list)->items, (list)->count, &(list)->capacity,     \
                                       added_.count, sizeof *added_.items);                        \
        copy_bytes((list)->items + (list)->count, added_.items,                                    \
                   added_.count * sizeof *added_.items);                                           \
        (list)->count += added_.count;                                                             \
    } while (0)

#define list_clone(arena, list)                                                                    \
    ((__typeof__(list)){arena_copy(arena, (list).items, (list).count * sizeof *(list).items),      \
                        (list).count, (list).count})

// LIST_OF(arena, ExprList, left, right)
#define LIST_OF(arena, List, ...)                                                                  \
    __extension__({                                                                                \
        __typeof__(*((List *)0)->items) listed_[] = {__VA_ARGS__};                                 \
        (List){arena_copy(arena, listed_, sizeof listed_), COUNT_OF(listed_), COUNT_OF(listed_)};  \
    })

void *list_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t extra,
                     size_t item_size) __attribute__((returns_nonnull));

typedef LIST(const char *) NameList;
typedef LIST(size_t) IndexList;
