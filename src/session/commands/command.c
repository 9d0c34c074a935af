#include "session/commands/command.h"

#include "sql/parser.h"

typedef struct {
    Status (*run)(Command *command);
    bool is_transaction; // from its start; any other may begin one when it is ready
} Handler;

static const Handler handlers[] = {
    [COMMAND_SET] = {command_set},
    [COMMAND_SHOW_SETTINGS] = {command_show_settings},
    [COMMAND_RESET] = {command_reset},
    [COMMAND_SET_TIME_ZONE] = {command_set_time_zone},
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
    [COMMAND_INSERT] = {command_insert},
    [COMMAND_SAVE] = {command_save},
    [COMMAND_MULTI_INSERT] = {command_multi_insert},
    [COMMAND_SHOW_TABLES] = {command_show_relations},
    [COMMAND_SHOW_VIEWS] = {command_show_relations},
    [COMMAND_SHOW_FUNCTIONS] = {command_show_functions},
};

// Names the command by its first two words.
static Status raise_command_not_built(Ctx *ctx, Origin origin) {
    if (!origin.text)
        return raise_not_built(ctx, "This command");
    Str words = {origin.text + origin.start, 0};
    for (int gaps = 0; words.length < origin.length; words.length++)
        if (ascii_is_space(words.data[words.length]) && ++gaps == 2)
            break;
    return raise_not_built(ctx, "The command %s",
                           name_upper(ctx->arena, str_copy(ctx->arena, words)));
}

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

Status command_run(Query *query, const Spec *spec, Plan **out) {
    Ctx *ctx = &query->ctx;
    TRY(check_limits(ctx));
    CommandKind kind = spec->command->kind;
    if (kind >= COUNT_OF(handlers) || !handlers[kind].run)
        return raise_command_not_built(ctx, spec->origin);
    AUTO(Command) command = {query, ctx, spec, spec->command, .catalog = query_catalog(query)};
    if (handlers[kind].is_transaction)
        TRY(command_begin(&command));
    TRY(handlers[kind].run(&command));
    if (command.transaction.catalog)
        TRY(transaction_commit(&command.transaction));
    *out = command_result(&command);
    return OK;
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
