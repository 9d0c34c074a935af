#include "catalog/catalog.h"

#include "catalog/definition.h"
#include "catalog/external.h"
#include "storage/storage.h"

static const Member database_members[] = {
    {"comment", MEMBER_TEXT, offsetof(Database, comment)},
    {"location", MEMBER_PATH, offsetof(Database, location)},
    {"owner", MEMBER_TEXT, offsetof(Database, owner)},
    {"properties", MEMBER_PAIRS, offsetof(Database, properties)},
    {0},
};

static const Member table_members[] = {
    {"schema", MEMBER_TYPE, offsetof(Table, schema)},
    {"comment", MEMBER_TEXT, offsetof(Table, comment)},
    {"collation", MEMBER_TEXT, offsetof(Table, collation)},
    {"created_at", MEMBER_NUMBER, offsetof(Table, created_at)},
    {"properties", MEMBER_PAIRS, offsetof(Table, properties)},
    {"format", MEMBER_TEXT, offsetof(Table, format)},
    {"location", MEMBER_PATH, offsetof(Table, location)},
    {"external", MEMBER_FLAG, offsetof(Table, is_external)},
    {"options", MEMBER_PAIRS, offsetof(Table, options)},
    {"partition_columns", MEMBER_NAMES, offsetof(Table, partition_columns)},
    {"bucket_columns", MEMBER_NAMES, offsetof(Table, bucket_columns)},
    {"sort_columns", MEMBER_NAMES, offsetof(Table, sort_columns)},
    {"bucket_count", MEMBER_NUMBER, offsetof(Table, bucket_count)},
    {"statistics", MEMBER_PAIRS, offsetof(Table, statistics)},
    {"sql", MEMBER_TEXT, offsetof(Table, query.text)},
    {"sql_database", MEMBER_TEXT, offsetof(Table, query.database)},
    {"sql_settings", MEMBER_PAIRS, offsetof(Table, query.settings)},
    {"query_columns", MEMBER_NAMES, offsetof(Table, query_columns)},
    {"schema_mode", MEMBER_TEXT, offsetof(Table, schema_mode)},
    {0},
};

static const Member partition_members[] = {
    {"values", MEMBER_PAIRS, offsetof(Partition, values)},
    {"location", MEMBER_PATH, offsetof(Partition, location)},
    {"created_at", MEMBER_NUMBER, offsetof(Partition, created_at)},
    {"statistics", MEMBER_PAIRS, offsetof(Partition, statistics)},
    {0},
};

static const Member routine_members[] = {
    {"parameters", MEMBER_TYPE, offsetof(Routine, parameters)},
    {"result", MEMBER_TYPE, offsetof(Routine, result)},
    {"sql", MEMBER_TEXT, offsetof(Routine, body.text)},
    {"sql_database", MEMBER_TEXT, offsetof(Routine, body.database)},
    {"sql_settings", MEMBER_PAIRS, offsetof(Routine, body.settings)},
    {"is_query", MEMBER_FLAG, offsetof(Routine, body_is_query)},
    {"returns_table", MEMBER_FLAG, offsetof(Routine, returns_table)},
    {"deterministic", MEMBER_FLAG, offsetof(Routine, is_deterministic)},
    {"reads_data", MEMBER_FLAG, offsetof(Routine, reads_data)},
    {"comment", MEMBER_TEXT, offsetof(Routine, comment)},
    {"created_at", MEMBER_NUMBER, offsetof(Routine, created_at)},
    {0},
};

static StoreKey database_key(const char *name) { return (StoreKey){"database", "", name}; }
static StoreKey table_key(FullName name) { return (StoreKey){"table", name.database, name.name}; }

static StoreKey routine_key(FullName name) {
    return (StoreKey){"function", name.database, name.name};
}

static StoreKey partition_key(Ctx *ctx, const Table *table, const char *name) {
    const char *parent = arena_printf(ctx->arena, "%s.%s", table->name.database, table->name.name);
    return (StoreKey){"partition", parent, name};
}

static Status read_names(Ctx *ctx, Catalog *catalog, StoreKey key, NameList *out) {
    SettingList rows;
    TRY(store_read(ctx, catalog, key, &rows));
    *out = (NameList){0};
    FOR_EACH (row, rows)
        list_push(ctx->arena, out, row->key);
    return OK;
}

static Status save(Transaction *transaction, StoreKey key, const Member *members,
                   const void *object) {
    const char *definition;
    if (database_is_external(key.parent))
        return raise_not_built(transaction->ctx, "This command, in an Iceberg catalog,");
    TRY(definition_write(transaction->ctx, transaction->catalog, members, object, &definition));
    return store_write(transaction, key, definition);
}

static Status check_whole(Ctx *ctx, StoreKey key, const char *name, bool is_whole) {
    if (!is_whole)
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,
                        "The catalog is damaged: the definition of the %s `%s` is incomplete.",
                        key.kind, name);
    return OK;
}

static bool is_struct(const Type *type) { return type && type->kind == TYPE_STRUCT; }

// ---- Databases

Status database_find(Ctx *ctx, Catalog *catalog, const char *name, Database **out) {
    if (database_is_external(name))
        return external_database_find(ctx, catalog, name, out);
    SettingList rows;
    *out = NULL;
    TRY(store_read(ctx, catalog, database_key(name), &rows));
    if (rows.count == 0)
        return OK;
    *out = NEW(ctx->arena, Database, .name = name);
    TRY(definition_read(ctx, catalog, database_members, rows.items[0].value, *out));
    return check_whole(ctx, database_key(name), name, (*out)->location);
}

Status database_require(Ctx *ctx, Catalog *catalog, const char *name, Database **out) {
    TRY(database_find(ctx, catalog, name, out));
    return *out ? OK
                : raise_error(ctx, E_SCHEMA_NOT_FOUND, "There is no database %s.",
                              database_is_external(name) ? name : name_in_backticks(ctx, name));
}

Status database_names(Ctx *ctx, Catalog *catalog, NameList *out) {
    return read_names(ctx, catalog, database_key(NULL), out);
}

Status database_list(Ctx *ctx, Catalog *catalog, const char *parent, NameList *out) {
    Database *database;
    *out = (NameList){0};
    if (!parent)
        return database_names(ctx, catalog, out);
    TRY(database_require(ctx, catalog, parent, &database));
    return database_is_external(parent) ? external_database_list(ctx, catalog, parent, out) : OK;
}

Status database_save(Transaction *transaction, const Database *database) {
    return save(transaction, database_key(database->name), database_members, database);
}

Status database_drop(Transaction *transaction, const Database *database) {
    TableList tables;
    TRY(table_list(transaction->ctx, transaction->catalog, database->name, &tables));
    FOR_EACH (table, tables)
        TRY(table_drop(transaction, *table));
    TRY(store_delete(transaction, routine_key((FullName){database->name})));
    TRY(store_delete(transaction, database_key(database->name)));
    return transaction_remove_folder(transaction, database->location);
}

// ---- Tables

bool tables_include(TableList tables, FullName name) {
    FOR_EACH (table, tables)
        if (name.database && strcmp((*table)->name.name, name.name) == 0 &&
            strcmp((*table)->name.database, name.database) == 0)
            return true;
    return false;
}

static bool table_is_whole(const Table *table) {
    if (!is_struct(table->schema))
        return false;
    size_t width = table->schema->fields.count, query_width = table->query_columns.count;
    if (table_is_view(table))
        return table->schema_mode && (query_width == 0 || query_width == width);
    return table->format && table->location && table->partition_columns.count <= width;
}

static Status read_tables(Ctx *ctx, Catalog *catalog, FullName name, TableList *out) {
    SettingList rows;
    TRY(store_read(ctx, catalog, table_key(name), &rows));
    *out = (TableList){0};
    FOR_EACH (row, rows) {
        Table *table = NEW(ctx->arena, Table, .name = {name.database, row->key});
        TRY(definition_read(ctx, catalog, table_members, row->value, table));
        TRY(check_whole(ctx, table_key(name), row->key, table_is_whole(table)));
        list_push(ctx->arena, out, table);
    }
    return OK;
}

Status table_find(Ctx *ctx, Catalog *catalog, FullName name, Table **out) {
    if (database_is_external(name.database))
        return external_table_find(ctx, catalog, name, out);
    TableList tables;
    TRY(read_tables(ctx, catalog, name, &tables));
    *out = tables.count > 0 ? tables.items[0] : NULL;
    return OK;
}

Status table_names(Ctx *ctx, Catalog *catalog, const char *database, NameList *out) {
    if (database_is_external(database))
        return external_table_names(ctx, catalog, database, out);
    return read_names(ctx, catalog, table_key((FullName){database}), out);
}

Status table_list(Ctx *ctx, Catalog *catalog, const char *database, TableList *out) {
    if (!database_is_external(database))
        return read_tables(ctx, catalog, (FullName){database}, out);
    NameList names;
    *out = (TableList){0};
    TRY(table_names(ctx, catalog, database, &names));
    FOR_EACH (name, names) {
        Table *table;
        TRY(table_find(ctx, catalog, (FullName){database, *name}, &table));
        if (table)
            list_push(ctx->arena, out, table);
    }
    return OK;
}

Status table_save(Transaction *transaction, const Table *table) {
    return save(transaction, table_key(table->name), table_members, table);
}

static Status table_forget(Transaction *transaction, const Table *table) {
    TRY(store_delete(transaction, partition_key(transaction->ctx, table, NULL)));
    return store_delete(transaction, table_key(table->name));
}

Status table_drop(Transaction *transaction, const Table *table) {
    if (table_is_managed(table)) {
        PartitionList partitions;
        TRY(partition_list(transaction->ctx, transaction->catalog, table, &partitions));
        FOR_EACH (partition, partitions)
            if ((*partition)->location)
                TRY(transaction_remove_folder(transaction, (*partition)->location));
        TRY(transaction_remove_folder(transaction, table->location));
    }
    return table_forget(transaction, table);
}

Status table_rename(Transaction *transaction, Table *table, FullName name, const char *location) {
    PartitionList partitions;
    TRY(partition_list(transaction->ctx, transaction->catalog, table, &partitions));
    TRY(table_forget(transaction, table));
    table->name = name;
    if (table_is_managed(table)) {
        TRY(transaction_move_folder(transaction, table->location, location));
        table->location = location;
    }
    FOR_EACH (partition, partitions)
        TRY(partition_save(transaction, table, *partition));
    return table_save(transaction, table);
}

// ---- Partitions

Status partition_list(Ctx *ctx, Catalog *catalog, const Table *table, PartitionList *out) {
    SettingList rows;
    StoreKey key = partition_key(ctx, table, NULL);
    TRY(store_read(ctx, catalog, key, &rows));
    *out = (PartitionList){0};
    FOR_EACH (row, rows) {
        Partition *partition = NEW(ctx->arena, Partition, .name = row->key);
        TRY(definition_read(ctx, catalog, partition_members, row->value, partition));
        TRY(check_whole(ctx, key, row->key,
                        partition->values.count == table->partition_columns.count));
        list_push(ctx->arena, out, partition);
    }
    return OK;
}

const char *partition_location(Ctx *ctx, const Table *table, const Partition *partition) {
    return partition->location ? partition->location
                               : path_join(ctx, table->location, partition->name);
}

Status partition_save(Transaction *transaction, const Table *table, const Partition *partition) {
    return save(transaction, partition_key(transaction->ctx, table, partition->name),
                partition_members, partition);
}

Status partition_forget(Transaction *transaction, const Table *table, const Partition *partition) {
    return store_delete(transaction, partition_key(transaction->ctx, table, partition->name));
}

// ---- Functions

Status routine_find(Ctx *ctx, Catalog *catalog, FullName name, Routine **out) {
    SettingList rows;
    *out = NULL;
    TRY(store_read(ctx, catalog, routine_key(name), &rows));
    if (rows.count == 0)
        return OK;
    Routine *routine = *out = NEW(ctx->arena, Routine, .name = name);
    TRY(definition_read(ctx, catalog, routine_members, rows.items[0].value, routine));
    return check_whole(ctx, routine_key(name), name.name,
                       is_struct(routine->parameters) && routine->body.text && routine->result);
}

Status routine_names(Ctx *ctx, Catalog *catalog, const char *database, NameList *out) {
    return read_names(ctx, catalog, routine_key((FullName){database}), out);
}

Status routine_save(Transaction *transaction, const Routine *routine) {
    return save(transaction, routine_key(routine->name), routine_members, routine);
}

Status routine_drop(Transaction *transaction, FullName name) {
    return store_delete(transaction, routine_key(name));
}
