// How INSERT fits a query's rows to a table, for the other commands that need it.
#pragma once

#include "session/commands/targets.h"

// Converts the columns of a query to those of a table, by position or by name.
Status rows_for_table(Command *command, const Table *table, bool by_name, Plan **rows);
Status check_not_read(Command *command, const Table *table); // by the query last analysed
// As command_analyze_input, where the keyword DEFAULT stands for that of the target in its place.
Status analyze_with_defaults(Command *command, Spec *query, FieldList targets, Plan **out);
