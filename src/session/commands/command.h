// Running commands. Each kind has one handler, listed in command.c, in a file with its relatives.
#pragma once

#include "session/tables/tables.h"
#include "spec/command.h"

// One run of a command: what it was asked, and the rows that it gives. It has no columns at first.
typedef struct {
    Query *query;
    Ctx *ctx;
    const Spec *spec;
    const SpecCommand *asked;
    Catalog *catalog;
    Transaction transaction; // once begun, it is committed if the handler succeeds
    Plan *result;            // set by a handler whose rows are those of a query
    ColumnList columns;
    LIST(Vector *) values; // a growing vector for each column
} Command;

// Runs it at once, and gives its rows as a plan.
Status command_run(Query *query, const Spec *spec, Plan **out);

// ---- For handlers

// Returns the vector to append the column's values to.
Vector *command_add_column(Command *command, const char *name, const Type *type, bool nullable);
// One value for each column, all of which are strings; NULL is NULL.
void command_add_row(Command *command, const char *const *values);
#define ADD_ROW(command, ...) command_add_row(command, (const char *[]){__VA_ARGS__})
// Begins the transaction. No query may be run from then on.
Status command_begin(Command *command);
// For what Spark refuses during analysis without giving the error a name.
#define raise_invalid(ctx, ...) raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED, __VA_ARGS__)
// Sorted, and with the values that look like secrets hidden.
SettingList pairs_shown(Ctx *ctx, SettingList pairs);
// The name has no parts if the command has none.
Status command_resolve_name(Command *command, SpecName name, NameList *out);
// An expression that reads no column, as a literal.
Status command_evaluate(Command *command, SpecExpr *expr, const Vector **out);

// ---- Handlers

Status command_explain(Command *command);

Status command_save(Command *command);
Status command_save_table(Command *command);

Status command_set(Command *command);
Status command_show_settings(Command *command);
Status command_reset(Command *command);
Status command_set_time_zone(Command *command);

Status command_create_database(Command *command);
Status command_alter_database(Command *command);
Status command_drop_database(Command *command);
Status command_use(Command *command);
Status command_set_catalog(Command *command);
Status command_describe_database(Command *command);
Status command_show_databases(Command *command);
Status command_show_current_database(Command *command);
Status command_show_catalogs(Command *command);

Status command_create_view(Command *command);
Status command_alter_view_query(Command *command);
Status command_alter_view_schema(Command *command);

Status command_insert(Command *command);
Status command_multi_insert(Command *command);

Status command_show_relations(Command *command);
Status command_show_columns(Command *command);
Status command_show_properties(Command *command);
Status command_show_functions(Command *command);
Status command_show_create_table(Command *command);
Status command_describe_table(Command *command);
Status command_describe_query(Command *command);

Status command_declare_variable(Command *command);
Status command_set_variable(Command *command);
Status command_drop_variable(Command *command);
Status command_execute_immediate(Command *command);
// Adds or replaces it, with a copy of the value.
void variable_store(Ctx *ctx, TemporarySet *set, const char *name, const Vector *value,
                    const char *default_sql);

Status command_script(Command *command);

Status command_create_function(Command *command);
Status command_drop_function(Command *command);
Status command_refresh_function(Command *command);
Status command_describe_function(Command *command);

Status command_rename(Command *command);
Status command_set_properties(Command *command);
Status command_comment_table(Command *command);
Status command_set_serde(Command *command);
Status command_set_collation(Command *command);
Status command_set_clustering(Command *command);
Status command_add_columns(Command *command);
Status command_alter_columns(Command *command);
Status command_remove_columns(Command *command);

Status command_add_partitions(Command *command);
Status command_drop_partitions(Command *command);
Status command_rename_partition(Command *command);
Status command_set_location(Command *command);
Status command_repair_table(Command *command);
Status command_truncate(Command *command);
Status command_show_partitions(Command *command);

Status command_analyze_table(Command *command);
Status command_analyze_tables(Command *command);

Status command_cache(Command *command);
Status command_uncache(Command *command);
Status command_clear_cache(Command *command);
Status command_refresh_table(Command *command);
Status command_refresh_path(Command *command);

Status command_inquire(Command *command);

Status command_create_table(Command *command);
Status command_drop_relation(Command *command);
