#include "session/commands/delta/delta.h"

#include "session/commands/cache.h"
#include "session/commands/iceberg/iceberg.h"
#include "sql/parser.h"

typedef struct {
    Status (*run)(Command *command);
    bool is_transaction; // from its start; any other may begin one when it is ready
    // On the cache: it changes the rows of the table that it names, or what names in queries mean.
    enum { NO_EFFECT, CHANGES_ROWS, CHANGES_MEANING } effect;
} Handler;

static const Handler handlers[] = {
    [COMMAND_SET] = {command_set},
    [COMMAND_SHOW_SETTINGS] = {command_show_settings},
    [COMMAND_RESET] = {command_reset},
    [COMMAND_SET_TIME_ZONE] = {command_set_time_zone},
    [COMMAND_DECLARE_VARIABLE] = {command_declare_variable, .effect = CHANGES_MEANING},
    [COMMAND_SET_VARIABLE] = {command_set_variable, .effect = CHANGES_MEANING},
    [COMMAND_DROP_VARIABLE] = {command_drop_variable, .effect = CHANGES_MEANING},
    [COMMAND_EXECUTE_IMMEDIATE] = {command_execute_immediate, .effect = CHANGES_MEANING},
    [COMMAND_SCRIPT] = {command_script, .effect = CHANGES_MEANING},
    [COMMAND_EXPLAIN] = {command_explain},
    [COMMAND_USE] = {command_use},
    [COMMAND_USE_DATABASE] = {command_use},
    [COMMAND_SET_CATALOG] = {command_set_catalog},
    [COMMAND_CREATE_DATABASE] = {command_create_database, true},
    [COMMAND_ALTER_DATABASE] = {command_alter_database, true},
    [COMMAND_DROP_DATABASE] = {command_drop_database, true},
    [COMMAND_COMMENT_DATABASE] = {command_alter_database, true},
    [COMMAND_DESCRIBE_DATABASE] = {command_describe_database},
    [COMMAND_SHOW_DATABASES] = {command_show_databases},
    [COMMAND_SHOW_CURRENT_DATABASE] = {command_show_current_database},
    [COMMAND_SHOW_CATALOGS] = {command_show_catalogs},
    [COMMAND_CREATE_TABLE] = {command_create_table},
    [COMMAND_CREATE_TABLE_LIKE] = {command_create_table},
    [COMMAND_CREATE_VIEW] = {command_create_view},
    [COMMAND_ALTER_VIEW_QUERY] = {command_alter_view_query},
    [COMMAND_ALTER_VIEW_SCHEMA] = {command_alter_view_schema, true},
    [COMMAND_DROP_TABLE] = {command_drop_relation},
    [COMMAND_DROP_VIEW] = {command_drop_relation},
    [COMMAND_TRUNCATE] = {command_truncate, true, CHANGES_ROWS},
    [COMMAND_RENAME] = {command_rename, true, CHANGES_ROWS},
    [COMMAND_SET_PROPERTIES] = {command_set_properties, true},
    [COMMAND_UNSET_PROPERTIES] = {command_set_properties, true},
    [COMMAND_SET_LOCATION] = {command_set_location, true, CHANGES_ROWS},
    [COMMAND_SET_SERDE] = {command_set_serde, true, CHANGES_ROWS},
    [COMMAND_SET_COLLATION] = {command_set_collation, true},
    [COMMAND_SET_CLUSTERING] = {command_set_clustering, true},
    [COMMAND_COMMENT_TABLE] = {command_comment_table, true},
    [COMMAND_ADD_COLUMNS] = {command_add_columns, true, CHANGES_ROWS},
    [COMMAND_REPLACE_COLUMNS] = {command_remove_columns},
    [COMMAND_ALTER_COLUMNS] = {command_alter_columns, true, CHANGES_ROWS},
    [COMMAND_RENAME_COLUMN] = {command_remove_columns},
    [COMMAND_DROP_COLUMNS] = {command_remove_columns},
    [COMMAND_ADD_PARTITIONS] = {command_add_partitions, true, CHANGES_ROWS},
    [COMMAND_RENAME_PARTITION] = {command_rename_partition, true, CHANGES_ROWS},
    [COMMAND_DROP_PARTITIONS] = {command_drop_partitions, true, CHANGES_ROWS},
    [COMMAND_REPAIR_TABLE] = {command_repair_table, true, CHANGES_ROWS},
    [COMMAND_ANALYZE_TABLE] = {command_analyze_table},
    [COMMAND_ANALYZE_TABLES] = {command_analyze_tables},
    [COMMAND_INSERT] = {command_insert},
    [COMMAND_INSERT_DIRECTORY] = {command_save},
    [COMMAND_CHANGE_ROWS] = {command_change_rows},
    [COMMAND_OPTIMIZE] = {command_needs_delta},
    [COMMAND_VACUUM] = {command_needs_delta},
    [COMMAND_RESTORE] = {command_needs_delta},
    [COMMAND_DESCRIBE_HISTORY] = {command_needs_delta},
    [COMMAND_DESCRIBE_DETAIL] = {command_needs_delta},
    [COMMAND_ADD_CONSTRAINT] = {command_needs_delta},
    [COMMAND_DROP_CONSTRAINT] = {command_needs_delta},
    [COMMAND_CONVERT_TO_DELTA] = {command_convert_to_delta},
    [COMMAND_IS_DELTA_TABLE] = {command_is_delta_table},
    [COMMAND_SAVE] = {command_save},
    [COMMAND_MULTI_INSERT] = {command_multi_insert},
    [COMMAND_DESCRIBE_TABLE] = {command_describe_table},
    [COMMAND_DESCRIBE_QUERY] = {command_describe_query},
    [COMMAND_SHOW_TABLES] = {command_show_relations},
    [COMMAND_SHOW_VIEWS] = {command_show_relations},
    [COMMAND_SHOW_TABLE_EXTENDED] = {command_show_relations},
    [COMMAND_SHOW_PROPERTIES] = {command_show_properties},
    [COMMAND_SHOW_COLUMNS] = {command_show_columns},
    [COMMAND_SHOW_PARTITIONS] = {command_show_partitions},
    [COMMAND_SHOW_CREATE_TABLE] = {command_show_create_table},
    [COMMAND_CACHE] = {command_cache},
    [COMMAND_UNCACHE] = {command_uncache},
    [COMMAND_CLEAR_CACHE] = {command_clear_cache},
    [COMMAND_REFRESH_TABLE] = {command_refresh_table},
    [COMMAND_REFRESH_PATH] = {command_refresh_path},
    [COMMAND_ALTER_PARTITIONING] = {command_needs_iceberg},
    [COMMAND_CREATE_REFERENCE] = {command_needs_iceberg},
    [COMMAND_DROP_REFERENCE] = {command_needs_iceberg},
    [COMMAND_INQUIRE] = {command_inquire},
    [COMMAND_SAVE_TABLE] = {command_save_table},
    [COMMAND_CREATE_FUNCTION] = {command_create_function, .effect = CHANGES_MEANING},
    [COMMAND_DROP_FUNCTION] = {command_drop_function, .effect = CHANGES_MEANING},
    [COMMAND_REFRESH_FUNCTION] = {command_refresh_function},
    [COMMAND_DESCRIBE_FUNCTION] = {command_describe_function},
    [COMMAND_SHOW_FUNCTIONS] = {command_show_functions},
};

static Plan *command_result(Command *command) {
    Ctx *ctx = command->ctx;
    if (command->values.count == 0 || command->values.items[0]->count == 0)
        return plan_empty(ctx, command->columns);
    Batch rows =
        batch_new(ctx->arena, command->values.count, command->values.items[0]->count, NULL);
    for (size_t i = 0; i < rows.width; i++)
        rows.columns[i] = command->values.items[i];
    return plan_values(ctx, command->columns, LIST_OF(ctx->arena, BatchList, rows));
}

static void Command_cleanup(Command *command) { Transaction_cleanup(&command->transaction); }

Status command_begin(Command *command) {
    return transaction_begin(command->ctx, command->catalog, &command->transaction);
}

static Status run_handler(Query *query, const Spec *spec, Plan **out) {
    Ctx *ctx = &query->ctx;
    TRY(check_limits(ctx));
    CommandKind kind = spec->command->kind;
    AUTO(Command) command = {query, ctx, spec, spec->command, .catalog = query_catalog(query)};
    Target changed = {0};
    CommandHandler *external;
    TRY(external_handler(&command, &external));
    Handler handler = external ? (Handler){external} : handlers[kind];
    if (handler.effect == CHANGES_ROWS)
        TRY(command_find_target(&command, spec->command->name, &changed));
    bool was_run = false;
    if (!external)
        TRY(run_on_delta(&command, &was_run));
    if (!was_run && handler.is_transaction)
        TRY(command_begin(&command));
    if (!was_run)
        TRY(handler.run(&command));
    if (command.transaction.catalog)
        TRY(transaction_commit(&command.transaction));
    if (changed.table)
        refresh_table_readers(&command, changed.table);
    if (handler.effect == CHANGES_MEANING)
        query->session->revision++;
    *out = command.result ? command.result : command_result(&command);
    return OK;
}

Status command_run(Query *query, const Spec *spec, Plan **out) {
    Status status = run_handler(query, spec, out);
    query->session->engine->commands_run++; // one that failed may have changed something too
    return status;
}

Vector *command_add_column(Command *command, const char *name, const Type *type, bool nullable) {
    Arena *arena = command->ctx->arena;
    Vector *values = vector_new(arena, type, 0);
    list_push(arena, &command->columns, (Column){column_new_id(), name, type, nullable});
    list_push(arena, &command->values, values);
    return values;
}

void command_add_row(Command *command, const char *const *values) {
    for (size_t i = 0; i < command->values.count; i++) {
        if (values[i])
            vector_append_string(command->ctx->arena, command->values.items[i], str_of(values[i]));
        else
            vector_append_null(command->ctx->arena, command->values.items[i]);
    }
}

Status command_evaluate(Command *command, SpecExpr *expr, const Vector **out) {
    Ctx *ctx = command->ctx;
    Spec *select = spec_unary(ctx->arena, SPEC_PROJECT, spec_leaf(ctx->arena, SPEC_ONE_ROW),
                              LIST_OF(ctx->arena, SpecExprList, expr));
    Plan *plan;
    Batch rows;
    TRY(analyze_relation(ctx, &command->query->environment, select, &plan));
    TRY(query_collect(command->query, plan, &rows));
    if (rows.count != 1 || rows.width != 1)
        return raise_at(ctx, expr->origin, E_NOT_A_CONSTANT_STRING__NOT_CONSTANT,
                        "A single value is needed here.");
    *out = rows.columns[0];
    return OK;
}

Status command_resolve_name(Command *command, SpecName name, NameList *out) {
    Ctx *ctx = command->ctx;
    if (name.computed) {
        const Vector *value = NULL;
        TRY(command_evaluate(command, name.computed, &value));
        if (value->type->kind != TYPE_STRING)
            return raise_at(ctx, name.origin, E_NOT_A_CONSTANT_STRING__WRONG_TYPE,
                            "IDENTIFIER needs a STRING, not %s.",
                            type_sql(ctx->arena, value->type));
        if (!vector_is_valid(value, 0))
            return raise_at(ctx, name.origin, E_NOT_A_CONSTANT_STRING__NULL,
                            "IDENTIFIER needs a STRING, not NULL.");
        name.text = str_copy(ctx->arena, vector_string(value, 0));
    }
    if (name.text)
        return sql_parse_name(ctx, name.text, out);
    *out = name.parts;
    return OK;
}
