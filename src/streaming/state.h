// What a stream remembers between batches: values by key, each with a time at which it expires.
// A key may have several. Every step costs the same however much is stored, and all of it is
// charged to the pool.
#pragma once

#include "streaming/frames.h"

#define NEVER INT64_MAX

typedef struct StateEntry {
    struct StateEntry *next, **link; // in its bucket
    struct StateEntry *older, *newer;
    int64_t serial; // rises with each addition, and names it in a checkpoint
    int64_t expiry;
    uint32_t heap_place, hash, key_size, value_size;
    char bytes[];
} StateEntry;

typedef struct {
    MemoryPool *pool;
    size_t count, size; // of the entries; bytes
    StateEntry *oldest, *newest;
    Buffer buckets, heap;
    size_t bucket_count;
    int64_t next_serial;
    // Since state_settle.
    int64_t first_new_serial;
    StateEntry *removed;
    size_t changed_size;
} StateStore;

StateStore *state_new(Ctx *ctx); // it goes with ctx->arena

static inline Str entry_key(const StateEntry *entry) {
    return (Str){entry->bytes, entry->key_size};
}

static inline Str entry_value(const StateEntry *entry) {
    return (Str){entry->bytes + entry->key_size, entry->value_size};
}

// These give NULL when there is none. A key's entries come newest first.
StateEntry *state_find(const StateStore *store, Str key);
StateEntry *state_find_next(const StateEntry *entry);
StateEntry *state_first_to_expire(const StateStore *store, int64_t by);

Status state_add(Ctx *ctx, StateStore *store, Str key, Str value, int64_t expiry);
// Its key and value can be read until state_settle.
void state_remove(StateStore *store, StateEntry *entry);
size_t state_remove_expired(StateStore *store, int64_t by);

// Writes all entries, or only what has changed since state_settle.
Status state_save(const StateStore *store, bool is_whole, FrameWriter *writer);
void state_settle(StateStore *store);

// Applies what was saved, beginning with a whole save. A zeroed StateLoader is ready for that.
typedef struct {
    Buffer places; // each entry that was added, with its serial, in order
    size_t count;
} StateLoader;

Status state_load(StateStore *store, StateLoader *loader, FrameReader *reader);
static inline void StateLoader_cleanup(StateLoader *loader) { buffer_free(&loader->places); }
