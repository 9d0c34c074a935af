// SELECT, with its hints and its clauses from FROM to WINDOW.
#include "sql/grammar.h"

typedef struct {
    const Token *start;
    SpecList hints; // without their input
    bool distinct;
    SpecExprList items;
    size_t first_window_use;
} SelectClause;

static Spec *parse_hint(Parser *parser) {
    const Token *start = parser->token;
    Spec *hint = spec_leaf(parser->arena, SPEC_HINT);
    if (at(parser, "IDENTIFIER ("))
        syntax_error(parser, "the name of a hint");
    hint->text = parse_plain_identifier(parser);
    if (at(parser, "("))
        hint->exprs = parse_parenthesized_list(parser, parse_primary);
    return spec_since(parser, start, hint);
}

static SelectClause parse_select_clause(Parser *parser) {
    SelectClause select = {.start = parser->token, .first_window_use = parser->window_uses.count};
    expect(parser, "SELECT");
    while (take(parser, "/*+")) {
        do
            list_push(parser->arena, &select.hints, parse_hint(parser));
        while (take(parser, ",") || is_identifier(parser, parser->token));
        expect(parser, "*/");
    }
    if (at(parser, "TRANSFORM (") &&
        token_is(after_parentheses(parser->token + 1), "USING", "ROW FORMAT", "RECORDWRITER"))
        not_built(parser, parser->token, "TRANSFORM with a script");
    if (at(parser, "DISTINCT", "ALL") && starts_operand(peek(parser, 1)))
        select.distinct = token_is(advance(parser), "DISTINCT");
    select.items = parse_list(parser, parse_named_expression);
    return select;
}

// What applies to the selected rows: DISTINCT, WINDOW and the hints.
static Spec *finish_select(Parser *parser, SelectClause select, Spec *rows) {
    if (select.distinct)
        rows = spec_unary(parser->arena, SPEC_DISTINCT, rows, NO_EXPRS);
    parse_optional_windows(parser, select.first_window_use);
    while (select.hints.count > 0) {
        Spec *hint = select.hints.items[--select.hints.count];
        hint->inputs = LIST_OF(parser->arena, SpecList, rows);
        rows = hint;
    }
    return rows;
}

// ---- GROUP BY

static SpecExpr *parse_grouping_set(Parser *parser) {
    const Token *start = parser->token;
    SpecExprList keys;
    if (take(parser, "( )"))
        keys = NO_EXPRS;
    else if (at(parser, "(") && token_is(after_parentheses(start), ",", ")") &&
             !starts_bare_query(start + 1))
        keys = parse_parenthesized_list(parser, parse_expression);
    else
        keys = EXPRS(parser, parse_expression(parser));
    return expr_since(parser, start, spec_expr_new(parser->arena, SPEC_EXPR_ROW, keys));
}

static SpecExpr *parse_grouping_element(Parser *parser);

SpecExpr *parse_optional_analytics(Parser *parser) {
    NESTED(parser);
    const Token *start = parser->token;
    if (take(parser, "GROUPING SETS")) {
        SpecExprList sets = parse_parenthesized_list(parser, parse_grouping_element);
        return expr_since(parser, start,
                          spec_expr_new(parser->arena, SPEC_EXPR_GROUPING_SETS, sets));
    }
    if (!at(parser, "ROLLUP (", "CUBE ("))
        return NULL;
    SpecExprKind kind = token_is(advance(parser), "CUBE") ? SPEC_EXPR_CUBE : SPEC_EXPR_ROLLUP;
    SpecExprList sets = parse_parenthesized_list(parser, parse_grouping_set);
    FOR_EACH (set, sets)
        if ((*set)->inputs.count == 0)
            reject(parser, start, E_UNNAMED, "ROLLUP and CUBE cannot hold an empty set.");
    return expr_since(parser, start, spec_expr_new(parser->arena, kind, sets));
}

static SpecExpr *parse_grouping_element(Parser *parser) {
    SpecExpr *analytics = parse_optional_analytics(parser);
    return analytics ? analytics : parse_grouping_set(parser);
}

static SpecExpr *parse_group_key(Parser *parser) {
    SpecExpr *analytics = parse_optional_analytics(parser);
    return analytics ? analytics : parse_expression(parser);
}

// Hive's forms put the analytics last: a, b WITH ROLLUP, and a, b GROUPING SETS (a, b).
static SpecExprList parse_group_keys(Parser *parser) {
    const Token *start = parser->token;
    if (at(parser, "WITH ROLLUP", "WITH CUBE"))
        syntax_error(parser, "an expression");
    SpecExprList keys = parse_list(parser, parse_group_key);
    if (!at(parser, "GROUPING SETS", "WITH ROLLUP", "WITH CUBE"))
        return keys;
    FOR_EACH (key, keys)
        if (spec_is_grouping_analytics(*key))
            syntax_error(parser, NULL);
    SpecExpr *analytics = parse_optional_analytics(parser);
    if (analytics) {
        analytics->listed_keys = keys;
        return EXPRS(parser, analytics);
    }
    SpecExprKind kind = at(parser, "WITH CUBE") ? SPEC_EXPR_CUBE : SPEC_EXPR_ROLLUP;
    take(parser, "WITH ROLLUP", "WITH CUBE");
    FOR_EACH (key, keys)
        *key = spec_expr_unary(parser->arena, SPEC_EXPR_ROW, *key);
    return EXPRS(parser, expr_since(parser, start, spec_expr_new(parser->arena, kind, keys)));
}

bool is_column_all(const SpecExpr *expr) {
    return expr->kind == SPEC_EXPR_COLUMN && expr->reference.name.parts.count == 1 &&
           name_equal_ignoring_case(expr->reference.name.parts.items[0], "all");
}

Spec *aggregate_of(Parser *parser, Spec *input, SpecExprList keys, SpecExprList items) {
    Spec *aggregate =
        spec_unary(parser->arena, SPEC_AGGREGATE, input, list_clone(parser->arena, keys));
    list_extend(parser->arena, &aggregate->exprs, items);
    aggregate->aggregate.key_count = keys.count;
    aggregate->aggregate.by_all = keys.count == 1 && is_column_all(keys.items[0]);
    return aggregate;
}

// ---- The clauses together

static Spec *parse_condition(Parser *parser, SpecKind kind, Spec *input) {
    const Token *start = advance(parser);
    SpecExprList condition = EXPRS(parser, parse_expression(parser));
    return spec_since(parser, start, spec_unary(parser->arena, kind, input, condition));
}

Spec *parse_select(Parser *parser, Spec *input) {
    SelectClause select = parse_select_clause(parser);
    if (!input)
        input = take(parser, "FROM") ? parse_from(parser) : spec_leaf(parser->arena, SPEC_ONE_ROW);
    input = parse_lateral_views(parser, input);
    if (at(parser, "WHERE"))
        input = parse_condition(parser, SPEC_FILTER, input);
    Spec *rows;
    if (take(parser, "GROUP BY"))
        rows = aggregate_of(parser, input, parse_group_keys(parser), select.items);
    else if (at(parser, "HAVING") &&
             !setting_flag(parser->ctx, "spark.sql.legacy.parser.havingWithoutGroupByAsWhere"))
        rows = aggregate_of(parser, input, NO_EXPRS, select.items);
    else
        rows = spec_unary(parser->arena, SPEC_PROJECT, input, select.items);
    spec_since(parser, select.start, rows);
    if (at(parser, "HAVING"))
        rows =
            parse_condition(parser, rows->kind == SPEC_AGGREGATE ? SPEC_HAVING : SPEC_FILTER, rows);
    return finish_select(parser, select, rows);
}

Spec *parse_pipe_select(Parser *parser, Spec *input) {
    SelectClause select = parse_select_clause(parser);
    Spec *project = spec_unary(parser->arena, SPEC_PROJECT, input, select.items);
    project->pipe = SPEC_PIPE_SELECT;
    return finish_select(parser, select, spec_since(parser, select.start, project));
}
