// Tells statements apart by their first words.
#include "sql/commands/commands.h"

// Whether ANALYZE, after EXPLAIN, is the command of that name and not the mode.
static bool at_analyze_command(const Parser *parser) {
    if (at(parser, "ANALYZE TABLE", "ANALYZE TABLES"))
        for (const Token *token = parser->token; token < parser->end; token++)
            if (token_is(token, "COMPUTE STATISTICS"))
                return true;
    return false;
}

static void parse_explain(Parser *parser, Spec *spec) {
    static const char *const modes[] = {
        [SPEC_EXPLAIN_EXTENDED] = "EXTENDED", [SPEC_EXPLAIN_FORMATTED] = "FORMATTED",
        [SPEC_EXPLAIN_CODEGEN] = "CODEGEN",   [SPEC_EXPLAIN_COST] = "COST",
        [SPEC_EXPLAIN_VERBOSE] = "VERBOSE",   [SPEC_EXPLAIN_ANALYZE] = "ANALYZE",
    };
    if (at(parser, "LOGICAL"))
        refuse_hive_syntax(parser, "EXPLAIN LOGICAL");
    for (SpecExplainMode mode = SPEC_EXPLAIN_EXTENDED; mode < COUNT_OF(modes); mode++) {
        if (!at_analyze_command(parser) && take(parser, modes[mode])) {
            spec->command->explain = mode;
            break;
        }
    }
    list_push(parser->arena, &spec->inputs, parse_statement(parser));
}

static void parse_only_name(Parser *parser, Spec *spec) {
    spec->command->name = parse_name(parser);
}

static void parse_use(Parser *parser, Spec *spec) {
    if (is_identifier(parser, peek(parser, 1)) && take(parser, "DATABASE", "NAMESPACE", "SCHEMA"))
        spec->command->kind = COMMAND_USE_DATABASE;
    parse_only_name(parser, spec);
}

static void parse_uncache(Parser *parser, Spec *spec) {
    spec->command->if_exists = take(parser, "IF EXISTS");
    parse_only_name(parser, spec);
}

static void parse_refresh_path(Parser *parser, Spec *spec) {
    if (at_string(parser)) {
        spec->command->location = parse_string(parser);
        return;
    }
    spec->command->location = take_rest(parser);
    if (!*spec->command->location || strpbrk(spec->command->location, " \t\r\n"))
        reject(parser, parser->statement, E_UNNAMED,
               "REFRESH takes a path, in quotes if it has blanks.");
}

static const struct {
    const char *phrase;
    CommandRule *rule;
    CommandKind kind; // which the rule may change
} commands[] = {
    {"ALTER DATABASE", parse_alter_database, COMMAND_ALTER_DATABASE},
    {"ALTER NAMESPACE", parse_alter_database, COMMAND_ALTER_DATABASE},
    {"ALTER SCHEMA", parse_alter_database, COMMAND_ALTER_DATABASE},
    {"ALTER TABLE", parse_alter_table},
    {"ALTER VIEW", parse_alter_view},
    {"ANALYZE TABLE", parse_analyze_table, COMMAND_ANALYZE_TABLE},
    {"ANALYZE TABLES", parse_analyze_tables, COMMAND_ANALYZE_TABLES},
    {"CACHE", parse_cache, COMMAND_CACHE},
    {"CLEAR CACHE", NULL, COMMAND_CLEAR_CACHE},
    {"COMMENT ON", parse_comment},
    {"CONVERT TO DELTA", parse_convert, COMMAND_CONVERT_TO_DELTA},
    {"CREATE", parse_create},
    {"DECLARE", parse_declare, COMMAND_DECLARE_VARIABLE},
    {"DESC", parse_describe},
    {"DESCRIBE", parse_describe},
    {"DROP", parse_drop},
    {"EXECUTE IMMEDIATE", parse_execute_immediate, COMMAND_EXECUTE_IMMEDIATE},
    {"EXPLAIN", parse_explain, COMMAND_EXPLAIN},
    {"MSCK REPAIR TABLE", parse_repair, COMMAND_REPAIR_TABLE},
    {"OPTIMIZE", parse_optimize, COMMAND_OPTIMIZE},
    {"REFRESH FUNCTION", parse_only_name, COMMAND_REFRESH_FUNCTION},
    {"REFRESH TABLE", parse_only_name, COMMAND_REFRESH_TABLE},
    {"REFRESH", parse_refresh_path, COMMAND_REFRESH_PATH},
    {"REPAIR TABLE", parse_repair, COMMAND_REPAIR_TABLE},
    {"REPLACE TABLE", parse_replace_table, COMMAND_CREATE_TABLE},
    {"RESET", parse_reset, COMMAND_RESET},
    {"RESTORE", parse_restore, COMMAND_RESTORE},
    {"SET", parse_set, COMMAND_SET},
    {"SHOW", parse_show},
    {"TRUNCATE TABLE", parse_truncate, COMMAND_TRUNCATE},
    {"UNCACHE TABLE", parse_uncache, COMMAND_UNCACHE},
    {"USE", parse_use, COMMAND_USE},
    {"VACUUM", parse_vacuum, COMMAND_VACUUM},
};

static const char *const hive_statements[] = {
    "ALTER INDEX",
    "COMMIT",
    "CREATE ROLE",
    "CREATE TEMPORARY MACRO",
    "DFS",
    "DROP ROLE",
    "DROP TEMPORARY MACRO",
    "EXPORT TABLE",
    "GRANT",
    "IMPORT TABLE",
    "LOCK DATABASE",
    "LOCK TABLE",
    "REVOKE",
    "ROLLBACK",
    "SET ROLE",
    "SHOW COMPACTIONS",
    "SHOW CURRENT ROLES",
    "SHOW GRANT",
    "SHOW INDEXES",
    "SHOW LOCKS",
    "SHOW PRINCIPALS",
    "SHOW ROLE",
    "SHOW ROLES",
    "SHOW TRANSACTIONS",
    "START TRANSACTION",
    "UNLOCK DATABASE",
    "UNLOCK TABLE",
};

static const char *const statements_not_built[] = {
    "ADD",
    "CALL",
    "CREATE FLOW",
    "CREATE INDEX",
    "CREATE MATERIALIZED VIEW",
    "CREATE STREAMING TABLE",
    "DESC PROCEDURE",
    "DESCRIBE PROCEDURE",
    "DROP INDEX",
    "GENERATE",
    "LIST",
    "LOAD DATA",
    "MAP",
    "REDUCE",
    "REORG",
    "SHOW PROCEDURES",
};

static void refuse_other_statements(Parser *parser) {
    const Token *start = parser->token;
    for (size_t i = 0; i < COUNT_OF(hive_statements); i++)
        if (at(parser, hive_statements[i]))
            refuse_hive_syntax(parser, hive_statements[i]);
    for (size_t i = 0; i < COUNT_OF(statements_not_built); i++)
        if (take(parser, statements_not_built[i]))
            not_built(parser, start,
                      arena_printf(parser->arena, "The statement %s", statements_not_built[i]));
}

// Queries and INSERT may both start with WITH, and then with FROM.
static Spec *parse_query_or_insert(Parser *parser) {
    const Spec *with = take(parser, "WITH") ? parse_definitions(parser) : NULL;
    if (with)
        refuse_other_statements(parser);
    if (at(parser, "INSERT"))
        return parse_insert(parser, with);
    Spec *changes = parse_optional_row_changes(parser, with);
    if (changes)
        return changes;
    size_t first_window_use = parser->window_uses.count;
    Spec *from = take(parser, "FROM") ? parse_from(parser) : NULL;
    if (from && at(parser, "INSERT"))
        return parse_multi_insert(parser, with, from);
    return with_definitions(parser, with, parse_query_body(parser, from, first_window_use));
}

Spec *parse_statement(Parser *parser) {
    NESTED(parser);
    const Token *start = parser->statement = parser->token;
    if (at(parser, "SELECT", "WITH", "FROM", "INSERT", "DELETE FROM", "MERGE", "UPDATE", "TABLE",
           "VALUES", "("))
        return parse_query_or_insert(parser);
    refuse_other_statements(parser);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!take(parser, commands[i].phrase))
            continue;
        Spec *spec = spec_command(parser->arena, commands[i].kind, NULL);
        if (commands[i].rule)
            commands[i].rule(parser, spec);
        return spec_since(parser, start, spec);
    }
    syntax_error(parser, "a query or a command");
    return spec_leaf(parser->arena, SPEC_ONE_ROW);
}
