// How queries read and write the catalog's tables, and use its views and functions.
#pragma once

#include "session/state.h"
#include "sources/write/writer.h"

static inline bool table_is_partitioned(const Table *table) {
    return table->partition_columns.count > 0;
}

FieldList table_partition_fields(Ctx *ctx, const Table *table);

// The schema as a query sees it.
const Type *schema_as_read(Ctx *ctx, const Type *declared);
// How to read it as any folder, whatever partitions the catalog knows.
SourceOptions *table_folder_options(Ctx *ctx, const Table *table);
// Adds those of one read or write of plain files, which may not contradict the table's own.
Status table_add_options(Ctx *ctx, Table *table, SettingList options);
Status table_open_files(Query *query, const Table *table, TableSource **out);
Status table_scan(Query *query, const Table *table, Plan **out);
// Runs `rows`, whose columns are the table's, into its folder. `static_partition` is as in
// WriteOptions, and `options` go before the table's own. Adds the partitions that got rows to
// `written`, but not to the catalog.
Status table_write(Query *query, const Table *table, Plan *rows, WriteMode mode,
                   SettingList static_partition, SettingList options, PartitionList *written);
// Values are in the order of the partition columns.
Partition *partition_new(Ctx *ctx, SettingList values);
// Whether the partition has each of these values.
bool partition_matches(const Partition *partition, SettingList values);
// The partitions that have a folder under the table's, whether the catalog knows them or not.
Status partitions_discover(Ctx *ctx, const Table *table, PartitionList *out);

// The view's WITH SCHEMA or, where a setting turns that clause off, what every view then has.
const char *view_schema_mode(const Ctx *ctx, const Table *view);
// Captures the current database, and the settings that decide what the text means.
StoredSql stored_sql_new(Query *query, const char *text);
Status stored_sql_settings(Ctx *ctx, const StoredSql *sql, const Settings **out);
// A table that declares no partition columns has those that the folders in its location spell,
// though the catalog lists no partitions. Replaces such a table by a copy with them, to write to.
Status table_follow_folders(Query *query, Table **table);
