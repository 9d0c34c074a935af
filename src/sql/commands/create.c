// CREATE for databases, views and functions, and CACHE.
#include "sql/commands/commands.h"

static void parse_create_database(Parser *parser, SpecCommand *command) {
    command->kind = COMMAND_CREATE_DATABASE;
    command->if_not_exists = take_if_not_exists(parser);
    command->name = parse_name(parser);
    for (NameList seen = {0};;) {
        const Token *start = parser->token;
        if (take_clause(parser, &seen, "COMMENT")) {
            command->comment = parse_string(parser);
        } else if (take_clause(parser, &seen, "LOCATION")) {
            command->location = parse_string(parser);
        } else if (take_clause(parser, &seen, "DEFAULT COLLATION")) {
            command->collation = parse_default_collation(parser);
        } else if (take_clause(parser, &seen, "WITH PROPERTIES") ||
                   take_clause(parser, &seen, "WITH DBPROPERTIES")) {
            if (command->properties.count > 0)
                reject(parser, start, E_UNSUPPORTED_FEATURE__SET_PROPERTIES_AND_DBPROPERTIES,
                       "Give PROPERTIES or DBPROPERTIES, and not both.");
            command->properties = parse_database_properties(parser);
        } else {
            return;
        }
    }
}

// ---- Views

void parse_view_query(Parser *parser, Spec *spec) {
    const Token *start = parser->token;
    list_push(parser->arena, &spec->inputs, parse_query(parser));
    spec->command->view.text = stored_text(parser, start);
}

ViewSchemaMode parse_schema_mode(Parser *parser) {
    if (take(parser, "BINDING"))
        return VIEW_SCHEMA_BINDING;
    if (take(parser, "COMPENSATION"))
        return VIEW_SCHEMA_COMPENSATION;
    if (take(parser, "TYPE EVOLUTION"))
        return VIEW_SCHEMA_TYPE_EVOLUTION;
    expect(parser, "BINDING", "COMPENSATION", "TYPE EVOLUTION", "EVOLUTION");
    return VIEW_SCHEMA_EVOLUTION;
}

static SpecColumnList parse_view_columns(Parser *parser) {
    SpecColumnList columns = {0};
    do {
        const Token *start = parser->token;
        SpecColumn column = {.path = LIST_OF(parser->arena, NameList, parse_identifier(parser))};
        column.comment = take(parser, "COMMENT") ? parse_string(parser) : NULL;
        column.origin = origin_since(parser, start);
        list_push(parser->arena, &columns, column);
    } while (take(parser, ","));
    expect(parser, ")");
    return columns;
}

static void parse_view_clauses(Parser *parser, SpecCommand *command) {
    for (NameList seen = {0};;) {
        if (take_clause(parser, &seen, "COMMENT"))
            command->comment = parse_string(parser);
        else if (take_clause(parser, &seen, "WITH SCHEMA"))
            command->view.schema_mode = parse_schema_mode(parser);
        else if (take_clause(parser, &seen, "DEFAULT COLLATION"))
            command->collation = parse_default_collation(parser);
        else if (take_clause(parser, &seen, "TBLPROPERTIES"))
            command->properties = parse_properties(parser);
        else if (at(parser, "PARTITIONED ON"))
            refuse_hive_syntax(parser, "partitioned views");
        else
            return;
    }
}

static void check_temporary_view(Parser *parser, const SpecCommand *command) {
    const Token *start = parser->statement;
    size_t parts = command->name.parts.count;
    if (command->if_not_exists || command->properties.count > 0)
        reject(parser, start, E_UNNAMED,
               "A temporary view cannot have IF NOT EXISTS or TBLPROPERTIES.");
    else if (command->view.schema_mode != VIEW_SCHEMA_DEFAULT)
        reject(parser, start, E_UNSUPPORTED_FEATURE__TEMPORARY_VIEW_WITH_SCHEMA_BINDING_MODE,
               "A temporary view cannot have WITH SCHEMA.");
    else if (parts > 1)
        reject(parser, start,
               parts > 2 ? E_IDENTIFIER_TOO_MANY_NAME_PARTS : E_TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS,
               "The name of a temporary view has one part.");
}

// [(columns)] USING format [OPTIONS (...)]: a view of files.
static Spec *parse_view_source(Parser *parser) {
    Spec *read = spec_leaf(parser->arena, SPEC_READ);
    const Token *start = parser->token;
    if (take(parser, "(")) {
        read->read.schema.type = parse_fields(parser);
        expect(parser, ")");
    }
    expect(parser, "USING");
    read->read.format = spec_format(parse_property_key(parser));
    if (take(parser, "OPTIONS"))
        read->read.options = parse_properties(parser);
    return spec_since(parser, start, read);
}

// CREATE TEMPORARY TABLE is an old way to write the view of files.
static void parse_create_view(Parser *parser, Spec *spec, bool said_table) {
    SpecCommand *command = spec->command;
    command->kind = COMMAND_CREATE_VIEW;
    command->if_not_exists = take_if_not_exists(parser);
    command->name = parse_name(parser);
    bool is_temporary = command->persistence != PERSISTENT;
    if (is_temporary &&
        token_is(at(parser, "(") ? after_parentheses(parser->token) : parser->token, "USING")) {
        list_push(parser->arena, &spec->inputs, parse_view_source(parser));
    } else if (!said_table) {
        if (take(parser, "("))
            command->view.columns = parse_view_columns(parser);
        parse_view_clauses(parser, command);
        expect(parser, "AS");
        parse_view_query(parser, spec);
    }
    if (said_table && (spec->inputs.count == 0 || at(parser, "AS")))
        parser_stop(
            parser, E_UNNAMED,
            "A temporary table needs USING and cannot have a query. Use CREATE TEMPORARY VIEW.");
    if (command->if_not_exists && command->or_replace)
        reject(parser, parser->statement, E_UNNAMED,
               "OR REPLACE and IF NOT EXISTS do not go together.");
    if (is_temporary)
        check_temporary_view(parser, command);
}

void parse_cache(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    command->lazy = take(parser, "LAZY");
    expect(parser, "TABLE");
    command->name = parse_name(parser);
    if (take(parser, "OPTIONS"))
        command->properties = parse_properties(parser);
    if (!take(parser, "AS") && !starts_query(parser->token))
        return;
    command->persistence = TEMPORARY;
    parse_view_query(parser, spec);
    if (command->name.parts.count > 1)
        reject(parser, parser->statement, E_UNNAMED,
               "CACHE TABLE with a query makes a temporary view, whose name has one part.");
}

// ---- Functions

static SpecColumnList parse_function_columns(Parser *parser) {
    expect(parser, "(");
    SpecColumnList columns = at(parser, ")") ? (SpecColumnList){0}
                                             : parse_column_definitions(parser, COLUMN_OF_FUNCTION);
    expect(parser, ")");
    return columns;
}

// Takes a phrase of which, with its alternatives, a function may have only one.
static bool take_one_of(Parser *parser, const char *phrase, bool *flag, bool already_given) {
    const Token *start = parser->token;
    if (!take(parser, phrase))
        return false;
    if (already_given)
        reject(parser, start, E_DUPLICATE_CLAUSES, "%s repeats or contradicts an earlier clause.",
               phrase);
    return *flag = true;
}

static bool take_characteristic(Parser *parser, NameList *seen, SpecCommand *command) {
    const Token *start = parser->token;
    SpecFunction *function = &command->function;
    if (take_clause(parser, seen, "COMMENT")) {
        command->comment = parse_string(parser);
    } else if (take_clause(parser, seen, "LANGUAGE")) {
        if (!token_is(advance(parser), "SQL"))
            reject(parser, start, E_UNNAMED, "The only LANGUAGE is SQL.");
    } else if (take(parser, "NO SQL", "MODIFIES SQL DATA", "RETURNS NULL ON NULL INPUT",
                    "SQL SECURITY INVOKER") ||
               (take(parser, "SPECIFIC") && parse_identifier(parser))) {
        reject(parser, start, E_UNNAMED, "A SQL function cannot have %s.",
               text_since(parser, start));
    } else {
        bool has_determinism = function->deterministic || function->not_deterministic;
        bool has_access = function->contains_sql || function->reads_sql_data;
        return take_one_of(parser, "DETERMINISTIC", &function->deterministic, has_determinism) ||
               take_one_of(parser, "NOT DETERMINISTIC", &function->not_deterministic,
                           has_determinism) ||
               take_one_of(parser, "CONTAINS SQL", &function->contains_sql, has_access) ||
               take_one_of(parser, "READS SQL DATA", &function->reads_sql_data, has_access) ||
               take_clause(parser, seen, "CALLED ON NULL INPUT") ||
               take_clause(parser, seen, "SQL SECURITY DEFINER");
    }
    return true;
}

static void check_function(Parser *parser, const SpecCommand *command) {
    const Token *start = parser->statement;
    size_t parts = command->name.parts.count;
    if (command->if_not_exists && command->or_replace)
        reject(parser, start, E_INVALID_SQL_SYNTAX__CREATE_ROUTINE_WITH_IF_NOT_EXISTS_AND_REPLACE,
               "OR REPLACE and IF NOT EXISTS do not go together.");
    else if (command->persistence != PERSISTENT && command->if_not_exists)
        reject(parser, start, E_INVALID_SQL_SYNTAX__CREATE_TEMP_FUNC_WITH_IF_NOT_EXISTS,
               "A temporary function cannot have IF NOT EXISTS.");
    else if (command->persistence != PERSISTENT && parts > 1)
        reject(parser, start,
               parts > 2 ? E_INVALID_SQL_SYNTAX__MULTI_PART_NAME
                         : E_INVALID_SQL_SYNTAX__CREATE_TEMP_FUNC_WITH_DATABASE,
               "The name of a temporary function has one part.");
}

static void parse_create_function(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    SpecFunction *function = &command->function;
    command->kind = COMMAND_CREATE_FUNCTION;
    command->if_not_exists = take_if_not_exists(parser);
    command->name = parse_name(parser);
    if (at(parser, "AS"))
        not_built(parser, parser->statement, "A function that is a JVM class");
    function->parameters = parse_function_columns(parser);
    function->returns_table = take(parser, "RETURNS TABLE");
    if (function->returns_table && at(parser, "("))
        function->return_columns = parse_function_columns(parser);
    else if (!function->returns_table && !at(parser, "RETURNS NULL") && take(parser, "RETURNS"))
        function->return_type = parse_type(parser);
    for (NameList seen = {0}; take_characteristic(parser, &seen, command);)
        continue;
    expect(parser, "RETURN");
    const Token *body = parser->token;
    if (starts_query(body))
        list_push(parser->arena, &spec->inputs, parse_query(parser));
    else
        spec->exprs = EXPRS(parser, parse_expression(parser));
    function->text = stored_text(parser, body);
    check_function(parser, command);
}

void parse_create(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    if (take(parser, "DATABASE", "NAMESPACE", "SCHEMA")) {
        parse_create_database(parser, command);
        return;
    }
    command->or_replace = take(parser, "OR REPLACE");
    if (take(parser, "GLOBAL TEMPORARY", "GLOBAL TEMP"))
        command->persistence = GLOBAL_TEMPORARY;
    else if (take(parser, "TEMPORARY", "TEMP"))
        command->persistence = TEMPORARY;
    if (take(parser, "VIEW"))
        parse_create_view(parser, spec, false);
    else if (command->persistence != GLOBAL_TEMPORARY && take(parser, "FUNCTION"))
        parse_create_function(parser, spec);
    else if (command->persistence == TEMPORARY && !command->or_replace && take(parser, "TABLE"))
        parse_create_view(parser, spec, true);
    else if (command->persistence == PERSISTENT && at(parser, "TABLE", "EXTERNAL TABLE"))
        parse_create_table(parser, spec);
    else
        syntax_error(parser, "DATABASE, TABLE, VIEW or FUNCTION");
}
