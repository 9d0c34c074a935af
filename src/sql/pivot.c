// PIVOT and UNPIVOT.
#include "sql/grammar.h"

static SpecExpr *parse_aliased(Parser *parser, const Token *start, SpecExpr *value) {
    const char *name = parse_optional_alias(parser);
    return name ? expr_since(parser, start, spec_alias(parser->arena, value, name)) : value;
}

static SpecExpr *parse_pivot_value(Parser *parser) {
    const Token *start = parser->token;
    return parse_aliased(parser, start, parse_expression(parser));
}

// One column, or several in parentheses.
static SpecExpr *parse_column_row(Parser *parser) {
    const Token *start = parser->token;
    SpecExprList columns = at(parser, "(") ? parse_parenthesized_list(parser, parse_column)
                                           : EXPRS(parser, parse_column(parser));
    return expr_since(parser, start, spec_expr_new(parser->arena, SPEC_EXPR_ROW, columns));
}

static Spec *parse_pivot(Parser *parser, Spec *input) {
    Spec *pivot = spec_unary(parser->arena, SPEC_PIVOT, input, NO_EXPRS);
    pivot->pivot.aggregates = parse_list(parser, parse_named_expression);
    expect(parser, "FOR");
    SpecExpr *columns = parse_column_row(parser);
    pivot->pivot.column = columns->inputs.count == 1 ? spec_expr_input(columns, 0) : columns;
    expect(parser, "IN");
    pivot->pivot.values = parse_parenthesized_list(parser, parse_pivot_value);
    expect(parser, ")");
    return pivot;
}

static Spec *parse_unpivot(Parser *parser, Spec *input) {
    SpecUnpivot info = {.has_values = true, .exclude_nulls = !at(parser, "INCLUDE NULLS")};
    take(parser, "INCLUDE NULLS", "EXCLUDE NULLS");
    expect(parser, "(");
    bool has_several = at(parser, "(");
    info.value_columns = has_several ? parse_identifier_list(parser)
                                     : LIST_OF(parser->arena, NameList, parse_identifier(parser));
    expect(parser, "FOR");
    info.name_column = parse_identifier(parser);
    expect(parser, "IN (");
    do {
        const Token *start = parser->token;
        if (at(parser, "(") != has_several)
            syntax_error(parser, has_several ? "'('" : "a column");
        list_push(parser->arena, &info.values,
                  parse_aliased(parser, start, parse_column_row(parser)));
    } while (take(parser, ","));
    expect(parser, ")");
    expect(parser, ")");
    Spec *unpivot = spec_unary(parser->arena, SPEC_UNPIVOT, input, NO_EXPRS);
    unpivot->unpivot = info;
    return unpivot;
}

Spec *parse_optional_pivot(Parser *parser, Spec *input) {
    const Token *start = parser->token;
    if (take(parser, "PIVOT ("))
        return spec_since(parser, start, parse_pivot(parser, input));
    if (!take(parser, "UNPIVOT"))
        return NULL;
    Spec *unpivot = spec_since(parser, start, parse_unpivot(parser, input));
    const char *alias = parse_optional_table_alias(parser);
    return alias ? spec_with_alias(parser->arena, unpivot, alias) : unpivot;
}
