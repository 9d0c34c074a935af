// Function calls, and the functions that have syntax of their own.
#include "spec/calls.h"
#include "sql/grammar.h"

// ---- Special syntax. Each rule starts inside the parentheses, and `name` is the token before
// them.

static SpecExpr *parse_cast(Parser *parser, const Token *name) {
    SpecExpr *value = parse_expression(parser);
    expect(parser, "AS");
    SpecExpr *cast = spec_cast(parser->arena, value, parse_type(parser));
    cast->cast.mode = token_is(name, "TRY_CAST") ? SPEC_CAST_TRY : SPEC_CAST_DEFAULT;
    return cast;
}

static SpecExpr *parse_struct(Parser *parser, const Token *name) {
    SpecExprList fields = at(parser, ")") ? NO_EXPRS : parse_list(parser, parse_named_expression);
    return operator_since(parser, name, "struct", fields);
}

// Adds the value after `keyword`, or after the comma that may stand for it.
static void parse_keyword_argument(Parser *parser, const char *keyword, SpecExprList *arguments) {
    expect(parser, keyword, ",");
    list_push(parser->arena, arguments, parse_value(parser));
}

static SpecExpr *parse_extract(Parser *parser, const Token *name) {
    SpecExprList arguments =
        EXPRS(parser, spec_string(parser->arena, parse_plain_identifier(parser)));
    parse_keyword_argument(parser, "FROM", &arguments);
    return operator_since(parser, name, "extract", arguments);
}

static SpecExpr *parse_position(Parser *parser, const Token *name) {
    SpecExprList arguments = EXPRS(parser, parse_value(parser));
    parse_keyword_argument(parser, "IN", &arguments);
    return operator_since(parser, name, "locate", arguments);
}

static SpecExpr *parse_substring_or_overlay(Parser *parser, const Token *name) {
    bool is_overlay = token_is(name, "OVERLAY");
    SpecExprList arguments = EXPRS(parser, parse_value(parser));
    if (is_overlay)
        parse_keyword_argument(parser, "PLACING", &arguments);
    parse_keyword_argument(parser, "FROM", &arguments);
    if (!at(parser, ")"))
        parse_keyword_argument(parser, "FOR", &arguments);
    return operator_since(parser, name, is_overlay ? "overlay" : "substring", arguments);
}

static SpecExpr *parse_trim(Parser *parser, const Token *name) {
    const char *function = at(parser, "LEADING")    ? "ltrim"
                           : at(parser, "TRAILING") ? "rtrim"
                                                    : "trim";
    take(parser, "BOTH", "LEADING", "TRAILING");
    SpecExprList arguments = at(parser, "FROM") ? NO_EXPRS : EXPRS(parser, parse_value(parser));
    parse_keyword_argument(parser, "FROM", &arguments);
    return operator_since(parser, name, function, arguments);
}

static bool is_datetime_unit(const Token *token) {
    return token_is(token, "YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR", "HOUR", "MINUTE",
                    "SECOND", "MILLISECOND", "MICROSECOND");
}

static SpecExpr *parse_unit_arithmetic(Parser *parser, const Token *name) {
    const Token *unit = advance(parser);
    if (!is_datetime_unit(unit))
        reject(parser, unit, E_INVALID_PARAMETER_VALUE__DATETIME_UNIT,
               "The unit is a word without quotes, such as DAY or MONTH.");
    SpecExprList arguments = EXPRS(parser, spec_string(parser->arena, text_since(parser, unit)));
    parse_keyword_argument(parser, ",", &arguments);
    parse_keyword_argument(parser, ",", &arguments);
    bool adds = token_is(name, "TIMESTAMPADD", "DATEADD", "DATE_ADD");
    return operator_since(parser, name, adds ? "timestampadd" : "timestampdiff", arguments);
}

typedef SpecExpr *SpecialRule(Parser *parser, const Token *name);

// Most of these names are plain functions too, so it takes the keywords inside to tell.
static SpecialRule *special_rule(const Parser *parser, const Token *name) {
    const Token *open = name + 1, *first = open + 1;
    if (token_is(name, "CAST", "TRY_CAST"))
        return count_in_parentheses(open, "AS") > 0 ? parse_cast : NULL;
    if (token_is(name, "STRUCT"))
        return parse_struct;
    if (first->kind == TOKEN_END)
        return NULL;
    if (token_is(first, "FROM")) // a column of that name, except in TRIM(FROM text)
        return token_is(name, "TRIM") && starts_operand(first + 1) ? parse_trim : NULL;
    if (token_is(name, "EXTRACT"))
        return token_is(first + 1, "FROM") ? parse_extract : NULL;
    if (token_is(name, "POSITION"))
        return count_in_parentheses(open, "IN") > 0 && count_in_parentheses(open, ",") == 0
                   ? parse_position
                   : NULL;
    if (token_is(name, "SUBSTR", "SUBSTRING"))
        return count_in_parentheses(open, "FROM") + count_in_parentheses(open, "FOR") > 0
                   ? parse_substring_or_overlay
                   : NULL;
    if (token_is(name, "OVERLAY"))
        return count_in_parentheses(open, "PLACING") > 0 ? parse_substring_or_overlay : NULL;
    if (token_is(name, "TRIM"))
        return count_in_parentheses(open, "FROM") > 0 ? parse_trim : NULL;
    bool takes_unit = token_is(name, "TIMESTAMPADD", "DATEADD", "DATE_ADD", "TIMESTAMPDIFF",
                               "DATEDIFF", "DATE_DIFF", "TIMEDIFF") &&
                      (is_datetime_unit(first) || is_string(parser, first)) &&
                      token_is(first + 1, ",");
    return takes_unit && count_in_parentheses(open, ",") == 2 ? parse_unit_arithmetic : NULL;
}

SpecExpr *parse_optional_special_call(Parser *parser) {
    const Token *name = parser->token;
    SpecialRule *rule = ahead(parser, 1, "(") ? special_rule(parser, name) : NULL;
    if (!rule)
        return NULL;
    parser->token += 2;
    SpecExpr *call = rule(parser, name);
    expect(parser, ")");
    return expr_since(parser, name, call);
}

// ---- Plain calls

SpecExpr *parse_argument(Parser *parser, ExprRule *rule) {
    const Token *start = parser->token;
    if (!token_is(after_identifier(parser), "=>"))
        return rule(parser);
    const char *name = parse_identifier(parser);
    expect(parser, "=>");
    SpecExpr *argument = spec_expr_unary(parser->arena, SPEC_EXPR_NAMED_ARGUMENT, rule(parser));
    argument->text = name;
    return expr_since(parser, start, argument);
}

static SpecExpr *parse_scalar_argument(Parser *parser) {
    return parse_argument(parser, parse_expression);
}

static void parse_arguments(Parser *parser, const Token *name, SpecExpr *call) {
    expect(parser, "(");
    if (at(parser, "DISTINCT", "ALL") && starts_operand(peek(parser, 1)))
        call->call.distinct = token_is(advance(parser), "DISTINCT");
    if (!at(parser, ")"))
        call->inputs = parse_list(parser, parse_scalar_argument);
    if (token_is(name, "FIRST", "LAST", "ANY_VALUE") && call->inputs.count == 1)
        call->call.ignore_nulls = take(parser, "IGNORE NULLS");
    expect(parser, ")");
    NameList parts = call->call.name.parts;
    if (parts.count == 1 && !call->call.distinct && spec_counts_rows(parts.items[0], call->inputs))
        call->inputs.items[0] = spec_int(parser->arena, 1);
}

SpecExpr *parse_call(Parser *parser, const Token *start, SpecName name) {
    SpecExpr *call = spec_expr_new(parser->arena, SPEC_EXPR_CALL, NO_EXPRS);
    call->call.name = name;
    parse_arguments(parser, start, call);
    if (take(parser, "WITHIN GROUP")) {
        expect(parser, "( ORDER BY");
        SpecExprList keys = parse_list(parser, parse_sort_key);
        expect(parser, ")");
        list_extend(parser->arena, &call->inputs, keys);
        call->call.order_count = keys.count;
    }
    if (take(parser, "FILTER (")) {
        expect(parser, "WHERE");
        list_push(parser->arena, &call->inputs, parse_expression(parser));
        expect(parser, ")");
        call->call.has_filter = true;
    }
    if (take(parser, "IGNORE NULLS"))
        call->call.ignore_nulls = true;
    else
        take(parser, "RESPECT NULLS"); // the default, which Spark allows on any function
    expr_since(parser, start, call);
    if (!at(parser, "OVER") || ends_item(peek(parser, 1)))
        return call;
    advance(parser);
    return parse_over(parser, start, call);
}
