// The KLL quantile sketch of Apache DataSketches. An item at level i stands for 2^i values.
//
// Items are integers that order as the values do, so one sketch serves BIGINT, FLOAT and DOUBLE.
#pragma once

#include "functions/sketches/common.h"

enum { KLL_LEAST_K = 8, KLL_MOST_K = 65535 };

typedef LIST(int64_t) KllLevel;

typedef struct {
    uint32_t k;     // zero until it is started
    uint32_t min_k; // of any sketch that lost items and was merged in
    uint64_t total;
    int64_t least, greatest;
    size_t retained, capacity;
    LIST(KllLevel) levels; // the first is in order of arrival, and the others are sorted
} Kll;

// Turns the bits of a DOUBLE into its item, and back. A FLOAT's item is that of the same DOUBLE.
INLINE int64_t kll_flip(uint64_t bits) { return (int64_t)(bits >> 63 ? bits ^ INT64_MAX : bits); }
INLINE int64_t kll_item_of(double value) { return kll_flip(load_64(&value)); }

INLINE double kll_real_of(int64_t item) {
    double value;
    memcpy(&value, &(int64_t){kll_flip((uint64_t)item)}, sizeof value);
    return value;
}

Kll kll_new(Arena *arena, uint32_t k);
void kll_add(Arena *arena, Kll *sketch, int64_t item);
bool kll_merge(Arena *arena, Kll *into, const Kll *from); // false if the total would overflow

// The items in order, each with how many values are at most that.
typedef struct {
    int64_t item;
    uint64_t rank;
} KllRank;

typedef LIST(KllRank) KllRanks;

KllRanks kll_ranks(Arena *arena, const Kll *sketch); // of one that is not empty

// `type` is that of the values.
void kll_write(const Kll *sketch, const Type *type, Text *out);
bool kll_read(Arena *arena, Str bytes, const Type *type, Kll *out);
void kll_describe(const Kll *sketch, const Type *type, Text *out);
