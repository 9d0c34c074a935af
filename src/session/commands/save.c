// Writing rows to a path: a DataFrame's save(), and INSERT OVERWRITE DIRECTORY.
#include "session/commands/targets.h"

#include "sources/writer.h"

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
    if (!write.path)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED, "A path to save to is needed.");
    Plan *plan;
    Batch nothing;
    TRY(analyze_relation(ctx, &command->query->environment, spec_input(command->spec), &plan));
    TRY(write_plan(ctx, &write, plan, &plan));
    return plan ? query_collect(command->query, plan, &nothing) : OK;
}
