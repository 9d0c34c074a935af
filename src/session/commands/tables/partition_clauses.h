// PARTITION clauses, and the partitions that they name.
#pragma once

#include "session/commands/targets.h"

// The values of a PARTITION clause as the table's partitions hold them, in the order of its
// partition columns. A column that is named without a value is left out.
Status command_partition_values(Command *command, const Table *table, SpecPartitionValues given,
                                SettingList *out);

// These two take a clause with a value for each partition column.
Status command_whole_partition(Command *command, const Table *table, SpecPartitionValues clause,
                               SettingList *out);
Status command_require_partition(Command *command, const Table *table, SpecPartitionValues clause,
                                 Partition **out);
Status partitions_matching(Command *command, const Table *table, SettingList values,
                           PartitionList *out);
// The columns that have values must be the first ones.
Status check_values_lead(Ctx *ctx, const Table *table, SettingList values);
Status raise_no_partition(Ctx *ctx, const Table *table, SettingList values);
