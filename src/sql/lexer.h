// Cuts SQL text into tokens. It never fails: what it does not know is left for the parser to
// refuse.
#pragma once

#include "base/text.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,          // a keyword or a name: only its place tells which
    TOKEN_SYMBOL,        // also any stray character, such as a quote that is never closed
    TOKEN_BACKQUOTED,    // `name`
    TOKEN_DOUBLE_QUOTED, // a string or a name, by a setting
    TOKEN_STRING,        // 'text', r'text' and r"text"
    TOKEN_NUMBER,        // with any suffix, but without a sign
} TokenKind;

typedef struct {
    TokenKind kind;
    Str text;
    union {
        size_t span;    // of a "(": how far ahead its ")" is, or the end if it has none
        size_t ordinal; // of a "?": how many come before it
    };
} Token;

typedef LIST(Token) TokenList;

typedef struct {
    TokenList tokens;             // the last is TOKEN_END
    const char *unclosed_comment; // where it starts, or NULL
} Tokens;

Tokens sql_tokenize(Arena *arena, const char *text);

static inline bool token_is_symbol(const Token *token, char symbol) {
    return token->kind == TOKEN_SYMBOL && token->text.length == 1 && token->text.data[0] == symbol;
}

static inline const char *token_end(const Token *token) {
    return token->text.data + token->text.length;
}
