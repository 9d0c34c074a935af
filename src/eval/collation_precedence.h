// Which collation wins when strings meet: an explicit COLLATE beats a column's or a cast's, which
// beats a literal's. Two explicit ones that differ are an error; any other tie is indeterminate.
#pragma once

#include "functions/function.h"
#include "plan/expr.h"

struct ArgumentMatch;

// Gives the strings at each place in the types, which are those of `values`, the winner there.
Status collations_unify(Ctx *ctx, const char *what, ExprList values, TypeList types);
// The same for the arguments that share a variable, are `string`, or are compared by `function`.
// Changes their given types and the match's collation. `values` has NULL for a lambda.
Status collations_unify_arguments(const char *name, const Function *function, Expr *const *values,
                                  struct ArgumentMatch *match);

// Raises if the call would have to compare strings whose collation is indeterminate.
Status collations_check_call(const Binding *binding);
