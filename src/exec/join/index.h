// Finds the build rows that a probe row may match.
//
// A key gives a slot, and a slot is a run of `rows`: there are no chains. Where an integer key is
// dense enough for a bitmap, its slot is its rank there, which needs no hashing and no comparing,
// and keys that arrive in order read memory in order. Otherwise the slot is a hash bucket.
#pragma once

#include "exec/join/join.h"

typedef enum { INDEX_NONE, INDEX_RANKED, INDEX_HASHED } IndexKind;

typedef struct {
    IndexKind kind;
    size_t row_count;
    const Vector *const *keys; // normalized
    size_t key_count;
    size_t ranked_key;
    const KeyFilter *filter; // of the ranked key
    const uint32_t *ranks;   // of each word of its bitmap; NULL when every value is there
    unsigned shift;          // from a hash to its bucket
    size_t slot_count;
    const uint32_t *starts; // of each slot's run, then the end; NULL when each has one row
    const uint32_t *rows;   // NULL when they are 0, 1, 2, ...
    Buffer *filter_memory;
    Buffer rank_memory, start_memory, row_memory;
} JoinIndex;

// Also fills in the plan's run-time filters. Rows with a NULL key that is not null-safe are left
// out. `keys` must outlast the index.
Status join_index_build(Task *task, JoinPlan *join, const Vector *const *keys, size_t row_count,
                        JoinIndex *index);
void JoinIndex_cleanup(JoinIndex *index);

// Probe row i may match index->rows[j], for j from begins[i] to just before ends[i].
void join_index_find(const JoinIndex *index, Arena *scratch, const Vector *const *keys,
                     size_t count, uint32_t *begins, uint32_t *ends);

// Whether candidates have to be compared on this key.
static inline bool join_index_must_compare(const JoinIndex *index, size_t key) {
    return index->kind != INDEX_RANKED || key != index->ranked_key;
}
