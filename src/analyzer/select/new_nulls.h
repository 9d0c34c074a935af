// Grouping sets put NULLs into keys that had none when the expressions over them were bound. Those
// have to learn of it, or the optimizer would take `struct(key).key IS NULL` for FALSE.
#pragma once

#include "base/hash.h"
#include "plan/plan.h"

// Where a value may now be NULL.
typedef struct {
    bool itself;
    bool inside; // in an element or a field
} NewNulls;

// `columns` has a NewNulls for each column that has any. A zeroed map is empty.
void note_new_nulls(Ctx *ctx, Map *columns, ColumnId id, NewNulls nulls);

// Widens the nullability and the type of each part of the expression that those can reach.
NewNulls admit_new_nulls(Ctx *ctx, const Map *columns, Expr *expr);
