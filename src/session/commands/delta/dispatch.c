#include "session/commands/delta/delta.h"

static Status refuse(Command *command, const LakeTable *table) {
    return raise_error(command->ctx, E_DELTA_OPERATION_NOT_ALLOWED,
                       "This command is not for a Delta table, as %s is.", table->location);
}

// Each commit keeps the statistics up to date.
static Status do_nothing(UNUSED Command *command, UNUSED const LakeTable *table) { return OK; }

static DeltaHandler *handler_of(CommandKind kind) {
    switch (kind) {
    case COMMAND_ADD_COLUMNS:
    case COMMAND_ADD_CONSTRAINT:
    case COMMAND_ALTER_COLUMNS:
    case COMMAND_COMMENT_TABLE:
    case COMMAND_DROP_COLUMNS:
    case COMMAND_DROP_CONSTRAINT:
    case COMMAND_RENAME_COLUMN:
    case COMMAND_SET_CLUSTERING:
    case COMMAND_SET_PROPERTIES:
    case COMMAND_UNSET_PROPERTIES: return delta_alter;
    case COMMAND_ANALYZE_TABLE: return do_nothing;
    case COMMAND_DESCRIBE_DETAIL: return delta_describe_detail;
    case COMMAND_DESCRIBE_HISTORY: return delta_describe_history;
    case COMMAND_OPTIMIZE: return delta_optimize;
    case COMMAND_RESTORE: return delta_restore_table;
    case COMMAND_SHOW_PARTITIONS: return command_show_lake_partitions;
    case COMMAND_TRUNCATE: return command_truncate_lake;
    case COMMAND_VACUUM: return delta_vacuum;
    case COMMAND_ADD_PARTITIONS:
    case COMMAND_DROP_PARTITIONS:
    case COMMAND_RENAME_PARTITION:
    case COMMAND_REPAIR_TABLE:
    case COMMAND_REPLACE_COLUMNS:
    case COMMAND_SET_COLLATION:
    case COMMAND_SET_LOCATION:
    case COMMAND_SET_SERDE:
    case COMMAND_SHOW_CREATE_TABLE: return refuse;
    default: return NULL;
    }
}

static bool is_delta(const Table *table) {
    return table && lake_format_named(table->format) == &delta_format;
}

// Without a format, a table is made as the one that it is like, or that it replaces or adds to.
static Status makes_delta(Command *command, bool *out) {
    const SpecCommand *asked = command->asked;
    const char *format = asked->table.format;
    *out = !asked->table.hive_syntax &&
           lake_format_named(format ? format
                                    : setting_text(command->ctx, "spark.sql.sources.default")) ==
               &delta_format;
    bool is_like = asked->kind == COMMAND_CREATE_TABLE_LIKE;
    if (format || !(is_like || asked->or_replace || asked->kind == COMMAND_SAVE_TABLE))
        return OK;
    Target target;
    TRY(command_find_target(command, is_like ? asked->other_name : asked->name, &target));
    *out = target.table ? is_delta(target.table) : *out;
    return OK;
}

Status run_on_delta(Command *command, bool *was_run) {
    CommandKind kind = command->asked->kind;
    *was_run = false;
    if (kind == COMMAND_SAVE || kind == COMMAND_SAVE_TABLE || kind == COMMAND_CREATE_TABLE ||
        kind == COMMAND_CREATE_TABLE_LIKE) {
        TRY(makes_delta(command, was_run));
        return !*was_run              ? OK
               : kind == COMMAND_SAVE ? delta_save(command)
                                      : delta_create_table(command);
    }
    Target target;
    if (!handler_of(kind) || command->asked->is_view)
        return OK;
    TRY(command_find_target(command, command->asked->name, &target));
    *was_run = !target.temporary && is_delta(target.table) && target.table->lake;
    return *was_run ? handler_of(kind)(command, target.table->lake) : OK;
}

Status command_needs_delta(Command *command) {
    CommandKind kind = command->asked->kind;
    Target target;
    TRY(command_find_target(command, command->asked->name, &target));
    if (!target.table && !name_is_delta_path(target.written))
        return raise_no_relation(command->ctx, target.written);
    if (kind == COMMAND_ADD_CONSTRAINT || kind == COMMAND_DROP_CONSTRAINT)
        return raise_table_operation(command->ctx, target.name, "constraints");
    return raise_error(command->ctx, E_DELTA_MISSING_DELTA_TABLE, "%s is not a Delta table.",
                       name_quoted(command->ctx, target.written));
}
