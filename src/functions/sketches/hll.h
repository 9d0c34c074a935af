// The HLL sketch of Apache DataSketches. It starts as a list of coupons, becomes a hash set of
// them, and ends as registers. A coupon is a rank above 26 bits of address.
#pragma once

#include "functions/sketches/common.h"

enum { HLL_LEAST_LOG_K = 4, HLL_MOST_LOG_K = 21 };

typedef enum { HLL_LIST, HLL_SET, HLL_REGISTERS } HllMode;

typedef struct {
    int log_k; // zero until it is started
    HllMode mode;
    int log_slots;
    uint32_t count, *coupons; // an empty slot is zero
    uint8_t *registers;
    bool is_out_of_order; // after a union, when only the registers can give an estimate
    double running_estimate;
    double sums[2]; // of 2^-rank: the ranks under 32, and the others
} Hll;

Hll hll_new(Arena *arena, int log_k);
void hll_add(Arena *arena, Hll *sketch, ItemHash hash);
// `into` takes the size of `from` if that has fewer registers.
void hll_merge(Arena *arena, Hll *into, const Hll *from);
double hll_estimate(const Hll *sketch);
// Flajolet's estimate, from the sum of 2^-rank over all registers.
double hll_raw_estimate(int log_k, double sum);

void hll_write(const Hll *sketch, Text *out);     // as updatable HLL_8
bool hll_read(Arena *arena, Str bytes, Hll *out); // of any width, compact or not
