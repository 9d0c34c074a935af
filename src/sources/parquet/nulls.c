#include "sources/parquet/nulls.h"

#include "base/cpu.h"
#include "vector/gather.h"

#if HAVE_AVX2
#include <immintrin.h>

// Returns how many levels it has done, a multiple of eight, and leaves the next one's rank.
AVX2 static size_t rank_by_eights(uint32_t *levels, size_t count, uint32_t defined,
                                  uint32_t *rank) {
    __m256i before = _mm256_setzero_si256();
    size_t done = 0;
    for (; done + 8 <= count; done += 8) {
        __m256i *at = (__m256i *)(levels + done);
        // A comparison gives -1, so these are running sums with their signs turned.
        __m256i own = _mm256_cmpeq_epi32(_mm256_loadu_si256(at), _mm256_set1_epi32((int)defined));
        __m256i sums = _mm256_add_epi32(own, _mm256_slli_si256(own, 4));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
        __m256i halves = _mm256_shuffle_epi32(sums, 0xFF);
        __m256i other = _mm256_permute2x128_si256(halves, halves, 1);
        sums = _mm256_add_epi32(sums, _mm256_blend_epi32(_mm256_setzero_si256(), other, 0xF0));
        _mm256_storeu_si256(at, _mm256_sub_epi32(before, _mm256_sub_epi32(sums, own)));
        before = _mm256_sub_epi32(before, _mm256_add_epi32(halves, other));
    }
    *rank = (uint32_t)_mm256_cvtsi256_si32(before);
    return done;
}
#else
#define rank_by_eights(...) 0
#endif

void nulls_rank_levels(uint32_t *levels, size_t count, uint32_t defined) {
    uint32_t rank = 0;
    for (size_t i = cpu_has_avx2 ? rank_by_eights(levels, count, defined, &rank) : 0; i < count;
         i++) {
        uint32_t level = levels[i];
        levels[i] = rank;
        rank += level == defined;
    }
    levels[count] = rank;
}

INLINE bool flag_steps_body(const uint32_t *restrict ranks, size_t count, uint8_t *restrict flags) {
    for (size_t i = 0; i < count; i++)
        flags[i] = (uint8_t)(ranks[i + 1] - ranks[i]);
    return true;
}

MULTIVERSION(bool, flag_steps, (const uint32_t *ranks, size_t count, uint8_t *flags),
             (ranks, count, flags))

Picks nulls_locate_values(Arena *arena, const uint32_t *ranks, Picks entries, uint8_t *is_valid) {
    const uint32_t *positions = ranks + picks_at(entries, 0);
    if (entries.rows) {
        uint32_t *gathered = RAW_ARRAY(arena, uint32_t, entries.count);
        for (size_t i = 0; i < entries.count; i++) {
            uint64_t pair = load_64(ranks + picks_at(entries, i));
            gathered[i] = (uint32_t)pair;
            is_valid[i] = (uint8_t)((pair >> 32) - pair);
        }
        positions = gathered;
    } else {
        flag_steps(positions, entries.count, is_valid);
    }
    const uint8_t *last = memrchr(is_valid, 1, entries.count);
    return (Picks){.rows = positions, .count = last ? (size_t)(last - is_valid) + 1 : 0};
}

INLINE bool blend_codes_body(uint32_t *restrict codes, const uint8_t *restrict is_valid,
                             size_t count, uint32_t null_code) {
    for (size_t i = 0; i < count; i++)
        codes[i] = null_code ^ ((codes[i] ^ null_code) & -(uint32_t)is_valid[i]);
    return true;
}

MULTIVERSION(bool, blend_codes,
             (uint32_t * codes, const uint8_t *is_valid, size_t count, uint32_t null_code),
             (codes, is_valid, count, null_code))

void nulls_set_codes(uint32_t *codes, const uint8_t *is_valid, size_t count, uint32_t null_code) {
    blend_codes(codes, is_valid, count, null_code);
}

uint64_t *nulls_pack_flags(Arena *arena, const uint8_t *is_valid, size_t count) {
    if (!memchr(is_valid, 0, count))
        return NULL;
    uint64_t *bitmap = NEW_ARRAY(arena, uint64_t, bitmap_words(count));
    for (size_t i = 0; i * 8 < count; i++) // the product gathers a bit from each byte at its top
        ((uint8_t *)bitmap)[i] =
            (uint8_t)((load_64(is_valid + 8 * i) & 0x0101010101010101) * 0x0102040810204080 >> 56);
    return bitmap;
}

INLINE bool flag_others_body(const uint32_t *restrict codes, size_t count, uint32_t code,
                             uint8_t *restrict flags) {
    for (size_t i = 0; i < count; i++)
        flags[i] = codes[i] != code;
    return true;
}

MULTIVERSION(bool, flag_others,
             (const uint32_t *codes, size_t count, uint32_t code, uint8_t *flags),
             (codes, count, code, flags))

const Vector *nulls_flatten_codes(Arena *arena, const Vector *coded) {
    const Vector *dictionary = coded->dictionary;
    size_t count = coded->count, width = layout_width(coded->type->layout);
    Vector *flat = vector_wrap(arena, coded->type, arena_allocate(arena, count * width), count);
    gather_values(flat->data, dictionary->data, width, coded->data, count);
    if (dictionary->validity) {
        uint8_t *is_valid = RAW_ARRAY(arena, uint8_t, count);
        flag_others(coded->data, count, (uint32_t)dictionary->count - 1, is_valid);
        flat->validity = nulls_pack_flags(arena, is_valid, count);
    }
    return flat;
}
