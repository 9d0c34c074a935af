#include "sources/parquet/rle.h"

#include "base/cpu.h"
#include "encoding/thrift.h"
#include "encoding/varint.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

enum { GROUP = 8 };             // values, which fill a whole number of bytes
enum { MAX_VECTOR_WIDTH = 25 }; // a wider value may straddle five bytes
enum { MIN_REPEATS = 32 };      // a shorter run costs a reader more than it saves

typedef void Unpack(const uint8_t *bits, unsigned width, size_t first, size_t count, uint32_t *out);

INLINE uint32_t bits_get(const uint8_t *bits, unsigned width, size_t index) {
    size_t bit = index * width;
    return (uint32_t)(load_64(bits + bit / 8) >> bit % 8 & (BIT(width) - 1));
}

INLINE void unpack_portable(const uint8_t *bits, unsigned width, size_t first, size_t count,
                            uint32_t *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = bits_get(bits, width, first + i);
}

RleDecoder rle_decoder(Str bytes, unsigned width) {
    const uint8_t *start = (const uint8_t *)bytes.data;
    return (RleDecoder){.next = start, .end = start + bytes.length, .width = width};
}

INLINE bool next_run(RleDecoder *decoder) {
    if (unlikely(decoder->next >= decoder->end))
        return false;
    size_t header = *decoder->next++;
    if (unlikely(header >= 128)) {
        ThriftReader reader = {decoder->next - 1, decoder->end};
        header = thrift_read_varint(&reader);
        decoder->next = reader.next;
        if (reader.failed || header > UINT32_MAX)
            return false;
    }
    size_t count = header >> 1, left = (size_t)(decoder->end - decoder->next), size;
    if (header & 1) {
        size = count * decoder->width;
        count *= GROUP;
        if (unlikely(size > left)) { // some writers leave out the last group's padding
            size = left;
            count = left * 8 / decoder->width;
        }
        decoder->bits = decoder->next;
    } else {
        size = (decoder->width + 7) / 8;
        if (unlikely(size > left))
            return false;
        decoder->bits = NULL;
        decoder->value = load_32(decoder->next) & (uint32_t)(BIT(decoder->width) - 1);
    }
    decoder->next += size;
    decoder->run_start = decoder->run_end;
    decoder->run_end += count;
    return true;
}

INLINE bool seek_run(RleDecoder *decoder, size_t position) {
    while (position >= decoder->run_end)
        if (!next_run(decoder))
            return false;
    return true;
}

INLINE void fill_run(uint32_t value, size_t count, uint32_t *out) {
    for (size_t done = 0; done < count; done += UNPACK_SLACK)
        for (size_t i = 0; i < UNPACK_SLACK; i++)
            out[done + i] = value;
}

INLINE bool read_runs(RleDecoder *saved, size_t first, size_t count, uint32_t *out,
                      Unpack *unpack) {
    RleDecoder decoder = *saved; // a copy can stay in registers
    for (size_t end = first + count; first < end;) {
        if (!seek_run(&decoder, first))
            return false;
        size_t taken = MIN(end, decoder.run_end) - first;
        if (decoder.bits)
            unpack(decoder.bits, decoder.width, first - decoder.run_start, taken, out);
        else
            fill_run(decoder.value, taken, out);
        first += taken;
        out += taken;
    }
    *saved = decoder;
    return true;
}

#if HAVE_AVX2
// Every group lies alike within its bytes, so one shuffle and one shift serve them all. Each half
// of the register takes four values from its own load.
AVX2 INLINE void unpack_avx2(const uint8_t *bits, unsigned width, size_t first, size_t count,
                             uint32_t *out) {
    int low = (int)(first * width % 8), high = low + 4 * (int)width;
    __m256i starts =
        _mm256_add_epi32(_mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3),
                                            _mm256_set1_epi32((int)width)),
                         _mm256_setr_m128i(_mm_set1_epi32(low), _mm_set1_epi32(high % 8)));
    __m256i shuffle = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((int)(BIT(width) - 1));
    bits += first * width / 8;
    for (size_t i = 0; i < count; i += GROUP, bits += width) {
        __m256i bytes = _mm256_loadu2_m128i((const void *)(bits + high / 8), (const void *)bits);
        __m256i values = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle), shifts);
        _mm256_storeu_si256((void *)(out + i), _mm256_and_si256(values, mask));
    }
}

AVX2 static bool read_runs_avx2(RleDecoder *decoder, size_t first, size_t count, uint32_t *out) {
    return read_runs(decoder, first, count, out, unpack_avx2);
}
#endif

bool rle_read(RleDecoder *decoder, size_t first, size_t count, uint32_t *out) {
#if HAVE_AVX2
    if (cpu_has_avx2 && decoder->width <= MAX_VECTOR_WIDTH)
        return read_runs_avx2(decoder, first, count, out);
#endif
    return read_runs(decoder, first, count, out, unpack_portable);
}

void bits_unpack(const uint8_t *bits, unsigned width, size_t first, size_t count, uint32_t *out) {
    rle_read(&(RleDecoder){.width = width, .run_end = first + count, .bits = bits}, first, count,
             out);
}

INLINE bool pick_values_body(RleDecoder *saved, Picks picks, uint32_t *out) {
    RleDecoder decoder = *saved;
    for (size_t i = 0; i < picks.count; i++) {
        size_t position = picks.rows[i] + picks.shift;
        if (!seek_run(&decoder, position))
            return false;
        out[i] = decoder.bits ? bits_get(decoder.bits, decoder.width, position - decoder.run_start)
                              : decoder.value;
    }
    *saved = decoder;
    return true;
}

MULTIVERSION(bool, pick_values, (RleDecoder * decoder, Picks picks, uint32_t *out),
             (decoder, picks, out))

bool rle_pick(RleDecoder *decoder, Picks picks, uint32_t *out) {
    return picks.rows ? pick_values(decoder, picks, out)
                      : rle_read(decoder, picks.shift, picks.count, out);
}

bool rle_is_constant(RleDecoder decoder, size_t count, uint32_t value) {
    while (decoder.run_end < count)
        if (!next_run(&decoder) || decoder.bits || decoder.value != value)
            return false;
    return true;
}

// That encoding fills each byte from its highest bit. A level has at most eight.
RleDecoder rle_adopt_bit_packed(uint8_t *bytes, size_t count, unsigned width) {
    size_t size = (count * width + 7) / 8;
    for (size_t at = 0; at < size; at += width) {
        uint64_t from = __builtin_bswap64(load_64(bytes + at)), to = 0;
        for (unsigned i = 0; i < GROUP; i++, from <<= width)
            to |= from >> (64 - width) << i * width;
        memcpy(bytes + at, &to, MIN(width, size - at));
    }
    return (RleDecoder){bytes + size, bytes + size, width, .run_end = count, .bits = bytes};
}

void rle_encode_run(Text *out, uint32_t value, size_t count, unsigned width) {
    varint_put(out, count << 1);
    text_append(out, (Str){(const char *)&value, (width + 7) / 8});
}

static void write_packed_run(Text *out, const uint32_t *values, size_t count, unsigned width) {
    if (count == 0)
        return;
    size_t groups = (count + GROUP - 1) / GROUP, size = groups * width;
    varint_put(out, groups << 1 | 1);
    char *to = memset(text_room(out, size + sizeof(uint64_t)), 0, size);
    uint64_t pending = 0;
    unsigned filled = 0;
    for (size_t i = 0; i < count; i++) {
        pending |= (uint64_t)values[i] << filled;
        filled += width;
        memcpy(to, &pending, sizeof pending);
        to += filled / 8;
        pending >>= filled & ~7u;
        filled %= 8;
    }
    out->length += size;
}

void rle_encode(Text *out, const uint32_t *values, size_t count, unsigned width) {
    size_t written = 0;
    // Only the last packed run may end within a group, so repeats are looked for at their edges.
    for (size_t start = 0; start < count;) {
        size_t end = start + 1;
        while (end < count && values[end] == values[start])
            end++;
        if (end - start < MIN_REPEATS && end - start < count) {
            start += GROUP;
            continue;
        }
        write_packed_run(out, values + written, start - written, width);
        rle_encode_run(out, values[start], end - start, width);
        start = written = end;
    }
    write_packed_run(out, values + written, count - written, width);
}
