// The commands on a table's partitions and files. Each change runs in a transaction.
#include "base/hash.h"
#include "session/commands/tables/partition_clauses.h"
#include "storage/storage.h"

static Status require_partitioned(Command *command, Table **out) {
    Ctx *ctx = command->ctx;
    TRY(command_require_table(command, out));
    if (table_is_partitioned(*out))
        return OK;
    CommandKind kind = command->asked->kind;
    return raise_as(ctx, EXCEPTION_ANALYSIS,
                    kind == COMMAND_REPAIR_TABLE ? E_NOT_A_PARTITIONED_TABLE
                    : kind == COMMAND_SHOW_PARTITIONS
                        ? E_INVALID_PARTITION_OPERATION__PARTITION_SCHEMA_IS_EMPTY
                        : E_UNNAMED,
                    "%s is not partitioned.", full_name_text(ctx, (*out)->name));
}

static Status raise_partition_exists(Ctx *ctx, const Table *table, SettingList values) {
    return raise_error(ctx, E_PARTITIONS_ALREADY_EXIST, "%s already has the partition %s.",
                       full_name_text(ctx, table->name), partition_folder(ctx, values));
}

static Status forget_statistics(Command *command, Table *table) {
    table->statistics = (SettingList){0};
    return table_save(&command->transaction, table);
}

Status command_add_partitions(Command *command) {
    Ctx *ctx = command->ctx;
    Table *table;
    TRY(require_partitioned(command, &table));
    FOR_EACH (asked, command->asked->partitions) {
        SettingList values;
        PartitionList existing;
        TRY(command_whole_partition(command, table, asked->values, &values));
        TRY(partitions_matching(command, table, values, &existing));
        if (existing.count > 0 && command->asked->if_not_exists)
            continue;
        if (existing.count > 0)
            return raise_partition_exists(ctx, table, values);
        Partition *partition = partition_new(ctx, values);
        if (asked->location)
            TRY(location_resolve(ctx, asked->location, table->location, &partition->location));
        TRY(storage_make_folder(ctx, partition_location(ctx, table, partition)));
        TRY(partition_save(&command->transaction, table, partition));
    }
    return forget_statistics(command, table);
}

Status command_drop_partitions(Command *command) {
    Ctx *ctx = command->ctx;
    Table *table;
    TRY(require_partitioned(command, &table));
    FOR_EACH (asked, command->asked->partitions) {
        SettingList values;
        PartitionList found;
        TRY(command_partition_values(command, table, asked->values, &values));
        TRY(partitions_matching(command, table, values, &found));
        if (values.count < table->partition_columns.count)
            found.count = 0; // to Spark, the start of a name is the name of no partition
        if (found.count == 0 && !command->asked->if_exists)
            return raise_no_partition(ctx, table, values);
        FOR_EACH (partition, found) {
            TRY(partition_forget(&command->transaction, table, *partition));
            if (!table->is_external)
                TRY(transaction_remove_folder(&command->transaction,
                                              partition_location(ctx, table, *partition)));
        }
    }
    return forget_statistics(command, table);
}

Status command_rename_partition(Command *command) {
    Ctx *ctx = command->ctx;
    const SpecPartition *asked = command->asked->partitions.items;
    Table *table;
    Partition *old;
    SettingList values;
    PartitionList existing;
    TRY(require_partitioned(command, &table));
    TRY(command_whole_partition(command, table, asked[1].values, &values));
    TRY(command_require_partition(command, table, asked[0].values, &old));
    TRY(partitions_matching(command, table, values, &existing));
    if (existing.count > 0)
        return raise_partition_exists(ctx, table, values);
    Partition *renamed = partition_new(ctx, values);
    const char *files = partition_location(ctx, table, old);
    if (table->is_external)
        renamed->location = files;
    else
        TRY(transaction_move_folder(&command->transaction, files,
                                    partition_location(ctx, table, renamed)));
    TRY(partition_forget(&command->transaction, table, old));
    return partition_save(&command->transaction, table, renamed);
}

// No files move. The partitions stay where they were when their table goes elsewhere.
Status command_set_location(Command *command) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    Table *table;
    TRY(command_require_table(command, &table));
    if (asked->partition.count > 0) {
        Partition *partition;
        TRY(command_require_partition(command, table, asked->partition, &partition));
        TRY(location_resolve(ctx, asked->location, table->location, &partition->location));
        TRY(partition_save(&command->transaction, table, partition));
        return forget_statistics(command, table);
    }
    Database *database;
    PartitionList partitions;
    TRY(database_require(ctx, command->catalog, table->name.database, &database));
    TRY(partition_list(ctx, command->catalog, table, &partitions));
    FOR_EACH (partition, partitions) {
        (*partition)->location = partition_location(ctx, table, *partition);
        TRY(partition_save(&command->transaction, table, *partition));
    }
    TRY(location_resolve(ctx, asked->location, database->location, &table->location));
    return forget_statistics(command, table);
}

Status command_repair_table(Command *command) {
    Ctx *ctx = command->ctx;
    Table *table;
    PartitionList known, on_disk = {0};
    TRY(require_partitioned(command, &table));
    TRY(partition_list(ctx, command->catalog, table, &known));
    Map kept = {ctx->arena};
    FOR_EACH (partition, known) {
        FileInfo folder;
        TRY(storage_inspect(ctx, partition_location(ctx, table, *partition), &folder));
        if (folder.kind == ENTRY_MISSING && command->asked->repair.drop)
            TRY(partition_forget(&command->transaction, table, *partition));
        else
            *map_slot(&kept, str_of((*partition)->name)) = *partition;
    }
    if (command->asked->repair.add)
        TRY(partitions_discover(ctx, table, &on_disk));
    FOR_EACH (partition, on_disk)
        if (!map_get(&kept, str_of((*partition)->name)))
            TRY(partition_save(&command->transaction, table, *partition));
    return forget_statistics(command, table);
}

Status command_truncate(Command *command) {
    Ctx *ctx = command->ctx;
    SpecPartitionValues clause = command->asked->partition;
    Table *table;
    TRY((clause.count > 0 ? require_partitioned : command_require_table)(command, &table));
    if (table->is_external)
        return raise_invalid(ctx, "%s is external, so its files are not the catalog's to remove.",
                             full_name_text(ctx, table->name));
    SettingList values;
    PartitionList partitions;
    TRY(command_partition_values(command, table, clause, &values));
    TRY(partitions_matching(command, table, values, &partitions));
    if (!table_is_partitioned(table))
        TRY(transaction_empty_folder(&command->transaction, table->location));
    else if (partitions.count == 0 && values.count == table->partition_columns.count)
        return raise_no_partition(ctx, table, values);
    FOR_EACH (partition, partitions)
        TRY(transaction_empty_folder(&command->transaction,
                                     partition_location(ctx, table, *partition)));
    return forget_statistics(command, table);
}

Status command_show_partitions(Command *command) {
    Table *table;
    SettingList values;
    PartitionList partitions;
    TRY(require_partitioned(command, &table));
    TRY(command_partition_values(command, table, command->asked->partition, &values));
    TRY(partitions_matching(command, table, values, &partitions));
    command_add_column(command, "partition", &type_string, false);
    FOR_EACH (partition, partitions)
        ADD_ROW(command, (*partition)->name);
    return OK;
}
