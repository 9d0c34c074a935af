#include "sql/grammar.h"

Spec *parse_statement(Parser *parser) {
    if (!at(parser, "SELECT", "WITH", "FROM", "TABLE", "VALUES", "("))
        not_built(parser, parser->token, "This statement");
    return parse_query(parser);
}
