// Poisson draws from the generator WELL19937c of Panneton, L'Ecuyer and Matsumoto.
#include "functions/math/generators.h"

#include <math.h>

void well_seed(Well *well, int64_t seed, uint32_t partition) {
    JavaRandom seeds = java_random_new(seed);
    uint64_t own = 0;
    for (uint32_t i = 0; i <= partition; i++) {
        own = (uint64_t)java_random_bits(&seeds, 32) << 32;
        own += (uint64_t)(int32_t)java_random_bits(&seeds, 32);
    }
    *well = (Well){.words = {(uint32_t)(own >> 32), (uint32_t)own}};
    for (size_t i = 2; i < TWISTER_WORDS; i++) {
        int64_t earlier = (int32_t)well->words[i - 2];
        well->words[i] = (uint32_t)(1812433253 * (uint64_t)(earlier ^ earlier >> 30) + i);
    }
}

static uint32_t *word_at(Well *well, size_t offset) {
    return &well->words[(well->at + offset) % TWISTER_WORDS];
}

static uint32_t well_next(Well *well) {
    const uint32_t top = UINT32_C(1) << 31;
    uint32_t *own = word_at(well, 0), *last = word_at(well, TWISTER_WORDS - 1),
             *second_last = word_at(well, TWISTER_WORDS - 2);
    uint32_t near = *word_at(well, 70), middle = *word_at(well, 179), far = *word_at(well, 449);
    uint32_t a = *own ^ *own << 25 ^ near ^ near >> 27, b = middle >> 9 ^ far ^ far >> 1;
    *own = a ^ b;
    *last = (*last & top) ^ (*second_last & ~top) ^ a << 9 ^ b << 21 ^ *own >> 21;
    *second_last &= top;
    well->at = (size_t)(last - well->words);
    uint32_t tempered = *last ^ (*last << 7 & 0xe46e1700);
    return tempered ^ (tempered << 15 & 0x9b868000);
}

static double well_double(Well *well) {
    uint64_t high = well_next(well) >> 6;
    return (double)(high << 26 | well_next(well) >> 6) * 0x1p-52;
}

// Counts the arrivals in a stretch of time, a piece at a time so that no product underflows.
uint64_t well_poisson(Well *well, double mean) {
    enum { LONGEST_PIECE = 40 };
    uint64_t count = 0;
    while (mean > 0) {
        double least = exp(-MIN(mean, LONGEST_PIECE)), product = 1;
        while ((product *= well_double(well)) >= least)
            count++;
        mean -= LONGEST_PIECE;
    }
    return count;
}
