#include "exec/spill/ranges.h"

#include "base/hash.h"
#include "exec/spill/buckets.h"
#include "exec/spill/budget.h"

#include <stdlib.h>

enum { SAMPLES_PER_PIECE = 64, SAMPLES_PER_BATCH = 8 };

typedef LIST(View) KeyList;

// Bucket 2i has the keys just below bound i, and bucket 2i + 1 those equal to it.
typedef struct {
    const RangeVisitor *visitor;
    Arena *arena;
    KeyList bounds;
} Ranges;

static void Ranges_cleanup(Ranges *ranges) { arena_release(ranges->arena); }

static const View *encode_keys(Arena *arena, const RangeVisitor *visitor, const Batch *rows) {
    SortKeys keys = visitor->keys;
    size_t first = visitor->by_partition, width = first + keys.width;
    const Vector **columns = NEW_ARRAY(arena, const Vector *, width + 1);
    SortOrder *orders = NEW_ARRAY(arena, SortOrder, width);
    columns[0] =
        vector_repeat(arena, literal_integer(arena, &type_int, rows->partition), 0, rows->count);
    for (size_t i = 0; i < keys.width; i++) {
        columns[first + i] = rows->columns[keys.positions[i]];
        orders[first + i] = keys.orders[i];
    }
    return vector_encode_keys(arena, columns, orders, width, rows->count);
}

static void choose_by_range(const Buckets *buckets, Arena *scratch, const Batch *rows,
                            uint32_t *out) {
    const Ranges *ranges = buckets->criterion;
    const View *keys = encode_keys(scratch, ranges->visitor, rows), *bounds = ranges->bounds.items;
    for (size_t i = 0; i < rows->count; i++) {
        size_t low = 0, high = ranges->bounds.count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            bool is_above = view_compare(&keys[i], &bounds[middle]) > 0;
            low = is_above ? middle + 1 : low;
            high = is_above ? high : middle;
        }
        out[i] =
            (uint32_t)(2 * low + (low < ranges->bounds.count && view_equal(keys[i], bounds[low])));
    }
}

static Status sample_batch(Task *task, const Store *store, size_t index, Ranges *ranges,
                           KeyList *sample) {
    Batch batch;
    uint32_t rows[SAMPLES_PER_BATCH];
    arena_reset(task->scratch);
    TRY(store_batch(task, store, index, &batch));
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        rows[i] = (uint32_t)((hash_integer(sample->count + i) >> 32) % batch.count);
    batch = batch_take(task->scratch, &batch, rows, COUNT_OF(rows));
    const View *keys = encode_keys(task->scratch, ranges->visitor, &batch);
    for (size_t i = 0; i < batch.count; i++)
        list_push(ranges->arena, sample, view_copy(ranges->arena, keys[i]));
    return check_limits(task->ctx);
}

static int compare_keys(const void *a, const void *b) { return view_compare(a, b); }

static Status find_bounds(Job *job, const Store *store, size_t piece_count, Ranges *ranges) {
    Task task = job_task(job, NULL);
    size_t stride = store->row_count / (piece_count * SAMPLES_PER_PIECE / SAMPLES_PER_BATCH) + 1;
    KeyList sample = {0};
    for (size_t i = 0, passed = 0, next = 0; i < store->batches.count; i++)
        for (passed += store->batches.items[i].count; next < passed; next += stride)
            TRY(sample_batch(&task, store, i, ranges, &sample));
    qsort(sample.items, sample.count, sizeof *sample.items, compare_keys);
    KeyList *bounds = &ranges->bounds;
    for (size_t i = 1; i < piece_count; i++) {
        View bound = sample.items[i * sample.count / piece_count];
        if (bounds->count == 0 || !view_equal(bound, bounds->items[bounds->count - 1]))
            list_push(ranges->arena, bounds, bound);
    }
    return OK;
}

static bool is_wanted(const RangeVisitor *visitor) { return !stage_sink(visitor->into)->satisfied; }

static Status visit_in_slices(Job *job, const Store *store, const RangeVisitor *visitor) {
    for (size_t next = 0; next < store->batches.count && is_wanted(visitor);) {
        AUTO(Store) slice = store_slice(store, next, budget_least_claim(job_context(job)->pool));
        next += slice.batches.count;
        TRY(visitor->visit(job, visitor->state, &slice));
    }
    return OK;
}

static Status visit_piece(Job *job, Store *store, const RangeVisitor *visitor, bool is_tied) {
    Ctx *ctx = job_context(job);
    if (store->row_count == 0 || !is_wanted(visitor))
        return OK;
    if (store_claim_memory(store))
        return visitor->visit(job, visitor->state, store);
    if (is_tied)
        return visitor->visit_tied ? visitor->visit_tied(job, visitor->state, store)
                                   : visit_in_slices(job, store, visitor);
    AUTO(Ranges) ranges = {visitor, arena_create(ctx->pool)};
    TRY(find_bounds(job, store, store_piece_count(store), &ranges));
    AUTO(Buckets)
    buckets =
        buckets_new(job, 2 * ranges.bounds.count + 1, choose_by_range, &ranges, visitor->metrics);
    buckets.keeps_partitions = visitor->by_partition;
    TRY(buckets_fill(job, &buckets, store));
    for (size_t i = 0; i < buckets.count; i++) {
        TRY(visit_piece(job, &buckets.stores[i], visitor, i % 2 == 1));
        Store_cleanup(&buckets.stores[i]);
    }
    return OK;
}

Status store_visit_ranges(Job *job, Store *store, const RangeVisitor *visitor) {
    TRY(visit_piece(job, store, visitor, visitor->keys.width == 0 && !visitor->by_partition));
    Store_cleanup(store);
    return OK;
}
