#include "exec/aggregate/groups.h"

#include "exec/keys.h"
#include "vector/gather.h"
#include "vector/integers.h"
#include "vector/selection.h"

enum { LEAST_SLOT_BITS = 6, CACHED_SLOT_BITS = 15, PREFETCH_DISTANCE = 16 };

// Some rows of a batch that are being looked up by hash.
typedef struct {
    const Vector *const *values;
    const Vector **keys;
    uint32_t *hashes;
    uint32_t *slots; // where each row's search has got to
    uint32_t *groups;
} Search;

static void start_columns(GroupTable *table) {
    TypeList types = table->layout->key_types;
    table->keys = RAW_ARRAY(table->arena, Vector *, types.count);
    table->values = RAW_ARRAY(table->arena, Vector *, types.count);
    for (size_t i = 0; i < types.count; i++) {
        table->values[i] = table->keys[i] = vector_new(table->arena, key_type(types.items[i]), 0);
        if (key_needs_encoding(types.items[i]))
            table->values[i] = vector_new(table->arena, types.items[i], 0);
    }
    table->is_rising = types.count == 1 && layout_is_integer(types.items[0]->layout);
}

GroupTable group_table_new(Ctx *ctx, const GroupLayout *layout) {
    GroupTable table = {layout, ctx, arena_create(ctx->pool),
                        .codes = key_codes_new(ctx->arena, layout->key_types.count)};
    start_columns(&table);
    return table;
}

void GroupTable_cleanup(GroupTable *table) {
    arena_release(table->arena);
    buffer_free(&table->states);
    buffer_free(&table->hashes);
    buffer_free(&table->slots);
    KeyCodes_cleanup(&table->codes);
    *table = (GroupTable){0};
}

void group_table_clear(GroupTable *table) {
    arena_reset(table->arena);
    table->count = table->hashed = table->slot_bits = 0;
    key_codes_forget(&table->codes);
    start_columns(table);
}

static Status add_groups(GroupTable *table, const Vector *const *keys, const Vector *const *values,
                         const uint32_t *rows, size_t count) {
    size_t size = table->layout->state_size;
    TRY(buffer_reserve(table->ctx, &table->states, (table->count + count) * size,
                       table->count * size));
    memset((char *)table->states.data + table->count * size, 0, count * size);
    for (size_t i = 0; i < table->layout->key_types.count; i++) {
        vector_append_rows(table->arena, table->keys[i], keys[i], rows, count);
        if (table->values[i] != table->keys[i])
            vector_append_rows(table->arena, table->values[i], values[i], rows, count);
    }
    table->count += count;
    return OK;
}

// ---- Rising keys

static bool keeps_rising(const GroupTable *table, const int64_t *values, size_t count) {
    unsigned falls =
        table->count > 0 && values[0] < vector_integer(table->keys[0], table->count - 1);
    for (size_t i = 1; i < count; i++)
        falls |= values[i] < values[i - 1];
    return !falls;
}

static Status find_rising(GroupTable *table, Arena *scratch, const Vector *key,
                          const int64_t *values, uint32_t *groups) {
    uint32_t *firsts = selection_buffer(scratch, key->count), last = (uint32_t)table->count - 1;
    size_t added = table->count == 0 || values[0] != vector_integer(table->keys[0], last);
    firsts[0] = 0;
    groups[0] = last + (uint32_t)added;
    for (uint32_t i = 1, count = (uint32_t)key->count; i < count; i++) {
        firsts[added] = i;
        added += values[i] != values[i - 1];
        groups[i] = last + (uint32_t)added;
    }
    return add_groups(table, &key, &key, firsts, added);
}

// ---- Hashing

static void hash_rows(Arena *scratch, const Vector *const *keys, size_t width, size_t start,
                      size_t count, uint32_t *out) {
    uint64_t *hashes = RAW_ARRAY(scratch, uint64_t, count);
    keys_hash(keys, width, start, count, hashes);
    for (size_t i = 0; i < count; i++)
        out[i] = (uint32_t)(hashes[i] >> 32);
}

static Status reserve_hashes(GroupTable *table, size_t count) {
    return buffer_reserve(table->ctx, &table->hashes, count * sizeof(uint32_t),
                          table->hashed * sizeof(uint32_t));
}

Status group_table_hash_all(GroupTable *table, Arena *scratch) {
    TRY(reserve_hashes(table, table->count));
    ArenaMark mark = arena_mark(scratch);
    while (table->hashed < table->count) {
        size_t count = MIN(table->count - table->hashed, BATCH_ROWS);
        hash_rows(scratch, (const Vector **)table->keys, table->layout->key_types.count,
                  table->hashed, count, (uint32_t *)table->hashes.data + table->hashed);
        table->hashed += count;
        arena_rewind(scratch, mark);
    }
    return OK;
}

INLINE uint64_t slot_entry(uint32_t hash, size_t group) {
    return (uint64_t)hash << 32 | (group + 1);
}

// Keeps the slots at most half full with `extra` more groups.
static Status make_room(GroupTable *table, Arena *scratch, size_t extra) {
    size_t wanted = 2 * (table->count + extra);
    if (wanted > INT32_MAX)
        return raise_out_of_memory(table->ctx, wanted * sizeof(uint64_t));
    if (table->slot_bits > 0 && wanted <= BIT(table->slot_bits))
        return OK;
    TRY(group_table_hash_all(table, scratch));
    unsigned bits = 64 - (unsigned)__builtin_clzll(wanted);
    table->slot_bits = MAX(bits + (table->slot_bits > 0 && bits < 20), LEAST_SLOT_BITS);
    size_t size = sizeof(uint64_t) << table->slot_bits, mask = BIT(table->slot_bits) - 1;
    TRY(buffer_reserve(table->ctx, &table->slots, size, 0));
    uint64_t *slots = memset(table->slots.data, 0, size);
    const uint32_t *hashes = table->hashes.data;
    unsigned shift = 32 - table->slot_bits;
    for (size_t group = 0; group < table->count; group++) {
        __builtin_prefetch(
            &slots[hashes[MIN(group + PREFETCH_DISTANCE, table->count - 1)] >> shift], 1);
        size_t slot = hashes[group] >> shift;
        while (slots[slot] != 0)
            slot = (slot + 1) & mask;
        slots[slot] = slot_entry(hashes[group], group);
    }
    return OK;
}

// Moves each pending row on to a slot with its hash, or claims an empty one. The rows that made
// groups go to `added`, and the rest stay pending, to be compared.
static size_t claim_slots(GroupTable *table, Search *search, uint32_t *pending,
                          size_t *pending_count, uint32_t *added) {
    uint64_t *slots = table->slots.data;
    uint32_t *group_hashes = table->hashes.data;
    size_t mask = BIT(table->slot_bits) - 1, next = table->count, kept = 0, count = *pending_count;
    bool prefetches = table->slot_bits > CACHED_SLOT_BITS;
    for (size_t i = 0; i < count; i++) {
        if (prefetches && i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(&slots[search->slots[pending[i + PREFETCH_DISTANCE]]], 1);
        uint32_t row = pending[i], hash = search->hashes[row];
        size_t slot = search->slots[row];
        while (slots[slot] != 0 && slots[slot] >> 32 != hash)
            slot = (slot + 1) & mask;
        if (slots[slot] == 0) {
            slots[slot] = slot_entry(hash, next);
            group_hashes[next] = hash;
            added[next++ - table->count] = row;
        } else {
            search->slots[row] = (uint32_t)((slot + 1) & mask);
            pending[kept++] = row;
        }
        search->groups[row] = (uint32_t)slots[slot] - 1;
    }
    *pending_count = kept;
    return next - table->count;
}

// Leaves pending only the rows whose group turned out to have another key.
static size_t keep_mismatches(const GroupTable *table, Arena *scratch, const Search *search,
                              uint32_t *pending, size_t count) {
    uint32_t *candidates = selection_buffer(scratch, count);
    uint8_t *matches = memset(arena_allocate(scratch, count), 1, count);
    gather_values(candidates, search->groups, sizeof *candidates, pending, count);
    for (size_t i = 0; i < table->layout->key_types.count; i++)
        key_match(search->keys[i], pending, table->keys[i], candidates, count, matches);
    size_t kept = 0;
    for (const uint8_t *at = matches; (at = memchr(at, 0, count - (size_t)(at - matches))); at++)
        pending[kept++] = pending[at - matches];
    return kept;
}

static Status find_by_hash(GroupTable *table, Arena *scratch, const Vector *const *values,
                           size_t count, uint32_t *groups) {
    size_t width = table->layout->key_types.count;
    Search search = {values, RAW_ARRAY(scratch, const Vector *, width),
                     selection_buffer(scratch, count), selection_buffer(scratch, count), groups};
    for (size_t i = 0; i < width; i++)
        search.keys[i] = key_normalize(scratch, values[i]);
    hash_rows(scratch, search.keys, width, 0, count, search.hashes);
    TRY(make_room(table, scratch, count));
    TRY(reserve_hashes(table, table->count + count));
    for (size_t i = 0; i < count; i++)
        search.slots[i] = search.hashes[i] >> (32 - table->slot_bits);
    uint32_t *pending = selection_range(scratch, 0, count),
             *added = selection_buffer(scratch, count);
    while (count > 0) {
        size_t added_count = claim_slots(table, &search, pending, &count, added);
        TRY(add_groups(table, search.keys, values, added, added_count));
        table->hashed = table->count;
        count = keep_mismatches(table, scratch, &search, pending, count);
    }
    return OK;
}

// ---- Codes

static Status find_by_code(GroupTable *table, Arena *scratch, const Vector *const *keys,
                           size_t count, const uint32_t *codes, uint32_t *groups) {
    uint32_t *known = table->codes.groups.data;
    gather_values(groups, known, sizeof *groups, codes, count);
    uint8_t *is_new = RAW_ARRAY(scratch, uint8_t, count);
    for (size_t i = 0; i < count; i++)
        is_new[i] = groups[i] == NO_GROUP;
    if (!memchr(is_new, 1, count))
        return OK;
    Selection missed = selection_of_flags(scratch, (Selection){NULL, count}, is_new);
    // Only the first row with each new code is hashed.
    uint32_t *firsts = selection_buffer(scratch, missed.count);
    size_t first_count = 0;
    for (size_t i = 0; i < missed.count; i++) {
        uint32_t row = firsts[first_count] = selection_row(missed, i);
        first_count += known[codes[row]] == NO_GROUP;
        known[codes[row]] = 0;
    }
    Batch rows = {count, table->layout->key_types.count, (const Vector **)keys};
    rows = batch_take(scratch, &rows, firsts, first_count);
    uint32_t *found = selection_buffer(scratch, first_count);
    TRY(find_by_hash(table, scratch, rows.columns, first_count, found));
    for (size_t i = 0; i < first_count; i++)
        known[codes[firsts[i]]] = found[i];
    gather_values(groups, known, sizeof *groups, codes, count);
    return OK;
}

Status group_table_find(GroupTable *table, Arena *scratch, const Vector *const *keys, size_t count,
                        const uint32_t **out) {
    uint32_t *groups = selection_buffer(scratch, count);
    *out = groups;
    if (table->is_rising) {
        const Vector *key = vector_flatten(scratch, keys[0]);
        const int64_t *values = vector_widen_integers(scratch, key);
        table->is_rising = !key->validity && keeps_rising(table, values, count);
        if (table->is_rising)
            return find_rising(table, scratch, key, values, groups);
    }
    const uint32_t *codes;
    TRY(key_codes_compute(table->ctx, &table->codes, scratch, keys, count, &codes));
    return codes ? find_by_code(table, scratch, keys, count, codes, groups)
                 : find_by_hash(table, scratch, keys, count, groups);
}
