// Cuts a store into pieces that fit in memory, by ranges of its keys, and visits them in order.
//
// It is a distribution sort: bounds come from a sample, and a piece that is still too large is cut
// again. There is no merge, so every step runs on all workers.
#pragma once

#include "exec/sort/sort.h"

typedef Status PieceFunction(Job *job, void *state, Store *piece);

typedef struct {
    SortKeys keys;
    bool by_partition;    // Spark's partition number goes before the keys
    PieceFunction *visit; // for a piece that fits
    // For one that does not, and whose keys are all equal. Without it, the piece is cut anywhere.
    PieceFunction *visit_tied;
    void *state;
    Metrics *metrics;
    Stage *into; // visiting ends when it wants no more
} RangeVisitor;

// Empties the store.
Status store_visit_ranges(Job *job, Store *store, const RangeVisitor *visitor);
