// DELETE, UPDATE and MERGE.
#include "spec/merge.h"

#include "sql/commands/commands.h"

static Spec *parse_target(Parser *parser) {
    Spec *table = parse_table(parser);
    const char *alias =
        at(parser, "SET", "USING", "WHERE") ? NULL : parse_optional_table_alias(parser);
    return alias ? spec_with_alias(parser->arena, table, alias) : table;
}

static void parse_set_list(Parser *parser, SpecMergeClause *clause) {
    do {
        SpecAssignment assignment = {parse_column(parser)};
        expect(parser, "=", "==");
        assignment.value = parse_expression(parser);
        list_push(parser->arena, &clause->assignments, assignment);
    } while (take(parser, ","));
}

static Spec *parse_delete_or_update(Parser *parser) {
    SpecMergeClause clause = {WHEN_MATCHED, take(parser, "UPDATE") ? MERGE_UPDATE : MERGE_DELETE};
    if (clause.action == MERGE_DELETE)
        expect(parser, "DELETE FROM");
    Spec *target = parse_target(parser);
    if (clause.action == MERGE_UPDATE) {
        expect(parser, "SET");
        parse_set_list(parser, &clause);
    }
    Spec *spec = spec_merge(parser->arena, target, NULL,
                            take(parser, "WHERE") ? parse_expression(parser) : NULL);
    list_push(parser->arena, &spec->merge->clauses, clause);
    return spec;
}

static void parse_inserted(Parser *parser, SpecMergeClause *clause) {
    const Token *start = parser->token;
    SpecExprList columns =
        at(parser, "(") ? parse_parenthesized_list(parser, parse_column) : NO_EXPRS;
    expect(parser, "VALUES");
    SpecExprList values = parse_parenthesized_list(parser, parse_expression);
    if (columns.count == 0)
        clause->values = values;
    else if (columns.count != values.count)
        reject(parser, start, E_UNNAMED, "INSERT needs as many values as columns.");
    for (size_t i = 0; i < MIN(columns.count, values.count); i++)
        list_push(parser->arena, &clause->assignments,
                  (SpecAssignment){columns.items[i], values.items[i]});
}

static SpecMergeClause parse_when(Parser *parser) {
    SpecMergeClause clause = {WHEN_MATCHED};
    if (take(parser, "NOT MATCHED BY SOURCE"))
        clause.when = WHEN_NOT_MATCHED_BY_SOURCE;
    else if (take(parser, "NOT MATCHED BY TARGET", "NOT MATCHED"))
        clause.when = WHEN_NOT_MATCHED;
    else
        expect(parser, "MATCHED", "NOT MATCHED");
    clause.condition = take(parser, "AND") ? parse_expression(parser) : NULL;
    expect(parser, "THEN");
    bool inserts = clause.when == WHEN_NOT_MATCHED;
    clause.action = inserts ? MERGE_INSERT : take(parser, "DELETE") ? MERGE_DELETE : MERGE_UPDATE;
    if (clause.action == MERGE_DELETE)
        return clause;
    expect(parser, inserts ? "INSERT" : "UPDATE SET");
    clause.is_star = clause.when != WHEN_NOT_MATCHED_BY_SOURCE && take(parser, "*");
    if (!clause.is_star)
        (inserts ? parse_inserted : parse_set_list)(parser, &clause);
    return clause;
}

static Spec *parse_merge(Parser *parser) {
    bool evolves = take(parser, "WITH SCHEMA EVOLUTION");
    expect(parser, "INTO");
    Spec *target = parse_target(parser);
    expect(parser, "USING");
    Spec *source = parse_single_relation(parser);
    expect(parser, "ON");
    Spec *spec = spec_merge(parser->arena, target, source, parse_expression(parser));
    spec->merge->evolves_schema = evolves;
    while (take(parser, "WHEN"))
        list_push(parser->arena, &spec->merge->clauses, parse_when(parser));
    return spec;
}

Spec *parse_optional_row_changes(Parser *parser, const Spec *with) {
    const Token *start = parser->token;
    if (!at(parser, "DELETE FROM", "MERGE", "UPDATE"))
        return NULL;
    Spec *changes =
        spec_since(parser, start,
                   take(parser, "MERGE") ? parse_merge(parser) : parse_delete_or_update(parser));
    return spec_since(
        parser, start,
        spec_command(parser->arena, COMMAND_CHANGE_ROWS, with_definitions(parser, with, changes)));
}
