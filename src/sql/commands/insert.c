// INSERT into tables and directories, and several INSERTs that share a FROM.
#include "sql/commands/commands.h"

static bool is_remote(const char *path) {
    size_t scheme = strcspn(path, ":/");
    return name_starts_with(path + scheme, ":/") &&
           !str_equal_ignoring_case((Str){path, scheme}, STR("file"));
}

static void parse_directory(Parser *parser, SpecCommand *command) {
    bool is_local = take(parser, "LOCAL");
    expect(parser, "DIRECTORY");
    command->kind = COMMAND_INSERT_DIRECTORY;
    command->location = at_string(parser) ? parse_string(parser) : NULL;
    for (NameList seen = {0}; take_storage_clause(parser, &seen, &command->table);)
        continue;
    command->table.hive_syntax |= !command->table.format;
    if (!command->table.hive_syntax && take(parser, "OPTIONS"))
        command->table.options = parse_properties(parser);
    move_path_to_location(parser, command);
    if (!command->location)
        reject(parser, parser->statement, E_UNNAMED, "INSERT OVERWRITE DIRECTORY needs a path.");
    else if (is_local && is_remote(command->location))
        reject(parser, parser->statement, E_LOCAL_MUST_WITH_SCHEMA_FILE,
               "A LOCAL DIRECTORY is on this machine, and so can only have the scheme `file`.");
}

// The query may be in parentheses too.
static bool at_column_list(const Parser *parser) {
    return at(parser, "(") && !starts_bare_query(peek(parser, 1)) && !ahead(parser, 1, "(");
}

static void parse_if_not_exists(Parser *parser, SpecCommand *command) {
    const Token *start = parser->token;
    command->if_not_exists = take_if_not_exists(parser);
    if (!command->if_not_exists)
        return;
    if (!command->insert.overwrite || command->partition.count == 0)
        reject(parser, start, E_INVALID_STATEMENT_OR_CLAUSE,
               "IF NOT EXISTS is only for INSERT OVERWRITE of a partition.");
    FOR_EACH (value, command->partition)
        if (!value->value)
            reject(parser, start, E_UNNAMED,
                   "With IF NOT EXISTS, the partition column `%s` needs a value.", value->column);
}

static void parse_target_table(Parser *parser, SpecCommand *command) {
    if (is_identifier(parser, peek(parser, 1)))
        take(parser, "TABLE");
    command->name = parse_name(parser);
    if (at(parser, "WITH (") && take(parser, "WITH"))
        command->insert.options = parse_properties(parser);
    if (!command->insert.overwrite && take(parser, "REPLACE WHERE")) {
        command->insert.replace_where = parse_expression(parser);
        return;
    }
    command->partition = parse_optional_partition(parser);
    parse_if_not_exists(parser, command);
    command->insert.by_name = take(parser, "BY NAME");
    if (!command->insert.by_name && at_column_list(parser))
        command->insert.columns = parse_identifier_list(parser);
}

// All but the query.
static Spec *parse_target(Parser *parser) {
    Spec *spec = spec_command(parser->arena, COMMAND_INSERT, NULL);
    spec->command->insert.overwrite = at(parser, "INSERT OVERWRITE");
    expect(parser, "INSERT");
    expect(parser, "INTO", "OVERWRITE");
    if (spec->command->insert.overwrite && at(parser, "DIRECTORY", "LOCAL DIRECTORY"))
        parse_directory(parser, spec->command);
    else
        parse_target_table(parser, spec->command);
    return spec;
}

Spec *parse_insert(Parser *parser, const Spec *with) {
    const Token *start = parser->token;
    Spec *insert = parse_target(parser);
    list_push(parser->arena, &insert->inputs, with_definitions(parser, with, parse_query(parser)));
    return spec_since(parser, start, insert);
}

Spec *parse_multi_insert(Parser *parser, const Spec *with, Spec *from) {
    Spec *all = spec_command(parser->arena, COMMAND_MULTI_INSERT, NULL);
    while (at(parser, "INSERT")) {
        const Token *start = parser->token;
        Spec *insert = parse_target(parser);
        Spec *query = parse_select_over(parser, from);
        list_push(parser->arena, &insert->inputs, with_definitions(parser, with, query));
        list_push(parser->arena, &all->inputs, spec_since(parser, start, insert));
    }
    return all->inputs.count == 1 ? spec_input(all) : spec_since(parser, parser->statement, all);
}
