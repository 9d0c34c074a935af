// Batches on disk, compressed. The file has no name, so nobody else can open it, and it is gone
// however the process ends.
#pragma once

#include "task/job.h"

typedef struct SpillFile SpillFile;

typedef struct {
    uint64_t offset, checksum;
    size_t size, plain_size;
} SpillBlock;

// It is made at the first write, and closed when `arena` goes. Writes are counted in `metrics`.
SpillFile *spill_file_new(Arena *arena, Metrics *metrics);
// Workers may call these at the same time. All batches of a file have the same types.
Status spill_write(Task *task, SpillFile *file, const Batch *batch, SpillBlock *out);
// Fills in the columns of `batch`, in the task's scratch arena.
Status spill_read(Task *task, SpillFile *file, SpillBlock block, Batch *batch);

// A new nameless file in spark.local.dir.
Status spill_open(Ctx *ctx, int *descriptor);
