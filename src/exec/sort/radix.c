// A stable radix sort that reads keys one 64-bit word at a time. Rows are sorted by their first
// word, and only the runs that tie go on to the next, so most keys are never read in full.
#include "exec/sort/sort.h"
#include "vector/integers.h"
#include "vector/ordered_bits.h"

enum {
    INSERTION_ROWS = 24,
    RADIX_BITS = 8,
    STRING_STEP = 7, // bytes in a word; the eighth says how many of them are real
    PARALLEL_ROWS = 1 << 16,
    SPLITTERS = 127,
    BUCKETS = 2 * SPLITTERS + 2, // between splitters, and equal to each
    SLICES = 64,
    PREFETCH_ROWS = 32,
};

typedef struct {
    uint64_t word;
    uint32_t row;
    uint32_t bucket;
} Entry;

// Which word: of a key, word 0 says whether it is NULL, and the rest hold its value.
typedef struct {
    size_t key, word;
} Depth;

typedef struct {
    size_t start, count;
    Depth depth;
} Run;

typedef struct {
    const Vector **keys;
    const SortOrder *orders;
    size_t width;
    Entry *entries, *spare;
    uint32_t *rows; // the result
    Arena *arena;
    LIST(Run) small_runs; // their words are loaded
} Sorter;

static Depth depth_of_key(const Sorter *sorter, size_t key) {
    return (Depth){key, key < sorter->width && !sorter->keys[key]->validity};
}

// What follows for rows that tie on `word` at `depth`.
static Depth depth_after(const Sorter *sorter, Depth depth, uint64_t word) {
    Layout layout = sorter->keys[depth.key]->type->layout;
    SortOrder order = sorter->orders[depth.key];
    uint8_t length = (uint8_t)(order.descending ? ~word : word);
    bool has_more = depth.word == 0           ? word != order.nulls_last
                    : layout == LAYOUT_STRING ? length > STRING_STEP
                                              : layout == LAYOUT_INT128 && depth.word == 1;
    return has_more ? (Depth){depth.key, depth.word + 1} : depth_of_key(sorter, depth.key + 1);
}

INLINE uint64_t string_word(const View *view, size_t offset) {
    Str text = view_str(view);
    size_t rest = text.length - offset;
    uint64_t bytes = 0;
    if (rest > STRING_STEP)
        return (__builtin_bswap64(load_64(text.data + offset)) & ~UINT64_C(0xFF)) |
               (STRING_STEP + 1);
    copy_bytes(&bytes, text.data + offset, rest);
    return __builtin_bswap64(bytes) | rest;
}

INLINE uint64_t value_word(const void *data, size_t row, size_t word, Layout layout) {
    switch (layout) {
    case LAYOUT_FLOAT: return ordered_bits_of_double(((const float *)data)[row]);
    case LAYOUT_DOUBLE: return ordered_bits_of_double(((const double *)data)[row]);
    case LAYOUT_STRING: return string_word((const View *)data + row, (word - 1) * STRING_STEP);
    case LAYOUT_INT128:
        return word == 1 ? ordered_bits_of_integer((int64_t)(((const int128_t *)data)[row] >> 64))
                         : (uint64_t)((const int128_t *)data)[row];
    default: return ordered_bits_of_integer(integer_at(data, row, layout));
    }
}

INLINE bool load_loop(Entry *entries, size_t count, const void *data, size_t word, uint64_t flip,
                      Layout layout) {
    for (size_t i = 0; i < count; i++)
        entries[i].word = value_word(data, entries[i].row, word, layout) ^ flip;
    return true;
}

static void load_words(const Sorter *sorter, Run run) {
    const Vector *key = sorter->keys[run.depth.key];
    SortOrder order = sorter->orders[run.depth.key];
    Entry *entries = sorter->entries + run.start;
    size_t word = run.depth.word;
    uint64_t flip = order.descending ? UINT64_MAX : 0;
    if (word == 0) {
        for (size_t i = 0; i < run.count; i++)
            entries[i].word = bitmap_get(key->validity, entries[i].row) != order.nulls_last;
        return;
    }
    switch (key->type->layout) {
    case LAYOUT_FLOAT: load_loop(entries, run.count, key->data, word, flip, LAYOUT_FLOAT); break;
    case LAYOUT_DOUBLE: load_loop(entries, run.count, key->data, word, flip, LAYOUT_DOUBLE); break;
    case LAYOUT_STRING: load_loop(entries, run.count, key->data, word, flip, LAYOUT_STRING); break;
    case LAYOUT_INT128: load_loop(entries, run.count, key->data, word, flip, LAYOUT_INT128); break;
    default:
        FOR_INTEGER_LAYOUT(key->type->layout, load_loop, entries, run.count, key->data, word, flip);
    }
}

// A wide decimal's first word is little more than its sign, so its value is clamped instead.
static void load_clamped(Entry *entries, const Vector *key, uint64_t flip) {
    const int128_t *values = key->data;
    for (size_t i = 0; i < key->count; i++)
        entries[i].word =
            ordered_bits_of_integer((int64_t)MIN(MAX(values[i], INT64_MIN), INT64_MAX)) ^ flip;
}

const uint64_t *sort_scores(Arena *arena, const Vector *key, SortOrder order) {
    Sorter sorter = {&key, &order, 1, RAW_ARRAY(arena, Entry, key->count)};
    for (uint32_t i = 0; i < key->count; i++)
        sorter.entries[i] = (Entry){.row = i};
    if (key->type->layout == LAYOUT_INT128)
        load_clamped(sorter.entries, key, order.descending ? UINT64_MAX : 0);
    else if (key->type->kind != TYPE_VOID)
        load_words(&sorter, (Run){0, key->count, {.word = 1}});
    uint64_t *scores = RAW_ARRAY(arena, uint64_t, key->count);
    uint64_t of_null = order.nulls_last ? 0 : UINT64_MAX;
    for (size_t i = 0; i < key->count; i++)
        scores[i] = vector_is_valid(key, i) ? ~sorter.entries[i].word : of_null;
    return scores;
}

static void sort_by_insertion(Entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Entry moving = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1].word > moving.word; at--)
            entries[at] = entries[at - 1];
        entries[at] = moving;
    }
}

// Each pass spends its bits on the range that the words really cover.
static void sort_words(Entry *entries, Entry *spare, size_t count) {
    if (count <= INSERTION_ROWS) {
        sort_by_insertion(entries, count);
        return;
    }
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, entries[i].word);
        greatest = MAX(greatest, entries[i].word);
    }
    if (least == greatest)
        return;
    int shift = MAX(64 - __builtin_clzll(greatest - least) - RADIX_BITS, 0);
    uint32_t ends[(1 << RADIX_BITS) + 1] = {0};
    for (size_t i = 0; i < count; i++)
        ends[((entries[i].word - least) >> shift) + 1]++;
    for (size_t digit = 1; digit < COUNT_OF(ends); digit++)
        ends[digit] += ends[digit - 1];
    for (size_t i = 0; i < count; i++)
        spare[ends[(entries[i].word - least) >> shift]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
    for (size_t digit = 0, start = 0; shift > 0 && start < count; start = ends[digit++])
        if (ends[digit] - start > 1)
            sort_words(entries + start, spare + start, ends[digit] - start);
}

// Ties are mostly short, and each would wait for its own cache misses. So the values that follow
// `depth` are asked for from `*next` on, well past the tie that ends at `end`.
static void prefetch_ties(const Sorter *sorter, Run run, Depth depth, size_t end, size_t *next) {
    const Vector *key = sorter->keys[depth.key];
    const Entry *entries = sorter->entries + run.start;
    size_t width = layout_width(key->type->layout);
    for (*next = MAX(*next, end); *next < MIN(end + PREFETCH_ROWS, run.count); ++*next)
        __builtin_prefetch((const char *)key->data + entries[*next].row * width);
}

// Finishes a run whose words are loaded. It recurses only into ties of at most half its size, and
// loops on a larger one, so that long strings cannot use up the stack.
static void sort_run(const Sorter *sorter, Run run) {
    while (run.count > 1) {
        const Entry *entries = sorter->entries + run.start;
        sort_words(sorter->entries + run.start, sorter->spare + run.start, run.count);
        Run largest = {0};
        for (size_t start = 0, end, fetched = 0; start < run.count; start = end) {
            for (end = start + 1; end < run.count && entries[end].word == entries[start].word;)
                end++;
            if (end - start == 1)
                continue;
            Run tie = {run.start + start, end - start,
                       depth_after(sorter, run.depth, entries[start].word)};
            if (tie.depth.key == sorter->width)
                continue;
            prefetch_ties(sorter, run, tie.depth, end, &fetched);
            load_words(sorter, tie);
            if (2 * tie.count > run.count)
                largest = tie;
            else
                sort_run(sorter, tie);
        }
        run = largest;
    }
}

// ---- Cutting a large run into buckets that workers can sort on their own

typedef struct {
    Sorter *sorter;
    Run run;
    uint64_t splitters[SPLITTERS + 1];
    uint32_t places[SLICES][BUCKETS]; // first counts, then where each slice's share goes
} Split;

static Run slice_of(const Split *split, size_t slice) {
    size_t start = split->run.count * slice / SLICES, end = split->run.count * (slice + 1) / SLICES;
    return (Run){split->run.start + start, end - start, split->run.depth};
}

static Status load_slice(UNUSED Task *task, void *split, size_t slice) {
    load_words(((Split *)split)->sorter, slice_of(split, slice));
    return OK;
}

static void choose_splitters(Split *split) {
    enum { OVERSAMPLING = 8, SAMPLES = (SPLITTERS + 1) * OVERSAMPLING };
    Entry samples[SAMPLES], spare[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        samples[i] = split->sorter->entries[split->run.start + split->run.count * i / SAMPLES];
    sort_words(samples, spare, SAMPLES);
    for (size_t i = 0; i < SPLITTERS; i++)
        split->splitters[i] = samples[(i + 1) * OVERSAMPLING].word;
    split->splitters[SPLITTERS] = UINT64_MAX;
}

static Status count_slice(UNUSED Task *task, void *argument, size_t slice) {
    Split *split = argument;
    Run run = slice_of(split, slice);
    for (size_t i = run.start; i < run.start + run.count; i++) {
        Entry entry = split->sorter->entries[i];
        size_t below = 0;
#pragma GCC unroll 8
        for (size_t step = (SPLITTERS + 1) / 2; step > 0; step /= 2)
            below += step & -(size_t)(split->splitters[below + step - 1] < entry.word);
        entry.bucket = (uint32_t)(2 * below + (split->splitters[below] == entry.word));
        split->places[slice][entry.bucket]++;
        split->sorter->spare[i] = entry;
    }
    return OK;
}

static Status scatter_slice(UNUSED Task *task, void *argument, size_t slice) {
    Split *split = argument;
    Run run = slice_of(split, slice);
    const Entry *spare = split->sorter->spare;
    for (size_t i = run.start; i < run.start + run.count; i++)
        split->sorter->entries[split->places[slice][spare[i].bucket]++] = spare[i];
    return OK;
}

static Status split_run(Task *task, Sorter *sorter, Run run) {
    TRY(check_limits(task->ctx));
    if (run.count < PARALLEL_ROWS) {
        load_words(sorter, run);
        list_push(sorter->arena, &sorter->small_runs, run);
        return OK;
    }
    Split *split = NEW_ARRAY(sorter->arena, Split, 1);
    split->sorter = sorter;
    split->run = run;
    TRY(job_parallel(task, SLICES, load_slice, split));
    choose_splitters(split);
    TRY(job_parallel(task, SLICES, count_slice, split));
    uint32_t place = (uint32_t)run.start;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        for (size_t slice = 0; slice < SLICES; slice++) {
            uint32_t count = split->places[slice][bucket];
            split->places[slice][bucket] = place;
            place += count;
        }
    TRY(job_parallel(task, SLICES, scatter_slice, split));
    for (size_t bucket = 0, start = run.start; bucket < BUCKETS; bucket++) {
        Run part = {start, split->places[SLICES - 1][bucket] - start, run.depth};
        start += part.count;
        if (part.count > 1 && bucket % 2 == 0)
            list_push(sorter->arena, &sorter->small_runs, part);
        if (part.count <= 1 || bucket % 2 == 0)
            continue;
        part.depth = depth_after(sorter, run.depth, split->splitters[bucket / 2]);
        if (part.depth.key < sorter->width)
            TRY(split_run(task, sorter, part));
    }
    return OK;
}

static Status sort_small_run(UNUSED Task *task, void *sorter, size_t index) {
    sort_run(sorter, ((Sorter *)sorter)->small_runs.items[index]);
    return OK;
}

// Types with no words of their own are sorted by their normalized bytes.
static const Vector *sortable(Arena *arena, const Vector *key, size_t count) {
    Layout layout = key->type->layout;
    if (layout != LAYOUT_INTERVAL && layout <= LAYOUT_STRING && !key->type->collation)
        return key;
    Vector *encoded =
        vector_wrap(arena, &type_binary, vector_encode_keys(arena, &key, NULL, 1, count), count);
    encoded->validity = key->validity;
    return encoded;
}

static Status number_entries(UNUSED Task *task, void *sorter, size_t start, size_t end) {
    for (size_t i = start; i < end; i++)
        ((Sorter *)sorter)->entries[i].row = (uint32_t)i;
    return OK;
}

static Status copy_rows(UNUSED Task *task, void *argument, size_t start, size_t end) {
    const Sorter *sorter = argument;
    for (size_t i = start; i < end; i++)
        sorter->rows[i] = sorter->entries ? sorter->entries[i].row : (uint32_t)i;
    return OK;
}

Status sort_rows(Task *task, const Vector *const *keys, const SortOrder *orders, size_t width,
                 size_t count, Buffer *rows) {
    TRY(buffer_reserve(task->ctx, rows, count * sizeof(uint32_t), 0));
    Sorter sorter = {RAW_ARRAY(task->scratch, const Vector *, width), orders, width,
                     .rows = rows->data, .arena = task->scratch};
    AUTO(Buffer) memory = {0};
    if (width > 0) {
        TRY(buffer_reserve(task->ctx, &memory, 2 * count * sizeof(Entry), 0));
        sorter.entries = memory.data;
        sorter.spare = sorter.entries + count;
        for (size_t i = 0; i < width; i++)
            sorter.keys[i] = sortable(task->scratch, keys[i], count);
        TRY(job_parallel_rows(task, count, number_entries, &sorter));
        TRY(split_run(task, &sorter, (Run){0, count, depth_of_key(&sorter, 0)}));
        TRY(job_parallel(task, sorter.small_runs.count, sort_small_run, &sorter));
    }
    return job_parallel_rows(task, count, copy_rows, &sorter);
}
