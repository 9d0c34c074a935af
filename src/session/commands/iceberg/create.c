// CREATE, REPLACE, TRUNCATE, DROP and RENAME of an Iceberg table.
#include "catalog/columns.h"
#include "session/commands/cache.h"
#include "session/commands/definitions.h"
#include "session/commands/iceberg/iceberg.h"
#include "session/commands/lake/lake.h"
#include "storage/storage.h"

// ---- The parts of a definition

static Status read_width(Command *command, const SpecExpr *argument, int64_t *out) {
    const Vector *value;
    TRY(command_evaluate(command, (SpecExpr *)argument, &value));
    *out = type_is_integral(value->type) && vector_is_valid(value, 0)
               ? (int64_t)vector_integer(value, 0)
               : 0;
    return OK;
}

static const char *transform_spelling(Arena *arena, const char *function) {
    static const Setting synonyms[] = {{"years", "year"}, {"months", "month"},
                                       {"days", "day"},   {"date", "day"},
                                       {"hours", "hour"}, {"date_hour", "hour"}};
    const char *usual =
        options_get((SettingList){(Setting *)synonyms, COUNT_OF(synonyms)}, function);
    return usual ? usual : name_lower(arena, function);
}

Status command_partition_term(Command *command, const SpecExpr *written, IcebergTerm *out) {
    Ctx *ctx = command->ctx;
    *out = (IcebergTerm){.transform = iceberg_transform_parse("identity")};
    if (written->kind == SPEC_EXPR_COLUMN)
        return command_resolve_name(command, written->reference.name, &out->column);
    NameList function = {0};
    size_t columns = 0;
    if (written->kind == SPEC_EXPR_CALL)
        TRY(command_resolve_name(command, written->call.name, &function));
    const char *text = transform_spelling(ctx->arena, names_joined(ctx, function, "."));
    FOR_EACH (argument, written->inputs) {
        int64_t width;
        if ((*argument)->kind == SPEC_EXPR_COLUMN) {
            columns++;
            TRY(command_resolve_name(command, (*argument)->reference.name, &out->column));
        } else {
            TRY(read_width(command, *argument, &width));
            text = arena_printf(ctx->arena, "%s[%lld]", text, (long long)width);
        }
    }
    out->transform = iceberg_transform_parse(text);
    if (columns != 1 || out->transform.kind == TRANSFORM_UNKNOWN ||
        out->transform.kind == TRANSFORM_VOID)
        return raise_as(ctx, EXCEPTION_UNSUPPORTED, E_UNSUPPORTED_PARTITION_TRANSFORM,
                        "An Iceberg table is partitioned by a column, or by years, months, days, "
                        "hours, bucket or truncate of one, and not by `%s`.",
                        text);
    return OK;
}

static Status find_terms(Command *command, IcebergTermList *out) {
    Arena *arena = command->ctx->arena;
    const SpecTableDefinition *asked = &command->asked->table;
    SpecExprList written = list_clone(arena, asked->partitioning);
    if (asked->cluster_by.count > 0 || asked->bucket_sort_columns.count > 0)
        return raise_not_built(command->ctx, "CLUSTER BY or SORTED BY for an Iceberg table");
    if (asked->bucket_count > 0) {
        SpecExprList arguments =
            LIST_OF(arena, SpecExprList,
                    spec_literal(arena, literal_integer(arena, &type_bigint, asked->bucket_count)));
        list_extend(arena, &arguments, spec_columns(arena, asked->bucket_columns));
        list_push(arena, &written, NULL);
        size_t at = written.count - 1;
        for (; at > written.count - 1 - asked->parts_after_buckets; at--)
            written.items[at] = written.items[at - 1];
        written.items[at] = spec_call(arena, "bucket", arguments);
    }
    *out = (IcebergTermList){NEW_ARRAY(arena, IcebergTerm, written.count), written.count};
    for (size_t i = 0; i < written.count; i++)
        TRY(command_partition_term(command, written.items[i], &out->items[i]));
    return OK;
}

Status external_field_of_column(Command *command, const SpecColumn *column, Field *out) {
    if (column->default_value.expr || column->generated.expr)
        return raise_not_built(command->ctx, "A DEFAULT or GENERATED column in an Iceberg table");
    return field_of_column(command, column, NULL, out);
}

Status external_table_properties(Command *command, SettingList given, SettingList *out) {
    static const char *const shown[] = {"current-snapshot-id", "format"};
    TRY(table_set_properties(command->ctx, &(Table){0}, given));
    *out = given;
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        pairs_set(command->ctx->arena, out, shown[i], NULL);
    // In ALTER TABLE, Iceberg takes these two for commands that change the table's rows.
    TRY(options_refuse(command->ctx, given, "cherry-pick-snapshot-id", ""));
    if (command->asked->kind == COMMAND_SET_PROPERTIES)
        TRY(options_refuse(command->ctx, given, "current-snapshot-id", ""));
    TRY(options_refuse(command->ctx, given, "sort-order", ""));
    return options_refuse(command->ctx, given, "identifier-fields", "");
}

// ---- Creating

typedef struct {
    Command *command;
    FullName name;
    ExternalPlace place;
    const Type *schema;
    IcebergTermList terms;
    SettingList properties;
    Plan *rows; // or NULL
} Creation;

static void add_catalog_properties(Creation *creation, Str prefix, SettingList *out) {
    FOR_EACH (option, creation->place.catalog->options)
        if (str_starts_with(str_of(option->key), prefix))
            pairs_set(creation->command->ctx->arena, out, option->key + prefix.length,
                      option->value);
}

static Status find_properties(Creation *creation, bool is_new) {
    Command *command = creation->command;
    Arena *arena = command->ctx->arena;
    SettingList *properties = &creation->properties, given;
    TRY(external_table_properties(command, command->asked->properties, &given));
    if (is_new)
        pairs_set(arena, properties, "write.parquet.compression-codec", "zstd");
    pairs_set(arena, properties, "owner", current_owner(command->ctx));
    add_catalog_properties(creation, STR("table-default."), properties);
    FOR_EACH (property, given)
        pairs_set(arena, properties, property->key, property->value);
    add_catalog_properties(creation, STR("table-override."), properties);
    if (command->asked->comment)
        pairs_set(arena, properties, "comment", command->asked->comment);
    TRY(options_refuse(command->ctx, *properties, "write.format.default", "parquet"));
    return options_refuse(command->ctx, *properties, "format-version", "1 2");
}

static Status find_definition(Creation *creation) {
    Command *command = creation->command;
    Ctx *ctx = command->ctx;
    const SpecTableDefinition *asked = &command->asked->table;
    FieldList fields = {0};
    if (asked->hive_syntax || command->asked->collation ||
        (asked->format && !name_equal_ignoring_case(asked->format, "iceberg") &&
         !name_equal_ignoring_case(asked->format, "parquet")))
        return raise_not_built(ctx, "Another format or a collation in an Iceberg catalog");
    FOR_EACH (column, asked->columns) {
        Field field;
        TRY(external_field_of_column(command, column, &field));
        list_push(ctx->arena, &fields, field);
    }
    creation->schema = type_struct(ctx->arena, fields);
    if (command->spec->inputs.count > 0) {
        TRY(command_analyze_input(command, NULL, &creation->rows));
        creation->schema = type_as_nullable(ctx->arena, plan_schema(ctx, creation->rows));
    }
    return find_terms(command, &creation->terms);
}

static Status write_rows(Creation *creation, const LakeTable *lake) {
    Command *command = creation->command;
    return lake_write(command, lake, creation->rows,
                      &(LakeWrite){LAKE_APPEND, .options = command->asked->table.options});
}

// With rows, it appears whole or not at all.
static Status create_table(Creation *creation) {
    Ctx *ctx = creation->command->ctx;
    IcebergCatalog *catalog = creation->place.catalog;
    IcebergDefinition definition;
    IcebergTable *table;
    LakeTable *lake;
    TRY(iceberg_define(ctx, creation->schema, creation->terms, &definition));
    definition.properties = creation->properties;
    definition.location = creation->command->asked->location;
    if (definition.location)
        TRY(path_resolve(ctx, definition.location, &(const char *){0}));
    TRY(catalog->ops->create_table(ctx, catalog, creation->place.name, &definition,
                                   creation->rows != NULL, &table));
    if (!creation->rows)
        return OK;
    TRY(iceberg_lake(ctx, table, (SettingList){0}, &lake));
    return write_rows(creation, lake);
}

static Status redefine(IcebergChange *change, void *argument) {
    const Creation *creation = argument;
    TRY(change_redefine(change, creation->schema, creation->terms));
    if (creation->command->asked->location)
        change_set_location(change, creation->command->asked->location);
    if (!creation->rows)
        change_remove_reference(change, MAIN_BRANCH);
    return change_set_properties(change, creation->properties, (NameList){0});
}

// It keeps its history.
static Status replace_table(Creation *creation, const IcebergTable *table) {
    Ctx *ctx = creation->command->ctx;
    IcebergChange change = {ctx, table->metadata};
    LakeTable *lake;
    uncache_table_readers(creation->command, &(Table){creation->name});
    if (!creation->rows)
        return iceberg_commit(ctx, table, redefine, creation, NULL);
    TRY(redefine(&change, creation));
    TRY(iceberg_lake_changed(ctx, table, (SettingList){0}, &change, true, &lake));
    return write_rows(creation, lake);
}

// `table` is NULL if there is none.
static Status find_named(Command *command, FullName *name, ExternalPlace *place,
                         IcebergTable **table) {
    TRY(command_full_name(command, command->asked->name, name));
    TRY(external_locate(command->ctx, command->catalog, *name, place));
    return place->catalog->ops->load_table(command->ctx, place->catalog, place->name, table);
}

static Status create_unless_there(Creation *creation, const IcebergTable *existing) {
    Ctx *ctx = creation->command->ctx;
    Status status = existing ? raise_relation_exists(ctx, creation->name) : create_table(creation);
    return status != OK && creation->command->asked->if_not_exists &&
                   ctx->error.condition == E_TABLE_OR_VIEW_ALREADY_EXISTS
               ? OK
               : status;
}

Status external_create_table(Command *command) {
    const SpecCommand *asked = command->asked;
    Creation creation = {command};
    IcebergTable *existing;
    TRY(find_named(command, &creation.name, &creation.place, &existing));
    TRY(find_definition(&creation));
    TRY(find_properties(&creation, !existing));
    if (existing && (asked->or_replace || asked->save.mode == SAVE_OVERWRITE))
        return replace_table(&creation, existing);
    if (asked->table.replace_only)
        return raise_no_relation(command->ctx, full_name_parts(command->ctx, creation.name));
    return create_unless_there(&creation, existing);
}

// A writer need not say how the table is partitioned, but must not say otherwise.
static Status check_same_partitioning(Command *command, const Table *table) {
    Ctx *ctx = command->ctx;
    const char *asked = names_joined(ctx, command->asked->save.partition_columns, ", ");
    const char *actual = names_joined(ctx, table->partitioning, ", ");
    if (*asked && !catalog_names_match(ctx, asked, actual) &&
        !catalog_names_match(ctx, asked, names_joined(ctx, table->partition_columns, ", ")))
        return raise_bad_option(ctx, "The table is partitioned by (%s), and not by (%s).", actual,
                                asked);
    return OK;
}

// save() overwrites only the rows, where saveAsTable replaces the table.
Status external_save_table(Command *command) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    FullName name;
    Table *table = NULL;
    bool overwrites = asked->save.mode == SAVE_OVERWRITE && asked->save.keeps_definition;
    TRY(command_full_name(command, asked->name, &name));
    if (overwrites || asked->save.mode == SAVE_APPEND)
        TRY(table_find(ctx, command->catalog, name, &table));
    if (!table)
        return external_create_table(command);
    TRY(check_same_partitioning(command, table));
    Spec *insert = spec_command(ctx->arena, COMMAND_INSERT, spec_input(command->spec));
    insert->command->name.parts = full_name_parts(ctx, name);
    insert->command->insert = (SpecInsert){
        .by_name = true,
        .options = asked->table.options,
        .replace_where =
            overwrites ? spec_literal(ctx->arena, literal_boolean(ctx->arena, true)) : NULL};
    return command_run(command->query, insert, &(Plan *){0});
}

Status external_save(Command *command) {
    Ctx *ctx = command->ctx;
    Spec *spec = spec_command(ctx->arena, COMMAND_SAVE_TABLE, spec_input(command->spec));
    SpecCommand *save = spec->command;
    const SpecCommand *asked = command->asked;
    const char *path =
        asked->location ? asked->location : options_get(asked->table.options, "path");
    if (!path)
        return raise_bad_option(ctx, "A table's name or a path to save to is needed.");
    save->name = iceberg_name_of_path(ctx->arena, path);
    save->table = asked->table;
    save->save = (SpecSave){asked->save.mode, asked->save.partition_columns, true};
    save->if_not_exists = asked->save.mode == SAVE_IGNORE;
    return command_run(command->query, spec, &(Plan *){0});
}

// ---- Emptying, dropping and renaming

Status external_truncate_table(Command *command) {
    Table *table;
    TRY(command_require_table(command, &table));
    TRY(table_open_lake(command->query, table, (SettingList){0}));
    TRY(command_truncate_lake(command, table->lake));
    refresh_table_readers(command, table);
    return OK;
}

Status external_drop_table(Command *command) {
    Ctx *ctx = command->ctx;
    FullName name;
    ExternalPlace place;
    IcebergTable *table;
    TRY(find_named(command, &name, &place, &table));
    if (!table)
        return command->asked->if_exists ? OK : raise_no_relation(ctx, full_name_parts(ctx, name));
    if (command->asked->purge &&
        name_equal_ignoring_case(iceberg_property(table->metadata, "gc.enabled", ""), "false"))
        return raise_invalid(ctx, "The table cannot be purged, because its `gc.enabled` is false.");
    uncache_table_readers(command, &(Table){name});
    return place.catalog->ops->drop_table(ctx, table, command->asked->purge);
}

Status external_rename_table(Command *command) {
    Ctx *ctx = command->ctx;
    FullName name, new_name;
    NameList parts;
    ExternalPlace place, new_place;
    IcebergTable *table;
    TRY(find_named(command, &name, &place, &table));
    if (!table)
        return raise_no_relation(ctx, full_name_parts(ctx, name));
    TRY(command_resolve_name(command, command->asked->other_name, &parts));
    TRY(full_name_of(ctx, parts, name.database, &new_name));
    if (strcmp(database_catalog(ctx, new_name.database), database_catalog(ctx, name.database)) != 0)
        return raise_invalid(ctx, "RENAME cannot move a table to another catalog.");
    TRY(external_locate(ctx, command->catalog, new_name, &new_place));
    uncache_table_readers(command, &(Table){name});
    return place.catalog->ops->rename_table(ctx, table, new_place.name);
}
