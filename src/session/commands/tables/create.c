// CREATE TABLE in all its forms.
#include "base/uuid.h"
#include "catalog/columns.h"
#include "session/commands/cache.h"
#include "session/commands/definitions.h"
#include "session/commands/tables/insert.h"
#include "sources/files/table.h"
#include "sources/formats.h"
#include "storage/storage.h"

// ---- The definition

static Status find_layout_column(Ctx *ctx, const Table *table, const char *role, NameList path,
                                 NameList *out) {
    const Field *field = field_named(ctx, table->schema->fields, path.items[0]);
    if (!field || path.count > 1)
        return raise_error(ctx, E_COLUMN_NOT_DEFINED_IN_TABLE,
                           "The %s column %s is not a column of %s.", role, name_quoted(ctx, path),
                           full_name_text(ctx, table->name));
    list_push(ctx->arena, out, field->name);
    return check_distinct_columns(ctx, *out);
}

static Status find_layout_columns(Ctx *ctx, const Table *table, const char *role, NameList names,
                                  NameList *out) {
    FOR_EACH (name, names) {
        TRY(find_layout_column(ctx, table, role, (NameList){name, 1}, out));
        if (names_find(ctx, table->partition_columns, *name) >= 0)
            return raise_invalid(ctx, "`%s` cannot be both a partition column and a %s column.",
                                 *name, role);
    }
    return OK;
}

static Status find_partition_columns(Command *command, Table *table) {
    FOR_EACH (column, command->asked->table.partitioning) {
        NameList path;
        if ((*column)->kind != SPEC_EXPR_COLUMN)
            return raise_as(command->ctx, EXCEPTION_UNSUPPORTED, E_UNSUPPORTED_PARTITION_TRANSFORM,
                            "A table of plain files is partitioned only by whole columns.");
        TRY(command_resolve_name(command, (*column)->reference.name, &path));
        TRY(find_layout_column(command->ctx, table, "partition", path, &table->partition_columns));
    }
    return OK;
}

static Status put_partition_columns_last(Ctx *ctx, Table *table) {
    FieldList all = table->schema->fields, ordered = {0};
    FOR_EACH (field, all)
        if (names_find(ctx, table->partition_columns, field->name) < 0)
            list_push(ctx->arena, &ordered, *field);
    if (ordered.count == 0 && all.count > 0)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_ALL_PARTITION_COLUMNS_NOT_ALLOWED,
                        "At least one column must not be a partition column.");
    FOR_EACH (name, table->partition_columns)
        list_push(ctx->arena, &ordered, *field_named(ctx, all, *name));
    table->schema = type_struct(ctx->arena, ordered);
    return OK;
}

static Status define_layout(Command *command, Table *table) {
    Ctx *ctx = command->ctx;
    const SpecTableDefinition *asked = &command->asked->table;
    TRY(check_distinct_columns(ctx, field_names(ctx, table->schema->fields)));
    TRY(find_partition_columns(command, table));
    if (asked->cluster_by.count > 0)
        TRY(find_cluster_columns(command, table));
    TRY(find_layout_columns(ctx, table, "bucket", asked->bucket_columns, &table->bucket_columns));
    TRY(find_layout_columns(ctx, table, "sort", asked->bucket_sort_columns, &table->sort_columns));
    table->bucket_count = asked->bucket_count;
    // Files cannot promise that they hold no NULL, so Spark forgets NOT NULL.
    table->schema = type_as_nullable(ctx->arena, table->schema);
    TRY(put_partition_columns_last(ctx, table));
    return table_check_columns(ctx, table);
}

static Status declare_columns(Command *command, Table *table) {
    Ctx *ctx = command->ctx;
    FieldList fields = {0};
    FOR_EACH (column, command->asked->table.columns) {
        Field field;
        if (column->generated.expr)
            return raise_table_operation(ctx, table->name, "generated columns");
        TRY(field_of_column(command, column, table->collation, &field));
        list_push(ctx->arena, &fields, field);
    }
    table->schema = type_struct(ctx->arena, fields);
    return OK;
}

// From the files that are there already. Their folders say how they are partitioned.
static Status infer_columns(Command *command, Table *table) {
    Ctx *ctx = command->ctx;
    if (command->asked->table.partitioning.count > 0)
        return raise_error(ctx, E_SPECIFY_PARTITION_IS_NOT_ALLOWED,
                           "PARTITIONED BY needs the table's columns to be listed.");
    if (!table->is_external && !format_is_database(table->format))
        return raise_error(ctx, E_UNABLE_TO_INFER_SCHEMA,
                           "A new table needs columns, a query, or the LOCATION of some files.");
    SourceOptions options = {table->format, LIST_OF(ctx->arena, NameList, table->location),
                             table->options};
    TableSource *source;
    TRY(source_open(ctx, command->query->environment.sources, &options, &source));
    if (format_is_files(table->format) && file_table_has_unread_fields((const FileTable *)source))
        return raise_not_built(ctx, "A table of %s files that also hold their partition column",
                               table->format);
    table->schema = source->schema;
    table->partition_columns = source->partition_columns;
    return OK;
}

static Status copy_definition(Command *command, Table *table) {
    Target model;
    TRY(command_require_target(command, command->asked->other_name, &model));
    table->schema = type_as_nullable(command->ctx->arena, model.table->schema);
    table->partition_columns = model.table->partition_columns;
    table->bucket_columns = model.table->bucket_columns;
    table->sort_columns = model.table->sort_columns;
    table->bucket_count = model.table->bucket_count;
    if (model.table->format && !command->asked->table.format) {
        table->format = model.table->format;
        table->options = model.table->options;
    }
    return put_partition_columns_last(command->ctx, table);
}

static Status begin_definition(Command *command, Table *table) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    const char *format = asked->table.format;
    *table = (Table){.comment = asked->comment,
                     .collation = asked->collation,
                     .created_at = ctx->started_at,
                     .format = format ? format : setting_text(ctx, "spark.sql.sources.default"),
                     .is_external = asked->location != NULL,
                     .options = asked->table.options};
    TRY(table_set_properties(ctx, table, asked->properties));
    TRY(command_full_name(command, asked->name, &table->name));
    if (asked->table.hive_syntax || name_equal_ignoring_case(table->format, "hive"))
        return raise_needs_hive(ctx);
    TRY(source_check_format(ctx, table->format));
    if (asked->or_replace)
        return raise_table_operation(ctx, table->name, "REPLACE TABLE");
    Database *database;
    TRY(database_require(ctx, command->catalog, table->name.database, &database));
    TRY(name_check_storable(ctx, table->name.name));
    if (asked->table.external && !asked->location)
        return raise_invalid(ctx, "An EXTERNAL table needs a LOCATION.");
    return location_resolve(ctx, asked->location ? asked->location : table->name.name,
                            database->location, &table->location);
}

// ---- Creating

// saveAsTable can ask for that. The old table stays until the new one has its rows.
static bool overwrites(const Command *command) {
    return command->asked->save.mode == SAVE_OVERWRITE;
}

static Status drop_overwritten(Command *command, FullName name) {
    Table *existing;
    TRY(table_find(command->ctx, command->catalog, name, &existing));
    if (!existing)
        return OK;
    uncache_table_readers(command, existing);
    return table_drop(&command->transaction, existing);
}

static Status check_name_is_free(Command *command, const Table *table, bool *is_free) {
    Table *existing;
    TRY(table_find(command->ctx, command->catalog, table->name, &existing));
    if (existing && overwrites(command))
        TRY(check_not_read(command, existing));
    *is_free = !existing || overwrites(command);
    return *is_free || command->asked->if_not_exists
               ? OK
               : raise_relation_exists(command->ctx, table->name);
}

// `staged` is the folder that holds a managed table's first files, if it has any.
static Status register_table(Command *command, const Table *table, PartitionList partitions,
                             const char *staged) {
    Ctx *ctx = command->ctx;
    Database *database;
    bool is_free;
    TRY(command_begin(command));
    TRY(database_require(ctx, command->catalog, table->name.database, &database));
    TRY(check_name_is_free(command, table, &is_free));
    if (!is_free)
        return OK;
    if (overwrites(command))
        TRY(drop_overwritten(command, table->name));
    if (!table->is_external) {
        TRY(location_claim(ctx, table->location));
        TRY(staged ? transaction_move_folder(&command->transaction, staged, table->location)
                   : storage_make_folder(ctx, table->location));
    }
    FOR_EACH (partition, partitions)
        TRY(partition_save(&command->transaction, table, *partition));
    return table_save(&command->transaction, table);
}

static Status check_holds_no_files(Ctx *ctx, const char *location) {
    if (setting_flag(ctx, "spark.sql.legacy.allowNonEmptyLocationInCTAS") ||
        location_claim(ctx, location) == OK)
        return OK;
    return raise_invalid(ctx, "A table made from a query cannot go in %s, which is not empty.",
                         path_uri(ctx, location));
}

// A managed table's rows wait in a hidden folder, so that it appears whole or not at all.
static Status create_with_rows(Command *command, const Table *table, Plan *rows) {
    Ctx *ctx = command->ctx;
    Table staged = *table;
    PartitionList partitions = {0};
    if (table->is_external && command->asked->save.mode <= SAVE_IGNORE)
        TRY(check_holds_no_files(ctx, table->location));
    if (!table->is_external)
        staged.location = arena_printf(ctx->arena, "%s/.new-%s", path_parent(ctx, table->location),
                                       uuid_new(ctx->arena));
    TRY(rows_for_table(command, table, true, &rows));
    WriteMode mode = table->is_external && table_is_partitioned(table)
                         ? write_overwrite_mode(ctx, table->options)
                         : WRITE_OVERWRITE;
    TRY(table_write(command->query, &staged, rows, mode, (SettingList){0}, (SettingList){0},
                    &partitions));
    if (mode == WRITE_OVERWRITE_DYNAMIC) // the partitions that it spared are the new table's too
        TRY(partitions_discover(ctx, table, &partitions));
    if (table->is_external)
        TRY(refresh_path_readers(command, table->location));
    Status status = register_table(command, table, partitions, staged.location);
    if (!table->is_external) // it is still there unless the table was made
        storage_discard(ctx, staged.location);
    return status;
}

Status command_create_table(Command *command) {
    Ctx *ctx = command->ctx;
    Table table;
    Plan *rows = NULL;
    TRY(begin_definition(command, &table));
    if (command->spec->inputs.count > 0) {
        FieldList fields;
        TRY(command_analyze_input(command, NULL, &rows));
        TRY(fields_of_query(ctx, rows, &fields));
        table.schema = type_struct(ctx->arena, fields);
    } else {
        TRY(declare_columns(command, &table));
    }
    bool is_free, has_columns = rows || table.schema->fields.count > 0;
    if (has_columns)
        TRY(define_layout(command, &table));
    TRY(check_name_is_free(command, &table, &is_free));
    if (!is_free)
        return OK;
    if (command->asked->kind == COMMAND_CREATE_TABLE_LIKE) {
        TRY(copy_definition(command, &table));
    } else if (!has_columns) {
        TRY(infer_columns(command, &table));
        TRY(define_layout(command, &table));
    }
    return rows ? create_with_rows(command, &table, rows)
                : register_table(command, &table, (PartitionList){0}, NULL);
}
