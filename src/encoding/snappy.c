// Snappy's elements average three bytes, so a plain decoder spends its time waiting for one tag to
// say where the next is. With AVX2 we instead decode every byte of a block as if it were a tag, and
// work out where each would lead two steps on. Following that leaves only the copying to do.
#include "encoding/snappy.h"

#include "base/cpu.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

enum { TAG_LITERAL, TAG_COPY_1, TAG_COPY_2, TAG_COPY_4 };
enum { STEP = 16, LONG_LITERAL = 60 };

typedef struct {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_start, *out_end;
} Stream;

// Loads before it stores, so the two may overlap.
INLINE void move_step(uint8_t *to, const uint8_t *from) {
    uint8_t bytes[STEP];
    memcpy(bytes, from, STEP);
    memcpy(to, bytes, STEP);
}

static bool read_preamble(Stream *stream, size_t size) {
    uint64_t stated = 0;
    for (unsigned shift = 0; shift < 35 && stream->in < stream->in_end; shift += 7) {
        uint8_t byte = *stream->in++;
        stated |= (uint64_t)(byte & 127) << shift;
        if (byte < 128)
            return stated == size;
    }
    return false;
}

// Steps over a literal's tag, and returns its length.
INLINE size_t read_literal_length(Stream *stream) {
    size_t length = *stream->in++ >> 2;
    if (length >= LONG_LITERAL) {
        size_t extra = length - LONG_LITERAL + 1;
        length = load_32(stream->in) & (BIT(8 * extra) - 1);
        stream->in += extra;
    }
    return length + 1;
}

// Decodes one element of any kind.
INLINE bool decode_element(Stream *stream) {
    size_t tag = *stream->in, kind = tag & 3, room = (size_t)(stream->out_end - stream->out);
    if (kind == TAG_LITERAL) {
        size_t length = read_literal_length(stream);
        if (length > room || (ptrdiff_t)length > stream->in_end - stream->in)
            return false;
        if (length <= STEP)
            move_step(stream->out, stream->in);
        else
            memcpy(stream->out, stream->in, length);
        stream->in += length;
        stream->out += length;
        return true;
    }
    size_t extra = kind == TAG_COPY_4 ? 4 : kind;
    size_t offset = load_32(stream->in + 1) & (BIT(8 * extra) - 1), length = (tag >> 2) + 1;
    if (kind == TAG_COPY_1) {
        offset |= tag >> 5 << 8;
        length = (tag >> 2 & 7) + 4;
    }
    if (length > room || offset - 1 >= (size_t)(stream->out - stream->out_start))
        return false;
    uint8_t *to = stream->out, *end = to + length;
    for (; offset < STEP && to < end; to += offset, offset *= 2) // a short pattern doubles
        move_step(to, to - offset);
    for (; to < end; to += STEP)
        move_step(to, to - offset);
    stream->in += 1 + extra;
    stream->out = end;
    return true;
}

#if HAVE_AVX2
// What a block is taken in steps of. Each is tried in turn until one fits the data.
typedef enum {
    // A literal of a 64-bit number's few low bytes, and a copy of an earlier number's high bytes.
    BY_WORDS,
    // The same number several times, as in a sorted column: a copy, perhaps after one new byte.
    BY_REPEATS,
    BY_ELEMENTS,
} Unit;

enum { BLOCK = 2048, TRIAL_BLOCK = 256, LANES = 32, WORD = 8 };
enum { MOST_BLOCKS_BETWEEN_TRIALS = 64, BYTES_FOR_EACH_MISS = 24 };

// The most output for a byte of input.
INLINE size_t unit_expansion(Unit unit) { return unit == BY_REPEATS ? 22 : 8; }

// What the unit would be that began at each byte of a block.
typedef struct {
    uint16_t offset[BLOCK + LANES]; // zero for a literal
    uint8_t length[BLOCK + LANES];  // for a word, that of its literal in bits
    uint8_t step[BLOCK + LANES];    // the input that it takes; zero if it needs decode_element
    uint8_t double_step[BLOCK];     // likewise, with the next unit
} Tables;

typedef uint8_t Bytes __attribute__((vector_size(LANES)));

AVX2 INLINE Bytes load_bytes(const uint8_t *from) {
    return (Bytes)_mm256_loadu_si256((const __m256i *)from);
}

AVX2 INLINE void store_bytes(void *to, Bytes bytes) { _mm256_storeu_si256(to, (__m256i)bytes); }

AVX2 INLINE Bytes equals(Bytes bytes, uint8_t value) { return (Bytes)(bytes == value); }

AVX2 INLINE Bytes choose(Bytes condition, Bytes then, Bytes otherwise) {
    return (Bytes)_mm256_blendv_epi8((__m256i)otherwise, (__m256i)then, (__m256i)condition);
}

// How far `a` is above `b`, or zero.
AVX2 INLINE Bytes excess(Bytes a, Bytes b) {
    return (Bytes)_mm256_subs_epu8((__m256i)a, (__m256i)b);
}

AVX2 INLINE void store_offsets(uint16_t *to, Bytes low, Bytes high) {
    __m256i first = _mm256_unpacklo_epi8((__m256i)low, (__m256i)high);
    __m256i second = _mm256_unpackhi_epi8((__m256i)low, (__m256i)high);
    store_bytes(to, (Bytes)_mm256_permute2x128_si256(first, second, 0x20));
    store_bytes(to + LANES / 2, (Bytes)_mm256_permute2x128_si256(first, second, 0x31));
}

typedef struct {
    Bytes kind, length;
    Bytes low, high; // of the offset
} Element;

// Takes `tag` and the two bytes after it for a copy, though a literal's length is right too.
AVX2 INLINE Element parse_element(Bytes tag, Bytes second, Bytes third) {
    Bytes is_near = equals(tag & 3, TAG_COPY_1);
    return (Element){tag & 3, choose(is_near, (tag >> 2 & 7) + 4, (tag >> 2) + 1), second,
                     choose(is_near, tag >> 5, third)};
}

// One move cannot do an element that is long, or a copy that overlaps itself.
AVX2 INLINE void describe_elements(const uint8_t *in, Tables *tables, size_t at) {
    Element element = parse_element(load_bytes(in), load_bytes(in + 1), load_bytes(in + 2));
    Bytes is_literal = equals(element.kind, TAG_LITERAL);
    Bytes trouble = (equals(element.high, 0) & ~is_literal & excess(element.length, element.low)) |
                    excess(element.length - is_literal, (Bytes){0} + STEP) |
                    equals(element.kind, TAG_COPY_4);
    Bytes step = choose(is_literal, element.length, element.kind) + 1;
    store_bytes(tables->step + at, step & equals(trouble, 0));
    store_bytes(tables->length + at, element.length);
    store_offsets(tables->offset + at, element.low & ~is_literal, element.high & ~is_literal);
}

AVX2 INLINE Bytes reaches_a_word_back(Bytes low, Bytes high) {
    return ~equals(high | (low & (uint8_t)-WORD), 0);
}

// Beyond its first word, a copy from one word back only repeats that word.
AVX2 INLINE void describe_repeats(const uint8_t *in, Tables *tables, size_t at) {
    Bytes has_literal = equals(load_bytes(in), 0);
    Element copy = parse_element(choose(has_literal, load_bytes(in + 2), load_bytes(in)),
                                 choose(has_literal, load_bytes(in + 3), load_bytes(in + 1)),
                                 choose(has_literal, load_bytes(in + 4), load_bytes(in + 2)));
    Bytes length = copy.length - has_literal;
    Bytes longest = choose(equals(copy.low, WORD) & equals(copy.high, 0), (Bytes){0} + 2 * LANES,
                           (Bytes){0} + WORD);
    Bytes fits = (equals(copy.kind, TAG_COPY_1) | equals(copy.kind, TAG_COPY_2)) &
                 reaches_a_word_back(copy.low, copy.high) & equals(excess(length, longest), 0);
    store_bytes(tables->step + at, ((has_literal & 2) + copy.kind + 1) & fits);
    store_bytes(tables->length + at, length);
    store_offsets(tables->offset + at, copy.low, copy.high);
}

// What follows a literal of one, two or three bytes.
AVX2 INLINE Bytes after_literal(const uint8_t *in, Bytes has_one, Bytes has_two) {
    return choose(has_one, load_bytes(in + 2),
                  choose(has_two, load_bytes(in + 3), load_bytes(in + 4)));
}

AVX2 INLINE void describe_words(const uint8_t *in, Tables *tables, size_t at) {
    Bytes tag = load_bytes(in), has_one = equals(tag, 0), has_two = equals(tag, 1 << 2);
    // The two tags hold their lengths in the same bits, so a word's tags have a fixed sum.
    Bytes copy = after_literal(in, has_one, has_two), sum = tag + copy;
    Bytes is_near = equals(sum & 31, (WORD - 1 - 4) << 2 | TAG_COPY_1);
    Bytes is_far = equals(sum, (WORD - 2) << 2 | TAG_COPY_2);
    Bytes low = after_literal(in + 1, has_one, has_two);
    Bytes high = choose(is_near, copy >> 5, after_literal(in + 2, has_one, has_two));
    Bytes is_word = (has_one | has_two | equals(tag, 2 << 2)) & (is_near | is_far) &
                    reaches_a_word_back(low, high);
    store_bytes(tables->step + at, (has_one + has_one + has_two + is_near + 7) & is_word);
    store_bytes(tables->length + at, tag + tag + 8);
    store_offsets(tables->offset + at, low, high);
}

// Each step, of at most 16, and the one that it leads to; zero if either is.
AVX2 INLINE Bytes join_steps(const uint8_t *steps) {
    const Bytes lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                         0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Bytes first = load_bytes(steps), place = first + lanes;
    // A shuffle gives zero where the index has its top bit set.
    Bytes second =
        (Bytes)(_mm256_shuffle_epi8((__m256i)first, (__m256i)(place + (128 - 16))) |
                _mm256_shuffle_epi8((__m256i)load_bytes(steps + 16), (__m256i)(place - 16)));
    return (first + second) & ~equals(second, 0);
}

// Writes the unit at `at` after the `*done` bytes of `out`. False if it would read before them,
// which a valid word may near the start.
AVX2 INLINE bool put_unit(const Tables *tables, Unit unit, const uint8_t *in, size_t at,
                          uint8_t *out, size_t *done) {
    size_t offset = tables->offset[at], source;
    if (unlikely(__builtin_sub_overflow(*done, offset, &source)))
        return false;
    if (unit != BY_ELEMENTS) { // whole words are stored, so that later loads can be forwarded
        unsigned fresh_bits = unit == BY_WORDS ? tables->length[at] : 8 * (in[at] == 0);
        uint64_t earlier = load_64(out + source);
        uint64_t word = earlier ^ _bzhi_u64(earlier ^ load_64(in + at + 1), fresh_bits);
        if (unit == BY_WORDS) {
            memcpy(out + *done, &word, sizeof word);
        } else {
            store_bytes(out + *done, (Bytes)_mm256_set1_epi64x((int64_t)word));
            store_bytes(out + *done + LANES, (Bytes)_mm256_set1_epi64x((int64_t)word));
        }
        *done += unit == BY_WORDS ? WORD : tables->length[at];
        return true;
    }
    const uint8_t *from = out + source;
    // The compiler would make this choice a branch, which text mispredicts.
    __asm__("test %1, %1; cmovz %2, %0" : "+r"(from) : "r"(offset), "r"(in + at + 1) : "cc");
    move_step(out + *done, from);
    *done += tables->length[at];
    return true;
}

// Decodes up to the units that begin in the next `count` bytes, and counts the elements that had to
// be taken singly.
AVX2 INLINE bool decode_block(Stream *stream, Unit unit, size_t count, size_t *misses) {
    Tables tables;
    const uint8_t *in = stream->in;
    uint8_t *out = stream->out_start;
    for (size_t at = 0; at < count + LANES; at += LANES)
        (unit == BY_WORDS     ? describe_words
         : unit == BY_REPEATS ? describe_repeats
                              : describe_elements)(in + at, &tables, at);
    for (size_t at = 0; at < count; at += LANES)
        store_bytes(tables.double_step + at, join_steps(tables.step + at));
    for (size_t at = 0; at < count; at = (size_t)(stream->in - in), ++*misses) {
        if ((size_t)(stream->out_end - stream->out) < (count - at) * unit_expansion(unit))
            break;
        size_t done = (size_t)(stream->out - out);
        for (size_t step; at < count && (step = tables.double_step[at]) != 0; at += step) {
            if (!put_unit(&tables, unit, in, at, out, &done))
                break;
            if (!put_unit(&tables, unit, in, at + tables.step[at], out, &done)) {
                at += tables.step[at];
                break;
            }
        }
        if (at < count && tables.step[at] != 0 && put_unit(&tables, unit, in, at, out, &done))
            at += tables.step[at];
        stream->in = in + at;
        stream->out = out + done;
        if (at < count && !decode_element(stream))
            return false;
    }
    return true;
}

AVX2 static NOINLINE bool decode_words(Stream *stream, size_t count, size_t *misses) {
    return decode_block(stream, BY_WORDS, count, misses);
}

AVX2 static NOINLINE bool decode_repeats(Stream *stream, size_t count, size_t *misses) {
    return decode_block(stream, BY_REPEATS, count, misses);
}

AVX2 static NOINLINE bool decode_elements(Stream *stream, size_t count, size_t *misses) {
    return decode_block(stream, BY_ELEMENTS, count, misses);
}

// Distinct sorted numbers mostly differ from the one before in their lowest byte alone, and each
// then takes the same four bytes but for that one: a literal, and a copy of 7 from 8 back.
enum { NEAR_COPY_OF_7 = (7 - 4) << 2 | TAG_COPY_1, MOST_ASCENDING_MISSES = 8 };

AVX2 INLINE int count_bytes(const uint8_t *in, uint8_t value) {
    return __builtin_popcount(
        (unsigned)_mm256_movemask_epi8((__m256i)equals(load_bytes(in), value)));
}

// Decodes such numbers eight at a time, and returns how many there were.
AVX2 INLINE size_t put_ascending(Stream *stream) {
    const uint8_t *in = stream->in;
    uint8_t *out = stream->out;
    if (out - stream->out_start < WORD)
        return 0;
    __m256i pattern = _mm256_set1_epi32(NEAR_COPY_OF_7 << 16 | WORD << 24);
    __m256i high = _mm256_set1_epi64x((int64_t)(load_64(out - WORD) >> 8 << 8));
    unsigned misfits = 0;
    while (!misfits && stream->in_end - in > LANES && stream->out_end - out >= 2 * LANES) {
        __m256i units = (__m256i)load_bytes(in), fresh = units & _mm256_set1_epi32(0xFF00);
        misfits = ~(unsigned)_mm256_movemask_epi8(_mm256_cmpeq_epi32(units ^ fresh, pattern));
        fresh = _mm256_srli_epi32(fresh, 8);
        store_bytes(out, (Bytes)(high | _mm256_cvtepu32_epi64(_mm256_castsi256_si128(fresh))));
        store_bytes(out + LANES,
                    (Bytes)(high | _mm256_cvtepu32_epi64(_mm256_extracti128_si256(fresh, 1))));
        in += LANES;
        out += 2 * LANES;
    }
    size_t spare = misfits ? LANES - _tzcnt_u32(misfits) : 0;
    size_t count = (size_t)(out - 2 * spare - stream->out) / WORD;
    stream->in = in - spare;
    stream->out = out - 2 * spare;
    return count;
}

AVX2 static bool decode_ascending(Stream *stream) {
    if (count_bytes(stream->in, NEAR_COPY_OF_7) < 7 || count_bytes(stream->in, WORD) < 7)
        return true;
    for (int misses = 0; misses < MOST_ASCENDING_MISSES && stream->in < stream->in_end;) {
        misses = put_ascending(stream) >= 8 ? 0 : misses + 1;
        if (!decode_element(stream))
            return false;
    }
    return true;
}

// Leaves the end of the stream, where there is no room to be careless.
AVX2 static bool decode_blocks(Stream *stream) {
    static bool (*const decoders[])(Stream *, size_t, size_t *) = {decode_words, decode_repeats,
                                                                   decode_elements};
    Unit unit = BY_WORDS;
    for (size_t blocks = 0, between_trials = 0; stream->in_end - stream->in > LANES;) {
        if (!decode_ascending(stream))
            return false;
        ptrdiff_t room = MIN(stream->in_end - stream->in - LANES,
                             (stream->out_end - stream->out) / (ptrdiff_t)unit_expansion(unit));
        if (room < LANES)
            break;
        size_t count = MIN((size_t)room, blocks == 0 ? TRIAL_BLOCK : BLOCK), misses = 0;
        if (!decoders[unit](stream, count, &misses))
            return false;
        blocks++;
        bool moves_on =
            unit == BY_ELEMENTS ? blocks > between_trials : misses > count / BYTES_FOR_EACH_MISS;
        if (unit == BY_ELEMENTS && moves_on)
            between_trials = MIN(2 * between_trials + 1, MOST_BLOCKS_BETWEEN_TRIALS);
        else if (unit != BY_ELEMENTS && blocks > 1 && !moves_on)
            between_trials = 0;
        if (moves_on) {
            unit = (unit + 1) % COUNT_OF(decoders);
            blocks = 0;
        }
    }
    return true;
}
#endif

bool snappy_decode(Str input, void *output, size_t size) {
    const uint8_t *in = (const uint8_t *)input.data;
    Stream stream = {in, in + input.length, output, output, (uint8_t *)output + size};
    if (!read_preamble(&stream, size))
        return false;
#if HAVE_AVX2
    // What has hardly shrunk is mostly long literals, for which tables are wasted.
    if (cpu_has_avx2 && input.length < size / 20 * 17 && !decode_blocks(&stream))
        return false;
#endif
    while (stream.in < stream.in_end)
        if (!decode_element(&stream))
            return false;
    return stream.in == stream.in_end && stream.out == stream.out_end;
}

const char *snappy_find_stored(Str input, size_t size) {
    const uint8_t *in = (const uint8_t *)input.data;
    Stream stream = {in, in + input.length};
    bool stored = read_preamble(&stream, size) && stream.in < stream.in_end &&
                  (*stream.in & 3) == TAG_LITERAL && read_literal_length(&stream) == size &&
                  stream.in_end - stream.in == (ptrdiff_t)size;
    return stored ? (const char *)stream.in : NULL;
}
