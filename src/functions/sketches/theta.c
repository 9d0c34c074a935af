#include "functions/sketches/theta.h"

#include <stdlib.h>

enum { LEAST_UNSORTED = 16 };

static uint64_t theta_of(const Theta *sketch) { return INT64_MAX - sketch->excluded; }
static bool is_empty(const Theta *sketch) { return sketch->hashes.count == 0 && !sketch->excluded; }

static int compare_hashes(const void *a, const void *b) { return COMPARE(load_64(a), load_64(b)); }

static bool has_sorted(const Theta *sketch, uint64_t hash) {
    return sketch->sorted > 0 &&
           bsearch(&hash, sketch->hashes.items, sketch->sorted, sizeof hash, compare_hashes);
}

void theta_settle(Theta *sketch, size_t limit) {
    uint64_t *hashes = sketch->hashes.items;
    size_t count = sketch->hashes.count, kept = 0;
    if (sketch->sorted < count)
        qsort(hashes, count, sizeof *hashes, compare_hashes);
    for (size_t i = 0; i < count && hashes[i] < theta_of(sketch); i++)
        if (kept == 0 || hashes[i] != hashes[kept - 1])
            hashes[kept++] = hashes[i];
    if (kept > limit)
        sketch->excluded = INT64_MAX - hashes[limit];
    sketch->sorted = sketch->hashes.count = MIN(kept, limit);
}

static void add_hash(Arena *arena, Theta *sketch, uint64_t hash, size_t limit) {
    if (hash == 0 || hash >= theta_of(sketch) || has_sorted(sketch, hash))
        return;
    list_push(arena, &sketch->hashes, hash);
    if (sketch->hashes.count >= 2 * sketch->sorted + LEAST_UNSORTED)
        theta_settle(sketch, limit);
}

void theta_add(Arena *arena, Theta *sketch, ItemHash hash, size_t limit) {
    if (!hash.is_empty)
        add_hash(arena, sketch, hash.first >> 1, limit);
}

void theta_unite(Arena *arena, Theta *into, const Theta *from, size_t limit) {
    into->excluded = MAX(into->excluded, from->excluded);
    FOR_EACH (hash, from->hashes)
        add_hash(arena, into, *hash, limit);
}

static void keep_where(Theta *into, const Theta *other, bool is_shared) {
    size_t kept = 0;
    into->excluded = MAX(into->excluded, other->excluded);
    for (size_t i = 0; i < into->sorted && into->hashes.items[i] < theta_of(into); i++)
        if (has_sorted(other, into->hashes.items[i]) == is_shared)
            into->hashes.items[kept++] = into->hashes.items[i];
    into->sorted = into->hashes.count = kept;
}

void theta_intersect(Theta *into, const Theta *other) {
    if (is_empty(into) || is_empty(other))
        *into = (Theta){0};
    else
        keep_where(into, other, true);
}

void theta_subtract(Theta *into, const Theta *other) {
    if (!is_empty(into))
        keep_where(into, other, false);
}

double theta_estimate(const Theta *sketch) {
    return (double)sketch->hashes.count * (0x1p63 / (double)theta_of(sketch));
}

// ---- The format. Version 4 packs the gaps between hashes, highest bit first.

enum { PLAIN_VERSION = 3, PACKED_VERSION = 4, FAMILY = 3, SEED_HASH = 0x93cc };
enum {
    FLAGS_ALWAYS = 2 | 8 | 16 /* read-only, compact, ordered */,
    FLAG_EMPTY = 4,
    FLAG_SINGLE = 32
};

static void write_plain(const Theta *sketch, Text *out) {
    size_t count = sketch->hashes.count;
    SKETCH_BYTES(out, sketch->excluded ? 3 : 1, PLAIN_VERSION, FAMILY, 0, 0,
                 FLAGS_ALWAYS | (is_empty(sketch) ? FLAG_EMPTY
                                 : count == 1     ? FLAG_SINGLE
                                                  : 0));
    sketch_write(out, is_empty(sketch) ? 0 : SEED_HASH, 2);
    if (sketch->excluded) {
        sketch_write(out, 0, 4);
        sketch_write(out, load_32(&(float){1}), 4); // the sampling probability
        sketch_write(out, theta_of(sketch), 8);
    } else if (count == 1) {
        sketch_write(out, sketch->hashes.items[0], 8);
    }
}

void theta_write(const Theta *sketch, Text *out) {
    const uint64_t *hashes = sketch->hashes.items;
    size_t count = sketch->hashes.count;
    if (count == 0 || (count == 1 && !sketch->excluded)) {
        write_plain(sketch, out);
        return;
    }
    uint64_t gaps = hashes[0];
    for (size_t i = 1; i < count; i++)
        gaps |= hashes[i] - hashes[i - 1];
    int bits = 64 - __builtin_clzll(gaps), count_width = (71 - __builtin_clzll(count)) / 8,
        held = 0;
    SKETCH_BYTES(out, sketch->excluded ? 2 : 1, PACKED_VERSION, FAMILY, bits, count_width,
                 FLAGS_ALWAYS);
    sketch_write(out, SEED_HASH, 2);
    sketch_write(out, theta_of(sketch), sketch->excluded ? 8 : 0);
    sketch_write(out, count, (size_t)count_width);
    uint128_t pending = 0;
    for (size_t i = 0; i < count; i++) {
        pending = pending << bits | (hashes[i] - (i > 0 ? hashes[i - 1] : 0));
        for (held += bits; held >= 8; held -= 8)
            text_push(out, (char)(pending >> (held - 8)));
    }
    if (held > 0)
        text_push(out, (char)(pending << (8 - held)));
}

typedef struct {
    uint8_t words, version, family, gap_bits, count_width, flags;
    uint16_t seed_hash;
} Preamble;

static uint64_t read_plain(Arena *arena, SketchReader *in, Preamble head, Theta *out) {
    size_t count = head.words > 1 ? (uint32_t)sketch_read(in, 8) : 1;
    uint64_t theta = head.words > 2 ? sketch_read(in, 8) : INT64_MAX;
    for (size_t i = 0; i < count && !in->is_short; i++)
        list_push(arena, &out->hashes, sketch_read(in, 8));
    return theta;
}

static uint64_t read_packed(Arena *arena, SketchReader *in, Preamble head, Theta *out) {
    if (head.gap_bits < 1 || head.gap_bits > 63 || head.count_width > 4)
        return 0;
    uint64_t theta = head.words > 1 ? sketch_read(in, 8) : INT64_MAX, hash = 0;
    size_t count = sketch_read(in, head.count_width), held = 0;
    uint128_t pending = 0;
    for (size_t i = 0; i < count && !in->is_short; i++) {
        for (; held < head.gap_bits; held += 8)
            pending = pending << 8 | sketch_read(in, 1);
        held -= head.gap_bits;
        hash += (uint64_t)(pending >> held) % BIT(head.gap_bits);
        list_push(arena, &out->hashes, hash);
    }
    return theta;
}

bool theta_read(Arena *arena, Str bytes, Theta *out) {
    SketchReader in = {bytes};
    Preamble head;
    memcpy(&head, &(uint64_t){sketch_read(&in, sizeof head)}, sizeof head);
    head.words %= 64;
    *out = (Theta){0};
    if (head.family != FAMILY || (head.version != PLAIN_VERSION && head.version != PACKED_VERSION))
        return false;
    if (head.flags & FLAG_EMPTY)
        return true;
    uint64_t theta =
        (head.version == PLAIN_VERSION ? read_plain : read_packed)(arena, &in, head, out);
    if (in.is_short || head.seed_hash != SEED_HASH || theta == 0 || theta > INT64_MAX)
        return false;
    out->excluded = INT64_MAX - theta;
    theta_settle(out, SIZE_MAX);
    return out->sorted == 0 || out->hashes.items[0] != 0;
}
