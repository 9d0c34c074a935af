// Divides rows that do not fit in memory among stores on disk. Each keeps its rows in order.
#pragma once

#include "exec/store.h"

typedef struct Buckets Buckets;

// Writes the bucket of each row.
typedef void BucketChooser(const Buckets *buckets, Arena *scratch, const Batch *rows,
                           uint32_t *out);

struct Buckets {
    size_t count;
    Store *stores;
    BucketChooser *choose;
    const void *criterion; // for `choose`
    bool keeps_partitions; // otherwise every row is in Spark's partition 0
    Metrics *metrics;
    Arena *arena;
};

Buckets buckets_new(Job *job, size_t count, BucketChooser *choose, const void *criterion,
                    Metrics *metrics);
void Buckets_cleanup(Buckets *buckets);
// Finishing it seals the stores.
Sink buckets_sink(Buckets *buckets);
// Empties a store into the buckets.
Status buckets_fill(Job *job, Buckets *buckets, Store *from);

// A criterion that keeps equal keys together. Each round of dividing has a hash of its own.
typedef struct {
    const size_t *positions;
    size_t width;
    unsigned round;
} HashCriterion;

BucketChooser choose_by_hash;

// Whether dividing has left nearly all rows together, so that they must share one key.
static inline bool bucket_is_indivisible(const Store *bucket, size_t rows_divided) {
    return bucket->row_count >= rows_divided - rows_divided / 16;
}
