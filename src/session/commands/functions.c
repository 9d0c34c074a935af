// Functions defined in SQL, and what SHOW and DESCRIBE say of any function.
#include "catalog/columns.h"
#include "functions/registry.h"
#include "session/commands/definitions.h"

static TemporarySet *temporary_functions(const Command *command) {
    return command->query->session->functions;
}

static bool is_built_in(const Ctx *ctx, const char *name) {
    return registry_find(ctx->functions, name).count > 0;
}

// ---- CREATE

static Status check_default(Command *command, const SpecColumn *column, bool follows_default) {
    Ctx *ctx = command->ctx;
    SpecExpr *value = column->default_value.expr;
    Expr *resolved;
    if (!value && follows_default)
        return raise_at(
            ctx, column->origin, E_USER_DEFINED_FUNCTIONS__NOT_A_VALID_DEFAULT_PARAMETER_POSITION,
            "`%s` follows a parameter with a DEFAULT, so it needs one too.", column->path.items[0]);
    if (value && spec_has_subquery(value))
        return raise_at(ctx, value->origin,
                        E_USER_DEFINED_FUNCTIONS__NOT_A_VALID_DEFAULT_EXPRESSION,
                        "The DEFAULT of a parameter cannot have a subquery.");
    return value ? analyze_expression(ctx, &command->query->environment,
                                      spec_cast(ctx->arena, value, column->type), (ColumnList){0},
                                      &resolved)
                 : OK;
}

static Status check_has_no_length(Ctx *ctx, const Type *type) {
    if (type && type_has_length(type))
        return raise_error(ctx, E_UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING,
                           "A function takes and returns STRING, and not %s.",
                           type_sql(ctx->arena, type));
    return OK;
}

static Status check_distinct(Ctx *ctx, FieldList fields, Condition condition) {
    const char *repeated = names_repeated(ctx, field_names(ctx, fields));
    return repeated ? raise_error(ctx, condition, "The function names `%s` twice.", repeated) : OK;
}

// The parameters, or the columns of the result.
static Status declare_fields(Command *command, SpecColumnList columns, const Type **out) {
    Ctx *ctx = command->ctx;
    FieldList fields = {0};
    FOR_EACH (column, columns) {
        if (column->not_null)
            return raise_at(ctx, column->origin,
                            E_USER_DEFINED_FUNCTIONS__NOT_NULL_ON_FUNCTION_PARAMETERS,
                            "A function's parameters and columns cannot be NOT NULL.");
        TRY(check_has_no_length(ctx, column->type));
        TRY(check_default(command, column,
                          column > columns.items && column[-1].default_value.expr));
        const char *metadata = metadata_set(ctx, NULL, METADATA_COMMENT, column->comment);
        list_push(
            ctx->arena, &fields,
            (Field){column->path.items[0], column->type, true,
                    metadata_set(ctx, metadata, METADATA_DEFAULT, column->default_value.text)});
    }
    *out = type_struct(ctx->arena, fields);
    return OK;
}

static const Spec *outermost_select(const Spec *query) {
    while (query->kind == SPEC_WITH)
        query = query->inputs.items[query->inputs.count - 1];
    return query;
}

static Status check_columns_are_named(Command *command) {
    const Spec *select = outermost_select(spec_input(command->spec));
    if (select->kind != SPEC_PROJECT)
        return OK;
    FOR_EACH (item, select->exprs)
        if ((*item)->kind != SPEC_EXPR_ALIAS && (*item)->kind != SPEC_EXPR_COLUMN &&
            (*item)->kind != SPEC_EXPR_STAR)
            return raise_at(command->ctx, (*item)->origin,
                            E_USER_DEFINED_FUNCTIONS__SQL_TABLE_UDF_MISSING_COLUMN_NAMES,
                            "Give this column an alias, or list the columns after RETURNS TABLE.");
    return OK;
}

static Status declare_routine(Command *command, Routine *routine) {
    Ctx *ctx = command->ctx;
    const SpecFunction *asked = &command->asked->function;
    routine->result = asked->return_type;
    routine->body = stored_sql_new(command->query, asked->text);
    routine->body_is_query = command->spec->inputs.count > 0;
    routine->returns_table = asked->returns_table;
    routine->comment = command->asked->comment;
    routine->created_at = ctx->started_at;
    TRY(check_has_no_length(ctx, routine->result));
    TRY(declare_fields(command, asked->parameters, &routine->parameters));
    TRY(check_distinct(ctx, routine->parameters->fields, E_DUPLICATE_ROUTINE_PARAMETER_NAMES));
    if (!routine->returns_table)
        return OK;
    if (!routine->body_is_query)
        return raise_error(ctx, E_USER_DEFINED_FUNCTIONS__SQL_TABLE_UDF_BODY_MUST_BE_A_QUERY,
                           "A function that returns a table needs a query after RETURN.");
    return asked->return_columns.count > 0
               ? declare_fields(command, asked->return_columns, &routine->result)
               : check_columns_are_named(command);
}

// Analyses the body, which gives the result its type if it was not declared.
static Status check_body(Command *command, NameList name, Routine *routine) {
    Ctx *ctx = command->ctx;
    const SpecFunction *asked = &command->asked->function;
    const Reads *reads = &command->query->reads;
    SqlFunction function = {.name = name};
    const Type *result;
    bool is_deterministic;
    TRY(function_of_routine(ctx, routine, &function));
    TRY(analyze_function(ctx, &command->query->environment, &function, &result, &is_deterministic));
    TRY(check_reads_no_local(command));
    routine->result = routine->result ? routine->result : type_as_nullable(ctx->arena, result);
    routine->is_deterministic =
        asked->deterministic || (is_deterministic && !asked->not_deterministic);
    routine->reads_data = asked->reads_sql_data || reads->tables.count + reads->views.count > 0;
    if (routine->reads_data && asked->contains_sql)
        return raise_error(ctx, E_INVALID_SQL_FUNCTION_DATA_ACCESS,
                           "The function reads a table, so it needs READS SQL DATA and not "
                           "CONTAINS SQL.");
    return routine->returns_table
               ? check_distinct(ctx, routine->result->fields, E_DUPLICATE_ROUTINE_RETURNS_COLUMNS)
               : OK;
}

static Status raise_routine_exists(Ctx *ctx, const char *name) {
    return raise_error(ctx, E_ROUTINE_ALREADY_EXISTS, "There is already a function `%s`.", name);
}

static Status create_temporary(Command *command, Routine routine) {
    Ctx *ctx = command->ctx;
    const char *name = routine.name.name;
    bool replace = command->asked->or_replace;
    TRY(check_body(command, LIST_OF(ctx->arena, NameList, name), &routine));
    if (is_built_in(ctx, name) && replace)
        return raise_error(ctx, E_USER_DEFINED_FUNCTIONS__CANNOT_REPLACE_NON_SQL_UDF_WITH_SQL_UDF,
                           "`%s` is not a function in SQL, so it cannot be replaced by one.", name);
    TempFunction *function = NEW(ctx->arena, TempFunction, {ctx->arena, name}, routine,
                                 command->query->reads.temporaries);
    bool is_added = !is_built_in(ctx, name) &&
                    temporary_add(ctx, temporary_functions(command), &function->temporary, replace);
    return is_added ? OK : raise_routine_exists(ctx, name);
}

Status command_create_function(Command *command) {
    Ctx *ctx = command->ctx;
    Routine routine = {0}, *existing;
    Database *database;
    TRY(command_full_name(command, command->asked->name, &routine.name));
    command->query->reads = (Reads){0};
    TRY(declare_routine(command, &routine));
    if (command->asked->persistence != PERSISTENT)
        return create_temporary(command, routine);
    TRY(check_body(command, full_name_parts(ctx, routine.name), &routine));
    TRY(check_reads_last(command, routine.name));
    TRY(command_begin(command));
    TRY(database_require(ctx, command->catalog, routine.name.database, &database));
    TRY(routine_find(ctx, command->catalog, routine.name, &existing));
    if (existing && !command->asked->or_replace)
        return command->asked->if_not_exists ? OK : raise_routine_exists(ctx, routine.name.name);
    return routine_save(&command->transaction, &routine);
}

// ---- Finding one

typedef struct {
    NameList written;
    FunctionList built_in;
    const Routine *temporary;
    Routine *stored;
} Found;

static Status find_named(Command *command, Found *out) {
    Ctx *ctx = command->ctx;
    FullName name;
    *out = (Found){0};
    TRY(command_resolve_name(command, command->asked->name, &out->written));
    TRY(full_name_of(ctx, out->written, command->query->environment.database, &name));
    if (out->written.count == 1) {
        const TempFunction *temporary =
            temporary_find(ctx, temporary_functions(command), name.name);
        out->temporary = temporary ? &temporary->definition : NULL;
        out->built_in = registry_find(ctx->functions, name.name);
    }
    return out->temporary || out->built_in.count > 0
               ? OK
               : routine_find(ctx, command->catalog, name, &out->stored);
}

static Status raise_no_function(Ctx *ctx, Condition condition, NameList name) {
    return raise_error(ctx, condition, "There is no function named %s.", name_quoted(ctx, name));
}

static Status check_is_stored(Command *command, const Found *found) {
    Ctx *ctx = command->ctx;
    if (found->temporary || found->built_in.count > 0)
        return raise_invalid(ctx, "%s is %s. To name a stored function, add its database.",
                             name_quoted(ctx, found->written),
                             found->temporary ? "temporary" : "built in");
    return found->stored || command->asked->if_exists
               ? OK
               : raise_no_function(ctx, E_UNRESOLVED_ROUTINE, found->written);
}

Status command_drop_function(Command *command) {
    Ctx *ctx = command->ctx;
    Found found;
    TRY(find_named(command, &found));
    if (command->asked->persistence == PERSISTENT) {
        TRY(check_is_stored(command, &found));
        TRY(command_begin(command));
        return found.stored ? routine_drop(&command->transaction, found.stored->name) : OK;
    }
    if (found.built_in.count > 0)
        return raise_invalid(ctx, "%s is built in.", name_quoted(ctx, found.written));
    bool dropped = temporary_drop(ctx, temporary_functions(command), found.written.items[0]);
    return dropped || command->asked->if_exists
               ? OK
               : raise_no_function(ctx, E_ROUTINE_NOT_FOUND, found.written);
}

// A stored function is read from the catalog for each use, so there is nothing to forget.
Status command_refresh_function(Command *command) {
    Found found;
    TRY(find_named(command, &found));
    return check_is_stored(command, &found);
}

// ---- DESCRIBE

static void add_line(Command *command, const char *heading, const char *text) {
    ADD_ROW(command, arena_printf(command->ctx->arena, "%s:%s", heading, text));
}

static void describe_built_in(Command *command, const char *name, FunctionList overloads) {
    Arena *arena = command->ctx->arena;
    const Function *first = overloads.items[0];
    Text usage = {arena};
    FOR_EACH (overload, overloads)
        text_printf(&usage, "%s%s%s", overloads.count > 1 ? "\n    " : " ", name,
                    (*overload)->signature);
    if (first->doc)
        text_printf(&usage, "%s- %s", overloads.count > 1 ? "\n    " : " ", first->doc);
    add_line(command, "Function", arena_printf(arena, " %s", name));
    add_line(command, "Class", " builtIn.");
    add_line(command, "Usage", text_finish(&usage));
    if (command->asked->extended)
        add_line(command, "Extended Usage",
                 first->example.call
                     ? arena_printf(arena, "\n    Examples:\n      > SELECT %s;\n       %s\n",
                                    first->example.call, first->example.result)
                     : "\n");
}

static const char *fields_sql(Ctx *ctx, FieldList fields) {
    NameList each = {0};
    FOR_EACH (field, fields)
        list_push(ctx->arena, &each, field_sql(ctx, field));
    return arena_printf(ctx->arena, "(%s)", names_joined(ctx, each, ", "));
}

static void describe_routine(Command *command, const char *name, const Routine *routine) {
    Ctx *ctx = command->ctx;
    Text usage = {ctx->arena};
    text_printf(&usage, " %s%s RETURNS %s%s", routine->name.name,
                fields_sql(ctx, routine->parameters->fields),
                routine->returns_table ? "TABLE " : "",
                routine->returns_table ? fields_sql(ctx, routine->result->fields)
                                       : type_sql(ctx->arena, routine->result));
    if (routine->comment)
        text_printf(&usage, " - %s", routine->comment);
    add_line(command, "Function", arena_printf(ctx->arena, " %s", name));
    add_line(command, "Class", " sqlFunction.");
    add_line(command, "Usage", text_finish(&usage));
    if (command->asked->extended)
        add_line(command, "Extended Usage",
                 arena_printf(ctx->arena, "\n    %sDETERMINISTIC %s\n    RETURN %s\n",
                              routine->is_deterministic ? "" : "NOT ",
                              routine->reads_data ? "READS SQL DATA" : "CONTAINS SQL",
                              routine->body.text));
}

Status command_describe_function(Command *command) {
    Ctx *ctx = command->ctx;
    Found found;
    TRY(find_named(command, &found));
    command_add_column(command, "function_desc", &type_string, false);
    if (found.temporary)
        describe_routine(command, found.temporary->name.name, found.temporary);
    else if (found.stored)
        describe_routine(command, full_name_dotted(ctx, found.stored->name), found.stored);
    else if (found.built_in.count > 0)
        describe_built_in(command, name_lower(ctx->arena, found.written.items[0]), found.built_in);
    else
        return raise_no_function(ctx, E_UNRESOLVED_ROUTINE, found.written);
    return OK;
}
