#include "exec/join/index.h"

#include "base/cpu.h"
#include "exec/keys.h"
#include "vector/gather.h"
#include "vector/integers.h"

enum {
    PARALLEL_ROWS = 1 << 17,
    WORKERS_WORTH_ATOMICS = 4,
    // With more keys than the ranked one, each row that shares its value has to be compared.
    MOST_ROWS_COMPARED = 4,
    PREFETCH_DISTANCE = 24,
};

// ---- From keys to slots. A key that no row has gets `slot_count`.

INLINE bool rank_loop(const JoinIndex *index, const void *data, size_t start, size_t count,
                      uint32_t *restrict slots, Layout layout) {
    const KeyFilter *filter = index->filter;
    uint64_t minimum = (uint64_t)filter->minimum, past = (uint64_t)filter->maximum - minimum + 1;
    const uint64_t *bitmap = filter->bitmap;
    const uint32_t *ranks = index->ranks, absent = (uint32_t)index->slot_count;
    if (!ranks) {
        for (size_t i = 0; i < count; i++) {
            uint64_t offset = (uint64_t)integer_at(data, start + i, layout) - minimum;
            slots[i] = (uint32_t)MIN(offset, past);
        }
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = (uint64_t)integer_at(data, start + i, layout) - minimum;
        offset = MIN(offset, past);
        uint64_t through = bitmap[offset / 64] << (63 - offset % 64);
        uint32_t rank = ranks[offset / 64] + (uint32_t)__builtin_popcountll(through) - 1;
        uint32_t present = (uint32_t)((int64_t)through >> 63);
        slots[i] = (rank & present) | (absent & ~present);
    }
    return true;
}

INLINE bool rank_keys_body(const JoinIndex *index, const Vector *key, size_t start, size_t count,
                           uint32_t *slots) {
    return FOR_INTEGER_LAYOUT(key->type->layout, rank_loop, index, key->data, start, count, slots);
}
MULTIVERSION(bool, rank_keys,
             (const JoinIndex *index, const Vector *key, size_t start, size_t count,
              uint32_t *slots),
             (index, key, start, count, slots))

static void drop_nulls(const JoinIndex *index, const Vector *key, size_t start, size_t count,
                       uint32_t *slots) {
    for (size_t i = 0; key->validity && i < count; i++)
        slots[i] = bitmap_get(key->validity, start + i) ? slots[i] : (uint32_t)index->slot_count;
}

static void find_slots(const JoinIndex *index, Arena *scratch, const Vector *const *keys,
                       size_t start, size_t count, uint32_t *slots) {
    if (index->kind == INDEX_RANKED) {
        rank_keys(index, keys[index->ranked_key], start, count, slots);
        drop_nulls(index, keys[index->ranked_key], start, count, slots);
        return;
    }
    uint64_t *hashes = RAW_ARRAY(scratch, uint64_t, count);
    keys_hash(keys, index->key_count, start, count, hashes);
    for (size_t i = 0; i < count; i++)
        slots[i] = (uint32_t)(hashes[i] >> index->shift);
}

void join_index_find(const JoinIndex *index, Arena *scratch, const Vector *const *keys,
                     size_t count, uint32_t *begins, uint32_t *ends) {
    if (index->kind == INDEX_NONE) {
        memset(begins, 0, count * sizeof *begins);
        repeat_value(ends, &(uint32_t){(uint32_t)index->row_count}, sizeof *ends, count);
        return;
    }
    find_slots(index, scratch, keys, 0, count, begins);
    const uint32_t *starts = index->starts, absent = (uint32_t)index->slot_count;
    if (!starts) {
        for (size_t i = 0; i < count; i++)
            ends[i] = begins[i] + (begins[i] != absent);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        ends[i] = starts[begins[i] + 1];
        begins[i] = starts[begins[i]];
    }
}

// ---- Building

typedef struct {
    JoinIndex *index;
    const JoinPlan *join;
    uint32_t *slots; // of each row
    atomic_bool out_of_order, has_absent;
    size_t share_count;
    size_t *share_sizes;
} Builder;

static Status assign_slots(Task *task, void *argument, size_t first, size_t end) {
    Builder *builder = argument;
    const JoinIndex *index = builder->index;
    // Each step also looks at the row before its own, to see whether the order holds across steps.
    size_t start = first - (first > 0), count = end - start;
    uint32_t *slots = RAW_ARRAY(task->scratch, uint32_t, count);
    find_slots(index, task->scratch, index->keys, start, count, slots);
    for (size_t i = 0; i < index->key_count; i++)
        if (!builder->join->keys.items[i].null_safe)
            drop_nulls(index, index->keys[i], start, count, slots);
    unsigned falls = 0, absent = slots[0] == index->slot_count;
    for (size_t i = 1; i < count; i++) {
        falls |= slots[i] < slots[i - 1];
        absent |= slots[i] == (uint32_t)index->slot_count;
    }
    if (falls)
        builder->out_of_order = true;
    if (absent)
        builder->has_absent = true;
    memcpy(builder->slots + first, slots + (first - start),
           (start + count - first) * sizeof *slots);
    return OK;
}

// A counting sort, in which each worker has a share of the slots to itself and reads every row.
static Span share_of(const Builder *builder, size_t share) {
    size_t slot_count = builder->index->slot_count,
           first = slot_count * share / builder->share_count;
    return (Span){(uint32_t)first,
                  (uint32_t)(slot_count * (share + 1) / builder->share_count - first)};
}

static Selection rows_in_share(Arena *scratch, const uint32_t *slots, size_t count, Span share) {
    uint8_t *flags = RAW_ARRAY(scratch, uint8_t, count);
    for (size_t i = 0; i < count; i++)
        flags[i] = slots[i] - share.start < share.length;
    return selection_of_flags(scratch, (Selection){NULL, count}, flags);
}

// Counts each slot's rows or, given `rows`, places them. `cursors` is `starts` shifted by one, so
// that placing leaves each slot's end where the next one's start belongs.
INLINE void visit_share(Task *task, const Builder *builder, Span share, uint32_t *rows) {
    uint32_t *cursors = (uint32_t *)builder->index->starts + 1;
    size_t row_count = builder->index->row_count;
    ArenaMark mark = arena_mark(task->scratch);
    for (size_t base = 0; base < row_count; base += BATCH_ROWS) {
        const uint32_t *slots = builder->slots + base;
        Selection own =
            rows_in_share(task->scratch, slots, MIN(row_count - base, BATCH_ROWS), share);
        for (size_t i = 0; i < own.count; i++) {
            uint32_t row = selection_row(own, i), place = cursors[slots[row]]++;
            if (i + PREFETCH_DISTANCE < own.count)
                __builtin_prefetch(&cursors[slots[selection_row(own, i + PREFETCH_DISTANCE)]], 1);
            if (rows)
                rows[place] = (uint32_t)base + row;
        }
        arena_rewind(task->scratch, mark);
    }
}

static Status count_share(Task *task, void *argument, size_t number) {
    Builder *builder = argument;
    Span share = share_of(builder, number);
    uint32_t *counts = (uint32_t *)builder->index->starts + 1 + share.start;
    memset(counts, 0, share.length * sizeof *counts);
    visit_share(task, builder, share, NULL);
    size_t size = 0;
    for (size_t i = 0; i < share.length; i++)
        size += counts[i];
    builder->share_sizes[number] = size;
    return OK;
}

static Status place_share(Task *task, void *argument, size_t number) {
    Builder *builder = argument;
    Span share = share_of(builder, number);
    uint32_t *cursors = (uint32_t *)builder->index->starts + 1 + share.start, place = 0;
    for (size_t i = 0; i < number; i++)
        place += (uint32_t)builder->share_sizes[i];
    for (size_t i = 0; i < share.length; i++) {
        uint32_t count = cursors[i];
        cursors[i] = place;
        place += count;
    }
    visit_share(task, builder, share, (uint32_t *)builder->index->rows);
    return OK;
}

static Status sort_rows_by_slot(Task *task, Builder *builder) {
    JoinIndex *index = builder->index;
    TRY(buffer_reserve(task->ctx, &index->start_memory, (index->slot_count + 2) * sizeof(uint32_t),
                       0));
    TRY(buffer_reserve(task->ctx, &index->row_memory, index->row_count * sizeof(uint32_t), 0));
    uint32_t *starts = index->start_memory.data;
    index->starts = starts;
    index->rows = index->row_memory.data;
    builder->share_count = index->row_count < PARALLEL_ROWS ? 1 : job_workers(task->job);
    builder->share_sizes = NEW_ARRAY(task->ctx->arena, size_t, builder->share_count);
    TRY(job_parallel(task, builder->share_count, count_share, builder));
    TRY(job_parallel(task, builder->share_count, place_share, builder));
    starts[0] = 0;
    starts[index->slot_count + 1] = starts[index->slot_count];
    return OK;
}

static Status place_lone_rows(UNUSED Task *task, void *argument, size_t start, size_t end) {
    const Builder *builder = argument;
    uint32_t *rows = builder->index->row_memory.data;
    for (size_t row = start; row < end; row++)
        rows[builder->slots[row]] = (uint32_t)row;
    return OK;
}

// Every ranked slot has a row, so as many slots as rows means one row in each.
static Status arrange_rows(Task *task, Builder *builder) {
    JoinIndex *index = builder->index;
    if (index->kind != INDEX_RANKED || index->slot_count != index->row_count || builder->has_absent)
        return sort_rows_by_slot(task, builder);
    if (!builder->out_of_order)
        return OK;
    TRY(buffer_reserve(task->ctx, &index->row_memory, index->row_count * sizeof(uint32_t), 0));
    index->rows = index->row_memory.data;
    return job_parallel_rows(task, index->row_count, place_lone_rows, builder);
}

// Returns the number of set bits. With `ranks`, notes how many come before each word.
INLINE size_t count_bits_body(const KeyFilter *filter, uint32_t *ranks) {
    size_t count = 0,
           words = bitmap_words((uint64_t)filter->maximum - (uint64_t)filter->minimum + 2);
    for (size_t i = 0; i < words; i++) {
        if (ranks)
            ranks[i] = (uint32_t)count;
        count += (size_t)__builtin_popcountll(filter->bitmap[i]);
    }
    return count;
}
MULTIVERSION(size_t, count_bits, (const KeyFilter *filter, uint32_t *ranks), (filter, ranks))

typedef struct {
    const Vector *keys;
    IntegerRange *ranges; // of each stretch
    const KeyFilter *filter;
} Filling;

static Status find_range(Task *task, void *argument, size_t start, size_t end) {
    const Filling *filling = argument;
    filling->ranges[start / STRETCH_ROWS] = vector_integer_range(
        vector_slice(task->scratch, filling->keys, start, end - start), EMPTY_RANGE);
    return OK;
}

static Status add_keys(Task *task, void *argument, size_t start, size_t end) {
    const Filling *filling = argument;
    key_filter_add(filling->filter, vector_slice(task->scratch, filling->keys, start, end - start),
                   true);
    return OK;
}

static Status build_filter(Task *task, JoinKey *key, const Vector *keys, Buffer *memory) {
    key->slot.filter = (KeyFilter){0};
    if (key->null_safe || !layout_is_integer(keys->type->layout))
        return OK;
    size_t count = stretch_count(keys->count);
    Filling filling = {keys, RAW_ARRAY(task->scratch, IntegerRange, count), &key->slot.filter};
    TRY(job_parallel_rows(task, keys->count, find_range, &filling));
    IntegerRange range = EMPTY_RANGE;
    for (size_t i = 0; i < count; i++)
        range = (IntegerRange){MIN(range.minimum, filling.ranges[i].minimum),
                               MAX(range.maximum, filling.ranges[i].maximum)};
    if (key->slot.reader_count == 0 && !key_filter_suits_bitmap(keys->count, range_span(range)))
        return OK;
    TRY(key_filter_start(task->ctx, &key->slot.filter, range, keys->count, memory));
    if (keys->count >= PARALLEL_ROWS && job_workers(task->job) >= WORKERS_WORTH_ATOMICS)
        return job_parallel_rows(task, keys->count, add_keys, &filling);
    key_filter_add(&key->slot.filter, keys, false);
    return OK;
}

static Status choose_kind(Ctx *ctx, JoinPlan *join, JoinIndex *index) {
    for (size_t i = 0; i < index->key_count; i++) {
        const KeyFilter *filter = &join->keys.items[i].slot.filter;
        size_t distinct = filter->bitmap ? count_bits(filter, NULL) : 0;
        if (distinct > index->slot_count) {
            index->slot_count = distinct;
            index->ranked_key = i;
            index->filter = filter;
        }
    }
    if (!index->filter ||
        (index->key_count > 1 && index->row_count > MOST_ROWS_COMPARED * index->slot_count)) {
        index->kind = INDEX_HASHED;
        index->shift = (unsigned)__builtin_clzll(index->row_count);
        index->slot_count = BIT(64 - index->shift);
        return OK;
    }
    index->kind = INDEX_RANKED;
    size_t values = (size_t)(index->filter->maximum - index->filter->minimum) + 1;
    if (index->slot_count == values)
        return OK;
    TRY(buffer_reserve(ctx, &index->rank_memory, bitmap_words(values + 1) * sizeof(uint32_t), 0));
    index->ranks = index->rank_memory.data;
    count_bits(index->filter, index->rank_memory.data);
    return OK;
}

Status join_index_build(Task *task, JoinPlan *join, const Vector *const *keys, size_t row_count,
                        JoinIndex *index) {
    *index = (JoinIndex){INDEX_NONE, row_count, keys, join->keys.count,
                         .filter_memory = NEW_ARRAY(task->ctx->arena, Buffer, join->keys.count)};
    Builder builder = {index, join};
    for (size_t i = 0; i < index->key_count; i++)
        TRY(build_filter(task, &join->keys.items[i], keys[i], &index->filter_memory[i]));
    if (index->key_count == 0 || row_count == 0)
        return OK;
    TRY(choose_kind(task->ctx, join, index));
    AUTO(Buffer) slots = {0};
    TRY(buffer_reserve(task->ctx, &slots, row_count * sizeof(uint32_t), 0));
    builder.slots = slots.data;
    TRY(job_parallel_rows(task, row_count, assign_slots, &builder));
    return arrange_rows(task, &builder);
}

void JoinIndex_cleanup(JoinIndex *index) {
    for (size_t i = 0; i < index->key_count; i++)
        buffer_free(&index->filter_memory[i]);
    buffer_free(&index->rank_memory);
    buffer_free(&index->start_memory);
    buffer_free(&index->row_memory);
}
