// SHOW, for the lists of what the catalog and the session hold.
#include "catalog/columns.h"
#include "functions/registry.h"
#include "session/commands/definitions.h"
#include "session/commands/describe/details.h"
#include "session/commands/tables/partition_clauses.h"
#include "types/type_tree.h"

// ---- Tables and views

static void add_relation_columns(Command *command) {
    CommandKind kind = command->asked->kind;
    command_add_column(command, "namespace", &type_string, false);
    command_add_column(command, kind == COMMAND_SHOW_VIEWS ? "viewName" : "tableName", &type_string,
                       false);
    command_add_column(command, "isTemporary", &type_boolean, false);
    if (kind == COMMAND_SHOW_TABLE_EXTENDED)
        command_add_column(command, "information", &type_string, false);
}

static Status add_information(Ctx *ctx, const Table *table, const Partition *partition,
                              Vector *column) {
    DetailList details =
        partition ? partition_details(ctx, table, partition) : table_details(ctx, table);
    if (!partition)
        add_partition_columns(ctx, table, &details);
    Text text = {ctx->arena};
    FOR_EACH (detail, details)
        text_printf(&text, "%s: %s\n", detail->label, detail->text);
    if (!partition) {
        text_add(&text, "Schema: ");
        TRY(type_to_tree(ctx, &text, schema_as_read(ctx, table->schema), 0));
        text_push(&text, '\n');
    }
    vector_append_string(ctx->arena, column, text_str(&text));
    return OK;
}

static Status add_relation(Command *command, const Table *table, bool is_temporary,
                           const Partition *partition) {
    Ctx *ctx = command->ctx;
    Vector **columns = command->values.items;
    const char *database = table->name.database;
    if (!pattern_matches(ctx, command->asked->pattern, table->name.name))
        return OK;
    vector_append_string(ctx->arena, columns[0],
                         str_of(database_is_external(database)
                                    ? path_as_sql(ctx, database_namespace(ctx, database))
                                : database ? database
                                           : ""));
    vector_append_string(ctx->arena, columns[1], str_of(table_listed_name(ctx, table)));
    vector_append_integer(ctx->arena, columns[2], is_temporary);
    return command->asked->kind == COMMAND_SHOW_TABLE_EXTENDED
               ? add_information(ctx, table, partition, columns[3])
               : OK;
}

static Status add_temporary_views(Command *command, TemporarySet *views) {
    NameList names = temporary_names(command->ctx, views);
    FOR_EACH (name, names) {
        const TempView *view = temporary_find(command->ctx, views, *name);
        if (view)
            TRY(add_relation(command, &view->definition, true, NULL));
    }
    return OK;
}

// With a partition, the pattern is the name of one table.
static Status add_partition(Command *command, const char *database) {
    Ctx *ctx = command->ctx;
    FullName name = {database, name_folded(ctx, command->asked->pattern)};
    Table *table;
    Partition *partition;
    TRY(table_find(ctx, command->catalog, name, &table));
    if (!table)
        return raise_no_relation(ctx, full_name_parts(ctx, name));
    TRY(command_require_partition(command, table, command->asked->partition, &partition));
    return add_relation(command, table, false, partition);
}

// In another catalog, each table that is looked at costs a request.
static Status add_table_names(Command *command, const char *database) {
    NameList names;
    TRY(table_names(command->ctx, command->catalog, database, &names));
    FOR_EACH (name, names)
        TRY(add_relation(command, &(Table){{database, *name}}, false, NULL));
    return OK;
}

Status command_show_relations(Command *command) {
    Ctx *ctx = command->ctx;
    Session *session = command->query->session;
    NameList within;
    add_relation_columns(command);
    TRY(command_resolve_name(command, command->asked->name, &within));
    TemporarySet *shared =
        within.count == 1 ? query_shared_views(command->query, within.items[0]) : NULL;
    if (shared) {
        TRY(add_temporary_views(command, shared));
    } else {
        Database *database;
        TableList tables;
        TRY(command_require_database(command, command->asked->name, &database));
        if (command->asked->partition.count > 0)
            return add_partition(command, database->name);
        if (database_is_external(database->name) && command->asked->kind == COMMAND_SHOW_TABLES)
            return add_table_names(command, database->name);
        TRY(table_list(ctx, command->catalog, database->name, &tables));
        FOR_EACH (table, tables)
            if (command->asked->kind != COMMAND_SHOW_VIEWS || table_is_view(*table))
                TRY(add_relation(command, *table, false, NULL));
    }
    return add_temporary_views(command, session->views);
}

// ---- What one has

Status command_show_columns(Command *command) {
    Ctx *ctx = command->ctx;
    NameList name, database;
    TRY(command_resolve_name(command, command->asked->name, &name));
    TRY(command_resolve_name(command, command->asked->other_name, &database));
    if (name.count == 1) {
        NameList qualified = list_clone(ctx->arena, database);
        list_extend(ctx->arena, &qualified, name);
        name = qualified;
    }
    Target target;
    TRY(command_require_target(command, (SpecName){.parts = name}, &target));
    if (database.count > 0 && !database_is_external(target.name.database) &&
        !catalog_names_match(ctx, database.items[database.count - 1], target.name.database))
        return raise_error(ctx, E_SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE, "%s is not in %s.",
                           name_quoted(ctx, name), name_quoted(ctx, database));
    view_follow_query(command, &target);
    command_add_column(command, "col_name", &type_string, false);
    FOR_EACH (field, target.table->schema->fields)
        ADD_ROW(command, field->name);
    return OK;
}

Status command_show_properties(Command *command) {
    Ctx *ctx = command->ctx;
    const char *key = command->asked->setting.key;
    Target target;
    TRY(command_require_target(command, command->asked->name, &target));
    command_add_column(command, "key", &type_string, false);
    command_add_column(command, "value", &type_string, false);
    if (target.temporary)
        return OK;
    SettingList properties = target.table->properties;
    FOR_EACH (option, target.table->options)
        pairs_set(ctx->arena, &properties, arena_printf(ctx->arena, "option.%s", option->key),
                  option->value);
    properties = pairs_shown(ctx, properties);
    FOR_EACH (property, properties)
        if (!key || strcmp(key, property->key) == 0)
            ADD_ROW(command, property->key, property->value);
    if (key && !pairs_get(properties, key))
        ADD_ROW(command, key,
                arena_printf(ctx->arena, "Table %s does not have property: %s",
                             full_name_dotted(ctx, target.name), key));
    return OK;
}

// ---- Functions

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
            list_push(ctx->arena, &shown, full_name_dotted(ctx, (FullName){database->name, *name}));
    command_add_column(command, "function", &type_string, false);
    names_sorted(shown);
    FOR_EACH (name, shown)
        ADD_ROW(command, *name);
    return OK;
}
