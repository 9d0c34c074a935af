#include "exec/spill/budget.h"

#include "base/settings.h"

// What lies above the ceiling is for scans, batches in flight and results, which cannot spill.
enum { SPILL_PERCENT = 60, CEILING_PERCENT = 80 };
enum { LEAST_SPILL = 256 * 1024, MOST_PIECES = 128 };

static size_t percent_of(const MemoryPool *pool, size_t percent) {
    return pool_limit(pool) / 100 * percent;
}

static size_t spoken_for(const MemoryPool *pool) { return pool_used(pool) + pool_promised(pool); }

// Spilling a small holding costs as many passes as a large one, so it is the last resort.
bool budget_is_short(const Task *task, size_t held, size_t upcoming) {
    const MemoryPool *pool = task->ctx->pool;
    size_t workers = job_workers(task->job);
    bool is_small = held * workers < budget_least_claim(pool) / 2;
    return held >= LEAST_SPILL && spoken_for(pool) + upcoming * workers >
                                      percent_of(pool, is_small ? CEILING_PERCENT : SPILL_PERCENT);
}

size_t budget_least_claim(const MemoryPool *pool) { return pool_limit(pool) / 32; }

bool budget_claim(MemoryPool *pool, size_t size) {
    pool_promise(pool, size);
    if (size <= budget_least_claim(pool) || spoken_for(pool) <= percent_of(pool, CEILING_PERCENT))
        return true;
    pool_unpromise(pool, size);
    return false;
}

// A piece gets a third of the room, since pieces are uneven and the operators above need some too.
size_t budget_piece_count(const MemoryPool *pool, size_t size) {
    size_t ceiling = percent_of(pool, CEILING_PERCENT), taken = MIN(spoken_for(pool), ceiling);
    size_t piece = MAX((ceiling - taken) / 3, budget_least_claim(pool) * 2 / 3 + 1);
    return MIN(size / piece + 2, MOST_PIECES);
}
