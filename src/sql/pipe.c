// The operators that follow |>.
#include "sql/grammar.h"

static Spec *pipe_step(Parser *parser, SpecKind kind, SpecPipeRole role, Spec *input,
                       SpecExprList exprs) {
    Spec *step = spec_unary(parser->arena, kind, input, exprs);
    step->pipe = role;
    return step;
}

// After EXTEND and AGGREGATE, an item is one column.
static SpecExpr *parse_single_column(Parser *parser) {
    const Token *start = parser->token;
    SpecExpr *item = parse_named_expression(parser);
    if (item->kind == SPEC_EXPR_STAR)
        succeeded(parser, start,
                  raise_error(parser->ctx, E_INVALID_USAGE_OF_STAR_OR_REGEX,
                              "A star cannot be used with this pipe operator."));
    return item;
}

static Spec *parse_extend(Parser *parser, Spec *input) {
    SpecExprList items = EXPRS(parser, spec_star(parser->arena));
    list_extend(parser->arena, &items, parse_list(parser, parse_single_column));
    return pipe_step(parser, SPEC_PROJECT, SPEC_PIPE_SELECT, input, items);
}

// Each assignment sees those before it.
static Spec *parse_set(Parser *parser, Spec *input) {
    do {
        const Token *start = parser->token;
        NameList target = parse_dotted_name(parser);
        if (target.count > 1)
            reject(parser, start, E_UNNAMED, "|> SET takes the name of a column, without dots.");
        expect(parser, "=", "==");
        SpecExpr *alias = spec_alias(parser->arena, parse_expression(parser), target.items[0]);
        SpecExprList assignment = EXPRS(parser, expr_since(parser, start, alias));
        input = pipe_step(parser, SPEC_WITH_COLUMNS, SPEC_PIPE_SET, input, assignment);
    } while (take(parser, ","));
    return input;
}

static SpecExpr *parse_dropped_column(Parser *parser) {
    const Token *start = parser->token;
    return expr_since(parser, start, spec_column(parser->arena, parse_identifier(parser)));
}

static Spec *parse_drop(Parser *parser, Spec *input) {
    SpecExpr *star = spec_star(parser->arena);
    star->reference.excluded = parse_list(parser, parse_dropped_column);
    return spec_unary(parser->arena, SPEC_PROJECT, input, EXPRS(parser, star));
}

static Spec *parse_where(Parser *parser, Spec *input) {
    SpecExprList condition = EXPRS(parser, parse_expression(parser));
    const Token *window = parser->token;
    parse_optional_windows(parser, parser->window_uses.count);
    if (parser->token > window)
        reject(parser, window, E_NOT_ALLOWED_IN_PIPE_OPERATOR_WHERE__WINDOW_CLAUSE,
               "|> WHERE cannot have a WINDOW clause.");
    return pipe_step(parser, SPEC_FILTER, SPEC_PIPE_WHERE, input, condition);
}

static void reject_grouping(Parser *parser, const Token *start) {
    reject(parser, start, E_UNSUPPORTED_FEATURE__PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE,
           "|> AGGREGATE cannot have GROUP BY ALL, ROLLUP, CUBE, GROUPING SETS, the grouping "
           "functions or a window.");
}

static SpecExpr *parse_pipe_group_key(Parser *parser) {
    const Token *start = parser->token;
    SpecExpr *analytics = parse_optional_analytics(parser);
    if (!analytics)
        return parse_single_column(parser);
    reject_grouping(parser, start);
    return analytics;
}

static Spec *parse_aggregate(Parser *parser, const Token *start, Spec *input) {
    SpecExprList items =
        starts_operand(parser->token) ? parse_list(parser, parse_single_column) : NO_EXPRS;
    SpecExprList keys =
        take(parser, "GROUP BY") ? parse_list(parser, parse_pipe_group_key) : NO_EXPRS;
    if (items.count + keys.count == 0)
        reject(parser, start, E_UNNAMED, "|> AGGREGATE needs aggregates, or GROUP BY, or both.");
    Spec *aggregate = aggregate_of(parser, input, keys, items);
    aggregate->pipe = SPEC_PIPE_AGGREGATE;
    bool is_plain = !take(parser, "WITH ROLLUP", "WITH CUBE") && !parse_optional_analytics(parser);
    for (const Token *token = start; token < parser->token; token++) {
        if (token_is_symbol(token, '(') && starts_bare_query(token + 1))
            token += token->span; // a subquery may have them
        else if (token_is(token, "GROUPING (", "GROUPING_ID (", ") OVER"))
            is_plain = false;
    }
    if (!is_plain || aggregate->aggregate.by_all)
        reject_grouping(parser, start);
    return aggregate;
}

static bool at_ordering(const Parser *parser) {
    return at(parser, "ORDER BY", "CLUSTER BY", "DISTRIBUTE BY", "SORT BY");
}

// ORDER BY and LIMIT are two operators, though LIMIT and OFFSET may be one.
static Spec *parse_result_operator(Parser *parser, Spec *input) {
    const Token *start = parser->token;
    if (!at_ordering(parser) && !at(parser, "WINDOW", "LIMIT", "OFFSET"))
        syntax_error(parser, "a pipe operator");
    Spec *ordered = parse_ordering(parser, input);
    bool has_window = at(parser, "WINDOW");
    Spec *result = parse_windows_and_limits(parser, ordered, parser->window_uses.count);
    if (has_window)
        reject(parser, start, E_UNSUPPORTED_FEATURE__CLAUSE_WITH_PIPE_OPERATORS,
               "WINDOW is not a pipe operator. It may follow |> SELECT.");
    else if (ordered != input && result != ordered)
        reject(parser, start, E_MULTIPLE_QUERY_RESULT_CLAUSES_WITH_PIPE_OPERATORS,
               "An ordering and a LIMIT or OFFSET each need a |> of their own.");
    return result;
}

static Spec *parse_step(Parser *parser, Spec *input) {
    const Token *start = parser->token;
    if (at(parser, "SELECT"))
        return parse_pipe_select(parser, input);
    if (take(parser, "EXTEND"))
        return parse_extend(parser, input);
    if (take(parser, "SET"))
        return parse_set(parser, input);
    if (take(parser, "DROP"))
        return parse_drop(parser, input);
    if (take(parser, "AS"))
        return spec_with_alias(parser->arena, input, parse_identifier(parser));
    if (take(parser, "WHERE"))
        return parse_where(parser, input);
    if (take(parser, "AGGREGATE"))
        return parse_aggregate(parser, start, input);
    Spec *step = parse_optional_set_operator(parser, input);
    if (step) {
        list_push(parser->arena, &step->inputs, parse_query_primary(parser));
        return step;
    }
    if ((step = parse_optional_pivot(parser, input)) &&
        at(parser, step->kind == SPEC_PIVOT ? "UNPIVOT" : "PIVOT") &&
        parse_optional_pivot(parser, step))
        reject(parser, start, E_NOT_ALLOWED_IN_FROM__UNPIVOT_WITH_PIVOT,
               "PIVOT and UNPIVOT each need a |> of their own.");
    if (step || (step = parse_optional_join(parser, input)) ||
        (step = parse_optional_sample(parser, input)))
        return step;
    return parse_result_operator(parser, input);
}

Spec *parse_pipe_operator(Parser *parser, Spec *input) {
    const Token *start = parser->token;
    Spec *boundary = spec_unary(parser->arena, SPEC_PIPE, input, NO_EXPRS);
    return spec_since(parser, start, parse_step(parser, boundary));
}
