// The sink at the top of a query: hands batches to another thread in order, with back-pressure.
#pragma once

#include "task/job.h"

typedef struct Outbox Outbox;

Outbox *outbox_new(Job *job);
void outbox_free(Outbox *outbox);
Sink outbox_sink(Outbox *outbox);
// No more will come. After a failure, whatever is still waiting is dropped.
void outbox_end(Outbox *outbox, Status status);
// Waits for the next batch, which is valid until the next call. Zero rows at the end.
Status outbox_next(Outbox *outbox, Batch *out);
Arena *outbox_batch_arena(const Outbox *outbox);    // that of the last batch, which has rows
bool outbox_wait(Outbox *outbox, int64_t deadline); // as execution_wait
