// SHOW, DESCRIBE and ANALYZE.
#include "sql/commands/commands.h"

static SpecName parse_optional_database(Parser *parser) {
    return take(parser, "FROM", "IN") ? parse_name(parser) : (SpecName){0};
}

// ---- SHOW

static void parse_pattern(Parser *parser, SpecCommand *command) {
    if (take(parser, "LIKE") || at_string(parser))
        command->pattern = parse_string(parser);
}

static void parse_listing(Parser *parser, SpecCommand *command) {
    command->name = parse_optional_database(parser);
    parse_pattern(parser, command);
}

static void parse_table_extended(Parser *parser, SpecCommand *command) {
    command->name = parse_optional_database(parser);
    expect(parser, "LIKE");
    command->pattern = parse_string(parser);
    command->partition = parse_optional_static_partition(parser);
}

static void parse_table_property(Parser *parser, SpecCommand *command) {
    command->name = parse_name(parser);
    if (take(parser, "(")) {
        command->setting.key = parse_property_key(parser);
        expect(parser, ")");
    }
}

static void parse_columns(Parser *parser, SpecCommand *command) {
    expect(parser, "FROM", "IN");
    command->name = parse_name(parser);
    command->other_name = parse_optional_database(parser);
}

static void parse_partitions(Parser *parser, SpecCommand *command) {
    command->name = parse_name(parser);
    command->partition = parse_optional_static_partition(parser);
}

static void parse_create_statement(Parser *parser, SpecCommand *command) {
    command->name = parse_name(parser);
    command->as_serde = take(parser, "AS SERDE");
}

// The pattern may also be an unquoted name, with the database before it.
static void parse_functions(Parser *parser, SpecCommand *command) {
    const Token *start = parser->token;
    if (ahead(parser, 1, "FUNCTIONS")) {
        advance(parser);
        if (token_is(start, "USER", "SYSTEM"))
            command->function.scope = token_is(start, "USER") ? FUNCTIONS_USER : FUNCTIONS_SYSTEM;
        else if (!token_is(start, "ALL"))
            reject(parser, start, E_INVALID_SQL_SYNTAX__SHOW_FUNCTIONS_INVALID_SCOPE,
                   "SHOW lists USER, SYSTEM or ALL FUNCTIONS.");
    }
    if (!take(parser, "FUNCTIONS"))
        syntax_error(parser, "what to show");
    bool has_database = at(parser, "FROM", "IN");
    command->name = parse_optional_database(parser);
    if (!is_identifier(parser, peek(parser, at(parser, "LIKE")))) {
        parse_pattern(parser, command);
        return;
    }
    take(parser, "LIKE");
    command->name.parts = parse_dotted_name(parser);
    command->pattern = command->name.parts.items[--command->name.parts.count];
    if (has_database)
        reject(parser, start, E_INVALID_SQL_SYNTAX__SHOW_FUNCTIONS_INVALID_PATTERN,
               "After a database, the pattern must be a string.");
}

static const struct {
    const char *phrase;
    CommandKind kind;
    void (*rule)(Parser *parser, SpecCommand *command);
} listings[] = {
    {"CATALOGS", COMMAND_SHOW_CATALOGS, parse_pattern},
    {"COLUMNS", COMMAND_SHOW_COLUMNS, parse_columns},
    {"CREATE TABLE", COMMAND_SHOW_CREATE_TABLE, parse_create_statement},
    {"CURRENT DATABASE", COMMAND_SHOW_CURRENT_DATABASE},
    {"CURRENT NAMESPACE", COMMAND_SHOW_CURRENT_DATABASE},
    {"CURRENT SCHEMA", COMMAND_SHOW_CURRENT_DATABASE},
    {"DATABASES", COMMAND_SHOW_DATABASES, parse_listing},
    {"NAMESPACES", COMMAND_SHOW_DATABASES, parse_listing},
    {"PARTITIONS", COMMAND_SHOW_PARTITIONS, parse_partitions},
    {"SCHEMAS", COMMAND_SHOW_DATABASES, parse_listing},
    {"TABLE EXTENDED", COMMAND_SHOW_TABLE_EXTENDED, parse_table_extended},
    {"TABLES", COMMAND_SHOW_TABLES, parse_listing},
    {"TBLPROPERTIES", COMMAND_SHOW_PROPERTIES, parse_table_property},
    {"VIEWS", COMMAND_SHOW_VIEWS, parse_listing},
};

void parse_show(Parser *parser, Spec *spec) {
    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        if (take(parser, listings[i].phrase)) {
            spec->command->kind = listings[i].kind;
            if (listings[i].rule)
                listings[i].rule(parser, spec->command);
            return;
        }
    }
    spec->command->kind = COMMAND_SHOW_FUNCTIONS;
    parse_functions(parser, spec->command);
}

// ---- DESCRIBE

// A word that is last in the statement is the name of what is described.
static bool take_leading(Parser *parser, const char *word) {
    return !ends_statement(peek(parser, 1)) && !ahead(parser, 1, ".") && take(parser, word);
}

static SpecName parse_function_name(Parser *parser) {
    if (at_string(parser))
        return spec_name_of(parser->arena, parse_string(parser));
    if (parser->token->kind == TOKEN_SYMBOL || at(parser, "AND", "OR", "IN", "NOT"))
        return spec_name_of(parser->arena, text_since(parser, advance(parser)));
    return parse_name(parser);
}

static void parse_describe_table(Parser *parser, SpecCommand *command) {
    const Token *start = parser->statement;
    take_leading(parser, "TABLE");
    command->extended = take_leading(parser, "EXTENDED") || take_leading(parser, "FORMATTED");
    command->name = parse_name(parser);
    command->partition = parse_optional_static_partition(parser);
    bool has_column = is_identifier(parser, parser->token) && !at(parser, "AS JSON");
    if (has_column)
        command->other_name = parse_name(parser);
    command->as_json = take(parser, "AS JSON");
    if (command->as_json && !command->extended)
        reject(parser, start, E_DESCRIBE_JSON_NOT_EXTENDED, "AS JSON needs DESCRIBE EXTENDED.");
    else if (has_column && command->partition.count > 0)
        reject(parser, start, E_UNSUPPORTED_FEATURE__DESC_TABLE_COLUMN_PARTITION,
               "DESCRIBE takes a column or a partition, and not both.");
    else if (has_column && command->as_json)
        reject(parser, start, E_UNSUPPORTED_FEATURE__DESC_TABLE_COLUMN_JSON,
               "A column cannot be described AS JSON.");
}

void parse_describe(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    if (take_delta_description(parser, spec))
        return;
    if (take_leading(parser, "FUNCTION")) {
        command->kind = COMMAND_DESCRIBE_FUNCTION;
        command->extended = take_leading(parser, "EXTENDED");
        command->name = parse_function_name(parser);
    } else if (take_leading(parser, "DATABASE") || take_leading(parser, "NAMESPACE") ||
               take_leading(parser, "SCHEMA")) {
        command->kind = COMMAND_DESCRIBE_DATABASE;
        command->extended = take_leading(parser, "EXTENDED");
        command->name = parse_name(parser);
    } else if ((starts_query(peek(parser, 1)) && take(parser, "QUERY")) ||
               (starts_query(parser->token) && !at(parser, "TABLE"))) {
        command->kind = COMMAND_DESCRIBE_QUERY;
        list_push(parser->arena, &spec->inputs, parse_query(parser));
    } else {
        command->kind = COMMAND_DESCRIBE_TABLE;
        parse_describe_table(parser, command);
    }
}

// ---- ANALYZE

static void parse_no_scan(Parser *parser, SpecCommand *command) {
    const Token *start = parser->token;
    if (!is_identifier(parser, start))
        return;
    command->analyze.no_scan = true;
    if (!token_is(advance(parser), "NOSCAN"))
        reject(parser, start, E_INVALID_SQL_SYNTAX__ANALYZE_TABLE_UNEXPECTED_NOSCAN,
               "The word after COMPUTE STATISTICS can only be NOSCAN.");
}

void parse_analyze_table(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    command->name = parse_name(parser);
    command->partition = parse_optional_partition(parser);
    expect(parser, "COMPUTE STATISTICS");
    if (take(parser, "FOR COLUMNS"))
        command->analyze.columns = parse_identifiers(parser);
    else if (take(parser, "FOR ALL COLUMNS"))
        command->analyze.all_columns = true;
    else
        parse_no_scan(parser, command);
}

void parse_analyze_tables(Parser *parser, Spec *spec) {
    spec->command->name = parse_optional_database(parser);
    expect(parser, "COMPUTE STATISTICS");
    parse_no_scan(parser, spec->command);
}
