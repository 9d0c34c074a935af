#include "sql/lexer.h"

#include "sql/parser.h"

typedef struct {
    const char *next;
    bool in_hint;
    const char *unclosed_comment;
} Lexer;

static bool starts_with(const char *text, const char *prefix) {
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

// The bytes in the blank at `text`, or 0.
static size_t blank_length(const char *text) {
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80)
        return ascii_is_space(bytes[0]);
    if (bytes[0] == 0xc2 && bytes[1] == 0xa0)
        return 2;
    if ((bytes[0] & 0xf0) != 0xe0 || bytes[1] == 0 || bytes[2] == 0)
        return 0;
    unsigned code = (bytes[0] & 0xfU) << 12 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
    bool is_blank = code == 0x1680 || (code >= 0x2000 && code <= 0x200a) || code == 0x2028 ||
                    code == 0x202f || code == 0x205f || code == 0x3000;
    return is_blank ? 3 : 0;
}

static bool starts_comment(const char *text) { return starts_with(text, "/*") && text[2] != '+'; }

static void skip_line_comment(Lexer *lexer) {
    while (*lexer->next && *lexer->next != '\n' && *lexer->next != '\r')
        lexer->next += starts_with(lexer->next, "\\\n") ? 2 : 1;
}

static void skip_nested_comment(Lexer *lexer) {
    const char *start = lexer->next;
    size_t depth = 0;
    do {
        int change = starts_comment(lexer->next) ? 1 : starts_with(lexer->next, "*/") ? -1 : 0;
        depth += change;
        lexer->next += change ? 2 : 1;
    } while (depth > 0 && *lexer->next);
    if (depth > 0)
        lexer->unclosed_comment = start;
}

static void skip_blanks_and_comments(Lexer *lexer) {
    for (;;) {
        size_t length = blank_length(lexer->next);
        if (length > 0)
            lexer->next += length;
        else if (starts_with(lexer->next, "--"))
            skip_line_comment(lexer);
        else if (starts_comment(lexer->next))
            skip_nested_comment(lexer);
        else
            return;
    }
}

// Each scan_ function returns the end of what starts at `text`, or NULL if it is not there.

static const char *scan_quoted(const char *text) {
    char quote = *text++;
    for (; *text; text++) {
        if (*text == quote && text[1] != quote)
            return text + 1;
        if (*text == quote || (*text == '\\' && quote != '`' && text[1]))
            text++;
    }
    return NULL;
}

static const char *scan_raw_string(const char *text) {
    if (ascii_upper(text[0]) != 'R' || (text[1] != '\'' && text[1] != '"'))
        return NULL;
    const char *close = strchr(text + 2, text[1]);
    return close ? close + 1 : NULL;
}

static const char *skip_digits(const char *text) {
    while (ascii_is_digit(*text))
        text++;
    return text;
}

// A name may start with a digit, so 1a is not a number, and neither is the .1 of t.1a.
static const char *scan_number(const char *text) {
    if (!ascii_is_digit(text[text[0] == '.']))
        return NULL;
    const char *whole_end = skip_digits(text);
    const char *end = *whole_end == '.' ? skip_digits(whole_end + 1) : whole_end;
    if (ascii_upper(*end) == 'E') {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        if (ascii_is_digit(*exponent))
            end = skip_digits(exponent);
    }
    if (ascii_upper(end[0]) == 'B' && ascii_upper(end[1]) == 'D')
        end += 2;
    else if (*end && strchr(end == whole_end ? "DFLSY" : "DF", ascii_upper(*end)))
        end++;
    if (!ascii_is_word(*end))
        return end;
    return whole_end > text && *whole_end == '.' ? whole_end : NULL;
}

// Letters beyond ASCII are taken in, so that the parser can say that the name needs quotes.
static const char *scan_word(const char *text) {
    const char *end = text;
    while (ascii_is_word(*end) || ((uint8_t)*end >= 0x80 && blank_length(end) == 0))
        end++;
    return end > text ? end : NULL;
}

static const char *scan_symbol(Lexer *lexer) {
    static const char *const longer[] = {"<=>", ">>>", "<=", ">=", "<>", "!=", "==", "!<",
                                         "!>",  "<<",  ">>", "||", "|>", "::", "->", "=>"};
    const char *text = lexer->next;
    if (starts_with(text, lexer->in_hint ? "*/" : "/*+")) {
        lexer->in_hint = !lexer->in_hint;
        return text + (lexer->in_hint ? 3 : 2);
    }
    for (size_t i = 0; i < COUNT_OF(longer); i++)
        if (starts_with(text, longer[i]))
            return text + strlen(longer[i]);
    return text + 1;
}

static const char *scan_token(Lexer *lexer, TokenKind *kind) {
    const char *text = lexer->next, *end = NULL;
    if (*text == '\0') {
        *kind = TOKEN_END;
        return text;
    }
    if (strchr("'\"`", *text)) {
        *kind = *text == '`' ? TOKEN_BACKQUOTED : *text == '"' ? TOKEN_DOUBLE_QUOTED : TOKEN_STRING;
        end = scan_quoted(text);
    } else if ((end = scan_raw_string(text))) {
        *kind = TOKEN_STRING;
    } else if ((end = scan_number(text))) {
        *kind = TOKEN_NUMBER;
    } else if ((end = scan_word(text))) {
        *kind = TOKEN_WORD;
    }
    if (end)
        return end;
    *kind = TOKEN_SYMBOL;
    return scan_symbol(lexer);
}

static bool is_unclosed_quote(const Token *token) {
    return token->kind == TOKEN_SYMBOL && strchr("'\"`", token->text.data[0]);
}

static Token lexer_next(Lexer *lexer) {
    skip_blanks_and_comments(lexer);
    Token token = {.text.data = lexer->next};
    lexer->next = scan_token(lexer, &token.kind);
    if (is_unclosed_quote(&token)) // all that follows is inside it
        lexer->next += strlen(lexer->next);
    token.text.length = (size_t)(lexer->next - token.text.data);
    return token;
}

static void link_tokens(Arena *arena, TokenList tokens) {
    IndexList open = {0};
    size_t markers = 0;
    for (size_t i = 0; i < tokens.count; i++) {
        Token *token = &tokens.items[i];
        if (token_is_symbol(token, '?')) {
            token->ordinal = markers++;
        } else if (token_is_symbol(token, '(')) {
            token->span = tokens.count - 1 - i;
            list_push(arena, &open, i);
        } else if (token_is_symbol(token, ')') && open.count > 0) {
            size_t partner = open.items[--open.count];
            tokens.items[partner].span = i - partner;
        }
    }
}

Tokens sql_tokenize(Arena *arena, const char *text) {
    Lexer lexer = {.next = text};
    TokenList tokens = {0};
    do
        list_push(arena, &tokens, lexer_next(&lexer));
    while (tokens.items[tokens.count - 1].kind != TOKEN_END);
    link_tokens(arena, tokens);
    return (Tokens){tokens, lexer.unclosed_comment};
}

static bool is_word_among(const Token *token, const char *words) {
    char word[16] = " ";
    if (token->kind != TOKEN_WORD || token->text.length + 3 > sizeof word)
        return false;
    for (size_t i = 0; i < token->text.length; i++)
        word[i + 1] = ascii_upper(token->text.data[i]);
    word[token->text.length + 1] = ' ';
    return strstr(words, word) != NULL;
}

// Moves past the END that closes a BEGIN. Where no statement could start, that word is a name or
// ends a CASE expression.
static void skip_block(Lexer *lexer, Token previous) {
    for (size_t depth = 1; depth > 0 && previous.kind != TOKEN_END;) {
        Token token = lexer_next(lexer);
        Lexer beyond = *lexer;
        Token next = lexer_next(&beyond);
        if (is_word_among(&token, " BEGIN "))
            depth += next.kind == TOKEN_WORD && !is_word_among(&next, " AS FROM ");
        else if (is_word_among(&token, " END ") &&
                 (token_is_symbol(&previous, ';') || is_word_among(&previous, " BEGIN ATOMIC ")))
            depth -= !is_word_among(&next, " CASE FOR IF LOOP WHILE ");
        previous = token;
    }
}

NameList sql_split_script(Arena *arena, const char *script, const char **rest) {
    Lexer lexer = {.next = script};
    NameList statements = {0};
    const char *start = NULL;
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer)) {
        if (!token_is_symbol(&token, ';')) {
            if (!start && is_word_among(&token, " BEGIN "))
                skip_block(&lexer, token);
            start = start ? start : token.text.data;
        } else if (start) {
            Str statement = {start, (size_t)(token.text.data - start)};
            list_push(arena, &statements, str_copy(arena, statement));
            start = NULL;
        }
    }
    *rest = start ? start : lexer.unclosed_comment;
    return statements;
}
