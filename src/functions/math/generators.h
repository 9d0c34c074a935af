// The random number generators behind Spark's seeded functions and sampling, bit for bit.
#pragma once

#include "base/core.h"

// Spark's XORShiftRandom, with the methods that it inherits from java.util.Random.
typedef struct {
    uint64_t state;
    double spare_gaussian;
    bool has_spare;
} XorShift;

XorShift xorshift_new(int64_t seed);

INLINE uint32_t xorshift_bits(XorShift *random, int bits) {
    uint64_t state = random->state;
    state ^= state << 21;
    state ^= state >> 35;
    random->state = state ^ state << 4;
    return (uint32_t)(random->state & (BIT(bits) - 1));
}

// From 0 up to, but not including, 1.
INLINE double xorshift_double(XorShift *random) {
    int64_t high = xorshift_bits(random, 26);
    return (double)((high << 27) + xorshift_bits(random, 27)) * 0x1p-53;
}

double xorshift_gaussian(XorShift *random);
uint32_t xorshift_below(XorShift *random, uint32_t bound); // from 1 to INT32_MAX

// java.util.Random.
typedef struct {
    uint64_t state;
} JavaRandom;

INLINE JavaRandom java_random_new(int64_t seed) {
    return (JavaRandom){(uint64_t)seed ^ 0x5DEECE66D};
}

INLINE uint32_t java_random_bits(JavaRandom *random, int bits) {
    random->state = (random->state * 0x5DEECE66D + 11) % BIT(48);
    return (uint32_t)(random->state >> (48 - bits));
}

INLINE double java_random_double(JavaRandom *random) {
    uint64_t high = java_random_bits(random, 26);
    return (double)(high << 27 | java_random_bits(random, 27)) * 0x1p-53;
}

enum { TWISTER_WORDS = 624 };

// The Mersenne Twister MT19937, seeded as Apache Commons Math does it.
typedef struct {
    uint32_t words[TWISTER_WORDS];
    size_t next;
} Twister;

void twister_seed(Twister *twister, int64_t seed);
uint64_t twister_next(Twister *twister);
uint32_t twister_below(Twister *twister, uint32_t bound); // from 1 to INT32_MAX

// The generator WELL19937c, with which Spark samples with replacement.
typedef struct {
    uint32_t words[TWISTER_WORDS];
    size_t at;
} Well;

void well_seed(Well *well, int64_t seed, uint32_t partition);
uint64_t well_poisson(Well *well, double mean);

// For callers who gave no seed: a different one each time.
int64_t random_seed(void);
