#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(Str bytes) { return XXH3_64bits(bytes.data, bytes.length); }

typedef struct MapEntry {
    Str key; // `data` is NULL in an empty slot
    uint64_t hash;
    void *value;
} Entry;

static Entry *find_entry(const Map *map, Str key, uint64_t hash) {
    for (size_t slot = hash;; slot++) {
        Entry *entry = &map->entries[slot & (map->capacity - 1)];
        if (!entry->key.data || (entry->hash == hash && str_equal(entry->key, key)))
            return entry;
    }
}

static void map_grow(Map *map) {
    Map old = *map;
    map->capacity = MAX(2 * old.capacity, 16);
    map->entries = NEW_ARRAY(map->arena, Entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key.data)
            *find_entry(map, old.entries[i].key, old.entries[i].hash) = old.entries[i];
}

void *map_get(const Map *map, Str key) {
    return map->count > 0 ? find_entry(map, key, hash_bytes(key))->value : NULL;
}

void **map_slot(Map *map, Str key) {
    if (2 * map->count >= map->capacity)
        map_grow(map);
    uint64_t hash = hash_bytes(key);
    Entry *entry = find_entry(map, key, hash);
    if (!entry->key.data) {
        *entry = (Entry){{str_copy(map->arena, key), key.length}, hash};
        map->count++;
    }
    return &entry->value;
}

void *map_get_id(const Map *map, uint64_t id) {
    return map_get(map, (Str){(const char *)&id, sizeof id});
}

void **map_slot_id(Map *map, uint64_t id) {
    return map_slot(map, (Str){(const char *)&id, sizeof id});
}
