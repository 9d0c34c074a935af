// Whole queries: WITH, set operations, and the clauses from ORDER BY to OFFSET.
#include "base/hash.h"
#include "sql/grammar.h"

// ---- WITH

static Spec *parse_definition(Parser *parser, bool recursive) {
    const Token *start = parser->token;
    SpecNamed named = {.name = parse_identifier(parser)};
    NameList columns = {0};
    if (at(parser, "(") && !starts_query(peek(parser, 1)))
        columns = parse_identifier_list(parser);
    if (take(parser, "MAX RECURSION LEVEL")) {
        named.recursion_limit = parse_integer(parser);
        if (!recursive)
            reject(parser, start, E_UNNAMED, "MAX RECURSION LEVEL needs WITH RECURSIVE.");
    }
    take(parser, "AS");
    expect(parser, "(");
    Spec *query = parse_query(parser);
    expect(parser, ")");
    if (columns.count > 0) {
        query = spec_since(parser, start, spec_unary(parser->arena, SPEC_TO_DF, query, NO_EXPRS));
        query->names = columns;
    }
    Spec *definition = spec_unary(parser->arena, SPEC_DEFINITION, query, NO_EXPRS);
    definition->named = named;
    return spec_since(parser, start, definition);
}

Spec *parse_definitions(Parser *parser) {
    Spec *with = spec_leaf(parser->arena, SPEC_WITH);
    const Token *start = parser->token;
    with->recursive = !ahead(parser, 1, "AS (", "(") && take(parser, "RECURSIVE");
    Map seen = {parser->arena};
    do {
        const Token *name = parser->token;
        Spec *definition = parse_definition(parser, with->recursive);
        void **slot = map_slot(&seen, str_of(definition->named.name));
        if (*slot)
            reject(parser, name, E_DUPLICATED_CTE_NAMES, "WITH defines `%s` twice.",
                   definition->named.name);
        *slot = definition;
        list_push(parser->arena, &with->inputs, definition);
    } while (take(parser, ","));
    return spec_since(parser, start, with);
}

Spec *with_definitions(Parser *parser, const Spec *with, Spec *body) {
    if (!with)
        return body;
    Spec *whole = arena_copy(parser->arena, with, sizeof *with);
    whole->inputs = list_clone(parser->arena, with->inputs);
    list_push(parser->arena, &whole->inputs, body);
    return whole;
}

// ---- ORDER BY to OFFSET

static Spec *sort_of(Parser *parser, Spec *input, SpecExprList keys, bool within_partitions) {
    Spec *sort = spec_unary(parser->arena, SPEC_SORT, input, keys);
    sort->sort.within_partitions = within_partitions;
    sort->sort.by_all =
        !within_partitions && keys.count == 1 && is_column_all(spec_expr_input(keys.items[0], 0));
    return sort;
}

static SpecExprList parse_keys_after(Parser *parser, const char *phrase, ExprRule *rule) {
    return take(parser, phrase) ? parse_list(parser, rule) : NO_EXPRS;
}

Spec *parse_ordering(Parser *parser, Spec *input) {
    const Token *start = parser->token;
    SpecExprList order = parse_keys_after(parser, "ORDER BY", parse_sort_key);
    SpecExprList cluster = parse_keys_after(parser, "CLUSTER BY", parse_expression);
    SpecExprList distribute = parse_keys_after(parser, "DISTRIBUTE BY", parse_expression);
    SpecExprList sort = parse_keys_after(parser, "SORT BY", parse_sort_key);
    if ((order.count > 0) + (cluster.count > 0) + (distribute.count + sort.count > 0) > 1)
        reject(
            parser, start, E_UNSUPPORTED_FEATURE__COMBINATION_QUERY_RESULT_CLAUSES,
            "Of ORDER BY, CLUSTER BY, DISTRIBUTE BY and SORT BY, only the last two go together.");
    if (order.count > 0)
        return spec_since(parser, start, sort_of(parser, input, order, false));
    FOR_EACH (key, cluster) {
        list_push(parser->arena, &distribute, *key);
        list_push(parser->arena, &sort, spec_sort_key(parser->arena, *key, (SortOrder){0}));
    }
    if (distribute.count > 0)
        input = spec_since(parser, start,
                           spec_unary(parser->arena, SPEC_REPARTITION, input, distribute));
    return sort.count > 0 ? spec_since(parser, start, sort_of(parser, input, sort, true)) : input;
}

Spec *parse_windows_and_limits(Parser *parser, Spec *input, size_t first_window_use) {
    parse_optional_windows(parser, first_window_use);
    const Token *limit = parser->token;
    bool has_limit = take(parser, "LIMIT");
    SpecExprList count =
        has_limit && !take(parser, "ALL") ? EXPRS(parser, parse_expression(parser)) : NO_EXPRS;
    const Token *offset = parser->token;
    if (take(parser, "OFFSET")) {
        SpecExprList skipped = EXPRS(parser, parse_expression(parser));
        input = spec_since(parser, offset, spec_unary(parser->arena, SPEC_OFFSET, input, skipped));
    }
    return has_limit
               ? spec_since(parser, limit, spec_unary(parser->arena, SPEC_LIMIT, input, count))
               : input;
}

static Spec *parse_result_clauses(Parser *parser, Spec *input, size_t first_window_use) {
    return parse_windows_and_limits(parser, parse_ordering(parser, input), first_window_use);
}

Spec *parse_select_over(Parser *parser, Spec *from) {
    size_t first_window_use = parser->window_uses.count;
    return parse_result_clauses(parser, parse_select(parser, from), first_window_use);
}

// ---- Set operations

// FROM t alone, or with any number of SELECTs after it, whose rows are put together.
static Spec *parse_from_first(Parser *parser, Spec *from) {
    SpecList bodies = {0};
    while (at(parser, "SELECT"))
        list_push(parser->arena, &bodies, parse_select_over(parser, from));
    if (bodies.count <= 1)
        return bodies.count == 0 ? from : bodies.items[0];
    Spec *all = spec_unary(parser->arena, SPEC_UNION, from, NO_EXPRS);
    all->inputs = bodies;
    all->set.all = true;
    return all;
}

Spec *parse_query_primary(Parser *parser) {
    if (at(parser, "SELECT"))
        return parse_select(parser, NULL);
    if (at(parser, "VALUES"))
        return parse_values(parser);
    if (take(parser, "TABLE"))
        return parse_table(parser);
    if (take(parser, "FROM"))
        return parse_from_first(parser, parse_from(parser));
    if (!take(parser, "(")) {
        syntax_error(parser, "a query");
        return spec_leaf(parser->arena, SPEC_ONE_ROW);
    }
    Spec *query = parse_query(parser);
    expect(parser, ")");
    return query;
}

Spec *parse_optional_set_operator(Parser *parser, Spec *left) {
    const Token *start = parser->token;
    if (!take(parser, "UNION", "INTERSECT", "EXCEPT", "MINUS"))
        return NULL;
    SpecKind kind = token_is(start, "UNION")       ? SPEC_UNION
                    : token_is(start, "INTERSECT") ? SPEC_INTERSECT
                                                   : SPEC_EXCEPT;
    Spec *operation = spec_unary(parser->arena, kind, left, NO_EXPRS);
    operation->set.all = at(parser, "ALL");
    take(parser, "ALL", "DISTINCT");
    return spec_since(parser, start, operation);
}

static Spec *parse_intersections(Parser *parser, Spec *left) {
    while (at(parser, "INTERSECT") &&
           !setting_flag(parser->ctx, "spark.sql.legacy.setopsPrecedence.enabled")) {
        left = parse_optional_set_operator(parser, left);
        list_push(parser->arena, &left->inputs, parse_query_primary(parser));
    }
    return left;
}

Spec *parse_query_body(Parser *parser, Spec *from, size_t first_window_use) {
    Spec *left = from ? parse_from_first(parser, from) : parse_query_primary(parser);
    const Spec *open_union = NULL; // `left`, while a run of like UNIONs may still add to it
    for (;;) {
        left = parse_intersections(parser, left);
        if (take(parser, "|>")) {
            left = parse_pipe_operator(parser, left);
            continue;
        }
        Spec *operation = parse_optional_set_operator(parser, left);
        if (!operation)
            return parse_result_clauses(parser, left, first_window_use);
        if (operation->kind != SPEC_UNION || left != open_union ||
            left->set.all != operation->set.all)
            left = operation;
        open_union = left->kind == SPEC_UNION ? left : NULL;
        list_push(parser->arena, &left->inputs,
                  parse_intersections(parser, parse_query_primary(parser)));
    }
}

Spec *parse_query(Parser *parser) {
    NESTED(parser);
    const Spec *with = take(parser, "WITH") ? parse_definitions(parser) : NULL;
    return with_definitions(parser, with,
                            parse_query_body(parser, NULL, parser->window_uses.count));
}
