#include "sql/parser.h"

#include "sql/commands/commands.h"
#include "sql/substitution.h"

static Parser start(Ctx *ctx, const char *text) {
    Parser parser = parser_start(ctx, text);
    if (parser.token == parser.end)
        parser_stop(&parser, E_PARSE_EMPTY_STATEMENT, "There is nothing to parse.");
    return parser;
}

static Status finish(Parser *parser) {
    reject_undefined_windows(parser, 0);
    return parser_finish(parser);
}

Status sql_parse_statement(Ctx *ctx, const char *text, SpecExprList parameters, Spec **out) {
    TRY(sql_substitute_variables(ctx, text, &text));
    Parser parser = start(ctx, text);
    parser.parameters = parameters;
    Spec *script = parse_optional_script(&parser);
    *out = script ? script : parse_statement(&parser);
    while (take(&parser, ";"))
        continue;
    return finish(&parser);
}

Status sql_parse_expression(Ctx *ctx, const char *text, SpecExpr **out) {
    TRY(sql_substitute_variables(ctx, text, &text));
    Parser parser = start(ctx, text);
    *out = parse_named_expression(&parser);
    return finish(&parser);
}

Status sql_parse_type(Ctx *ctx, const char *text, const Type **out) {
    Parser parser = start(ctx, text);
    *out = parse_type(&parser);
    return finish(&parser);
}

Status sql_parse_schema(Ctx *ctx, const char *text, const Type **out) {
    Parser fields = start(ctx, text);
    *out = parse_fields(&fields);
    if (finish(&fields) == OK)
        return OK;
    // Of two errors, the one that lies further into the text is that of the form that was meant.
    Status status = sql_parse_type(ctx, text, out);
    if (status != OK && fields.error && fields.error->origin.start >= ctx->error.origin.start &&
        ctx->error.condition == E_PARSE_SYNTAX_ERROR)
        ctx->error = *fields.error;
    return status;
}

Status sql_parse_name(Ctx *ctx, const char *text, NameList *out) {
    Parser parser = start(ctx, text);
    *out = parse_dotted_name(&parser);
    return finish(&parser);
}

// Reads up to the next dot outside backquotes, and returns that place; NULL for a misplaced quote.
static const char *read_column_part(const char *text, Text *part) {
    if (*text != '`') {
        size_t length = strcspn(text, ".`");
        text_append(part, (Str){text, length});
        return text[length] == '`' || (length == 0 && *text) ? NULL : text + length;
    }
    for (text++; *text; text++) {
        if (*text == '`' && *++text != '`')
            return *text == '.' || *text == '\0' ? text : NULL;
        text_push(part, *text);
    }
    return NULL;
}

Status sql_parse_column_name(Ctx *ctx, const char *text, NameList *out) {
    *out = (NameList){0};
    for (const char *next = text;; next++) {
        Text part = {ctx->arena};
        next = read_column_part(next, &part);
        if (!next || strcmp(next, ".") == 0)
            return raise_as(ctx, EXCEPTION_ANALYSIS, E_INVALID_ATTRIBUTE_NAME_SYNTAX,
                            "The column name %s has a misplaced dot or backquote.", text);
        list_push(ctx->arena, out, text_finish(&part));
        if (*next == '\0')
            return OK;
    }
}
