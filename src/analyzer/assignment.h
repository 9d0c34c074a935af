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

// Flags. Without ASSIGN_BY_NAME, the fields of structs are matched by position. With
// ASSIGN_ANY_CAST, the ANSI policy allows whatever CAST does, such as STRING to DATE.
typedef enum { ASSIGN_BY_POSITION = 0, ASSIGN_BY_NAME = 1, ASSIGN_ANY_CAST = 2 } AssignmentRules;

// Converts the value as spark.sql.storeAssignmentPolicy allows, and holds it to the lengths of the
// column's CHARs and VARCHARs. The result has STRING in their place.
Status assign_to_column(Ctx *ctx, Expr *value, const Field *column, AssignmentRules rules,
                        Expr **out);
// The same for a column in the list of an INSERT. Structs are matched by position until an array or
// a map is reached, and by name inside it.
Status assign_to_listed_column(Ctx *ctx, Expr *value, const Field *column, Expr **out);
// Whether that would do more than put fields in order.
bool listed_column_needs_cast(Arena *arena, const Type *type, const Field *column);
// Pads the strings that are declared as CHAR, which files from elsewhere may hold unpadded.
Expr *pad_declared_chars(Ctx *ctx, Expr *value, const Type *declared);
