// SQL that came with the character U+0000, which a C string cannot hold.
#include "sql/lexer.h"
#include "sql/parser.h"

// Whether an escape at `place`, in `token`, would stand for its character.
static bool takes_escape(const Token *token, const char *place) {
    bool is_string = token->kind == TOKEN_STRING || token->kind == TOKEN_DOUBLE_QUOTED;
    if (!is_string || place < token->text.data || ascii_is_letter(token->text.data[0]))
        return false;
    bool is_escaped = false;
    while (*--place == '\\')
        is_escaped = !is_escaped;
    return !is_escaped;
}

Status sql_spell_zeros(Ctx *ctx, Str text, const char **out) {
    char *plain = str_copy(ctx->arena, text);
    *out = plain;
    if (strlen(plain) == text.length)
        return OK;
    for (size_t i = 0; i < text.length; i++)
        plain[i] = plain[i] ? plain[i] : ' ';
    bool has_escapes = !setting_flag(ctx, "spark.sql.parser.escapedStringLiterals") &&
                       !setting_flag(ctx, "spark.sql.ansi.doubleQuotedIdentifiers");
    const Token *token = sql_tokenize(ctx->arena, plain).tokens.items;
    Text spelled = {ctx->arena};
    for (size_t i = 0; i < text.length; i++) {
        while (token->kind != TOKEN_END && token_end(token) <= plain + i)
            token++;
        if (text.data[i])
            text_push(&spelled, text.data[i]);
        else if (has_escapes && takes_escape(token, plain + i))
            text_add(&spelled, "\\u0000");
        else
            return raise_not_built(ctx, "A zero byte in SQL, other than in a string with escapes,");
    }
    *out = text_finish(&spelled);
    return OK;
}
