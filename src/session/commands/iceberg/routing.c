// Which commands are for another catalog than the built-in one.
#include "session/commands/iceberg/iceberg.h"

static Status refuse(Command *command) {
    return raise_as(command->ctx, EXCEPTION_ANALYSIS, E_UNSUPPORTED_FEATURE__TABLE_OPERATION,
                    "An Iceberg table does not take this command.");
}

static Status refuse_partitions(Command *command) {
    return raise_as(command->ctx, EXCEPTION_ANALYSIS,
                    E_INVALID_PARTITION_OPERATION__PARTITION_MANAGEMENT_IS_UNSUPPORTED,
                    "An Iceberg table keeps its own partitions. Its metadata table `partitions` "
                    "lists them, and DELETE removes their rows.");
}

static Status refuse_view(Command *command) {
    return raise_not_built(command->ctx, "A lasting view or function in an Iceberg catalog");
}

static Status refuse_built_in(Command *command) {
    return raise_not_built(command->ctx,
                           "An Iceberg table in " CATALOG_NAME ", rather than at a path or in a "
                           "catalog of the type rest or hadoop,");
}

static CommandHandler *handler_for(const SpecCommand *asked) {
    switch (asked->kind) {
    case COMMAND_CREATE_DATABASE: return external_create_database;
    case COMMAND_ALTER_DATABASE:
    case COMMAND_COMMENT_DATABASE: return external_alter_database;
    case COMMAND_DROP_DATABASE: return external_drop_database;
    case COMMAND_CREATE_TABLE: return external_create_table;
    case COMMAND_SAVE_TABLE: return external_save_table;
    case COMMAND_DROP_TABLE: return external_drop_table;
    case COMMAND_RENAME: return asked->is_view ? refuse_view : external_rename_table;
    case COMMAND_SET_PROPERTIES:
    case COMMAND_UNSET_PROPERTIES:
    case COMMAND_COMMENT_TABLE:
    case COMMAND_ADD_COLUMNS:
    case COMMAND_REPLACE_COLUMNS:
    case COMMAND_ALTER_COLUMNS:
    case COMMAND_RENAME_COLUMN:
    case COMMAND_DROP_COLUMNS:
    case COMMAND_ALTER_PARTITIONING:
    case COMMAND_CREATE_REFERENCE:
    case COMMAND_DROP_REFERENCE: return asked->is_view ? refuse_view : external_alter_table;
    case COMMAND_SET_LOCATION:
        return asked->partition.count > 0 ? refuse_partitions : external_alter_table;
    case COMMAND_TRUNCATE:
        return asked->partition.count > 0 ? refuse_partitions : external_truncate_table;
    case COMMAND_DESCRIBE_TABLE:
        return asked->partition.count > 0 ? refuse_partitions : asked->as_json ? refuse : NULL;
    case COMMAND_ADD_PARTITIONS:
    case COMMAND_RENAME_PARTITION:
    case COMMAND_DROP_PARTITIONS:
    case COMMAND_SHOW_PARTITIONS: return refuse_partitions;
    case COMMAND_CREATE_VIEW:
    case COMMAND_CREATE_FUNCTION: return asked->persistence == PERSISTENT ? refuse_view : NULL;
    case COMMAND_CREATE_TABLE_LIKE:
    case COMMAND_SET_SERDE:
    case COMMAND_SET_COLLATION:
    case COMMAND_SET_CLUSTERING:
    case COMMAND_REPAIR_TABLE:
    case COMMAND_ANALYZE_TABLE:
    case COMMAND_OPTIMIZE:
    case COMMAND_VACUUM:
    case COMMAND_RESTORE:
    case COMMAND_DESCRIBE_HISTORY:
    case COMMAND_DESCRIBE_DETAIL:
    case COMMAND_ADD_CONSTRAINT:
    case COMMAND_DROP_CONSTRAINT:
    case COMMAND_CONVERT_TO_DELTA: return refuse;
    default: return NULL;
    }
}

static bool names_database(CommandKind kind) {
    return kind >= COMMAND_CREATE_DATABASE && kind <= COMMAND_COMMENT_DATABASE;
}

// These pass over a temporary view of the same name.
static bool creates(CommandKind kind) {
    return kind == COMMAND_CREATE_TABLE || kind == COMMAND_CREATE_TABLE_LIKE ||
           kind == COMMAND_SAVE_TABLE || kind == COMMAND_CREATE_VIEW ||
           kind == COMMAND_CREATE_FUNCTION;
}

Status external_handler(Command *command, CommandHandler **out) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    const char *current = command->query->environment.database;
    NameList parts;
    FullName name = {0};
    bool makes_iceberg = lake_format_named(asked->table.format) == &iceberg_format;
    if (asked->kind == COMMAND_SAVE && makes_iceberg) {
        *out = external_save;
        return OK;
    }
    if (!(*out = handler_for(asked)))
        return OK;
    TRY(command_resolve_name(command, asked->name, &parts));
    if (names_database(asked->kind)) {
        name.database = external_database_of(ctx, parts, current);
    } else if (parts.count > 0) {
        TemporarySet *views = creates(asked->kind) ? NULL : query_view_set(command->query, parts);
        if (!views || !temporary_find(ctx, views, parts.items[parts.count - 1]))
            name = external_name_of(ctx, parts, current);
    }
    if (!database_is_external(name.database))
        *out = makes_iceberg ? refuse_built_in : NULL;
    return OK;
}
