// Hashing for our own tables, and a small map for planning. Users never see these hashes.
#pragma once

#include "base/text.h"

INLINE uint64_t hash_mix(uint64_t a, uint64_t b) {
    uint128_t product = (uint128_t)(a ^ 0x2d358dccaa6c78a5) * (b ^ 0x8bb84b93962eacc9);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

// The last multiplication spreads every input bit into the high bits, which tables index by.
INLINE uint64_t hash_integer(uint64_t value) { return hash_mix(value, 0) * 0x9e3779b97f4a7c15; }

uint64_t hash_bytes(Str bytes);

// From byte strings or integers to pointers: `Map map = {arena};`. Keys are copied.
typedef struct {
    Arena *arena;
    struct MapEntry *entries;
    size_t count, capacity;
} Map;

void *map_get(const Map *map, Str key); // NULL when absent
void **map_slot(Map *map, Str key);     // adds the key, holding NULL; valid until the next addition
void *map_get_id(const Map *map, uint64_t id);
void **map_slot_id(Map *map, uint64_t id);
