// Finding the database, table or view that a command names, and what commands on them share.
#pragma once

#include "session/commands/command.h"

typedef struct {
    NameList written;
    FullName name;             // where it is, or would be, in the catalog
    const TempView *temporary; // if it is one
    Table *table;              // a temporary view's definition too; NULL when there is nothing
} Target;

Status command_full_name(Command *command, SpecName name, FullName *out);
Status command_find_target(Command *command, SpecName name, Target *out);
// These fail when there is nothing of the name, or something of the wrong kind.
Status command_require_target(Command *command, SpecName name, Target *out);
Status command_require_table(Command *command, Table **out);
Status command_require_view(Command *command, Target *out);
// The current one, if the command names none.
Status command_require_database(Command *command, SpecName name, Database **out);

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

// ---- Definitions

// A column as it is declared. Strings without a collation of their own get `collation`.
Status field_of_column(Command *command, const SpecColumn *column, const char *collation,
                       Field *out);
// Checks a DEFAULT, and gives its value as the field's type.
Status default_evaluate(Command *command, SpecStored value, const Field *field, const Vector **out);
// The columns of a query, as a table or a view that is made from it declares them.
Status fields_of_query(Ctx *ctx, const Plan *query, FieldList *out);
// Analyses the command's query with a default collation, and leaves in query->reads what it read.
Status command_analyze_input(Command *command, const char *collation, Plan **out);
// A lasting object may not have read anything temporary.
Status check_reads_last(Command *command, FullName name);
// `properties` with these added. Fails for the keys that Spark reserves.
Status table_properties_add(Ctx *ctx, SettingList added, SettingList *properties);
Status check_table_property(Ctx *ctx, const char *key);
const char *current_owner(Ctx *ctx);

// Writes `rows`, which have the table's columns, as INSERT does.
Status table_insert(Command *command, const Table *table, Plan *rows, bool overwrite,
                    SettingList static_partition, SettingList options);
// Converts the columns of a query to those of a table, by position or by name.
Status rows_for_table(Command *command, const Table *table, bool by_name, Plan **rows);
// The columns that PARTITIONED BY or CLUSTER BY names, as the table spells them.
Status find_named_columns(Command *command, const Table *table, const char *role,
                          SpecExprList columns, NameList *out);
Status temporary_view_add(Ctx *ctx, TemporarySet *views, const TempView *view, bool replace);
bool spec_is_default(const SpecExpr *expr); // the keyword
Status check_has_no_default(Ctx *ctx, const SpecExpr *expr);
