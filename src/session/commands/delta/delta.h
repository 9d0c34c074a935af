// The commands that Delta tables answer in their own way.
#pragma once

#include "session/commands/lake/lake.h"
#include "sources/delta/delta.h"
#include "sources/delta/properties.h"

// Runs the command if it is one of those, and is about such a table.
Status run_on_delta(Command *command, bool *was_run);
// The handler of a command that only a Delta table has, for any other.
Status command_needs_delta(Command *command);

// ---- create.c

Status delta_save(Command *command);
Status delta_create_table(Command *command);
// Those of `rows` or, if that is NULL, those that the command lists.
Status delta_declare_columns(Command *command, const Plan *rows, FieldList *out);
// Each generated column and each constraint must make sense for the table's columns.
Status check_delta_rules(Ctx *ctx, const LakeTable *table);

// ---- alter.c, convert.c, upkeep.c and describe.c

typedef Status DeltaHandler(Command *command, const LakeTable *table);

DeltaHandler delta_alter, delta_optimize, delta_vacuum, delta_restore_table, delta_describe_history,
    delta_describe_detail;
Status command_convert_to_delta(Command *command);
Status command_is_delta_table(Command *command);
// Makes the command's result of JSON objects, one for each row.
Status result_from_json(Command *command, const char *schema, NameList rows);
