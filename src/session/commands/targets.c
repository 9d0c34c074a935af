#include "session/commands/targets.h"

#include "analyzer/assignment.h"
#include "catalog/columns.h"
#include "eval/evaluator.h"
#include "functions/cast.h"
#include "session/lake_tables.h"
#include "storage/storage.h"

#include <fnmatch.h>

Spec *spec_of_target(Ctx *ctx, const Target *target) {
    Spec *spec = spec_leaf(ctx->arena, SPEC_TABLE);
    spec->table.name.parts = target->written;
    return spec;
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

// ---- PARTITION clauses

// A value goes by way of its text, whatever type it was written as.
static Status partition_value_text(Command *command, SpecExpr *written, const Field *column,
                                   const char **out) {
    Ctx *ctx = command->ctx;
    const Type *type = type_without_lengths(ctx->arena, column->type);
    bool is_lenient = strcmp(setting_text(ctx, "spark.sql.storeAssignmentPolicy"), "LEGACY") == 0;
    SpecExpr *typed = spec_cast(ctx->arena, spec_cast(ctx->arena, written, &type_string), type);
    typed->cast.mode = is_lenient ? SPEC_CAST_LEGACY : SPEC_CAST_ANSI;
    Expr *expr;
    const Vector *value;
    TRY(analyze_expression(ctx, &command->query->environment, typed, (ColumnList){0}, &expr));
    TRY(assign_to_column(ctx, expr, column, false, &expr));
    TRY(evaluate_constant(ctx, expr, &value));
    TRY(print_vector(ctx, ctx->arena, value, PRINT_CAST, &value));
    *out = vector_is_valid(value, 0) ? str_copy(ctx->arena, vector_string(value, 0)) : NULL;
    return OK;
}

Status command_partition_values(Command *command, const Table *table, SpecPartitionValues given,
                                SettingList *out) {
    Ctx *ctx = command->ctx;
    FieldList fields = table_partition_fields(ctx, table);
    NameList named = {0};
    FOR_EACH (value, given) {
        if (!field_named(ctx, fields, value->column))
            return raise_error(ctx, E_PARTITIONS_NOT_FOUND, "`%s` is not a partition column of %s.",
                               value->column, full_name_text(ctx, table->name));
        list_push(ctx->arena, &named, value->column);
    }
    if (names_repeated(ctx, named))
        return raise_error(ctx, E_DUPLICATE_KEY, "The partition column `%s` is given twice.",
                           names_repeated(ctx, named));
    *out = (SettingList){0};
    FOR_EACH (field, fields) {
        ptrdiff_t index = names_find(ctx, named, field->name);
        Setting value = {.key = field->name};
        if (index < 0 || !given.items[index].value)
            continue;
        TRY(partition_value_text(command, given.items[index].value, field, &value.value));
        if (value.value && !*value.value)
            return raise_invalid(ctx, "The partition value of `%s` cannot be empty.", field->name);
        list_push(ctx->arena, out, value);
    }
    return OK;
}

Status check_values_lead(Ctx *ctx, const Table *table, SettingList values) {
    for (size_t i = 0; i < values.count; i++)
        if (strcmp(values.items[i].key, table->partition_columns.items[i]) != 0)
            return raise_invalid(ctx,
                                 "The partition column `%s` needs a value, since `%s` has one.",
                                 table->partition_columns.items[i], values.items[i].key);
    return OK;
}
