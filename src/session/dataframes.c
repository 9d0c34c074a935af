#include "session/dataframes.h"

#include "base/uuid.h"
#include "exec/spill/folder.h"
#include "plan/digest.h"
#include "plan/rewrite.h"
#include "session/commands/command.h"
#include "session/reuse/cache.h"
#include "sources/files/input_files.h"

#include <errno.h>
#include <stdlib.h>

// ---- Caching

Status storage_level_parse(Ctx *ctx, const char *name, StorageLevel *out) {
    static const struct {
        const char *name;
        StorageLevel level;
    } levels[] = {
        {"NONE", {false, false, false, false, 1}},
        {"DISK_ONLY", {true, false, false, false, 1}},
        {"DISK_ONLY_2", {true, false, false, false, 2}},
        {"DISK_ONLY_3", {true, false, false, false, 3}},
        {"MEMORY_ONLY", {false, true, false, true, 1}},
        {"MEMORY_ONLY_2", {false, true, false, true, 2}},
        {"MEMORY_ONLY_SER", {false, true, false, false, 1}},
        {"MEMORY_ONLY_SER_2", {false, true, false, false, 2}},
        {"MEMORY_AND_DISK", {true, true, false, true, 1}},
        {"MEMORY_AND_DISK_2", {true, true, false, true, 2}},
        {"MEMORY_AND_DISK_SER", {true, true, false, false, 1}},
        {"MEMORY_AND_DISK_SER_2", {true, true, false, false, 2}},
        {"OFF_HEAP", {true, true, true, false, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        *out = levels[i].level;
        if (name_equal_ignoring_case(name, levels[i].name))
            return OK;
    }
    return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED, "There is no storage level '%s'.",
                    name);
}

Status storage_level_default(Ctx *ctx, StorageLevel *out) {
    return storage_level_parse(ctx, setting_text(ctx, "spark.sql.defaultCacheStorageLevel"), out);
}

static uint64_t prepared_entry(Query *query) {
    return cache_find(query, query->statement.spec, query->lineage.finished);
}

Status query_persist(Query *query, StorageLevel level) {
    return cache_add(query, query->statement.spec, query->lineage.finished, query->statement.plan,
                     level);
}

void query_unpersist(Query *query) {
    cache_remove(query->session->engine->cache, prepared_entry(query));
}

StorageLevel query_storage_level(Query *query) {
    return cache_level(query->session->engine->cache, prepared_entry(query));
}

// ---- Checkpoints

typedef struct {
    Temporary temporary;
    KeptRows *rows;
} Checkpoint;

Status query_checkpoint(Query *query, bool on_disk, const char **id) {
    KeptRows *rows;
    TRY(query_keep_rows(query, query->statement.plan, on_disk, &rows));
    Arena *arena = kept_rows_arena(rows);
    *id = uuid_new(arena);
    temporary_add(&query->ctx, query->session->checkpoints,
                  &NEW(arena, Checkpoint, {arena, *id}, rows)->temporary, true);
    return OK;
}

Status query_read_checkpoint(Query *query, const char *id, Spec **out) {
    Ctx *ctx = &query->ctx;
    const Checkpoint *checkpoint = temporary_find(ctx, query->session->checkpoints, id);
    if (!checkpoint)
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "The session has no checkpoint %s.", id);
    *out = spec_plan(ctx->arena, kept_rows_plan(ctx, checkpoint->rows, "checkpoint"));
    return OK;
}

void query_drop_checkpoint(Query *query, const char *id) {
    temporary_drop(&query->ctx, query->session->checkpoints, id);
    query->session->losses++;
}

// ---- Strings as files

// They are written out, so that the one reader of each format infers and parses them.
Status query_read_strings(Query *query, Spec *strings, SpecRead read, Spec **out) {
    static const Setting record_separator = {"lineSep", "\x1e"}; // a string may hold line breaks
    Ctx *ctx = &query->ctx;
    Arena *arena = ctx->arena;
    char *folder = arena_printf(arena, "%s/firesteel-XXXXXX", spill_folder(ctx));
    if (!mkdtemp(folder))
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "Cannot make %s: %s.", folder,
                        strerror(errno));
    storage_remove_with_arena(ctx, folder);
    Spec *together = spec_unary(arena, SPEC_REPARTITION, strings, (SpecExprList){0});
    together->repartition = (SpecRepartition){.has_count = true, .count = 1, .coalesce = true};
    Spec *save = spec_command(arena, COMMAND_SAVE, together);
    save->command->location = path_join(ctx, folder, "strings");
    save->command->table = (SpecTableDefinition){
        .format = "text", .options = LIST_OF(arena, SettingList, record_separator)};
    TRY(command_run(query, save, &(Plan *){0}));
    read.paths = LIST_OF(arena, NameList, save->command->location);
    list_extend(arena, &read.options,
                LIST_OF(arena, SettingList, record_separator, {"multiLine", "false"},
                        {"encoding", "UTF-8"}));
    *out = spec_leaf(arena, SPEC_READ);
    (*out)->read = read;
    return OK;
}

// ---- Questions

static Status note_files(Rewriter *rewriter, Plan **slot) {
    source_add_files(rewriter->ctx->arena, (*slot)->scan.source, rewriter->state);
    return OK;
}

Status query_input_files(Query *query, NameList *out) {
    Ctx *ctx = &query->ctx;
    NameList paths = {0};
    TRY(rewrite_plan(&(Rewriter){ctx, BIT(PLAN_SCAN), .on_plan = note_files, .state = &paths},
                     &query->statement.plan));
    names_sorted(paths);
    *out = (NameList){0};
    FOR_EACH (path, paths)
        if (path == paths.items || strcmp(*path, path[-1]) != 0)
            list_push(ctx->arena, out,
                      **path == '/' ? arena_printf(ctx->arena, "file://%s", *path) : *path);
    return OK;
}

static uint64_t digest_of_source(Ctx *ctx, const ScanInfo *scan) {
    if (!source_is_files(scan->source))
        return (uintptr_t)scan->source;
    NameList parts = LIST_OF(ctx->arena, NameList, scan->source->ops->format, scan->name,
                             type_sql(ctx->arena, scan->source->schema));
    FOR_EACH (option, ((const FileTable *)scan->source)->options)
        list_extend(ctx->arena, &parts, LIST_OF(ctx->arena, NameList, option->key, option->value));
    source_add_files(ctx->arena, scan->source, &parts);
    return hash_bytes(str_of(names_joined(ctx, parts, "\n")));
}

Status query_semantic_hash(Query *query, uint64_t *out) {
    return plan_digest(&query->ctx, query->statement.plan, digest_of_source, out);
}

ObservationList query_observations(const Query *query) { return query->observations; }
