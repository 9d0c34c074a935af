#include "sql/cursor.h"

#include "base/thread.h"

#include <stdarg.h>
#include <stdio.h>

static Origin token_origin(const Parser *parser, const Token *token) {
    return (Origin){parser->text, (uint32_t)(token->text.data - parser->text),
                    (uint32_t)token->text.length};
}

Parser parser_start(Ctx *ctx, const char *text) {
    Parser parser = {.ctx = ctx, .arena = ctx->arena, .text = name_copy(ctx->arena, text)};
    Tokens lexed = sql_tokenize(ctx->arena, parser.text);
    parser.token = lexed.tokens.items;
    parser.end = lexed.tokens.items + lexed.tokens.count - 1;
    parser.unclosed_comment = lexed.unclosed_comment;
    if (ctx->settings->ansi) {
        parser.reserves_keywords = setting_flag(ctx, "spark.sql.ansi.enforceReservedKeywords");
        parser.double_quotes_are_names =
            setting_flag(ctx, "spark.sql.ansi.doubleQuotedIdentifiers");
    }
    parser.strings_are_raw = setting_flag(ctx, "spark.sql.parser.escapedStringLiterals");
    parser.backquotes_are_patterns = setting_flag(ctx, "spark.sql.parser.quotedRegexColumnNames");
    return parser;
}

// ---- Errors

// Keeps the error that was just raised, which later calls on the context might overwrite.
static void keep_error(Parser *parser, ParserState state, Origin origin) {
    if (state == PARSER_STOPPED)
        parser->token = parser->end;
    if (state <= parser->state)
        return;
    parser->state = state;
    parser->error = arena_copy(parser->arena, &parser->ctx->error, sizeof(Error));
    parser->error->origin = origin;
}

static void raise_parse_error(Parser *parser, Condition condition, const char *message) {
    UNUSED Status failed = raise_as(parser->ctx, EXCEPTION_PARSE, condition, "%s", message);
}

void parser_stop(Parser *parser, Condition condition, const char *message) {
    raise_parse_error(parser, condition, message);
    keep_error(parser, PARSER_STOPPED, token_origin(parser, parser->token));
}

void syntax_error(Parser *parser, const char *expected) {
    if (parser->state == PARSER_STOPPED)
        return;
    const Token *token = parser->token;
    Text message = {parser->arena};
    if (token->kind == TOKEN_END)
        text_add(&message, "The statement ends too early");
    else if (token->kind == TOKEN_SYMBOL && strchr("'\"`", token->text.data[0]))
        text_add(&message, "This quote is never closed");
    else
        text_printf(&message, "Syntax error at %.*s", STR_ARGUMENTS(token->text));
    if (expected)
        text_printf(&message, ": expected %s", expected);
    text_push(&message, '.');
    parser_stop(parser, E_PARSE_SYNTAX_ERROR, text_finish(&message));
}

void not_built(Parser *parser, const Token *start, const char *what) {
    UNUSED Status failed = raise_not_built(parser->ctx, "%s", what);
    keep_error(parser, PARSER_STOPPED, origin_since(parser, start));
}

void refuse_table_operation(Parser *parser, const char *what) {
    UNUSED Status failed =
        raise_as(parser->ctx, EXCEPTION_ANALYSIS, E_UNSUPPORTED_FEATURE__TABLE_OPERATION,
                 "A table cannot be given %s.", what);
    keep_error(parser, PARSER_STOPPED, token_origin(parser, parser->token));
}

void reject(Parser *parser, const Token *start, Condition condition, const char *format, ...) {
    char message[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    raise_parse_error(parser, condition, message);
    keep_error(parser, PARSER_REJECTED, origin_since(parser, start));
}

bool succeeded(Parser *parser, const Token *start, Status status) {
    if (status != OK)
        keep_error(parser, PARSER_REJECTED, origin_since(parser, start));
    return status == OK;
}

Parser *parser_enter(Parser *parser) {
    parser->depth++;
    if (parser->state == PARSER_STOPPED)
        return parser;
    if (parser->depth > PARSER_MAX_DEPTH || stack_is_low())
        parser_stop(parser, E_FAILED_TO_PARSE_TOO_COMPLEX,
                    "The statement is nested too deeply to parse.");
    else if (check_limits(parser->ctx) != OK)
        keep_error(parser, PARSER_STOPPED, token_origin(parser, parser->token));
    return parser;
}

Status parser_finish(Parser *parser) {
    if (parser->token != parser->end)
        syntax_error(parser, NULL);
    if (parser->unclosed_comment) {
        raise_parse_error(parser, E_UNCLOSED_BRACKETED_COMMENT, "This comment is never closed.");
        Token opening = {.text = {parser->unclosed_comment, 2}};
        return error_locate(parser->ctx, token_origin(parser, &opening));
    }
    if (parser->state == PARSER_FINE)
        return OK;
    parser->ctx->error = *parser->error;
    return FAILED;
}

// ---- Phrases

static size_t match_phrase(const Token *token, const char *phrase) {
    for (size_t count = 1; token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL; count++) {
        for (size_t i = 0; i < token->text.length; i++)
            if (ascii_upper(token->text.data[i]) != *phrase++)
                return 0;
        if (*phrase != ' ')
            return *phrase == '\0' ? count : 0;
        phrase++;
        token++;
    }
    return 0;
}

size_t token_match(const Token *token, const char *const *phrases) {
    char first = ascii_upper(token->text.data[0]);
    for (; *phrases; phrases++) {
        size_t count = **phrases == first ? match_phrase(token, *phrases) : 0;
        if (count > 0)
            return count;
    }
    return 0;
}

bool parser_take(Parser *parser, const char *const *phrases) {
    size_t count = token_match(parser->token, phrases);
    parser->token += count;
    return count > 0;
}

void parser_expect(Parser *parser, const char *const *phrases) {
    if (parser_take(parser, phrases) || parser->state == PARSER_STOPPED)
        return;
    Text expected = {parser->arena};
    for (size_t i = 0; phrases[i]; i++) {
        text_add(&expected, i == 0 ? "" : phrases[i + 1] ? ", " : " or ");
        text_printf(&expected, ascii_is_letter(*phrases[i]) ? "%s" : "'%s'", phrases[i]);
    }
    syntax_error(parser, text_finish(&expected));
}

const char *take_rest(Parser *parser) {
    Str rest = str_of(parser->token->text.data);
    while (rest.length > 0 && strchr("; \t\r\n", rest.data[rest.length - 1]))
        rest.length--;
    parser->token = parser->end;
    parser->unclosed_comment = NULL;
    return str_copy(parser->arena, rest);
}

// ---- Looking ahead. Tokens end with TOKEN_END, so any other has one after it.

bool ends_statement(const Token *token) {
    return token->kind == TOKEN_END || token_is_symbol(token, ';');
}

const Token *after_parentheses(const Token *open) {
    const Token *close = open + open->span;
    return close->kind == TOKEN_END ? close : close + 1;
}

size_t count_in_parentheses(const Token *open, const char *phrase) {
    size_t count = 0;
    for (const Token *token = open + 1; token < open + open->span;) {
        count += token_is(token, phrase);
        token = token_is_symbol(token, '(') ? after_parentheses(token) : token + 1;
    }
    return count;
}

static bool is_terminator(const Token *token) {
    return token->kind == TOKEN_END || token_is(token, ",", ")", "]", ";", "|>");
}

static bool is_unmistakable_clause(const Token *token) {
    return token_is(token, "GROUP BY", "ORDER BY", "SORT BY", "CLUSTER BY", "DISTRIBUTE BY",
                    "LATERAL VIEW", "INSERT INTO", "INSERT OVERWRITE", "UNPIVOT INCLUDE NULLS",
                    "UNPIVOT EXCLUDE NULLS", "WITH ROLLUP", "WITH CUBE", "GROUPING SETS");
}

bool is_infix_word(const Token *token) {
    if (token_is(token, "NOT"))
        token++;
    return token_is(token, "AND", "OR", "IS", "IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP",
                    "DIV", "COLLATE", "AS", "THEN");
}

static bool starts_relation(const Token *token) {
    if (token->kind == TOKEN_WORD)
        return !is_infix_word(token) && !is_unmistakable_clause(token) && !token_is(token, "FROM");
    return token->kind == TOKEN_BACKQUOTED || token->kind == TOKEN_DOUBLE_QUOTED ||
           token_is_symbol(token, '(');
}

bool ends_item(const Token *token) {
    return is_terminator(token) || is_unmistakable_clause(token) ||
           (token_is(token, "FROM") && starts_relation(token + 1));
}

bool starts_operand(const Token *token) {
    if (token->kind == TOKEN_SYMBOL)
        return token_is(token, "(", "-", "+", "~", "!", "*", "?", ":");
    return !ends_item(token);
}

bool starts_clause(const Token *token) {
    if (is_unmistakable_clause(token) || token_is(token, "PIVOT (", "UNPIVOT ("))
        return true;
    if (token_is(token, "UNION", "EXCEPT", "MINUS", "INTERSECT")) // a query may start with FROM
        return !is_terminator(token + 1);
    return token_is(token, "FROM", "WHERE", "HAVING", "WINDOW", "LIMIT", "OFFSET", "SELECT", "FOR",
                    "USING") &&
           !ends_item(token + 1);
}

bool starts_bare_query(const Token *token) {
    if (token_is_symbol(token, '(')) {
        const Token *after = after_parentheses(token);
        return token_is(after, "|>") ||
               (starts_clause(after) && !token_is(after, "PIVOT", "UNPIVOT", "FOR", "FROM"));
    }
    if (token_is(token, "SELECT"))
        return !is_terminator(token + 1);
    if (token_is(token, "VALUES"))
        return starts_operand(token + 1) && !token_is(token + 1, "*") && !is_infix_word(token + 1);
    return token_is(token, "WITH", "FROM", "TABLE") && starts_relation(token + 1);
}

bool starts_query(const Token *token) {
    for (size_t depth = 0; depth <= PARSER_MAX_DEPTH && !starts_bare_query(token); depth++) {
        if (!token_is_symbol(token, '(') || !is_terminator(after_parentheses(token)))
            return false;
        token++;
    }
    return true; // if it is too deep to tell, it is too deep to parse
}

// ---- Places

Origin origin_since(const Parser *parser, const Token *start) {
    Origin origin = token_origin(parser, start);
    if (parser->token > start)
        origin.length = (uint32_t)(token_end(parser->token - 1) - start->text.data);
    return origin;
}

const char *text_since(const Parser *parser, const Token *start) {
    return str_copy(parser->arena, (Str){start->text.data, origin_since(parser, start).length});
}
