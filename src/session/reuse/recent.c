#include "session/reuse/recent.h"

#include "base/hash.h"
#include "base/log.h"
#include "eval/evaluator.h"
#include "plan/digest.h"
#include "plan/rewrite.h"
#include "sources/files/input_files.h"
#include "types/type_json.h"

#include <stdlib.h>

enum {
    KEPT_FINDINGS = 16,
    LARGEST_BUDGET = 64 << 20,
    MOST_GENERATIONS = 64,
    QUARTER_HOUR = 15 * 60 * 1000000, // every zone's midnight falls on one
    SETTLING_TIME = 2 * 1000000,      // within it, a file may change again and keep its time
};

// An analysed relation, or rows. A relation lives in the arena of the query that analysed it, which
// keeps that of the relation which it took up, and so on back.
typedef struct {
    Arena *arena;
    uint64_t key, stamp;
    size_t size, generation; // of all those arenas
    const Resolved *resolved;
    TableList tables; // that the relation reads
    Batch rows;
} Finding;

struct Recent {
    pthread_mutex_t mutex;
    Finding findings[KEPT_FINDINGS]; // the last used comes first
    size_t count;
};

Recent *recent_new(void) {
    Recent *recent = heap_allocate(sizeof *recent);
    recent->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return recent;
}

void recent_free(Recent *recent) {
    for (size_t i = 0; i < recent->count; i++)
        arena_release(recent->findings[i].arena);
    pthread_mutex_destroy(&recent->mutex);
    free(recent);
}

// ---- Keeping and forgetting

uint64_t recent_stamp(Session *session) {
    return hash_mix(session->revision + session->losses + session->engine->commands_run,
                    (uint64_t)(clock_epoch_microseconds() / QUARTER_HOUR));
}

static void forget(Recent *recent, uint64_t stamp, bool keeps_relations) {
    LOCKED(&recent->mutex);
    size_t kept = 0;
    for (size_t i = 0; i < recent->count; i++) {
        Finding finding = recent->findings[i];
        if (finding.stamp == stamp && (keeps_relations || !finding.resolved))
            recent->findings[kept++] = finding;
        else
            arena_release(finding.arena);
    }
    recent->count = kept;
}

void recent_drop_stale(Session *session) { forget(session->recent, recent_stamp(session), true); }

static size_t budget_of(const MemoryPool *pool) {
    size_t limit = pool_limit(pool);
    return pool_used(pool) > limit / 3 ? 0 : MIN(limit / 64, (size_t)LARGEST_BUDGET);
}

static void put_first(Recent *recent, size_t replaced, Finding finding) {
    memmove(recent->findings + 1, recent->findings, replaced * sizeof finding);
    recent->findings[0] = finding;
}

// Shared arenas are counted each time, so the findings take less than the budget.
static void remember(Query *query, Finding finding) {
    Recent *recent = query->session->recent;
    size_t budget = budget_of(query->ctx.pool), size = finding.size, kept = 0;
    if (size > budget)
        return;
    LOCKED(&recent->mutex);
    while (kept < MIN(recent->count, (size_t)KEPT_FINDINGS - 1) &&
           (size += recent->findings[kept].size) <= budget)
        kept++;
    for (size_t i = kept; i < recent->count; i++)
        arena_release(recent->findings[i].arena);
    arena_retain(finding.arena);
    put_first(recent, kept, finding);
    recent->count = kept + 1;
}

// It then lasts as long as the query. Its arena is NULL if there is none.
static Finding recall(Query *query, uint64_t key) {
    Recent *recent = query->session->recent;
    LOCKED(&recent->mutex);
    for (size_t i = 0; i < recent->count; i++) {
        Finding finding = recent->findings[i];
        if (finding.key == key && finding.stamp == query->stamp) {
            put_first(recent, i, finding);
            arena_depend_on(query->ctx.arena, finding.arena);
            return finding;
        }
    }
    return (Finding){0};
}

static bool is_dataframe(const Spec *spec) { return spec->plan_id.present && spec->digest; }

static uint64_t key_of(const Spec *spec) {
    return hash_mix(spec->digest, (uint64_t)spec->plan_id.value);
}

// ---- Relations

// Another process may share the catalog.
static Status check_unchanged(Query *query, const Table *table, bool *out) {
    Ctx *ctx = &query->ctx;
    Table *now;
    TRY(table_find(ctx, query_catalog(query), table->name, &now));
    *out = now && now->created_at == table->created_at && !table_is_view(now);
    if (!*out)
        return OK;
    Text was = {ctx->arena}, is = {ctx->arena};
    TRY(type_to_json(ctx, &was, table->schema));
    TRY(type_to_json(ctx, &is, now->schema));
    *out = str_equal(text_str(&was), text_str(&is));
    return OK;
}

// Finds the known relation that is nearest to the top, or leaves `known` empty.
static Status find_known(Query *query, const Spec *top, KnownRelation *known, Finding *out) {
    Arena *arena = query->ctx.arena;
    SpecList waiting = LIST_OF(arena, SpecList, (Spec *)top);
    for (size_t next = 0; next < waiting.count; next++) {
        const Spec *spec = waiting.items[next];
        Finding finding = is_dataframe(spec) ? recall(query, key_of(spec)) : (Finding){0};
        if (!finding.resolved) {
            list_extend(arena, &waiting, spec->inputs);
            continue;
        }
        bool is_unchanged = true;
        for (size_t i = 0; is_unchanged && i < finding.tables.count; i++)
            TRY(check_unchanged(query, finding.tables.items[i], &is_unchanged));
        if (is_unchanged) {
            *known = (KnownRelation){spec, finding.resolved};
            *out = finding;
        } else {
            forget(query->session->recent, query->stamp, false);
            query->reads.is_fleeting = true; // or it would keep the stale one, uncounted
        }
        break;
    }
    return OK;
}

Status recent_schema(Query *query, const Spec *spec, size_t borrowed, const Type **out) {
    Ctx *ctx = &query->ctx;
    KnownRelation known = {0};
    Finding earlier = {0};
    const Resolved *resolved;
    TRY(find_known(query, spec, &known, &earlier));
    if (known.spec)
        log_message(ctx->settings, LOG_DEBUG, "The analysis of plan %lld is at hand.",
                    (long long)known.spec->plan_id.value);
    TRY(analyze_schema(ctx, &query->environment, spec, known, &resolved, out));
    if (!resolved || !is_dataframe(spec) || known.spec == spec || query->reads.is_fleeting)
        return OK;
    list_extend(ctx->arena, &query->reads.tables, earlier.tables);
    Finding finding = {.arena = ctx->arena,
                       .key = key_of(spec),
                       .stamp = query->stamp,
                       .size = arena_size(ctx->arena) + borrowed + earlier.size,
                       .generation = earlier.generation + 1,
                       .resolved = resolved,
                       .tables = query->reads.tables};
    if (earlier.arena &&
        (finding.size > budget_of(ctx->pool) || finding.generation > MOST_GENERATIONS))
        forget(query->session->recent, query->stamp, false); // so the next starts afresh
    else
        remember(query, finding);
    return OK;
}

// ---- Rows

// Of the files as they are now. A source that cannot be told so is like no other.
static uint64_t digest_of_files(Ctx *ctx, const ScanInfo *scan) {
    if (!source_is_files(scan->source))
        return column_new_id();
    uint64_t digest = 0;
    FOR_EACH (file, ((const FileTable *)scan->source)->files) {
        FileInfo now;
        if (!path_is_local(file->info.path) || storage_inspect(ctx, file->info.path, &now) != OK ||
            now.kind != ENTRY_FILE || now.modified / 1000 > ctx->started_at - SETTLING_TIME)
            return column_new_id();
        uint64_t facts[] = {digest, hash_bytes(str_of(file->info.path)), (uint64_t)now.size,
                            (uint64_t)now.modified, now.version};
        digest = hash_bytes((Str){(const char *)facts, sizeof facts});
    }
    return digest;
}

// So that what reads the clock enters the digest by its value.
static Status fold_call(Rewriter *rewriter, Expr **slot) {
    const Vector *value;
    if ((*slot)->kind == EXPR_CALL && expr_is_foldable(*slot) &&
        evaluate_constant(rewriter->ctx, *slot, &value) == OK)
        *slot = expr_literal(rewriter->ctx, value);
    return OK;
}

static Status note_tag(Rewriter *rewriter, UNUSED Plan **slot) {
    *(bool *)rewriter->state = true;
    return OK;
}

// It is 0 if the plan must run each time.
static Status digest_of_rows(Ctx *ctx, const Plan *plan, uint64_t *out) {
    *out = 0;
    if (plan_has_flag(plan, NONDETERMINISTIC | RUNS_PYTHON))
        return OK;
    Plan *copy;
    bool has_tag = false;
    TRY(plan_copy(ctx, plan, &copy));
    TRY(rewrite_plan(&(Rewriter){ctx, BIT(PLAN_TAG), .on_plan = note_tag, .on_expr = fold_call,
                                 .state = &has_tag},
                     &copy));
    return has_tag ? OK : plan_digest(ctx, copy, digest_of_files, out);
}

static void remember_rows(Query *query, uint64_t key, const Batch *rows) {
    Arena *arena = arena_create(query->ctx.pool);
    Batch copy = batch_new(arena, rows->width, rows->count, NULL);
    for (size_t i = 0; i < rows->width; i++) {
        Vector *column = vector_new(arena, type_copy(arena, rows->columns[i]->type), 0);
        vector_append_range(arena, column, rows->columns[i], 0, rows->count);
        copy.columns[i] = column;
    }
    remember(query, (Finding){arena, key, query->stamp, arena_size(arena), .rows = copy});
    arena_release(arena);
}

Status recent_rows(Query *query, const Spec *owner, Plan *plan, Batch *out) {
    Ctx *ctx = &query->ctx;
    uint64_t digest = 0;
    if (is_dataframe(owner))
        TRY(digest_of_rows(ctx, plan, &digest));
    if (!digest)
        return query_collect(query, plan, out);
    uint64_t key = hash_mix(key_of(owner), digest);
    Finding finding = recall(query, key);
    if (finding.arena) {
        log_message(ctx->settings, LOG_DEBUG, "The columns of plan %lld are at hand.",
                    (long long)owner->plan_id.value);
        *out = finding.rows;
        return OK;
    }
    TRY(query_collect(query, plan, out));
    remember_rows(query, key, out);
    return OK;
}
