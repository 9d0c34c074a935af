// The parser's place in the tokens, and its errors.
//
// Rules return what they built, never NULL, and not a Status. A syntax error moves the cursor to
// the end, where nothing matches, so every loop stops and every rule returns a harmless leftover;
// parser_finish then reports the error. The parser never goes back: where the grammar is ambiguous
// it looks ahead, over whole parentheses if need be.
#pragma once

#include "spec/spec.h"
#include "sql/lexer.h"

// OVER w, until the WINDOW clause that comes after it.
typedef struct {
    SpecExpr *expr;
    const char *name;
    const Token *start;
} WindowUse;

typedef enum {
    PARSER_FINE,
    PARSER_REJECTED, // well formed but wrong. It goes on, as Spark reports syntax errors first.
    PARSER_STOPPED,
} ParserState;

typedef struct {
    Ctx *ctx;
    Arena *arena;
    const char *text;
    Token *token; // the next to be taken
    Token *end;
    const Token *statement; // its first token
    const char *unclosed_comment;
    size_t depth;
    ParserState state;
    Error *error;

    bool reserves_keywords;
    bool double_quotes_are_names;
    bool strings_are_raw;
    bool backquotes_are_patterns;

    SpecExprList parameters;
    LIST(const Token *) markers; // those of the parameters that were taken
    LIST(WindowUse) window_uses;
    size_t select_depth; // how many select items the cursor is inside
} Parser;

enum { PARSER_MAX_DEPTH = 2000 };

// `text` is copied.
Parser parser_start(Ctx *ctx, const char *text);
// Requires the end of the text, and raises the error if there was one.
Status parser_finish(Parser *parser);

// ---- Phrases: keywords in capitals and symbols, with spaces between, such as "ORDER BY (".
// The macros take any number of alternatives.

#define PHRASES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define token_is(token, ...) (token_match(token, PHRASES(__VA_ARGS__)) > 0)
#define at(parser, ...) token_is((parser)->token, __VA_ARGS__)
#define ahead(parser, distance, ...) token_is(peek(parser, distance), __VA_ARGS__)
#define take(parser, ...) parser_take(parser, PHRASES(__VA_ARGS__))
#define expect(parser, ...) parser_expect(parser, PHRASES(__VA_ARGS__))

// How many tokens the first phrase that matches has, or 0.
size_t token_match(const Token *token, const char *const *phrases);
bool parser_take(Parser *parser, const char *const *phrases);
void parser_expect(Parser *parser, const char *const *phrases);

static inline Token *peek(const Parser *parser, size_t distance) {
    return parser->token + MIN(distance, (size_t)(parser->end - parser->token));
}

static inline Token *advance(Parser *parser) {
    Token *token = parser->token;
    parser->token = peek(parser, 1);
    return token;
}

// Takes all that is left as plain text, without the blanks and semicolons at its end.
const char *take_rest(Parser *parser);

// ---- Looking ahead

bool ends_statement(const Token *token);
// What follows the parentheses that `open` starts.
const Token *after_parentheses(const Token *open);
// How often a phrase stands directly inside them.
size_t count_in_parentheses(const Token *open, const char *phrase);
// Whether an expression could start here.
bool starts_operand(const Token *token);
// Whether this word goes on with an expression, as in `from IS NULL`.
bool is_infix_word(const Token *token);
// Whether an item of a list could end before this token. A keyword before it is then a name.
bool ends_item(const Token *token);
// Whether this is a keyword that opens a clause, and not an alias of the same spelling.
bool starts_clause(const Token *token);
// Whether a query starts here. It is false for one that is wholly in parentheses, ((SELECT 1)),
// which could be an expression too.
bool starts_bare_query(const Token *token);
bool starts_query(const Token *token);

// ---- Places

// From `start` to the last token that was taken.
Origin origin_since(const Parser *parser, const Token *start);
const char *text_since(const Parser *parser, const Token *start);

static inline SpecExpr *expr_since(const Parser *parser, const Token *start, SpecExpr *expr) {
    expr->origin = origin_since(parser, start);
    return expr;
}

static inline Spec *spec_since(const Parser *parser, const Token *start, Spec *spec) {
    spec->origin = origin_since(parser, start);
    return spec;
}

// ---- Errors. The first one is kept, except that one that stops the parser beats one that does
// not.

// Stops, with a ParseException at the next token.
void parser_stop(Parser *parser, Condition condition, const char *message);
// PARSE_SYNTAX_ERROR at the next token; `expected` may be NULL. Stops.
void syntax_error(Parser *parser, const char *expected);
// Stops, at something that Spark has and we do not: the subject of "... is not supported yet."
void not_built(Parser *parser, const Token *start, const char *what);
// Stops, at something that Spark leaves to a table's format, and that none here allows.
void refuse_table_operation(Parser *parser, const char *what);
// A ParseException for the text since `start`.
void reject(Parser *parser, const Token *start, Condition condition, const char *format, ...)
    PRINTF(4, 5);
// Rejects the text since `start` with the error that another module raised, if it did.
bool succeeded(Parser *parser, const Token *start, Status status);

// Each recursive rule starts with `NESTED(parser);`, which stops the parser when it is too deep.
#define NESTED(parser)                                                                             \
    __attribute__((cleanup(parser_leave), unused)) Parser *nested_ = parser_enter(parser)

Parser *parser_enter(Parser *parser);
static inline void parser_leave(Parser **parser) { (*parser)->depth--; }
