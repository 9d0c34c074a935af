// ALTER TABLE, and what ALTER VIEW shares with it. Each runs in a transaction.
#include "catalog/columns.h"
#include "session/commands/definitions.h"
#include "storage/storage.h"

static Status require_stored(Command *command, Table **out) {
    Target target;
    if (!command->asked->is_view)
        return command_require_table(command, out);
    TRY(command_require_view(command, &target));
    *out = target.table;
    return check_not_temporary(command->ctx, &target);
}

// ---- Renaming

static Status rename_temporary(Command *command, const Target *target, NameList name) {
    Ctx *ctx = command->ctx;
    TRY(check_view_may_change(ctx, target->temporary));
    TemporarySet *views = query_view_set(command->query, target->written);
    if (name.count > 1 && query_view_set(command->query, name) != views)
        return raise_invalid(ctx, "A temporary view cannot be moved to a database.");
    TempView *renamed = arena_copy(ctx->arena, target->temporary, sizeof *renamed);
    renamed->definition.name.name = name.items[name.count - 1];
    renamed->temporary = (Temporary){ctx->arena, renamed->definition.name.name};
    if (!temporary_add(ctx, views, &renamed->temporary, false))
        return raise_error(ctx, E_TABLE_OR_VIEW_ALREADY_EXISTS,
                           "There is already a temporary view named %s.", name_quoted(ctx, name));
    temporary_drop(ctx, views, target->name.name);
    return OK;
}

Status command_rename(Command *command) {
    Ctx *ctx = command->ctx;
    Target target = {0};
    NameList parts;
    TRY(command->asked->is_view ? command_require_view(command, &target)
                                : command_require_table(command, &target.table));
    TRY(command_resolve_name(command, command->asked->other_name, &parts));
    if (target.temporary)
        return rename_temporary(command, &target, parts);
    FullName name;
    Database *database;
    Table *table = target.table, *existing;
    TRY(full_name_of(ctx, parts, table->name.database, &name));
    if (strcmp(name.database, table->name.database) != 0)
        return raise_invalid(ctx, "RENAME cannot move %s to another database.",
                             full_name_text(ctx, table->name));
    TRY(name_check_storable(ctx, name.name));
    TRY(table_find(ctx, command->catalog, name, &existing));
    if (existing)
        return raise_relation_exists(ctx, name);
    TRY(database_require(ctx, command->catalog, name.database, &database));
    const char *location = path_join(ctx, database->location, name.name);
    if (table_is_managed(table))
        TRY(location_claim(ctx, location));
    return table_rename(&command->transaction, table, name, location);
}

// ---- Properties

Status command_set_properties(Command *command) {
    Table *table;
    TRY(require_stored(command, &table));
    TRY(table_set_properties(command->ctx, table, command->asked->properties));
    FOR_EACH (key, command->asked->unset_properties)
        TRY(table_set_properties(command->ctx, table, (SettingList){&(Setting){*key, NULL}, 1}));
    return table_save(&command->transaction, table);
}

Status command_comment_table(Command *command) {
    Table *table;
    TRY(command_require_table(command, &table));
    table->comment = command->asked->comment ? command->asked->comment : "";
    return table_save(&command->transaction, table);
}

Status command_set_serde(Command *command) {
    Ctx *ctx = command->ctx;
    Table *table;
    TRY(command_require_table(command, &table));
    if (command->asked->partition.count > 0)
        return raise_invalid(ctx, "A partition has no options apart from its table's.");
    if (command->asked->table.serde)
        return raise_as(ctx, EXCEPTION_ANALYSIS,
                        E_UNSUPPORTED_FEATURE__ALTER_TABLE_SERDE_FOR_DATASOURCE_TABLE,
                        "Only a Hive table has a SERDE.");
    FOR_EACH (option, command->asked->properties)
        pairs_set(ctx->arena, &table->options, option->key, option->value);
    return table_save(&command->transaction, table);
}

Status command_set_collation(Command *command) {
    Table *table;
    TRY(command_require_table(command, &table));
    table->collation = command->asked->collation;
    return table_save(&command->transaction, table);
}

Status command_set_clustering(Command *command) {
    Table *table;
    TRY(command_require_table(command, &table));
    TRY(find_cluster_columns(command, table));
    return table_save(&command->transaction, table);
}

// ---- Columns

Status command_add_columns(Command *command) {
    Ctx *ctx = command->ctx;
    Table *table;
    TRY(command_require_table(command, &table));
    FieldList partition = table_partition_fields(ctx, table);
    FieldList fields = list_clone(ctx->arena, table->schema->fields);
    fields.count -= partition.count;
    // As in Spark, they go last whatever FIRST or AFTER says.
    FOR_EACH (column, command->asked->table.columns) {
        Field field;
        if (column->path.count > 1)
            return raise_table_operation(ctx, table->name, "adding a nested field");
        if (column->not_null)
            return raise_invalid(ctx, "An added column cannot be NOT NULL.");
        TRY(field_of_column(command, column, table->collation, &field));
        field.type = type_as_nullable(ctx->arena, field.type);
        list_push(ctx->arena, &fields, field);
    }
    list_extend(ctx->arena, &fields, partition);
    table->schema = type_struct(ctx->arena, fields);
    TRY(table_check_columns(ctx, table));
    return table_save(&command->transaction, table);
}

static const Type *drop_collation(Arena *arena, const Type *string, UNUSED const void *none) {
    return type_string_of(arena, string->string_kind, string->length, NULL);
}

// The files stay as they are, so only a collation can change.
static Status change_type(Command *command, const Table *table, const Type *wanted, Field *field) {
    Ctx *ctx = command->ctx;
    wanted = type_as_nullable(ctx->arena,
                              type_with_default_collation(ctx->arena, wanted, table->collation));
    if (!type_same(type_change_strings(ctx->arena, wanted, drop_collation, NULL),
                   type_change_strings(ctx->arena, field->type, drop_collation, NULL)))
        return raise_error(ctx, E_NOT_SUPPORTED_CHANGE_COLUMN,
                           "The column `%s` is %s, and cannot become %s.", field->name,
                           type_sql(ctx->arena, field->type), type_sql(ctx->arena, wanted));
    if (!type_same(wanted, field->type) && names_find(ctx, table->bucket_columns, field->name) >= 0)
        return raise_error(ctx, E_CANNOT_ALTER_COLLATION_BUCKET_COLUMN,
                           "`%s` is a bucket column, so its collation cannot change.", field->name);
    field->type = wanted;
    return OK;
}

static Status change_column(Command *command, const Table *table, const SpecColumn *change,
                            Field *field) {
    Ctx *ctx = command->ctx;
    if (change->path.count > 1)
        return raise_table_operation(ctx, table->name, "changing a nested field");
    if (change->not_null || change->drop_not_null)
        return raise_table_operation(ctx, table->name, "NOT NULL");
    if (change->first || change->after)
        return raise_table_operation(ctx, table->name, "moving a column");
    if (names_find(ctx, table->partition_columns, field->name) >= 0)
        return raise_error(ctx, E_CANNOT_ALTER_PARTITION_COLUMN,
                           "`%s` is a partition column, which cannot change.", field->name);
    if (change->type)
        TRY(change_type(command, table, change->type, field));
    if (change->comment)
        field->metadata = metadata_set(ctx, field->metadata, METADATA_COMMENT, change->comment);
    const Vector *value;
    if (change->default_value.expr)
        TRY(default_evaluate(command, change->default_value, field, &value));
    if (change->default_value.expr || change->drop_default)
        field->metadata =
            metadata_set(ctx, field->metadata, METADATA_DEFAULT, change->default_value.text);
    return OK;
}

static Status check_columns_exist(Command *command, const Table *table) {
    FOR_EACH (column, command->asked->table.columns)
        if (!field_at_path(command->ctx, table->schema, column->path))
            return raise_no_column(command->ctx, table, column->path);
    return OK;
}

Status command_alter_columns(Command *command) {
    Ctx *ctx = command->ctx;
    SpecColumnList changes = command->asked->table.columns;
    Table *table;
    TRY(command_require_table(command, &table));
    TRY(check_columns_exist(command, table));
    if (changes.count > 1)
        return raise_table_operation(ctx, table->name, "changing several columns at once");
    FieldList fields = list_clone(ctx->arena, table->schema->fields);
    TRY(change_column(command, table, changes.items,
                      field_named(ctx, fields, changes.items[0].path.items[0])));
    table->schema = type_struct(ctx->arena, fields);
    TRY(table_check_columns(ctx, table));
    return table_save(&command->transaction, table);
}

// Files know their columns only by name, so Spark refuses these too.
Status command_remove_columns(Command *command) {
    CommandKind kind = command->asked->kind;
    Table *table;
    TRY(command_require_table(command, &table));
    if (kind != COMMAND_REPLACE_COLUMNS && !command->asked->if_exists)
        TRY(check_columns_exist(command, table));
    return raise_table_operation(command->ctx, table->name,
                                 kind == COMMAND_RENAME_COLUMN  ? "RENAME COLUMN"
                                 : kind == COMMAND_DROP_COLUMNS ? "DROP COLUMN"
                                                                : "REPLACE COLUMNS");
}
