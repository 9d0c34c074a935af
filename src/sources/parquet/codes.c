#include "sources/parquet/codes.h"

#include "base/cpu.h"
#include "vector/gather.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

// Codes that lie further apart than this are faster picked one by one than unpacked together.
enum { SPARSE_GAP = 6 };

INLINE uint32_t find_highest_body(const uint32_t *codes, size_t count) {
    uint32_t highest = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, codes[i]);
    return highest;
}

MULTIVERSION(uint32_t, find_highest, (const uint32_t *codes, size_t count), (codes, count))

uint32_t codes_highest(const uint32_t *codes, size_t count) { return find_highest(codes, count); }

// out[i] = codes[rows[i] - origin]
INLINE void take_codes(const uint32_t *codes, size_t origin, const uint32_t *rows, size_t count,
                       uint32_t *restrict out) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        out[i] = codes[rows[i] - origin];
}

#if HAVE_AVX2
// Where most rows are picked, eight of them lie within sixteen codes, which two registers hold.
AVX2 static size_t take_close_codes(const uint32_t *codes, const uint32_t *rows, size_t count,
                                    uint32_t *out) {
    size_t done = 0, origin = rows[0];
    for (; done + 8 <= count; done += 8) {
        uint32_t first = rows[done];
        if (unlikely(rows[done + 7] - first >= 16)) {
            take_codes(codes, origin, rows + done, 8, out + done);
            continue;
        }
        const __m256i *from = (const __m256i *)(codes + (first - origin));
        __m256i places = _mm256_sub_epi32(_mm256_loadu_si256((const __m256i *)(rows + done)),
                                          _mm256_set1_epi32((int)first));
        __m256 low = (__m256)_mm256_permutevar8x32_epi32(_mm256_loadu_si256(from), places);
        __m256 high = (__m256)_mm256_permutevar8x32_epi32(_mm256_loadu_si256(from + 1), places);
        _mm256_storeu_ps((float *)(out + done),
                         _mm256_blendv_ps(low, high, (__m256)_mm256_slli_epi32(places, 28)));
    }
    return done;
}

// Each shuffle looks 32 codes up in 16 flags.
AVX2 static size_t look_up_by_shuffles(const uint8_t *flags, size_t entry_count,
                                       const uint32_t *codes, size_t count, uint8_t *out) {
    size_t done = 0;
    for (; done + 32 <= count; done += 32) {
        const __m256i *from = (const __m256i *)(codes + done);
        __m256i bytes = _mm256_packus_epi16(
            _mm256_packus_epi32(_mm256_loadu_si256(from), _mm256_loadu_si256(from + 1)),
            _mm256_packus_epi32(_mm256_loadu_si256(from + 2), _mm256_loadu_si256(from + 3)));
        __m256i found = _mm256_setzero_si256();
        for (size_t entry = 0; entry < entry_count; entry += 16) {
            __m256i table =
                _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(flags + entry)));
            // Any code but these sixteen gets its top bit set, for which a shuffle gives zero.
            found |=
                _mm256_shuffle_epi8(table, _mm256_adds_epu8(bytes, _mm256_set1_epi8(128 - 16)));
            bytes = _mm256_sub_epi8(bytes, _mm256_set1_epi8(16));
        }
        __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7); // packing works within halves
        _mm256_storeu_si256((__m256i *)(out + done), _mm256_permutevar8x32_epi32(found, order));
    }
    return done;
}
#else
#define take_close_codes(...) 0
#define look_up_by_shuffles(...) 0
#endif

bool codes_unpack(RleDecoder *decoder, Arena *arena, Picks picks, uint32_t *out) {
    size_t first = picks_at(picks, 0), span = picks_at(picks, picks.count - 1) - first + 1;
    if (!picks.rows || span > SPARSE_GAP * picks.count)
        return rle_pick(decoder, picks, out);
    ArenaMark mark = arena_mark(arena);
    uint32_t *codes = RAW_ARRAY(arena, uint32_t, span + UNPACK_SLACK);
    if (!rle_read(decoder, first, span, codes))
        return false;
    bool are_close = cpu_has_avx2 && 2 * span < 3 * picks.count;
    size_t done = are_close ? take_close_codes(codes, picks.rows, picks.count, out) : 0;
    take_codes(codes, picks.rows[0], picks.rows + done, picks.count - done, out + done);
    arena_rewind(arena, mark);
    return true;
}

void codes_look_up(const uint8_t *flags, size_t entry_count, const uint32_t *codes, size_t count,
                   uint8_t *out) {
    size_t done = cpu_has_avx2 && entry_count <= 256
                      ? look_up_by_shuffles(flags, entry_count, codes, count, out)
                      : 0;
    gather_values(out + done, flags, 1, codes + done, count - done);
}
