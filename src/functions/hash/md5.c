#include "functions/hash/md5.h"

#include "base/cpu.h"

enum { BLOCK_SIZE = 64, BLOCK_WORDS = 16, LENGTH_SIZE = 8 };

typedef uint32_t Lanes __attribute__((vector_size(MD5_LANES * sizeof(uint32_t))));

// The whole part of 2^32 * |sin(i + 1)|.
static const uint32_t sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};

INLINE void compress(Lanes state[4], const Lanes words[BLOCK_WORDS]) {
    static const int shifts[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const int first_word[] = {0, 1, 5, 0}, word_step[] = {1, 5, 3, 7};
    Lanes a = state[0], b = state[1], c = state[2], d = state[3];
#pragma GCC unroll 64
    for (int i = 0; i < 64; i++) {
        int round = i / 16, shift = shifts[round][i % 4];
        Lanes mixed = round == 0   ? d ^ (b & (c ^ d))
                      : round == 1 ? c ^ (d & (b ^ c))
                      : round == 2 ? b ^ c ^ d
                                   : c ^ (b | ~d);
        mixed += a + sines[i] + words[(first_word[round] + word_step[round] * i) % BLOCK_WORDS];
        a = d;
        d = c;
        c = b;
        b += mixed << shift | mixed >> (32 - shift);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

// Where the last block of the padded message starts.
INLINE size_t last_block(Str message) {
    return (message.length + LENGTH_SIZE) / BLOCK_SIZE * BLOCK_SIZE;
}

INLINE void load_block(Lanes words[BLOCK_WORDS], size_t lane, Str message, size_t start) {
    uint8_t block[BLOCK_SIZE] = {0};
    if (start < message.length)
        memcpy(block, message.data + start, MIN(message.length - start, BLOCK_SIZE));
    if (message.length - start < BLOCK_SIZE)
        block[message.length - start] = 0x80;
    if (start == last_block(message))
        memcpy(block + BLOCK_SIZE - LENGTH_SIZE, &(uint64_t){8 * message.length}, LENGTH_SIZE);
    for (size_t i = 0; i < BLOCK_WORDS; i++)
        words[i][lane] = load_32(block + 4 * i);
}

// A lane whose message has ended runs on, unread.
INLINE bool digest_lanes_body(const Str *messages, char (*digests)[MD5_SIZE]) {
    const Lanes zero = {0};
    Lanes state[4] = {zero + 0x67452301, zero + 0xefcdab89, zero + 0x98badcfe, zero + 0x10325476};
    Lanes words[BLOCK_WORDS] = {0};
    for (size_t start = 0, unfinished = MD5_LANES; unfinished > 0; start += BLOCK_SIZE) {
        for (size_t lane = 0; lane < MD5_LANES; lane++)
            if (start <= last_block(messages[lane]))
                load_block(words, lane, messages[lane], start);
        compress(state, words);
        for (size_t lane = 0; lane < MD5_LANES; lane++)
            if (start == last_block(messages[lane])) {
                uint32_t digest[] = {state[0][lane], state[1][lane], state[2][lane],
                                     state[3][lane]};
                memcpy(digests[lane], digest, MD5_SIZE);
                unfinished--;
            }
    }
    return true;
}

MULTIVERSION(bool, digest_lanes, (const Str *messages, char (*digests)[MD5_SIZE]),
             (messages, digests))

void md5_digests(const Str messages[MD5_LANES], char digests[MD5_LANES][MD5_SIZE]) {
    digest_lanes(messages, digests);
}
