// The markers :name and ?, and their values.
#include "functions/cast.h"
#include "sql/grammar.h"

bool is_marker(const Parser *parser, const Token *token) {
    return token_is_symbol(token, '?') ||
           (token_is_symbol(token, ':') && is_identifier(parser, token + 1));
}

SpecExpr *parameter_value(const Parser *parser, const Token *marker) {
    SpecExprList parameters = parser->parameters;
    if (token_is_symbol(marker, '?')) {
        if (marker->ordinal >= parameters.count)
            return NULL;
        SpecExpr *value = parameters.items[marker->ordinal];
        return value->kind == SPEC_EXPR_NAMED_ARGUMENT ? spec_expr_input(value, 0) : value;
    }
    Str name = marker[1].text;
    if (marker[1].kind != TOKEN_WORD)
        name = str_slice(name, 1, name.length - 1);
    FOR_EACH (parameter, parameters)
        if ((*parameter)->kind == SPEC_EXPR_NAMED_ARGUMENT &&
            str_equal(str_of((*parameter)->text), name))
            return spec_expr_input(*parameter, 0);
    return NULL;
}

const Vector *marker_literal(const Parser *parser, const Token *token) {
    const SpecExpr *value = is_marker(parser, token) ? parameter_value(parser, token) : NULL;
    bool is_literal = value && value->kind == SPEC_EXPR_LITERAL;
    return is_literal && vector_is_valid(value->literal, 0) ? value->literal : NULL;
}

SpecExpr *parse_parameter(Parser *parser) {
    const Token *marker = advance(parser);
    if (token_is_symbol(marker, ':'))
        advance(parser);
    list_push(parser->arena, &parser->markers, marker);
    if (!str_equal(parser->markers.items[0]->text, marker->text))
        succeeded(parser, marker,
                  raise_as(parser->ctx, EXCEPTION_ANALYSIS, E_INVALID_QUERY_MIXED_QUERY_PARAMETERS,
                           "A statement cannot have both named and positional parameters."));
    const SpecExpr *value = parameter_value(parser, marker);
    if (value) // a copy, because it is about to be given an origin
        return arena_copy(parser->arena, value, sizeof *value);
    succeeded(parser, marker,
              raise_as(parser->ctx, EXCEPTION_ANALYSIS, E_UNBOUND_SQL_PARAMETER,
                       "The parameter %s was given no value.", text_since(parser, marker)));
    return spec_literal(parser->arena, literal_null(parser->arena, &type_void));
}

// A parameter is a literal, or array(), map() or struct() of parameters.
static Status add_parameter_sql(Ctx *ctx, Text *sql, const SpecExpr *value) {
    TRY(check_limits(ctx));
    if (value->kind == SPEC_EXPR_LITERAL) {
        for (const char *at = literal_sql(ctx, value->literal); *at; at++) {
            if (at[0] == '$' && at[1] == '{') // or it would be substituted when it is parsed again
                text_add(sql, "\\u0024");
            else
                text_push(sql, *at);
        }
        return OK;
    }
    NameList name = value->kind == SPEC_EXPR_CALL ? value->call.name.parts : (NameList){0};
    if (name.count != 1 || strchr(name.items[0], '`'))
        return raise_not_built(ctx, "A parameter of this kind in SQL that is kept for later");
    text_printf(sql, "`%s`(", name.items[0]);
    FOR_EACH (input, value->inputs) {
        text_add(sql, input > value->inputs.items ? ", " : "");
        TRY(add_parameter_sql(ctx, sql, *input));
    }
    text_push(sql, ')');
    return OK;
}

const char *stored_text(Parser *parser, const Token *start) {
    Text sql = {parser->arena};
    const char *copied = start->text.data, *end = copied + origin_since(parser, start).length;
    FOR_EACH (marker, parser->markers) {
        const SpecExpr *value = *marker >= start ? parameter_value(parser, *marker) : NULL;
        if (!value)
            continue;
        if (parser->strings_are_raw) // no literal could hold a quote
            succeeded(
                parser, start,
                raise_not_built(parser->ctx, "Keeping a parameter with escapedStringLiterals"));
        text_append(&sql, (Str){copied, (size_t)((*marker)->text.data - copied)});
        text_push(&sql, ' '); // or -:n could become a comment
        succeeded(parser, start, add_parameter_sql(parser->ctx, &sql, value));
        text_push(&sql, ' ');
        copied = token_end(*marker + token_is_symbol(*marker, ':'));
    }
    text_append(&sql, (Str){copied, (size_t)(end - copied)});
    return text_finish(&sql);
}
