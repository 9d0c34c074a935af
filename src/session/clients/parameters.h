// SQL with parameter markers, as database clients prepare it and bind rows of values to it.
#pragma once

#include "session/session.h"

// What can be told of a statement before it has values, and without changing anything.
typedef struct {
    // A STRUCT with a field for each ? and each distinct :name. One is VOID unless its place in
    // the statement decides its type.
    const Type *parameters;
    const Type *result; // a STRUCT, with no fields if that takes running it
    bool is_update;     // it is a command that may change something
} StatementShape;

// An error that the lack of values may have caused is left for when they come.
Status query_foresee(Query *query, const char *sql, StatementShape *out);

// Gives the statements to prepare, in turn, for all rows of values. There is just one for a query,
// whose results follow one another, and for an INSERT of VALUES, which then writes once. Columns go
// to markers by name if all names match, and else in order.
Status query_parse_bound(Query *query, const char *sql, const SpecLocal *rows, SpecList *out);
