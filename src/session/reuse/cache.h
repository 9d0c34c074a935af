// What cache(), persist() and CACHE TABLE have asked for, in all the sessions of an engine.
//
// An entry is known by its relation's digest (see Lineage). It gets its rows from the first query
// that reads it, and loses them again when the engine changes what they were read from.
#pragma once

#include "session/state.h"

Cache *cache_new(MemoryPool *pool);
void cache_free(Cache *cache);
bool cache_is_empty(Cache *cache);

// ---- Entries. `spec` is what had the digest.

uint64_t cache_find(Query *query, const Spec *spec, uint64_t digest); // its id, or 0
// Does nothing if there is such an entry already.
Status cache_add(Query *query, const Spec *spec, uint64_t digest, const Plan *plan,
                 StorageLevel level);
StorageLevel cache_level(Cache *cache, uint64_t id);
void cache_refresh(Cache *cache, uint64_t id); // it is computed again when it is next read
void cache_remove(Cache *cache, uint64_t id);
void cache_remove_all(Cache *cache);
// Those that no other session can name.
void cache_remove_session(Cache *cache, const Session *session);

// The entry's rows, or NULL if it is gone. If it has none yet, they come from `plan`, or are NULL
// if that is.
Status cache_rows(Query *query, uint64_t id, Plan *plan, KeptRows **out);

// ---- Changes to data. `what` is a table's dotted name, or a path, which covers all under it.

void cache_refresh_readers(Cache *cache, const char *what); // they are computed again when read
void cache_remove_readers(Cache *cache, const char *what);
// It rises whenever an entry is to be computed again, so that files are listed anew for that.
uint64_t cache_epoch(Cache *cache);
