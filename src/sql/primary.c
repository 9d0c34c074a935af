// The operands of expressions: names, CASE, parentheses and lambdas, and what may follow them.
#include "sql/grammar.h"

#include <inttypes.h>

SpecExpr *parse_subquery(Parser *parser, SubqueryKind kind) {
    const Token *start = parser->token;
    size_t first_window_use = parser->window_uses.count;
    SpecExpr *subquery = spec_expr_new(parser->arena, SPEC_EXPR_SUBQUERY, NO_EXPRS);
    expect(parser, "(");
    subquery->subquery.kind = kind;
    subquery->subquery.query = parse_query(parser);
    expect(parser, ")");
    reject_undefined_windows(parser, first_window_use);
    return expr_since(parser, start, subquery);
}

// The word may be a column too.
static bool at_case(const Parser *parser) {
    const Token *next = peek(parser, 1);
    if (!at(parser, "CASE") || !starts_operand(next))
        return false;
    return token_is(next + 1, "WHEN") || !(is_infix_word(next) || token_is(next, "ELSE", "END"));
}

// CASE x WHEN a compares each time anew, as in Spark.
static SpecExpr *parse_case(Parser *parser) {
    const Token *start = advance(parser);
    SpecExpr *operand = at(parser, "WHEN") ? NULL : parse_expression(parser);
    SpecExprList inputs = {0};
    expect(parser, "WHEN");
    do {
        const Token *when = parser->token;
        SpecExpr *condition = parse_expression(parser);
        if (operand)
            condition = operator_since(parser, when, "=", EXPRS(parser, operand, condition));
        list_push(parser->arena, &inputs, condition);
        expect(parser, "THEN");
        list_push(parser->arena, &inputs, parse_expression(parser));
    } while (take(parser, "WHEN"));
    if (take(parser, "ELSE"))
        list_push(parser->arena, &inputs, parse_expression(parser));
    expect(parser, "END");
    return expr_since(parser, start, spec_expr_new(parser->arena, SPEC_EXPR_CASE, inputs));
}

static bool at_lambda(const Parser *parser) {
    if (at(parser, "("))
        return token_is(after_parentheses(parser->token), "->") && ahead(parser, 2, ",");
    return is_identifier(parser, parser->token) && ahead(parser, 1, "->");
}

static SpecExpr *parse_lambda(Parser *parser) {
    const Token *start = parser->token;
    NameList parameters = at(parser, "(")
                              ? parse_identifier_list(parser)
                              : LIST_OF(parser->arena, NameList, parse_identifier(parser));
    expect(parser, "->");
    SpecExpr *lambda = spec_expr_unary(parser->arena, SPEC_EXPR_LAMBDA, parse_expression(parser));
    lambda->parameters = parameters;
    return expr_since(parser, start, lambda);
}

// After the asterisk. EXCEPT may also be the set operation, as in SELECT * EXCEPT (SELECT 1).
static SpecExpr *parse_star(Parser *parser, const Token *start, NameList qualifier) {
    SpecExpr *star = spec_star(parser->arena);
    star->reference.name = (SpecName){.parts = qualifier, .origin = origin_since(parser, start)};
    if (at(parser, "EXCEPT (") && !starts_query(peek(parser, 2))) {
        advance(parser);
        star->reference.excluded = parse_parenthesized_list(parser, parse_column);
    }
    return expr_since(parser, start, star);
}

static bool is_pattern(const Parser *parser, const Token *token, const char *name) {
    if (!parser->backquotes_are_patterns || parser->select_depth == 0 ||
        token->kind != TOKEN_BACKQUOTED)
        return false;
    while (ascii_is_word(*name) || (uint8_t)*name >= 0x80)
        name++;
    return *name != '\0';
}

// A column, a star or a call, from the dots on that follow its first `parts`.
static SpecExpr *parse_rest_of_name(Parser *parser, const Token *start, NameList parts) {
    while (take(parser, ".")) {
        if (take(parser, "*"))
            return parse_star(parser, start, parts);
        parse_name_part(parser, &parts);
    }
    SpecName name = {.parts = parts, .origin = origin_since(parser, start)};
    if (at(parser, "("))
        return parse_call(parser, start, name);
    SpecExpr *column = column_named(parser, name);
    if (parser->state == PARSER_FINE &&
        is_pattern(parser, parser->token - 1, parts.items[parts.count - 1])) {
        column->kind = SPEC_EXPR_REGEX;
        column->reference.pattern = parts.items[--column->reference.name.parts.count];
    }
    return column;
}

static SpecExpr *parse_reference(Parser *parser) {
    const Token *start = parser->token;
    if (at(parser, "IDENTIFIER (") && !token_is(after_identifier(parser), ". *")) {
        SpecName name = parse_identifier_clause(parser);
        return at(parser, "(") ? parse_call(parser, start, name) : column_named(parser, name);
    }
    NameList parts = {0};
    if (at(parser, "FILTER (", "LEFT (", "RIGHT (")) // functions, even where the words are reserved
        list_push(parser->arena, &parts, str_copy(parser->arena, advance(parser)->text));
    else if (is_identifier(parser, start))
        parse_name_part(parser, &parts);
    else
        syntax_error(parser, "an expression");
    return parts.count > 0 ? parse_rest_of_name(parser, start, parts)
                           : spec_column(parser->arena, "");
}

static SpecExpr *parse_parenthesized(Parser *parser) {
    const Token *start = parser->token;
    if (starts_bare_query(start + 1))
        return parse_subquery(parser, SUBQUERY_SCALAR);
    if (count_in_parentheses(start, ",") > 0) {
        SpecExprList values = parse_parenthesized_list(parser, parse_named_expression);
        if (values.count == 1) // the commas were those of a type or a subscript
            return values.items[0];
        return expr_since(parser, start, spec_expr_new(parser->arena, SPEC_EXPR_ROW, values));
    }
    advance(parser);
    SpecExpr *inner = parse_expression(parser);
    expect(parser, ")");
    if (inner->kind == SPEC_EXPR_COLUMN && inner->reference.name.parts.count > 0 && at(parser, "."))
        return parse_rest_of_name(parser, start,
                                  list_clone(parser->arena, inner->reference.name.parts));
    return inner;
}

// Where keywords are not reserved, these are columns if there is one of the name.
static bool at_reserved_function(const Parser *parser) {
    return parser->reserves_keywords &&
           at(parser, "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER",
              "SESSION_USER", "USER");
}

static SpecExpr *parse_operand(Parser *parser) {
    const Token *start = parser->token;
    if (at_case(parser))
        return parse_case(parser);
    SpecExpr *expr = parse_optional_constant(parser);
    if (expr)
        return expr;
    if (at_lambda(parser))
        return parse_lambda(parser);
    if (at(parser, "("))
        return parse_parenthesized(parser);
    if (take(parser, "*"))
        return parse_star(parser, start, (NameList){0});
    if (at_reserved_function(parser)) {
        const char *name =
            name_lower(parser->arena, str_copy(parser->arena, advance(parser)->text));
        return operator_since(parser, start, name, NO_EXPRS);
    }
    expr = parse_optional_special_call(parser);
    return expr ? expr : parse_reference(parser);
}

// ---- Suffixes

// Returns the last key. As in Spark, a dot in a quoted name still parts two keys.
static const char *add_path_key(Text *path, const char *key, bool in_brackets) {
    text_printf(path, !in_brackets ? ".%s" : strchr(key, '\'') ? "[\"%s\"]" : "['%s']", key);
    const char *dot = in_brackets ? NULL : strrchr(key, '.');
    return dot ? dot + 1 : key;
}

// After the colon of v:a.b[0]['c']. The value goes by the name of the last key.
static SpecExpr *parse_variant_path(Parser *parser, SpecExpr *variant) {
    Text path = {parser->arena};
    const char *key = NULL;
    text_push(&path, '$');
    for (bool at_name = !at(parser, "["); at_name || take(parser, "[");
         at_name = take(parser, ".")) {
        if (at_name) {
            key = add_path_key(&path, parse_plain_identifier(parser), false);
            continue;
        }
        if (at_string(parser))
            key = add_path_key(&path, parse_string(parser), true);
        else
            text_printf(&path, "[%" PRId64 "]", parse_integer(parser));
        expect(parser, "]");
    }
    SpecExpr *value = spec_expr_unary(parser->arena, SPEC_EXPR_VARIANT_PATH, variant);
    value->text = text_finish(&path);
    return key ? spec_alias(parser->arena, value, key) : value;
}

static SpecExpr *extract(Parser *parser, SpecExpr *container, SpecExpr *key) {
    return spec_expr_new(parser->arena, SPEC_EXPR_EXTRACT, EXPRS(parser, container, key));
}

static SpecExpr *parse_optional_suffix(Parser *parser, const Token *start, SpecExpr *expr) {
    Arena *arena = parser->arena;
    if (take(parser, "[")) {
        SpecExpr *key = parse_value(parser);
        expect(parser, "]");
        return extract(parser, expr, key);
    }
    if (take(parser, ".")) {
        NameList fields = {0};
        parse_name_part(parser, &fields);
        FOR_EACH (field, fields)
            expr = expr_since(parser, start, extract(parser, expr, spec_string(arena, *field)));
        return expr;
    }
    if (take(parser, "::"))
        return spec_cast(arena, expr, parse_type(parser));
    if (take(parser, ":"))
        return parse_variant_path(parser, expr);
    if (!at(parser, "COLLATE") || ends_item(peek(parser, 1)))
        return NULL;
    advance(parser);
    SpecExpr *collation = spec_string(arena, parse_collation(parser));
    return operator_since(parser, start, "collate", EXPRS(parser, expr, collation));
}

SpecExpr *parse_primary(Parser *parser) {
    const Token *start = parser->token;
    SpecExpr *expr = parse_operand(parser), *longer;
    while ((longer = parse_optional_suffix(parser, start, expr)))
        expr = expr_since(parser, start, longer);
    return expr;
}
