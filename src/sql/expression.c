// Operators and predicates, by precedence, from OR down to the signs.
#include "sql/grammar.h"
#include "types/utf8.h"

typedef enum {
    BINDS_AS_COMPARISON = 1,
    BINDS_AS_BIT_OR,
    BINDS_AS_BIT_XOR,
    BINDS_AS_BIT_AND,
    BINDS_AS_SHIFT,
    BINDS_AS_SUM,
    BINDS_AS_PRODUCT,
} Precedence;

typedef struct {
    const char *spelling;
    Precedence precedence;
    const char *name; // when it is not the spelling
    bool negated;
} BinaryOperator;

static const BinaryOperator binary_operators[] = {
    {"=", BINDS_AS_COMPARISON},
    {"==", BINDS_AS_COMPARISON, "="},
    {"<>", BINDS_AS_COMPARISON, "=", .negated = true},
    {"!=", BINDS_AS_COMPARISON, "=", .negated = true},
    {"<", BINDS_AS_COMPARISON},
    {"<=", BINDS_AS_COMPARISON},
    {"!>", BINDS_AS_COMPARISON, "<="},
    {">", BINDS_AS_COMPARISON},
    {">=", BINDS_AS_COMPARISON},
    {"!<", BINDS_AS_COMPARISON, ">="},
    {"<=>", BINDS_AS_COMPARISON},
    {"|", BINDS_AS_BIT_OR},
    {"^", BINDS_AS_BIT_XOR},
    {"&", BINDS_AS_BIT_AND},
    {"<<", BINDS_AS_SHIFT},
    {">>", BINDS_AS_SHIFT},
    {">>>", BINDS_AS_SHIFT},
    {"+", BINDS_AS_SUM},
    {"-", BINDS_AS_SUM},
    {"||", BINDS_AS_SUM, "concat"},
    {"*", BINDS_AS_PRODUCT},
    {"/", BINDS_AS_PRODUCT},
    {"%", BINDS_AS_PRODUCT},
    {"DIV", BINDS_AS_PRODUCT, "div"},
};

SpecExpr *operator_since(Parser *parser, const Token *start, const char *name,
                         SpecExprList inputs) {
    SpecExpr *call = expr_since(parser, start, spec_operator(parser->arena, name, inputs));
    call->call.name.origin = call->origin;
    return call;
}

static SpecExpr *negate_if(Parser *parser, const Token *start, bool negated, SpecExpr *expr) {
    return negated ? operator_since(parser, start, "not", EXPRS(parser, expr)) : expr;
}

// In `SELECT a div, b`, the word is an alias.
static bool at_operator(const Parser *parser, const char *spelling) {
    return at(parser, spelling) &&
           !(parser->token->kind == TOKEN_WORD && ends_item(parser->token + 1));
}

static bool take_operator(Parser *parser, const char *spelling) {
    return at_operator(parser, spelling) && take(parser, spelling);
}

// ---- Values

static SpecExpr *parse_signed(Parser *parser) {
    NESTED(parser);
    const Token *start = parser->token;
    bool is_number = at(parser, "-") && peek(parser, 1)->kind == TOKEN_NUMBER;
    if (is_number || !take(parser, "-", "+", "~"))
        return parse_primary(parser);
    const char *name = token_is(start, "-") ? "-" : token_is(start, "+") ? "+" : "~";
    SpecExpr *operand = parse_signed(parser);
    return operator_since(parser, start, name, EXPRS(parser, operand));
}

static const BinaryOperator *next_binary_operator(const Parser *parser) {
    if (at(parser, ",", ")")) // by far the most common, in long lists
        return NULL;
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++)
        if (at_operator(parser, binary_operators[i].spelling))
            return &binary_operators[i];
    return NULL;
}

static SpecExpr *parse_binary(Parser *parser, Precedence weakest) {
    const Token *start = parser->token;
    SpecExpr *left = parse_signed(parser);
    const BinaryOperator *binary;
    while ((binary = next_binary_operator(parser)) && binary->precedence >= weakest) {
        advance(parser);
        SpecExpr *right = parse_binary(parser, binary->precedence + 1);
        const char *name = binary->name ? binary->name : binary->spelling;
        left = operator_since(parser, start, name, EXPRS(parser, left, right));
        left = negate_if(parser, start, binary->negated, left);
    }
    return left;
}

SpecExpr *parse_value(Parser *parser) { return parse_binary(parser, BINDS_AS_COMPARISON); }

// ---- Predicates

bool take_not(Parser *parser) {
    const Token *start = parser->token;
    if (!take(parser, "NOT", "!"))
        return false;
    if (token_is(start, "!") && !setting_flag(parser->ctx, "spark.sql.legacy.bangEqualsNot"))
        reject(parser, start, E_SYNTAX_DISCONTINUED__BANG_EQUALS_NOT,
               "Write NOT here: ! stands for it only before an expression.");
    return true;
}

SpecExprList row_values(Parser *parser, SpecExpr *expr) {
    if (expr->kind != SPEC_EXPR_ROW && !spec_is_operator(expr, "struct"))
        return EXPRS(parser, expr);
    SpecExprList values = list_clone(parser->arena, expr->inputs);
    FOR_EACH (value, values)
        if ((*value)->kind == SPEC_EXPR_ALIAS)
            *value = spec_expr_input(*value, 0);
    return values;
}

static SpecExpr *parse_in(Parser *parser, const Token *start, SpecExpr *value) {
    if (at(parser, "(") && starts_bare_query(peek(parser, 1))) {
        SpecExpr *subquery = parse_subquery(parser, SUBQUERY_IN);
        subquery->inputs = row_values(parser, value);
        return expr_since(parser, start, subquery);
    }
    SpecExprList inputs = EXPRS(parser, value);
    list_extend(parser->arena, &inputs, parse_parenthesized_list(parser, parse_expression));
    return operator_since(parser, start, "in", inputs);
}

static SpecExpr *parse_between(Parser *parser, const Token *start, SpecExpr *value) {
    SpecExpr *lower = parse_value(parser);
    expect(parser, "AND");
    SpecExpr *upper = parse_value(parser);
    return operator_since(parser, start, "between", EXPRS(parser, value, lower, upper));
}

static SpecExpr *parse_escape(Parser *parser) {
    const Token *start = parser->token;
    Str escape = parse_string_bytes(parser);
    if (utf8_count(escape) != 1)
        reject(parser, start, E_INVALID_ESC, "ESCAPE takes a string of one character.");
    Vector *literal = literal_string(parser->arena, &type_string, escape);
    return expr_since(parser, start, spec_literal(parser->arena, literal));
}

static SpecExpr *parse_like(Parser *parser, const Token *start, const char *name, SpecExpr *value) {
    SpecExpr *pattern = parse_value(parser);
    SpecExprList inputs = EXPRS(parser, value, pattern);
    if (strcmp(name, "rlike") != 0 && at(parser, "ESCAPE") && is_string(parser, peek(parser, 1))) {
        advance(parser);
        list_push(parser->arena, &inputs, parse_escape(parser));
    }
    return operator_since(parser, start, name, inputs);
}

// The inputs of likeany and its kin; false unless every pattern is a constant.
static bool constant_like_inputs(Parser *parser, SpecExpr *value, SpecExprList patterns,
                                 SpecExprList *out) {
    *out = EXPRS(parser, value);
    FOR_EACH (pattern, patterns) {
        Str text;
        if (!constant_string(parser, *pattern, &text))
            return false;
        Vector *literal = literal_string(parser->arena, &type_string, text);
        list_push(parser->arena, out, spec_literal(parser->arena, literal));
    }
    return true;
}

// LIKE ANY (...) and LIKE ALL (...), where NOT applies to each pattern.
static SpecExpr *parse_quantified_like(Parser *parser, const Token *start, bool negated,
                                       SpecExpr *value) {
    bool ignores_case = token_is(advance(parser), "ILIKE");
    bool all = token_is(advance(parser), "ALL");
    if (take(parser, "( )")) {
        reject(parser, start, E_UNNAMED, "The list of patterns is empty.");
        return value;
    }
    SpecExprList patterns = parse_parenthesized_list(parser, parse_expression), inputs;
    if (constant_like_inputs(parser, value, patterns, &inputs)) {
        for (size_t i = 0; ignores_case && i < inputs.count; i++)
            inputs.items[i] =
                operator_since(parser, start, "lower", EXPRS(parser, inputs.items[i]));
        static const char *const names[2][2] = {{"likeany", "likeall"},
                                                {"notlikeany", "notlikeall"}};
        return operator_since(parser, start, names[negated][all], inputs);
    }
    FOR_EACH (pattern, patterns) {
        const char *name = ignores_case ? "ilike" : "like";
        SpecExpr *test = operator_since(parser, start, name, EXPRS(parser, value, *pattern));
        *pattern = negate_if(parser, start, negated, test);
    }
    return patterns.count == 1 ? patterns.items[0]
                               : operator_since(parser, start, all ? "and" : "or", patterns);
}

static SpecExpr *parse_is(Parser *parser, const Token *start, SpecExpr *value) {
    bool negated = take_not(parser);
    if (take(parser, "NULL", "UNKNOWN"))
        return operator_since(parser, start, negated ? "isnotnull" : "isnull",
                              EXPRS(parser, value));
    SpecExpr *other;
    if (at(parser, "TRUE", "FALSE")) {
        other = parse_constant(parser);
    } else {
        expect(parser, "NULL", "TRUE", "FALSE", "DISTINCT FROM");
        other = parse_value(parser);
        negated = !negated;
    }
    SpecExpr *same = operator_since(parser, start, "<=>", EXPRS(parser, value, other));
    return negate_if(parser, start, negated, same);
}

static bool is_predicate_word(const Token *token) {
    return token_is(token, "IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP") &&
           !ends_item(token + 1);
}

static SpecExpr *parse_predicate(Parser *parser) {
    const Token *start = parser->token;
    SpecExpr *value = parse_value(parser), *test;
    if (take_operator(parser, "IS"))
        return parse_is(parser, start, value);
    if (!is_predicate_word(peek(parser, at(parser, "NOT", "!"))))
        return value;
    bool negated = take_not(parser);
    if (at(parser, "LIKE", "ILIKE") && ahead(parser, 1, "ANY (", "SOME (", "ALL ("))
        return parse_quantified_like(parser, start, negated, value);
    const Token *word = advance(parser);
    if (token_is(word, "IN"))
        test = parse_in(parser, start, value);
    else if (token_is(word, "BETWEEN"))
        test = parse_between(parser, start, value);
    else if (token_is(word, "LIKE", "ILIKE"))
        test = parse_like(parser, start, token_is(word, "LIKE") ? "like" : "ilike", value);
    else
        test = parse_like(parser, start, "rlike", value);
    return negate_if(parser, start, negated, test);
}

// ---- Logic

static SpecExpr *parse_not(Parser *parser) {
    const Token *start = parser->token;
    if (at(parser, "EXISTS (") && starts_query(peek(parser, 2)) &&
        count_in_parentheses(peek(parser, 1), "->") == 0) { // or it is the function over an array
        advance(parser);
        return expr_since(parser, start, parse_subquery(parser, SUBQUERY_EXISTS));
    }
    if (!at(parser, "NOT", "!") || !starts_operand(peek(parser, 1)))
        return parse_predicate(parser);
    NESTED(parser);
    advance(parser);
    return negate_if(parser, start, true, parse_not(parser));
}

static SpecExpr *parse_chain(Parser *parser, const char *word, const char *name, ExprRule *rule) {
    const Token *start = parser->token;
    SpecExpr *first = rule(parser);
    if (!at_operator(parser, word))
        return first;
    SpecExprList operands = EXPRS(parser, first);
    while (take_operator(parser, word))
        list_push(parser->arena, &operands, rule(parser));
    return operator_since(parser, start, name, operands);
}

static SpecExpr *parse_and(Parser *parser) { return parse_chain(parser, "AND", "and", parse_not); }

SpecExpr *parse_expression(Parser *parser) { return parse_chain(parser, "OR", "or", parse_and); }

// ---- Lists and their items

SpecExpr *parse_named_expression(Parser *parser) {
    const Token *start = parser->token;
    parser->select_depth++;
    SpecExpr *value = parse_expression(parser);
    parser->select_depth--;
    NameList names;
    const char *name;
    if (at(parser, "AS (", "(")) {
        take(parser, "AS");
        names = parse_identifier_list(parser);
    } else if ((name = parse_optional_alias(parser))) {
        names = LIST_OF(parser->arena, NameList, name);
    } else {
        return value;
    }
    SpecExpr *alias = spec_expr_unary(parser->arena, SPEC_EXPR_ALIAS, value);
    alias->alias.names = names;
    return expr_since(parser, start, alias);
}

SpecExpr *parse_sort_key(Parser *parser) {
    const Token *start = parser->token;
    SpecExpr *value = parse_expression(parser);
    SortOrder order = {.descending = at(parser, "DESC")};
    take(parser, "ASC", "DESC");
    order.nulls_last = order.descending;
    if (take(parser, "NULLS")) {
        order.nulls_last = at(parser, "LAST");
        expect(parser, "FIRST", "LAST");
    }
    return expr_since(parser, start, spec_sort_key(parser->arena, value, order));
}

SpecExprList parse_list(Parser *parser, ExprRule *rule) {
    SpecExprList items = {0};
    do
        list_push(parser->arena, &items, rule(parser));
    while (take(parser, ","));
    return items;
}

SpecExprList parse_parenthesized_list(Parser *parser, ExprRule *rule) {
    expect(parser, "(");
    SpecExprList items = parse_list(parser, rule);
    expect(parser, ")");
    return items;
}
