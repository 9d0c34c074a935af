// ORC's Bloom filters, whose hashes are Thomas Wang's for integers and one lane of Murmur3 for
// bytes.
#include "encoding/protobuf.h"
#include "sources/orc/statistics.h"

#include <math.h>

enum { MURMUR_SEED = 104729, MOST_HASHES = 64 };

bool orc_kind_has_filter(OrcKind kind) {
    return (kind >= ORC_BYTE && kind <= ORC_LONG) || kind == ORC_DATE || kind == ORC_STRING ||
           kind == ORC_VARCHAR;
}

// The shift keeps the sign, as Java's does.
static uint64_t fold(uint64_t key, unsigned shift) {
    return key ^ (uint64_t)((int64_t)key >> shift);
}

static uint64_t hash_of_integer(int64_t value) {
    uint64_t key = fold(~(uint64_t)value + ((uint64_t)value << 21), 24);
    key = fold(fold(key * 265, 14) * 21, 28);
    return key + (key << 31);
}

static uint64_t rotate(uint64_t word, unsigned bits) { return word << bits | word >> (64 - bits); }

static uint64_t scramble(uint64_t word) {
    return rotate(word * 0x87c37b91114253d5, 31) * 0x4cf5ad432745937f;
}

static uint64_t hash_of_string(Str text) {
    uint64_t hash = MURMUR_SEED, tail = 0;
    size_t whole = text.length / 8 * 8;
    for (size_t at = 0; at < whole; at += 8)
        hash = rotate(hash ^ scramble(load_64(text.data + at)), 27) * 5 + 0x52dce729;
    copy_bytes(&tail, text.data + whole, text.length - whole);
    hash ^= scramble(tail) ^ text.length;
    hash = (hash ^ hash >> 33) * 0xff51afd7ed558ccd;
    hash = (hash ^ hash >> 33) * 0xc4ceb9fe1a85ec53;
    return hash ^ hash >> 33;
}

static size_t bit_of(uint64_t hash, uint32_t round, size_t bit_count) {
    uint32_t combined = (uint32_t)hash + round * (uint32_t)(hash >> 32);
    return (combined > INT32_MAX ? ~combined : combined) % bit_count;
}

static const uint64_t *hashes_of(Arena *arena, const Vector *values) {
    uint64_t *hashes = RAW_ARRAY(arena, uint64_t, values->count);
    const int64_t *integers =
        layout_is_integer(values->type->layout) ? vector_widen_integers(arena, values) : NULL;
    for (size_t i = 0; i < values->count; i++)
        hashes[i] =
            integers ? hash_of_integer(integers[i]) : hash_of_string(vector_string(values, i));
    return hashes;
}

void orc_filter_write(Text *out, Arena *scratch, const Vector *values, double false_share) {
    double bits_for_each = -log(false_share) / (M_LN2 * M_LN2);
    size_t size = round_up((size_t)(bits_for_each * (double)values->count) / 8 + 1, 8);
    uint32_t rounds = (uint32_t)MIN(MAX(round(bits_for_each * M_LN2), 1), MOST_HASHES);
    uint64_t *bits = arena_zeroed(scratch, size);
    const uint64_t *hashes = hashes_of(scratch, values);
    for (size_t i = 0; i < values->count; i++)
        for (uint32_t round = 1; round <= rounds; round++)
            bitmap_set(bits, bit_of(hashes[i], round, 8 * size));
    proto_put_int64(out, BLOOM_HASHES, rounds);
    proto_put_bytes(out, BLOOM_BITS, (Str){(const char *)bits, size});
}

static bool holds(Str bits, uint32_t rounds, uint64_t hash) {
    for (uint32_t round = 1; round <= rounds; round++) {
        size_t bit = bit_of(hash, round, 8 * bits.length);
        if (!((uint8_t)bits.data[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return true;
}

bool orc_filter_may_hold(Arena *arena, Str filter, VectorList values) {
    ProtoReader reader = {arena};
    Proto *message = proto_open(&reader, "", filter);
    uint32_t rounds = (uint32_t)proto_get_int32(message, BLOOM_HASHES);
    Str bits = proto_get_bytes(message, BLOOM_BITS);
    if (bits.length == 0 || rounds > MOST_HASHES)
        return true;
    FOR_EACH (value, values)
        if (!vector_is_valid(*value, 0) || holds(bits, rounds, *hashes_of(arena, *value)))
            return true;
    return false;
}
