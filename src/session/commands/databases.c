// Commands on databases, and on the catalogs that hold them.
#include "catalog/external.h"
#include "session/commands/definitions.h"
#include "storage/storage.h"

Status database_check_property(Ctx *ctx, const char *key) {
    if (strcmp(key, "location") == 0 || strcmp(key, "owner") == 0 || strcmp(key, "collation") == 0)
        return raise_as(ctx, EXCEPTION_PARSE, E_UNSUPPORTED_FEATURE__SET_NAMESPACE_PROPERTY,
                        "The database property `%s` is reserved.", key);
    return OK;
}

static Status apply_clauses(Command *command, Database *database) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    const char *warehouse;
    TRY(catalog_folder(ctx, command->catalog, &warehouse));
    if (asked->location)
        TRY(location_resolve(ctx, asked->location, warehouse, &database->location));
    else if (!database->location)
        database->location = arena_printf(ctx->arena, "%s/%s.db", warehouse, database->name);
    if (asked->collation)
        return raise_as(ctx, EXCEPTION_PARSE, E_UNSUPPORTED_FEATURE__SCHEMA_LEVEL_COLLATIONS,
                        "Give the DEFAULT COLLATION to each table or view, not to the database.");
    if (asked->comment || asked->kind == COMMAND_COMMENT_DATABASE)
        database->comment = asked->comment;
    FOR_EACH (property, asked->properties) {
        TRY(database_check_property(ctx, property->key));
        if (strcmp(property->key, "comment") == 0)
            database->comment = property->value;
        else
            pairs_set(ctx->arena, &database->properties, property->key, property->value);
    }
    FOR_EACH (key, asked->unset_properties) {
        TRY(database_check_property(ctx, *key));
        pairs_set(ctx->arena, &database->properties, *key, NULL);
    }
    return OK;
}

static Status find_named(Command *command, const char **name, Database **out) {
    NameList parts;
    TRY(command_resolve_name(command, command->asked->name, &parts));
    list_push(command->ctx->arena, &parts, "");
    FullName inside;
    TRY(full_name_of(command->ctx, parts, NULL, &inside));
    *name = inside.database;
    return database_find(command->ctx, command->catalog, *name, out);
}

Status command_create_database(Command *command) {
    Ctx *ctx = command->ctx;
    Database database = {.owner = current_owner(ctx)}, *existing;
    TRY(find_named(command, &database.name, &existing));
    TRY(apply_clauses(command, &database));
    if (existing && command->asked->if_not_exists)
        return OK;
    if (existing)
        return raise_error(ctx, E_SCHEMA_ALREADY_EXISTS, "There is already a database `%s`.",
                           database.name);
    if (catalog_names_match(ctx, database.name, global_database(ctx)))
        return raise_invalid(ctx, "The name `%s` is kept for global temporary views.",
                             database.name);
    if (catalog_names_match(ctx, database.name, SYSTEM_DATABASE))
        return raise_invalid(ctx, "The name `%s` is kept for the system tables.", database.name);
    TRY(name_check_storable(ctx, database.name));
    TRY(storage_make_folder(ctx, database.location));
    return database_save(&command->transaction, &database);
}

Status command_alter_database(Command *command) {
    Database *database;
    TRY(command_require_database(command, command->asked->name, &database));
    TRY(apply_clauses(command, database));
    return database_save(&command->transaction, database);
}

Status command_drop_database(Command *command) {
    Ctx *ctx = command->ctx;
    const char *name;
    Database *database;
    TRY(find_named(command, &name, &database));
    if (!database)
        return command->asked->if_exists ? OK
                                         : database_require(ctx, command->catalog, name, &database);
    if (strcmp(name, DEFAULT_DATABASE) == 0)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNSUPPORTED_FEATURE__DROP_DATABASE,
                        "The default database cannot be dropped.");
    NameList tables, routines;
    TRY(table_names(ctx, command->catalog, name, &tables));
    TRY(routine_names(ctx, command->catalog, name, &routines));
    if (tables.count + routines.count > 0 && !command->asked->cascade)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_SCHEMA_NOT_EMPTY,
                        "The database `%s` is not empty. Add CASCADE to drop what it holds.", name);
    return database_drop(&command->transaction, database);
}

// As in Spark, choosing the current catalog again keeps the current database.
static Status use_catalog(Command *command, const char *name) {
    Ctx *ctx = command->ctx;
    const char *first = catalog_first_database(ctx, name);
    if (!first)
        return raise_as(ctx, EXCEPTION_SPARK, E_CATALOG_NOT_FOUND,
                        "There is no catalog `%s`. There are: %s.", name,
                        names_joined(ctx, catalog_names(ctx), ", "));
    if (database_is_external(first))
        TRY(external_locate(ctx, command->catalog, (FullName){first}, &(ExternalPlace){0}));
    if (strcmp(database_catalog(ctx, first),
               database_catalog(ctx, command->query->environment.database)) != 0)
        query_use_database(command->query, first);
    return OK;
}

Status command_use(Command *command) {
    NameList name;
    Database *database;
    TRY(command_resolve_name(command, command->asked->name, &name));
    if (name.count == 1 && catalog_first_database(command->ctx, name.items[0]))
        return use_catalog(command, name.items[0]);
    TRY(command_require_database(command, (SpecName){name}, &database));
    query_use_database(command->query, database->name);
    return OK;
}

Status command_set_catalog(Command *command) {
    NameList name;
    TRY(command_resolve_name(command, command->asked->name, &name));
    return use_catalog(command, names_joined(command->ctx, name, "."));
}

static const char *namespace_sql(Ctx *ctx, const char *database) {
    return path_as_sql(ctx, database_namespace(ctx, database));
}

static void add_fact(Command *command, const char *name, const char *value) {
    if (value)
        ADD_ROW(command, name, value);
}

Status command_describe_database(Command *command) {
    Ctx *ctx = command->ctx;
    Database *database;
    TRY(command_require_database(command, command->asked->name, &database));
    if (!database_is_external(database->name)) {
        database->comment = database->comment ? database->comment : "";
        database->location = path_uri(ctx, database->location);
        database->owner = database->owner ? database->owner : current_owner(ctx);
    }
    command_add_column(command, "info_name", &type_string, false);
    command_add_column(command, "info_value", &type_string, true);
    add_fact(command, "Catalog Name", database_catalog(ctx, database->name));
    add_fact(command, "Namespace Name", namespace_sql(ctx, database->name));
    add_fact(command, "Comment", database->comment);
    add_fact(command, "Location", database->location);
    add_fact(command, "Owner", database->owner);
    if (!command->asked->extended)
        return OK;
    NameList pairs = {0};
    SettingList properties = pairs_shown(ctx, database->properties);
    FOR_EACH (property, properties)
        list_push(ctx->arena, &pairs,
                  arena_printf(ctx->arena, "(%s,%s)", property->key, property->value));
    ADD_ROW(command, "Properties",
            pairs.count ? arena_printf(ctx->arena, "(%s)", names_joined(ctx, pairs, ", ")) : "");
    return OK;
}

Status command_show_databases(Command *command) {
    Ctx *ctx = command->ctx;
    NameList names;
    const char *parent;
    command_add_column(command, "namespace", &type_string, false);
    TRY(command_parent_database(command, &parent));
    TRY(database_list(ctx, command->catalog, parent, &names));
    FOR_EACH (name, names)
        if (pattern_matches(ctx, command->asked->pattern,
                            names_joined(ctx, database_namespace(ctx, *name), ".")))
            ADD_ROW(command, namespace_sql(ctx, *name));
    return OK;
}

Status command_show_current_database(Command *command) {
    const char *current = command->query->environment.database;
    command_add_column(command, "catalog", &type_string, false);
    command_add_column(command, "namespace", &type_string, false);
    ADD_ROW(command, database_catalog(command->ctx, current), namespace_sql(command->ctx, current));
    return OK;
}

Status command_show_catalogs(Command *command) {
    NameList names = catalog_names(command->ctx);
    command_add_column(command, "catalog", &type_string, false);
    FOR_EACH (name, names)
        if (pattern_matches(command->ctx, command->asked->pattern, *name))
            ADD_ROW(command, *name);
    return OK;
}
