// The FROM clause: tables, subqueries, table functions, VALUES, samples and joins.
#include "sql/grammar.h"
#include "types/number_text.h"

static Spec *parse_relation(Parser *parser, Spec *left);
static Spec *parse_extensions(Parser *parser, Spec *relation);

// ---- Aliases

typedef struct {
    const char *name; // or NULL
    NameList columns;
    const Token *start;
} TableAlias;

static TableAlias parse_table_alias(Parser *parser) {
    TableAlias alias = {.start = parser->token};
    alias.name = parse_optional_table_alias(parser);
    if (alias.name && at(parser, "("))
        alias.columns = parse_identifier_list(parser);
    return alias;
}

static Spec *apply_alias_name(Parser *parser, Spec *input, TableAlias alias) {
    return alias.name ? spec_with_alias(parser->arena, input, alias.name) : input;
}

// Any TABLESAMPLE, and any alias. Without one it is called `default_name`, which may be NULL.
static Spec *parse_sample_and_alias(Parser *parser, Spec *input, const char *default_name) {
    Spec *sample = parse_optional_sample(parser, input);
    input = sample ? sample : input;
    TableAlias alias = parse_table_alias(parser);
    if (alias.columns.count > 0) {
        input =
            spec_since(parser, alias.start, spec_unary(parser->arena, SPEC_TO_DF, input, NO_EXPRS));
        input->names = alias.columns;
    }
    alias.name = alias.name ? alias.name : default_name;
    return apply_alias_name(parser, input, alias);
}

// ---- Samples

// The share of the rows to keep.
static double parse_fraction(Parser *parser) {
    const Token *start = parser->token;
    if (take(parser, "BUCKET")) {
        double numerator = (double)parse_integer(parser);
        expect(parser, "OUT OF");
        double denominator = (double)parse_integer(parser);
        if (take(parser, "ON")) {
            parse_expression(parser);
            reject(parser, start, E_UNNAMED, "TABLESAMPLE cannot choose buckets by a column.");
        }
        return numerator / denominator;
    }
    bool negative = take(parser, "-");
    double percent = 0;
    if (parser->token->kind == TOKEN_NUMBER && double_parse(parser->token->text, &percent))
        advance(parser);
    else
        percent = (double)parse_integer(parser);
    expect(parser, "PERCENT");
    return (negative ? -percent : percent) / 100;
}

static Spec *parse_sample_method(Parser *parser, const Token *open, Spec *input) {
    if (!at(parser, "BUCKET") && count_in_parentheses(open, "PERCENT") == 0) {
        SpecExprList count = at(parser, ")") ? NO_EXPRS : EXPRS(parser, parse_expression(parser));
        if (!take(parser, "ROWS"))
            reject(parser, open, E_UNNAMED,
                   "TABLESAMPLE takes n PERCENT, n ROWS or BUCKET x OUT OF y.");
        return spec_unary(parser->arena, SPEC_LIMIT, input, count);
    }
    const double slack = 1e-6; // Spark's
    double fraction = parse_fraction(parser);
    if (!(fraction >= -slack && fraction <= 1 + slack))
        reject(parser, open + 1, E_UNNAMED, "A sample is from none to all of the rows.");
    Spec *sample = spec_unary(parser->arena, SPEC_SAMPLE, input, NO_EXPRS);
    sample->sample.draw.upper = fraction;
    return sample;
}

Spec *parse_optional_sample(Parser *parser, Spec *input) {
    const Token *start = parser->token;
    if (!take(parser, "TABLESAMPLE ("))
        return NULL;
    Spec *sample = parse_sample_method(parser, start + 1, input);
    expect(parser, ")");
    if (take(parser, "REPEATABLE (")) {
        int64_t seed = parse_integer(parser);
        expect(parser, ")");
        if (sample->kind == SPEC_SAMPLE) {
            sample->sample.has_seed = true;
            sample->sample.draw.seed = seed;
        }
    }
    return spec_since(parser, start, sample);
}

// ---- Tables

static Spec *table_named(Parser *parser, SpecName name) {
    Spec *table = spec_table(parser->arena, name);
    table->origin = name.origin;
    return table;
}

Spec *parse_table(Parser *parser) { return table_named(parser, parse_name(parser)); }

static Spec *parse_table_clauses(Parser *parser, SpecName name) {
    Spec *table = table_named(parser, name);
    if (take(parser, "VERSION AS OF", "FOR VERSION AS OF", "SYSTEM_VERSION AS OF",
             "FOR SYSTEM_VERSION AS OF"))
        table->table.version = parse_constant(parser);
    else if (take(parser, "TIMESTAMP AS OF", "FOR TIMESTAMP AS OF", "SYSTEM_TIME AS OF",
                  "FOR SYSTEM_TIME AS OF"))
        table->table.timestamp = parse_value(parser);
    if (at(parser, "WITH (")) {
        advance(parser);
        table->table.options = parse_properties(parser);
    }
    return parse_sample_and_alias(parser, table, NULL);
}

static SpecExpr *parse_values_row(Parser *parser) {
    const Token *start = parser->token;
    SpecExprList values = row_values(parser, parse_expression(parser));
    return expr_since(parser, start, spec_expr_new(parser->arena, SPEC_EXPR_ROW, values));
}

Spec *parse_values(Parser *parser) {
    const Token *start = advance(parser);
    Spec *values = spec_leaf(parser->arena, SPEC_VALUES);
    values->exprs = parse_list(parser, parse_values_row);
    TableAlias alias = parse_table_alias(parser);
    values->names = alias.columns;
    return apply_alias_name(parser, spec_since(parser, start, values), alias);
}

// ---- Table functions

// One key, or several in parentheses: a bare comma would start the next argument.
static SpecExprList parse_table_argument_keys(Parser *parser, ExprRule *rule) {
    if (at(parser, "(") &&
        token_is(after_parentheses(parser->token), ",", ")", "ORDER BY", "SORT BY"))
        return parse_parenthesized_list(parser, rule);
    return EXPRS(parser, rule(parser));
}

static SpecExpr *parse_table_argument(Parser *parser) {
    const Token *start = parser->token;
    if (!at(parser, "TABLE") || !starts_operand(start + 1))
        return parse_expression(parser);
    advance(parser);
    SpecExpr *argument = spec_expr_new(parser->arena, SPEC_EXPR_TABLE_ARGUMENT, NO_EXPRS);
    bool has_parentheses = take(parser, "(");
    argument->subquery.query =
        starts_query(parser->token) ? parse_query(parser) : parse_table(parser);
    if (has_parentheses)
        expect(parser, ")");
    else
        reject(parser, start,
               E_INVALID_SQL_SYNTAX__INVALID_TABLE_FUNCTION_IDENTIFIER_ARGUMENT_MISSING_PARENTHESES,
               "A table argument needs parentheses, as in TABLE(t).");
    argument->subquery.single_partition = take(parser, "WITH SINGLE PARTITION");
    if (!argument->subquery.single_partition && take(parser, "PARTITION BY", "DISTRIBUTE BY"))
        argument->inputs = parse_table_argument_keys(parser, parse_expression);
    argument->subquery.partition_count = argument->inputs.count;
    bool is_partitioned = argument->subquery.single_partition || argument->inputs.count > 0;
    if (is_partitioned && take(parser, "ORDER BY", "SORT BY"))
        list_extend(parser->arena, &argument->inputs,
                    parse_table_argument_keys(parser, parse_sort_key));
    return expr_since(parser, start, argument);
}

static SpecExpr *parse_function_argument(Parser *parser) {
    return parse_argument(parser, parse_table_argument);
}

static Spec *parse_table_function(Parser *parser, const Token *start, SpecName name) {
    Spec *function = spec_leaf(parser->arena, SPEC_TABLE_FUNCTION);
    if (name.parts.count > 3)
        reject(parser, start, E_INVALID_SQL_SYNTAX__INVALID_TABLE_VALUED_FUNC_NAME,
               "The name of a table function has at most three parts.");
    if (!take(parser, "( )"))
        function->exprs = parse_parenthesized_list(parser, parse_function_argument);
    spec_since(parser, start, function);
    TableAlias alias = parse_table_alias(parser);
    function->function = (SpecTableFunction){name, alias.columns};
    return apply_alias_name(parser, function, alias);
}

// ---- One relation

// `can_be_lateral` tells whether it was a subquery or a table function.
static Spec *parse_relation_primary(Parser *parser, bool *can_be_lateral) {
    NESTED(parser);
    const Token *start = parser->token;
    *can_be_lateral = false;
    if (take(parser, "(")) {
        *can_be_lateral = starts_query(parser->token);
        Spec *inner = *can_be_lateral ? parse_query(parser) : parse_relation(parser, NULL);
        if (token_is(start + 1, "VALUES") && !at(parser, ")")) { // it was the start of a join
            inner = parse_extensions(parser, inner);
            *can_be_lateral = false;
        }
        expect(parser, ")");
        return parse_sample_and_alias(parser, inner,
                                      *can_be_lateral ? SPEC_ANONYMOUS_SUBQUERY : NULL);
    }
    if (at(parser, "VALUES") && starts_bare_query(start) && !starts_clause(start + 1))
        return parse_values(parser);
    if (take(parser, "STREAM ("))
        not_built(parser, start, "Reading a STREAM in SQL");
    if (start->kind == TOKEN_STRING)
        return parse_sample_and_alias(parser, parse_file_relation(parser), NULL);
    SpecName name = parse_name(parser);
    *can_be_lateral = at(parser, "(");
    return *can_be_lateral ? parse_table_function(parser, start, name)
                           : parse_table_clauses(parser, name);
}

// ---- Joins

// The right side of a join, after any LATERAL.
Spec *parse_single_relation(Parser *parser) { return parse_relation_primary(parser, &(bool){0}); }

static Spec *parse_join_side(Parser *parser, bool *lateral) {
    const Token *start = parser->token;
    *lateral = at(parser, "LATERAL") && starts_operand(start + 1) && take(parser, "LATERAL");
    bool can_be_lateral;
    Spec *side = parse_relation_primary(parser, &can_be_lateral);
    if (*lateral && !can_be_lateral)
        reject(parser, start, E_INVALID_SQL_SYNTAX__LATERAL_WITHOUT_SUBQUERY_OR_TABLE_VALUED_FUNC,
               "Only a subquery or a table function can be LATERAL.");
    return side;
}

static bool take_join_kind(Parser *parser, SpecJoin *join) {
    static const struct {
        const char *phrase;
        JoinKind kind;
    } kinds[] = {
        {"JOIN", JOIN_INNER},
        {"INNER JOIN", JOIN_INNER},
        {"CROSS JOIN", JOIN_INNER},
        {"LEFT JOIN", JOIN_LEFT},
        {"LEFT OUTER JOIN", JOIN_LEFT},
        {"RIGHT JOIN", JOIN_RIGHT},
        {"RIGHT OUTER JOIN", JOIN_RIGHT},
        {"FULL JOIN", JOIN_FULL},
        {"FULL OUTER JOIN", JOIN_FULL},
        {"SEMI JOIN", JOIN_SEMI},
        {"LEFT SEMI JOIN", JOIN_SEMI},
        {"ANTI JOIN", JOIN_ANTI},
        {"LEFT ANTI JOIN", JOIN_ANTI},
    };
    join->natural = take(parser, "NATURAL");
    join->cross = at(parser, "CROSS JOIN");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        join->kind = kinds[i].kind;
        if (take(parser, kinds[i].phrase))
            return true;
    }
    if (join->natural)
        syntax_error(parser, "JOIN");
    return false;
}

static void check_join(Parser *parser, const Token *start, SpecJoin join) {
    if (join.natural && (join.lateral || join.cross))
        reject(parser, start, E_INCOMPATIBLE_JOIN_TYPES, "A join cannot be both NATURAL and %s.",
               join.lateral ? "LATERAL" : "CROSS");
    else if (join.lateral && join.using_columns.count > 0)
        reject(parser, start, E_UNSUPPORTED_FEATURE__LATERAL_JOIN_USING,
               "A LATERAL join cannot have USING.");
    else if (join.lateral && join.kind != JOIN_INNER && join.kind != JOIN_LEFT)
        reject(parser, start, E_INVALID_LATERAL_JOIN_TYPE,
               "A LATERAL join is INNER, CROSS or LEFT.");
    else if (join.natural && (join.kind == JOIN_SEMI || join.kind == JOIN_ANTI))
        succeeded(parser, start,
                  raise_as(parser->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                           "A SEMI or ANTI join cannot be NATURAL."));
}

Spec *parse_optional_join(Parser *parser, Spec *left) {
    const Token *start = parser->token;
    SpecJoin info = {0};
    if (!take_join_kind(parser, &info))
        return NULL;
    Spec *join =
        spec_binary(parser->arena, SPEC_JOIN, left, parse_join_side(parser, &info.lateral));
    if (!info.natural && take(parser, "ON"))
        join->exprs = EXPRS(parser, parse_expression(parser));
    else if (!info.natural && take(parser, "USING"))
        info.using_columns = parse_identifier_list(parser);
    check_join(parser, start, info);
    join->join = info;
    return spec_since(parser, start, join);
}

static Spec *parse_extensions(Parser *parser, Spec *relation) {
    Spec *extended;
    while ((extended = parse_optional_join(parser, relation)) ||
           (extended = parse_optional_pivot(parser, relation)))
        relation = extended;
    return relation;
}

// With `left`, this comes after a comma. Unless a setting asks for the standard's precedence, the
// comma binds as tightly as JOIN does, so that in `a, b JOIN c ON ...` the condition sees `a`.
static Spec *parse_relation(Parser *parser, Spec *left) {
    bool lateral;
    Spec *right = parse_join_side(parser, &lateral);
    if (!left)
        return parse_extensions(parser, right);
    if (parser->ctx->settings->ansi &&
        setting_flag(parser->ctx, "spark.sql.ansi.relationPrecedence"))
        right = parse_extensions(parser, right);
    Spec *join = spec_binary(parser->arena, SPEC_JOIN, left, right);
    join->join = (SpecJoin){.kind = JOIN_INNER, .lateral = lateral};
    return parse_extensions(parser, join);
}

// ---- The clause

static Spec *parse_lateral_view(Parser *parser, const Token *start, Spec *input) {
    SpecGenerate info = {.outer = !ahead(parser, 1, "(") && take(parser, "OUTER")};
    const Token *call_start = parser->token;
    SpecExpr *call = spec_expr_new(parser->arena, SPEC_EXPR_CALL, NO_EXPRS);
    call->call.name = parse_name(parser);
    if (!take(parser, "( )"))
        call->inputs = parse_parenthesized_list(parser, parse_function_argument);
    expr_since(parser, call_start, call);
    info.table_name = parse_identifier(parser);
    const char *column = parse_optional_alias(parser);
    if (column) {
        list_push(parser->arena, &info.columns, column);
        if (take(parser, ","))
            list_extend(parser->arena, &info.columns, parse_identifiers(parser));
    }
    Spec *generate = spec_unary(parser->arena, SPEC_GENERATE, input, EXPRS(parser, call));
    generate->generate = info;
    return spec_since(parser, start, generate);
}

Spec *parse_lateral_views(Parser *parser, Spec *input) {
    for (const Token *start = parser->token; take(parser, "LATERAL VIEW"); start = parser->token)
        input = parse_lateral_view(parser, start, input);
    return input;
}

Spec *parse_from(Parser *parser) {
    Spec *relation = NULL;
    do
        relation = parse_relation(parser, relation);
    while (take(parser, ","));
    relation = parse_lateral_views(parser, relation);
    const Token *start = parser->token;
    if (parse_optional_pivot(parser, relation))
        reject(parser, start,
               token_is(start, "PIVOT") ? E_NOT_ALLOWED_IN_FROM__LATERAL_WITH_PIVOT
                                        : E_NOT_ALLOWED_IN_FROM__LATERAL_WITH_UNPIVOT,
               "PIVOT and UNPIVOT cannot follow a LATERAL VIEW.");
    return relation;
}
