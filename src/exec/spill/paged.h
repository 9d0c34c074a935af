// Memory that is really a file, for rows that have to be seen together and cannot be divided: one
// join key, or one window partition. The usual algorithm runs on it, and reads it mostly in order.
#pragma once

#include "task/job.h"

typedef struct {
    MemoryPool *pool; // NULL until it is opened
    int descriptor;
    pthread_t pager;
    bool has_pager;
    atomic_bool closing;
} Paged;

Status paged_open(Job *job, Paged *paged);
void Paged_cleanup(Paged *paged); // after everything that was allocated from it

// `USING_POOL(job, pool);` has the job's workers allocate from it, until the end of the block.
#define USING_POOL(job, pool) UNUSED AUTO(PoolSwap) swap_ = {job, job_swap_pool(job, pool)}

typedef struct {
    Job *job;
    MemoryPool *before;
} PoolSwap;

static inline void PoolSwap_cleanup(const PoolSwap *swap) {
    job_swap_pool(swap->job, swap->before);
}
