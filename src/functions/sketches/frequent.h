// The frequent-items sketch of Apache DataSketches, with Spark's count of NULLs. It is a hash table
// of counters; when that is full, the median is taken from them all and those used up are dropped.
// Ties come out in the table's order, so its hashes and probing are those of the library.
#pragma once

#include "functions/sketches/common.h"

typedef struct {
    View value, key; // a value's bytes as a vector holds them, and what it is compared by
    int64_t count;   // zero in an empty slot
    uint32_t hash;
} Counter;

typedef struct {
    int log_most, log_slots; // zero until it is started
    Counter *slots;
    size_t active;
    int64_t total, nulls;
    int64_t lost; // the most that any counter is short by
} Frequent;

typedef LIST(Counter) CounterList;

Frequent frequent_new(Arena *arena, int32_t most_items);
// A counter of 1 for each row of a flat vector, and of 0 for NULL.
Counter *frequent_counters(Arena *arena, const Vector *values);
void frequent_add(Arena *arena, Frequent *sketch, Counter counter);
void frequent_merge(Arena *arena, Frequent *into, const Frequent *from);
// Those that are surely frequent, with their estimates, the greatest first.
CounterList frequent_items(Arena *arena, const Frequent *sketch);
void frequent_append_value(Arena *arena, Vector *target, const Counter *counter);

// `type` is that of the values.
void frequent_write(const Frequent *sketch, const Type *type, Text *out);
// Counters are put back from the `first`, going round. The library starts from 0; starting from
// frequent_leading_run puts each in the very slot that it had.
bool frequent_read(Arena *arena, Str bytes, const Type *type, size_t first, Frequent *out);
size_t frequent_leading_run(const Frequent *sketch);
