// CREATE, ALTER and DROP NAMESPACE.
#include "session/commands/definitions.h"
#include "session/commands/iceberg/iceberg.h"

// `existing` is NULL if there is none.
static Status find_namespace(Command *command, const char **name, ExternalPlace *place,
                             Database **existing) {
    Ctx *ctx = command->ctx;
    NameList parts;
    TRY(command_resolve_name(command, command->asked->name, &parts));
    *name = external_database_of(ctx, parts, command->query->environment.database);
    TRY(external_locate(ctx, command->catalog, (FullName){*name}, place));
    if (place->name.namespace.count == 0)
        return raise_invalid(ctx, "`%s` is a catalog, and this command needs a namespace in it.",
                             place->catalog->name);
    return database_find(ctx, command->catalog, *name, existing);
}

static Status properties_of_clauses(Command *command, SettingList *out) {
    const SpecCommand *asked = command->asked;
    Arena *arena = command->ctx->arena;
    if (asked->collation)
        return raise_not_built(command->ctx, "A collation in an Iceberg catalog");
    *out = asked->properties;
    FOR_EACH (property, asked->properties)
        TRY(database_check_property(command->ctx, property->key));
    if (asked->comment || asked->kind == COMMAND_COMMENT_DATABASE)
        pairs_set(arena, out, "comment", asked->comment ? asked->comment : "");
    if (asked->location)
        pairs_set(arena, out, "location", asked->location);
    return OK;
}

Status external_create_database(Command *command) {
    Ctx *ctx = command->ctx;
    const char *name;
    ExternalPlace place;
    Database *existing;
    SettingList properties;
    TRY(find_namespace(command, &name, &place, &existing));
    TRY(properties_of_clauses(command, &properties));
    pairs_set(ctx->arena, &properties, "owner", current_owner(ctx));
    Status status =
        existing
            ? raise_error(ctx, E_SCHEMA_ALREADY_EXISTS, "There is already a namespace %s.", name)
            : place.catalog->ops->create_namespace(ctx, place.catalog, place.name.namespace,
                                                   properties);
    return command->asked->if_not_exists && status != OK &&
                   ctx->error.condition == E_SCHEMA_ALREADY_EXISTS
               ? OK
               : status;
}

Status external_alter_database(Command *command) {
    Ctx *ctx = command->ctx;
    const char *name;
    ExternalPlace place;
    Database *existing;
    SettingList properties;
    TRY(find_namespace(command, &name, &place, &existing));
    if (!existing)
        return database_require(ctx, command->catalog, name, &existing);
    TRY(properties_of_clauses(command, &properties));
    return place.catalog->ops->alter_namespace(ctx, place.catalog, place.name.namespace, properties,
                                               command->asked->unset_properties);
}

// As with Iceberg's own plug-in, CASCADE does not drop what it holds.
Status external_drop_database(Command *command) {
    const char *name;
    ExternalPlace place;
    Database *existing;
    TRY(find_namespace(command, &name, &place, &existing));
    if (existing)
        return place.catalog->ops->drop_namespace(command->ctx, place.catalog,
                                                  place.name.namespace);
    return command->asked->if_exists
               ? OK
               : database_require(command->ctx, command->catalog, name, &existing);
}
