// A DataFrame's save() and saveAsTable(), and INSERT OVERWRITE DIRECTORY.

#include "analyzer/python_source.h"
#include "session/commands/cache.h"
#include "sources/kafka/kafka.h"
#include "sources/write/writer.h"
#include "storage/storage.h"

static WriteMode write_mode(const Ctx *ctx, SaveMode mode, SettingList options) {
    switch (mode) {
    case SAVE_IGNORE: return WRITE_IGNORE;
    case SAVE_APPEND: return WRITE_APPEND;
    case SAVE_OVERWRITE: return write_overwrite_mode(ctx, options);
    default: return WRITE_ERROR_IF_EXISTS;
    }
}

Status command_save(Command *command) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    SettingList options = asked->table.options;
    const char *format = asked->table.format;
    WriteOptions write = {
        .format = format ? format : setting_text(ctx, "spark.sql.sources.default"),
        .path = asked->location ? asked->location : options_get(options, "path"),
        .options = options,
        .mode =
            asked->insert.overwrite ? WRITE_OVERWRITE : write_mode(ctx, asked->save.mode, options),
        .partition_columns = asked->save.partition_columns,
    };
    if (asked->table.hive_syntax)
        return raise_needs_hive(ctx);
    const PythonFunction *python = query_python_source(command->query, write.format);
    if (!write.path && !python && !format_is_database(write.format) &&
        !format_is_kafka(write.format))
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED, "A path to save to is needed.");
    Plan *plan;
    Batch nothing;
    TRY(analyze_relation(ctx, &command->query->environment, spec_input(command->spec), &plan));
    if (python)
        return write_python_source(ctx, &command->query->environment, python, &write, plan);
    TRY(write_plan(ctx, &write, plan, &plan));
    if (!plan)
        return OK;
    TRY(query_collect(command->query, plan, &nothing));
    return write.path ? refresh_path_readers(command, write.path) : OK;
}

// ---- saveAsTable

static bool names_agree(Ctx *ctx, NameList a, NameList b) {
    return catalog_names_match(ctx, names_joined(ctx, a, ","), names_joined(ctx, b, ","));
}

// Rows are appended only by a writer that describes the table as it is.
static Status check_same_layout(Command *command, const Table *table) {
    Ctx *ctx = command->ctx;
    const SpecTableDefinition *asked = &command->asked->table;
    const char *name = full_name_text(ctx, table->name);
    const char *format =
        asked->format ? asked->format : setting_text(ctx, "spark.sql.sources.default");
    if (table_is_view(table))
        return raise_invalid(ctx, "%s is a view, which cannot take rows.", name);
    if (!name_equal_ignoring_case(format, table->format))
        return raise_invalid(ctx, "The format of %s is %s, not %s.", name, table->format, format);
    if (!names_agree(ctx, command->asked->save.partition_columns, table->partition_columns))
        return raise_invalid(ctx, "%s is partitioned by (%s), and partitionBy must say the same.",
                             name, names_joined(ctx, table->partition_columns, ", "));
    if (asked->bucket_count != table->bucket_count ||
        !names_agree(ctx, asked->bucket_columns, table->bucket_columns) ||
        !names_agree(ctx, asked->bucket_sort_columns, table->sort_columns))
        return raise_invalid(ctx, "The buckets of %s are not those of bucketBy and sortBy.", name);
    const char *location = table->location;
    if (command->asked->location)
        TRY(location_resolve(ctx, command->asked->location, path_parent(ctx, location), &location));
    return strcmp(location, table->location) == 0
               ? OK
               : raise_invalid(ctx, "%s is at %s, not %s.", name, table->location, location);
}

static Status append_to_table(Command *command, const Table *table) {
    Ctx *ctx = command->ctx;
    TRY(check_same_layout(command, table));
    Spec *insert = spec_command(ctx->arena, COMMAND_INSERT, spec_input(command->spec));
    insert->command->name.parts = full_name_parts(ctx, table->name);
    Plan *rows;
    TRY(analyze_relation(ctx, &command->query->environment, spec_input(command->spec), &rows));
    if (rows->output.count != table->schema->fields.count)
        return raise_invalid(ctx, "%s has %zu columns, and the DataFrame %zu.",
                             full_name_text(ctx, table->name), table->schema->fields.count,
                             rows->output.count);
    insert->inputs.items[0] = spec_plan(ctx->arena, rows);
    insert->command->insert = (SpecInsert){
        .by_name = true, .options = command->asked->table.options, .is_from_writer = true};
    return command_run(command->query, insert, &rows);
}

// It does not see temporary views.
Status command_save_table(Command *command) {
    FullName name;
    Table *table;
    TRY(command_full_name(command, command->asked->name, &name));
    TRY(table_find(command->ctx, command->catalog, name, &table));
    return table && command->asked->save.mode == SAVE_APPEND ? append_to_table(command, table)
                                                             : command_create_table(command);
}
