// CACHE, UNCACHE and REFRESH. Files are read anew by each query, so the only rows that are kept are
// those that would differ next time: a temporary view's, when its query is not deterministic.
#include "session/commands/targets.h"

static TemporarySet *cached_views(const Command *command) {
    return command->query->session->cached;
}

static Status check_storage_level(Ctx *ctx, SettingList options) {
    static const char *const levels[] = {"NONE",
                                         "DISK_ONLY",
                                         "DISK_ONLY_2",
                                         "DISK_ONLY_3",
                                         "MEMORY_ONLY",
                                         "MEMORY_ONLY_2",
                                         "MEMORY_ONLY_SER",
                                         "MEMORY_ONLY_SER_2",
                                         "OFF_HEAP",
                                         "MEMORY_AND_DISK",
                                         "MEMORY_AND_DISK_2",
                                         "MEMORY_AND_DISK_SER",
                                         "MEMORY_AND_DISK_SER_2"};
    const char *level = options_get(options, "storageLevel");
    for (size_t i = 0; level && i < COUNT_OF(levels); i++)
        if (name_equal_ignoring_case(level, levels[i]))
            return OK;
    return level ? raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                            "There is no storage level '%s'.", level)
                 : OK;
}

// To raise what reading them would.
static Status run_and_discard(Query *query, Plan *plan) {
    AUTO(Statement) statement = {.stage = STAGE_ANALYZED, .plan = plan};
    Batch batch;
    TRY(statement_advance(query, &statement, STAGE_RUNNING));
    do
        TRY(execution_next(statement.execution, &batch));
    while (batch.count > 0);
    return OK;
}

static Status keep_rows(Command *command, Plan *plan, const Plan **out) {
    Ctx *ctx = command->ctx;
    ColumnList output = list_clone(ctx->arena, plan->output);
    Batch rows;
    TRY(query_collect(command->query, plan, &rows));
    *out = rows.count > 0 ? plan_values(ctx, output, LIST_OF(ctx->arena, BatchList, rows))
                          : plan_empty(ctx, output);
    return OK;
}

Status command_cache(Command *command) {
    Ctx *ctx = command->ctx;
    Target target;
    Plan *plan;
    TRY(check_storage_level(ctx, command->asked->properties));
    if (command->spec->inputs.count > 0)
        TRY(command_create_view(command));
    TRY(command_require_target(command, command->asked->name, &target));
    command->query->reads = (Reads){0};
    TRY(analyze_relation(ctx, &command->query->environment, spec_of_target(ctx, &target), &plan));
    CachedView *cached = NEW(ctx->arena, CachedView, {ctx->arena, target.name.name},
                             target.temporary, .tables_read = command->query->reads.tables);
    if (target.temporary && plan_has_flag(plan, NONDETERMINISTIC))
        TRY(keep_rows(command, plan, &cached->rows));
    else if (!command->asked->lazy && table_is_view(target.table))
        TRY(run_and_discard(command->query, plan));
    if (target.temporary && !query_cached_view(command->query, target.temporary))
        temporary_add(ctx, cached_views(command), &cached->temporary, true);
    return OK;
}

void cache_forget_readers(Command *command, const Table *table) {
    Ctx *ctx = command->ctx;
    NameList names = temporary_names(ctx, cached_views(command));
    FOR_EACH (name, names) {
        const CachedView *cached = temporary_find(ctx, cached_views(command), *name);
        if (cached && (!table || tables_include(cached->tables_read, table->name)))
            temporary_drop(ctx, cached_views(command), *name);
    }
}

Status command_uncache(Command *command) {
    Target target;
    TRY((command->asked->if_exists ? command_find_target : command_require_target)(
        command, command->asked->name, &target));
    if (target.temporary)
        temporary_drop(command->ctx, cached_views(command), target.name.name);
    else if (target.table)
        cache_forget_readers(command, target.table);
    return OK;
}

Status command_clear_cache(Command *command) {
    cache_forget_readers(command, NULL);
    return OK;
}
