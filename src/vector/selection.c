#include "vector/selection.h"

#include "base/cpu.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

uint32_t *selection_range(Arena *arena, size_t start, size_t count) {
    uint32_t *rows = selection_buffer(arena, count);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = (uint32_t)start + i;
    return rows;
}

static size_t keep_flagged(uint32_t *kept, Selection from, const uint8_t *flags, size_t start) {
    size_t count = 0;
    for (size_t i = start; i < from.count; i++) {
        kept[count] = selection_row(from, i);
        count += flags[i];
    }
    return count;
}

#if HAVE_AVX2
// For each byte, the positions of its set bits, one in each byte of the word.
#define POSITION(mask, bit)                                                                        \
    ((uint64_t)(((mask) >> (bit)) & 1) * (bit) << 8 * __builtin_popcount((mask) & (BIT(bit) - 1)))
#define POSITIONS(mask)                                                                            \
    (POSITION(mask, 1) | POSITION(mask, 2) | POSITION(mask, 3) | POSITION(mask, 4) |               \
     POSITION(mask, 5) | POSITION(mask, 6) | POSITION(mask, 7))
#define POSITIONS_4(at) POSITIONS(at), POSITIONS((at) + 1), POSITIONS((at) + 2), POSITIONS((at) + 3)
#define POSITIONS_16(at)                                                                           \
    POSITIONS_4(at), POSITIONS_4((at) + 4), POSITIONS_4((at) + 8), POSITIONS_4((at) + 12)
#define POSITIONS_64(at)                                                                           \
    POSITIONS_16(at), POSITIONS_16((at) + 16), POSITIONS_16((at) + 32), POSITIONS_16((at) + 48)
static const uint64_t set_positions[256] = {POSITIONS_64(0), POSITIONS_64(64), POSITIONS_64(128),
                                            POSITIONS_64(192)};

AVX2 static size_t keep_flagged_avx2(uint32_t *kept, Selection from, const uint8_t *flags) {
    size_t count = 0, base = 0;
    for (; base + 32 <= from.count; base += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(flags + base));
        uint32_t mask = (uint32_t)_mm256_movemask_epi8(_mm256_slli_epi16(bytes, 7));
#pragma GCC unroll 4
        for (size_t at = base; at < base + 32; at += 8, mask >>= 8) {
            __m128i packed = _mm_loadl_epi64((const __m128i *)&set_positions[mask & 0xFF]);
            __m256i rows = _mm256_cvtepu8_epi32(packed);
            rows = from.rows ? _mm256_permutevar8x32_epi32(
                                   _mm256_loadu_si256((const __m256i *)(from.rows + at)), rows)
                             : _mm256_add_epi32(rows, _mm256_set1_epi32((int)at));
            _mm256_storeu_si256((__m256i *)(kept + count), rows);
            count += (size_t)__builtin_popcount(mask & 0xFF);
        }
    }
    return count + keep_flagged(kept + count, from, flags, base);
}
#else
#define keep_flagged_avx2(kept, from, flags) keep_flagged(kept, from, flags, 0)
#endif

Selection selection_of_flags(Arena *arena, Selection from, const uint8_t *flags) {
    if (from.count == 0 || !memchr(flags, 0, from.count))
        return from;
    uint32_t *kept = selection_buffer(arena, from.count);
    return (Selection){kept, cpu_has_avx2 ? keep_flagged_avx2(kept, from, flags)
                                          : keep_flagged(kept, from, flags, 0)};
}

const uint8_t *vector_true_flags(Arena *arena, const Vector *condition) {
    const Vector *flat = vector_flatten(arena, condition);
    if (!flat->validity)
        return flat->data;
    const uint8_t *values = flat->data, *validity = (const uint8_t *)flat->validity;
    uint64_t *flags = RAW_ARRAY(arena, uint64_t, flat->count / 8 + 1);
    for (size_t i = 0; i * 8 < flat->count; i++)
        flags[i] = load_64(values + 8 * i) & bitmap_spread_byte(validity[i]);
    return (const uint8_t *)flags;
}

Selection selection_of_true(Arena *arena, Selection from, const Vector *condition) {
    if (condition->encoding != ENCODING_CONSTANT)
        return selection_of_flags(arena, from, vector_true_flags(arena, condition));
    bool holds = vector_is_valid(condition, 0) && *(const uint8_t *)condition->data;
    return holds ? from : (Selection){selection_buffer(arena, 0), 0};
}
