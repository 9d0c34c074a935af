// One grouping, from rows to results.
//
// Each worker aggregates into a table of its own. When that stops reducing its input, the groups
// are set aside as a Chunk, sorted into radix partitions, and the table starts again. At the end
// each partition is merged on its own, in the cache. If the key rises through the whole input, no
// two chunks share more than one group, and they are emitted as they are. When memory is
// short, a worker's groups go to disk as rows: see overflow.c.
#pragma once

#include "exec/aggregate/calls.h"
#include "exec/aggregate/groups.h"
#include "exec/store.h"

enum { PARTITION_COUNT = 256 };

typedef struct {
    Arena *arena;
    uint64_t morsel;
    size_t count;
    const Vector **keys;
    char *states;
    // Where each partition starts, and then the end. NULL while the groups are in rising order.
    uint32_t *starts;
} Chunk;

typedef LIST(Chunk *) ChunkList;

// One worker's part.
typedef struct {
    GroupTable table; // its layout is NULL until the worker joins in
    Call *calls;
    Arena *heap;
    size_t rows_seen, next_review;
    uint64_t morsel;
    ChunkList chunks;
    size_t chunks_size;
} Partial;

typedef struct {
    GroupLayout layout;
    ExprList aggregates;
    size_t *offsets; // of each one's state
    size_t worker_count;
    Partial *partials;
    Store overflow;              // it has no file if the groups have to stay in memory
    _Atomic size_t size_spilled; // what its groups took in memory
    unsigned round;              // how often they have been divided before
    Metrics *metrics;
} Aggregation;

// With `metrics`, in which it counts the bytes, it may spill.
Aggregation aggregation_new(Job *job, TypeList key_types, ExprList aggregates, Metrics *metrics);
void Aggregation_cleanup(Aggregation *aggregation);

// Finds the groups of some rows. `states.base` is that of the whole block: see aggregation_update.
Status aggregation_find(Task *task, Aggregation *aggregation, const Vector *const *keys,
                        size_t count, States *states);
Status aggregation_update(Task *task, Aggregation *aggregation, size_t aggregate,
                          const Vector *const *arguments, size_t count, States states);
Status aggregation_end_morsel(Task *task, Aggregation *aggregation, uint64_t morsel);
// Pushes a row for each group into a stage: the keys, then the aggregates.
Status aggregation_emit(Job *job, Aggregation *aggregation, Metrics *metrics, Stage *into);

// For the files of this folder.
Status aggregation_calls(Task *task, const Aggregation *aggregation, Arena *heap, Call **out);
Status partial_set_aside(Task *task, const Aggregation *aggregation, Partial *partial);
Chunk chunk_of_table(const GroupTable *table);
Status emit_from_memory(Job *job, Aggregation *aggregation, Metrics *metrics, Stage *into);
// Moves all of a worker's groups to the overflow, if memory is short.
Status partial_relieve(Task *task, Aggregation *aggregation, Partial *partial);
void Partial_cleanup(Partial *partial);
// Reorders a rising chunk by partition.
void chunk_partition(Task *task, const GroupLayout *layout, Chunk *chunk);
