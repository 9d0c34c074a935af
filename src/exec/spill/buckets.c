#include "exec/spill/buckets.h"

#include "base/hash.h"
#include "exec/keys.h"
#include "exec/spill/budget.h"

enum { MOST_HELD = 16 * 1024 * 1024 };

// What one worker has not written yet, since a bucket's share of one batch is too small a block.
typedef struct {
    Arena *arena;
    Batch *held; // for each bucket; NULL when there is nothing
} Dealer;

Buckets buckets_new(Job *job, size_t count, BucketChooser *choose, const void *criterion,
                    Metrics *metrics) {
    Arena *arena = arena_create(job_context(job)->pool);
    Buckets buckets = {count, NEW_ARRAY(arena, Store, count), choose, criterion, false, metrics,
                       arena};
    SpillFile *file = spill_file_new(arena, metrics);
    for (size_t i = 0; i < count; i++) {
        buckets.stores[i] = store_new(job);
        buckets.stores[i].file = file;
    }
    return buckets;
}

void Buckets_cleanup(Buckets *buckets) {
    for (size_t i = 0; i < buckets->count; i++)
        Store_cleanup(&buckets->stores[i]);
    arena_release(buckets->arena);
}

static Status dealer_open(Task *task) {
    task->local = NEW(task->ctx->arena, Dealer, arena_create(task->ctx->pool));
    return OK;
}

static void dealer_close(Task *task) { arena_release(((Dealer *)task->local)->arena); }

// A morsel's rows are all written before the next one's come, which keeps the stores in order.
static Status write_held(Task *task, UNUSED uint64_t morsel) {
    const Buckets *buckets = task->shared;
    Dealer *dealer = task->local;
    for (size_t i = 0; dealer->held && i < buckets->count; i++)
        TRY(store_spill(task, &buckets->stores[i], &dealer->held[i]));
    dealer->held = NULL;
    arena_release(dealer->arena);
    dealer->arena = arena_create(task->ctx->pool);
    return OK;
}

static void hold_rows(Arena *arena, Batch *held, const Batch *in, const uint32_t *rows,
                      size_t count) {
    if (count == 0)
        return;
    if (held->count == 0) {
        *held = batch_new(arena, in->width, 0, in);
        for (size_t i = 0; i < in->width; i++)
            held->columns[i] = vector_new(arena, in->columns[i]->type, 0);
    }
    for (size_t i = 0; i < in->width; i++)
        vector_append_rows(arena, (Vector *)held->columns[i], in->columns[i], rows, count);
    held->count += count;
}

static Status dealer_consume(Task *task, const Batch *in) {
    const Buckets *buckets = task->shared;
    Dealer *dealer = task->local;
    uint32_t *chosen = RAW_ARRAY(task->scratch, uint32_t, in->count);
    uint32_t *rows = RAW_ARRAY(task->scratch, uint32_t, in->count);
    uint32_t *starts = NEW_ARRAY(task->scratch, uint32_t, buckets->count + 2);
    buckets->choose(buckets, task->scratch, in, chosen);
    for (size_t i = 0; i < in->count; i++)
        starts[chosen[i] + 2]++;
    for (size_t i = 2; i < buckets->count + 2; i++)
        starts[i] += starts[i - 1];
    for (uint32_t i = 0; i < in->count; i++)
        rows[starts[chosen[i] + 1]++] = i;
    if (!dealer->held)
        dealer->held = NEW_ARRAY(dealer->arena, Batch, buckets->count);
    Batch placed = *in;
    placed.partition = buckets->keeps_partitions ? in->partition : 0;
    for (size_t i = 0; i < buckets->count; i++)
        hold_rows(dealer->arena, &dealer->held[i], &placed, rows + starts[i],
                  starts[i + 1] - starts[i]);
    size_t most = MIN(budget_least_claim(task->ctx->pool) / job_workers(task->job), MOST_HELD);
    return arena_size(dealer->arena) > most ? write_held(task, in->morsel) : OK;
}

static Status seal_stores(Task *task, UNUSED void *const *locals, UNUSED size_t local_count) {
    const Buckets *buckets = task->shared;
    for (size_t i = 0; i < buckets->count; i++)
        store_seal(&buckets->stores[i]);
    return OK;
}

Sink buckets_sink(Buckets *buckets) {
    static const SinkOps ops = {dealer_open, dealer_consume, write_held, seal_stores, dealer_close};
    return (Sink){&ops, buckets};
}

Status buckets_fill(Job *job, Buckets *buckets, Store *from) {
    AUTO(Stage) stage = stage_of_sink(job, buckets_sink(buckets), buckets->metrics);
    TRY(store_run(job, from, NULL, &stage));
    Store_cleanup(from);
    return stage_finish(&stage);
}

void choose_by_hash(const Buckets *buckets, Arena *scratch, const Batch *rows, uint32_t *out) {
    const HashCriterion *criterion = buckets->criterion;
    const Vector **keys = RAW_ARRAY(scratch, const Vector *, criterion->width);
    for (size_t i = 0; i < criterion->width; i++)
        keys[i] = key_normalize(scratch, rows->columns[criterion->positions[i]]);
    uint64_t *hashes = RAW_ARRAY(scratch, uint64_t, rows->count);
    keys_hash(keys, criterion->width, 0, rows->count, hashes);
    for (size_t i = 0; i < rows->count; i++)
        out[i] = (hash_integer(hashes[i] + criterion->round) >> 32) * buckets->count >> 32;
}
