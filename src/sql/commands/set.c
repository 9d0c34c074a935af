// Settings, variables and EXECUTE IMMEDIATE.
#include "base/hash.h"
#include "sql/commands/commands.h"
#include "types/number_text.h"

// SET takes any text at all, so Spark has its own conditions for one that is malformed.
static void finish_set(Parser *parser, Condition condition) {
    if (!ends_statement(parser->token))
        syntax_error(parser, NULL);
    if (parser->state == PARSER_STOPPED && parser->error->condition == E_PARSE_SYNTAX_ERROR)
        parser->error->condition = condition;
}

// ---- Settings, which are text and not tokens

static const char *trimmed(Arena *arena, const char *text) {
    return str_copy(arena, str_trim_blanks(str_of(text)));
}

// Takes the rest of the statement. `after` is the part of it that follows the key.
static const char *take_key(Parser *parser, const char **after) {
    if (parser->token->kind == TOKEN_BACKQUOTED) {
        const char *key = parse_plain_identifier(parser);
        *after = take_rest(parser);
        return key;
    }
    const char *rest = take_rest(parser), *end = rest;
    while (ascii_is_word(*end) || (*end && strchr(".:\\", *end)))
        end++;
    *after = trimmed(parser->arena, end);
    return end > rest ? str_copy(parser->arena, (Str){rest, (size_t)(end - rest)}) : NULL;
}

// The value of SET key = `value`, or NULL when it is not of that form.
static const char *backquoted_value(const Parser *parser) {
    const Token *token = parser->token;
    while (token < parser->end && !token_is_symbol(token, '='))
        token++;
    if (token == parser->end || token[1].kind != TOKEN_BACKQUOTED || !ends_statement(token + 2))
        return NULL;
    return unquote_name(parser->arena, token[1].text);
}

static void parse_setting(Parser *parser, SpecCommand *command) {
    const char *quoted = backquoted_value(parser), *after;
    const char *key = command->setting.key = take_key(parser, &after);
    if (!key && strcmp(after, "-v") == 0)
        command->kind = COMMAND_SHOW_SETTINGS;
    else if (key && *after == '=' && (quoted || !strchr(after, ';')))
        command->setting.value = quoted ? quoted : trimmed(parser->arena, after + 1);
    else if (*after)
        reject(parser, parser->statement, E_INVALID_SET_SYNTAX,
               "Write SET, SET key or SET key=value. Backquotes allow any character in either.");
}

void parse_reset(Parser *parser, Spec *spec) {
    const char *after;
    spec->command->setting.key = take_key(parser, &after);
    if (*after)
        reject(parser, parser->statement, E_INVALID_RESET_COMMAND_FORMAT,
               "Write RESET or RESET key. Backquotes allow any character in the key.");
}

static void parse_time_zone(Parser *parser, Spec *spec) {
    spec->command->kind = COMMAND_SET_TIME_ZONE;
    if (at_string(parser) || at(parser, "INTERVAL"))
        spec->exprs = EXPRS(parser, parse_constant(parser));
    else if (!take(parser, "LOCAL"))
        syntax_error(parser, "a string, an interval or LOCAL");
    finish_set(parser, E_UNNAMED);
}

// ---- Variables

static SpecNameList parse_names(Parser *parser) {
    SpecNameList names = {0};
    do
        list_push(parser->arena, &names, parse_name(parser));
    while (take(parser, ","));
    return names;
}

// As in Spark, the values are a select list in which each that has no name of its own takes its
// variable's. So in `a = a + 1, b = a`, b gets the new value, but `a = b, b = a` is a swap.
static SpecExpr *parse_assigned_value(Parser *parser, NameList target) {
    SpecExpr *value = parse_expression(parser);
    bool is_named = value->kind == SPEC_EXPR_COLUMN || value->kind == SPEC_EXPR_ALIAS ||
                    value->kind == SPEC_EXPR_STAR;
    return is_named || target.count == 0
               ? value
               : spec_alias(parser->arena, value, target.items[target.count - 1]);
}

void parse_assignments(Parser *parser, Spec *spec) {
    SpecNameList *targets = &spec->command->variables.targets;
    spec->command->kind = COMMAND_SET_VARIABLE;
    if (take(parser, "(")) {
        *targets = parse_names(parser);
        expect(parser, ") = (");
        list_push(parser->arena, &spec->inputs, parse_query(parser));
        expect(parser, ")");
    } else {
        do {
            SpecName target = parse_name(parser);
            list_push(parser->arena, targets, target);
            expect(parser, "=", "==");
            list_push(parser->arena, &spec->exprs, parse_assigned_value(parser, target.parts));
        } while (take(parser, ","));
    }
    finish_set(parser, E_INVALID_SET_SYNTAX);
}

void parse_set(Parser *parser, Spec *spec) {
    const Token *next = peek(parser, 1);
    bool name_follows = is_identifier(parser, next);
    if (take(parser, "TIME ZONE")) {
        parse_time_zone(parser, spec);
    } else if ((name_follows || token_is(next, "(")) && take(parser, "VAR", "VARIABLE")) {
        parse_assignments(parser, spec);
    } else if ((name_follows || is_string(parser, next)) && take(parser, "CATALOG")) {
        spec->command->kind = COMMAND_SET_CATALOG;
        spec->command->name = at_string(parser) ? spec_name_of(parser->arena, parse_string(parser))
                                                : parse_name(parser);
    } else {
        parse_setting(parser, spec->command);
    }
}

void parse_declare(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    command->or_replace = take(parser, "OR REPLACE");
    if (is_identifier(parser, peek(parser, 1)) && !ahead(parser, 1, "DEFAULT"))
        take(parser, "VARIABLE", "VAR");
    command->variables.targets = parse_names(parser);
    if (!ends_statement(parser->token) && !at(parser, "DEFAULT", "=", "=="))
        command->variables.type = parse_type(parser);
    if (take(parser, "DEFAULT", "=", "==")) {
        const Token *start = parser->token;
        spec->exprs = EXPRS(parser, parse_expression(parser));
        command->variables.default_text = stored_text(parser, start);
    } else if (!command->variables.type) {
        reject(parser, parser->statement, E_INVALID_SQL_SYNTAX__VARIABLE_TYPE_OR_DEFAULT_REQUIRED,
               "A variable needs a type or a DEFAULT.");
    }
}

void parse_execute_immediate(Parser *parser, Spec *spec) {
    spec->exprs = EXPRS(parser, parse_expression(parser));
    if (take(parser, "INTO"))
        spec->command->variables.targets = parse_names(parser);
    const Token *start = parser->token;
    if (!take(parser, "USING"))
        return;
    bool is_enclosed = at(parser, "(") && ends_statement(after_parentheses(parser->token)) &&
                       !starts_query(parser->token);
    SpecExprList values = is_enclosed ? parse_parenthesized_list(parser, parse_named_expression)
                                      : parse_list(parser, parse_named_expression);
    Map seen = {parser->arena};
    FOR_EACH (value, values) {
        if ((*value)->kind != SPEC_EXPR_ALIAS)
            continue;
        const char *name = (*value)->alias.names.items[0];
        void **slot = map_slot(&seen, str_of(name));
        if (*slot)
            reject(parser, start, E_EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES,
                   "USING names the parameter `%s` twice.", name);
        *slot = *value;
    }
    list_extend(parser->arena, &spec->exprs, values);
}
