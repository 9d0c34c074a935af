#include "session/commands/targets.h"

#include "catalog/columns.h"
#include "session/tables/lake.h"
#include "storage/storage.h"

#include <fnmatch.h>

Spec *spec_of_target(Ctx *ctx, const Target *target) {
    return spec_table(ctx->arena, (SpecName){target->written});
}

Status command_full_name(Command *command, SpecName name, FullName *out) {
    NameList parts;
    TRY(command_resolve_name(command, name, &parts));
    return full_name_of(command->ctx, parts, command->query->environment.database, out);
}

Status command_find_target(Command *command, SpecName name, Target *out) {
    Ctx *ctx = command->ctx;
    *out = (Target){0};
    TRY(command_resolve_name(command, name, &out->written));
    TRY(full_name_of(ctx, out->written, command->query->environment.database, &out->name));
    TemporarySet *views = query_view_set(command->query, out->written);
    out->temporary = views ? temporary_find(ctx, views, out->name.name) : NULL;
    if (name_is_delta_path(out->written))
        return table_at_path(command->query, out->written, &out->table);
    if (!out->temporary) {
        TRY(table_find(ctx, command->catalog, out->name, &out->table));
        return out->table && !out->table->iceberg
                   ? table_open_lake(command->query, out->table, (SettingList){0})
                   : OK;
    }
    out->table = arena_copy(ctx->arena, &out->temporary->definition, sizeof *out->table);
    return OK;
}

Status check_not_temporary(Ctx *ctx, const Target *target) {
    if (target->temporary)
        return raise_error(ctx, E_EXPECT_PERMANENT_VIEW_NOT_TEMP,
                           "%s is a temporary view, which this command does not take.",
                           name_quoted(ctx, target->written));
    return OK;
}

Status raise_no_column(Ctx *ctx, const Table *table, NameList path) {
    NameList nearest =
        names_nearest(ctx->arena, path.items[0], field_names(ctx, table->schema->fields), 1);
    return raise_error(ctx, E_UNRESOLVED_COLUMN__WITH_SUGGESTION,
                       "`%s` has no column %s. Did you mean `%s`?", table->name.name,
                       name_quoted(ctx, path), names_joined(ctx, nearest, ""));
}

Status raise_needs_hive(Ctx *ctx) {
    return raise_as(ctx, EXCEPTION_ANALYSIS, E_NOT_SUPPORTED_COMMAND_WITHOUT_HIVE_SUPPORT,
                    "Hive's formats need a Hive metastore. Name the format with USING.");
}

Status raise_no_relation(Ctx *ctx, NameList name) {
    return raise_error(ctx, E_TABLE_OR_VIEW_NOT_FOUND, "There is no table or view named %s.",
                       name_quoted(ctx, name));
}

Status raise_relation_exists(Ctx *ctx, FullName name) {
    return raise_error(ctx, E_TABLE_OR_VIEW_ALREADY_EXISTS,
                       "There is already a table or view named %s.", full_name_text(ctx, name));
}

Status raise_table_operation(Ctx *ctx, FullName name, const char *operation) {
    return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNSUPPORTED_FEATURE__TABLE_OPERATION,
                    "A table of plain files, as %s is, does not allow %s.",
                    full_name_text(ctx, name), operation);
}

Status command_require_target(Command *command, SpecName name, Target *out) {
    TRY(command_find_target(command, name, out));
    if (!out->table && raise_no_relation(command->ctx, out->written) != OK)
        return error_locate(command->ctx, name.origin);
    return OK;
}

static bool works_on_both(CommandKind kind) {
    return kind == COMMAND_RENAME || kind == COMMAND_SET_PROPERTIES ||
           kind == COMMAND_UNSET_PROPERTIES;
}

Status command_require_table(Command *command, Table **out) {
    Target target;
    TRY(command_require_target(command, command->asked->name, &target));
    *out = target.table;
    if (!target_is_view(&target))
        return OK;
    return raise_at(command->ctx, command->asked->name.origin,
                    works_on_both(command->asked->kind) ? E_EXPECT_TABLE_NOT_VIEW__USE_ALTER_VIEW
                                                        : E_EXPECT_TABLE_NOT_VIEW__NO_ALTERNATIVE,
                    "%s is a view, and this command needs a table.",
                    name_quoted(command->ctx, target.written));
}

Status command_require_view(Command *command, Target *out) {
    TRY(command_require_target(command, command->asked->name, out));
    if (target_is_view(out))
        return OK;
    return raise_at(command->ctx, command->asked->name.origin,
                    works_on_both(command->asked->kind) ? E_EXPECT_VIEW_NOT_TABLE__USE_ALTER_TABLE
                                                        : E_EXPECT_VIEW_NOT_TABLE__NO_ALTERNATIVE,
                    "%s is a table, and this command needs a view.",
                    name_quoted(command->ctx, out->written));
}

Status command_require_database(Command *command, SpecName name, Database **out) {
    NameList parts;
    const char *current = command->query->environment.database, *database = current;
    TRY(command_resolve_name(command, name, &parts));
    if (parts.count > 0)
        TRY(database_name_of(command->ctx, parts, current, &database));
    if (!database)
        database = database_is_external(current) ? DEFAULT_DATABASE : current;
    return database_require(command->ctx, command->catalog, database, out);
}

Status command_parent_database(Command *command, const char **out) {
    Ctx *ctx = command->ctx;
    const char *current = command->query->environment.database;
    NameList parts;
    TRY(command_resolve_name(command, command->asked->name, &parts));
    if (parts.count == 0)
        parts = LIST_OF(ctx->arena, NameList, database_catalog(ctx, current));
    return database_name_of(ctx, parts, current, out);
}

// ---- Locations and patterns

Status location_resolve(Ctx *ctx, const char *location, const char *base, const char **out) {
    if (!*location)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_INVALID_EMPTY_LOCATION,
                        "A location cannot be empty.");
    bool is_relative = location[0] != '/' && location[strcspn(location, ":/")] != ':';
    return path_resolve(ctx, is_relative ? path_join(ctx, base, location) : location, out);
}

Status location_claim(Ctx *ctx, const char *location) {
    FileInfo found;
    FileInfoList entries = {0};
    TRY(storage_inspect(ctx, location, &found));
    if (found.kind == ENTRY_FOLDER)
        TRY(storage_list(ctx, location, &entries));
    if (found.kind == ENTRY_FILE || entries.count > 0)
        return raise_as(ctx, EXCEPTION_RUNTIME, E_LOCATION_ALREADY_EXISTS,
                        "The location %s is in use. Remove it, or choose another name.",
                        path_uri(ctx, location));
    return storage_remove(ctx, location);
}

bool pattern_matches(Ctx *ctx, const char *pattern, const char *name) {
    if (!pattern)
        return true;
    // Spark makes it a regular expression, in which a dot is any character too.
    char *glob = name_copy(ctx->arena, pattern + strspn(pattern, " "));
    for (char *end = glob + strlen(glob); end > glob && end[-1] == ' ';)
        *--end = '\0';
    for (char *dot = glob; (dot = strchr(dot, '.'));)
        *dot = '?';
    while (glob)
        if (fnmatch(strsep(&glob, "|"), name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}
