// What the catalog holds: databases, and in them tables with their partitions, views and functions.
//
// What is read is the caller's own copy, in ctx->arena. What is optional and absent is zero.
#pragma once

#include "catalog/names.h"
#include "catalog/store.h"
#include "types/type.h"

typedef struct {
    const char *name, *comment, *location, *owner;
    SettingList properties;
} Database;

// SQL that is analysed anew for each use, as it would have been where it was written.
typedef struct {
    const char *text;
    const char *database;
    SettingList settings;
} StoredSql;

// A table, or a view if it has a query.
typedef struct {
    FullName name;
    // A STRUCT, with CHAR and VARCHAR as declared and the partition columns last. The fields'
    // metadata holds their comments and defaults: see catalog/columns.h.
    const Type *schema;
    const char *comment, *collation;
    int64_t created_at; // microseconds since 1970
    SettingList properties;

    const char *format, *location;
    bool is_external; // so dropping it leaves its files
    SettingList options;
    NameList partition_columns;
    NameList bucket_columns, sort_columns;
    int64_t bucket_count;
    SettingList statistics; // from ANALYZE
    // Not stored. Once a table with a log is opened, its definition is the one that the log has,
    // in which the partition columns may be anywhere.
    const struct LakeTable *lake;
    // Only in another catalog than the built-in one. Its partition columns may be anywhere too.
    const struct IcebergTable *iceberg;
    NameList partitioning; // as SQL: columns, and calls such as days(t)

    StoredSql query;
    NameList query_columns;  // what the query called each field of the schema
    const char *schema_mode; // as written after WITH SCHEMA
} Table;

typedef struct {
    const char *name;     // year=2024/city=Oslo
    SettingList values;   // one for each partition column, in order; NULL is NULL
    const char *location; // NULL for the folder of that name, under the table's
    int64_t created_at;
    SettingList statistics;
} Partition;

// A function defined in SQL.
typedef struct {
    FullName name;
    const Type *parameters; // a STRUCT, with comments and defaults as in a table's schema
    const Type *result;     // for a table function, a STRUCT
    StoredSql body;
    bool body_is_query, returns_table;
    bool is_deterministic, reads_data;
    const char *comment;
    int64_t created_at;
} Routine;

typedef LIST(Table *) TableList;
typedef LIST(Partition *) PartitionList;

static inline bool table_is_view(const Table *table) { return table->query.text != NULL; }

static inline bool table_is_managed(const Table *table) {
    return !table_is_view(table) && !table->is_external;
}

static inline const char *table_listed_name(Ctx *ctx, const Table *table) {
    return database_is_external(table->name.database) ? table->name.name
                                                      : name_folded(ctx, table->name.name);
}

bool tables_include(TableList tables, FullName name);

// ---- Reading. A `find` gives NULL when there is none; lists are in order of name. These reach
// the catalogs that settings set up too: see database_is_external.

Status database_find(Ctx *ctx, Catalog *catalog, const char *name, Database **out);
Status database_require(Ctx *ctx, Catalog *catalog, const char *name, Database **out);
Status database_names(Ctx *ctx, Catalog *catalog, NameList *out);
// Those directly inside a database, or inside the built-in catalog if `parent` is NULL.
Status database_list(Ctx *ctx, Catalog *catalog, const char *parent, NameList *out);
Status table_find(Ctx *ctx, Catalog *catalog, FullName name, Table **out);
Status table_names(Ctx *ctx, Catalog *catalog, const char *database, NameList *out);
Status table_list(Ctx *ctx, Catalog *catalog, const char *database, TableList *out);
Status partition_list(Ctx *ctx, Catalog *catalog, const Table *table, PartitionList *out);
Status routine_find(Ctx *ctx, Catalog *catalog, FullName name, Routine **out);
Status routine_names(Ctx *ctx, Catalog *catalog, const char *database, NameList *out);

const char *partition_location(Ctx *ctx, const Table *table, const Partition *partition);

// ---- Changing. A `save` adds or replaces; a `drop` takes all that the thing owns with it.

Status database_save(Transaction *transaction, const Database *database);
Status database_drop(Transaction *transaction, const Database *database);
Status table_save(Transaction *transaction, const Table *table);
Status table_drop(Transaction *transaction, const Table *table);
// Moves a managed table's files to `location`.
Status table_rename(Transaction *transaction, Table *table, FullName name, const char *location);
Status partition_save(Transaction *transaction, const Table *table, const Partition *partition);
Status partition_forget(Transaction *transaction, const Table *table, const Partition *partition);
Status routine_save(Transaction *transaction, const Routine *routine);
Status routine_drop(Transaction *transaction, FullName name);
