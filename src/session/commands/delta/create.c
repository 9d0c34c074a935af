// Making Delta tables: save(), saveAsTable, CREATE and REPLACE.
#include "analyzer/lake_rows.h"
#include "functions/coercion.h"
#include "session/commands/definitions.h"
#include "session/commands/delta/delta.h"
#include "sources/formats.h"

// ---- Definitions

static Status check_generated(Ctx *ctx, const LakeTable *table, ColumnList columns) {
    ColumnList plain = {0};
    Expr *value;
    for (size_t i = 0; i < columns.count; i++)
        if (!lake_generation(table, i))
            list_push(ctx->arena, &plain, columns.items[i]);
    for (size_t i = 0; i < columns.count; i++) {
        if (!lake_generation(table, i))
            continue;
        TRY(analyze_kept_sql(ctx, lake_generation(table, i), plain, &value));
        if (!expr_is_deterministic(value) ||
            !coerce_is_lossless(value->type, columns.items[i].type))
            return raise_error(ctx, E_DELTA_GENERATED_COLUMNS_EXPR_TYPE_MISMATCH,
                               "The expression of `%s` must be deterministic, and of type %s.",
                               columns.items[i].name, type_sql(ctx->arena, columns.items[i].type));
    }
    return OK;
}

Status check_delta_rules(Ctx *ctx, const LakeTable *table) {
    ColumnList columns = columns_of_schema(ctx, table->schema);
    FOR_EACH (check, table->checks) {
        Expr *holds;
        TRY(analyze_kept_sql(ctx, check->value, columns, &holds));
        if (holds->type->kind != TYPE_BOOLEAN || !expr_is_deterministic(holds))
            return raise_error(ctx, E_DELTA_NON_BOOLEAN_CHECK_CONSTRAINT,
                               "The constraint `%s` must be a deterministic BOOLEAN.", check->key);
    }
    return check_generated(ctx, table, columns);
}

Status delta_declare_columns(Command *command, const Plan *rows, FieldList *out) {
    Ctx *ctx = command->ctx;
    if (rows) {
        *out = list_clone(ctx->arena, type_as_nullable(ctx->arena, plan_schema(ctx, rows))->fields);
        FOR_EACH (field, *out) {
            field->metadata = metadata_set(ctx, field->metadata, METADATA_GENERATED_NAME, NULL);
            field->metadata = metadata_set(ctx, field->metadata, METADATA_DEFAULT, NULL);
        }
        return OK;
    }
    FOR_EACH (column, command->asked->table.columns) {
        Field field;
        TRY(field_of_column(command, column, command->asked->collation, &field));
        field = field_as_read(ctx, field);
        field.metadata = metadata_set(ctx, field.metadata, KEY_GENERATED, column->generated.text);
        list_push(ctx->arena, out, field);
    }
    return OK;
}

static Status column_paths(Command *command, SpecExprList columns, ColumnPaths *out) {
    FOR_EACH (column, columns) {
        NameList path;
        if ((*column)->kind != SPEC_EXPR_COLUMN)
            return raise_error(
                command->ctx, E_DELTA_OPERATION_NOT_ALLOWED,
                "A Delta table is partitioned only by whole columns. Use a generated one.");
        TRY(command_resolve_name(command, (*column)->reference.name, &path));
        list_push(command->ctx->arena, out, path);
    }
    return OK;
}

static Status asked_partition_columns(Command *command, NameList *out) {
    ColumnPaths paths = {0};
    *out = (NameList){0};
    if (command->asked->table.bucket_count > 0)
        return raise_error(command->ctx, E_DELTA_OPERATION_NOT_ALLOWED,
                           "A Delta table has no buckets.");
    TRY(column_paths(command, command->asked->table.partitioning, &paths));
    FOR_EACH (path, paths)
        list_push(command->ctx->arena, out, names_joined(command->ctx, *path, "."));
    return OK;
}

static Status add_asked_properties(Command *command, DeltaDefinition *definition) {
    Ctx *ctx = command->ctx;
    FOR_EACH (option, command->asked->table.options)
        if (str_starts_with(str_of(name_lower(ctx->arena, option->key)), STR("delta.")))
            TRY(property_set(ctx, &definition->properties, *option));
    Table checked = {.comment = command->asked->comment ? command->asked->comment
                                                        : definition->description};
    TRY(table_set_properties(ctx, &checked, command->asked->properties));
    definition->description = checked.comment;
    FOR_EACH (property, checked.properties)
        TRY(property_set(ctx, &definition->properties, *property));
    return OK;
}

static Status copy_definition(Command *command, DeltaDefinition *definition) {
    Target model;
    TRY(command_require_target(command, command->asked->other_name, &model));
    const LakeTable *lake = model.table->lake;
    definition->schema = schema_as_read(command->ctx, model.table->schema);
    definition->partition_columns = model.table->partition_columns;
    if (lake && lake->format == &delta_format) {
        definition->properties = lake->properties;
        definition->description = lake->comment;
    }
    return OK;
}

// `definition` has the properties and the description to start from.
static Status define(Command *command, const Plan *rows, DeltaDefinition definition,
                     LakeTable **table) {
    Ctx *ctx = command->ctx;
    FieldList fields = {0};
    ColumnPaths clustering = {0};
    TRY(delta_declare_columns(command, rows, &fields));
    definition.schema = type_struct(ctx->arena, fields);
    TRY(asked_partition_columns(command, &definition.partition_columns));
    if (command->asked->kind == COMMAND_CREATE_TABLE_LIKE)
        TRY(copy_definition(command, &definition));
    TRY(add_asked_properties(command, &definition));
    TRY(delta_redefine(ctx, *table, definition, true, table));
    TRY(column_paths(command, command->asked->table.cluster_by, &clustering));
    if (clustering.count > 0)
        TRY(delta_cluster_by(ctx, *table, clustering, table));
    return check_delta_rules(ctx, *table);
}

static Status define_anew(Command *command, const Plan *rows, LakeTable **table) {
    DeltaDefinition definition = {0};
    TRY(properties_by_default(command->ctx, &definition.properties));
    return define(command, rows, definition, table);
}

static Status check_partitioning(Command *command, const LakeTable *table, Condition condition) {
    Ctx *ctx = command->ctx;
    NameList asked;
    TRY(asked_partition_columns(command, &asked));
    const char *own = names_joined(ctx, table->partition_columns, ", ");
    if (asked.count == 0 || catalog_names_match(ctx, names_joined(ctx, asked, ", "), own))
        return OK;
    return raise_error(ctx, condition, "%s is partitioned by (%s), and not as was asked.",
                       table->location, own);
}

// ---- What a DataFrameWriter does

static Status save_rows(Command *command, LakeTable *table, Plan *rows, const char *label) {
    Ctx *ctx = command->ctx;
    SettingList options = command->asked->table.options;
    bool overwrites = command->asked->save.mode == SAVE_OVERWRITE, replaces_schema = false;
    LakeWrite write = {lake_write_operation(ctx, overwrites, options), .options = options,
                       .refuses_casts = command->asked->kind == COMMAND_SAVE &&
                                        !command->asked->save.is_streamed,
                       .label = label};
    TRY(options_get_flag(ctx, options, "overwriteSchema", &replaces_schema));
    if (table->version < 0) {
        TRY(define_anew(command, rows, &table));
    } else if (overwrites && replaces_schema && !options_get(options, "replaceWhere")) {
        if (write.operation == LAKE_OVERWRITE_PARTITIONS &&
            command->asked->table.partitioning.count > 0)
            return raise_error(
                ctx, E_DELTA_OVERWRITE_SCHEMA_WITH_DYNAMIC_PARTITION_OVERWRITE,
                "overwriteSchema does not go with a dynamic partitionOverwriteMode.");
        write.operation = LAKE_OVERWRITE;
        write.replaced = table;
        TRY(define(command, rows, delta_definition(table), &table));
    } else {
        TRY(check_partitioning(command, table, E_DELTA_METADATA_MISMATCH));
    }
    return lake_write(command, table, rows, &write);
}

Status delta_save(Command *command) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    const char *path =
        asked->location ? asked->location : options_get(asked->table.options, "path");
    LakeTable *table;
    Plan *rows;
    if (!path)
        return raise_bad_option(ctx, "A path to save to is needed.");
    TRY(delta_open(ctx, command->query->environment.sources, path, (SettingList){0}, &table));
    TRY(refuse_storage_options(ctx, table->location, asked->table.options));
    TRY(command_analyze_input(command, NULL, &rows));
    if (table->version < 0 || asked->save.mode > SAVE_IGNORE)
        return save_rows(command, table, rows, NULL);
    return asked->save.mode == SAVE_IGNORE
               ? OK
               : raise_error(ctx, E_DELTA_PATH_EXISTS,
                             "Cannot write to already existent path %s without the mode "
                             "\"overwrite\" or \"append\".",
                             path_uri(ctx, table->location));
}

// ---- Tables with names

typedef struct {
    Table entry; // for the catalog, unless the name is a path
    bool is_path, is_listed;
    LakeTable *table;
} Place;

static Status find_listed_place(Command *command, NameList name, Place *place) {
    Ctx *ctx = command->ctx;
    const char *location = command->asked->location;
    Table *entry = &place->entry, *listed;
    Database *database;
    TRY(full_name_of(ctx, name, command->query->environment.database, &entry->name));
    TRY(database_require(ctx, command->catalog, entry->name.database, &database));
    TRY(name_check_storable(ctx, entry->name.name));
    TRY(table_find(ctx, command->catalog, entry->name, &listed));
    TRY(location_resolve(ctx, location ? location : entry->name.name, database->location,
                         &entry->location));
    place->is_listed = listed != NULL;
    if (!listed || !(command->asked->or_replace || command->asked->save.mode > SAVE_IGNORE))
        return OK;
    if (lake_format_named(listed->format) != &delta_format)
        return raise_error(ctx, E_DELTA_MISSING_DELTA_TABLE, "%s is not a Delta table.",
                           full_name_text(ctx, entry->name));
    if (location && strcmp(entry->location, listed->location) != 0)
        return raise_invalid(ctx, "%s is at %s, not %s.", full_name_text(ctx, entry->name),
                             listed->location, entry->location);
    *entry = *listed;
    return OK;
}

static Status find_place(Command *command, Place *place) {
    Ctx *ctx = command->ctx;
    NameList name;
    TRY(command_resolve_name(command, command->asked->name, &name));
    *place = (Place){{.created_at = ctx->started_at,
                      .format = delta_format.name,
                      .is_external = command->asked->location != NULL},
                     name_is_delta_path(name)};
    if (place->is_path)
        place->entry.name = (FullName){delta_format.name, place->entry.location = name.items[1]};
    else
        TRY(find_listed_place(command, name, place));
    if (place->entry.location)
        TRY(delta_open(ctx, command->query->environment.sources, place->entry.location,
                       (SettingList){0}, &place->table));
    return OK;
}

static Status list_in_catalog(Command *command, Table *entry) {
    Ctx *ctx = command->ctx;
    LakeTable *table;
    Table *rival;
    TRY(delta_open(ctx, command->query->environment.sources, entry->location, (SettingList){0},
                   &table));
    entry->schema = table->schema;
    entry->comment = table->comment;
    TRY(command_begin(command));
    TRY(table_find(ctx, command->catalog, entry->name, &rival));
    return rival ? raise_relation_exists(ctx, entry->name)
                 : table_save(&command->transaction, entry);
}

// What the statement says of a table that is there already must be true of it.
static Status check_adoption(Command *command, const LakeTable *table) {
    Ctx *ctx = command->ctx;
    FieldList fields = {0};
    DeltaDefinition asked = {0};
    TRY(delta_declare_columns(command, NULL, &fields));
    if (fields.count > 0 && !type_same(type_struct(ctx->arena, fields), table->schema))
        return raise_error(ctx, E_DELTA_CREATE_TABLE_SCHEME_MISMATCH,
                           "The table at %s has the columns %s.", table->location,
                           type_sql(ctx->arena, table->schema));
    TRY(add_asked_properties(command, &asked));
    SettingList own = table_of_lake(ctx, (FullName){0}, table)->properties;
    FOR_EACH (property, asked.properties)
        if (!str_equal(options_get_text(own, property->key, ""), str_of(property->value)))
            return raise_error(ctx, E_DELTA_CREATE_TABLE_WITH_DIFFERENT_PROPERTY,
                               "The table at %s has another value for `%s`.", table->location,
                               property->key);
    return check_partitioning(command, table, E_DELTA_CREATE_TABLE_WITH_DIFFERENT_PARTITIONING);
}

static Status create_or_replace(Command *command, const Place *place, Plan *rows) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    const char *label =
        arena_printf(ctx->arena, "%s TABLE%s",
                     asked->table.replace_only                                 ? "REPLACE"
                     : asked->or_replace || asked->save.mode == SAVE_OVERWRITE ? "CREATE OR REPLACE"
                                                                               : "CREATE",
                     rows ? " AS SELECT" : "");
    LakeTable *old = place->table, *table = old;
    if (asked->save.mode > SAVE_IGNORE)
        return save_rows(command, table, rows,
                         asked->save.mode == SAVE_APPEND && old->version >= 0 ? NULL : label);
    if (old->version >= 0 && !asked->or_replace)
        return rows ? raise_error(ctx, E_DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION,
                                  "There is a table at %s already.", old->location)
                    : check_adoption(command, old);
    if (!rows && asked->table.columns.count == 0 && asked->location &&
        asked->kind == COMMAND_CREATE_TABLE)
        return raise_error(ctx, E_DELTA_CREATE_EXTERNAL_TABLE_WITHOUT_TXN_LOG,
                           "There is no Delta table at %s to take the columns from.",
                           old->location);
    TRY(define_anew(command, rows, &table));
    LakeWrite write = {
        LAKE_OVERWRITE, .options = asked->table.options, .replaced = old, .label = label,
        .parameters = LIST_OF(ctx->arena, SettingList,
                              {"partitionBy", json_of_names(ctx, table->partition_columns)},
                              {"description", table->comment},
                              {"properties", json_of_pairs(ctx, table->properties)})};
    return lake_write(command, table,
                      rows ? rows : plan_empty(ctx, columns_of_schema(ctx, table->schema)), &write);
}

Status delta_create_table(Command *command) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    Place place;
    Plan *rows = NULL;
    TRY(find_place(command, &place));
    bool exists = place.is_path ? place.table->version >= 0 : place.is_listed;
    if (exists && !asked->or_replace && asked->save.mode <= SAVE_IGNORE)
        return asked->if_not_exists ? OK : raise_relation_exists(ctx, place.entry.name);
    if (!exists && asked->table.replace_only)
        return raise_no_relation(
            ctx, LIST_OF(ctx->arena, NameList, place.entry.name.database, place.entry.name.name));
    if (command->spec->inputs.count > 0)
        TRY(command_analyze_input(command, NULL, &rows));
    bool is_new = !exists && !place.is_path, owns_folder = is_new && !place.entry.is_external;
    if (owns_folder)
        TRY(location_claim(ctx, place.entry.location));
    if (create_or_replace(command, &place, rows) == OK)
        return is_new ? list_in_catalog(command, &place.entry) : OK;
    if (owns_folder && ctx->error.condition != E_DELTA_PROTOCOL_CHANGED) // unless a rival has it
        storage_discard(ctx, place.entry.location);
    return FAILED;
}
