// Session variables, and EXECUTE IMMEDIATE.
#include "catalog/columns.h"
#include "functions/cast.h"
#include "session/commands/tables/insert.h"
#include "sql/parser.h"

static Status raise_unresolved(Ctx *ctx, SpecName name, NameList parts) {
    return raise_at(ctx, name.origin, E_UNRESOLVED_VARIABLE, "There is no variable %s.",
                    name_quoted(ctx, parts));
}

// The set that has the variable or, if none has, the session's.
static Status resolve_variable(Command *command, SpecName name, TemporarySet **set,
                               const char **out) {
    NameList parts;
    TRY(command_resolve_name(command, name, &parts));
    const Locals *locals = query_find_locals(command->query, parts);
    *set = locals ? locals->variables : command->query->session->variables;
    *out = locals ? parts.items[parts.count - 1] : variable_name_of(command->ctx, parts);
    return *out ? OK : raise_unresolved(command->ctx, name, parts);
}

// It gets an arena of its own, so as not to keep all that the query used.
void variable_store(Ctx *ctx, TemporarySet *set, const char *name, const Vector *value,
                    const char *default_sql) {
    Arena *arena = arena_create(ctx->pool);
    const Type *type = type_copy(arena, value->type);
    TempVariable *variable =
        NEW(arena, TempVariable, {arena, name_copy(arena, name_folded(ctx, name))},
            vector_retype(arena, vector_copy(arena, value), type), name_copy(arena, default_sql));
    temporary_add(ctx, set, &variable->temporary, true);
    arena_release(arena);
}

// ---- DECLARE and DROP

static Status evaluate_initial_value(Command *command, const Vector **out) {
    Ctx *ctx = command->ctx;
    const Type *type = command->asked->variables.type;
    SpecExpr *value = command->spec->exprs.count > 0
                          ? command->spec->exprs.items[0]
                          : spec_literal(ctx->arena, literal_null(ctx->arena, &type_void));
    if (spec_has_subquery(value))
        return raise_at(ctx, value->origin, E_INVALID_DEFAULT_VALUE__SUBQUERY_EXPRESSION,
                        "The DEFAULT of a variable cannot have a subquery.");
    return command_evaluate(command, type ? spec_cast(ctx->arena, value, type) : value, out);
}

static Status check_local_declaration(Command *command, SpecName name) {
    if (command->asked->or_replace || name.parts.count > 1)
        return raise_at(command->ctx, name.origin,
                        name.parts.count > 1
                            ? E_INVALID_VARIABLE_DECLARATION__QUALIFIED_LOCAL_VARIABLE
                            : E_INVALID_VARIABLE_DECLARATION__REPLACE_LOCAL_VARIABLE,
                        "In a script, DECLARE takes a name of one part, and no OR REPLACE.");
    return OK;
}

Status command_declare_variable(Command *command) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    const Locals *locals = command->query->locals;
    TemporarySet *set = locals ? locals->variables : command->query->session->variables, *shadowed;
    NameList names = {0};
    FOR_EACH (target, asked->variables.targets) {
        const char *name;
        if (locals)
            TRY(check_local_declaration(command, *target));
        TRY(resolve_variable(command, *target, &shadowed, &name));
        list_push(ctx->arena, &names, name);
    }
    if (names_repeated(ctx, names))
        return raise_error(ctx, E_DUPLICATE_VARIABLE_NAME_INSIDE_DECLARE,
                           "The variable `%s` is declared twice.", names_repeated(ctx, names));
    const Vector *value;
    TRY(evaluate_initial_value(command, &value));
    FOR_EACH (name, names)
        if (!asked->or_replace && temporary_find(ctx, set, *name))
            return raise_error(ctx, E_VARIABLE_ALREADY_EXISTS, "There is already a variable `%s`.",
                               *name);
    const char *text = asked->variables.default_text;
    FOR_EACH (name, names)
        variable_store(ctx, set, *name, value, text ? text : literal_sql(ctx, value));
    return OK;
}

Status command_drop_variable(Command *command) {
    const char *name;
    TemporarySet *set;
    if (command->query->locals)
        return raise_error(command->ctx,
                           E_UNSUPPORTED_FEATURE__SQL_SCRIPTING_DROP_TEMPORARY_VARIABLE,
                           "A script can drop a variable only through EXECUTE IMMEDIATE.");
    TRY(resolve_variable(command, command->asked->name, &set, &name));
    if (temporary_drop(command->ctx, set, name) || command->asked->if_exists)
        return OK;
    return raise_error(command->ctx, E_VARIABLE_NOT_FOUND, "There is no variable `%s`.", name);
}

// ---- Assigning

typedef struct {
    FieldList fields; // each variable as a column would be declared
    LIST(TemporarySet *) sets;
} Targets;

static Status find_targets(Command *command, Targets *out) {
    Ctx *ctx = command->ctx;
    FOR_EACH (target, command->asked->variables.targets) {
        const char *name;
        TemporarySet *set;
        TRY(resolve_variable(command, *target, &set, &name));
        const TempVariable *variable = temporary_find(ctx, set, name);
        if (!variable)
            return raise_unresolved(ctx, *target, (NameList){&name, 1});
        const Field *namesake = field_named(ctx, out->fields, name);
        if (namesake && out->sets.items[namesake - out->fields.items] == set)
            return raise_error(ctx, E_DUPLICATE_ASSIGNMENTS, "The variable `%s` is set twice.",
                               name);
        list_push(ctx->arena, &out->sets, set);
        list_push(ctx->arena, &out->fields,
                  (Field){name, variable->value->type, true,
                          metadata_set(ctx, NULL, METADATA_DEFAULT, variable->default_sql)});
    }
    return OK;
}

// No variable changes unless they all can.
static Status assign_row(Command *command, const Targets *variables, Plan *query) {
    Ctx *ctx = command->ctx;
    FieldList targets = variables->fields;
    if (query->output.count != targets.count)
        return raise_error(ctx, E_ASSIGNMENT_ARITY_MISMATCH,
                           "There are %zu variables to set, but %zu values.", targets.count,
                           query->output.count);
    for (size_t i = 0; i < targets.count; i++)
        if (!cast_is_allowed(query->output.items[i].type, targets.items[i].type, MODE_ANSI))
            return raise_cast_not_allowed(ctx, query->output.items[i].type, targets.items[i].type,
                                          MODE_ANSI);
    Batch row;
    TRY(query_collect(command->query, plan_limit(ctx, query, 0, 2), &row));
    if (row.count > 1)
        return raise_error(ctx, E_ROW_SUBQUERY_TOO_MANY_ROWS,
                           "The query that sets variables gave more than one row.");
    for (size_t i = 0; i < targets.count; i++) {
        const Type *type = targets.items[i].type;
        if (row.count == 0)
            row.columns[i] = literal_null(ctx->arena, type);
        else
            TRY(cast_vector(ctx, ctx->arena, row.columns[i], type, MODE_ANSI, &row.columns[i]));
    }
    for (size_t i = 0; i < targets.count; i++)
        variable_store(ctx, variables->sets.items[i], targets.items[i].name, row.columns[i],
                       metadata_get(ctx, targets.items[i].metadata, METADATA_DEFAULT));
    return OK;
}

Status command_set_variable(Command *command) {
    Arena *arena = command->ctx->arena;
    const Spec *spec = command->spec;
    Targets targets = {0};
    Plan *query;
    TRY(find_targets(command, &targets));
    TRY(analyze_with_defaults(
        command,
        spec->inputs.count > 0
            ? spec_input(spec)
            : spec_unary(arena, SPEC_PROJECT, spec_leaf(arena, SPEC_ONE_ROW), spec->exprs),
        targets.fields, &query));
    return assign_row(command, &targets, query);
}

// ---- EXECUTE IMMEDIATE

static Status evaluate_statement(Command *command, const char **out) {
    Ctx *ctx = command->ctx;
    SpecExpr *spec = command->spec->exprs.items[0];
    const Vector *text = NULL;
    if (!spec_has_subquery(spec))
        TRY(command_evaluate(command, spec, &text));
    if (!text || text->type->kind != TYPE_STRING)
        return raise_at(ctx, spec->origin, E_INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE,
                        "The statement to execute must be a constant STRING.");
    if (!vector_is_valid(text, 0))
        return raise_at(ctx, spec->origin, E_NULL_QUERY_STRING_EXECUTE_IMMEDIATE,
                        "The statement to execute is NULL.");
    *out = str_copy(ctx->arena, vector_string(text, 0));
    return OK;
}

// A variable gives the parameter its name, unless there is an alias.
static Status evaluate_parameter(Command *command, SpecExpr *given, SpecExpr **out) {
    Arena *arena = command->ctx->arena;
    NameList names = given->kind == SPEC_EXPR_ALIAS    ? given->alias.names
                     : given->kind == SPEC_EXPR_COLUMN ? given->reference.name.parts
                                                       : (NameList){0};
    const Vector *value;
    if (spec_has_subquery(given))
        return raise_at(command->ctx, given->origin, E_UNSUPPORTED_EXPR_FOR_PARAMETER,
                        "A parameter cannot be a subquery.");
    TRY(command_evaluate(command, given, &value));
    *out = spec_literal(arena, value);
    if (names.count > 0) {
        *out = spec_expr_unary(arena, SPEC_EXPR_NAMED_ARGUMENT, *out);
        (*out)->text = names.items[names.count - 1];
    }
    return OK;
}

// Without their names, the values leave the first named marker unbound.
static Status check_all_named(Ctx *ctx, const char *text, SpecExprList parameters) {
    SpecExprList values = list_clone(ctx->arena, parameters);
    bool all_named = true;
    FOR_EACH (value, values) {
        all_named &= (*value)->kind == SPEC_EXPR_NAMED_ARGUMENT;
        *value = (*value)->kind == SPEC_EXPR_NAMED_ARGUMENT ? spec_expr_input(*value, 0) : *value;
    }
    Spec *parsed;
    if (all_named || sql_parse_statement(ctx, text, values, &parsed) == OK)
        return OK;
    Origin marker = ctx->error.origin;
    if (ctx->error.condition == E_UNBOUND_SQL_PARAMETER && marker.text &&
        marker.text[marker.start] == ':')
        return raise_at(ctx, marker, E_ALL_PARAMETERS_MUST_BE_NAMED,
                        "The statement has named markers, so each value of USING needs a name.");
    return FAILED;
}

Status command_execute_immediate(Command *command) {
    Ctx *ctx = command->ctx;
    Query *query = command->query;
    Targets targets = {0};
    const char *text;
    TRY(find_targets(command, &targets));
    TRY(evaluate_statement(command, &text));
    SpecExprList given = command->spec->exprs, parameters = {0};
    for (size_t i = 1; i < given.count; i++) {
        SpecExpr *parameter;
        TRY(evaluate_parameter(command, given.items[i], &parameter));
        list_push(ctx->arena, &parameters, parameter);
    }
    Spec *statement;
    Plan *rows;
    TRY(check_all_named(ctx, text, parameters));
    TRY(sql_parse_statement(ctx, text, parameters, &statement));
    if (targets.fields.count > 0 && statement->kind == SPEC_COMMAND)
        return raise_error(ctx, E_INVALID_STATEMENT_FOR_EXECUTE_INTO,
                           "With INTO, the statement to execute must be a query.");
    if (statement->kind == SPEC_COMMAND && statement->command->kind == COMMAND_SCRIPT)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_SQL_SCRIPT_IN_EXECUTE_IMMEDIATE,
                        "The statement to execute cannot be a script.");
    query->locals = NULL; // a script's variables reach the statement only through USING
    TRY(analyze_relation(ctx, &query->environment, statement, &rows));
    if (targets.fields.count > 0)
        return assign_row(command, &targets, rows);
    command->result = rows;
    return OK;
}
