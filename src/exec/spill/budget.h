// When an operator has to move its rows to disk, and how many it may bring back at once.
//
// Operators have no shares of their own. Each looks at the whole pool, so a query that is alone
// gets nearly all of it, and under pressure whoever is still growing gives way.
#pragma once

#include "task/job.h"

// Whether a worker that holds `held` bytes, and may soon need `upcoming` more, should spill them.
bool budget_is_short(const Task *task, size_t held, size_t upcoming);
// Promises `size` bytes of the pool, if they can be spared. Give them back with pool_unpromise.
bool budget_claim(MemoryPool *pool, size_t size);
// A size that is always granted, so that every query makes progress.
size_t budget_least_claim(const MemoryPool *pool);
// Into how many pieces to cut work that needs `size` bytes.
size_t budget_piece_count(const MemoryPool *pool, size_t size);
