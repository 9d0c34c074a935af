#include "streaming/state.h"

#include "base/hash.h"

#include <stdlib.h>

enum { FIRST_BUCKET_COUNT = 64, BLOCK_UNIT = 64, FRAME_SIZE = 256 << 10 };
enum { RECORD_END, RECORD_ADD, RECORD_REMOVE };

static size_t block_size(size_t key_size, size_t value_size) {
    return round_up(sizeof(StateEntry) + key_size + value_size, BLOCK_UNIT);
}

static size_t entry_size(const StateEntry *entry) {
    return block_size(entry->key_size, entry->value_size);
}

// They are chained by `older`.
static void free_entries(MemoryPool *pool, StateEntry *entry) {
    for (StateEntry *older; entry; entry = older) {
        older = entry->older;
        pool_release(pool, entry, entry_size(entry));
    }
}

static void state_free(void *argument) {
    StateStore *store = argument;
    free_entries(store->pool, store->newest);
    free_entries(store->pool, store->removed);
    buffer_free(&store->buckets);
    buffer_free(&store->heap);
}

StateStore *state_new(Ctx *ctx) {
    StateStore *store = NEW(ctx->arena, StateStore, ctx->pool);
    arena_defer(ctx->arena, state_free, store);
    return store;
}

// ---- By key

static uint32_t hash_key(Str key) { return (uint32_t)(hash_bytes(key) >> 32); }

static StateEntry **bucket_of(const StateStore *store, uint32_t hash) {
    return (StateEntry **)store->buckets.data + (hash & (store->bucket_count - 1));
}

static StateEntry *find_from(StateEntry *entry, uint32_t hash, Str key) {
    while (entry && (entry->hash != hash || !str_equal(entry_key(entry), key)))
        entry = entry->next;
    return entry;
}

StateEntry *state_find(const StateStore *store, Str key) {
    uint32_t hash = hash_key(key);
    return store->count > 0 ? find_from(*bucket_of(store, hash), hash, key) : NULL;
}

StateEntry *state_find_next(const StateEntry *entry) {
    return find_from(entry->next, entry->hash, entry_key(entry));
}

static void put_in_bucket(StateStore *store, StateEntry *entry) {
    entry->link = bucket_of(store, entry->hash);
    entry->next = *entry->link;
    if (entry->next)
        entry->next->link = &entry->next;
    *entry->link = entry;
}

static Status make_room(Ctx *ctx, StateStore *store) {
    if (store->count < store->bucket_count)
        return OK;
    size_t count = MAX(2 * store->bucket_count, FIRST_BUCKET_COUNT);
    if (count > UINT32_MAX)
        return raise_error(ctx, E_COLLECTION_SIZE_LIMIT_EXCEEDED,
                           "An operator's state cannot have more than %zu rows.", store->count);
    size_t size = count * sizeof(StateEntry *);
    TRY(buffer_reserve(ctx, &store->heap, size, store->count * sizeof(StateEntry *)));
    TRY(buffer_reserve(ctx, &store->buckets, size, 0));
    memset(store->buckets.data, 0, size);
    store->bucket_count = count;
    for (StateEntry *entry = store->oldest; entry; entry = entry->newer)
        put_in_bucket(store, entry);
    return OK;
}

// ---- By expiry

static bool expires_before(const StateEntry *a, const StateEntry *b) {
    return a->expiry != b->expiry ? a->expiry < b->expiry : a->serial < b->serial;
}

// Fills the hole at `place` in the heap, moving it up or down to where `entry` belongs.
static void put_in_heap(StateStore *store, StateEntry *entry, size_t place) {
    StateEntry **heap = store->heap.data;
    for (;;) {
        size_t other = 2 * place + 1;
        if (other + 1 < store->count && expires_before(heap[other + 1], heap[other]))
            other++;
        if (place > 0 && expires_before(entry, heap[(place - 1) / 2]))
            other = (place - 1) / 2;
        else if (other >= store->count || !expires_before(heap[other], entry))
            break;
        heap[place] = heap[other];
        heap[place]->heap_place = (uint32_t)place;
        heap[other] = entry;
        place = other;
    }
    heap[place] = entry;
    entry->heap_place = (uint32_t)place;
}

StateEntry *state_first_to_expire(const StateStore *store, int64_t by) {
    StateEntry *first = store->count > 0 ? *(StateEntry **)store->heap.data : NULL;
    return first && first->expiry <= by && first->expiry != NEVER ? first : NULL;
}

// ---- Changing

Status state_add(Ctx *ctx, StateStore *store, Str key, Str value, int64_t expiry) {
    if (key.length + value.length > INT32_MAX)
        return raise_error(ctx, E_COLLECTION_SIZE_LIMIT_EXCEEDED,
                           "The state of one key cannot be larger than 2 GiB.");
    TRY(make_room(ctx, store));
    size_t size = block_size(key.length, value.length);
    StateEntry *entry = pool_allocate(store->pool, size);
    if (!entry)
        return raise_out_of_memory(ctx, size);
    *entry = (StateEntry){.older = store->newest,
                          .serial = store->next_serial++,
                          .expiry = expiry,
                          .hash = hash_key(key),
                          .key_size = (uint32_t)key.length,
                          .value_size = (uint32_t)value.length};
    copy_bytes(entry->bytes, key.data, key.length);
    copy_bytes(entry->bytes + key.length, value.data, value.length);
    *(store->newest ? &store->newest->newer : &store->oldest) = entry;
    store->newest = entry;
    store->size += size;
    store->changed_size += size;
    put_in_bucket(store, entry);
    put_in_heap(store, entry, store->count++);
    return OK;
}

void state_remove(StateStore *store, StateEntry *entry) {
    *entry->link = entry->next;
    if (entry->next)
        entry->next->link = entry->link;
    *(entry->older ? &entry->older->newer : &store->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &store->newest) = entry->older;
    StateEntry *last = ((StateEntry **)store->heap.data)[--store->count];
    if (last != entry)
        put_in_heap(store, last, entry->heap_place);
    store->size -= entry_size(entry);
    store->changed_size += sizeof entry->serial;
    entry->older = store->removed;
    store->removed = entry;
}

size_t state_remove_expired(StateStore *store, int64_t by) {
    size_t before = store->count;
    for (StateEntry *entry; (entry = state_first_to_expire(store, by));)
        state_remove(store, entry);
    return before - store->count;
}

void state_settle(StateStore *store) {
    free_entries(store->pool, store->removed);
    store->removed = NULL;
    store->first_new_serial = store->next_serial;
    store->changed_size = 0;
}

// ---- Saving. A store has frames of its own, and no record is split between two.

static Status begin_record(FrameWriter *writer, char kind, int64_t serial) {
    if (writer->frame.length >= FRAME_SIZE)
        TRY(frames_end_frame(writer));
    text_push(&writer->frame, kind);
    bytes_put_integer(&writer->frame, serial);
    return OK;
}

Status state_save(const StateStore *store, bool is_whole, FrameWriter *writer) {
    const StateEntry *first = is_whole ? store->oldest : NULL;
    if (!is_whole) {
        for (const StateEntry *entry = store->removed; entry; entry = entry->older)
            if (entry->serial < store->first_new_serial)
                TRY(begin_record(writer, RECORD_REMOVE, entry->serial));
        for (const StateEntry *entry = store->newest;
             entry && entry->serial >= store->first_new_serial; entry = entry->older)
            first = entry;
    }
    for (const StateEntry *entry = first; entry; entry = entry->newer) {
        TRY(begin_record(writer, RECORD_ADD, entry->serial));
        bytes_put_integer(&writer->frame, entry->expiry);
        bytes_put_string(&writer->frame, entry_key(entry));
        bytes_put_string(&writer->frame, entry_value(entry));
    }
    TRY(begin_record(writer, RECORD_END, store->next_serial));
    return frames_end_frame(writer);
}

// ---- Loading

typedef struct {
    int64_t serial;
    StateEntry *entry; // NULL once it is removed
} Place;

static int compare_places(const void *a, const void *b) {
    return COMPARE(((const Place *)a)->serial, ((const Place *)b)->serial);
}

static Status load_removal(StateStore *store, StateLoader *loader, FrameReader *reader,
                           int64_t serial) {
    Place *place = loader->count == 0 ? NULL
                                      : bsearch(&(Place){serial}, loader->places.data,
                                                loader->count, sizeof(Place), compare_places);
    if (!place || !place->entry)
        return raise_damaged(reader, "it removes a row that is not there");
    state_remove(store, place->entry);
    place->entry = NULL;
    return OK;
}

static Status load_addition(StateStore *store, StateLoader *loader, FrameReader *reader) {
    int64_t expiry = bytes_take_integer(&reader->frame);
    Str key = bytes_take_string(&reader->frame), value = bytes_take_string(&reader->frame);
    size_t used = loader->count * sizeof(Place);
    TRY(buffer_reserve(reader->ctx, &loader->places, used + sizeof(Place), used));
    TRY(state_add(reader->ctx, store, key, value, expiry));
    ((Place *)loader->places.data)[loader->count++] = (Place){store->newest->serial, store->newest};
    return OK;
}

Status state_load(StateStore *store, StateLoader *loader, FrameReader *reader) {
    ByteReader *frame = &reader->frame;
    TRY(frames_next(reader));
    for (;;) {
        if (frame->rest.length == 0)
            TRY(frames_next(reader));
        Str kind = bytes_take(frame, 1);
        int64_t serial = bytes_take_integer(frame);
        if (frame->is_short || (uint8_t)*kind.data > RECORD_REMOVE)
            return raise_damaged(reader, "it has a record of no known kind");
        if (*kind.data == RECORD_REMOVE) {
            TRY(load_removal(store, loader, reader, serial));
            continue;
        }
        if (serial < store->next_serial || serial > INT64_MAX / 2)
            return raise_damaged(reader, "it does not follow the file before it");
        store->next_serial = serial;
        if (*kind.data == RECORD_END)
            break;
        TRY(load_addition(store, loader, reader));
    }
    state_settle(store);
    return OK;
}
