// Finding the database, table or view that a command names, and what commands on them share.
#pragma once

#include "session/commands/command.h"

typedef struct {
    NameList written;
    FullName name;             // where it is, or would be, in the catalog
    const TempView *temporary; // if it is one
    Table *table;              // a temporary view's definition too; NULL when there is nothing
} Target;

static inline bool target_is_view(const Target *target) {
    return target->temporary || table_is_view(target->table);
}

Spec *spec_of_target(Ctx *ctx, const Target *target); // what FROM would read

Status command_full_name(Command *command, SpecName name, FullName *out);
Status command_find_target(Command *command, SpecName name, Target *out);
// These fail when there is nothing of the name, or something of the wrong kind.
Status command_require_target(Command *command, SpecName name, Target *out);
Status command_require_table(Command *command, Table **out);
Status command_require_view(Command *command, Target *out);
// The current one, if the command names none.
Status command_require_database(Command *command, SpecName name, Database **out);

// The database whose children SHOW DATABASES lists; NULL for the built-in catalog's root.
Status command_parent_database(Command *command, const char **out);

Status check_not_temporary(Ctx *ctx, const Target *target);

Status raise_no_column(Ctx *ctx, const Table *table, NameList path);
Status raise_needs_hive(Ctx *ctx);
Status raise_no_relation(Ctx *ctx, NameList name);
Status raise_relation_exists(Ctx *ctx, FullName name);
// For what Spark's own catalog cannot do to a table.
Status raise_table_operation(Ctx *ctx, FullName name, const char *operation);

// Makes a location absolute. A relative one is taken to be under `base`.
Status location_resolve(Ctx *ctx, const char *location, const char *base, const char **out);
// Fails if there are files there. An empty folder is removed.
Status location_claim(Ctx *ctx, const char *location);
// SHOW's patterns: alternatives separated by |, in which * stands for anything. NULL matches all.
bool pattern_matches(Ctx *ctx, const char *pattern, const char *name);

// The values of a PARTITION clause as the table's partitions hold them, in the order of its
// partition columns. A column that is named without a value is left out.
Status command_partition_values(Command *command, const Table *table, SpecPartitionValues given,
                                SettingList *out);

// A clause with a value for each partition column.
Status command_require_partition(Command *command, const Table *table, SpecPartitionValues clause,
                                 Partition **out);
Status partitions_matching(Command *command, const Table *table, SettingList values,
                           PartitionList *out);
// The columns that have values must be the first ones.
Status check_values_lead(Ctx *ctx, const Table *table, SettingList values);
Status raise_no_partition(Ctx *ctx, const Table *table, SettingList values);

// ---- Definitions

#define PROPERTY_CLUSTERING "clusteringColumns" // as JSON: [["a"],["b","x"]]
#define SCHEMA_MODE_TEMPORARY "TEMPORARY"
#define STATISTIC_BYTES "bytes"
#define STATISTIC_ROWS "rows"

typedef LIST(NameList) PathList;

// A column as it is declared. Strings without a collation of their own get `collation`.
Status field_of_column(Command *command, const SpecColumn *column, const char *collation,
                       Field *out);
// Checks a DEFAULT, and gives its value as the field's type.
Status default_evaluate(Command *command, SpecStored value, const Field *field, const Vector **out);
// The columns of a query, as a table or a view that is made from it declares them.
Status fields_of_query(Ctx *ctx, const Plan *query, FieldList *out);
// Analyses the command's query with a default collation, and leaves in query->reads what it read.
Status command_analyze_input(Command *command, const char *collation, Plan **out);
// Likewise, where the keyword DEFAULT stands for the default of the target in its position.
Status analyze_with_defaults(Command *command, Spec *query, FieldList targets, Plan **out);
// SQL that is kept may not have read a variable of a script.
Status check_reads_no_local(Command *command);
// A lasting object may not have read anything temporary.
Status check_reads_last(Command *command, FullName name);
// Whether the columns suit the table's format and layout.
Status table_check_columns(Ctx *ctx, const Table *table);
// A NULL value removes the property. Fails for the keys that Spark reserves.
Status table_set_properties(Ctx *ctx, Table *table, SettingList properties);
// Sets the table's clustering to that of the command's CLUSTER BY.
Status find_cluster_columns(Command *command, Table *table);
PathList table_cluster_paths(Ctx *ctx, const Table *table);
const char *statistic_key(Ctx *ctx, const Field *column, const char *statistic);
Status database_check_property(Ctx *ctx, const char *key); // fails for a reserved one
const char *current_owner(Ctx *ctx);
// If it is a view whose schema evolves, gives it the schema that its query has now.
void view_follow_query(Command *command, Target *target);

// ---- Rows

// Converts the columns of a query to those of a table, by position or by name.
Status rows_for_table(Command *command, const Table *table, bool by_name, Plan **rows);
Status check_not_read(Command *command, const Table *table); // by the query last analysed
// Whatever is cached that reads the table, or the path, is computed again when it is next needed.
void refresh_table_readers(Command *command, const Table *table);
Status refresh_path_readers(Command *command, const char *path);
// Or it is cached no longer.
void uncache_table_readers(Command *command, const Table *table);
void uncache_view(Command *command, const TempView *view); // while it still has its name
Status target_is_cached(Command *command, const Target *target, bool *out);
