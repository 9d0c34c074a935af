// Spark's store assignment: what a value goes through on its way into a column, and out again.
#pragma once

#include "plan/expr.h"

// No SQL can name these. The data of ASSIGNMENT_NARROW is a column's name, and the others' a Type.
enum {
    ASSIGNMENT_PAD,
    ASSIGNMENT_CHECK,
    ASSIGNMENT_ORDER,
    ASSIGNMENT_NARROW,
    ASSIGNMENT_FUNCTION_COUNT
};
extern const Function assignment_functions[ASSIGNMENT_FUNCTION_COUNT];

// Converts the value as spark.sql.storeAssignmentPolicy allows, and holds it to the lengths of the
// column's CHARs and VARCHARs. The result has STRING in their place. The fields of structs are
// matched by position, or else by name.
Status assign_to_column(Ctx *ctx, Expr *value, const Field *column, bool by_name, Expr **out);
// The same for a column in the list of an INSERT. Structs are matched by position until an array or
// a map is reached, and by name inside it.
Status assign_to_listed_column(Ctx *ctx, Expr *value, const Field *column, Expr **out);
// Whether that would do more than put fields in order.
bool listed_column_needs_cast(Arena *arena, const Type *type, const Field *column);
// Pads the strings that are declared as CHAR, which files from elsewhere may hold unpadded.
Expr *pad_declared_chars(Ctx *ctx, Expr *value, const Type *declared);
