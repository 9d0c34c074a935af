// CACHE, UNCACHE and REFRESH, and what other commands do to the cache.
#include "session/reuse/cache.h"
#include "session/commands/cache.h"
#include "session/tables/view_plan.h"
#include "storage/storage.h"

static Cache *cache_of(const Command *command) { return command->query->session->engine->cache; }

typedef struct {
    const Spec *spec;
    Plan *plan;
    uint64_t digest, id; // the id is 0 if it is not cached
} Cacheable;

static Status analyze_target(Command *command, const Target *target, Cacheable *out) {
    Query *query = command->query;
    query->reads = (Reads){0};
    out->spec = spec_of_target(command->ctx, target);
    TRY(analyze_relation(command->ctx, &query->environment, out->spec, &out->plan));
    out->digest = query->lineage.finished;
    out->id = cache_find(query, out->spec, out->digest);
    return OK;
}

Status target_is_cached(Command *command, const Target *target, bool *out) {
    Cacheable cacheable;
    TRY(analyze_target(command, target, &cacheable));
    *out = cacheable.id != 0;
    return OK;
}

Status command_cache(Command *command) {
    Ctx *ctx = command->ctx;
    const char *named = options_get(command->asked->properties, "storageLevel");
    StorageLevel level;
    Target target;
    Cacheable cacheable;
    TRY(named ? storage_level_parse(ctx, named, &level) : storage_level_default(ctx, &level));
    if (command->spec->inputs.count > 0)
        TRY(command_create_view(command));
    TRY(command_require_target(command, command->asked->name, &target));
    TRY(analyze_target(command, &target, &cacheable));
    TRY(cache_add(command->query, cacheable.spec, cacheable.digest, cacheable.plan, level));
    if (command->asked->lazy)
        return OK;
    return cache_rows(command->query, cache_find(command->query, cacheable.spec, cacheable.digest),
                      cacheable.plan, &(KeptRows *){0});
}

// ---- Uncaching

void uncache_table_readers(Command *command, const Table *table) {
    cache_remove_readers(cache_of(command), full_name_dotted(command->ctx, table->name));
}

// One that can no longer be analysed cannot be found in the cache either.
void uncache_view(Command *command, const TempView *view) {
    Target target = {.temporary = view};
    FullName name = view->definition.name;
    if (name.database)
        list_push(command->ctx->arena, &target.written, name.database);
    list_push(command->ctx->arena, &target.written, name.name);
    Cacheable cacheable;
    if (!cache_is_empty(cache_of(command)) && analyze_target(command, &target, &cacheable) == OK)
        cache_remove(cache_of(command), cacheable.id);
}

Status command_uncache(Command *command) {
    Target target;
    TRY((command->asked->if_exists ? command_find_target : command_require_target)(
        command, command->asked->name, &target));
    if (target.temporary)
        uncache_view(command, target.temporary);
    else if (target.table)
        uncache_table_readers(command, target.table);
    return OK;
}

Status command_clear_cache(Command *command) {
    cache_remove_all(cache_of(command));
    return OK;
}

// ---- Refreshing

void refresh_table_readers(Command *command, const Table *table) {
    if (table->name.database)
        cache_refresh_readers(cache_of(command), full_name_dotted(command->ctx, table->name));
    if (table->location)
        cache_refresh_readers(cache_of(command), table->location);
}

Status refresh_path_readers(Command *command, const char *path) {
    TRY(path_resolve(command->ctx, path, &path));
    cache_refresh_readers(cache_of(command), path);
    return OK;
}

// Queries may be reading the view, so a new one takes its place.
static Status relist_view(Command *command, const TempView *old) {
    Ctx *ctx = command->ctx;
    TempView *view = arena_copy(ctx->arena, old, sizeof *old);
    Plan *plan;
    TRY(plan_with_paths_relisted(ctx, old->plan, &plan));
    view->temporary = (Temporary){ctx->arena, old->temporary.name};
    view->plan = plan;
    const char *database = old->definition.name.database;
    temporary_add(ctx,
                  database ? query_shared_views(command->query, database)
                           : command->query->session->views,
                  &view->temporary, true);
    return OK;
}

Status command_refresh_table(Command *command) {
    Target target;
    Cacheable cacheable;
    TRY(command_require_target(command, command->asked->name, &target));
    if (!target_is_view(&target)) {
        refresh_table_readers(command, target.table);
        return OK;
    }
    if (target.temporary && target.temporary->plan && !view_is_system(target.temporary))
        TRY(relist_view(command, target.temporary));
    TRY(analyze_target(command, &target, &cacheable));
    cache_refresh(cache_of(command), cacheable.id);
    FOR_EACH (table, command->query->reads.tables)
        refresh_table_readers(command, *table);
    return OK;
}

Status command_refresh_path(Command *command) {
    return refresh_path_readers(command, command->asked->location);
}
