// A table of groups: gives each distinct key a number, and a block of zeroed state.
//
// There are three ways to a group, the cheapest first. While a single integer key only rises, a
// change of value is a new group. Keys with few possible values (dictionary codes, integers close
// together) index an array that remembers what hashing found. The rest are hashed.
#pragma once

#include "exec/aggregate/key_codes.h"

typedef struct {
    TypeList key_types;
    size_t state_size;
} GroupLayout;

typedef struct {
    const GroupLayout *layout;
    Ctx *ctx;
    Arena *arena; // of the keys
    size_t count;
    Vector **keys;   // normalized
    Vector **values; // as they were first seen; the same vectors, where normalizing keeps the value
    Buffer states;
    Buffer hashes; // uint32_t, of the first `hashed` groups
    size_t hashed;
    Buffer slots; // a hash in the high half, and the group plus one
    unsigned slot_bits;
    bool is_rising;
    KeyCodes codes;
} GroupTable;

GroupTable group_table_new(Ctx *ctx, const GroupLayout *layout);
void GroupTable_cleanup(GroupTable *table);
void group_table_clear(GroupTable *table);

// The group of each row, in `scratch`. Keys may have any encoding.
Status group_table_find(GroupTable *table, Arena *scratch, const Vector *const *keys, size_t count,
                        const uint32_t **groups);
// Fills in `hashes` for every group.
Status group_table_hash_all(GroupTable *table, Arena *scratch);
