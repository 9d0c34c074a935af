// The encoding is that of github.com/RoaringBitmap/RoaringFormatSpec.
#include "sources/lake/row_set.h"

enum { COOKIE_WITHOUT_RUNS = 12346, COOKIE_WITH_RUNS = 12347, LEAST_WITH_OFFSETS = 4 };
enum { CONTAINER_ROWS = 1 << 16, CONTAINER_WORDS = CONTAINER_ROWS / 64, LONGEST_ARRAY = 4096 };

Status row_set_new(Ctx *ctx, size_t size, RowSet *out) {
    size_t bytes = (size / 64 + 1) * sizeof *out->bits;
    *out = (RowSet){arena_reserve(ctx, ctx->arena, bytes), size};
    if (!out->bits)
        return FAILED;
    memset(out->bits, 0, bytes);
    return OK;
}

size_t row_set_count(RowSet rows) {
    size_t count = 0;
    for (size_t i = 0; i < bitmap_words(rows.size); i++)
        count += (size_t)__builtin_popcountll(rows.bits[i]);
    return count;
}

void row_set_add_all(RowSet rows, RowSet more) {
    for (size_t i = 0; i < bitmap_words(rows.size); i++)
        rows.bits[i] |= more.bits[i];
}

void row_set_invert(RowSet rows) {
    for (size_t base = 0; base < rows.size; base += 64)
        rows.bits[base / 64] ^= bitmap_word_mask(base, rows.size);
}

// ---- Encoding

static void put(Text *out, uint64_t value, size_t size) {
    text_append(out, (Str){(const char *)&value, size});
}

// The rows from `start` on, and at most `size` of them. `start` is a multiple of 64.
static RowSet part_of(RowSet rows, size_t start, size_t size) {
    return (RowSet){rows.bits + start / 64, MIN(size, rows.size - start)};
}

static void put_container(Text *out, RowSet rows) {
    bool is_array = row_set_count(rows) <= LONGEST_ARRAY;
    for (size_t i = 0; i < CONTAINER_WORDS; i++) {
        uint64_t word = i < bitmap_words(rows.size) ? rows.bits[i] : 0;
        if (!is_array)
            put(out, word, sizeof word);
        for (; is_array && word != 0; word &= word - 1)
            put(out, i * 64 + (size_t)__builtin_ctzll(word), 2);
    }
}

static void put_bucket(Text *out, RowSet rows) {
    IndexList keys = {0}, offsets = {0};
    Text containers = {out->arena};
    for (size_t start = 0; start < rows.size; start += CONTAINER_ROWS) {
        RowSet container = part_of(rows, start, CONTAINER_ROWS);
        size_t count = row_set_count(container);
        if (count == 0)
            continue;
        list_push(out->arena, &keys, start / CONTAINER_ROWS | (count - 1) << 16);
        list_push(out->arena, &offsets, containers.length);
        put_container(&containers, container);
    }
    put(out, COOKIE_WITHOUT_RUNS, 4);
    put(out, keys.count, 4);
    FOR_EACH (key, keys)
        put(out, *key, 4);
    FOR_EACH (offset, offsets)
        put(out, 8 + 8 * keys.count + *offset, 4);
    text_append(out, text_str(&containers));
}

void row_set_encode(Text *out, RowSet rows) {
    size_t buckets = (rows.size + UINT32_MAX) >> 32;
    put(out, buckets, 8);
    for (size_t key = 0; key < buckets; key++) {
        put(out, key, 4);
        put_bucket(out, part_of(rows, key << 32, BIT(32)));
    }
}

// ---- Decoding

typedef struct {
    Str rest;
    RowSet rows;
    bool failed;
} Decoder;

static Str take_bytes(Decoder *decoder, size_t size) {
    decoder->failed |= size > decoder->rest.length;
    Str taken = {decoder->rest.data, decoder->failed ? 0 : size};
    decoder->rest = str_slice(decoder->rest, taken.length, decoder->rest.length);
    return taken;
}

static uint64_t take(Decoder *decoder, size_t size) {
    uint64_t value = 0;
    Str bytes = take_bytes(decoder, size);
    copy_bytes(&value, bytes.data, bytes.length);
    return value;
}

static void add_run(Decoder *decoder, uint64_t start, uint64_t count) {
    decoder->failed |= start >= decoder->rows.size || count > decoder->rows.size - start;
    for (uint64_t row = start; !decoder->failed && row < start + count; row++)
        bitmap_set(decoder->rows.bits, row);
}

static void take_container(Decoder *decoder, uint64_t base, size_t count, bool has_runs) {
    if (has_runs) {
        uint64_t end = 0;
        for (uint64_t runs = take(decoder, 2); runs > 0 && !decoder->failed; runs--) {
            uint64_t start = take(decoder, 2), length = take(decoder, 2) + 1;
            decoder->failed |= start < end || start + length > CONTAINER_ROWS;
            end = start + length;
            add_run(decoder, base + start, length);
        }
    } else if (count <= LONGEST_ARRAY) {
        for (size_t i = 0; i < count && !decoder->failed; i++)
            add_run(decoder, base + take(decoder, 2), 1);
    } else {
        for (size_t i = 0; i < CONTAINER_WORDS; i++)
            for (uint64_t word = take(decoder, 8); word != 0; word &= word - 1)
                add_run(decoder, base + i * 64 + (uint64_t)__builtin_ctzll(word), 1);
    }
}

static void take_bucket(Decoder *decoder) {
    uint64_t base = take(decoder, 4) << 32, cookie = take(decoder, 4);
    bool may_have_runs = (cookie & UINT16_MAX) == COOKIE_WITH_RUNS;
    decoder->failed |= !may_have_runs && cookie != COOKIE_WITHOUT_RUNS;
    size_t count = may_have_runs ? (cookie >> 16) + 1 : take(decoder, 4);
    Str run_flags = take_bytes(decoder, may_have_runs ? (count + 7) / 8 : 0);
    Str keys = take_bytes(decoder, 4 * count);
    if (!may_have_runs || count >= LEAST_WITH_OFFSETS)
        take_bytes(decoder, 4 * count);
    for (size_t i = 0; i < count && !decoder->failed; i++) {
        uint32_t key = load_32(keys.data + 4 * i);
        take_container(decoder, base + (uint64_t)(key & UINT16_MAX) * CONTAINER_ROWS,
                       (key >> 16) + 1,
                       may_have_runs && (uint8_t)run_flags.data[i / 8] >> i % 8 & 1);
    }
}

bool row_set_decode(Str bytes, RowSet rows) {
    Decoder decoder = {bytes, rows};
    for (uint64_t buckets = take(&decoder, 8); buckets > 0 && !decoder.failed; buckets--)
        take_bucket(&decoder);
    return !decoder.failed;
}
