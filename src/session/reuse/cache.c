#include "session/reuse/cache.h"

#include "plan/rewrite.h"
#include "session/tables/view_plan.h"
#include "sources/files/input_files.h"
#include "sources/lake/lake.h"

#include <stdlib.h>

typedef struct Entry {
    struct Entry *next;
    Arena *arena;
    uint64_t id, digest;
    StorageLevel level;
    const Session *session; // NULL for a lasting table or view
    PlanId plan_id;
    uint64_t revision; // the session's
    bool is_deterministic;
    bool is_private; // it reads a system table, whose rows differ from one user to the next
    NameList reads;  // tables and paths
    KeptRows *rows;
    uint64_t refresh_count;
} Entry;

struct Cache {
    MemoryPool *pool;
    pthread_mutex_t mutex;
    Entry *entries;
    uint64_t epoch;
};

Cache *cache_new(MemoryPool *pool) {
    Cache *cache = heap_allocate(sizeof *cache);
    *cache = (Cache){pool, PTHREAD_MUTEX_INITIALIZER};
    return cache;
}

void cache_free(Cache *cache) {
    cache_remove_all(cache);
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

bool cache_is_empty(Cache *cache) {
    LOCKED(&cache->mutex);
    return !cache->entries;
}

uint64_t cache_epoch(Cache *cache) {
    LOCKED(&cache->mutex);
    return cache->epoch;
}

// ---- Finding

static Cache *cache_of(const Query *query) { return query->session->engine->cache; }

static bool is_hidden_from(const Entry *entry, const Query *query) {
    return entry->is_private && entry->session != query->session;
}

static Entry *entry_with_id(const Cache *cache, uint64_t id) {
    Entry *entry = cache->entries;
    while (entry && entry->id != id)
        entry = entry->next;
    return entry;
}

// Another DataFrame that is spelled alike could mean something else once the session has changed.
static bool entry_serves(const Entry *entry, const Query *query, const Spec *spec) {
    bool is_same = spec->plan_id.present && entry->plan_id.present &&
                   spec->plan_id.value == entry->plan_id.value;
    return spec->kind == SPEC_TABLE || is_same ||
           (entry->is_deterministic && entry->revision == query->session->revision);
}

static uint64_t find_entry(const Query *query, const Spec *spec, uint64_t digest) {
    for (const Entry *entry = cache_of(query)->entries; entry; entry = entry->next)
        if (entry->digest == digest && !is_hidden_from(entry, query) &&
            entry_serves(entry, query, spec))
            return entry->id;
    return 0;
}

uint64_t cache_find(Query *query, const Spec *spec, uint64_t digest) {
    LOCKED(&cache_of(query)->mutex);
    return find_entry(query, spec, digest);
}

StorageLevel cache_level(Cache *cache, uint64_t id) {
    LOCKED(&cache->mutex);
    const Entry *entry = entry_with_id(cache, id);
    return entry ? entry->level : (StorageLevel){.replication = 1};
}

// ---- Adding

static Status note_scan(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    NameList *reads = rewriter->state;
    list_push(ctx->arena, reads, (*slot)->scan.name);
    const char *root;
    if (source_is_files((*slot)->scan.source) && path_resolve(ctx, (*slot)->scan.name, &root) == OK)
        list_push(ctx->arena, reads, root);
    if (source_lake((*slot)->scan.source))
        list_push(ctx->arena, reads, source_lake((*slot)->scan.source)->location);
    source_add_files(ctx->arena, (*slot)->scan.source, reads);
    return OK;
}

static Status find_reads(Ctx *ctx, const Plan *plan, NameList *out) {
    return rewrite_plan(&(Rewriter){ctx, BIT(PLAN_SCAN), .on_plan = note_scan, .state = out},
                        (Plan **)&plan);
}

static Status note_system_table(Rewriter *rewriter, Plan **slot) {
    *(bool *)rewriter->state |= source_is_system((*slot)->scan.source);
    return OK;
}

static Status reads_system_table(Ctx *ctx, const Plan *plan, bool *out) {
    *out = false;
    return rewrite_plan(
        &(Rewriter){ctx, BIT(PLAN_SCAN), .on_plan = note_system_table, .state = out},
        (Plan **)&plan);
}

static void add_reads(Entry *entry, NameList reads) {
    Map known = {entry->arena};
    FOR_EACH (read, entry->reads)
        *map_slot(&known, str_of(*read)) = entry;
    FOR_EACH (read, reads)
        if (!map_get(&known, str_of(*read)))
            list_push(entry->arena, &entry->reads, name_copy(entry->arena, *read));
}

Status cache_add(Query *query, const Spec *spec, uint64_t digest, const Plan *plan,
                 StorageLevel level) {
    Ctx *ctx = &query->ctx;
    Cache *cache = cache_of(query);
    NameList reads = {0};
    bool is_private;
    TRY(find_reads(ctx, plan, &reads));
    TRY(reads_system_table(ctx, plan, &is_private));
    FOR_EACH (table, query->reads.tables) {
        list_push(ctx->arena, &reads, full_name_dotted(ctx, (*table)->name));
        if ((*table)->location)
            list_push(ctx->arena, &reads, (*table)->location);
    }
    bool lasts =
        spec->kind == SPEC_TABLE && query->reads.tables.count > 0 && query->reads.views.count == 0;
    LOCKED(&cache->mutex);
    if (find_entry(query, spec, digest))
        return OK;
    Arena *arena = arena_create(cache->pool);
    cache->entries = NEW(arena, Entry, cache->entries, arena, column_new_id(), digest, level,
                         lasts ? NULL : query->session, spec->plan_id, query->session->revision,
                         !plan_has_flag(plan, NONDETERMINISTIC), is_private);
    add_reads(cache->entries, reads);
    return OK;
}

// ---- Rows

// A copy of the entry, whose rows then last as long as the query. Its id is 0 if there is none.
static Entry borrow_entry(Query *query, uint64_t id) {
    LOCKED(&cache_of(query)->mutex);
    const Entry *entry = entry_with_id(cache_of(query), id);
    if (!entry || is_hidden_from(entry, query)) // a global view may carry another session's id
        return (Entry){0};
    if (entry->rows)
        arena_depend_on(query->ctx.arena, kept_rows_arena(entry->rows));
    return *entry;
}

// They are not kept if their data changed while they were read.
static void offer_rows(Cache *cache, const Entry *before, KeptRows *rows, NameList reads) {
    LOCKED(&cache->mutex);
    Entry *entry = entry_with_id(cache, before->id);
    if (!entry || entry->rows || entry->refresh_count != before->refresh_count)
        return;
    arena_retain(kept_rows_arena(rows));
    entry->rows = rows;
    add_reads(entry, reads);
}

Status cache_rows(Query *query, uint64_t id, Plan *plan, KeptRows **out) {
    Entry entry = borrow_entry(query, id);
    *out = entry.rows;
    if (entry.rows || !plan || !(entry.level.in_memory || entry.level.on_disk))
        return OK;
    if (entry.refresh_count >
        0) // the plan may be a view's, whose files were listed when it was made
        TRY(plan_with_paths_relisted(&query->ctx, plan, &plan));
    NameList reads = {0};
    TRY(find_reads(&query->ctx, plan, &reads));
    TRY(query_keep_rows(query, plan, !entry.level.in_memory, out));
    offer_rows(cache_of(query), &entry, *out, reads);
    return OK;
}

// ---- Forgetting

typedef bool EntryTest(const Entry *entry, const void *argument);

static void forget(Cache *cache, EntryTest *test, const void *argument, bool keeps_entry) {
    LOCKED(&cache->mutex);
    for (Entry **link = &cache->entries, *entry; (entry = *link);) {
        bool is_chosen = !test || test(entry, argument);
        if (is_chosen && entry->rows)
            arena_release(kept_rows_arena(entry->rows));
        if (is_chosen) {
            entry->rows = NULL;
            entry->refresh_count++;
            cache->epoch += keeps_entry;
        }
        if (is_chosen && !keeps_entry) {
            *link = entry->next;
            arena_release(entry->arena);
        } else {
            link = &entry->next;
        }
    }
}

static bool has_id(const Entry *entry, const void *id) {
    return entry->id == *(const uint64_t *)id;
}
static bool is_of_session(const Entry *entry, const void *session) {
    return entry->session == session;
}

static bool reads_from(const Entry *entry, const void *what) {
    FOR_EACH (read, entry->reads)
        if (path_within(*read, what))
            return true;
    return false;
}

void cache_refresh(Cache *cache, uint64_t id) { forget(cache, has_id, &id, true); }
void cache_remove(Cache *cache, uint64_t id) { forget(cache, has_id, &id, false); }
void cache_remove_all(Cache *cache) { forget(cache, NULL, NULL, false); }
void cache_remove_session(Cache *cache, const Session *session) {
    forget(cache, is_of_session, session, false);
}
void cache_refresh_readers(Cache *cache, const char *what) {
    forget(cache, reads_from, what, true);
}
void cache_remove_readers(Cache *cache, const char *what) {
    forget(cache, reads_from, what, false);
}
