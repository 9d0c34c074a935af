// The rules that the parser's files share. See cursor.h for how rules deal with errors.
#pragma once

#include "spec/command.h"
#include "sql/cursor.h"

#define EXPRS(parser, ...) LIST_OF((parser)->arena, SpecExprList, __VA_ARGS__)
#define NO_EXPRS ((SpecExprList){0})

typedef SpecExpr *ExprRule(Parser *parser);

// ---- name.c. Wherever a name may stand, so may IDENTIFIER('its text').

const char *unquote_name(Arena *arena, Str quoted);
bool is_identifier(const Parser *parser, const Token *token);
const Token *after_identifier(const Parser *parser); // what follows the one that is next
const char *parse_plain_identifier(Parser *parser);  // never IDENTIFIER(...)
const char *parse_identifier(Parser *parser);        // explains that a-b needs quotes
NameList parse_identifiers(Parser *parser);          // a, b
NameList parse_identifier_list(Parser *parser);      // (a, b)
// Adds one name, or the several of IDENTIFIER('a.b'). A minus sign may follow.
void parse_name_part(Parser *parser, NameList *parts);
NameList parse_dotted_name(Parser *parser);
// A dotted name, or IDENTIFIER() of any expression.
SpecName parse_name(Parser *parser);
SpecName parse_identifier_clause(Parser *parser);
SpecExpr *column_named(Parser *parser, SpecName name);
SpecExpr *parse_column(Parser *parser); // a dotted name
// [AS] name, or NULL. A table's alias cannot be a word that joins are made of.
const char *parse_optional_alias(Parser *parser);
const char *parse_optional_table_alias(Parser *parser);

// ---- parameter.c

bool is_marker(const Parser *parser, const Token *token);
SpecExpr *parameter_value(const Parser *parser, const Token *marker); // NULL if it has none
// The literal that a marker is bound to; NULL for anything else, and for a NULL.
const Vector *marker_literal(const Parser *parser, const Token *token);
SpecExpr *parse_parameter(Parser *parser);
// The text since `start` with the values of its parameters put in, for the catalog to keep.
const char *stored_text(Parser *parser, const Token *start);

// ---- literal.c. A parameter may stand for a string or an integer.

bool is_string(const Parser *parser, const Token *token);
bool at_string(const Parser *parser);
Str parse_string_bytes(Parser *parser); // adjacent strings are one
const char *parse_string(Parser *parser);
const char *parse_single_string(Parser *parser); // the one in quotes that is next
int64_t parse_integer(Parser *parser);           // without a sign
// A literal or a parameter, or NULL when none is next.
SpecExpr *parse_optional_constant(Parser *parser);
SpecExpr *parse_constant(Parser *parser);
// The text of a string literal, or of several with || between.
bool constant_string(Parser *parser, const SpecExpr *expr, Str *out);

// ---- data_type.c

const Type *parse_type(Parser *parser);
const Type *parse_fields(Parser *parser);    // name type [NOT NULL] [COMMENT 'text'], ...
const char *parse_collation(Parser *parser); // after COLLATE: the name, as it was written

// ---- expression.c

SpecExpr *parse_expression(Parser *parser);
SpecExpr *parse_value(Parser *parser); // without AND, OR, NOT, IN, LIKE, IS or BETWEEN
SpecExpr *parse_named_expression(Parser *parser);
SpecExpr *parse_sort_key(Parser *parser);
SpecExprList parse_list(Parser *parser, ExprRule *rule);               // a, b
SpecExprList parse_parenthesized_list(Parser *parser, ExprRule *rule); // (a, b)
// NOT, where the ! that Spark once took for it gets an explanation.
bool take_not(Parser *parser);
SpecExpr *operator_since(Parser *parser, const Token *start, const char *name, SpecExprList inputs);
// The values of (a, b) or struct(a, b) without their aliases; any other expression is one value.
SpecExprList row_values(Parser *parser, SpecExpr *expr);

// ---- primary.c

SpecExpr *parse_primary(Parser *parser);
SpecExpr *parse_subquery(Parser *parser, SubqueryKind kind); // in parentheses

// ---- call.c

// A function with syntax of its own, such as CAST, or NULL when none is next.
SpecExpr *parse_optional_special_call(Parser *parser);
// From the opening parenthesis on.
SpecExpr *parse_call(Parser *parser, const Token *start, SpecName name);
// A value, or name => value.
SpecExpr *parse_argument(Parser *parser, ExprRule *rule);

// ---- window.c

SpecExpr *parse_over(Parser *parser, const Token *start, SpecExpr *call); // after OVER
// Any WINDOW clause. It defines names for the uses from number `first_use` on.
void parse_optional_windows(Parser *parser, size_t first_use);
// Rejects the uses from that number on, which no clause can define any more.
void reject_undefined_windows(Parser *parser, size_t first_use);

// ---- relation.c

Spec *parse_from(Parser *parser);            // after FROM
Spec *parse_single_relation(Parser *parser); // without joins
Spec *parse_table(Parser *parser);           // only a name
Spec *parse_file_relation(Parser *parser);   // at a string
Spec *parse_values(Parser *parser);          // from VALUES on
Spec *parse_lateral_views(Parser *parser, Spec *input);
// These return NULL when theirs is not the next clause.
Spec *parse_optional_join(Parser *parser, Spec *left);
Spec *parse_optional_sample(Parser *parser, Spec *input);

// ---- pivot.c

Spec *parse_optional_pivot(Parser *parser, Spec *input); // or UNPIVOT; NULL when neither is next

// ---- select.c

// SELECT and its clauses up to WINDOW. `input` is NULL unless FROM came first.
Spec *parse_select(Parser *parser, Spec *input);
Spec *parse_pipe_select(Parser *parser, Spec *input); // without FROM, WHERE, GROUP BY or HAVING
// ROLLUP, CUBE or GROUPING SETS, or NULL when none is next.
SpecExpr *parse_optional_analytics(Parser *parser);
Spec *aggregate_of(Parser *parser, Spec *input, SpecExprList keys, SpecExprList items);
bool is_column_all(const SpecExpr *expr);

// ---- query.c

Spec *parse_query(Parser *parser);
Spec *parse_definitions(Parser *parser); // after WITH: a SPEC_WITH that lacks its body
// A copy of `with` that has the body, or just the body when `with` is NULL.
Spec *with_definitions(Parser *parser, const Spec *with, Spec *body);
// A query without WITH. `from` is NULL, or its opening FROM clause if that was parsed already.
Spec *parse_query_body(Parser *parser, Spec *from, size_t first_window_use);
Spec *parse_query_primary(Parser *parser);
// UNION, INTERSECT, EXCEPT or MINUS, as a node that lacks its right input; or NULL.
Spec *parse_optional_set_operator(Parser *parser, Spec *left);
Spec *parse_ordering(Parser *parser, Spec *input); // ORDER, CLUSTER, DISTRIBUTE and SORT BY
// What follows those: WINDOW, LIMIT and OFFSET.
Spec *parse_windows_and_limits(Parser *parser, Spec *input, size_t first_window_use);
// One of the SELECTs after FROM t, up to its OFFSET.
Spec *parse_select_over(Parser *parser, Spec *from);

// ---- pipe.c

Spec *parse_pipe_operator(Parser *parser, Spec *input); // after |>

// ---- statement.c

Spec *parse_statement(Parser *parser);

// ---- property.c

const char *parse_property_key(Parser *parser);
SettingList parse_properties(Parser *parser); // (key = value, ...), in which each key has a value
SettingList parse_table_options(Parser *parser); // likewise, but a key may repeat
NameList parse_property_keys(Parser *parser);    // (key, ...)
