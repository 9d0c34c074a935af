// SHOW, for the lists of what the catalog and the session hold.
#include "functions/registry.h"
#include "session/commands/targets.h"

static void add_relation(Command *command, const char *database, const char *name,
                         bool is_temporary) {
    if (!pattern_matches(command->ctx, command->asked->pattern, name))
        return;
    Arena *arena = command->ctx->arena;
    vector_append_string(arena, command->values.items[0], str_of(database));
    vector_append_string(arena, command->values.items[1], str_of(name));
    vector_append_integer(arena, command->values.items[2], is_temporary);
}

static void add_temporary_views(Command *command, const char *database, TemporarySet *views) {
    NameList names = temporary_names(command->ctx, views);
    FOR_EACH (name, names)
        add_relation(command, database, *name, true);
}

Status command_show_relations(Command *command) {
    Ctx *ctx = command->ctx;
    Session *session = command->query->session;
    bool only_views = command->asked->kind == COMMAND_SHOW_VIEWS;
    command_add_column(command, "namespace", &type_string, false);
    command_add_column(command, only_views ? "viewName" : "tableName", &type_string, false);
    command_add_column(command, "isTemporary", &type_boolean, false);
    NameList within;
    TRY(command_resolve_name(command, command->asked->name, &within));
    if (within.count == 1 && catalog_names_match(ctx, within.items[0], global_database(ctx))) {
        add_temporary_views(command, global_database(ctx), session->engine->global_views);
    } else {
        Database *database;
        TableList tables;
        TRY(command_require_database(command, command->asked->name, &database));
        TRY(table_list(ctx, command->catalog, database->name, &tables));
        FOR_EACH (table, tables)
            if (!only_views || table_is_view(*table))
                add_relation(command, database->name, (*table)->name.name, false);
    }
    add_temporary_views(command, "", session->views);
    return OK;
}

Status command_show_functions(Command *command) {
    Ctx *ctx = command->ctx;
    FunctionScope scope = command->asked->function.scope;
    Database *database;
    NameList names = {0}, stored = {0};
    TRY(command_require_database(command, command->asked->name, &database));
    if (scope != FUNCTIONS_USER)
        names = registry_names(ctx->arena, ctx->functions);
    if (scope != FUNCTIONS_SYSTEM) {
        list_extend(ctx->arena, &names, temporary_names(ctx, command->query->session->functions));
        TRY(routine_names(ctx, command->catalog, database->name, &stored));
    }
    NameList shown = {0};
    FOR_EACH (name, names)
        if (pattern_matches(ctx, command->asked->pattern, *name))
            list_push(ctx->arena, &shown, *name);
    FOR_EACH (name, stored)
        if (pattern_matches(ctx, command->asked->pattern, *name))
            list_push(
                ctx->arena, &shown,
                names_joined(ctx, full_name_parts(ctx, (FullName){database->name, *name}), "."));
    command_add_column(command, "function", &type_string, false);
    names_sorted(shown);
    FOR_EACH (name, shown)
        if (name == shown.items || strcmp(name[-1], *name) != 0)
            ADD_ROW(command, *name);
    return OK;
}
