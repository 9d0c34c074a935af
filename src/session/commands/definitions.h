// The parts of a definition that tables, views, functions and variables share.
#pragma once

#include "session/commands/targets.h"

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
