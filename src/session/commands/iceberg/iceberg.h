// The commands that define things in a catalog that settings set up. Those that only look at such a
// catalog, or change a table's rows, are the same as for the built-in one.
#pragma once

#include "catalog/external.h"
#include "session/commands/targets.h"
#include "sources/iceberg/define.h"

typedef Status CommandHandler(Command *command);

// The handler for a command that names something in such a catalog; NULL if the usual one will do.
Status external_handler(Command *command, CommandHandler **out);

Status external_create_database(Command *command);
Status external_alter_database(Command *command);
Status external_drop_database(Command *command);
Status external_create_table(Command *command);
Status external_save_table(Command *command);
Status external_save(Command *command);
Status external_drop_table(Command *command);
Status external_rename_table(Command *command);
Status external_alter_table(Command *command);
Status external_truncate_table(Command *command);
Status command_needs_iceberg(Command *command); // for what only those tables take

// Puts an insertion's options in the terms that all lake tables share, or refuses them.
Status external_settle_insert(Command *command, bool names_partition, SpecInsert *insert);
// A column, or a call such as days(t).
Status command_partition_term(Command *command, const SpecExpr *written, IcebergTerm *out);
Status external_field_of_column(Command *command, const SpecColumn *column, Field *out);
// Fails for the keys that Spark reserves, and leaves out those that it only shows.
Status external_table_properties(Command *command, SettingList given, SettingList *out);
