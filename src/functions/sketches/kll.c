#include "functions/sketches/kll.h"

#include "base/hash.h"
#include "types/number_text.h"

#include <stdlib.h>

enum { LEAST_WIDTH = 8, MOST_LEVELS = 61 };

// Two thirds of that of the level above.
static size_t level_capacity(const Kll *sketch, size_t level) {
    uint64_t twice = 2 * (uint64_t)sketch->k, divisor = 1;
    for (size_t above = level + 1; above < sketch->levels.count && twice > divisor; above++) {
        twice *= 2;
        divisor *= 3;
    }
    return MAX((twice / divisor + 1) / 2, LEAST_WIDTH);
}

static void add_level(Arena *arena, Kll *sketch) {
    list_push(arena, &sketch->levels, (KllLevel){0});
    sketch->capacity += level_capacity(sketch, 0);
}

Kll kll_new(Arena *arena, uint32_t k) {
    Kll sketch = {k, k, .least = INT64_MAX, .greatest = INT64_MIN};
    add_level(arena, &sketch);
    return sketch;
}

// Merges every `step`th of some sorted items into a level.
static void merge_into(Arena *arena, KllLevel *level, const int64_t *items, size_t count,
                       size_t step) {
    level->items =
        list_make_room(arena, level->items, level->count, &level->capacity, count, sizeof *items);
    size_t old = level->count;
    for (level->count += count; count > 0;) {
        int64_t next = items[(count - 1) * step], *slot = &level->items[old + count - 1];
        *slot = old > 0 && level->items[old - 1] > next ? level->items[--old] : (count--, next);
    }
}

// Moves every other item of the lowest full level up. The library tosses a coin for which half;
// here a hash does, so that answers repeat.
static void compact(Arena *arena, Kll *sketch) {
    size_t at = 0;
    while (sketch->levels.items[at].count < level_capacity(sketch, at))
        at++;
    if (at + 1 == sketch->levels.count)
        add_level(arena, sketch);
    KllLevel *level = &sketch->levels.items[at];
    size_t pairs = level->count / 2, odd = level->count % 2;
    if (at == 0)
        qsort(level->items + odd, 2 * pairs, sizeof(int64_t), sketch_compare_longs);
    size_t coin = hash_integer(sketch->total * MOST_LEVELS + at) >> 63;
    merge_into(arena, level + 1, level->items + odd + coin, pairs, 2);
    level->count = odd;
    sketch->retained -= pairs;
}

void kll_add(Arena *arena, Kll *sketch, int64_t item) {
    if (sketch->retained == sketch->capacity)
        compact(arena, sketch);
    list_push(arena, sketch->levels.items, item);
    sketch->least = MIN(sketch->least, item);
    sketch->greatest = MAX(sketch->greatest, item);
    sketch->retained++;
    sketch->total++;
}

bool kll_merge(Arena *arena, Kll *into, const Kll *from) {
    uint64_t total = into->total + from->total;
    if (total >= BIT(MOST_LEVELS))
        return false;
    for (size_t i = from->levels.items[0].count; i-- > 0;)
        kll_add(arena, into, from->levels.items[0].items[i]);
    for (size_t at = 1; at < from->levels.count; at++) {
        KllLevel level = from->levels.items[at];
        if (at == into->levels.count)
            add_level(arena, into);
        merge_into(arena, &into->levels.items[at], level.items, level.count, 1);
        into->retained += level.count;
        into->min_k = MIN(into->min_k, from->min_k);
    }
    into->total = total;
    into->least = MIN(into->least, from->least);
    into->greatest = MAX(into->greatest, from->greatest);
    while (into->retained > into->capacity)
        compact(arena, into);
    return true;
}

// The least and greatest values are put back if they were dropped.
KllRanks kll_ranks(Arena *arena, const Kll *sketch) {
    KllRanks ranks = LIST_OF(arena, KllRanks, {sketch->least, 1});
    for (size_t at = 0; at < sketch->levels.count; at++)
        FOR_EACH (item, sketch->levels.items[at])
            list_push(arena, &ranks, (KllRank){*item, BIT(at)});
    qsort(ranks.items + 1, ranks.count - 1, sizeof(KllRank), sketch_compare_longs);
    for (size_t i = 2; i < ranks.count; i++)
        ranks.items[i].rank += ranks.items[i - 1].rank;
    if (ranks.items[ranks.count - 1].item != sketch->greatest) {
        ranks.items[ranks.count - 1].rank--;
        list_push(arena, &ranks, (KllRank){sketch->greatest, sketch->total});
    }
    return ranks;
}

// ---- The format. Levels lie at the end of an array as long as the capacity, and are given by
// where each starts. The first is newest first.

enum { SHORT_WORDS = 2, FULL_WORDS = 5, VERSION = 1, SINGLE_VERSION = 2, FAMILY = 15 };
enum { FLAG_EMPTY = 1, FLAG_SINGLE = 4 };

static void write_item(Text *out, const Type *type, int64_t item) {
    if (type->kind == TYPE_FLOAT)
        sketch_write(out, load_32(&(float){(float)kll_real_of(item)}), 4);
    else
        sketch_write(out, (uint64_t)(type->kind == TYPE_DOUBLE ? kll_flip((uint64_t)item) : item),
                     8);
}

static int64_t read_item(SketchReader *in, const Type *type) {
    uint64_t bits = sketch_read(in, layout_width(type->layout));
    float single;
    memcpy(&single, &bits, sizeof single);
    return type->kind == TYPE_FLOAT    ? kll_item_of(single)
           : type->kind == TYPE_DOUBLE ? kll_flip(bits)
                                       : (int64_t)bits;
}

void kll_write(const Kll *sketch, const Type *type, Text *out) {
    uint64_t total = sketch->total;
    SKETCH_BYTES(out, total > 1 ? FULL_WORDS : SHORT_WORDS, total == 1 ? SINGLE_VERSION : VERSION,
                 FAMILY,
                 total == 0   ? FLAG_EMPTY
                 : total == 1 ? FLAG_SINGLE
                              : 0);
    sketch_write(out, sketch->k, 2);
    sketch_write(out, LEAST_WIDTH, 2);
    if (total > 1) {
        sketch_write(out, total, 8);
        sketch_write(out, sketch->min_k, 2);
        sketch_write(out, sketch->levels.count, 2);
        size_t start = sketch->capacity - sketch->retained;
        FOR_EACH (level, sketch->levels) {
            sketch_write(out, start, 4);
            start += level->count;
        }
        write_item(out, type, sketch->least);
        write_item(out, type, sketch->greatest);
    }
    FOR_EACH (level, sketch->levels)
        for (size_t i = 0; i < level->count; i++)
            write_item(out, type,
                       level->items[level == sketch->levels.items ? level->count - 1 - i : i]);
}

static bool read_levels(Arena *arena, SketchReader *in, const Type *type, Kll *out) {
    out->total = sketch_read(in, 8);
    out->min_k = (uint32_t)sketch_read(in, 2);
    size_t count = (uint8_t)sketch_read(in, 2), starts[MOST_LEVELS + 1];
    if (count < 1 || count > MOST_LEVELS || out->total >= BIT(MOST_LEVELS) ||
        out->min_k < KLL_LEAST_K)
        return false;
    while (out->levels.count < count)
        add_level(arena, out);
    for (size_t at = 0; at <= count; at++) {
        starts[at] = at < count ? sketch_read(in, 4) : out->capacity;
        if (at > 0 && starts[at] < starts[at - 1])
            return false;
    }
    out->least = read_item(in, type);
    out->greatest = read_item(in, type);
    out->retained = out->capacity - starts[0];
    uint128_t weight = 0;
    for (size_t at = 0; at < count && !in->is_short; at++) {
        size_t length = starts[at + 1] - starts[at];
        int64_t *items = RAW_ARRAY(arena, int64_t, length);
        for (size_t i = 0; i < length; i++)
            items[at == 0 ? length - 1 - i : i] = read_item(in, type);
        out->levels.items[at] = (KllLevel){items, length, length};
        weight += (uint128_t)length << at;
    }
    return weight == out->total;
}

bool kll_read(Arena *arena, Str bytes, const Type *type, Kll *out) {
    SketchReader in = {bytes};
    struct {
        uint8_t words, version, family, flags;
        uint16_t k;
        uint8_t least_width, unused;
    } head;
    memcpy(&head, &(uint64_t){sketch_read(&in, sizeof head)}, sizeof head);
    if (head.family != FAMILY || head.k < KLL_LEAST_K || head.least_width != LEAST_WIDTH)
        return false;
    *out = kll_new(arena, head.k);
    if (head.words == FULL_WORDS && head.version == VERSION)
        return read_levels(arena, &in, type, out) && !in.is_short;
    if (head.version == SINGLE_VERSION)
        kll_add(arena, out, read_item(&in, type));
    return head.words == SHORT_WORDS && !in.is_short &&
           head.version == (head.flags & FLAG_EMPTY ? VERSION : SINGLE_VERSION);
}

// ---- The summary, laid out as the library's is

static const char *item_text(Arena *arena, const Kll *sketch, const Type *type, int64_t item) {
    Text text = {arena};
    if (sketch->total == 0)
        text_add(&text, "NaN");
    else if (type->kind == TYPE_BIGINT)
        text_add_integer(&text, item);
    else if (type->kind == TYPE_FLOAT)
        text_add_float(&text, (float)kll_real_of(item));
    else
        text_add_double(&text, kll_real_of(item));
    return text_finish(&text);
}

static const char *percent_text(Arena *arena, double fraction) {
    long thousandths = lround(fraction * 100000);
    return arena_printf(arena, "%ld.%03ld%%", thousandths / 1000, thousandths % 1000);
}

void kll_describe(const Kll *sketch, const Type *type, Text *out) {
    Arena *arena = out->arena;
    Text compact_form = {arena};
    kll_write(sketch, type, &compact_form);
    size_t levels = sketch->levels.count;
    const struct {
        const char *name, *text;
        uint64_t number;
    } lines[] = {
        {"K", .number = sketch->k},
        {"Dynamic min K", .number = sketch->min_k},
        {"M", .number = LEAST_WIDTH},
        {"N", .number = sketch->total},
        {"Epsilon", percent_text(arena, 2.296 / pow(sketch->min_k, 0.9723))},
        {"Epsilon PMF", percent_text(arena, 2.446 / pow(sketch->min_k, 0.9433))},
        {"Empty", sketch->total == 0 ? "true" : "false"},
        {"Estimation Mode", levels > 1 ? "true" : "false"},
        {"Levels", .number = levels},
        {"Level 0 Sorted", "false"},
        {"Capacity Items", .number = sketch->capacity},
        {"Retained Items", .number = sketch->retained},
        {"Free Space", .number = sketch->capacity - sketch->retained},
        {"ReadOnly", "false"},
        {"Updatable Storage Bytes", .number = 4 * (FULL_WORDS + levels + 1) +
                                              (sketch->capacity + 2) * layout_width(type->layout)},
        {"Compact Storage Bytes", .number = compact_form.length},
        {"Min Item", item_text(arena, sketch, type, sketch->least)},
        {"Max Item", item_text(arena, sketch, type, sketch->greatest)},
    };
    text_printf(out, "\n### KllKll%ssSketch Summary:\n",
                type->kind == TYPE_BIGINT  ? "Long"
                : type->kind == TYPE_FLOAT ? "Float"
                                           : "Double");
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        text_printf(out, "   %-23s: %s\n", lines[i].name,
                    lines[i].text
                        ? lines[i].text
                        : arena_printf(arena, "%llu", (unsigned long long)lines[i].number));
    text_add(out, "### End sketch summary\n");
}
