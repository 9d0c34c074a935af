#include "functions/math/generators.h"

#include "functions/hash/murmur3.h"
#include "functions/math/strict_math.h"

#include <math.h>
#include <sys/random.h>
#include <time.h>

XorShift xorshift_new(int64_t seed) {
    enum { SCALA_ARRAY_SEED = 0x3c074a61 };
    uint64_t big_endian = __builtin_bswap64((uint64_t)seed);
    Str bytes = {(const char *)&big_endian, sizeof big_endian};
    uint32_t low = murmur3(bytes, SCALA_ARRAY_SEED);
    return (XorShift){(uint64_t)murmur3(bytes, low) << 32 | low};
}

// Marsaglia's polar method, which makes two at a time.
double xorshift_gaussian(XorShift *random) {
    random->has_spare = !random->has_spare;
    if (!random->has_spare)
        return random->spare_gaussian;
    double x, y, square;
    do {
        x = 2 * xorshift_double(random) - 1;
        y = 2 * xorshift_double(random) - 1;
        square = x * x + y * y;
    } while (square >= 1 || square == 0);
    double factor = sqrt(-2 * strict_log(square) / square);
    random->spare_gaussian = y * factor;
    return x * factor;
}

static uint32_t fold(uint32_t word) { return word ^ word >> 30; }

void twister_seed(Twister *twister, int64_t seed) {
    uint32_t *words = twister->words, key[2] = {(uint32_t)(seed >> 32), (uint32_t)seed};
    words[0] = 19650218;
    for (uint32_t i = 1; i < TWISTER_WORDS; i++)
        words[i] = 1812433253 * fold(words[i - 1]) + i;
    for (uint32_t step = 0, i = 1; step < 2 * TWISTER_WORDS - 1; step++) {
        words[i] = step < TWISTER_WORDS
                       ? (words[i] ^ fold(words[i - 1]) * 1664525) + key[step % 2] + step % 2
                       : (words[i] ^ fold(words[i - 1]) * 1566083941) - i;
        if (++i == TWISTER_WORDS) {
            words[0] = words[TWISTER_WORDS - 1];
            i = 1;
        }
    }
    words[0] = 0x80000000;
    twister->next = 0;
}

static uint32_t twister_word(Twister *twister) {
    enum { MIDDLE = 397 };
    uint32_t *words = twister->words;
    size_t at = twister->next;
    twister->next = (at + 1) % TWISTER_WORDS;
    uint32_t joined = (words[at] & 0x80000000) | (words[twister->next] & 0x7fffffff);
    uint32_t word = words[(at + MIDDLE) % TWISTER_WORDS] ^ joined >> 1 ^ (joined & 1) * 0x9908b0df;
    words[at] = word;
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680;
    word ^= word << 15 & 0xefc60000;
    return word ^ word >> 18;
}

uint64_t twister_next(Twister *twister) {
    uint64_t high = twister_word(twister);
    return high << 32 | twister_word(twister);
}

uint32_t twister_below(Twister *twister, uint32_t bound) {
    uint32_t bits = twister_word(twister) >> 1;
    if ((bound & (bound - 1)) == 0)
        return (uint32_t)((uint64_t)bound * bits >> 31);
    while (bits - bits % bound + (bound - 1) > INT32_MAX) // the last, partial round would bias it
        bits = twister_word(twister) >> 1;
    return bits % bound;
}

int64_t random_seed(void) {
    int64_t seed;
    if (getentropy(&seed, sizeof seed) != 0)
        seed = (int64_t)time(NULL) << 32 ^ clock();
    return seed;
}

uint32_t xorshift_below(XorShift *random, uint32_t bound) {
    if ((bound & (bound - 1)) == 0)
        return (uint32_t)((uint64_t)bound * xorshift_bits(random, 31) >> 31);
    for (;;) {
        uint32_t bits = xorshift_bits(random, 31);
        if (bits - bits % bound + (bound - 1) <= INT32_MAX)
            return bits % bound;
    }
}
