// ALTER TABLE of an Iceberg table. Each change is made anew if another writer comes first.
#include "session/commands/cache.h"
#include "session/commands/iceberg/iceberg.h"
#include "storage/storage.h"

// ---- Columns

static Status place_column(SchemaDraft *draft, const SpecColumn *column) {
    return column->first || column->after ? draft_move(draft, column->path, column->after) : OK;
}

static Status add_column(Command *command, SchemaDraft *draft, const SpecColumn *column) {
    Field field;
    TRY(external_field_of_column(command, column, &field));
    TRY(draft_add(draft, column->path, &field));
    return place_column(draft, column);
}

static Status alter_column(Ctx *ctx, SchemaDraft *draft, const SpecColumn *column) {
    IcebergField *field;
    TRY(draft_find(draft, column->path, &field));
    if (column->default_value.expr || column->drop_default)
        return raise_not_built(ctx, "Changing the DEFAULT of an Iceberg table's column");
    if (column->not_null && !field->required)
        return raise_invalid(ctx, "`%s` may hold NULLs, so it cannot become NOT NULL.",
                             field->name);
    if (column->drop_not_null && strcmp(field->name, "key") == 0 && column->path.count > 1)
        return raise_invalid(ctx, "The keys of a map cannot be NULL.");
    if (column->type)
        TRY(draft_widen(draft, field, column->type));
    field->doc = column->comment ? column->comment : field->doc;
    field->required &= !column->drop_not_null;
    return place_column(draft, column);
}

static Status change_column(Command *command, SchemaDraft *draft, const SpecColumn *column) {
    const SpecCommand *asked = command->asked;
    switch (asked->kind) {
    case COMMAND_ALTER_COLUMNS: return alter_column(command->ctx, draft, column);
    case COMMAND_RENAME_COLUMN:
        return draft_rename(draft, column->path, asked->other_name.parts.items[0]);
    case COMMAND_DROP_COLUMNS:
        if (asked->if_exists && draft_find(draft, column->path, &(IcebergField *){0}) != OK)
            return OK;
        return draft_drop(draft, column->path);
    default: return add_column(command, draft, column);
    }
}

static Status change_columns(Command *command, IcebergChange *change) {
    SchemaDraft draft = draft_begin(change);
    if (command->asked->kind == COMMAND_REPLACE_COLUMNS)
        draft.schema.root.children.count = 0;
    FOR_EACH (column, command->asked->table.columns)
        TRY(change_column(command, &draft, column));
    return draft_finish(&draft);
}

// ---- The rest

static Status change_partition_fields(Command *command, IcebergChange *change) {
    const SpecPartitionChange *asked = &command->asked->partition_change;
    IcebergTerm dropped, added;
    if (asked->dropped)
        TRY(command_partition_term(command, asked->dropped, &dropped));
    if (asked->added)
        TRY(command_partition_term(command, asked->added, &added));
    added.name = asked->name;
    return change_partitioning(change, asked->dropped ? &dropped : NULL,
                               asked->added ? &added : NULL);
}

static Status create_reference(Ctx *ctx, const SpecCommand *asked, IcebergChange *change) {
    SpecReferenceChange wanted = asked->reference;
    const IcebergReference *old = iceberg_find_reference(change->base, wanted.name);
    const IcebergSnapshot *snapshot = wanted.snapshot
                                          ? iceberg_find_snapshot(change->base, wanted.snapshot)
                                          : iceberg_branch_head(change->base, MAIN_BRANCH);
    if (old && asked->if_not_exists)
        return OK;
    if (old && (!asked->or_replace || old->is_branch != wanted.is_branch))
        return raise_bad_option(ctx, "There is already a %s `%s`.",
                                old->is_branch ? "branch" : "tag", wanted.name);
    if (!old && asked->table.replace_only)
        return raise_bad_option(ctx, "There is no branch or tag `%s`.", wanted.name);
    if (!snapshot)
        return raise_bad_option(ctx, "The table has no such snapshot for `%s`.", wanted.name);
    if (!wanted.is_branch && strcmp(wanted.name, MAIN_BRANCH) == 0)
        return raise_bad_option(ctx, "Only a branch can be named `" MAIN_BRANCH "`.");
    change_set_reference(change, wanted.name, wanted.is_branch, snapshot->id);
    return OK;
}

static Status drop_reference(Ctx *ctx, const SpecCommand *asked, IcebergChange *change) {
    SpecReferenceChange wanted = asked->reference;
    const IcebergReference *old = iceberg_find_reference(change->base, wanted.name);
    if (strcmp(wanted.name, MAIN_BRANCH) == 0)
        return raise_bad_option(ctx, "The branch `" MAIN_BRANCH "` cannot be dropped.");
    if (old ? old->is_branch != wanted.is_branch : !asked->if_exists)
        return raise_bad_option(ctx, "There is no %s `%s`.", wanted.is_branch ? "branch" : "tag",
                                wanted.name);
    change_remove_reference(change, wanted.name);
    return OK;
}

static Status make_change(IcebergChange *change, void *argument) {
    Command *command = argument;
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    SettingList properties;
    switch (asked->kind) {
    case COMMAND_SET_PROPERTIES:
    case COMMAND_UNSET_PROPERTIES:
    case COMMAND_COMMENT_TABLE:
        TRY(external_table_properties(command, asked->properties, &properties));
        if (asked->kind == COMMAND_COMMENT_TABLE)
            pairs_set(ctx->arena, &properties, "comment", asked->comment ? asked->comment : "");
        return change_set_properties(change, properties, asked->unset_properties);
    case COMMAND_SET_LOCATION:
        change_set_location(change, asked->location);
        return path_resolve(ctx, asked->location, &(const char *){0});
    case COMMAND_ALTER_PARTITIONING: return change_partition_fields(command, change);
    case COMMAND_CREATE_REFERENCE: return create_reference(ctx, asked, change);
    case COMMAND_DROP_REFERENCE: return drop_reference(ctx, asked, change);
    default: return change_columns(command, change);
    }
}

Status external_alter_table(Command *command) {
    Table *table;
    TRY(command_require_table(command, &table));
    if (table->options.count > 0)
        return raise_invalid(command->ctx, "ALTER TABLE takes a table, and not a part of one.");
    TRY(iceberg_commit(command->ctx, table->iceberg, make_change, command, NULL));
    refresh_table_readers(command, table);
    return OK;
}

Status command_needs_iceberg(Command *command) {
    Table *table;
    TRY(command_require_table(command, &table));
    return raise_as(command->ctx, EXCEPTION_ANALYSIS, E_UNSUPPORTED_FEATURE__TABLE_OPERATION,
                    "Only an Iceberg table has partition fields, branches and tags.");
}
