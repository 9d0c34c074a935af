// A parcel is a worker's copy of some of a morsel's rows, sorted by the folder that they go to.
#pragma once

#include "base/hash.h"
#include "sources/write/sink.h"

// A parcel's rows for one folder.
typedef struct {
    const char *folder;
    Str key;
    Batch values; // of the partition inputs
    BatchList batches;
    uint32_t *rows; // of the batch that is being sorted
    size_t row_count;
} Bundle;

typedef LIST(Bundle *) BundleList;

typedef struct Parcel { // in its own arena
    Arena *arena;
    uint64_t morsel;
    bool ends_morsel;
    uint32_t partition;
    BundleList bundles;
    Map bundle_by_key;
    struct Parcel *next;
} Parcel;

Parcel *parcel_new(MemoryPool *pool); // releasing its arena frees it
Status parcel_add(Task *task, const WriteRequest *request, Parcel *parcel, const Batch *rows);
