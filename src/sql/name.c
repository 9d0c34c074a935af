// Identifiers, dotted names, aliases and the IDENTIFIER clause.
#include "sql/grammar.h"
#include "sql/keywords.h"
#include "sql/parser.h"

static bool is_join_word(const Token *token) {
    return token_is(token, "ANTI", "CROSS", "EXCEPT", "FULL", "INNER", "INTERSECT", "JOIN",
                    "LATERAL", "LEFT", "MINUS", "NATURAL", "ON", "RIGHT", "SEMI", "UNION", "USING");
}

bool is_identifier(const Parser *parser, const Token *token) {
    if (token->kind == TOKEN_WORD)
        return !parser->reserves_keywords || !sql_is_reserved(token->text);
    return token->kind == TOKEN_BACKQUOTED ||
           (token->kind == TOKEN_DOUBLE_QUOTED && parser->double_quotes_are_names);
}

const Token *after_identifier(const Parser *parser) {
    return at(parser, "IDENTIFIER (") ? after_parentheses(parser->token + 1) : peek(parser, 1);
}

const char *unquote_name(Arena *arena, Str quoted) {
    Text name = {arena};
    for (size_t i = 1; i + 1 < quoted.length; i++) {
        text_push(&name, quoted.data[i]);
        i += quoted.data[i] == quoted.data[0];
    }
    return text_finish(&name);
}

static void reject_unquoted(Parser *parser, const Token *start) {
    const char *name = text_since(parser, start);
    reject(parser, start, E_INVALID_IDENTIFIER, "The name %s needs backquotes: `%s`.", name, name);
}

const char *parse_plain_identifier(Parser *parser) {
    if (!is_identifier(parser, parser->token)) {
        syntax_error(parser, "a name");
        return "";
    }
    const Token *token = advance(parser);
    if (token->kind != TOKEN_WORD)
        return unquote_name(parser->arena, token->text);
    const char *name = str_copy(parser->arena, token->text), *end = name;
    while (ascii_is_word(*end))
        end++;
    if (*end)
        reject_unquoted(parser, token);
    return name;
}

// Under this setting, IDENTIFIER stands only for the whole name of an object or in an expression.
static bool has_legacy_identifiers(const Parser *parser) {
    return setting_flag(parser->ctx, "spark.sql.legacy.identifierClause");
}

// Whether IDENTIFIER( is next as a part of a name, with only strings and parameters inside.
static bool at_constant_identifier_clause(const Parser *parser) {
    if (!at(parser, "IDENTIFIER (") || has_legacy_identifiers(parser))
        return false;
    const Token *first = parser->token + 2, *token = first;
    while (is_string(parser, token))
        token += token_is_symbol(token, ':') ? 2 : 1;
    return token > first && token_is_symbol(token, ')');
}

SpecName parse_identifier_clause(Parser *parser) {
    const Token *start = parser->token;
    expect(parser, "IDENTIFIER (");
    SpecExpr *value = parse_expression(parser);
    expect(parser, ")");
    SpecName name = {.origin = origin_since(parser, start)};
    Str text;
    if (!constant_string(parser, value, &text))
        name.computed = value;
    else if (!succeeded(parser, start,
                        sql_parse_name(parser->ctx, str_copy(parser->arena, text), &name.parts)))
        name.parts = LIST_OF(parser->arena, NameList, "");
    return name;
}

void parse_name_part(Parser *parser, NameList *parts) {
    NameList more = {0};
    if (at_constant_identifier_clause(parser))
        more = parse_identifier_clause(parser).parts;
    if (more.count > 0)
        list_extend(parser->arena, parts, more);
    else
        list_push(parser->arena, parts, parse_plain_identifier(parser));
}

// Where no expression can follow, a hyphen was meant as part of the name.
static void parse_whole_name_part(Parser *parser, NameList *parts) {
    const Token *start = parser->token;
    parse_name_part(parser, parts);
    const Token *hyphen = parser->token;
    while (at(parser, "-") && is_identifier(parser, peek(parser, 1)))
        parser->token += 2;
    if (parser->token > hyphen)
        reject_unquoted(parser, start);
}

const char *parse_identifier(Parser *parser) {
    const Token *start = parser->token;
    NameList parts = {0};
    parse_whole_name_part(parser, &parts);
    if (parts.count > 1)
        reject(parser, start, E_IDENTIFIER_TOO_MANY_NAME_PARTS,
               "A name of one part is needed here, and this one has %zu.", parts.count);
    return parts.items[0];
}

NameList parse_identifiers(Parser *parser) {
    NameList names = {0};
    do
        list_push(parser->arena, &names, parse_identifier(parser));
    while (take(parser, ","));
    return names;
}

NameList parse_identifier_list(Parser *parser) {
    expect(parser, "(");
    NameList names = parse_identifiers(parser);
    expect(parser, ")");
    return names;
}

NameList parse_dotted_name(Parser *parser) {
    NameList parts = {0};
    do
        parse_whole_name_part(parser, &parts);
    while (take(parser, "."));
    return parts;
}

SpecName parse_name(Parser *parser) {
    if (at(parser, "IDENTIFIER (") && !at_constant_identifier_clause(parser))
        return parse_identifier_clause(parser);
    const Token *start = parser->token;
    NameList parts = parse_dotted_name(parser);
    return (SpecName){.parts = parts, .origin = origin_since(parser, start)};
}

SpecExpr *column_named(Parser *parser, SpecName name) {
    SpecExpr *column = spec_expr_new(parser->arena, SPEC_EXPR_COLUMN, NO_EXPRS);
    column->reference.name = name;
    column->origin = name.origin;
    return column;
}

SpecExpr *parse_column(Parser *parser) {
    if (at(parser, "IDENTIFIER (") && has_legacy_identifiers(parser))
        syntax_error(parser, "a column");
    return column_named(parser, parse_name(parser));
}

const char *parse_optional_alias(Parser *parser) {
    if (at(parser, "AS") && is_identifier(parser, peek(parser, 1)))
        advance(parser);
    else if (!is_identifier(parser, parser->token) || starts_clause(parser->token))
        return NULL;
    return parse_identifier(parser);
}

const char *parse_optional_table_alias(Parser *parser) {
    if (at(parser, "AS") && is_join_word(peek(parser, 1))) {
        advance(parser);
        syntax_error(parser, "an alias");
    }
    return is_join_word(parser->token) ? NULL : parse_optional_alias(parser);
}
