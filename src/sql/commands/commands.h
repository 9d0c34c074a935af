// The rules for commands. statement.c has taken the words that choose the rule, and made the spec.
#pragma once

#include "sql/grammar.h"

typedef void CommandRule(Parser *parser, Spec *spec);

// ---- set.c
CommandRule parse_set, parse_reset, parse_declare, parse_execute_immediate;
CommandRule parse_assignments; // after SET VARIABLE

// ---- script.c
Spec *parse_optional_script(Parser *parser); // NULL unless BEGIN is next

// ---- create.c
CommandRule parse_create, parse_cache;
// A query as the command's input, and its text.
void parse_view_query(Parser *parser, Spec *spec);
ViewSchemaMode parse_schema_mode(Parser *parser); // after WITH SCHEMA

// ---- create_table.c
CommandRule parse_create_table, parse_replace_table;

typedef enum { COLUMN_OF_TABLE, COLUMN_ADDED, COLUMN_OF_FUNCTION } ColumnUse;

SpecColumnList parse_column_definitions(Parser *parser, ColumnUse use); // without parentheses
void refuse_constraint(Parser *parser, ColumnUse use);
SpecExpr *parse_transform(Parser *parser); // a column, or a call such as days(t)
bool take_iceberg_alteration(Parser *parser, SpecCommand *command);
bool take_column_position(Parser *parser, SpecColumn *column); // FIRST or AFTER
// USING, ROW FORMAT or STORED AS; false when none is next.
bool take_storage_clause(Parser *parser, NameList *seen, SpecTableDefinition *table);
// Turns the option `path` into the command's location.
void move_path_to_location(Parser *parser, SpecCommand *command);

// ---- alter.c
CommandRule parse_alter_database, parse_alter_table, parse_alter_view, parse_drop, parse_truncate,
    parse_comment, parse_repair;

// ---- inspect.c
CommandRule parse_show, parse_describe, parse_analyze_table, parse_analyze_tables;

// ---- insert.c

// These follow any WITH, which is `with` or NULL.
Spec *parse_insert(Parser *parser, const Spec *with);
Spec *parse_multi_insert(Parser *parser, const Spec *with, Spec *from);

// ---- merge.c

Spec *parse_optional_row_changes(Parser *parser, const Spec *with); // NULL unless one is next

// ---- delta.c
CommandRule parse_optimize, parse_vacuum, parse_restore, parse_convert;
bool take_delta_description(Parser *parser, Spec *spec);           // after DESCRIBE
bool take_constraint_change(Parser *parser, SpecCommand *command); // after ALTER TABLE and a name

// ---- clause.c

// Takes a clause that may come in any order, but only once. `seen` starts empty.
bool take_clause(Parser *parser, NameList *seen, const char *phrase);
bool take_if_not_exists(Parser *parser);
const char *parse_default_collation(Parser *parser); // after DEFAULT COLLATION: the canonical name
SettingList parse_table_properties(Parser *parser);
SettingList parse_database_properties(Parser *parser);
// PARTITION (a = 1, b), or no values when it is not next.
SpecPartitionValues parse_optional_partition(Parser *parser);
// Likewise, with a value for each column.
SpecPartitionValues parse_optional_static_partition(Parser *parser);
SpecStored parse_stored_expression(Parser *parser);
// Stops at something from Hive that Spark knows and refuses.
void refuse_hive_syntax(Parser *parser, const char *what);
